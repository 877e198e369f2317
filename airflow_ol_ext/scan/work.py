"""What a task would do beyond its description, put in the journal that capture would fill as it ran."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from airflow_ol_ext.capture import journal
from airflow_ol_ext.compat.connections import conn_ids_of
from airflow_ol_ext.compat.provider_lineage import COMPLETE, START, has_providers_methods, has_users_methods
from airflow_ol_ext.compat.running_task import NO_DATA, is_marked
from airflow_ol_ext.extractors._base import LineageExtractor
from airflow_ol_ext.lineage.steps import NoData, Step, Unseen
from airflow_ol_ext.operators import registry
from airflow_ol_ext.operators.remote import unseen_work
from airflow_ol_ext.scan.code import read_task
from airflow_ol_ext.scan.templates import Instance

_TOUCHES_NO_DATA = re.compile(
    r"(?:Empty|Dummy|Smooth|LatestOnly|TriggerDagRun|Email|BranchDateTime|BranchDayOfWeek|BaseBranch|HITL\w*)Operator"
    r"|(?:Time|TimeDelta|DateTime|DayOfWeek|Wait|ExternalTask|File|Http|S3Key|SFTP|GCSObject\w+)Sensor(?:Async)?"
    r"|ExternalTaskMarker|(?:Slack|Pagerduty|Opsgenie|Telegram|Discord|Sns|Sqs|Http|SimpleHttp)\w*Operator"
    r"|\w+(?:Create|Delete|Start|Stop)(?:Bucket|Cluster)Operator|BigQueryCreateEmptyDatasetOperator"
    r"|(?:S3|GCS)List\w*Operator"
)
_NOT_A_TEAMS = ("airflow.", "airflow_ol_ext.")


def foresee(instance: Instance, extractor: type[Any] | None, render: Callable[[Any], Any]) -> list[Step]:
    """The steps, in order. The team's code is read, and none of it is run."""
    operator = instance.operator
    steps = read_task(instance, render, lambda: list(_of_parent(operator, extractor)))
    return [*steps, *_found_as_it_runs(operator, extractor), *([NoData()] if is_marked(operator, NO_DATA) else [])]


def fill_journal(operator: Any, steps: list[Step]) -> None:
    notes = journal.begin(operator, frozenset(), frozenset({"scan"}))
    notes.entries += [(step, False) for step in steps if not isinstance(step, NoData)]
    notes.known_ahead += [step for step in steps if isinstance(step, NoData)]
    journal.end()


def _is_told_by_provider(operator: Any) -> bool:
    """Whether it names its datasets before it runs, as the operators of object stores do."""
    with suppress(Exception):
        if has_providers_methods(type(operator)) and not registry.nearest(operator, registry.ALL):
            lineage = getattr(operator, START)()
            return bool(lineage.inputs or lineage.outputs)
    return False


def _of_parent(operator: Any, extractor: type[Any] | None) -> Iterator[Unseen]:
    """Of the library's operator that this one is or extends."""
    names = registry.class_names(operator)
    known = registry.nearest(operator, [*registry.ALL, "BashOperator"])
    if remote := unseen_work(operator, watches_programs=True):
        yield from (each._replace(message=each.message.replace(" ran ", " runs ")) for each in remote)
    elif known == "BigQueryInsertJobOperator" and "query" not in operator.configuration:
        yield Unseen("only a run shows what its job loads, copies or extracts", "code")
    elif known in (None, registry.DBT, "BaseSQLOperator") and not any(map(_TOUCHES_NO_DATA.fullmatch, names)):
        is_teams = extractor and not extractor.__module__.startswith(_NOT_A_TEAMS)
        if not (is_teams or has_users_methods(type(operator)) or _is_told_by_provider(operator)):
            lacks = ", which is not installed," if getattr(operator, "is_stub", False) else ""
            yield Unseen(f"only a run shows what {operator.task_type}{lacks} does", "code", _database_of(operator))


def _database_of(operator: Any) -> object:
    """Of an operator that cannot reach any other."""
    from airflow_ol_ext.databases.live import catalog_for
    from airflow_ol_ext.operators.transfers import bigquery

    if type(operator).__module__.startswith("airflow.providers.google") and "BigQuery" in operator.task_type:
        is_only_there = ".transfers." not in type(operator).__module__ and hasattr(operator, "gcp_conn_id")
        return (lambda: bigquery.hook(operator.gcp_conn_id, None)) if is_only_there else None
    ids = conn_ids_of(operator) if registry.nearest(operator, registry.SQL) else ()
    return (lambda: catalog_for(*ids)) if len(ids) == 1 else None


def _found_as_it_runs(operator: Any, extractor: type[Any] | None) -> Iterator[Unseen]:
    """A team's own account of a task may have a part that it gives only afterwards."""
    if extractor and not extractor.__module__.startswith(_NOT_A_TEAMS):
        method = "describe_outcome" if issubclass(extractor, LineageExtractor) else "extract_on_complete"
        owner: Any = extractor
    else:
        method, owner = COMPLETE, type(operator)
    if not getattr(getattr(owner, method, None), "__module__", "airflow").startswith("airflow"):
        yield Unseen(f"{owner.__name__}.{method} says more once it has run", "value")
