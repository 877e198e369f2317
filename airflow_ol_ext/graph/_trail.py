"""The answer to `trace` and to `impact`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from airflow_ol_ext.graph._model import DIRECT, INDIRECT, UNKNOWN, Column, Run
from airflow_ol_ext.graph._walk import BlindSpot, Hop


@dataclass(frozen=True)
class Trail:
    """Everything upstream, or downstream, of some columns. Hops are listed nearest first."""

    columns: list[Column]
    upstream: bool
    hops: list[Hop]
    blind_spots: list[BlindSpot]
    cut_short: bool = False
    """There is more beyond the depth that was asked for."""
    direct_only: bool = False

    @cached_property
    def direct(self) -> list[Hop]:
        """The value flows all the way."""
        return self._between_columns(DIRECT)

    @cached_property
    def indirect(self) -> list[Hop]:
        """Some step is a join, a filter, a grouping, an order or a condition."""
        return self._between_columns(INDIRECT)

    @cached_property
    def untyped(self) -> list[Hop]:
        """The columns are known, but not whether the value flows."""
        return self._between_columns(UNKNOWN)

    @cached_property
    def table_level(self) -> list[Hop]:
        """At or past a step whose columns are not known. That step has an ``edge.gap``."""
        return [hop for hop in self.hops if hop.flow.table_level]

    @cached_property
    def runs(self) -> list[Run]:
        distinct = {id(hop.edge.runs): hop.edge.runs for hop in self.hops}
        return [run for runs in distinct.values() for run in runs]

    @property
    def is_complete(self) -> bool:
        """Whether all that the events hold is here, with its columns and types."""
        return not (self.untyped or self.table_level or self.blind_spots or self.cut_short)

    def to_dict(self) -> dict[str, Any]:
        return {key: list(value) if isinstance(value, map) else value for key, value in lazy_dict(self).items()}

    def _between_columns(self, type_name: str) -> list[Hop]:
        return [hop for hop in self.hops if hop.flow.type == type_name and not hop.flow.table_level]


def lazy_dict(trail: Trail) -> dict[str, Any]:
    """`Trail.to_dict`, with the hops made one by one, so that a huge answer can be printed in little memory."""
    return {
        "columns": [column.to_dict() for column in trail.columns],
        "direction": "upstream" if trail.upstream else "downstream",
        **({} if trail.upstream else {"affected": bool(trail.hops)}),
        "complete": trail.is_complete,
        "direct_only": trail.direct_only,
        "cut_short": trail.cut_short,
        "direct": map(Hop.to_dict, trail.direct),
        "indirect": map(Hop.to_dict, trail.indirect),
        "untyped": map(Hop.to_dict, trail.untyped),
        "table_level": map(Hop.to_dict, trail.table_level),
        "jobs": [run.to_dict() for run in trail.runs],
        "blind_spots": [spot.to_dict() for spot in trail.blind_spots],
    }
