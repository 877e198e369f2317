"""The three string formats that the spec uses."""

from __future__ import annotations

import calendar
import re

_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_TIME = re.compile(
    r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)T(?:[01]\d|2[0-3]):[0-5]\d:(?:[0-5]\d|60)(?:\.\d+)?(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)",
    re.ASCII | re.IGNORECASE,
)
_PLAIN = r"\w.~!$&'()*+,;=%-"
_URI = re.compile(
    rf"[a-z][a-z0-9+.-]*:"
    rf"(?://(?:[:{_PLAIN}]*@)?(?:\[[\w:.]+\]|[{_PLAIN}]*)(?::\d*)?(?![^/?#])|(?!//))"
    rf"[/?:@{_PLAIN}]*(?:#[/?:@{_PLAIN}]*)?",
    re.ASCII | re.IGNORECASE,
)
_BAD_ESCAPE = re.compile(r"%(?![0-9a-fA-F]{2})")


def is_uuid(text: str) -> bool:
    return bool(_UUID.fullmatch(text))


def is_time(text: str) -> bool:
    """RFC 3339: a date, a time and a zone."""
    match = _TIME.fullmatch(text)
    if not match:
        return False
    year, month, day = map(int, match.groups())
    return year > 0 and 1 <= day <= calendar.monthrange(year, month)[1]


def is_uri(text: str) -> bool:
    """RFC 3986, with a scheme."""
    return bool(_URI.fullmatch(text)) and not _BAD_ESCAPE.search(text)
