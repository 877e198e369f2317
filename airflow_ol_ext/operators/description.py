"""The vocabulary that built-in extractors, users' extractors and mixins share."""

import logging
import numbers
import threading
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from multiprocessing import current_process
from typing import Any

from airflow_ol_ext.lineage.steps import (
    COUNTS,
    Access,
    ColumnEdge,
    ColumnMatch,
    Copy,
    DirectSubtype,
    Facet,
    IndirectSubtype,
    Lifecycle,
    NoData,
    Problem,
    Query,
    RunSql,
    Step,
    Storage,
    as_it_is_now,
    total,
)

_ATTRIBUTE = "_ol_ext_recording"
# One for all: a lock of its own would keep an operator from being copied.
_lock = threading.Lock()
_task_process: object = None

log = logging.getLogger("airflow_ol_ext")


class TaskLineage:
    """What a task does to data. No method raises or waits: a wrong value shows in the event's ``extractionError``."""

    def __init__(self) -> None:
        self._steps: list[Step] = []

    def reads(
        self,
        place: Storage | Query,
        *,
        rows: int | None = None,
        size: int | None = None,
        files: int | None = None,
        facets: Mapping[str, Any] | None = None,
    ) -> None:
        """``size`` is in bytes. Counts for one dataset add up, so call it for each batch."""
        self._add(Access(_kept(place), False, rows, size, files, None, _kept(facets)))

    def writes(
        self,
        place: Storage,
        *,
        rows: int | None = None,
        size: int | None = None,
        files: int | None = None,
        lifecycle: Lifecycle | None = None,
        facets: Mapping[str, Any] | None = None,
    ) -> None:
        """As ``reads``. ``lifecycle`` is reported only if the task succeeds."""
        self._add(Access(_kept(place), True, rows, size, files, lifecycle, _kept(facets)))

    def runs_sql(self, connection: object, sql: str | Sequence[str]) -> None:
        """All SQL for one connection is read as one script, so temporary tables are traced from call to call."""
        self._add(RunSql(connection, as_it_is_now(sql)))

    def copies(self, source: Storage | Query, destination: Storage, *, columns: ColumnMatch = None) -> None:
        """``columns`` is ``"position"``, ``"name"`` or ``{destination: source}``. Without it there are no edges."""
        self._add(Copy(_kept(source), _kept(destination), _kept(columns)))

    def edge(
        self,
        source: tuple[Storage, str],
        target: tuple[Storage, str] | Storage,
        subtype: DirectSubtype | IndirectSubtype,
        *,
        masking: bool = False,
    ) -> None:
        """Say that a column of an input feeds a column of an output, or, with no column there, shapes all its rows.

        ``edge((orders, "price"), (totals, "total"), "AGGREGATION")``; ``edge((orders, "status"), totals, "FILTER")``.
        The subtype decides whether the edge is DIRECT or INDIRECT.
        """
        self._add(ColumnEdge(*_place_and_column(source), *_place_and_column(target), subtype, masking))

    def run_facet(self, name: str, facet: object) -> None:
        """``facet`` is one of openlineage-python's, or comes from ``airflow_ol_ext.events.custom_facet``."""
        self._add(Facet("run", name, facet))

    def job_facet(self, name: str, facet: object) -> None:
        self._add(Facet("job", name, facet))

    def touches_no_data(self) -> None:
        """Say that the task reads and writes no dataset, so that its programs and pods are no blind spot."""
        self._add(NoData())

    def is_incomplete(self, reason: str) -> None:
        """Say in ``extractionError`` that something is missing, so that nobody takes the lineage for the whole."""
        self._add(Problem(reason))

    def _add(self, step: Step) -> None:
        self._steps.append(step)


def steps_of(lineage: TaskLineage) -> list[Step]:
    return list(lineage._steps)


def add_steps(lineage: TaskLineage, steps: Iterable[Step]) -> None:
    lineage._steps.extend(steps)


def add_placed_sql(lineage: TaskLineage, connection: object, sql: Any) -> None:
    """For SQL that surely runs after what has been said so far, and before what is said next."""
    if sql:
        lineage._add(RunSql(connection, as_it_is_now(sql), is_placed=True))


def _kept(value: Any) -> Any:
    """Steps hold whatever they were given until ``checking`` sees them; the caller may change a dictionary by then."""
    return dict(value) if isinstance(value, dict) else value


def _place_and_column(end: Any) -> tuple[Any, Any]:
    return (end[0], end[1]) if isinstance(end, tuple | list) and len(end) == 2 else (end, None)


class Recording(TaskLineage):
    """A task may record once for each of a million batches. They are added up here, and not in the event's time."""

    def __init__(self, operator: object, steps: list[Step]) -> None:
        super().__init__()
        add_steps(self, steps)
        self._owner = id(operator)
        self._has_run = False
        self._positions: dict[object, int] = {}

    def _add(self, step: Step) -> None:
        if _task_process not in (None, current_process()):
            _warn_of_child_process()
        key = _repeat_key(step)
        with _lock:
            position = self._positions.setdefault(key, len(self._steps)) if key else len(self._steps)
            if position == len(self._steps):
                self._steps.append(step)
            elif isinstance(step, Access) and isinstance(earlier := self._steps[position], Access):
                rows, size, files = (total(getattr(earlier, name), getattr(step, name)) for name in COUNTS)
                self._steps[position] = step._replace(rows=rows, size=size, files=files)


def note_task_process() -> None:
    """The provider's forks count as this process. Those of ``multiprocessing`` do not."""
    global _task_process
    _task_process = current_process()


@cache
def _warn_of_child_process() -> None:
    log.warning("Lineage that a child process records is not reported. Return the values, and record in the task.")


def _repeat_key(step: Step) -> object:
    """What the step has in common with its repeats. None if it has to stay apart, if only to be found wrong."""
    if isinstance(step, Access) and step.facets is None and all(_is_count(getattr(step, name)) for name in COUNTS):
        key: object = (step.place, step.writes, step.lifecycle)
    else:
        key = step if isinstance(step, ColumnEdge) else None
    try:
        hash(key)
    except Exception:
        return None
    return key


def _is_count(count: object) -> bool:
    return count is None or (isinstance(count, numbers.Integral) and not isinstance(count, bool) and int(count) >= 0)


def recording_of(operator: Any) -> Recording:
    """Each try runs on a shallow copy of the DAG's operator. It starts from what ``__init__`` said, and adds to a
    recording of its own, so that nothing reaches the next try.
    """
    found: Recording | None = vars(operator).get(_ATTRIBUTE)
    if found is None:  # The task's threads may all get here at once.
        found = vars(operator).setdefault(_ATTRIBUTE, Recording(operator, []))
    if found._owner != id(operator):
        found = vars(operator)[_ATTRIBUTE] = Recording(operator, steps_of(found))
    return found


def recorded_steps(operator: Any) -> list[Step]:
    """A recording is kept on the operator that runs, where the event's fork finds it."""
    found = vars(operator).get(_ATTRIBUTE)
    return [] if found is None else steps_of(found)


def replace_recording(operator: Any, steps: list[Step]) -> None:
    vars(operator)[_ATTRIBUTE] = Recording(operator, steps)


def note_that_it_runs(operator: Any) -> None:
    recording_of(operator)._has_run = True


def has_run(operator: Any) -> bool:
    return bool(getattr(vars(operator).get(_ATTRIBUTE), "_has_run", False))
