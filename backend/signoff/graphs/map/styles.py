"""The colour of each part of the grid."""

from typing import Any

DEAD, PLAIN, NORMAL, NEAR_LIMIT, OVER_LIMIT = "#8a8f98", "#2563eb", "#15803d", "#d97706", "#dc2626"
# For each style: the property it reads, its best value, and how far off that is near and over the limit.
_SCALES = {"loading": ("loading_percent", 0, 80, 100), "voltage": ("vm_pu", 1, 0.04, 0.05)}


def colour(properties: dict[str, Any], style: str) -> str:
    if not properties["energised"]:
        return DEAD
    name, best, near, limit = _SCALES.get(style, ("", 0, 0, 0))
    if properties.get(name) is None:
        return PLAIN
    distance = abs(properties[name] - best)
    return OVER_LIMIT if distance > limit else NEAR_LIMIT if distance > near else NORMAL
