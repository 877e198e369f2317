"""A task's SQL as text: joined for the event, and in forms that can be compared and searched."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import groupby, islice, pairwise

from airflow_ol_ext.secrets.lexer import syntax_for, tokens
from airflow_ol_ext.secrets.spans import replace_spans

_STRING_OR_COMMENT = re.compile(r"('[^']*')|--[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_NAMES_A_FILE = re.compile(r"(?i)\b(?:COPY|LOAD|UNLOAD|OUTFILE|LOCATION|READ_\w+)\b|\b(?:FROM|JOIN)\s+'")
_LOCATION = re.compile(
    r"(?:(?:file|s3a?|gs|abfss?|wasbs?|hdfs|dbfs):/|[/@])[^?\s]+|[\w./*-]+\.(?:csv|json|parquet|tsv)"
)
# These two are matched against a shape, in which a comment is a question mark too.
MOVES_ROWS = r"(?i)[\s?(]*(?:SELECT|WITH|INSERT|UPDATE|DELETE|MERGE|REPLACE|UPSERT)\b"
_NAMES_BY_LITERAL = (
    r"(?i)\b(?:FROM|JOIN|INTO|OUTFILE|FUNCTION|DIRECTORY)\s*(?:\?|[\w.]+\s*\([\s\[]*\?)"
    r"|\b(?:READ_\w+|\w+_SCAN|IDENTIFIER|TABLE|SET_CONFIG|TO_JSONB|PIVOT|EXEC\w*|COPY|DBLINK\w*|OPEN\w+|_TABLE_SUFFIX)\b"
    r"|\$\w*\$"
)
_STRINGS = {False: r"'[^']*(?:''[^']*)*'", True: r"'[^'\\]*(?:(?:\\.|'')[^'\\]*)*'"}
"""By whether a backslash escapes."""
_LONGEST_SCRIPT = 4
"""In statements. A longer one may be a driver's batch."""


def joined(texts: Sequence[str]) -> str:
    return ";\n".join(map(_without_terminator, texts)).rstrip()


def first_lines(texts: Sequence[str]) -> dict[str, int]:
    """The line on which each text starts, once they are `joined`."""
    lines, next_line = {}, 1
    for text in texts:
        lines[text] = next_line
        next_line += _without_terminator(text).count("\n") + 1
    return lines


def on_one_line(sql: str) -> str:
    """No comments, single spaces and no closing semicolon."""
    return " ".join(_STRING_OR_COMMENT.sub(lambda found: found[1] or " ", sql).split()).rstrip("; ")


def keywords_in(sql: str, dialect: str | None) -> str:
    """In lower case and one space apart, with ``?`` for each literal and quoted name."""
    return " ".join(token.keyword or "?" for token in tokens(sql, syntax_for(sql, dialect)) if token.kind != "comment")


def _without_terminator(text: str) -> str:
    text = text.rstrip("; \t\r\n")
    # A closing comment would swallow the semicolon that joins this text to the next.
    return text + "\n" if "--" in text.rpartition("\n")[2] else text


def shape_of(sql: str, dialect: str | None) -> str:
    """The same for texts that differ only in values, comments and how many rows they hold. It is quick, and no mask.

    >>> shape_of("INSERT INTO t2 VALUES (1, 'a'), (2, NULL)", "postgres")
    'INSERT INTO t2 VALUES (?)'
    """
    values = _values(_has_escapes(dialect))
    has_names = '"' in sql or "`" in sql or "[" in sql
    shape = _rows().sub("(?)", values.sub((lambda found: found[1] or "?") if has_names else "?", sql))
    if ";" not in shape:
        return shape
    # Two of a batch stay, to show that the text is several statements.
    return ";".join(part for _, alike in groupby(shape.split(";"), key=str.strip) for part in islice(alike, 2))


def counts_as_its_shape(shape: str) -> bool:
    """False where a literal may name a file, a table or a column."""
    parts = [part for part in shape.split(";") if part.strip()]
    return all(re.match(MOVES_ROWS, part) for part in parts) and not re.search(_NAMES_BY_LITERAL, shape)


