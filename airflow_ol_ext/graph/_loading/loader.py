"""From a stream of events to lineage."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from contextlib import closing
from datetime import datetime
from typing import NamedTuple

from airflow_ol_ext._garbage import collector_paused
from airflow_ol_ext.events._reading import Decode, SavedEvent, Skipped, SkipTally
from airflow_ol_ext.graph._loading.builder import Builder
from airflow_ol_ext.graph._loading.history import History
from airflow_ol_ext.graph._loading.records import UnusableEventError, digest, skipped_tasks
from airflow_ol_ext.graph._loading.skimming import Skimmer
from airflow_ol_ext.graph._model import Lineage


class Loaded(NamedTuple):
    lineage: Lineage
    events: int
    later_events: int
    """How many of the events came after ``as_of``, and were left out."""
    skipped: SkipTally


def load(read: Callable[[Decode], Iterable[SavedEvent | Skipped]], as_of: datetime | None) -> Loaded:
    until = as_of.timestamp() if as_of else math.inf
    skipped, events, later_events = SkipTally(), 0, 0
    with closing(History()) as history:
        for piece in read(Skimmer(history).decode):
            if isinstance(piece, Skipped):
                skipped.add(piece)
                continue
            try:
                event = digest(piece.event)
            except UnusableEventError as error:
                skipped.add(Skipped(piece.place, str(error), damaged=True))
                continue
            events += 1
            if event.record.time <= until:
                history.add(event)
            else:
                later_events += 1
            if event.shape is None:
                # Even from after `as_of`: this is news about earlier runs.
                for skip in skipped_tasks(piece.event, event.record):
                    history.add(skip)
        with collector_paused():
            return Loaded(Builder(history).build(), events, later_events, skipped)
