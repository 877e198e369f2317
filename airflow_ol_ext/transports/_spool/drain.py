"""Sends waiting events, oldest first, and tells a bad event from a bad backend by trying others.

Any number of processes may drain at once. An event is locked while it is sent and removed only afterwards, and a
drain that cannot get rid of an event leaves the rest of that run alone. So a run's events cannot overtake each other.
"""

from __future__ import annotations

import errno
import json
import logging
import math
import os
import random
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import islice

from airflow_ol_ext.protocol.typed import typed_event
from airflow_ol_ext.transports._spool.backend import Backend, Blame, Setback
from airflow_ol_ext.transports._spool.entry import Entry
from airflow_ol_ext.transports._spool.files import LockedError, locked
from airflow_ol_ext.transports._spool.folder import SpoolFolder

log = logging.getLogger(__name__)

_UNREADABLE = frozenset((errno.EIO, errno.EACCES, errno.EISDIR, errno.ELOOP))
_STRIKES = 10
_PATIENCE_NS = 600 * 10**9
_FAULTS_IN_A_ROW = 10
_PROBING_SECONDS = 5


class _Outcome(Enum):
    DELIVERED = auto()
    OUT_OF_THE_WAY = auto()
    HELD_BY_ANOTHER = auto()
    FAILED = auto()


