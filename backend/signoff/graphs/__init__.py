"""One folder a graph: `graph.py` wires it, with its state, nodes and prompts beside it."""
