"""Mends what a backend would refuse or mishandle in a dataset's facets."""

import re
from typing import Any
from urllib.parse import quote, unquote

from airflow_ol_ext._producer import PRODUCER, UNKNOWN_TYPE

_SOURCE = re.compile(r"([^:/]*):?/{0,2}(\[[\da-f:.]+])?([^/]*?)(:\d+)?(/.*)?", re.DOTALL)


def repair_facets(facets: dict[str, Any]) -> None:
    _give_types(facets.get("schema", {}))
    source = facets.get("dataSource", {})
    if source.get("_producer") == PRODUCER and (found := _SOURCE.fullmatch(unquote(source.get("uri", "")))):
        scheme, address, host, port, path = found.groups("")
        scheme = re.sub(r"[^a-zA-Z\d+.]", "-", scheme)
        source["uri"] = f"{scheme}://{address}{quote(host)}{port}{quote(path, safe='/:@*')}"


def _give_types(owner: dict[str, Any]) -> None:
    """Marquez keys a field by its name and type, and adds a row on every event for one with no type."""
    for field in (each for each in owner.get("fields", ()) if isinstance(each, dict)):
        field["type"] = field.get("type") or UNKNOWN_TYPE
        _give_types(field)
