import pytest

from airflow_ol_ext.sql._fingerprints.scripts import Known, fingerprints

TABLES = {
    "db.public.t": Known(("a", "b"), True),
    "db.public.s": Known(("id", "x", "y"), True),
    "db.public.u": Known(("z",), False),
}
INTO = "INSERT INTO t (a, b) "


def changes(old, new, dialect="postgres"):
    """The columns of `t` that differ, or `rows`. A text that starts with SELECT or WITH is inserted into it."""
    texts = (INTO * text.upper().startswith(("SELECT", "WITH")) + text for text in (old, new))
    one, other = (fingerprints(text, dialect, TABLES) for text in texts)
    was, now = one.tables["db.public.t"], other.tables["db.public.t"]
    if (was.shape, one.rest) != (now.shape, other.rest):
        return "rows"
    return " ".join(name.lower() for name, value in now.columns if dict(was.columns).get(name) != value)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("SELECT x * 2, y FROM s", "select /* twice */ (X*2) , -- why\n Y from S;"),
        ("SELECT x, y FROM s", 'SELECT q.x AS one, "y" two FROM public.s AS q'),
        ("SELECT x, z FROM s JOIN u ON s.id = u.id", "SELECT l.x, r.z FROM s l INNER JOIN u r ON (r.id = l.id)"),
        ("SELECT x, z FROM s LEFT JOIN u USING (id)", "SELECT s.x, u.z FROM s LEFT OUTER JOIN u USING (id)"),
        (
            "SELECT n, z FROM (SELECT id, sum(x) n FROM s GROUP BY id) p JOIN u ON u.id = p.id",
            "WITH totals (k, m) AS (SELECT id, sum(x) FROM s GROUP BY 1) SELECT m, z FROM totals JOIN u ON u.id = k",
        ),
        (
            "WITH p AS (SELECT x FROM s), q AS (SELECT z FROM u) SELECT x, z FROM p, q",
            "WITH b AS (SELECT z FROM u), unused AS (SELECT 1), a AS (SELECT x FROM s) SELECT x, z FROM a, b",
        ),
        ("SELECT z, w FROM u WHERE v > 1", "WITH src AS (SELECT * FROM u) SELECT z, w FROM src WHERE 1 < v"),
        (
            "SELECT x, y FROM s WHERE id IN (SELECT z FROM u WHERE w = 1)",
            "WITH wanted AS (SELECT z FROM u WHERE w = 1) SELECT x, y FROM s WHERE id IN (SELECT z FROM wanted)",
        ),
        (
            "SELECT x, y FROM s WHERE x = 1 AND (y = 2 AND id = 3)",
            "SELECT x, y FROM s WHERE id = 3 AND y = 2 AND x = 1",
        ),
        (
            "SELECT x + 1 k, sum(y) FROM s GROUP BY 1 ORDER BY 2",
            "SELECT x + 1 j, sum(y) n FROM s GROUP BY j ORDER BY n ASC",
        ),
        ("SELECT x, y FROM s GROUP BY x, y", "SELECT x, y FROM s GROUP BY y, x"),
        ("SELECT x, y FROM s", "INSERT INTO t (b, a) SELECT y, x FROM s"),
        ("SELECT x, y FROM s", "INSERT INTO t SELECT x, y FROM s"),
        ("SELECT CAST(x AS int), my_function(y) FROM s", "SELECT x::INTEGER, MY_FUNCTION(y) FROM s"),
        (
            "SELECT x, sum(y) OVER (ORDER BY id ROWS UNBOUNDED PRECEDING) FROM s",
            "SELECT x, sum(y) over w FROM s WINDOW w AS (order by id rows unbounded preceding)",
        ),
        (
            f"CREATE TEMP TABLE one AS SELECT x p, y q FROM s; {INTO} SELECT p, q FROM one",
            f"BEGIN; CREATE TEMP TABLE two AS SELECT y, x FROM s; {INTO} SELECT x, y FROM two; ANALYZE t; COMMIT;",
        ),
        ("UPDATE t SET a = s.x, b = 1 FROM s WHERE s.id = t.a", "update t AS o set b = 1, a = x from s where o.a = id"),
        ("DELETE FROM t; CALL tidy(1)", "TRUNCATE t; CREATE INDEX ON t (a); -- CALL tidy(1)\ncall tidy(1);"),
    ],
)
def test_a_rewording_is_no_change(old, new):
    assert changes(old, new) == ""


