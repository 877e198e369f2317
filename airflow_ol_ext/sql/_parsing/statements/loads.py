"""Statements that read files into a table, and COPY, which goes either way."""

from __future__ import annotations

from sqlglot import exp

from airflow_ol_ext.sql._parsing.actions import Action, Load, Read, Unknown
from airflow_ol_ext.sql._parsing.lexing.patterns import split_at_commas
from airflow_ol_ext.sql._parsing.lexing.tokens import STRING, added_tokens
from airflow_ol_ext.sql._parsing.statements.clause import Clause, select_all, written_name
from airflow_ol_ext.sql._parsing.statements.columns import column_definitions
from airflow_ol_ext.sql._parsing.statements.exports import LOCATION, UNNAMED_FILE, export, export_to_next


def read_copy(clause: Clause) -> list[Action]:
    clause.skip()
    if clause.at("FROM DATABASE", "FILES INTO"):
        return [Unknown(f"COPY {clause.key}", "copies data that the script does not show")]
    if clause.has("VALIDATION_MODE =") or clause.has("FILEFORMAT = <any> VALIDATE"):
        return []  # It only checks its rows.
    is_into = bool(clause.accept("INTO"))
    if is_into and clause.at(LOCATION):
        return _copy_into_location(clause)
    if clause.key == "(":
        query = clause.tree(clause.group())
        clause.expect("TO")
        return export_to_next(clause, query)
    clause.accept("BINARY")
    table, columns = clause.table(), clause.column_list()
    if clause.accept("TO"):
        return export_to_next(clause, select_all(table, columns))
    by_name = bool(clause.accept("BY NAME"))
    clause.accept("BY POSITION")
    if is_into and not clause.has("FROM"):  # Snowflake then loads from the table's own stage.
        return [Load(table, (f"@%{table.name}",), columns)]
    clause.expect("FROM", "FROM or TO")
    if clause.key != "(":
        return _load(clause, table, columns)
    target = exp.Schema(this=table, expressions=list(columns)) if columns else table
    query = clause.query(clause.group())
    if clause.has("FILEFORMAT") and (source := query.find(exp.Table)):  # Databricks, which matches columns by name
        source.set("this", exp.Literal.string(source.name))
        by_name = not columns
    return [exp.Insert(this=target, expression=query, by_name=by_name)]


def _copy_into_location(clause: Clause) -> list[Action]:
    location = clause.location()
    clause.expect("FROM")
    return [export(clause.query(clause.group()) if clause.key == "(" else select_all(clause.table()), location)]


def read_load(clause: Clause) -> list[Action]:
    clause.skip()
    if not clause.accept("DATA|XML"):
        return []  # Of an extension, or of an index into a cache
    if clause.at("INTO|OVERWRITE"):
        return _load_from_files(clause)
    if not clause.seek("INFILE|INPATH|S3"):
        raise clause.error("expected INFILE or INPATH")
    clause.accept("FILE|PREFIX|MANIFEST")
    source = clause.over(clause.until("INTO"))
    clause.expect("INTO [TABLE]")
    table = clause.table()
    clause.accept("PARTITION (...)")
    columns = clause.over(clause.until("SET <name> ="))
    columns.until("(")
    clause.accept("SET")
    computed = [clause.over(assignment).identifier() for assignment in split_at_commas(clause.rest())]
    return _load(source, table, (*columns.column_list(), *computed), overwrite=source.has("OVERWRITE"))


def _load_from_files(clause: Clause) -> list[Action]:
    """BigQuery's ``LOAD DATA INTO t FROM FILES (uris = ['gs://...'])``."""
    overwrite = clause.skip().key == "OVERWRITE"
    is_temporary = bool(clause.accept("TEMP|TEMPORARY TABLE"))
    table = clause.table()
    declared = column_definitions(clause) if clause.key == "(" else []
    columns = tuple(column.this for column in declared if isinstance(column, exp.ColumnDef))
    if not clause.seek("FROM FILES"):
        raise clause.error("expected FROM FILES")
    uris = clause.options().get("uris", clause)
    uris.accept("[")
    actions = _load(uris, table, columns, overwrite)
    if is_temporary:
        properties = exp.Properties(expressions=[exp.TemporaryProperty()])
        actions.insert(0, exp.Create(this=table.copy(), kind="TABLE", properties=properties))
    return actions


def read_bulk_insert(clause: Clause) -> list[Action]:
    clause.expect("BULK INSERT")
    table = clause.table()
    clause.expect("FROM")
    return _load(clause, table)


def read_import(clause: Clause) -> list[Action]:
    clause.skip()
    if not clause.accept("[EXTERNAL] TABLE") or clause.key == "FROM":
        return [Unknown("IMPORT", "makes tables that the script does not name")]
    table = clause.table()
    clause.seek("FROM")
    return _load(clause, table)


def read_apply_changes(clause: Clause) -> list[Action]:
    """Databricks' ``APPLY CHANGES INTO t FROM STREAM(s) KEYS (id) ...``."""
    clause.expect("APPLY CHANGES INTO")
    table = clause.table()
    source = clause.query([*added_tokens("SELECT 1", clause.tokens[0]), *clause.until("KEYS")])
    return [Load(table, ()), Read(source), Unknown("APPLY CHANGES", "its columns are not followed")]


def _load(
    source: Clause, table: exp.Table, columns: tuple[exp.Identifier, ...] = (), overwrite: bool = False
) -> list[Action]:
    """`source` is at the locations, or at whatever stands in for them."""
    if source.at("STDIN|PSTDIN"):
        return [Load(table, (), columns)]
    if source.done:
        raise source.error("expected a file's location")
    if not source.at(LOCATION):
        return [Load(table, (), columns, overwrite), Unknown(written_name(table), UNNAMED_FILE)]
    locations = [source.location()]
    while source.at(f", {STRING}"):
        source.skip()
        locations.append(source.location())
    return [Load(table, tuple(locations), columns, overwrite)]
