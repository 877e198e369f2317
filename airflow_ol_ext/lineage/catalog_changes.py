"""A catalog that is asked after a script ran shows the tables as the script left them, and not as it found them.

In ``CREATE TABLE copy AS SELECT * FROM t; ALTER TABLE t ADD z INT``, it would put ``z`` into the copy. And after
``DROP TABLE t``, the search path leads to another ``t`` than the one that was dropped.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from airflow_ol_ext.databases.snapshot import CatalogTable, Snapshot, TablePath
from airflow_ol_ext.lineage.sql_edges import makes_anew
from airflow_ol_ext.lineage.sql_text import keywords_in
from airflow_ol_ext.sql import Dataset, Lineage, Output, StatementLineage, Unresolved
from airflow_ol_ext.sql._parsing.script import Script
from airflow_ol_ext.sql._statements.lifetimes import ShortName, short_names_changed

_MAY_MOVE_COLUMNS = re.compile(
    r"\b(?:drop|rename|change|replace) (?!(?:check|constraint|default|foreign|index|not|partition|primary)\b)"
    r"|\b(?:first|after|swap)\b"
)


def as_the_script_found_it(
    script: Script, now: Snapshot, resolve: Callable[[Snapshot], Lineage], *, ran_to_its_end: bool
) -> Lineage:
    tables = dict(now.tables)
    unplaced: dict[Dataset, list[TablePath]] = {}
    for name in short_names_changed(script):
        paths = [path for parts in name.candidates for path in now.database.paths(parts)]
        if len(paths) > 1 and name.is_removed:
            possible = _where_it_was(name, paths, now, is_sure=ran_to_its_end and not name.conditional)
            tables.setdefault(possible[0], now.table_at(possible[0]) or CatalogTable(possible[0], ()))
            unplaced |= {Dataset(possible[0].parts): possible} if len(possible) > 1 else {}
        elif ran_to_its_end and (made := now.table_at(paths[0])) and any(map(now.table_at, paths[1:])):
            tables.pop(made.path, None)  # Until it was made, its name stood for the one further on.
    lineage = resolve(Snapshot(now.database, tables.values(), now.routines) if tables != now.tables else now)
    if outdated := dict(_outdated_tables(lineage, now, ran_to_its_end)):
        lineage = resolve(Snapshot(now.database, (tables | outdated).values(), now.routines))
    return _without(unplaced, lineage) if unplaced else lineage


def _where_it_was(name: ShortName, paths: list[TablePath], now: Snapshot, *, is_sure: bool) -> list[TablePath]:
    """A table that was removed stood before the first one of its name that is still there."""
    gone = next((count for count, path in enumerate(paths) if now.table_at(path)), len(paths))
    possible = paths[: gone if is_sure else gone + 1] or paths[:1]
    if name.is_made_again or now.database.dialect == "snowflake":  # Its DDL looks in the current schema alone.
        return paths[:1]
    return [path for path in possible if now.table_at(path._replace(table=name.renamed_to))] or possible


def _without(unplaced: Mapping[Dataset, list[TablePath]], lineage: Lineage) -> Lineage:
    statements, unresolved = [], list(lineage.unresolved)
    for found in lineage.statements:
        for table in unplaced.keys() & {*found.inputs, *(output.dataset for output in found.outputs)}:
            names = " or ".join(".".join(path.parts) for path in unplaced[table])
            message = f"is {names}: which of them the task removed cannot be told afterwards"
            unresolved.append(Unresolved(found.index, found.line, table.parts[-1], message))
        inputs = tuple(table for table in found.inputs if table not in unplaced)
        outputs = tuple(output for output in found.outputs if output.dataset not in unplaced)
        edges = tuple(edge for edge in found.edges if edge.source not in unplaced and edge.target not in unplaced)
        also_named = tuple(table for table in found.also_named if table not in unplaced)
        statements.append(replace(found, inputs=inputs, outputs=outputs, edges=edges, also_named=also_named))
    return replace(lineage, statements=tuple(statements), unresolved=tuple(sorted(unresolved)))


def _outdated_tables(lineage: Lineage, now: Snapshot, ran_to_its_end: bool) -> Iterator[tuple[TablePath, CatalogTable]]:
    """Those that the script used and then changed. Their columns are unknown, unless it only renamed them."""
    changes, used_then_changed = _changes(lineage, now.database.dialect)
    self_fed = _self_fed_columns(lineage) if used_then_changed and not lineage.unresolved else {}
    for table in used_then_changed:
        known, first, last = now.table(table.parts), changes[table][0], changes[table][-1]
        columns = known.as_known().columns if known else None
        # As in CREATE OR REPLACE TABLE t AS SELECT DISTINCT * FROM t.
        if last.complete and last.columns == columns and self_fed.get(table) == set(last.columns):
            continue
        path = known.path if known else now.database.paths(table.parts)[0]
        is_only_renamed = ran_to_its_end and first.previous == table and changes[first.dataset][-1] is first
        moved = now.table(first.dataset.parts) if is_only_renamed else None
        yield path, moved._replace(path=path) if moved else _without_columns(path, known, first)


def _without_columns(path: TablePath, now: CatalogTable | None, change: Output) -> CatalogTable:
    """A table that was only altered had its triggers before too."""
    return CatalogTable(path, (), triggers=now.triggers if now and change.lifecycle == "ALTER" else ())


def _changes(lineage: Lineage, dialect: str | None) -> tuple[dict[Dataset, list[Output]], set[Dataset]]:
    changes: dict[Dataset, list[Output]] = defaultdict(list)
    used: set[Dataset] = set()
    used_then_changed: set[Dataset] = set()
    # A table that was renamed to a temporary name, which is no output, may be read after its successor is made.
    sets_aside = any(statement.kind == "alter" and not statement.outputs for statement in lineage.statements)
    read_later = set(lineage.inputs if sets_aside else ())
    for statement in lineage.statements:
        used.update(statement.inputs)
        for output in statement.outputs:
            is_replaced = output.lifecycle == "DROP" or makes_anew(statement, output)
            if not (is_replaced or _alters_columns(statement, output, dialect)):
                used.update([output.dataset] if output.columns else [])
                continue
            for table in filter(None, [output.previous, output.dataset]):
                changes[table].append(output)
                if table in used or (is_replaced and table in read_later):
                    used_then_changed.add(table)
    return changes, used_then_changed


def _self_fed_columns(lineage: Lineage) -> dict[Dataset, set[str]]:
    columns = defaultdict(set)
    for edge in lineage.edges:
        if edge.type == "DIRECT" and edge.column == edge.field and edge.target == edge.source:
            columns[edge.source].add(edge.field)
    return columns


def _alters_columns(statement: StatementLineage, output: Output, dialect: str | None) -> bool:
    """A new key, owner or partition changes none."""
    if output.lifecycle != "ALTER":
        return False
    return bool(output.declared_types or _MAY_MOVE_COLUMNS.search(keywords_in(statement.text, dialect)))
