"""Facets that a description brings along: valid, and each in the map where backends look for it."""

from collections.abc import Mapping
from typing import Any

import attrs
from openlineage.client import facet_v2
from openlineage.client.serde import Serde

from airflow_ol_ext.lineage.graph import Node
from airflow_ol_ext.lineage.steps import DescriptionError, kind_of
from airflow_ol_ext.protocol.typed import facet_map
from airflow_ol_ext.protocol.validation.facet_maps import Home
from airflow_ol_ext.protocol.validation.shapes import Fault, Findings
from airflow_ol_ext.protocol.validation.standard_facets import RULES
from airflow_ol_ext.protocol.wire import NotJsonError, to_dict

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
    # The client's own JSON has no form for a Decimal, and in older releases for a date.
    if attrs.has(type(facet)) and _clients_json(facet) == plain:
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
    return plain


def _clients_json(facet: object) -> object:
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
