"""The command, on the events of runs."""

import json
import subprocess
import sys

import pytest

from airflow_ol_ext.cli.main import main
from airflow_ol_ext.scan.diff import compare
from airflow_ol_ext.scan.diff.rendering import markdown
from airflow_ol_ext.secrets.event import CUT_MARK
from tests.graph.making import event, graph_of, hour, save
from tests.graph.warehouse import Warehouse

STAGE = "DROP TABLE IF EXISTS stage; CREATE TABLE stage AS SELECT {} FROM a"
KEYS = ("target", "column", "source", "field", "type", "subtype")


@pytest.fixture
def warehouse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = Warehouse(tmp_path / "shop.db", monkeypatch).run("stage", STAGE.format("id, email, phone"))
    return found.run("out", "INSERT INTO out SELECT email FROM stage").run("copy", "INSERT INTO b SELECT * FROM stage")


def since(warehouse, capsys, *options):
    """What changed since the fixture's runs."""
    capsys.readouterr()  # Airflow 2 logs there.
    status = main(
        [
            "diff",
            str(save(warehouse._file.with_name("all"), warehouse.events)),
            "--since",
            hour(3.5).isoformat(),
            *options,
        ]
    )
    return status, capsys.readouterr().out


def test_tasks_that_have_not_run_since_will_fail(warehouse, capsys):
    status, out = since(warehouse.next_day().run("stage", STAGE.format("id, phone")), capsys, "--format", "json")
    answer = json.loads(out)
    assert (status, answer["version"]) == (1, 1)
    assert [(each["job"], each["owners"], each["columns"]) for each in answer["breaking"]] == [
        ("shop.copy", ["ana"], ["email"]),
        ("shop.out", ["ana"], ["email"]),
    ]
    (removed,) = answer["edges"]["removed"]
    assert [removed[key] for key in KEYS] == ["main.stage", "email", "main.a", "email", "DIRECT", "IDENTITY"]


def test_a_star_that_has_not_run_since_no_longer_fits(warehouse, capsys):
    status, out = since(warehouse.next_day().run("stage", STAGE.format("id, email, phone, 1 AS one")), capsys)
    assert (status, out.splitlines()[1:3]) == (
        1,
        ["  shop.copy  owner ana", "    inserts * from main.stage, which has gained one"],
    )


def test_a_task_that_did_fail_is_named(warehouse, capsys):
    status, out = since(warehouse.next_day().run("out", "INSERT INTO out SELECT mail FROM stage"), capsys)
    assert (status, out.splitlines()[-1]) == (1, "1 task will fail. Values change in 1 table.")


def test_a_waiver_needs_a_reason_and_a_stale_one_is_named(warehouse, capsys, tmp_path):
    warehouse.next_day().run("stage", STAGE.format("id, phone"))
    (tmp_path / "pyproject.toml").write_text(
        '[tool.airflow-ol-ext.diff]\nwaivers = [{name = "shop.out", reason = "retired"}, {name = "x", reason = "old"}]'
    )
    assert since(warehouse, capsys)[0] == 1
    status, out = since(warehouse, capsys, "--waive", "shop.copy=mended next")
    assert status == 0
    assert all(said in out for said in ("waived: retired", "waived: mended next", "match nothing\n  x (old)"))
    assert since(warehouse, capsys, "--waive", "shop.copy=mended next", "--fail-on", "changed")[0] == 1
    assert since(warehouse, capsys, "--fail-on", "never")[0] == 0
    assert since(warehouse, capsys, "--waive", "shop.copy")[0] == 2


def run_of(sql, day=1, table="t", code="same", **more):
    airflow = {"dagRun": {"logical_date": f"2026-03-{day:02}T06:00:00+00:00"}}
    return event(
        "load", f"{table}.a <- s.a IDENTITY", sql=sql, at=24 * day, airflow=airflow, olExtTask={"code": code}, **more
    )


