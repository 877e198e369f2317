"""Under a real scheduler the task's process starts afresh, and each event is made in a fork."""

import pytest

from tests.support.events import errors, sources

pytestmark = pytest.mark.server


def test_a_subclass_is_ours(stack_run):
    [kinds] = stack_run.event("sql_routing.subclass")["outputs"]
    assert sources(kinds, "relkind") == {"pg_class.relkind IDENTITY"}


def test_each_mapped_instance_has_its_own_output(stack_run):
    views = [event["outputs"][0] for event in stack_run.events_of("sql_routing.mapped", "COMPLETE")]
    assert sorted(view["name"].rpartition(".")[2] for view in views) == ["routing_a", "routing_b"]
    assert all(sources(view, "relkind") == {"routing_kinds.relkind IDENTITY"} for view in views)


def test_a_catalog_that_hangs_costs_neither_the_event_nor_the_task(stack_run):
    start = stack_run.event("sql_routing.slow_catalog", "START")
    assert sources(start["outputs"][0], "relkind") == {"routing_kinds.relkind IDENTITY"}
    assert "deadline" in errors(start)[0]
    assert errors(stack_run.event("sql_routing.slow_catalog")) == []


def test_the_last_event_asks_the_catalog_again(stack_run):
    def description_in(task):
        [table] = stack_run.event(f"sql_routing.{task}")["inputs"]
        return table["facets"]["schema"]["fields"][0].get("description")

    assert (description_in("rows_only"), description_in("after_mark")) == ("marked", "marked")
