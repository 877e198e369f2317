"""SQL that a script puts together as it runs."""

import re
from collections.abc import Sequence

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Context
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.variables import HOLE
from airflow_ol_ext.sql._expressions.calls import (
    Argument,
    framed,
    run,
)
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._expressions.texts import texts_of
from airflow_ol_ext.sql._parsing.script import (
    Action,
    Define,
    Execute,
    Statement,
    Unknown,
)
from airflow_ol_ext.sql._parsing.statements.calls import DYNAMIC_SQL
from airflow_ol_ext.sql._parsing.statements.clause import variable
from airflow_ol_ext.sql._statements.routines import hand_over

_PIECE = rf"(?i)--[^\n]*|\b(?:INTERVAL|DATE|TIME|TIMESTAMP)\s*'[^']*'|(?:\b[NE])?'(?:[^']|'')*'|{HOLE}\w*{HOLE}"
_IDENTIFIER = r"(?i)\b(IDENTIFIER|TABLE)\s*\(\s*[:$]?(\w+)\s*\)"
_MOVES_NO_DATA = r"""(?ix) \s* (?: GRANT | REVOKE | (?:CREATE|ALTER|DROP) \s+ (?:USER|ROLE) | COMMENT \s+ ON
    | NOTIFY | LISTEN | VACUUM | REINDEX | SET \s+ (?:LOCAL\s+)? ROLE ) \s (?:(?!CASCADE)[^;])* [;\s]*"""
"""Whatever names are put into them."""
_BEFORE_VALUE = r"(?i)(?:[=<>]|\b(?:LIKE|BETWEEN|LIMIT|OFFSET|IN\s*\())\s*\Z"


def execute(action: Execute, scope: Scope) -> None:
    context, given = scope.context, action.arguments.expressions
    names = [each.this.name if type(each) is exp.Kwarg else f"_{number}" for number, each in enumerate(given, 1)]
    arguments = {
        name: Argument(value_of(each, scope), texts_of(each, scope)) for name, each in zip(names, given, strict=True)
    }
    value_of(action.text, scope)
    texts = [
        "" if re.fullmatch(_MOVES_NO_DATA, text) else _without_holes(text) for text in texts_of(action.text, scope)
    ]
    if None in texts:
        context.doubt(action.word, DYNAMIC_SQL, hides_tables=True)
    known, library, outs = [text for text in texts if text], context.session.library, []
    with framed((id(action), *known), arguments, frozenset(), context, is_sure=len(texts) == 1) as frame:
        if frame:
            frame.takes_rows |= action.into is not None
        for text in known if frame else ():
            statements = library.dynamic(text, context.statement.search_path, binds_by_position="_1" in arguments)
            run(_as_guessed(statements, action) if len(texts) > 1 or "%(_" in text else statements, "", context)
        outs = [(each.expression, context.recall(name)) for name, each in zip(names, given, strict=True) if frame]
    for (node, value), argument in zip(outs, arguments.values(), strict=False):
        if isinstance(node, exp.Parameter) and value and value is not argument.value:
            context.assign(node.name, value)
    hand_over(frame, action.into, scope)


def _as_guessed(statements: Sequence[Statement], action: Execute) -> list[Statement]:
    """An error may lie in how the text was pieced together, as from a variable's first, empty value."""
    unknown = (Unknown(action.word, DYNAMIC_SQL),)
    return [each._replace(error=None, actions=unknown) if each.error else each for each in statements]


def _without_holes(text: str) -> str | None:
    """With a placeholder for each value that is not known. None if more than values is missing, such as a name."""
    is_whole = True

    def filled(piece: re.Match[str]) -> str:
        nonlocal is_whole
        holes = re.findall(rf"{HOLE}(\w*){HOLE}", piece[0])
        if not holes or not piece[0].lstrip("NEne").startswith(("'", HOLE)):
            return re.sub(rf"{HOLE}\w*{HOLE}", "1", piece[0])
        if piece[0].startswith(HOLE):
            before, after = text[max(piece.start() - 20, 0) : piece.start()], text[piece.end() : piece.end() + 1]
            is_whole &= bool(re.search(_BEFORE_VALUE, before)) and not re.match(r"[\w.(]", after)
        marks = [f"%({name or '_'})s" for name in holes]
        is_alone = piece[0].lstrip("NEne").strip("'") == HOLE + holes[0] + HOLE
        return marks[0] if is_alone else f"CONCAT({', '.join(marks)}, '')"

    result = re.sub(_PIECE, filled, text) if HOLE in text else text
    return result if is_whole else None


def with_known_identifiers(statement: Statement, context: Context) -> Sequence[Action]:
    """Its actions, with the name in place of each ``IDENTIFIER(:name)`` whose variable holds a constant."""

    def named(call: re.Match[str]) -> str:
        texts = texts_of(variable(call[2].lower()), Scope(context))
        return f"{call[1]}('{texts[0]}')" if len(texts) == 1 and re.fullmatch(r'[\w$."`]+', texts[0]) else call[0]

    text = re.sub(_IDENTIFIER, named, statement.text)
    again = context.session.library.dynamic(text, statement.search_path) if text != statement.text else ()
    if len(again) != 1 or again[0].error or any(isinstance(each, Define | Execute) for each in statement.actions):
        return statement.actions
    return again[0].actions
