"""Puts the styles, the scripts and the data into one file."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import re
from datetime import datetime
from importlib.resources import files
from pathlib import Path

from airflow_ol_ext._terminal import printable
from airflow_ol_ext.graph._loading.loader import Loaded
from airflow_ol_ext.graph._model import Column
from airflow_ol_ext.graph._report.data import page_data

_STYLES = ("theme.css", "frame.css", "canvas.css", "panel.css")
_SCRIPTS = (
    "dom.js",
    "graph.js",
    "walk.js",
    "scene.js",
    "layout.js",
    "cards.js",
    "wires.js",
    "viewport.js",
    "panel.js",
    "search.js",
    "legend.js",
    "keyboard.js",
    "app.js",
)


def write_page(path: Path, loaded: Loaded, title: str, start: Column | None, as_of: datetime | None) -> None:
    style = "\n".join(map(_asset, _STYLES))
    script = "\n".join(['"use strict";', *map(_asset, _SCRIPTS)])
    data = json.dumps(page_data(loaded, start, as_of), separators=(",", ":"))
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
