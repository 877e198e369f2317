"""Boils an event down to a record of what the graph needs."""

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from airflow_ol_ext.graph._loading.datasets import Dataset, DatasetReader
from airflow_ol_ext.graph._loading.plain import Json, Name, mapping, mappings, name_of, number, text, texts
from airflow_ol_ext.graph._model import (
    DECLARED,
    DEFINED,
    FAILED,
    ROUTINES,
    SKIPPED,
    SKIPPED_LATE,
    STOCK,
    SUCCEEDED,
    UNFINISHED,
    UNWATCHED,
    WATCHED,
    TaskCode,
    Unseen,
)
from airflow_ol_ext.graph._times import parse_time

RUNNING = "running"
"""A sign of life from a stream, which never completes."""
SUSPENDED = "suspended"
"""What one process of a task did, before the task deferred or was rescheduled."""

_STATES = {"COMPLETE": SUCCEEDED, "FAIL": FAILED, "ABORT": FAILED}
_SCAN = "scan"
"""In place of a DAG run's id."""
_NEWEST_VERSION = sys.maxsize
"""A scan's code counts as current even beside later runs, which may be of what is still deployed."""
_YEAR_9999 = 253_370_764_800
_YEAR_2 = -62_104_060_800
ONLY_STEERS = re.compile(
    r"(?:Empty|Dummy|Smooth|LatestOnly|TriggerDagRun|Email|BranchDateTime|BranchDayOfWeek)Operator"
    r"|(?:Time|TimeDelta|DateTime|DayOfWeek|Wait|ExternalTask)Sensor(?:Async)?|ExternalTaskMarker"
)
_SILENT_OPERATOR = re.compile(r"\b(?:Empty|Dummy)Operator$")


class UnusableEventError(ValueError):
    pass


class Shape(NamedTuple):
    inputs: tuple[Dataset, ...] = ()
    outputs: tuple[Dataset, ...] = ()


class Task(NamedTuple):
    """What seldom differs between a job's runs."""

    dag: str = ""
    owners: tuple[str, ...] = ()
    code: str = ""
    """Equal for runs of the same code, and empty where that is not known."""
    operator: str | None = None
    """The name of an Airflow task's class, or empty. None for any other job."""
    neighbours: tuple[str, ...] = ()
    """The ids of the tasks upstream and of those downstream, as the provider prints the two lists."""
    witness: int = STOCK
    declared: str = ""
    is_python: bool = False
    """Its statements were not known before it ran, so values may have passed from one to another."""
    is_stream: bool = False
    is_query: bool = False
    """A query that an Airflow task reported as a child job."""
    parent_job: Name = ("", "")
    is_part: bool = False
    """One process of a task that went on later."""
    started_job: str = ""
    """The name that a program's run had, where it counts as that of the task which started it."""
    has_steps: bool = False
    """Our own facets say what each statement did."""
    step_count: int = 0
    is_in_order: bool = False
    problems: tuple[str, ...] = ()
    unseen: tuple[Unseen, ...] = ()
    undone: tuple[tuple[Name, tuple[str, ...]], ...] = ()
    """The tables whose writes came to nothing, with the columns that those named."""
    scanned_file: str = ""
    """The DAG file, in an event that a scan made."""
    details: TaskCode = TaskCode()
    is_provisional: bool = False
    """Of START: only an end from the task's own process will say what it did. Of a whole run: none came."""
    is_from_capture: bool = False
    has_pushed: bool = False
    pulled: tuple[str, ...] = ()
    definition: str = ""
    """The kind of thing that a database keeps, if the event is of one. A ``schema`` only lists the others."""
    is_whole_database: bool = False


class Batch(NamedTuple):
    """What the runs of one DAG run share."""

    parent: str = ""
    """The parent's OpenLineage run id."""
    dag_run: str = ""
    logical_date: str = ""
    dag_version: int = 0
    root: str = ""
    """The run id of the first ancestor."""


class Record(NamedTuple):
    time: float
    state: str
    shape: Shape
    task: Task
    batch: Batch
    sql: tuple[str, ...] = ()
    """Its lines, most of which other runs have too."""
    try_number: int | None = None
    map_index: int | None = None
    """-1 for an Airflow task that is not mapped; None for any other job."""
    rows: tuple[tuple[Name, int], ...] = ()
    verdicts: tuple[tuple[Name | None, str, bool], ...] = ()
    """Each check with its dataset, if it has one, and whether it passed."""
    listed: frozenset[str] = frozenset()
    """A schema's definitions."""

    @property
    def may_hide_skip(self) -> bool:
        """Whether its DAG run's word counts above its own, though the task may have been cleared and run since."""
        return not self.task.has_steps and (self.task.witness == STOCK or any(self.shape))


