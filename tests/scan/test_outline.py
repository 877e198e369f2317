import pytest

from airflow_ol_ext.scan.outline import (
    calls_in,
    constraints_in,
    has_uncompared_edit,
    may_take_away,
    routines_in,
    stray_commas,
)

TABLE = 'CREATE TABLE s.t (a numeric(9, 2) NOT NULL, b text COLLATE pg_catalog."default", PRIMARY KEY (a, b));'


@pytest.mark.parametrize(
    ("sql", "fits"),
    [
        ("SELECT s.f(g(1, 2))", [True]),
        ("CALL f('a, b, c', ARRAY[1, 2])", [True]),
        ("EXEC s.f 1", [True]),
        ("CREATE TRIGGER x AFTER INSERT ON t EXECUTE FUNCTION s.f()", [True]),
        ('SELECT "f"(), f(1, 2, 3), other.f(1)', [False] * 3),
        ("DROP FUNCTION IF EXISTS s.f(int); GRANT ALL ON FUNCTION f(int) TO x; INSERT INTO f (a) SELECT f -- f(1)", []),
    ],
)
def test_calls(sql, fits):
    [routine] = routines_in("CREATE OR REPLACE FUNCTION db.s.f (a numeric(9, 2), b int DEFAULT 1) RETURNS int")
    assert [call.fits(routine) for call in calls_in(sql, {"f"})] == fits


@pytest.mark.parametrize(
    ("old", "new", "has_other_constraints", "takes_away"),
    [
        ("numeric(9, 2) NOT NULL", "NUMERIC(9,2) /* default */ not null", False, False),
        ("(a numeric", "(c int, a numeric", False, False),
        ('b text COLLATE pg_catalog."default", ', "", False, True),
        ("(a, b)", "(a)", True, True),
        (";", "; CREATE UNIQUE INDEX i ON s.t (b)", True, False),
        (";", "; ALTER TABLE t DROP COLUMN b", False, True),
    ],
)
def test_edits_of_a_table(old, new, has_other_constraints, takes_away):
    edited = TABLE.replace(old, new)
    assert (set(constraints_in(TABLE)) != set(constraints_in(edited))) == has_other_constraints
    assert may_take_away(TABLE, edited) == takes_away


def test_stray_commas():
    sql = 'SELECT \', FROM\', "a", "from", from_day\n, b, -- c\nFROM t'
    assert (list(stray_commas(sql, "postgres")), list(stray_commas(sql, "bigquery"))) == ([2], [])


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "UPDATE s.t SET a = 0", True),
        ("", "DROP SCHEMA s CASCADE", True),
        ("", "ALTER TABLE s.t DISABLE TRIGGER g", True),
        ("", "ALTER FUNCTION f() RENAME TO g", True),
        ("GRANT SELECT ON s.t TO etl", "", True),
        ("CREATE TYPE e AS ENUM ('a', 'b')", "CREATE TYPE e AS ENUM ('a')", True),
        ("", "GRANT SELECT ON s.t TO bi; COMMENT ON TABLE s.t IS 'a; b'; ALTER TABLE s.t DROP b", False),
        ("", "CREATE TABLE n (a int); REVOKE ALL ON n FROM bi; INSERT INTO n VALUES (1)", False),
        ("CREATE FUNCTION f() AS $$ DELETE FROM t; $$", "CREATE FUNCTION f() AS $$ SELECT 1; DELETE FROM u; $$", False),
    ],
)
def test_statements_that_no_event_shows(old, new, expected):
    assert has_uncompared_edit(TABLE + old, TABLE + new) == expected
