"""Scans of a DAG folder as it is, and as it was where its branch left another. Git is only read."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.lineage.sql_text import on_one_line
from airflow_ol_ext.scan.folder import ScanResult, scan_folder
from airflow_ol_ext.scan.options import ScanError, ScanOptions, schema_parts
from airflow_ol_ext.scan.outline import has_uncompared_edit, may_take_away
from airflow_ol_ext.scan.sources import text_of

_DEEPEN = "This clone is shallow: run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"
_CODE = (".py", ".sh", ".json", ".yml", ".yaml", ".hql", ".j2", ".jinja")
_DEFINES = re.compile(rb"(?i)\bcreate\s+(?:\w+\s+){0,3}(?:view|function|procedure|trigger)\b")
_IS_DDL = re.compile(rb"(?i)\b(?:create|alter)\s")
_SUBMODULE = "160000"


class Revisions(NamedTuple):
    old: LineageGraph
    new: LineageGraph
    unread: Mapping[str, bool] | None = None
    """The files that differ, that tasks may use, and of which the events show nothing.

    True for SQL that may be run by hand. The others matter only if some task is not known.
    """
    warnings: Sequence[str] = ()


def scan_both(base: str, folder: str | Path, options: ScanOptions) -> Revisions:
    target = Path(folder).resolve()
    if not target.exists():
        raise ScanError(f"there is no folder {folder}")
    root = Path(_git(target if target.is_dir() else target.parent, "rev-parse", "--show-toplevel")).resolve()
    commit = _branch_point(root, base)
    with tempfile.TemporaryDirectory(prefix="ol_ext_base_", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch).resolve() / "tree" / root.name
        _check_out(root, commit, copy, Path(scratch) / "index")
        with ThreadPoolExecutor(1) as pool:
            earlier = pool.submit(_scan_copy, copy / target.relative_to(root), options, root, copy)
            new = scan_folder(target, options)
            old = earlier.result()
        if not (old.events or new.events):
            raise ScanError(f"there is no DAG in {folder}")
        names = _git(root, "diff", "--name-only", "--no-renames", "-z", commit, "--").split("\0")
        home = target if target.is_dir() else target.parent
        found = {
            name: by_hand or (name.endswith(".sql") and has_uncompared_edit(*_texts(copy / name, root / name)))
            for name, by_hand in _unread(filter(None, names), root, home, (old, new), options)
        }
        unread = {name: it for name, it in found.items() if _differs(copy / name, root / name, only_tables=not it)}
    return Revisions(LineageGraph.from_events(old.events), LineageGraph.from_events(new.events), unread, new.remarks())


def _unread(
    names: Iterable[str], root: Path, home: Path, scans: Sequence[ScanResult], options: ScanOptions
) -> Iterator[tuple[str, bool]]:
    """SQL anywhere that is not a task's, and other code beside the DAGs that was never opened."""
    facets = (event["job"]["facets"].get("olExtTask", {}) for scan in scans for event in scan.events)
    in_tasks = {each["file"] for facet in facets for each in facet.get("scanned", {}).get("sql", ())}
    defining = {
        event["run"]["facets"]["olExtTask"].get("file") for scan in scans for event in scan.events if "run" in event
    }
    opened = {name for scan in scans for name in scan.sources}
    given = [Path(path).resolve() for *_, path in map(schema_parts, options.schemas)]
    given += [each.resolve() for each in (options.variables, options.connections) if each]
    near = [home, home.parent / "include", home.parent / "plugins"]
    for name in names:
        file = root / name
        own, is_given = Path(os.path.relpath(file, home)).as_posix(), any(map(file.is_relative_to, given))
        if file.suffix == ".sql" and own not in in_tasks:
            content = file.read_bytes() if file.exists() else b"create table"
            is_shown = is_given and (own in defining if _DEFINES.search(content) else _IS_DDL.search(content))
            yield name, not is_shown
        elif file.suffix in _CODE and any(map(file.is_relative_to, near)) and own not in opened and not is_given:
            yield name, False


def _differs(old: Path, new: Path, *, only_tables: bool) -> bool:
    """A view or a routine among the schemas is compared by its event, and a table only if a known job uses it."""
    if old.suffix != ".sql":
        return True
    was, now = _texts(old, new)
    return may_take_away(was, now) if only_tables else on_one_line(was) != on_one_line(now) or not was


def _texts(old: Path, new: Path) -> tuple[str, str]:
    return text_of(str(old)), text_of(str(new))


def _scan_copy(folder: Path, options: ScanOptions, root: Path, copy: Path) -> ScanResult:
    def then(path: Path) -> Path:
        """A file that the revision lacks serves both sides."""
        old = copy / path.resolve().relative_to(root) if path.resolve().is_relative_to(root) else path
        return old if old.exists() else path

    if not folder.exists():
        return ScanResult([], [], [])
    schemas = map(schema_parts, options.schemas)
    options = replace(
        options,
        variables=options.variables and then(options.variables),
        connections=options.connections and then(options.connections),
        schemas=tuple(f"{conn_id}{equals}{then(Path(path))}" for conn_id, equals, path in schemas),
        copy_of=(copy, root),
    )
    try:
        result = scan_folder(folder, options)
    except ScanError as error:
        raise ScanError(f"the base cannot be scanned: {error}".replace(str(copy), str(root))) from None
    inside, outside = (json.dumps(str(path))[1:-1] for path in (copy, root))
    return replace(result, events=json.loads(json.dumps(result.events).replace(inside, outside)))


def _branch_point(root: Path, base: str) -> str:
    """What the base has gained since is no part of this change."""
    hint = _DEEPEN if _git(root, "rev-parse", "--is-shallow-repository") == "true" else ""
    lacks = f"git does not know the revision {base}. {hint or 'Has it been fetched?'}"
    commit = _git(root, "rev-parse", "--verify", "--end-of-options", f"{base}^{{commit}}", failure=lacks)
    return _git(root, "merge-base", commit, "HEAD", failure=f"{base} and HEAD have no commit in common. {hint}")


def _check_out(root: Path, commit: str, copy: Path, index: Path) -> None:
    """Through an index of its own. ``git archive`` would leave out what is marked ``export-ignore``."""
    copy.mkdir(parents=True, exist_ok=True)
    _git(root, "-c", "core.splitIndex=false", "read-tree", "--no-sparse-checkout", commit, index=index)
    _git(root, "checkout-index", "--all", "--force", f"--prefix={copy}/", index=index)
    for entry in _git(root, "ls-files", "--stage", "-z", index=index).split("\0"):
        about, _, path = entry.partition("\t")
        if about.startswith(_SUBMODULE) and (root / path / ".git").exists():
            _check_out(root / path, about.split()[1], copy / path, index)


def _git(folder: Path, *arguments: str, failure: str = "", index: Path | None = None) -> str:
    # A hook is given the paths of its repository, which do not hold from another folder.
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
    environment |= {"GIT_INDEX_FILE": str(index)} if index else {"GIT_OPTIONAL_LOCKS": "0"}
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, env=environment, capture_output=True, check=False)
    except FileNotFoundError:
        raise ScanError("--base needs git, which is not on PATH") from None
    if done.returncode:
        raise ScanError(failure.strip() or f"git failed in {folder}: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout).rstrip("\n")
