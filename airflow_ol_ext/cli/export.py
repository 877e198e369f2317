"""Print a store's events as they were sent, one a line and oldest first. `load` and --events read them back.

Each damaged event that `load` has met gets a line at the end, which counts as damaged wherever it is read.
"""

import argparse

from airflow_ol_ext.cli.asking import add_store_argument, opened_store
from airflow_ol_ext.protocol.wire import dumps


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    with opened_store(arguments) as store:
        for event in store.events():
            print(dumps(event))
        for piece in store.damage():
            print(dumps({"eventTime": None, "job": None, "damaged": str(piece)}))
    return 0
