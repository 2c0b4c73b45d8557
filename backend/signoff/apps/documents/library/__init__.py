"""A team's documents: reading, searching, checking quotes, the web, and export."""

MAX_REPORT_CHARS = 500_000
