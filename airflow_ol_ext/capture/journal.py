"""What one task did, in order. Its size follows the distinct statements, and not the calls."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

from airflow_ol_ext.capture import callers

if TYPE_CHECKING:
    from airflow_ol_ext._libraries import Library
    from airflow_ol_ext.capture.endpoints import Endpoint
    from airflow_ol_ext.capture.statements import Run, Statement
    from airflow_ol_ext.lineage.steps import Step

MOST_ENTRIES = 4_000
MOST_CHARACTERS = 4_000_000
"""Of SQL. Past either limit, the event says that the rest was not seen."""
MOST_QUEUED, LONGEST_QUEUED = 200, 5_000
"""In statements, and in characters of one."""
MOST_REPEATS = 200
"""How many repeats keep their place. Of later ones only the last does, and the order counts as not known."""


class Entry(Protocol):
    def steps(self) -> Iterable[Step]:
        """Called for the event, outside the task's own time."""


E = TypeVar("E", bound=Entry)


class Journal:
    def __init__(self, operator: Any, described_by: frozenset[str], libraries: frozenset[str]) -> None:
        self.operator = operator
        self.started = time.time()
        self.libraries = libraries
        """The names of those that are watched. With none, only hooks' own records are taken."""
        self.entries: list[tuple[Entry | Step, bool]] = []
        """Each with whether the task's description has it already."""
        self.last: Run | None = None
        self.lock = threading.RLock()
        self.queue: deque[tuple[Any, str, int | None, object]] = deque()
        """Statements that their sessions have yet to `take`."""
        self.endpoints: dict[Hashable, Endpoint] = {}
        self.fetched: dict[str, Any] = {}
        """The Airflow connections that the task asked for, by id."""
        self.has_pushed = False
        self.pulled: set[str] = set()
        """The ids of the tasks whose XComs it asked for as it ran."""
        self.hook_types: set[type] = set()
        """Those whose calls reach a wrapped driver, so that their own records add nothing."""
        self.session_numbers = count(1)
        self.left_alone: list[tuple[Library, str, bool]] = []
        """Each with the reason, and whether the task imported it."""
        self.faults: set[str] = set()
        self.cut_off: set[Endpoint | None] = set()
        self.commands: dict[Hashable, Any] = {}
        """The entries of each program that was started."""
        self.recording_hooks: set[type] = set()
        """Those whose own records were taken."""
        self.known_ahead: list[Step] = []
        """What the operator itself shows. Only the task's last event has it."""
        self.is_reported_whole = True
        """False once a setting has kept a connection's work out of the event."""
        self.is_declared = False
        """Its owner's word has taken the place of something that was not seen."""
        self.invitation: Any = None
        """For child processes, once there is one."""
        self.at_end: list[Callable[[Journal], object]] = []
        self._described_by = described_by
        self._by_key: dict[Hashable, Any] = {}
        self._late: dict[Statement, Run] = {}
        self._repeats = self._characters = 0

    def steps(self) -> Iterator[tuple[Step, bool]]:
        """Each with whether the task's description has it already."""
        from airflow_ol_ext.lineage.steps import Problem, Step, Unseen, explain

        self.drain()
        late = [(run, statement.is_described) for statement, run in self._late.items()]
        for entry, is_described in [*self.entries, *late]:
            try:
                steps = [entry] if isinstance(entry, Step) else list(entry.steps())
            except Exception as error:
                steps = [Problem(explain(error))]
            yield from ((step, is_described) for step in steps)
        limits = f"{MOST_ENTRIES:,} distinct statements or {MOST_CHARACTERS:,} characters"
        for endpoint in self.cut_off:
            yield Unseen(f"it sent more than {limits}, and the later ones were not kept", "limit", endpoint), False
        for fault in sorted(self.faults):
            yield Unseen(f"a call could not be recorded ({fault})", "driver"), False
        for library, reason in self.left_alone_and_used():
            yield Unseen(f"it may have used {library.name}, which was not watched: {reason}", "driver"), False

    def left_alone_and_used(self) -> list[tuple[Library, str]]:
        """Airflow imports drivers for itself, so that one is there shows nothing."""
        kinds = {connection.conn_type for connection in self.fetched.values()}
        reached = {getattr(hook, "conn_type", None) for hook in self.hook_types}
        return [
            (library, reason)
            for library, reason, is_imported in self.left_alone
            if is_imported or (kinds - reached).intersection(library.conn_types)
        ]

    def drain(self) -> threading.RLock:
        """Returns the lock, for what must come after those statements."""
        queue = self.queue
        with self.lock:
            while queue:
                try:
                    queue[0][0].take(queue)
                except Exception as error:
                    self.faults.add(type(error).__name__)
        return self.lock

    def is_described(self) -> bool:
        """Whether the call that is being made is the work of the provider's operator, and not of a team's code."""
        if not self._described_by:
            return False
        for frame in callers.frames():
            if callers.module_of(frame) in self._described_by:
                return True
            if callers.is_teams(frame):
                return False
        return type(self.operator).__module__ in self._described_by  # In a thread that some library started.

    def entry(self, key: Hashable, make: Callable[[], Any]) -> Any:
        key = key, self.is_described()
        with self.drain():
            if key not in self._by_key:
                if not self.has_room(None, 0):
                    return make()
                self._by_key[key] = make()
                self.add(self._by_key[key], key[1])
            return self._by_key[key]

    def has_room(self, endpoint: Endpoint | None, characters: int) -> bool:
        if len(self.entries) >= MOST_ENTRIES or self._characters + characters > MOST_CHARACTERS:
            self.cut_off.add(endpoint)
            return False
        self._characters += characters
        return True

    def add(self, entry: Entry | Step, is_described: bool) -> None:
        self.catch_up()
        self.entries.append((entry, is_described))
        self.last = None

    def add_repeat(self, run: Run) -> Run:
        """Returns the one that counts it."""
        self._repeats += 1 + len(run.statement.text) // 500  # Each will be parsed again.
        if self._repeats <= MOST_REPEATS:
            self.add(run, run.statement.is_described)
            return run
        late = self._late[run.statement] = self._late.pop(run.statement, run)
        late.is_in_order, late.session = False, run.session
        return late

    def catch_up(self) -> None:
        late, self._late = self._late, {}
        for statement, run in late.items():
            if self.has_room(statement.endpoint, len(statement.text)):
                self.entries.append((run, statement.is_described))


