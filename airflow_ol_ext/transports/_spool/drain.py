"""Sends waiting events, oldest first.

Any number of processes may drain at once. An event is locked while it is sent and removed only afterwards, and a
drain that cannot get rid of an event leaves the rest of that run alone. So a run's events cannot overtake each other.
"""

from __future__ import annotations

import errno
import json
import logging
import math
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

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
    fresh: Mapping[str, object] = field(default_factory=dict)
    """Events that this process is emitting right now, by file name. They are passed on as they came."""
    retrying: bool = False
    """Whether the backend's own retries apply to all events, or to fresh ones only."""
    only_run: str | None = None
    on_progress: Callable[[Drain], None] | None = None

    delivered: int = field(default=0, init=False)
    set_aside: int = field(default=0, init=False)
    setback: Setback | None = field(default=None, init=False)
    """The last failure that left an event waiting."""
    _tried: int = field(default=0, init=False)
    _faults_in_a_row: int = field(default=0, init=False)
    _failed_runs: set[str] = field(default_factory=set, init=False)

    def run(self) -> Drain:
        # Again after any progress: another process may have queued an event behind one that we held, and left.
        while self._pass():
            pass
        return self

    def _pass(self) -> bool:
        """Return whether another pass could do more."""
        tried_before = self._tried
        held = set(self._failed_runs)
        for entry in self.folder.entries():
            if self._tried >= self.share or time.monotonic() >= self.deadline:
                return False
            if entry.run in held or self.only_run not in (None, entry.run):
                continue
            outcome = self._try(entry)
            if outcome in (_Outcome.HELD_BY_ANOTHER, _Outcome.FAILED):
                held.add(entry.run)
            if outcome is _Outcome.FAILED and not self._can_go_on_after(entry):
                return False
        return self._tried > tried_before

    def _can_go_on_after(self, entry: Entry) -> bool:
        """An event that makes a working backend crash must hold up its own run only, and that not for ever."""
        setback = self.setback
        self._failed_runs.add(entry.run)
        self._faults_in_a_row += 1
        if setback is None or setback.blame is Blame.BACKEND or self._faults_in_a_row > _FAULTS_IN_A_ROW:
            return False
        if not self.delivered and not self._newest_gets_through():
            return False
        if self.folder.strike(entry) >= _STRIKES and time.time_ns() - entry.number > _PATIENCE_NS:
            self._give_up_on(entry, f"failed {_STRIKES} times while other events got through: {setback.reason}")
        return True

    def _newest_gets_through(self) -> bool:
        """Try the event that is least likely to share the fault: the first of the newest run."""
        runs, newest = set(self._failed_runs), None
        for entry in self.folder.entries():
            if entry.run not in runs:
                runs.add(entry.run)
                newest = entry
        return newest is not None and self._try(newest, is_probe=True) is _Outcome.DELIVERED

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
        fresh = self.fresh.get(entry.name)
        event = typed_event(json.loads(content)) if fresh is None else fresh
        setback = self.backend.send(event, retrying=self.retrying or (fresh is not None and not is_probe))
        if setback and setback.blame is Blame.EVENT:
            return self._put_aside(entry, f"refused: {setback.reason}")
        if setback:
            self.setback = setback
            return _Outcome.FAILED
        self.folder.remove(entry, len(content))
        self.delivered += 1
        self._faults_in_a_row = 0
        if self.on_progress:
            self.on_progress(self)
        return _Outcome.DELIVERED

    def _give_up_on(self, entry: Entry, reason: str) -> None:
        try:
            with locked(entry.path):
                self._put_aside(entry, reason)
        except (LockedError, FileNotFoundError):
            return
        self._failed_runs.discard(entry.run)

    def _put_aside(self, entry: Entry, reason: str) -> _Outcome:
        destination = self.folder.set_aside(entry, reason)
        self.set_aside += 1
        log.error("An OpenLineage event was set aside as %s: %s", destination, reason)
        return _Outcome.OUT_OF_THE_WAY
