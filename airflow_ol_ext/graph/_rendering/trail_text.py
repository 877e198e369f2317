"""`trace` and `impact` for a terminal."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from airflow_ol_ext._terminal import counted, printable_lines
from airflow_ol_ext.graph._model import DIRECT, GAP_REASONS, INDIRECT, Column, Run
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
from airflow_ol_ext.graph._trail import Trail
from airflow_ol_ext.graph._walk import BlindSpot, Hop

_STATEMENT_LINE = re.compile(r"\bline \d+")
_STYLES = {DIRECT: BLUE, INDIRECT: YELLOW}

_SHOWN_BLIND_SPOTS = 10
_SHOWN_JOBS = 3
_SHOWN_QUERIES = 3


class _Branch(NamedTuple):
    columns: list[Column]
    """One column, all those of a table, or none where the trail is lost."""
    hops: list[Hop]


class HopTree:
    """Arranges hops as a tree, in which each column is opened once."""

    def __init__(self, hops: list[Hop], upstream: bool, name_jobs: Callable[[list[Run]], str]) -> None:
        self._upstream = upstream
        self._name_jobs = name_jobs
        self._unopened: dict[Column, list[Hop]] = defaultdict(list)
        for hop in hops:
            near_end = hop.edge.target if upstream else hop.edge.source
            self._unopened[near_end if near_end and near_end.name is None else hop.origin].append(hop)
        self._with_hops = set(self._unopened)

    def roots(self) -> list[Node]:
        roots = []
        for column in list(self._unopened):
            if column in self._unopened:
                roots.append(Node([(str(column), PLAIN)]))
                self._grow(roots[-1], self._unopened.pop(column))
        return roots

    def _grow(self, root: Node, hops: list[Hop]) -> None:
        waiting = [(root, branch) for branch in reversed(self._branches(hops))]
        while waiting:
            parent, branch = waiting.pop()
            origins = dict.fromkeys([*branch.columns, *(column.table.whole for column in branch.columns[:1])])
            onward = [hop for column in origins for hop in self._unopened.pop(column, [])]
            repeated = not onward and not self._with_hops.isdisjoint(branch.columns)
            node = Node(self._cells(branch, repeated))
            parent.children.append(node)
            waiting.extend((node, each) for each in reversed(self._branches(onward)))

    def _branches(self, hops: list[Hop]) -> list[_Branch]:
        by_table: dict[object, list[Hop]] = defaultdict(list)
        for hop in hops:
            by_table[hop.column and hop.column.table, id(hop.edge.runs)].append(hop)
        return [branch for table_hops in by_table.values() for branch in self._branches_in_table(table_hops)]

    def _branches_in_table(self, hops: list[Hop]) -> list[_Branch]:
        branches = []
        whole = [] if self._upstream else [hop for hop in hops if _to_every_column(hop)]
        if whole and whole[0].column:
            branches.append(_Branch(whole[0].column.table.every_column(), whole))
        said = {hop.flow for hop in whole}
        by_column: dict[Column | None, list[Hop]] = defaultdict(list)
        for hop in hops:
            if hop.flow not in said:
                by_column[hop.column].append(hop)
        return [*(_Branch([column] if column else [], each) for column, each in by_column.items()), *branches]

    def _cells(self, branch: _Branch, repeated: bool) -> Line:
        first = branch.hops[0]
        gaps = [GAP_REASONS[hop.edge.gap] for hop in branch.hops if hop.edge.gap]
        flows = {str(hop.flow): None for hop in branch.hops}
        if "may flow" in flows:
            flows.pop("influence at most", None)
        lines = {line: None for hop in branch.hops for line in _STATEMENT_LINE.findall(hop.edge.description)}
        jobs = ", ".join(filter(None, [self._name_jobs(first.edge.runs), *lines]))
        own_flows = {str(hop.edge.flow): None for hop in branch.hops}
        if not first.flow.table_level and own_flows.keys() != flows.keys():  # The path's type is not this job's doing.
            jobs = f"{jobs}: {', '.join(own_flows)}"
        style = MAGENTA if first.flow.table_level else _STYLES.get(first.flow.type, MAGENTA)
        notes = "; ".join([*gaps[:1], *(["continued above"] if repeated else [])])
        return [(_name(branch.columns), PLAIN), (", ".join(flows), style), (jobs, DIM), (notes and f"({notes})", DIM)]


def _to_every_column(hop: Hop) -> bool:
    return not hop.flow.table_level and hop.edge.target is not None and hop.edge.target.name is None


def _name(columns: list[Column]) -> str:
    if len(columns) > 1:
        return f"{columns[0].table.label} (all {len(columns):,} columns)"
    return str(columns[0]) if columns else "?"


def trail_lines(trail: Trail) -> Iterator[Line]:
    yield title("Upstream of" if trail.upstream else "Downstream of", trail.columns)
    sections = (
        (trail.direct, "Value sources" if trail.upstream else "Direct", "the value flows"),
        (trail.indirect, "Shaped by" if trail.upstream else "Indirect", "joins, filters, groupings and conditions"),
        (trail.untyped, "Untyped", "the events do not say whether the value flows"),
        (trail.table_level, "Table level only", "the trail goes on, but its columns are not known"),
    )
    for hops, name, explanation in sections:
        if hops:
            yield from heading(name, explanation)
            yield from tree(HopTree(hops, trail.upstream, job_names).roots())
    if trail.runs:
        yield from heading("Jobs")
        yield from _jobs(trail)
    yield from blind_spot_lines(trail.blind_spots)
    yield []
    yield from _summary(trail)


def title(words: str, columns: list[Column]) -> Line:
    table = columns[0].table
    name = str(columns[0]) if len(columns) == 1 else f"{table.label} (all {len(columns):,} columns)"
    return [(f"{words} {name}", BOLD), (f"in {table.namespace}" if table.label == table.name else "", DIM)]


def job_names(runs: list[Run]) -> str:
    names = list(dict.fromkeys(run.job for run in runs))
    more = f" and {len(names) - _SHOWN_JOBS:,} more" if len(names) > _SHOWN_JOBS else ""
    return ", ".join(names[:_SHOWN_JOBS]) + more


def blind_spot_lines(spots: list[BlindSpot]) -> Iterator[Line]:
    if spots:
        yield from heading("Blind spots", "the answer may be missing something")
        yield from ([(f"- {spot.message}", PLAIN)] for spot in spots[:_SHOWN_BLIND_SPOTS])
    if len(spots) > _SHOWN_BLIND_SPOTS:
        yield [(f"- and {len(spots) - _SHOWN_BLIND_SPOTS:,} more, which --format json lists", DIM)]


def _jobs(trail: Trail) -> Iterator[Line]:
    by_job: dict[tuple[str, str], list[Run]] = defaultdict(list)
    for run in trail.runs:
        by_job[run.namespace, run.job].append(run)
    width = max(len(job) for _, job in by_job)
    for (_, job), runs in by_job.items():
        times = [run.time for run in runs if run.time]
        when = f"last run {format_time(max(times))}" if times else "declared, not run"
        yield [(job.ljust(width), PLAIN), (when + (f", {len(runs):,} instances" if len(runs) > 1 else ""), DIM)]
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
        yield [(f"    and the SQL of {len(queries) - _SHOWN_QUERIES:,} more instances, which --format json has", DIM)]


def _summary(trail: Trail) -> Iterator[Line]:
    if not trail.hops:
        nothing = "Nothing is upstream" if trail.upstream else "Nothing is affected"
        nothing += " directly" if trail.direct_only else ""
        is_sure = not trail.blind_spots
        yield [(f"{nothing}." if is_sure else f"{nothing}, as far as the events show.", GREEN if is_sure else BOLD)]
        return
    tables = {hop.column.table for hop in trail.table_level if hop.column}
    parts = [
        _count_columns(trail.direct, "direct"),
        "" if trail.direct_only else _count_columns(trail.indirect, "indirect"),
        _count_columns(trail.untyped, "untyped") if trail.untyped else "",
        f"{counted(len(tables), 'table')} at table level only" if tables else "",
        counted(len({(run.namespace, run.job) for run in trail.runs}), "job"),
    ]
    yield [(f"{', '.join(filter(None, parts))}.", BOLD)]
    if trail.cut_short:
        yield [("There is more beyond this depth.", BOLD)]


def _count_columns(hops: list[Hop], kind: str) -> str:
    return counted(len({hop.column for hop in hops}), f"{kind} column")
