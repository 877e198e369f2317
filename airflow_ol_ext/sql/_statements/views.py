"""Views, and the synonyms and partitions that are like them: each shows the rows of other tables."""

from sqlglot import exp

from airflow_ol_ext.sql._catalog import Definition, DefinitionKind
from airflow_ol_ext.sql._core.context import Context, Write
from airflow_ol_ext.sql._core.library import path_inside
from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Item, Pile, Relation, Rest, renamed
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import CONSTANT, Step
from airflow_ol_ext.sql._parsing.script import Refresh, SearchPath, Statement, Synonym
from airflow_ol_ext.sql._parsing.statements.clause import select_all
from airflow_ol_ext.sql._queries.select_list import with_unique_names
from airflow_ol_ext.sql._statements.writing import target_store


def definition_of(parts: tuple[str, ...], kind: DefinitionKind, sql: str, context: Context) -> Definition:
    return context.session.definition(parts, kind, sql, context.statement.search_path)


def parents_of(create: exp.Expr) -> list[exp.Table]:
    properties = create.args["properties"].expressions if create.args.get("properties") else []
    inherited = [table for each in properties if isinstance(each, exp.InheritsProperty) for table in each.expressions]
    return [each.this for each in properties if each.meta.get("is_parent")] + inherited


def defined_rows(view: Store, context: Context) -> Relation | None:
    """What its definition selects, under its own names. That counts as read by the statement."""
    definition, library = view.definition, context.session.library
    statements = library.statements(definition) if definition else ()
    node = next((action for each in statements for action in each.actions), None)
    if isinstance(node, exp.Create) and (tables := parents_of(node)):
        query: exp.Expr | None = select_all(tables[0].copy())
    else:
        query = select_all(node.target.copy()) if isinstance(node, Synonym) else getattr(node, "expression", None)
    if definition is None or query is None:
        error = next((f"its definition cannot be read: {each.error}" for each in statements if each.error), "")
        problem = (definition.problem or error) if definition else ""
        context.doubt(view.dataset.name, problem or "is refreshed by a query that is not shown", hides_tables=True)
        return None
    usual, path = context.statement, path_inside(definition, SearchPath())
    library.want([Statement(0, 0, "", (query,), search_path=path)])
    context.statement = usual._replace(search_path=path, text=definition.sql)
    try:
        rows = context.relation_of(query, Scope(context))
    finally:
        context.statement = usual
    return _under_own_names(rows, view, node, context)


def _under_own_names(rows: Relation, view: Store, create: object, context: Context) -> Relation:
    """A ``*`` stands for the columns that there were when the view was made, and a partition's have any order."""
    schema = create.this if isinstance(create, exp.Create) and create.expression is not None else None
    listed = [context.name(each) for each in schema.expressions] if isinstance(schema, exp.Schema) else []
    rows = rows.with_items(with_unique_names(rows.items, context))
    names = view.names if view.complete else listed
    has_star = schema is None or (isinstance(create, exp.Create) and create.expression.is_star)
    if has_star and (rows.rests or len(rows.items) != len(names) or schema is None) and names:
        found = ([*rows.known(name.key), *(rest.column(name) for rest in rows.possible(name.key))] for name in names)
        columns = [Column(name, each[0].value) for name, each in zip(names, found, strict=True) if len(each) == 1]
        if len(columns) == len(names) or schema is None:
            return rows.with_items(columns)
    return renamed(rows, names)


def refuse_plain_view(store: Store, context: Context) -> None:
    if store.definition and store.definition.kind == "view":
        context.faults.add(f"{store.dataset.name}: it is a view, which has no rows of its own")


def refresh(action: Refresh, scope: Scope) -> None:
    context, view = scope.context, target_store(action.view, scope)
    refuse_plain_view(view, context)
    rows = defined_rows(view, context)
    context.writes_unknown_columns = not (rows or view.complete)
    write = Write(view, rows or Relation([Column(name, CONSTANT) for name in view.names]), "OVERWRITE", empties=True)
    write.inserts, write.may_keep_rows = True, rows is None
    context.writes.append(write)


def behind_view(write: Write, context: Context) -> list[Write]:
    """The writes to other tables that one to a view amounts to."""
    view, definition = write.store, write.store.definition
    if (
        write.whole_schema
        or write.lifecycle not in (None, "OVERWRITE", "TRUNCATE")
        or (write.lifecycle and not write.events)
    ):
        return []
    shows = view.shows
    if shows is None and definition and definition.kind != "materialized view":
        with context.noting(Pile()) as notes:
            shows = defined_rows(view, context)
        context.notes.add(note for note in notes.flatten() if not isinstance(note, Store) and note.hides_tables)
    if shows is None:
        return []
    write.may_keep_rows |= definition is not None and definition.kind == "view"
    influences = Pile(write.rows.influences) if write.inserts else Pile(write.rows.influences, shows.influences)
    return [
        Write(
            store,
            Relation(items, influences),
            by_position=write.by_position,
            inserts=write.inserts,
            events=write.events,
        )
        for store, items in _by_table(write, shows, context).items()
    ]


def _by_table(write: Write, shows: Relation, context: Context) -> dict[Store, list[Item]]:
    base = shows.base if context.quirks.updatable_views else None
    found: dict[Store, list[Item]] = {base: []} if base else {}
    for item in write.rows.items if context.quirks.updatable_views else ():
        if isinstance(item, Rest) and base:
            found[base].append(item)
        elif isinstance(item, Column) and item.name and (place := _behind(item.name, shows, context)):
            context.mentions.add_in_table(place[0], [place[1]])
            found.setdefault(place[0], []).append(Column(place[1], item.value))
        elif not (write.store.definition and write.store.definition.kind == "partition"):  # A child has more columns.
            context.writes_unknown_columns = True
            message = "which column is written through this view is not known"
            context.doubt(write.store.dataset.name, message, hides_tables=base is None)
    if not found:
        context.doubt(write.store.dataset.name, "the table behind this view is not known", hides_tables=True)
    return found


def _behind(name: Name, shows: Relation, context: Context) -> tuple[Store, Name] | None:
    columns = shows.known(name.key) or [rest.column(name) for rest in shows.possible(name.key)]
    if len(columns) != 1:
        return None
    origins, base = columns[0].value.origins, shows.base
    if base and base.transient:  # Its columns are no origins, so only a name or a shared lineage tells them apart.
        twins = [each.name for each in base.relation.columns if each.name and origins and each.value.origins == origins]
        if len(twins) == 1:
            return base, twins[0]
        return (base, base.own_name(name)) if base.may_have(name) else None
    fields = [(store, field) for store, field, step in origins if field and step is Step.IDENTITY]
    return (fields[0][0], context.spell(fields[0][1], quoted=True)) if len(fields) == 1 else None
