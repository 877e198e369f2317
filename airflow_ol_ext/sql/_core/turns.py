"""What one turn of a loop hands on to the next, in variables and transient tables."""

from collections.abc import Callable, Hashable, Iterable

from airflow_ol_ext.sql._core.values import Origins
from airflow_ol_ext.sql._parsing.script import Branches


class Turn:
    """A *holder* is a variable's name or a transient table's dataset."""

    def __init__(self) -> None:
        self._overwritten: set[tuple[Hashable, Branches]] = set()
        self._read_early: set[Hashable] = set()
        self._written: list[tuple[Hashable, Origins]] = []
        self._undo: dict[Hashable, Callable[[], object]] = {}

    def note_reads(self, holders: Iterable[Hashable], branches: Branches) -> None:
        """A read sees the turn before, unless its own innermost loop has surely overwritten the holder."""
        loop = max(depth for depth, branch in enumerate(branches, 1) if branch.is_loop)
        around = [branches[:depth] for depth in range(loop, len(branches) + 1)]
        self._read_early.update(each for each in holders if all((each, at) not in self._overwritten for at in around))

    def note_write(
        self, holder: Hashable, origins: Origins, undo: Callable[[], object], overwrites_in: Branches | None
    ) -> None:
        self._written.append((holder, origins))
        self._undo.setdefault(holder, undo)
        if overwrites_in is not None:
            self._overwritten.add((holder, overwrites_in))

    def handed_on(self) -> list[object]:
        """By the tables' names, as each turn may make a table anew."""
        read = (origins for holder, origins in self._written if origins and holder in self._read_early)
        return [{(store.dataset, field, step) for store, field, step in origins} for origins in read]

    def forget_the_rest(self) -> set[Hashable]:
        """Writes in a loop only add lineage, so what the next turn overwrites must not be left for it.

        Returns the holders that are handed on.
        """
        for holder in self._undo.keys() - self._read_early:
            self._undo[holder]()
        return self._undo.keys() & self._read_early
