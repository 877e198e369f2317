"""What a team has chosen for `diff`, in ``[tool.airflow-ol-ext.diff]`` of ``pyproject.toml``."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from airflow_ol_ext.scan.diff.findings import BREAKING, KINDS, Waiver
from airflow_ol_ext.scan.options import ScanError, project_settings

NEVER = "never"


class DiffOptions(NamedTuple):
    fail_on: Sequence[str] = ()
    """The kinds that fail beside ``breaking``."""
    waivers: Sequence[Waiver] = ()
    sensitive: Sequence[str] = ()
    sensitive_tags: Sequence[str] = ("pii",)
    approved: Sequence[str] = ()

    @property
    def failing(self) -> set[str]:
        return set() if NEVER in self.fail_on else {BREAKING, *self.fail_on}


def diff_options(folder: str | Path, given: Mapping[str, Sequence[Any]]) -> DiffOptions:
    """What is given adds to the project's lists, but replaces its ``fail-on``. Raises `ScanError`."""
    file, settings = project_settings(folder)
    table = settings.get("diff", {})
    if not isinstance(table, dict):
        raise ScanError(f"diff in {file} must be a table")
    lists = {key.replace("-", "_"): value if isinstance(value, list) else [value] for key, value in table.items()}
    for key, values in lists.items():
        if key not in DiffOptions._fields:
            known = ", ".join(DiffOptions._fields).replace("_", "-")
            raise ScanError(f"{file} has no setting diff.{key}: there are {known}")
        if key != "waivers" and not all(isinstance(each, str) for each in values):
            raise ScanError(f"diff.{key} in {file} must be a list of texts")
    for key, more in given.items():
        if more:
            earlier = lists.get(key, getattr(DiffOptions(), key))
            lists[key] = [*more] if key == "fail_on" else [*earlier, *more]
    kinds = [kind.strip().lower() for each in lists.get("fail_on", ()) for kind in each.split(",")]
    if unknown := [kind for kind in kinds if kind not in (*KINDS, NEVER)]:
        raise ScanError(f"cannot fail on {unknown[0]!r}: the kinds are {', '.join(KINDS)} and {NEVER}")
    return DiffOptions(**lists | {"fail_on": kinds, "waivers": list(map(_waiver, lists.get("waivers", ())))})


def _waiver(given: object) -> Waiver:
    """``NAME=REASON``, or a table with ``name`` and ``reason``."""
    parts = (given.get("name"), given.get("reason")) if isinstance(given, dict) else str(given).partition("=")[::2]
    name, reason = (part.strip() if isinstance(part, str) else "" for part in parts)
    if not (name and reason):
        what = f"the waiver for {name} needs a reason" if name else "a waiver needs a name and a reason"
        raise ScanError(f'{what}: write NAME=REASON, or {{name = "...", reason = "..."}} in pyproject.toml')
    return Waiver(name, reason)
