"""Finds every literal. Numbers that are not data stay: ``GROUP BY 1`` and ``DECIMAL(10, 2)`` keep their meaning."""

from collections.abc import Iterator
from functools import partial

from airflow_ol_ext.secrets.lexer import PROSE, Syntax, Token, spans_inside, syntax_for, tokens
from airflow_ol_ext.secrets.spans import MASK, Span

DEEPEST_NESTING = 5
"""How many levels of SQL inside strings are read. Anything deeper is hidden whole, which keeps the time linear."""

_SIZED_TYPES = frozenset(
    ("char", "varchar", "nchar", "nvarchar", "varchar2", "nvarchar2", "character", "varying", "string", "binary")
) | frozenset(("varbinary", "decimal", "numeric", "number", "bignumeric", "float", "datetime2", "datetime64", "bit"))
_POSITION_LISTS = frozenset((("group", "by"), ("order", "by"), ("distinct", "on")))
_GROUPINGS = frozenset(("by", "on", "rollup", "cube", "sets", "(", ","))
_AFTER_POSITION_LIST = frozenset(("select", "from", "having", "limit", "offset", "union", "qualify", "rows", ";"))
_AFTER_VALUE = frozenset("+-*/%=<>|") | {"<>", "!=", "::", "||"}
_BEFORE_CODE = frozenset(("do", "execute", "exec", "immediate", "sp_executesql", "unload"))


def mask_of(token: Token) -> str:
    """What can stand in for a token, and leave the SQL well-formed."""
    if token.kind == "number":
        return "0"
    if token.kind == "word":
        return "redacted"
    return "00" if token.opener.lower() in ("x'", "b'") else MASK


def literal_spans(text: str, dialect: str | None, depth: int = 0) -> Iterator[Span]:
    return _literal_spans(text, syntax_for(text, dialect), dialect, depth)


def _literal_spans(text: str, syntax: Syntax, dialect: str | None, depth: int) -> Iterator[Span]:
    keeps_numbers = [False]  # One entry for each level of parentheses.
    before = previous = Token("sign", "", 0)
    position: Token | None = None
    for token in tokens(text, syntax):
        word = token.keyword
        if token.kind == "comment":
            yield from spans_inside(token, syntax, quoted_spans)
            continue
        if position and word in _AFTER_VALUE:
            yield Span(position.start, position.end, "0")
        position = None
        if token.kind == "string":
            if depth < DEEPEST_NESTING and _holds_code(token, previous, before):
                yield from spans_inside(token, syntax, partial(literal_spans, dialect=dialect, depth=depth + 1))
            else:
                yield Span(token.start, token.end, mask_of(token))
        elif token.kind == "number":
            if keeps_numbers[-1] and previous.keyword in _GROUPINGS and token.text.isdigit():
                position = token
            elif not _is_part_of_name(text, token, previous, before):
                yield Span(token.start, token.end, "0")
        elif word == "(":
            continues_list = keeps_numbers[-1] and previous.keyword in _GROUPINGS
            keeps_numbers.append(continues_list or previous.keyword in _SIZED_TYPES)
        elif word == ")" and len(keeps_numbers) > 1:
            keeps_numbers.pop()
        elif (previous.keyword, word) in _POSITION_LISTS:
            keeps_numbers[-1] = True
        elif word in _AFTER_POSITION_LIST:
            keeps_numbers[-1] = False
        before, previous = previous, token


def quoted_spans(text: str) -> Iterator[Span]:
    """Whatever stands in quotes in a comment or a message."""
    return (Span(token.start, token.end) for token in tokens(text, PROSE) if token.kind == "string")


def _holds_code(token: Token, previous: Token, before: Token) -> bool:
    if previous.keyword == "(":
        return before.keyword in _BEFORE_CODE
    return previous.keyword in _BEFORE_CODE or (previous.keyword == "as" and token.opener.startswith("$"))


def _is_part_of_name(text: str, number: Token, previous: Token, before: Token) -> bool:
    """As in BigQuery's ``my-project-42.sales``, ``tuple.1`` and the placeholder ``:1``."""
    if previous.end != number.start:
        return False
    if previous.keyword == "-":
        return before.kind == "word" and before.end == previous.start and text.startswith(".", number.end)
    return previous.keyword in (":", "?", "#") or (previous.keyword == "." and before.kind in ("word", "name"))
