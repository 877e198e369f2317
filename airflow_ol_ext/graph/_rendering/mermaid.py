"""A trail as a Mermaid flowchart."""

import re
from collections import defaultdict
from collections.abc import Iterator

from airflow_ol_ext._terminal import printable
from airflow_ol_ext.graph._flows import DIRECT, GAP_REASONS, NEEDED
from airflow_ol_ext.graph._model import Column
from airflow_ol_ext.graph._rendering.trail_text import key_of, name_of
from airflow_ol_ext.graph._trail import Trail
from airflow_ol_ext.graph._walk import Hop

# Underscores at the edge of a word would be Markdown's emphasis.
_NEEDS_ESCAPE = re.compile(r"[^\w .,/-]|(?<![^\W_])_|_(?![^\W_])")


def mermaid_lines(trail: Trail) -> Iterator[str]:
    ids: dict[object, str] = {}
    shown: dict[Column, str] = {}

    def node(column: Column) -> str:
        return shown.setdefault(column, ids.setdefault(key_of(column), f"c{len(ids)}"))

    asked = dict.fromkeys(map(node, trail.columns))
    labels: dict[tuple[str, str, bool], dict[str, None]] = defaultdict(dict)
    loose_ends: dict[str, str] = {}
    for hop in trail.hops:
        ends = []
        for column in _ends(hop):
            if column:
                ends.append(node(column))
            else:
                ends.append(loose_ends.setdefault(hop.edge.step.job.name or "unknown", f"j{len(loose_ends)}"))
        is_direct = hop.edge.flow.type == DIRECT and not hop.flow.table_level
        labels[ends[0], ends[1], is_direct][_label(hop)] = None
    yield "flowchart LR"
    yield from _tables(shown)
    yield from (f'  {each}(["{escaped(name)}"])' for name, each in loose_ends.items())
    for (source, target, is_direct), words in labels.items():
        yield f'  {source} {"-->" if is_direct else "-.->"}|"{escaped(", ".join(words))}"| {target}'
    yield from (f"  style {each} stroke-width:3px" for each in asked)
    notes = [spot.message for spot in trail.blind_spots] + ["there is more beyond this depth"] * trail.cut_short
    yield from (f'  n{index}>"{escaped(note)}"]' for index, note in enumerate(notes))


def _ends(hop: Hop) -> list[Column | None]:
    ends = [hop.edge.source, hop.edge.target]
    return [end and end.table.whole for end in ends] if hop.flow.table_level else ends


def _label(hop: Hop) -> str:
    if hop.flow == NEEDED:
        return hop.edge.description
    if hop.edge.gap:
        return f"table level, {GAP_REASONS[hop.edge.gap]}"
    return "table level" if hop.flow.table_level else str(hop.edge.flow).replace(" (masked)", ", masked")


def _tables(ids: dict[Column, str]) -> Iterator[str]:
    families: dict[str, list[Column]] = defaultdict(list)
    for column in ids:
        families[column.table.family].append(column)
    for index, columns in enumerate(families.values()):
        yield f'  subgraph t{index}["{escaped(name_of([column.table.whole for column in columns]))}"]'
        for node, name in {ids[column]: column.name for column in columns}.items():
            yield f'    {node}["{escaped(name)}"]' if name else f'    {node}(["whole table"])'
        yield "  end"


def escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: f"#{ord(match[0])};", printable(text))
