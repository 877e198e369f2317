"""Import saved events into a store, which is made if need be. Loading the same events again changes nothing.

The exit code is 1 if any event was damaged. The store's answers warn of those until the mended file is loaded.
"""

import argparse
import sys
from collections.abc import Iterable, Iterator

from airflow_ol_ext._terminal import counted, printable
from airflow_ol_ext.cli import CommandError
from airflow_ol_ext.cli.asking import add_files_argument, add_store_argument, opened_store
from airflow_ol_ext.cli.progress import loading_progress
from airflow_ol_ext.events._reading import Place, ReadError, SavedEvent, Skipped, SkipTally, read_events


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_argument(parser)
    add_files_argument(parser, required=True)


def run(arguments: argparse.Namespace) -> int:
    from airflow_ol_ext.store._damage import Damage

    skipped, damage, total = SkipTally(), Damage(), 0

    def events(pieces: Iterable[SavedEvent | Skipped]) -> Iterator[tuple[Place, object]]:
        nonlocal total
        for piece in pieces:
            damage.add(piece)
            if isinstance(piece, Skipped):
                skipped.add(piece)
            else:
                total += 1
                yield piece.place, piece.event

    def skip(place: Place, reason: str) -> None:
        nonlocal total
        total -= 1
        skipped.add(piece := Skipped(place, reason, damaged=True))
        damage.add(piece)

    try:
        with opened_store(arguments) as store, loading_progress() as progress:
            new = store.add_saved(events(read_events(arguments.events, progress)), skip)
            store.add_damage(damage)
    except ReadError as error:
        raise CommandError(printable(error)) from error
    for line in skipped.summary():
        print(printable(line), file=sys.stderr)
    if not total:
        raise CommandError(f"no OpenLineage events in {printable(', '.join(arguments.events))}")
    known = f"; it had the other {total - new:,}" if new < total else ""
    print(f"Added {counted(new, 'event')} to {printable(store.label)}{known}.")
    return int(bool(skipped.damaged))
