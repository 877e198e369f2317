import subprocess
import sys

import pytest

PROGRAM = """
import gc
from airflow_ol_ext._garbage import import_for_forks
earlier = [[] for _ in range(10_000)]
{before}
import_for_forks("fractions")
import fractions
young = gc.get_objects(0) + gc.get_objects(1)
is_frozen = all(each is not earlier for each in gc.get_objects())
print(gc.isenabled(), is_frozen, any(each is fractions.Fraction for each in young))
"""


@pytest.mark.parametrize(
    ("before", "enabled", "frozen"), [("", True, False), ("gc.freeze()", True, True), ("gc.disable()", False, False)]
)
def test_imports_are_old_at_once_and_the_collector_is_left_as_it_was(before, enabled, frozen):
    said = subprocess.check_output([sys.executable, "-c", PROGRAM.format(before=before)], text=True)
    assert said.split() == [str(enabled), str(frozen), "False"]
