"""The same DAGs on real Airflow and real databases, with us and without: nothing of the provider's may be lost."""

from collections import Counter
from itertools import product
from pathlib import Path

import pytest

from tests.support import shop
from tests.support.dags import run_dags
from tests.support.events import columns, dangling_edges, dataset, errors, names, sources
from tests.support.needs import need_module

DAG_FILE = Path(__file__).parent / "dags" / "everyday_sql.py"
SERVERS = ["postgres", "mariadb", "snowflake"]


class Comparison:
    def __init__(self, database, ours, stock):
        self.database, self.ours, self.stock = database, ours, stock

    def event(self, task, event_type="COMPLETE"):
        return self.ours.event(f"{self.database}.{task}", event_type)

    def pairs(self):
        """Each of the provider's events beside ours."""
        ours = self.keyed(self.ours)
        return [(key, event, ours[key]) for key, event in self.keyed(self.stock).items()]

    def keyed(self, run):
        seen, keyed = Counter(), {}
        for event in run.events:
            # Mapped instances run in any order.
            instance = event["run"]["facets"].get("airflow", {}).get("taskInstance", {})
            key = (event["job"]["name"], event["eventType"], instance.get("map_index"))
            if key[0].startswith(f"{self.database}."):
                seen[key] += 1
                keyed[(*key, seen[key])] = event
        return keyed


@pytest.fixture(scope="module")
def runs(request, tmp_path_factory):
    """Starting Airflow costs most, so one run with us and one without serve every database that is being tested."""
    chosen = {item.callspec.params["run"] for item in request.session.items if item.path == request.path}
    path = tmp_path_factory.mktemp("everyday") / "everyday.db"
    env = {
        "EVERYDAY_CONNECTIONS": ",".join(sorted(chosen)),
        "AIRFLOW__OL_EXT__EXCLUDE_TASKS": "excluded",
        "AIRFLOW_CONN_SQLITE": shop.connection_json(path),
    }
    if "mariadb" in chosen:
        need_module("airflow.providers.mysql")
    databases = {name: request.getfixturevalue(f"{name}_server").new_database() for name in chosen & set(SERVERS)}
    for name, database in databases.items():
        env |= database.env(name)

    ours = run_dags(DAG_FILE, env=env)
    path.unlink(missing_ok=True)
    for database, table in product(databases.values(), ["visits", "daily", "longest"]):
        database.run(f"DROP TABLE {table}")
    return ours, run_dags(DAG_FILE, env=env, stock=True)


@pytest.fixture(params=["sqlite", *(pytest.param(name, marks=pytest.mark.server) for name in SERVERS)])
def run(request, runs):
    return Comparison(request.param, *runs)


def test_tasks_end_as_they_do_without_us(run):
    assert run.ours.states == run.stock.states
    assert [task for task in run.ours.failed if task.startswith(run.database)] == [f"{run.database}.fails"]


def test_the_same_events_are_sent_so_child_events_come_once(run):
    assert run.keyed(run.ours).keys() == run.keyed(run.stock).keys()


def test_every_run_and_job_facet_of_the_providers_is_still_there(run):
    for key, stock, ours in run.pairs():
        assert set(stock["run"]["facets"]) <= set(ours["run"]["facets"]), key
        assert set(stock["job"]["facets"]) <= set(ours["job"]["facets"]), key


def test_every_dataset_and_dataset_facet_of_the_providers_is_still_there(run):
    compared = 0
    for key, stock, ours in run.pairs():
        for side in ("inputs", "outputs"):
            by_name = {(each["namespace"], each["name"]): each for each in ours[side]}
            for theirs in stock[side]:
                if theirs["name"].startswith("None."):  # Its name for a MySQL table that does not exist yet.
                    assert any(name.endswith(theirs["name"].removeprefix("None")) for _, name in by_name), key
                    continue
                assert (theirs["namespace"], theirs["name"]) in by_name, key
                assert_keeps_facets(theirs, by_name[theirs["namespace"], theirs["name"]], key)
                compared += 1
    assert compared


def assert_keeps_facets(theirs, ours, key):
    for name, facet in theirs.get("facets", {}).items():
        assert name in ours["facets"], key
        if name == "schema" and ".skips" not in key[0]:
            assert set(columns(theirs)) <= set(columns(ours)), key
        elif name not in {"schema", "columnLineage"}:
            assert ours["facets"][name] == facet, key


@pytest.mark.parametrize("task", ["excluded", "own_lineage"])
def test_an_excluded_task_and_one_with_its_own_methods_are_exactly_the_providers(run, task):
    pairs = [pair for pair in run.pairs() if pair[0][0] == f"{run.database}.{task}"]
    assert len(pairs) == 2
    for _, stock, ours in pairs:
        assert (ours["inputs"], ours["outputs"], ours["job"]) == (stock["inputs"], stock["outputs"], stock["job"])
        added = {"olExtTask"} if task == "own_lineage" else set()  # For the hash of its code.
        assert ours["run"]["facets"].keys() == stock["run"]["facets"].keys() | added


def lower(texts):
    return {text.lower() for text in texts}


def output_named(event, name):
    return dataset(
        [each | {"name": each["name"].lower()} for each in event["outputs"] if "schema" in each["facets"]], name
    )


def test_typed_edges_a_row_count_and_the_declared_outlet(run):
    event = run.event("insert")
    daily = output_named(event, "daily")
    minutes = columns(daily)[1][0]

    assert lower(sources(daily, minutes)) == {"visits.minutes aggregation", "visits.seen group_by"}
    assert "daily" in names(event["outputs"])
    if hooks_record_sql():
        assert daily["outputFacets"]["outputStatistics"]["rowCount"] == 2


def hooks_record_sql():
    from importlib.util import find_spec

    return find_spec("airflow.providers.common.sql.hooks.lineage") is not None


def test_a_subclass_with_a_templated_file(run):
    longest = output_named(run.event("from_file"), "longest")
    assert longest["facets"]["lifecycleStateChange"]["lifecycleStateChange"] == "CREATE"
    count = longest.get("outputFacets", {}).get("outputStatistics", {}).get("rowCount")
    assert count in (2, None), "Snowflake's driver counts the one row of its status report"


def test_each_mapped_instance_has_its_own_input(run):
    events = run.ours.events_of(f"{run.database}.mapped", "COMPLETE")
    assert sorted(names(event["inputs"])[0].lower().rpartition(".")[2] for event in events) == ["daily", "visits"]


def test_a_failed_task_keeps_its_datasets_and_claims_no_count(run):
    daily = output_named(run.event("fails", "FAIL"), "daily")
    assert "columnLineage" in daily["facets"]
    assert "outputStatistics" not in daily["outputFacets"]


def test_a_skipped_task_claims_no_change(run):
    if not run.stock.events_of(f"{run.database}.skips", "COMPLETE"):
        pytest.skip("Airflow 2 tells listeners nothing of a skip")
    event = run.event("skips")
    assert "lifecycleStateChange" not in output_named(event, "daily")["facets"]
    assert event["run"]["facets"]["olExtTask"]["skipped"] is True


def test_our_events_have_no_errors_and_no_dangling_edges(run):
    for (job, *_), _, ours in run.pairs():
        if job.count(".") == 1 and not job.endswith((".excluded", ".own_lineage")):
            assert (errors(ours), dangling_edges(ours)) == ([], set()), job
