"""Decodes a line of JSON without parsing the large facets that it has met before.

Most of an event is column lineage and schemas, and a job repeats them to the letter on every run. Text that equals a
whole JSON object is that object, so it is enough to guess the length and compare. Each such facet is kept once, as
text, and a reference stands in its place until `expanded` is asked for it.
"""

import json
import re
from contextlib import suppress
from typing import Any

from airflow_ol_ext.events._reading import decode_object
from airflow_ol_ext.graph._loading.history import History
from airflow_ol_ext.graph._loading.records import Json, mapping

_LARGE_FACET = re.compile(r'"(?:schema|columnLineage)": ?(?=\{)')
_OPENING = 700
"""How much of a facet is used to guess its length. The first third is the same in all of them."""
_GUESSES = 8
_REMEMBERED_OPENINGS = 50_000


class Skimmer:
    def __init__(self, history: History) -> None:
        self._history = history
        self._lengths: dict[int, tuple[int, ...]] = {}

    def decode(self, text: str, start: int) -> tuple[Any, int]:
        """Stand in for `decode_object`, which is left all but a whole object that ends its line."""
        line_end = text.find("\n", start)
        if start < line_end and text[line_end - 1] == "}" and text[start - 1 : start] in ("", "\n"):
            try:
                skeleton = self._skeleton(text, start, line_end)
                value, end = decode_object(skeleton, 0)
                if end == len(skeleton):
                    return value, line_end
            except json.JSONDecodeError:
                pass
        return decode_object(text, start)

    def _skeleton(self, text: str, at: int, line_end: int) -> str:
        parts = []
        while (match := _LARGE_FACET.search(text, at, line_end)) is not None:
            key, length = self._facet_at(text, match.end())
            parts.append(f'{text[at : match.end()]}"\\u0000{key}"')
            at = match.end() + length
        return "".join([*parts, text[at:line_end]])

    def _facet_at(self, text: str, start: int) -> tuple[int, int]:
        opening = hash(text[start : start + _OPENING])
        lengths = self._lengths.get(opening, ())
        for length in lengths:
            if self._history.kept_lately(key := hash(text[start : start + length])):
                return key, length
        length = decode_object(text, start)[1] - start
        if len(self._lengths) == _REMEMBERED_OPENINGS:
            self._lengths.clear()
        if length not in lengths:
            self._lengths[opening] = (length, *lengths)[:_GUESSES]
        return self._history.keep(text[start : start + length]), length


def expanded(facet: object, history: History) -> Json:
    """Return the facet that a reference stands for, or the facet itself."""
    if isinstance(facet, str) and facet.startswith("\0"):
        with suppress(ValueError, TypeError, OverflowError):  # An event may have such a string of its own.
            facet = json.loads(history.part(int(facet[1:])))
    return mapping(facet)
