"""Imports DAG files one after another, each as if it were the only one, and answers what they ask of Airflow."""

import base64
import hashlib
import json
import os
import re
import sys
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial, wraps
from pathlib import Path
from types import ModuleType
from typing import Any

from airflow_ol_ext._producer import UNKNOWN_HOST
from airflow_ol_ext.capture import callers, wrapping
from airflow_ol_ext.compat import dag_reading, dag_test
from airflow_ol_ext.databases.platforms import ENTRY_BY_HOOK
from airflow_ol_ext.lineage.steps import DescriptionError
from airflow_ol_ext.scan import stand_ins, stubs
from airflow_ol_ext.scan.exports import NO_PASSWORD
from airflow_ol_ext.scan.options import ScanOptions
from airflow_ol_ext.scan.sources import Position, is_teams_module
from airflow_ol_ext.scan.stand_ins import TEXT, Unknown

_USUAL_TYPES = {entry.partition(".")[0] for entry in ENTRY_BY_HOOK.values()} - {"sqlserver", "hive"} | {"mssql", "aws"}
_SOURCE = re.compile(r"[^<].*\.(?:py|[hp]?sql|hql|ya?ml|json|sh|j2|jinja2?|tm?pl|txt)")
_MAKES_DAGS = re.compile(r"(?i)dag|factory|workflow|pipeline|build|generate")
_DISGUISES = {hashlib: "md5 sha1 sha256 sha512", zlib: "crc32 adler32", uuid: "uuid3 uuid5", base64: "b64encode"}
_OURS = str(Path(__file__).parents[1])


class DagFile:
    def __init__(self, path: str) -> None:
        self.path = path
        self.dags: list[Any] = []
        self.error = ""
        self.doubt = ""
        """Why a deployment may get other DAGs or tasks from it."""
        self.missing: list[str] = []
        """The variables that it asked for, and that were not given."""
        self.sources = {path: None}
        """The team's files that were read for it."""
        self.positions: dict[tuple[str, str], Position] = {}
        """By the ids of a DAG and its task: the innermost line of this file that led to it."""
        self.makers: dict[str, set[str]] = {}
        """By DAG, the other files whose import made its tasks."""


class Importer:
    def __init__(self, options: ScanOptions) -> None:
        self._file: DagFile | None = None
        self._missing: dict[str, None] = {}
        dag_reading.serve_variables(self._missing_variable)
        dag_reading.serve_connections(partial(_connection, options.default_connection_type))
        dag_reading.on_new_task(self._note_task)
        google = "airflow.providers.google.common.hooks.base_google"
        wrapping.when_imported(google, partial(dag_reading.serve_google_project, missing=TEXT))
        json.loads = _passing_stand_ins(json.loads)
        for module, name in ((module, name) for module, names in _DISGUISES.items() for name in names.split()):
            setattr(module, name, _keeping_marks(getattr(module, name)))
        uuid.uuid4 = _unknown_to_team(uuid.uuid4)
        sys.addaudithook(self._note_file)
        if options.stub_missing:
            stubs.install()

    @contextmanager
    def imported(self, path: str) -> Iterator[DagFile]:
        """Afterwards the team's modules are forgotten, as two files may mean two things by ``import utils``."""
        modules, paths, environment, folder = set(sys.modules), list(sys.path), dict(os.environ), Path.cwd()
        file = self._file = DagFile(path)
        try:
            self._load(file)
            yield file
        finally:
            self._file, sys.path[:] = None, paths
            os.chdir(folder)
            if os.environ != environment:
                os.environ.clear()
                os.environ.update(environment)
            for name in [name for name in sys.modules.keys() - modules if _is_files_own(sys.modules[name])]:
                del sys.modules[name]

    def _load(self, file: DagFile) -> None:
        for notes in (stand_ins.decisions, stubs.called, self._missing):
            notes.clear()
        try:
            dags, errors = dag_test.load_dags(file.path)
        except BaseException as error:
            dags, errors = {}, [f"{type(error).__name__}: {error}"]
        file.dags, file.missing = list(dags.values()), sorted(self._missing)
        if errors:
            lacking = f" (--variables lacks {', '.join(self._missing)})" if self._missing else ""
            file.error = _cause(errors[0]) + lacking
        elif reasons := dict.fromkeys(
            stand_ins.decisions or (filter(_MAKES_DAGS.search, stubs.called) if not dags else ())
        ):
            file.doubt = f"what it defines depends on {', '.join(list(reasons)[:5])}"

    def _missing_variable(self, key: str) -> Unknown:
        self._missing[str(key)] = None
        return Unknown(f"the variable {key}")

    def _note_task(self, dag: Any, task: Any) -> None:
        if (file := self._file) and (dag.dag_id, task.task_id) not in file.positions:
            frames = [each for each in callers.frames() if stand_ins.is_teams(each)]
            own = (each for each in frames if each.f_code.co_filename == file.path)
            line = next((each.f_lineno for each in own if each.f_code.co_name != "__init__"), 1)
            file.positions[dag.dag_id, task.task_id] = file.path, line
            importing = [each.f_code.co_filename for each in frames if each.f_code.co_name == "<module>"]
            file.makers.setdefault(dag.dag_id, set()).update(set(importing[:1]) - {file.path})

    def _note_file(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "exec") and self._file:
            given = arguments[0] if event == "open" else getattr(arguments[0], "co_filename", None)
            path = str(given) if isinstance(given, str | os.PathLike) else "<"
            if _SOURCE.fullmatch(path) and _is_teams(path):
                self._file.sources[os.path.abspath(path)] = None  # noqa: PTH100


