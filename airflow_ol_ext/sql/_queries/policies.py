"""What a table's row-level policies read, and how that filters its rows."""

import re
from collections.abc import Collection

from airflow_ol_ext.sql._catalog import Definition
from airflow_ol_ext.sql._core.context import Context
from airflow_ol_ext.sql._core.library import path_inside
from airflow_ol_ext.sql._core.relations import Pile, Relation
from airflow_ol_ext.sql._core.scopes import Scope, Source
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import NO_ORIGINS, Origins, Step, through
from airflow_ol_ext.sql._expressions.calls import framed
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._parsing.script import Policy

COMMANDS = ("SELECT", "INSERT", "UPDATE", "DELETE")
_IN_FORCE = " policy in force"
"""Ends the name of one that the database has said to apply to the task's user. Of any other, that is not known."""
_DEFINES_VIEW = r"(?is)CREATE\s+(?:(?!MATERIALIZED)\w+\s+){0,4}VIEW\b|CREATE TABLE .* (?:PARTITION OF|INHERITS) "


def is_policy(definition: Definition) -> bool:
    return definition.parts[-1].endswith((" policy", _IN_FORCE))


def visible(rows: Relation, store: Store, commands: Collection[str], context: Context) -> Relation:
    """``rows`` itself if no policy filters them. A view and a definer's routine have their owner's rights."""
    policies = [each for each in store.triggers if each.parts[-1].endswith(_IN_FORCE)]
    if not policies or re.match(_DEFINES_VIEW, context.statement.text):
        return rows
    if any(frame.define and "SECURITY DEFINER" in frame.define.text.upper() for frame in context.session.frames):
        return rows
    tests = [test for each in policies if (test := tested_by(each, store, commands, context)) is not None]
    if not tests:
        return rows
    influences = Pile(rows.influences)
    influences.add(through(Step.FILTER, NO_ORIGINS.union(*tests)))
    return Relation(rows.items, influences, rows.base)


def tested_by(definition: Definition, store: Store, commands: Collection[str], context: Context) -> Origins | None:
    """What its USING tests, if that applies. WITH CHECK lets a row pass or fails the statement, so it gives no edge."""
    library = context.session.library
    statements = library.statements(definition)
    versions = [action for each in statements for action in each.actions if isinstance(action, Policy)]
    if not versions:
        problem = definition.problem or "its definition cannot be parsed"
        context.doubt(".".join(definition.parts[-2:]), f"this policy is not followed: {problem}", hides_tables=True)
        return NO_ORIGINS
    if versions[0].command not in ("ALL", *commands):
        return None
    path = path_inside(definition, context.statement.search_path)
    library.want(each._replace(search_path=path) for each in statements)
    using, check = (next(filter(None, tests[::-1]), None) for tests in list(zip(*versions, strict=True))[-2:])
    with framed(definition, {}, frozenset(), context, is_sure=False) as frame:
        if frame is None:
            return None
        context.statement, scope = context.statement._replace(search_path=path), Scope(context)
        scope.add(Source(store.relation, tuple(context.spell(part, quoted=True).key for part in store.dataset.parts)))
        if (written := check or using) and {"INSERT", "UPDATE"}.intersection(commands):
            value_of(written.expressions[0], scope)
        return value_of(using.expressions[0], scope).origins if using and set(commands) != {"INSERT"} else None
