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

from airflow_ol_ext import capture, settings
from airflow_ol_ext._libraries import LIBRARIES
from airflow_ol_ext.compat import provider
from airflow_ol_ext.compat.provider_lineage import has_providers_methods, has_users_methods, provider_modules
from airflow_ol_ext.compat.running_task import NO_DATA, is_marked
from airflow_ol_ext.extractors._base import LineageExtractor, RecordedExtractor, has_mixin
from airflow_ol_ext.extractors._built_in import AutoExtractor, is_built_in
from airflow_ol_ext.lineage.steps import NoData
from airflow_ol_ext.operators.registry import DBT, SQL, TRANSFERS, class_names, nearest
from airflow_ol_ext.operators.remote import unseen_work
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


def is_watched(operator: Any, chosen: type[Any] | None, listed: Collection[type[Any]]) -> bool:
    """Not if the task's lineage is left to others, or the provider's policy wants none from its run."""
    is_described = has_mixin(operator) or (chosen is not None and issubclass(chosen, LineageExtractor))
    is_providers = chosen in (None, provider.built_in_extractor(operator.task_type))
    takes_all = any(issubclass(extractor, AutoExtractor) for extractor in listed)
    is_ours = is_described or (is_providers and takes_all and not has_users_methods(type(operator)))
    return is_ours and is_selected(operator) and all(provider.policy_for(operator))


def is_known_only_by_its_run(operator: Any, chosen: type[Any] | None, listed: Collection[type[Any]]) -> bool:
    """If its process is killed, START is then not enough."""
    is_on, is_foretold = settings.capture(), nearest(operator, [*SQL, *TRANSFERS]) or is_marked(operator, NO_DATA)
    return not is_foretold and is_watched(operator, chosen, listed) and any(is_on(each.name) for each in LIBRARIES)


def watch(operator: Any, chosen: type[Any] | None, listed: Collection[type[Any]]) -> None:
    if is_watched(operator, chosen, listed):
        is_known = nearest(operator, [*SQL, *TRANSFERS, DBT]) or has_providers_methods(type(operator))
        notes = capture.start(operator, described_by=provider_modules(type(operator)) if is_known else frozenset())
        notes.known_ahead += unseen_work(
            operator, watches_programs="programs" in notes.libraries or not notes.libraries
        )
        notes.known_ahead += [NoData()] if is_marked(operator, NO_DATA) else []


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
