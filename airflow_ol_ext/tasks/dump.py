"""The debug dump: all that the engine was given, in a file that ``airflow-ol-ext sql`` replays."""

from __future__ import annotations

import hashlib
import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path

from airflow_ol_ext import settings
from airflow_ol_ext._dump_format import DUMP_FORMAT, DUMP_VERSION
from airflow_ol_ext.datasets.databases import LiveCatalog
from airflow_ol_ext.tasks.sql_text import shown

log = logging.getLogger("airflow_ol_ext")


def dump(texts: Sequence[str], dialect: str | None, catalog: LiveCatalog) -> None:
    if not (folder := settings.dump_folder()):
        return
    content = json.dumps(
        {
            "format": DUMP_FORMAT,
            "version": DUMP_VERSION,
            "sql": [shown(text, dialect) for text in texts],
            "dialect": dialect,
            "defaults": catalog.defaults._asdict(),
            "schema": {".".join(table.parts): [column.name for column in table.columns] for table in catalog.tables},
        },
        indent=1,
    ).encode()
    # Named for its content, so that a task which runs every minute leaves one file.
    path = Path(folder).expanduser() / f"sql-{hashlib.sha256(content).hexdigest()[:16]}.json"
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
    log.info("Replay this task's SQL with: airflow-ol-ext sql %s", path)