class TaskList(NamedTuple):
    """What an event of a DAG run says of the DAG's tasks."""

    time: float
    run_id: str
    dag_version: int
    is_start: bool
    names: frozenset[str]
    reporting: frozenset[str]
    """Those that are known to send events when they run."""
    mute: frozenset[str]
    """Those that do some work, and are known to send none."""
    skipped: frozenset[str]
    dependencies: frozenset[tuple[str, str]]
    """Each task with one that is directly downstream."""


def job_and_run(event: Json) -> tuple[Name, str]:
    if not mapping(event.get("job")) and "dataset" in event:
        namespace, name = name_of(event["dataset"])
        if not name:
            raise UnusableEventError("a dataset event without a dataset name")
        return (namespace, name), ""
    job = name_of(event.get("job"))
    if not job[1]:
        raise UnusableEventError("an event without a job name")
    if text(mapping(event, "run", "facets", "olExtTask").get("definition")):
        return job, ""  # Its run is there for other backends.
    is_run = event.get("eventType") or event.get("run")
    return job, text(mapping(event.get("run")).get("runId")) or text(is_run and event.get("eventTime"))


def record_of(event: Json, reader: DatasetReader) -> Record:
    time = _time(event)
    run_facets, job_facets = mapping(event, "run", "facets"), mapping(event, "job", "facets")
    if scanned := mapping(job_facets, "olExtTask", "scanned"):
        run_facets = _as_of_a_run(job_facets, scanned)
    inputs, outputs = _datasets(event, job_facets)
    if "undone" in mapping(run_facets.get("olExtTask")):
        outputs = [each for each in outputs if not _was_only_tried(each)]
    shape = Shape(
        tuple([reader.read(each, is_output=False) for each in inputs if text(each.get("name"))]),
        tuple([reader.read(each, is_output=True) for each in outputs if text(each.get("name"))]),
    )
    airflow, own = mapping(run_facets.get("airflow")), mapping(run_facets.get("olExtTask"))
    task = _task(run_facets, job_facets, airflow, own)
    batch = _batch(run_facets, airflow)
    if scanned:
        task = task._replace(scanned_file=text(scanned.get("file")), is_python=scanned.get("is_code") is True)
        task = task._replace(details=_as_scanned(task.details, scanned))
        batch = Batch(_SCAN, logical_date=text(scanned.get("logical_date")), dag_version=_NEWEST_VERSION)
    elif file := text(own.get("file")):  # A definition that a scan found among the schemas.
        line = number(own.get("line")) or 1
        task = task._replace(details=task.details._replace(file=file, line=line, sql_files=((1, file, line),)))
    if len(shape.inputs) + len(shape.outputs) < len(inputs) + len(outputs):
        lost = Unseen("the event has a dataset without a name", "anywhere")
        task = task._replace(problems=(*task.problems, lost.message), unseen=(*task.unseen, lost))
    sql = text(mapping(job_facets.get("sql")).get("query"))
    return Record(
        time,
        _state_of_definition(task, shape) if task.definition else _state(event, own, task),
        reader.shared(shape),
        reader.shared(task),
        reader.shared(batch),
        tuple(map(sys.intern, sql.split("\n"))) if sql else (),
        number(mapping(airflow.get("taskInstance")).get("try_number")),
        _map_index(run_facets, airflow),
        tuple(_row_counts(outputs, reader)),
        reader.shared(tuple(_verdicts(run_facets, [*inputs, *outputs]))),
        reader.shared(frozenset(texts(own.get("definitions")))),
    )


def _as_scanned(code: TaskCode, scanned: Json) -> TaskCode:
    texts_at = mappings(scanned.get("sql"))
    return code._replace(
        is_python=scanned.get("is_code") is True,
        is_scanned=True,
        is_file="dag" not in scanned,
        arguments=text(scanned.get("arguments")),
        constraints=texts(scanned.get("constraints")),
        upstream=texts(scanned.get("upstream")),
        names_jobs=texts(scanned.get("names_jobs")),
        file=text(scanned.get("file")),
        line=number(scanned.get("line")),
        sql_files=tuple(
            (number(each.get("first_line")) or 1, text(each.get("file")), number(each.get("line")) or 1)
            for each in texts_at
        ),
    )


