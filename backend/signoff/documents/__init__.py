"""A team's documents: reading, searching, checking quotes, the web, and export."""
