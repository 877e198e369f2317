"""Whole events, sent through the provider's own adapter."""

import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
from airflow.providers.openlineage.extractors.base import OperatorLineage
from airflow.providers.openlineage.plugins.adapter import OpenLineageAdapter
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.facet_v2 import error_message_run, output_statistics_output_dataset, sql_job

from airflow_ol_ext.compat import masking, provider
from airflow_ol_ext.events import custom_facet, new_event_time, new_run_id, validate_event
from airflow_ol_ext.extractors import AutoExtractor
from airflow_ol_ext.runtime import entry
from tests.runtime.test_fallback import INSERT, NamedOperator, broken, counted  # noqa: F401
from tests.support.events import columns, dangling_edges, errors, event_at, names, sources
from tests.support.shop import REVENUE, sql_task

pytestmark = pytest.mark.usefixtures("shop")

PERSONAL = f"{INSERT} WHERE orderstatus = 'ada@example.com'"


def answer(sql, **arguments):
    return AutoExtractor(sql_task(sql, **arguments)).extract()


def failure(message):
    return error_message_run.ErrorMessageRunFacet(message, "python")


def test_a_secret_that_airflow_learns_while_the_task_runs_is_masked(send):
    _, masker = masking._maskers()[0]
    masker.add_mask("learnt (late) it's")
    assert "learnt" not in json.dumps(send(answer("SELECT 'learnt (late) it''s'"), oops=failure("learnt (late) it's")))


def test_a_secret_that_is_learnt_between_the_answer_and_the_event_is_masked_in_datasets(send, mask):
    lineage = answer("CREATE TABLE t AS SELECT email AS late_word7 FROM customer")
    assert "late_word7" in repr(lineage.outputs)
    mask("late_word7")
    assert "late_word7" not in json.dumps(send(lineage))


def test_what_is_under_a_key_that_airflow_hides_is_hidden_but_for_columns(send):
    conf = custom_facet("https://example.com/a.json", conf={"keyfile_dict": {"id": "hunter2"}})
    event = send(answer("CREATE TABLE t AS SELECT email AS password FROM customer"), mine=conf)
    assert event["run"]["facets"]["mine"]["conf"] == {"keyfile_dict": {"id": "***"}}
    assert sources(event["outputs"][0], "password") == {"customer.email IDENTITY"}


def test_a_password_that_is_an_everyday_word_leaves_names_alone(send, mask):
    mask("sqlite", "total", "orders")
    event = send(answer(INSERT))
    assert (names(event["inputs"]), names(event["outputs"])) == (["main.orders"], ["main.totals"])
    assert event["inputs"][0]["namespace"].startswith("sqlite://")
    assert "totalprice" in dict(columns(event["inputs"][0]))


def test_a_secret_in_a_name_is_masked_everywhere_alike(send, mask):
    mask("hunter2")
    event = send(answer("CREATE TABLE t AS SELECT a_hunter2 AS b_hunter2 FROM s_hunter2"))
    assert "hunter2" not in json.dumps(event)
    assert sources(event["outputs"][0], "b_***") == {"s_***.a_*** IDENTITY"}
    assert not dangling_edges(event)


def test_a_secret_that_left_the_sql_is_still_found_in_the_error(send):
    event = send(answer("ALTER USER u PASSWORD 'hunter2'"), errorMessage=failure("hunter2 is too short"))
    assert event["run"]["facets"]["errorMessage"]["message"] == "*** is too short"


def test_a_child_event_follows_every_setting(send, configure):
    configure(mask_literals=True, drop_datasets="hr.*", rewrite_namespaces="replica => primary")
    datasets = [InputDataset("replica", "hr.pay"), InputDataset("replica", "shop.orders")]
    event = send(OperatorLineage(datasets, job_facets={"sql": sql_job.SQLJobFacet(PERSONAL)}), "QUERY")
    assert [(each["namespace"], each["name"]) for each in event["inputs"]] == [("primary", "shop.orders")]
    assert event["job"]["facets"]["sql"]["query"].endswith("= '***'")


def test_masking_literals_keeps_the_lines_of_edges(send, configure):
    configure(mask_literals=True)
    assert "Copied unchanged (line 2)" in json.dumps(send(answer(f"SELECT 1;\n{INSERT}")))


def test_a_rewrite_is_applied_once(send, configure):
    configure(rewrite_names=r"(.*) => prod.\1")
    event = send(answer(INSERT))
    assert (names(event["inputs"]), names(event["outputs"])) == (["prod.main.orders"], ["prod.main.totals"])
    assert not dangling_edges(event)


def test_a_dropped_datasets_columns_are_not_named(configure):
    configure(drop_datasets="*.customer", disabled_facets="sql")
    [revenue] = event_at("start", sql_task(REVENUE))["outputs"]
    entries = revenue["facets"]["columnLineage"]["fields"]
    assert entries["name"]["transformationDescription"] == "FILTER: orderstatus; JOIN: custkey"
    assert entries["name"]["transformationType"] == "INDIRECT"


