"""Plain-text mail: checked, then sent over SMTP or saved to an outbox."""
