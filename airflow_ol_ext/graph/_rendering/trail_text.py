"""`trace` and `impact` for a terminal."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from airflow_ol_ext._terminal import counted, printable_lines
from airflow_ol_ext.graph._blind_spots import BlindSpot
from airflow_ol_ext.graph._failures import Failure
from airflow_ol_ext.graph._flows import DIRECT, GAP_REASONS, INDIRECT, NEEDED, TABLE_LEVEL, USE
from airflow_ol_ext.graph._folds import left_out
from airflow_ol_ext.graph._model import FAILED, SKIPPED_LATE, UNFINISHED, Column, Job, Run
from airflow_ol_ext.graph._rendering.lines import (
    BLUE,
    BOLD,
    DIM,
    GREEN,
    MAGENTA,
    PLAIN,
    RED,
    YELLOW,
    Line,
    Node,
    heading,
    tree,
)
from airflow_ol_ext.graph._times import format_time
from airflow_ol_ext.graph._trail import HopDetails, Trail
from airflow_ol_ext.graph._walk import Hop

_STATEMENT_LINE = re.compile(r"\bline \d+")
_STYLES = {DIRECT: BLUE, INDIRECT: YELLOW, USE: PLAIN}

_FAULTS = {
    FAILED: "from a failed run",
    UNFINISHED: "from a run that has not ended",
    SKIPPED_LATE: "from a run that was then skipped",
}

_SHOWN_BLIND_SPOTS = 10
_SHOWN_QUERIES = 3


_Key = tuple[str, str | None]


def key_of(column: Column) -> _Key:
    """The same for all tables of a family, which are shown as one."""
    return column.table.family, column.name


def name_of(columns: list[Column]) -> str:
    """Of one column, of all those of a table, or of either in several tables of a family."""
    if not columns:
        return "?"
    tables, names = {column.table for column in columns}, {column.name for column in columns}
    table = columns[0].table.label if len(tables) == 1 else columns[0].table.family
    name = f"{table} (all {len(names):,} columns)" if len(names) > 1 else ".".join(filter(None, [table, *names]))
    return name if len(tables) == 1 else f"{name} ({len(tables):,} {'files' if columns[0].table.is_file else 'tables'})"


class _Branch(NamedTuple):
    columns: list[Column]
    """Empty where the trail is lost."""
    hops: list[Hop]


class HopTree:
    """Arranges hops as a tree, in which each column is opened once."""

    def __init__(self, hops: list[Hop], trail: Trail) -> None:
        self._trail = trail
        self._unopened: dict[_Key, list[Hop]] = defaultdict(list)
        for hop in hops:
            self._unopened[key_of(self._near_end(hop))].append(hop)
        self._with_hops = set(self._unopened)

    def roots(self) -> list[Node]:
        roots = []
        for key in list(self._unopened):
            if hops := self._unopened.pop(key, None):
                roots.append(Node([(name_of([self._near_end(hop) for hop in hops]), PLAIN)]))
                self._grow(roots[-1], hops)
        return roots

    def _near_end(self, hop: Hop) -> Column:
        end = hop.edge.target if self._trail.upstream else hop.edge.source
        return end if end and end.name is None else hop.origin

    def _grow(self, root: Node, hops: list[Hop]) -> None:
        waiting = [(root, branch) for branch in reversed(self._branches(hops))]
        while waiting:
            parent, branch = waiting.pop()
            keys = dict.fromkeys(map(key_of, branch.columns))
            origins = [*keys, *((column.table.family, None) for column in branch.columns[:1])]
            onward = [hop for key in origins for hop in self._unopened.pop(key, [])]
            node = Node(self._cells(branch, repeated=not onward and not self._with_hops.isdisjoint(keys)))
            parent.children.append(node)
            waiting.extend((node, each) for each in reversed(self._branches(onward)))

    def _branches(self, hops: list[Hop]) -> list[_Branch]:
        by_table: dict[object, list[Hop]] = defaultdict(list)
        for hop in hops:
            by_table[hop.column and hop.column.table.family, hop.edge.step.job].append(hop)
        return [branch for table_hops in by_table.values() for branch in self._branches_in_table(table_hops)]

    def _branches_in_table(self, hops: list[Hop]) -> list[_Branch]:
        whole = _from_every_column(hops) if self._trail.upstream else [hop for hop in hops if _to_every_column(hop)]
        said = {hop.flow for hop in whole}
        groups: dict[str | None, list[Hop]] = defaultdict(list)
        for hop in hops:
            if hop.flow not in said:
                groups[hop.column.name if hop.column else None].append(hop)
        return [_Branch([hop.column for hop in each if hop.column], each) for each in (*groups.values(), whole) if each]

    def _cells(self, branch: _Branch, *, repeated: bool) -> Line:
        first = branch.hops[0]
        gaps = [GAP_REASONS[hop.edge.gap] for hop in branch.hops if hop.edge.gap]
        flows = {str(hop.flow): None for hop in branch.hops}
        if "may flow" in flows:
            flows.pop("influence at most", None)
        descriptions = {hop.edge.description: None for hop in branch.hops}
        lines = {line: None for text in descriptions for line in _STATEMENT_LINE.findall(text)}
        jobs = ", ".join(filter(None, [first.edge.step.job.name, *lines]))
        own_flows = {str(hop.edge.flow): None for hop in branch.hops}
        if first.column and not first.flow.table_level and own_flows.keys() != flows.keys():
            jobs = f"{jobs}: {', '.join(own_flows)}"  # The path's type is not this job's doing.
        style = MAGENTA if first.flow.table_level else _STYLES.get(first.flow.type, MAGENTA)
        notes = "; ".join([*gaps[:1], *(["continued above"] if repeated else [])])
        name = "(no table)" if first.flow.type == USE else name_of(branch.columns)
        cells = [(name, PLAIN), (", ".join(flows), style), (jobs, DIM)]
        runs = run_cells(branch.hops, self._trail.details) if self._trail.is_past else []
        return [*cells, *runs[:1], (notes and f"({notes})", DIM), *runs[1:]]


def _from_every_column(hops: list[Hop]) -> list[Hop]:
    """A ``SELECT *`` that passes through Python is one line."""
    fetched = [hop for hop in hops if hop.flow == TABLE_LEVEL and hop.column and hop.column.name]
    columns = {hop.column for hop in fetched if hop.column}
    is_all = len(columns) > 1 and columns == set(next(iter(columns)).table.present_columns())
    return fetched if is_all and len(fetched) == sum(hop.flow == TABLE_LEVEL for hop in hops) else []


def _to_every_column(hop: Hop) -> bool:
    is_whole = hop.edge.target is not None and hop.edge.target.name is None
    return is_whole and not hop.flow.table_level and hop.edge.step.write.does != "update"


def run_cells(hops: list[Hop], details: HopDetails) -> Line:
    """The newest of their runs, and what went wrong in it."""
    distinct = list({(hop.edge.step, hop.bits): hop for hop in hops}.values())
    hop = max(distinct, key=lambda each: each.run.seconds)
    runs = {each.run_id: each for hop in distinct for each in hop.runs}
    run, count = hop.run, len(runs) + left_out(runs.values())
    rows = run.rows_in(hop.edge.step.target)
    words = [
        run.run_id and f"run {run.dag_run or run.run_id}",
        run.try_number and f"try {run.try_number}",
        rows is not None and counted(rows, "row"),
        count > 1 and f"and {counted(count - 1, 'other run')}",
    ]
    return [(", ".join(str(word) for word in words if word), DIM), ("; ".join(faults(hop, details)), RED)]


def faults(hop: Hop, details: HopDetails) -> list[str]:
    return list(filter(None, [_FAULTS.get(hop.run.state), *map(str, details.failed_checks(hop))]))


def trail_lines(trail: Trail) -> Iterator[Line]:
    yield title(trail)
    for failures, name in ((trail.will_fail, "Will fail"), (trail.may_fail, "May fail")):
        if failures:
            yield from heading(name, "if it is dropped or renamed")
            yield from tree([Node(cells) for cells in {repr(each): each for each in map(_failure, failures)}.values()])
    sections = (
        (trail.direct, "Value sources" if trail.upstream else "Direct", "the value flows"),
        (trail.indirect, "Shaped by" if trail.upstream else "Indirect", "joins, filters, groupings and conditions"),
        (trail.untyped, "Untyped", "the events do not say whether the value flows"),
        ([hop for hop in trail.uses if hop.flow != NEEDED], "Only read", "by a check or a bare SELECT"),
        (trail.table_level, "Table level only", "the trail goes on, but its columns are not known"),
    )
    for hops, name, explanation in sections:
        if hops:
            yield from heading(name, explanation)
            yield from tree(HopTree(hops, trail).roots())
    if trail.jobs:
        yield from heading("Jobs")
        yield from _jobs(trail)
    yield from blind_spot_lines(trail.blind_spots)
    yield []
    yield from summary(trail)


def title(trail: Trail, words: str = "") -> Line:
    columns, table = trail.columns, trail.columns[0].table
    families = {column.table.family for column in columns}
    is_whole = len({column.name for column in columns}) in (1, len(table.present_columns()))
    name = name_of(columns) if len(families) == 1 and is_whole else counted(len(columns), "column")
    place = f"in {table.namespace}" if table.label == table.name and len(families) == 1 else ""
    return [(f"{words or ('Upstream of' if trail.upstream else 'Downstream of')} {name}", BOLD), (place, DIM)]


def whose(job: Job) -> str:
    return ", ".join(
        filter(None, [job.kind, job.dag and f"DAG {job.dag}", f"owner {', '.join(job.owners)}" * bool(job.owners)])
    )


def _failure(failure: Failure) -> Line:
    job, column = failure.job, failure.column
    name = ".".join(filter(None, key_of(column)))
    return [(job.name, RED if failure.is_sure else YELLOW), (name, PLAIN), (failure.reason, PLAIN), (whose(job), DIM)]


def blind_spot_lines(spots: list[BlindSpot]) -> Iterator[Line]:
    if spots:
        yield from heading("Blind spots", "the answer may be missing something")
        yield from ([(f"- {spot.message}", PLAIN)] for spot in spots[:_SHOWN_BLIND_SPOTS])
    if len(spots) > _SHOWN_BLIND_SPOTS:
        yield [(f"- and {len(spots) - _SHOWN_BLIND_SPOTS:,} more, which --format json lists", DIM)]


def _jobs(trail: Trail) -> Iterator[Line]:
    width = max(len(job.name) for job in trail.jobs)
    for job, runs in trail.jobs.items():
        when = f"last run {format_time(runs[0].time)}" if runs[0].time else "" if job.kind else "declared, not run"
        yield [
            (job.name.ljust(width), PLAIN),
            (", ".join(filter(None, [when, whose(job), "" if job.exists else "removed since"])), DIM),
        ]
        for problem in dict.fromkeys(problem for run in runs for problem in run.problems):
            yield [(f"    not analysed: {problem}", RED)]
        if trail.upstream:
            yield from _queries(runs)


def _queries(runs: list[Run]) -> Iterator[Line]:
    queries = list(dict.fromkeys(run.sql for run in runs if run.sql))
    for query in queries[:_SHOWN_QUERIES]:
        for number, text in enumerate(printable_lines(query.rstrip()), 1):
            if text.strip():
                yield [(f"{number:>5}", DIM), (text, PLAIN)]
    if len(queries) > _SHOWN_QUERIES:
        yield [(f"    and the SQL of {len(queries) - _SHOWN_QUERIES:,} more runs, which --format json has", DIM)]


def summary(trail: Trail) -> Iterator[Line]:
    yield from ([(note, PLAIN)] for note in trail.notes)
    if not trail.hops:
        nothing = "Nothing is upstream" if trail.upstream else "Nothing is affected"
        nothing += " directly" if trail.direct_only else ""
        if trail.blind_spots:
            yield [("No edge was found, but a blind spot may hide one.", BOLD)]
        else:
            yield [(f"{nothing}.", GREEN)]
        return
    tables = {hop.column.table.family for hop in trail.table_level if hop.column}
    sure = {failure.job for failure in trail.will_fail}
    unsure = {failure.job for failure in trail.may_fail} - sure
    parts = [
        _count_columns(trail.direct, "direct"),
        "" if trail.direct_only else _count_columns(trail.indirect, "indirect"),
        _count_columns(trail.untyped, "untyped") if trail.untyped else "",
        f"{counted(len(tables), 'table')} at table level only" if tables else "",
        counted(len(trail.jobs), "job"),
    ]
    fail = ", ".join(f"{len(jobs):,} {verb} fail" for jobs, verb in ((sure, "will"), (unsure, "may")) if jobs)
    yield [(", ".join(filter(None, parts)) + (f": {fail}." if fail else "."), BOLD)]
    if trail.cut_short:
        yield [("There is more beyond this depth.", BOLD)]


def _count_columns(hops: list[Hop], kind: str) -> str:
    return counted(len({key_of(hop.column) for hop in hops if hop.column}), f"{kind} column")
