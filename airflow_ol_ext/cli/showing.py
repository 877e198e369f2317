"""Printing the answers of the commands that ask saved events."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable
from typing import Any

from airflow_ol_ext.graph import LineageGraph, Trail
from airflow_ol_ext.graph._rendering.lines import Line, render
from airflow_ol_ext.graph._rendering.mermaid import mermaid_lines
from airflow_ol_ext.graph._rendering.trail_text import trail_lines
from airflow_ol_ext.graph._trail import lazy_dict


def show_trail(trail: Trail, graph: LineageGraph, output_format: str) -> None:
    if output_format == "json":
        show_json(lazy_dict(trail), graph)
    elif output_format == "mermaid":
        _print(mermaid_lines(trail))
    else:
        show_lines(trail_lines(trail))


def show_json(answer: dict[str, Any], graph: LineageGraph) -> None:
    """Print one object, with a line for each item of a list. All but printable ASCII is escaped."""
    write = sys.stdout.write
    write('{\n  "version": 1')
    for key, value in {**answer, "skipped": graph.skipped.to_dict()}.items():
        write(f',\n  "{key}": ')
        if isinstance(value, list | map):
            write("[")
            for position, item in enumerate(value):
                write(f"{',' if position else ''}\n    {json.dumps(item)}")
            write("]")
        else:
            write(json.dumps(value))
    write("\n}\n")


def show_lines(lines: Iterable[Line]) -> None:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    is_unicode = (sys.stdout.encoding or "utf-8").lower().startswith("utf")
    _print(render(lines, colour=colour, ascii_only=not is_unicode))


def _print(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)
