"""Passwords, tokens and signatures in URLs."""

from __future__ import annotations

import re
from collections.abc import Iterator

from airflow_ol_ext.secrets.names import Secrecy, is_value, secrecy
from airflow_ol_ext.secrets.spans import Span

_AFTER_SCHEME = re.compile(r"://((?:(?!://|\*/)[^\s'\"`])*)")
_PORT = re.compile(r"\d{1,5}(?:[/?;,]|$)")
_END_OF_HOST = re.compile(r"[/?;]|$")
_URL_PARAMETER = re.compile(r"[?&]([\w.-]+)=((?:(?!\$\$)[^&#\\])*)")
_SECRET_IN_URL = re.compile(r"(?:.*-)?(?:sig|signature)|key|auth|pass", re.IGNORECASE)
_SHORTEST_TOKEN_AS_USER = 20


def url_spans(text: str) -> Iterator[Span]:
    for url in _AFTER_SCHEME.finditer(text):
        yield from _user_spans(text, *url.span(1))
        for parameter in _URL_PARAMETER.finditer(text, *url.span(1)):
            name, value = parameter.groups()
            if (secrecy(name) is not Secrecy.NONE or _SECRET_IN_URL.fullmatch(name)) and is_value(value):
                yield Span(parameter.start(2), parameter.start(2) + len(value.rstrip(",;)]>")))


def _user_spans(text: str, start: int, end: int) -> Iterator[Span]:
    """The password of ``user:password@host``, in which people leave ``/`` and ``@`` unescaped."""
    first_at = text.find("@", start, end)
    if first_at < 0:
        return
    end_of_host = _END_OF_HOST.search(text, first_at, end)
    last_at = text.rfind("@", first_at, end_of_host.start() if end_of_host else end)
    user, colon, password = text[start:last_at].partition(":")
    if any(character in user for character in "/?;["):
        return
    if colon and not (_PORT.match(password) and not password.isdigit()):
        yield Span(start + len(user) + 1, last_at)
    elif not colon and len(user) >= _SHORTEST_TOKEN_AS_USER and text.endswith(("http://", "https://"), 0, start):
        yield Span(start, last_at)
