"""Turns the datasets of a run into steps, with a gap wherever its column lineage cannot be the whole story."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from airflow_ol_ext.graph._flows import (
    AGGREGATION,
    LOST,
    MAY_BE_KEPT,
    NOT_SAID,
    READ,
    RETURNED,
    TABLE_LEVEL,
    TABLE_LEVEL_INFLUENCE,
    UNKNOWN,
)
from airflow_ol_ext.graph._loading import sql_words
from airflow_ol_ext.graph._loading.catalog import Catalog
from airflow_ol_ext.graph._loading.datasets import Dataset
from airflow_ol_ext.graph._loading.plain import Name
from airflow_ol_ext.graph._loading.records import Record, Shape
from airflow_ol_ext.graph._model import DECLARED, FILLING, NO_ACCESS, UNDONE, Access, Job, Link, Run, Step, Table, Wire

_CLEARING = ("CREATE", "OVERWRITE", "TRUNCATE", "DROP", "RENAME")
_LAST = sys.maxsize


class Traits(NamedTuple):
    """What, beside its datasets, decides a run's steps."""

    has_steps: bool
    is_in_order: bool
    is_python: bool
    says_all: bool
    """An output with no input then comes from literals."""
    doubt: str
    """Why, for the steps that are in doubt."""
    in_doubt: frozenset[int | None]
    """The steps whose edges are not all known. None stands for all."""
    writes: tuple[tuple[str, bool], ...]
    """For each output, where only its SQL tells: what is done to it, and whether that leaves no earlier row."""
    aggregates: int
    undone: tuple[tuple[Name, tuple[str, ...]], ...]
    returning: tuple[frozenset[str], ...]
    """For each output of a Python task, the words of what its writes hand back."""


def traits_of(record: Record) -> Traits:
    task, outputs = record.task, record.shape.outputs
    sql = "" if task.has_steps or task.is_python else "\n".join(record.sql)
    in_doubt = frozenset(each.step for each in task.unseen if each.scope in ("step", "datasets", "not said"))
    if None in in_doubt and task.is_python and task.has_steps and not task.problems and _only_fetches(record.shape):
        in_doubt -= {None}
    aggregates = LOST
    if not task.has_steps and any(wire.flow.subtype == AGGREGATION for each in outputs for wire in each.usage.wires):
        aggregates = MAY_BE_KEPT if sql_words.may_keep_values(sql) else LOST if sql else NOT_SAID
    says_all = bool(record.sql or record.state == DECLARED) and not task.is_python
    names = [dataset.name[1] for side in record.shape for dataset in side]
    writes = tuple(_guessed_write(output, sql, names, task.is_stream) for output in outputs)
    doubt = "extraction_error" if task.problems else "python" if task.is_python else "no_column_lineage"
    sent = "\n".join(record.sql) if task.is_python and task.has_steps else ""
    returning = tuple([sql_words.returning(sent, output.name[1]) for output in outputs]) if sent else ()
    how = task.has_steps, task.is_in_order, task.is_python, says_all
    return Traits(*how, doubt, in_doubt, writes, aggregates, task.undone, returning)


def _only_fetches(shape: Shape) -> bool:
    """Whether each output with no edges is filled from fetched columns, all of which are known."""
    unwired = {write.step for each in shape.outputs if not each.usage.wires for write in each.usage.accesses or ()}
    reads = [read for each in shape.inputs for read in each.usage.accesses or [Access(unknown=True)]]
    return bool(reads) and not any(read.unknown or (read.step in unwired and not read.returned) for read in reads)


def _guessed_write(output: Dataset, sql: str, names: list[str], is_stream: bool) -> tuple[str, bool]:
    change, does = output.usage.lifecycle, sql_words.what_is_done(sql, output.name[1])
    if change == "DROP":
        does = "drop"
    elif change in ("ALTER", "TRUNCATE") and not (output.usage.wires or sql):
        does = change.lower()
    elif output.usage.columns and does != "update":
        does = "insert"
    emptying = sql_words.how_it_is_emptied(sql, output.name[1], names) if sql else ""
    if (change in ("CREATE", "RENAME") or emptying == "create") and does == "insert":
        does = "create"
    return does, bool(emptying) or (change in _CLEARING and not is_stream and not sql_words.replaces_only_a_part(sql))


