"""Code that a model drafts or a person pastes, edited and checked but never run."""
