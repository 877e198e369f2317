"""A child's side: run one group of checks, and write each report as a line of JSON as soon as it is made."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from importlib import import_module
from pathlib import Path

from airflow_ol_ext.compat.moved import read_option
from airflow_ol_ext.doctor.findings import Attempt, Report, Reports, fault, told
from airflow_ol_ext.doctor.secrecy import note_secrets, without_secrets

END = "end"
_PROSE = ("cause", "fix", "what", "detail")
Check = Callable[[], Reports]


def configuration_checks(send_test_event: bool) -> Iterator[Check]:
    from airflow_ol_ext.doctor import extractors, own_settings, switches, transports

    yield from (switches.check_provider, switches.check_datahub, own_settings.check_settings)
    if _can_read_switches():
        yield partial(transports.check_transport, send_test_event=send_test_event)
    yield extractors.check_extractors


def loading_checks(dag_file: str | None) -> Iterator[Check]:
    """Nothing that the plugins import is imported before they load, or a cycle would not show."""
    yield _load_plugins
    if dag_file:
        from airflow_ol_ext.doctor.dag_tasks import list_tasks

        yield partial(list_tasks, dag_file)


def _load_plugins() -> Reports:
    from airflow_ol_ext.compat.inspection import load_plugins

    yield Attempt("plugins", "Loading Airflow's plugins", "Run `airflow plugins`, and see which one stops it.")
    loaded, errors = load_plugins()
    yield from import_module("airflow_ol_ext.doctor.extractors").check_plugins(loaded, errors)


def _can_read_switches() -> bool:
    try:
        import_module("airflow_ol_ext.compat.provider").is_enabled()
    except Exception:
        return False
    return True


def _note_transports_secrets() -> None:
    with suppress(Exception):  # One that cannot be read has a finding of its own.
        note_secrets(read_option("openlineage", "transport"))


def _reports(checks: Iterator[Check]) -> Reports:
    start = Attempt("airflow", "Starting Airflow", "Run `airflow version`, and correct what it complains of.")
    yield start
    try:
        import_module("airflow")
        _note_transports_secrets()
        for check in checks:
            yield Attempt("doctor", "A check", "Correct any other fault first.")
            yield from _surviving(check)
    except Exception as error:
        # An error in airflow.cfg quotes its line.
        reason = type(error).__name__ if type(error).__module__ == "configparser" else told(error)
        yield fault("airflow", f"Airflow or its OpenLineage provider cannot be imported: {reason}", start.fix)


def _surviving(check: Check) -> Reports:
    try:
        yield from check()
    except Exception as error:
        yield fault("doctor", f"A check could not be finished: {told(error)}", "Correct any other fault first.")


def _line(report: Report) -> str:
    fields = asdict(report)
    fields |= {name: without_secrets(fields[name]) for name in _PROSE if fields.get(name)}
    return json.dumps({"kind": type(report).__name__, **fields})


def main(reports_file: str, group: str, dag_file: str | None, send_test_event: bool) -> None:
    checks = configuration_checks(send_test_event) if group == "configuration" else loading_checks(dag_file)
    with Path(reports_file).open("a", encoding="utf-8") as reports:
        for report in _reports(checks):
            print(_line(report), file=reports, flush=True)
        print(json.dumps({"kind": END}), file=reports)


if __name__ == "__main__":
    # `python -m` puts the working folder on the path. Airflow's processes do not have it, so it would hide a fault.
    if sys.path[0] == str(Path.cwd()) and not getattr(sys.flags, "safe_path", False):
        del sys.path[0]
    main(**json.loads(sys.argv[1]))
    os._exit(0)  # A thread that a plugin or a DAG file started must not keep the process.
