"""SET: of columns in UPDATE, MERGE and upserts, and of variables, which are traced like temporary tables."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlglot import exp

from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Pile, Relation, by_position, renamed
from airflow_ol_ext.sql._core.scopes import Scope, Source
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import CONSTANT, Step, Value, merge
from airflow_ol_ext.sql._core.variables import UNKNOWN_TEXT
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._expressions.owners import is_known
from airflow_ol_ext.sql._expressions.references import path_of
from airflow_ol_ext.sql._expressions.subqueries import shaped_by
from airflow_ol_ext.sql._expressions.terms import is_substituted
from airflow_ol_ext.sql._expressions.texts import Texts, texts_of
from airflow_ol_ext.sql._parsing.script import Assign, Record, Shadow, name_parts
from airflow_ol_ext.sql._statements.writing import column_behind


class Assignment(NamedTuple):
    store: Store
    column: Column
    whole: bool
    """False for ``SET a[1] = ...`` and ``SET s.field = ...``."""


def assignments(nodes: Sequence[exp.Expr], targets: Sequence[Source], scope: Scope) -> Iterator[Assignment]:
    """Only MySQL's UPDATE has more than one of ``targets``."""
    for node in nodes:
        if not isinstance(node, exp.EQ | exp.PropertyEQ):
            _lose("SET", "this form of assignment is not understood", scope, hides_tables=bool(node.find(exp.Table)))
            continue
        is_row = scope.context.quirks.sets_rows and node.this.name.upper() == "ROW" and not node.this.args.get("table")
        pairs = _row_pairs(node.expression, targets[0], scope) if is_row else _pairs(node.this, node.expression, scope)
        for place, value in pairs:
            if is_substituted(place):
                _lose("SET", "the column is named only when the statement runs", scope)
            elif isinstance(place, exp.Parameter | exp.Placeholder):
                scope.context.assign(place.name.lower(), value)
            elif assignment := _assignment(place, value, targets, scope):
                yield assignment


def _lose(reference: str, message: str, scope: Scope, *, hides_tables: bool = False) -> None:
    scope.context.writes_unknown_columns = True
    scope.context.doubt(reference, message, hides_tables=hides_tables)


def learn_from_set(assigned: Sequence[exp.Expr], target: Source, scope: Scope) -> None:
    """In ``UPDATE t SET a = a + u.b FROM u``, ``t`` is known to have an ``a``."""
    names = {scope.context.name(each.this) for each in assigned if type(each.this) is exp.Column}
    unplaced = [name for name in names if not is_known(name, scope)]
    values = [(name, rest.column(name).value) for name in unplaced for rest in target.relation.possible(name.key)]
    scope.row.append(Relation([Column(name, value, hidden=True) for name, value in values]))


def _pairs(left: exp.Expr, right: exp.Expr, scope: Scope) -> Iterator[tuple[exp.Expr, Value]]:
    """``(a, b) = (x, y)`` and ``(a, b) = (SELECT x, y)`` pair up by position."""
    places = left.expressions if isinstance(left, exp.Tuple) else [left.unnest()]
    if len(places) == 1:
        values = [value_of(right, scope)]
    elif isinstance(right, exp.Query):
        relation = scope.context.relation_of(right, scope)
        scope.context.mentions.add(relation.items)
        values = [shaped_by(relation, value, scope) for value in by_position(relation.items, len(places))]
    else:
        values = [value_of(cell, scope) for cell in right.expressions]
    if len(values) != len(places):
        _lose("SET", "its columns and values do not pair up", scope)
    return zip(places, values, strict=False)


def _row_pairs(record: exp.Expr, target: Source, scope: Scope) -> Iterator[tuple[exp.Expr, Value]]:
    """PL/SQL's ``SET ROW = r`` fills every column by position."""
    names = [column.name for column in target.relation.columns if column.name]
    fields = record_fields(value_of(record, scope))
    if target.relation.rests or fields is None or len(fields) != len(names):
        _lose("ROW", "which of its fields goes into which column is not known", scope)
        return
    for name, field in zip(names, fields, strict=True):
        yield exp.Identifier(this=name.text, quoted=True), field