def steps_of(shape: Shape, traits: Traits, job: Job, runs: list[Run], catalog: Catalog) -> list[Step]:
    steps: list[Step] = []

    def add(reads: dict[Table, Access], target: Table | None = None, write: Access = NO_ACCESS) -> Step:
        steps.append(Step(job, runs, steps, reads, target, write, aggregates=traits.aggregates))
        steps[-1].is_in_order = traits.is_in_order
        return steps[-1]

    by_number, undescribed = _reads(shape, traits, catalog)
    for output, (does, clears) in zip(shape.outputs, traits.writes, strict=True):
        usage, target = output.usage, catalog.table(output.name)
        guessed = Access(does=does, columns=usage.columns, unknown=not usage.columns, clears="rows" * clears)
        described = usage.accesses if traits.has_steps else None
        own = [add(dict(by_number.get(each.step, {})), target, each) for each in described or ()]
        for step in own:
            step.is_exact = True
        _share_wires(output, own or [add({}, target, guessed)], catalog)
        if not own:
            steps[-1].is_in_order = False
        if output.previous and not own:
            undescribed[catalog.table(output.previous)] = None
            add({}, catalog.table(output.previous), Access(does="drop", clears="rows"))
    writing = {step.write.step for step in steps if step.is_exact}
    for position, reads in by_number.items():
        if position not in writing:
            add(reads, write=Access(position)).is_exact = True
        for table in (table for table, read in reads.items() if read.does == "drop"):
            add({}, table, Access(position, does="drop", clears="rows")).is_exact = True
    mapped = {source for step in steps for source in step.sources}
    if traits.is_python:
        for position, table, read in [*_declared_fetches(steps, mapped), *_handed_back(steps, shape, traits, catalog)]:
            add({table: read}, write=Access(position)).is_exact = True
    unmapped = [table for table in undescribed if table not in mapped]
    if not any(step.fills or step.write.does == "delete" for step in steps) and unmapped:
        add(dict.fromkeys(unmapped, Access(unknown=True)))
    _add_links(steps, shape, traits, undescribed, unmapped, catalog)
    for name, named in traits.undone:
        add({}, catalog.table(name), Access(does=UNDONE, named=named)).is_exact = True
    return steps


def _declared_fetches(steps: list[Step], mapped: set[Table | None]) -> Iterator[tuple[int, Table, Access]]:
    """Takes out a read that shares its step with a write and has no edge: its values may reach any other write too."""
    for step in (step for step in steps if step.target):
        for table in [table for table, read in step.reads.items() if read.returned and table not in mapped]:
            yield step.write.step, table, step.reads.pop(table)


def _handed_back(
    steps: list[Step], shape: Shape, traits: Traits, catalog: Catalog
) -> Iterator[tuple[int, Table, Access]]:
    """RETURNING gives the rows as they were just before the write, or just after it."""
    for output, words in zip(shape.outputs, traits.returning, strict=False):
        table = catalog.table(output.name)
        names = tuple([each.name for each in table.fields if not words.isdisjoint(("*", each.name.casefold()))])
        for at in (step.write.step for step in steps if names and step.target is table and step.is_exact):
            yield at, table, Access(at + 1, at, returned=names)


def _reads(shape: Shape, traits: Traits, catalog: Catalog) -> tuple[dict[int, dict[Table, Access]], dict[Table, None]]:
    """What each step reads, and the inputs of which that is not said."""
    by_number: dict[int, dict[Table, Access]] = defaultdict(dict)
    undescribed: dict[Table, None] = {}
    for dataset in shape.inputs:
        table = catalog.table(dataset.name)
        if traits.has_steps and dataset.usage.accesses:
            for read in dataset.usage.accesses:
                known = by_number[read.step].get(table)
                both = _both(known, read) if known else read
                # What went into a temporary table by name does not come out of it through a `*`.
                earlier = by_number[read.since].get(table) if read.since < read.step else None
                by_number[read.step][table] = both._replace(named=both.named + earlier.named) if earlier else both
        else:
            undescribed[table] = None
    return by_number, undescribed


def _both(one: Access, other: Access) -> Access:
    """Several shards are reported under one name, or a step reads a table in two ways."""
    return Access(
        max(one.step, other.step),
        min(one.since, other.since),
        one.does or other.does,
        one.columns + other.columns,
        one.named + other.named,
        one.unknown or other.unknown,
        one.returned + other.returned,
        one.idle and other.idle,
    )


def _share_wires(output: Dataset, steps: list[Step], catalog: Catalog) -> None:
    """An edge goes to each step that writes its column and reads its field. One that fits none is never lost."""
    usage = output.usage
    sources = tuple([catalog.table(name) if name[1] else None for name in output.sources])
    takers = [step for step in steps if step.reads] or [step for step in steps if step.fills] or steps[-1:]
    if len(takers) == 1 and takers[0].write.does != "drop":
        takers[0].wires = usage.wires
    elif len(takers) > 1:
        fitting = [set(_fitting(step, usage.wires, sources)) for step in takers]
        spare = set(usage.wires).difference(*fitting)
        for step, wires in zip(takers, fitting, strict=True):
            step.wires = tuple(wire for wire in usage.wires if wire in wires or wire in spare)
    for step in takers:
        step.sources, step.kept = sources if step.wires else (), usage.kept
        used = range(len(step.sources)) if step.wires is usage.wires else {wire.source for wire in step.wires}
        for position in sorted(used):
            if (source := sources[position]) and source not in step.reads:
                step.reads[source] = Access(_LAST, 0, named=usage.fields[position])
    for step in steps:
        if step.write.renamed and step.target:
            step.reads.setdefault(step.target, Access(step.write.step, step.write.step))


