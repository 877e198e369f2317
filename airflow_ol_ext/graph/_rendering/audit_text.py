"""`audit` for a terminal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from airflow_ol_ext._terminal import counted
from airflow_ol_ext.graph._audit import AGGREGATED, APPROVED, INFLUENCE, MASKED, RAW, UNKNOWN, Arrival, Audit
from airflow_ol_ext.graph._flows import GAP_REASONS
from airflow_ol_ext.graph._model import Column
from airflow_ol_ext.graph._rendering.lines import BOLD, DIM, MAGENTA, PLAIN, RED, Line, Node, heading, tree
from airflow_ol_ext.graph._rendering.trail_text import blind_spot_lines, faults, key_of, name_of

_SECTIONS = {
    RAW: ("Raw", "values survive on some path"),
    UNKNOWN: ("Unknown", "may be raw: the events do not say"),
    AGGREGATED: ("Aggregated", "every known path without a mask has a sum, an average or the like"),
    MASKED: ("Masked", "hashed, masked or counted on every known path"),
    INFLUENCE: ("Influence only", "joins, filters, groupings and conditions"),
    APPROVED: ("Approved", "on the list of approved destinations"),
}
_SHOWN_SOURCES = 20


def audit_lines(audit: Audit) -> Iterator[Line]:
    names = _names(audit.sources)
    sources = [Node([(name, PLAIN)]) for name in names[:_SHOWN_SOURCES]]
    if len(names) > _SHOWN_SOURCES:
        sources.append(Node([(f"and {len(names) - _SHOWN_SOURCES:,} more", DIM)]))
    yield from tree([Node([(title(audit), BOLD)], sources)])
    for exposure, (name, explanation) in _SECTIONS.items():
        if arrivals := audit.exposed(exposure):
            yield from heading(name, explanation)
            yield from tree(_by_table(arrivals, audit))
    yield from blind_spot_lines(audit.blind_spots)
    yield []
    yield [(summary(audit), BOLD)]


def title(audit: Audit) -> str:
    return f"Audit of {counted(len(audit.sources), 'sensitive column')}"


def summary(audit: Audit) -> str:
    if not audit.arrivals:
        return (
            "No arrival was found, but a blind spot may hide one."
            if audit.blind_spots
            else "The data arrives nowhere else."
        )
    counts = {name.lower(): len(audit.exposed(exposure)) for exposure, (name, _) in _SECTIONS.items()}
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count or name != APPROVED) + "."


def how_it_arrives(arrival: Arrival) -> str:
    hop = arrival.hops[0]
    return f"table level: {GAP_REASONS[hop.gap]}" if hop.gap else str(hop.flow)


def _names(columns: Iterable[Column]) -> list[str]:
    families = defaultdict(list)
    for column in columns:
        families[key_of(column)].append(column)
    return [name_of(each) for each in families.values()]


def _by_table(arrivals: list[Arrival], audit: Audit) -> list[Node]:
    groups: dict[str, dict[object, list[Arrival]]] = defaultdict(lambda: defaultdict(list))
    for arrival in arrivals:
        column = arrival.column
        groups[column.table.family if column else ""][column.name if column else id(arrival)].append(arrival)
    nodes = []
    for by_column in groups.values():
        tables = [each.column.table.whole for alike in by_column.values() for each in alike if each.column]
        name = name_of(tables) if tables else "No known output"
        nodes.append(Node([(name, PLAIN)], [Node(_cells(alike, audit)) for alike in by_column.values()]))
    return nodes


def _cells(alike: list[Arrival], audit: Audit) -> Line:
    first, hop = alike[0], alike[0].hops[0]
    name = (first.column.name or "(any column)") if first.column else "?"
    sources = ", ".join(_names(source for arrival in alike for source in arrival.sources))
    return [
        (name, PLAIN),
        (f"from {sources}" + " and more" * any(arrival.has_more_sources for arrival in alike), PLAIN),
        (hop.edge.step.job.name, DIM),
        (how_it_arrives(first), MAGENTA if hop.gap else DIM),
        ("; ".join(faults(hop, audit.details)), RED),
    ]
