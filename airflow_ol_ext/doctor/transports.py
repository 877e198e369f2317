"""Where events will go. No transport is built until a test event is asked for, as building one may connect."""

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from airflow.providers.openlineage import conf
from openlineage.client.event_v2 import Job, Run

from airflow_ol_ext import settings
from airflow_ol_ext.compat import inspection, provider
from airflow_ol_ext.compat.moved import read_option
from airflow_ol_ext.compat.task_environment import has_metadata_database
from airflow_ol_ext.doctor.findings import Attempt, Finding, Reports, fault, ok, told, warning
from airflow_ol_ext.doctor.secrecy import note_secrets
from airflow_ol_ext.events import new_run_id, run_event
from airflow_ol_ext.transports._spool.backend import STORE, Backend, inner_configs

Config = Mapping[str, Any]

TEST_JOB = "airflow-ol-ext.doctor"
_ASTRO_MARKS = ("ASTRO_DEPLOYMENT_ID", "ASTRONOMER_RUNTIME_VERSION")
_MEMBERS = "OPENLINEAGE__TRANSPORT__TRANSPORTS__"
_ADD_A_BACKEND = f"add a backend with {_MEMBERS}<NAME>__TYPE and {_MEMBERS}<NAME>__URL."
_GOES_NOWHERE = {"noop": "throws every event away", "console": "only prints events to the log"}
_CORRECT_IT = "Correct the transport's configuration."


def check_transport(*, send_test_event: bool) -> Reports:
    if not provider.is_enabled():
        return
    yield from _replaced_delivery()  # First, because reading the configuration adds to the environment.
    yield Attempt("transport", "Reading the transport's configuration", _CORRECT_IT)
    try:
        config = inspection.transport_config()
    except Exception as error:
        yield _unreadable(error)
        return
    note_secrets(config)
    if not config.get("type"):
        fix = "Set OPENLINEAGE__TRANSPORT__TYPE=composite" if config.get("transports") else 'Give it a "type".'
        yield fault("no-transport", "The transport has no type, so events are only printed to the log.", fix)
        return
    yield from _check(config, send_test_event)


def _unreadable(error: Exception) -> Finding:
    if read_option("openlineage", "config_conn_id") and not has_metadata_database():
        cause = "The transport is in a connection, which doctor cannot read from inside a task."
        return warning("transport", cause, "Look for the provider's own messages in any task's log.")
    # A YAML error quotes its line, which may be the key's.
    reason = told(error) if isinstance(error, OSError) else type(error).__name__
    fix = "Check the file in [openlineage] config_path, or the connection in config_conn_id."
    return fault("transport", f"The transport's configuration cannot be read: {reason}", fix)


def _replaced_delivery() -> Reports:
    if not conf.transport():
        return
    if any(os.environ.get(mark) for mark in _ASTRO_MARKS):
        cause = "AIRFLOW__OPENLINEAGE__TRANSPORT ([openlineage] transport) replaces Astro's own delivery of events."
        yield warning("astro-transport", cause, f"Remove it, and {_ADD_A_BACKEND}")
    elif conf.transport().get("type") != "composite":
        unused = [name for name in os.environ if name == "OPENLINEAGE_URL" or name.startswith(_MEMBERS)]
        if unused:
            cause = f"[openlineage] transport replaces the backend in {min(unused)}, which gets no events."
            yield warning("replaced-transport", cause, f"To send to both, remove it, and {_ADD_A_BACKEND}")


def _check(config: Any, send_test_event: bool, is_spooled: bool = False) -> Reports:
    kind = config.get("type") if isinstance(config, Mapping) else None
    try:
        inspection.validate_transport(config)
    except Exception as error:
        yield fault("transport", f"The transport {kind or 'with no type'} cannot be set up: {told(error)}", _CORRECT_IT)
        return
    if inner := inner_configs(config):
        for each in inner:
            yield from _check(each, send_test_event, is_spooled or str(kind).endswith("SpoolTransport"))
    elif kind == "composite":
        yield fault("no-transport", "The composite transport has no members.", _ADD_A_BACKEND.replace("add", "Add", 1))
    elif kind in _GOES_NOWHERE:
        yield warning("transport", f"The transport {kind} {_GOES_NOWHERE[kind]}.", "Configure a backend.")
    elif kind == "async_http" and not is_spooled:
        cause = "The transport async_http loses tasks' events: their process ends before its queue is sent."
        yield warning("transport", cause, "Use http, or airflow_ol_ext.transports.SpoolTransport.")
    elif kind == STORE:
        yield from _check_store(config, send_test_event)
    elif send_test_event:
        yield from _send(config)
    else:
        yield ok("transport", f"{_label(config)} (not contacted)")


def _check_store(config: Config, send_test_event: bool) -> Reports:
    from airflow_ol_ext.store import Store, StoreError

    note_secrets(settings.store())
    try:
        label = Store(config.get("url") or None).label
        is_shown = bool(settings.store()) and Store().label == label
    except StoreError as error:
        yield fault("transport", f"StoreTransport cannot be set up: {error}", "Correct its url, or [ol_ext] store.")
        return
    if not is_shown:
        cause = f"StoreTransport writes to {label}, which [ol_ext] store does not name, so the tab does not show it."
        yield warning("store", cause, "Set [ol_ext] store to its URL, and give the transport no url.")
    yield from _send(config) if send_test_event else [ok("transport", f"StoreTransport to {label} (not contacted)")]


def _send(config: Config) -> Reports:
    fix = "Check that the backend is up and reachable from here, and check the URL and the key."
    yield Attempt("backend", f"Sending a test event by {_label(config)}", fix)
    event = run_event(Run(new_run_id()), Job(conf.namespace(), TEST_JOB), "COMPLETE")
    if setback := Backend(config).send(event, retrying=False):
        yield fault("backend", f"{_label(config)} did not take the test event: {setback.reason}", fix)
    else:
        yield ok("backend", f"{_label(config)} took a test event for the job {TEST_JOB}.")


def _label(config: Config) -> str:
    """Of a URL only the host is shown: a path can hold a token too."""
    host = "" if config["type"] == STORE else urlsplit(str(config.get("url", ""))).netloc.rpartition("@")[2]
    return f"{config['type']} to {host}" if host else str(config["type"])
