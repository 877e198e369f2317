"""What the commands that ask saved events share: their arguments, their graph, and printing an answer."""

import argparse
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, redirect_stdout
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any

from airflow_ol_ext._terminal import printable
from airflow_ol_ext._text import TextError, read_text
from airflow_ol_ext.cli import CommandError
from airflow_ol_ext.cli.progress import reading_progress
from airflow_ol_ext.graph import ColumnNameError, LineageGraph, ReadError, Trail
from airflow_ol_ext.graph._rendering.lines import Line, render
from airflow_ol_ext.graph._rendering.mermaid import mermaid_lines
from airflow_ol_ext.graph._rendering.sheets import Sheet, csv_lines, markdown_lines, trail_sheet
from airflow_ol_ext.graph._rendering.trail_text import trail_lines
from airflow_ol_ext.graph._times import parse_duration, parse_time
from airflow_ol_ext.graph._trail import lazy_dict

if TYPE_CHECKING:
    from airflow_ol_ext.store import Store

COLUMN_HELP = "table.column, with as much of the table's name as makes it unique; or a table, a pattern or a job"
_HOW_TO_MEND = "Load the mended files again, or give those events up with `prune --damaged`."
FORMATS = ("tree", "json", "markdown", "csv")


def add_files_argument(parser: argparse._ActionsContainer, *, required: bool = False) -> None:
    explanation = "files or folders of OpenLineage events or task logs; - is standard input"
    parser.add_argument(
        "--events", nargs="+", action="extend", default=[], required=required, metavar="PATH", help=explanation
    )


def add_store_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--store", metavar="URL", help="a store's URL or SQLite file; default: [ol_ext] store")


@contextmanager
def opened_store(arguments: argparse.Namespace) -> Iterator["Store"]:
    from airflow_ol_ext.store import Store, StoreError  # A question to files never waits for SQLAlchemy's import.

    try:
        with redirect_stdout(sys.stderr):  # Reading the setting imports Airflow, which logs to standard output.
            store = Store(arguments.store)
        with closing(store):
            yield store
    except StoreError as error:
        raise CommandError(printable(error)) from None


def add_event_arguments(parser: argparse.ArgumentParser, formats: tuple[str, ...] = FORMATS) -> None:
    source = parser.add_mutually_exclusive_group()
    add_files_argument(source)
    add_store_argument(source)
    parser.add_argument(
        "--as-of",
        type=time_argument,
        metavar="TIME",
        help="leave out later events, such as 2026-03-01T06:00Z; UTC by default",
    )
    parser.add_argument(
        "--retired", action="append", default=[], metavar="NAME", help="a DAG, job or pattern that no longer exists"
    )
    parser.add_argument("--format", choices=formats, default=formats[0], help="default: %(default)s")


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--run", metavar="ID", help="follow this run: Airflow's id of a DAG run, or OpenLineage's")
    parser.add_argument("--logical-date", type=_date, metavar="DATE", help="follow the runs of this day, or this time")


def run_of(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"run": arguments.run, "logical_date": arguments.logical_date}


def names_in(file: str) -> list[str]:
    """One name or pattern a line, whose parts may be in a spreadsheet's cells. ``#`` starts a comment."""
    try:
        lines = read_text(file).splitlines()
    except TextError as error:
        raise CommandError(printable(error)) from error
    rows = (re.split(r"[,;\t]", re.sub(r"(^|\s)#.*", "", line)) for line in lines)
    return list(filter(None, (".".join(filter(None, (cell.strip(' "') for cell in row))) for row in rows)))


def add_trail_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("column", nargs="?", metavar="COLUMN", help=COLUMN_HELP)
    add_event_arguments(parser, (*FORMATS, "mermaid"))
    add_run_arguments(parser)
    parser.add_argument("--direct-only", action="store_true", help="leave out what is known to be only an influence")
    parser.add_argument("--depth", type=_depth, metavar="N", help="follow at most N jobs in a row")


def column_of(arguments: argparse.Namespace) -> str:
    """`--events a.jsonl orders.id` gives the column to `--events`, which takes any number of words."""
    if arguments.column is not None:
        return str(arguments.column)
    if last := trailing_columns(arguments)[-1:]:
        return last[0]
    raise CommandError("name a column, as table.column, or a table")


def trailing_columns(arguments: argparse.Namespace) -> list[str]:
    """Take the last word of `--events` away if it is no path."""
    words = arguments.events
    return [words.pop()] if len(words) > 1 and words[-1] != "-" and not os.path.lexists(words[-1]) else []


@contextmanager
def asking(arguments: argparse.Namespace) -> Iterator[LineageGraph]:
    """Load the graph, say what was skipped, and turn bad input into a `CommandError`."""
    try:
        if not arguments.events:
            with opened_store(arguments) as store:
                stored = store.graph(as_of=arguments.as_of, retired=arguments.retired)
                stored.require_events()
                if lines := stored.skipped.summary():
                    print(*map(printable, lines), _HOW_TO_MEND, sep="\n", file=sys.stderr)
                yield stored
            return
        with reading_progress() as progress:
            graph = LineageGraph.load(
                *arguments.events, as_of=arguments.as_of, retired=arguments.retired, progress=progress
            )
        for line in graph.skipped.summary():
            print(printable(line), file=sys.stderr)
        yield graph
    except ReadError as error:
        raise CommandError("\n".join(map(printable, [error, *error.details]))) from error
    except ColumnNameError as error:
        raise CommandError("\n".join(map(printable, error.lines()))) from error


def time_argument(text: str) -> datetime:
    try:
        return parse_time(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time like 2026-03-01 or 2026-03-01T06:00Z") from None


def _date(text: str) -> date:
    time = time_argument(text)
    return time.date() if re.fullmatch(r"\d{4}-?\d\d-?\d\d", text.strip()) else time


def age(text: str) -> timedelta:
    try:
        return parse_duration(text)
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError(f"{text!r} is not an age like 90m, 24h or 7d") from None


def _depth(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def show_trail(trail: Trail, graph: LineageGraph, output_format: str) -> None:
    if output_format == "json":
        show_json(lazy_dict(trail), graph)
    elif output_format == "mermaid":
        _print(mermaid_lines(trail))
    elif output_format == "tree":
        show_lines(trail_lines(trail))
    else:
        show_sheet(trail_sheet(trail), output_format)


def show_sheet(sheet: Sheet, output_format: str) -> None:
    _print(csv_lines(sheet) if output_format == "csv" else markdown_lines(sheet))


def show_json(answer: dict[str, Any], graph: LineageGraph) -> None:
    """Print one object, with a line for each item of a list. All but printable ASCII is escaped."""
    write = sys.stdout.write
    write('{\n  "version": 1')
    for key, value in {**answer, "skipped": graph.skipped.to_dict()}.items():
        write(f',\n  "{key}": ')
        if isinstance(value, list | map):
            write("[")
            for position, item in enumerate(value):
                write(f"{',' if position else ''}\n    {json.dumps(item)}")
            write("]")
        else:
            write(json.dumps(value))
    write("\n}\n")


def show_lines(lines: Iterable[Line]) -> None:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    is_unicode = (sys.stdout.encoding or "utf-8").lower().startswith("utf")
    _print(render(lines, colour=colour, ascii_only=not is_unicode))


def _print(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)
