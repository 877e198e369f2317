"""The provider reports a skipped task as COMPLETE, which would otherwise pass for a write."""

from __future__ import annotations

import attrs
from openlineage.client.facet_v2 import RunFacet

from airflow_ol_ext._producer import PRODUCER
from airflow_ol_ext.compat.moments import Lineage


@attrs.define
class OlExtTaskRunFacet(RunFacet):
    skipped: bool


def mark_as_skipped(lineage: Lineage) -> None:
    lineage.run_facets["olExtTask"] = OlExtTaskRunFacet(skipped=True, producer=PRODUCER)
