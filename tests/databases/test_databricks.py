"""The provider's real hook, and a server on loopback that answers as Unity Catalog's API is documented to."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

import pytest

from airflow_ol_ext.compat.connections import databricks_get
from airflow_ol_ext.databases.live import catalog_of
from airflow_ol_ext.databases.services import databricks_catalog
from devstack.servers.process import HOST
from tests.support.databases import CONN_ID, definitions, described, described_by_stock, hook_to, look_up, texts, whole
from tests.support.needs import need_module

pytestmark = pytest.mark.server

FIELDS = [{"name": "note", "type_name": "STRING", "position": 1}, {"name": "id", "type_name": "INT", "position": 0}]
DOUBLED = {"name": "b", "type_json": json.dumps({"metadata": {"delta.generationExpression": "id * 2"}})}
VIEW = {"name": "v", "table_type": "VIEW", "columns": FIELDS, "view_definition": "SELECT id, note FROM t"}
FUNCTION = {"name": "tax", "routine_body": "SQL", "routine_definition": "net * 2", "full_data_type": "INT"}
FUNCTION["input_params"] = {"parameters": [{"name": "net", "type_text": "int", "parameter_default": "0"}]}
IN_EU = "catalog_name=sales&schema_name=eu&max_results=0"
ANSWERS = {
    "schemas?catalog_name=sales&max_results=0": (200, {"schemas": [{"name": "eu"}, {"name": "information_schema"}]}),
    f"tables?{IN_EU}": (200, {"tables": [VIEW], "next_page_token": "2"}),
    f"tables?{IN_EU}&page_token=2": (200, {"tables": [{"name": "t", "columns": [DOUBLED]}]}),
    f"functions?{IN_EU}": (200, {"functions": [FUNCTION]}),
    "functions/main.default.tax": (200, {**FUNCTION, "routine_body": "EXTERNAL", "external_language": "Python"}),
    "functions/main.default.secret": (403, {"error_code": "PERMISSION_DENIED"}),
    "current-metastore-assignment": (200, {"default_catalog_name": "main"}),
    "tables/main.default.orders": (200, {"table_type": "MANAGED", "columns": FIELDS}),
    "tables/sales.eu.orders": (200, {"table_type": "VIEW", "columns": FIELDS}),
    "tables/main.default.secret": (403, {"error_code": "PERMISSION_DENIED"}),
    "tables/main.default.broken": (503, {}),
}


class UnityCatalog(BaseHTTPRequestHandler):
    def do_GET(self):
        asked = self.path.removeprefix("/api/2.1/unity-catalog/")
        self.server.asked.append(asked)
        status, body = ANSWERS.get(asked, (404, {"error_code": "TABLE_DOES_NOT_EXIST"}))
        self.send_response(status if self.headers["Authorization"] == "Bearer token" else 401)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def workspace():
    with ThreadingHTTPServer((HOST, 0), UnityCatalog) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def hook_with(workspace, monkeypatch):
    hooks = need_module("airflow.providers.databricks.hooks.databricks_sql")
    monkeypatch.setattr("databricks.sql.connect", mock.Mock(side_effect=AssertionError("this wakes the warehouse")))

    def make(fields=None, **arguments):
        place = {"host": HOST, "port": workspace.server_port, "schema": "http", "password": "token"}
        hook_to(monkeypatch, {"conn_type": "databricks", **place, **(fields or {})})
        return hooks.DatabricksSqlHook(CONN_ID, http_path="/sql", **arguments)

    return make


def test_names_are_stocks_and_take_one_request_a_table(hook_with, workspace):
    hook = hook_with(catalog="main")
    [name] = described_by_stock(hook, "SELECT * FROM orders", connect=False)
    ours = described(catalog_of(hook), "SELECT * FROM orders, missing, hive_metastore.old.t")
    assert ours == {name: [("id", "INT"), ("note", "STRING")]}
    assert sorted(workspace.asked) == ["tables/main.default.missing", "tables/main.default.orders"]


def test_the_workspaces_default_catalog(hook_with):
    assert look_up(catalog_of(hook_with()), "SELECT * FROM orders").table(["orders"]).parts[0] == "main"


def test_the_statements_api_has_the_same_names(hook_with):
    expected = described(catalog_of(hook_with()), "SELECT * FROM orders")
    hook = need_module("airflow.providers.databricks.hooks.databricks").DatabricksHook(CONN_ID)
    assert described(databricks_catalog(hook), "SELECT * FROM orders") == expected != {}


def test_the_extras_beat_the_hooks_arguments_with_no_look_up(hook_with):
    catalog = catalog_of(hook_with({"extra": {"catalog": "Sales", "schema": "eu"}}, catalog="main"))
    assert catalog.database.dataset_name(["orders"]).name == "sales.eu.orders"
    assert look_up(catalog, "SELECT * FROM orders").table(["orders"]).is_view


def test_an_error_costs_one_table_and_is_not_retried(hook_with, workspace):
    hook = hook_with(catalog="main")
    before, catalog = dict(vars(hook)), catalog_of(hook)
    assert len(described(catalog, "SELECT * FROM orders, secret, broken")) == 1
    assert ({path.table for path in catalog.failures}, len(workspace.asked)) == ({"secret", "broken"}, 3)
    assert vars(hook) == before


def test_a_whole_catalog_page_by_page(hook_with):
    snapshot = whole(catalog_of(hook_with(catalog="sales")))
    assert definitions(snapshot) == {"v": "CREATE VIEW `eu`.`v` (`id`, `note`) AS SELECT id, note FROM t"}
    assert snapshot.table(["eu", "t"]).computed == (("b", "id * 2"),)
    assert texts(snapshot.routines) == [
        ("tax", "CREATE FUNCTION `sales`.`eu`.`tax`(`net` int DEFAULT 0) RETURNS INT RETURN net * 2")
    ]


def test_a_function_that_cannot_be_read_is_named_and_a_built_in_is_not(hook_with):
    secret, tax = look_up(catalog_of(hook_with(catalog="main")), routines=["tax", "secret", "mask"]).routines[::-1]
    assert ("403" in secret.problem, tax.problem) == (True, "it is written in Python")


def test_a_schema_in_the_connection_is_not_taken_for_the_urls_scheme(hook_with, monkeypatch):
    monkeypatch.setattr("requests.get", get := mock.Mock())
    databricks_get(hook_with({"schema": "sales"}), "2.1/x", 1)
    assert (get.call_args.args[0].partition(":")[0], get.call_args.kwargs["timeout"]) == ("https", 1)
