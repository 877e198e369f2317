"""Settle what the tokens of one statement are, where that takes the whole statement to tell."""

import re
from collections.abc import Callable
from dataclasses import replace

from airflow_ol_ext.sql._parsing.lexing.lexer import tokenize
from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, filled, key_at, match
from airflow_ol_ext.sql._parsing.lexing.tokens import (
    ERROR,
    PARAMETER,
    QUOTED,
    STAGE,
    STRING,
    TEMPLATE,
    UNRENDERED,
    Token,
    Unreadable,
)
from airflow_ol_ext.sql._parsing.script import Action, Unknown
from airflow_ol_ext.sql._parsing.statements.clause import Clause, Context, ScriptState
from airflow_ol_ext.sql._parsing.trees.expansions import all_but
from airflow_ol_ext.sql._parsing.trees.rewriting import Rewrite

NOT_RENDERED = Unknown("{{ }}", UNRENDERED)
_PATTERNS_ON = (
    r"(?i)SET\s+(?:spark\.sql\.parser\.quotedRegexColumnNames|hive\.support\.quoted\.identifiers)\s*=\s*(\w+)"
)
_PIPELINE = ("CREATE OR REFRESH", "CREATE [TEMP|TEMPORARY|PRIVATE] LIVE|STREAMING|INCREMENTAL|FLOW", "APPLY CHANGES")
_OWN_SCHEMA = Rewrite("LIVE .", after="FROM|JOIN|INTO|STREAM [(]", before="<name>")
_OWN_SCHEMA_IN_LIST = Rewrite("LIVE .", after=",", before="<name>", within="FROM")
_GETVARIABLE = Rewrite(
    f"GETVARIABLE ( {STRING} )", lambda call: [replace(call[2], key=PARAMETER, text=f"@{call[2].text}")]
)


def note_setting(command: str, state: ScriptState) -> None:
    if found := re.match(_PATTERNS_ON, command):
        state.has_quoted_patterns = found[1].lower() in ("true", "none")


def read_prepared(tokens: Tokens, context: Context, reader: Callable[[Clause], list[Action]]) -> list[Action]:
    """Jinja's ``{{ ... }}`` is read as a placeholder, and always reported: a macro may give any SQL."""
    jinja = next(filter(_is_jinja, tokens), None) if context.source.has_jinja else None
    while jinja and _is_heading(tokens):
        tokens = tokens[1:]
    try:
        actions = reader(Clause(prepare(tokens, context), context))
    except Unreadable as error:
        raise (Unreadable(UNRENDERED, jinja) if jinja else error) from None
    return [NOT_RENDERED, *actions] if jinja else actions


def _is_jinja(token: Token) -> bool:
    return token.key in (PARAMETER, STAGE) and "{{" in token.text


def _is_heading(tokens: Tokens) -> bool:
    """What comes before a whole statement cannot change it, unless it gives the CTEs of a SELECT."""
    is_config = len(tokens) > 1 and re.match(r"\{\{-?\s*config\b", tokens[0].text)
    return _is_jinja(tokens[0]) and bool(is_config or match("<any> WITH|CREATE", tokens, 0))


def prepare(tokens: Tokens, context: Context) -> Tokens:
    keys = {token.key for token in tokens}
    if TEMPLATE in keys:
        raise Unreadable(UNRENDERED, next(token for token in tokens if token.key == TEMPLATE))
    if ERROR in keys:
        fault = next(token for token in tokens if token.key == ERROR)
        raise Unreadable(fault.text, fault)
    if STRING in keys and ("IDENTIFIER" in keys or ("TABLE" in keys and context.syntax.stages)):
        tokens = _with_literal_identifiers(tokens, context)
    if "GETVARIABLE" in keys:
        tokens = _GETVARIABLE.apply(tokens)
    if context.syntax.quoted_patterns:
        tokens = _without_own_schema(tokens, context.state)
        tokens = _with_patterns_as_stars(tokens, context.state) if QUOTED in keys else tokens
    if PARAMETER in keys:
        if match("DECLARE <parameter>", tokens, 0):  # An earlier batch may have had a table of this name.
            context.state.table_variables.discard(tokens[1].text.lower())
        has_positions = context.syntax.stages and (STAGE in keys or _reads_unnamed_columns(tokens, context))
        tokens = [_as_name(token) if _is_name(token, has_positions, context) else token for token in tokens]
    return tokens


def _without_own_schema(tokens: Tokens, state: ScriptState) -> Tokens:
    state.in_pipeline = state.in_pipeline or any(match(start, tokens, 0) for start in _PIPELINE)
    return _OWN_SCHEMA_IN_LIST.apply(_OWN_SCHEMA.apply(tokens)) if state.in_pipeline else tokens


def _with_patterns_as_stars(tokens: Tokens, state: ScriptState) -> Tokens:
    """The cluster may have the setting on, so a name that can hardly be anything else is a pattern without it."""
    sign = r"[*+?|\[]" if state.has_quoted_patterns else r"\.[*+]"

    def as_star(name: Tokens) -> Tokens:
        is_pattern = re.search(sign, name[0].text) and not name[0].text.endswith("?+.+")
        return filled("{} )", name[0], all_but(name[0], f"(?i:{name[0].text})$")) if is_pattern else name

    return Rewrite(QUOTED, as_star, after="SELECT|DISTINCT|,|.", before=",|FROM", within="SELECT").apply(tokens)


def _with_literal_identifiers(tokens: Tokens, context: Context) -> Tokens:
    """``IDENTIFIER('shop.orders')`` and ``TABLE('shop.orders')`` are that name."""
    result: list[Token] = []
    position = 0
    while position < len(tokens):
        if end := tokens[position].key in ("IDENTIFIER", "TABLE") and match(f"<any> ( {STRING} )", tokens, position):
            literal = tokens[position + 2]
            name = tokenize(literal.text, context.syntax)
            if match("<name>", name, 0) == len(name):
                result += [replace(part, start=literal.start, end=literal.end) for part in name]
                position = end
                continue
        result.append(tokens[position])
        position += 1
    return result


def _reads_unnamed_columns(tokens: Tokens, context: Context) -> bool:
    if context.syntax.selects_positions and _only_selects_positions(tokens):
        return True
    return any(
        match("FROM [(] VALUES|<string>", tokens, position)
        or (token.text[:1] == "$" and key_at(tokens, position - 1) == ".")
        for position, token in enumerate(tokens)
    )


def _only_selects_positions(tokens: Tokens) -> bool:
    """``SELECT $1, $2 FROM t``. A ``$1`` in a later clause is more likely a driver's placeholder."""
    after = [token.key for token in tokens if token.key == "FROM" or (token.key == PARAMETER and token.text[0] == "$")]
    return after[-1:] == ["FROM"] and any(match("SELECT <parameter>", tokens, at) for at in range(len(tokens)))


def _is_name(token: Token, has_positions: bool, context: Context) -> bool:
    """Whether what looks like a placeholder is a file's field, ``$1``, or a table variable, ``@totals``."""
    if token.key != PARAMETER:
        return False
    is_position = has_positions and token.text.startswith("$") and token.text[1:].isdigit()
    return is_position or token.text.lower() in context.state.table_variables


def _as_name(token: Token) -> Token:
    return replace(token, key=token.text.upper())
