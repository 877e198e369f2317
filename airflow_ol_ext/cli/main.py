"""The entry point. Only the chosen command's module is imported, so most commands start without Airflow.

A command is a module of this package with ``add_arguments(parser)`` and ``run(arguments) -> int``. Its docstring is
its help.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from airflow_ol_ext import __version__
from airflow_ol_ext.cli import CommandError

COMMANDS = {
    "run": "really run a DAG file once, and show its lineage",
    "scan": "give the lineage of a DAG folder, with no task run",
    "diff": "say what a change breaks, from two revisions or two sets of events",
    "catalog": "give the lineage of a database's views, routines and triggers",
    "sql": "show the lineage of SQL files",
    "doctor": "find out why there is no lineage",
    "trace": "list everything upstream of a column",
    "impact": "list what a change to a column affects",
    "freshness": "show when each upstream of a column was last written",
    "audit": "follow sensitive columns to where they arrive",
    "list": "list tables, columns, jobs or edges, or those that nothing uses",
    "coverage": "list the tasks whose lineage is known by column, by table or not at all",
    "report": "write a page for exploring saved events",
    "load": "import saved events into a store",
    "export": "print a store's events",
    "prune": "remove a store's old runs",
    "serve": "take events over HTTP into a store, and serve the lineage page",
    "validate": "check saved events against the OpenLineage spec",
    "replay": "deliver spooled or saved events",
}


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name must not crash a terminal that lacks its letters.
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = _parser(chosen=words[0] if words else None).parse_args(words)
    try:
        status: int = arguments.run_command(arguments)
        sys.stdout.flush()
    except CommandError as error:
        print(f"airflow-ol-ext: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # `| head` has read enough. Without this, Python's own flush at exit complains again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="airflow-ol-ext", description="Typed column lineage for Apache Airflow.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter)
        if name == chosen:
            module = import_module(f"airflow_ol_ext.cli.{name}")
            command.description = module.__doc__
            module.add_arguments(command)
            command.set_defaults(run_command=module.run)
    return parser
