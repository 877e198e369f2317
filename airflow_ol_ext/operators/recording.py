"""What a task records while it runs. It is kept on the operator that runs, where the event's fork finds it."""

from __future__ import annotations

import logging
import numbers
import threading
from functools import cache
from multiprocessing import current_process
from typing import Any

from airflow_ol_ext.lineage.steps import COUNTS, Access, ColumnEdge, Step, total
from airflow_ol_ext.operators.description import TaskLineage, add_steps, steps_of

_ATTRIBUTE = "_ol_ext_recording"
# One for all: a lock of its own would keep an operator from being copied.
_lock = threading.Lock()
_task_process: object = None

log = logging.getLogger("airflow_ol_ext")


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
    found = vars(operator).get(_ATTRIBUTE)
    return [] if found is None else steps_of(found)


def replace_recording(operator: Any, steps: list[Step]) -> None:
    vars(operator)[_ATTRIBUTE] = Recording(operator, steps)


def note_that_it_runs(operator: Any) -> None:
    recording_of(operator)._has_run = True


def has_run(operator: Any) -> bool:
    return bool(getattr(vars(operator).get(_ATTRIBUTE), "_has_run", False))