@pytest.mark.parametrize(
    ("old", "edit", "expected"),
    [
        ("SELECT x * 2, y FROM s", ("2", "3"), "a"),
        ("SELECT x - y, y FROM s", ("x - y", "y - x"), "a"),
        ("SELECT (x + y) * 2, y FROM s", ("(x + y)", "x + y"), "a"),
        ("SELECT 'a', y FROM s", ("'a'", "'A'"), "a"),
        ('SELECT "Z", w FROM u', ('"Z"', "Z"), "a"),
        ("SELECT x, y FROM s", ("x, y", "y, x"), "a b"),
        ("WITH c AS (SELECT x + 1 p, y q FROM s) SELECT p, q FROM c", ("+ 1", "+ 2"), "a"),
        ("WITH c AS (SELECT x p, y q FROM s) SELECT p, q FROM c", ("x p, y q", "x q, y p"), "a b"),
        ("WITH c AS (SELECT x + 1 p, y q FROM s) SELECT 1, q FROM c WHERE p > 0", ("+ 1", "+ 2"), "rows"),
        ("SELECT l.x, 1 FROM s l JOIN s r ON l.id = r.y", ("l.x", "r.x"), "a"),
        ("SELECT p, q FROM s, LATERAL (SELECT x p, y q) l", ("x p, y q", "x q, y p"), "a b"),
        ("SELECT x, (SELECT max(y) FROM s WHERE s.id = o.id) FROM s o", ("o.id", "s.id"), "b"),
        ("SELECT x, to_json(c) FROM (SELECT x, y FROM s) c", ("x, y", "x, y AS other"), "b"),
        ("SELECT x, sum(y) OVER (ORDER BY id ROWS 1 PRECEDING) FROM s", ("1 P", "2 P"), "b"),
        ("SELECT x, sum(y) OVER w FROM s WINDOW w AS (ORDER BY id)", ("BY id", "BY id DESC"), "b"),
        ("SELECT x, y FROM s WHERE x > 1", (">", ">="), "rows"),
        ("SELECT x, y FROM s WHERE x = 1 AND (y = 2 OR id = 3)", ("(y = 2 OR id = 3)", "y = 2 OR id = 3"), "rows"),
        ("SELECT x, z FROM s JOIN u USING (id)", ("JOIN", "LEFT JOIN"), "rows"),
        ("SELECT x, z FROM s JOIN u USING (id)", ("(id)", "(y)"), "rows"),
        ("SELECT x, y FROM s", ("SELECT", "SELECT DISTINCT"), "rows"),
        ("SELECT DISTINCT x + 1, y FROM s", ("1", "2"), "rows"),
        ("SELECT DISTINCT ON (x) x, y FROM s ORDER BY x, y", ("BY x, y", "BY x, y DESC"), "rows"),
        ("SELECT x, y FROM s LIMIT 5", ("5", "6"), "rows"),
        ("SELECT x, y FROM s TABLESAMPLE SYSTEM (5)", ("5", "6"), "rows"),
        ("SELECT x, 1 FROM s GROUP BY x", ("BY x", "BY x, y"), "rows"),
        ("SELECT x, 1 FROM s GROUP BY x HAVING sum(y) > 1", ("> 1", "> 2"), "rows"),
        ("SELECT 1, x FROM s", ("1, x", "1, max(x)"), "rows"),
        ("SELECT 1, x FROM s", ("1, x", "1, unnest(x)"), "rows"),
        ("SELECT x, y FROM s UNION ALL SELECT z, 1 FROM u", ("z, 1", "z, 2"), "b"),
        ("SELECT x, y FROM s UNION ALL SELECT z, 1 FROM u", ("UNION ALL", "UNION"), "rows"),
        ("SELECT x, y FROM s EXCEPT ALL SELECT z, 1 FROM u", ("z, 1", "z, 2"), "rows"),
        (
            "WITH RECURSIVE r (n, m) AS (SELECT 1, 1 UNION ALL SELECT m, n + 1 FROM r WHERE n < 5) SELECT n, 0 FROM r",
            ("+ 1", "+ 2"),
            "rows",
        ),
        ("INSERT INTO t VALUES (1, 2), (3, 4)", ("4", "5"), "b"),
        ("SELECT x, y FROM s ON CONFLICT (a) DO UPDATE SET b = excluded.b", ("excluded.b", "t.b"), "b"),
        ("UPDATE t SET b = 1 WHERE a = 1", ("a = 1", "a = 2"), "b"),
        ("DELETE FROM t WHERE a = 1", ("1", "2"), "rows"),
        ("MERGE INTO t USING s ON a = id WHEN MATCHED THEN UPDATE SET b = x", ("= x", "= y"), "b"),
        ("MERGE INTO t USING s ON a = id WHEN MATCHED THEN UPDATE SET b = x", ("MATCHED", "MATCHED AND y > 0"), "rows"),
        ("CREATE TABLE t (a int, b int DEFAULT 1)", ("1", "2"), "b"),
        ("CREATE TABLE t (a int, b int, PRIMARY KEY (a))", ("(a))", "(b))"), "rows"),
        (
            f"DROP TABLE t; CREATE TABLE IF NOT EXISTS t (a int, b int); {INTO} SELECT 1, 2",
            ("DROP TABLE t;", ""),
            "rows",
        ),
        ("ALTER TABLE t ALTER COLUMN a TYPE int", ("int", "text"), "rows"),
        (f"CREATE TEMP TABLE w AS SELECT x * 2 p, y FROM s; {INTO} SELECT p, y FROM w", ("2", "3"), "a"),
        (f"CREATE TEMP TABLE w (p int); INSERT INTO w SELECT 2; {INTO} SELECT p, 1 FROM w", ("2", "3"), "a"),
        (f"INSERT INTO u (z) SELECT 2; {INTO} SELECT z, 1 FROM u; TRUNCATE u", ("2", "3"), "a"),
        (f"DO $$ DECLARE v int := 2; BEGIN {INTO} SELECT x * v, y FROM s; END $$", ("2", "3"), "a"),
        (f"DO $$ BEGIN IF 1 < 2 THEN {INTO} SELECT x, y FROM s; END IF; END $$", ("2", "3"), "rows"),
        (f"SET timezone = 'UTC'; {INTO} SELECT x, y FROM s", ("UTC", "CET"), "rows"),
        ("COPY t FROM '/in.csv' WITH (DELIMITER ',')", ("','", "';'"), "rows"),
        (f"WITH gone AS (DELETE FROM s WHERE x = 1 RETURNING x, y) {INTO} SELECT * FROM gone;--", ("1", "2"), "rows"),
    ],
)
def test_an_edit_changes_what_it_reaches(old, edit, expected):
    old = f" {old}" if "DELETE FROM s" in old else old
    assert changes(old, old.replace(*edit)) == expected


