"""`python -m tests.store.freezing` saves the frozen events as a store of the newest format.

Run it for a new format, and never for one that has been released.
"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from airflow_ol_ext.store import Store
from airflow_ol_ext.store._database import FORMATS

RELEASED = Path(__file__).parents[1] / "released"
EVENTS = (RELEASED / "store-1.jsonl").read_text().splitlines()


def thawed(version, file):
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript((RELEASED / f"store-{version}.sql").read_text())
    return Store(file)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Store(f"{folder}/s.db").add(EVENTS)
        with closing(sqlite3.connect(f"{folder}/s.db")) as connection:
            (RELEASED / f"store-{FORMATS[-1]}.sql").write_text("".join(f"{line}\n" for line in connection.iterdump()))
