"""The one way in for extractors and mixins, and the last line of defence: it imports nothing that could break."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from airflow.providers.openlineage.extractors.base import OperatorLineage
from openlineage.client.facet_v2 import extraction_error_run

from airflow_ol_ext._producer import PRODUCER
from airflow_ol_ext.compat import metrics
from airflow_ol_ext.compat.moments import Lineage, TaskEvent
from airflow_ol_ext.compat.stock import Stock

if TYPE_CHECKING:
    from airflow_ol_ext.tasks.description import TaskLineage

log = logging.getLogger("airflow_ol_ext")


def lineage_of(event: TaskEvent, describe: Callable[[TaskLineage], None], stock: Stock) -> Lineage:
    """The provider's lineage for this event, with what ``describe`` says on top."""
    try:
        from airflow_ol_ext.tasks.extraction import extract

        return extract(event, describe, stock)
    except Exception as error:
        # Only the type is named: the fault may lie in the very code that removes secrets from messages.
        message = f"airflow-ol-ext failed with {type(error).__name__}, so this is the provider's own lineage"
        log.warning("%s", message)
        metrics.count("fallback")
    lineage = _providers_own(stock)
    earlier = getattr(lineage.run_facets.get("extractionError"), "errors", ())
    lineage.run_facets["extractionError"] = extraction_error_run.ExtractionErrorRunFacet(
        totalTasks=1,
        failedTasks=1,
        errors=[extraction_error_run.Error(errorMessage=message), *earlier],
        producer=PRODUCER,
    )
    return lineage


def _providers_own(stock: Stock) -> Lineage:
    """An extractor that raises loses even the declared inlets and outlets, which an empty answer keeps."""
    try:
        return stock.lineage()
    except Exception as error:
        log.warning("The provider's own extraction failed with %s", type(error).__name__)
        return OperatorLineage()
