"""What comes back from a run."""

from dataclasses import dataclass
from typing import Any

Event = dict[str, Any]
STOP_FILE = "stop"
"""Once the home has this file, no task starts."""


class DagRunError(Exception):
    """The DAGs could not be run to their end. The message is one line; ``log`` holds all that Airflow said."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


@dataclass(frozen=True)
class TaskUpdate:
    """A task instance that has just started or ended."""

    dag_id: str
    task_id: str
    map_index: int
    state: str
    error: str = ""

    @property
    def name(self) -> str:
        """``dag.task``, or ``dag.task[2]`` for a mapped instance."""
        index = f"[{self.map_index}]" if self.map_index >= 0 else ""
        return f"{self.dag_id}.{self.task_id}{index}"


@dataclass(frozen=True, repr=False)
class RunResult:
    """The OpenLineage events as sent, each task's final state by ``TaskUpdate.name``, and Airflow's log."""

    events: list[Event]
    states: dict[str, str]
    log: str

    @property
    def failed(self) -> list[str]:
        return [name for name, state in self.states.items() if state == "failed"]

    def events_of(self, job: str, event_type: str | None = None) -> list[Event]:
        """The events of a job, which is named ``dag.task``, or by its task alone."""
        return [
            event
            for event in self.events
            if f".{event.get('job', {}).get('name')}".endswith(f".{job}")
            and "definition" not in event.get("run", {}).get("facets", {}).get("olExtTask", ())
            and event_type in (None, event.get("eventType"))
        ]

    def event(self, job: str, event_type: str = "COMPLETE") -> Event:
        """The job's only event of that type."""
        found = self.events_of(job, event_type)
        if len(found) != 1:
            raise LookupError(f"{job} sent {len(found)} {event_type} events, not one. Task states: {self.states}")
        return found[0]

    def __repr__(self) -> str:
        return f"RunResult({len(self.events)} events, states={self.states})"
