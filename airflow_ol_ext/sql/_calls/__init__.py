"""Lineage from a record of the SQL that a program sent, which says less than a script does.

It does not show where one database session ended and the next began, and a text that was sent again is only counted.
The catalog settles what it can. A statement that is still in doubt keeps the tables that are certain, and no edge.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy

from airflow_ol_ext.sql._calls.doubts import leave_out_guesses, mark_doubts, settle_paths
from airflow_ol_ext.sql._calls.record import Piece, Record, Tables
from airflow_ol_ext.sql._catalog import Catalog, Defaults
from airflow_ol_ext.sql._core.session import Key
from airflow_ol_ext.sql._model import Lineage
from airflow_ol_ext.sql._parsing.script import Script


def settle(record: Record, final_catalog: Catalog, defaults: Defaults) -> tuple[Script, Callable[[Lineage], Lineage]]:
    """Decide what ran where, by the database as the last call left it.

    Returns that as a script, and the function that takes the guesses out of its lineage.
    """
    tables = Tables(record, final_catalog, defaults)
    settle_paths(record.pieces, tables)
    pieces = _with_repeats(record.pieces, tables)
    mark_doubts(pieces, tables)
    statements = (
        piece.statement._replace(number=number, search_path=piece.path) for number, piece in enumerate(pieces)
    )
    script = Script(tuple(statements), record.dialect)
    return script, lambda lineage: leave_out_guesses(lineage, pieces, tables)


def _with_repeats(pieces: Sequence[Piece], tables: Tables) -> list[Piece]:
    """Putting back the repeats whose place can be known, from when a table must have existed."""
    return _with_last_repeats(list(_with_creates_again(pieces, tables)), tables)


def _with_creates_again(pieces: Sequence[Piece], tables: Tables) -> Iterator[Piece]:
    """A table that is used after its DROP was made again, by a CREATE that was only counted."""
    creators: dict[Key, Piece] = {}
    dropped: set[Key] = set()
    for piece in pieces:
        made = {tables.key(name, piece) for name in tables.made_by(piece)}
        used = set() if piece.only_drops else tables.used_by(piece)
        for table in sorted((used - made) & dropped & creators.keys()):
            yield _again(creators[table])
        dropped = (dropped - used) | {tables.key(name, piece) for name in tables.removed_by(piece)}
        if piece.call.times > 1:
            creators |= dict.fromkeys(made, piece)
        yield piece


def _with_last_repeats(pieces: Sequence[Piece], tables: Tables) -> list[Piece]:
    """In ``DROP TABLE IF EXISTS w; CREATE TABLE w ...; DROP TABLE IF EXISTS w`` the last is recorded as the first.

    If ``w`` is then not in the catalog, the DROP came again at the end. The same goes for a CREATE, the other way.
    """
    temporary = {tables.key(name, piece) for piece in pieces for name in tables.temporary_in(piece)}
    to_repeat: dict[Key, Piece] = {}
    leads_to_the_end: dict[Key, Piece] = {}
    for piece in pieces:
        for names, makes in ((tables.removed_by(piece), False), (tables.made_by(piece), True)):
            for name in names:
                table = tables.address(name, piece.path)
                exists = bool(table.known) or not tables.catalog_answered
                if makes != exists and table.key in leads_to_the_end:
                    to_repeat[table.key] = leads_to_the_end[table.key]
                elif makes == exists:
                    to_repeat.pop(table.key, None)
                    if piece.call.times > 1 and table.key not in temporary:
                        leads_to_the_end[table.key] = piece
    return [*pieces, *map(_again, dict.fromkeys(to_repeat.values()))]


def _again(piece: Piece) -> Piece:
    # It has been counted already. It is copied because the engine tells actions apart by their identity.
    return Piece(deepcopy(piece.statement), piece.call._replace(times=0), piece.paths, piece.doubt)
