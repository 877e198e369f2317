"""psycopg2."""

from functools import cache, partial
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import callers, journal, wrapping
from airflow_ol_ext.capture.drivers import dbapi
from airflow_ol_ext.capture.journal import LONGEST_QUEUED, MOST_QUEUED


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.__version__, (2, 8), 2)

    def make(original: Any) -> Any:
        def connect(dsn: Any, connection_factory: Any = None, **options: Any) -> Any:
            factory = _factory(module, connection_factory, options) if journal.current else None
            connection = original(dsn, connection_factory=factory or connection_factory, **options)
            if factory:
                connection._ol_ext_watch(partial(original, dsn))
            return connection

        return connect

    if callers.team_holds(module.extensions.connection, module.extensions.cursor):
        wrapping.note_unseen("its file made a psycopg2 connection before the task began")
    # `connect` looks this up at each call, so those who hold that function, or wrap it, come here too.
    wrapping.replace(module, "_connect", make, only_there=True)


@wrapping.never_raising
def _factory(module: ModuleType, wanted: Any, options: dict[str, Any]) -> Any:
    from airflow_ol_ext.capture.drivers.subclasses import recording

    recorder = _recorder(module)
    factory = recording(wanted or module.extensions.connection, module.extensions.connection, recorder)
    if isinstance(factory, type) and issubclass(factory, recorder) and not any(options.values()):
        return factory
    _not_followed()
    return None


def _not_followed() -> None:
    wrapping.note_unseen("it used psycopg2 asynchronously, or with a factory that is no class")


@cache
def _recorder(module: ModuleType) -> type:
    from airflow_ol_ext.capture.drivers import libpq
    from airflow_ol_ext.capture.drivers.subclasses import recording
    from airflow_ol_ext.capture.sessions import session_of
    from airflow_ol_ext.capture.statements import with_file

    extensions: Any = module.extensions
    base_cursor, base_connection = extensions.cursor, extensions.connection
    status_of, send = base_connection.get_transaction_status, base_cursor.execute

    def describe(connection: Any) -> Any:
        settings, connect = extensions.parse_dsn(connection.dsn), vars(connection).get("_ol_ext_connect")
        again = connect and (lambda **more: connect.func(extensions.make_dsn(*connect.args, **more)))
        return libpq.endpoint(connection.info, settings, again)

    @wrapping.never_raising
    def text_of(cursor: Any, query: Any) -> str:
        if isinstance(query, bytes):
            return query.decode(extensions.encodings[cursor.connection.encoding], "replace")
        return query.as_string(cursor) if hasattr(query, "as_string") else str(query)

    @wrapping.never_raising
    def note(cursor: Any, query: Any, error: BaseException | None = None, *, is_many: bool = False) -> None:
        connection = cursor.connection
        if journal.current and (session := session_of(connection, describe)):
            text, status = query if isinstance(query, str) else text_of(cursor, query), _status(connection)
            if error is None:
                session.ran(text or "", cursor.rowcount, status)
            elif isinstance(error, module.Error) or is_many or not isinstance(error, Exception):
                refusals = module.InterfaceError, module.ProgrammingError  # The driver's own, before it sends.
                is_unanswered = not getattr(error, "pgcode", None) and not isinstance(error, refusals)
                in_part = is_many or is_unanswered
                session.failed(text or "", status, aborted=status == libpq.IN_ERROR, in_part=in_part)

    def _status(connection: Any) -> int:
        return libpq.IDLE if connection.closed else status_of(connection)

    def sending(name: str, query_of: Any, *, is_many: bool = False) -> Any:
        def method(self: Any, *arguments: Any, **options: Any) -> Any:
            query = wrapping.never_raising(query_of)
            try:
                result = getattr(super(Cursor, self), name)(*arguments, **options)
            except BaseException as error:
                if isinstance(error, module.Error) or is_many:
                    note(self, query(*arguments, **options) or "", error, is_many=is_many)
                raise
            note(self, query(*arguments, **options) or "")
            return result

        return method

    def copy(direction: str, file: Any, table: str, *more: Any, columns: Any = None, **_: Any) -> str:
        at = 3 if direction.startswith("FROM") else 2
        columns = more[at] if len(more) > at else columns
        # Since 2.9 it quotes the names itself.
        quote = (lambda name: '"' + name.replace('"', '""') + '"') if module.__version__ >= "2.9" else str
        listed = f" ({', '.join(map(quote, columns))})" if isinstance(columns, list | tuple) and columns else ""
        return with_file(f"COPY {quote(table)}{listed} {direction}", getattr(file, "name", None))

    class Cursor(base_cursor):  # type: ignore[misc,valid-type]
        def execute(self, query: Any, vars: Any = None) -> Any:
            try:
                result = send(self, query, vars)
            except BaseException as error:
                note(self, query, error)
                raise
            connection = self.connection
            try:
                notes, session = connection._ol_ext_session
                if notes is journal.current and notes and session and type(query) is str:
                    queue = notes.queue  # This is `session.ran`, whose call alone would cost a percent.
                    queue.append((session, query, self.rowcount, status_of(connection)))
                    if len(queue) > MOST_QUEUED or len(query) > LONGEST_QUEUED:
                        notes.drain()
                else:
                    note(self, query)
            except Exception as error:
                wrapping.note_fault(error)
            return result

        def copy_expert(self, sql: Any, file: Any, *more: Any, **options: Any) -> Any:
            query = wrapping.never_raising(lambda: with_file(text_of(self, sql) or "", getattr(file, "name", None)))
            try:
                result = super().copy_expert(sql, file, *more, **options)
            except BaseException as error:
                note(self, query() or "", error)
                raise
            note(self, query() or "")
            return result

        executemany = sending("executemany", lambda query, *_, **__: query, is_many=True)
        callproc = sending("callproc", partial(dbapi.procedure, None))
        copy_from = sending("copy_from", partial(copy, "FROM STDIN"))
        copy_to = sending("copy_to", partial(copy, "TO STDOUT"))

    def ending(name: str, *, commits: bool) -> Any:
        def method(self: Any, *arguments: Any, **options: Any) -> Any:
            session = journal.current and session_of(self, describe)
            try:
                result = getattr(super(Connection, self), name)(*arguments, **options)
            except BaseException as error:
                if session and commits:
                    session.rolled_back() if getattr(error, "pgcode", None) else session.lost()
                raise
            if session and _status(self) == libpq.IDLE:
                session.committed() if commits else session.rolled_back()
            return result

        return method

    class Connection(base_connection):  # type: ignore[misc,valid-type]
        _ol_ext_session = None, None

        def _ol_ext_watch(self, connect: Any) -> None:
            self._ol_ext_connect = connect
            session_of(self, describe)

        def cursor(self, name: Any = None, cursor_factory: Any = None, *more: Any, **options: Any) -> Any:
            wanted = cursor_factory or self.cursor_factory or base_cursor
            factory = journal.current and wrapping.never_raising(recording)(wanted, base_cursor, Cursor)
            if journal.current and not (isinstance(factory, type) and issubclass(factory, Cursor)):
                _not_followed()
            return super().cursor(name, factory or cursor_factory, *more, **options)

        commit = ending("commit", commits=True)
        # A prepared transaction is out of this connection's hands, and is meant to be committed.
        tpc_prepare, tpc_commit = ending("tpc_prepare", commits=True), ending("tpc_commit", commits=True)
        rollback, tpc_rollback = ending("rollback", commits=False), ending("tpc_rollback", commits=False)
        reset, set_isolation_level = ending("reset", commits=False), ending("set_isolation_level", commits=False)

    return Connection
