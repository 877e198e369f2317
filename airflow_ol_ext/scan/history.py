"""What the last runs showed of the tasks that a scan cannot read."""

from collections.abc import Collection, Sequence
from pathlib import Path

from airflow_ol_ext._producer import TASK_FACET
from airflow_ol_ext.events._reading import ReadError, SavedEvent, SkipTally, read_events
from airflow_ol_ext.graph._loading.plain import Name, mapping, mappings, name_of, text
from airflow_ol_ext.graph._times import parse_time
from airflow_ol_ext.runtime.trimming import datasets_of, task_facet, unseen_in
from airflow_ol_ext.scan.events import Json, united
from airflow_ol_ext.scan.options import ScanError


def has_gaps(event: Json) -> bool:
    return bool(unseen_in(event))


def last_runs(paths: Sequence[Path], jobs: Collection[Name], warnings: list[str]) -> dict[Name, list[Json]]:
    """For each job, its successes in the DAG run that had the latest: a mapped task has several."""
    latest: dict[Name, dict[str, list[tuple[float, Json]]]] = {}
    skipped, count = SkipTally(), 0
    try:
        for piece in read_events(paths):
            if not isinstance(piece, SavedEvent):
                skipped.add(piece)
                continue
            event, count = piece.event, count + 1
            if (job := name_of(event.get("job"))) in jobs and (time := _time_of_success(event)):
                parent = text(mapping(event, "run", "facets", "parent", "run").get("runId")) or str(time)
                latest.setdefault(job, {}).setdefault(parent, []).append((time, _essence(event)))
    except ReadError as error:
        raise ScanError(f"--history: {error}") from None
    if not count:
        raise ScanError(f"--history: no OpenLineage events in {', '.join(map(str, paths))}")
    warnings += [f"--history: {skipped.damaged:,} damaged events were skipped"] if skipped.damaged else []
    newest = {job: max(runs.values(), key=lambda run: max(time for time, _ in run)) for job, runs in latest.items()}
    return {job: [event for _, event in sorted(run, key=lambda each: each[0])] for job, run in newest.items()}


def with_history(scanned: Json, runs: list[Json]) -> Json:
    """Only a watched run of the same code answers for what the scan could not see. Any other may be out of date."""
    past, code = united([{key: run[key] for key in scanned} for run in runs]), task_facet(scanned).get("code")
    is_same = bool(code) and all(task_facet(run).get("code") == code and task_facet(run).get("watched") for run in runs)
    lacks_only_columns = all(each["scope"] in ("step", "datasets") for each in unseen_in(scanned))
    if lacks_only_columns and unseen_in(past) and _uses(past) <= _uses(scanned):
        return scanned  # The run knew no more.
    if not is_same and (datasets_of(scanned) or not datasets_of(past)):
        return scanned
    if is_same:
        del task_facet(scanned)["unseen"]
        scanned["run"]["facets"].pop("extractionError", None)
    # The hash leaves out a task's arguments, so what the scan did see stays beside what the run did.
    event = past if is_same and _uses(scanned) <= _uses(past) else united([scanned, past])
    task_facet(event)["from_history"] = {"run_id": runs[-1]["run"]["runId"], "time": runs[-1]["eventTime"]}
    return event


def _uses(event: Json) -> set[tuple[object, ...]]:
    found: set[tuple[object, ...]] = {(side, name_of(each)) for side in ("inputs", "outputs") for each in event[side]}
    for output in event["outputs"]:
        for column, entry in mapping(output, "facets", "columnLineage", "fields").items():
            sources = mappings(mapping(entry).get("inputFields"))
            found |= {(name_of(output), column, name_of(source), source.get("field")) for source in sources}
    return found


def _time_of_success(event: Json) -> float | None:
    if event.get("eventType") != "COMPLETE" or mapping(event, "run", "facets", TASK_FACET).get("skipped"):
        return None
    try:
        return parse_time(text(event.get("eventTime"))).timestamp()
    except ValueError:
        return None


def _essence(event: Json) -> Json:
    """Without counts, which are that run's alone."""
    run, job = mapping(event, "run", "facets"), mapping(event, "job", "facets")
    own: Json = {TASK_FACET: {}} | {name: run[name] for name in (TASK_FACET, "extractionError") if name in run}
    sides = {side: mappings(event.get(side)) for side in ("inputs", "outputs")}
    for dataset in datasets_of(sides):
        for side in ("input", "output"):
            mapping(dataset.get(f"{side}Facets")).pop(f"{side}Statistics", None)
    return sides | {
        "eventTime": event["eventTime"],
        "run": {"runId": text(mapping(event, "run").get("runId")), "facets": own},
        "job": {"facets": {name: job[name] for name in ("sql",) if name in job}},
    }
