"""A store's database: its URL, its format, and transactions whose errors are fit to show."""

import os
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sqlalchemy import create_engine, exc, inspect, text
from sqlalchemy.engine import URL, Connection, Engine, make_url
from sqlalchemy.pool import NullPool

from airflow_ol_ext.secrets import MASK, scrub_text

FORMATS = ("1",)
"""The revisions in `_migrations`, oldest first."""

_VERSION_TABLE = "ol_ext_version"
_WRITERS_LOCK = 0x6F6C5F657874
_WAIT_SECONDS = 30
_alembic_lock = threading.Lock()  # Its `op` and `context` are global.
_PARAMETER = re.compile(r":(\w+)")
_statement = lru_cache(maxsize=64)(text)


class StoreError(RuntimeError):
    """The store cannot be used. The message says why, and holds no password."""


class Transaction:
    """Both databases take the same SQL, and SQLAlchemy 1.4 would compile its own upserts anew each time.

    Round trips are half of what an event costs. So with psycopg2, what has no result goes with the next that has one.
    """

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.is_postgres = connection.dialect.name == "postgresql"
        self._waiting: list[str] = []

    def run(self, sql: str) -> Any:
        statements, self._waiting = [*self._waiting, sql], []
        return self.connection.exec_driver_sql(";".join(statements), execution_options={"no_parameters": True})

    def each(self, sql: str, rows: list[dict[str, Any]]) -> None:
        if self.connection.dialect.driver == "psycopg2":
            cursor: Any = self.connection.connection.cursor()
            template = _PARAMETER.sub(r"%(\1)s", sql)
            self._waiting += [cursor.mogrify(template, row).decode() for row in rows]
        elif rows:
            self.connection.execute(_statement(sql), rows)

    def flush(self) -> None:
        if self._waiting:
            self.run(self._waiting.pop())


def listed(keys: Iterable[int | str]) -> str:
    """For ``IN``, as SQLite limits the number of parameters. Only numbers and our own digests come here."""
    return f"({', '.join(map(repr, keys)) or 'NULL'})"


