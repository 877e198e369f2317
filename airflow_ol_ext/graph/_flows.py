"""How a value travels along an edge, and along a path of them."""

from functools import cache
from typing import Any, NamedTuple

DIRECT = "DIRECT"
INDIRECT = "INDIRECT"
UNKNOWN = "UNKNOWN"
USE = "USE"
AGGREGATION = "AGGREGATION"

KEPT, MAY_BE_KEPT, NOT_SAID, LOST = range(4)
"""What an aggregate does to the values that go in: ``max`` keeps one, and ``sum`` loses them."""

GAP_REASONS = {
    "extraction_error": "part of the job could not be analysed",
    "python": "a Python step",
    "xcom": "an earlier task fetched it, and may have handed it on",
    "folder": "the job reads a file in this folder, or the folder of this file",
    "no_column_lineage": "the job reports no column lineage",
    "untyped": "untyped lineage leaves out joins and filters",
    "unmapped_input": "no column edge comes from this input",
    "rows_only": "only its rows are counted",
    "no_outputs": "the job reads it and reports no output",
    "no_inputs": "the job reports no inputs",
    "view": "a view whose definition is not in the events",
}


class Flow(NamedTuple):
    type: str
    """DIRECT, INDIRECT, UNKNOWN where an event did not say, or USE where a job needs a column and passes nothing on."""
    subtype: str | None = None
    masking: bool = False
    table_level: bool = False
    """Some step is known only from table to table, so the path may not exist."""
    values: int = KEPT

    def to_dict(self) -> dict[str, Any]:
        return {"type": self.type, "subtype": self.subtype, "masking": self.masking, "table_level": self.table_level}

    def __str__(self) -> str:
        if self.table_level:
            return "influence at most" if self.type == INDIRECT else "may flow"
        subtype = (self.subtype or "").lower().replace("_", " ")
        if self.type == UNKNOWN:
            subtype = f"untyped {subtype}".strip()
        return (subtype or self.type.lower()) + (" (masked)" if self.masking else "")


IDENTITY = Flow(DIRECT, "IDENTITY")
UNTYPED = Flow(UNKNOWN)
TABLE_LEVEL = Flow(UNKNOWN, table_level=True)
TABLE_LEVEL_INFLUENCE = Flow(INDIRECT, table_level=True)
NEEDED = Flow(USE, "NEEDED")
READ = Flow(USE, "READ")
RETURNED = Flow(USE, "RETURNED")
"""The values themselves reach the job, as the result of a query."""


@cache
def combine(first: Flow, then: Flow) -> Flow:
    """Return the flow of two steps, of which ``then`` is nearer the output.

    >>> combine(Flow(INDIRECT, "JOIN"), Flow(DIRECT, AGGREGATION)).subtype
    'JOIN'
    >>> combine(Flow(INDIRECT, "JOIN"), Flow(INDIRECT, "FILTER")).subtype
    'FILTER'
    """
    if then.type == USE:
        return then if first.type != INDIRECT and not first.masking and first.values != LOST else READ
    indirect = then if then.type == INDIRECT else first if first.type == INDIRECT else None
    table_level = first.table_level or then.table_level
    if indirect:
        return TABLE_LEVEL_INFLUENCE if table_level else indirect
    subtype = max(then.subtype, first.subtype, key=_strength)
    masking, values = first.masking or then.masking, max(first.values, then.values)
    if UNKNOWN in (first.type, then.type):
        # Whatever the untyped step did, it cannot undo an aggregate or a mask.
        return Flow(UNKNOWN, subtype if subtype == AGGREGATION else None, masking, table_level, values)
    return Flow(DIRECT, subtype, masking, values=values)


def _strength(subtype: str | None) -> int:
    return {"IDENTITY": 0, None: 1, AGGREGATION: 3}.get(subtype, 2)
