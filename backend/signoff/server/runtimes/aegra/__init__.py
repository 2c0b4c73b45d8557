"""Signoff on Aegra, a server for the same protocol on PostgreSQL and Redis.

Aegra calls the auth hooks with other values, heeds fewer of their changes, and starts some runs without
them. This package leads all of that to the same hooks, and holds no rule of its own about signing.
It reaches into Aegra's private parts, so the version is pinned.
"""
