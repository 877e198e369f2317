"""The damaged events that `load` has met. A store keeps where they were, so that its answers still warn of them."""

import json
import math
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from airflow_ol_ext.events._reading import Place, SavedEvent, Skipped, SkipTally
from airflow_ol_ext.graph._loading.plain import text
from airflow_ol_ext.graph._loading.records import job_and_run
from airflow_ol_ext.graph._times import parse_time
from airflow_ol_ext.store._database import Transaction
from airflow_ol_ext.store._index import key, moment, note_change

_NO_PERIOD = 2**62, -(2**62)
_FORGET = "DELETE FROM ol_ext_damage WHERE file = :file AND began >= :began AND ended <= :ended"
_KEEP = "INSERT INTO ol_ext_damage VALUES (:file, :began, :ended, :number, :body) ON CONFLICT DO NOTHING"


class Damage:
    """What one `load` finds in a file replaces what an earlier one did, if the file still covers the same period.

    One that was rotated does not, and nothing says that two pipes are the same.
    """

    def __init__(self) -> None:
        self._periods: dict[str, tuple[int, int]] = {}
        self._pieces: dict[str, list[Skipped]] = defaultdict(list)

    def add(self, piece: SavedEvent | Skipped) -> None:
        file = piece.place.file
        if isinstance(piece, SavedEvent):
            with suppress(ValueError, OverflowError):
                job_and_run(piece.event)
                time = moment(parse_time(text(piece.event.get("eventTime"))).timestamp())
                began, ended = self._periods.get(file, _NO_PERIOD)
                self._periods[file] = min(began, time), max(ended, time)
        elif piece.damaged:
            self._periods.setdefault(file, _NO_PERIOD)
            self._pieces[file].append(piece)

    def write(self, transaction: Transaction) -> None:
        known = set(transaction.run("SELECT DISTINCT file FROM ol_ext_damage").scalars())
        for file, (began, ended) in self._periods.items():
            path = str(Path(file).resolve()) if Path(file).is_file() else None
            row = {"file": key(path or file), "began": began, "ended": ended}
            transaction.each(_FORGET, [row] if path and row["file"] in known else [])
            pieces = sorted(self._pieces.get(file, ()), key=lambda piece: piece.place.line or math.inf)
            bodies = (json.dumps([path or file, each.place.line, each.reason]) for each in pieces)
            transaction.each(_KEEP, [row | {"number": number, "body": body} for number, body in enumerate(bodies)])
        if known or self._pieces:
            note_change(transaction)


def damaged_pieces(transaction: Transaction) -> list[Skipped]:
    bodies = transaction.run("SELECT body FROM ol_ext_damage ORDER BY began, ended, file, number").scalars()
    return [Skipped(Place(file, line), reason, damaged=True) for file, line, reason in map(json.loads, bodies)]


def tally(transaction: Transaction) -> SkipTally:
    skipped = SkipTally()
    for piece in damaged_pieces(transaction):
        skipped.add(piece)
    return skipped
