"""Which of several relations a bare column name belongs to."""

from collections.abc import Sequence

from airflow_ol_ext.sql._core.context import Context
from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Relation, Rest
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.values import CONSTANT


def is_known(name: Name, scope: Scope) -> bool:
    return any(relation.known(name.key) for level in scope.outwards() for relation in level.row)


def column_in(relations: Sequence[Relation], name: Name, context: Context) -> Column | None:
    """The column of the relation that is known to have it; failing that, of the only one that may."""
    return known_column(relations, name, context) or possible_column(relations, name, context)


def known_column(relations: Sequence[Relation], name: Name, context: Context) -> Column | None:
    found: Sequence[Column] = ()
    for relation in relations:
        if columns := relation.known(name.key):
            found = [*found, *columns] if found else columns
    if len(found) == 1:
        column = found[0]
        context.mentions.columns.add((column.name, column.value))
        return column
    context.mentions.add(found)
    if found:
        context.faults.add(f"{name.text}: more than one column has this name")
    if found and len({column.value.origins for column in found}) > 1:
        tables = {store.dataset.name for column in found for store, _, _ in column.value.origins}
        return _ambiguous(name, sorted(tables), context)
    return found[0] if found else None


def possible_column(relations: Sequence[Relation], name: Name, context: Context) -> Column | None:
    rests = [rest for relation in relations for rest in relation.possible(name.key)]
    return column_of_one(rests, name, context) if rests else None


def column_of_one(rests: Sequence[Rest], name: Name, context: Context) -> Column:
    context.mentions.add_among(rests, name)
    if len(rests) > 1 and len({(rest.by_name, rest.shared) for rest in rests}) > 1:
        return _ambiguous(name, [rest.label for rest in rests], context)
    if rests[0].filled_by_position:
        context.doubt(name.text, "its temporary table was filled by position, and its place there is not known")
    return rests[0].column(name)


def _ambiguous(name: Name, owners: Sequence[str], context: Context) -> Column:
    owners = list(dict.fromkeys(owners))
    message = f"could belong to {' or '.join(owners)}" if len(owners) > 1 else "more than one column has this name"
    context.doubt(name.text, message)
    return Column(name, CONSTANT)
