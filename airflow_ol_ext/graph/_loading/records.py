"""Boils an event down to what the graph needs. This runs once an event, so it never looks inside column lineage."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from airflow_ol_ext.graph._times import parse_time

Json = dict[str, Any]

_WORD = re.compile(r"\w+")
_REFERENTIAL_ACTION = re.compile(r"\bon\s+(?:update|delete)\b")
_DEFINING = frozenset({"create", "alter", "drop"})
_MOVING = frozenset(
    {"insert", "into", "select", "values", "copy", "load", "update", "delete", "clone", "rename", "swap"}
)
_CALLING = frozenset({"call", "exec", "execute"})


def mapping(value: object, *path: str) -> Json:
    """An event may have anything anywhere. What has the wrong type counts as absent."""
    for key in path:
        if not isinstance(value, dict):
            return {}
        value = value.get(key)
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


SUCCEEDED, FAILED, SKIPPED, UNDER_WAY, DECLARED = "succeeded", "failed", "skipped", "under way", "declared"
SKIPPED_BY_DAG = "skipped, says its DAG run"

_STATES = {"COMPLETE": SUCCEEDED, "FAIL": FAILED, "ABORT": FAILED}
_DATASET_FACETS = ("columnLineage", "schema", "tags", "datasetType", "symlinks", "lifecycleStateChange")
_QUERY_ID = re.compile(r"\d{8}_\d{6}_\d{5}_\w{5}")
_YEAR_9999 = 253_370_764_800
_YEAR_2 = -62_104_060_800

Name = tuple[str, str]
Dataset = tuple[str, str, Json]
Shape = tuple[list[Dataset], list[Dataset]]
"""Inputs and outputs, without whatever differs from run to run, so that a job's runs share one."""


class Code(NamedTuple):
    sql: str
    problems: tuple[str, ...]
    is_python: bool


class UnusableEventError(ValueError):
    pass


class Record(NamedTuple):
    job: Name
    run_id: str
    state: str
    time: float
    parent: str = ""
    """The parent's run id."""
    batch: str = ""
    """What the runs that count together share: an Airflow DAG run, or else a parent run."""
    map_index: int | None = None
    """-1 for an Airflow task that is not mapped; None for any other job."""
    is_query: bool = False
    """A query that an Airflow task reported as a child job."""
    rows: tuple[tuple[str, str, int], ...] = ()
    read: tuple[Name, ...] = ()
    written: tuple[Name, ...] = ()


class Digest(NamedTuple):
    family: Name
    """Whose history the record belongs to. Mostly its job's."""
    record: Record
    shape: Shape | None = None
    code: Code | None = None


def digest(event: Json) -> Digest:
    time = _time(event)
    job = mapping(event.get("job"))
    if not job and "dataset" in event:
        return _dataset_digest(event, time)
    name = (text(job.get("namespace")), text(job.get("name")))
    if not name[1]:
        raise UnusableEventError("an event without a job name")
    run = mapping(event.get("run"))
    run_facets, job_facets = mapping(run.get("facets")), mapping(job.get("facets"))
    job_type, airflow = mapping(job_facets.get("jobType")), mapping(run_facets.get("airflow"))
    run_id, parent = text(run.get("runId")), text(mapping(run_facets, "parent", "run").get("runId"))
    is_query = bool(parent) and job_type.get("jobType") == "QUERY" and job_type.get("integration") == "AIRFLOW"
    described_inputs, described_outputs = mappings(event.get("inputs")), mappings(event.get("outputs"))
    inputs, outputs = _datasets(described_inputs), _datasets(described_outputs)
    code = _code(run_facets, job_facets, airflow)
    if len(inputs) + len(outputs) < len(described_inputs) + len(described_outputs):
        code = code._replace(problems=(*code.problems, "the event has a dataset without a name"))
    record = Record(
        name,
        run_id or text(event["eventTime"]),
        _state(event, run_facets, job_type),
        time,
        parent,
        text(mapping(airflow.get("dagRun")).get("run_id")) or parent,
        _map_index(run_facets, airflow),
        is_query,
        tuple(_row_counts(described_outputs)),
        tuple([dataset[:2] for dataset in inputs]),
        tuple([output[:2] for output in outputs if _is_write(*output[1:], "" if code.is_python else code.sql)]),
    )
    shape = (inputs, outputs) if inputs or outputs else None
    return Digest(_family(record, run_facets, shape), record, shape, code)


def skipped_tasks(event: Json, dag_run: Record) -> Iterator[Digest]:
    """Stock's COMPLETE looks the same for a skipped task. Only the DAG run's last event tells."""
    for task, state in mapping(event, "run", "facets", "airflowState", "tasksState").items():
        if state == "skipped":
            job = (dag_run.job[0], f"{dag_run.job[1]}.{task}")
            yield Digest(job, Record(job, "", SKIPPED_BY_DAG, dag_run.time, parent=dag_run.run_id))


