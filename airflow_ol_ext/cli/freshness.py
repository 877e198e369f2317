"""Show how old the data behind a column is, table by table, and which is the stalest.

A table that is only a join key or a filter counts too. Failed and skipped runs are not writes, and a table with no
known write is unknown, not fresh.
"""

import argparse
from datetime import timedelta

from airflow_ol_ext.cli import asking
from airflow_ol_ext.graph._freshness import FRESH
from airflow_ol_ext.graph._rendering.freshness_text import freshness_lines
from airflow_ol_ext.graph._rendering.sheets import freshness_sheet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, age = parser.add_argument, asking.age
    add("column", nargs="?", metavar="COLUMN", help=asking.COLUMN_HELP)
    asking.add_event_arguments(parser)
    asking.add_run_arguments(parser)
    add(
        "--max-age",
        type=age,
        metavar="AGE",
        help="such as 90m, 24h or 7d; exit with 1 unless everything is fresh",
    )
    add(
        "--max-lag",
        type=age,
        default=timedelta(),
        metavar="AGE",
        help="how far a result may be behind its source",
    )
    add("--exempt", action="append", default=[], metavar="TABLE", help="a table or pattern whose age does not count")
    add("--exempt-outside", action="store_true", help="exempt every source that no job in the events writes")


def run(arguments: argparse.Namespace) -> int:
    column = asking.column_of(arguments)
    limits = {name: getattr(arguments, name) for name in ("max_age", "max_lag", "exempt", "exempt_outside")}
    with asking.asking(arguments) as graph:
        freshness = graph.freshness(column, **limits, **asking.run_of(arguments))
    if arguments.format == "json":
        asking.show_json(freshness.to_dict(), graph)
    elif arguments.format == "tree":
        asking.show_lines(freshness_lines(freshness))
    else:
        asking.show_sheet(freshness_sheet(freshness), arguments.format)
    return 0 if arguments.max_age is None or freshness.status == FRESH else 1
