"""Statements that only change what later ones reach: synonyms, and dropping or disabling a routine or a trigger."""

from sqlglot import exp

from airflow_ol_ext.sql._parsing.script import Action, NamePart, Switch, Synonym, name_parts
from airflow_ol_ext.sql._parsing.statements.clause import Clause


def read_synonym(clause: Clause) -> list[Action]:
    clause.accept("IF NOT EXISTS")
    name = clause.table()
    return [Synonym(name, clause.table())] if clause.seek("FOR") else []


def read_drop(clause: Clause, kind: str) -> list[Action]:
    clause.accept("[BODY] IF EXISTS", "BODY")
    name = name_parts(clause.table())
    return [Switch(kind, name, clause.table() if clause.accept("ON") else None)] if name else []


def read_switch(clause: Clause, table: exp.Table | None = None) -> list[Action]:
    """``DISABLE TRIGGER audit ON t``, or the same as a part of ALTER TABLE."""
    is_on = clause.key == "ENABLE"
    if clause.accept("DISABLE|ENABLE TRIGGER ALL|USER", "DISABLE|ENABLE ALL TRIGGERS"):
        name: tuple[NamePart, ...] = ()
    elif clause.accept("DISABLE|ENABLE [ALWAYS] TRIGGER|RULE"):
        name = name_parts(clause.table())
    else:
        return []
    return [Switch("TRIGGER", name, clause.table() if clause.accept("ON") else table, is_on)]
