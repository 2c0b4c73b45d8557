"""Signed switching orders, and the positions, earths and tags that they record."""
