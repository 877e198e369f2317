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
        ("postgres", "CREATE TABLE n AS SELECT * FROM s, t", "id"),
        ("duckdb", "CREATE TABLE n AS SELECT * FROM s, t", ""),
        ("postgres", "CREATE INDEX ON s (b DESC, lower(c), a) WHERE d IS NULL", "b c d"),
        ("postgres", "ALTER TABLE s ADD PRIMARY KEY (id, b), ALTER c SET NOT NULL, ALTER COLUMN d TYPE text", "b c d"),
        ("postgres", "ALTER TABLE s ADD CHECK (extract(year FROM a) > 0 AND current_user = 'x'), ADD z int", ""),
        ("postgres", "COMMENT ON COLUMN s.b IS ''", "b"),
        ("mysql", "ALTER TABLE s ADD z int, ADD KEY (z, (convert(a, signed))), MODIFY COLUMN IF EXISTS b int", ""),
        ("tsql", "CREATE INDEX i ON s (a) WHERE a > 0 WITH (FILLFACTOR = 80, ONLINE = ON)", ""),
    ],
)
def test_what_a_database_will_refuse(dialect, sql, names):
    (statement,) = analyze(sql, dialect, SCHEMA).statements
    assert [fault.partition(":")[0] for fault in statement.faults] == names.split()


@pytest.mark.parametrize("sql", ["TRUNCATE v", "REFRESH MATERIALIZED VIEW v"])
def test_a_plain_view_has_no_rows_to_replace(sql):
    last = analyze(f"CREATE VIEW v AS SELECT a FROM s; {sql}", "postgres", SCHEMA).statements[-1]
    assert last.faults == ("v: it is a view, which has no rows of its own",)


def test_a_variable_in_a_select_list_gives_its_name():
    body = "SELECT * INTO r FROM s; v := r.id; INSERT INTO t (b, c) SELECT q.v, q.a FROM (SELECT v, r.a) q"
    last = analyze(f"DO $$ DECLARE v int; r record; BEGIN {body}; END $$", "postgres", SCHEMA).statements[-1]
    assert (last.faults, {(edge.field, edge.column) for edge in last.edges}) == ((), {("id", "b"), ("a", "c")})
