"""Questions, reports and signed changes on a SQL database."""
