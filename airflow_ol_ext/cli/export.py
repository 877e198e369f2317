"""Print a store's events as they were sent, one a line and oldest first. `load` and --events read them back."""

import argparse

from airflow_ol_ext.cli.asking import add_store_argument, opened_store
from airflow_ol_ext.protocol.wire import dumps


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    with opened_store(arguments) as store:
        for event in store.events():
            print(dumps(event))
    return 0
