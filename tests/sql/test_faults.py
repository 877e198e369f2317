import pytest

from airflow_ol_ext.sql import analyze

SCHEMA = {"s": ["id", "a"], "t": ["id", "b", "c"]}


@pytest.mark.parametrize(
    ("dialect", "sql", "names"),
    [
        ("postgres", "SELECT b FROM s", "b"),
        ("postgres", "SELECT id FROM s, t", "id"),
        ("postgres", "SELECT id FROM s JOIN t USING (id)", ""),
        ("postgres", "SELECT id, x FROM u, v", ""),
        ("postgres", "INSERT INTO t (id, a) SELECT * FROM s", "a"),
        ("postgres", "INSERT INTO s SELECT * FROM t", "s"),
        ("postgres", "INSERT INTO t (id, b, c) SELECT * FROM s", "t"),
        ("postgres", "INSERT INTO t SELECT * FROM s", ""),
        ("mysql", "INSERT INTO t SELECT * FROM s", "t"),
        ("postgres", "SELECT * FROM s UNION SELECT * FROM t", "UNION"),
        ("postgres", "SELECT * FROM s UNION SELECT * FROM u", ""),
        ("duckdb", "SELECT * FROM s UNION BY NAME SELECT * FROM t", ""),
        ("postgres", "SELECT a AS b, b + 1 FROM s", "b"),
        ("snowflake", "SELECT a AS b, b + 1 FROM s", ""),
        ("postgres", "SELECT a AS b FROM s GROUP BY b ORDER BY b", ""),
        ("postgres", "UPDATE t SET b = q.b FROM (SELECT a AS b FROM s WHERE b > 1) q", "b"),
        ("postgres", "SELECT (SELECT a AS b FROM s WHERE b > 1) FROM t", ""),
    ],
)
def test_what_a_database_will_refuse(dialect, sql, names):
    (statement,) = analyze(sql, dialect, SCHEMA).statements
    assert [fault.partition(":")[0] for fault in statement.faults] == names.split()
