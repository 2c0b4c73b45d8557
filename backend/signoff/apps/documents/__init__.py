"""A team's documents, and the graphs that research and write from them."""
