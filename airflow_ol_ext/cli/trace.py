"""Why is this number wrong? List everything upstream of a column, across tasks and systems.

Value sources are shown apart from the joins, filters, groupings and conditions that shaped them, with the job at each
hop and its SQL.
"""

import argparse

from airflow_ol_ext.cli.asking import add_trail_arguments, asking, column_of, show_trail


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trail_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    column = column_of(arguments)
    with asking(arguments) as graph:
        show_trail(
            graph.trace(column, direct_only=arguments.direct_only, depth=arguments.depth), graph, arguments.format
        )
    return 0
