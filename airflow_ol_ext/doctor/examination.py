"""The parent's side: check versions, start the children, and gather what they report, however they end."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from airflow_ol_ext import __version__
from airflow_ol_ext.compat.task_environment import environment_for_airflow
from airflow_ol_ext.doctor import child
from airflow_ol_ext.doctor.findings import Attempt, Finding, Report, Reports, TaskSource, fault, ok

_KINDS: dict[str, type[Report]] = {kind.__name__: kind for kind in (Attempt, Finding, TaskSource)}
_CHILD_SETTINGS = {
    "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
    "AIRFLOW__CORE__DAG_DISCOVERY_SAFE_MODE": "False",
    "DATAHUB_TELEMETRY_ENABLED": "false",  # Its plugin would call home on loading.
}


@dataclass(frozen=True)
class Diagnosis:
    findings: list[Finding]
    tasks: list[TaskSource]

    def count(self, level: str) -> int:
        return sum(finding.level == level for finding in self.findings)


def examine(dag_file: Path | None, *, send_test_event: bool, timeout: float) -> Diagnosis:
    request = {"dag_file": dag_file and str(dag_file.absolute()), "send_test_event": send_test_event}
    deadline = time.monotonic() + timeout
    with tempfile.TemporaryDirectory(prefix="airflow-ol-ext-") as folder, ExitStack() as stack:
        files = {group: Path(folder) / group for group in ("configuration", "loading")}
        children = {
            file: stack.enter_context(_child(file, {**request, "group": group})) for group, file in files.items()
        }
        reports = list(check_versions())
        for file, process in children.items():
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0.0, deadline - time.monotonic()))
            code = process.poll()
            ending = f"took more than {timeout:g} s" if code is None else f"ended the process, with exit code {code}"
            reports += _read(file, ending)
    return Diagnosis(
        list(dict.fromkeys(report for report in reports if isinstance(report, Finding))),
        [report for report in reports if isinstance(report, TaskSource)],
    )


@contextmanager
def _child(file: Path, request: dict[str, object]) -> Iterator[subprocess.Popen[bytes]]:
    file.touch()
    # What Airflow and the team's modules print is dropped: it may hold a secret.
    process = subprocess.Popen(
        [sys.executable, "-m", child.__name__, json.dumps({**request, "reports_file": str(file)})],
        env=environment_for_airflow() | _CHILD_SETTINGS,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _read(file: Path, ending: str) -> Reports:
    attempt = Attempt("doctor", "Starting Python", "Run doctor again, with a larger --timeout.")
    *lines, _unfinished = file.read_text(encoding="utf-8").split("\n")
    for fields in map(json.loads, lines):
        kind = fields.pop("kind")
        if kind == child.END:
            return
        report = _KINDS[kind](**fields)
        attempt = report if isinstance(report, Attempt) else attempt
        yield report
    yield fault(attempt.check, f"{attempt.what} {ending}.", attempt.fix)


def check_versions() -> Reports:
    """The installed versions, against those that this package declares. Nothing of theirs is imported."""
    supported = [f"airflow-ol-ext {__version__}"]
    for requirement in _requirements():
        fix = f"Run: pip install '{requirement}'"
        try:
            version = metadata.version(requirement.name)
        except metadata.PackageNotFoundError:
            yield fault("versions", f"{requirement.name} is not installed.", fix)
            continue
        # A vendor's build, as 3.3.2+astro.1, and a release candidate count as their release.
        if not requirement.specifier.contains(version, prereleases=True):
            yield fault("versions", f"{requirement.name} {version} is not supported.", fix)
        elif "airflow" in requirement.name or requirement.name in ("openlineage-python", "sqlglot"):
            supported.append(f"{requirement.name} {version}")
    yield ok("versions", ", ".join(supported))


def _requirements() -> list[Requirement]:
    declared = map(Requirement, metadata.requires("airflow-ol-ext") or ())
    return [each for each in declared if not each.marker or each.marker.evaluate({"extra": ""})]
