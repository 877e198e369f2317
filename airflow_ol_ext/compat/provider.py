"""The OpenLineage provider's own state: its settings, its emission policy and its table of extractors."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from airflow.providers.openlineage import conf

from airflow_ol_ext.compat.running_task import is_airflow_3


class Policy(NamedTuple):
    """What the provider's settings allow for one task."""

    extracts: bool
    reads_hooks: bool


def is_enabled() -> bool:
    return not conf.is_disabled()


def can_encode_full_task_info() -> bool:
    """On Airflow 3, a provider before 2.19 follows this attribute round in a circle, and sends no task's event."""
    excluded = import_module("airflow.providers.openlineage.utils.utils").TaskInfoComplete.excludes
    return not is_airflow_3() or "_BaseOperator__init_kwargs" in excluded


def execution_timeout() -> float:
    """Seconds after which the provider gives up on an event, and the whole event is lost."""
    return float(conf.execution_timeout())


def listed_extractors() -> list[type[Any]]:
    """The classes in ``[openlineage] extractors`` that import. The provider keeps no order, so they are sorted."""
    from airflow.providers.openlineage.utils.utils import try_import_from_string

    imported = (try_import_from_string(path) for path in sorted(conf.custom_extractors()))
    return [extractor for extractor in imported if isinstance(extractor, type)]


def unusable_extractors() -> list[str]:
    from airflow.providers.openlineage.utils.utils import try_import_from_string

    return [path for path in sorted(conf.custom_extractors()) if not try_import_from_string(path)]


def namespace() -> str:
    return str(conf.namespace())


def listener() -> Any:
    from airflow.providers.openlineage.plugins.listener import get_openlineage_listener

    return get_openlineage_listener()


@cache
def replace_masking(safe_event: Callable[[Any], Any]) -> None:
    """Have each event of this process replaced as it leaves. Where that gives None, the provider masks it as usual."""
    masker = import_module("airflow.providers.openlineage.utils.utils").OpenLineageRedactor
    theirs = masker.redact

    def redact(self: Any, event: Any, *arguments: Any, **options: Any) -> Any:
        return (hasattr(event, "eventType") and safe_event(event)) or theirs(self, event, *arguments, **options)

    masker.redact = redact


@cache
def after_each_event(follow: Callable[[Any], None]) -> None:
    """The provider has no hook for the moment when an event has been handed to the transport."""
    adapter = type(listener().adapter)
    theirs = adapter.emit

    def emit(self: Any, event: Any) -> Any:
        sent = theirs(self, event)
        with suppress(Exception):
            follow(event)
        return sent

    adapter.emit = emit


def emit_as_it_is(event: Any) -> None:
    """Unlike the adapter, it masks nothing and raises a failure."""
    listener().adapter.get_or_create_openlineage_client().emit(event)


@cache
def wrap_pooled_task_events(wrap: Callable[[Callable[..., Any]], Callable[..., Any]]) -> None:
    """A task that is ended from outside gets its event in a pool of the scheduler's or the API server's."""
    submit = listener().submit_callable

    def submit_wrapped(work: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        return submit(wrap(work) if "task" in options else work, *arguments, **options)

    listener().submit_callable = submit_wrapped


def identity_of(task_instance: Any) -> tuple[str, str, str]:
    """The namespace and name of its job, and its run's id."""
    macros = import_module("airflow.providers.openlineage.plugins.macros")
    return macros.lineage_job_namespace(), macros.lineage_job_name(task_instance), macros.lineage_run_id(task_instance)


def root_of(task_instance: Any) -> tuple[str, str, str]:
    """The same for the run at the top, which is the DAG's unless another system started that."""
    macros = import_module("airflow.providers.openlineage.plugins.macros")
    if not hasattr(macros, "lineage_root_run_id"):
        return identity_of(task_instance)
    has_own = hasattr(macros, "lineage_root_job_namespace")
    namespace = macros.lineage_root_job_namespace(task_instance) if has_own else macros.lineage_job_namespace()
    return namespace, macros.lineage_root_job_name(task_instance), macros.lineage_root_run_id(task_instance)


def extractor_manager() -> Any:
    return listener().extractor_manager


def set_extractor(task_type: str, extractor: type[Any] | None) -> None:
    """Choose what the provider calls for a task type. With ``None`` it calls the operator's own methods, if any."""
    if extractor is None:
        extractor_manager().extractors.pop(task_type, None)
    else:
        extractor_manager().add_extractor(task_type, extractor)


def built_in_extractor(task_type: str) -> type[Any] | None:
    from airflow.providers.openlineage.extractors.bash import BashExtractor
    from airflow.providers.openlineage.extractors.python import PythonExtractor

    built_in = (BashExtractor, PythonExtractor)
    return next((extractor for extractor in built_in if task_type in extractor.get_operator_classnames()), None)


def policy_for(operator: Any) -> Policy:
    try:
        emission_policy = import_module("airflow.providers.openlineage.utils.emission_policy")
    except ImportError:
        utils = import_module("airflow.providers.openlineage.utils.utils")
        emits = not utils.is_operator_disabled(operator) and utils.is_selective_lineage_enabled(operator)
        return Policy(extracts=emits, reads_hooks=True)
    controls = emission_policy.resolve_task_emission_policy(
        operator=operator, dag_id=operator.dag_id, task_id=operator.task_id
    )
    return Policy(extracts=controls.emit and controls.extract_operator_metadata, reads_hooks=controls.hook_lineage)
