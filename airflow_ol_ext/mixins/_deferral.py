"""Carrying a recording over a deferral, after which the task goes on in a new process.

It waits in an XCom that is deleted when the task resumes. The trigger's own ``kwargs`` would not do: Airflow drops
them when the trigger fails or times out, which is when FAIL should say how far the task came.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from airflow_ol_ext.compat import running_task
from airflow_ol_ext.compat.task_events import TaskEvent
from airflow_ol_ext.operators import description

XCOM_KEY = "airflow_ol_ext.recording"

log = logging.getLogger("airflow_ol_ext")
# The operators that are inside a wrapped method now: `execute` may call its parent's, or be called on resuming.
_inside: set[int] = set()


def restore_if_failed_early(event: TaskEvent) -> None:
    """A task that resumes can fail before any of its code runs: in a template, or past its ``execution_timeout``."""
    if running_task.is_task_instance(event.task_instance) and not description.has_run(event.operator):
        _restore(event.operator, event.task_instance)


@contextmanager
def keeping_recording(operator: Any, *, resumes: bool) -> Iterator[None]:
    if id(operator) in _inside:
        yield
        return
    if resumes and (task_instance := _task_instance_of(operator)) and _restore(operator, task_instance):
        with _never_raising("its XCom could not be deleted"):
            running_task.delete_xcom(task_instance, XCOM_KEY)
    description.note_that_it_runs(operator)
    _inside.add(id(operator))
    try:
        yield
    except BaseException as error:
        if running_task.is_suspension(error) and description.recorded_steps(operator):
            _save(operator)
        raise
    finally:
        _inside.discard(id(operator))


def _task_instance_of(operator: Any) -> Any:
    """None in a unit test, and where no event would report the recording."""
    with _never_raising("the running task could not be found"):
        from airflow_ol_ext.compat import provider

        task_instance = running_task.running_task_instance()
        if running_task.is_task_instance(task_instance) and task_instance.task is operator and provider.is_enabled():
            return task_instance
    return None


def _save(operator: Any) -> None:
    if not (task_instance := _task_instance_of(operator)):
        return
    with _never_raising("it could not be saved"):
        from airflow_ol_ext.mixins._saving import as_text, loss_as_text

        try:
            text = as_text(description.recorded_steps(operator), task_instance.try_number)
            running_task.push_xcom(task_instance, XCOM_KEY, text)
        except Exception as error:
            # It may have been too large for the XCom backend. The note is not.
            running_task.push_xcom(task_instance, XCOM_KEY, loss_as_text(error, task_instance.try_number))
            raise


def _restore(operator: Any, task_instance: Any) -> bool:
    """Whether there was an XCom."""
    try:
        text = running_task.pull_xcom(task_instance, XCOM_KEY)
        if text is None:
            return False
        from airflow_ol_ext.mixins._saving import from_text

        if steps := from_text(text, task_instance.try_number):
            description.replace_recording(operator, steps)
    except Exception as error:
        description.recording_of(operator).is_incomplete(
            f"what was recorded before any deferral could not be read back: {type(error).__name__}: {error}"
        )
    return True


@contextmanager
def _never_raising(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.warning("Lineage that is recorded around a deferral: %s (%s)", what, type(error).__name__)
