"""The servers that Signoff runs on, each fitted to the same gate."""
