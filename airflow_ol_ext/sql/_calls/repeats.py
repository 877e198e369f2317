"""Putting back the repeats whose place can be known, from when a table must have existed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import deepcopy

from airflow_ol_ext.sql._calls.record import Piece, Tables
from airflow_ol_ext.sql._core.addresses import Key


def with_repeats(pieces: Sequence[Piece], tables: Tables) -> list[Piece]:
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
