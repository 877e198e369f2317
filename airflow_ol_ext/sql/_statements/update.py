"""UPDATE, DELETE and MERGE."""

from collections.abc import Sequence

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Context, Write
from airflow_ol_ext.sql._core.relations import Column, Item, Relation, without
from airflow_ol_ext.sql._core.scopes import Scope, Source
from airflow_ol_ext.sql._core.session import Key
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import Step, through
from airflow_ol_ext.sql._expressions.evaluate import influence, value_of
from airflow_ol_ext.sql._expressions.owners import column_in
from airflow_ol_ext.sql._expressions.references import path_of
from airflow_ol_ext.sql._expressions.stars import is_star
from airflow_ol_ext.sql._parsing.script import NamePart
from airflow_ol_ext.sql._queries.clauses import filter_rows, order_rows
from airflow_ol_ext.sql._queries.joins import read_attached, read_from
from airflow_ol_ext.sql._queries.tables import parts_of, stored_table
from airflow_ol_ext.sql._statements import writing
from airflow_ol_ext.sql._statements.assignments import Assignment, assignments, learn_from_set


def update(node: exp.Expr, outer: Scope) -> Relation:
    scope = outer.child()
    others = [clause.this] if (clause := node.args.get("from_")) else []
    targets = _open_targets([node.this], others, scope)
    if node.this.args.get("joins"):  # MySQL may set the columns of any table that is joined.
        targets = list(scope.sources)
    elif others:
        learn_from_set(node.expressions, targets[0], scope)
    _choose_rows(node, scope)

    by_store: dict[Store, list[Assignment]] = {}
    for assignment in assignments(node.expressions, targets, scope):
        by_store.setdefault(assignment.store, []).append(assignment)
    for store, made in (by_store or {writing.store_behind(targets[0], scope): []}).items():
        rows = Relation(writing.gathered([assignment.column for assignment in made]), scope.influences)
        replaces = _takes_every_row(node, store, scope) and all(each.whole for each in made)
        scope.context.writes.append(Write(store, rows, replaces_values=replaces, events=("UPDATE",)))
    return writing.returning(node, targets[0], scope)


def delete(node: exp.Expr, outer: Scope) -> Relation:
    """``DELETE FROM t USING u``, ``DELETE t, u FROM t JOIN u``, and MySQL's ``DELETE FROM t, u USING t JOIN u``."""
    scope = outer.child()
    using = list(node.args.get("using") or ())
    if named := node.args.get("tables"):
        targets = _open_targets(named, [node.this, *using] if node.this else using, scope)
    elif using and node.this.args.get("joins"):
        targets = _open_targets(
            [node.this, *(join.this for join in node.this.args["joins"])], using, scope, joined=False
        )
    else:
        targets = _open_targets([node.this], using, scope)
    _choose_rows(node, scope)
    for target in targets:
        store = writing.store_behind(target, scope)
        empties = _takes_every_row(node, store, scope)
        scope.context.writes.append(Write(store, Relation((), scope.influences), empties=empties, events=("DELETE",)))
    return writing.returning(node, targets[0], scope)


def _choose_rows(node: exp.Expr, scope: Scope) -> None:
    _join_named_tables(node, scope)
    filter_rows(node, scope)
    order_rows(node, Relation(()), scope)


def _takes_every_row(node: exp.Expr, store: Store, scope: Scope) -> bool:
    is_alone = len(scope.sources) == 1 and scope.sources[0].relation.items is store.relation.items
    return is_alone and _keeps_all(node.args.get("where")) and not node.args.get("limit")


def _keeps_all(where: exp.Expr | None) -> bool:
    """BigQuery demands a WHERE, so there ``WHERE TRUE`` and ``WHERE 1 = 1`` stand for none."""
    test = where.this.unnest() if where else exp.true()
    if isinstance(test, exp.EQ):
        return bool(test.this.is_int and test.this == test.expression)
    return isinstance(test, exp.Boolean) and test.this is True


def _open_targets(
    tables: Sequence[exp.Expr], others: Sequence[exp.Expr], scope: Scope, *, joined: bool = True
) -> list[Source]:
    """Put the targets and the other sources in scope. A target that FROM names again is there only once."""
    entries = [entry for other in others for entry in _entries(other)]
    repeats = [_repeat_of(table, entries, scope) for table in tables]
    targets = []
    for table, repeat in zip(tables, repeats, strict=True):
        target = writing.target_source(repeat or table, scope)
        targets.append(target)
        if repeat:
            scope.prepared[id(repeat)] = target
            continue
        scope.add(target)
        scope.influences.include(target.relation.influences)
        if joined:
            read_attached(table, scope)
    for other in others:
        read_from(other, scope)
    return targets


def _join_named_tables(node: exp.Expr, scope: Scope) -> None:
    """Teradata joins a table that is only named, as ``u`` is in ``UPDATE t SET a = u.b WHERE t.id = u.id``."""
    context = scope.context
    if not context.quirks.joins_by_naming:
        return
    for column in node.walk(prune=lambda part: isinstance(part, exp.Query)):
        if isinstance(column, exp.Column) and column.table:
            keys = tuple(name.key for name in path_of(column, context)[:-1])
            if not scope.sources_named(keys):
                parts = tuple(NamePart(part.name, bool(part.args.get("quoted"))) for part in column.parts[:-1])
                source = Source(context.read(stored_table(parts, context)), keys)
                scope.add(source, in_row=False)
                scope.influences.include(source.relation.influences)


