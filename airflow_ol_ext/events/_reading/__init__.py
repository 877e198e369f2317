"""Saved events, read as a stream from files as people have them."""

from airflow_ol_ext.events._reading.pieces import Place, ReadError, SavedEvent, Skipped, SkipTally
from airflow_ol_ext.events._reading.reader import read_events

__all__ = ["Place", "ReadError", "SavedEvent", "SkipTally", "Skipped", "read_events"]
