"""Reporting what a task recorded, where ``[openlineage] extractors`` lists nothing of ours for it."""

from __future__ import annotations

import logging
from functools import cache
from typing import Any

from airflow_ol_ext.compat import provider
from airflow_ol_ext.compat.moments import Lineage, TaskEvent
from airflow_ol_ext.extractors._base import LineageExtractor, has_mixin
from airflow_ol_ext.tasks.recording import recorded_steps

log = logging.getLogger("airflow_ol_ext")


class RecordedExtractor(LineageExtractor):
    def _lineage_at(self, event: TaskEvent) -> Lineage:
        if recorded_steps(self.operator):
            return super()._lineage_at(event)
        # Under dag.test(), later tasks of the same type come here too.
        return self._stock(event).lineage()


def have_recording_reported(operator: Any) -> None:
    if not provider.is_enabled():
        return
    chosen = provider.extractor_manager().extractors.get(operator.task_type)
    if chosen is None and has_mixin(operator):
        return
    if chosen in (None, provider.built_in_extractor(operator.task_type)):
        provider.set_extractor(operator.task_type, RecordedExtractor)
    elif not issubclass(chosen, LineageExtractor):
        _warn_once(operator.task_id, chosen.__name__)


@cache
def _warn_once(task_id: str, extractor: str) -> None:
    log.warning(
        "What task %s records is not reported, because its extractor %s is not a LineageExtractor", task_id, extractor
    )
