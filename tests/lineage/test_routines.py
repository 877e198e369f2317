"""Each statement really runs, over values that say where they came from. The database shows what it reached."""

import sqlite3
from contextlib import closing

import pytest

from airflow_ol_ext.capture.drivers.dbapi import procedure
from airflow_ol_ext.sql import analyze
from tests.support.databases import CONN_ID, hook_to
from tests.support.events import errors, event_at, unseen
from tests.support.shop import sql_task

MARKS = {("s", "a"): "<a>", ("s", "b"): "<b>", ("ref", "a"): "<ref>"}
TABLES = ("s", "ref", "t", "u", "log")
SEED = "".join(f"CREATE TABLE {table} (a varchar(99), b varchar(99));" for table in TABLES)
SEED += "INSERT INTO s VALUES ('<a>', '<b>'); INSERT INTO ref VALUES ('<ref>', 'key')"
COPY = "INSERT INTO t SELECT a, b FROM s"


def plpgsql(heading, body):
    return f"CREATE {heading} LANGUAGE plpgsql AS $body$ {body} $body$"


def on(when, table, body, options="FOR EACH ROW", arguments=""):
    return [
        plpgsql(f"FUNCTION on_{table}() RETURNS trigger", f"BEGIN {body}; RETURN NEW; END"),
        f"CREATE TRIGGER fires {when} ON {table} {options} EXECUTE FUNCTION on_{table}({arguments})",
    ]


