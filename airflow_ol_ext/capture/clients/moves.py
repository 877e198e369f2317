"""What clients and data frames read, write and copy, in order. Memory follows the names, and those are folded."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from airflow_ol_ext.capture import journal
from airflow_ol_ext.capture.clients import scratch
from airflow_ol_ext.capture.clients.folders import Folders, is_under
from airflow_ol_ext.capture.clients.labels import MOST_COLUMNS
from airflow_ol_ext.databases.names import LOCAL, DatasetName, location_name
from airflow_ol_ext.lineage.steps import Access, Copy, File, Place, Query, Step, Table, Unseen

End = DatasetName | Table | Query | None

MOST_MOVES = 5_000
_MOST_TEMPORARY_FILES = 1_000


class Move(NamedTuple):
    """With one end only, the other is the task's own memory."""

    source: End
    destination: End
    columns: tuple[str, ...] | None = None
    """Those that reach Python, or come from it."""
    takes_all: bool = False
    replaces: bool = False
    match: str | None = None
    """How a copy fills columns: by ``position`` or by ``name``."""
    is_on_behalf: bool = False
    """It may be only the lower layer of another move, which then says more: pandas opens a file through fsspec."""
    origin: DatasetName | None = None
    """Where a temporary source was downloaded from."""


class _Seen(NamedTuple):
    move: Move
    first: int
    last: int


class Moves:
    """Each has its steps at its first and its last place in the journal."""

    def __init__(self, notes: journal.Journal) -> None:
        self._notes = notes
        self._seen: dict[Move, _Seen] = {}
        self._awaited: dict[Hashable, list[_Seen]] = {}
        self._folders: dict[tuple[str, bool], Folders] = defaultdict(Folders)
        self._temporary: dict[DatasetName, Move | None] = {}
        """The files that may prove to be scratch, each with what last filled it. They are not folded."""
        self._numbers = count()
        self._stretch: _Stretch | None = None
        self._finished: list[tuple[int, Move]] | None = None
        self._is_cut_off = self._has_folded_temporary = False

    def add(self, move: Move) -> None:
        with self._notes.drain():
            number = self._next_number()
            self._keep(_Seen(self._named(move), number, number))

    def expect(self, job: Hashable, moves: Iterable[Move]) -> None:
        """They count unless the job is seen to fail."""
        with self._notes.drain():
            number = self._next_number()
            self._awaited[job] = [_Seen(move, number, number) for move in dict.fromkeys(map(self._named, moves))]

    def settle(self, job: Hashable, *, has_failed: bool) -> None:
        with self._notes.drain():
            self._finished = None
            for seen in self._awaited.pop(job, ()):
                if not has_failed:
                    self._keep(seen)

    def has(self, namespace: str, name: str, writes: bool) -> bool:
        """Whether that dataset of a hook's was seen here too."""
        if namespace != LOCAL and "://" not in namespace:
            return False
        file = location_name(name if namespace == LOCAL else f"{namespace}/{name}")
        folders = self._folders.get((file.namespace, writes))
        is_scratch = scratch.is_temporary(file) and scratch.gone({file}, self._notes)
        return bool(is_scratch or (folders and folders.has(file.name)))

    def steps(self) -> Iterator[Step]:
        if self._is_cut_off:
            yield Unseen(f"it read, wrote or copied in more than {MOST_MOVES:,} distinct ways", "limit")

    def steps_between(self, start: int, end: float) -> Iterator[Step]:
        if self._finished is None:
            self._finished = self._finish()
        return (step for number, move in self._finished if start <= number < end for step in self._steps_of(move))

    def _next_number(self) -> int:
        number, notes, self._finished = next(self._numbers), self._notes, None
        if not (notes.entries and notes.entries[-1][0] is self._stretch) and notes.has_room(None, 0):
            if self._stretch:
                self._stretch.end = number
            self._stretch = _Stretch(self, number)
            notes.add(self._stretch, False)
        return number

    def _named(self, move: Move) -> Move:
        if len(self._temporary) >= _MOST_TEMPORARY_FILES:
            self._sweep()
        source, destination = move.source, move.destination
        if isinstance(source, DatasetName):
            if filling := self._temporary.get(source):
                origin = filling.source if isinstance(filling.source, DatasetName) else None
                move = move._replace(origin=origin, columns=filling.columns if destination else move.columns)
            elif scratch.is_temporary(source) and scratch.is_new(source, self._notes):
                self._temporary[source] = None
        if (
            isinstance(destination, DatasetName)
            and scratch.is_temporary(destination)
            and not self._was_left(destination)
        ):
            known = self._temporary.get(destination)
            self._temporary[destination] = move if move.replaces or not known else _both(known, move)
        if any([self._enter(source, False), self._enter(destination, True)]):
            self._keep_anew(self._seen.values())
        return self._folded(move)

    def _was_left(self, file: DatasetName) -> bool:
        """By an earlier task, as this one found when it read it."""
        return self._folders[file.namespace, False].has(file.name)

    def _enter(self, end: End, writes: bool) -> bool:
        if not isinstance(end, DatasetName) or end in self._temporary:
            return False
        return self._folders[end.namespace, writes].add(end.name)

    def _folded(self, move: Move) -> Move:
        def name(end: DatasetName, writes: bool) -> DatasetName:
            folders = None if end in self._temporary else self._folders.get((end.namespace, writes))
            return DatasetName(end.namespace, folders.name_of(end.name)) if folders else end

        source = name(move.source, False) if isinstance(move.source, DatasetName) else move.source
        destination = name(move.destination, True) if isinstance(move.destination, DatasetName) else move.destination
        replaces, origin = move.replaces and destination == move.destination, move.origin and name(move.origin, False)
        return move._replace(source=source, destination=destination, replaces=replaces, origin=origin)

    def _keep(self, seen: _Seen) -> None:
        self._is_cut_off |= not _merge(self._seen, seen._replace(move=self._folded(seen.move)))

    def _keep_anew(self, all_seen: Iterable[_Seen]) -> None:
        earlier, self._seen = list(all_seen), {}
        for seen in earlier:
            self._keep(seen)

    def _sweep(self) -> None:
        """Temporary files that are still there are folded like any others from now on."""
        gone = scratch.gone(set(self._temporary), self._notes)
        self._has_folded_temporary |= len(gone) < len(self._temporary)
        for job, awaited in self._awaited.items():
            self._awaited[job] = list(_without(gone, awaited))
        left, self._temporary = list(_without(gone, self._seen.values())), {}
        for seen in left:
            self._enter(seen.move.source, False)
            self._enter(seen.move.destination, True)
        self._keep_anew(left)

    def _finish(self) -> list[tuple[int, Move]]:
        all_seen = [*self._seen.values(), *(seen for awaited in list(self._awaited.values()) for seen in awaited)]
        ends = {end for seen in all_seen for end in seen.move[:2] if isinstance(end, DatasetName)}
        own = set(filter(scratch.is_temporary, ends)) if self._has_folded_temporary else set(self._temporary)
        left: dict[Move, _Seen] = {}
        for seen in _without(scratch.gone(own, self._notes), all_seen):
            self._is_cut_off |= not _merge(left, seen._replace(move=self._folded(seen.move._replace(origin=None))))
        said = _without_lower_layers(left.values())
        places = [(number, seen.move) for seen in said for number in {seen.first, seen.last}]
        return sorted(places, key=lambda place: (place[0], place[1].destination is not None))

    def _was_filled_unseen(self, file: End) -> bool:
        """As with a plain ``open``. Whatever the task has fetched may then be in it."""
        if not (isinstance(file, DatasetName) and file.namespace == LOCAL):
            return False
        is_seen = self._temporary.get(file) or self._folders[LOCAL, True].has(file.name)
        return not is_seen and scratch.is_new(file, self._notes)

    def _steps_of(self, move: Move) -> Iterator[Step]:
        source, destination = move.source, move.destination
        # A table that is overwritten says so, as it does for the operators.
        lifecycle = "OVERWRITE" if move.replaces and isinstance(destination, Table) else None
        if source and destination:
            yield Copy(_place(source), _place(destination), _match(move), is_captured=True)
            if move.replaces:
                yield Access(_place(destination), True, lifecycle=lifecycle, replaces=True)
            if self._was_filled_unseen(source):
                yield Access(_place(destination), True, is_captured=True)
        elif end := source or destination:
            access = Access(_place(end, move.columns), source is None, lifecycle=lifecycle, replaces=move.replaces)
            yield access._replace(is_captured=True, takes_all=move.takes_all)


