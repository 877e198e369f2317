"""Facets that a description brings along: valid, free of secrets, and each in the map where backends look for it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import attrs
from openlineage.client import facet_v2
from openlineage.client.serde import Serde

from airflow_ol_ext.datasets.flow import Node
from airflow_ol_ext.protocol.typed import facet_map
from airflow_ol_ext.protocol.validation.facet_maps import Home
from airflow_ol_ext.protocol.validation.faults import Fault, Findings
from airflow_ol_ext.protocol.validation.standard_facets import RULES
from airflow_ol_ext.protocol.wire import NotJsonError, to_dict
from airflow_ol_ext.secrets import scrub_text
from airflow_ol_ext.tasks.places import kind_of
from airflow_ol_ext.tasks.problems import DescriptionError

_HOMES = {
    "run": (Home.RUN,),
    "job": (Home.JOB,),
    "input": (Home.DATASET, Home.INPUT),
    "output": (Home.DATASET, Home.OUTPUT),
}
_BASES: dict[Home, type] = {
    Home.RUN: facet_v2.RunFacet,
    Home.JOB: facet_v2.JobFacet,
    Home.DATASET: facet_v2.DatasetFacet,
    Home.INPUT: facet_v2.InputDatasetFacet,
    Home.OUTPUT: facet_v2.OutputDatasetFacet,
}


def checked_facet(name: object, facet: object, of: str) -> Any:
    """``of`` is ``run``, ``job``, ``input`` or ``output``. A facet may also be given as its JSON."""
    if not isinstance(name, str) or not name.strip():
        raise DescriptionError("a facet's name must be text that is not empty")
    plain = _plain(name, facet)
    home, faults = _best_home(name, facet, plain, of)
    if errors := [fault for fault in faults if fault.severity == "error"]:
        raise DescriptionError(f"the facet {errors[0].path.removeprefix('$.')}: {errors[0].message}")
    # The provider's masking mangles plain dictionaries, and its JSON has no form for a date or a Decimal.
    if attrs.has(type(facet)) and _stock_json(facet) == plain:
        return facet
    return facet_map(_BASES[home], {name: plain})[name]


def attach(node: Node, facets: Mapping[str, Any], *, writes: bool) -> None:
    """Put checked facets on a dataset: ``outputStatistics``, for one, goes in ``outputFacets``."""
    homes = {Home.DATASET: node.facets, Home.INPUT: node.input_facets, Home.OUTPUT: node.output_facets}
    for name, facet in facets.items():
        home, _ = _best_home(name, facet, to_dict(facet), "output" if writes else "input")
        homes[home][name] = facet


def _plain(name: str, facet: object) -> dict[str, Any]:
    try:
        plain = to_dict(facet) if attrs.has(type(facet)) or isinstance(facet, Mapping) else None
    except NotJsonError as error:
        raise DescriptionError(f"the facet {name}{str(error).removeprefix('$')}") from None
    except RecursionError:
        raise DescriptionError(f"the facet {name} is nested too deeply, or contains itself") from None
    if not isinstance(plain, dict) or "_schemaURL" not in plain:
        raise DescriptionError(
            f"the facet {name} is {kind_of(facet)}: give one of openlineage-python's facets, "
            "or make one with airflow_ol_ext.events.custom_facet"
        )
    return {key: _scrubbed(value) for key, value in plain.items()}


def _scrubbed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _scrubbed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_scrubbed(item) for item in value]
    return scrub_text(value) if isinstance(value, str) else value


def _stock_json(facet: object) -> object:
    try:
        return Serde.to_dict(facet)
    except Exception:
        return None


def _best_home(name: str, facet: object, plain: object, of: str) -> tuple[Home, list[Fault]]:
    """Where the spec puts a standard facet, and where its base class puts any other."""
    homes = sorted(_HOMES[of], key=lambda home: not isinstance(facet, _BASES[home]))
    return min(((home, _faults(home, name, plain)) for home in homes), key=lambda found: len(found[1]))


def _faults(home: Home, name: str, plain: object) -> list[Fault]:
    findings = Findings()
    RULES.map_of(home)({name: plain}, (), findings)
    return findings.faults