POSTGRES = {
    "calls within calls, with named and OUT arguments": (
        plpgsql("PROCEDURE top(INOUT v text)", "BEGIN SELECT a INTO v FROM ref; END"),
        plpgsql("PROCEDURE put(x text, y text DEFAULT '')", "BEGIN INSERT INTO t VALUES (x, y); END"),
        plpgsql(
            "PROCEDURE load()",
            "DECLARE r record; v text; BEGIN CALL top(v); FOR r IN SELECT * FROM s LOOP CALL put(y => r.a, x => v);"
            " END LOOP; END",
        ),
        "CALL load()",
    ),
    "a function in SQL, whose unused argument goes nowhere": (
        "CREATE FUNCTION tag(a text, text) RETURNS text LANGUAGE sql AS 'SELECT $2 || r.a FROM ref r'",
        "INSERT INTO t (a) SELECT tag(a, b) FROM s",
    ),
    "a function with a standard body": (
        "CREATE FUNCTION pairs() RETURNS TABLE (x text, y text) BEGIN ATOMIC SELECT a, 'y' FROM ref; END",
        "INSERT INTO t SELECT y, x FROM pairs()",
    ),
    "rows of a function, by RETURN NEXT and RETURN QUERY": (
        plpgsql(
            "FUNCTION pairs() RETURNS TABLE (x varchar, y varchar)",
            "BEGIN SELECT a INTO y FROM ref; RETURN NEXT; RETURN QUERY SELECT b, a FROM s; END",
        ),
        "INSERT INTO t SELECT * FROM pairs()",
    ),
    "a function that writes, through a temporary table": (
        plpgsql(
            "FUNCTION load() RETURNS void",
            "BEGIN CREATE TEMP TABLE w AS SELECT b, a FROM s; INSERT INTO t SELECT * FROM w; DROP TABLE w; END",
        ),
        "SELECT load()",
    ),
    "recursion that swaps its arguments": (
        plpgsql(
            "FUNCTION turn(x text, y text, n int) RETURNS text",
            "BEGIN IF n = 0 THEN RETURN x; END IF; RETURN x || turn(y, x, n - 1); END",
        ),
        "INSERT INTO t (a) SELECT turn(a, b, 3) FROM s",
    ),
    "dynamic SQL": (
        plpgsql(
            "PROCEDURE fill(target text, col text DEFAULT 'b')",
            "DECLARE v text := (SELECT a FROM ref); BEGIN"
            " EXECUTE format('INSERT INTO %I (a, b) SELECT %I, $1 FROM s', target, col) USING v; END",
        ),
        "CALL fill('t'); CALL fill('u', 'a')",
    ),
    "a routine with a search path of its own": (
        "CREATE SCHEMA other; CREATE TABLE other.s AS SELECT 'x' AS a, 'y' AS b",
        plpgsql("PROCEDURE other.load() SET search_path = public", f"BEGIN {COPY}; END"),
        "SET search_path = other; CALL load(); RESET search_path",
    ),
    "overloads, and a user's aggregate": (
        "CREATE FUNCTION f(x text) RETURNS text LANGUAGE sql AS 'SELECT a FROM ref'",
        "CREATE FUNCTION f(x text, y text) RETURNS text LANGUAGE sql AS 'SELECT y'",
        "CREATE AGGREGATE glue(text) (SFUNC = textcat, STYPE = text)",
        "INSERT INTO t SELECT glue(a), f('', max(b)) FROM s",
    ),
    "triggers in a circle, of which each branch is for one event": (
        *on(
            "AFTER INSERT OR DELETE",
            "t",
            "IF TG_OP = 'DELETE' THEN DELETE FROM ref; ELSE INSERT INTO u SELECT NEW.*; END IF",
        ),
        *on("AFTER INSERT", "u", "INSERT INTO log VALUES (NEW.b); INSERT INTO t SELECT 'x' WHERE false"),
        COPY,
    ),
    "a trigger that hides one value and looks up another": (
        *on("BEFORE INSERT", "t", "NEW.a := md5(NEW.a); SELECT a INTO NEW.b FROM ref"),
        COPY,
    ),
    "a trigger with a transition table and an argument": (
        *on(
            "AFTER INSERT",
            "t",
            "EXECUTE 'INSERT INTO ' || quote_ident(TG_ARGV[0]) || ' (b) SELECT a FROM added'",
            "REFERENCING NEW TABLE AS added",
            "'log'",
        ),
        COPY,
    ),
    "OLD, and a trigger for another column": (
        *on("AFTER UPDATE OF a", "ref", "INSERT INTO log VALUES (OLD.a)"),
        "CREATE TRIGGER idle AFTER UPDATE OF b ON ref FOR EACH ROW EXECUTE FUNCTION on_ref()",
        "UPDATE ref SET a = a || '!'",
    ),
    "a trigger in place of a view's insert, and a rule": (
        "CREATE VIEW v AS SELECT a, b FROM t",
        *on("INSTEAD OF INSERT", "v", "INSERT INTO u VALUES (NEW.b, '')"),
        "CREATE RULE noted AS ON INSERT TO u DO ALSO INSERT INTO log (b) VALUES (NEW.a)",
        "INSERT INTO v SELECT a, b FROM s",
    ),
    "a trigger that the script disables": (
        *on("AFTER INSERT", "t", "INSERT INTO log VALUES (NEW.a)"),
        f"ALTER TABLE t DISABLE TRIGGER fires; {COPY}; ALTER TABLE t ENABLE TRIGGER fires",
    ),
    "a generated column, through views on views": (
        "ALTER TABLE t DROP b, ADD b text GENERATED ALWAYS AS (a || '!') STORED",
        "CREATE VIEW v1 (x) AS SELECT a FROM t; CREATE VIEW v2 (y) AS SELECT x FROM v1",
        "INSERT INTO v2 SELECT b FROM s",
    ),
    "a partition, whose columns are in another order": (
        "DROP TABLE t, u; CREATE TABLE t (a text, b text) PARTITION BY LIST (a); CREATE TABLE u (b text, a text)",
        "ALTER TABLE t ATTACH PARTITION u DEFAULT",
        "INSERT INTO u SELECT a, b FROM s",
    ),
    "records that are filled by position, and field by field": (
        "CREATE TYPE pair AS (x text, y text)",
        "CREATE FUNCTION pairs() RETURNS SETOF pair LANGUAGE sql AS 'SELECT a AS y, b AS x FROM s'",
        plpgsql(
            "PROCEDURE load()",
            "DECLARE r t%ROWTYPE; o u; BEGIN SELECT y, x INTO r FROM pairs(); o.b := r.a;"
            " INSERT INTO u SELECT o.*; END",
        ),
        "CALL load()",
    ),
    "functions with the names of built-in ones, and overloads for a column's type": (
        "ALTER TABLE s ADD n int DEFAULT 1",
        "CREATE FUNCTION log(m text) RETURNS text LANGUAGE sql AS 'INSERT INTO log (a) VALUES (m); SELECT 0'",
        "CREATE FUNCTION year(text) RETURNS text LANGUAGE sql AS 'SELECT a FROM ref'",
        "CREATE FUNCTION year(int) RETURNS text LANGUAGE sql AS 'DELETE FROM ref; SELECT 0'",
        "INSERT INTO t SELECT log(a), year(b) FROM s WHERE log(n) = 0",
    ),
    "a trigger that sends every row elsewhere": (
        plpgsql("FUNCTION route() RETURNS trigger", "BEGIN INSERT INTO u VALUES (NEW.*); RETURN NULL; END"),
        "CREATE TRIGGER fires BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION route()",
        COPY,
    ),
    **{
        f"foreign keys, on {statement}": (
            "ALTER TABLE ref ADD UNIQUE (b); INSERT INTO t VALUES ('', 'key'); INSERT INTO u VALUES ('key', '')",
            "ALTER TABLE t ADD FOREIGN KEY (b) REFERENCES ref (b) ON DELETE CASCADE ON UPDATE CASCADE",
            "ALTER TABLE u ADD FOREIGN KEY (a) REFERENCES ref (b) ON DELETE SET NULL ON UPDATE SET NULL",
            statement,
        )
        for statement in (
            "UPDATE ref SET b = s.b FROM s",
            "UPDATE ref SET a = a || '!'",
            "DELETE FROM ref; INSERT INTO ref VALUES ('<ref>')",
            "TRUNCATE ref CASCADE; INSERT INTO ref VALUES ('<ref>')",
        )
    },
    "a trigger that hides a value with a function": (
        plpgsql("FUNCTION hide(v text) RETURNS text", "BEGIN RETURN md5(v); END"),
        *on("BEFORE INSERT", "t", "NEW.a := hide(NEW.a)"),
        COPY,
    ),
    **{
        f"a trigger of one partition, on a write to {target}": (
            "DROP TABLE t; CREATE TABLE t (a text, b text) PARTITION BY LIST (b)",
            "CREATE TABLE one PARTITION OF t FOR VALUES IN ('1'); CREATE TABLE rest PARTITION OF t DEFAULT",
            plpgsql("FUNCTION f() RETURNS trigger", f"BEGIN {body}; END"),
            "CREATE TRIGGER fires BEFORE INSERT ON one FOR EACH ROW EXECUTE FUNCTION f()",
            COPY.replace(" t ", f" {target} "),
        )
        for target, body in {
            "t": "NEW.a := md5(NEW.a); RETURN NEW",
            "t (a, b)": "RETURN NULL",
            "rest": "INSERT INTO log VALUES (NEW.a); RETURN NEW",
        }.items()
    },
    "a child, whose parent's trigger does not fire": (
        "ALTER TABLE u INHERIT t",
        *on("AFTER INSERT", "t", "INSERT INTO log VALUES (NEW.a)"),
        "INSERT INTO u SELECT a, b FROM s",
    ),
    "defaults that read a table": (
        "CREATE FUNCTION usual() RETURNS text LANGUAGE sql AS 'SELECT a FROM ref'",
        *(f"ALTER TABLE {table} ALTER b SET DEFAULT usual()" for table in ("t", "u", "log")),
        "INSERT INTO t (a) SELECT a FROM s; INSERT INTO u SELECT a, b FROM s; INSERT INTO log VALUES ('', DEFAULT)",
    ),
    "triggers that come with PostgreSQL": (
        "CREATE EXTENSION insert_username; CREATE EXTENSION moddatetime; CREATE EXTENSION refint",
        "ALTER TABLE t ALTER b TYPE text, ADD at timestamp, ADD note text, ADD words tsvector",
        *(
            f"CREATE TRIGGER t{number} {when} ON t FOR EACH ROW EXECUTE FUNCTION {call}"
            for number, (when, call) in enumerate(
                [
                    ("BEFORE INSERT", "insert_username(b)"),
                    ("BEFORE INSERT", "tsvector_update_trigger(words, 'pg_catalog.simple', note)"),
                    ("BEFORE UPDATE", "moddatetime(at)"),
                    ("BEFORE UPDATE", "suppress_redundant_updates_trigger()"),
                    ("AFTER INSERT", "check_primary_key(a, s, a)"),
                ]
            )
        ),
        f"{COPY}; UPDATE t SET a = a",
    ),
    "queries in strings, and an extension's functions": (
        "CREATE EXTENSION tablefunc; CREATE EXTENSION hstore; CREATE EXTENSION pg_trgm",
        "INSERT INTO t SELECT * FROM crosstab('SELECT s.a::text, ref.a, s.b::text FROM s, ref', $$VALUES ('<ref>')$$)"
        " AS x (name text, cell text); SELECT show_limit();"
        "INSERT INTO u (b) SELECT x FROM ref, avals(hstore('key', a)) x",
    ),
    "variables that a block and a loop declare again": (
        plpgsql(
            "PROCEDURE load()",
            "DECLARE v text := (SELECT a FROM s); BEGIN FOR v IN 1..2 LOOP INSERT INTO log VALUES (v); END LOOP;"
            " FOR n IN 1..2 LOOP DECLARE v text := (SELECT b FROM s); BEGIN INSERT INTO t VALUES (v); END;"
            " INSERT INTO u VALUES (v); END LOOP; END",
        ),
        "CALL load()",
    ),
    "a refresh": (
        "DROP TABLE t; CREATE MATERIALIZED VIEW t (a, b) AS SELECT s.b, ref.a FROM s, ref WHERE s.b = '<b>'",
        "DELETE FROM s; REFRESH MATERIALIZED VIEW t; INSERT INTO s VALUES ('<a>', '<b>')",
        "REFRESH MATERIALIZED VIEW t",
    ),
}
MARIADB = {
    "calls, a cursor and a function": (
        "CREATE FUNCTION tag(x text) RETURNS text READS SQL DATA RETURN CONCAT(x, (SELECT a FROM ref))",
        "CREATE PROCEDURE first(OUT v text) BEGIN DECLARE c CURSOR FOR SELECT b FROM s; OPEN c; FETCH c INTO v; END",
        "CREATE PROCEDURE fill() BEGIN DECLARE v text; CALL first(v); INSERT INTO t (a) VALUES (tag(v)); END",
        "CALL fill()",
    ),
    "dynamic SQL": (
        "CREATE PROCEDURE fill(name text) BEGIN SET @q = CONCAT('INSERT INTO ', name, ' SELECT b, ? FROM s');"
        " SELECT a INTO @v FROM ref; PREPARE p FROM @q; EXECUTE p USING @v; END",
        "CALL fill('u')",
    ),
    **{
        f"foreign keys, which set off no trigger, on {statement}": (
            "ALTER TABLE ref ADD UNIQUE (b); INSERT INTO t VALUES ('', 'key'); INSERT INTO u VALUES ('key', '')",
            "ALTER TABLE t ADD FOREIGN KEY (b) REFERENCES ref (b) ON DELETE CASCADE ON UPDATE CASCADE",
            "ALTER TABLE u ADD FOREIGN KEY (a) REFERENCES ref (b) ON DELETE SET NULL ON UPDATE SET NULL",
            "CREATE TRIGGER idle AFTER UPDATE ON u FOR EACH ROW INSERT INTO log VALUES (OLD.a, '')",
            statement,
        )
        for statement in (
            "UPDATE ref SET b = (SELECT b FROM s)",
            "UPDATE ref SET a = CONCAT(a, '!')",
            "DELETE FROM ref; INSERT INTO ref VALUES ('<ref>', '')",
        )
    },
    "triggers and a generated column": (
        "ALTER TABLE log MODIFY b varchar(99) AS (CONCAT(a, '!')) STORED",
        "CREATE TRIGGER hide BEFORE INSERT ON t FOR EACH ROW SET NEW.a = SHA2(NEW.a, 256)",
        "CREATE TRIGGER noted AFTER INSERT ON t FOR EACH ROW INSERT INTO log (a) VALUES (CONCAT(NEW.b, NEW.a))",
        "CREATE TRIGGER idle AFTER DELETE ON t FOR EACH ROW DELETE FROM ref",
        COPY,
    ),
}
SQLITE = {
    "a trigger in place of a view's insert, which sets off another": (
        "CREATE VIEW v AS SELECT a, b FROM t",
        "CREATE TRIGGER instead INSTEAD OF INSERT ON v BEGIN INSERT INTO u VALUES (new.b, ''); END",
        "CREATE TRIGGER noted AFTER INSERT ON u WHEN new.a <> '' BEGIN INSERT INTO log SELECT new.a, a FROM ref; END",
        "INSERT INTO v SELECT a, b FROM s",
    ),
}


