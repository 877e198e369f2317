"""Logging in for a catalog as a command did, with whichever driver is installed. None is imported until then."""

import sys
from collections.abc import Callable
from configparser import Error, RawConfigParser
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def connector(drivers: str, settings: dict[str, Any]) -> Callable[..., Any] | None:
    names = [name for name in drivers.split() if name in sys.modules or _is_installed(name)]
    if not names:
        return None
    return lambda **limits: import_module(names[0]).connect(**settings | limits)


def _is_installed(name: str) -> bool:
    try:
        return find_spec(name) is not None
    except (ImportError, ValueError):
        return False


def settings_in(text: str, *sections: str) -> dict[str, str] | None:
    """Of an INI file. Later sections win. None if it cannot be read."""
    parser = RawConfigParser(strict=False, allow_no_value=True, inline_comment_prefixes=("#",))
    try:
        parser.read_string(text)
    except Error:
        return None
    found = (parser[name] for name in sections if name in parser)
    return {key: (value or "").strip("'\"") for section in found for key, value in section.items()}
