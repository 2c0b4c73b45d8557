"""The assistant that every server makes for each graph."""

import uuid

_NAMESPACE = uuid.UUID("6ba7b821-9dad-11d1-80b4-00c04fd430c8")


def default_assistant_id(graph_id: str) -> str:
    return str(uuid.uuid5(_NAMESPACE, graph_id))
