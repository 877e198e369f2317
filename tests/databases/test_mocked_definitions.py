"""Definitions from databases that cannot run here. The answers are made up, after the vendors' manuals."""

import base64
import json
import re
from types import SimpleNamespace
from unittest import mock

import pytest
import sqlglot

from airflow_ol_ext.databases import services
from airflow_ol_ext.databases.live import catalog_of
from tests.databases.test_mocked import answering, hook_of
from tests.support.databases import definitions, hook_to, look_up, texts, whole
from tests.support.needs import need_module

pytestmark = pytest.mark.server


def column(path, kind=""):
    return (*path, "a", 1, "int", kind, "", "")


def source(path, kind, text="", name="", schemas="", problem=""):
    return (*path, name, 0, schemas, problem, kind, text)


def sent(cursor, dialect):
    """The statements but for settings. Each query must parse."""
    every = [re.sub(r"^{fn \w+\(\d+\)}", "", call.args[0]) for call in cursor.execute.call_args_list]
    assert all(isinstance(sqlglot.parse_one(sql, dialect), sqlglot.exp.Query) for sql in every if sql[:6] == "SELECT")
    return [sql for sql in every if not sql.startswith("SET ")]


def test_sql_server_gives_all_in_one_statement(monkeypatch):
    hook, view, table = hook_of(monkeypatch, "tsql"), ("Shop", "dbo", "V"), ("Shop", "dbo", "T")
    text = "/* made by a tool */ -- AS\ncreate view V as select a from T"
    rows = [
        *(column(view, "VIEW"), source(view, "view", text, schemas="dbo, dbo"), column(table)),
        *(source(table, "trigger", name="Hid", problem="it is encrypted"), source(table, "computed", "([a]*2)", "b")),
        source(("Shop", "dbo", "Old"), "synonym", "CREATE SYNONYM [Old] FOR [Far].[dbo].[T]"),
        source(("Shop", "dbo", "Fill"), "routine", "CREATE PROC Fill AS RETURN", schemas="etl, dbo"),
    ]
    cursor = answering(monkeypatch, hook, rows)
    snapshot = look_up(catalog_of(hook), "SELECT * FROM v, t, old", ["fill"])
    assert snapshot.table(["v"]).definition == (view, "view", text, "", ("dbo",))
    assert (snapshot.table(["old"]).columns, snapshot.table(["old"]).definition.kind) == ((), "synonym")
    assert texts(snapshot.table(["t"]).triggers) == [("Hid", "it is encrypted")]
    assert (snapshot.table(["t"]).computed, snapshot.routines[0].schemas) == ((("b", "([a]*2)"),), ("etl", "dbo"))
    assert len(sent(cursor, "tsql")) == 2


def test_oracles_long_texts_and_a_packages_lines(monkeypatch):
    hook = hook_of(monkeypatch, "oracle")
    view, table, package = (("", "SHOP", name) for name in ("V", "T", "ETL"))
    listed = [column(view, "VIEW"), column(table), source(table, "trigger", name="G"), source(package, "routine")]
    lines = [("SHOP", "ETL", None, "CREATE ", "PACKAGE BODY etl AS\n"), ("SHOP", "ETL", None, None, "END;")]
    trigger = ("SHOP", "T", "G", "CREATE TRIGGER ", "g AFTER INSERT ON t", " ", None, None, None, "BEGIN NULL; END;")
    cursor = answering(monkeypatch, hook, listed, lines, [trigger], [("SHOP", "V", None, "select a from t")])
    snapshot = look_up(catalog_of(hook), "SELECT * FROM v, t", ["ETL.FILL", "HR.PAY.RUN"])
    assert definitions(snapshot) == {"V": 'CREATE VIEW "SHOP"."V" ("a") AS select a from t'}
    assert texts(snapshot.table(["T"]).triggers) == [("G", "CREATE TRIGGER g AFTER INSERT ON t BEGIN NULL; END;")]
    assert texts(snapshot.routines) == [("ETL", "CREATE PACKAGE BODY etl AS END;")]
    assert (
        "owner IN ('ETL', 'HR', 'PAY', 'SHOP') AND object_name IN ('ETL', 'FILL', 'PAY', 'RUN')"
        in (sent(cursor, "oracle")[1])
    )


def test_teradata_shows_a_long_view_in_pieces(monkeypatch):
    hook = hook_of(monkeypatch, "teradata")
    cursor = answering(
        monkeypatch, hook, [column(("", "Shop", "V"), "VIEW")], [("REPLACE VIEW V -- c\rAS SE",), ("L 1",)]
    )
    assert look_up(catalog_of(hook), "SELECT * FROM v").table(["v"]).definition.sql == "REPLACE VIEW V -- c\nAS SEL 1"
    assert sent(cursor, "teradata")[1:] == ['SHOW VIEW "Shop"."V"']


