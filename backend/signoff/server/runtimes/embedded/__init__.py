"""The official Agent Server in this process, made durable and quick.

Only this package imports `langgraph_api` or its runtime. It reaches into their private parts, so both
are pinned, and tests/server/test_upstream.py fails when what it relies on changes.
"""
