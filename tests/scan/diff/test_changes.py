"""One pipeline, edited in many ways. Both sides are really scanned."""

import pytest

from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.scan.diff import DiffOptions, compare
from tests.scan.diff.pipelines import Pipeline, scan_all

pytestmark = pytest.mark.server

DDL = "CREATE TABLE orders (id int, price int, email text); CREATE TABLE log (id int, total int);"
DDL += "CREATE TABLE rates (rate int); CREATE TABLE copy (id int, total int, note text)"
STAGE = "DROP TABLE IF EXISTS stage; CREATE TABLE stage AS SELECT id, price * 2 AS total, md5(email) AS who FROM orders"
TASKS = {
    "stage": STAGE,
    "mart": "CREATE TABLE mart AS SELECT who, sum(total) AS revenue FROM stage, rates GROUP BY who",
    "copy": "INSERT INTO copy SELECT * FROM stage",
    "log": "INSERT INTO log (id, total) SELECT id, price FROM orders",
    "check": "SELECT total FROM log UNION ALL SELECT * FROM rates",
}
CALL = {"call": "CALL refresh()"}
VAT = "CREATE FUNCTION vat(a int) RETURNS int AS $$ SELECT a * {} $$ LANGUAGE sql"
KEPT = """; CREATE VIEW high AS SELECT rate * 2 AS twice FROM rates;
    CREATE PROCEDURE clear() LANGUAGE sql AS $$ DELETE FROM rates WHERE rate < 0 $$"""
OF_MART = "; CREATE VIEW best AS SELECT max(revenue) AS most FROM mart"
ROUTINES = f"""; {VAT.format(2)};
    CREATE PROCEDURE clear(below int) LANGUAGE sql AS $$ DELETE FROM rates WHERE rate < below $$;
    CREATE TABLE notes (id int, note text); CREATE TABLE told (note text);
    CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN INSERT INTO told VALUES (NEW.note); RETURN NEW; END $$;
    CREATE TRIGGER telling AFTER INSERT ON notes FOR EACH ROW EXECUTE FUNCTION tell();
    DO $$ BEGIN EXECUTE 'CREATE VIEW low AS SELECT rate FROM rates WHERE rate < ' || random(); END $$"""
QUIET = {
    "rows": "SELECT * FROM orders",
    "json": "SELECT to_jsonb(o) FROM orders o",
    "policy": "CREATE POLICY own ON orders USING (email = current_user)",
    "plan": "EXPLAIN SELECT email FROM orders",
    "alias": "SELECT id AS email FROM orders -- no email",
    "elsewhere": "EXPLAIN SELECT email FROM archive.orders",
}
MONTHLY = """{% set day = logical_date.day %} CREATE OR REPLACE VIEW v AS SELECT
    {% if day == 1 %} id {% elif day == 2 %} price {% elif day == 3 %} email {% else %} 0 {% endif %} a FROM orders"""
BROKEN = {"broken": "SELECT o.nothing FROM stage o"}


def edited(task, old, new, **more):
    assert old in TASKS[task]
    return Pipeline(TASKS | {task: TASKS[task].replace(old, new)} | more, DDL)


def without(task, **more):
    return Pipeline({name: sql for name, sql in TASKS.items() if name != task} | more, DDL)


def with_ddl(old, new):
    return Pipeline(TASKS, DDL.replace(old, new))


def with_routines(old, new):
    assert old in ROUTINES
    tasks = {"log": TASKS["log"].replace("price", "vat(price)"), "call": "CALL clear(1)"}
    return Pipeline(tasks, DDL + ROUTINES), Pipeline(tasks, DDL + ROUTINES.replace(old, new))


def without_schemas(old, new):
    tasks = {"fill": "INSERT INTO s (a, b) SELECT a, b FROM r", "copy": "INSERT INTO t SELECT a, b FROM s WHERE a > 0"}
    return Pipeline(tasks), Pipeline({name: sql.replace(old, new) for name, sql in tasks.items()})


