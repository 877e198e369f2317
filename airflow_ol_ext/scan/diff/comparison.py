"""From two graphs to their findings, and to all that is downstream of those."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from airflow_ol_ext._garbage import collector_paused
from airflow_ol_ext.graph import ColumnNameError, LineageGraph
from airflow_ol_ext.graph._audit import RAW, Arrival
from airflow_ol_ext.graph._blind_spots import BlindSpot
from airflow_ol_ext.graph._model import Table
from airflow_ol_ext.scan.diff.breaks import Breaks
from airflow_ol_ext.scan.diff.doubts import doubts_in
from airflow_ol_ext.scan.diff.findings import (
    ADDED,
    BREAKING,
    CHANGED,
    EXPOSED,
    KINDS,
    LOST,
    UNCHECKED,
    Diff,
    Finding,
    listed,
)
from airflow_ol_ext.scan.diff.options import DiffOptions
from airflow_ol_ext.scan.diff.pairing import Pairing
from airflow_ol_ext.scan.diff.rebuilds import rebuilds_in
from airflow_ol_ext.scan.diff.side import Side, family_of
from airflow_ol_ext.scan.diff.values import Values


def compare(
    old: LineageGraph, new: LineageGraph, options: DiffOptions | None = None, unread: Mapping[str, bool] | None = None
) -> Diff:
    """``unread`` has the files that differ, and of which neither graph shows anything, as `Revisions` has them."""
    options = options or DiffOptions()
    with collector_paused():
        pairing = Pairing(Side(old), Side(new))
        values, breaks = Values(pairing), Breaks(pairing)
        findings = _beside(
            [*breaks.findings(), *rebuilds_in(pairing)], [*values.findings, *doubts_in(pairing)], pairing
        )
        findings += _exposures(findings, pairing, options)
        spots = [*_unread(unread or {}, pairing.new), *_blind_spots(findings, breaks.diminished(), pairing)]
    findings.sort(key=lambda each: (KINDS.index(each.kind), each.job.name))
    waivers = options.waivers
    return Diff(
        [each._replace(waiver=next((one for one in waivers if one.covers(each)), None)) for each in findings],
        values.edges,
        {spot: next((one for one in waivers if one.covers_spot(spot)), None) for spot in spots},
        pairing.to_dict(),
        [waiver for waiver in waivers if not any([*map(waiver.covers, findings), *map(waiver.covers_spot, spots)])],
        pairing.new.is_scan and not all(each.has_all_columns or each.is_file for each in _tables_of(findings, CHANGED)),
    )


def _beside(breaks: list[Finding], others: list[Finding], pairing: Pairing) -> list[Finding]:
    """A task that fails is not known for that very reason. Unless it was edited, that is all that has changed."""
    failing = {each.job for each in breaks if each.kind == BREAKING}
    as_before = {edit.new.job for edit in pairing.edits if edit.has_same_sql}
    kept = (
        each for each in others if each.job not in (failing if each.kind in (LOST, UNCHECKED) else failing & as_before)
    )
    followed = (
        each._replace(hops=pairing.new.downstream(each.columns)) if each.kind != ADDED else each for each in kept
    )
    return [*breaks, *followed]


def _tables_of(findings: list[Finding], *kinds: str) -> dict[Table, None]:
    return {column.table: None for each in findings if each.kind in kinds for column in (*each.columns, *each.reached)}


def _exposures(findings: list[Finding], pairing: Pairing, options: DiffOptions) -> list[Finding]:
    """Only where something was edited: elsewhere the path has merely become known."""
    if not (touched := _tables_of(findings, CHANGED, ADDED)):
        return []
    found, known = {}, dict(_raw_in(pairing.old, options))
    for key, arrival in _raw_in(pairing.new, options):
        version, column = pairing.new.versions.get(arrival.hops[0].edge.step.job), arrival.column
        if key not in known and version and column and column.table in touched:
            message = f"brings {listed(arrival.sources)} raw into {column}"
            found[message] = Finding(EXPOSED, version.job, message, version.place_of(column.name or ""), [column])
    return list(found.values())


def _raw_in(side: Side, options: DiffOptions) -> Iterator[tuple[object, Arrival]]:
    wanted = [*(([each], []) for each in options.sensitive), *(([], [each]) for each in options.sensitive_tags)]
    for patterns, tags in wanted:
        with suppress(ColumnNameError):  # Only the other side may have such a column.
            for arrival in side.graph.audit(patterns=patterns, tags=tags, approved=options.approved).exposed(RAW):
                if column := arrival.column:
                    yield (family_of(column.table), str(column.name).casefold(), *patterns, *tags), arrival


def _unread(files: Mapping[str, bool], side: Side) -> Iterator[BlindSpot]:
    has_unknown = any(version.why_unknown for version in side.versions.values())
    for file in (each for each in files if has_unknown or files[each]):
        yield BlindSpot("unread_file", f"{file} changed, and the scan does not show what uses it")


def _blind_spots(findings: list[Finding], diminished: list[Table], pairing: Pairing) -> list[BlindSpot]:
    """Less those of a job that has a finding of its own."""
    spots = [
        *pairing.old.blind_spots([]),
        *pairing.new.blind_spots([*_tables_of(findings, BREAKING, CHANGED), *diminished]),
    ]
    said = {each.job.name for each in findings if each.kind in (BREAKING, LOST, UNCHECKED)}
    return [spot for spot in dict.fromkeys(spots) if spot.job not in said]
