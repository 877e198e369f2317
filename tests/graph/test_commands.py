"""The commands, as a user runs them."""

import io
import itertools
import json
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

from airflow_ol_ext.cli import progress
from airflow_ol_ext.cli.main import main
from tests.graph import shop
from tests.graph.making import dataset, event, save

HOSTILE = '\x1b[2J\x9b\x07\u202e"]</script><!--`{{data}}\ud800'


@pytest.fixture
def ask(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def ask(*words, events=shop.EVENTS):
        save(tmp_path / "events.jsonl", events)
        try:
            status = main([*words, *([] if "--events" in words else ["--events", "events.jsonl"])])
        except SystemExit as exit_:
            status = exit_.code
        return status, *capsys.readouterr()

    return ask


def words_of(text):
    return [re.sub(r"(?<=\w) {2,}", " | ", line) for line in text.splitlines()]


def test_trace_has_the_job_at_each_hop_and_its_sql(ask):
    status, out, err = ask("trace", "tiers.total")
    assert (status, err) == (0, "")
    assert words_of(out)[2:7] == [
        "Value sources | the value flows",
        "tiers.total",
        "└─ revenue.total | identity | shop.tiers",
        "   └─ orders.price | aggregation | shop.revenue",
        "      └─ raw_orders.cents | aggregation | shop.load_orders: transformation",
    ]
    assert "├─ customers.id | join, group by | shop.revenue" in words_of(out)
    assert "4  WHERE o.status = 'F'" in out


def test_impact_folds_a_whole_table_and_names_its_gaps(ask):
    lines = words_of(ask("impact", "raw_orders.state")[1])
    assert any(line.startswith("└─ revenue (all 3 columns)") for line in lines)
    assert "└─ scores | influence at most | ml.score | (a Python step)" in lines


def test_a_statements_line_is_shown(ask):
    script = event("job", "b.x <- a.x IDENTITY")
    lineage = script["outputs"][0]["facets"]["columnLineage"]
    lineage["fields"]["x"]["inputFields"][0]["transformations"][0]["description"] = "copied (line 12)"
    assert "job, line 12" in ask("trace", "b.x", events=[script])[1]


def test_a_long_chain_needs_no_recursion(ask):
    chain = [event(f"job{n}", f"t{n + 1}.x <- t{n}.x IDENTITY") for n in range(1100)]
    out = ask("trace", "t1100.x", events=chain)[1]
    assert "1,100 direct columns" in out
    assert re.search(r"└─ t1070\.x .*\(continued below\)\nt1070\.x\n└─ t1069\.x", out)


def test_a_name_is_never_markup(ask):
    assert (
        "└─ [red]a:smile:[/].x" in ask("trace", "b.x", events=[event("job", "b.x <- [red]a:smile:[/].x IDENTITY")])[1]
    )


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("impact orders.price", 0, "2 direct columns"),
        ("impact orders.price --fail-if-affected", 1, "2 direct columns"),
        ("impact orders.note --fail-if-affected --fail-if-incomplete", 0, "Nothing is affected."),
        ("impact orders.status --direct-only --fail-if-affected", 0, "Nothing is affected directly."),
        ("impact revenue.customer_id --fail-if-affected", 1, "1 table at table level only"),
        ("impact orders.price --fail-if-incomplete", 1, "Table level only"),
        ("impact raw_orders.cents --depth 1", 0, "There is more beyond this depth."),
        ("impact --events events.jsonl orders.note", 0, "Nothing is affected."),
        (
            "freshness tiers.total --as-of 2026-03-01T12:00Z",
            0,
            "upstream: orders (value, join, filter), written 11h ago",
        ),
        ("freshness tiers.total --as-of 2026-03-01T12:00Z --max-age 24h", 1, "Unknown: "),
        ("freshness tiers.total --as-of 2026-03-01T12:00Z --max-age 2h", 1, "Stale: "),
        ("audit customers.email", 0, "1 raw, 1 unknown, 0 aggregated, 2 masked, 5 influence only."),
        ("audit --tag pii --fail-if-raw", 1, "1 raw"),
        ("audit --pattern ph* --fail-if-raw", 0, "The data arrives nowhere else."),
    ],
)
def test_answers_and_exit_codes(ask, words, status, said):
    result = ask(*words.split())
    assert result[0] == status
    assert said in result[1]


def test_fresh_exits_with_0(ask):
    events = [event("load", writes=["a"], at=1), event("job", "b.x <- a.x IDENTITY", at=2)]
    assert ask("freshness", "b.x", "--max-age", "24h", "--as-of", "2026-03-02", events=events)[0] == 0


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("trace total", "Did you mean:\n  revenue.total\n  tiers.total"),
        ("trace", "name a column"),
        ("audit", "give a COLUMN, --pattern or --tag"),
        ("trace tiers --events gone.jsonl", "cannot read gone.jsonl: No such file"),
        ("trace tiers --as-of 2020-01-01", "all 5 events are from after 2020-01-01"),
        ("trace tiers --as-of 01/02/2026", "is not a time like"),
        ("impact tiers --depth 0", "is not a whole number"),
        ("freshness tiers --max-age 24", "is not an age like"),
        ("report -o events.jsonl", "holds the events"),
        ("report -o .", "cannot write"),
        ("report --column nope", "no table or column is named nope"),
    ],
)
def test_bad_input_is_named(ask, words, said):
    status, out, err = ask(*words.split())
    assert (status, out) == (2, "")
    assert said in err


