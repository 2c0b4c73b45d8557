"""The routes of the Network and Orders pages."""
