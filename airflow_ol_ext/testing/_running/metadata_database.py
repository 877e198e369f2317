"""An empty SQLite metadata database. Migrating one takes many seconds, so a copy is kept in the user's cache."""

import hashlib
import os
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Mapping
from contextlib import closing, suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from airflow_ol_ext.testing._running.results import DagRunError

_FORMAT_VERSION = 1
_PACKAGES_WITH_TABLES = ("apache-airflow", "apache-airflow-providers-fab", "apache-airflow-providers-edge3")


def create_metadata_database(home: Path, environment: Mapping[str, str]) -> None:
    database = home / "airflow.db"
    cached = _cached_copy()
    if _is_sound(cached):
        shutil.copyfile(cached, database)
        return
    _migrate(environment)
    with suppress(OSError, sqlite3.Error):  # A cache that cannot be written only costs time.
        _save(database, cached)


def _migrate(environment: Mapping[str, str]) -> None:
    migration = subprocess.run(
        [sys.executable, "-m", "airflow", "db", "migrate"],
        env=environment,
        cwd=environment["AIRFLOW_HOME"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if migration.returncode:
        cause = migration.stdout.strip().rpartition("\n")[2]
        raise DagRunError(f"Airflow could not create its database: {cause}", migration.stdout)


def _cached_copy() -> Path:
    versions = " ".join(map(_installed_version, _PACKAGES_WITH_TABLES))
    key = hashlib.sha256(versions.encode()).hexdigest()[:16]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "airflow-ol-ext" / f"metadata-v{_FORMAT_VERSION}-{key}.db"


def _installed_version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "none"


def _is_sound(cached: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{cached.absolute().as_uri()}?immutable=1", uri=True)) as database:
            migrated = database.execute("SELECT 1 FROM alembic_version").fetchone() is not None
            return migrated and database.execute("PRAGMA quick_check").fetchone() == ("ok",)
    except sqlite3.Error:
        return False


def _save(database: Path, cached: Path) -> None:
    cached.parent.mkdir(parents=True, exist_ok=True)
    unfinished = cached.with_suffix(f".{os.getpid()}.tmp")
    # A plain copy would miss what is still in the write-ahead log.
    with closing(sqlite3.connect(database)) as source, closing(sqlite3.connect(unfinished)) as copy:
        source.backup(copy)
    unfinished.replace(cached)
