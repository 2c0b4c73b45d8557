"""The official Agent Server in this process, made durable and quick.

It reaches into the private parts of `langgraph_api` and its runtime, so both are pinned.
"""
