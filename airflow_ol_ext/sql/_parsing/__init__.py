"""SQL text to trees."""

from airflow_ol_ext.sql._parsing.actions import Action, Assign, Load, MoveRows, Read, Rename, Swap, Unknown
from airflow_ol_ext.sql._parsing.dialects import UnknownDialectError, dialect_name
from airflow_ol_ext.sql._parsing.parse import parse
from airflow_ol_ext.sql._parsing.room import need_room, with_room
from airflow_ol_ext.sql._parsing.script import NamePart, Script, SearchPath, Statement, TableReference, name_parts

__all__ = [
    "Action",
    "Assign",
    "Load",
    "MoveRows",
    "NamePart",
    "Read",
    "Rename",
    "Script",
    "SearchPath",
    "Statement",
    "Swap",
    "TableReference",
    "Unknown",
    "UnknownDialectError",
    "dialect_name",
    "name_parts",
    "need_room",
    "parse",
    "with_room",
]
