"""INSERT, in all its forms."""

import re
from collections.abc import Sequence

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Context, Write
from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Item, Pile, Relation, Rest, renamed
from airflow_ol_ext.sql._core.scopes import Scope, Source
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import CONSTANT, Step
from airflow_ol_ext.sql._expressions.evaluate import influence, value_of
from airflow_ol_ext.sql._expressions.owners import is_known
from airflow_ol_ext.sql._expressions.stars import expand_star, is_star
from airflow_ol_ext.sql._queries.joins import read_sources
from airflow_ol_ext.sql._queries.query import with_ctes
from airflow_ol_ext.sql._statements import writing
from airflow_ol_ext.sql._statements.assignments import assignments, learn_from_set, record_fields


def insert(node: exp.Expr, scope: Scope) -> Relation:
    body = node.args.get("expression") or node.args.get("source")
    rows = scope.context.relation_of(body, scope) if body else Relation(())
    if scope.context.quirks.sets_rows and isinstance(body, exp.Values) and len(rows.items) == 1:
        rows = _spread(rows)
    return insert_rows(node, rows, scope)


def _spread(rows: Relation) -> Relation:
    """PL/SQL's ``VALUES r`` has a value for each field of the record."""
    record = rows.items[0].value
    if not record.shapes:
        return rows
    fields = record_fields(record)
    return rows.with_items([Column(None, field) for field in fields] if fields else [Rest("the record")])


def multi_table_insert(node: exp.Expr, outer: Scope) -> Relation:
    """``INSERT ALL``, and ``INSERT FIRST``, where a row goes only to the first branch whose condition it meets."""
    rows = outer.context.relation_of(node.args["source"], outer)
    conditions: list[exp.Expr] = []
    deciding: Sequence[exp.Expr] = ()
    for branch in node.expressions:  # One without a condition shares the last one's.
        if branch.args.get("else_"):
            deciding = conditions
        elif branch.expression:
            conditions.append(branch.expression)
            deciding = conditions if node.text("kind").upper() == "FIRST" else conditions[-1:]
        scope = outer.child()
        scope.add(Source(rows))
        scope.influences.include(rows.influences)
        for condition in deciding:
            influence(condition, Step.FILTER, scope)
        values = branch.this.expression
        items = scope.context.relation_of(values, scope).items if values else rows.items
        insert_rows(branch.this, Relation(items, scope.influences), outer)
    return Relation(())


def insert_rows(node: exp.Expr, rows: Relation, outer: Scope) -> Relation:
    context = outer.context
    store = writing.target_store(node.this, outer)
    table = node.this.this if isinstance(node.this, exp.Schema) else node.this
    partition = node.args.get("partition") or table.args.get("partition")
    items = _placed(node, partition.expressions if partition else [], rows, store, context)

    scope = outer.child()
    target = _as_source(table, store, context)
    scope.add(target)
    if conflict := node.args.get("conflict"):
        both = upsert(conflict, node.expression, items, target, outer)
        items = list(both.items)
        scope.influences.include(both.influences)
    replaced = node.args.get("where")  # REPLACE WHERE, REPLACE ON
    if node.meta.get("sees_rows"):
        alias = node.args.get("rows_alias")
        scope.add(Source(rows, (context.name(alias).key,) if alias else (), aliased=True))
    influence(replaced, Step.FILTER, scope)

    overwrites = node.args.get("overwrite") or replaced
    written = Relation(items, Pile(rows.influences, scope.influences))
    empties = bool(node.args.get("overwrite")) and not partition
    by_position = not _listed(node.this) and not node.args.get("by_name")
    write = Write(store, written, "OVERWRITE" if overwrites else None, by_position=by_position, empties=empties)
    write.inserts = True
    write.events = ("INSERT", "UPDATE") if conflict and conflict.expressions else ("INSERT",)
    if re.match(r"(?i)REPLACE\b", context.statement.text):
        write.events += ("DELETE",)
    write.may_keep_rows = not isinstance(table, exp.Directory) and writing.may_overwrite_partitions(store, context)
    context.writes.append(write)
    if node.meta.get("adds_columns"):
        writing.add_columns(store, items)
    context.writes_unknown_columns |= by_position and not store.complete and store.dataset.kind != "location"
    return writing.returning(node, target, scope)


