"""The commands `signoff grid` and `signoff routing`."""
