"""The columns that a statement names. DuckDB is the judge: drop one, and see whether the statement still runs."""

import duckdb
import pytest

from airflow_ol_ext.sql import analyze
from tests.sql.cases import schema_of
from tests.sql.generator import SCHEMA, Generator
from tests.sql.seeds import seeds

TABLES = schema_of("t(id, a, b, c) u(id, d, e) v(f, g) x(k, p, q)")

SCRIPTS = """
SELECT a FROM t WHERE b > 0
SELECT count(*) FROM t
SELECT * FROM t
SELECT * FROM t ORDER BY b
SELECT * FROM v ORDER BY 2
SELECT a FROM t JOIN u USING (id)
SELECT d FROM t LEFT JOIN u ON t.a = u.e
WITH w AS (SELECT a, b + c AS s FROM t) SELECT a FROM w
SELECT a FROM (SELECT a, b FROM t ORDER BY c)
SELECT a FROM (SELECT * FROM (SELECT * FROM t)) WHERE b > 0
SELECT a FROM (SELECT DISTINCT * FROM t)
SELECT a FROM t WHERE EXISTS (SELECT d FROM u WHERE e = b)
SELECT a FROM t WHERE EXISTS (SELECT * FROM u)
SELECT a FROM t WHERE EXISTS (SELECT DISTINCT ON (e) d FROM u)
SELECT a FROM t WHERE (b, c) IN (SELECT * FROM v)
SELECT 1 FROM (SELECT * FROM u UNION ALL SELECT * FROM x)
SELECT f FROM (SELECT * FROM v UNION ALL SELECT * FROM v)
SELECT * FROM v EXCEPT SELECT a, b FROM t
SELECT * FROM v UNION ALL BY NAME SELECT a FROM t
WITH w (one, two) AS (SELECT * FROM v) SELECT one + two FROM w
SELECT * EXCLUDE (b) FROM t
SELECT * REPLACE (a AS c) FROM t
SELECT j FROM (SELECT to_json(t) AS j FROM t)
SELECT (r).b FROM (SELECT t AS r FROM t)
SELECT a FROM t WINDOW w AS (PARTITION BY b ORDER BY c) QUALIFY rank() OVER w = 1
SELECT a AS z, sum(b) FROM t GROUP BY z HAVING max(c) > 0
SELECT s FROM t, LATERAL (SELECT a + d AS s, b FROM u)
WITH RECURSIVE r AS (SELECT f FROM v UNION SELECT a FROM t JOIN r ON f = b) SELECT 1 FROM r
INSERT INTO x (p) SELECT a FROM t
INSERT INTO x (p, q) SELECT * FROM v
INSERT INTO x (p) VALUES (1) RETURNING q
INSERT INTO x (p) VALUES (1) ON CONFLICT (k) DO NOTHING
INSERT INTO x (k) VALUES (1) ON CONFLICT (k) DO UPDATE SET p = excluded.q
UPDATE t SET a = 1
UPDATE t SET a = d FROM u WHERE e = b RETURNING c
DELETE FROM t USING u WHERE a = d RETURNING b
MERGE INTO x USING u ON k = id WHEN MATCHED THEN UPDATE SET p = 1 WHEN NOT MATCHED THEN INSERT (q) VALUES (e)
CREATE TABLE y AS SELECT a FROM t WITH NO DATA
CREATE VIEW y AS SELECT a FROM (SELECT a, b FROM t)
CREATE TEMP TABLE w AS SELECT * FROM t; SELECT b FROM w
CREATE TEMP TABLE w AS SELECT * FROM t; UPDATE w SET c = 1; INSERT INTO w (a) VALUES (1)
CREATE TEMP TABLE w AS SELECT * FROM t; TRUNCATE w; INSERT INTO w (a) VALUES (1); SELECT b FROM w
CREATE TEMP VIEW w AS SELECT * FROM t; SELECT 1 FROM w WHERE b > 0
CREATE TABLE y (n int REFERENCES x (k))
CREATE INDEX i ON t (a DESC, (b + 1))
ALTER TABLE t DROP COLUMN b
ALTER TABLE t RENAME COLUMN b TO z
ALTER TABLE t ALTER COLUMN a SET NOT NULL
ALTER TABLE t ALTER a TYPE bigint USING b + 1
ALTER TABLE t ADD PRIMARY KEY (a, b)
"""


