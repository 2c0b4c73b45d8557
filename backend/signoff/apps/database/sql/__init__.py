"""Questions and signed changes on a SQL database."""