def _as_of_a_run(job_facets: Json, scanned: Json) -> Json:
    """The run facets that would say the same as a scan's job facet. A file that failed counts as a task."""
    own = mapping(job_facets.get("olExtTask"))
    task = {"operator_class": scanned.get("operator"), "upstream_task_ids": list(texts(scanned.get("upstream")))}
    airflow = {"dag": {"dag_id": scanned.get("dag")}, "task": task, "taskInstance": {}}
    errors = [{"errorMessage": message} for message in texts(own.get("errors"))]
    facets = {"olExtTask": own, "extractionError": errors and {"errors": errors}}
    return facets | ({} if "tasks" in scanned else {"airflow": airflow})


def task_list(event: Json, record: Record, reader: DatasetReader) -> TaskList | None:
    tasks = mapping(event, "job", "facets", "airflow", "tasks")
    states = mapping(event, "run", "facets", "airflowState", "tasksState")
    if not (tasks or states):
        return None
    emits = {
        name: mapping(task).get("emits_ol_events")
        for name, task in tasks.items()
        if not _SILENT_OPERATOR.search(text(mapping(task).get("operator")))
    }
    pairs = ((name, later) for name, task in tasks.items() for later in texts(mapping(task).get("downstream_task_ids")))
    return TaskList(
        record.time,
        job_and_run(event)[1],
        number(mapping(event, "run", "facets", "airflowDagRun", "dagRun").get("dag_version_number"))
        or record.batch.dag_version,
        record.state == UNFINISHED or record.batch.parent == _SCAN,
        reader.shared(frozenset([*tasks, *(name for name, state in states.items() if state != "removed")])),
        reader.shared(frozenset(name for name in emits if emits[name])),
        reader.shared(frozenset(name for name in emits if emits[name] is False)),
        reader.shared(frozenset(name for name, state in states.items() if state == "skipped")),
        reader.shared(frozenset(pairs)),
    )


def _time(event: Json) -> float:
    try:
        time = parse_time(text(event.get("eventTime"))).timestamp()
    except ValueError:
        time = None
    if time is None or not _YEAR_2 < time < _YEAR_9999:
        raise UnusableEventError("an event without a valid eventTime")
    return time


def _datasets(event: Json, job_facets: Json) -> tuple[list[Json], list[Json]]:
    """A job's `lineage` facet is turned into that of each dataset, which need not be among the event's."""
    if not mapping(event.get("job")):
        return [], mappings([event["dataset"]])
    inputs, outputs = mappings(event.get("inputs")), mappings(event.get("outputs"))
    for entry in mappings(mapping(job_facets.get("lineage")).get("entries")):
        if entry.get("type") == "JOB":
            is_own = name_of(entry) in (("", ""), name_of(event["job"]))
            inputs += [each for each in mappings(entry.get("inputs")) if is_own and each.get("type") != "JOB"]
            continue
        listed = next((each for each in outputs if name_of(each) == name_of(entry)), entry)
        outputs = [each for each in outputs if each is not listed]
        outputs.append(listed | {"facets": mapping(listed.get("facets")) | {"lineage": entry}})
    return inputs, outputs


def _state_of_definition(task: Task, shape: Shape) -> str:
    return DECLARED if shape.outputs and task.definition not in ROUTINES else DEFINED


def _state(event: Json, own: Json, task: Task) -> str:
    event_type = text(event.get("eventType")).upper()
    if not event_type and not event.get("run"):
        return DECLARED
    if event_type == "COMPLETE" and own.get("skipped") is True:
        return SKIPPED_LATE if task.is_python and own.get("steps") else SKIPPED
    if event_type == "RUNNING" and own and not task.is_stream:
        return SUSPENDED
    return RUNNING if event_type == "RUNNING" and task.is_stream else _STATES.get(event_type, UNFINISHED)


