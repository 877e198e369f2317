"""Statements about databases, schemas and other things that hold or use tables which the script does not name."""

from airflow_ol_ext.sql._parsing.script import Action, Unknown
from airflow_ol_ext.sql._parsing.statements.clause import Clause, written_name
from airflow_ol_ext.sql._parsing.statements.objects import Head
from airflow_ol_ext.sql._parsing.statements.search_path import enter_new

_CONTAINERS = ("DATABASE", "SCHEMA", "CATALOG", "NAMESPACE")
_TABLE_ARGUMENTS = frozenset({"TABLE", "SYSTEM$REFERENCE", "SYSTEM$QUERY_REFERENCE"})


def read_container(clause: Clause, head: Head) -> list[Action]:
    """The clause is at the name."""
    if clause.at("LINK|ROLE|AUDIT|SCOPED|ENCRYPTION <name>") or not clause.at("<name>"):
        return []
    message = _effect(clause, head)
    if "CREATE" in head.modifiers and head.kind in ("DATABASE", "SCHEMA") and clause.syntax.enters_new_schemas:
        enter_new(clause.over(clause.tokens), head.kind)
    clause.accept("IF [NOT] EXISTS", "BY")
    return [Unknown(written_name(clause.table()), message)] if message else []


def _effect(clause: Clause, head: Head) -> str | None:
    if head.kind in _CONTAINERS and (clause.has("CLONE <name>") or clause.has("SWAP WITH")):
        return "gets tables that the script does not name"
    if head.kind == "INSTANCE" and any(token.key in _TABLE_ARGUMENTS for token in clause.tokens):
        return "is made from tables that are not followed"
    if head.kind in _CONTAINERS and "ALTER" in head.modifiers and clause.has("RENAME TO"):
        return "is renamed with its tables, which the script does not name"
    return "is dropped with its tables, which the script does not name" if _drops_tables(clause, head) else None


def _drops_tables(clause: Clause, head: Head) -> bool:
    if "DROP" not in head.modifiers:
        return head.kind in _CONTAINERS and "REPLACE" in head.modifiers
    if head.kind in _CONTAINERS:
        is_whole = clause.syntax.schemas_drop_tables or (
            head.kind == "DATABASE" and clause.syntax.databases_drop_tables
        )
        return clause.has("CASCADE") or (is_whole and not clause.has("RESTRICT"))
    return head.kind == "OWNED" or (head.kind == "USER" and clause.has("CASCADE"))
