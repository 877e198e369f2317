"""One event's lineage: the task's description, followed within the deadline and laid over the provider's own.

Whatever goes wrong here, the answer is at least what the provider would have reported, with the cause beside it.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeAlias

from airflow.providers.openlineage.extractors.base import OperatorLineage

from airflow_ol_ext import settings
from airflow_ol_ext.compat import metrics, provider
from airflow_ol_ext.compat.moments import Lineage, Moment, TaskEvent
from airflow_ol_ext.compat.stock import Stock
from airflow_ol_ext.datasets.adopting import adopt
from airflow_ol_ext.datasets.flow import Flow
from airflow_ol_ext.tasks import problems
from airflow_ol_ext.tasks.assembling import assemble, keeps_datasets, scrub_checks
from airflow_ol_ext.tasks.deadline import Deadline
from airflow_ol_ext.tasks.description import TaskLineage, steps_of
from airflow_ol_ext.tasks.exempting import exempt_from_masking
from airflow_ol_ext.tasks.interpreting import interpret
from airflow_ol_ext.tasks.problems import reporting
from airflow_ol_ext.tasks.selection import is_selected
from airflow_ol_ext.tasks.size_budget import shed_unsendable_edges

Describe: TypeAlias = Callable[[TaskLineage], None]

# Shares of the provider's timeout. What is left after the last is for sending the event.
_OUR_USUAL_SHARE = 0.5
_OUR_LARGEST_SHARE = 0.7
_SHARE_WITH_STOCK = 0.9

_HAS_RUN = {Moment.START: False, Moment.SKIPPED: False, Moment.FAIL: None, Moment.COMPLETE: True}


def extract(event: TaskEvent, describe: Describe, stock: Stock) -> Lineage:
    if not is_selected(event.operator):
        return stock.lineage()
    started = time.monotonic()
    lineage = _Extraction(event, describe, stock).run()
    metrics.time("extract", time.monotonic() - started)
    return lineage


class _Extraction:
    def __init__(self, event: TaskEvent, describe: Describe, stock: Stock) -> None:
        timeout = provider.execution_timeout()
        self._event = event
        self._describe = describe
        self._stock = stock
        self._flow = Flow(has_run=_HAS_RUN[event.moment])
        self._our_seconds = min(settings.deadline() or timeout * _OUR_USUAL_SHARE, timeout * _OUR_LARGEST_SHARE)
        self._last_moment = Deadline(timeout * _SHARE_WITH_STOCK)
        self._our_deadline = self._last_moment.within(self._our_seconds)

    def run(self) -> Lineage:
        lineage = self._in_place_of_stock() if self._stock_parses_sql() else self._on_top_of_stock()
        with reporting(self._flow):
            scrub_checks(lineage, self._flow)
        with suppress(Exception):  # The provider then masks it all, which only takes longer.
            exempt_from_masking(lineage)
        if self._event.moment is Moment.SKIPPED:
            from airflow_ol_ext.tasks.skipping import mark_as_skipped

            mark_as_skipped(lineage)
        if self._last_moment.was_missed:
            metrics.count("deadline")
        if self._flow.problems:
            earlier = lineage.run_facets.get(problems.FACET_NAME)
            lineage.run_facets[problems.FACET_NAME] = problems.announce(
                self._event.operator, self._flow.problems, self._flow.statement_count, earlier
            )
        return lineage

    def _stock_parses_sql(self) -> bool:
        try:
            return self._our_deadline.wait_for("Getting the task's hook", self._stock.parses_sql)
        except Exception:
            return False  # The same fault comes up, and is reported, when the description is followed.

    def _in_place_of_stock(self) -> Lineage:
        """Our parse spares the provider's, unless ours failed and the provider's may do better."""
        self._gather()
        if not self._flow.may_lack_datasets:
            with reporting(self._flow):
                ours = self._assemble(stock_has_datasets=True)
                return self._ask_stock(lambda: self._stock.lineage(parsed=ours)) or ours
        metrics.count("fallback")
        return self._combine(self._ask_stock(self._stock.lineage))

    def _on_top_of_stock(self) -> Lineage:
        """The provider goes first, so that a slow catalog cannot take its time."""
        theirs = self._ask_stock(self._stock.lineage)
        self._our_deadline = self._last_moment.within(self._our_seconds)
        self._gather()
        if self._flow.may_lack_datasets:
            metrics.count("fallback")
        return self._combine(theirs)

    def _gather(self) -> None:
        described = TaskLineage()
        with reporting(self._flow):
            self._our_deadline.part(0.5).wait_for("Describing the task", lambda: self._describe(described))
        with reporting(self._flow):
            interpret(steps_of(described), self._flow, self._event, self._our_deadline)

    def _combine(self, theirs: Lineage | None) -> Lineage:
        theirs = theirs or OperatorLineage()
        with reporting(self._flow):
            self._adopt(theirs)
            return self._assemble(stock_has_datasets=bool(theirs.inputs or theirs.outputs))
        return theirs

    def _assemble(self, *, stock_has_datasets: bool) -> Lineage:
        # The provider adds these two by itself only to an event that has no datasets.
        if keeps_datasets(self._flow):
            if not stock_has_datasets:
                self._adopt(self._ask_stock(self._stock.hook_lineage))
            self._adopt(self._ask_stock(self._stock.inlets_and_outlets), is_declared=True)
        shed_unsendable_edges(self._flow)
        return self._last_moment.compute("Building the facets", lambda: assemble(self._flow))

    def _adopt(self, theirs: Lineage | None, *, is_declared: bool = False) -> None:
        if theirs:
            adopt(self._flow, theirs.inputs, theirs.outputs, is_declared=is_declared)
            self._flow.run_facets = theirs.run_facets | self._flow.run_facets
            self._flow.job_facets = theirs.job_facets | self._flow.job_facets

    def _ask_stock(self, question: Callable[[], Lineage]) -> Lineage | None:
        with reporting(self._flow, loses_datasets=False):
            return self._last_moment.part(0.9).wait_for("The provider's own extraction", question)
        return None
