"""Follow sensitive columns to where their data is now: raw, aggregated, masked, or only as an influence.

One raw path makes a column raw. Where the events do not say, it is listed as unknown.
"""

import argparse

from airflow_ol_ext._terminal import printable
from airflow_ol_ext.cli import CommandError, asking
from airflow_ol_ext.graph._audit import RAW
from airflow_ol_ext.graph._rendering.audit_text import audit_lines
from airflow_ol_ext.graph._rendering.sheets import audit_sheet

_LISTS = {
    "--pattern": ("GLOB", "such as '*email*' or 'crm.*.ssn'"),
    "--tag": ("TAG", "such as pii or class=secret"),
    "--comment": ("WORD", "the columns that have this word in their comment in the database"),
    "--columns-from": ("FILE", "a file with one column or pattern a line"),
    "--approved": ("NAME", "a table, column, pattern or job where the data may be"),
    "--approved-from": ("FILE", "a file with one of those a line"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("columns", nargs="*", metavar="COLUMN", help=asking.COLUMN_HELP)
    for option, (metavar, explanation) in _LISTS.items():
        parser.add_argument(option, action="append", default=[], metavar=metavar, help=explanation)
    asking.add_event_arguments(parser)
    asking.add_run_arguments(parser)
    parser.add_argument("--fail-if-raw", action="store_true", help="exit with 1 if data arrives raw, or may do so")


def run(arguments: argparse.Namespace) -> int:
    listed = [name for file in arguments.columns_from for name in _columns_in(file)]
    approved = [name for file in arguments.approved_from for name in asking.names_in(file)]
    patterns = [*arguments.pattern, *(name for name in listed if "*" in name and "." not in name)]
    columns = [*arguments.columns, *(name for name in listed if "*" not in name or "." in name)]
    if not (columns or patterns or arguments.tag or arguments.comment):
        columns = asking.trailing_columns(arguments)
        if not columns:
            raise CommandError("name the sensitive columns: give a COLUMN, --pattern or --tag, or see --help")
    with asking.asking(arguments) as graph:
        audit = graph.audit(
            *columns,
            patterns=patterns,
            tags=arguments.tag,
            comments=arguments.comment,
            approved=[*arguments.approved, *approved],
            **asking.run_of(arguments),
        )
    if arguments.format == "json":
        asking.show_json(audit.lazy_dict(), graph)
    elif arguments.format == "tree":
        asking.show_lines(audit_lines(audit))
    else:
        asking.show_sheet(audit_sheet(audit), arguments.format)
    return 1 if arguments.fail_if_raw and (audit.exposed(RAW) or not audit.is_complete) else 0


def _columns_in(file: str) -> list[str]:
    if not (names := asking.names_in(file)):
        raise CommandError(f"{printable(file)} names no column")
    return names
