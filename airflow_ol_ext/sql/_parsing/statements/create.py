"""CREATE TABLE and CREATE VIEW.

Every database has its own storage, distribution and access clauses, and keeps adding to them. None bears on lineage,
so this reads the few clauses that do and steps over the rest.
"""

from sqlglot import exp

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, by_first_key, match, top_level
from airflow_ol_ext.sql._parsing.lexing.tokens import added_tokens
from airflow_ol_ext.sql._parsing.script import Action, MoveRows, Read, Refresh, Unknown
from airflow_ol_ext.sql._parsing.statements.clause import Clause, select_all, written_name
from airflow_ol_ext.sql._parsing.statements.columns import column_definitions
from airflow_ol_ext.sql._parsing.statements.flows import read_flow_body, read_refresh_statement
from airflow_ol_ext.sql._parsing.statements.keys import referenced
from airflow_ol_ext.sql._parsing.statements.objects import LOCKING, Head

_TEMPORARY = {"TEMP", "TEMPORARY", "VOLATILE"}
_MAY_PRECEDE_COLUMNS = (
    "ON CLUSTER <any>",
    "COPY GRANTS|TAGS",
    "UUID <string>",
    "CLUSTER BY [LINEAR] (...)",
    "COMMENT [=] <string>",
    "CHANGE_TRACKING = <any>",
    "IMMUTABLE|FROZEN WHERE (...)",
)
_ANOTHER_STATEMENT = (
    "INSERT INTO|OVERWRITE",
    "MERGE INTO",
    "UPDATE <name> SET",
    "DELETE FROM",
    "CREATE|DROP|TRUNCATE|ALTER TABLE|VIEW|OR",
)
_WITH_ANOTHER_AS = ("STORED|STORE|DEFINED|NULL [DEFINED] AS <any>", "EXECUTE AS", "<any> AS OF <value>")
_QUERY_WITHOUT_AS = ("SELECT", "( SELECT", "WITH [RECURSIVE] <name> [(...)] AS (...) SELECT|,")
_AFTER_QUERY = by_first_key(
    "WITH [NO] DATA",
    "WITH NO SCHEMA BINDING",
    "WITH [CASCADED|LOCAL] CHECK OPTION",
    "WITH READ ONLY",
    "ON COMMIT",
    "PRIMARY INDEX|AMP",
    "UNIQUE PRIMARY INDEX",
    "NO PRIMARY INDEX",
    "DISTRIBUTED BY|RANDOMLY|REPLICATED",
    "COMMENT <string> <end>",
)


class _Definition:
    def __init__(self, clause: Clause) -> None:
        start = clause.position
        self.table = clause.table()
        self.name = clause.tokens[start : clause.position]
        self.columns: list[exp.Expr] = []
        self.properties: list[exp.Expr] = []
        self.query: exp.Expr | None = None
        self.with_data = True
        self.clone: exp.Clone | None = None
        self.location: str | None = None
        self.feeds: exp.Table | None = None
        """Where a ClickHouse materialized view puts its rows."""
        self.unknown: Unknown | None = None
        self.fills: list[Action] = []
        """What gives it rows, where that is no query."""


def read_create(clause: Clause, head: Head) -> list[Action]:
    """The clause is at the name."""
    exists = bool(clause.accept("IF NOT EXISTS"))
    definition = _Definition(clause)
    _read_clauses(clause, definition)
    if "RECURSIVE" in head.modifiers and definition.query is not None:
        definition.query = _recursive(definition, definition.query)
    if head.kind == "VIEW" and definition.query is None and not (definition.clone or definition.unknown):
        definition.query = _files_behind_view(clause, definition)
    if definition.feeds is not None and definition.query is not None:
        return [exp.Insert(this=definition.feeds, expression=definition.query, by_name=True)]
    create = _create(definition, head, exists)
    create.meta.update(_about_rows(definition, head, {token.key for token in clause.tokens}))
    actions: list[Action] = [create, *definition.fills, *(referenced(clause) if definition.columns else ())]
    if definition.unknown:
        actions.append(definition.unknown)
    return actions


def read_cache(clause: Clause) -> list[Action]:
    """Spark's ``CACHE TABLE recent AS SELECT ...`` makes a temporary view."""
    if clause.at("CACHE SELECT"):
        return [Read(clause.query(clause.tokens[1:]))]
    clause.expect("CACHE [LAZY] TABLE")
    if not clause.has("SELECT|WITH|AS"):
        return []
    return read_create(clause, Head("VIEW", frozenset({"TEMPORARY"})))


