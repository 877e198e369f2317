"""ClickHouse's dictionaries, which are copies of a table or a query."""

from sqlglot import exp

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, filled, joined
from airflow_ol_ext.sql._parsing.lexing.tokens import STRING, Token
from airflow_ol_ext.sql._parsing.script import Action, Unknown
from airflow_ol_ext.sql._parsing.statements.clause import Clause, written_name
from airflow_ol_ext.sql._parsing.statements.loads import quoted_query
from airflow_ol_ext.sql._parsing.statements.objects import Head
from airflow_ol_ext.sql._parsing.trees.expansions import named_table

_AFTER_EXPRESSION = "HIERARCHICAL|INJECTIVE|IS_OBJECT_ID|BIDIRECTIONAL"


def read_dictionary(clause: Clause, head: Head) -> list[Action]:
    """The clause is at the name."""
    exists = bool(clause.accept("IF NOT EXISTS"))
    table = clause.table()
    clause.accept("ON CLUSTER <any>")
    attributes = clause.items()
    names = [item.over(item.tokens).identifier() for item in attributes]
    query = _rows(clause, attributes, _local_source(clause))
    target = exp.Schema(this=table, expressions=names)
    create = exp.Create(this=target, kind="TABLE", expression=query, exists=exists, replace="REPLACE" in head.modifiers)
    return [create] if query else [create, Unknown(written_name(table), "reads a source that is not followed")]


def _local_source(clause: Clause) -> dict[str, Token]:
    """The settings of ``SOURCE(CLICKHOUSE(DB 'a' TABLE 'b'))``. None for another kind of source, or another server."""
    if not clause.seek("SOURCE") or not clause.at("( CLICKHOUSE (...) )"):
        return {}
    inside = clause.group()[2:-1]
    settings = {name.key: value for name, value in zip(inside[::2], inside[1::2], strict=False)}
    is_local = "HOST" not in settings or settings["HOST"].text in ("localhost", "127.0.0.1")
    return settings if is_local and "NAME" not in settings else {}


def _rows(clause: Clause, attributes: list[Clause], settings: dict[str, Token]) -> exp.Expr | None:
    if "QUERY" in settings:
        return quoted_query(clause, settings["QUERY"].text)
    if "TABLE" not in settings:
        return None
    name = joined([named_table([settings[part]]) for part in ("DB", "TABLE") if part in settings], ".")
    query = clause.query(filled("SELECT {} FROM {}", name[0], joined([_value(item) for item in attributes]), name))
    if (where := settings.get("WHERE")) and where.key == STRING and where.text:
        query.set("where", quoted_query(clause, f"SELECT 1 WHERE {where.text}").args.get("where"))
    return query


def _value(attribute: Clause) -> Tokens:
    return attribute.until(_AFTER_EXPRESSION) if attribute.seek("EXPRESSION") else attribute.tokens[:1]