def record_fields(record: Value) -> list[Value] | None:
    """The values of a variable that holds a row, by position. None unless they are all known."""
    rows = [shape.fields for shape in record.shapes]
    if not rows or record.shared or any(row.rests or len(row.items) != len(rows[0].items) for row in rows):
        return None
    return [merge([item.value for item in items]) for items in zip(*[row.items for row in rows], strict=True)]


def _assignment(place: exp.Expr, value: Value, targets: Sequence[Source], scope: Scope) -> Assignment | None:
    whole = True
    while isinstance(place, exp.Bracket | exp.Dot | exp.JSONExtract):
        indexes = [value_of(index, scope) for index in place.expressions]
        place, value, whole = place.this, merge([value, *indexes]), False
    path = path_of(place, scope.context) if isinstance(place, exp.Column) else [scope.context.name(place)]
    target, path = _owner(path, targets)
    if target is None:
        _lose(path[0].text, "could be a column of more than one of the tables that are updated", scope)
        for each in targets:
            scope.context.mentions.add_in(each.relation, path[0])
        return None
    whole = whole and len(path) == 1
    store, name = column_behind(path[0], target, scope)
    return Assignment(store, Column(name, value if whole else value.through(Step.TRANSFORMATION)), whole)


def _owner(path: list[Name], targets: Sequence[Source]) -> tuple[Source | None, list[Name]]:
    """The target that ``t.a`` or ``a`` belongs to, and the path without its qualifier."""
    keys = [name.key for name in path]
    for length in range(len(path) - 1, 0, -1):
        for target in targets:
            if target.keys and target.answers_to(keys[:length]):
                return target, path[length:]
    if len(targets) == 1:
        store = targets[0].relation.base
        by_own_name = len(path) > 1 and store is not None and store.dataset.parts[-1].lower() == keys[0].lower()
        return targets[0], path[1:] if by_own_name and not targets[0].relation.known(keys[0]) else path
    known = [target for target in targets if target.relation.known(keys[0])]
    owners = known or [target for target in targets if target.relation.base and target.relation.possible(keys[0])]
    return (owners[0] if len(owners) == 1 else None), path


def assign(action: Assign, scope: Scope) -> None:
    """After ``SET @last = (SELECT MAX(at) FROM t)``, ``WHERE at > @last`` is also filtered by ``t.at``."""
    context = scope.context
    with context.noting(Pile() if action.returned else context.notes):
        rows = context.relation_of(action.query, scope)
    query, is_plain = action.query, isinstance(action.query, exp.Select) and not action.query.find(exp.From, exp.Where)
    take(
        action,
        rows,
        scope,
        [texts_of(each, scope) for each in query.expressions if is_plain and not each.find(exp.Query)],
    )


def declare_record(action: Record, scope: Scope) -> None:
    context = scope.context
    model = action.model and context.session.table(name_parts(action.model), context.statement.search_path)
    names = model.names if model and model.complete else [context.name(field) for field in action.fields]
    context.session.records[context.session.variable(action.name)[0]] = names
    if names:
        context.assign(action.name, Relation([Column(name, CONSTANT) for name in names]).as_struct())


def shadow(action: Shadow, scope: Scope) -> None:
    session = scope.context.session
    shadows = next((each for each in session.frames[::-1] if action.name in each.variables), session).shadows
    others = [each for each in shadows.get(action.name, ()) if each != action.inner]
    shadows[action.name] = others if action.ends else [*others, action.inner]


def take(action: Assign, rows: Relation, scope: Scope, texts: Sequence[Texts] = ()) -> None:
    context = scope.context
    fields = context.session.records.get(context.session.variable(action.names[0])[0])
    is_own_row = fields == [column.name for column in rows.columns]  # Its type loses a column when the table does.
    context.mentions.add(() if action.row or is_own_row else rows.items)
    if fields and len(action.names) == 1 and (action.row or len(rows.items) > 1):  # They are filled by position.
        action, rows = action._replace(row=True), renamed(rows, fields)
    values = [rows.as_struct()] if action.row else by_position(rows.items, len(action.names))
    texts = texts if len(texts) == len(values) else [UNKNOWN_TEXT] * len(values)
    for name, value, text in zip(action.names, values, texts, strict=False):
        context.assign(name, shaped_by(rows, value, scope), text)
