"""Walks SQL or prose, and whatever is nested in its strings and comments, for named secrets."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from airflow_ol_ext.secrets.context import Context
from airflow_ol_ext.secrets.lexer import PROSE, Syntax, Token, spans_inside, syntax_for, tokens
from airflow_ol_ext.secrets.literals import DEEPEST_NESTING, mask_of
from airflow_ol_ext.secrets.names import could_be_secret, may_name_a_secret
from airflow_ol_ext.secrets.patterns import pair_spans
from airflow_ol_ext.secrets.rules import is_secret, starts_secret_setting
from airflow_ol_ext.secrets.spans import Span

_STARTS_AS_SQL = re.compile(
    r"[\s(]*(?:--|/\*|(?:select|with|insert|update|delete|merge|create|alter|copy|unload|begin|declare|grant)\s)",
    re.IGNORECASE,
)
_REST_OF_SETTING = re.compile(r"[^;\r\n]*")
_SHORTEST_NAMED_SECRET = len("pwd=x")


def sql_spans(text: str, dialect: str | None, depth: int = 0) -> Iterator[Span]:
    return _scan(text, syntax_for(text, dialect), dialect, depth)


def prose_spans(text: str, depth: int = 0) -> Iterator[Span]:
    if not may_name_a_secret(text):
        return
    yield from pair_spans(text)
    yield from _scan(text, PROSE, None, depth)
    if depth == 0 and "\n" in text:
        # A stray quote, as in SQL that an error message cuts short, turns all the later strings inside out.
        for line in re.finditer(r"[^\n]+", text):
            yield from spans_inside(Token("comment", line[0], line.start()), PROSE, partial(prose_spans, depth=1))


def _scan(text: str, syntax: Syntax, dialect: str | None, depth: int) -> Iterator[Span]:
    context = Context()
    hidden_until = 0
    for token in tokens(text, syntax):
        if token.kind == "comment":
            yield from _nested_spans(token, syntax, dialect, depth)
            continue
        if not token.opener and token.start >= hidden_until and not syntax.prose and starts_secret_setting(context):
            rest = _REST_OF_SETTING.match(text, token.start)
            hidden_until = rest.end() if rest else token.end
            if could_be_secret(text[token.start : hidden_until]):
                yield Span(token.start, hidden_until)
        elif token.kind != "sign" and is_secret(token, context, syntax):
            if could_be_secret(token.text):
                yield Span(token.start, token.end, mask_of(token))
        elif token.kind == "string" or token.opener == '"':
            yield from _nested_spans(token, syntax, dialect, depth)
        context.advance(token)


def _nested_spans(token: Token, syntax: Syntax, dialect: str | None, depth: int) -> Iterator[Span]:
    if len(token.text) < _SHORTEST_NAMED_SECRET or token.text.isalnum() or not may_name_a_secret(token.text):
        return
    if depth >= DEEPEST_NESTING:
        yield Span(token.start, token.end)
    elif token.kind == "string" and not syntax.prose and _STARTS_AS_SQL.match(token.text):
        yield from spans_inside(token, syntax, partial(sql_spans, dialect=dialect, depth=depth + 1))
    else:
        yield from spans_inside(token, syntax, partial(prose_spans, depth=depth + 1))
