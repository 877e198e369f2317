"""Looking at an installation without running anything, for ``doctor``. Airflow is imported only when it is asked."""

import copy
import os
from configparser import ConfigParser
from importlib import import_module
from typing import Any

from airflow_ol_ext.compat.moved import moved_to_sdk


def options_given() -> set[tuple[str, str]]:
    """The section and key of every option in airflow.cfg or the environment. Airflow's own lists add its defaults."""
    conf = moved_to_sdk("configuration", "conf")
    given = {(section, key) for section in ConfigParser.sections(conf) for key in ConfigParser.options(conf, section)}
    variables = (name.lower().split("__", 2) for name in os.environ if name.startswith("AIRFLOW__"))
    return given | {(parts[1], parts[2]) for parts in variables if len(parts) == 3}


def load_plugins() -> tuple[set[str], dict[str, str]]:
    """The names of the plugins that load, and the errors of those that do not, by module or file."""
    manager: Any = import_module("airflow.plugins_manager")
    names = {plugin["name"] for plugin in manager.get_plugin_info(attrs_to_dump=["source"])}
    return names, dict(manager.get_import_errors() if hasattr(manager, "get_import_errors") else manager.import_errors)


def transport_config() -> dict[str, Any]:
    """The transport that the provider's client will have, from Airflow's settings, files and variables together."""
    from airflow.providers.openlineage.plugins.adapter import OpenLineageAdapter
    from openlineage.client import OpenLineageClient
    from openlineage.client.transport.noop import NoopConfig, NoopTransport

    client = OpenLineageClient(
        transport=NoopTransport(NoopConfig()), config=OpenLineageAdapter().get_openlineage_config()
    )
    config = dict(client.config.transport or {})
    url = os.environ.get("OPENLINEAGE_URL")
    if config.get("type") or not url:
        return config
    members: dict[str, Any] = config.get("transports") or {}
    return dict(members.get("default_http") or {"type": "http", "url": url})


def validate_transport(config: Any) -> None:
    """Raise what the client's factory would, up to the point where it builds the transport."""
    from openlineage.client.transport import Transport, get_default_factory

    if not isinstance(config, dict) or not config.get("type"):
        raise ValueError('it needs a "type"')
    known = get_default_factory().transports  # type: ignore[attr-defined,unused-ignore]
    if config["type"] not in known and "." not in config["type"]:
        raise ValueError(f"the types are {', '.join(sorted(known))}, or a class's dotted path")
    transport = _imported(known.get(config["type"], config["type"]))
    if not (isinstance(transport, type) and issubclass(transport, Transport)):
        raise TypeError("it is not a subclass of Transport")
    settings = _imported(transport.config_class).from_dict(copy.deepcopy(config))
    if hasattr(transport, "_arguments_from"):  # Ours check their settings here.
        transport._arguments_from(settings.values)


def as_it_will_run(task: Any) -> Any:
    """For a mapped task, a stand-in for its instances: of their class, with the arguments that they share."""
    if not hasattr(task, "partial_kwargs"):
        return task
    operator: Any = object.__new__(task.operator_class)
    vars(operator).update(task.partial_kwargs, task_id=task.task_id, _dag=task.dag)
    return operator


def _imported(target: Any) -> Any:
    if not isinstance(target, str):
        return target
    module, _, name = target.rpartition(".")
    return getattr(import_module(module), name)
