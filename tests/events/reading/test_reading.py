import gzip
import io
import json
import sys
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airflow_ol_ext.events._reading import ReadError, SavedEvent, Skipped, SkipTally, read_events, scanner


def make(name):
    parent = {"run": {"runId": "1"}, "job": {"namespace": "n", "name": "dag"}}
    return {
        "eventTime": "2026-03-01T00:00:00Z",
        "eventType": "COMPLETE",
        "job": {"name": name, "facets": {"sql": {"query": 'SELECT \'{"a": "é😀"}\'\n\u2028'}}},
        "run": {"runId": "2", "facets": {"parent": parent, "ratio": -1.5e-3, "done": True}},
    }


EVENTS = [make("a"), make("b"), make("c")]
LINES = [json.dumps(event, ensure_ascii=False) for event in EVENTS]
PRETTY = [json.dumps(event, indent=2) for event in EVENTS]
PRETTY_LINES = "\n".join(PRETTY).split("\n")


def log_record(message):
    return json.dumps({"timestamp": "2026-03-01T00:00:00Z", "level": "info", "event": message, "logger": "console"})


LAYOUTS = {
    "lines": "\n".join(LINES) + "\n",
    "no last line end": "\n".join(LINES),
    "blank lines": "\n\n" + "\n \t\n\n".join(LINES) + "\n\n",
    "back to back": "".join(LINES),
    "array": json.dumps(EVENTS),
    "array by line": "[\n" + ",\n".join(LINES) + "\n]\n",
    "pretty array": json.dumps(EVENTS, indent=4),
    "pretty": "\n".join(PRETTY),
    "files joined with their marks": "".join(f"\ufeff{line}\n" for line in LINES),
    "export": json.dumps({"events": EVENTS, "totalCount": 3}),
    "airflow 2 log": "".join(f"[2026-03-01T00:00:00.1+0000] {{console.py:29}} INFO - {line}\n" for line in LINES),
    "airflow 2 log, pretty": "".join(f"[2026-03-01] {{logging_mixin.py:190}} INFO - {each}\n" for each in PRETTY),
    "airflow 3 log": "\n".join(map(log_record, LINES)),
    "airflow 3 log, a record a line": "\n".join(map(log_record, PRETTY_LINES)),
    "airflow 3 log, downloaded": "".join(f'[2026-03-01] INFO - {line}: source="console"\n' for line in LINES),
    "a prefix on each line": "".join(f"worker-1 | 00:{n} {line}\n" for n, line in enumerate(PRETTY_LINES)),
}


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(data):
        (tmp_path / "f").write_bytes(data.encode() if isinstance(data, str) else data)
        return split(read_events(["f"]))

    return read


def split(pieces):
    pieces = list(pieces)
    skipped = [(piece.place.line, piece.damaged) for piece in pieces if isinstance(piece, Skipped)]
    return [piece.event for piece in pieces if isinstance(piece, SavedEvent)], skipped


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_wherever_the_chunks_end(read, monkeypatch, layout):
    for chunk in (1, 7, 100, 333, 10**6):
        monkeypatch.setattr(scanner, "CHUNK", chunk)
        assert read(LAYOUTS[layout]) == (EVENTS, []), chunk


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_every_encoding_with_crlf(read, encoding, pack):
    for layout in ("lines", "pretty array"):
        assert read(pack(LAYOUTS[layout].replace("\n", "\r\n").encode(encoding))) == (EVENTS, [])


def test_places_are_the_first_line_of_each_event(tmp_path):
    (tmp_path / "f").write_text(f"\n{PRETTY[0]}\n\n{json.dumps(EVENTS[1])}\n")
    second = PRETTY[0].count("\n") + 4
    assert [str(piece.place) for piece in read_events([tmp_path / "f"])] == [
        f"{tmp_path}/f:2",
        f"{tmp_path}/f:{second}",
    ]


@pytest.mark.parametrize("forms", [LINES, PRETTY], ids=["lines", "pretty"])
@pytest.mark.parametrize("after", ["\n", ""], ids=["then a new line", "then at once the next"])
def test_an_event_torn_anywhere_costs_that_event_and_counts_once(read, forms, after):
    line = forms[0].count("\n") + 2
    for cut in range(6, len(forms[1]) - 1, 3):
        text = f"{forms[0]}\n{forms[1][:cut]}{after}{forms[2]}\n"
        assert read(text) == ([EVENTS[0], EVENTS[2]], [(line, True)]), text


def test_a_line_that_lost_its_start_is_damage(read):
    for cut in range(1, LINES[0].rindex('"run"')):
        assert read(f"{LINES[0][cut:]}\n{LINES[1]}\n") == ([EVENTS[1]], [(1, True)]), cut


def test_foreign_lines_are_counted_but_are_no_damage(read):
    foreign = ["INFO {taskinstance.py:1} - Starting", '{"level": 3}', log_record("Done"), "42", '{"eventTime": "x"}']
    assert read("\n".join([*foreign, LINES[0]])) == (EVENTS[:1], [(line, False) for line in range(1, 6)])


def test_other_text_that_only_looks_like_json_is_no_damage(read):
    assert read(f'INFO - conf = {{"retries": None}}\n{LINES[0]}') == (EVENTS[:1], [(1, False)])


def test_a_torn_event_in_a_log_is_damage(read):
    assert read(f"INFO - {LINES[0][:7]}\n{LINES[1]}") == ([EVENTS[1]], [(1, True)])
    assert read(f"{log_record(LINES[0][:90])}\n{LINES[1]}") == ([EVENTS[1]], [(1, True)])
    assert read("\n".join(map(log_record, [*PRETTY_LINES[:5], LINES[1]]))) == ([EVENTS[1]], [(1, True)])


