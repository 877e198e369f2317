"""Values that one part of an event shows to be secret, and that may turn up bare in another, such as an error."""

from __future__ import annotations

import ast
import json
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from airflow_ol_ext.secrets import MASK
from airflow_ol_ext.secrets.spans import Span, replace_spans

_SHORTEST = 4
"""Anything shorter is everywhere by chance."""
_LONG = 12
"""From this length on, a value is hidden even as part of a longer word."""
_IN_REPR = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(?<![\w.])\d+(?:\.\d+)?""")


class KnownValues:
    def __init__(self, values: Iterable[str]) -> None:
        self._forms = {form for value in set(values) if len(value.strip()) >= _SHORTEST for form in _spellings(value)}

    def spans(self, text: str) -> Iterator[Span]:
        for form in filter(text.__contains__, self._forms):
            start = text.find(form)
            while start >= 0:
                end = start + len(form)
                if len(form) >= _LONG or not (_joins(text, start) or _joins(text, end)):
                    yield Span(start, end)
                start = text.find(form, end)

    def hide(self, text: str) -> str:
        return replace_spans(text, self.spans(text))


def _joins(text: str, position: int) -> bool:
    return 0 < position < len(text) and text[position - 1 : position + 1].isalnum()


def _spellings(value: str) -> set[str]:
    """As Python, JSON and SQL would quote it."""
    return {value, repr(value)[1:-1], json.dumps(value)[1:-1], value.replace("'", "''"), value.replace("'", "\\'")}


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
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of unknown escapes, quoting the text.
        try:
            return str(ast.literal_eval(literal))
        except (SyntaxError, ValueError):
            return literal.strip("'\"")
