"""A supervisor, researchers, a writer and a critic, whose citations code checks."""
