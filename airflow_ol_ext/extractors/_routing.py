"""Which extractor a task gets.

The provider matches by exact class name, and lets any registered extractor override the operator's own methods. So
just before each task we tell it our choice, in this order:

1. A user's extractor for the task's exact class.
2. The operator's own OpenLineage methods, if a user wrote them or they come from a mixin.
3. A user's ``LineageExtractor`` for an ancestor, then a built-in extractor; the nearest ancestor first.
4. Whatever the provider would do by itself.
"""

import logging
from collections.abc import Collection
from functools import cache
from typing import Any

from airflow_ol_ext.compat import provider
from airflow_ol_ext.compat.provider_lineage import has_users_methods
from airflow_ol_ext.extractors._base import LineageExtractor, RecordedExtractor, has_mixin
from airflow_ol_ext.extractors._built_in import is_built_in
from airflow_ol_ext.operators.registry import class_names
from airflow_ol_ext.operators.selection import is_selected

log = logging.getLogger("airflow_ol_ext")


def choose_extractor(operator: Any, listed: Collection[type[Any]]) -> type[Any] | None:
    """None leaves the task to its own OpenLineage methods, or else to hook lineage, inlets and outlets."""
    ours = [extractor for extractor in listed if issubclass(extractor, LineageExtractor)]
    if not is_selected(operator):
        listed, ours = [extractor for extractor in listed if extractor not in ours], []

    for extractor in listed:
        if not is_built_in(extractor) and operator.task_type in extractor.get_operator_classnames():
            return extractor
    if not has_users_methods(type(operator)):
        users = [extractor for extractor in ours if not is_built_in(extractor)]
        if chosen := _for_nearest_class(operator, users) or _for_nearest_class(operator, ours):
            return chosen
    return provider.built_in_extractor(operator.task_type)


def _for_nearest_class(operator: Any, extractors: list[type[LineageExtractor]]) -> type[Any] | None:
    for name in class_names(operator):
        for extractor in extractors:
            if name in extractor.operators or name in extractor.get_operator_classnames():
                return extractor
    return None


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
