"""For drivers whose methods can be replaced. An entry says where one connects, and which of its calls do what."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sized
from contextlib import suppress
from functools import partial
from operator import attrgetter
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal

from airflow_ol_ext.capture import journal, wrapping

if TYPE_CHECKING:
    from airflow_ol_ext.capture.endpoints import Endpoint
    from airflow_ol_ext.capture.sessions import Session

Ending = Literal["committed", "rolled_back", "lost"]
Login = partial[Any]
"""The call that made a connection."""

_TEXT_ARGUMENTS = ("query", "operation", "command", "statement", "sql", "cmd", "procname", "name")
_NO_ANSWER = frozenset({"OperationalError", "InterfaceError", "OSError"})


class _Running(threading.local):
    def __init__(self) -> None:
        self.calls: list[tuple[int, int]] = []
        """The connection and the cursor of each wrapped call that this thread is in. No cursor is 0."""


_running = _Running()


def statement(owner: Any, /, *arguments: Any, **options: Any) -> str:
    text = arguments[0] if arguments else next((options[name] for name in _TEXT_ARGUMENTS if name in options), "")
    return text if isinstance(text, str) else text.decode(errors="replace") if hasattr(text, "decode") else ""


def batch(owner: Any, /, *arguments: Any, **options: Any) -> str:
    """With no rows, nothing is sent."""
    has_no_rows = len(arguments) > 1 and isinstance(arguments[1], Sized) and len(arguments[1]) == 0
    return "" if has_no_rows else statement(owner, *arguments, **options)


def procedure(owner: Any, /, *arguments: Any, **options: Any) -> str:
    """With a placeholder for each value, or the routine's defaults would be taken for them."""
    marks = []
    for given in (*arguments, *options.values()):
        if isinstance(given, dict | list | tuple):
            marks += [f"{name} => ?" for name in given] if isinstance(given, dict) else ["?"] * len(given)
    return f"CALL {statement(owner, *arguments, **options)}({', '.join(marks)})"


def insert(table: str, columns: Any) -> str:
    """For rows that a driver loads without SQL."""
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


def quoted(name: object, mark: str = '"') -> str:
    return mark + str(name).replace(mark, mark * 2) + mark


def itself(connection: Any) -> Any:
    return connection


def endpoint(entry: str, dialect: str | None, **fields: Any) -> Endpoint:
    """A driver that is only imported does not pay for that module."""
    from airflow_ol_ext.capture.endpoints import Endpoint

    return Endpoint(entry, dialect, **fields)


def set_autocommit(session: Session, is_on: object) -> None:
    """Switching it on commits. If it was on already, a transaction that a BEGIN opened goes on."""
    if is_on:
        session.ran("", None, False)
        session.lost()


def when_imported(name: str, wrap: Callable[[ModuleType], None]) -> None:
    """For a part of a driver that it imports only when that is needed."""

    def take(module: ModuleType) -> None:
        with wrapping.all_or_nothing():
            wrap(module)

    wrapping.when_imported(name, take)


