"""One description from several authors: a built-in extractor, a team's own methods, and what the task recorded."""

import difflib
import traceback
from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from airflow_ol_ext.compat.connections import conn_id_of, conn_ids_of
from airflow_ol_ext.compat.provider_lineage import COMPLETE, FAILURE, START
from airflow_ol_ext.compat.task_events import EventType, TaskEvent
from airflow_ol_ext.lineage.steps import DescriptionError, Problem, RunSql, Step, explain, kind_of
from airflow_ol_ext.operators import registry
from airflow_ol_ext.operators.description import TaskLineage, add_steps, recorded_steps, steps_of

T = TypeVar("T")
Part: TypeAlias = Callable[[TaskLineage], object]

_OUR_FOLDER = Path(__file__).parents[1]


def compose(lineage: TaskLineage, operator: Any, parts: Iterable[Part]) -> None:
    """A part that raises keeps what it said until then, and costs no other part anything."""
    for part in parts:
        said = TaskLineage()
        result = attempt(said, partial(part, said))
        if result is not None and result is not said:
            said.is_incomplete(
                f"a description returned a value {kind_of(result)}, which is ignored: "
                "call the methods of its `lineage` argument instead"
            )
        add_steps(lineage, _without_repeated_sql(steps_of(said), steps_of(lineage), operator))


def attempt(lineage: TaskLineage, work: Callable[[], T]) -> T | None:
    """Run a team's code. If it raises, ``lineage`` says where and why."""
    try:
        return work()
    except BaseException as error:  # Even sys.exit(): this is not the task's thread.
        add_steps(lineage, [Problem(_explained(error), loses_datasets=True)])
        return None


def recorded(operator: Any) -> Part:
    return lambda lineage: add_steps(lineage, recorded_steps(operator))


def built_in(event: TaskEvent, *, after: type | None = None) -> Part:
    """What ``AutoExtractor`` says of the provider's operator that this one is, or extends.

    A team's class that only shares a name with one of those is left to its team, who are describing it.
    """
    ancestry = type(event.operator).__mro__
    ancestry = ancestry[ancestry.index(after) + 1 :] if after else ancestry
    is_known = any(_is_airflows(ancestor) and ancestor.__name__ in registry.ALL for ancestor in ancestry)
    speaks_for_itself = any(
        not _is_airflows(ancestor) and vars(ancestor).keys() & {START, COMPLETE, FAILURE} for ancestor in ancestry
    )

    def describe(lineage: TaskLineage) -> None:
        if is_known and not (speaks_for_itself or registry.replaces_transfer(event.operator)):
            registry.describe(event.operator, lineage)
            add_steps(lineage, () if event.type is EventType.START else registry.outcome(event.operator))

    return describe


def misspellings(described: object, known: Collection[str]) -> Part:
    """Nothing else would ever notice a ``describe_linage``."""

    def describe(lineage: TaskLineage) -> None:
        classes = [ancestor for ancestor in type(described).__mro__ if not ancestor.__module__.startswith("airflow")]
        names = {name for owner in (described, *classes) for name in vars(owner) if not name.startswith("_")}
        for name in sorted(names.difference(known, ["operator"])):
            if meant := difflib.get_close_matches(name, known, n=1, cutoff=0.92):
                lineage.is_incomplete(f"{type(described).__name__}.{name} is ignored: did you mean {meant[0]}?")

    return describe


def did_you_mean(owner: object, name: str) -> str:
    close = difflib.get_close_matches(name, dir(owner), n=1, cutoff=0.75)
    return f"; did you mean {close[0]}?" if close and close[0] != name else ""


def _is_airflows(ancestor: type) -> bool:
    return ancestor.__module__.startswith("airflow.")


def _explained(error: BaseException) -> str:
    if not isinstance(error, Exception):
        return f"a description raised {error!r}"
    if isinstance(error, DescriptionError):
        return explain(error)
    hint = did_you_mean(error.obj, error.name) if isinstance(error, AttributeError) and error.name else ""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = next((frame for frame in frames if _OUR_FOLDER not in Path(frame.filename).parents), None)
    where = f"{theirs.name} ({Path(theirs.filename).name}, line {theirs.lineno}) raised " if theirs else ""
    return where + explain(error) + hint


def _without_repeated_sql(steps: list[Step], earlier: list[Step], operator: Any) -> list[Step]:
    """Two parts often know of the same SQL, as ``SqlLineageMixin`` and the provider's SQL operator do."""
    if not any(isinstance(step, RunSql) for step in steps):
        return steps
    own_ids = conn_ids_of(operator)
    known = {run for step in earlier for run in _runs(step, own_ids)}
    return [step for step in steps if known.isdisjoint(_runs(step, own_ids))] if known else steps


def _runs(step: Step, own_ids: Collection[str]) -> list[tuple[str, str]]:
    """The step's SQL, beside each connection id that it may run on: a function stands for one of the operator's."""
    if not isinstance(step, RunSql) or step.sent:
        return []
    conn_id = step.connection if isinstance(step.connection, str) else conn_id_of(step.connection)
    return [(candidate, str(step.sql)) for candidate in ([str(conn_id)] if conn_id else own_ids or [""])]
