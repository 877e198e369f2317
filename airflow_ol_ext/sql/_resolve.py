"""From a parsed script to its lineage."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from airflow_ol_ext.sql._catalog import Catalog, Defaults, Definition, KnownTable
from airflow_ol_ext.sql._core.session import Session
from airflow_ol_ext.sql._model import Lineage, StatementLineage, Wanted
from airflow_ol_ext.sql._parsing.script import Script, SearchPath, Statement, TableReference
from airflow_ol_ext.sql._parsing.trees.grammar import quiet_sqlglot
from airflow_ol_ext.sql._quirks import Quirks
from airflow_ol_ext.sql._report import Report
from airflow_ol_ext.sql._timeline import follow


def resolve(
    script: Script,
    catalog: Catalog | None = None,
    defaults: Defaults | None = None,
    *,
    only_running: bool = False,
    guess_targets: bool = True,
) -> Lineage:
    """A statement that cannot be resolved is an error in the result, and costs nothing else.

    ``only_running`` leaves out the bodies of the procedures that the script defines. With ``guess_targets``,
    ``INSERT INTO t SELECT a FROM s`` is taken to write ``t.a`` where the columns of ``t`` are not known.
    """
    parts: list[Lineage] = []
    first = Session(script.dialect, catalog, defaults or Defaults(), script.resembles)
    for at, timeline in enumerate(_timelines([each for each in script.statements if each.runs or not only_running])):
        session = Session(script.dialect, catalog, defaults or Defaults(), script.resembles) if at else first
        session.guesses_targets, session.is_in_memory, session.library = (
            guess_targets,
            script.is_in_memory,
            first.library,
        )
        found = [
            (each, origin.number) for origin, report in _followed(timeline, session) for each in report.with_inner()
        ]
        statements = _without_own_tables([report.lineage(origin) for report, origin in found])
        unresolved = tuple(entry for report, _ in found for entry in report.unresolved())
        parts.append(Lineage(statements, unresolved, tuple(error for report, _ in found for error in report.errors())))
    return replace(interleaved(parts), wanted=tuple(spelt(first.library.wanted, first.quirks)))


def _without_own_tables(statements: list[StatementLineage]) -> tuple[StatementLineage, ...]:
    """A table that the script writes does not become its input for a GRANT or an ANALYZE."""
    written = {output.dataset for each in statements for output in each.outputs}
    for at, each in enumerate(statements):
        if idle := written.intersection(each.also_named).difference(table for table, _ in each.named):
            statements[at] = replace(each, also_named=tuple(table for table in each.also_named if table not in idle))
    return tuple(statements)


def spelt(references: Iterable[TableReference], quirks: Quirks) -> list[Wanted]:
    return [Wanted(tuple(quirks.tables.spell(*part) for part in each.parts), each.is_routine) for each in references]


def interleaved(parts: Sequence[Lineage]) -> Lineage:
    """Parts of one script, in its order. Each has numbered in its own way the statements that others set off."""
    if any(each.index != each.origin for part in parts for each in part.statements):
        places = sorted((each.origin, each.index, at) for at, part in enumerate(parts) for each in part.statements)
        numbers: list[dict[int, int]] = [{} for _ in parts]
        for number, (_, index, at) in enumerate(places):
            numbers[at][index] = number
        parts = list(map(_renumbered, parts, numbers))
    return Lineage(
        tuple(sorted((each for part in parts for each in part.statements), key=lambda statement: statement.index)),
        tuple(sorted(each for part in parts for each in part.unresolved)),
        tuple(sorted(each for part in parts for each in part.errors)),
        tuple(dict.fromkeys(each for part in parts for each in part.wanted)),
    )


def _renumbered(lineage: Lineage, numbers: dict[int, int]) -> Lineage:
    known = sorted(numbers)
    statements = tuple(
        replace(
            each,
            index=numbers[each.index],
            edges=tuple(edge._replace(statement=numbers[each.index]) for edge in each.edges),
            read_since=tuple((table, numbers[known[bisect_left(known, at)]]) for table, at in each.read_since),
        )
        for each in lineage.statements
    )
    unresolved = tuple(replace(each, statement=numbers[each.statement]) for each in lineage.unresolved)
    errors = tuple(replace(each, statement=numbers[each.statement]) for each in lineage.errors)
    return Lineage(statements, unresolved, errors, lineage.wanted)


class Changes(NamedTuple):
    """What a script leaves behind."""

    tables: list[KnownTable]
    """Those that it made or met. One whose columns are not all known has none."""
    removed: list[tuple[str, ...]]
    routines: list[Definition]
    types: dict[tuple[tuple[str, ...], str], str]
    """Those that it declared, by table and column."""


def changes_made(script: Script, catalog: Catalog | None, defaults: Defaults) -> Changes:
    session = Session(script.dialect, catalog, defaults, script.resembles)
    reports = _followed([statement for statement in script.statements if statement.runs], session)
    outputs = [output for _, report in reports for each in report.with_inner() for output in each.lineage(0).outputs]
    tables = [store.as_known() for store in session.lasting()]
    for target, definition in session.synonyms.values():
        columns = session.table(target, SearchPath()).as_known().columns
        tables.append(KnownTable(definition.parts, columns, definition=definition))
    return Changes(
        tables,
        list(session.removed.values()),
        [
            session.definition(session.address(define.name, path, new=True).parts, "routine", define.text, path)
            for named in session.library.own.values()
            for define, path in named
        ],
        {(output.dataset.parts, column): kind for output in outputs for column, kind in output.declared_types},
    )


def _followed(timeline: Sequence[Statement], session: Session) -> list[tuple[Statement, Report]]:
    with quiet_sqlglot():
        return list(zip(timeline, follow(timeline, session), strict=True))


def _timelines(statements: Sequence[Statement]) -> Iterator[list[Statement]]:
    """A procedure's body runs at some other time, so what it makes and drops is kept apart from the script's."""
    yield [statement for statement in statements if statement.runs]
    for runs, body in groupby(statements, key=lambda statement: statement.runs):
        if not runs:
            yield list(body)
