"""Files that a task makes in the temporary folder and removes again. They are no datasets."""

import os
import tempfile
from pathlib import Path

from airflow_ol_ext.capture.journal import Journal
from airflow_ol_ext.databases.names import LOCAL, DatasetName

_CLOCK_TICK = 0.01
"""A file's times come from a coarser clock."""


def is_temporary(name: object) -> bool:
    if not (isinstance(name, DatasetName) and name.namespace == LOCAL):
        return False
    return name.name.startswith((os.path.join(tempfile.gettempdir(), ""), "/tmp/"))  # noqa: PTH118


def is_new(name: DatasetName, notes: Journal) -> bool:
    """One that an earlier task left is how the two are joined, even if this one removes it."""
    try:
        return Path(name.name).stat().st_ctime >= notes.started - _CLOCK_TICK
    except OSError:
        return True


def gone(names: set[DatasetName], notes: Journal) -> set[DatasetName]:
    """But for those that SQL names: a COPY's end has to meet the upload's."""
    missing = {name for name in names if not os.path.lexists(name.name)}
    texts = (getattr(getattr(entry, "statement", None), "text", "") for entry, _ in notes.entries if missing)
    in_sql = "\n".join({text for text in texts if "/" in text})
    return {name for name in missing if name.name not in in_sql}
