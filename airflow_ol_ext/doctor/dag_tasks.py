"""Where each task of a DAG file will get its lineage. The file is imported, and no task is run."""

import re
import sys
from pathlib import Path
from typing import Any

from airflow_ol_ext.compat import dag_test, inspection, provider
from airflow_ol_ext.compat.connections import conn_ids_of
from airflow_ol_ext.compat.moved import read_option
from airflow_ol_ext.compat.provider_lineage import COMPLETE, START
from airflow_ol_ext.compat.task_environment import has_metadata_database
from airflow_ol_ext.doctor.extractors import BREAK_THE_CYCLE, is_circular
from airflow_ol_ext.doctor.findings import Attempt, Reports, Source, TaskSource, fault, warning
from airflow_ol_ext.extractors._built_in import is_built_in
from airflow_ol_ext.extractors._routing import choose_extractor, is_watched
from airflow_ol_ext.operators.registry import DBT, PYTHON, class_names, nearest
from airflow_ol_ext.operators.selection import is_selected

_LOOK_UP_FAILED = re.compile(r"VARIABLE_NOT_FOUND|Variable .* does not exist|conn_id .* isn't defined|SUPERVISOR_COMMS")


def list_tasks(file: str) -> Reports:
    yield Attempt("dag-file", f"Importing {file}", "Move what the file does on import into its tasks.")
    sys.path += [read_option("core", "dags_folder"), str(Path(file).parent)]
    dags, errors = dag_test.load_dags(file)
    for error in errors:
        cause = f"{file} cannot be imported: {error.strip().splitlines()[-1]}"
        if _LOOK_UP_FAILED.search(error) and not has_metadata_database():
            yield warning("dag-file", cause, "Run doctor in a shell: inside a task it has no variables or connections.")
            continue
        check, fix = ("circular-import", BREAK_THE_CYCLE) if is_circular(error) else ("dag-file", "Correct the file.")
        yield fault(check, cause, fix)
    if not dags and not errors:
        yield fault("dag-file", f"{file} defines no DAG.", "Give a Python file that creates one when it is imported.")

    listed = _usable_extractors()
    for dag in dags.values():
        for task in dag.tasks:
            operator = inspection.as_it_will_run(task)
            yield TaskSource(dag.dag_id, task.task_id, operator.task_type, *source_of(task, operator, listed))


def source_of(task: Any, operator: Any, listed: list[type[Any]]) -> tuple[Source, str]:
    if not provider.policy_for(task).extracts:
        return "nothing", "turned off by the provider's emission_policy, disabled_for_operators or selective_enable"
    extractor = choose_extractor(operator, listed)
    is_captured = is_watched(operator, extractor, listed)
    source, detail = _main_source(operator, extractor) or _fallback(task, operator, is_captured)
    remarks = [detail]
    if source != "inlets and outlets" and (task.inlets or task.outlets):
        remarks.append("it also has inlets or outlets")
    if not is_selected(operator):
        remarks.append("left to the provider by an [ol_ext] include or exclude setting")
    remarks += _passed_over(operator, extractor, listed)
    return source, "; ".join(remarks)


def _main_source(operator: Any, extractor: type[Any] | None) -> tuple[Source, str] | None:
    if extractor is None:
        owner = next((each for each in type(operator).__mro__ if vars(each).keys() & {START, COMPLETE}), None)
        return ("methods", f"of {owner.__name__}") if owner else None
    if extractor is provider.built_in_extractor(operator.task_type):  # It gives source code, and no datasets.
        return None
    if is_built_in(extractor) and nearest(operator, PYTHON) not in (None, DBT):
        return None
    return "extractor", extractor.__name__


def _fallback(task: Any, operator: Any, is_captured: bool) -> tuple[Source, str]:
    if is_captured:
        return "hooks", "what it sends to drivers, clients and programs is captured as it runs"
    if not (nearest(operator, PYTHON) or conn_ids_of(operator)):
        reason = "it has no extractor that finds datasets, no OpenLineage methods and no connection"
    elif not provider.policy_for(task).reads_hooks:
        reason = "the emission_policy turns hook lineage off"
    else:
        return "hooks", "only the provider's: files that its hooks record, and their SQL as child jobs"
    if task.inlets or task.outlets:
        return "inlets and outlets", reason
    return "nothing", f"{reason}; add a mixin, an extractor, or inlets and outlets"


def _passed_over(operator: Any, chosen: type[Any] | None, listed: list[type[Any]]) -> list[str]:
    """A plain ``BaseExtractor`` matches by exact name, which surprises whoever subclasses its operator."""
    return [
        f"{extractor.__name__} is for its parent {name}, and is not used"
        for extractor in listed
        if extractor is not chosen and not is_built_in(extractor)
        for name in set(class_names(operator)) & set(extractor.get_operator_classnames()) - {operator.task_type}
    ]


def _usable_extractors() -> list[type[Any]]:
    """One that is broken has a finding of its own. The tasks are listed as they would be without it."""
    try:
        return [each for each in provider.listed_extractors() if hasattr(each, "get_operator_classnames")]
    except Exception:
        return []
