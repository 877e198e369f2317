"""Where each column of one output comes from, as text for a person."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from airflow_ol_ext._terminal import aligned


class Origin(NamedTuple):
    source: str
    is_direct: bool
    subtype: str
    masking: bool

    @property
    def how(self) -> str:
        return self.subtype.lower().replace("_", " ") + (", masked" if self.masking else "")


def column_lines(columns: Mapping[str, Sequence[Origin]], on_every_row: Sequence[Origin]) -> Iterator[str]:
    if any(columns.values()):
        yield from aligned([row for column, origins in columns.items() for row in _rows(column, origins)], "  ")
    elif columns:
        yield f"  columns: {', '.join(columns)}"

    sources_by_clause: dict[str, dict[str, None]] = defaultdict(dict)
    for origin in on_every_row:
        sources_by_clause[origin.how][origin.source] = None
    if sources_by_clause:
        yield "  and every column is shaped by"
        yield from aligned([(how, ", ".join(found)) for how, found in sorted(sources_by_clause.items())], "    ")


def _rows(column: str, origins: Sequence[Origin]) -> Iterator[tuple[str, ...]]:
    if not origins:
        yield column, "", "(no source column)", ""
    for number, origin in enumerate(sorted(origins, key=lambda origin: not origin.is_direct)):
        yield "" if number else column, "<-", origin.source, origin.how + ("" if origin.is_direct else " (indirect)")
