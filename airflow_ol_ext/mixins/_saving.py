"""A recording as JSON text with no secret in it, and back. An XCom is shown in Airflow's UI."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from airflow_ol_ext.compat import masking
from airflow_ol_ext.compat.connections import conn_id_of
from airflow_ol_ext.databases.live import LiveCatalog, catalog_for
from airflow_ol_ext.databases.names import DatasetName, location_name
from airflow_ol_ext.lineage import steps
from airflow_ol_ext.operators.checks import checked
from airflow_ol_ext.protocol.wire import to_dict
from airflow_ol_ext.runtime.connections import called, catalog_behind
from airflow_ol_ext.secrets.event import EventScrubber, Policy

_VERSION = 1
# The format's own words, which stay whatever the classes are called.
_STEPS: dict[str, Any] = {
    "Copy": steps.Copy,
    "Facet": steps.Facet,
    "Gap": steps.Problem,
    "Link": steps.ColumnEdge,
    "NoData": steps.NoData,
    "RunSql": steps.RunSql,
    "Touch": steps.Access,
}
_PLACES: dict[str, Any] = {"File": steps.File, "Query": steps.Query, "Table": steps.Table}
_KINDS = {kind: word for word, kind in (_STEPS | _PLACES).items()}
_UNSAVED_FIELDS = {"sent", "is_placed", "replaces", "is_captured", "takes_all", "outcome", "statement", "hides"}
_PLACE_FIELDS = frozenset({"place", "source", "destination", "target"})


def as_text(recorded: Sequence[steps.Step], try_number: int) -> str:
    return json.dumps({"version": _VERSION, "try": try_number, "steps": list(_Writer().parts(checked(recorded)))})


def loss_as_text(error: Exception, try_number: int) -> str:
    return as_text(
        [steps.Problem(f"what was recorded before the deferral could not be saved: {steps.explain(error)[:300]}")],
        try_number,
    )


def from_text(text: str, try_number: int) -> list[steps.Step]:
    """Empty if an earlier try left it behind."""
    saved = json.loads(text)
    if saved["version"] != _VERSION:
        raise ValueError(f"it has format {saved['version']}, from another release of airflow-ol-ext")
    reader = _Reader()
    return [reader.part(_STEPS, step) for step in saved["steps"]] if saved["try"] == try_number else []


class _Writer:
    def __init__(self) -> None:
        self._hooks: dict[int, dict[str, Any]] = {}
        self._policy = Policy(masked=masking.masked_values(), is_sensitive=masking.is_sensitive)

    def parts(self, recorded: Sequence[steps.Step]) -> Iterator[dict[str, Any]]:
        for step in recorded:
            try:
                yield self._part(step, step._asdict())
            except Exception as error:
                gap = steps.Problem(steps.explain(error))
                yield self._part(gap, gap._asdict())

    def _part(self, part: object, fields: dict[str, Any]) -> dict[str, Any]:
        saved = {name: self._value(name, value) for name, value in fields.items() if name not in _UNSAVED_FIELDS}
        return {"kind": _KINDS[type(part)]} | saved

    def _value(self, field: str, value: Any) -> Any:
        if field in _PLACE_FIELDS:
            return self._part(value, vars(value))
        if field == "connection":
            return value if isinstance(value, str | None) else self._hook(value)
        if field == "location":
            return _file_name(value)
        if field in ("sql", "message", "facet", "facets"):
            return EventScrubber({field: to_dict(value)}, self._policy).scrubbed(field)
        return to_dict(value)

    def _hook(self, connection: object) -> dict[str, Any]:
        if id(connection) not in self._hooks:
            self._hooks[id(connection)] = _way_back_to(connection)
        return self._hooks[id(connection)]


def _way_back_to(connection: object) -> dict[str, Any]:
    """A hook cannot be saved. Its connection id can, with the database and schema that the hook chose."""
    if isinstance(connection, partial) and connection.func is catalog_for and not connection.args:
        return dict(connection.keywords)  # Read back after an earlier deferral.
    hook = called(connection)
    database, conn_id = catalog_behind(hook).database, hook if isinstance(hook, str) else conn_id_of(hook)
    chosen = {"database": database.defaults.database, "schema": database.defaults.schema}
    ways: list[dict[str, Any]] = [{"conn_id": conn_id}, {"conn_id": conn_id, **chosen}] if conn_id else []
    for way in ways:
        found = catalog_for(**way).database
        if (found.uri, found.defaults) == (database.uri, database.defaults):
            return way
    raise steps.DescriptionError(f"a {type(hook).__name__} cannot be kept over a deferral: record with a connection id")


def _file_name(location: Any) -> Any:
    """The name has lost any password or signature, and a relative path is settled on this worker."""
    is_sound = isinstance(location, str) and location.strip() and not steps.is_unrendered(location)
    return to_dict(location_name(location) if is_sound else location)  # What is wrong is reported by the event.


class _Reader:
    def __init__(self) -> None:
        self._hooks: dict[str, partial[LiveCatalog]] = {}

    def part(self, kinds: dict[str, Any], fields: dict[str, Any]) -> Any:
        values = {name: self._value(name, value) for name, value in fields.items() if name != "kind"}
        return kinds[fields["kind"]](**values)

    def _value(self, field: str, value: Any) -> Any:
        if field in _PLACE_FIELDS:
            return self.part(_PLACES, value)
        if field == "connection" and isinstance(value, dict):
            return self._hooks.setdefault(json.dumps(value), partial(catalog_for, **value))
        if field == "sql":
            return value[0] if len(value) == 1 else tuple(value)
        return DatasetName(*value) if field == "location" and isinstance(value, list) else value
