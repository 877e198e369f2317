"""Values that one part of an event shows to be secret, and that may turn up bare in another, such as an error."""

import ast
import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from os.path import commonprefix
from typing import Any
from urllib.parse import quote

from airflow_ol_ext.secrets.spans import MASK, Span, replace_spans

_SHORTEST = 4
"""Anything shorter is everywhere by chance."""
_LONG = 12
"""From this length on, a value is hidden even as part of a longer word."""
_FEW = 100
_WINDOW = 64
_PLAIN = re.compile(r"[A-Za-z0-9_.-]*")
_IN_REPR = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(?<![\w.])\d+(?:\.\d+)?""")


class KnownValues:
    def __init__(self, values: Iterable[str]) -> None:
        forms = {form for value in set(values) if len(value.strip()) >= _SHORTEST for form in _spellings(value)}
        self._forms = sorted(forms)
        self._heads = {form[:_SHORTEST] for form in forms}

    def spans(self, text: str) -> Iterator[Span]:
        resume = 0
        for start in self._starts(text):
            if start >= resume and (end := self._longest_at(text, start)):
                yield Span(start, end)
                resume = end - _WINDOW  # Another value may overlap the end of this one.

    def hide(self, text: str) -> str:
        return replace_spans(text, self.spans(text)) if self._forms else text

    def _starts(self, text: str) -> Iterable[int]:
        """Where a value may begin. A few are quicker to seek one by one, and many in one pass over the text."""
        heads = self._heads
        if len(self._forms) <= _FEW:
            heads = {form[:_SHORTEST] for form in filter(text.__contains__, self._forms)}
            return sorted(start for head in heads for start in _occurrences(head, text)) if heads else ()
        return (start for start in range(len(text)) if text[start : start + _SHORTEST] in heads)

    def _longest_at(self, text: str, start: int) -> int | None:
        """The end of the longest value that stands here. In sorted order, it comes shortly before the text itself."""
        forms, size = self._forms, _WINDOW
        while True:
            window = text[start : start + size]
            after = bisect_right(forms, window)
            if len(window) < size or after == len(forms) or not forms[after].startswith(window):
                break
            size *= 2
        while len(window) >= _SHORTEST and (after := bisect_right(forms, window)):
            form = forms[after - 1]
            end = start + len(form)
            if window.startswith(form) and (len(form) >= _LONG or not (_joins(text, start) or _joins(text, end))):
                return end
            window = commonprefix([form[: min(len(form) - 1, len(window))], window])  # noqa: RUF071 - no path
        return None


def _occurrences(part: str, text: str) -> Iterator[int]:
    start = -1
    while (start := text.find(part, start + 1)) >= 0:
        yield start


def _joins(text: str, position: int) -> bool:
    """Whether a word goes on across this position. ``%20`` and ``\\n`` end in a letter or digit, but are none."""
    is_escape = position > 1 and (text[position - 2] == "\\" or text[position - 3 : position - 2] == "%")
    return 0 < position < len(text) and text[position - 1 : position + 1].isalnum() and not is_escape


def _spellings(value: str) -> set[str]:
    """As Python, JSON, SQL and a URL would quote it."""
    if _PLAIN.fullmatch(value):
        return {value}
    encoded = quote(value, safe="", errors="replace")
    in_urls = encoded, encoded.replace("%20", "+"), encoded.replace("%2F", "/")
    in_sqlalchemy = encoded.replace("%20", " ").replace("%2B", "+")
    in_sql = value.replace("'", "''"), value.replace("'", "\\'")
    return {value, repr(value)[1:-1], json.dumps(value)[1:-1], *in_sql, *in_urls, in_sqlalchemy}


def bound_values(parameters: Any) -> Iterator[str]:
    if isinstance(parameters, (dict, list)):
        for item in parameters.values() if isinstance(parameters, dict) else parameters:
            yield from bound_values(item)
    elif isinstance(parameters, str) and parameters.startswith(("[", "(", "{")):
        # The provider sends a list or tuple of parameters as its repr.
        yield parameters
        yield from map(_unquoted, _IN_REPR.findall(parameters))
    elif not isinstance(parameters, bool):
        yield str(parameters)


def masked_parameters(parameters: Any) -> Any:
    """Their names stay."""
    if isinstance(parameters, dict):
        return {name: masked_parameters(value) for name, value in parameters.items()}
    if isinstance(parameters, list):
        return [masked_parameters(value) for value in parameters]
    return parameters if parameters == "[]" else MASK


def _unquoted(literal: str) -> str:
    # Python warns of an escape that `repr` never writes, quoting the text.
    if "\\" in literal and "\\" not in re.sub(r"""\\[\\'"nrtxuU]""", "", literal):
        with suppress(SyntaxError, ValueError):
            return str(ast.literal_eval(literal))
    return literal[1:-1] if literal[0] in "'\"" else literal
