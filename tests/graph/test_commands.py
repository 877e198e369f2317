"""The commands, as a user runs them."""

import csv
import io
import itertools
import json
import os
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

from airflow_ol_ext.cli import progress
from tests.graph import shop
from tests.graph.making import dataset, event

HOSTILE = '\x1b[2J\x9b\x07\u202e"]</script><!--`{{data}}\ud800'


def words_of(text):
    return [re.sub(r"(?<=\w) {2,}", " | ", line) for line in text.splitlines()]


def test_trace_has_the_job_at_each_hop_and_its_sql(ask):
    status, out, err = ask("trace", "tiers.total")
    assert (status, err) == (0, "")
    assert [line.partition(" | run ")[0] for line in words_of(out)[2:7]] == [
        "Value sources | the value flows",
        "tiers.total",
        "└─ revenue.total | identity | shop.tiers",
        "   └─ orders.price | aggregation | shop.revenue",
        "      └─ raw_orders.cents | aggregation | shop.load_orders: transformation",
    ]
    assert "├─ customers.id | join, group by | shop.revenue | run daily_1, try 1, 1,234 rows" in words_of(out)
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
        ("impact customers.phone --fail-if-affected --fail-if-incomplete", 0, "Nothing is affected."),
        ("impact orders.status --direct-only --fail-if-affected", 0, "Nothing is affected directly."),
        ("impact revenue.customer_id --fail-if-affected", 1, "1 table at table level only"),
        ("impact tiers.tier --retired bi.* --retired shop.tiers --fail-if-affected", 0, "Nothing is affected."),
        ("impact orders.price --fail-if-incomplete", 1, "Table level only"),
        ("impact raw_orders.cents --depth 1", 0, "There is more beyond this depth."),
        ("impact --events events.jsonl customers.phone", 0, "Nothing is affected."),
        (
            "freshness tiers.total --as-of 2026-03-01T12:00Z",
            0,
            "upstream: orders (value, join, filter), written 11h ago",
        ),
        ("freshness tiers.total --as-of 2026-03-01T12:00Z --max-age 24h", 1, "Unknown: "),
        ("freshness tiers.total --as-of 2026-03-01T12:00Z --max-age 2h", 1, "Stale: "),
        ("audit customers.email", 0, "1 raw, 1 unknown, 0 aggregated, 2 masked, 5 influence only."),
        ("audit --tag pii --fail-if-raw", 1, "1 raw"),
        ("audit --tag pii --approved revenue.email --fail-if-raw", 1, "0 raw, 1 unknown"),
        ("audit --tag pii --approved rev* --approved scores --fail-if-raw", 0, "4 approved."),
        ("freshness tiers.total --as-of 2026-03-01T12:00Z --max-age 24h --exempt-outside", 0, "Fresh: "),
        ("freshness tiers.total --as-of 2026-03-01T12:00Z --max-age 24h --exempt raw_* --exempt customers", 0, "Fresh"),
        ("list columns --unused", 0, "1 unused column. Left out: "),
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
        ("trace tiers --run nope", "no run with the id nope read or wrote tiers"),
        ("trace tiers --logical-date tuesday", "is not a time like"),
        ("trace no_*.x", "no table or column matches no_*.x"),
        ("audit --columns-from gone.txt", "cannot read gone.txt"),
        (f"audit --tag pii --columns-from {os.devnull}", "names no column"),
        ("audit --comment pii", "The events have no comments."),
        ("list edges --unused", "--unused is for tables"),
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
        "run": {
            "run_id": shop.EVENTS[0]["run"]["runId"],
            "time": "2026-03-01T01:00:00+00:00",
            "state": "succeeded",
            "dag_run_id": "daily_1",
            "logical_date": "2026-03-01T00:00:00+00:00",
            "try": 1,
            "map_index": None,
            "rows": None,
        },
        "run_count": 1,
        "from_failed_run": False,
        "failed_checks": [],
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_sensitive_columns_and_approved_places_come_from_files(ask, tmp_path, encoding):
    (tmp_path / "pii.txt").write_bytes('# données\r\n\r\n"customers";"email"\r\n*phone*  # any\r\n'.encode(encoding))
    (tmp_path / "approved.txt").write_bytes("revenue.email \nscores".encode(encoding))
    status, out, _ = ask("audit", "--columns-from", "pii.txt", "--approved-from", "approved.txt", "--fail-if-raw")
    assert (status, "Audit of 2 sensitive columns" in out) == (0, True)


def test_a_family_of_dated_tables_is_one_line(ask):
    days = [f"stg.orders_202603{day:02}" for day in range(1, 31)]
    events = [event("stage", f"{day}.amount <- raw.cents IDENTITY", at=2 * at) for at, day in enumerate(days)]
    events += [event("load", f"mart.total <- {day}.amount IDENTITY", at=2 * at + 1) for at, day in enumerate(days)]
    for words in ("trace mart.total", "impact raw.cents", "impact stg.orders_*.amount", "audit raw.cents"):
        for form in ("tree", "mermaid")[: 1 if "audit" in words else 2]:
            out = ask(*words.split(), "--format", form, events=events)[1]
            assert ("30 tables" in out, "orders_2026" in out, len(out.splitlines()) < 30) == (True, False, True), out
    assert re.search(r"stg\.orders_\* +30 ", ask("list", "tables", events=events)[1])


def test_a_name_stays_text_in_a_spreadsheet_and_in_markdown(ask):
    names = ["=cmd|'/c'!A1", "+1", "-x", "@all", "007", "1e5", "<b>`x`|[a](b)"]
    events = [event("job", *(f"b.{name} <- a.x IDENTITY" for name in names))]
    rows = csv.DictReader(io.StringIO(ask("list", "edges", "--format", "csv", events=events)[1]))
    assert [row["column"] for row in rows] == [*(f"'{name}" for name in names[:-1]), names[-1]]
    out = ask("impact", "a.x", "--format", "markdown", events=events)[1]
    assert "| `@all` |" in out
    assert "| `` <b>`x`\\|[a](b) `` |" in out


@pytest.mark.parametrize("form", ["csv", "markdown"])
@pytest.mark.parametrize("words", ["trace tiers", "impact orders", "freshness tiers", "audit orders", "list columns"])
def test_no_format_leaves_out_a_blind_spot(ask, words, form):
    events = [*shop.EVENTS, event("odd", extractionError={"errors": [{"errorMessage": "unreadable"}]})]
    out = ask(*words.split(), "--format", form, events=events)[1]
    assert "unreadable" in out
    assert form == "markdown" or len(set(map(len, csv.reader(io.StringIO(out))))) == 1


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


@pytest.mark.parametrize("form", ["tree", "json", "csv", "markdown"])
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
    assert f"job jobs/{HOSTILE}" in data["parts"]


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
