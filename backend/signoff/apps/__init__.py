"""The apps that come with Signoff. Each declares itself in its `app.py`, as any other app does."""
