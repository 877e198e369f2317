import logging

import pytest

from airflow_ol_ext.sql import analyze
from airflow_ol_ext.sql._parsing.lexing.tokens import UNRENDERED
from airflow_ol_ext.sql._parsing.parse import UnknownDialectError, parse
from airflow_ol_ext.sql._parsing.syntax import SYNTAXES

DIALECTS = [None, *SYNTAXES]


def outputs(sql, dialect=None):
    return [name.lower() for name in analyze(sql, dialect).to_dict()["outputs"]]


def errors(sql, dialect=None):
    return [statement.error for statement in parse(sql, dialect).statements if statement.error]


@pytest.mark.parametrize("dialect", [None, "postgres", "mysql", "snowflake", "bigquery", "tsql", "oracle"])
@pytest.mark.parametrize(
    "bad",
    [
        "SELEC a FROM s",
        "SELECT FROM WHERE",
        "SELECT (a FROM s",
        "SELECT a) FROM s",
        "SELECT a FROM",
        "SELECT 'open FROM s",
        'SELECT "open FROM s',
        "INSERT INTO",
        "INSERT INTO x",
        "UPDATE x",
        "DELETE FROM",
        "MERGE INTO x",
        "CREATE TABLE",
        "CREATE TABLE x AS",
        "CREATE TABLE x (a int",
        "CREATE TABLE x SELEC a FROM s",
        "CREATE TABEL x (a int)",
        "CREATE VIEW x",
        "ALTER TABLE x",
        "DROP TABLE",
        "COPY x",
        "just some words",
        "42",
        "\x00",
    ],
)
def test_one_bad_statement_costs_that_statement_only(bad, dialect):
    sql = f"DELETE FROM t WHERE a = 1;\n{bad};\nDELETE FROM u WHERE a = 'x';"
    assert [(error.statement, error.line) for error in analyze(sql, dialect).errors] == [(1, 2)]
    assert outputs(sql, dialect) == ["t", "u"]


@pytest.mark.parametrize(
    "first", ["SET x = 1", "COMMIT", "DROP TABLE w", "USE d", "CREATE INDEX i ON w (a)", "GRANT ALL ON w TO r"]
)
def test_a_forgotten_semicolon_hides_no_write(first):
    sql = f"{first}\nINSERT INTO t SELECT a FROM s"
    assert len(errors(sql, "postgres")) == 1
    assert "t" in [name.split(".")[-1] for name in outputs(sql)]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_placeholders_of_every_driver_are_not_columns(dialect):
    for mark in ["?", "%s", "%(x)s", ":x", ":1", "$1", "@x"]:
        sql = (
            f"INSERT INTO t (p, q) SELECT {mark}, COALESCE({mark}, a) FROM s WHERE b={mark} AND c IN ({mark}, {mark}) "
            f"AND d IN {mark} AND e BETWEEN DATE {mark} AND {mark} + INTERVAL {mark} DAY AND f LIKE {mark} LIMIT {mark}"
        )
        lineage = analyze(sql, dialect)
        assert ({edge.field.lower() for edge in lineage.edges}, lineage.errors, lineage.unresolved) == (
            set("abcdef"),
            (),
            (),
        ), mark


@pytest.mark.parametrize("dialect", [None, "postgres", "bigquery", "snowflake", "tsql"])
@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO t_{{ ds_nodash }} SELECT a FROM s",
        "INSERT INTO {{ params.schema }}.x SELECT a FROM s",
        "DROP TABLE x_{{ macros.ds_format(ds, '%Y-%m-%d', '%Y') }}",
        "INSERT INTO x SELECT a FROM {{ ref('s', {'v': 1}) }}",
        "INSERT INTO x (k) SELECT {{ surrogate_key('a') }} AS k FROM s",
    ],
)
def test_an_unrendered_template_is_named_as_the_cause(sql, dialect):
    lineage = analyze(sql, dialect)
    assert not lineage.errors
    assert UNRENDERED in [each.message for each in lineage.unresolved]
    assert {name.lower() for name in lineage.to_dict()["inputs"] + lineage.to_dict()["outputs"]} <= {"s", "x"}


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO x SELECT a {{if .full}} , b {{end}} FROM s",
        "INSERT INTO x SELECT a FROM s {{ join }} u ON b",
        "{{ statement }}",
    ],
)
def test_a_template_that_steers_or_breaks_the_statement_costs_only_that(sql):
    assert errors(f"{sql}; TRUNCATE TABLE u", "postgres") == [UNRENDERED]
    assert outputs(f"{sql}; TRUNCATE TABLE u", "postgres") == ["u"]


def test_a_template_before_a_query_may_give_nothing():
    lineage = analyze("{{ config({'meta': {'hook': '{{ a }}'}}) }} SELECT a FROM s")
    assert (lineage.to_dict()["inputs"], [each.message for each in lineage.unresolved]) == (["s"], [UNRENDERED])


