"""The parent's side of a scan: it starts the child, and starts it anew without any file that ends or holds it."""

import configparser
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from airflow_ol_ext._environment import EXTRACTORS, lineage_settings, prepare_home, with_ours, without_deployment
from airflow_ol_ext._text import TextError, read_text
from airflow_ol_ext.scan.exports import connections_in, variables_in
from airflow_ol_ext.scan.options import ScanError, ScanOptions

_SECONDS_TO_START = 300
_SECONDS_OF_GRACE = 3
"""The child first tries to interrupt an import itself, which spares a new start."""
_OWN_OPTION = re.compile(
    r"AIRFLOW__(?!(?:CORE|DATABASE|SECRETS|WORKERS|LOGGING|METRICS|TRACES|SENTRY|OPENLINEAGE|LINEAGE|DATAHUB|EMAIL)__)"
    r"\w+(?<!_CMD)(?<!_SECRET)"
)
"""A DAG file may read it, and it leads Airflow to no server."""
_BESIDE_DAGS = ("include", "plugins")


class FailedFile(NamedTuple):
    file: str
    """Relative to the folder."""
    message: str


@dataclass(frozen=True)
class ScanResult:
    events: list[dict[str, Any]]
    failed: list[FailedFile]
    warnings: list[str]
    sources: Sequence[str] = ()
    """The team's files that were read, relative to the folder."""

    def remarks(self) -> list[str]:
        return [*self.warnings, *(f"{file} was not scanned: {message}" for file, message in self.failed)]


class Request(NamedTuple):
    target: Path
    """The folder, or one file of it."""
    home: Path
    options: ScanOptions
    secrets: dict[str, str]
    """Variables and connections."""
    given_up: dict[str, str]
    """The files that are not to be imported again, each with the reason."""

    @property
    def folder(self) -> Path:
        return self.target if self.target.is_dir() else self.target.parent


def scan_folder(folder: str | os.PathLike[str], options: ScanOptions | None = None) -> ScanResult:
    """Raises `ScanError` if nothing can be scanned. A single file is taken too."""
    target, options = Path(folder).resolve(), options or ScanOptions()
    if not target.exists():
        raise ScanError(f"there is no folder {os.fspath(folder)}")
    try:
        secrets = variables_in(options.variables) if options.variables else {}
        secrets |= connections_in(options.connections) if options.connections else {}
    except TextError as error:
        raise ScanError(str(error)) from None
    with tempfile.TemporaryDirectory(prefix="ol_ext_scan_", ignore_cleanup_errors=True) as home:
        request = Request(target, Path(home).resolve(), options, secrets, {})
        environment = _prepare(request)
        while not (result := _attempt(request, environment)):
            pass
        return result


def _prepare(request: Request) -> dict[str, str]:
    """The home has the folder and its usual neighbours, as DAG files reach for them from there."""
    home, folder = request.home, request.folder
    for name in (folder.name, *_BESIDE_DAGS):
        if (folder.parent / name).is_dir() and not (home / name).exists() and name not in ("logs", "config"):
            (home / name).symlink_to(folder.parent / name)
    if not (home / "dags").exists():
        (home / "dags").symlink_to(folder)
    environment = _configured(folder) | prepare_home(home)
    extractors = with_ours(";".join(filter(None, [environment.get(EXTRACTORS), *request.options.extractors])))
    environment |= lineage_settings(home / "unused.jsonl", stock=False) | {EXTRACTORS: extractors}
    paths: Iterator[str] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    if request.options.copy_of:
        paths = iter([*_in_copy(*request.options.copy_of), *paths])
    environment |= {name: text for name, text in os.environ.items() if _OWN_OPTION.fullmatch(name)}
    return environment | {
        "PYTHONPATH": os.pathsep.join(str(Path(path).absolute()) for path in paths),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",  # Airflow reads its own files in the encoding of the locale.
        "AIRFLOW__CORE__DAGS_FOLDER": str(folder),
        "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": str(request.options.timeout),
        "AIRFLOW__OL_EXT__DUMP_FOLDER": "",
        "AIRFLOW__OL_EXT__DEADLINE": "40",
        "AIRFLOW__OL_EXT__LOOK_UP_CATALOG": "true",
        "AWS_EC2_METADATA_DISABLED": "true",
        "SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true",
    }


def _configured(folder: Path) -> dict[str, str]:
    """What shapes events, from the ``airflow.cfg`` beside the folder, or else from the one that Airflow would read."""
    own = os.environ.get("AIRFLOW_CONFIG") or f"{os.environ.get('AIRFLOW_HOME', '~/airflow')}/airflow.cfg"
    files = (folder.parent / "airflow.cfg", folder.parent / "config/airflow.cfg", Path(own).expanduser())
    if not (file := next(filter(Path.is_file, files), None)):
        return {}
    parser = configparser.ConfigParser(strict=False)
    try:
        parser.read_string(read_text(file))
        sections = filter(parser.has_section, ("openlineage", "ol_ext"))
        names = {
            f"AIRFLOW__{section}__{key}".upper(): (section, key) for section in sections for key in parser[section]
        }
        return {name: parser.get(*names[name]) for name in without_deployment(dict.fromkeys(names, ""))}
    except (configparser.Error, TextError) as error:  # Its message would quote a line, which may hold a password.
        raise ScanError(f"{file} cannot be read: {type(error).__name__}") from None


def _in_copy(copy: Path, original: Path) -> Iterator[str]:
    """Where PYTHONPATH or an editable install leads into the work tree, the checkout's own modules come first."""
    given = [*filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)), *sys.path[1:]]
    inside = (path for path in (Path(each).resolve() for each in given if each) if path.is_relative_to(original))
    found = (copy / path.relative_to(original) for path in inside)
    return (str(path) for path in found if not (path / __name__.partition(".")[0]).exists())


def _attempt(request: Request, environment: dict[str, str]) -> ScanResult | None:
    """None if one more file had to be given up."""
    command, file = [sys.executable, "-m", "airflow_ol_ext.scan.child"], None
    events: list[dict[str, Any]] = []
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen(command, cwd=request.home, env=environment, start_new_session=True, **pipes)
    try:
        with suppress(BrokenPipeError), child.stdin as stdin:  # type: ignore[union-attr]
            pickle.dump(request, stdin)
        lines = _lines(child.stdout or ())
        while line := lines.get(timeout=request.options.timeout + _SECONDS_OF_GRACE if file else _SECONDS_TO_START):
            kind, content = json.loads(line)
            if kind == "error":
                raise ScanError(content)
            if kind == "end":
                failed = [FailedFile(*each) for each in content["failed"]]
                return ScanResult(events, failed, content["warnings"], content["sources"])
            if kind == "event":
                events.append(content)
            else:
                file = content
        reason = f"it ended the process, with exit code {child.wait()}"
    except Empty:
        reason = f"it did not finish in {request.options.timeout if file else _SECONDS_TO_START:g} s"
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)  # With whatever a DAG file has started.
        child.wait()
    if file is None or file in request.given_up:
        raise ScanError(f"Airflow could not be run: {reason}")
    request.given_up[file] = reason
    return None


def _lines(stream: Iterable[bytes]) -> "SimpleQueue[bytes]":
    """An empty one comes last."""
    lines: SimpleQueue[bytes] = SimpleQueue()

    def whole() -> Iterator[bytes]:
        yield from (line for line in stream if line.endswith(b"\n"))
        yield b""

    threading.Thread(target=lambda: list(map(lines.put, whole())), daemon=True).start()
    return lines
