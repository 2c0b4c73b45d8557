"""Decision support for a distribution control room. It never operates equipment."""
