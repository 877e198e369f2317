"""Check saved events, from any producer, against the OpenLineage spec.

Each fault is shown with its file, the line on which its event starts, and its path in the event. The exit code is 1
if there is an error, a damaged event, or no event at all.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator

from airflow_ol_ext._terminal import counted, printable
from airflow_ol_ext.cli import CommandError
from airflow_ol_ext.cli.progress import reading_progress
from airflow_ol_ext.events._reading import ReadError, SavedEvent, Skipped, SkipTally, read_events
from airflow_ol_ext.protocol.validation import Fault, validate_event


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a file or folder of events, or - for standard input")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="json writes one fault a line")


def run(arguments: argparse.Namespace) -> int:
    counts: Counter[str] = Counter()
    skipped = SkipTally()
    for piece in _pieces(arguments.files):
        if isinstance(piece, SavedEvent):
            counts["event"] += 1
            faults = validate_event(piece.event)
        elif piece.damaged:
            faults = [Fault("$", piece.reason)]
        else:
            skipped.add(piece)
            continue
        for fault in faults:
            counts[fault.severity] += 1
            if arguments.format == "json":
                print(json.dumps(piece.place._asdict() | vars(fault)))
            else:
                print(printable(f"{piece.place}: {fault.severity}: {fault}"))

    sys.stdout.flush()
    for line in skipped.summary():
        print(printable(line), file=sys.stderr)
    events, errors, warnings = (counted(counts[noun], noun) for noun in ("event", "error", "warning"))
    print(f"Checked {events}: {errors}, {warnings}.", file=sys.stderr if arguments.format == "json" else sys.stdout)
    return int(bool(counts["error"] or not counts["event"] or (arguments.strict and counts["warning"])))


def _pieces(files: list[str]) -> Iterator[SavedEvent | Skipped]:
    try:
        with reading_progress("Checking events") as progress:
            # On one terminal, a bar and a list of faults would write over each other.
            yield from read_events(files, None if sys.stdout.isatty() else progress)
    except ReadError as error:
        raise CommandError(str(error)) from None
