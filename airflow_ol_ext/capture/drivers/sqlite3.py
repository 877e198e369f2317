"""The standard library's sqlite3."""

from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from airflow_ol_ext.capture import callers, journal, wrapping

_FACTORY = 4
"""Its place among the arguments after the database."""


def wrap(module: ModuleType) -> None:
    def make(original: Any) -> Any:
        def connect(database: Any, *more: Any, **options: Any) -> Any:
            wanted = more[_FACTORY] if len(more) > _FACTORY else options.get("factory", module.Connection)
            if not (journal.current and (factory := _factory(module, wanted))):
                return original(database, *more, **options)
            if len(more) > _FACTORY:
                connection = original(database, *more[:_FACTORY], factory, *more[_FACTORY + 1 :], **options)
            else:
                connection = original(database, *more, **options | {"factory": factory})
            connection._ol_ext_watch(database)
            return connection

        return connect

    if callers.team_holds(module.Connection, module.Cursor):
        wrapping.note_unseen("its file made a sqlite3 connection before the task began")
    for owner in (module, module.dbapi2):  # SQLAlchemy uses the second.
        if not hasattr(owner.connect, "_is_ol_ext"):
            wrapping.replace(owner, "connect", make)
            owner.connect._is_ol_ext = True


@wrapping.never_raising
def _factory(module: ModuleType, wanted: Any) -> Any:
    from airflow_ol_ext.capture.drivers.subclasses import recording

    factory = recording(wanted, module.Connection, recorder := _recorder(module))
    if isinstance(factory, type) and issubclass(factory, recorder):
        return factory
    wrapping.note_unseen("it used sqlite3 with a factory that is no class")
    return None


def _describe(connection: Any) -> Any:
    from airflow_ol_ext.capture.endpoints import Endpoint

    return Endpoint("sqlite.SQLITE", "sqlite", host=connection._ol_ext_file)


def _file(database: Any) -> str:
    text = database.decode() if isinstance(database, bytes) else str(database)
    if text.startswith("file:"):
        uri = urlsplit(text)
        text = "" if parse_qs(uri.query).get("mode") == ["memory"] else unquote(uri.path)
    return ":memory:" if text in ("", ":memory:") else str(Path(text).absolute())


@cache
def _recorder(module: ModuleType) -> type:
    from airflow_ol_ext.capture.drivers.subclasses import recording
    from airflow_ol_ext.capture.sessions import session_of

    base_cursor, base_connection = module.Cursor, module.Connection

    @wrapping.never_raising
    def note(cursor: Any, name: str, sql: Any, error: BaseException | None) -> None:
        connection = cursor.connection
        if not (journal.current and isinstance(sql, str) and (session := session_of(connection, _describe))):
            return
        if name == "executescript" and getattr(connection, "autocommit", -1) == -1:
            session.committed()  # It commits before it starts.
        if error is None:
            session.ran(sql, cursor.rowcount if name != "executescript" else None, connection.in_transaction)
        elif not isinstance(error, module.ProgrammingError) or "closed" not in str(error):
            session.failed(sql, connection.in_transaction, in_part=name == "executemany")

    def sending(name: str) -> Any:
        def method(self: Any, sql: Any, /, *arguments: Any) -> Any:
            try:
                result = getattr(super(Cursor, self), name)(sql, *arguments)
            except BaseException as error:
                note(self, name, sql, error)
                raise
            note(self, name, sql, None)
            return result

        return method

    class Cursor(base_cursor):  # type: ignore[misc,valid-type]
        execute, executemany, executescript = map(sending, ("execute", "executemany", "executescript"))

    def through_cursor(name: str) -> Any:
        """The connection's own shortcuts would make a plain cursor."""

        def method(self: Any, /, *arguments: Any) -> Any:
            if not (journal.current and arguments):
                return getattr(super(Connection, self), name)(*arguments)
            return getattr(base_connection.cursor(self, recording(base_cursor, base_cursor, Cursor)), name)(*arguments)

        return method

    @wrapping.never_raising
    def ended(connection: Any, *, commits: bool, is_sure: bool = False) -> None:
        session = journal.current and session_of(connection, _describe)
        # With autocommit=False the next transaction has begun already.
        if session and (is_sure or not connection.in_transaction):
            session.committed() if commits else session.rolled_back()

    class Connection(base_connection):  # type: ignore[misc,valid-type]
        execute, executemany, executescript = map(through_cursor, ("execute", "executemany", "executescript"))

        @wrapping.never_raising
        def _ol_ext_watch(self, database: Any) -> None:
            self._ol_ext_file = _file(database)
            session_of(self, _describe)

        def cursor(self, factory: Any = base_cursor) -> Any:
            ours = journal.current and wrapping.never_raising(recording)(factory, base_cursor, Cursor)
            return super().cursor(ours or factory)

        def commit(self) -> None:
            super().commit()
            ended(self, commits=True, is_sure=getattr(self, "autocommit", -1) is False)

        def rollback(self) -> None:
            super().rollback()
            ended(self, commits=False, is_sure=getattr(self, "autocommit", -1) is False)

        def __exit__(self, kind: Any, *rest: Any) -> Any:
            commits = False
            try:
                result = super().__exit__(kind, *rest)
                commits = kind is None
                return result
            finally:
                ended(self, commits=commits, is_sure=getattr(self, "autocommit", -1) is False)

        def __setattr__(self, name: str, value: Any) -> None:
            super().__setattr__(name, value)
            if name in ("isolation_level", "autocommit") and "_ol_ext_file" in vars(self):
                ended(self, commits=True)

    return Connection
