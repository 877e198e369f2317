import codecs
import io
import sys
import unicodedata

import pytest

from airflow_ol_ext._terminal import printable, printable_lines
from airflow_ol_ext._text import TextError, decode, read_text

SQL = "SELECT 'é', '注文'\nFROM t\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_text_is_the_same_however_it_was_saved(encoding, line_end):
    assert decode(SQL.replace("\n", line_end).encode(encoding), "a.sql") == SQL


def test_big_endian_with_a_mark():
    assert decode(codecs.BOM_UTF16_BE + SQL.encode("utf-16-be"), "a.sql") == SQL


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("SELECT 1\n-- café\n".encode("cp1252"), "a.sql, line 2: not UTF-8"),
        (SQL.encode("utf-16")[:-1], "a.sql, line 2: not UTF-8 or UTF-16"),
        (b"SQLite format 3\0\0\x10\x01", "a.sql is not a text file"),
    ],
)
def test_what_is_not_text_is_named_with_its_cause(data, message):
    with pytest.raises(TextError, match=message):
        decode(data, "a.sql")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(TextError, match=r"cannot read .*gone\.sql: No such file"):
        read_text(tmp_path / "gone.sql")


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SQL.encode("utf-16"))))
    assert read_text("-") == SQL


def test_no_control_character_survives():
    shown = printable("".join(map(chr, range(0xE000))))
    assert not {unicodedata.category(character) for character in shown} & {"Cc", "Cs", "Zl", "Zp"}
    assert "\u202e" not in shown
    assert printable("größe 注文 \x1b[2J") == r"größe 注文 \x1b[2J"


def test_lines_stay_lines():
    assert printable_lines("a\r\n\tb\x07\rc") == ["a", r"    b\x07", "c"]
