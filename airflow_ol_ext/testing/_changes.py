"""The check of a pull request, as a test."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from airflow_ol_ext.graph._rendering.lines import render
from airflow_ol_ext.scan import options_from
from airflow_ol_ext.scan.diff import compare, diff_options, scan_both
from airflow_ol_ext.scan.diff.rendering import text_lines


def assert_nothing_breaks(
    dag_folder: str | os.PathLike[str],
    base: str = "origin/main",
    *,
    fail_on: str | Sequence[str] = (),
    waivers: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """Fail where ``airflow-ol-ext diff --base`` would, and with its report. Otherwise return its JSON.

    The other options come from ``pyproject.toml``.

    :param waivers: a reason for each task, DAG, table, column or pattern.
    """
    __tracebackhide__ = True
    folder = Path(dag_folder)
    waived = [{"name": name, "reason": reason} for name, reason in (waivers or {}).items()]
    options = diff_options(folder, {"fail_on": [fail_on] if isinstance(fail_on, str) else fail_on, "waivers": waived})
    old, new, unread, _ = scan_both(base, folder, options_from(None, folder))
    diff = compare(old, new, options, unread)
    if diff.fails(options.failing):
        raise AssertionError("\n".join([f"Against {base}:", *render(text_lines(diff), colour=False)]))
    return {"version": 1, **diff.to_dict()}
