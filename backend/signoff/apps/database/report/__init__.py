"""A chart, a table and a CSV from the database, by rules alone."""
