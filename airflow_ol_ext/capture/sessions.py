"""One connection's statements, and how each of its transactions ended.

A statement counts as rolled back only on evidence. A write that is wrongly left out would be lost in silence.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import Any

from airflow_ol_ext.capture import callers, journal
from airflow_ol_ext.capture.endpoints import Endpoint, endpoint_of_caller
from airflow_ol_ext.capture.statements import Run, Statement
from airflow_ol_ext.capture.wrapping import never_raising, note_fault
from airflow_ol_ext.lineage.sql_text import counts_as_its_shape, shape_of
from airflow_ol_ext.lineage.transactions import Control, control_in

_PATH_IS_TRANSACTIONAL = ("postgres", "redshift")
_MOST_FREQUENT = 4
_MOST_TEXTS = 1_000
_LONGEST_TEXT = 5_000
"""Texts within both limits are known again at once. The others cost one pass over them."""


class Session:
    """No method raises. ``rows`` is a cursor's ``rowcount``.

    ``in_transaction`` is what the driver says after the statement. Where it says nothing, make the session with
    ``is_told=False`` and give whether autocommit is off: BEGIN and COMMIT are then followed in the text.
    """

    def __init__(self, notes: journal.Journal, endpoint: Endpoint, *, is_told: bool = True) -> None:
        self._notes = notes
        self._queue = notes.queue
        self._endpoint = endpoint
        self._is_told = is_told
        self._is_described = notes.is_described()
        self._number = 0
        """Sessions that keep nothing from one statement to the next need not be told apart."""
        self._known = endpoint.statements_under(None, self._is_described)
        self._frequent: list[Statement] = []
        self._waiting: dict[Run, list[float]] = {}
        """The times and rows of each, since the last savepoint."""
        self._savepoints: list[tuple[str, dict[Run, list[float]]]] = []
        self._has_begun = self._is_aborted = self._has_set_path = False

    def ran(self, text: str, rows: int | None, in_transaction: object) -> None:
        """Every statement pays for this. Just after a wait for the server, Python is far slower than in a batch."""
        queue = self._queue
        queue.append((self, text, rows, in_transaction))
        if len(queue) > journal.MOST_QUEUED or len(text) > journal.LONGEST_QUEUED:
            self._notes.drain()

    def take(self, queue: deque[tuple[Any, str, Any, object]]) -> None:
        """The queue's first, and its repeats that come next. For the journal, which holds its lock."""
        _, text, rows, in_transaction = queue.popleft()
        statement, run = self._known.get(text) or self._statement(text), self._notes.last
        if type(statement) is not Statement:
            if type(statement) is Control:
                self._control(statement, bool(in_transaction))
            elif not (in_transaction or self._has_begun):
                self._settle(is_committed=True)
            return
        times, count = 1, rows if type(rows) is int and rows >= 0 else math.nan
        is_plain, is_like = statement.is_plain, statement.is_like
        while is_plain and queue:
            session, other, rows, state = queue[0]
            if session is not self or state != in_transaction or not (other is text or is_like(other)):
                break
            queue.popleft()
            times += 1
            count += rows if type(rows) is int and rows >= 0 else math.nan
        if not is_plain:
            in_transaction = self._prepare_for(statement, bool(in_transaction))
        if run is None or run.statement is not statement or run.session != self._number:
            run = self._add(statement)
        if in_transaction or self._has_begun:
            counts = self._waiting.get(run) or self._wait(run)
            counts[0] += times
            counts[1] += count
            return
        run.times += times
        run.rows += count
        if self._waiting or self._savepoints:
            self._settle(is_committed=True)

    @never_raising
    def failed(self, text: str, in_transaction: object, *, aborted: bool = False, in_part: bool = False) -> None:
        """With ``aborted``, the transaction can only be rolled back. With ``in_part``, some rows may have gone in."""
        with self._notes.drain():
            statement = self._known.get(text) or self._statement(text)
            if isinstance(statement, Statement):
                is_atomic = self._endpoint.dialect in ("postgres", "redshift") and not statement.may_commit
                in_part = (in_part and not aborted) or (statement.is_script and not is_atomic)
                if statement.defines or (statement.may_commit and statement.is_script):
                    self.lost()
                # Of one that left nothing, it only matters that a description's SQL came no further.
                run = self._add(statement)
                run.has_failed = not in_part
                if in_part and (in_transaction or self._has_begun) and not (statement.may_commit or statement.defines):
                    self._waiting.setdefault(run, [0, math.nan])
                else:
                    run.is_unsure |= in_part
                self._notes.last = None
            self._is_aborted |= aborted
            if not (in_transaction or self._has_begun):
                self.lost()

    @never_raising
    def committed(self) -> None:
        with self._notes.drain():
            self._settle(is_committed=not self._is_aborted)

    @never_raising
    def rolled_back(self) -> None:
        """Also for a connection that is closed, where its database then rolls back."""
        with self._notes.drain():
            self._settle(is_committed=False)

    @never_raising
    def lost(self) -> None:
        """The transaction has ended, and it is not known how, as when a COMMIT raises."""
        with self._notes.drain():
            for run in self._all_waiting():
                run.is_unsure = True
            self._settle(is_committed=False)

    def keep_apart(self, beside: Session | None = None) -> None:
        """For a database in memory, whose tables are seen only by the sessions that were opened beside each other."""
        self._number = beside._number if beside else next(self._notes.session_numbers)

    def _statement(self, text: str) -> Statement | Control | None:
        """None past the journal's limits."""
        for statement in self._frequent:
            if statement.is_like(text):
                return statement
        shape = shape_of(text, self._endpoint.dialect)
        found = self._known.get(shape) if shape != text else None
        if isinstance(found, Statement) and found.learn_from(text):
            self._frequent = [found, *self._frequent[: _MOST_FREQUENT - 1]]
        if found is None:
            if control := control_in(text, self._endpoint.dialect):
                found = control
            elif self._notes is journal.current and text.strip():
                statement = Statement(text, shape, self._endpoint, is_described=self._is_described)
                if not self._notes.has_room(self._endpoint, len(statement.text)):
                    return None
                found = self._known[shape if counts_as_its_shape(shape) else text] = statement
        if found and len(self._known) < _MOST_TEXTS and len(text) < _LONGEST_TEXT:
            self._known[text] = found
        return found

    def _prepare_for(self, statement: Statement, in_transaction: bool) -> bool:
        """Returns whether it can still be rolled back."""
        if statement.keeps_state:
            self._number = self._number or next(self._notes.session_numbers)
        if statement.sets_path:
            if in_transaction and self._endpoint.dialect in _PATH_IS_TRANSACTIONAL and not self._has_set_path:
                self._has_set_path = True
                self._mark("BEGIN")
            self._known = self._endpoint.statements_under(statement.text, self._is_described)
            self._known.setdefault(statement.text, statement)
            self._frequent = []
        if statement.defines:
            self._settle(is_committed=True)
            return False
        if statement.may_commit and (in_transaction or self._has_begun):
            for run in self._all_waiting():
                run.is_unsure = True
            self._has_begun = False
            return False
        return in_transaction

    def _add(self, statement: Statement) -> Run:
        run = Run(statement, self._number)
        if statement.has_run:
            run = self._notes.add_repeat(run)
        else:
            statement.has_run = True
            self._notes.add(run, statement.is_described)
        self._notes.last = run
        return run

    def _mark(self, text: str) -> None:
        """The engine must know where a transaction ends that set the search path, as the path may end with it."""
        if self._notes.has_room(self._endpoint, len(text)):
            statement = self._endpoint.statements_under("", self._is_described).setdefault(
                text, Statement(text, "", self._endpoint, is_described=self._is_described)
            )
            self._add(statement).times += 1

    def _wait(self, run: Run) -> list[float]:
        """Where the driver does not tell of its transactions, one that is never seen to end may have been committed."""
        run.is_open = not self._is_told
        return self._waiting.setdefault(run, [0, 0])

    def _control(self, control: Control, in_transaction: bool) -> None:
        names = [name for name, _ in self._savepoints]
        if control.does in ("commit", "rollback"):
            self._settle(is_committed=control.does == "commit" and not self._is_aborted)
        elif control.does == "begin":
            if self._endpoint.dialect == "mysql":
                self._settle(is_committed=True)
            self._has_begun = not self._is_told
        elif control.does == "savepoint":
            self._savepoints.append((control.name, self._waiting))
            self._waiting = {}
        elif control.name in names:
            self._back_to(len(names) - names[::-1].index(control.name), keeps=control.does == "release")
        elif control.does == "rollback to" and self._endpoint.dialect == "tsql":  # The name is the transaction's own.
            self._settle(is_committed=False)
        if self._is_told and not in_transaction:
            self._settle(is_committed=True)

    def _back_to(self, depth: int, *, keeps: bool) -> None:
        since = [waiting for _, waiting in self._savepoints[depth:]] + [self._waiting]
        del self._savepoints[depth:]
        self._waiting = self._savepoints.pop()[1] if keeps else {}
        self._is_aborted = self._is_aborted and keeps
        for run, (times, rows) in (each for waiting in since for each in waiting.items()):
            if keeps:
                counts = self._waiting.setdefault(run, [0, 0])
                counts[:] = counts[0] + times, counts[1] + rows
            else:
                run.is_open = False

    def _all_waiting(self) -> list[Run]:
        return [run for _, waiting in (*self._savepoints, ("", self._waiting)) for run in waiting]

    def _settle(self, *, is_committed: bool) -> None:
        if self._savepoints:
            self._back_to(1, keeps=True)
        for run, (times, rows) in self._waiting.items():
            run.is_open = False
            if is_committed:
                run.times += int(times)
                run.rows += rows
                run.is_unsure |= not times
        if self._has_set_path:
            self._mark("COMMIT" if is_committed else "ROLLBACK")
        self._waiting = {}
        self._has_begun = self._is_aborted = self._has_set_path = False


