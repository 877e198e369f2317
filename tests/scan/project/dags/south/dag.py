import sys
from pathlib import Path

from airflow import DAG
from team import sql

sys.path.insert(0, str(Path(__file__).parent))
from place import TABLE

with DAG("south"):
    sql("empty", f"TRUNCATE {TABLE}")