def test_a_filter_counts_before_or_after_a_window():
    ranked = "SELECT x, row_number() OVER (ORDER BY y) n FROM s"
    assert changes(f"{ranked} WHERE x > 1", f"SELECT x, n FROM ({ranked}) r WHERE x > 1") == "b"


def test_the_order_of_a_read_and_a_write_counts():
    read, write = f" {INTO} SELECT z, 1 FROM u;", "DELETE FROM u WHERE z = 1;"
    assert changes(read + write, write + read) == "rows"


@pytest.mark.parametrize(
    ("dialect", "old", "edit", "expected"),
    [
        ("tsql", f"DECLARE @n int = 2; {INTO} SELECT x * @n, y FROM s", ("2", "3"), "a"),
        ("mysql", f"SET @n = 2; {INTO} SELECT x * @n, y FROM s", ("2", "3"), "a"),
        ("snowflake", f"SET n = 2; {INTO} SELECT x * $n, y FROM s", ("2", "3"), "a"),
        ("bigquery", f"DECLARE n INT64 DEFAULT 2; {INTO} SELECT z * n, 1 FROM u", ("2", "3"), "a"),
        ("bigquery", "SELECT i.price, 1 FROM u, UNNEST(items) AS i", ("price", "cost"), "a"),
        ("bigquery", "SELECT * EXCEPT (id) FROM s", ("id", "y"), "a b"),
        ("snowflake", "SELECT x, y FROM s QUALIFY row_number() OVER (ORDER BY id) = 1", ("= 1", "= 2"), "rows"),
        ("snowflake", "SELECT x, y FROM s PIVOT (sum(y) FOR id IN (1))", ("sum", "max"), "rows"),
    ],
)
def test_other_dialects(dialect, old, edit, expected):
    assert changes(old, old.replace(*edit), dialect) == expected
    assert changes(old, old.replace(" FROM ", "\n  from /* it */ "), dialect) == ""


def test_a_long_union_is_read():
    long = " UNION ALL ".join(f"SELECT {number}, 1" for number in range(600))
    assert changes(long, long.replace("SELECT 300,", "SELECT 0,")) == "a"


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("tsql", "WITH d AS (SELECT ROW_NUMBER() OVER (ORDER BY a) AS n FROM t) DELETE FROM d WHERE n > 1"),
        ("tsql", "WITH d AS (SELECT * FROM t WHERE a > 1) DELETE FROM d"),
        ("postgres", "CREATE TEMP VIEW v AS SELECT a FROM t; UPDATE v SET a = 1"),
        ("postgres", "UPDATE t SET a[1] = 0"),
        ("postgres", "CREATE TABLE t AS SELECT 1 AS a; DROP TABLE t; CREATE TABLE t AS SELECT 0 AS a"),
    ],
)
def test_an_edit_counts_though_no_later_statement_reads_it(dialect, sql):
    old, new = (fingerprints(each, dialect, {"t": Known((), False)}) for each in (sql, sql.replace("1", "2")))
    assert (old.tables, old.rest) != (new.tables, new.rest)
