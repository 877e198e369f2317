"""Walks SQL or prose, and whatever is nested in its strings and comments, for named secrets."""

import re
from collections.abc import Iterator
from functools import partial

from airflow_ol_ext.secrets.lexer import PROSE, PYTHON, Syntax, Token, spans_inside, syntax_for, tokens
from airflow_ol_ext.secrets.literals import DEEPEST_NESTING, mask_of
from airflow_ol_ext.secrets.names import could_be_secret, is_value, may_name_a_secret
from airflow_ol_ext.secrets.pairs import argument_spans, pair_spans
from airflow_ol_ext.secrets.spans import Span
from airflow_ol_ext.secrets.statements import Statements

_STARTS_AS_SQL = re.compile(
    r"(?i)[\s(]*(?:--|/\*|(?:select|with|insert|update|delete|merge|create|alter|copy|unload|begin|declare|grant|set"
    r"|attach|exec|call)\s)"
)
_STARTS_AS_PYTHON = r"\s*(?:@[a-z][\w.]*[(\n]|(?:async )?def \w+\(|class \w+[(:]|import \w+\n|from [\w.]+ import )"
_SHORTEST_NAMED_SECRET = len("pw=x")


def sql_spans(text: str, dialect: str | None, depth: int = 0) -> Iterator[Span]:
    if "\\set" in text or ":setvar" in text:
        yield from argument_spans(text)
    yield from _scan(text, syntax_for(text, dialect), dialect, depth)


def prose_spans(text: str, depth: int = 0) -> Iterator[Span]:
    if re.match(_STARTS_AS_PYTHON, text):
        # Outside its strings and comments a program has no secret, only the names of variables.
        yield from _scan(text, PYTHON, None, depth)
        yield from argument_spans(text)
        return
    yield from pair_spans(text, is_whole=depth > 0)
    yield from argument_spans(text)
    yield from _scan(text, PROSE, None, depth)
    if depth == 0 and "\n" in text:
        # A stray quote, as in SQL that an error message cuts short, turns all the later strings inside out.
        for line in re.finditer(r"[^\n]+", text):
            if may_name_a_secret(line[0]):
                scan = partial(_scan, syntax=PROSE, dialect=None, depth=1)
                yield from spans_inside(Token("comment", line[0], line.start()), PROSE, scan)


def _scan(text: str, syntax: Syntax, dialect: str | None, depth: int) -> Iterator[Span]:
    found = list(tokens(text, syntax))
    secrets = {token for token in Statements(text, found, syntax).secrets() if _is_literal(token, syntax)}
    yield from (Span(token.start, token.end, mask_of(token)) for token in secrets)
    for token in found:
        if (token.kind in ("string", "comment") or token.opener == '"') and token not in secrets:
            yield from _nested_spans(token, syntax, dialect, depth)


def _is_literal(token: Token, syntax: Syntax) -> bool:
    """Not a placeholder: in SQL and a shell ``'$X'`` is text, but ``"$X"`` and Python's ``f"{x}"`` are filled in."""
    if token.opener.startswith("f") and "{" in token.text:
        return False
    return is_value(token.text) if syntax.prose and token.opener != "'" else could_be_secret(token.text)


def _nested_spans(token: Token, syntax: Syntax, dialect: str | None, depth: int) -> Iterator[Span]:
    if len(token.text) < _SHORTEST_NAMED_SECRET or token.text.isalnum() or not may_name_a_secret(token.text):
        return
    if depth >= DEEPEST_NESTING:
        yield Span(token.start, token.end)
    elif token.kind == "string" and syntax != PROSE and _STARTS_AS_SQL.match(token.text):
        yield from spans_inside(token, syntax, partial(sql_spans, dialect=dialect, depth=depth + 1))
    else:
        yield from spans_inside(token, syntax, partial(prose_spans, depth=depth + 1))
