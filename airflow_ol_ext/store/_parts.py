"""An event as it is stored: its own body, and two parts that a job's runs share. Together they are the whole event.

A part is a JSON list of ``[path, value]``, and the body has null at each of those paths.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any, NamedTuple

from airflow_ol_ext.graph._loading.datasets import Dataset, DatasetReader
from airflow_ol_ext.graph._loading.plain import Json, mapping, name_of
from airflow_ol_ext.protocol.wire import dumps
from airflow_ol_ext.store._database import Transaction, listed

_Path = tuple[str | int, ...]
_AT_ONCE = 2_000
_SPARE_LEVELS = 200


class Split(NamedTuple):
    id: str
    body: str
    datasets: str
    details: str
    parts: dict[str, str]
    """The text of the two, by digest."""


def split(event: Json) -> Split:
    body = dict(event)
    datasets, details = (
        _text([(path, _take(body, path)) for path in list(paths(event))]) for paths in (_of_datasets, _of_details)
    )
    text, ids = _text(body), (_digest(datasets), _digest(details))
    return Split(_digest(text + "".join(ids)), text, *ids, dict(zip(ids, (datasets, details), strict=True)))


def _of_datasets(event: Json) -> Iterator[_Path]:
    for side in ("inputs", "outputs"):
        for position, dataset in enumerate(event[side]) if isinstance(event.get(side), list) else ():
            if mapping(dataset, "facets"):
                yield side, position, "facets"
            for facets, name in (("inputFacets", "olExtReads"), ("outputFacets", "olExtWrites")):
                if mapping(dataset, facets, name):
                    yield side, position, facets, name
    if mapping(event, "dataset", "facets"):
        yield "dataset", "facets"


def _of_details(event: Json) -> Iterator[_Path]:
    yield from (("job", "facets", name) for name in mapping(event, "job", "facets") if name != "sql")
    for facet, name in (("airflow", "task"), ("airflow", "dag"), ("airflowDagRun", "dag")):
        if mapping(event, "run", "facets", facet, name):
            yield "run", "facets", facet, name


def _take(holder: Any, path: _Path) -> object:
    """What is on the way is copied, as it belongs to the caller's event."""
    for step in path[:-1]:
        holder[step] = copy(holder[step])
        holder = holder[step]
    value, holder[path[-1]] = holder[path[-1]], None
    return value


def _text(value: object) -> str:
    """With levels to spare: what is nested to Python's very limit could be stored, and never be read again."""
    for _ in range(_SPARE_LEVELS):
        value = [value]
    return dumps(value)[_SPARE_LEVELS:-_SPARE_LEVELS]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class SharingReader(DatasetReader):
    """Stored events share the very objects of their facets, so those need not be compared."""

    def __init__(self) -> None:
        super().__init__()
        self._by_identity: dict[object, tuple[Dataset, Json]] = {}
        """What was read is held too, or another object could get its id."""

    def read(self, described: Json, *, is_output: bool) -> Dataset:
        side, name = ("outputFacets", "olExtWrites") if is_output else ("inputFacets", "olExtReads")
        key = is_output, name_of(described), id(described.get("facets")), id(mapping(described.get(side)).get(name))
        if key not in self._by_identity:
            if len(self._by_identity) == _AT_ONCE:
                self._by_identity.clear()
            self._by_identity[key] = super().read(described, is_output=is_output), described
        return self._by_identity[key][0]


def every_event(transaction: Transaction) -> Iterator[Json]:
    """Oldest first."""
    ids = transaction.run("SELECT id FROM ol_ext_events ORDER BY moment, id").scalars()
    return stored_events(transaction, "id", ids)


def stored_events(transaction: Transaction, column: str, keys: Iterable[int | str]) -> Iterator[Json]:
    """The events with these ids, or of these runs. They share their parts, so change none."""
    keys = list(keys)
    parts: dict[str, Any] = {}
    for start in range(0, len(keys), _AT_ONCE):
        chosen = f"{column} IN {listed(keys[start : start + _AT_ONCE])}"
        sql = f"SELECT body, datasets, details FROM ol_ext_events WHERE {chosen} ORDER BY moment, id"
        rows = transaction.run(sql).all()
        wanted = {each for row in rows for each in row[1:]}
        found = transaction.run(f"SELECT id, body FROM ol_ext_parts WHERE id IN {listed(wanted - parts.keys())}")
        parts = {each: parts[each] for each in wanted & parts.keys()} | {each: json.loads(body) for each, body in found}
        for body, datasets, details in rows:
            event = json.loads(body)
            for (*steps, last), value in (*parts[datasets], *parts[details]):
                holder = event
                for step in steps:
                    holder = holder[step]
                holder[last] = value
            yield event
