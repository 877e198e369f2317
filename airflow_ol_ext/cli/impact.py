"""What breaks if I change this? List the jobs that will fail without a column, and the values that will change."""

import argparse

from airflow_ol_ext.cli.asking import add_trail_arguments, asking, column_of, run_of, show_trail


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trail_arguments(parser)
    parser.add_argument(
        "--fail-if-affected",
        action="store_true",
        help="exit with 1 if anything is affected, or a blind spot may hide it",
    )
    parser.add_argument("--fail-if-incomplete", action="store_true", help="exit with 1 if the answer has any gap")


def run(arguments: argparse.Namespace) -> int:
    column = column_of(arguments)
    with asking(arguments) as graph:
        trail = graph.impact(column, direct_only=arguments.direct_only, depth=arguments.depth, **run_of(arguments))
    show_trail(trail, graph, arguments.format)
    affected = arguments.fail_if_affected and bool(trail.hops or trail.blind_spots)
    incomplete = arguments.fail_if_incomplete and not trail.is_complete
    return 1 if affected or incomplete else 0
