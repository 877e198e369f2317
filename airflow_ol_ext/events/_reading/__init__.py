"""Saved events, read as a stream from files as people have them."""

from airflow_ol_ext.events._reading.pieces import Place, ReadError, SavedEvent, Skipped, SkipTally
from airflow_ol_ext.events._reading.reader import read_events
from airflow_ol_ext.events._reading.scanner import Decode, decode_object

__all__ = ["Decode", "Place", "ReadError", "SavedEvent", "SkipTally", "Skipped", "decode_object", "read_events"]
