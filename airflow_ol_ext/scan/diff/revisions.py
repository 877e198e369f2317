"""Scans of a DAG folder as it is, and as it was where its branch left another. Git is only read."""

import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.scan.folder import ScanResult, scan_folder
from airflow_ol_ext.scan.options import ScanError, ScanOptions

_DEEPEN = "This clone is shallow: run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"
_SUBMODULE = "160000"


def scan_both(base: str, folder: str | Path, options: ScanOptions) -> tuple[LineageGraph, LineageGraph, list[str]]:
    """The old side, the new one, and the new scan's warnings."""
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
    return LineageGraph.from_events(old.events), LineageGraph.from_events(new.events), new.warnings


def _scan_copy(folder: Path, options: ScanOptions, root: Path, copy: Path) -> ScanResult:
    def then(path: Path) -> Path:
        """A file that the revision lacks serves both sides."""
        old = copy / path.resolve().relative_to(root) if path.resolve().is_relative_to(root) else path
        return old if old.exists() else path

    if not folder.exists():
        return ScanResult([], [], [])
    schemas = (("", "", each) if Path(each).exists() else each.partition("=") for each in options.schemas)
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
    environment |= {"GIT_INDEX_FILE": str(index)} if index else {}
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, env=environment, capture_output=True, check=False)
    except FileNotFoundError:
        raise ScanError("--base needs git, which is not on PATH") from None
    if done.returncode:
        raise ScanError(failure.strip() or f"git failed in {folder}: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout).rstrip("\n")
