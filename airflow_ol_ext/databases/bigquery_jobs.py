"""The configuration of a BigQuery job, as its REST API has it. Operators and the client both give one."""

from collections.abc import Mapping
from typing import Any


def properties(query: Mapping[str, Any]) -> dict[str, str]:
    return {each["key"]: each["value"] for each in query.get("connectionProperties") or ()}


def defaults(query: Mapping[str, Any], project: str | None) -> tuple[str | None, str | None, str | None]:
    """The project of a name with two parts; the dataset of a name with one, and that dataset's project."""
    dataset = query.get("defaultDataset") or {}
    return properties(query).get("dataset_project_id") or project, dataset.get("datasetId"), dataset.get("projectId")


def table_name(reference: Mapping[str, str]) -> str:
    """As in SQL. ``table$20260101`` is one partition of the table."""
    parts = reference.get("projectId"), reference["datasetId"], reference["tableId"].partition("$")[0]
    return ".".join(f"`{part}`" for part in parts if part)


def overwrites(job: Mapping[str, Any]) -> bool:
    is_truncated = job.get("writeDisposition") in ("WRITE_TRUNCATE", "WRITE_TRUNCATE_DATA")
    return is_truncated and "$" not in job["destinationTable"]["tableId"]


def loads_by_position(source_format: str, options: Mapping[str, Any]) -> bool:
    return source_format.upper() == "CSV" and options.get("csvOptions", options).get("sourceColumnMatch") != "NAME"
