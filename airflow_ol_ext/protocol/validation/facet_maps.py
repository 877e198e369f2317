"""Checks a map of facets: that each one belongs there, and has the fields of its kind."""

import re
from enum import Enum
from typing import Any, NamedTuple

from airflow_ol_ext.protocol.validation.shapes import OBJECT, URI, Findings, Path, Shape, boolean, record


class Home(Enum):
    RUN = "a run's facets"
    JOB = "a job's facets"
    DATASET = "a dataset's facets"
    INPUT = "an input's inputFacets"
    OUTPUT = "an output's outputFacets"


class StandardFacet(NamedTuple):
    home: Home
    key: str
    schema: str
    """The last part of its ``_schemaURL``."""
    shape: Shape


_SIGNED = record({"_producer": URI, "_schemaURL": URI})
_DELETABLE = record({"_producer": URI, "_schemaURL": URI}, _deleted=boolean)
_OFFICIAL_URL = re.compile(r"https?://(?:openlineage\.io|(?:raw\.)?github(?:usercontent)?\.com/OpenLineage)/")
# The project's own integrations have long put these there, and backends read them.
_TOLERATED = {(Home.DATASET, "dataQualityAssertions"), (Home.DATASET, "dataQualityMetrics")}


class FacetRules:
    def __init__(self) -> None:
        self._by_key: dict[str, list[StandardFacet]] = {}
        self._by_schema: dict[str, StandardFacet] = {}

    def add(self, facet: StandardFacet) -> None:
        self._by_key.setdefault(facet.key, []).append(facet)
        self._by_schema[facet.schema] = facet

    def map_of(self, home: Home) -> Shape:
        def check(value: Any, path: Path, findings: Findings) -> None:
            OBJECT(value, path, findings)
            for key, facet in value.items() if isinstance(value, dict) else ():
                self._check_facet(home, key, facet, (*path, key), findings)

        return check

    def _check_facet(self, home: Home, key: str, facet: Any, path: Path, findings: Findings) -> None:
        is_deletable = home in (Home.JOB, Home.DATASET)
        (_DELETABLE if is_deletable else _SIGNED)(facet, path, findings)
        if not isinstance(facet, dict):
            return
        if not str(key).strip():
            findings.error(path, "a facet's key must not be empty")
        standard = self._recognize(home, key, str(facet.get("_schemaURL")))
        if standard is None:
            return
        if standard.home is not home:
            report = findings.warning if (home, standard.key) in _TOLERATED else findings.error
            report(path, f"{standard.schema} belongs in {standard.home.value}, not in {home.value}")
        elif standard.key != key:
            findings.warning(path, f"backends look for {standard.schema} under the key {standard.key}")
        if not (is_deletable and facet.get("_deleted") is True):
            standard.shape(facet, path, findings)

    def _recognize(self, home: Home, key: str, url: str) -> StandardFacet | None:
        """By the schema that it names, or else by its key, which is what backends go by."""
        is_official = _OFFICIAL_URL.match(url)
        if is_official and (named := self._by_schema.get(url.rpartition("/")[2])):
            return named
        namesakes = self._by_key.get(key, [])
        at_home = next((facet for facet in namesakes if facet.home is home), None)
        # With a schema of its own, a facet may reuse a key that is standard only in some other map.
        return at_home or (namesakes[0] if namesakes and is_official and url.endswith("/BaseFacet") else None)
