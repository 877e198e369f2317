"""Give the lineage of a whole database's views, routines and triggers, and the columns of its tables.

CONNECTION is an Airflow connection's id, or a connection URI. With --ddl nothing is connected to, and it only gives the
names, as --namespace does.

Exit code: 0 if all was read, 1 if something could not be read or sent, 2 if nothing could.
"""

import argparse
import gc
import json
import logging
import os
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import unquote, urlsplit

from airflow_ol_ext._garbage import collector_paused
from airflow_ol_ext._terminal import counted, printable
from airflow_ol_ext._text import TextError, read_text
from airflow_ol_ext.cli import CommandError
from airflow_ol_ext.cli.progress import counting_progress
from airflow_ol_ext.cli.replay import send_all, transport_from
from airflow_ol_ext.compat.task_environment import environment_for_airflow
from airflow_ol_ext.compat.transport_config import reading_the_database
from airflow_ol_ext.databases.live import LiveCatalog, catalog_for, catalog_named, chosen_schemas
from airflow_ol_ext.databases.snapshot import Database, Snapshot
from airflow_ol_ext.events import new_event_time
from airflow_ol_ext.events._reading import Place, SavedEvent
from airflow_ol_ext.graph._loading.definitions import schema_of
from airflow_ol_ext.lineage import schema_files
from airflow_ol_ext.lineage.definitions import Resolved, all_in, job_name, resolved
from airflow_ol_ext.protocol.wire import dumps
from airflow_ol_ext.secrets import MASK, scrub_text
from airflow_ol_ext.sql._model import Wanted

Json = dict[str, Any]

_GIVEN = "ol_ext_catalog"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("connection", nargs="?", metavar="CONNECTION")
    add("--ddl", action="append", metavar="PATH", help="read a file or folder of DDL, or a snapshot, and no server")
    add("--namespace", help="of the datasets, such as postgres://db:5432, where there is no CONNECTION")
    add("--database", help="in place of the connection's")
    add("--default-schema", metavar="NAME", help="of the names that have none")
    add("--schema", action="append", default=[], metavar="GLOB", help="only these schemas")
    add("--exclude-schema", action="append", default=[], metavar="GLOB", help="not these")
    add("--complete", action="store_true", help="the DDL has the whole database, so what it lacks has been dropped")
    add("--events", metavar="FILE", help="write the events here, in place of what it has; - prints them")
    add("--send", action="store_true", help="send them through Airflow's transport, or through --transport")
    add("--transport", metavar="JSON", help="a transport's config")
    add("--snapshot", metavar="FILE", help="write the tables and definitions here, for sql --schema and scan --schemas")


def run(arguments: argparse.Namespace) -> int:
    _check(arguments)
    out = sys.stdout
    os.environ.update(environment_for_airflow())
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # Airflow logs there.
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable(logging.INFO)
        transport = transport_from(arguments.transport) if arguments.send or arguments.transport else None
        stack.enter_context(collector_paused())
        reading = _Reading(arguments)
        if arguments.snapshot:
            with _writing(arguments.snapshot) as stream:
                print(json.dumps(reading.saved(), indent=1), file=stream)
        events = reading.events()
        if arguments.events:
            events = _copied(
                events, out if arguments.events == "-" else stack.enter_context(_writing(arguments.events))
            )
        pieces = (SavedEvent(event, Place("event", number)) for number, event in enumerate(events, 1))
        is_sent = not transport or send_all(pieces, transport, "")
        deque(events, maxlen=0)  # The file and the counts get what was not sent.
    for line in reading.faults:
        print(printable(line), file=sys.stderr)
    print(printable(reading.summary()), file=sys.stderr if arguments.events == "-" else out)
    return int(bool(reading.faults) or not is_sent)


def _check(arguments: argparse.Namespace) -> None:
    if not (arguments.connection or arguments.ddl):
        raise CommandError("give a CONNECTION, or --ddl")
    if arguments.namespace and arguments.connection:
        raise CommandError("give a CONNECTION or --namespace, not both")
    if arguments.complete and not arguments.ddl:
        raise CommandError("--complete goes with --ddl")
    written = [Path(each).resolve() for each in (arguments.events, arguments.snapshot) if each and each != "-"]
    for path in written:
        if path.is_dir() or not path.parent.is_dir():
            raise CommandError(printable(f"cannot write {path}: give a file in a folder that exists"))
        if [*written, *(Path(each).resolve() for each in arguments.ddl or ())].count(path) > 1:
            raise CommandError(printable(f"{path} is named twice, and would be overwritten"))


