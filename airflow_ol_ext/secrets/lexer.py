"""Just enough of a SQL lexer to tell strings, comments and words apart. Any text is accepted."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from airflow_ol_ext.secrets.spans import Span


class Syntax(NamedTuple):
    backslash_escapes: bool = False
    double_quoted_strings: bool = False
    dollar_quotes: bool = True
    bracketed_names: bool = False
    line_comment: str = "--"
    prose: bool = False
    """Not SQL, but may quote some: an apostrophe in a word opens nothing."""


_MYSQL = Syntax(backslash_escapes=True, double_quoted_strings=True, dollar_quotes=False, line_comment=r"--|\#")
_HIVE = Syntax(backslash_escapes=True, double_quoted_strings=True)
_SYNTAXES = {
    **dict.fromkeys(("mysql", "mariadb", "doris", "starrocks", "singlestore", "bigquery"), _MYSQL),
    **dict.fromkeys(("hive", "spark", "spark2", "databricks"), _HIVE),
    **dict.fromkeys(("tsql", "fabric", "sqlite"), Syntax(dollar_quotes=False, bracketed_names=True)),
    **dict.fromkeys(("postgres", "duckdb", "oracle", "presto", "trino", "athena", "teradata"), Syntax()),
    "redshift": Syntax(backslash_escapes=True),
    "clickhouse": Syntax(backslash_escapes=True, line_comment=r"--|\#[ !]"),
    "snowflake": Syntax(backslash_escapes=True, line_comment=r"--|(?<![:/])//"),
}
PROSE = Syntax(backslash_escapes=True, double_quoted_strings=True, dollar_quotes=False, line_comment="", prose=True)
PYTHON = PROSE._replace(line_comment=r"\#")


class Token(NamedTuple):
    kind: str
    """One of string, name (a quoted identifier), comment, word, number and sign."""
    text: str
    """Without its quotes or comment marks."""
    start: int
    opener: str = ""
    """What stands before ``text``, such as ``N'`` or ``$body$``."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def keyword(self) -> str:
        return self.text.lower() if self.kind in ("word", "sign") else ""


def syntax_for(text: str, dialect: str | None) -> Syntax:
    """The dialect's syntax; or with no dialect, the reading of ``\\'`` that leaves fewer strings running into words."""
    if known := _SYNTAXES.get((dialect or "").lower()):
        return known
    if "\\'" not in text:
        return Syntax()
    return min(Syntax(), Syntax(backslash_escapes=True), key=lambda syntax: _oddities(text, syntax))


def _oddities(text: str, syntax: Syntax) -> int:
    strings = (token for token in tokens(text, syntax) if token.opener.endswith("'"))
    return sum(token.end == len(text) or text[token.end + 1 : token.end + 2].isalnum() for token in strings)


def tokens(text: str, syntax: Syntax) -> Iterator[Token]:
    for match in _pattern(syntax).finditer(text):
        group = match.lastgroup or "sign"
        start = match.start(group)
        yield Token(group.partition("_")[0], match[group], start, text[match.start() : start])


@cache
def _pattern(syntax: Syntax) -> re.Pattern[str]:
    # Whatever opens also matches, if need be up to the end of the text, so that nothing is ever scanned twice.
    def quoted(group: str, quote: str, backslash: bool) -> str:
        plain, escape = (rf"[^{quote}\\]*", rf"{quote}{quote}|\\.?") if backslash else (f"[^{quote}]*", quote * 2)
        return f"{quote}(?P<{group}>{plain}(?:(?:{escape}){plain})*){quote}?"

    double = "string_double" if syntax.double_quoted_strings else "name_double"
    has_triple_quotes = syntax.double_quoted_strings and syntax != PROSE
    choices = [
        (syntax != PROSE, rf"(?:{syntax.line_comment})(?P<comment_line>[^\r\n]*)"),
        (not syntax.prose, r"/\*(?P<comment_block>.*?)(?:\*/|\Z)"),
        (has_triple_quotes, r"[rbf]{0,2}(?P<triple>'''(?!')|\"\"\"(?!\"))(?P<string_triple>.*?)(?:(?P=triple)|\Z)"),
        (syntax.dollar_quotes, r"(?P<tag>\$(?:[^\W\d]\w*)?\$)(?P<string_dollar>.*?)(?:(?P=tag)|\Z)"),
        (not syntax.prose, r"n?q'[\[({<!|#](?P<string_oracle>.*?)(?:[\])}>!|#]'|\Z)"),
        (True, "e" + quoted("string_escaped", "'", backslash=True)),
        (True, "(?:[nxbrf]|rb|br|u&|_utf8(?:mb4)?|_binary)?" + quoted("string", "'", syntax.backslash_escapes)),
        (
            True,
            ("[rbf]{0,2}" if syntax.prose else "")
            + quoted(double, '"', syntax.backslash_escapes and syntax.double_quoted_strings),
        ),
        (not syntax.prose, quoted("name_backtick", "`", backslash=False)),
        (syntax.bracketed_names, r"\[(?P<name_bracket>[^\]]*)\]?"),
        (True, r"(?P<number>(?:0x[0-9a-f]+|\d+(?:\.\d*)?(?:e[+-]?\d+)?)(?![\w$]))"),
        (syntax == PROSE, r"(?P<word_apostrophe>\w+'(?:s|t|d|m|re|ll|ve)\b)"),
        (True, r"(?P<word>[\w@$][\w$]*)"),
        (True, r"(?P<sign>=>|:=|::|<>|!=|==|\|\||\S)"),
    ]
    return re.compile("|".join(choice for applies, choice in choices if applies), re.IGNORECASE | re.DOTALL)


def spans_inside(token: Token, syntax: Syntax, find: Callable[[str], Iterable[Span]]) -> Iterator[Span]:
    """Run ``find`` on a string or comment with its escapes undone, and place the results in the source."""
    quote = token.opener[-1:]
    pieces: list[str] = []
    dropped_at: list[int] = []
    done = 0
    if token.kind != "comment" and quote in ("'", '"'):
        backslash = syntax.backslash_escapes or token.opener.lower() == "e'"
        for escape in re.finditer(quote * 2 + (r"|\\['\"\\]" if backslash else ""), token.text):
            pieces.append(token.text[done : escape.start()])
            dropped_at.append(escape.start() - len(dropped_at))
            done = escape.start() + 1
    for start, end, mask in find("".join(pieces) + token.text[done:]):
        yield Span(
            token.start + start + bisect_left(dropped_at, start), token.start + end + bisect_left(dropped_at, end), mask
        )