def kinds(old, new):
    return [each.kind for each in compare(graph_of(old), graph_of(new)).findings]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("'2026-03-10'", "'2026-03-11'", []),
        ("'2026-03-03' AND '2026-03-10T06:00:00+00:00'", "'2026-03-04' AND '2026-03-11T06:00:00+00:00'", []),
        ("'2026-03-10' AND '2026-03-10'", "'2026-03-10' AND '2026-03-11'", []),
        ("'/in/2026/03/10/' AND 1773122400", "'/in/2026/03/11/' AND 1773208800", []),
        ("'2026-03-03'", "'2026-02-09'", ["changed"]),
        ("'2026-03-01 06:00'", "'2026-03-01 07:00'", ["changed"]),
        ("'2020-01-01'", "'2021-01-01'", ["changed"]),
    ],
)
def test_another_logical_date_is_no_change(old, new, expected):
    sql = "INSERT INTO t_202603{0} (a) SELECT a FROM s WHERE d > {1}"
    runs = (run_of(sql.format(day, dates), day, f"t_202603{day}") for day, dates in ((10, old), (11, new)))
    assert kinds(*runs) == expected


@pytest.mark.parametrize(
    "sql", ["INSERT INTO t (a) SELECT a FROM s WHERE k = '***'", f"INSERT INTO t SELECT a{CUT_MARK}"]
)
def test_an_edit_that_the_sql_hides_is_not_safe(sql):
    assert kinds(run_of(sql), run_of(sql)) == []
    assert kinds(run_of(sql), run_of(sql, code="edited")) == ["unchecked"]
    assert kinds(run_of(sql, code=""), run_of(sql, code="")) == ["unchecked"]


def test_an_edited_function_is_not_safe_but_its_comments_are():
    def python(body):
        return run_of(None, job_facets={"sourceCode": {"language": "python", "sourceCode": f"def f(x):\n  {body}"}})

    assert kinds(python("return x * 2"), python("return (x*2)  # twice")) == []
    assert kinds(python("return x * 2"), python("return x * 3")) == ["unchecked"]


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE VIEW t AS SELECT a * {} AS a FROM s",
        "CREATE PROCEDURE p() LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t (a) SELECT a * {} FROM s; END $$",
    ],
)
def test_an_edited_definition_is_followed_like_a_task(sql):
    def side(text):
        defined = event("defined", "t.a <- s.a TRANSFORMATION", sql=text)
        del defined["run"], defined["eventType"]
        return graph_of(defined, event("reader", "u.b <- t.a IDENTITY"))

    (finding,) = compare(side(sql.format(2)), side(sql.format(3))).findings
    assert (finding.kind, [str(each) for each in (*finding.columns, *finding.reached)]) == ("changed", ["t.a", "u.b"])
    assert compare(side(sql.format(2)), side(sql.format("(2)").replace(" FROM", "\n from"))).findings == []


def test_the_comment_fits_and_names_stay_text():
    name = "<img src=x>@all`|\n[x](y)"
    old = [event(f"{name}{n}", f"t{n}.a <- s.a IDENTITY", f"u{n}.a <- t{n + 1}.a IDENTITY") for n in range(700)]
    new = [event(f"{name}{n}", f"t{n}.a <- s.b IDENTITY", f"u{n}.a <- t{n + 1}.a IDENTITY") for n in range(700)]
    comment = markdown(compare(graph_of(*old), graph_of(*new)))
    assert 1000 < len(comment) <= 65_536
    assert "more, which `--format json` lists" in comment
    assert comment.count("-->") == 26
    assert "`<img` `` src=x>@all`|\\n[x](y)0 ``" in comment


def test_it_needs_no_airflow(tmp_path):
    files = [save(tmp_path / name, [run_of(f"INSERT INTO t (a) SELECT a * {name} FROM s")]) for name in "23"]
    code = "import sys; from airflow_ol_ext.cli.main import main; main(); assert 'airflow' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", code, "diff", *files], capture_output=True, text=True, check=True)
    assert done.stdout.endswith("Values change in 1 table.\n")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("one", "give OLD and NEW"),
        ("missing files", "missing"),
        ("a b --fail-on brekaing", "the kinds are"),
        ("a b --stub-missing", "is for --base"),
        (". --base main", "not a git repository"),
    ],
)
def test_bad_input_is_refused(words, said, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["diff", *words.split()]) == 2
    assert said in capsys.readouterr().err