def named(sql, dialect, schema=None):
    statements = analyze(sql, dialect, schema).statements
    return {f"{table.name}.{column}" for statement in statements for table, column in statement.named}


@pytest.fixture(scope="module")
def database():
    with duckdb.connect(config={"threads": 1}) as connection:
        yield connection


def runs_without(field, sql, schema, database):
    database.execute("BEGIN")
    try:
        for table, columns in schema.items():
            kept = [f"{name} int{' UNIQUE' * (name == 'k')}" for name in columns if f"{table}.{name}" != field]
            database.execute(f"CREATE TABLE {table} ({', '.join(kept)})")
        database.execute(sql)
    except (duckdb.BinderException, duckdb.CatalogException):
        return False
    finally:
        database.execute("ROLLBACK")
    return True


def needed(sql, schema, database):
    assert runs_without(None, sql, schema, database)
    fields = [f"{table}.{column}" for table, columns in schema.items() for column in columns]
    return {field for field in fields if not runs_without(field, sql, schema, database)}


@pytest.mark.parametrize("sql", SCRIPTS.strip().splitlines())
def test_a_script_names_exactly_the_columns_that_it_needs(sql, database):
    assert named(sql, "duckdb", TABLES) == needed(sql, TABLES, database)


def test_random_queries_name_all_that_they_need(database):
    for seed in seeds(15):
        sql = Generator(seed).statement().sql
        assert needed(sql, SCHEMA, database) <= named(sql, "duckdb", SCHEMA), sql


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("postgres", "SELECT a FROM t, u", "t.a u.a"),
        ("postgres", "WITH idle AS (SELECT a FROM t, u) SELECT 1", "t.a u.a"),
        ("postgres", "WITH idle AS (SELECT d FROM u WHERE e > 0) SELECT a FROM t", "t.a u.d u.e"),
        ("postgres", "SELECT 1 FROM t WHERE EXISTS (SELECT a FROM u)", "t.a u.a"),
        ("postgres", "SELECT a FROM (SELECT * FROM t ORDER BY b) s", "t.a t.b"),
        ("postgres", "SELECT 1 FROM t WINDOW w AS (PARTITION BY a ORDER BY b)", "t.a t.b"),
        ("postgres", "SELECT 1 FROM t, f(t.a)", "t.a"),
        ("postgres", "COPY t (a) FROM STDIN", "t.a"),
        ("postgres", "DO $$ DECLARE v t.a%TYPE; r record; w r.b%TYPE; x v%TYPE; BEGIN END $$", "t.a"),
        ("postgres", "DO $$BEGIN FOR r IN TABLE t LOOP IF r.a THEN ASSERT r.b; END IF; END LOOP; END$$", "t.a t.b"),
        ("postgres", "INSERT INTO t VALUES (1) ON CONFLICT (lower(a)) WHERE b DO NOTHING", "t.a t.b"),
        ("postgres", "CREATE TEMP TABLE w (LIKE t); COPY w (a) FROM STDIN; SELECT b FROM w", "t.a t.b"),
        ("postgres", "CREATE INDEX ON t USING gin (lower(a) ops) INCLUDE (b) WHERE c IS NOT NULL", "t.a t.b t.c"),
        ("postgres", "CREATE TEMP TABLE w (a int); CREATE INDEX ON w (a)", ""),
        ("postgres", "ALTER TABLE t ADD CONSTRAINT n CHECK (a::int > 0 AND b IN ('x'))", "t.a t.b"),
        ("postgres", "ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES u (b) ON DELETE CASCADE", "t.a u.b"),
        ("postgres", "ALTER TABLE t ADD z numeric(9, 2), DROP CONSTRAINT n, OWNER TO me", ""),
        ("postgres", "ALTER TABLE t ALTER data TYPE jsonb, DROP branch", "t.data t.branch"),
        ("mysql", "ALTER TABLE t MODIFY a text, ADD KEY n (b(10)), ADD z int AFTER c", "t.a t.b t.c"),
        ("mysql", "INSERT INTO t (a) VALUES (1) ON DUPLICATE KEY UPDATE b = VALUES(c)", "t.a t.b t.c"),
        ("mysql", "SELECT Amount FROM t, u; SELECT amount FROM t", "t.amount u.Amount"),
        ("oracle", "ALTER TABLE t MODIFY (a NUMBER(3), b NOT NULL)", "T.A T.B"),
        ("tsql", "DELETE FROM t OUTPUT deleted.a INTO u (b) OUTPUT deleted.c", "t.a t.c u.b"),
        ("hive", "INSERT INTO x PARTITION (p = 1) SELECT a FROM t DISTRIBUTE BY b", "t.a t.b x.p"),
        ("bigquery", "SELECT a FROM (SELECT AS VALUE ARRAY_AGG(t)[OFFSET(0)] FROM t)", "t.a"),
    ],
)
def test_names_without_a_schema(dialect, sql, expected):
    assert named(sql, dialect) == set(expected.split())