@dataclass
class Drain:
    folder: SpoolFolder
    backend: Backend
    share: float = math.inf
    """The most events to try."""
    deadline: float = math.inf
    """On the monotonic clock. No send starts after it."""
    fresh: Mapping[Entry, object] = field(default_factory=dict)
    """Events that this process is emitting right now. They are passed on as they came."""
    retrying: bool = False
    """No task waits: the backend's own retries apply to old events too, and a courier's events are waited for."""
    only_run: str | None = None
    senders: int = 1
    on_progress: Callable[[Drain], None] | None = None

    delivered: int = field(default=0, init=False)
    set_aside: int = field(default=0, init=False)
    answer_seconds: float = field(default=0, init=False)
    """How long the last delivery took."""
    _tried: int = field(default=0, init=False)
    _faults_in_a_row: int = field(default=0, init=False)
    _failed: dict[Entry, Setback] = field(default_factory=dict, init=False)
    _worked_at: float = field(default=-math.inf, init=False)
    """When the last delivery began."""

    @property
    def setback(self) -> Setback | None:
        """The last failure that left an event waiting."""
        return [None, *self._failed.values()][-1]

    def run(self) -> Drain:
        others = [threading.Thread(target=self._send_all) for _ in range(1, self.senders)]
        for thread in others:
            thread.start()
        self._send_all()
        for thread in others:
            thread.join()
        if self.delivered and sum(self._judge(*failure) for failure in list(self._failed.items())):
            self._send_all()
        return self

    def _send_all(self) -> None:
        # Again after any progress: another process may have queued an event behind one that we held, and left.
        while self._pass():
            pass

    def _pass(self) -> bool:
        """Return whether another pass could do more."""
        held, outcomes = set(), set()
        for entry in self.folder.entries():
            if self._tried >= self.share or time.monotonic() >= self.deadline:
                return False
            if entry.run in held or self.only_run not in (None, entry.run):
                continue
            if entry not in self._failed:
                outcomes.add(outcome := self._try(entry))
                if outcome is _Outcome.FAILED and not self._can_go_on():
                    return False
                if outcome is _Outcome.HELD_BY_ANOTHER:
                    held.add(entry.run)
            if entry in self._failed and not self._is_refused(entry):
                held.add(entry.run)
        if outcomes == {_Outcome.HELD_BY_ANOTHER}:
            if not (self.retrying and self.folder.has_courier()):
                return False
            time.sleep(0.1)
        return bool(outcomes)

    def _is_refused(self, entry: Entry) -> bool:
        """Such an event does not hold up its run, whose next event may be all that there is to try."""
        return entry in self._failed and self._failed[entry].blame is Blame.LIKELY_EVENT

    def _can_go_on(self) -> bool:
        """After a failure: does the backend take other events?"""
        if self.setback and self.setback.blame is Blame.BACKEND:
            return False
        if self.delivered and self._faults_in_a_row < _FAULTS_IN_A_ROW:
            return True
        give_up = time.monotonic() + _PROBING_SECONDS
        for attempt in range(_FAULTS_IN_A_ROW if self.retrying else 1):
            if time.monotonic() > give_up or not (others := self._next_of_each_run()):
                break
            # The newest is the least likely to share the fault.
            if self._try(random.choice(others) if attempt else others[-1], is_probe=True) is _Outcome.DELIVERED:
                return True
        return False

    def _next_of_each_run(self) -> list[Entry]:
        # A task seldom looks far, so that a long backlog costs it little and yet hides no event for good.
        depth = None if self.retrying else int(100 / random.uniform(1e-6, 1))
        firsts: dict[str, Entry] = {}
        for entry in islice(self.folder.entries(), depth):
            if not self._is_refused(entry):
                firsts.setdefault(entry.run, entry)
        return [entry for entry in firsts.values() if entry not in self._failed]

    def _judge(self, entry: Entry, setback: Setback) -> bool:
        """Weigh a failure, given that others got through. Return whether the event is now out of the way."""
        if setback.blame is Blame.LIKELY_EVENT or not os.access(entry.path, os.F_OK):
            is_bad = setback.time < self._worked_at
        else:
            is_struck_out = setback.blame is Blame.EITHER and self.folder.strike(entry) >= _STRIKES
            is_bad = is_struck_out and time.time_ns() - entry.number > _PATIENCE_NS
        if not is_bad:
            return False
        # Twice in a row, or a balancer with one dead node of two could fail this event each time and no other.
        if all(self._try(entry, is_probe=True) is _Outcome.FAILED for _ in range(2)):
            with suppress(LockedError, FileNotFoundError), locked(entry.path):
                self._put_aside(entry, f"kept failing while other events got through: {setback.reason}")
        del self._failed[entry]
        return True

    def _try(self, entry: Entry, is_probe: bool = False) -> _Outcome:
        try:
            with locked(entry.path) as descriptor:
                if not os.access(entry.path, os.F_OK):  # Its last holder removed it as we opened it.
                    return _Outcome.OUT_OF_THE_WAY
                self._tried += 1
                return self._send(entry, os.read(descriptor, os.fstat(descriptor).st_size), is_probe)
        except LockedError:
            return _Outcome.HELD_BY_ANOTHER
        except FileNotFoundError:
            return _Outcome.OUT_OF_THE_WAY
        except OSError as error:
            if error.errno not in _UNREADABLE:
                raise
            return self._put_aside(entry, f"the file cannot be read: {error.strerror}")

    def _send(self, entry: Entry, content: bytes, is_probe: bool) -> _Outcome:
        if not entry.is_intact(content):
            return self._put_aside(entry, "the file is damaged: its content does not match the checksum in its name")
        fresh, began = self.fresh.get(entry), time.monotonic()
        event = typed_event(json.loads(content)) if fresh is None else fresh
        setback = self.backend.send(event, retrying=not is_probe and (self.retrying or fresh is not None))
        if setback and setback.blame is Blame.EVENT:
            return self._put_aside(entry, f"refused: {setback.reason}")
        if setback:
            self._failed[entry] = setback
            self._faults_in_a_row += 1
            return _Outcome.FAILED
        self.folder.remove(entry, len(content))
        self.delivered += 1
        self._faults_in_a_row, self._worked_at, self.answer_seconds = 0, began, time.monotonic() - began
        if self.on_progress:
            self.on_progress(self)
        return _Outcome.DELIVERED

    def _put_aside(self, entry: Entry, reason: str) -> _Outcome:
        destination = self.folder.set_aside(entry, reason)
        self.set_aside += 1
        log.error("An OpenLineage event was set aside as %s: %s", destination, reason)
        return _Outcome.OUT_OF_THE_WAY
