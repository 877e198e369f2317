"""Saying what went wrong, once in the log and once in the event, without a secret."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from openlineage.client.facet_v2 import extraction_error_run

from airflow_ol_ext._producer import PRODUCER
from airflow_ol_ext.datasets.flow import Flow, Problem
from airflow_ol_ext.secrets import scrub_text
from airflow_ol_ext.tasks.deadline import DeadlineError

FACET_NAME = "extractionError"
_MOST_IN_EVENT = 50
_MOST_IN_LOG = 5
_LONGEST_MESSAGE = 500

log = logging.getLogger("airflow_ol_ext")


class DescriptionError(Exception):
    """A task's description cannot be followed. The message is for its author."""


def explain(error: Exception) -> str:
    if isinstance(error, DescriptionError | DeadlineError):
        return str(error)
    return f"{type(error).__name__}: {error}"


@contextmanager
def reporting(flow: Flow, *, prefix: str = "", loses_datasets: bool = True) -> Iterator[None]:
    """Turn an exception into one of the flow's problems, and go on with what is known."""
    try:
        yield
    except Exception as error:
        flow.report(prefix + explain(error), loses_datasets=loses_datasets)


def announce(operator: Any, problems: Sequence[Problem], statement_count: int, earlier: Any = None) -> Any:
    """Log one warning, and return the facet. ``earlier`` is the provider's own, whose errors stay."""
    distinct = list(dict.fromkeys(Problem(_presentable(message), statement) for message, statement in problems))
    shown = "; ".join(problem.message for problem in _first(distinct, _MOST_IN_LOG))
    log.warning("The lineage of task %s is incomplete: %s", operator.task_id, shown)

    errors = [
        extraction_error_run.Error(errorMessage=problem.message, taskNumber=problem.statement)
        for problem in _first(distinct, _MOST_IN_EVENT)
    ]
    total = max(statement_count, 1)
    return extraction_error_run.ExtractionErrorRunFacet(
        totalTasks=total,
        failedTasks=min(total, len({problem.statement for problem in distinct})),
        errors=errors + list(getattr(earlier, "errors", ())),
        producer=PRODUCER,
    )


def _first(problems: list[Problem], most: int) -> list[Problem]:
    return problems if len(problems) <= most else [*problems[:most], Problem(f"and {len(problems) - most} more")]


def _presentable(message: str) -> str:
    # Scrubbed before it is cut, or half a secret would no longer be recognised.
    text = " ".join(scrub_text(message).split())
    return text if len(text) <= _LONGEST_MESSAGE else text[:_LONGEST_MESSAGE] + "..."