@pytest.mark.parametrize(("rows", "total"), [((1, 2), 3), ((1, None), None), ((None, 2), None), ((1, None, 2), None)])
def test_shards_have_a_count_only_if_each_has_one(send, configure, rows, total):
    configure(rewrite_names=r"hits_\d => hits")
    count = output_statistics_output_dataset.OutputStatisticsOutputDatasetFacet
    shards = [
        OutputDataset("db", f"hits_{number}", outputFacets={"outputStatistics": count(each)} if each else {})
        for number, each in enumerate(rows)
    ]
    [hits] = send(OperatorLineage(outputs=shards))["outputs"]
    assert hits.get("outputFacets", {}).get("outputStatistics", {}).get("rowCount") == total


@pytest.mark.usefixtures("counted")
@pytest.mark.parametrize(
    "fault", ["lineage.facets.job_facets", "runtime.extraction.extract", "runtime.extraction.Builder"]
)
@pytest.mark.parametrize("setting", [{"mask_literals": True}, {"disabled_facets": "sql"}])
def test_the_settings_hold_for_the_providers_answer_after_a_fault(fault, setting, monkeypatch, configure):
    configure(drop_datasets="*.orders", **setting)
    monkeypatch.setattr(f"airflow_ol_ext.{fault}", broken)
    event = event_at("complete", sql_task(PERSONAL, NamedOperator))
    assert (names(event["inputs"]), names(event["outputs"])) == ([], ["main.totals"])
    assert "example.com" not in json.dumps(event)
    assert "main.orders" not in json.dumps(event["outputs"])
    assert "KeyError" in errors(event)[0]


@pytest.mark.parametrize("step", ["renaming.NameRules.apply", "exit.EventScrubber", "exit.trim"])
def test_less_is_sent_if_the_exit_fails(step, send, monkeypatch, configure):
    configure(drop_datasets="hr.*")
    lineage = answer(PERSONAL)
    monkeypatch.setattr(f"airflow_ol_ext.runtime.{step}", broken)
    for event in (send(lineage, errorMessage=failure("hunter2")), send(answer(PERSONAL))):
        assert (event["inputs"], event["outputs"], list(event["job"]["facets"])) == ([], [], ["jobType"])
        assert "hunter2" not in json.dumps(event)
        assert "withheld" in errors(event)[0]
        assert validate_event(event) == []


def test_a_dag_runs_event_and_an_excluded_tasks_are_the_providers(send, configure):
    given = OperatorLineage(job_facets={"sql": sql_job.SQLJobFacet("ALTER USER u PASSWORD 'hunter2'")})
    assert "hunter2" in json.dumps(send(given, "DAG"))
    configure(exclude_tasks="*")
    answer(INSERT)
    assert "hunter2" in json.dumps(send(given))


def send_from_pool(file, task):
    client = OpenLineageClient(config={"transport": {"type": "file", "log_file_path": file, "append": True}})
    run, job = Run(new_run_id(), task.run_facets), Job("prod", "a.b")
    OpenLineageAdapter(client).emit(RunEvent(eventType=RunState.FAIL, eventTime=new_event_time(), run=run, job=job))


def test_the_event_of_a_task_that_is_ended_from_outside(send, tmp_path, monkeypatch):
    with ProcessPoolExecutor(1, get_context("fork"), entry.send_through_exit, [None]) as pool:
        monkeypatch.setattr(provider.listener(), "_executor", pool)
        given = OperatorLineage(run_facets={"errorMessage": failure("postgres://etl:hunter2@db is down")})
        provider.listener().submit_callable(send_from_pool, str(tmp_path / "events"), task=given).result()
    assert "postgres://etl:***@db" in (tmp_path / "events").read_text()


def wide(columns, sources_each=1, filters=0):
    select = ", ".join(" + ".join(f"c{n}_{m}" for m in range(sources_each)) + f" AS c{n}" for n in range(columns))
    return f"CREATE TABLE wide AS SELECT {select} FROM source WHERE " + " AND ".join(
        ["1", *(f"f{number} > 0" for number in range(filters))]
    )


@pytest.mark.parametrize(
    ("sql", "most", "trimmed"),
    [
        (wide(20, filters=10), 100_000, []),
        (wide(28, filters=10), 100_000, ["descriptions"]),
        (wide(45, filters=10), 100_000, ["descriptions", "copies"]),
        (wide(1000, filters=20), 1_000_000, ["copies"]),
        (f"{INSERT} -- " + "é " * 40_000, 100_000, ["descriptions", "sql"]),
        (wide(400, sources_each=20), 1_000_000, ["descriptions", "sql", "steps", "edges", "columns"]),
    ],
    ids=["fits", "descriptions", "copies", "many-copies", "sql", "edges"],
)
def test_the_whole_event_fits_and_says_what_went(sql, most, trimmed, send, configure, monkeypatch):
    monkeypatch.setattr(provider, "execution_timeout", lambda: 120)
    configure(max_event_bytes=most)
    event = send(answer(sql), padding=custom_facet("https://example.com/a.json", text="x" * 15_000))
    assert len(json.dumps(event)) <= most
    assert event["run"]["facets"].get("olExtTask", {}).get("trimmed", []) == trimmed
    assert bool(errors(event)) == ("edges" in trimmed)
    assert event["outputs"][0]["facets"]["columnLineage"]["fields"]
    assert (validate_event(event), dangling_edges(event)) == ([], set())