class Database:
    def __init__(self, url: str) -> None:
        self._url = parsed_url(url)
        self._is_file = self._url.drivername.startswith("sqlite")
        self.label = label_of(self._url)
        self._engines: dict[int, Engine] = {}
        self._is_ready = False

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """All of it sees the store as of one moment."""
        with self._transaction(writes=False) as transaction:
            yield transaction

    @contextmanager
    def writing(self, *, alone: bool = False) -> Iterator[Transaction]:
        """``alone`` waits for all other writers, and keeps them out."""
        with self._transaction(writes=True, alone=alone) as transaction:
            yield transaction

    def close(self) -> None:
        if engine := self._engines.pop(os.getpid(), None):
            engine.dispose()

    @contextmanager
    def _transaction(self, *, writes: bool, alone: bool = False) -> Iterator[Transaction]:
        try:
            if not self._is_ready:
                self._prepare(may_create=writes)
            for may_be_stale in (True, False):  # A connection may have been cut while it was idle.
                try:
                    with self._begun(writes=writes, alone=alone) as transaction:
                        self._format(transaction)  # A newer release may have migrated it since.
                        may_be_stale = False
                        yield transaction
                    return
                except exc.DBAPIError as error:
                    if not (may_be_stale and error.connection_invalidated):
                        raise
        except (exc.SQLAlchemyError, OSError, ImportError) as error:
            self._is_ready = False
            reason = " ".join(str(getattr(error, "orig", None) or error).split("\n")[0].split())
            for secret in filter(None, (self._url.password, self._url.query.get("password"))):
                reason = reason.replace(str(secret), MASK)
            raise StoreError(f"cannot use the store {self.label}: {scrub_text(reason)}") from None

    @contextmanager
    def _begun(self, *, writes: bool, alone: bool = False) -> Iterator[Transaction]:
        with self._engine().begin() as connection:
            transaction = Transaction(connection)
            if self._is_file:
                transaction.run("BEGIN IMMEDIATE" if writes else "BEGIN")
            elif alone:
                transaction.run(f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})")
            elif writes:
                transaction.each(f"SELECT pg_advisory_xact_lock_shared({_WRITERS_LOCK})", [{}])
            else:
                transaction.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET LOCAL jit = off")
            yield transaction
            transaction.flush()

    def _engine(self) -> Engine:
        """A fork makes its own, and keeps its parent's: closing that would end the parent's sessions."""
        if os.getpid() not in self._engines:
            options: dict[str, Any] = {"isolation_level": "READ COMMITTED"}
            if self._is_file:  # SQLite's locks do not survive a fork, so no connection stays open.
                options = {"poolclass": NullPool, "connect_args": {"timeout": _WAIT_SECONDS, "isolation_level": None}}
            self._engines[os.getpid()] = create_engine(self._url, **options)
        return self._engines[os.getpid()]

    def _prepare(self, *, may_create: bool) -> None:
        found = None
        if not self._is_file or Path(self.label).exists():
            with self._begun(writes=False) as transaction:
                found = self._format(transaction) if _is_store(transaction) else None
        if found is None and not may_create:
            raise StoreError(f"the store {self.label} does not exist yet: no event has been sent to it")
        if self._is_file and not Path(self.label).exists():
            self._create_file(Path(self.label))
        if found != FORMATS[-1]:
            self._migrate()
        self._is_ready = True

    def _create_file(self, path: Path) -> None:
        """A write-ahead log lets questions run beside writers. Turning it on fails if another has the file open."""
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{os.urandom(8).hex()}")
        with create_engine(self._url.set(database=str(draft)), poolclass=NullPool).connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        try:
            os.link(draft, path)
        except OSError:  # Another writer came first, or this file system has no links and gets a plain journal.
            pass
        finally:
            draft.unlink()

    def _format(self, transaction: Transaction) -> str | None:
        found: str | None = transaction.run(f"SELECT version_num FROM {_VERSION_TABLE}").scalar()
        if found is not None and found not in FORMATS:
            raise StoreError(
                f"the store {self.label} has format {found}, from a newer release, and this one knows up to "
                f"{FORMATS[-1]}. Nothing was changed: upgrade airflow-ol-ext"
            )
        return found

    def _migrate(self) -> None:
        """One transaction, so a kill leaves the old format whole. Others wait, and then find nothing to do."""
        from alembic import command, config

        with self._begun(writes=True, alone=True) as transaction, _alembic_lock:
            if _is_store(transaction) and self._format(transaction) == FORMATS[-1]:
                return
            settings = config.Config(attributes={"connection": transaction.connection, "version_table": _VERSION_TABLE})
            settings.set_main_option("script_location", str(Path(__file__).with_name("_migrations")).replace("%", "%%"))
            command.upgrade(settings, "head")


def _is_store(transaction: Transaction) -> bool:
    return inspect(transaction.connection).has_table(_VERSION_TABLE)


def parsed_url(url: str) -> URL:
    """A path stands for a SQLite file. No message quotes the URL, which may hold a password in any place."""
    url = url.strip()
    if "://" not in url and url and not re.search(r":.*@|\bpassword\s*=", url):
        return _sqlite(url)
    try:
        parsed = make_url(url)
    except (exc.ArgumentError, ValueError):
        raise StoreError("a store is a file's path, sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME") from None
    backend, _, driver = parsed.drivername.partition("+")
    if backend == "sqlite":
        return _sqlite(parsed.database or "")
    if backend not in ("postgres", "postgresql"):
        raise StoreError(f"a store is kept in SQLite or PostgreSQL, not in {backend}")
    if "@" in f"{parsed.host}{parsed.database}":
        raise StoreError("the store's URL has an @ too many: in a password, write it as %40")
    parsed = parsed.set(drivername=f"postgresql+{driver or ('psycopg2' if find_spec('psycopg2') else 'psycopg')}")
    return parsed.set(query={"connect_timeout": "10", **parsed.query})


def _sqlite(path: str) -> URL:
    if path in ("", ":memory:"):
        raise StoreError("a SQLite store needs a file, as in sqlite:///lineage.db")
    return URL.create("sqlite", database=str(Path(path).expanduser().absolute()))


def label_of(url: URL) -> str:
    if url.drivername == "sqlite":
        return str(url.database)
    return f"postgresql://{url.host or ''}{f':{url.port}' if url.port else ''}/{url.database or ''}"
