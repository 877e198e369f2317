"""`trace` and `impact` for a terminal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from airflow_ol_ext._terminal import counted, printable_lines
from airflow_ol_ext.graph._blind_spots import BlindSpot
from airflow_ol_ext.graph._model import Column, Run
from airflow_ol_ext.graph._rendering.hop_tree import HopTree
from airflow_ol_ext.graph._rendering.lines import BOLD, DIM, GREEN, PLAIN, RED, Line, heading, tree
from airflow_ol_ext.graph._times import format_time
from airflow_ol_ext.graph._trail import Trail
from airflow_ol_ext.graph._walk import Hop

_SHOWN_BLIND_SPOTS = 10
_SHOWN_JOBS = 3
_SHOWN_QUERIES = 3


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
