"""Secrets in text that is not SQL: as ``name=value``, or echoed in an error."""

from __future__ import annotations

import re
from collections.abc import Iterator

from airflow_ol_ext.secrets.names import Secrecy, could_be_secret, is_value, secrecy
from airflow_ol_ext.secrets.spans import Span

_NAME = re.compile(r"(?<![\w./-])(?P<name>[\w.-]+)(?P<quote>\\*[\"'])?(?P<sign>[ \t]*(?:=>|[=:](?![=:]))[ \t]*)")
_VALUE = re.compile(
    r"""(?:(?:Basic|Bearer|Token)[ ])?
    (?: \\+"(?P<escaped>[^"\\\n]*)
      | [bNE]?'(?P<single>(?:[^'\\\n]|\\.|'')*)'
      | b?"(?P<double>(?:[^"\\\n]|\\.)*)"
      | \{(?P<braced>(?:[^{}'"\n]|\}\})*)\}
      | (?P<bare>[^\s;&'"]*) )""",
    re.VERBOSE,
)
_REST_OF_SETTING = re.compile(r"[^;=\n'\"]*(?=;)")
_END_OF_LINE = re.compile(r"[ \t]*(?:[\r\n]|$)")


# Where a driver or a database repeats bound values, or SQL that it has cut so that the keyword before a secret is gone.
_ECHOES = re.compile(
    r"""\[parameters:[ ](?P<sqlalchemy>[^\n]*[^\n\]])
      | ^LINE[ ]\d+:[ ]\.\.\.(?P<postgres_line>[^\n']*'[^\n]*)
      | near[ ]"E?'(?P<postgres_or_sqlite>(?:[^\n']|'')+)
      | unexpected[ ]''(?P<snowflake>[^\n']+)
      | to[ ]use[ ]near[ ]\\?'(?P<mysql>[^\n']*'(?![ ]at[ ]line)[^\n]*)""",
    re.MULTILINE | re.VERBOSE,
)


def echo_spans(text: str) -> Iterator[Span]:
    return (Span(*match.span(match.lastgroup or 0)) for match in _ECHOES.finditer(text))


def pair_spans(text: str) -> Iterator[Span]:
    """Values in connection strings, JSON, headers and the reprs of dicts."""
    position = 0
    while pair := _NAME.search(text, position):
        position = pair.end()
        kind = Secrecy.AS_OPTION if pair["name"] == "sig" else secrecy(pair["name"])
        # In prose, "unexpected token: FROM" is no setting.
        is_setting = pair["sign"] == "=" or pair["quote"] or pair["name"].lower().endswith("authorization")
        if kind is Secrecy.NONE or (kind is Secrecy.AS_OPTION and not is_setting):
            continue
        value = _VALUE.match(text, position)
        if value and value.lastgroup:
            position = value.end()
            if value.lastgroup == "bare":
                yield from _bare_value(text, pair, *value.span("bare"))
            elif could_be_secret(value[value.lastgroup]):
                yield Span(*value.span(value.lastgroup))


def _bare_value(text: str, pair: re.Match[str], start: int, end: int) -> Iterator[Span]:
    if text.endswith(";", 0, pair.start()) and (rest := _REST_OF_SETTING.match(text, end)):
        end = rest.end()  # Between semicolons, a password may hold spaces.
    value = text[start:end].rstrip(",)]}\\")
    is_sentence = pair["sign"] != "=" and value.isalpha() and not _END_OF_LINE.match(text, end)
    if pair["name"].lower().endswith("authorization") and start > pair.end():
        is_sentence = False
    if is_value(value) and is_value(text[start:end]) and not is_sentence:
        yield Span(start, start + len(value))
