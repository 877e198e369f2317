"""Events in SQLite or PostgreSQL, and the graph that they make."""

from airflow_ol_ext.store._database import StoreError
from airflow_ol_ext.store._store import Store

__all__ = ["Store", "StoreError"]