def _fitting(step: Step, wires: tuple[Wire, ...], sources: tuple[Table | None, ...]) -> Iterator[Wire]:
    used = {table: {*read.named, *read.columns} for table, read in step.reads.items()}
    written = {None, *step.write.columns}
    for wire in wires:
        source = sources[wire.source]
        if source in used and wire.field in used[source] and wire.column in written:
            yield wire


def _add_links(
    steps: list[Step], shape: Shape, traits: Traits, inputs: dict[Table, None], unmapped: list[Table], catalog: Catalog
) -> None:
    usages = {catalog.table(output.name): output.usage for output in shape.outputs}
    everything = list({table: None for step in steps for table in step.reads} | inputs)
    mapped = {source for step in steps for source in step.sources}
    # A step that fills a temporary table has its edges in the one that reads that.
    set_aside = {
        read.since for step in steps if step.is_exact for read in step.reads.values() if read.since < read.step < _LAST
    }
    queries = [step for step in steps if not step.target and (step.write.step not in set_aside or returns(step))]
    for step in queries:
        is_sure = traits.in_doubt.isdisjoint((None, step.write.step))
        step.links = [link for table in step.reads for link in _uses(table, step.reads[table], is_sure, mapped)]
    for step in steps:
        if not step.target or not (step.write.does in (*FILLING, "delete") or step.wires):
            continue
        usage = usages[step.target]
        if None in traits.in_doubt:
            _link(step, everything or [None], traits.doubt)
        elif step.is_exact:
            _link_exact(step, traits, queries)
            _link(step, [each for each in unmapped if each is not step.target], "unmapped_input")
        elif usage.is_explicit:
            _link(step, [each for each in unmapped if each is not step.target], "unmapped_input")
        elif not everything:
            _link(step, [] if traits.says_all else [None], "no_inputs")
        elif not step.wires:
            _link(step, everything, "python" if traits.is_python else "no_column_lineage")
        elif not usage.is_typed or any(wire.flow.type == UNKNOWN for wire in step.wires):
            _link(step, everything, "untyped")
        else:
            others = [each for each in unmapped if each is not step.target]
            _link(step, others, "python" if traits.is_python else "unmapped_input")


def returns(step: Step) -> bool:
    return any(read.returned or read.unknown for read in step.reads.values())


def _uses(table: Table, read: Access, is_sure: bool, mapped: set[Table | None]) -> Iterator[Link]:
    """Of a step that writes nothing: a check, a bare SELECT, or a read that a person declared."""
    if read.idle:
        return
    for name in dict.fromkeys((*read.named, *read.columns, *read.returned)):
        yield Link(table, name, RETURNED if name in read.returned else READ, None)
    if not is_sure or (read.unknown and table not in mapped):
        yield Link(table, None, TABLE_LEVEL, "no_outputs")
    elif not (read.named or read.columns or read.unknown):
        yield Link(table, None, READ, "rows_only")


def _link_exact(step: Step, traits: Traits, queries: list[Step]) -> None:
    wired = {step.sources[wire.source] for wire in step.wires}
    for table, read in step.reads.items():
        if step.write.step in traits.in_doubt:
            step.links.append(Link(table, None, TABLE_LEVEL, traits.doubt))
        elif table not in wired and (read.unknown or read.columns or read.returned):
            step.links.append(Link(table, None, TABLE_LEVEL, "no_column_lineage"))
        elif table not in wired and table is not step.target and not read.idle:
            step.links.append(Link(table, None, TABLE_LEVEL_INFLUENCE, "rows_only"))
        elif table.is_file and read.unknown:  # A load by position names the file's fields after the table's columns.
            used = {name.casefold() for name in (*read.named, *read.columns)}
            others = (each.name for each in table.fields if each.name.casefold() not in used)
            step.links += [Link(table, name, TABLE_LEVEL, "no_column_lineage") for name in others]
    if not step.fills or (step.reads and not traits.is_python):
        return
    # What a task has fetched, it may write back.
    reason = "python" if traits.is_python else "no_column_lineage"
    has_source = step.reads.keys() - {step.target} or any(wire.column for wire in step.wires)
    for query in (each for each in queries if not traits.says_all or each.write.step < step.write.step):
        links = [each for each in query.links if each.gap != "rows_only" or each.source is not step.target]
        for table in dict.fromkeys(link.source for link in links if link.source):
            seen = Access(query.reads[table].step, query.reads[table].since)
            step.reads[table] = _both(step.reads.get(table, Access(step.write.step, _LAST)), seen)
        for link in links:
            flow = TABLE_LEVEL_INFLUENCE if link.flow == READ else TABLE_LEVEL
            step.links.append(link._replace(flow=flow, gap="rows_only" if link.gap == "rows_only" else reason))
    if not (has_source or traits.says_all or any(link.flow == TABLE_LEVEL for link in step.links)):
        step.links.append(Link(None, None, TABLE_LEVEL, "no_inputs"))


def _link(step: Step, sources: Sequence[Table | None], reason: str) -> None:
    for source in sources:
        step.links.append(Link(source, None, TABLE_LEVEL, reason))
        if source:
            step.reads[source] = step.reads.get(source, Access())._replace(step=_LAST, since=0, unknown=True)
