"""The HTTP side: tokens, the gate that every run passes, our routes and the UI."""
