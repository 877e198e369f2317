import dataclasses
import json
import subprocess
import sys

import pytest

from airflow_ol_ext.sql import Dataset, Output, analyze
from airflow_ol_ext.sql._catalog import Defaults, KnownTable
from airflow_ol_ext.sql._parsing.parse import parse
from airflow_ol_ext.sql._queries import clauses
from airflow_ol_ext.sql._resolve import resolve
from tests.sql.cases import render


class SearchPathCatalog:
    """Like a live one: it finds a short name along its own path, and answers with the full one."""

    def __init__(self, *tables):
        self.tables = tables

    def find(self, name):
        return next((table for table in self.tables if table.parts[-len(name.parts) :] == name.parts), None)


def test_to_dict():
    sql = "CREATE TABLE mart.totals AS\nSELECT SUM(price) AS total FROM shop.orders WHERE status = 1;\nSELECT * FROM u"
    edge = {"target": "mart.totals", "source": "shop.orders", "masking": False}
    assert json.loads(json.dumps(analyze(sql).to_dict())) == {
        "inputs": ["shop.orders", "u"],
        "outputs": ["mart.totals"],
        "columns": [
            {**edge, "column": None, "field": "status", "type": "INDIRECT", "subtype": "FILTER"},
            {**edge, "column": "total", "field": "price", "type": "DIRECT", "subtype": "AGGREGATION"},
        ],
        "statements": [
            {
                "index": 0,
                "line": 1,
                "runs": True,
                "outputs": [{"name": "mart.totals", "columns": ["total"], "lifecycle": "CREATE"}],
            },
            {"index": 1, "line": 3, "runs": True, "outputs": []},
        ],
        "unresolved": [{"statement": 1, "reference": "*", "message": "the columns of u are not known"}],
        "errors": [],
    }


def test_results_are_frozen_values():
    lineage = analyze("INSERT INTO x SELECT a FROM t")
    assert {lineage} == {analyze(["INSERT INTO x SELECT a FROM t"])}
    with pytest.raises(dataclasses.FrozenInstanceError):
        lineage.errors = ()


def test_the_package_and_its_result_types_load_without_sqlglot():
    code = "import sys, airflow_ol_ext.sql._catalog, airflow_ol_ext.sql._quirks; sys.exit('sqlglot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("schema", [{"t": "a"}, {"t": None}, {"t": [1]}, {1: ["a"]}, ["t"]])
def test_a_schema_of_the_wrong_shape_is_refused(schema):
    with pytest.raises(TypeError, match="maps table names to lists of column names"):
        analyze("SELECT a FROM t", schema=schema)


def test_outputs_say_what_an_event_needs():
    sql = (
        'CREATE TABLE "a.b".t (id int, note varchar(5)); INSERT INTO "a.b".t (id) VALUES (1); ALTER TABLE u RENAME TO w'
    )
    created, inserted, renamed = (statement.outputs for statement in analyze(sql, "postgres").statements)
    table = Dataset(("a.b", "t"))
    assert created == (Output(table, ("id", "note"), True, (("id", "INT"), ("note", "VARCHAR(5)")), "CREATE"),)
    assert inserted == (Output(table, ("id",), complete=False),)
    assert renamed == (Output(Dataset(("w",)), lifecycle="RENAME", previous=Dataset(("u",))),)


def test_kinds_of_datasets_and_statements():
    lineage = analyze("CREATE VIEW v AS SELECT a FROM t; COPY (SELECT a FROM v) TO 'out.csv'; DELETE FROM t", "duckdb")
    assert {each.name: each.kind for each in lineage.outputs} == {"v": "view", "out.csv": "location", "t": "table"}
    assert [statement.kind for statement in lineage.statements] == ["create", "insert", "delete"]


def test_a_bare_select_lists_its_columns_and_marks_distinct_keys():
    first, second = analyze("SELECT DISTINCT b, 1 AS one FROM t GROUP BY c;\nSELECT a, * FROM t").statements
    assert (first.result, first.result_complete) == (("b", "one"), True)
    assert (second.result, second.result_complete) == (("a",), False)
    assert {edge.field: edge.distinct_key for edge in first.edges if edge.column is None} == {"b": True, "c": False}
    assert [(edge.statement, edge.line) for edge in second.edges] == [(1, 2)]


