"""Keeping known secrets out of findings. Others' error messages may quote one with nothing to mark it as such."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from airflow_ol_ext.secrets import MASK, scrub_text

_SECRET_NAME = re.compile(r"passw|secret|token|key$|auth|credential|header", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://[^/:@]*:([^@]+)@")
_SHORTEST = 6  # Masking "true" or "admin" everywhere would hide the finding instead.

_known: set[str] = set()


def note_secrets(config: object) -> None:
    _known.update(secret for secret in _secrets_in(config) if len(secret) >= _SHORTEST)


def without_secrets(text: str) -> str:
    note_secrets(os.environ)
    for secret in sorted(_known, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return scrub_text(text)


def _secrets_in(value: object, is_secret: bool = False) -> Iterator[str]:
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError):
            value = json.loads(value)
    if isinstance(value, Mapping):
        for name, item in value.items():
            if not str(name).lower().endswith("type"):
                yield from _secrets_in(item, is_secret or bool(_SECRET_NAME.search(str(name))))
    elif isinstance(value, list):
        for item in value:
            yield from _secrets_in(item, is_secret)
    elif isinstance(value, str):
        yield from [value, *value.split()[1:]] if is_secret else _URL_PASSWORD.findall(value)
