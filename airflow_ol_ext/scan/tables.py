"""What a scan knows of tables: what the schema files say, and what the scanned tasks themselves create."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from airflow_ol_ext._text import read_text
from airflow_ol_ext.databases.live import catalog_for
from airflow_ol_ext.databases.snapshot import CatalogTable, Database, Snapshot, TablePath
from airflow_ol_ext.lineage import schema_files
from airflow_ol_ext.lineage.definitions import Resolved, all_in, resolved
from airflow_ol_ext.lineage.schema_files import SchemaError
from airflow_ol_ext.lineage.sql_text import joined
from airflow_ol_ext.lineage.steps import Access, Copy, Query, RunSql, Step, Table
from airflow_ol_ext.scan.holes import known_part
from airflow_ol_ext.scan.options import ScanError, schema_parts
from airflow_ol_ext.scan.outline import constraints_in, objects_in
from airflow_ol_ext.scan.sources import text_of
from airflow_ol_ext.scan.stand_ins import TEXT, is_marked

_LARGEST_FILE = 200_000_000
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
    def __init__(self, schemas: Sequence[str], before_reading: Callable[[], None]) -> None:
        self.readings: dict[object, Known] = {}
        self._before_reading = before_reading
        self._files = [each for entry in schemas for each in _schema_files(entry)]
        self.file_names = [each.name for each in self._files]
        self._constraints: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._objects: dict[tuple[str, str], set[str]] = defaultdict(set)
        for file in self._files:
            for index, found in ((self._constraints, constraints_in), (self._objects, objects_in)):
                for word, hashed in found(file.text):
                    index[file.connection.namespace if file.connection else "", word].add(hashed)
        self._faults: dict[str, list[str]] = {}
        self._given: dict[Database, Known] = {}
        self._keys: dict[tuple[str, str], dict[Key, None]] = defaultdict(dict)
        """By namespace and the last word of the name."""
        self._makers: dict[Key, dict[int, Maker]] = defaultdict(dict)
        self._made_by: dict[int, Known] = {}

    def faults(self) -> list[str]:
        """Of the files that were named, and that no database could make sense of."""
        if self._files and not (self._given or any(each.connection for each in self._files)):
            return ["no task reaches a database, so they are not read: put a connection's id in front"]
        return [first + f" (and {len(more)} more)" * bool(more) for first, *more in filter(None, self._faults.values())]

    def constraints_of(self, namespace: str, name: str) -> set[str]:
        """Each is the last word of the table's name, and a hash."""
        word = name.rpartition(".")[2].casefold()
        return {f"{word} {each}" for scope in ("", namespace) for each in self._constraints.get((scope, word), ())}

    def objects_named_in(self, sql: str, namespaces: Iterable[str]) -> set[str]:
        keys = product({"", *namespaces}, _WORD.findall(sql.casefold()) if self._objects else ())
        return {f"{key[1]} {each} named" for key in keys for each in self._objects.get(key, ())}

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
                made = _left_by([joined(texts)] if texts[1:] else texts, database, self.seen_by(task, database, texts))
                is_alteration = not re.search(r"(?i)\bCREATE\s[\w\s]*?\bTABLE\b", " ".join(texts))
                self._made_by.setdefault(id(task), {}).update(self._indexed(made))
                for key, each in made.items():
                    self._makers[key][id(task)] = Maker(task, is_alteration, each)

    def definitions(self) -> Iterator[Resolved]:
        """Those in the schema files that no task makes anew, with the tables as the tasks leave them."""
        for database in filter(None, (each.connection for each in self._files)):
            self._from_files(database)
        no_task, passed = SimpleNamespace(upstream_list=[]), set()  # Two connections may lead to one database.
        for database, given in self._given.items():
            made = {key: self._version(no_task, key, None) for key in self._makers if key[0] == database.namespace}
            known = given | {key: each for key, each in made.items() if each}
            remade = {each.definition for key, each in given.items() if key[1] == "table" and made.get(key)}
            snapshot = snapshot_of(database, known)
            for each in all_in(snapshot_of(database, given)):
                if each not in remade and (job := (database.namespace, each[:3])) not in passed:
                    passed.add(job)
                    yield resolved(each, snapshot)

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
        """Servers that are alike share one reading: a folder of DDL can take many seconds."""
        if database not in self._given:
            files = tuple(each for each in self._files if each.is_about(database))
            alike = database._replace(namespace="any", uri="", files_on="", other_namespace=""), files
            if files and alike not in self.readings:
                self._before_reading()
                self.readings[alike] = self._read(*alike)
            known = {(database.namespace, *key[1:]): each for key, each in self.readings.get(alike, {}).items()}
            self._given[database] = self._indexed(known)
        return self._given[database]

    def _read(self, database: Database, files: Sequence["_SchemaFile"]) -> Known:
        named, errors = {each.name: each.text for each in files if each.is_named}, list[str]()
        known: Known = {}
        try:
            known = _known_in(schema_files.snapshot_in(named, database, errors))
        except SchemaError as error:
            errors.append(str(error))
        for name in named:
            own = [error for error in errors if name in error]
            self._faults[name] = self._faults.get(name, own) if own else []
        found = [known_part(each.text, database.dialect)[0] for each in files if not each.is_named]
        return known | _left_by(found, database, known) if found else known


