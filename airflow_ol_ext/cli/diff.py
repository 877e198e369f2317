"""What does this change break? It lists, worst first, the tasks that will fail, the values that change, what was only
added, and what could not be checked.

  diff OLD NEW                    two sets of events, of scans or of runs
  diff EVENTS --since TIME        one history at two dates; --store URL takes the place of EVENTS
  diff --base REV DAG_FOLDER      the folder as it is now, against where its branch left REV

With --base, the DAG files of both revisions are imported, in child processes. The work tree is left alone.

Exit code: 1 if a task will fail, or for what --fail-on adds; 2 if the input cannot be used; or else 0.
"""

import argparse
import sys
from collections.abc import Sequence
from datetime import datetime

from airflow_ol_ext._terminal import printable
from airflow_ol_ext.cli import CommandError, asking
from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.scan import ScanError, ScanOptions, add_scan_arguments, options_from
from airflow_ol_ext.scan.diff import DiffOptions, Revisions, compare, diff_options, scan_both
from airflow_ol_ext.scan.diff.rendering import markdown, text_lines
from airflow_ol_ext.web.changes import diff_html

_LISTS = {
    "--fail-on": ("fail_on", "KIND", "also: changed, exposed, added, lost (was known), unchecked; or never"),
    "--waive": ("waivers", "NAME=REASON", "accept what is found about a task, DAG, table, column or pattern"),
    "--sensitive": ("sensitive", "GLOB", "columns that must not newly arrive raw, such as '*email*'"),
    "--sensitive-tag": ("sensitive_tags", "TAG", "the same by a tag, beside pii"),
    "--approved": ("approved", "NAME", "a table, column or pattern where sensitive data may be"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="OLD and NEW, or EVENTS, or DAG_FOLDER")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--base", metavar="REV", help="a git revision, such as origin/main")
    mode.add_argument("--since", type=asking.time_argument, metavar="TIME", help="the old side ends here")
    parser.add_argument("--as-of", type=asking.time_argument, metavar="TIME", help="the new side ends here")
    asking.add_store_argument(parser)
    parser.add_argument("--format", choices=("text", "json", "markdown", "html"), default="text", help="default: text")
    add = parser.add_argument_group("judging", "These can also stand in pyproject.toml.").add_argument
    for option, (name, metavar, explanation) in _LISTS.items():
        add(option, dest=name, action="append", default=[], metavar=metavar, help=explanation)
    add_scan_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    try:
        given = {name: getattr(arguments, name) for name in DiffOptions._fields}
        options = diff_options(arguments.paths[0] if arguments.base and arguments.paths else ".", given)
        old, new, unread, warnings = _sides(arguments)
    except ScanError as error:
        raise CommandError(printable(error)) from None
    sys.stderr.writelines(f"{printable(line)}\n" for line in warnings)
    diff = compare(old, new, options, unread)
    if arguments.format == "json":
        asking.show_json(diff.to_dict(), new)
    elif arguments.format == "markdown":
        print(markdown(diff))
    elif arguments.format == "html":
        sys.stdout.buffer.write(diff_html(diff, old, new).encode())
    else:
        asking.show_lines(text_lines(diff))
    return int(diff.fails(options.failing))


def _sides(arguments: argparse.Namespace) -> Revisions:
    paths, since, until = arguments.paths, arguments.since, arguments.as_of
    if arguments.base is not None:
        if len(paths) != 1 or until or arguments.store:
            raise CommandError("--base takes one DAG folder, and neither --as-of nor --store")
        return scan_both(arguments.base, paths[0], options_from(arguments, paths[0]))
    if unused := [name for name in ScanOptions.__annotations__ if getattr(arguments, name, None) is not None]:
        raise CommandError(f"--{unused[0].replace('_', '-')} is for --base: give it to `scan` when you make the events")
    if paths and arguments.store:
        raise CommandError("give events or --store, and not both")
    if since:
        if "-" in paths or (until and until <= since):
            raise CommandError("--since must be before --as-of, and cannot read standard input")
        return Revisions(_graph(arguments, paths, since), _graph(arguments, paths, until))
    if len(paths) != 2:
        raise CommandError("give OLD and NEW, or EVENTS with --since, or a DAG folder with --base")
    return Revisions(_graph(arguments, paths[:1], None), _graph(arguments, paths[1:], until))


def _graph(arguments: argparse.Namespace, paths: Sequence[str], as_of: datetime | None) -> LineageGraph:
    with asking.asking(argparse.Namespace(events=paths, store=arguments.store, as_of=as_of, retired=[])) as graph:
        return getattr(graph, "whole", graph)  # A store's is read here, where its errors are handled.
