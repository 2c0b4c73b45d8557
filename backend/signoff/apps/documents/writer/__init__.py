"""A planner, a writer and a proofreader, with the last word left to the person."""
