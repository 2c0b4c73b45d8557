"""The `map` graph: the grid and the user's own layers, in the view that the person chooses."""
