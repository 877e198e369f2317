"""Lineage from a record of the SQL that a program sent, which says less than a script does.

It does not show where one database session ended and the next began, and a text that was sent again is only counted.
The catalog settles what it can. A statement that is still in doubt keeps the tables that are certain, and no edge.
"""

from __future__ import annotations

from collections.abc import Callable

from airflow_ol_ext.sql._calls.doubts import leave_out_guesses, mark_doubts, settle_paths
from airflow_ol_ext.sql._calls.record import Record, Tables
from airflow_ol_ext.sql._calls.repeats import with_repeats
from airflow_ol_ext.sql._catalog import Catalog, Defaults
from airflow_ol_ext.sql._model import Lineage
from airflow_ol_ext.sql._parsing import Script


def settle(record: Record, final_catalog: Catalog, defaults: Defaults) -> tuple[Script, Callable[[Lineage], Lineage]]:
    """Decide what ran where, by the database as the last call left it.

    Returns that as a script, and the function that takes the guesses out of its lineage.
    """
    tables = Tables(record, final_catalog, defaults)
    settle_paths(record.pieces, tables)
    pieces = with_repeats(record.pieces, tables)
    mark_doubts(pieces, tables)
    statements = (
        piece.statement._replace(number=number, search_path=piece.path) for number, piece in enumerate(pieces)
    )
    script = Script(tuple(statements), record.dialect)
    return script, lambda lineage: leave_out_guesses(lineage, pieces, tables)
