"""A dump: all that the engine was given for one script, as JSON that ``airflow-ol-ext sql`` replays."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from airflow_ol_ext.databases.snapshot import CatalogTable, Column, Database, Snapshot
from airflow_ol_ext.lineage.scripts import Script
from airflow_ol_ext.lineage.sql_text import masked
from airflow_ol_ext.lineage.steps import Sent

FORMAT = "airflow-ol-ext.sql-dump"
VERSION = 2


class Dump(NamedTuple):
    script: Script
    snapshot: Snapshot
    has_run: bool | None

    def as_json(self) -> dict[str, Any]:
        script = self.script
        texts = [masked(text, script.dialect, keeps_locations=True) if script.sent else text for text in script.texts]
        return {
            "format": FORMAT,
            "version": VERSION,
            "sql": texts,
            "dialect": script.dialect,
            "sent": [each._asdict() for each in script.sent],
            "first_lines": list(script.first_lines),
            "undone": sorted(script.undone),
            "has_run": self.has_run,
            "snapshot": self.snapshot.as_json(),
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Dump:
        """Raises whatever a damaged one leads to."""
        texts, dialect = saved["sql"], saved.get("dialect")
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in [*texts, dialect or ""]):
            raise TypeError('"sql" must be a list of strings, and "dialect" a string')
        if saved["version"] == 1:
            return cls(Script(texts, dialect), _snapshot_of_version_1(saved), has_run=False)
        pairs = zip(saved["sent"], saved["first_lines"], texts, strict=True) if saved["sent"] else ()
        script = Script(texts, dialect, [Sent(**each) for each, *_ in pairs], saved["first_lines"], saved["undone"])
        return cls(script, Snapshot.from_json(saved["snapshot"]), saved["has_run"])


def _snapshot_of_version_1(saved: Mapping[str, Any]) -> Snapshot:
    """It has each table's dotted name with those of its columns, and of the search path only the first schema."""
    defaults, columns = saved.get("defaults") or {}, saved.get("schema") or {}
    database = Database("dump", saved.get("dialect"), defaults.get("database") or "", ignores_case=True)
    tables = [CatalogTable(database.paths(name.split("."))[0], tuple(map(Column, columns[name]))) for name in columns]
    schemas = dict.fromkeys([defaults.get("schema") or "", *(table.path.schema for table in tables)])
    snapshot = Snapshot(database._replace(schemas=tuple(schemas)), tables)
    return Snapshot.from_json(snapshot.as_json())
