"""Any answer as one table of rows, for a spreadsheet or for Markdown."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from types import SimpleNamespace
from typing import NamedTuple

from airflow_ol_ext._terminal import counted, printable
from airflow_ol_ext.graph._audit import Audit
from airflow_ol_ext.graph._blind_spots import BlindSpot
from airflow_ol_ext.graph._coverage import Coverage
from airflow_ol_ext.graph._flows import GAP_REASONS, NEEDED
from airflow_ol_ext.graph._freshness import Freshness
from airflow_ol_ext.graph._listing import HEADERS, Listing
from airflow_ol_ext.graph._model import Column, Job
from airflow_ol_ext.graph._rendering import audit_text, coverage_text, freshness_text, trail_text
from airflow_ol_ext.graph._rendering.lines import BOLD, DIM, PLAIN, Line, Node, tree
from airflow_ol_ext.graph._times import iso
from airflow_ol_ext.graph._trail import HopDetails, Trail
from airflow_ol_ext.graph._walk import Hop

# A spreadsheet would take it for a formula, a number or a date.
_NOT_TEXT = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|(?:\d[\d.,eE+/: -]*|(?i:true|false))$")
_PLAIN_WORD = re.compile(r"\(?[A-Za-z\d,'-]*\)?[.:;,]?")
_JOB = ("job", "dag", "owners")
_RUN = ("run_id", "try", "rows", "note")

Row = tuple[object, ...]


class Sheet(NamedTuple):
    title: str
    header: tuple[str, ...]
    rows: Iterable[Row]
    blind_spots: list[BlindSpot]
    summary: list[str]


def trail_sheet(trail: Trail) -> Sheet:
    def rows() -> Iterator[Row]:
        for each in trail.failures:
            kind = "will fail" if each.is_sure else "may fail"
            yield kind, *_place(each.column), each.reason, None, *_job(each.job), *[None] * len(_RUN)
        for kind in ("direct", "indirect", "untyped", "uses", "table_level"):
            for hop in (hop for hop in getattr(trail, kind) if hop.flow != NEEDED):
                how = str(hop.flow), str(hop.origin), *_job(hop.edge.step.job), *_run(hop, trail.details)
                yield "only read" if kind == "uses" else kind.replace("_", " "), *_place(hop.column), *how

    header = ("kind", "namespace", "table", "column", "how", "via", *_JOB, *_RUN)
    return Sheet(trail_text.title(trail)[0][0], header, rows(), trail.blind_spots, _texts(trail_text.summary(trail)))


def audit_sheet(audit: Audit) -> Sheet:
    def rows() -> Iterator[Row]:
        for each in audit.arrivals:
            hop, sources = each.hops[0], [*map(str, each.sources), *["and more"] * each.has_more_sources]
            how = audit_text.how_it_arrives(each), sources, *_job(hop.edge.step.job), *_run(hop, audit.details)
            yield each.exposure, *_place(each.column), *how

    header = ("exposure", "namespace", "table", "column", "how", "sources", *_JOB, *_RUN)
    return Sheet(audit_text.title(audit), header, rows(), audit.blind_spots, [audit_text.summary(audit)])


def freshness_sheet(freshness: Freshness) -> Sheet:
    header = ("status", "namespace", "table", "last_write", "age_seconds", "job", "roles", "reason")
    rows = []
    for each in (freshness.own, *freshness.upstream):
        age = None if each.age is None else round(each.age.total_seconds())
        how = each.run and each.run.job, freshness_text.roles(each)[0], each.reason
        rows.append((each.status, each.table.namespace, each.table.name, iso(each.written), age, *how))
    title = trail_text.title(freshness.trail, "Freshness of")[0][0]
    return Sheet(title, header, rows, freshness.trail.blind_spots, _texts(freshness_text.summary(freshness)))


def listing_sheet(listing: Listing) -> Sheet:
    header, noun = HEADERS[listing.kind], listing.kind.removesuffix("s")
    count = counted(len(listing.rows), f"unused {noun}" if listing.left_out else noun)
    others = ", ".join(f"{number:,} {use}" for use, number in listing.left_out.items() if number)
    rows = [tuple(row[key] for key in header) for row in listing.rows]
    return Sheet(
        listing.kind.title(), header, rows, listing.blind_spots, [f"{count}." + (others and f" Left out: {others}.")]
    )


def coverage_sheet(coverage: Coverage) -> Sheet:
    header = ("level", "dag", "job", "owners", "operator", "cause", "message", "fix")
    rows = [tuple(map(task.to_dict().get, header)) for task in coverage.tasks]
    return Sheet("Coverage", header, rows, coverage.blind_spots, coverage_text.summary(coverage))


def _place(column: Column | None) -> Row:
    return (column.table.namespace, column.table.name, column.name) if column else (None, None, None)


def _job(job: Job) -> Row:
    return job.name, job.dag, job.owners


def _run(hop: Hop, details: HopDetails) -> Row:
    run, notes = hop.run, [hop.edge.gap and GAP_REASONS[hop.edge.gap], *trail_text.faults(hop, details)]
    return run.dag_run or run.run_id, run.try_number, run.rows_in(hop.edge.step.target), "; ".join(filter(None, notes))


def _texts(lines: Iterable[Line]) -> list[str]:
    return [line[0][0] for line in lines]


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else printable(value)


def csv_lines(sheet: Sheet) -> Iterator[str]:
    """Blind spots are rows too, so that a short answer cannot pass for a whole one."""
    writer = csv.writer(SimpleNamespace(write=str), lineterminator="")
    spots = (("blind spot", *[None] * (len(sheet.header) - 2), spot.message) for spot in sheet.blind_spots)
    for row in chain([sheet.header], sheet.rows, spots):
        texts = zip(row, map(_text, row), strict=True)
        yield writer.writerow(
            text if isinstance(cell, int) or not _NOT_TEXT.match(text) else f"'{text}" for cell, text in texts
        )


def markdown_lines(sheet: Sheet) -> Iterator[str]:
    yield from (f"### {as_markdown(sheet.title)}", "")
    yield from chain.from_iterable((f"**{as_markdown(line)}**", "") for line in sheet.summary)
    header, *rows = _without_empty_columns(sheet)
    for row in [header, ["---"] * len(header), *rows] if rows else ():
        yield "| " + " | ".join(as_markdown(cell).replace("|", "\\|") for cell in row) + " |"
    if sheet.blind_spots:
        yield from ("", "Blind spots:", "", *(f"- {as_markdown(spot.message)}" for spot in sheet.blind_spots))


def terminal_lines(sheet: Sheet) -> Iterator[Line]:
    header, *rows = _without_empty_columns(sheet)
    if rows:
        yield from tree(
            [Node([(cell or " ", DIM if row is header else PLAIN) for cell in row]) for row in (header, *rows)]
        )
    yield from trail_text.blind_spot_lines(sheet.blind_spots)
    yield from ([], *([(line, BOLD)] for line in sheet.summary))


def _without_empty_columns(sheet: Sheet) -> list[list[str]]:
    rows = [list(map(_text, row)) for row in sheet.rows]
    filled = [at for at in range(len(sheet.header)) if any(row[at] for row in rows)]
    return [[sheet.header[at].replace("_", " ") for at in filled], *([row[at] for at in filled] for row in rows)]


def as_markdown(text: str) -> str:
    """Any word but a plain one becomes code, in which nothing is a link, a mention or markup."""
    words = printable(text).split(" ")
    return " ".join(word if _PLAIN_WORD.fullmatch(word) else _code(word) for word in words)


def _code(word: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", word)), default=0) + 1)
    return f"`{word}`" if len(fence) == 1 else f"{fence} {word} {fence}"