def test_redshifts_views_and_procedures(monkeypatch):
    hook, view = hook_of(monkeypatch, "redshift"), ("shop", "mart", "v")
    listed = [source(("", "public", "fill"), "routine", name="integer")]
    text = [("mart", "v", "", "create materialized view mart.v as select a from t;")]
    cursor = answering(monkeypatch, hook, [column(view, "VIEW")], listed, RuntimeError("must be owner"), text)
    snapshot = look_up(catalog_of(hook), "SELECT * FROM mart.v", ["fill"])
    assert snapshot.table(view).definition == (view, "materialized view", text[0][3], "", ("public",))
    assert texts(snapshot.routines) == [("fill", "the look-up failed: must be owner")]
    assert 'SHOW PROCEDURE "public"."fill"(integer)' in sent(cursor, "redshift")


@pytest.mark.parametrize("dialect", ["tsql", "oracle", "teradata", "clickhouse"])
def test_a_richer_query_that_fails_costs_no_columns(monkeypatch, dialect):
    hook = hook_of(monkeypatch, dialect)
    answering(
        monkeypatch, hook, RuntimeError("Invalid object name 'x'\nat line 1"), [column(("", "s", "t"), "VIEW")], []
    )
    [table] = look_up(catalog_of(hook), "SELECT * FROM s.t").tables.values()
    assert (len(table.columns), texts(table.triggers)) == (1, [("*", "the look-up failed: Invalid object name 'x'")])
    assert table.definition.problem


def test_hive_says_what_is_a_view_as_it_describes_it(monkeypatch):
    hook = hook_to(monkeypatch, {"conn_type": "hiveserver2", "host": "hive"})
    described = [("# col_name", "data_type", "comment"), ("", None, None), ("a", "int", "")]
    described += [("# Detailed Table Information", None, None), ("Table Type:   ", "VIRTUAL_VIEW  ", None)]
    shown = [("CREATE VIEW `v` AS SELECT `t`.`a`",), ("FROM `default`.`t`",)]
    answering(monkeypatch, hook, [("default",), ("sys",)], [("v",)], described, shown)
    snapshot = whole(catalog_of(hook))
    assert definitions(snapshot) == {"v": "CREATE VIEW `v` AS SELECT `t`.`a` FROM `default`.`t`"}
    assert snapshot.table(["v"]).columns == (("a", "int", None),)


def test_snowflakes_dynamic_tables_secure_views_and_routines(monkeypatch):
    field = {"column_name": "A", "data_type": '{"type": "TEXT"}', "comment": "", "kind": "COLUMN"}
    dynamic = "create or replace dynamic table D target_lag = '1 hour' warehouse = W as select a from t"
    told = {"signature": "(N NUMBER, S VARCHAR)", "returns": "DATE", "language": "SQL", "execute as": "CALLER"}
    listed = {"name": "P", "is_builtin": "N", "arguments": "P(NUMBER, DEFAULT VARCHAR) RETURN DATE"}
    answers = {
        "SELECT": [{"db": "SHOP", "nsp": "PUBLIC"}],
        "SHOW SCHEMAS": [{"name": "PUBLIC"}, {"name": "INFORMATION_SCHEMA"}],
        "SHOW COLUMNS": [
            *({**field, "table_name": name} for name in "DV"),
            {**field, "table_name": "T", "kind": "VIRTUAL_COLUMN", "expression": "VALUE:a"},
        ],
        "SHOW OBJECTS": [
            {"name": name, "kind": kind, "is_dynamic": flag}
            for name, kind, flag in [("D", "TABLE", "Y"), ("V", "VIEW", "N"), ("T", "TABLE", "N")]
        ],
        "SHOW DYNAMIC TABLES": [{"name": "D", "text": dynamic}],
        "SHOW VIEWS": [{"name": "V", "text": ""}],
        "SHOW USER FUNCTIONS": [],
        "SHOW PROCEDURES": [{**listed, "min_num_arguments": 1}, {"name": "SYSTEM$X", "is_builtin": "Y"}],
        'DESCRIBE PROCEDURE "SHOP"."PUBLIC"."P"(NUMBER, VARCHAR)': [
            {"property": name, "value": value} for name, value in {**told, "body": "BEGIN RETURN '$$'; END"}.items()
        ],
    }
    cursor = mock.Mock()

    def execute(sql, timeout):
        [rows] = [rows for start, rows in answers.items() if sql.startswith(start)]
        cursor.description = [(name,) for name in dict.fromkeys(name for row in rows for name in row)]
        cursor.fetchall.return_value = [[row.get(name) for (name,) in cursor.description] for row in rows]

    cursor.execute = execute
    hook = hook_to(monkeypatch, {"conn_type": "snowflake", "extra": {"account": "acme-eu", "database": "shop"}})
    monkeypatch.setattr(type(hook), "get_conn", lambda _: mock.Mock(cursor=lambda: cursor))
    snapshot = whole(catalog := catalog_of(hook))
    assert (definitions(snapshot), catalog.failures) == ({"D": dynamic, "V": "this user may not read its text"}, {})
    assert (snapshot.table(["D"]).definition.kind, snapshot.table(["T"]).computed) == (
        "materialized view",
        (("A", "VALUE:a"),),
    )
    [routine] = snapshot.routines
    assert (routine.sql, routine.schemas) == (
        """CREATE PROCEDURE "SHOP"."PUBLIC"."P"(N NUMBER, S VARCHAR DEFAULT NULL) RETURNS DATE LANGUAGE SQL"""
        " AS 'BEGIN RETURN ''$$''; END'",
        (),
    )


