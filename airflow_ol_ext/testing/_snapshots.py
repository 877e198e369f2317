"""Comparing lineage with a saved copy, without what changes from run to run or from release to release."""

import difflib
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from airflow_ol_ext._producer import PRODUCER, READS_FACET, TASK_FACET, UNKNOWN_TYPE, WRITES_FACET
from airflow_ol_ext._text import TextError, read_text
from airflow_ol_ext.testing._reported import ReportedLineage
from airflow_ol_ext.testing._running import RunResult

UPDATE = "OL_EXT_UPDATE_SNAPSHOTS"
_VERSION = 1

# What the provider says of Airflow, the host and the versions, and nothing of the data.
_BOOKKEEPING = frozenset(
    {"airflow", "airflowDagRun", "airflowState", "airflow_mappedTask", "debug", "environmentVariables", "jobType"}
    | {"jobDependencies", "nominalTime", "parent", "processing_engine", "sourceCodeLocation", "unknownSourceAttribute"}
)
_SIGNATURES = frozenset({"_producer", "_schemaURL", "stackTrace"})
_UUID = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", re.IGNORECASE)
_TIME = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?")
_EVENT_ORDER = {"START": 0, "RUNNING": 1}


def assert_snapshot(
    lineage: ReportedLineage | RunResult | Sequence[Mapping[str, Any]],
    path: str | os.PathLike[str],
    *,
    replace: Mapping[str, str] | None = None,
) -> None:
    """Compare with the JSON file at ``path``. Ids, times and versions do not count, nor the order of events.

    With ``OL_EXT_UPDATE_SNAPSHOTS=1`` the file is written instead.

    :param replace: other text that varies, and what stands for it: ``{str(tmp_path): "<tmp>"}``.
    """
    __tracebackhide__ = True
    file = Path(path)
    found = _as_text({"version": _VERSION, "events": _stable_events(lineage, replace or {})})
    if os.environ.get(UPDATE, "").lower() in ("1", "true"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(found, encoding="utf-8", errors="backslashreplace", newline="\n")
        return
    saved = _saved(file)
    if saved != found:
        diff = difflib.unified_diff(saved.splitlines(), found.splitlines(), str(file), "reported", lineterm="", n=6)
        raise AssertionError("\n".join([f"the lineage has changed. If it should, run again with {UPDATE}=1.", *diff]))


def _saved(file: Path) -> str:
    __tracebackhide__ = True
    if not file.exists():
        raise AssertionError(f"there is no snapshot {file}. To write it, run again with {UPDATE}=1.")
    try:
        return _as_text(_stable(json.loads(read_text(file)), {}))
    except (TextError, ValueError, RecursionError) as error:
        raise AssertionError(f"{file} is not a snapshot ({error}). To replace it, run again with {UPDATE}=1.") from None


def _as_text(snapshot: object) -> str:
    return json.dumps(snapshot, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def _stable_events(lineage: Any, replacements: Mapping[str, str]) -> list[Any]:
    events = [lineage.event] if isinstance(lineage, ReportedLineage) else getattr(lineage, "events", lineage)
    events = [events] if isinstance(events, Mapping) else events
    if isinstance(lineage, RunResult):
        events = [event for event in events if not _starts_a_dag_run(event)]
    stable = [_stable(_lineage_in(event), replacements) for event in events]
    return sorted(
        stable, key=lambda event: (event.get("job", ""), _EVENT_ORDER.get(event.get("type"), 2), _as_text(event))
    )


def _starts_a_dag_run(event: Mapping[str, Any]) -> bool:
    job_type = event.get("job", {}).get("facets", {}).get("jobType", {}).get("jobType")
    return (job_type, event.get("eventType")) == ("DAG", "START")


def _lineage_in(event: Mapping[str, Any]) -> dict[str, Any]:
    job, run = event.get("job") or {}, event.get("run") or {}
    parts = {
        "job": job.get("name"),
        "type": event.get("eventType"),
        "inputs": _by_name(event.get("inputs") or ()),
        "outputs": _by_name(event.get("outputs") or ()),
        "jobFacets": _without_bookkeeping(job.get("facets") or {}),
        "runFacets": _without_bookkeeping(run.get("facets") or {}),
    }
    return {name: part for name, part in parts.items() if part}


def _by_name(datasets: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    filled = [{key: value for key, value in _without_steps(dataset).items() if value} for dataset in datasets]
    return sorted(filled, key=lambda dataset: (dataset["name"], dataset["namespace"]))


def _without_steps(dataset: Mapping[str, Any]) -> dict[str, Any]:
    """They restate the task's SQL, for the commands that ask questions of many events."""
    maps = {key: dataset.get(key) or {} for key in ("inputFacets", "outputFacets")}
    ours = (READS_FACET, WRITES_FACET)
    return {**dataset, **{key: {name: each[name] for name in each if name not in ours} for key, each in maps.items()}}


def _without_bookkeeping(facets: Mapping[str, Any]) -> dict[str, Any]:
    kept = {
        name: facet for name, facet in facets.items() if name not in _BOOKKEEPING and name not in ("tags", TASK_FACET)
    }
    if notes := {key: note for key, note in facets.get(TASK_FACET, {}).items() if key in ("skipped", "trimmed")}:
        kept[TASK_FACET] = notes
    # The client tags every run with its own version.
    if tags := [tag for tag in facets.get("tags", {}).get("tags", ()) if tag.get("source") != "OPENLINEAGE_CLIENT"]:
        kept["tags"] = {"tags": sorted(tags, key=_as_text)}
    return kept


def _counts(key: str, item: Any) -> bool:
    """A type that is not known says nothing, and our symlinks follow from the dataset's name."""
    is_our_link = key == "symlinks" and isinstance(item, Mapping) and item.get("_producer") == PRODUCER
    return not (key in _SIGNATURES or is_our_link or (key == "type" and item in ("", UNKNOWN_TYPE)))


def _stable(value: Any, replacements: Mapping[str, str]) -> Any:
    if isinstance(value, Mapping):
        kept = {key: unquote(item) if key == "uri" and isinstance(item, str) else item for key, item in value.items()}
        return {key: _stable(item, replacements) for key, item in kept.items() if _counts(key, item)}
    if isinstance(value, list):
        return [_stable(item, replacements) for item in value]
    if not isinstance(value, str):
        return value
    for text, stand_in in replacements.items():
        value = value.replace(text, stand_in)
    return _TIME.sub("<time>", _UUID.sub("<id>", value))
