"""The ways in from the provider, and the last line of defence: this module imports nothing that could break."""

from __future__ import annotations

import logging
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import attrs
from airflow.providers.openlineage.extractors.base import OperatorLineage
from openlineage.client.facet_v2 import extraction_error_run

from airflow_ol_ext._garbage import pause_collector_in_fork
from airflow_ol_ext._producer import PRODUCER
from airflow_ol_ext.compat import metrics, provider
from airflow_ol_ext.compat.provider_lineage import ProviderLineage
from airflow_ol_ext.compat.task_events import Lineage, TaskEvent
from airflow_ol_ext.operators.description import TaskLineage
from airflow_ol_ext.operators.selection import is_selected

if TYPE_CHECKING:
    from airflow_ol_ext.runtime.exit import Exit

log = logging.getLogger("airflow_ol_ext")

# They place a run in its DAG, and hold no text of the task's.
_HARMLESS_FACETS = frozenset({"jobType", "nominalTime", "parent", "processing_engine"})

_our_task: Any = None
_exit: Exit | None = None


def send_through_exit(operator: Any) -> None:
    """From now on, each task event of this process is this operator's. None leaves them to the provider."""
    global _our_task
    _our_task = operator
    if operator is not None:
        provider.replace_masking(_safe_event)
        provider.after_each_event(_send_the_rest)
        provider.wrap_pooled_task_events(_through_exit_there)


def exit_of(operator: Any) -> Exit:
    from airflow_ol_ext.runtime.exit import Exit

    global _exit
    if _exit is None or _exit.operator is not operator:
        _exit = Exit(operator)
    return _exit


def lineage_of(event: TaskEvent, describe: Callable[[TaskLineage], None] | None, theirs: ProviderLineage) -> Lineage:
    """The provider's lineage for this event, with what ``describe`` says on top. With None, nothing more is loaded."""
    is_ours = True
    try:
        pause_collector_in_fork()
        is_ours = is_selected(event.operator)
        send_through_exit(event.operator if is_ours else None)
        if is_ours and describe:
            from airflow_ol_ext.runtime.extraction import extract

            lineage = extract(event, describe, theirs, exit_of(event.operator))
        else:
            lineage = theirs.lineage()
    except Exception as error:
        lineage = _providers_own(theirs)
        lineage.run_facets = _with_error(lineage.run_facets, error, "this is the provider's own lineage")
    try:
        return exit_of(event.operator).answer(lineage) if is_ours else lineage
    except Exception as error:
        return OperatorLineage(run_facets=_with_error({}, error, "its lineage is withheld"))


def _through_exit_there(work: Callable[..., Any]) -> Callable[..., Any]:
    return work if _our_task is None else partial(_through_exit, SimpleNamespace(task_id=_our_task.task_id), work)


def _through_exit(task: Any, work: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    send_through_exit(task)
    try:
        return work(*arguments, **options)
    finally:
        send_through_exit(None)


def _safe_event(event: Any) -> Any:
    """None for an event that is not ours, such as a DAG run's."""
    job_type = getattr((event.job.facets or {}).get("jobType"), "jobType", None)
    if _our_task is None or job_type == "DAG":
        return None
    try:
        return exit_of(_our_task).event(event)
    except Exception as error:
        run, job = (
            {name: facet for name, facet in (part.facets or {}).items() if name in _HARMLESS_FACETS}
            for part in (event.run, event.job)
        )
        run = _with_error(run, error, "the event's datasets and most of its facets are withheld")
        return attrs.evolve(
            event,
            inputs=[],
            outputs=[],
            run=attrs.evolve(event.run, facets=run),
            job=attrs.evolve(event.job, facets=job),
        )


def _send_the_rest(event: Any) -> None:
    job_type = getattr((event.job.facets or {}).get("jobType"), "jobType", None)
    if job_type == "TASK" and _exit and _exit.operator is _our_task and (send := _exit.afterwards):
        _exit.afterwards = None
        send()


def _providers_own(theirs: ProviderLineage) -> Lineage:
    """An extractor that raises loses even the declared inlets and outlets, which an empty answer keeps."""
    try:
        return theirs.lineage()
    except Exception as error:
        log.warning("The provider's own extraction failed with %s", type(error).__name__)
        return OperatorLineage()


def _with_error(run_facets: dict[str, Any], error: Exception, consequence: str) -> dict[str, Any]:
    # Only the type is named: the fault may lie in the very code that removes secrets from messages.
    message = f"airflow-ol-ext failed with {type(error).__name__}, so {consequence}"
    log.warning("%s", message)
    metrics.count("fallback")
    earlier = getattr(run_facets.get("extractionError"), "errors", ())
    errors = [extraction_error_run.Error(errorMessage=message), *earlier]
    return run_facets | {
        "extractionError": extraction_error_run.ExtractionErrorRunFacet(1, 1, errors, producer=PRODUCER)
    }
