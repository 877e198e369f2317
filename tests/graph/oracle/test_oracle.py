"""The first seeds, which hold every kind of task. For more: `python -m tests.graph.oracle --seeds 0:200`."""

import pytest

from tests.graph.oracle.generating import SEEDS_FOR_ALL_RECIPES, generate
from tests.graph.oracle.judging import (
    FALSE_ALARM,
    MISS,
    NEEDLESSLY_AFFECTED,
    ONLY_IN_JOBS,
    OWNED_UP,
    REMOVED_TASK,
    RIGHT,
    judge,
)
from tests.graph.oracle.running import run_histories

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def outcomes(postgres_server):
    return run_histories([generate(seed) for seed in range(SEEDS_FOR_ALL_RECIPES)], postgres_server)


@pytest.fixture(scope="module")
def findings(outcomes):
    return [finding for outcome in outcomes for finding in judge(outcome)]


def having(findings, command, *verdicts):
    return [finding for finding in findings if finding.command == command and finding.verdict in verdicts]


def at_most(limit, found):
    if len(found) > limit:
        pytest.fail("\n".join(map(str, [f"{len(found)} found, {limit:.0f} allowed", *found])), pytrace=False)


def test_the_histories_put_the_graph_to_work(outcomes):
    assert sum(len(places) for outcome in outcomes for places in outcome.truth.marks.values()) >= 100
    assert sum(len(drop.failing) for outcome in outcomes for drop in outcome.truth.drops.values()) >= 300
    runs = [outcome.history.runs[-1] for outcome in outcomes]
    assert any(run.conf["skip"] for run in runs)
    for word in ("RENAME COLUMN", "RENAME TO", "DROP COLUMN"):
        assert any(task.mentions(word) for run in runs for task in run.tasks), word
    events = [event for outcome in outcomes for event in outcome.events]
    assert any(event["eventType"] == "FAIL" and "fails_late" in event["job"]["name"] for event in events)
    assert any("extractionError" in event["run"]["facets"] for event in events)


@pytest.mark.parametrize("command", ["audit", "trace", "impact"])
def test_nothing_is_missed(findings, command):
    at_most(0, having(findings, command, MISS))


@pytest.mark.parametrize("command", ["audit", "trace", "impact"])
def test_a_blind_spot_is_an_excuse_only_for_sql_that_cannot_be_read(findings, command):
    at_most(0, [finding for finding in having(findings, command, OWNED_UP) if not finding.history.is_opaque])


def test_a_removed_task_is_never_named(findings):
    at_most(0, having(findings, "impact", REMOVED_TASK))


# Some are bound to remain: no event says which rows a WHERE left, or whether a failed task committed.
@pytest.mark.parametrize(
    ("command", "verdict", "share"),
    [
        ("audit", FALSE_ALARM, 0.05),
        ("impact", FALSE_ALARM, 0.03),
        ("impact", NEEDLESSLY_AFFECTED, 0.01),
        ("impact", ONLY_IN_JOBS, 0.01),
    ],
)
def test_vague_answers_and_false_alarms_are_few(findings, command, verdict, share):
    cases = having(findings, command, RIGHT, ONLY_IN_JOBS, OWNED_UP, MISS)
    at_most(share * len(cases), having(findings, command, verdict))
