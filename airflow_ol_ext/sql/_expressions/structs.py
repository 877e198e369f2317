"""The fields of structs and whole rows."""

import re
from collections.abc import Sequence

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Context
from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Column, Item, Relation, Rest
from airflow_ol_ext.sql._core.values import CHAINED, CONSTANT, Step, Value, merge
from airflow_ol_ext.sql._expressions.owners import column_in

_NUMBERED_FIELD = r"(?i)(?:f|col|_field_|_)?(\d+)"


class OrderedFields(Relation):
    """Those of a struct that takes, by position, the names of the first struct that it is merged with."""

    __slots__ = ()


def declared_struct(kind: exp.Expr | None, context: Context) -> Value:
    """A constant with the fields of ``STRUCT<a INT, b INT>``, or of an array of that."""
    while isinstance(kind, exp.DataType) and kind.is_type("array") and kind.expressions:
        kind = kind.expressions[0]
    fields = [field for field in kind.expressions if isinstance(field, exp.ColumnDef)] if kind else []
    if not fields or not context.quirks.structs_by_position:
        return CONSTANT
    columns = [Column(context.name(field), declared_struct(field.args.get("kind"), context)) for field in fields]
    return OrderedFields(columns).as_struct()


def field_of(struct: Value, name: Name) -> Value:
    """``s.a`` comes from all of a column ``s``, but only from ``x`` if the query built ``STRUCT(x AS a, y AS b)``."""
    if not struct.shapes:
        return struct.through(Step.TRANSFORMATION)
    first = struct.shapes[0].fields
    found = [_field(shape.fields, name, first).through(shape.step) for shape in struct.shapes]
    return merge([*found, Value(struct.shared)]).through(Step.TRANSFORMATION)


def named_field(struct: Value, path: Sequence[Name], context: Context) -> Value:
    """The same for ``s.a.b`` as the SQL writes it. If ``s`` is a table's row, that names the table's column."""
    for name in path:
        for shape in struct.shapes:
            context.mentions.add_in(shape.fields, name)
        struct = field_of(struct, name)
    return struct


def record_field(record: Value, name: Name, context: Context) -> Value:
    """The row of ``FOR r IN SELECT ...`` is no struct: ``r.total`` is that column, unchanged."""
    columns = [column_in([shape.fields], name, context) for shape in record.shapes]
    if not any(columns) and any(shape.fields.origins() for shape in record.shapes):
        context.doubt(name.text, "the record is not known to have this field")
    return merge([*(column.value for column in columns if column), Value(record.shared)])


def record_columns(record: Value, label: str) -> list[Item]:
    """``r.*``. It may have held several rows, which go together by position."""
    if not record.shapes:
        return [Rest(label, shared=record.origins)]
    first = record.shapes[0].fields.items
    alike = [shape.fields.items for shape in record.shapes if len(shape.fields.items) == len(first)]
    return [
        Column(item.name, merge([*(each[at].value for each in alike), Value(record.shared)]))
        if isinstance(item, Column)
        else item.through(Step.IDENTITY, record.shared)
        for at, item in enumerate(first)
    ]


def fields_of(struct: Value, label: str) -> list[Item]:
    """``s.*``."""
    if not struct.shapes:
        return [Rest(label, shared=struct.through(Step.TRANSFORMATION).origins)]
    first = struct.shapes[0]
    step = CHAINED[Step.TRANSFORMATION][first.step]
    shared = Value(struct.shared).through(Step.TRANSFORMATION).origins
    return [
        Column(item.name, field_of(struct, item.name))
        if isinstance(item, Column) and item.name
        else item.through(step, shared)
        for item in first.fields.items
    ]


def _field(fields: Relation, name: Name, first: Relation) -> Value:
    if type(fields) is OrderedFields and not (fields.rests or first.rests) and len(fields.items) == len(first.items):
        for column in first.known(name.key):
            return fields.items[first.items.index(column)].value
    if columns := fields.known(name.key):
        return columns[0].value
    if rests := fields.possible(name.key):
        return rests[0].column(name).value if len(rests) == 1 else merge([rest.value for rest in rests])
    position = _position(name, first)
    if position is not None and 0 <= position < len(fields.items):
        return fields.items[position].value
    # JSON keys keep their case where column names do not.
    alike = [column.value for column in fields.columns if column.name and column.name.key.lower() == name.key.lower()]
    unnamed = [column.value for column in fields.columns if not column.name]
    return merge(alike or unnamed)


def _position(name: Name, first: Relation) -> int | None:
    """The structs of a UNION take the first one's names. Unnamed fields are numbered: ``f1``, ``col1``, ``.1``."""
    if columns := first.known(name.key):
        return first.items.index(columns[0])
    numbered = re.fullmatch(_NUMBERED_FIELD, name.text)
    return int(numbered[1]) - 1 if numbered else None