class _Reading:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.faults: list[str] = []
        self._arguments = arguments
        self._counts: Counter[str] = Counter()
        self._resolved: list[Resolved] = []
        self._other_schemas: Iterable[str] | None = None
        time = new_event_time()
        try:
            with reading_the_database():
                if arguments.ddl:
                    self._choose(self._from_files())
                else:
                    self._from_server()
        except CommandError:
            raise
        except Exception as error:
            raise CommandError(
                printable(f"the catalog cannot be read: {_safe(error, self._arguments.connection)}")
            ) from None
        # What is missing has been dropped only if all was there to see.
        is_hindered = self.faults or any(each.definition.problem for each in self._resolved)
        self._is_complete = not is_hindered and (arguments.complete or not arguments.ddl)
        from airflow_ol_ext.runtime.definition_events import DefinitionEvents

        self._events: DefinitionEvents = DefinitionEvents(time)
        self.faults = self._events.exit.scrubbed({"message": self.faults}, only="message")
        if not (self._chosen.tables or self._resolved):
            raise CommandError(printable(next(iter(self.faults), "no table, view or routine was found")))

    def events(self) -> Iterator[Json]:
        """Those of plain tables come last, as some backends refuse their kind."""
        listed: dict[tuple[str, str], list[str]] = defaultdict(list)
        with counting_progress("Made events for") as show:
            for done, event in enumerate(self._events.of_all(self._resolved), 1):
                own, job = event["run"]["facets"]["olExtTask"], event["job"]
                self._counts[own["definition"]] += 1
                listed[job["namespace"], schema_of(job["name"], own["definition"])].append(job["name"])
                errors = event["run"]["facets"].get("extractionError", {}).get("errors", ())
                self.faults += [f"{job['name']}: {each['errorMessage']}" for each in errors]
                show(done, len(self._resolved))
                yield event
        plain = (table for table in self._chosen.tables.values() if not (table.definition and table.definition.sql))
        tables = list(filter(None, (self._events.of_table(table, self._chosen) for table in plain)))
        for dataset in (each["dataset"] for each in tables):
            self._counts["table"] += dataset["name"] not in listed[dataset["namespace"], schema_of(dataset["name"])]
        is_whole = not (self._arguments.schema or self._arguments.exclude_schema)
        for schema, jobs in sorted(listed.items()) if self._is_complete else ():
            yield self._events.of_schema(*schema, jobs, is_whole_database=is_whole)
        if self._is_complete and self._other_schemas is not None:
            yield from self._events.of_database(self._chosen.database, listed, self._other_schemas)
        yield from tables

    def saved(self) -> Json:
        chosen, database = self._chosen, self._chosen.database
        saved: Json = self._events.exit.scrubbed(schema_files.saved(chosen) | {"dialect": database.dialect})
        del saved["dialect"]
        safe = Snapshot.from_json(saved)
        kept = {(each.parts, each.kind): each for each in all_in(safe)}
        for definition in sorted(set(all_in(chosen)) - set(all_in(safe))):
            twin = kept.get((definition.parts, definition.kind))
            if not twin or _outline(resolved(twin, safe)) != _outline(resolved(definition, chosen)):
                message = f"{job_name(definition, database)}: with its secrets masked, the snapshot gives other lineage"
                self.faults += self._events.exit.scrubbed({"message": [message]}, only="message")
        return saved

    def summary(self) -> str:
        kinds = sorted(self._counts, key=lambda kind: (kind != "table", kind != "view", kind))
        counts = (counted(self._counts[kind], kind) for kind in kinds if kind != "generated")
        generated = (
            f" {counted(count, 'table')} with generated columns." if (count := self._counts["generated"]) else ""
        )
        ending = f" {counted(len(self.faults), 'part')} could not be read." if self.faults else " All could be read."
        return f"{', '.join(counts) or 'Nothing that the settings keep'}.{generated}{ending}"

    def _choose(self, snapshot: Snapshot) -> None:
        @cache
        def is_chosen(schema: str) -> bool:
            return bool(chosen_schemas([schema], "(?!)", self._arguments.schema, self._arguments.exclude_schema))

        database = snapshot.database
        tables = (table for path, table in sorted(snapshot.tables.items()) if is_chosen(path.schema))
        routines = (each for each in sorted(snapshot.routines) if is_chosen(database.paths(each.parts)[0].schema))
        self._snapshot, self._chosen = snapshot, Snapshot(database, tables, routines)
        definitions = all_in(self._chosen)
        with counting_progress("Traced") as show:
            for definition in definitions:
                self._resolved.append(resolved(definition, snapshot))
                show(len(self._resolved), len(definitions))
                gc.collect(0)  # Only its syntax tree, which has cycles.

    def _catalog(self) -> LiveCatalog:
        arguments, conn_id = self._arguments, self._arguments.connection
        if not conn_id:
            return catalog_named(arguments.namespace, arguments.database, arguments.default_schema)
        if "=" in conn_id.partition("://")[0] and not conn_id.lstrip().startswith("{"):
            raise CommandError("CONNECTION is a connection's id, a URI or JSON, and not a driver's DSN")
        if "://" in conn_id or conn_id.lstrip().startswith("{"):
            os.environ[f"AIRFLOW_CONN_{_GIVEN}".upper()], conn_id = _checked(conn_id.strip()), _GIVEN
        try:
            return catalog_for(conn_id, database=arguments.database, schema=arguments.default_schema)
        finally:
            os.environ.pop(f"AIRFLOW_CONN_{_GIVEN}".upper(), None)

    def _from_server(self) -> None:
        with closing(self._catalog()) as catalog:
            with counting_progress("Read the schemas") as show:
                self._choose(catalog.whole(self._arguments.schema, self._arguments.exclude_schema, show))
            self._other_schemas = catalog.other_schemas
            asked: set[Wanted] = set()
            while names := {name for each in self._resolved for name in each.lacking()} - asked:  # In other schemas.
                asked |= names
                more = catalog.snapshot(
                    *([each.parts for each in names if each.is_routine == it] for it in (False, True))
                )
                self._snapshot = snapshot = self._snapshot.with_more(more)
                self._resolved = [each.with_more(snapshot) for each in self._resolved]
            self.faults += [
                f"{'.'.join(path.parts)}: {_safe(error, self._arguments.connection)}"
                for path, error in catalog.failures.items()
            ]

    def _from_files(self) -> Snapshot:
        files = {str(file): _read(file) for path in self._arguments.ddl for file in _files_in(path)}
        name, text = next(iter(files.items()))
        saved = schema_files.is_json(name, text) and schema_files.saved_in(name, schema_files.json_in(name, text))
        if self._arguments.connection or self._arguments.namespace:
            database: Database = self._catalog().database
        elif saved:
            database = saved.database
        else:
            raise CommandError("DDL does not say which database it is of: give a CONNECTION, or --namespace")
        if database.name and not (self._arguments.schema or self._arguments.exclude_schema):
            self._other_schemas = ()
        return schema_files.snapshot_in(files, database, self.faults)