current: Journal | None = None
"""None outside a task that is ours. A wrapper that finds it so only passes its call on."""
_latest: Journal | None = None


def begin(operator: Any, described_by: frozenset[str], libraries: frozenset[str]) -> Journal:
    global current, _latest
    current = _latest = Journal(operator, described_by, libraries)
    return current


def end() -> None:
    global current
    if ended := current:
        with ended.drain():
            current = None
            ended.catch_up()
            for finish in ended.at_end:
                finish(ended)


def forget() -> None:
    global _latest
    _latest = None


def has_news(operator: Any) -> bool:
    """Whether the task did anything that its description may lack."""
    notes = of(operator)
    if notes is None:
        return False
    is_new = any(not is_described for _, is_described in notes.entries)
    return is_new or bool(notes.known_ahead or notes.cut_off or notes.faults or notes.left_alone_and_used())


def of(operator: Any) -> Journal | None:
    """None if that task was not watched in this process."""
    return _latest if _latest and _latest.operator is operator else None


def watched() -> Journal | None:
    """The journal that the call which is being made belongs in, if any."""
    return None if callers.is_our_thread() else current


def note(*steps: Step) -> None:
    """They must be hashable. One that came before is not added again."""
    if notes := watched():
        for step in steps:
            notes.entry(cast(Hashable, (type(step), step)), partial(_same, step))


def _same(step: Step) -> Step:
    return step


def entry(key: Hashable, make: Callable[[], E]) -> E:
    """For what goes on being added to, as the objects of a bucket. It has the place of the first call with its key."""
    notes = watched()
    found: E = notes.entry(key, make) if notes else make()
    return found
