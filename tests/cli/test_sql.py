import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from airflow_ol_ext.cli.main import main

TOTALS = """CREATE TABLE mart.totals AS
SELECT city, SUM(price) AS total, 'é' AS mark
FROM orders WHERE paid GROUP BY city;
"""
COPY_ALL = "INSERT INTO copy SELECT * FROM shop.orders"


@pytest.fixture
def sql(tmp_path, monkeypatch, capsys):
    """Run the command among the given files, and return its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b"", **files):
        for name, content in files.items():
            (tmp_path / name.replace("_", ".")).write_bytes(content.encode() if isinstance(content, str) else content)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        return main(["sql", *arguments]), *capsys.readouterr()

    return run


def fields(output):
    return [f"{edge['source']}.{edge['field']}" for edge in json.loads(output)["columns"]]


def test_shows_each_columns_sources(sql):
    assert sql("a.sql", a_sql=TOTALS) == (
        0,
        """\
a.sql:1
  reads orders
  creates mart.totals
    city   <-  orders.city         identity
    total  <-  orders.price        aggregation
    mark       (no source column)
    and every column is shaped by
      filter    orders.paid
      group by  orders.city
""",
        "",
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_from_windows_give_the_same_answer(sql, encoding):
    saved = TOTALS.replace("\n", "\r\n").encode(encoding)
    assert sql("a.sql", a_sql=saved) == sql("a.sql", a_sql=TOTALS)
    assert sql("-", stdin=saved) == sql("-", stdin=TOTALS.encode())


def test_errors_have_file_and_line_and_cost_one_statement(sql):
    code, output, errors = sql("a.sql", "b.sql", "--format", "json", a_sql=TOTALS, b_sql="TRUNCATE t;\n\nSELEC 1")
    result = json.loads(output)
    assert (code, errors) == (1, "b.sql:3: error: this is not the start of a known statement near 'SELEC'\n")
    assert result["outputs"] == ["mart.totals", "t"]
    assert [(error["file"], error["line"]) for error in result["errors"]] == [("b.sql", 3)]


def test_what_is_unresolved_is_told_but_is_no_failure(sql):
    code, _, errors = sql("-", stdin=COPY_ALL.encode())
    assert code == 0
    assert errors.startswith("<stdin>:1: unresolved: *")


@pytest.mark.parametrize(
    "schema",
    [
        '{"shop.orders": ["id", "price"]}',
        '{"shop.orders": {"id": "int", "price": "numeric"}}',
        '{"shop": {"orders": ["id", "price"]}}',
        "CREATE TABLE shop.orders (id int, price numeric, PRIMARY KEY (id)); GRANT ALL ON shop.orders TO etl",
        "CREATE TABLE shop.orders (id int, old int); ALTER TABLE shop.orders DROP old, ADD price numeric",
    ],
)
@pytest.mark.parametrize("dialect", ["postgresql", "snowflake", "mysql", "bigquery", "mssql"])
def test_a_schema_is_json_or_ddl(sql, schema, dialect):
    _, output, errors = sql("a", "--schema", "s", "--dialect", dialect, "--format", "json", a=COPY_ALL, s=schema)
    assert ([field.lower() for field in fields(output)], errors) == (["shop.orders.id", "shop.orders.price"], "")


def dump(**changes):
    content = {
        "format": "airflow-ol-ext.sql-dump",
        "version": 1,
        "sql": ["INSERT INTO copy SELECT * FROM orders", "CREATE PROCEDURE p() AS $$ TRUNCATE t $$"],
        "dialect": "postgres",
        "defaults": {"database": "db", "schema": "shop"},
        "schema": {"db.shop.orders": ["id"]},
    }
    return json.dumps(content | changes)


def test_a_dump_is_replayed_as_its_task_saw_it(sql):
    code, output, _ = sql("d.json", "--format", "json", d_json=dump())
    assert (code, fields(output), json.loads(output)["outputs"]) == (0, ["db.shop.orders.id"], ["db.shop.copy"])


@pytest.mark.parametrize(
    ("arguments", "files", "message"),
    [
        (["nope.sql"], {}, "cannot read nope.sql"),
        (["a", "--dialect", "postgress"], {}, "the known ones are athena, bigquery,"),
        (["-", "--schema", "-"], {}, "only once"),
        (["b"], {"b": b"SQLite format 3\0\0\x10\x01"}, "b is not text"),
        (["a", "--schema", "s"], {"s": '{"t":\n ["a",]}'}, "s:2: not valid JSON"),
        (["a", "--schema", "s"], {"s": '{"t": 3}'}, "columns of t as a list"),
        (["a", "--schema", "s"], {"s": '["t"]'}, "must map tables"),
        (["a", "--schema", "s"], {"s": "\nCREATE TABEL t (a int)"}, "s:2: "),
        (["a", "--schema", "s"], {"s": ""}, "columns of no table"),
        (["d"], {"d": '{"t": ["a"]}'}, "goes after --schema"),
        (["d"], {"d": dump(version=3)}, "version 3"),
        (["d"], {"d": dump(sql="SELECT 1")}, "damaged"),
        (["a", "d"], {"d": dump()}, "on its own"),
    ],
)
def test_bad_input_is_one_line(sql, arguments, files, message):
    code, output, errors = sql(*arguments, a=COPY_ALL, **files)
    assert (code, output, errors.count("\n")) == (2, "", 1)
    assert message in errors


def test_names_cannot_drive_the_terminal(sql):
    _, output, _ = sql("a", a='TRUNCATE "t\x1b[2J"')
    assert "empties t\\x1b[2J" in output


def test_an_empty_file_says_so(sql):
    assert sql("a", a="-- nothing yet\n") == (0, "No tables are read or written.\n", "")


def test_starts_without_airflow():
    code = (
        "import sys; from airflow_ol_ext.cli.main import main; main(['sql', '-']);"
        "print({'airflow', 'openlineage'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], input="TRUNCATE t", capture_output=True, text=True, check=True)
    assert done.stdout == "<stdin>:1\n  empties t\nset()\n"


def test_the_manuals_example(sql):
    page = (Path(__file__).parents[2] / "docs/reference/sql-dialects.md").read_text(encoding="utf-8")
    example = re.search(r"\$ cat totals.sql\n(.*?)\$ airflow-ol-ext sql (.*?)\n(.*?)```", page, re.DOTALL)
    assert sql(*example[2].split(), totals_sql=example[1]) == (0, example[3], "")


ORDERS = '{"orders": ["id", "price"], "totals": ["total"]}'


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("SELECT cost FROM orders", "cost"),
        ("SELECT o.cost FROM orders o", "o.cost"),
        ("WITH unused AS (SELECT cost FROM orders) SELECT 1", "cost"),
        ("SELECT id FROM orders WHERE EXISTS (SELECT cost FROM totals)", "cost"),
        ("SELECT * EXCEPT (cost) FROM orders", "cost"),
        ("SELECT 1 FROM orders JOIN totals USING (id)", "id"),
        ("INSERT INTO totals (cost) SELECT price FROM orders", "totals.cost"),
        ("UPDATE totals SET cost = 0", "totals.cost"),
        ("INSERT INTO totals VALUES (1) ON CONFLICT (cost) DO NOTHING", "totals.cost"),
        ("ALTER TABLE orders DROP cost", "orders.cost"),
        ("ALTER TABLE orders DROP price; SELECT price FROM orders", "price"),
    ],
)
def test_strict_fails_on_a_column_that_the_schema_lacks(sql, text, column):
    assert sql("a.sql", "--schema", "s.json", a_sql=text, s_json=ORDERS)[0] == 0
    code, _, errors = sql("a.sql", "--schema", "s.json", "--strict")
    assert (code, errors) == (1, f"a.sql:1: error: the schema has no column {column}\n")


@pytest.mark.parametrize(
    "text",
    [
        "SELECT cost, * FROM elsewhere",
        "SELECT cost FROM orders, elsewhere",
        "ALTER TABLE orders ADD cost int; UPDATE orders SET cost = price",
        "ALTER TABLE orders DROP COLUMN IF EXISTS cost",
        "CALL refresh()",
    ],
)
def test_strict_lets_other_doubts_pass(sql, text):
    assert sql("a.sql", "--schema", "s.json", "--strict", a_sql=text, s_json=ORDERS)[0] == 0
