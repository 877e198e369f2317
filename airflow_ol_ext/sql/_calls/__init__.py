"""Lineage from a record of the SQL that a program sent, which says less than a script does.

It does not show where one database session ended and the next began, and a text that was sent again is only counted.
The catalog settles what it can. A statement that is still in doubt keeps the tables that are certain, and no edge.
A table that the calls make for their own use is traced through, so it matters what it held at each moment.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace

from sqlglot import exp

from airflow_ol_ext.sql._calls.record import Name, Piece, Record, Tables
from airflow_ol_ext.sql._catalog import Catalog, Defaults
from airflow_ol_ext.sql._core.session import Key
from airflow_ol_ext.sql._model import Dataset, Lineage, StatementLineage, Unresolved
from airflow_ol_ext.sql._parsing.script import Load, Mention, Script, SearchPath, TableReference, name_parts

_UNKNOWN_ORDER = "is filled in several ways by statements that ran more than once, and their order is not recorded"
_TWO_TABLES = "is both a temporary table of an earlier call and a lasting table"
_FILLED_IN_DOUBT = "was filled by a statement whose sources are not certain"

_SEVERAL_PATHS = "may be in more than one schema: an earlier call chose one, and it is not recorded whether that held"
_NO_SCHEMA = "the schema that the statement ran in is not recorded"


def settle(record: Record, final_catalog: Catalog, defaults: Defaults) -> tuple[Script, Callable[[Lineage], Lineage]]:
    """Decide what ran where, by the database as the last call left it.

    Returns that as a script, and the function that takes the guesses out of its lineage.
    """
    tables = Tables(record, final_catalog, defaults)
    _settle_paths(record.pieces, tables)
    pieces = _with_repeats(record.pieces, tables)
    _mark_doubts(pieces, tables)
    statements = (
        piece.statement._replace(number=number, search_path=piece.path) for number, piece in enumerate(pieces)
    )
    script = Script(tuple(statements), record.dialect)
    return script, lambda lineage: _leave_out_guesses(lineage, pieces, tables)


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
    return Piece(
        deepcopy(piece.statement)._replace(may_not_hold=True), piece.call._replace(times=0), piece.paths, piece.doubt
    )


def _mark_doubts(pieces: Sequence[Piece], tables: Tables) -> None:
    passing = _passing_tables(pieces, tables)
    reasons = {key: _UNKNOWN_ORDER for key in passing if _order_matters(key, pieces, tables)}
    made_in: dict[Key, Piece] = {}
    for piece in pieces:
        made_in |= {tables.key(name, piece): piece for name in tables.temporary_in(piece)}
        for name in piece.names:
            table = tables.address(name, piece.path)
            maker = made_in.get(table.key, piece).call
            # Without a catalog, another client's use of the name is the only sign of a lasting table.
            may_last = table.known or (maker.client != piece.call.client and not tables.catalog_answered)
            is_shadowed = len(name) == 1 and maker is not piece.call and may_last
            if reason := _TWO_TABLES if is_shadowed else reasons.get(table.key):
                piece.doubt = piece.doubt or (name[-1].text, reason)
        if piece.doubt:
            reasons = dict.fromkeys(_written_by(piece, tables) & passing, _FILLED_IN_DOUBT) | reasons


def _leave_out_guesses(lineage: Lineage, pieces: Sequence[Piece], tables: Tables) -> Lineage:
    passing = _passing_tables(pieces, tables)
    statements, unresolved = list(lineage.statements), list(lineage.unresolved)
    for position, found in enumerate(statements):
        piece = pieces[found.index]
        if piece.doubt:
            statements[position] = _only_the_certain(found, piece, passing, tables)
            unresolved.append(Unresolved(found.index, found.line, *piece.doubt))
    return replace(lineage, statements=tuple(statements), unresolved=tuple(sorted(unresolved)))


def _only_the_certain(found: StatementLineage, piece: Piece, passing: set[Key], tables: Tables) -> StatementLineage:
    placed = [tables.address(name, piece.path) for name in piece.names if not _why_unplaced(name, piece, tables)]
    certain = {table.parts for table in placed if table.key not in passing}

    def is_certain(dataset: Dataset) -> bool:
        return dataset.kind == "location" or dataset.parts in certain

    outputs = [output for output in found.outputs if is_certain(output.dataset)]
    return replace(
        found,
        inputs=tuple(filter(is_certain, found.inputs)),
        outputs=tuple(replace(each, columns=(), complete=False, clears=None, unknown_columns=True) for each in outputs),
        edges=(),
        named=tuple(entry for entry in found.named if is_certain(entry[0])),
        also_named=tuple(filter(is_certain, found.also_named)),
        read_since=tuple(entry for entry in found.read_since if is_certain(entry[0])),
    )


def _passing_tables(pieces: Sequence[Piece], tables: Tables) -> set[Key]:
    made: set[Key] = set()
    passing: set[Key] = set()
    for piece in pieces:
        passing |= made & {tables.key(name, piece) for name in tables.removed_by(piece)}
        passing |= {tables.key(name, piece) for name in tables.temporary_in(piece)}
        made |= {tables.key(name, piece) for name in tables.made_by(piece)}
    return passing


def _order_matters(table: Key, pieces: Sequence[Piece], tables: Tables) -> bool:
    # A DROP that came again changes nothing unless a CREATE came again too.
    users = [piece for piece in pieces if table in tables.used_by(piece) and not piece.only_drops]
    if not all(piece.call.is_in_order for piece in users):
        return True
    if all(piece.call.times == 1 for piece in users):
        return False
    fillers = {piece.statement.text for piece in users if table in _written_by(piece, tables) and _has_source(piece)}
    return len(fillers) > 1 and not _is_plain_loop(table, users, tables)


def _is_plain_loop(table: Key, users: Sequence[Piece], tables: Tables) -> bool:
    """Whether every round made the table once, filled it, and only then read it, all with the same statements."""
    runs: Counter[str] = Counter()
    for piece in users:
        runs[piece.statement.text] += piece.call.times
    one_round = {piece.statement.text: piece for piece in users}.values()
    writes = [table in _written_by(piece, tables) for piece in one_round]
    creates = sum(table in [tables.key(name, piece) for name in tables.made_by(piece)] for piece in one_round)
    return len(set(runs.values())) == 1 and creates == 1 and writes == sorted(writes, reverse=True)


def _has_source(piece: Piece) -> bool:
    loads = (action for action in piece.statement.actions if isinstance(action, Load))
    return len(piece.names) > 1 or any(load.locations for load in loads)


def _written_by(piece: Piece, tables: Tables) -> set[Key]:
    """Where its target is not plain, as in a swap or a multi-table INSERT, any of its tables may be."""
    names = tables.made_by(piece)
    for action in piece.statement.actions:
        if isinstance(action, exp.Query | exp.Create | Mention):
            continue
        target = action.target if isinstance(action, Load) else getattr(action, "this", None)
        target = target.this if isinstance(target, exp.Schema) else target
        if isinstance(target, exp.Table) and name_parts(target) in piece.names:
            names.append(name_parts(target))
        elif not isinstance(target, exp.Directory):
            names += piece.names
    return {tables.key(name, piece) for name in names}


def _settle_paths(pieces: Sequence[Piece], tables: Tables) -> None:
    """Narrow each piece's paths, and note a doubt where they still disagree.

    Only statements that succeeded are recorded, so one ran under a path in which its tables exist.
    """
    last_path: dict[int, SearchPath] = {}
    for piece in pieces:
        if len(piece.paths) > 1:
            possible = _possible_paths(piece, tables)
            # Where nothing tells them apart, a table that was just made must be found again.
            piece.paths = sorted(possible, key=lambda path: path != last_path.get(piece.call.client))
        last_path[piece.call.client] = piece.path
        for name in piece.names:
            if reason := _why_unplaced(name, piece, tables):
                piece.doubt = str(TableReference(name)), reason


def _why_unplaced(name: Name, piece: Piece, tables: Tables) -> str | None:
    if tables.is_passing(name):
        return None
    if len({tables.address(name, path).key for path in piece.paths}) > 1:
        return _SEVERAL_PATHS
    if len(name) == 1 and not (piece.call.knows_schema or piece.statement.search_path.schemas):
        return _NO_SCHEMA
    return None


def _possible_paths(piece: Piece, tables: Tables) -> list[SearchPath]:
    possible = piece.paths
    for name in piece.names:
        having_it = [path for path in piece.paths if tables.address(name, path).known]
        if having_it and not tables.is_gone(name):
            possible = [path for path in possible if path in having_it]
    return possible or piece.paths