def test_a_template_in_a_string_is_harmless():
    lineage = analyze("{# it's daily #} DELETE FROM t WHERE day = '{{ ds }}'")
    assert (lineage.to_dict()["outputs"], lineage.errors, lineage.unresolved) == (["t"], (), ())


@pytest.mark.parametrize("mark", ["${v}", "$(v)", "{{ v }}", "{v}"])
@pytest.mark.parametrize(
    ("sql", "edges"),
    [
        ("INSERT INTO t (x, y, z) SELECT ~, b FROM s", ["s.b t.z"]),
        ("INSERT INTO t (x, y_~) SELECT a, b FROM s", []),
        ("CREATE TABLE t AS SELECT a AS x_~, b FROM s", ["s.b t.b"]),
        ("CREATE TABLE t AS SELECT ~(a) AS x FROM s", ["s.a t.x"]),
        ("UPDATE t SET ~ = a, b = c", ["t.c t.b"]),
        ("CREATE TABLE t AS SELECT a FROM s ~", ["s.a t.a"]),
        ("CREATE TABLE t AS SELECT a FROM s WHERE ~", ["s.a t.a"]),
        ("CREATE TABLE t AS SELECT a FROM s WHERE 1 = 1 ~", ["s.a t.a"]),
        ("CREATE TABLE t AS SELECT a FROM `~.d.s`", []),
        ("CREATE TABLE t AS SELECT a FROM shop-~.d.s", []),
        ("CREATE TABLE ~-prod.d.t AS SELECT a FROM s", []),
    ],
)
def test_text_that_is_put_in_for_a_name_or_a_clause_is_reported_and_names_nothing(sql, edges, mark):
    lineage = analyze(sql.replace("~", mark), "bigquery")
    assert not lineage.errors
    assert lineage.unresolved
    assert [f"{e.source.name}.{e.field} {e.target.name}.{e.column}" for e in lineage.edges] == edges
    assert {*lineage.to_dict()["inputs"], *lineage.to_dict()["outputs"]} <= {"s", "t"}


@pytest.mark.parametrize("path", ["s3://b/{{ ds }}/", "${root}/a"])
def test_a_location_with_a_variable_is_no_dataset(path):
    for sql in (f"COPY t FROM '{path}'", f"COPY t TO '{path}'", f"CREATE TABLE t AS SELECT a FROM read_csv('{path}')"):
        result = analyze(sql, "duckdb").to_dict()
        assert {*result["inputs"], *result["outputs"]} == {"t"}
        assert result["unresolved"]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT a b 'hunter2' c FROM",
        "SELECT 'hunter2",
        "SELECT JSON_EXTRACT(a, '$[hunter2') FROM s",
        "CREATE USER etl PASSWORD 'hunter2'",
        "COPY t FORM 's3://b' CREDENTIALS 'hunter2'",
        "EXECUTE IMMEDIATE 'hunter2'",
        "UNLOAD ('SELECT a b hunter2') TO 's3://b'",
        "EXECUTE IMMEDIATE 'CALL hunter2 ' || x",
    ],
)
@pytest.mark.parametrize("dialect", [None, "redshift", "mysql"])
def test_no_message_or_log_quotes_a_literal(sql, dialect, caplog):
    with caplog.at_level(logging.DEBUG):
        result = analyze(sql, dialect).to_dict()
    assert "hunter2" not in f"{result} {caplog.text}"


def test_sqlglot_still_logs_for_others(caplog):
    parse("SELECT 1")
    logging.getLogger("sqlglot").warning("theirs")
    assert "theirs" in caplog.text


def test_statements_have_their_line_and_text():
    sql = "\ufeff-- a; b\r\nSELECT 1;;\r\n/* c;\r\n*/ DO $$\r\nBEGIN\r\n  TRUNCATE t;\r\nEND $$"
    found = [(each.number, each.line, each.text) for each in parse(sql, "postgres").statements]
    assert found == [(0, 2, "SELECT 1"), (1, 6, "TRUNCATE t")]


def test_strings_of_a_list_share_a_session_but_not_a_statement():
    script = parse(["USE shop", "SELECT 'open", None, "TRUNCATE t"], "mysql")
    assert [(each.script, bool(each.error)) for each in script.statements] == [
        (0, False),
        (1, True),
        (2, True),
        (3, False),
    ]
    assert [str(table) for table in script.tables] == ["shop.t"]


