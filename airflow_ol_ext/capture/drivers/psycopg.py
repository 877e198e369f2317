"""psycopg 3, with and without asyncio."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import journal, wrapping
from airflow_ol_ext.capture.drivers import libpq
from airflow_ol_ext.capture.journal import LONGEST_QUEUED, MOST_QUEUED
from airflow_ol_ext.capture.sessions import Session, session_of
from airflow_ol_ext.capture.statements import with_file

_IN_PIPELINE = 1
_NONE: tuple[Any, Any] = None, None


def wrap(module: ModuleType) -> None:
    wrapping.require_version(module.__version__, (3, 1), 3)
    wrapping.after(module.Connection, "__init__", lambda _, connection, *__, **___: _session(connection))
    for prefix, around in (("", _around), ("Async", _around_async)):
        connection, cursor, named, block = (
            getattr(module, prefix + name) for name in ("Connection", "Cursor", "ServerCursor", "Transaction")
        )
        wrapping.replace(cursor, "execute", partial(around, _sent) if prefix else _execute)
        wrapping.replace(named, "execute", partial(around, _sent))
        wrapping.replace(cursor, "executemany", partial(around, partial(_sent, is_many=True)))
        wrapping.replace(cursor, "copy", _copy_async if prefix else _copy)
        wrapping.after(cursor, "stream", lambda _, *call, **options: _sent(None, *call, **options))
        for name in ("commit", "tpc_prepare", "tpc_commit", "rollback", "tpc_rollback"):
            wrapping.replace(connection, name, partial(around, partial(_ended, "rollback" not in name)))
        wrapping.replace(block, "__aenter__" if prefix else "__enter__", partial(around, _entered))
        wrapping.replace(block, "__aexit__" if prefix else "__exit__", partial(around, _left))


def _session(connection: Any) -> Session | None:
    return session_of(connection, _describe)


def _describe(connection: Any) -> Any:
    import psycopg

    info = connection.info
    settings = info.get_parameters() | ({"password": info.password} if info.password else {})
    return libpq.endpoint(info, settings, lambda **more: psycopg.connect(**settings | more))


def _execute(original: Any) -> Any:
    """`_around` and `Session.ran`, without the calls that 100,000 statements would feel."""

    def execute(self: Any, query: Any, params: Any = None, **options: Any) -> Any:
        try:
            result = original(self, query, params, **options) if options else original(self, query, params)
        except BaseException as error:
            _sent(error, self, query)
            raise
        try:
            connection = self._conn
            notes, session = getattr(connection, "_ol_ext_session", _NONE)
            if notes is journal.current and notes and session and type(query) is str and not connection._pipeline:
                queue = notes.queue
                queue.append((session, query, self._rowcount, connection.pgconn.transaction_status))
                if len(queue) > MOST_QUEUED or len(query) > LONGEST_QUEUED:
                    notes.drain()
            else:
                _sent(None, self, query)
        except Exception as error:
            wrapping.note_fault(error)
        return result

    return execute


def _around(note: Any, original: Any) -> Any:
    def call(*arguments: Any, **options: Any) -> Any:
        with _noting(note, arguments, options):
            return original(*arguments, **options)

    return call


def _around_async(note: Any, original: Any) -> Any:
    async def call(*arguments: Any, **options: Any) -> Any:
        with _noting(note, arguments, options):
            return await original(*arguments, **options)

    return call


@contextmanager
def _noting(note: Any, arguments: Any, options: Any) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        note(error, *arguments, **options)
        raise
    note(None, *arguments, **options)


def _copy(original: Any) -> Any:
    @contextmanager
    def copy(*arguments: Any, **options: Any) -> Iterator[Any]:
        with _noting(_copied, arguments, options), original(*arguments, **options) as writer:
            yield writer

    return copy


def _copy_async(original: Any) -> Any:
    @asynccontextmanager
    async def copy(*arguments: Any, **options: Any) -> AsyncIterator[Any]:
        with _noting(_copied, arguments, options):
            async with original(*arguments, **options) as writer:
                yield writer

    return copy


@wrapping.never_raising
def _copied(error: BaseException | None, cursor: Any, statement: Any = "", *_: Any, **__: Any) -> None:
    _sent(error, cursor, with_file(_text(cursor, statement), libpq.file_of_hook()))


@wrapping.never_raising
def _sent(error: Any, cursor: Any, query: Any = "", *_: Any, is_many: bool = False, **__: Any) -> None:
    if not (journal.current and (session := _session(cursor.connection))):
        return
    connection = cursor.connection
    status = libpq.IDLE if connection.closed else connection.pgconn.transaction_status
    is_open = status and (status != _IN_PIPELINE or not connection.autocommit)
    if error is None:
        session.ran(_text(cursor, query), cursor.rowcount, is_open)
        return
    is_unsure = not getattr(error, "sqlstate", None) and (connection.broken or not isinstance(error, Exception))
    with suppress(Exception):  # The query may be what is wrong.
        session.failed(_text(cursor, query), is_open, aborted=status == libpq.IN_ERROR, in_part=is_many or is_unsure)


def _text(cursor: Any, query: Any) -> str:
    if isinstance(query, bytes):
        return query.decode(cursor.connection.info.encoding, "replace")
    if hasattr(query, "interpolations"):  # A template string.
        import psycopg.sql

        return str(psycopg.sql.as_string(query, cursor))
    return query if isinstance(query, str) else str(query.as_string(cursor))


@wrapping.never_raising
def _ended(commits: bool, error: Any, connection: Any, *_: Any, **__: Any) -> None:
    if not (journal.current and (session := _session(connection))):
        return
    if error is None:
        session.committed() if commits else session.rolled_back()
    elif commits and (connection.closed or connection.pgconn.transaction_status == libpq.IDLE):
        session.rolled_back() if getattr(error, "sqlstate", None) else session.lost()


@wrapping.never_raising
def _entered(error: Any, block: Any) -> None:
    if error is None and journal.current and (session := _session(block.connection)):
        session.ran(f"SAVEPOINT block_{block._stack_index}", None, True)


@wrapping.never_raising
def _left(error: Any, block: Any, raised: Any = None, *_: Any) -> None:
    if not (journal.current and (session := _session(block.connection))):
        return
    commits = raised is None and not block.force_rollback
    if block._outer_transaction:
        _ended(commits, error, block.connection)
    elif error is None:
        for verb in ("RELEASE",) if commits else ("ROLLBACK TO", "RELEASE"):
            session.ran(f"{verb} block_{block._stack_index}", None, True)
