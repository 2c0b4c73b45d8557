"""Switching orders: a planner that searches, and a checker that trusts nothing the planner says."""
