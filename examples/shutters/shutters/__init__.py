"""An example app: it closes shops for the day, once someone has signed."""
