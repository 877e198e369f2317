"""Folds many files into their folders, so that memory and the event stay small however many there are."""

from collections import defaultdict
from collections.abc import Container
from itertools import pairwise

from airflow_ol_ext.databases.names import DatasetName

MOST_IN_A_FOLDER = 100
MOST_NAMES = 300


class Folders:
    """The files that a task reads, or writes, in one bucket or on one machine.

    A folder with more than ``MOST_IN_A_FOLDER`` files and folders directly in it stands for all that is under it. That
    depends neither on their order nor on what else the task touches, so two tasks with the same files agree.
    """

    def __init__(self) -> None:
        self.folded: set[str] = set()
        self._names: set[str] = set()
        self._inside: dict[str, set[str]] = defaultdict(set)

    def name_of(self, path: str) -> str:
        return next((each for each in way_to(path) if each in self.folded), path) if self.folded else path

    def has(self, path: str) -> bool:
        return self.name_of(path) in self._names

    def add(self, path: str) -> bool:
        """Returns whether earlier names have changed."""
        if self.has(path):
            return False
        before = set(self.folded)
        self._enter(path)
        if full := [each for each in way_to(path) if len(self._inside.get(each, ())) > MOST_IN_A_FOLDER]:
            self._fold({full[0]})
        while len(self._names) > MOST_NAMES:
            lines = [way_to(name) for name in self._names]
            deepest = max(map(len, lines))
            self._fold({line[-2] for line in lines if len(line) == deepest})
        return self.folded != before

    def _enter(self, path: str) -> None:
        self._names.add(path)
        line = way_to(path)
        for folder, entry in pairwise(line):
            self._inside[folder].add(entry)

    def _fold(self, folders: set[str]) -> None:
        self.folded |= folders
        names, self._names, self._inside = set(map(self.name_of, self._names)), set(), defaultdict(set)
        self.folded &= names
        for name in names:
            self._enter(name)


def way_to(path: str) -> list[str]:
    """From the root down to the path itself.

    >>> way_to("raw/a.csv"), way_to("/data/a.csv"), way_to("/")
    (['/', 'raw', 'raw/a.csv'], ['/', '/data', '/data/a.csv'], ['/'])
    """
    line = [path]
    while line[-1] != "/":
        line.append(line[-1].rpartition("/")[0] or "/")
    return line[::-1]


def is_under(name: DatasetName, others: Container[object]) -> bool:
    """Or is one of them."""
    return any(DatasetName(name.namespace, each) in others for each in way_to(name.name))
