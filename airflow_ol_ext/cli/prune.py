"""Remove a store's old runs, but for those that an edge or a path still rests on. It is safe beside writers."""

import argparse
from datetime import datetime, timezone

from airflow_ol_ext._terminal import counted, printable
from airflow_ol_ext.cli import CommandError
from airflow_ol_ext.cli.asking import add_store_argument, age, opened_store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_argument(parser)
    parser.add_argument("--older-than", type=age, required=True, metavar="AGE", help="such as 90d or 52w")


def run(arguments: argparse.Namespace) -> int:
    try:
        before = datetime.now(timezone.utc) - arguments.older_than
    except OverflowError:
        raise CommandError("--older-than reaches back past the year 1") from None
    with opened_store(arguments) as store:
        print(f"Removed {counted(store.prune(before), 'run')} from {printable(store.label)}.")
    return 0
