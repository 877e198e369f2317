"""`freshness` for a terminal."""

from collections.abc import Iterator

from airflow_ol_ext.graph._flows import GAP_REASONS
from airflow_ol_ext.graph._freshness import FRESH, STALE, UNKNOWN, VIEW, Freshness, TableAge
from airflow_ol_ext.graph._rendering.lines import BOLD, DIM, GREEN, PLAIN, RED, YELLOW, Line, Node, heading, tree
from airflow_ol_ext.graph._rendering.trail_text import blind_spot_lines, title
from airflow_ol_ext.graph._times import format_duration, format_time

_STYLES = {FRESH: GREEN, STALE: RED, UNKNOWN: YELLOW}


def freshness_lines(freshness: Freshness) -> Iterator[Line]:
    yield title(freshness.trail, "Freshness of")
    yield [(f"at {format_time(freshness.now)}", DIM)]
    yield []
    yield from tree([Node(_cells(freshness.own), [Node(_cells(each)) for each in freshness.upstream])])
    gaps = {
        ", ".join(filter(None, [f"- {hop.origin.table.label}", hop.edge.step.job.name])): GAP_REASONS[hop.edge.gap]
        for hop in freshness.trail.table_level
        if hop.edge.gap
    }
    if gaps:
        yield from heading("Table level only", "past these steps, not every table listed need matter")
        yield from ([(f"{where}: {reason}", PLAIN)] for where, reason in gaps.items())
    yield from blind_spot_lines(freshness.trail.blind_spots)
    yield []
    yield from summary(freshness)


def _cells(each: TableAge) -> Line:
    if each.age is not None and each.run and each.run.time:
        age, when = f"{format_duration(each.age)} ago", f"{format_time(each.run.time)} by {each.run.job}"
    else:
        age, when = "-", "as fresh as what it reads" if each.status == VIEW else "no known write"
    return [
        (each.table.label, PLAIN),
        (each.status, _STYLES.get(each.status, DIM)),
        (age, PLAIN),
        (when, DIM),
        roles(each),
        ((each.reason and f"({each.reason})") or "", _STYLES.get(each.status, DIM)),
    ]


def roles(each: TableAge) -> tuple[str, str]:
    flows = [flow for flow in each.flows if not flow.table_level]
    kinds = dict.fromkeys("value" if flow.type == "DIRECT" else str(flow) for flow in flows)
    return ", ".join(kinds) or ("table level" if each.flows else ""), PLAIN


def summary(freshness: Freshness) -> Iterator[Line]:
    stalest = freshness.stalest
    if stalest and stalest.age is not None:
        when = f"written {format_duration(stalest.age)} ago"
        yield [(f"Stalest known upstream: {stalest.table.label} ({roles(stalest)[0]}), {when}.", BOLD)]
    tables = (freshness.own, *freshness.upstream)
    unknown = sum(each.status == UNKNOWN and each.age is None for each in tables)
    if unknown:
        yield [(f"{unknown:,} {'table has' if unknown == 1 else 'tables have'} no known write.", YELLOW)]
    if freshness.max_age is not None:
        limit = format_duration(freshness.max_age)
        is_old = any(each.status == STALE and each.age and each.age > freshness.max_age for each in tables)
        verdicts = {
            FRESH: f"Fresh: everything was written within {limit}.",
            STALE: f"Stale: not everything was written within {limit}." if is_old else "Stale: see the reasons above.",
            UNKNOWN: f"Unknown: not everything is known to have been written within {limit}.",
        }
        yield [(verdicts[freshness.status], _STYLES[freshness.status])]
