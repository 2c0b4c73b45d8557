"""Weather warnings (CAP), and the lines that warnings and forecasts touch."""