class _Stretch:
    """The moves between two other entries of the journal."""

    def __init__(self, moves: Moves, start: int) -> None:
        self._moves = moves
        self._start = start
        self.end = float("inf")

    def steps(self) -> Iterator[Step]:
        return self._moves.steps_between(self._start, self.end)


def moves_of(notes: journal.Journal) -> Moves:
    found: Moves = notes.entry(__name__, lambda: Moves(notes))
    return found


def _merge(known: dict[Move, _Seen], seen: _Seen) -> bool:
    """False if there is no room."""
    key = seen.move._replace(columns=None, replaces=False)
    if earlier := known.get(key):
        seen = _Seen(_both(earlier.move, seen.move), min(earlier.first, seen.first), max(earlier.last, seen.last))
    elif len(known) >= MOST_MOVES:
        return False
    known[key] = seen
    return True


def _both(one: Move, other: Move) -> Move:
    columns = one.columns and other.columns and tuple(dict.fromkeys(one.columns + other.columns))
    is_known = columns and len(columns) <= MOST_COLUMNS
    return one._replace(columns=columns if is_known else None, replaces=one.replaces or other.replaces)


def _without(gone: set[DatasetName], all_seen: Iterable[_Seen]) -> Iterator[_Seen]:
    """What is read from a scratch file was read from where that came from, and what is in it goes where it is sent."""
    for seen in all_seen:
        move, made = seen.move, []
        if move.source in gone and move.origin and move.origin not in gone:
            made.append(Move(move.origin, None, None if move.destination else move.columns, move.takes_all))
        if move.source in gone:
            move = move._replace(source=None, match=None, origin=None)
        if move.destination in gone:
            move = Move(move.source, None, is_on_behalf=True)
        yield from (seen._replace(move=each) for each in (*made, move) if each.source or each.destination)


def _without_lower_layers(all_seen: Collection[_Seen]) -> Iterator[_Seen]:
    """A copy does not stand for a read: the file that a task opens, it may also move to an archive."""
    own = [seen.move for seen in all_seen if not seen.move.is_on_behalf]
    read, written = {move.source for move in own if not move.destination}, {move.destination for move in own}
    for seen in all_seen:
        end, others = (seen.move.destination, written) if seen.move.destination else (seen.move.source, read)
        if not (seen.move.is_on_behalf and isinstance(end, DatasetName) and is_under(end, others)):
            yield seen


def _place(end: DatasetName | Table | Query, columns: tuple[str, ...] | None = None) -> Place:
    if isinstance(end, DatasetName):
        return File(end, columns=columns)
    return replace(end, columns=columns) if columns and isinstance(end, Table) and not end.columns else end


def _match(move: Move) -> Any:
    """A file that is loaded by name has the fields that the load's schema lists."""
    if move.match == "name" and isinstance(move.source, DatasetName):
        return {name: name for name in getattr(move.destination, "columns", None) or ()} or None
    return move.match
