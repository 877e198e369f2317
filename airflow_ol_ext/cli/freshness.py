"""Show when each table upstream of a column was last written, and which is the stalest.

A table that is only a join key or a filter counts too. Failed and skipped runs are not writes, and a table with no
known write is unknown, not fresh.
"""

import argparse
from datetime import timedelta

from airflow_ol_ext.cli.asking import COLUMN_HELP, add_event_arguments, asking, column_of, show_json, show_lines
from airflow_ol_ext.graph._freshness import FRESH
from airflow_ol_ext.graph._rendering.freshness_text import freshness_lines
from airflow_ol_ext.graph._times import parse_duration


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("column", nargs="?", metavar="COLUMN", help=COLUMN_HELP)
    add_event_arguments(parser)
    parser.add_argument(
        "--max-age", type=_age, metavar="AGE", help="such as 90m, 24h or 7d; exit with 1 if a table is older or unknown"
    )


def run(arguments: argparse.Namespace) -> int:
    column = column_of(arguments)
    with asking(arguments) as graph:
        freshness = graph.freshness(column, max_age=arguments.max_age)
    if arguments.format == "json":
        show_json(freshness.to_dict(), graph)
    else:
        show_lines(freshness_lines(freshness))
    return 0 if arguments.max_age is None or freshness.status == FRESH else 1


def _age(text: str) -> timedelta:
    try:
        return parse_duration(text)
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError(f"{text!r} is not an age like 90m, 24h or 7d") from None
