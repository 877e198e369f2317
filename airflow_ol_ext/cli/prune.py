"""Remove a store's old runs, but for those that an edge or a path still rests on. It is safe beside writers."""

import argparse
from datetime import datetime, timezone

from airflow_ol_ext._terminal import counted, printable
from airflow_ol_ext.cli import CommandError
from airflow_ol_ext.cli.asking import add_store_argument, age, opened_store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_argument(parser)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--older-than", type=age, metavar="AGE", help="such as 90d or 52w")
    what.add_argument("--damaged", action="store_true", help="forget the damaged events that `load` has met")


def run(arguments: argparse.Namespace) -> int:
    if arguments.damaged:
        with opened_store(arguments) as store:
            print(f"Forgot {counted(store.forget_damage(), 'damaged event')} in {printable(store.label)}.")
        return 0
    try:
        before = datetime.now(timezone.utc) - arguments.older_than
    except OverflowError:
        raise CommandError("--older-than reaches back past the year 1") from None
    with opened_store(arguments) as store:
        print(f"Removed {counted(store.prune(before), 'run')} from {printable(store.label)}.")
    return 0
