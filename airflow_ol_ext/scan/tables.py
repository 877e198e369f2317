"""What a scan knows of tables: what the schema files say, and what the scanned tasks themselves create."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from airflow_ol_ext._text import TextError, read_text
from airflow_ol_ext.databases.live import catalog_for
from airflow_ol_ext.databases.snapshot import CatalogTable, Database, Snapshot, TablePath
from airflow_ol_ext.lineage import schema_files
from airflow_ol_ext.lineage.schema_files import SchemaError
from airflow_ol_ext.lineage.steps import Access, Copy, Query, RunSql, Step, Table
from airflow_ol_ext.scan.holes import known_part
from airflow_ol_ext.scan.options import ScanError
from airflow_ol_ext.scan.stand_ins import TEXT, is_marked

_WORD = re.compile(r"\w+")
_DEFINES = re.compile(r"(?is)\b(?:CREATE|ALTER)\b[^;(]*?\b(?:TABLE|VIEW|FUNCTION|PROCEDURE|TRIGGER)\b")
_MAY_DEFINE = re.compile(r"(?is)\b(?:CREATE|ALTER|RENAME|SELECT\b[^;]*\bINTO)\b")
_STAGE = re.compile(r"(?is)\bCREATE\b[\w\s]*?\bSTAGE\s+(?:IF\s+NOT\s+EXISTS\s+)?(\S+)[^;]*?\bURL\s*=\s*'([^']+)'")
_TEMPLATE = re.compile(r"(?s)\{\{.*?\}\}|\{%.*?%\}|\$\{\w+\}|\{\w+\}")

Key = tuple[str, str, tuple[str, ...]]
"""A namespace; ``table``, ``routine`` or ``stage``; and a name's parts."""
Known = dict[Key, Any]
"""A ``CatalogTable``, a tuple of routines that share a name, or a stage's URL."""


class Maker(NamedTuple):
    task: Any
    is_alteration: bool
    made: Any


class Tables:
    def __init__(self, schemas: Sequence[str]) -> None:
        self._files = [each for entry in schemas for each in _schema_files(entry)]
        self._faults: dict[str, str | None] = {}
        self._given: dict[Database, Known] = {}
        self._keys: dict[tuple[str, str], dict[Key, None]] = defaultdict(dict)
        """By namespace and the last word of the name."""
        self._makers: dict[Key, dict[int, Maker]] = defaultdict(dict)
        self._made_by: dict[int, Known] = {}

    def faults(self) -> list[str]:
        """Of the files that were named, and that no database could make sense of."""
        return list(filter(None, self._faults.values()))

    def seen_by(self, task: Any, database: Database, texts: Iterable[str]) -> Known:
        """All that the texts may name, and that its definitions may name in turn."""
        given = self._from_files(database)
        found: Known = {}
        words: set[str] = set()
        while new := {word for text in texts for word in _WORD.findall(text.lower())} - words:
            words |= new
            keys = [key for word in sorted(new) for key in self._keys.get((database.namespace, word), ())]
            more = {key: each for key in keys if (each := self._version(task, key, given.get(key)))}
            found |= more
            texts = [
                repr(getattr(each, "definition", each)) + repr(getattr(each, "triggers", "")) for each in more.values()
            ]
            texts = [text.replace("\\n", " ").replace("\\t", " ") for text in texts]
        return found

    def note(self, task: Any, instances: Iterable[Sequence[Step]]) -> None:
        """What the task leaves behind. A table that it drops stays known, for the tasks before it."""
        for key in self._made_by.pop(id(task), ()):
            del self._makers[key][id(task)]
        for steps in instances:
            for database, texts in _scripts_in(steps).items():
                made = _left_by(texts, database, self.seen_by(task, database, texts))
                is_alteration = not re.search(r"(?i)\bCREATE\s[\w\s]*?\bTABLE\b", " ".join(texts))
                self._made_by.setdefault(id(task), {}).update(self._indexed(made))
                for key, each in made.items():
                    self._makers[key][id(task)] = Maker(task, is_alteration, each)

    def _version(self, task: Any, key: Key, given: Any) -> Any:
        """Where tasks disagree, the nearest upstream is believed; failing that, only a change that adds to the rest."""
        makers = [each for each in self._makers.get(key, {}).values() if each.task is not task]
        if len(makers) < 2 or all(each.made == makers[0].made for each in makers):
            return makers[0].made if makers else given
        level, passed = [task], set[int]()
        while level := [each for later in level for each in later.upstream_list if id(each) not in passed]:
            passed.update(map(id, level))
            level = list({id(each): each for each in level}.values())
            if near := [each for each in makers if id(each.task) in passed]:
                makers = near
                break
        columns = [{column.name for column in getattr(each.made, "columns", ())} for each in makers]
        for maker, own in zip(makers, columns, strict=True):
            is_whole = maker.is_alteration and all(own >= other for other in columns)
            if is_whole or all(_names(each.made) == _names(maker.made) for each in makers):
                return maker.made
        return None

    def _indexed(self, known: Known) -> Known:
        for key in known:
            self._keys[key[0], "".join(_WORD.findall(key[2][-1].lower())[-1:])][key] = None
        return known

    def _from_files(self, database: Database) -> Known:
        if database not in self._given:
            known = self._given[database] = {}
            files = [each for each in self._files if _reaches(each.conn_id, database)]
            for file in (each for each in files if each.is_named):
                try:
                    known |= _known_in(schema_files.snapshot_in({file.name: file.text}, database))
                    self._faults[file.name] = None
                except SchemaError as error:
                    self._faults.setdefault(file.name, str(error))
            # Twice, as a view's file may come before its tables'.
            found = [known_part(each.text, database.dialect)[0] for each in files if not each.is_named]
            for _ in range(2 if found else 0):
                known |= _left_by(found, database, known)
            self._indexed(known)
        return self._given[database]


