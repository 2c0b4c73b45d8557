"""The front door: a supervisor over small specialists and every other graph."""
