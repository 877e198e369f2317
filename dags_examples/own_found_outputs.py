"""An operator that finds its outputs while it runs: with a mixin, and with an extractor (acme/extractors.py).

Runs on SQLite or PostgreSQL, as the connection `warehouse`.
"""

import csv
import tempfile
from itertools import groupby
from pathlib import Path

from acme.operators import AcmeSplitOperator
from airflow import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

from airflow_ol_ext.mixins import LineageMixin, Table

try:
    from airflow.sdk import BaseHook, BaseOperator
except ImportError:  # Before Airflow 3.1
    from airflow.hooks.base import BaseHook
    from airflow.models import BaseOperator

READINGS = Table("warehouse", "readings")


class ExportByStationOperator(LineageMixin, BaseOperator):
    """Writes one file for each station that has readings."""

    def __init__(self, *, folder, **kwargs):
        super().__init__(**kwargs)
        self.folder = folder

    def describe_lineage(self, lineage):
        lineage.reads(READINGS)

    def execute(self, context):
        Path(self.folder).mkdir(exist_ok=True)
        readings = BaseHook.get_hook("warehouse").get_records("SELECT station, celsius FROM readings ORDER BY 1")
        for station, its_readings in groupby(readings, lambda reading: reading[0]):
            rows = [[celsius + 273] for _, celsius in its_readings]
            file = Path(self.folder, f"station_{station}.csv")
            with file.open("w", newline="") as output:
                csv.writer(output).writerows([["kelvin"], *rows])

            self.lineage.writes(file, rows=len(rows), size=file.stat().st_size, lifecycle="OVERWRITE")
            self.lineage.edge((READINGS, "celsius"), (file, "kelvin"), "TRANSFORMATION")
            self.lineage.edge((READINGS, "station"), file, "FILTER")


SAMPLE_DATA = [
    "DROP TABLE IF EXISTS readings",
    "CREATE TABLE readings (station INTEGER, celsius INTEGER)",
    "INSERT INTO readings VALUES (1, 4), (1, 6), (2, 27)",
]

with DAG("own_found_outputs", schedule=None, doc_md=__doc__):
    (
        SQLExecuteQueryOperator(task_id="load_sample_data", conn_id="warehouse", sql=SAMPLE_DATA)
        >> ExportByStationOperator(task_id="with_mixin", folder=f"{tempfile.gettempdir()}/station_readings")
        >> AcmeSplitOperator(task_id="with_extractor", conn_id="warehouse", source="readings", by="station")
    )