def test_a_catalog_settles_names_and_defaults_complete_the_others():
    catalog = SearchPathCatalog(KnownTable(("db", "sales", "orders"), ("id", "Price")))
    script = parse('INSERT INTO x SELECT o.id, p."Price" FROM orders o, sales.orders p, raw.other', "postgres")
    assert render(resolve(script, catalog, Defaults("db", "public"))).splitlines() == [
        "reads db.raw.other, db.sales.orders",
        "writes db.public.x(id, Price)",
        "db.public.x.Price <- db.sales.orders.Price IDENTITY",
        "db.public.x.id <- db.sales.orders.id IDENTITY",
    ]


def test_a_created_table_goes_to_the_default_schema_and_hides_one_further_along_the_path():
    catalog = SearchPathCatalog(KnownTable(("db", "later", "t"), ("old",)))
    script = parse("CREATE TABLE t AS SELECT old AS new FROM t; SELECT * FROM t", "postgres")
    assert render(resolve(script, catalog, Defaults("db", "first"))).splitlines()[-2:] == [
        "result.new <- db.first.t.new IDENTITY",
        "db.first.t.new <- db.later.t.old IDENTITY",
    ]


def test_hidden_and_generated_columns_take_no_position():
    catalog = SearchPathCatalog(
        KnownTable(("x",), ("id", "a", "b"), generated=frozenset({"id"})),
        KnownTable(("t",), ("secret", "p"), hidden=frozenset({"secret"})),
    )
    lineage = resolve(parse("INSERT INTO x SELECT *, secret FROM t", "mysql"), catalog)
    assert [(edge.column, edge.field) for edge in lineage.edges] == [("a", "p"), ("b", "secret")]


def test_a_procedure_s_body_can_be_left_out_and_changes_nothing_around_it():
    sql = "SELECT a INTO w FROM t\nGO\nCREATE PROCEDURE p AS BEGIN DROP TABLE w; EXEC other END"
    lineage = resolve(parse(sql, "tsql"), only_running=True)
    assert render(lineage) == "reads t\nwrites w(a) CREATE\nw.a <- t.a IDENTITY"
    assert "writes w(a) CREATE" in render(analyze(sql, "tsql"))


def test_an_internal_fault_costs_one_statement_and_quotes_nothing(monkeypatch):
    def faulty(node, scope):
        if node.args.get("where"):
            raise KeyError("hunter2")

    monkeypatch.setattr(clauses, "filter_rows", faulty)
    lineage = analyze("SELECT a FROM t WHERE b = 'hunter2'; SELECT c FROM u")
    assert [(error.statement, "KeyError" in error.message) for error in lineage.errors] == [(0, True)]
    assert [dataset.name for dataset in lineage.inputs] == ["u"]
    assert "hunter2" not in repr(lineage)


def test_a_catalog_that_fails_costs_only_the_statements_that_need_it():
    class Failing:
        def find(self, name):
            if name.parts == ("t",):
                raise OSError

    lineage = resolve(parse("CREATE TABLE t (a int); SELECT b FROM u", None), Failing())
    assert [error.statement for error in lineage.errors] == [0]
    assert [dataset.name for dataset in lineage.inputs] == ["u"]


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("postgres", "SELECT * FROM dblink('password=hunter2', 'select 1') AS r(a int)"),
        ("snowflake", "SELECT a FROM IDENTIFIER('password hunter2')"),
        ("clickhouse", "SELECT * FROM mysql('host', 'db', 't', 'user', 'hunter2')"),
        ("duckdb", "SELECT COLUMNS('(hunter2') FROM t"),
        ("mysql", "SELECT 'hunter2', * FROM t"),
    ],
)
def test_no_message_quotes_a_string(dialect, sql):
    lineage = analyze(sql, dialect)
    assert lineage.unresolved
    assert "hunter2" not in repr(lineage).lower()
