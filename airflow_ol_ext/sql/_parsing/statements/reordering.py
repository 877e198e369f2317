"""Statements whose clauses come in an order that sqlglot does not know, put in one that it does."""

from __future__ import annotations

from airflow_ol_ext.sql._parsing.lexing.cursor import Cursor
from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, find, split_at_commas, top_level
from airflow_ol_ext.sql._parsing.lexing.tokens import Token, added_tokens

_AFTER_SELECT_LIST = ("WHERE|HAVING|LIMIT|QUALIFY|WINDOW", "GROUP|ORDER|SORT|CLUSTER|DISTRIBUTE BY", "LATERAL VIEW")


def plain_statements(tokens: Tokens, keys: set[str]) -> list[Tokens]:
    """One or more statements that together do what the given one does. `keys` are those of its tokens."""
    first = tokens[0].key
    if first in ("FROM", "WITH") and "INSERT" in keys:
        return _inserts_after_from(tokens)
    if first in ("UPDATE", "UPD"):
        return _update_else_insert(_set_before_from(tokens))
    if first in ("INSERT", "REPLACE") and "SET" in keys:
        return [_insert_with_values(tokens)]
    if first == "INSERT" and "." in keys:
        return [_with_bare_columns(tokens)]
    if first == "MERGE" and "JOIN" in keys:
        return [_with_source_in_parentheses(tokens)]
    if first == "DELETE" and "*" in keys:
        return [_plain_targets(tokens)]
    return [tokens]


def _inserts_after_from(tokens: Tokens) -> list[Tokens]:
    """Hive's ``FROM s INSERT INTO t SELECT a INSERT INTO u SELECT b WHERE c``."""
    cursor = Cursor(tokens)
    ctes, source = cursor.until("FROM|INSERT"), cursor.until("INSERT")
    if not source or cursor.done:
        return [tokens]
    inserts: list[Tokens] = []
    while not cursor.done:
        branch = Cursor([cursor.skip(), *cursor.until("INSERT")])
        target = branch.until("SELECT")
        inserts.append([*ctes, *target, *branch.until(*_AFTER_SELECT_LIST), *source, *branch.rest()])
    return inserts


def _set_before_from(tokens: Tokens) -> Tokens:
    """Teradata's ``UPDATE t FROM s SET ...``."""
    cursor = Cursor(tokens)
    head, sources, assignments = cursor.until("FROM|SET"), cursor.until("SET"), cursor.until("WHERE")
    return [*head, *assignments, *sources, *cursor.rest()]


def _update_else_insert(tokens: Tokens) -> list[Tokens]:
    """Teradata's upsert."""
    otherwise = find("ELSE INSERT|INS", tokens)
    return [tokens] if otherwise is None else [tokens[:otherwise], tokens[otherwise + 1 :]]


def _insert_with_values(tokens: Tokens) -> Tokens:
    """MySQL's ``INSERT INTO t SET a = 1, b = 2``."""
    cursor = Cursor(tokens)
    head = cursor.until("SET|SELECT|VALUES|VALUE|WITH|ON")
    if not cursor.accept("SET"):
        return tokens
    assignments = [Cursor(item) for item in split_at_commas(cursor.until("ON DUPLICATE", "AS"))]
    columns = [assignment.expect("<name> =", "a column and its value")[-2:-1] for assignment in assignments]
    values = [assignment.rest() for assignment in assignments]
    return [
        *head,
        *_listed(columns, head[-1]),
        *added_tokens("VALUES", head[-1]),
        *_listed(values, head[-1]),
        *cursor.rest(),
    ]


def _with_bare_columns(tokens: Tokens) -> Tokens:
    """Oracle's ``INSERT INTO t x (x.a, x.b)``, and MySQL's ``INSERT INTO t (t.a)``."""
    cursor = Cursor(tokens)
    head = cursor.until("(|SELECT|SEL|VALUES|VALUE|WITH|PARTITION")
    columns = split_at_commas(cursor.group()) if cursor.at("(...) <any>") else []
    qualifiers = {column[-3].text.lower() for column in columns if len(column) > 2}
    if qualifiers != {head[-1].text.lower()} or not all(Cursor(column).at("<name> <end>") for column in columns):
        return tokens
    return [*head, *_listed([column[-1:] for column in columns], head[-1]), *cursor.rest()]


def _with_source_in_parentheses(tokens: Tokens) -> Tokens:
    """``MERGE INTO t USING a JOIN b ON ... ON ...``, where the last ON is the MERGE's own."""
    cursor = Cursor(tokens)
    head = [*cursor.until("USING"), *cursor.accept("USING")]
    source = cursor.until("WHEN [NOT] MATCHED")
    conditions = [position for position in top_level(source) if source[position].key == "ON"]
    if find("JOIN", source) is None or not conditions:
        return tokens
    return [*head, *_listed([source[: conditions[-1]]], head[-1]), *source[conditions[-1] :], *cursor.rest()]


def _listed(items: list[Tokens], at: Token) -> Tokens:
    joined = [token for item in items for token in (*added_tokens(",", at), *item)]
    return [*added_tokens("(", at), *joined[1:], *added_tokens(")", at)]


def _plain_targets(tokens: Tokens) -> Tokens:
    """MySQL's ``DELETE t.*, u.* FROM ...``."""
    cursor = Cursor(tokens)
    targets = [*cursor.until("WHERE|RETURNING|OUTPUT")]
    while (star := find(". *", targets)) is not None:
        del targets[star : star + 2]
    return [*targets, *cursor.rest()]