def read_refresh(clause: Clause) -> list[Action]:
    if not clause.accept("REFRESH MATERIALIZED VIEW [CONCURRENTLY]", "REFRESH STREAMING TABLE"):
        return []
    view = clause.table()
    return [exp.TruncateTable(expressions=[view]) if clause.at("WITH NO DATA") else Refresh(view)]


def _recursive(view: _Definition, query: exp.Expr) -> exp.Expr:
    alias = exp.TableAlias(this=view.table.this.copy(), columns=[column.copy() for column in view.columns])
    rows = select_all(exp.Table(this=view.table.this.copy()))
    rows.set("with_", exp.With(expressions=[exp.CTE(this=query, alias=alias)], recursive=True))
    return rows


def _files_behind_view(clause: Clause, view: _Definition) -> exp.Expr | None:
    """Spark's ``CREATE TEMPORARY VIEW v USING csv OPTIONS (path '/in')``."""
    if not clause.over(clause.tokens).has("USING <name>"):
        raise clause.error("expected AS and a query")
    if view.location is None:
        view.unknown = Unknown(written_name(view.table), "reads a source that is not followed")
        return None
    return select_all(exp.Table(this=exp.Literal.string(view.location)))


def _about_rows(definition: _Definition, head: Head, keys: set[str]) -> dict[str, bool]:
    is_updated = head.kind == "TABLE" and bool(head.modifiers & {"ALTER", "REFRESH"})
    is_elsewhere = definition.location is not None or bool(head.modifiers & {"EXTERNAL", "FOREIGN"})
    return {
        "has_rows": (definition.query is not None and definition.with_data) or definition.unknown is not None,
        "keeps_rows": is_updated or (is_elsewhere and definition.query is None),
        "is_refreshed": "DYNAMIC" in head.modifiers,
        "partitioned": not keys.isdisjoint(("PARTITIONED", "PARTITION")),
    }


def _create(definition: _Definition, head: Head, exists: bool) -> exp.Create:
    properties = definition.properties
    if head.modifiers & _TEMPORARY:
        properties.append(exp.TemporaryProperty())
    if "MATERIALIZED" in head.modifiers:
        properties.append(exp.MaterializedProperty())
    if "EXTERNAL" in head.modifiers:
        properties.append(exp.ExternalProperty())
    if definition.location is not None:
        properties.append(exp.LocationProperty(this=exp.Literal.string(definition.location)))
    table, columns = definition.table, definition.columns
    return exp.Create(
        this=exp.Schema(this=table, expressions=columns) if columns else table,
        kind=head.kind,
        replace=bool(head.modifiers & {"REPLACE", "ALTER", "REFRESH"}),
        exists=exists,
        expression=definition.query,
        clone=definition.clone,
        properties=exp.Properties(expressions=properties) if properties else None,
    )


def _read_clauses(clause: Clause, definition: _Definition) -> None:
    may_be_columns = True
    while not clause.done:
        if _at_query(clause):
            clause.accept("AS")
            rest = clause.rest()
            query = _without_trailing_clauses(rest)
            definition.query = clause.query(query)
            definition.with_data = not clause.over(rest[len(query) :]).has("WITH NO DATA")
        elif may_be_columns and clause.key == "(":
            definition.columns = column_definitions(clause)
            may_be_columns = False
        elif clause.accept(*_MAY_PRECEDE_COLUMNS):
            continue
        elif clause.key == "," and may_be_columns:
            _skip_teradata_option(clause)
        elif may_be_columns and clause.accept("REFRESH EVERY|AFTER ... TO", "TO"):
            definition.feeds = clause.table()
        else:
            if not _read_filling(clause, definition):
                _read_clause(clause, definition)
            may_be_columns = False


def _at_query(clause: Clause) -> bool:
    """MySQL needs no AS, and Teradata may lock before it selects."""
    start = clause.position
    has_as = bool(clause.accept("AS"))
    while has_as and clause.accept(*LOCKING):
        start = clause.position
    found = clause.starts_query() if has_as else clause.at(*_QUERY_WITHOUT_AS)
    clause.position = start
    return found


