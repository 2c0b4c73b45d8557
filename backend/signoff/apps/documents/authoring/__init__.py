"""What `research` and `writer` share: finding passages, citing them, and the record of a review loop."""
