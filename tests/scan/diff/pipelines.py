"""Many small pipelines in one scan. Each gets a DAG and a database of its own, whose names are then made alike."""

import json
import re
from collections import defaultdict
from typing import NamedTuple

from airflow_ol_ext.scan import ScanOptions, scan_folder

DAG_FILE = """
import json, pathlib
from airflow import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

for name, tasks in json.loads(pathlib.Path(__file__).with_suffix(".json").read_text()).items():
    with DAG(name, schedule=None, default_args={"owner": "ana", "conn_id": name}):
        earlier = []
        for task, sql in tasks.items():
            earlier = [earlier >> SQLExecuteQueryOperator(task_id=task, sql=sql)]
"""


class Pipeline(NamedTuple):
    tasks: dict
    """Each task's SQL. They run in this order."""
    ddl: str = ""


def scan_all(pipelines, folder):
    """The events of each."""
    names = [f"pipeline{number}x" for number in range(len(pipelines))]
    (folder / "dags").mkdir()
    (folder / "dags/all.py").write_text(DAG_FILE)
    (folder / "dags/all.json").write_text(
        json.dumps({name: each.tasks for name, each in zip(names, pipelines, strict=True)})
    )
    schemas = []
    for name, pipeline in zip(names, pipelines, strict=True):
        if pipeline.ddl:
            (folder / f"{name}.sql").write_text(pipeline.ddl)
            schemas.append(f"{name}={folder / name}.sql")
    connections = {name: {"conn_type": "postgres", "host": name, "schema": "db"} for name in names}
    (folder / "connections.json").write_text(json.dumps(connections))
    options = ScanOptions(connections=folder / "connections.json", schemas=tuple(schemas), timeout=600)
    result = scan_folder(folder / "dags", options)
    assert not result.failed, result.failed
    found = defaultdict(list)
    for event in result.events:
        own = event.get("run", event["job"])["facets"]["olExtTask"]
        own.pop("code", None)  # Like `arguments`, it covers the connection's id.
        own.get("scanned", {}).pop("arguments", None)
        text = json.dumps(event)
        found[re.search(r"pipeline\d+x", text)[0]].append(re.sub(r"pipeline\d+x", "shop", text))
    return [found[name] for name in names]
