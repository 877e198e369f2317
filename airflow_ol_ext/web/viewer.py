"""Which jobs the person at the page may see."""

from typing import NamedTuple

from airflow_ol_ext.graph._model import Job, Lineage

WITHHELD = "Something here concerns a job that you may not see."


class Viewer(NamedTuple):
    dags: frozenset[str] | None = None
    """Those that they may read, or None for every job."""
    namespace: str | None = None
    """That of the Airflow which shows the page."""


class Withheld:
    """The jobs of one graph that a viewer may not see. One that is in no DAG is theirs only if its task is."""

    def __init__(self, viewer: Viewer, lineage: Lineage) -> None:
        jobs = [] if viewer.dags is None else [*lineage.jobs, *lineage.idle, *lineage.mute]
        own = [job for job in jobs if job.namespace == viewer.namespace and job.dag in (viewer.dags or ())]
        self._allowed = None if viewer.dags is None else {*own, *(child for job in own for child in job.children)}
        others = [job for job in jobs if job in self]
        self._names = {name for job in others for name in (job.name, *(run.job for run in job.runs)) if name}

    def __contains__(self, job: Job) -> bool:
        return self._allowed is not None and bool(job.name) and job not in self._allowed

    def name(self, job_name: str) -> str | None:
        return None if job_name in self._names else job_name

    def text(self, message: str) -> str:
        """A message that names such a job may quote its SQL too, so none of it is kept."""
        return WITHHELD if any(_has_name(message, name) for name in self._names) else message


def _has_name(message: str, name: str) -> bool:
    """``shop.load`` is not named by ``shop.load_orders``."""
    return name in message and any(not (rest[:1].isalnum() or rest[:1] == "_") for rest in message.split(name)[1:])
