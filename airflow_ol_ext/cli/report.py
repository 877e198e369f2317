"""Write one HTML page for exploring saved events. It needs no server and no network."""

import argparse
import sys
from pathlib import Path

from airflow_ol_ext._terminal import printable
from airflow_ol_ext._text import STDIN
from airflow_ol_ext.cli import CommandError
from airflow_ol_ext.cli.asking import add_event_arguments, asking, opened_store, show_json, show_lines
from airflow_ol_ext.graph._graph import MAX_HOPS
from airflow_ol_ext.graph._rendering.lines import BOLD, PLAIN


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_event_arguments(parser, ("text", "json"))
    parser.add_argument(
        "-o", "--output", type=Path, default="lineage.html", metavar="FILE", help="default: %(default)s"
    )
    parser.add_argument("--title", default="Lineage", help="the page's heading")
    parser.add_argument("--column", metavar="COLUMN", help="the column, table or job that the page opens on")
    parser.add_argument(
        "--max-hops",
        type=int,
        default=MAX_HOPS,
        metavar="N",
        help="stop adding exact trails at this size; default: %(default)s",
    )


def _sources(arguments: argparse.Namespace) -> list[str]:
    if arguments.events:
        return list(arguments.events)
    with opened_store(arguments) as store:
        return [store.label]


def run(arguments: argparse.Namespace) -> int:
    output: Path = arguments.output.resolve()
    if any(output == Path(path).resolve() for path in _sources(arguments) if path != STDIN):
        raise CommandError(f"{printable(arguments.output)} holds the events; give -o another file")
    with asking(arguments) as graph:
        try:
            is_whole = graph.write_report(
                output, title=arguments.title, column=arguments.column, max_hops=arguments.max_hops
            )
        except OSError as error:
            raise CommandError(f"cannot write {printable(arguments.output)}: {error.strerror}") from error
    if not is_whole:
        print("Trails far from --column are not joined by time. Raise --max-hops, or use serve.", file=sys.stderr)
    if arguments.format == "json":
        show_json({"page": str(output), "every_trail": is_whole}, graph)
    else:
        show_lines([[("Open the lineage in a browser:", PLAIN), (output.as_uri(), BOLD)]])
    return 0