def snapshot_of(database: Database, known: Known) -> Snapshot:
    def of(kind: str) -> dict[Any, Any]:
        return {parts: each for (_, its_kind, parts), each in known.items() if its_kind == kind}

    routines = [each for alike in of("routine").values() for each in alike]
    snapshot = Snapshot(database, of("table").values(), routines, was_asked=True)  # So that no column is guessed.
    snapshot.stage_urls = {TablePath(*parts): url for parts, url in of("stage").items()}
    return snapshot


def _known_in(snapshot: Snapshot) -> Known:
    """A connection that stands in has no database's name, and a snapshot of a PostgreSQL catalog has."""
    database, namespace = snapshot.database, snapshot.database.namespace
    tables = list(snapshot.tables.values())
    if database.dialect == "postgres" and not database.name:
        tables = [each._replace(path=each.path._replace(database="")) for each in tables]
    known: Known = {(namespace, "table", table.path): table for table in tables}
    for routine in snapshot.routines:
        key = namespace, "routine", routine.parts
        known[key] = (*known.get(key, ()), routine)
    return known


def _left_by(texts: Sequence[str], database: Database, before: Known) -> Known:
    after: Known = {}
    with suppress(Exception):  # The task's own event says what is wrong with its SQL.
        after = _known_in(schema_files.snapshot_after(texts, snapshot_of(database, before)))
    for name, url in (found for text in texts for found in _STAGE.findall(text)):
        if stage := database.stage_of(f"@{name}"):
            after[database.namespace, "stage", stage] = url.rstrip("/")
    changed = {key: each for key, each in after.items() if before.get(key) != each and not is_marked(key)}
    return {
        key: each._replace(columns=()) if isinstance(each, CatalogTable) and is_marked(_names(each)) else each
        for key, each in changed.items()
    }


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
    name: str
    text: str
    is_named: bool
    """It is JSON, or was not just found in a folder, so all of it must be usable."""
    connection: Database | None
    """The one that it was given for."""
    origin: Database | None = None
    """The one that a snapshot was taken from, which a CI job may know by another host."""

    def is_about(self, database: Database) -> bool:
        if own := self.connection:
            return own.namespace == database.namespace and (own.name == database.name or own.dialect != "postgres")
        return not self.origin or self.origin.dialect == database.dialect


def _schema_files(entry: str) -> Iterator[_SchemaFile]:
    conn_id, _, name = schema_parts(entry)
    try:
        database = catalog_for(conn_id).database if conn_id else None
        if not Path(name).is_dir():
            yield _named_file(name, read_text(name), database)
        for file in schema_files.files_in(Path(name), ".json"):
            text = text_of(str(file), _LARGEST_FILE)
            if file.suffix.lower() == ".json":
                # Any JSON may pass for a list of tables and columns, so only a snapshot is taken.
                yield from [_named_file(str(file), text, database)] if f'"{schema_files.FORMAT}"' in text else ()
            elif _DEFINES.search(text):
                yield _SchemaFile(str(file), _TEMPLATE.sub(TEXT, text), False, database)
    except Exception as error:
        raise ScanError(f"--schemas: {error}") from None


def _named_file(name: str, text: str, database: Database | None) -> _SchemaFile:
    saved = None
    if schema_files.is_json(name, text):
        saved = schema_files.saved_in(name, schema_files.json_in(name, text))
        schema_files.snapshot_in({name: text}, Database(""))  # What it raises, it would for any database.
    return _SchemaFile(name, text, True, database, saved.database if saved else None)
