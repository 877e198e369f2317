import re

import pytest

from airflow_ol_ext.sql import analyze
from tests.sql.cases import FIXTURES, load, render

CASES = [
    pytest.param(case, id=f"{path.stem}: {case.title}")
    for path in sorted(FIXTURES.glob("*.txt"))
    for case in load(path)
]


def facts(text):
    """The same for two dialects that differ only in letter case, and so in order."""
    return sorted(sorted(re.split(", | <- ", line)) for line in text.lower().splitlines())


@pytest.mark.parametrize("case", CASES)
def test_lineage(case):
    first, *others = (render(analyze(case.sql, dialect, case.schema), case.shows) for dialect in case.dialects)
    assert first == case.expected
    for dialect, other in zip(case.dialects[1:], others, strict=True):
        assert facts(other) == facts(first), dialect


@pytest.mark.parametrize("case", CASES)
def test_every_edge_runs_from_an_input_to_a_listed_column(case):
    for statement in analyze(case.sql, case.dialects[0], case.schema).statements:
        columns = {(output.dataset, name) for output in statement.outputs for name in (None, *output.columns)}
        columns |= {(None, name) for name in (None, *(statement.result or ()))}
        assert {edge.source for edge in statement.edges} <= set(statement.inputs)
        assert {(edge.target, edge.column) for edge in statement.edges} <= columns
