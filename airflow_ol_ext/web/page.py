"""Puts the styles, the scripts and the data into one HTML document."""

import base64
import hashlib
import html
import json
import re
from importlib.resources import files
from typing import Any

from airflow_ol_ext._terminal import printable

_STYLES = ("theme.css", "frame.css", "canvas.css", "panel.css")
_SCRIPTS = """
    dom.js link.js paths.js sources.js scene.js layout.js cards.js wires.js viewport.js panel.js trails.js jobs.js
    lists.js search.js legend.js keyboard.js app.js
""".split()  # noqa: SIM905


def page_html(title: str, data: dict[str, Any]) -> str:
    """With ``parts`` in ``data`` the page is whole. Without them it asks the API beside it."""
    style = "\n".join(map(_asset, _STYLES))
    script = "\n".join(['"use strict";', *map(_asset, _SCRIPTS)])
    # The browser itself then refuses any other script, and any other request.
    policy = (
        f"default-src 'none'; base-uri 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}"
    )
    fields = {
        "title": html.escape(printable(title)),
        "policy": policy if "parts" in data else f"{policy}; connect-src 'self'",
        "style": style,
        "script": script,
        # Without a `<`, no name can end the element that holds it.
        "data": json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    }
    return re.sub(r"\{\{(\w+)}}", lambda match: fields[match[1]], _asset("page.html"))


def _asset(name: str) -> str:
    return (files("airflow_ol_ext.web") / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
