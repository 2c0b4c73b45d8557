"""Metrics, webhooks and traces. All are read from the ledger, so no run waits for them."""