def check(run, statement):
    def contents():
        return {table: run(f"SELECT a, b FROM {table}") for table in TABLES}

    before = contents()
    run(statement)
    after, event = contents(), event_at("complete", sql_task(statement, conn_id=CONN_ID))
    outputs = {short(each): each for each in event["outputs"]}
    assert (errors(event), unseen(event)) == ([], [])
    assert outputs.keys() & set(TABLES) == {table for table in TABLES if before[table] != after[table]}
    for origin, mark in MARKS.items():
        cells = ((table, *cell) for table in TABLES for row in after[table] for cell in zip("ab", row, strict=True))
        arrivals = {(table, column) for table, column, value in cells if mark in (value or "")}
        assert {place for place in reached(origin, outputs) if place[0] in TABLES} == arrivals, mark


def short(dataset):
    return dataset["name"].rpartition(".")[2]


def reached(origin, outputs):
    places = [origin]
    for place in places:
        for table, output in outputs.items():
            for column, entry in output["facets"].get("columnLineage", {}).get("fields", {}).items():
                flows = (
                    (short(source), source["field"])
                    for source in entry["inputFields"]
                    if any(each["type"] == "DIRECT" and not each["masking"] for each in source["transformations"])
                )
                places += [(table, column)] if place in flows and (table, column) not in places else []
    return set(places)


