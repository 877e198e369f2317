"""Calls of procedures, and of the functions that stand in for them."""

import re

from sqlglot import exp

from airflow_ol_ext.sql._parsing.lexing.lexer import tokenize
from airflow_ol_ext.sql._parsing.lexing.tokens import STRING, UNRENDERED
from airflow_ol_ext.sql._parsing.script import Action, Call, Refresh, Rename, Unknown, name_parts
from airflow_ol_ext.sql._parsing.statements.clause import Clause, table_of
from airflow_ol_ext.sql._parsing.statements.expressions import arguments_of, name_of

PROCEDURE_CALL = "calls a procedure, whose tables the script does not show"
FUNCTION_CALL = "calls a function, whose tables the script does not show"
DYNAMIC_SQL = "runs SQL that is only put together at run time"

# The databases' own procedures that are known to move no data.
_HARMLESS = r"""(?ix)(?:sys\.)?(?:dbms_(?:output|stats|application_info|session|lock)\.\w+|raise_application_error
    |sp_(?:help\w*|who2?|updatestats|spaceused|recompile|refreshview|(?:add|update|drop)(?:extendedproperty|rolemember)
        |(?:get|release)applock))
    |(?:\w+\.)?system\.(?:sync_partition_metadata|flush_metadata_cache|expire_snapshots|remove_orphan_files
        |rewrite_(?:data_files|manifests))
    |system\$(?:wait|log\w*|set_return_value)|bq\.abort_session"""

_BUILT_IN = r"""(?ix)(?:pg|txid|has|inet|jsonb?|to|make|current|utc|array|regexp|st|uuid|gen|sqlite|is)_\w+
    |(?:set|next|curr|last)val|set_config|(?:get|release)_lock|last_insert_id|(?:found_rows|row_count|connection_id)
    |\w+_timestamp|now|sysdate|timeofday|age|sleep|version|database|schema|user|format(?:_type)?|quote_\w+|hashtext
    |(?:obj|col)_description|row|changes"""
_REFRESHING = ("dbms_mview.refresh", "dbms_snapshot.refresh", "bq.refresh_materialized_view")
_RUNS_MORE = r"""(?ix)
    \b(?:EXEC|EXECUTE|CALL|PERFORM|[SX]P_\w+|DBMS_\w+)\b | \A(?:DO|USE)\b
    | \b(?:IDENTIFIER|TABLE|OPENQUERY|OPENROWSET|DBLINK\w*|QUERY_TABLE|EXTERNAL_QUERY)\s*\(
    | \{[{%] | \$\{
    | \b(?:FROM|JOIN|INTO|UPDATE|TABLE)\s+[\w.]*(?:[:&%?{]|(?<!\w)\$)  # A parameter in a table's name
    | \A(?!SELECT\b|VALUES\b)[\w.$]+\s*(?:\(|@|\Z)  # A routine that is called by its bare name
"""


def read_call(clause: Clause) -> list[Action]:
    """``CALL p(1)``, ``EXEC @status = p 1``, or PL/SQL's bare ``p(1)``."""
    verb = clause.accept("CALL|EXEC|EXECUTE")
    status = clause.accept("<parameter> =", "<parameter> : =")[:1]
    if not clause.at("<name>"):
        raise clause.error("expected a procedure's name")
    start, parts = clause.position, name_parts(clause.table())
    name = "".join(token.text for token in clause.tokens[start : clause.position])
    if verb and name.lower().endswith("sp_rename"):
        return _sp_rename(clause)
    if re.fullmatch(_HARMLESS, name):
        return []
    if not parts:
        return [Unknown(name, PROCEDURE_CALL)]
    arguments = arguments_of(clause, clause.group() if clause.key == "(" else clause.until("WITH RESULT|RECOMPILE"))
    views = next((each.expression if type(each) is exp.Kwarg else each for each in arguments.expressions), None)
    if name.lower() in _REFRESHING and views and views.is_string:
        return [Refresh(table) for table in clause.over(tokenize(views.name, clause.syntax)).tables()]
    return [Call(parts, arguments, status=tuple(map(name_of, status or clause.accept("INTO <any>")[1:])))]


def note_calls_for_effect(query: exp.Expr) -> None:
    """``SELECT load_all()`` selects from nothing, so it is there for what the function does."""
    source = query.args.get("from_")
    if isinstance(query, exp.Select) and not (source and source.name.lower() != "dual"):
        for call in (item.unalias() for item in query.expressions):
            call = call.expression if isinstance(call, exp.Dot) else call
            if isinstance(call, exp.Anonymous) and not re.fullmatch(_BUILT_IN, call.name):
                call.meta["for_effect"] = True


def _sp_rename(clause: Clause) -> list[Action]:
    arguments = _arguments(clause, ("@objname", "@newname", "@objtype"))
    if arguments is None or "@objname" not in arguments or "@newname" not in arguments:
        return [Unknown("sp_rename", "renames something that is only named at run time")]
    old = clause.over(tokenize(arguments["@objname"], clause.syntax)).dotted_name()
    new = exp.Identifier(this=arguments["@newname"], quoted=False)
    kind = arguments.get("@objtype", "OBJECT").upper()
    if kind == "COLUMN" and len(old) > 1:
        change = exp.RenameColumn(this=exp.Column(this=old[-1]), to=exp.Column(this=new))
        return [exp.Alter(this=table_of(old[:-1]), kind="TABLE", actions=[change])]
    qualifiers = [part and part.copy() for part in old[:-1]]
    return [Rename(table_of(old), table_of([*qualifiers, new]))] if kind == "OBJECT" else []


def _arguments(clause: Clause, names: tuple[str, ...]) -> dict[str, str] | None:
    """The arguments by name, if all are literals."""
    arguments = {}
    for name in names:
        if clause.done:
            break
        given = clause.accept("<parameter> =")
        if clause.done or not (clause.key == STRING or clause.tokens[clause.position].is_name):
            return None
        arguments[given[0].text.lower() if given else name] = clause.skip().text
        clause.accept(",")
    return arguments


def may_run_more(text: str, error: str) -> bool:
    """Whether a statement that could not be read may use tables that its text does not name."""
    return not text or "the limit of" in error or error.startswith(UNRENDERED) or bool(re.search(_RUNS_MORE, text))