class Driver:
    is_told = False
    """Whether `in_transaction` is the server's word. See ``Session``."""
    connection_of: Callable[[Any], Any] = attrgetter("connection")

    def endpoint(self, connection: Any, login: Login | None) -> Endpoint | None:
        """A connection that is older than the task has no ``login``."""
        raise NotImplementedError

    def in_transaction(self, connection: Any) -> object:
        return False

    def rows(self, owner: Any, result: Any) -> Any:
        return getattr(owner, "rowcount", None)

    def may_have_run(self, error: Exception) -> bool:
        """True if the server's answer may have been lost."""
        return any(kind.__name__ in _NO_ANSWER for kind in type(error).__mro__)

    def ran(self, session: Session, connection: Any, text: str, rows: Any) -> None:
        session.ran(text, rows, self.in_transaction(connection))

    def failed(self, session: Session, text: str, error: BaseException, *, is_open: bool, in_part: bool) -> None:
        session.failed(text, is_open, in_part=in_part)

    def state_of(self, connection: Any) -> Any:
        """An object that lasts as long as the connection, and takes attributes."""
        return connection

    def session(self, connection: Any, login: Login | None = None) -> Session | None:
        from airflow_ol_ext.capture.sessions import session_of

        return session_of(self.state_of(connection), lambda _: self.endpoint(connection, login), is_told=self.is_told)

    def connects(self, kind: type, name: str = "__init__") -> None:
        """What it sends while it logs in is the driver's own affair."""

        def note(connection: Any, result: Any, error: Any, _: Any, /, *arguments: Any, **options: Any) -> None:
            login = partial(kind if name == "__init__" else type(connection), *arguments, **options)
            if error is None and (session := self.session(connection, login)):
                session.lost()  # It may be connecting anew.

        self.around(kind, name, note, itself)

    def sends(
        self, kind: Any, name: str, text_of: Callable[..., str] = statement, *, via: Any = None, in_parts: bool = False
    ) -> None:
        """``via`` gives the connection, if ``kind`` is no cursor. With ``in_parts``, a failure may leave some rows."""

        def note(connection: Any, result: Any, error: Any, /, *arguments: Any, **options: Any) -> None:
            if error is None:
                if (text := text_of(*arguments, **options)) and (session := self.session(connection)):
                    self.ran(session, connection, text, self.rows(arguments[0] if arguments else None, result))
                return
            is_open = False
            with suppress(Exception):  # The connection may be closed.
                is_open = bool(self.in_transaction(connection))
            with suppress(Exception):  # The arguments may be what is wrong.
                if (text := text_of(*arguments, **options)) and (session := self.session(connection)):
                    in_part = in_parts or not isinstance(error, Exception) or self.may_have_run(error)
                    self.failed(session, text, error, is_open=is_open, in_part=in_part)

        self.around(kind, name, note, via)

    def ends(self, kind: Any, name: str, how: Ending | Callable[..., Ending | None], *, via: Any = itself) -> None:
        """A function in ``how`` is given the connection and the call's arguments, once the call is over."""

        def note(connection: Any, result: Any, error: Any, _: Any, /, *arguments: Any, **options: Any) -> None:
            ending = "lost" if error else how if isinstance(how, str) else how(connection, *arguments, **options)
            if ending and (session := self.started(connection)):
                getattr(session, ending)()

        self.around(kind, name, note, via)

    def started(self, connection: Any) -> Session | None:
        """An old connection that is merely closed during the task is none of its business."""
        return self.session(connection) if "_ol_ext_session" in vars(self.state_of(connection)) else None

    def sets(self, kind: Any, name: str, note: Callable[[Session, Any], object]) -> None:
        """For a connection's property. ``note`` is given the new value."""

        def set_in_session(connection: Any, result: Any, error: Any, _: Any, value: Any) -> None:
            if error is None and (session := self.session(connection)):
                note(session, value)

        def make(original: Any) -> property:
            return _Property(original.__get__, self._noting(set_in_session, itself, original.__set__))

        wrapping.replace(kind, name, make)

    def around(self, kind: Any, name: str, note: Callable[..., None], via: Any = None) -> None:
        """Have ``note(connection, result, error, *arguments, **options)`` called, but not for a call's inner ones."""
        wrapping.replace(kind, name, partial(self._noting, note, via))

    def _noting(self, note: Callable[..., None], via: Any, original: Any) -> Any:
        guarded = wrapping.never_raising(note)

        def call(*arguments: Any, **options: Any) -> Any:
            if not journal.current:
                return original(*arguments, **options)
            calls, fault, is_inner = _running.calls, None, True
            try:
                owner = arguments[0] if arguments else options["conn"]
                connection = (via or self.connection_of)(owner)
                # mysql-connector's cursors hold only a proxy, which has the same attributes.
                this = id(self.state_of(connection).__dict__), id(owner) if owner is not connection else 0
                is_inner = any(each == this or (each[0] == this[0] and not (each[1] and this[1])) for each in calls)
            except Exception as error:
                fault = error.with_traceback(None)
            if is_inner:
                result = original(*arguments, **options)
                if fault:  # Only now: a closed cursor has no connection, and its call raises too.
                    wrapping.note_fault(fault)
                return result
            calls.append(this)
            try:
                result = original(*arguments, **options)
            except BaseException as error:
                guarded(connection, None, error, *arguments, **options)
                raise
            else:
                guarded(connection, result, None, *arguments, **options)
                return result
            finally:
                calls.pop()

        return call


class _Property(property):
    """Unlike its base, it can be given the original's name."""