@pytest.mark.parametrize(
    ("dialect", "definition"),
    [
        ("postgres", "CREATE PROCEDURE p() AS $$ BEGIN DELETE FROM t; END $$ LANGUAGE plpgsql;"),
        ("mysql", "CREATE PROCEDURE p() BEGIN IF a THEN BEGIN DELETE FROM t; END; END IF; END;"),
        ("mysql", "CREATE PROCEDURE p() DELETE FROM t;"),
        ("bigquery", "CREATE PROCEDURE d.p() BEGIN LOOP DELETE FROM t; END LOOP; END;"),
        ("snowflake", "CREATE PROCEDURE p() RETURNS INT AS BEGIN DELETE FROM t; END;"),
        ("databricks", "CREATE PROCEDURE p() LANGUAGE SQL SQL SECURITY INVOKER AS BEGIN DELETE FROM t; END;"),
        ("tsql", "CREATE PROCEDURE p AS BEGIN PRINT 1 END DELETE FROM t\nGO\n"),
        ("tsql", "CREATE PROC p @n int AS SET NOCOUNT ON; DELETE FROM t;\nGO\n"),
        ("oracle", "CREATE PROCEDURE p IS n NUMBER; BEGIN DELETE FROM t; END p;\n/\n"),
        ("teradata", "REPLACE MACRO m AS (DELETE FROM t;);"),
    ],
)
@pytest.mark.parametrize("is_given", [True, False])
def test_a_procedures_body_does_not_run_and_what_follows_does(dialect, definition, is_given):
    lineage = analyze(f"{definition} DELETE FROM u", dialect if is_given else None)
    runs = {output.dataset.name.lower(): each.runs for each in lineage.statements for output in each.outputs}
    assert (runs, lineage.errors) == ({"t": False, "u": True}, ())


@pytest.mark.parametrize("kind", ["PROCEDURE p()", "FUNCTION f() RETURNS INT"])
def test_a_body_without_an_end_does_not_swallow_the_script_in_silence(kind):
    assert errors(f"CREATE {kind} BEGIN DELETE FROM t; DELETE FROM u", "mysql") == ["the routine's body has no END"]


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("tsql", "DELETE a IF @x = 1 DELETE maybe ELSE BEGIN DELETE maybe DELETE maybe END DELETE a"),
        ("tsql", "BEGIN TRY DELETE a END TRY BEGIN CATCH DELETE maybe END CATCH"),
        ("bigquery", "BEGIN IF x THEN DELETE maybe; ELSE DELETE maybe; END IF; DELETE a; END; DELETE a"),
        ("postgres", "DO $$ BEGIN DELETE FROM a; EXCEPTION WHEN others THEN EXECUTE 'DELETE FROM maybe'; END $$"),
    ],
)
def test_statements_in_branches_are_conditional(dialect, sql):
    statements = parse(sql, dialect).statements
    assert [each.conditional for each in statements] == ["maybe" in each.text for each in statements]
    assert len(statements) == sql.count("DELETE")


def test_a_variable_ends_with_its_block():
    sql = "BEGIN DECLARE a INT64; SELECT a FROM d.s; END; SELECT a FROM d.u"
    assert [edge.source.name for edge in analyze(sql, "bigquery").edges] == ["d.u"]


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("postgres", "WITH s AS (SELECT * FROM s), w AS (SELECT * FROM s) SELECT * FROM w, x.w", ["s", "x.w"]),
        ("postgres", "WITH RECURSIVE r AS (SELECT * FROM r) SELECT * FROM r, unnest(a), f(1)", []),
        ("postgres", "SET search_path = a, b; SELECT * FROM t, c.u", ["a.t", "b.t", "c.u"]),
        ("tsql", "USE d; SELECT * INTO #w FROM t JOIN e..u ON 1 = 1", ["d..t", "e..u"]),
        ("snowflake", "COPY INTO t FROM @inbox; ALTER TABLE a SWAP WITH b", ["a", "b", "t"]),
    ],
)
def test_tables_to_ask_a_catalog_about(dialect, sql, expected):
    assert sorted(str(each) for each in parse(sql, dialect).tables if not each.is_routine) == expected


def test_tables_keep_their_quoting():
    (table,) = parse('SELECT * FROM shop."Order.s"', "postgres").tables
    assert table.parts == (("shop", False), ("Order.s", True))


@pytest.mark.parametrize(
    ("alias", "name"),
    [
        ("PostgreSQL", "postgres"),
        ("mssql", "tsql"),
        ("T-SQL", "tsql"),
        ("mariadb", "mysql"),
        ("starrocks", "starrocks"),
        ("", None),
    ],
)
def test_dialects_have_aliases(alias, name):
    script = parse("SELECT a FROM s", alias)
    assert (script.dialect, script.statements[0].error) == (name, None)


def test_an_unknown_dialect_lists_the_known_ones():
    with pytest.raises(UnknownDialectError, match=r"'postgress'.*bigquery, clickhouse"):
        parse("", "postgress")


@pytest.mark.parametrize("literal", [r"'it\'s'", r"'C:\'", "'it''s'", r"'\\'", "$$it's$$"])
def test_with_no_dialect_either_kind_of_escape_is_read(literal):
    assert outputs(f"DELETE FROM t WHERE a = {literal}; DELETE FROM u WHERE a = 'x'") == ["t", "u"]


def test_no_statement_of_a_procedures_definition_runs():
    lineage = analyze("CREATE PROCEDURE p() BEGIN DELETE FROM t; END; DELETE FROM u", "mysql")
    assert [statement.runs for statement in lineage.statements] == [False, False, True]