def test_bigquerys_views_and_routines():
    bigquery = need_module("google.cloud.bigquery")
    view = bigquery.Table("p.shop.v", [bigquery.SchemaField("a", "INTEGER")])
    view.view_query, view._properties["type"] = "SELECT a FROM shop.t", "VIEW"
    ids = {"name": "ids", "dataType": {"typeKind": "ARRAY", "arrayElementType": {"typeKind": "INT64"}}}
    routines = {
        "f": ("SCALAR_FUNCTION", [{"name": "x", "argumentKind": "ANY_TYPE"}], "x + 1"),
        "rows": ("TABLE_VALUED_FUNCTION", [ids], "SELECT a FROM shop.t"),
        "fill": ("PROCEDURE", [{**ids, "mode": "OUT"}], "BEGIN SELECT 1; END"),
    }

    def get_routine(name, **_):
        resource = dict(zip(["routineType", "arguments", "definitionBody"], routines[name[7:]], strict=True))
        reference = bigquery.RoutineReference.from_string(name).to_api_repr()
        return bigquery.Routine.from_api_repr({**resource, "routineReference": reference})

    service = SimpleNamespace(
        list_datasets=lambda: [bigquery.DatasetReference("p", "shop")],
        list_tables=lambda _: [view],
        list_routines=lambda _: [get_routine(f"p.shop.{name}") for name in routines],
        get_table=lambda *_, **__: view,
        get_routine=get_routine,
    )
    snapshot = whole(services.bigquery_catalog(SimpleNamespace(get_client=lambda **_: service), "p"))
    assert definitions(snapshot) == {"v": "CREATE VIEW `shop`.`v` (`a`) AS SELECT a FROM shop.t"}
    assert [text for _, text in texts(snapshot.routines)] == [
        "CREATE FUNCTION `p`.`shop`.`f`(`x` ANY TYPE) AS ( x + 1 )",
        "CREATE PROCEDURE `p`.`shop`.`fill`(OUT `ids` ARRAY<INT64>) BEGIN SELECT 1; END",
        "CREATE TABLE FUNCTION `p`.`shop`.`rows`(`ids` ARRAY<INT64>) AS ( SELECT a FROM shop.t )",
    ]


def test_athenas_views_come_from_glue(monkeypatch):
    saved = base64.b64encode(json.dumps({"originalSql": "SELECT a FROM t", "schema": "raw"}).encode()).decode()
    view = {"Name": "v", "TableType": "VIRTUAL_VIEW", "Columns": [{"Name": "a"}]}
    answers = {
        "ListDatabases": {"DatabaseList": [{"Name": "shop"}]},
        "ListTableMetadata": {"TableMetadataList": [view]},
        "GetTable": {"Table": {"ViewOriginalText": f"/* Presto View: {saved} */"}},
    }
    monkeypatch.setattr(need_module("botocore.client").BaseClient, "_make_api_call", lambda _, name, __: answers[name])
    hook = hook_to(monkeypatch, {"conn_type": "athena", "extra": {"region_name": "eu-west-1", "work_group": "w"}})
    api = need_module("airflow.providers.amazon.aws.hooks.athena").AthenaHook(aws_conn_id=None, region_name="eu-west-1")
    for catalog in (catalog_of(hook), services.athena_catalog(api)):
        found = whole(catalog).table(["shop", "v"]).definition
        assert (found.sql, found.schemas) == ('CREATE VIEW "shop"."v" ("a") AS\nSELECT a FROM t', ("raw",))


def test_a_catalog_that_cannot_be_listed_says_so(monkeypatch):
    with pytest.raises(ValueError, match="hive://hive:10000 cannot be listed"):
        whole(catalog_of(hook_to(monkeypatch, {"conn_type": "hive_cli", "host": "hive"})))
