"""Statements that read files into a table or write them. Writing becomes an INSERT into a directory."""

from sqlglot import exp

from airflow_ol_ext.sql._parsing.lexing.lexer import tokenize
from airflow_ol_ext.sql._parsing.lexing.patterns import filled, split_at_commas
from airflow_ol_ext.sql._parsing.lexing.tokens import STAGE, STRING, Source, Unreadable
from airflow_ol_ext.sql._parsing.script import Action, Load, Read, Unknown
from airflow_ol_ext.sql._parsing.statements.clause import Clause, select_all, written_name
from airflow_ol_ext.sql._parsing.statements.columns import column_definitions
from airflow_ol_ext.sql._parsing.statements.preparing import prepare

LOCATION = f"{STRING}|{STAGE}"
UNNAMED_FILE = "the file's location is only known at run time"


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
        return _export_to_next(clause, query)
    clause.accept("BINARY")
    table, columns = clause.table(), clause.column_list()
    if clause.accept("TO"):
        return _export_to_next(clause, select_all(table, columns))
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


def export(query: exp.Expr, location: str) -> exp.Insert:
    return exp.Insert(this=exp.Directory(this=exp.Literal.string(location)), expression=query)


def _export_to_next(clause: Clause, query: exp.Expr) -> list[Action]:
    """The clause is at the location, or at whatever stands in for one."""
    if clause.at(LOCATION) and not clause.at("<any> |"):
        return [export(query, clause.location())]
    if clause.at("STDOUT|PSTDOUT"):
        return [query]
    return [Read(query), Unknown(clause.tokens[0].key, UNNAMED_FILE)]


def read_unload(clause: Clause) -> list[Action]:
    """Redshift's ``UNLOAD ('SELECT ...') TO '...'``, and Athena's, which has no quotes around the query."""
    clause.skip()
    inner = clause.group()
    is_quoted = bool(inner) and all(token.key == STRING for token in inner)
    query = quoted_query(clause, "".join(token.text for token in inner)) if is_quoted else clause.query(inner)
    clause.expect("TO")
    return _export_to_next(clause, query)


def quoted_query(clause: Clause, text: str) -> exp.Expr:
    source = Source(text, is_literal=True)
    context = clause.context._replace(source=source, grammar=clause.context.grammar.of(source))
    tokens = [token for token in tokenize(text, clause.syntax) if token.key != ";"]
    try:
        return Clause(tokens, context).query(prepare(tokens, context))
    except Unreadable as error:
        raise Unreadable(f"in the quoted query, {error.reason}") from None


def read_export(clause: Clause) -> list[Action]:
    clause.skip()
    if clause.accept("TABLE") and clause.has("TO"):  # Hive
        table = clause.table()
        clause.seek("TO")
        return _export_to_next(clause, select_all(table))
    if not clause.accept("DATA"):
        return [Unknown("EXPORT", "writes files from tables that the script does not show")]
    clause.seek("OPTIONS")  # BigQuery
    uri = clause.options().get("uri")
    clause.accept("AS")
    query = clause.query(clause.rest())
    if uri and uri.at(f"{STRING} <end>"):
        return [export(query, uri.location())]
    return [Read(query), Unknown("EXPORT DATA", UNNAMED_FILE)]


def read_insert_directory(clause: Clause) -> list[Action]:
    """Spark's ``INSERT OVERWRITE DIRECTORY USING csv OPTIONS (path '/out') SELECT ...``."""
    ctes = clause.until("INSERT")
    verb = clause.expect("INSERT OVERWRITE [LOCAL] DIRECTORY")[0]
    where = clause.over(clause.accept(STRING))
    clause.expect("USING <name>")
    if clause.accept("OPTIONS"):
        where = clause.options().get("path", where)
    insert = export(clause.query(clause.rest()), where.location())
    insert.set("overwrite", True)
    if ctes:
        insert.set("with_", clause.query(filled("{} SELECT NULL", verb, ctes)).args.get("with_"))
    return [insert]
