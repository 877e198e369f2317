"""List the tables, columns or jobs in saved events, or the whole graph as a flat list of edges."""

import argparse

from airflow_ol_ext.cli import CommandError, asking
from airflow_ol_ext.graph._listing import HEADERS
from airflow_ol_ext.graph._rendering.sheets import listing_sheet, terminal_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=HEADERS)
    parser.add_argument("pattern", nargs="?", default="*", metavar="PATTERN", help="only these, such as 'stg.*'")
    asking.add_event_arguments(parser, ("text", *asking.FORMATS[1:]))
    parser.add_argument("--unused", action="store_true", help="only what no job needs, and no blind spot could")


def run(arguments: argparse.Namespace) -> int:
    if arguments.unused and arguments.kind == "edges":
        raise CommandError("--unused is for tables, columns and jobs")
    with asking.asking(arguments) as graph:
        listing = graph.listing(arguments.kind, arguments.pattern, unused=arguments.unused)
    if arguments.format == "json":
        asking.show_json(listing.to_dict(), graph)
    elif arguments.format == "text":
        asking.show_lines(terminal_lines(listing_sheet(listing)))
    else:
        asking.show_sheet(listing_sheet(listing), arguments.format)
    return 0
