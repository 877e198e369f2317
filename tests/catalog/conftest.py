import json
from pathlib import Path

import pytest

from airflow_ol_ext.cli.main import main

HERE = Path(__file__).parent
NAMES = ("--namespace", "postgres://db:5432", "--database", "shop")


def catalog(folder, *words, status=0):
    """The command's events."""
    file = folder / "catalog.jsonl"
    assert main(["catalog", *map(str, words), "--events", str(file)]) == status
    return [json.loads(line) for line in file.read_text().splitlines()]


def kind_of(event):
    return event.get("run", {}).get("facets", {}).get("olExtTask", {}).get("definition")


def short(name):
    return ".".join(str(name).removesuffix(".routine").split(".")[-2:])


def edges_in(events):
    return {
        (event["job"]["name"], f"{output['name']}.{column}", f"{source['name']}.{source['field']}", how["subtype"])
        for event in filter(kind_of, events)
        for output in event["outputs"]
        for column, entry in output["facets"].get("columnLineage", {}).get("fields", {}).items()
        for source in entry["inputFields"]
        for how in source["transformations"]
    }


def reached(trail):
    return {short(hop.column) for hop in trail.direct}


def failing(trail):
    return {short(failure.job.name).rpartition(".")[2] for failure in trail.will_fail}


@pytest.fixture
def from_ddl(tmp_path):
    def from_ddl(ddl, *words, **options):
        (tmp_path / "ddl.sql").write_text(ddl)
        return catalog(tmp_path, "--ddl", tmp_path / "ddl.sql", *NAMES, *words, **options)

    return from_ddl
