"""Which jobs the person at the page may see."""

from collections.abc import Iterator
from typing import NamedTuple

from airflow_ol_ext.graph._loading.sql_words import words_in
from airflow_ol_ext.graph._model import Job, Lineage, Table

WITHHELD = "Something here concerns a job that you may not see."


class Viewer(NamedTuple):
    dags: frozenset[str] | None = None
    """Those that they may read, or None for every job."""
    namespace: str | None = None
    """That of the Airflow which shows the page."""


class Withheld:
    """The jobs of one graph that a viewer may not see. One in no DAG is theirs if a task of theirs uses it."""

    def __init__(self, viewer: Viewer, lineage: Lineage) -> None:
        jobs = [] if viewer.dags is None else [*lineage.jobs, *lineage.idle, *lineage.mute]
        own = [job for job in jobs if job.namespace == viewer.namespace and job.dag in (viewer.dags or ())]
        own += [child for job in own for child in job.children]
        self._allowed = None if viewer.dags is None else {*own, *_definitions_used_by(own, jobs)}
        others = [job for job in jobs if job in self]
        self._names = {name for job in others for name in (job.name, *(run.job for run in job.runs)) if name}

    def __contains__(self, job: Job) -> bool:
        return self._allowed is not None and bool(job.name) and job not in self._allowed

    def name(self, job_name: str) -> str | None:
        return None if job_name in self._names else job_name

    def text(self, message: str) -> str:
        """A message that names such a job may quote its SQL too, so none of it is kept."""
        return WITHHELD if any(_has_name(message, name) for name in self._names) else message


def _definitions_used_by(own: list[Job], jobs: list[Job]) -> Iterator[Job]:
    """The views that they read, the triggers that they set off, the routines that they call, and so on down."""
    waiting = {job for job in jobs if job.kind}
    used: set[Table] = set()
    written: set[tuple[str, str]] = set()
    words: set[str] = set()

    def is_used(job: Job) -> bool:
        subject = job.name.rpartition(".")[0]
        if job.kind == "trigger":
            return (job.namespace, subject) in written
        if job.kind == "routine":  # Its caller has its tables too, which tells it from a namesake.
            return words_in(subject.rpartition(".")[2]) <= words and set() < _tables_of(job) <= used
        return any(step.target in used and step.target.name in (job.name, subject) for step in job.steps if step.target)

    while own and waiting:
        used.update(*map(_tables_of, own))
        written.update((step.target.namespace, step.target.name) for job in own for step in job.steps if step.target)
        words.update(*(words_in(step.runs[-1].sql or "") for job in own for step in job.steps if step.runs))
        own = list(filter(is_used, waiting))
        waiting.difference_update(own)
        yield from own


def _tables_of(job: Job) -> set[Table]:
    return {table for step in job.steps for table in (step.target, *step.reads) if table}


def _has_name(message: str, name: str) -> bool:
    """``shop.load`` is not named by ``shop.load_orders``."""
    return name in message and any(not (rest[:1].isalnum() or rest[:1] == "_") for rest in message.split(name)[1:])