def key_of(sql: str, dialect: str | None) -> str:
    """Equal for texts that count as one statement."""
    shape = shape_of(sql, dialect)
    return shape if counts_as_its_shape(shape) else sql


def likeness_of(sql: str, dialect: str | None) -> str:
    """Looser still: a hook that splits a script also strips its comments and spaces."""
    return re.sub(r"\s", "", shape_of(on_one_line(sql), dialect)).lower()


def with_one_row(sql: str, dialect: str | None) -> str:
    """Without the later rows of a list of plain values, or of a batch, which say nothing that the first does not."""
    blank = _values(_has_escapes(dialect)).sub(lambda found: found[1] or "?" * len(found[0]), sql)
    ends = [0, *(found.end() for found in re.finditer(";", blank)), len(sql)]
    if len(ends) > _LONGEST_SCRIPT and all(
        re.match(r"(?i)\s*(?:INSERT|UPDATE|DELETE|$)", blank[at : at + 99]) for at in ends
    ):
        parts = groupby(pairwise(ends), key=lambda part: key_of(sql[slice(*part)].strip("; \n"), dialect))
        return "".join(with_one_row(sql[slice(*next(alike))], dialect) for _, alike in parts)
    kept, start = [], 0
    for found in _rows().finditer(blank):
        if re.search(r"(?i)\bVALUES\s*\Z", blank[max(found.start() - 50, 0) : found.start()]):
            kept.append(sql[start : found.end(1)])
            start = found.end()
    return "".join([*kept, sql[start:]])


def masked(sql: str, dialect: str | None, *, keeps_locations: bool = False) -> str:
    """A captured text without its literals. Those that look like a file's name may stay, so that it can be replayed."""
    from airflow_ol_ext.secrets.literals import literal_spans

    spans = literal_spans(sql, dialect)
    if keeps_locations and _NAMES_A_FILE.search(sql):
        spans = (span for span in spans if not _LOCATION.fullmatch(sql[span.start : span.end]))
    return replace_spans(sql, spans)


def masked_message(message: str) -> str:
    """The engine quotes what it could not read."""
    from airflow_ol_ext.secrets.literals import quoted_spans

    return replace_spans(message, quoted_spans(message))


def pattern_of(sql: str, dialect: str | None) -> re.Pattern[str]:
    """Matches the texts that differ from this one only in a string for a string, or a number for a number."""
    escapes, start = _has_escapes(dialect), 0
    pieces: list[str] = []
    for found in _values(escapes).finditer(sql):
        if found[0][0] in "'0123456789":
            pieces += re.escape(sql[start : found.start()]), _STRINGS[escapes] if found[0][0] == "'" else r"[\d.]+"
            start = found.end()
    return re.compile("".join([*pieces, re.escape(sql[start:])]), re.DOTALL)


@cache
def _values(backslash_escapes: bool) -> re.Pattern[str]:
    string = _STRINGS[backslash_escapes]
    number = r"\d(?<![\w$.#@]\d)(?<!\w-\d)(?:x[\da-fA-F]+|\d*(?:\.\d+)?(?:[eE][+-]?\d+)?)(?![\w.])"
    name = r'"[^"]*"|`[^`]*`|\[(?<![\w\]]\[)[^]\',]*]'
    return re.compile(rf"(?=['\"`\[\d/-])(?:{string}|{number}|--[^\n]*|/\*.*?(?:\*/|\Z)|({name}))", re.DOTALL)


@cache
def _rows() -> re.Pattern[str]:
    word = r"(?:\$\d+|::?\w+|(?i:null|true|false|default))\b|(?i:[enx]|_binary ?|array)(?=[?\[])"
    row = rf"\((?:[?,\s+\]\[-]|%s|%\(\w+\)s|{word})+\)"
    return re.compile(rf"({row})(?:\s*,\s*{row})*")


@cache
def _has_escapes(dialect: str | None) -> bool:
    return syntax_for("", dialect).backslash_escapes