def _is_teams(path: str) -> bool:
    return callers.is_teams_file("team", path) and not path.startswith(_OURS)


def _is_files_own(module: Any) -> bool:
    return isinstance(module, stubs.StubModule) or (type(module) is ModuleType and is_teams_module(module))


def _connection(default: str | None, conn_id: str, hooks_type: str | None) -> Any:
    """``default`` is a type, or a whole URI."""
    if text := os.environ.get(f"AIRFLOW_CONN_{conn_id}".upper()):
        return _without_password(conn_id, text)
    askers = (each for each in callers.frames() if not callers.module_of(each).startswith("airflow_ol_ext."))
    if stand_ins.is_teams(next(askers)):
        return Unknown(f"the connection {conn_id}")
    usual, default_type = str(conn_id).removesuffix("_default"), default and default.partition("://")[0]
    kind = hooks_type or (usual if usual in _USUAL_TYPES and default else default_type)
    if not kind or (stand_ins.is_marked(conn_id) and not hooks_type):
        raise DescriptionError(
            f"the connection {conn_id} is not known: give --connections or --default-connection-type"
        )
    if default and default.startswith(f"{kind}://") and not stand_ins.is_marked(conn_id):
        return _without_password(conn_id, default)
    host = "/" * (kind in ("sqlite", "duckdb")) + f"{conn_id}{UNKNOWN_HOST}" if default else TEXT
    extra = json.dumps({"account": host} if kind == "snowflake" else {})
    return dag_reading.new_connection(str(conn_id), json.dumps({"conn_type": kind, "host": host, "extra": extra}))


def _without_password(conn_id: str, text: str) -> Any:
    connection = dag_reading.new_connection(conn_id, text)
    connection.password = connection.password and NO_PASSWORD
    return connection


def _passing_stand_ins(loads: Any) -> Any:
    return wraps(loads)(lambda s, **options: s if isinstance(s, Unknown) else loads(s, **options))


def _keeping_marks(function: Any) -> Any:
    """No stand-in could be recognised in what it gives."""

    @wraps(function)
    def keeping(*arguments: Any, **options: Any) -> Any:
        is_lost = callers.is_teams(sys._getframe(1)) and stand_ins.is_marked(arguments)
        return stand_ins.UNKNOWN if is_lost else function(*arguments, **options)

    return keeping


def _unknown_to_team(function: Any) -> Any:
    return wraps(function)(lambda: stand_ins.UNKNOWN if callers.is_teams(sys._getframe(1)) else function())


def _cause(traceback: str) -> str:
    """The first of a chain, without the lines of code that a traceback shows."""
    if "TaskTimeout" in traceback:
        return f"it did not finish in {float(os.environ['AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT']):g} s"
    traceback = re.split(r"\n\n(?:During handling of|The above exception was)", traceback)[0]
    message = re.split(r'(?m)^ +File ".*\n(?: .*\n)*', traceback + "\n")[-1]
    places = re.findall(r'(?m)^ +File "(.*)", line (\d+)', traceback)
    own = [f"{Path(file).name}, line {line}: " for file, line in places if _is_teams(file)]
    return "".join(own[-1:]) + " ".join(message.split())
