"""Importing it is its work."""
from pathlib import Path

from team.warehouse import Loader

Path(__file__).with_name("was_run").touch()
Loader("totals").load()