def _checked(given: str) -> str:
    """Airflow would quote a part of a password that it took for something else."""
    try:
        if given.startswith("{"):
            json.loads(given)
        elif (uri := urlsplit(given)).port is not None and "@" in given and "@" not in uri.netloc:
            raise ValueError
    except ValueError:
        raise CommandError("CONNECTION is not valid JSON, nor a URI with its password percent-encoded") from None
    return given


def _safe(error: Exception, connection: str | None) -> str:
    text = " ".join(str(error).split()) or type(error).__name__
    password = (connection or "").partition("://")[2].rpartition("@")[0].partition(":")[2]
    for secret in filter(None, (password, unquote(password))):
        text = text.replace(secret, MASK)
    return scrub_text(text)


def _outline(found: Resolved) -> object:
    return found.lineage.edges, len(found.problems())


def _files_in(path: str) -> list[Path | str]:
    if not Path(path).is_dir():
        return [path]
    if not (files := schema_files.files_in(Path(path))):
        raise CommandError(printable(f"there is no .sql file in {path}"))
    return [*files]


def _read(file: Path | str) -> str:
    try:
        return read_text(file)
    except TextError as error:
        raise CommandError(printable(error)) from None


@contextmanager
def _writing(file: str) -> Iterator[TextIO]:
    try:
        with Path(file).open("w", encoding="utf-8", newline="\n") as stream:
            yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CommandError(printable(f"cannot write {file}: {error.strerror}")) from None


def _copied(events: Iterable[Json], stream: TextIO) -> Iterator[Json]:
    for event in events:
        print(dumps(event), file=stream)
        yield event
