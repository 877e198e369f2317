"""Why is this number wrong? List where a column's values came from, across tasks and systems.

Value sources are shown apart from the joins, filters, groupings and conditions that shaped them, with the job and the
run at each hop, and its SQL.
"""

import argparse

from airflow_ol_ext.cli.asking import add_trail_arguments, asking, column_of, run_of, show_trail


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trail_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    column = column_of(arguments)
    with asking(arguments) as graph:
        trail = graph.trace(column, direct_only=arguments.direct_only, depth=arguments.depth, **run_of(arguments))
    show_trail(trail, graph, arguments.format)
    return 0