def _placed(
    node: exp.Expr, partition: Sequence[exp.Expr], rows: Relation, store: Store, context: Context
) -> list[Item]:
    """Under the statement's column list, else the target's known columns, else the select list's names."""
    static = [context.name(key.this) for key in partition if isinstance(key, exp.EQ)]
    dynamic = [context.name(key) for key in partition if not isinstance(key, exp.EQ)]
    constants: list[Item] = [Column(store.own_name(name), CONSTANT) for name in static]
    if any(entry.find(exp.Parameter, exp.Placeholder) for entry in _listed(node.this)):
        context.doubt("INSERT", "a column is named only when the statement runs")
        context.writes_unknown_columns = True
        return [Rest("the list of columns")]
    if any(map(is_star, _listed(node.this))) and not store.complete:
        return writing.into_unknown_places(rows.items, store, context)
    names = _column_list(node.this, store, context)
    if node.meta.get("adds_columns"):
        writing.add_columns(store, [Column(name, CONSTANT) for name in names])
    context.name_in(store, [*names, *static, *dynamic])
    if names:
        context.mentions.add(rows.items)
        names += [name for name in dynamic if name not in names]
    elif store.complete and not node.args.get("by_name"):
        partitions = {store.own_name(name) for name in (*static, *dynamic)}
        known = store.positional_names(len(rows.items) + len(static))
        names = [*(name for name in known if name not in partitions), *dynamic]
    if names:
        writing.check_width(names, rows.items, store, context, listed=bool(_listed(node.this)))
        return [*writing.into_columns(names, rows.items, store, context), *constants]

    items = list(rows.items)
    if node.expression and isinstance(node.expression.unnest(), exp.Values):
        return [*writing.into_unknown_places(items, store, context), *constants]
    partitions_last: list[Item] = []
    if dynamic and all(isinstance(item, Column) for item in items[-len(dynamic) :]):
        items, partitions_last = (
            items[: -len(dynamic)],
            writing.into_columns(dynamic, items[-len(dynamic) :], store, context),
        )
    if node.args.get("by_name") or writing.may_go_by_name(store, context):
        return [*writing.into_namesakes([*items, *partitions_last], store, context), *constants]
    return [*writing.into_unknown_places(items, store, context), *partitions_last, *constants]


def _listed(target: exp.Expr) -> list[exp.Expr]:
    if isinstance(target, exp.Schema):
        return target.expressions
    alias = target.args.get("alias")  # sqlglot takes the list of "INSERT INTO t AS x (a)" for the alias's.
    return alias.columns if alias else []


def _column_list(target: exp.Expr, store: Store, context: Context) -> list[Name]:
    """ClickHouse's may hold a ``*``."""
    scope = Scope(context)
    scope.add(Source(store.relation))
    names: list[Name] = []
    for entry in _listed(target):
        columns = Relation(expand_star(entry, scope)).columns if is_star(entry) else None
        names += [context.name(entry)] if columns is None else [column.name for column in columns if column.name]
    return names


def _as_source(table: exp.Expr, store: Store, context: Context) -> Source:
    relation = Relation(store.relation.items, base=store)
    if table.alias:
        return Source(relation, (context.name(table.args["alias"]).key,), aliased=True)
    return Source(relation, tuple(context.spell(part, quoted=True).key for part in store.dataset.parts))


def upsert(conflict: exp.Expr, body: exp.Expr | None, inserted: list[Item], target: Source, outer: Scope) -> Relation:
    """The inserted columns, and those of ``DO UPDATE SET a = t.a + excluded.a`` or ``ON DUPLICATE KEY UPDATE``."""
    # A column that the INSERT leaves out has its default, which comes from no table.
    proposed = Relation(inserted if Relation(inserted).rests else [*inserted, Rest("excluded")])
    scope = outer.child()
    if conflict.args.get("duplicate") and body is not None:
        scope = with_ctes(body.unnest(), outer).child()
        _add_mysql_names(body.unnest(), inserted, proposed, scope)
    scope.add(target)
    _mention_conflict(conflict, target, outer)
    learn_from_set(conflict.expressions, target, scope)
    scope.add(Source(proposed, (scope.context.spell("excluded").key,), aliased=True), in_row=False)
    updated = [assignment.column for assignment in assignments(conflict.expressions, [target], scope)]
    if where := conflict.args.get("where"):
        influence(where.this, Step.FILTER, scope)
    return Relation(writing.gathered([*inserted, *updated]), scope.influences)


def _mention_conflict(conflict: exp.Expr, target: Source, outer: Scope) -> None:
    """The key, its condition, and ``excluded.a`` or ``VALUES(a)`` all name columns of the target."""
    context = outer.context
    for clause in conflict.iter_expressions():
        for column in clause.find_all(exp.Column, exp.Identifier):
            is_key = clause.arg_key in ("conflict_keys", "index_predicate") and type(column) is exp.Column
            in_values = isinstance(column.parent, exp.Anonymous) and column.parent.name.upper() == "VALUES"
            if is_key or in_values or column.text("table").lower() == "excluded":
                context.name_in(writing.store_behind(target, outer), [context.name(column)])


def _add_mysql_names(body: exp.Expr, inserted: list[Item], proposed: Relation, scope: Scope) -> None:
    """MySQL's assignments also see the alias of VALUES, or the sources of a SELECT that does not group."""
    context = scope.context
    if isinstance(body, exp.Select) and not body.args.get("group"):
        read_sources(body, scope)
        # A name that the select list reads is a source's: were it the target's too, MySQL would refuse it.
        read = {context.name(column): column for column in body.expressions if type(column) is exp.Column}
        unplaced = [name for name in read if not is_known(name, scope) and not Relation(inserted).known(name.key)]
        scope.row.append(Relation([Column(name, value_of(read[name], scope)) for name in unplaced]))
    elif isinstance(body, exp.Values) and (alias := body.args.get("alias")):
        columns = [context.name(column) for column in alias.columns]
        relation = renamed(Relation(inserted), columns) if columns else proposed
        scope.add(Source(relation, (context.name(alias).key,), aliased=True), in_row=bool(columns))
