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
from tests.support.databases import CONN_ID, described, described_by_stock, hook_to, look_up
from tests.support.needs import need_module

pytestmark = pytest.mark.server

FIELDS = [{"name": "note", "type_name": "STRING", "position": 1}, {"name": "id", "type_name": "INT", "position": 0}]
ANSWERS = {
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


def test_a_schema_in_the_connection_is_not_taken_for_the_urls_scheme(hook_with, monkeypatch):
    monkeypatch.setattr("requests.get", get := mock.Mock())
    databricks_get(hook_with({"schema": "sales"}), "2.1/x", 1)
    assert (get.call_args.args[0].partition(":")[0], get.call_args.kwargs["timeout"]) == ("https", 1)