def _time(event: Json) -> float:
    try:
        time = parse_time(text(event.get("eventTime"))).timestamp()
    except ValueError:
        time = None
    if time is None or not _YEAR_2 < time < _YEAR_9999:
        raise UnusableEventError("an event without a valid eventTime")
    return time


def _dataset_digest(event: Json, time: float) -> Digest:
    datasets = _datasets(mappings([event["dataset"]]))
    if not datasets:
        raise UnusableEventError("a dataset event without a dataset name")
    namespace, name, facets = datasets[0]
    # Events that bring different facets add up, so each kind has a history of its own.
    family = (namespace, f"dataset {name} {list(facets)}")
    return Digest(family, Record((namespace, name), "", DECLARED, time), ([], datasets))


def _state(event: Json, run_facets: Json, job_type: Json) -> str:
    event_type = text(event.get("eventType")).upper()
    if not event_type and not event.get("run"):
        return DECLARED
    if event_type == "RUNNING" and job_type.get("processingType") == "STREAMING":
        return SUCCEEDED  # A stream never completes.
    if event_type == "COMPLETE" and mapping(run_facets.get("olExtTask")).get("skipped") is True:
        return SKIPPED
    return _STATES.get(event_type, UNDER_WAY)


def _map_index(run_facets: Json, airflow: Json) -> int | None:
    index = mapping(airflow.get("taskInstance")).get("map_index")
    if index is None:
        index = mapping(run_facets.get("airflow_mappedTask")).get("mapIndex")
    if isinstance(index, int):
        return index
    return -1 if "taskInstance" in airflow else None


def _family(record: Record, run_facets: Json, shape: Shape | None) -> Name:
    if record.is_query:
        parent = mapping(run_facets, "parent", "job")
        return text(parent.get("namespace")), text(parent.get("name"))
    if _QUERY_ID.fullmatch(record.job[1]):
        # Presto and Trino name a job after its query, which runs once. Repeats are told by their tables.
        inputs, outputs = shape or ([], [])
        replaces = bool(outputs) and all(lifecycle(output[2]) in ("CREATE", "OVERWRITE") for output in outputs)
        read = [] if replaces else sorted(dataset[:2] for dataset in inputs)
        return record.job[0], f"query {read} {sorted(dataset[:2] for dataset in outputs)}"
    return record.job


def _datasets(described: list[Json]) -> list[Dataset]:
    datasets = []
    for dataset in described:
        if name := text(dataset.get("name")):
            facets = mapping(dataset.get("facets"))
            kept = {key: facets[key] for key in _DATASET_FACETS if key in facets}
            datasets.append((text(dataset.get("namespace")), name, kept))
    return datasets


def _row_counts(outputs: list[Json]) -> Iterator[tuple[str, str, int]]:
    for output in outputs:
        statistics = mapping(output, "outputFacets", "outputStatistics") or mapping(
            output, "facets", "outputStatistics"
        )
        count = statistics.get("rowCount")
        if isinstance(count, int) and count >= 0:
            yield text(output.get("namespace")), text(output.get("name")), count


def _code(run_facets: Json, job_facets: Json, airflow: Json) -> Code:
    problems: tuple[str, ...] = ()
    if errors := mapping(run_facets.get("extractionError")):
        problems = tuple(text(error.get("errorMessage")) or "unknown error" for error in mappings(errors.get("errors")))
        if not problems and errors.get("failedTasks") != 0:
            problems = ("unknown error",)
    is_python = "sourceCode" in job_facets and mapping(job_facets["sourceCode"]).get("language") == "python"
    is_python = is_python or "Python" in text(mapping(airflow.get("task")).get("operator_class"))
    return Code(text(mapping(job_facets.get("sql")).get("query")), problems, is_python)


def lifecycle(facets: Json) -> str:
    return text(mapping(facets.get("lifecycleStateChange")).get("lifecycleStateChange"))


def _is_write(name: str, facets: Json, sql: str) -> bool:
    """A daily `CREATE TABLE IF NOT EXISTS` must not make a table look fresh."""
    change = lifecycle(facets)
    if "columnLineage" in facets and change != "DROP":
        return True
    return change not in ("DROP", "ALTER") and name.rpartition(".")[2].casefold() not in _only_defined(sql)


@lru_cache(maxsize=8)
def _only_defined(sql: str) -> frozenset[str]:
    """Return the words that are in definitions, and in no statement that could move rows."""
    sql = sql.casefold()
    defined: set[str] = set()
    moved: set[str] = set()
    for statement in sql.split(";") if any(word in sql for word in _DEFINING) else ():
        words = set(_WORD.findall(_REFERENTIAL_ACTION.sub("", statement)))
        if words & _CALLING:
            return frozenset()
        if words & _MOVING:
            moved |= words
        elif words & _DEFINING:
            defined |= words
    return frozenset(defined - moved)
