"""Airflow's own database, which a task's process uses on Airflow 2 and under ``dag.test()``."""

import sys
from types import FrameType
from typing import Any


def _engine() -> Any:
    return vars(sys.modules["airflow.settings"]).get("engine")


def is_at_work_in(frame: FrameType) -> bool:
    """Whether Airflow's engine, or its pool, is connecting or running a statement there."""
    if not str(frame.f_globals.get("__name__")).startswith(("sqlalchemy.pool.", "sqlalchemy.engine.base")):
        return False
    engine, owner = _engine(), frame.f_locals.get("self")
    return engine is not None and (owner is engine.pool or getattr(owner, "__dict__", {}).get("engine") is engine)


def is_at(host_or_file: object, database: object) -> bool:
    url = getattr(_engine(), "url", None)
    return url is not None and (url.database == host_or_file or (url.host, url.database) == (host_or_file, database))
