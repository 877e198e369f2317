"""Every example DAG, under a real scheduler."""

from collections import Counter, defaultdict

import pytest

from airflow_ol_ext.events import validate_event
from devstack.running import unended_runs
from tests.support.dags import EXAMPLES
from tests.support.demo import DOCUMENTED_EDGES, edges_of
from tests.support.needs import reference_data
from tests.support.spec import Spec

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def example_ids(stack, stack_run):
    files = {file.name for file in EXAMPLES.glob("*.py")}
    rows = stack.metadata.run("SELECT dag_id, fileloc FROM dag")
    return {dag_id for dag_id, file in rows if file.rpartition("/")[2] in files}


@pytest.fixture(scope="module")
def example_ends(stack_run, example_ids):
    """The tasks' own COMPLETE events. The child events for single queries are the provider's work."""
    tasks = [event for event in stack_run.events if event["job"]["facets"]["jobType"]["jobType"] == "TASK"]
    ends = [event for event in tasks if event["eventType"] == "COMPLETE" and _dag_of(event) in example_ids]
    assert ends
    return ends


def test_every_file_is_imported(stack):
    assert stack.import_errors() == {}


def test_every_example_succeeds(stack, example_ids):
    states = dict(stack.metadata.run("SELECT dag_id, state FROM dag_run"))
    assert {dag_id: states.get(dag_id) for dag_id in example_ids} == dict.fromkeys(example_ids, "success")


def test_every_task_of_every_example_reports_its_start_and_its_end(stack_run, example_ids):
    succeeded = [name for name, state in stack_run.states.items() if state == "success"]
    instances = Counter(name.partition("[")[0] for name in succeeded if name.partition(".")[0] in example_ids)
    assert instances
    for job, count in instances.items():
        started = {event["run"]["runId"] for event in stack_run.events_of(job, "START")}
        completed = {event["run"]["runId"] for event in stack_run.events_of(job, "COMPLETE")}
        assert len(started & completed) == count, job
    assert unended_runs([event for event in stack_run.events if _dag_of(event) in example_ids]) == set()


def test_no_example_has_an_extraction_error(example_ends):
    errors = {event["job"]["name"]: event["run"]["facets"].get("extractionError") for event in example_ends}
    assert {job: error for job, error in errors.items() if error} == {}


def test_the_demo_has_the_documented_edges_on_postgresql(stack_run):
    assert edges_of(stack_run.events, "customer_revenue.build_revenue") == DOCUMENTED_EDGES


def test_every_event_is_valid(stack_run):
    faults = [(event["job"]["name"], fault) for event in stack_run.events for fault in validate_event(event)]
    assert [(job, str(fault)) for job, fault in faults if fault.severity == "error"] == []


def test_every_event_and_standard_facet_fits_the_openlineage_schemas(stack_run):
    spec = Spec(reference_data("openlineage-spec"))
    is_run_event = spec.judge(f"{spec.core['$id']}#/$defs/RunEvent")
    judges = defaultdict(list)
    for home, key, url in spec.standard_facets():
        judges[home, key].append(spec.judge(url))
    checked = set()
    for event in stack_run.events:
        assert is_run_event(event), event
        for home, facets in _facet_maps(event):
            for key in (key for key in facets if (home, key) in judges):
                assert any(fits(facets[key]) for fits in judges[home, key]), (event["job"]["name"], facets[key])
                checked.add(key)
    assert {"columnLineage", "schema", "dataSource", "sql"} <= checked


def test_no_edge_of_an_example_would_be_dropped_by_a_backend(example_ends):
    assert [(event["job"]["name"], str(fault)) for event in example_ends for fault in validate_event(event)] == []


def _dag_of(event):
    return event["job"]["name"].partition(".")[0]


def _facet_maps(event):
    yield "run", event["run"].get("facets", {})
    yield "job", event["job"].get("facets", {})
    for dataset in event["inputs"] + event["outputs"]:
        yield "dataset", dataset.get("facets", {})
        yield "input", dataset.get("inputFacets", {})
        yield "output", dataset.get("outputFacets", {})
