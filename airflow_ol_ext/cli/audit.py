"""Follow sensitive columns to where they arrive: raw, aggregated, masked, or only as an influence.

One raw path makes a column raw. Where the events do not say, it is listed as unknown.
"""

import argparse

from airflow_ol_ext.cli import CommandError
from airflow_ol_ext.cli.asking import COLUMN_HELP, add_event_arguments, asking, show_json, show_lines, trailing_columns
from airflow_ol_ext.graph._audit import RAW, UNKNOWN
from airflow_ol_ext.graph._rendering.audit_text import audit_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("columns", nargs="*", metavar="COLUMN", help=COLUMN_HELP)
    parser.add_argument(
        "--pattern", action="append", default=[], metavar="GLOB", help="such as '*email*' or 'crm.*.ssn'"
    )
    parser.add_argument("--tag", action="append", default=[], metavar="TAG", help="such as pii or class=secret")
    add_event_arguments(parser)
    parser.add_argument("--fail-if-raw", action="store_true", help="exit with 1 if data arrives raw, or may do so")


def run(arguments: argparse.Namespace) -> int:
    columns = arguments.columns
    if not (columns or arguments.pattern or arguments.tag):
        columns = trailing_columns(arguments)
        if not columns:
            raise CommandError("name the sensitive columns: give a COLUMN, --pattern or --tag")
    with asking(arguments) as graph:
        audit = graph.audit(*columns, patterns=arguments.pattern, tags=arguments.tag)
    if arguments.format == "json":
        show_json(audit.to_dict(), graph)
    else:
        show_lines(audit_lines(audit))
    return 1 if arguments.fail_if_raw and (audit.exposed(RAW) or audit.exposed(UNKNOWN)) else 0
