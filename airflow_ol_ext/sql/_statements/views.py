"""A change to a view that the script made is a change to the table behind it."""

from collections.abc import Iterator

from airflow_ol_ext.sql._core.context import Context, Write
from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Item, Pile, Relation, Rest
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import Step


def through_views(write: Write, context: Context) -> Iterator[Write]:
    """The writes that ``write`` amounts to. A view that lasts is reported beside its table."""
    view = write.store
    if view.shows is None or write.whole_schema or write.lifecycle not in (None, "OVERWRITE", "TRUNCATE"):
        yield write
        return
    if not view.transient:
        yield write
    shows = view.shows
    influences = Pile(write.rows.influences) if write.inserts else Pile(write.rows.influences, shows.influences)
    for store, items in _by_table(write, shows, context).items():
        inner = Write(store, Relation(items, influences), by_position=write.by_position, inserts=write.inserts)
        yield from through_views(inner, context)


def _by_table(write: Write, shows: Relation, context: Context) -> dict[Store, list[Item]]:
    base = shows.base if context.quirks.updatable_views else None
    found: dict[Store, list[Item]] = {base: []} if base else {}
    for item in write.rows.items if context.quirks.updatable_views else ():
        if isinstance(item, Rest) and base:
            found[base].append(item)
        elif isinstance(item, Column) and item.name and (place := _behind(item.name, shows, context)):
            context.mentions.add_in_table(place[0], [place[1]])
            found.setdefault(place[0], []).append(Column(place[1], item.value))
        else:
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