def _entries(node: exp.Expr) -> list[exp.Expr]:
    """The tables of a FROM clause, through its joins."""
    is_nested = isinstance(node, exp.Subquery) and isinstance(node.this, exp.Table) and not node.alias
    joined = [entry for join in node.args.get("joins") or () for entry in _entries(join.this)]
    return [*(_entries(node.this) if is_nested else [node]), *joined]


def _repeat_of(target: exp.Expr, entries: Sequence[exp.Expr], scope: Scope) -> exp.Expr | None:
    """The entry of FROM that is the target itself: by its alias, as in ``UPDATE x ... FROM t AS x``, or by its name."""
    context = scope.context
    parts, alias = parts_of(target), _alias_of(target, context)
    if not parts:
        return None
    if len(parts) == 1 and not alias:
        key = context.spell(parts[0].text, quoted=parts[0].quoted).key
        by_alias = [entry for entry in entries if _alias_of(entry, context) == key]
        bare = [entry for entry in entries if not entry.alias and parts_of(entry)[-1:] == parts]
        if found := by_alias or (bare if context.quirks.target_is_in_from or target.arg_key == "tables" else []):
            return found[0]

    same = [entry for entry in entries if parts_of(entry) and _key_of(entry, context) == _key_of(target, context)]
    for entry in same:
        if _alias_of(entry, context) == alias:
            return entry
    return same[0] if len(same) == 1 and not alias and context.quirks.target_is_in_from else None


def _alias_of(node: exp.Expr, context: Context) -> str | None:
    return context.name(node.args["alias"]).key if node.alias else None


def _key_of(table: exp.Expr, context: Context) -> Key:
    return context.session.short_key(context.session.address(parts_of(table), context.statement.search_path))


def merge_into(node: exp.Expr, outer: Scope) -> Relation:
    """MERGE."""
    both = outer.child()
    target = writing.target_source(node.this, both)
    store = writing.store_behind(target, both)
    read_from(node.args["using"], both)
    source_row = list(both.row)
    both.add(target)
    both.influences.include(target.relation.influences)
    _match(node, target, source_row, both)

    items: list[Item] = []
    for when in node.args["whens"].expressions:
        # Without a match there is only one row, so a bare name can only be one of its columns.
        if when.args.get("matched"):
            both.row = [target.relation, *source_row]
        else:
            both.row = [target.relation] if when.args.get("source") else [*source_row]
        influence(when.args.get("condition"), Step.FILTER, both)
        items += _written(when.args["then"], target, store, source_row, both)
    both.row = [target.relation, *source_row]
    thens = (when.args["then"] for when in node.args["whens"].expressions)
    events = tuple(
        dict.fromkeys(then.key.upper() if isinstance(then, exp.DML) else then.name.upper() for then in thens)
    )
    both.context.writes.append(Write(store, Relation(writing.gathered(items), both.influences), events=events))
    if node.meta.get("adds_columns"):
        writing.add_columns(store, writing.gathered(items))
    return writing.returning(node, target, both)


def _match(node: exp.Expr, target: Source, source_row: list[Relation], scope: Scope) -> None:
    influence(node.args.get("on") or None, Step.JOIN, scope)
    for key in node.args.get("using_cond") or ():
        for side in ([target.relation], source_row):
            if column := column_in(side, scope.context.name(key), scope.context):
                scope.influences.add(through(Step.JOIN, column.value.origins))


def _written(action: exp.Expr, target: Source, store: Store, source_row: list[Relation], scope: Scope) -> list[Item]:
    context = scope.context
    if not isinstance(action, exp.Update | exp.Insert):
        return []
    if where := action.args.get("where"):
        influence(where.this, Step.FILTER, scope)
    source = [item for relation in source_row for item in relation.items]
    if isinstance(action, exp.Update):
        listed = action.args.get("expressions")
        if isinstance(listed, list) and listed and not is_star(listed[0]):
            learn_from_set(listed, target, scope)
            return [assignment.column for assignment in assignments(listed, [target], scope)]
        return _all_by_name(source, action, store, scope)
    if isinstance(action.this, exp.Star):
        return _all_by_name(source, action, store, scope)

    if not action.expression and isinstance(action.this, exp.Tuple):  # INSERT DEFAULT VALUES
        return []
    listed = action.this.iter_expressions() if isinstance(action.this, exp.Tuple | exp.Paren) else ()
    names = [writing.column_behind(context.name(name), target, scope)[1] for name in listed]
    if isinstance(action.expression, exp.Tuple | exp.Paren):
        source = [Column(None, value_of(cell, scope)) for cell in action.expression.iter_expressions()]
    if names or store.complete:
        return writing.into_columns(names or store.positional_names(len(source)), source, store, context)
    context.writes_unknown_columns = True
    by_name = not action.expression and writing.may_go_by_name(store, context)
    return (writing.into_namesakes if by_name else writing.into_unknown_places)(source, store, context)


def _all_by_name(source: list[Item], action: exp.Expr, store: Store, scope: Scope) -> list[Item]:
    """``UPDATE SET *`` and ``INSERT *``. A column that the target lacks is written only if its schema evolves."""
    star = action.find(exp.Star)
    source = without(source, map(scope.context.name, (star.args.get("except_") or ()) if star else ()))
    merge = action.find_ancestor(exp.Merge)
    if not (merge and merge.meta.get("adds_columns")):
        return writing.into_known_namesakes(source, store, scope.context)
    return [*writing.into_namesakes(source, store, scope.context), *Relation(source).rests]
