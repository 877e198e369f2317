import json

import airflow  # noqa: F401 - its first import replaces the handler that caplog adds
import pytest

from airflow_ol_ext import settings
from tests.support.events import columns, dangling_edges, errors, event_at, names, sources
from tests.support.shop import REVENUE, sql_task

pytestmark = pytest.mark.usefixtures("shop")


@pytest.mark.parametrize(
    ("setting", "text", "default"),
    [
        (settings.copy_dataset_edges, "maybe", True),
        (settings.max_event_bytes, "1 mile", 1_000_000),
        (settings.max_event_bytes, "0", 1_000_000),
        (settings.deadline, "nan", None),
        (settings.deadline, "soon", None),
        (settings.rewrite_names, "a -> b", []),
        (settings.rewrite_names, "a( => b", []),
        (settings.rewrite_names, r"a => \1", []),
    ],
)
def test_a_bad_value_names_itself_and_the_default_is_used(setting, text, default, configure, caplog):
    configure(**{setting.key: text})
    assert setting() == default
    assert f"[ol_ext] {setting.key} is ignored" in caplog.text


def test_airflow_knows_every_setting():
    from airflow.providers_manager import ProvidersManager

    [section] = [config for name, config in ProvidersManager().provider_configs if name == "airflow-ol-ext"]
    assert list(section["ol_ext"]["options"]) == [setting.key for setting in settings.ALL]


def test_the_manual_has_every_setting(pytestconfig):
    page = (pytestconfig.rootpath / "docs/reference/settings.md").read_text()
    for setting in settings.ALL:
        default = f"`{setting.default}`" if setting.default else ""
        assert f"| `{setting.key}` | {default} | {setting.help} |" in page


def test_dropped_datasets_take_their_edges_along(configure):
    configure(drop_datasets="*.customer")
    event = event_at("start", sql_task(REVENUE))
    assert names(event["inputs"]) == ["main.orders"]
    assert sources(event["outputs"][0]) == {"orders.custkey JOIN", "orders.orderstatus FILTER"}


def test_rewrites_apply_to_edges_and_fold_shards_into_one(configure):
    configure(rewrite_namespaces="sqlite://.* => sqlite://primary", rewrite_names=r"(.*)_\d{4} => \1")
    sql = "CREATE TABLE sums_2026 AS SELECT a FROM hits_2025 UNION ALL SELECT b FROM hits_2026"
    event = event_at("complete", sql_task(sql))

    [hits], [sums] = event["inputs"], event["outputs"]
    assert (hits["namespace"], hits["name"], sums["name"]) == ("sqlite://primary", "main.hits", "main.sums")
    assert hits["facets"]["dataSource"]["uri"] == "sqlite://primary"
    assert sources(sums, "a") == {"hits.a IDENTITY", "hits.b IDENTITY"}
    assert "lifecycleStateChange" not in sums["facets"], "one new shard does not create the table"
    assert not dangling_edges(event)


def test_single_facets_can_be_switched_off(configure):
    configure(disabled_facets="sql; dataSource; datasetType; lifecycleStateChange")
    event = event_at("complete", sql_task(REVENUE))
    assert set(event["outputs"][0]["facets"]) == {"schema", "columnLineage"}
    assert event["job"]["facets"] == {}


def test_copying_can_be_switched_off(configure):
    configure(copy_dataset_edges="False")
    [revenue] = event_at("start", sql_task(REVENUE))["outputs"]
    assert sources(revenue, "total") == {"orders.totalprice AGGREGATION"}
    assert len(sources(revenue)) == 4


def test_long_sql_is_cut_to_fit_and_says_so(configure):
    configure(max_event_bytes=50_000)
    event = event_at("start", sql_task("INSERT INTO totals VALUES " + ",\n".join(["(1, 2, 'three')"] * 9000)))
    assert len(json.dumps(event)) < 50_000
    assert event["job"]["facets"]["sql"]["query"].endswith("max_event_bytes.")
    assert (names(event["outputs"]), len(columns(event["outputs"][0]))) == (["main.totals"], 3)


def test_every_literal_can_be_masked(configure):
    configure(mask_literals="true")
    event = event_at("start", sql_task("DELETE FROM customer WHERE email = 'one@example.com' OR custkey = 4711"))
    assert "example.com" not in json.dumps(event["job"])
    assert "4711" not in event["job"]["facets"]["sql"]["query"]


def test_the_catalog_can_be_left_alone(configure, shop):
    configure(look_up_catalog="false")
    shop.write_text("Any look-up would fail on this. " * 100)
    event = event_at("start", sql_task(REVENUE))
    assert (names(event["outputs"]), errors(event)) == (["main.revenue"], [])


def test_a_dump_that_cannot_be_written_costs_no_lineage(configure, shop):
    configure(dump_folder=shop / "under-a-file")
    event = event_at("start", sql_task(REVENUE))
    assert names(event["outputs"]) == ["main.revenue"]
    assert "dump_folder" in errors(event)[0]


def test_an_excluded_task_gets_nothing_of_ours(configure):
    configure(exclude_connections="shop")
    empty = {"inputs": [], "outputs": [], "run": {"facets": {}}, "job": {"facets": {}}}
    assert event_at("complete", sql_task(REVENUE)) == empty
