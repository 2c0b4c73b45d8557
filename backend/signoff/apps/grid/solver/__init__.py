"""Power flows and outage studies."""
