"""Secrets that can be told by their shape, whatever stands around them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from airflow_ol_ext.secrets.spans import Span

# Each with a word that it must contain, which is far quicker to seek. No match includes a quote, so none can break SQL.
_SHAPES = (
    (("AKIA", "ASIA"), r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    (("eyJ",), r"(?<![\w.-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
    (("PRIVATE KEY",), r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----((?:[\w+/=\s]|\\+[nr])+)"),
    (("Bearer ", "bearer "), r"\b[Bb]earer (?=[A-Za-z]{0,15}[\d._~+/=-]\w|[A-Za-z]{16})([\w.~+/=-]{8,})"),
    (("dapi",), r"\b(dapi[0-9a-f]{32})"),
    (("ghp_", "gho_", "ghs_", "github_pat_"), r"\b((?:gh[pos]|github_pat)_\w{30,})"),
    (("xox",), r"\b(xox[abps]-[\w-]{20,})"),
    (("AIza",), r"\b(AIza[\w-]{35})"),
    (("ya29.",), r"\b(ya29\.[\w.-]{20,})"),
    (("jdbc:oracle",), r"jdbc:oracle:\w{1,8}:\w{1,128}/([^\s'\"@:]{1,128})@"),
)


def shape_spans(text: str) -> Iterator[Span]:
    for words, pattern in _SHAPES:
        if any(word in text for word in words):
            yield from (Span(*match.span(1)) for match in re.finditer(pattern, text))
    if "://" in text and any(sign in text for sign in "@?&"):
        from airflow_ol_ext.secrets.urls import url_spans

        yield from url_spans(text)
