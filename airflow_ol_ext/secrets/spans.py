"""Stretches of a text that are to be hidden."""

import re
from collections.abc import Iterable
from typing import NamedTuple

MASK = "***"
_LINE_BREAK = re.compile(r"\r\n|[\r\n]")


class Span(NamedTuple):
    start: int
    end: int
    mask: str = MASK


def replace_spans(text: str, spans: Iterable[Span]) -> str:
    """Put each span's mask in its place, keeping its line breaks. Spans that overlap share the outermost mask."""
    pieces: list[str] = []
    done = 0
    for start, end, mask in sorted(spans, key=lambda span: (span.start, -span.end)):
        if end <= max(start, done):
            continue
        if start >= done:
            pieces += text[done:start], mask
        pieces += _LINE_BREAK.findall(text, max(start, done), end)
        done = end
    return "".join([*pieces, text[done:]]) if pieces else text