def _task(run_facets: Json, job_facets: Json, airflow: Json, own: Json) -> Task:
    job_type, source = mapping(job_facets.get("jobType")), mapping(job_facets.get("sourceCode"))
    task, parent_job = mapping(airflow.get("task")), name_of(mapping(run_facets, "parent", "job"))
    owners = [text(owner.get("name")) for owner in mappings(mapping(job_facets.get("ownership")).get("owners"))]
    errors = tuple(_errors(mapping(run_facets.get("extractionError"))))
    has_steps = number(own.get("steps")) is not None
    kind = job_type.get("jobType") if job_type.get("integration") == "AIRFLOW" else None
    is_task = kind == "TASK" or "taskInstance" in airflow
    undone = mappings(own.get("undone"))
    is_python = source.get("language") == "python" or "Python" in text(task.get("operator_class"))
    function, dialect = (
        text(is_python and source.get("sourceCode")),
        text(mapping(job_facets.get("sql")).get("dialect")),
    )
    return Task(
        dag=text(mapping(airflow.get("dag")).get("dag_id")),
        owners=tuple(filter(None, owners or [text(task.get("owner"))])),
        code=text(own.get("code")) or text(mapping(job_facets.get("sourceCodeLocation")).get("version")),
        operator=text(task.get("operator_class")) if is_task else None,
        neighbours=(str(task.get("upstream_task_ids", "")), str(task.get("downstream_task_ids", ""))) if task else (),
        witness=WATCHED if own.get("watched") is True else UNWATCHED if own else STOCK,
        is_provisional=own.get("provisional") is True and not ONLY_STEERS.fullmatch(text(task.get("operator_class"))),
        is_from_capture="watched" in own,
        has_pushed=own.get("pushed") is True,
        pulled=texts(own.get("pulled")),
        declared=text(own.get("declared")),
        is_python=is_python,
        is_stream=job_type.get("processingType") == "STREAMING",
        is_query=bool(parent_job[1]) and kind == "QUERY",
        parent_job=parent_job,
        has_steps=has_steps,
        step_count=number(own.get("steps")) or 0,
        is_in_order=has_steps and own.get("unordered") is not True,
        problems=tuple(error.message for error in errors),
        unseen=(*map(_unseen, mappings(own.get("unseen"))), *(() if has_steps else errors)),
        undone=tuple([(name_of(each), texts(each.get("named"))) for each in undone if text(each.get("name"))]),
        details=TaskCode(text(own.get("code")), dialect, is_python, function, texts(own.get("faults"))),
        definition=text(own.get("definition")),
        is_whole_database=own.get("whole_database") is True,
    )


def _errors(facet: Json) -> Iterator[Unseen]:
    errors = mappings(facet.get("errors")) or ([{}] if facet and facet.get("failedTasks") != 0 else [])
    for error in errors:
        yield Unseen(text(error.get("errorMessage")) or "unknown error", "not said", sql=text(error.get("task")))


def _unseen(entry: Json) -> Unseen:
    fields = (text(entry.get(key)) for key in ("message", "scope", "namespace", "database", "sql"))
    return Unseen._make((*fields, number(entry.get("step")), text(entry.get("cause"))))


def _batch(run_facets: Json, airflow: Json) -> Batch:
    dag_run = mapping(airflow.get("dagRun"))
    nominal = mapping(run_facets.get("nominalTime")).get("nominalStartTime")
    return Batch(
        text(mapping(run_facets, "parent", "run").get("runId")),
        text(dag_run.get("run_id")),
        text(dag_run.get("logical_date") or dag_run.get("execution_date") or nominal),
        number(dag_run.get("dag_version_number")) or 0,
        text(mapping(run_facets, "parent", "root", "run").get("runId")),
    )


def _map_index(run_facets: Json, airflow: Json) -> int | None:
    index = number(mapping(airflow.get("taskInstance")).get("map_index"))
    if index is None:
        index = number(mapping(run_facets.get("airflow_mappedTask")).get("mapIndex"))
    return -1 if index is None and "taskInstance" in airflow else index


def _was_only_tried(output: Json) -> bool:
    return {step.get("does") for step in mappings(_facet(output, "outputFacets", "olExtWrites").get("steps"))} == {
        "nothing"
    }


def _facet(dataset: Json, side: str, name: str) -> Json:
    return mapping(mapping(dataset.get(side)).get(name) or mapping(dataset.get("facets")).get(name))


def _row_counts(outputs: list[Json], reader: DatasetReader) -> Iterator[tuple[Name, int]]:
    for output in outputs:
        count = number(_facet(output, "outputFacets", "outputStatistics").get("rowCount"))
        if count is not None and count >= 0:
            yield reader.shared(name_of(output)), count


def _verdicts(run_facets: Json, datasets: list[Json]) -> Iterator[tuple[Name | None, str, bool]]:
    for test in mappings(mapping(run_facets.get("test")).get("tests")):
        yield None, text(test.get("name")), test.get("status") != "fail"
    for dataset in datasets:
        for each in mappings(_facet(dataset, "inputFacets", "dataQualityAssertions").get("assertions")):
            words = " of ".join(filter(None, [text(each.get("assertion")), text(each.get("column"))]))
            yield name_of(dataset), words, each.get("success") is not False