def _skip_teradata_option(clause: Clause) -> None:
    """As in ``CREATE TABLE t, NO FALLBACK, CHECKSUM = DEFAULT (a INT)``."""
    clause.skip()
    clause.until(",|(|AS")


def _read_filling(clause: Clause, definition: _Definition) -> bool:
    """Pass a clause of a dynamic or a streaming table that says where its rows come from."""
    if clause.accept("REFRESH USING"):
        definition.fills += read_refresh_statement(clause.over(clause.group()), definition.name)
    elif clause.accept("BACKFILL FROM"):
        definition.fills.append(MoveRows(clause.table(), definition.table.copy()))
    elif clause.at("FLOW AUTO|INSERT"):
        clause.skip()
        definition.fills += read_flow_body(clause, definition.name)
    else:
        return False
    return True


def _read_clause(clause: Clause, definition: _Definition) -> None:
    if words := clause.accept("LIKE [TABLE]", "PARTITION OF"):
        definition.properties.append(exp.LikeProperty(this=clause.table()))
        definition.properties[-1].meta["is_parent"] = words[0].key == "PARTITION"
    elif clause.accept("[AS] CLONE [AS|OF]", "COPY", "AS REPLICA OF", "FOR EXCHANGE WITH TABLE"):
        definition.clone = exp.Clone(this=clause.table())
    elif clause.accept("INHERITS"):
        definition.properties.append(exp.InheritsProperty(expressions=[item.table() for item in clause.items()]))
    elif clause.at("PARTITIONED BY (...)"):
        clause.accept("PARTITIONED BY")
        _read_partition_columns(clause, definition)
    elif clause.at("LOCATION [=] <string>|<stage>"):
        clause.accept("LOCATION [=]")
        definition.location = clause.location()
    elif clause.at("USING <name> OPTIONS (...)"):
        clause.accept("USING <name> OPTIONS")
        if (path := clause.options().get("path")) and path.at("<string>"):
            definition.location = path.location()
    elif clause.accept("AS EXECUTE", "USING TEMPLATE", "WITH METRICS"):
        definition.unknown = Unknown(written_name(definition.table), "is defined by a query that is not shown")
        clause.rest()
    elif clause.at("AS <name> [(...)] <end>|WITH|ENGINE"):
        _read_copy_of_table(clause, definition)
    elif clause.at(*_ANOTHER_STATEMENT):
        raise clause.error("expected the end of the statement")
    elif clause.at("FROM|WHERE|JOIN <name>|(...)") and not clause.at("FROM (...) TO"):
        raise clause.error("expected AS and a query")
    elif clause.key in ("AS", ")") or (clause.key == "(" and not clause.at("(...)")):
        raise clause.error("the statement cannot be parsed")
    elif not clause.accept(*_WITH_ANOTHER_AS, "ENGINE [=] <any> [(...)]"):
        clause.skip()


def _read_partition_columns(clause: Clause, definition: _Definition) -> None:
    """Hive declares further columns here. Other databases name columns, or expressions, which are left out."""
    if clause.at("( <name> <name>"):
        columns = column_definitions(clause)
    else:
        columns = [item.identifier() for item in clause.items() if item.at("<name> <end>")]
    definition.properties.append(exp.PartitionedByProperty(this=exp.Schema(expressions=columns)))


def _read_copy_of_table(clause: Clause, definition: _Definition) -> None:
    """Teradata's ``AS other WITH DATA``, and ClickHouse's ``AS other`` and ``AS s3(...)``."""
    clause.skip()
    if clause.at("<name> (...)"):
        call = clause.accept("<name> (...)")
        definition.query = clause.query([*added_tokens("SELECT * FROM", call[0]), *call])
    elif clause.at("<name> WITH DATA"):
        definition.query = select_all(clause.table())
    else:
        definition.properties.append(exp.LikeProperty(this=clause.table()))


def _without_trailing_clauses(query: Tokens) -> Tokens:
    suspects = [position for position, token in enumerate(query) if position and token.key in _AFTER_QUERY]
    starts = {position for position in suspects if _starts_trailing_clause(query, position)}
    return query[: min(starts.intersection(top_level(query)), default=None)] if starts else query


def _starts_trailing_clause(query: Tokens, position: int) -> bool:
    is_cte = match("WITH DATA [(...)] AS", query, position)
    return not is_cte and any(match(pattern, query, position) for pattern in _AFTER_QUERY[query[position].key])