BASE = Pipeline(TASKS, DDL)
# Each: the new side, or both sides, and for each finding its kind, its task and a part of its message.
CASES = {
    "reworded": (edited("stage", "price * 2 AS total", "/* twice */ (orders.PRICE*2) total"), []),
    "renamed task": (Pipeline({name.replace("mart", "build"): sql for name, sql in TASKS.items()}, DDL), []),
    "moved statement": (without("log", check=f"{TASKS['log']}; {TASKS['check']}"), []),
    "schemas became known": (
        (
            Pipeline(TASKS | {"bad": "SELECT nothing FROM orders"}),
            Pipeline(TASKS | {"bad": "SELECT nothing FROM orders"}, DDL),
        ),
        [],
    ),
    "a blind spot with no change": ((Pipeline(TASKS | CALL, DDL), edited("stage", "FROM", "from", **CALL)), []),
    "constant": (edited("stage", "* 2", "* 3"), ["changed stage computes db.public.stage.total differently"]),
    "filter": (edited("stage", "FROM orders", "FROM orders WHERE id > 0"), ["changed stage reaches every column"]),
    "new column": (edited("mart", "who, sum", "who, count(*) AS n, sum"), ["added mart adds db.public.mart.n"]),
    "new table": (Pipeline(TASKS | {"more": "CREATE TABLE more AS SELECT 1 a"}, DDL), ["added more db.public.more"]),
    "new check": (Pipeline(TASKS | {"look": "SELECT id FROM log"}, DDL), ["added look only reads db.public.log"]),
    "second writer": (Pipeline(TASKS | {"fix": "UPDATE stage SET total = 0"}, DDL), ["changed fix stage.total"]),
    "renamed column": (
        edited("stage", "AS total", "AS amount"),
        [
            "breaking mart stage.total, which is gone",
            "changed copy copy.total",
            "changed stage no longer writes",
            "added stage amount",
        ],
    ),
    "column gone that only a view and a routine name": (
        (Pipeline(TASKS, DDL + KEPT), Pipeline(TASKS, DDL.replace("rate int", "percent int") + KEPT)),
        [
            "breaking db.public.clear.routine rates.rate, which is gone",
            "breaking db.public.high rates.rate, which is gone",
        ],
    ),
    "view of a column that a task no longer makes": (
        (Pipeline(TASKS, DDL + OF_MART), edited("mart", "AS revenue", "AS income")._replace(ddl=DDL + OF_MART)),
        ["breaking db.public.best mart.revenue, which is gone", "changed mart no longer writes", "added mart income"],
    ),
    "removed view and routine": (
        (
            Pipeline(TASKS | {"read": "SELECT twice FROM high"}, DDL + KEPT),
            Pipeline(TASKS | {"read": "SELECT twice FROM high"}, DDL),
        ),
        ["breaking read high", "changed db.public.clear.routine no longer", "changed db.public.high no longer"],
    ),
    "edited view": (
        (Pipeline(TASKS, DDL + KEPT), Pipeline(TASKS, DDL + KEPT.replace("rate * 2", "rate * 3"))),
        ["changed db.public.high computes db.public.high.twice differently"],
    ),
    "source column gone": (
        with_ddl("price int, ", ""),
        ["breaking log orders.price, which is gone", "breaking stage orders.price, which is gone"],
    ),
    "target column gone": (
        with_ddl("log (id int, total int", "log (id int"),
        ["breaking check total", "breaking log log has no such column (total)"],
    ),
    "source table gone": (
        with_ddl("TABLE rates", "TABLE old"),
        ["breaking check no longer in the schemas", "breaking mart rates"],
    ),
    "dropped by a migration": (
        Pipeline({"migrate": "ALTER TABLE orders DROP COLUMN email"} | TASKS, DDL),
        ["breaking stage orders.email, which is dropped", "changed migrate orders.email"],
    ),
    "removed task": (
        without("stage"),
        ["breaking copy no longer written", "breaking mart no longer written", "changed stage no longer writes"],
    ),
    "column no longer written": (
        edited("log", "(id, total) SELECT id, price", "(id) SELECT id"),
        ["breaking check log.total, which is no longer written", "changed log no longer writes"],
    ),
    "star no longer fits": (edited("stage", " FROM", ", 1 AS one FROM"), ["breaking copy 4 values", "added stage one"]),
    "union": (with_ddl("(rate int)", "(rate int, day int)"), ["breaking check UNION"]),
    "ambiguous": (
        with_ddl("(rate int)", "(total int)"),
        ["breaking mart more than one column"],
    ),
    "too few values": (edited("log", "SELECT id, price", "SELECT id"), ["breaking log 1 values", "changed log"]),
    "broken before": (
        (Pipeline(TASKS | BROKEN, DDL), edited("stage", "* 2", "* 3", broken="SELECT s.nothing FROM stage s")),
        ["changed stage total"],
    ),
    "became a call": (
        without("stage", stage="CALL build_stage()"),
        ["lost copy", "lost stage calls a procedure"],
    ),
    "unknown table": (edited("log", "FROM orders", "FROM order_s"), ["changed log", "unchecked log in no schema"]),
    "another order": (
        without("stage", stage=STAGE),
        ["unchecked copy no longer waits", "unchecked mart no longer waits"],
    ),
    "a blind spot that bears": (
        (Pipeline(TASKS | CALL, DDL), edited("stage", "* 2", "* 3", **CALL)),
        ["changed stage"],
    ),
    "check beside a write": (
        (
            edited("log", "orders", "orders; SELECT 1 FROM log WHERE id > 0"),
            edited("log", "orders", "orders; SELECT 1 FROM log WHERE id > 1"),
        ),
        ["changed log another result"],
    ),
    "new type": (Pipeline(TASKS | {"cast": "ALTER TABLE log ALTER total TYPE text"}, DDL), ["changed cast log"]),
    "function": (
        tuple(edited("log", "price", "vat(price)", define=VAT.format(rate)) for rate in (2, 3)),
        ["changed define which is called by shop.log"],
    ),
    "if missing": (
        tuple(Pipeline({"make": f"CREATE TABLE IF NOT EXISTS t ({columns})"}) for columns in ("a int", "a int, b int")),
        ["added make t.b", "unchecked make one that is there lacks b"],
    ),
    "edited function": (with_routines("* 2", "* 3"), ["changed db.public.vat.routine called by shop.log"]),
    "reworded function": (with_routines("SELECT a * 2", "select a*2"), []),
    "renamed function": (with_routines("vat(", "tax("), ["breaking log calls vat, which is no longer defined"]),
    "another signature": (
        with_routines("below int", "below int, above int"),
        ["breaking call takes other arguments", *["changed db.public.clear.routine"] * 2],
    ),
    "call with more arguments": (
        tuple(Pipeline({"call": f"CALL public.clear({given})"}, DDL + ROUTINES) for given in ("1", "1, 2")),
        ["breaking call takes other arguments", "changed call rates"],
    ),
    "column that a trigger names": (
        with_routines("(id int, note text)", "(id int)"),
        ["breaking db.public.notes.telling notes.note, which is gone"],
    ),
    "type in the schemas": (with_ddl("email text", "email bytea"), ["changed stage orders.email, whose type changes"]),
    "type in a migration": (
        Pipeline(TASKS, DDL + "; ALTER TABLE orders ALTER email TYPE bytea USING email::bytea"),
        ["changed stage orders.email, whose type changes"],
    ),
    "constraint in the schemas": (
        with_ddl("log (id int,", "log (day date NOT NULL, id int,"),
        ["unchecked log constraints or defaults changed"],
    ),
    "parameters in another order": (
        tuple(
            Pipeline({"put": f"INSERT INTO log ({each}) VALUES (%s, %s)"}, DDL) for each in ("id, total", "total, id")
        ),
        ["changed put log.id, total"],
    ),
    "results in another order": (
        tuple(Pipeline({"get": f"SELECT {each} FROM log"}, DDL) for each in ("id, total", "total, id")),
        ["unchecked get another order"],
    ),
    "stray comma": (edited("log", "price FROM", "price, FROM"), ["breaking log a comma"]),
    "bad template": (edited("log", "orders", "orders {% if 1 %}"), ["breaking log cannot be rendered"]),
    "no schemas, reworded": (without_schemas("a, b FROM s", "s.a AS x, b FROM s"), []),
    "no schemas, expression": (without_schemas("b FROM s", "b + 1 FROM s"), ["changed copy db.public.t"]),
    "no schemas, filter": (without_schemas("> 0", "> 1"), ["changed copy db.public.t"]),
    "no schemas, width": (without_schemas(", b FROM s", " FROM s"), ["changed copy", "unchecked copy in place of 2"]),
    "no schemas, source column": (
        without_schemas("(a, b) SELECT a, b", "(a) SELECT a"),
        ["breaking copy s.b, which is no longer written", "changed fill no longer writes"],
    ),
    "index and comment": (
        tuple(
            edited(
                "stage",
                "AS total",
                name,
                mart="CREATE INDEX ON stage (total)",
                check="COMMENT ON COLUMN stage.total IS ''",
            )
            for name in ("AS total", "AS amount")
        ),
        ["breaking check stage.total", "breaking mart stage.total", "changed copy", "changed stage", "added stage"],
    ),
    "grant": (
        tuple(
            Pipeline({"make": f"CREATE TABLE {name} AS SELECT 1 a", "give": "GRANT SELECT ON t TO bi"}) for name in "tu"
        ),
        ["breaking give public.t, which is no longer written", "changed make", "added make"],
    ),
    "upkeep added": (edited("stage", "FROM orders", "FROM orders; ANALYZE stage; GRANT SELECT ON stage TO bi"), []),
    "no longer dropped first": (edited("stage", "DROP TABLE IF EXISTS stage;", ""), ["breaking stage its last run"]),
    "replaced in place of dropped": (
        tuple(Pipeline({"v": f"{how} VIEW v AS SELECT 1 a"}) for how in ("DROP VIEW v; CREATE", "CREATE OR REPLACE")),
        [],
    ),
    "replaced view": (
        tuple(Pipeline({"v": f"CREATE OR REPLACE VIEW v AS SELECT {each}"}) for each in ("1 b", "2 a, 1 b")),
        ["breaking v drop it first", "added v"],
    ),
    "view over a table that is dropped": (
        Pipeline(TASKS | {"show": "CREATE OR REPLACE VIEW v AS SELECT id FROM stage"}, DDL),
        ["breaking stage cannot drop db.public.stage while the view db.public.v", "added show"],
    ),
    "cascade": (
        tuple(
            Pipeline(
                {"make": f"{how} SELECT max(price) AS revenue FROM orders"},
                DDL + "; CREATE TABLE mart (revenue int)" + OF_MART,
            )
            for how in ("TRUNCATE mart; INSERT INTO mart", "DROP TABLE mart CASCADE; CREATE TABLE mart AS")
        ),
        ["breaking make and with it the view db.public.best", "changed make"],
    ),
    "replaced view that a cascade drops": (
        tuple(
            Pipeline(
                {
                    "stage": STAGE.replace(";", " CASCADE;"),
                    "v": f"CREATE OR REPLACE VIEW v AS {each}",
                },
                DDL,
            )
            for each in ("SELECT id FROM stage", "SELECT total, id FROM stage")
        ),
        ["added v"],
    ),
    "dropped function": (
        (
            with_routines("vat", "vat")[0],
            Pipeline(with_routines("vat", "vat")[0].tasks | {"tidy": "DROP FUNCTION vat"}, DDL + ROUTINES),
        ),
        ["breaking log calls vat, which is no longer defined"],
    ),
    "sequence gone": (
        tuple(
            Pipeline({"next": "SELECT nextval('ids') FROM log"}, DDL + each) for each in ("; CREATE SEQUENCE ids", "")
        ),
        ["unchecked next names ids"],
    ),
    "a column that only a policy or a JSON key names": (
        tuple(Pipeline(QUIET, ddl) for ddl in (DDL, DDL.replace(", email text", ""))),
        [
            "breaking policy orders.email, which is gone",
            "unchecked json fetches whole rows of db.public.orders, which has lost email",
            "unchecked plan has email in its SQL",
            "unchecked rows fetches whole rows",
        ],
    ),
    "a column that is read on other days": (
        tuple(Pipeline({"monthly": MONTHLY}, ddl) for ddl in (DDL, DDL.replace(", email text", ""))),
        ["breaking monthly orders.email, which is gone"],
    ),
    "an edit for other days": (
        tuple(Pipeline({"monthly": MONTHLY.replace("price", each)}, DDL) for each in ("price * 2", "price * 3")),
        ["changed monthly"],
    ),
    "no schemas, beside a star": (
        tuple(
            Pipeline({"make": f"CREATE TABLE m AS SELECT s.*{each} FROM s", "use": "SELECT b FROM m"})
            for each in (", 1 AS b", "")
        ),
        ["changed make no longer writes", "unchecked use unless a * gives it"],
    ),
    "no schemas, a column more for a star": (
        tuple(
            Pipeline({"copy": "INSERT INTO m SELECT * FROM s"} | more)
            for more in ({}, {"add": "ALTER TABLE s ADD b int"})
        ),
        ["added add", "unchecked copy inserts whole rows of db.public.s, which has gained b"],
    ),
    "renamed task whose XCom is pulled": (
        tuple(
            Pipeline({name: "SELECT 1", "use": "DELETE FROM log WHERE id = {{ ti.xcom_pull(task_ids='get') }}"}, DDL)
            for name in ("get", "fetch")
        ),
        ["breaking use names shop.get, which is renamed or gone"],
    ),
    "unmasked": (edited("stage", "md5(email)", "email"), ["changed stage who"]),
}


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    pairs = {name: (BASE, sides) if isinstance(sides, Pipeline) else sides for name, (sides, _) in CASES.items()}
    pipelines = list({id(each): each for pair in pairs.values() for each in pair}.values())
    events = dict(zip(map(id, pipelines), scan_all(pipelines, tmp_path_factory.mktemp("changes")), strict=True))
    return {name: [LineageGraph.from_events(events[id(each)]) for each in pair] for name, pair in pairs.items()}


