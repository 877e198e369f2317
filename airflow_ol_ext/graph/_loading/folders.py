"""Joins a folder to the files under it. One task may name each file, and the next only their folder or a pattern."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from airflow_ol_ext.graph._flows import TABLE_LEVEL
from airflow_ol_ext.graph._model import Access, Link, Step, Table

_MOST_PAIRS = 50_000
"""Of the steps that read one folder and the files in it. Past that, only the newest files are joined."""


def join_folders(steps: Sequence[Step]) -> None:
    """A reader may also have read what is written above or under its name. Two files in a folder are never joined."""
    writers = sorted((step for step in steps if step.fills and step.runs), key=lambda step: -step.runs[-1].seconds)
    written = {(file.namespace, file.name): file for step in writers if (file := step.target) and file.is_file}
    under: dict[tuple[str, str], list[Table]] = defaultdict(list)
    for file in written.values():
        for folder in folders_of(file):
            under[folder].append(file)
    readers: dict[Table, list[Step]] = defaultdict(list)
    for step in steps if written else ():
        for file in (table for table in step.reads if table.is_file):
            readers[file].append(step)
    for file, its_readers in readers.items():
        above = [written[folder] for folder in folders_of(file) if folder in written]
        below = under.get((file.namespace, file.name), [])[: _MOST_PAIRS // len(its_readers) + 1]
        for step in its_readers:
            _also_read(step, file, [*above, *below])


def _also_read(step: Step, file: Table, others: list[Table]) -> None:
    read = step.reads[file]
    for other in (each for each in others if each not in step.reads and each is not step.target):
        step.reads[other] = Access(read.step, read.since, unknown=True)
        step.links.append(Link(other, None, TABLE_LEVEL, "folder"))


def folders_of(file: Table) -> Iterator[tuple[str, str]]:
    path = file.name
    while path != "/":
        path = path.rpartition("/")[0] or "/"
        yield file.namespace, path
