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
from airflow_ol_ext.graph._loading.builder import Loaded
from airflow_ol_ext.graph._model import GAP_REASONS, IDENTITY, Column, Edge, Flow, Run, Table, combine
from airflow_ol_ext.graph._times import iso

_STYLES = ("theme.css", "frame.css", "canvas.css", "panel.css")
_SCRIPTS = """
    dom.js graph.js walk.js scene.js layout.js cards.js wires.js viewport.js panel.js search.js legend.js keyboard.js
    app.js
""".split()  # noqa: SIM905

_Item = TypeVar("_Item", bound=Hashable)
_NONE = -1


def write_page(path: Path, loaded: Loaded, title: str, start: Column | None, as_of: datetime | None) -> None:
    style = "\n".join(map(_asset, _STYLES))
    script = "\n".join(['"use strict";', *map(_asset, _SCRIPTS)])
    data = json.dumps(_page_data(loaded, start, as_of), separators=(",", ":"))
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


def _page_data(loaded: Loaded, start: Column | None, as_of: datetime | None) -> dict[str, Any]:
    """The graph in the compact form that `assets/graph.js` reads. Everything refers to the rest by position."""
    tables = loaded.lineage.tables
    columns = _Numbering(column for table in tables for column in (table.whole, *table.columns.values()))
    runs, flows, gaps = _Numbering(loaded.lineage.runs), _Numbering([IDENTITY]), _Numbering(GAP_REASONS)
    texts: _Numbering[str] = _Numbering([""])
    steps: dict[int, tuple[int, list[Run]]] = {}
    edges: list[int] = []
    for edge in _edges(columns.numbers):
        edges += (
            columns(edge.source) if edge.source else _NONE,
            columns(edge.target) if edge.target else _NONE,
            flows(edge.flow),
            steps.setdefault(id(edge.runs), (len(steps), edge.runs))[0],
            texts(edge.description),
            gaps(edge.gap) if edge.gap else _NONE,
        )
    combined = _combinations(flows)
    return {
        "version": 1,
        "start": columns(start) if start else _NONE,
        "events": loaded.events - loaded.later_events,
        "damaged": loaded.skipped.damaged,
        "asOf": iso(as_of),
        "tables": [_table(table, runs, texts) for table in tables],
        "runs": [_run(run, texts) for run in runs.numbers],
        "steps": [[runs(run) for run in each] for _, each in steps.values()],
        "edges": edges,
        "flows": [{**flow.to_dict(), "label": str(flow)} for flow in flows.numbers],
        "combined": combined,
        "gaps": list(GAP_REASONS.values()),
        "texts": list(texts.numbers),
    }


def _edges(columns: Iterable[Column]) -> Iterable[Edge]:
    for column in columns:
        yield from column.incoming
        yield from (edge for edge in column.outgoing if edge.target is None)


def _combinations(flows: _Numbering[Flow]) -> list[list[int]]:
    """Tabulate `combine`, so that the page has no rules of its own. Combining may make new flows, but few."""
    while True:
        known = list(flows.numbers)
        table = [[flows(combine(first, then)) for then in known] for first in known]
        if len(flows.numbers) == len(known):
            return table


def _table(table: Table, runs: _Numbering[Run], texts: _Numbering[str]) -> dict[str, Any]:
    return {
        "namespace": table.namespace,
        "name": table.name,
        "label": table.label,
        "view": table.is_view,
        "columns": list(table.columns),
        "types": [texts(column.type) for column in table.columns.values()],
        "tags": [[tag.key, tag.value, tag.column] for tag in sorted(table.tags, key=repr)],
        "written": iso(table.last_write.time if table.last_write else None),
        "rows": [run.rows.get(table) for run in table.writers],
        "writers": [runs(run) for run in table.writers],
    }


def _run(run: Run, texts: _Numbering[str]) -> dict[str, Any]:
    return {"job": run.job, "time": iso(run.time), "sql": texts(run.sql or ""), "problems": list(run.problems)}
