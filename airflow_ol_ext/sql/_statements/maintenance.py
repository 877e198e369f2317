"""Statements that change or move whole tables, and name no expression."""

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Context, Write
from airflow_ol_ext.sql._core.names import Name, in_quotes
from airflow_ol_ext.sql._core.relations import Column, Item, Relation, among_unknown, without
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.session import Parts
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import CONSTANT
from airflow_ol_ext.sql._model import Dataset
from airflow_ol_ext.sql._parsing.script import Load, Mention, MoveRows, NamePart, Rename, Swap
from airflow_ol_ext.sql._queries.tables import parts_of, stored_file
from airflow_ol_ext.sql._statements.create import declared_types, make, note_special_columns
from airflow_ol_ext.sql._statements.lifetimes import real_branches
from airflow_ol_ext.sql._statements.views import definition_of, refuse_plain_view
from airflow_ol_ext.sql._statements.writing import into_namesakes, may_overwrite_partitions, target_store


def drop(node: exp.Expr, scope: Scope) -> None:
    context = scope.context
    session, path = context.session, context.statement.search_path
    table = node.find(exp.Table) or node
    name = parts_of(table)
    if not (name and (id(node) in session.passing or node.args.get("temporary") or session.is_temporary_name(name))):
        context.writes.append(Write(_of_kind(target_store(table, scope), node), lifecycle="DROP"))
    if name and (id(node) in session.passing or not _may_outlive_drop(name, context)):
        session.remove(name, path)


def _may_outlive_drop(name: Parts, context: Context) -> bool:
    """Whether it is a transient table, and the DROP is in a branch that its CREATE was not in."""
    branches = real_branches(name, context.statement)
    store = context.session.table(name, context.statement.search_path) if branches else None
    return store is not None and store.transient and store.made_in[: len(branches)] != branches


def truncate(node: exp.Expr, scope: Scope) -> None:
    whole = not node.args.get("partition")
    for table in node.expressions:
        empties = whole and not table.args.get("partition")
        write = Write(target_store(table, scope), lifecycle="TRUNCATE", empties=empties, events=("TRUNCATE",))
        refuse_plain_view(write.store, scope.context)
        scope.context.writes.append(write)


def alter(node: exp.Expr, scope: Scope) -> None:
    """Later statements see the columns that were added, dropped and renamed."""
    context = scope.context
    store = _of_kind(target_store(node.this, scope), node)
    actions = node.args.get("actions") or []
    retyped = [each.this for each in actions if isinstance(each, exp.AlterColumn)]
    write = Write(store, lifecycle="ALTER", declared_types=declared_types([*actions, *retyped], context))
    for action in actions:
        lost = _lost_names(store, action, context)
        (context.mentions.add_in_table if action.args.get("exists") else context.name_in)(store, lost)
        store.relation = store.relation.with_items(_altered(store, action, context))
        _note_lost(lost, action, write, context)
    note_special_columns(actions, store, context)
    added = [
        Column(store.own_name(context.name(each)), CONSTANT) for each in actions if isinstance(each, exp.ColumnDef)
    ]
    write.rows = Relation(added)
    context.writes.append(write)


def _lost_names(store: Store, action: exp.Expr, context: Context) -> list[Name]:
    """Taken from the statement, as a catalog that is asked after the script no longer has them."""
    if isinstance(action, exp.Drop):
        return [store.own_name(context.name(column)) for column in action.iter_expressions()]
    return [store.own_name(context.name(action.this))] if isinstance(action, exp.RenameColumn) else []


def _note_lost(lost: list[Name], action: exp.Expr, write: Write, context: Context) -> None:
    if not isinstance(action, exp.RenameColumn):
        write.dropped_columns += [name.text for name in lost]
    elif (new := write.store.own_name(context.name(action.args["to"])).text) != lost[0].text:
        write.renamed_columns.append((lost[0].text, new))


def mention(action: Mention, scope: Scope) -> None:
    context = scope.context
    with scope.only_naming():
        store = target_store(action.table, scope)
    context.mentions.add_in_table(store, filter(store.may_have, map(context.name, action.words)))
    reserved = context.quirks.keywords | context.quirks.pseudo_columns
    context.name_in(store, [context.name(each) for each in action.columns if each.name.upper() not in reserved])
    if not (action.words or store.transient):
        context.mentions.add_table(store)


