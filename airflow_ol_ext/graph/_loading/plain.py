"""An event may have anything anywhere. What has the wrong type counts as absent."""

from typing import Any

Json = dict[str, Any]
Name = tuple[str, str]


def mapping(value: object, *path: str) -> Json:
    for key in path:
        if not isinstance(value, dict):
            return {}
        value = value.get(key)
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def texts(value: object) -> tuple[str, ...]:
    return tuple([item for item in value if isinstance(item, str)]) if isinstance(value, list) else ()


def number(value: object) -> int | None:
    return value if type(value) is int else None


def name_of(value: object) -> Name:
    return (text(value.get("namespace")), text(value.get("name"))) if isinstance(value, dict) else ("", "")
