import pytest

from tests.scan.diff.oracle import examine

pytestmark = pytest.mark.server


def test_every_failure_and_every_change_on_postgresql_is_named(postgres_server, tmp_path):
    counts, stories = examine(range(3), 10, postgres_server, tmp_path)
    assert not stories, "\n\n".join(stories)
    assert min(counts["failure named"], counts["change named"], counts["rewording quiet"]) >= 2, counts
