"""A text that reached a driver: which texts count as one statement, and what each does to a transaction."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from airflow_ol_ext.lineage.sql_text import MOVES_ROWS, pattern_of, with_one_row
from airflow_ol_ext.lineage.steps import Outcome, RunSql, Sent, Step
from airflow_ol_ext.lineage.transactions import DEFINING, DEFINING_COMMITS

if TYPE_CHECKING:
    from airflow_ol_ext.capture.endpoints import Endpoint

# These are matched against a shape, in which a comment is a question mark too.
_SETS_PATH = re.compile(r"(?i)(?:\A|;)[\s?]*USE\b|\bSEARCH_PATH\b|\bSET\s+(?:CURRENT_)?SCHEMA\b|\bSET_CONFIG\b")
_KEEPS_STATE = re.compile(
    r"(?i)(?:\A|;)[\s?]*(?:SET|RESET|ATTACH|DECLARE|PREPARE)\b|\b(?:TEMP|TEMPORARY|VOLATILE|PG_TEMP)\b|[#@]\w"
)
_DEFINES = re.compile(rf"(?i)(?:\A|;)[\s?]*{DEFINING}")
_COMMITS = re.compile(r"(?i)(?<!ON )\bCOMMIT\b|(?:\A|;)[\s?]*(?:END|CALL|EXEC\w*)\b")

_TEXTS_FOR_A_PATTERN = 500
"""Compiling one costs as much as finding the shapes of about that many."""
_LONGEST_PATTERN = 1_000

_COPY_STREAM = re.compile(r"(?is)(\A\s*COPY\b.*\b(?:FROM|TO)\s+)STD(?:IN|OUT)\b")
_MYSQL_LOCAL_FILE = re.compile(r"(?i)(\A\s*LOAD\s+DATA\s+LOCAL\s+INFILE\s+)%s")
_MYSQL_SERVER_FILE = re.compile(r"(?is)(\A\s*(?:LOAD\s+DATA\s+INFILE|SELECT\b.*\bINTO\s+OUTFILE)\s+)%s")


class Statement:
    """All the texts that differ only in their values, on one endpoint and under one search path."""

    def __init__(self, text: str, shape: str, endpoint: Endpoint, *, is_described: bool) -> None:
        dialect = endpoint.dialect
        self.text = with_one_row(text, dialect)
        """The first of them. It may hold row data."""
        self.endpoint = endpoint
        self.is_described = is_described
        self.is_bulk = isinstance(text, _WithFile)
        self.sets_path = bool(_SETS_PATH.search(shape))
        self.keeps_state = self.sets_path or bool(_KEEPS_STATE.search(shape))
        self.is_script = ";" in shape.rstrip("; \t\r\n?")
        self.defines = dialect in DEFINING_COMMITS and bool(_DEFINES.search(shape))
        self.defines |= dialect == "redshift" and shape.lstrip("? \t\r\n")[:8].upper() == "TRUNCATE"  # It commits.
        self.may_commit = (self.is_script or not re.match(MOVES_ROWS, shape)) and bool(_COMMITS.search(shape))
        self.is_plain = not (self.keeps_state or self.defines or self.may_commit)
        self.has_run = False
        self.is_like: Callable[[str], object] = lambda text: False
        self._others = 0

    def learn_from(self, text: str) -> bool:
        """Returns whether `is_like` now knows such texts, several times faster than their shape is found."""
        self._others += 1
        if self._others % _TEXTS_FOR_A_PATTERN or len(text) > _LONGEST_PATTERN:
            return False
        self.is_like = pattern_of(text, self.endpoint.dialect).fullmatch
        return True


class Run:
    """A statement at one place in the journal, where it ran once or many times in a row."""

    __slots__ = ("has_failed", "is_in_order", "is_open", "is_unsure", "rows", "session", "statement", "times")

    def __init__(self, statement: Statement, session: int) -> None:
        self.statement = statement
        self.session = session
        self.times = 0
        """That were committed."""
        self.rows: float = 0
        """Not a number if the driver ever gave no count."""
        self.is_unsure = False
        """It may have had an effect besides those times."""
        self.is_open = self.has_failed = False
        self.is_in_order = True

    def steps(self) -> Iterator[Step]:
        statement = self.statement
        is_unsure = self.is_unsure or self.is_open
        undone: Outcome = "failed" if self.has_failed and self.is_in_order else "rolled back"
        outcome = "committed" if self.times else "not known" if is_unsure else undone
        rows = None if is_unsure or statement.is_script or math.isnan(self.rows) else int(self.rows)
        sent = Sent(self.session, outcome, self.times, rows, self.is_in_order, statement.is_bulk)
        yield RunSql(statement.endpoint, statement.text, sent)


class _WithFile(str):
    __slots__ = ()


def with_file(text: str, file: object) -> str:
    """A bulk load or dump, with the name of the file that was handed over beside it."""
    if not isinstance(file, str | os.PathLike) or re.match(r"<|\w+://", path := os.fsdecode(file)):
        return text
    local = f"file://{os.path.abspath(path)}"  # noqa: PTH100 - it must not follow links, as other tasks' names do not
    for pattern, location in ((_COPY_STREAM, local), (_MYSQL_LOCAL_FILE, local), (_MYSQL_SERVER_FILE, path)):
        if found := pattern.match(text):
            escaped = location if pattern is _COPY_STREAM else location.replace("\\", "\\\\")
            return _WithFile(found[1] + "'" + escaped.replace("'", "''") + "'" + text[found.end() :])
    return text