def on_server(server, monkeypatch, case):
    hook_to(monkeypatch, server)
    server.run(SEED)
    *definitions, statement = case
    for definition in definitions:
        server.run(definition)
    check(server.run, statement)


@pytest.mark.server
@pytest.mark.parametrize("case", POSTGRES.values(), ids=POSTGRES)
def test_on_postgres(postgres_server, monkeypatch, case):
    on_server(postgres_server.new_database(), monkeypatch, case)


@pytest.mark.server
@pytest.mark.parametrize("case", MARIADB.values(), ids=MARIADB)
def test_on_mariadb(mariadb_server, monkeypatch, case):
    on_server(mariadb_server.new_database(), monkeypatch, case)


@pytest.mark.parametrize("case", SQLITE.values(), ids=SQLITE)
def test_on_sqlite(tmp_path, monkeypatch, case):
    hook_to(monkeypatch, {"conn_type": "sqlite", "host": str(tmp_path / "shop.db")})
    with closing(sqlite3.connect(tmp_path / "shop.db", isolation_level=None)) as database:
        database.executescript(";".join([SEED, *case[:-1]]))
        check(lambda sql: database.execute(sql).fetchall(), case[-1])


def test_a_records_fields_may_be_set_in_many_branches():
    branches = "".join(f"IF random() > 0.5 THEN r.f{at} := (SELECT c{at} FROM s); END IF;" for at in range(40))
    block = f"DO $$ DECLARE r elsewhere; BEGIN {branches} INSERT INTO t (a) VALUES (r.f7); END $$"
    assert [(edge.field, edge.column) for edge in analyze(block, "postgres").edges] == [("c7", "a")]


@pytest.mark.parametrize("values", [["u"], {"target": "u"}])
def test_a_callprocs_values_are_not_taken_for_the_defaults(values):
    fill = plpgsql("PROCEDURE fill(target text = 't')", "BEGIN EXECUTE 'TRUNCATE ' || target; END")
    given, usual = (analyze([fill, procedure(None, "fill", each)], "postgres") for each in (values, []))
    assert [table.name for table in usual.outputs] == ["t"]
    assert (given.outputs, given.errors) == ((), ())
    assert any(each.statement == given.statements[-1].index for each in given.unresolved)