@never_raising
def open_session(describe: Callable[[], Endpoint | None], *, is_told: bool = True) -> Session | None:
    """For a connection that is new, or is first seen. None if what it does is not the task's.

    ``describe`` says where the driver connects to. It is not asked if a hook of Airflow's is connecting.
    """
    notes = journal.watched()
    endpoint = notes and endpoint_of_caller(notes, describe)
    if not (notes and endpoint):
        return None
    notes.hook_types.update(type(hook) for hook, _ in callers.hooks())
    return Session(notes, endpoint, is_told=is_told)


_ATTRIBUTE = "_ol_ext_session"


def session_of(connection: Any, describe: Callable[[Any], Endpoint | None], *, is_told: bool = True) -> Session | None:
    """It is kept on the connection, which may be older than the task."""
    try:
        notes, session = connection.__dict__.get(_ATTRIBUTE) or (None, None)
        if notes is journal.current:
            return session
        session = open_session(lambda: describe(connection), is_told=is_told)
        connection.__dict__[_ATTRIBUTE] = _Kept((journal.current, session))
        return session
    except Exception as error:
        note_fault(error)
        return None


class _Kept(tuple[Any, Any]):
    """A connection that is copied or pickled, as a client may be, leaves its session behind."""

    __slots__ = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, ((None, None),)
