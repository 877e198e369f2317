"""SQL text to trees."""

from airflow_ol_ext.sql._parsing.parse import UnknownDialectError, dialect_name, parse
from airflow_ol_ext.sql._parsing.room import need_room, with_room
from airflow_ol_ext.sql._parsing.script import (
    Action,
    Assign,
    Load,
    MoveRows,
    NamePart,
    Read,
    Rename,
    Script,
    SearchPath,
    Statement,
    Swap,
    TableReference,
    Unknown,
    name_parts,
)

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
