import codecs
import gzip
import io
import sys
import unicodedata

import pytest

from airflow_ol_ext._terminal import printable, printable_lines
from airflow_ol_ext._text import TextError, read_text

SQL = "SELECT 'é', '注文'\nFROM t\n"


@pytest.fixture
def decode(tmp_path):
    def decode(data):
        (tmp_path / "a.sql").write_bytes(data)
        return read_text(tmp_path / "a.sql")

    return decode


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_text_is_the_same_however_it_was_saved(decode, encoding, line_end):
    assert decode(SQL.replace("\n", line_end).encode(encoding)) == SQL


def test_big_endian_with_a_mark(decode):
    assert decode(codecs.BOM_UTF16_BE + SQL.encode("utf-16-be")) == SQL


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("sql", ["SELECT 1\n-- {}\n", 'SELECT "{}" FROM t', "SELECT a FROM t WHERE b = '{}' "])
def test_a_few_accents_are_read_rightly(decode, sql, encoding):
    for words in ("café", "größe für München", "año", "prix en €", "“x”", "ação", "§ 5 ± 2°", "ÉTÉ", "µ", "Ø à", ""):
        assert decode(sql.format(words).encode(encoding)) == sql.format(words)


@pytest.mark.parametrize(
    "data", [SQL.encode("utf-16")[:-1], b"SQLite format 3\0\0\x10\x01", gzip.compress(b"SELECT 1", mtime=0)]
)
def test_what_is_not_text_is_named(decode, data):
    with pytest.raises(TextError, match=r"a\.sql is not text in UTF-8, UTF-16 or Windows-1252"):
        decode(data)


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