@pytest.mark.parametrize("name", CASES)
def test_findings(sides, name):
    diff, expected = compare(*sides[name]), [each.split(" ", 2) for each in CASES[name][1]]
    found = [(each.kind, each.job.name.removeprefix("shop."), each.message) for each in diff.findings]
    assert [list(each[:2]) for each in found] == [each[:2] for each in expected], found
    assert all("".join(words[2:]) in message for words, (_, _, message) in zip(expected, found, strict=True)), found
    assert (diff.summary() == "Nothing is affected.") == (not expected)
    assert expected or not any(diff.edges.values())


def edges(diff, kind):
    return [(each["column"], each["field"], each["subtype"]) for each in diff.to_dict()["edges"][kind]]


def test_a_changed_value_is_followed_downstream(sides):
    diff = compare(*sides["constant"])
    assert {str(column) for column in diff.findings[0].reached} == {"db.public.mart.revenue", "db.public.copy.total"}
    assert (edges(diff, "changed"), edges(diff, "added")) == ([("total", "price", "TRANSFORMATION")], [])


def test_an_edited_function_bears_on_what_its_callers_write(sides):
    assert [str(column) for column in compare(*sides["function"]).findings[0].columns] == ["db.public.log"]


def test_schemas_are_asked_for_only_where_they_lack(sides):
    assert ["--schemas" in compare(*sides[name]).summary() for name in ("no schemas, filter", "filter")] == [
        True,
        False,
    ]


