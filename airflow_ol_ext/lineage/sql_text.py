"""A task's SQL as text: joined for the event, and in forms that can be compared and searched."""

import re
from collections.abc import Sequence

from airflow_ol_ext.secrets.lexer import syntax_for, tokens

_STRING_OR_COMMENT = re.compile(r"('[^']*')|--[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)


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
