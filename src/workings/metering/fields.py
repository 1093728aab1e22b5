"""Reading JSON from a provider or an agent, in which any part may have the wrong shape."""

import json
from typing import Any

Fields = dict[str, Any]


def parse(text: str | bytes) -> Fields:
    """The JSON object in the text, or an empty one."""
    try:
        return fields(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def fields(value: object, *path: str) -> Fields:
    """The object at a path, or an empty one."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def objects(source: Fields, name: str) -> list[Fields]:
    """The list of objects under a name, or an empty one."""
    listed = source.get(name)
    return [fields(one) for one in listed] if isinstance(listed, list) else []


def count(source: Fields, *names: str) -> int:
    """The first count under one of the names, or 0."""
    values = (source.get(name) for name in names)
    return next((int(n) for n in values if type(n) in (int, float) and n and 0 < n < 1e12), 0)