def test_a_definition_has_its_file_and_line(sides):
    finding = compare(*sides["column that a trigger names"]).findings[0]
    assert finding.where.endswith(".sql:6")


def test_an_edge_to_the_whole_dataset_counts_once(sides):
    assert edges(compare(*sides["filter"]), "added") == [(None, "id", "FILTER")]
    assert edges(compare(*reversed(sides["filter"])), "removed") == [(None, "id", "FILTER")]


def test_what_became_unknown_has_removed_no_edges_and_is_not_safe(sides):
    diff = compare(*sides["became a call"])
    assert edges(diff, "removed") == []
    assert "not known to be safe" in diff.summary()
    assert (diff.fails(["breaking"]), diff.fails(["lost"]), diff.fails(["unchecked"])) == (False, True, True)


def test_a_blind_spot_is_named_where_it_bears(sides):
    diff = compare(*sides["a blind spot that bears"])
    assert [spot.job for spot in diff.blind_spots] == ["shop.call"]
    assert not diff.is_complete


def test_sensitive_data_that_newly_arrives_raw(sides):
    def exposed(name, **options):
        diff = compare(*sides[name], DiffOptions(sensitive=["*email*"], **options))
        return {str(each.columns[0]).removeprefix("db.public.") for each in diff.of("exposed")}

    assert exposed("unmasked") == {"stage.who", "mart.who", "copy.note"}
    assert exposed("unmasked", approved=["stage", "copy"]) == {"mart.who"}
    assert exposed("constant") == set()
