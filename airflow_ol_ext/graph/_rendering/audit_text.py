"""`audit` for a terminal."""

from collections import defaultdict
from collections.abc import Iterator

from airflow_ol_ext._terminal import counted
from airflow_ol_ext.graph._audit import AGGREGATED, INFLUENCE, MASKED, RAW, UNKNOWN, Arrival, Audit
from airflow_ol_ext.graph._model import GAP_REASONS, Table
from airflow_ol_ext.graph._rendering.lines import BOLD, DIM, MAGENTA, PLAIN, Line, Node, heading, tree
from airflow_ol_ext.graph._rendering.trail_text import blind_spot_lines, job_names

_SECTIONS = {
    RAW: ("Raw", "some path has neither a mask nor an aggregate"),
    UNKNOWN: ("Unknown", "may be raw: the events do not say"),
    AGGREGATED: ("Aggregated", "every known path without a mask has an aggregate"),
    MASKED: ("Masked", "hashed, masked or counted on every known path"),
    INFLUENCE: ("Influence only", "joins, filters, groupings and conditions"),
}
_SHOWN_SOURCES = 20


def audit_lines(audit: Audit) -> Iterator[Line]:
    sources = [Node([(str(column), PLAIN)]) for column in audit.sources[:_SHOWN_SOURCES]]
    if len(audit.sources) > _SHOWN_SOURCES:
        sources.append(Node([(f"and {len(audit.sources) - _SHOWN_SOURCES:,} more", DIM)]))
    yield from tree([Node([(f"Audit of {counted(len(audit.sources), 'sensitive column')}", BOLD)], sources)])
    for exposure, (name, explanation) in _SECTIONS.items():
        if arrivals := audit.exposed(exposure):
            yield from heading(name, explanation)
            yield from tree(_by_table(arrivals))
    yield from blind_spot_lines(audit.blind_spots)
    yield []
    counts = ", ".join(f"{len(audit.exposed(exposure)):,} {name.lower()}" for exposure, (name, _) in _SECTIONS.items())
    nowhere = "The data arrives nowhere else" + (", as far as the events show" if audit.blind_spots else "")
    yield [(f"{counts if audit.arrivals else nowhere}.", BOLD)]


def _by_table(arrivals: list[Arrival]) -> list[Node]:
    nodes: dict[Table | None, list[Node]] = defaultdict(list)
    for arrival in arrivals:
        nodes[arrival.column.table if arrival.column else None].append(Node(_cells(arrival)))
    return [Node([(table.label if table else "No known output", PLAIN)], each) for table, each in nodes.items()]


def _cells(arrival: Arrival) -> Line:
    hop = arrival.hops[0]
    name = (arrival.column.name or "(any column)") if arrival.column else "?"
    gap = next((step.edge.gap for step in hop.path() if step.edge.gap), None)
    how = f"table level: {GAP_REASONS[gap]}" if gap else str(hop.flow)
    sources = ", ".join(map(str, arrival.sources))
    return [(name, PLAIN), (f"from {sources}", PLAIN), (job_names(hop.edge.runs), DIM), (how, MAGENTA if gap else DIM)]
