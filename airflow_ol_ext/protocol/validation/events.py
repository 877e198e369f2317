"""The three kinds of event, and column lineage that points at nothing, which backends drop without a word."""

from collections.abc import Collection, Iterator
from typing import Any

from airflow_ol_ext.protocol.validation.facet_maps import Home
from airflow_ol_ext.protocol.validation.shapes import TIME, URI, Findings, Path, Shape, array, one_of, quoted, record
from airflow_ol_ext.protocol.validation.standard_facets import JOB, NAMED, RULES, RUN

_Name = tuple[str, str]


def _only_on(side: str) -> Shape:
    def check(value: Any, path: Path, findings: Findings) -> None:
        for key in value if isinstance(value, dict) else ():
            findings.error((*path, key), f"only {side} has {path[-1]}")

    return check


_FACETS = RULES.map_of(Home.DATASET)
_NOT_INPUT, _NOT_OUTPUT = _only_on("an input"), _only_on("an output")
_DATASETS = {
    "inputs": array(record(NAMED, facets=_FACETS, inputFacets=RULES.map_of(Home.INPUT), outputFacets=_NOT_OUTPUT)),
    "outputs": array(record(NAMED, facets=_FACETS, inputFacets=_NOT_INPUT, outputFacets=RULES.map_of(Home.OUTPUT))),
}
_BASE = {"eventTime": TIME, "producer": URI, "schemaURL": URI}
_STATE = one_of("START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER")
_RUN_EVENT = record({**_BASE, "run": RUN, "job": JOB}, eventType=_STATE, **_DATASETS)
_JOB_EVENT = record({**_BASE, "job": JOB}, **_DATASETS)
_DATASET_EVENT = record(
    {**_BASE, "dataset": record(NAMED, facets=_FACETS, inputFacets=_NOT_INPUT, outputFacets=_NOT_OUTPUT)}
)


def check_event(event: Any, findings: Findings) -> None:
    shape = _shape_of(event) if isinstance(event, dict) else _RUN_EVENT
    shape(event, (), findings)
    if shape is not _RUN_EVENT and "job" in event and "dataset" in event:
        findings.error((), "an event without a run is about a job or about a dataset, not both")


def _shape_of(event: dict[str, Any]) -> Shape:
    """An event is held to the kind that it claims: a run event that has lost its run is not a valid job event."""
    claimed = str(event.get("schemaURL")).rpartition("/")[2]
    if claimed == "RunEvent" or ("run" in event and ("job" in event or "dataset" not in event)):
        return _RUN_EVENT
    if "job" in event:
        return _JOB_EVENT
    if "dataset" in event or claimed == "DatasetEvent":
        return _DATASET_EVENT
    return _JOB_EVENT if claimed == "JobEvent" else _RUN_EVENT


def check_edges(event: Any, findings: Findings) -> None:
    """Warns of column lineage that points at nothing the event declares, which backends drop without a word.

    The event may be invalid, so every step allows for a value of the wrong type.
    """
    datasets = [((side, index), item) for side in ("inputs", "outputs") for index, item in _items(event, side)]
    declared: dict[_Name, set[str]] = {}
    for _, dataset in datasets:
        aliases = [alias for _, alias in _items(dataset, "facets", "symlinks", "identifiers")]
        for name in filter(None, map(_name_of, [dataset, *aliases])):
            declared.setdefault(name, set()).update(_columns(dataset))
    for path, dataset in datasets:
        _check_targets(dataset, path, findings)
        _check_sources(dataset, path, declared, findings)
    # A dataset event has no inputs to hold its sources to.
    _check_targets(_at(event, "dataset"), ("dataset",), findings)


def _check_targets(dataset: Any, path: Path, findings: Findings) -> None:
    columns = _columns(dataset)
    for column in _lineage_fields(dataset):
        if columns and not _is_declared(column, columns):
            message = f"the dataset's schema has no field {quoted(column)}{_other_case(column, columns)}"
            findings.warning((*path, "facets", "columnLineage", "fields", column), message)


def _check_sources(dataset: Any, path: Path, declared: dict[_Name, set[str]], findings: Findings) -> None:
    reported: set[object] = set()
    for edge_path, edge in _edges(dataset, (*path, "facets", "columnLineage")):
        name, field = _name_of(edge), _at(edge, "field")
        if name is None or not isinstance(field, str) or name in reported or (name, field) in reported:
            continue
        if name not in declared:
            reported.add(name)
            hint = _other_case(name[1], [other for namespace, other in declared if namespace == name[0]])
            findings.warning(edge_path, f"{quoted(name[1])} in {quoted(name[0])} is not an input or output{hint}")
        elif declared[name] and not _is_declared(field, declared[name]):
            reported.add((name, field))
            message = f"the schema of {quoted(name[1])} has no field {quoted(field)}"
            findings.warning((*edge_path, "field"), message + _other_case(field, declared[name]))


def _edges(dataset: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    for column, lineage in _lineage_fields(dataset).items():
        for index, edge in _items(lineage, "inputFields"):
            yield (*path, "fields", column, "inputFields", index), edge
    for index, edge in _items(dataset, "facets", "columnLineage", "dataset"):
        yield (*path, "dataset", index), edge


def _lineage_fields(dataset: Any) -> dict[str, Any]:
    fields = _at(dataset, "facets", "columnLineage", "fields")
    return {str(column): lineage for column, lineage in fields.items()} if isinstance(fields, dict) else {}


def _columns(dataset: Any) -> set[str]:
    names = (_at(field, "name") for _, field in _items(dataset, "facets", "schema", "fields"))
    return {name for name in names if isinstance(name, str)}


def _is_declared(field: str, columns: set[str]) -> bool:
    """``address.city`` is part of the column ``address``."""
    return field in columns or field.partition(".")[0] in columns


def _other_case(name: str, names: Collection[str]) -> str:
    twin = next((other for other in names if other.lower() == name.lower()), None)
    return f" ({quoted(twin)} differs only in case)" if twin else ""


def _name_of(value: Any) -> _Name | None:
    namespace, name = _at(value, "namespace"), _at(value, "name")
    return (namespace, name) if isinstance(namespace, str) and isinstance(name, str) else None


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _items(value: Any, *keys: str) -> Iterator[tuple[int, Any]]:
    items = _at(value, *keys)
    return enumerate(items if isinstance(items, list) else ())
