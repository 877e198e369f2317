"""Last resorts for valid SQL that sqlglot misjudges, guided by where it stopped."""

from collections.abc import Iterator
from dataclasses import replace

from sqlglot import exp

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, key_at, top_level
from airflow_ol_ext.sql._parsing.lexing.tokens import added_tokens
from airflow_ol_ext.sql._parsing.trees.vocabulary import PLAIN

_DISGUISE = " "
_OPERATOR_MARKS = frozenset("<>=~!@#%^&|?")
_MAX_NESTED_TYPES = 6
_TYPES_AND_FUNCTIONS = frozenset({"ARRAY", "STRUCT", "ROW", "MAP", "DATE", "DATETIME", "TIME", "TIMESTAMP", "CHAR"})

# Keywords to sqlglot, but names that some databases allow without quotes.
_UNRESERVED = frozenset(
    """
    ALTER ANALYZE APPLY ASOF CACHE CLUSTER COMMENT COPY CUBE DATABASE DESCRIBE DIV END FETCH FILTER FINAL FORMAT GLOB
    GLOBAL GRANT ILIKE INSERT INSTALL LATERAL LIMIT LOCK MATCH MINUS NATURAL OFFSET OUT OVER OVERLAPS PARTITION PIVOT
    QUALIFY RANGE REGEXP RETURNING REVOKE RLIKE ROLLBACK ROLLUP ROWS SAMPLE SCHEMA SETTINGS START SUMMARIZE TABLESAMPLE
    TOP UNCACHE UNPIVOT USE VALUES WINDOW XOR
    """.split()  # noqa: SIM905
)
_OPTIONS = frozenset(
    """
    ABSENT CHARACTER CHARSET DEFAULT EMPTY ERROR FORMAT KEEP NOT NULL OMIT ON PRETTY RETURNING TITLE USING WITH WITHOUT
    """.split()  # noqa: SIM905
)
_NOT_FUNCTIONS = frozenset(
    """
    ALL AND ANY AS BY ELSE EXCEPT EXISTS FROM HAVING IN INTERSECT INTO JOIN LATERAL NOT ON OR OVER SELECT SET TABLE
    THEN UNION UNNEST USING VALUES WHEN WHERE WITH
    """.split()  # noqa: SIM905
)


def mend(tokens: Tokens, failure: int) -> Iterator[Tokens]:
    """Versions of the tokens that may get past the position `failure`."""
    for position in (failure, failure - 1, failure - 2, failure + 1):
        if key_at(tokens, position) in _UNRESERVED:
            yield _as_plain_name(tokens, position, tokens[position].text)
    for position in (failure, failure - 1):
        if key_at(tokens, position) in _OPERATOR_MARKS:
            yield _with_known_operator(tokens, position)
    if key_at(tokens, failure) in _OPTIONS and _enclosing_function(tokens, failure) is not None:
        yield _without_options(tokens, failure)
    # A user's function may share its name, but not its arguments, with one that sqlglot knows.
    for inside in (failure, failure - 1):
        function = _enclosing_function(tokens, inside)
        if function is not None and tokens[function].key not in (PLAIN, "CAST"):
            yield _as_plain_name(tokens, function, tokens[function].text + _DISGUISE)


def disguise_calls(tokens: Tokens, functions: frozenset[str]) -> Tokens:
    """Have sqlglot leave the arguments of these functions as they are. The same object if none is called."""
    calls = [at for at, token in enumerate(tokens) if token.key in functions and key_at(tokens, at + 1) == "("]
    if not calls:
        return tokens
    disguised = list(tokens)
    for position in calls:
        disguised[position] = replace(tokens[position], key=PLAIN, text=tokens[position].text + _DISGUISE)
    return disguised


def without_nested_type_words(tokens: Tokens) -> Tokens:
    """sqlglot reads ``STRUCT(...)`` first as a type and then as a call, which doubles its work at every level."""
    plain = list(tokens)
    depths = [0]
    for position, token in enumerate(tokens):
        if token.key in ("(", "["):
            depths.append(depths[-1] + (key_at(tokens, position - 1) in _TYPES_AND_FUNCTIONS))
            if depths[-1] > max(depths[-2], _MAX_NESTED_TYPES):
                plain[position - 1] = replace(tokens[position - 1], key=PLAIN)
        elif token.key in (")", "]") and len(depths) > 1:
            depths.pop()
    return plain


def restore_function_names(tree: exp.Expr) -> exp.Expr:
    for call in tree.find_all(exp.Anonymous):
        if isinstance(call.this, str):
            call.set("this", call.this.removesuffix(_DISGUISE))
    return tree


def _with_known_operator(tokens: Tokens, inside: int) -> Tokens:
    """Extensions bring operators such as ``<<=``. Both operands flow into the result of any, as they do into a sum."""

    def are_joined(left: int) -> bool:
        are_marks = {key_at(tokens, left), key_at(tokens, left + 1)} <= _OPERATOR_MARKS
        return are_marks and tokens[left].end == tokens[left + 1].start

    first = last = inside
    while are_joined(first - 1):
        first -= 1
    while are_joined(last):
        last += 1
    if first == last:
        return tokens
    return [*tokens[:first], *added_tokens("+", tokens[first]), *tokens[last + 1 :]]


def _without_options(tokens: Tokens, start: int) -> Tokens:
    """As in ``TRANSLATE(name USING LATIN_TO_UNICODE)``, what ends an argument only says how to treat it."""
    end = next((at for at in top_level(tokens, start) if tokens[at].key in (",", ")")), len(tokens))
    return [*tokens[:start], *tokens[end:]]


def _as_plain_name(tokens: Tokens, position: int, text: str) -> Tokens:
    return [*tokens[:position], replace(tokens[position], key=PLAIN, text=text), *tokens[position + 1 :]]


def _enclosing_function(tokens: Tokens, inside: int) -> int | None:
    depth = 0
    for position in range(inside - 1, 0, -1):
        depth += (tokens[position].key == ")") - (tokens[position].key == "(")
        if depth < 0:
            name = tokens[position - 1]
            is_call = name.is_word and name.key not in _NOT_FUNCTIONS and key_at(tokens, position + 1) != "SELECT"
            return position - 1 if is_call and key_at(tokens, position - 2) not in ("INTO", "TABLE", ".") else None
    return None