def snapshot_of(database: Database, known: Known) -> Snapshot:
    def of(kind: str) -> dict[Any, Any]:
        return {parts: each for (_, its_kind, parts), each in known.items() if its_kind == kind}

    snapshot = Snapshot(database, of("table").values(), [each for alike in of("routine").values() for each in alike])
    snapshot.stage_urls = {TablePath(*parts): url for parts, url in of("stage").items()}
    return snapshot


def _known_in(snapshot: Snapshot) -> Known:
    namespace = snapshot.database.namespace
    known: Known = {(namespace, "table", path): table for path, table in snapshot.tables.items()}
    for routine in snapshot.routines:
        key = namespace, "routine", routine.parts
        known[key] = (*known.get(key, ()), routine)
    return known


def _left_by(texts: Sequence[str], database: Database, before: Known) -> Known:
    after: Known = {}
    with suppress(Exception):  # The task's own event says what is wrong with its SQL.
        after = _known_in(schema_files.snapshot_in({"": ";\n".join(texts)}, database))
    for name, url in (found for text in texts for found in _STAGE.findall(text)):
        if stage := database.stage_of(f"@{name}"):
            after[database.namespace, "stage", stage] = url.rstrip("/")
    return {key: each for key, each in after.items() if before.get(key) != each and not is_marked((key, _names(each)))}


def _names(made: Any) -> Any:
    return [column.name for column in made.columns] if isinstance(made, CatalogTable) else made


def _scripts_in(steps: Sequence[Step]) -> dict[Database, list[str]]:
    """Of each database on which something may be defined. A query that overwrites a BigQuery table defines it anew."""
    scripts: dict[Any, list[str]] = defaultdict(list)
    overwritten = [step.place for step in steps if isinstance(step, Access) and step.lifecycle == "OVERWRITE"]
    for step in steps:
        if isinstance(step, RunSql) and not (step.sent and step.sent.outcome == "rolled back"):
            scripts[step.connection] += step.sql
        elif isinstance(step, Copy) and isinstance(query := step.source, Query) and step.destination in overwritten:
            table = step.destination
            if isinstance(table, Table) and table.connection == query.connection and step.columns == "name":
                scripts[table.connection].append(f"CREATE OR REPLACE TABLE {table.name} AS {query.sql[-1]}")
    return {
        database: texts
        for database, texts in scripts.items()
        if isinstance(database, Database) and any(map(_MAY_DEFINE.search, texts))
    }


class _SchemaFile(NamedTuple):
    conn_id: str
    name: str
    text: str
    is_named: bool
    """It was not just found in a folder, so it must be usable."""


def _schema_files(entry: str) -> Iterator[_SchemaFile]:
    conn_id, _, name = ("", "", entry) if Path(entry).exists() else entry.partition("=")
    try:
        if conn_id:
            catalog_for(conn_id)
        if not Path(name).is_dir():
            text = read_text(name)
            if schema_files.is_json(name, text):
                schema_files.json_in(name, text)
            yield _SchemaFile(conn_id, name, text, is_named=True)
    except Exception as error:
        raise ScanError(f"--schemas: {error}") from None
    found = (each for each in Path(name).rglob("*") if each.suffix.lower() in (".sql", ".ddl", ".hql"))
    for file in sorted(found, key=_in_natural_order):
        with suppress(TextError):
            is_hidden = any(part.startswith(".") for part in file.relative_to(name).parts)
            if not is_hidden and _DEFINES.search(text := read_text(file)):
                yield _SchemaFile(conn_id, str(file), _TEMPLATE.sub(TEXT, text), is_named=False)


def _in_natural_order(file: Path) -> list[object]:
    """Migration 10 comes after 9."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]+)", str(file)))]


def _reaches(conn_id: str, database: Database) -> bool:
    if not conn_id:
        return True
    own = catalog_for(conn_id).database
    return own.namespace == database.namespace and (own.name == database.name or own.dialect != "postgres")
