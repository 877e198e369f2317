"""Puts the styles, the scripts and the data into one file."""

import base64
import hashlib
import html
import json
import re
from collections.abc import Hashable, Iterable
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import Any, Generic, TypeVar

from airflow_ol_ext._terminal import printable
from airflow_ol_ext.graph._contents import Contents
from airflow_ol_ext.graph._flows import GAP_REASONS, IDENTITY, KEPT, USE, Flow, combine
from airflow_ol_ext.graph._listing import live_edges
from airflow_ol_ext.graph._model import UNDONE, WITHOUT_EFFECT, Column, Lineage, Run, Step, Table
from airflow_ol_ext.graph._times import iso

_STYLES = ("theme.css", "frame.css", "canvas.css", "panel.css")
_SCRIPTS = """
    dom.js graph.js walk.js scene.js layout.js cards.js wires.js viewport.js panel.js search.js legend.js keyboard.js
    app.js
""".split()  # noqa: SIM905

_Item = TypeVar("_Item", bound=Hashable)
_NONE = -1


def write_page(
    path: Path, lineage: Lineage, contents: Contents, title: str, start: Column | None, as_of: datetime | None
) -> None:
    style = "\n".join(map(_asset, _STYLES))
    script = "\n".join(['"use strict";', *map(_asset, _SCRIPTS)])
    data = json.dumps(_page_data(lineage, contents, start, as_of), separators=(",", ":"))
    parts = {
        "title": html.escape(printable(title)),
        # The browser itself then refuses any other script, and any request.
        "policy": f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}",
        "style": style,
        "script": script,
        # Without a `<`, no name or SQL can end the element that holds it.
        "data": data.replace("<", "\\u003c"),
    }
    page = re.sub(r"\{\{(\w+)}}", lambda match: parts[match[1]], _asset("page.html"))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(page.encode())


def _asset(name: str) -> str:
    return (files("airflow_ol_ext.graph._report") / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


class _Numbering(Generic[_Item]):
    def __init__(self, items: Iterable[_Item] = ()) -> None:
        self.numbers = {item: number for number, item in enumerate(items)}

    def __call__(self, item: _Item) -> int:
        return self.numbers.setdefault(item, len(self.numbers))


def _page_data(lineage: Lineage, contents: Contents, start: Column | None, as_of: datetime | None) -> dict[str, Any]:
    """The graph in the compact form that `assets/graph.js` reads. Everything refers to the rest by position."""
    columns = _Numbering(column for table in lineage.tables for column in (table.whole, *table.columns.values()))
    flows, gaps, texts = _Numbering([IDENTITY]), _Numbering(GAP_REASONS), _Numbering([""])
    runs: _Numbering[Run] = _Numbering()
    steps: _Numbering[Step] = _Numbering()
    edges: dict[tuple[int, ...], tuple[int, ...]] = {}
    for edge, is_current in live_edges(lineage, contents):
        if edge.flow.type != USE:
            ends = [columns(end) if end else _NONE for end in (edge.source, edge.target)]
            same = (*ends, flows(edge.flow._replace(values=KEPT)), gaps(edge.gap) if edge.gap else _NONE)
            edges[(*same, id(edge.step.job), is_current)] = (
                *same,
                steps(edge.step),
                texts(edge.description),
                is_current,
            )
    shown = [[runs(run) for run in _newest_runs([step])] for step in steps.numbers]
    tables, combined = [_table(table, runs, texts) for table in lineage.tables], _combinations(flows)
    return {
        "version": 1,
        "start": columns(start) if start else _NONE,
        "events": lineage.events,
        "damaged": lineage.damaged,
        "asOf": iso(as_of),
        "tables": tables,
        "runs": [_run(run, texts) for run in runs.numbers],
        "steps": shown,
        "edges": [int(number) for edge in edges.values() for number in edge],
        "flows": [{**flow.to_dict(), "label": str(flow)} for flow in flows.numbers],
        "combined": combined,
        "gaps": list(GAP_REASONS.values()),
        "texts": list(texts.numbers),
    }


def _newest_runs(steps: list[Step]) -> list[Run]:
    """Each job's newest run, with the other instances of a mapped task."""
    runs = {run: None for step in steps for run in step.runs if run.job and run.state not in WITHOUT_EFFECT}
    newest = {run.job: run for run in sorted(runs, key=lambda run: run.seconds)}
    instances = {(run.job, run.map_index): run for run in runs if run.parent and run.parent == newest[run.job].parent}
    return list((instances | {(run.job, run.map_index): run for run in newest.values()}).values())


def _combinations(flows: _Numbering[Flow]) -> list[list[int]]:
    """Tabulate `combine`, so that the page has no rules of its own. Combining may make new flows, but few."""
    while True:
        known = list(flows.numbers)
        table = [[flows(combine(first, then)) for then in known] for first in known]
        if len(flows.numbers) == len(known):
            return table


def _table(table: Table, runs: _Numbering[Run], texts: _Numbering[str]) -> dict[str, Any]:
    writers = _newest_runs([step for step in table.writers if step.write.does != UNDONE])
    return {
        "namespace": table.namespace,
        "name": table.name,
        "label": table.label,
        "view": table.is_view,
        "columns": list(table.columns),
        "types": [texts(column.type) for column in table.columns.values()],
        "tags": [[tag.key, tag.value, tag.column] for tag in sorted(table.tags, key=repr)],
        "written": iso(table.last_write.time if table.last_write else None),
        "rows": [run.rows_in(table) for run in writers],
        "writers": [runs(run) for run in writers],
    }


def _run(run: Run, texts: _Numbering[str]) -> dict[str, Any]:
    return {"job": run.job, "time": iso(run.time), "sql": texts(run.sql or ""), "problems": list(run.problems)}
