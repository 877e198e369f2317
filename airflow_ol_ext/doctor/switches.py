"""Whether anything has turned the OpenLineage provider off."""

import os
from importlib.metadata import entry_points

from airflow.providers.openlineage import conf

from airflow_ol_ext.compat import provider
from airflow_ol_ext.compat.moved import read_option
from airflow_ol_ext.doctor.findings import Reports, fault, ok, told, warning

_TRUE = ("true", "t", "1")
_DATAHUB_FALSE = ("false", "f", "0", "no", "n", "off")
_EXAMPLE = '{"type": "http", "url": "http://localhost:5000"}'
_READERS = {
    "transport": "transport",
    "disabled": "is_disabled",
    "execution_timeout": "execution_timeout",
    "selective_enable": "selective_enable",
    "emission_policy": "emission_policy",
    "include_full_task_info": "include_full_task_info",
}
_FIX_VALUE = "Correct it in airflow.cfg, or in its AIRFLOW__OPENLINEAGE__ variable."


def check_provider() -> Reports:
    if unreadable := list(_unreadable_options()):
        yield from unreadable
    elif read_option("openlineage", "disabled").strip().lower() in _TRUE:
        fix = "Set it to false, or remove it and AIRFLOW__OPENLINEAGE__DISABLED."
        yield fault("provider-disabled", "[openlineage] disabled is true.", fix)
    elif os.environ.get("OPENLINEAGE_DISABLED", "").strip().lower() in _TRUE:
        yield fault("provider-disabled", "The variable OPENLINEAGE_DISABLED is true.", "Remove it.")
    elif not provider.is_enabled():
        cause = "No transport is configured, so the OpenLineage provider turns itself off."
        if any(name.startswith("OPENLINEAGE__TRANSPORT") for name in os.environ):
            cause += " This release of it does not count OPENLINEAGE__TRANSPORT__ variables."
        yield fault("no-transport", cause, f"Set [openlineage] transport, for example to {_EXAMPLE}")
    else:
        yield ok("provider", "The OpenLineage provider is on.")
        if conf.selective_enable():
            cause = "[openlineage] selective_enable is true, so only DAGs and tasks that opt in send events."
            yield warning("selective-enable", cause, "Call enable_lineage() on each, or set it to false.")
        if conf.include_full_task_info() and not provider.can_encode_full_task_info():
            cause = "[openlineage] include_full_task_info is true, and this provider then loses every task's events."
            yield fault("full-task-info", cause, "Set it to false, or upgrade the OpenLineage provider to 2.19.")


def check_datahub() -> Reports:
    if not any(plugin.value.startswith("datahub_airflow_plugin") for plugin in entry_points(group="airflow.plugins")):
        return
    options = (read_option("datahub", key).strip().lower() for key in ("enabled", "disable_openlineage_plugin"))
    if not any(option in _DATAHUB_FALSE for option in options):
        cause = "DataHub's Airflow plugin is installed, and by default it removes the OpenLineage provider's listener."
        yield fault("datahub", cause, "Set [datahub] disable_openlineage_plugin = false")


def _unreadable_options() -> Reports:
    for key, reader in _READERS.items():
        try:
            if read_option("openlineage", key) and hasattr(conf, reader):
                getattr(conf, reader)()
        except Exception as error:
            # The error would quote the transport, and so its key.
            reason = 'it must be a JSON object in double quotes, with each "%" doubled in airflow.cfg'
            cause = f"[openlineage] {key} cannot be read: {reason if key == 'transport' else told(error)}"
            yield fault("provider-setting", cause, _FIX_VALUE)
            if key == "transport":
                return  # The reader of `disabled` would fail on it again.