def test_bytes_that_are_not_text_cost_their_event(read):
    assert read(LINES[0].encode().replace("é".encode(), b"\xe9") + f"\n{LINES[1]}".encode()) == (
        EVENTS[1:2],
        [(1, True)],
    )


def test_a_cut_gzip_gives_what_it_has(read):
    events = [make(str(number**9)) for number in range(300)]
    found, skipped = read(gzip.compress("\n".join(map(json.dumps, events)).encode())[:-500])
    assert len(found) > 100
    assert found == events[: len(found)]
    assert skipped[-1] == (None, True)


@pytest.mark.parametrize("line", ['{"a":' * 100_000, '{"a": ' + "9" * 10_000 + "}"], ids=["deep", "long number"])
def test_json_that_python_refuses_is_skipped(read, line):
    assert read(f"{line}\n{LINES[0]}") == (EVENTS[:1], [(1, True)])


def test_an_invalid_event_is_still_an_event(read):
    assert read('{"eventType": "DONE", "job": 7}') == ([{"eventType": "DONE", "job": 7}], [])


@pytest.mark.parametrize("data", ["", "[]", "\n\n"])
def test_a_file_with_no_events_says_so(tmp_path, data):
    (tmp_path / "f").write_text(data)
    assert list(map(str, read_events([tmp_path / "f"]))) == [f"{tmp_path}/f: no OpenLineage events in this file"]


def test_folders_in_order_of_name_and_each_file_once(tmp_path):
    (tmp_path / "b").mkdir()
    for name, text in zip(("a.json", "b/attempt=1.log", "c", ".hidden"), [*PRETTY, PRETTY[0]], strict=True):
        (tmp_path / name).write_text(text)
    (tmp_path / "latest").symlink_to(tmp_path / "b")
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    assert split(read_events([tmp_path, tmp_path / "c"])) == (EVENTS, [])


def test_standard_input_may_be_zipped(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(LAYOUTS["lines"].encode()))))
    assert [str(piece.place) for piece in read_events(["-"])] == ["<stdin>:1", "<stdin>:2", "<stdin>:3"]


@pytest.mark.parametrize("path", ["gone.jsonl", ""])
def test_a_missing_path_is_an_error_before_anything_is_read(path):
    with pytest.raises(ReadError, match=f"cannot read {path}: No such file"):
        read_events([__file__, path])


def test_progress_ends_at_the_size_on_disk(tmp_path):
    size = (tmp_path / "f").write_bytes(gzip.compress(LAYOUTS["lines"].encode()))
    calls = []
    list(read_events([tmp_path], lambda *call: calls.append(call)))
    assert calls[-1] == (size, size)


def test_an_array_on_one_line_is_streamed(tmp_path):
    size = (tmp_path / "f").write_text(json.dumps([make("x" * 20_000)] * 500))
    tracemalloc.start()
    try:
        assert sum(isinstance(piece, SavedEvent) for piece in read_events([tmp_path])) == 500
        assert tracemalloc.get_traced_memory()[1] < size / 4
    finally:
        tracemalloc.stop()


def test_the_tally_counts_all_and_shows_a_few(tmp_path):
    (tmp_path / "f").write_text("noise\n" * 7 + LINES[0][:50])
    tally = SkipTally()
    for piece in read_events([tmp_path]):
        tally.add(piece)
    assert [line for line in tally.summary() if str(tmp_path) not in line] == [
        "skipped 1 damaged piece:",
        "skipped 7 lines without an event:",
        "  and 2 more",
        "skipped 1 file without events:",
    ]
    assert tally.summary()[1] == f"  {tmp_path}/f:8: torn or invalid JSON"


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*'{}[]",:\\ \n\0', '{"a":', '"eventTime"', "INFO", "é", "null"])).map("".join))
def test_no_noise_hides_the_events_around_it(tmp_path_factory, noise):
    path = tmp_path_factory.getbasetemp() / "noise"
    path.write_text(f"{LINES[0]}\n{noise}\n{LINES[1]}\n", encoding="utf-8")
    assert split(read_events([path]))[0] == EVENTS[:2]


@pytest.mark.parametrize(
    ("start", "filler"),
    [
        ('{"eventType": "', "a"),
        ("", "a"),
        ("{", " "),
        ('{"a": [{"b": [{"c": "', "a"),
        ("log {\n", "log  " + "a" * 999 + "\n"),
    ],
    ids=["string", "text", "spaces", "nested", "a record a line"],
)
def test_a_piece_past_the_limit_ends_its_file_at_once(tmp_path, start, filler):
    endless = gzip.compress((filler * (10_000_000 // len(filler))).encode(), 1) * 100
    (tmp_path / "f").write_bytes(gzip.compress(f"{LINES[0]}\n{start}".encode()) + endless)
    shares = []
    first, *_, last = read_events([tmp_path / "f"], lambda done, total: shares.append(done / total))
    assert first.event == EVENTS[0]
    assert (last.place.line, last.damaged, "limit of 32 MB" in last.reason) == (2, True, True)
    assert shares[-1] < 0.1


@pytest.mark.parametrize("indent", [None, 1])
def test_an_export_may_be_larger_than_the_limit_for_one_event(tmp_path, indent):
    events = [make("a" * 1_000_000)] * 40
    (tmp_path / "f").write_text(json.dumps({"total": 40, "events": events, "next": None}, indent=indent))
    pieces = list(read_events([tmp_path / "f"]))
    assert [piece.event for piece in pieces if isinstance(piece, SavedEvent)] == events
    assert not any(piece.damaged for piece in pieces if isinstance(piece, Skipped))
