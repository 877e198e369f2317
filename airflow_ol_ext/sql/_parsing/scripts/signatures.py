"""What the heading of a routine or a trigger says: its name, its parameters, what it returns, and when it fires."""

from collections.abc import Iterator

from sqlglot import exp

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, split_at_commas, top_level
from airflow_ol_ext.sql._parsing.script import Action, Define, NamePart, Parameter, Trigger, name_parts
from airflow_ol_ext.sql._parsing.scripts.routines import read_heading, read_routine_head
from airflow_ol_ext.sql._parsing.statements.clause import Clause, ScriptState
from airflow_ol_ext.sql._parsing.statements.expressions import expression_of, name_of
from airflow_ol_ext.sql._parsing.statements.objects import SCHEDULED

_EVENTS = ("INSERT", "UPDATE", "DELETE", "TRUNCATE")
_TWO_WORD_TYPES = "DOUBLE|CHARACTER|TIMESTAMP|TIME|BIT PRECISION|VARYING|WITH|WITHOUT"


def read_definition(whole: Clause, is_member: bool) -> list[Action]:
    """The clause has all of a CREATE, or of a package's member."""
    routine = read_routine_head(whole, is_member)
    if routine is None or routine.kind in SCHEDULED | {"TYPE"}:
        return []
    whole.accept("[BODY] IF NOT EXISTS", "BODY")
    ahead = Clause(whole.tokens, whole.context._replace(state=ScriptState()))
    ahead.position = whole.position
    read_heading(ahead, routine.kind)
    heading = whole.over(whole.tokens[: ahead.position])
    heading.position = whole.position
    text, kind = whole.context.source.between(whole.tokens[0], whole.tokens[-1]), routine.kind
    define = Define("PROCEDURE" if kind == "PROC" else kind, name_parts(heading.table()), text, whole)
    return [_with_signature(define, heading)] if define.name else []


def _with_signature(define: Define, heading: Clause) -> Define:
    kind = define.kind
    if kind in ("TRIGGER", "RULE"):
        return define._replace(trigger=_trigger(heading, kind))
    if any(heading.tokens[at].key == "AGGREGATE" for at in top_level(heading.tokens)):
        return define._replace(kind="AGGREGATE")
    if heading.at("<parameter>"):
        listed = heading.until("AS <end>", "WITH")
    else:
        after = define.whole.over(define.whole.tokens[len(heading.tokens) :])
        listed = heading.group() if heading.key == "(" else after.group() if after.at("(...) - >") else ()
    has_types = kind != "MACRO" or heading.syntax.macros_hold_statements
    has_types = has_types and heading.syntax.name not in ("duckdb", "clickhouse")
    parameters = tuple(_parameter(heading.over(item), kind, has_types) for item in split_at_commas(listed))
    define = define._replace(parameters=parameters)
    if heading.seek("RETURNS [<parameter>] TABLE") and heading.key == "(":
        return define._replace(columns=tuple(_part(item) for item in heading.items()))
    if (heading.seek("RETURNS SETOF") or heading.seek("RETURNS")) and heading.at("<name>"):
        return define._replace(returns=name_parts(heading.table()))
    return define


def own_search_path(definition: Clause) -> tuple[NamePart, ...]:
    """PostgreSQL's ``SET search_path = a, b`` among a routine's options."""
    schemas: list[NamePart] = []
    while definition.accept(",") if schemas else definition.seek("SET SEARCH_PATH TO|="):
        schemas.append(_part(definition))
    return tuple(each for each in schemas if each.text not in ("", "$user", "pg_temp", "pg_catalog"))


def _part(clause: Clause) -> NamePart:
    name = clause.identifier()
    return NamePart(name.name, bool(name.args["quoted"]))


def _parameter(item: Clause, kind: str, has_types: bool) -> Parameter:
    before = {token.key for token in item.accept("IN OUT", "IN|OUT|INOUT|VARIADIC")}
    is_unnamed = has_types and (item.at("<name> [(...)] <end>|DEFAULT", "<name> [ ]", _TWO_WORD_TYPES))
    name = "" if is_unnamed and not item.at("<parameter>") else name_of(item.skip())
    kind_of_value = item.until("DEFAULT|=", ": =")
    default = item.until("OUT|OUTPUT|READONLY <end>") if item.accept("DEFAULT|=", ": =") else ()
    return Parameter(
        name,
        " ".join(token.key for token in kind_of_value),
        is_out=any(token.key in ("OUT", "INOUT", "OUTPUT") for token in item.tokens),
        is_passed=not (kind == "FUNCTION" and before == {"OUT"}),
        default=_default(item, default),
        is_variadic="VARIADIC" in before,
        is_table=item.tokens[-1].key == "READONLY",
    )


def _default(item: Clause, value: Tokens) -> exp.Expr | None:
    return expression_of(item, value) if value else None


def _trigger(heading: Clause, kind: str) -> Trigger:
    keys = [heading.tokens[at].key for at in top_level(heading.tokens, heading.position)]
    keys = keys[: keys.index("WHEN")] if "WHEN" in keys else keys
    if "INSTEAD" in keys:
        timing = "AFTER" if kind == "RULE" and "WHERE" in keys else "INSTEAD"  # The other rows are written as usual.
    else:
        timing = "BEFORE" if "BEFORE" in keys or "COMPOUND" in keys else "AFTER"

    def after(pattern: str) -> Iterator[Clause]:
        rest = heading.over(heading.tokens[heading.position :])
        if rest.seek(pattern):
            yield rest

    table = next((name_parts(rest.table()) for rest in after("TO" if kind == "RULE" else "ON")), ())
    columns = [
        _part(heading.over(item)) for rest in after("UPDATE OF") for item in split_at_commas(rest.until("ON|OR|TO"))
    ]

    def called(pattern: str, usual: str) -> str:
        found = (rest for each in after("REFERENCING") if (rest := each).seek(pattern))
        return next((rest.skip().text.lower() for rest in found), usual)

    is_t_sql = heading.syntax.semicolons == "optional"
    tables = called("NEW TABLE [AS]", "inserted" * is_t_sql), called("OLD TABLE [AS]", "deleted" * is_t_sql)
    rows = ("new", "old") if any(tables) else (called("NEW [ROW] [AS]", "new"), called("OLD [ROW] [AS]", "old"))
    return Trigger(table, timing, frozenset(keys).intersection(_EVENTS), tuple(columns), rows, tables)