def test_no_events_is_no_answer(ask):
    status, _, err = ask("impact", "a.x", events=[{"level": "info"}])
    assert status == 2
    assert "no OpenLineage events in events.jsonl" in err
    assert "events.jsonl:1: JSON, but not an OpenLineage event" in err


def test_json_has_the_hops_the_jobs_and_what_was_skipped(ask):
    _, out, err = ask("trace", "revenue.total", "--format", "json", events=[*shop.EVENTS, "noise"])
    answer = json.loads(out)
    assert answer["direct"][1] == {
        "namespace": "postgres://db:5432",
        "table": "raw_orders",
        "column": "cents",
        "type": "DIRECT",
        "subtype": "AGGREGATION",
        "masking": False,
        "table_level": False,
        "depth": 2,
        "jobs": ["shop.load_orders"],
        "gap": None,
        "via": {"namespace": "postgres://db:5432", "table": "orders", "column": "price"},
        "edge": {
            "type": "DIRECT",
            "subtype": "TRANSFORMATION",
            "masking": False,
            "table_level": False,
            "whole_dataset": False,
            "description": None,
        },
    }
    assert answer["jobs"][0]["sql"] == shop.REVENUE_SQL
    assert answer["skipped"]["examples"] == [{"file": "events.jsonl", "line": 6, "reason": "not an OpenLineage event"}]
    assert "events.jsonl:6" in err


def test_mermaid(ask):
    events = [event("job", "b.x <- a.x AGGREGATION", "b <- a.k FILTER")]
    assert ask("trace", "b.x", "--format", "mermaid", events=events)[1].splitlines() == [
        "flowchart LR",
        *('  subgraph t0["b"]', '    c0["x"]', '    c3(["whole table"])', "  end"),
        *('  subgraph t1["a"]', '    c1["x"]', '    c2["k"]', "  end"),
        '  c1 -->|"aggregation"| c0',
        '  c2 -.->|"filter"| c3',
        "  style c0 stroke-width:3px",
    ]


HOSTILE_EVENTS = [
    event(
        HOSTILE,
        f"b{HOSTILE}.{HOSTILE} <- a.x IDENTITY",
        f"c.x <- b{HOSTILE}.{HOSTILE} {HOSTILE}",
        reads=[dataset("a", HOSTILE)],
        sql=HOSTILE,
        extractionError={"errors": [{"errorMessage": HOSTILE}]},
    )
]


@pytest.mark.parametrize("form", ["tree", "json"])
@pytest.mark.parametrize(
    "words", ["trace c.x", "impact a.x", "freshness c.x", "audit a.x", "trace nope", "audit --tag t"]
)
def test_no_control_character_reaches_the_terminal(ask, words, form):
    _, out, err = ask(*words.split(), "--format", form, events=HOSTILE_EVENTS)
    assert (out + err).replace("\n", "").isprintable()
    assert "</script>" in out + err or "--tag" in words


def test_names_stay_text_in_mermaid(ask):
    out = ask("impact", "a.x", "--format", "mermaid", events=HOSTILE_EVENTS)[1]
    labels = re.findall(r'"([^"]*)"', out)
    assert any("script" in label for label in labels)
    assert all(re.fullmatch(r"(#\d+;|[\w .,/-])*", label) for label in labels)
    assert "script" not in re.sub(r'"[^"]*"', "", out)


def test_the_page_is_one_file_in_which_names_stay_data(ask, tmp_path):
    status, out, _ = ask("report", "-o", "site/page.html", "--title", HOSTILE, events=HOSTILE_EVENTS)
    page = (tmp_path / "site/page.html").read_text(encoding="utf-8")
    assert (status, out.split()[-1]) == (0, (tmp_path / "site/page.html").as_uri())
    assert (page.count("</script"), page.count("<!--"), re.findall(r"https?://|\bsrc=|url\(", page)) == (2, 0, [])
    data = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
    assert data["runs"][0]["job"] == HOSTILE


def test_a_long_load_shows_a_bar_on_a_terminal_and_wipes_it(ask, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    monkeypatch.setattr(sys, "stderr", terminal)
    ask("trace", "tiers")
    assert "100%" in terminal.getvalue()
    assert terminal.getvalue().endswith("\x1b[2K")


def test_a_pipe_an_ascii_terminal_and_no_heavy_import(tmp_path):
    script = """if True:
        import sys
        from airflow_ol_ext.cli.main import main
        sys.stdout.reconfigure(encoding="ascii")
        main(["trace", "b.x", "--events", "-"])
        print({"airflow", "openlineage", "sqlglot"} & set(sys.modules))
    """
    events = json.dumps(event("job", "b.x <- a.é IDENTITY"))
    out = subprocess.run(
        [sys.executable, "-c", script], input=events, capture_output=True, text=True, check=True
    ).stdout
    assert r"`- a.\xe9" in out
    assert out.endswith("set()\n")