def _altered(store: Store, action: exp.Expr, context: Context) -> list[Item]:
    items = list(store.relation.items)
    if isinstance(action, exp.ColumnDef):  # A catalog that is asked after the script has it already.
        name = context.name(action)
        if not store.relation.known(name.key):
            items.insert(_place_of(action, store, context), Column(name, store.value_of(name)))
        return items
    if isinstance(action, exp.Drop):
        return without(items, [context.name(column) for column in action.iter_expressions()])
    if isinstance(action, exp.RenameColumn):
        return _with_column_renamed(store, context.name(action.this), context.name(action.args["to"]))
    return items


def _place_of(added: exp.Expr, store: Store, context: Context) -> int:
    """Last, but for ``FIRST`` and ``AFTER a``."""
    items, position = store.relation.items, added.args.get("position")
    if position and not position.this:
        return 0
    before = store.relation.known(context.name(position.this).key) if position else ()
    return items.index(before[0]) + 1 if before else len(items)


def _with_column_renamed(store: Store, old: Name, new: Name) -> list[Item]:
    relation = store.relation
    found = [*relation.known(old.key), *(rest.column(old) for rest in relation.possible(old.key))]
    if not found:
        return list(relation.items)
    column = Column(new, found[0].value if store.transient else store.value_of(new))
    if relation.known(old.key):
        return [column if item is found[0] else item for item in relation.items]
    return among_unknown(without(relation.items, [old]), [column])


def rename(action: Rename, scope: Scope) -> None:
    context = scope.context
    session, path = context.session, context.statement.search_path
    old, name = target_store(action.old, scope), parts_of(action.old)
    was_temporary = bool(name and session.temporary(name, path))
    if name:
        session.remove(name, path)
    # It stays in the schema in which the search path found it, which need not be the first.
    is_further_on = name and not old.transient and session.address(name, path, new=True).parts != old.dataset.parts
    place = old.dataset.parts[:-1] if is_further_on and context.quirks.rename_keeps_schema else ()
    quoted = tuple(NamePart(part, quoted=True) for part in place)
    write = make(action, old.relation, scope, old.dataset.kind, temporary=was_temporary, place=quoted)
    write.lifecycle, write.implied, write.moved_from = "RENAME", True, old
    write.previous = None if old.transient else old.dataset
    new = write.store
    new.shows, new.computed = old.shows, old.computed
    new.triggers = tuple(each._replace(parts=(*new.dataset.parts, each.parts[-1])) for each in old.triggers)
    new.definition = old.definition and old.definition._replace(parts=new.dataset.parts)
    if write.store.transient and not old.transient and id(action.old) not in session.passing:
        context.writes.append(Write(old, lifecycle="DROP"))  # No later statement would say that it is gone.


def swap(action: Swap, scope: Scope) -> None:
    """Each table gets the other's columns and rows."""
    left, right = target_store(action.left, scope), target_store(action.right, scope)
    for source, rows, target in [(left, left.relation, right), (right, right.relation, left)]:
        scope.context.writes.append(Write(target, rows, "ALTER", moved_from=source, whole_schema=True, implied=True))
        target.declare(rows.items)


def move_rows(action: MoveRows, scope: Scope) -> None:
    source, target = target_store(action.source, scope), target_store(action.target, scope)
    rows = scope.context.read(source)
    if action.attaches:
        names = (".".join(map(in_quotes, store.dataset.parts)) for store in (source, target))
        sql = "CREATE TABLE {} PARTITION OF {} DEFAULT".format(*names)
        source.definition = definition_of(source.dataset.parts, "partition", sql, scope.context)
    items = into_namesakes(rows.items if source.transient else rows.columns, target, scope.context)
    scope.context.writes_unknown_columns = bool(rows.rests)
    scope.context.writes.append(Write(target, rows.with_items(items), "ALTER", implied=True))


def load(action: Load, scope: Scope) -> None:
    """The files' fields are not named, so there are no edges."""
    context = scope.context
    for location in action.locations:
        context.read(stored_file(location, context))
    store = target_store(action.target, scope)
    listed = [store.own_name(context.name(column)) for column in action.columns]
    context.name_in(store, listed)
    context.writes_unknown_columns = not (listed or store.complete)
    rows = Relation([Column(name, CONSTANT) for name in listed or store.names])
    write = Write(store, rows, "OVERWRITE" if action.overwrite else None, empties=action.overwrite)
    write.inserts, write.events = True, ("INSERT",)
    # Without a file it is a restore, whose rows come from where earlier ones did.
    write.may_keep_rows = not action.locations or may_overwrite_partitions(store, context)
    context.writes.append(write)


def _of_kind(store: Store, node: exp.Expr) -> Store:
    if node.text("kind").upper() == "VIEW":
        store.dataset = Dataset(store.dataset.parts, "view")
    return store
