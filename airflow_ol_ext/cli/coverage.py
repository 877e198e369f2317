"""List, by DAG, the tasks whose lineage is known by column, by table or not at all, with the cause and the fix.

Tasks that touch no data are counted apart, and are in no share. A SHARE is written 80, 80% or 0.8.
"""

import argparse
import re
import sys
from fractions import Fraction

from airflow_ol_ext._terminal import printable
from airflow_ol_ext.cli import CommandError, asking
from airflow_ol_ext.graph._rendering.coverage_text import coverage_lines
from airflow_ol_ext.graph._rendering.sheets import coverage_sheet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, below = parser.add_argument, "exit with 1 if a smaller share of the tasks is known"
    add("pattern", nargs="?", default="*", metavar="PATTERN", help="only these DAGs or tasks, such as 'finance_*'")
    asking.add_event_arguments(parser, ("text", *asking.FORMATS[1:]))
    add("--min", type=_share, default=0, metavar="SHARE", help=f"{below} by column or by table")
    add("--min-by-column", type=_share, default=0, metavar="SHARE", help=f"{below} by column")


def run(arguments: argparse.Namespace) -> int:
    with asking.asking(arguments) as graph:
        coverage = graph.coverage(arguments.pattern)
    if not coverage.tasks:
        which = "" if arguments.pattern == "*" else f" that matches {printable(arguments.pattern)}"
        raise CommandError(f"the events have no Airflow task{which}")
    if arguments.format == "json":
        asking.show_json(coverage.to_dict(), graph)
    elif arguments.format == "text":
        asking.show_lines(coverage_lines(coverage))
    else:
        asking.show_sheet(coverage_sheet(coverage), arguments.format)
    limits = (
        (coverage.share, arguments.min, "by column or by table"),
        (coverage.share_by_column, arguments.min_by_column, "by column"),
    )
    missed = [(least, how) for share, least, how in limits if share is not None and share < least]
    for least, how in missed:
        print(f"Fewer than {100 * least:g}% of the tasks are known {how}.", file=sys.stderr)
    return int(bool(missed))


def _share(text: str) -> float:
    if found := re.fullmatch(r"(\d*\.?\d+) ?(%?)", text.strip()):
        number = Fraction(found[1])  # In floats, 57.5 / 100 need not be 23 / 40.
        if (share := number / 100 if found[2] or number > 1 else number) <= 1:
            return float(share)
    raise argparse.ArgumentTypeError(f"{text!r} is not a share like 80, 80% or 0.8")
