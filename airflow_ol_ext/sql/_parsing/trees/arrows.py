"""Whether ``->`` starts a lambda or reaches into JSON."""

import re

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, key_at
from airflow_ol_ext.sql._parsing.lexing.tokens import NUMBER, PARAMETER, STRING, Token, added_tokens
from airflow_ol_ext.sql._parsing.syntax import Syntax

_TAKES_LAMBDA_FIRST = r"(ARRAY|MAP)[A-Z]+"
_TAKES_LAMBDA = r"\w*(TRANSFORM|FILTER|APPLY|REDUCE|AGGREGATE|MATCH|SORT|EXISTS|FORALL|ZIP_WITH)\w*"


def with_plain_json_arrows(tokens: Tokens, syntax: Syntax) -> Tokens:
    """Where an argument starts by reaching into JSON, ``->`` becomes ``->>``, which has the same lineage.

    sqlglot would take the ``doc -> 'a'`` of ``COALESCE(doc -> 'a', b)`` for a lambda, and so lose the column.
    """
    if syntax.arrows == "lambda":
        return tokens
    plain: list[Token] = []
    calls = [""]
    for position, token in enumerate(tokens):
        plain.append(token)
        if token.key == "(":
            calls.append(key_at(tokens, position - 1))
        elif token.key == ")" and len(calls) > 1:
            calls.pop()
        elif token.key == ">" and _is_json_arrow(tokens, position, calls[-1], syntax):
            plain += added_tokens(">", token)
    return plain


def _is_json_arrow(tokens: Tokens, tip: int, function: str, syntax: Syntax) -> bool:
    before_name, following = key_at(tokens, tip - 3), key_at(tokens, tip + 1)
    if key_at(tokens, tip - 1) != "-" or following == ">" or before_name not in ("(", ",", "DISTINCT"):
        return False
    if syntax.arrows == "json":
        return True
    with_lambda_here = _TAKES_LAMBDA_FIRST if before_name == "(" else _TAKES_LAMBDA
    return following in (STRING, NUMBER, PARAMETER) and not re.fullmatch(with_lambda_here, function)
