"""Parse, then resolve."""

from collections.abc import Iterable, Mapping, Sequence

from airflow_ol_ext.sql._catalog import MappingCatalog, known_tables
from airflow_ol_ext.sql._model import Lineage
from airflow_ol_ext.sql._parsing.parse import dialect_name, parse
from airflow_ol_ext.sql._parsing.room import with_room
from airflow_ol_ext.sql._quirks import quirks_of
from airflow_ol_ext.sql._resolve import resolve


def analyze(
    sql: str | Sequence[str], dialect: str | None = None, schema: Mapping[str, Iterable[str]] | None = None
) -> Lineage:
    """The tables that ``sql`` reads and writes, and where each written column comes from.

    ``sql`` is a script, or a list of scripts that run one after another. ``dialect`` is one of sqlglot's names.
    ``schema`` maps dotted table names to their columns in order, for some tables or all.

    No SQL makes it raise: what cannot be read is in ``errors``, and what would be a guess in ``unresolved``.
    An unknown dialect is a ``ValueError``, and a schema of the wrong shape a ``TypeError``.

    >>> edge, = analyze("CREATE TABLE totals AS SELECT SUM(price) AS total FROM orders").edges
    >>> edge.source.name, edge.field, edge.subtype, edge.target.name, edge.column
    ('orders', 'price', 'AGGREGATION', 'totals', 'total')
    """
    catalog = MappingCatalog(known_tables(schema), quirks_of(dialect_name(dialect)).tables) if schema else None
    return with_room(_analyze, sql if isinstance(sql, str) else list(sql), dialect, catalog)


def _analyze(sql: str | Sequence[str], dialect: str | None, catalog: MappingCatalog | None) -> Lineage:
    return resolve(parse(sql, dialect), catalog)
