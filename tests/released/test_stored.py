"""The files here were written by release 0.1.0. They must open in every later one, so never write them anew."""

import json
from pathlib import Path

import pytest
from airflow.models import BaseOperator
from openlineage.client.generated.sql_job import SQLJobFacet

from airflow_ol_ext.cli.main import main
from airflow_ol_ext.mixins import LineageMixin
from airflow_ol_ext.mixins._saving import as_text, from_text
from airflow_ol_ext.operators.description import add_steps
from airflow_ol_ext.testing import assert_snapshot, lineage_of
from tests.support.shop import sql_task

HERE = Path(__file__).parent
CONNECTIONS = {"pg": "postgres://db:5432/shop"}


class Resumed(LineageMixin, BaseOperator):
    def execute(self, context):
        add_steps(self.lineage, from_text((HERE / "recording.json").read_text(), try_number=1))


def test_a_deferred_tasks_recording():
    lineage = lineage_of(Resumed(task_id="t"), connections=CONNECTIONS, execute=True, allow_errors=True)
    lineage.assert_edges("""
        orders.id -> out.csv.key TRANSFORMATION masked
        archive.public.recent.id -> archive.public.old.id IDENTITY
        orders.price -> totals.sum AGGREGATION
    """)
    assert lineage.output_facets("out.csv")["outputStatistics"]["size"] == 9
    assert (lineage.run_facets["batch"]["number"], lineage.errors) == (7, ["one file was skipped"])


def test_a_recording_is_still_written_in_that_format(monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_PG", CONNECTIONS["pg"])
    text = (HERE / "recording.json").read_text()
    assert json.loads(as_text(from_text(text, 1), 1)) == json.loads(text)


def test_a_dump(capsys):
    assert main(["sql", str(HERE / "dump.json"), "--format", "json"]) == 0
    edges = json.loads(capsys.readouterr().out)["columns"]
    assert {"{source}.{field} -> {target}.{column}".format(**edge) for edge in edges} == {
        "main.customer.custkey -> main.totals.custkey",
        "main.customer.name -> main.totals.total",
        "main.customer.email -> main.totals.note",
    }


def test_a_snapshot(monkeypatch):
    if not hasattr(SQLJobFacet(""), "dialect"):
        pytest.skip("the snapshot has facets that this client lacks")
    monkeypatch.delenv("OL_EXT_UPDATE_SNAPSHOTS", raising=False)
    task = sql_task("INSERT INTO totals SELECT sum(price) FROM orders WHERE id > 0", conn_id="pg")
    schemas = {"pg": {"orders": {"id": "int4", "price": "numeric"}, "totals": {"total": "numeric"}}}
    assert_snapshot(lineage_of(task, connections=CONNECTIONS, schemas=schemas), HERE / "snapshot.json")
