"""What the page shows for a selection. The graph answers, as it does for the commands, and the page only draws."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest

from airflow_ol_ext._terminal import counted
from airflow_ol_ext.graph import ColumnNameError, LineageGraph, Trail
from airflow_ol_ext.graph._coverage import UNKNOWN
from airflow_ol_ext.graph._flows import GAP_REASONS, NEEDED
from airflow_ol_ext.graph._model import Column, Job, Table
from airflow_ol_ext.graph._rendering.trail_text import faults, summary
from airflow_ol_ext.graph._times import iso
from airflow_ol_ext.graph._walk import Hop
from airflow_ol_ext.web.records import Json, Records, end, packed, spread, styled
from airflow_ol_ext.web.viewer import WITHHELD, Viewer

SMALL_GRAPH = 24
_MOST_AROUND = 400


class NotInRun(LookupError):
    pass


@dataclass(frozen=True)
class Question:
    """The parts of a link that choose an answer."""

    table: str | None = None
    column: str | None = None
    job: str | None = None
    dag: str | None = None
    run: str | None = None
    map: int | None = None
    limit: int = SMALL_GRAPH


class Reply:
    """A store calls `look` with more and more of its history, until that is enough for what is shown."""

    def __init__(self, viewer: Viewer, question: Question) -> None:
        self._viewer, self._question = viewer, question
        self._centre: tuple[str, str] | None = None

    def look(self, graph: LineageGraph) -> tuple[list[object], list[Table], list[Job]]:
        """Return the answers that it rests on, the tables that it draws, and the jobs whose runs it lists."""
        question = self._question
        self._records = records = Records(graph, self._viewer, question.run)
        self._jobs = []
        if question.table is not None:
            column = _column(records, question.table, question.column)
            self._answer, self._jobs = column_answer(records, column), list(records.writers(column.table))
        elif question.job is not None:
            self._jobs = [_job(records, question.job)]
            self._answer = job_answer(records, self._jobs[0], question.map)
        elif question.dag is not None:
            self._answer = dag_answer(records, question.dag)
        else:  # It stays the same table, whatever more is read.
            same = (each for each in records.lineage.tables if (each.namespace, each.name) == self._centre)
            centre = next(same, None) or opening_table(records)
            self._centre = (centre.namespace, centre.name) if centre else None
            self._answer = overview(records, centre)
        tables = {table.label: table for table in records.lineage.tables}
        self._tables = [tables[label] for label in self._answer["tables"][: question.limit]]
        return records.asked, self._tables, self._jobs

    def to_dict(self) -> Json:
        records, map_index = self._records, self._question.map if self._question.table is None else None
        return {
            "answer": self._answer,
            "tables": [records.table(table) for table in self._tables],
            "jobs": [records.job(job, map_index) for job in self._jobs if job not in records.withheld],
        }


def _column(records: Records, table: str, name: str | None) -> Column:
    tables = records.lineage.tables
    found = [each for each in tables if each.label == table] or [each for each in tables if each.name == table]
    if len(found) != 1 or not (name is None or name in found[0].columns):
        raise ColumnNameError(f"{'.'.join(filter(None, [table, name]))} is not in these events.")
    return found[0].whole if name is None else found[0].columns[name]


def _job(records: Records, name: str) -> Job:
    found = [job for job in records.jobs if name in (job.name, records.key(job))]
    if not found:
        raise _unknown(name)
    return found[0]


def _unknown(name: str) -> ColumnNameError:
    """What is withheld looks like what there is not."""
    return ColumnNameError(f"No events of {name} are known, or you may not see them.")


def opening_table(records: Records) -> Table | None:
    """One that is written and read, with few enough neighbours to show them all."""

    def score(table: Table) -> tuple[bool, bool, int]:
        return bool(table.writers), bool(table.readers), min(len(records.near(table)), 6)

    return max(records.lineage.tables, key=score, default=None)


def overview(records: Records, centre: Table | None) -> Json:
    tables = records.lineage.tables
    if centre and len(tables) > SMALL_GRAPH:
        tables = list(islice(spread(records, centre), _MOST_AROUND))
    return _answer(records, "overview", tables)


def dag_answer(records: Records, dag: str) -> Json:
    jobs = [job for job in records.jobs if job.dag == dag and (records.instances(job) if records.run else job.exists)]
    if not jobs and records.run:
        raise NotInRun(f"{dag} has sent no events in this run.")
    if not jobs:
        raise _unknown(dag)
    tables = [table for job in jobs for table in _tables_of(records, job)]
    tasks = [records.summary(job) for job in jobs]
    answer = _answer(records, "dag", tables)
    if unknown := sum(task["level"] == UNKNOWN for task in tasks):
        answer["notes"].append(f"Incomplete: {counted(unknown, 'task')} may use tables that are not shown")
    return answer | {"dag": dag, "tasks": tasks, "coverage": records.coverage(jobs)}


def column_answer(records: Records, column: Column) -> Json:
    table, run = column.table, records.run
    if run and not any(records.is_chosen(each) for step in (*table.readers, *table.writers) for each in step.runs):
        raise NotInRun(f"The run {run} did not use {table.label}.")
    trails = [ask(column, run=run) for ask in (records.graph.trace, records.graph.impact)]
    records.asked = [*trails]
    answer = _answer(records, "column", [table, *_nearest(trails), *records.near(table)])
    answer |= {"table": table.label, "column": column.name, "trails": [_trail(records, each) for each in trails]}
    records.asked.append(freshness := records.graph.freshness(column, run=run))
    ages = [
        [each.table.label, each.status, iso(each.written), each.reason and records.withheld.text(each.reason)]
        for each in (freshness.own, *freshness.upstream)
    ]
    if any(tag.column == column.name for tag in table.tags):
        records.asked.append(audit := records.graph.audit(column, run=run))
        answer["exposures"] = [[*end(each.column), each.exposure] for each in audit.arrivals]
    return answer | {"ages": ages}


def job_answer(records: Records, job: Job, map_index: int | None = None) -> Json:
    runs, run, trails = records.instances(job, map_index), None, []
    if records.run and not runs:
        raise NotInRun(f"{job.name} has sent no events in this run.")
    if records.run:  # Two DAGs may give their runs the same id, so OpenLineage's is the better one.
        run = runs[0].run_id if len({each.run_id for each in runs}) == 1 else runs[0].parent
    with suppress(ColumnNameError):  # It reports no tables.
        trails = [records.graph.trace(job, run=run), records.graph.impact(job, run=run)]
    records.asked = [*trails]
    answer = _answer(records, "job", [*_tables_of(records, job), *_nearest(trails)])
    if records.summary(job)["level"] == UNKNOWN and all(trail.is_complete for trail in trails):
        answer["notes"].append("Incomplete: it may use tables that are not shown")
    return answer | {"job": records.key(job), "trails": [_trail(records, trail) for trail in trails]}


def _answer(records: Records, kind: str, tables: list[Table]) -> Json:
    damage = [f"{spot.message}: lineage may be missing." for spot in records.graph._blind_spots.damage()]
    return {"kind": kind, "tables": [table.label for table in dict.fromkeys(tables)], "notes": damage}


def _tables_of(records: Records, job: Job) -> list[Table]:
    steps = records.steps(job)
    return [*(step.target for step in steps if step.target), *(table for step in steps for table in step.reads)]


def _nearest(trails: Iterable[Trail]) -> Iterator[Table]:
    """From each side in turn, with the tables that the value passes through ahead of those that only bear on it."""
    sides = []
    for trail in trails:
        hops = sorted(trail.hops, key=lambda hop: hop.depth + (0 if hop.flow.type == "DIRECT" else 1.5))
        sides.append({hop.column.table: None for hop in hops if hop.column})
    return (table for pair in zip_longest(*sides) for table in pair if table)


def _trail(records: Records, trail: Trail) -> Json:
    withheld = records.withheld
    jobs = {job: {"failures": [], "faults": {}, **records.summary(job)} for job in trail.jobs if job not in withheld}
    for failure in (each for each in trail.failures if each.job in jobs):
        jobs[failure.job]["failures"].append([failure.is_sure, failure.reason, str(failure.column)])
    for hop in {(hop.edge.step, hop.bits): hop for hop in trail.hops if hop.edge.step.job in jobs}.values():
        found = map(withheld.text, faults(hop, trail.details)) if trail.is_past else ()
        problems = (f"not analysed: {problem}" for problem in hop.run.problems)
        jobs[hop.edge.step.job]["faults"] |= dict.fromkeys([*found, *problems])
    spots = [
        WITHHELD if spot.job and not withheld.name(spot.job) else withheld.text(spot.message)
        for spot in trail.blind_spots
    ]
    if others := len(trail.jobs) - len(jobs):
        spots.insert(0, f"This trail passes {counted(others, 'job')} that you may not see.")
    gaps = {
        (hop.origin.table.label, records.key(hop.edge.step.job), GAP_REASONS[hop.edge.gap]): None
        for hop in trail.table_level
        if hop.edge.gap
    }
    return {
        "upstream": trail.upstream,
        "complete": trail.is_complete and not others,
        "summary": [withheld.text(line[0][0]) for line in summary(trail)],
        "blind_spots": list(dict.fromkeys(spots)),
        "gaps": list(gaps),
        "jobs": [{**job, "faults": list(job["faults"])} for job in jobs.values()],
        "hops": packed(_hop(records, hop) for hop in trail.hops if hop.flow != NEEDED),
    }


def _hop(records: Records, hop: Hop) -> tuple[str | None, ...]:
    """Where it arrives, the type of the whole path, its job, and its own edge."""
    edge = hop.edge
    own = (*end(edge.source), *end(edge.target), styled(edge.flow)[0])
    return (*end(hop.column), *styled(hop.flow), records.key(edge.step.job), *own)
