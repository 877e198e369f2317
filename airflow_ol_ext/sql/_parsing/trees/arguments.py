"""Calls whose arguments are set apart by keywords, of which each database has more than sqlglot knows."""

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, joined, key_at, split_at_commas, step, top_level
from airflow_ol_ext.sql._parsing.lexing.tokens import NUMBER, PARAMETER, STRING
from airflow_ol_ext.sql._quirks import words

_BEFORE_VALUE = words("""
    BOTH BY CONTENT DEFAULT DOCUMENT ENTITYESCAPING ESCAPE EVALNAME FLAG FOR FROM IS KEY LEADING NOENTITYESCAPING
    PASSING PLACING REF SIMILAR TRAILING VALUE VERSION
""")
_BEFORE_OPTION = words("""
    ABSENT AS CHARACTER CHARSET COLUMNS EMPTY ENCODING ERROR FORMAT INDENT KEEP LIMIT NAME NULL OMIT ON PRESERVE PRETTY
    RETURNING SEPARATOR STANDALONE STRICT STRIP TITLE USING WELLFORMED WITH WITHOUT
""")
_OPERATORS = words("AND BETWEEN CASE DISTINCT ELSE IN LIKE NOT OR ORDER PRIOR THEN WHEN")
_RESERVED = words("AS BOTH FOR FROM IS LEADING PASSING RETURNING TRAILING USING")
_TESTS = words("DISTINCT FALSE NOT NULL TRUE")


def plain_arguments(arguments: Tokens) -> Tokens:
    """``'/a' PASSING BY REF doc RETURNING CONTENT`` is ``'/a', doc``, without what says how to treat them."""
    values = [_values(argument) for argument in split_at_commas(arguments)]
    return joined([value for each in values for value in each]) if any(len(each) > 1 for each in values) else arguments


def _values(argument: Tokens) -> list[Tokens]:
    values: list[Tokens] = [[]]
    in_option = False
    for position in top_level(argument):
        key, part = argument[position].key, argument[position : step(argument, position)]
        if in_option and key not in ("PASSING", "DEFAULT") and key_at(part, 1) != "SELECT":
            continue
        in_option = False
        if (key in _BEFORE_VALUE or key in _BEFORE_OPTION) and _is_keyword(argument, position, values[-1]):
            in_option = key in _BEFORE_OPTION
            values.append([])
        else:
            values[-1] = [*values[-1], *part]
    return values


def _is_keyword(argument: Tokens, position: int, value_so_far: Tokens) -> bool:
    """Most are also fair names for columns, but a column never stands right beside another operand."""
    key, following = argument[position].key, key_at(argument, position + 1)
    if value_so_far:
        return bool(following) and _is_operand(argument, position - 1) and (key != "IS" or following not in _TESTS)
    return key in _RESERVED or (following not in _RESERVED and _is_operand(argument, position + 1))


def _is_operand(tokens: Tokens, position: int) -> bool:
    key = key_at(tokens, position)
    return key in (STRING, NUMBER, PARAMETER, ")") or (bool(key) and tokens[position].is_name and key not in _OPERATORS)