@pytest.mark.parametrize(
    ("dialect", "sql", "tables", "columns"),
    [
        ("postgres", "GRANT SELECT, UPDATE (a) ON s.t, u TO bi; REVOKE ALL ON TABLE v FROM bi", "s.t u v", ""),
        ("postgres", "VACUUM (VERBOSE) t; VACUUM FULL ANALYZE u (a); ANALYZE v; REINDEX TABLE w", "t u v w", "u.a"),
        ("postgres", "COMMENT ON COLUMN s.t.a IS 'x'; COMMENT ON VIEW u IS NULL; LOCK TABLE v", "s.t u v", "s.t.a"),
        ("postgres", "GRANT ALL ON SCHEMA s TO a; GRANT SELECT ON ALL TABLES IN SCHEMA s TO a; VACUUM FULL", "", ""),
        ("postgres", "GRANT EXECUTE ON FUNCTION f(int) TO a; COMMENT ON SCHEMA s IS ''; GRANT a TO b", "", ""),
        ("postgres", "INSERT INTO t VALUES (1); GRANT SELECT ON t TO bi; ANALYZE t", "", ""),
        ("mysql", "GRANT SELECT ON d.* TO a; ANALYZE SELECT 1; OPTIMIZE TABLE t; LOCK TABLES u WRITE", "t u", ""),
        ("databricks", "OPTIMIZE t ZORDER BY (a); VACUUM u RETAIN 9 HOURS; VACUUM delta.`/p`", "t u", ""),
        ("snowflake", "GRANT SELECT ON FUTURE TABLES IN SCHEMA s TO r; GRANT OWNERSHIP ON VIEW v TO r", "V", ""),
        ("tsql", "GRANT EXECUTE ON p TO a; GRANT SELECT ON SCHEMA::s TO a", "", ""),
        ("sqlite", "ANALYZE main; VACUUM INTO 'f'", "", ""),
        ("teradata", "GRANT SELECT ON d TO a", "", ""),
    ],
)
def test_grants_comments_and_upkeep_name_their_tables(dialect, sql, tables, columns):
    lineage = analyze(sql, dialect)
    assert [table.name for each in lineage.statements for table in each.also_named] == tables.split()
    assert (named(sql, dialect), lineage.inputs, lineage.errors) == (set(columns.split()), (), ())


def test_a_table_of_an_unused_cte_is_named_but_not_read():
    lineage = analyze("WITH one AS (SELECT nope FROM u), two AS (SELECT 1 FROM v) SELECT a FROM t", None, TABLES)
    (statement,) = lineage.statements
    assert [table.name for table in statement.inputs] == ["t"]
    assert [table.name for table in statement.also_named] == ["u", "v"]
    assert not lineage.unresolved
