"""The ``[ol_ext]`` section. Airflow ignores a key that it does not know, without a word."""

import re
from difflib import get_close_matches

from airflow_ol_ext import settings
from airflow_ol_ext.compat.inspection import options_given
from airflow_ol_ext.doctor.findings import Reports, fault, ok, warning

_KEYS = [setting.key for setting in settings.ALL]
_LIKE_OUR_SECTION = re.compile(r"(airflow[-_]?)?ol[-_]?ext")
# The marks of a regular expression or of SQL's LIKE, and what is left of quotes or of a comment.
_NO_PATTERN = re.compile(r"""[%^$|\\+(){}"'# ]|^\.\*|[_-]\.\*|^//|^--""")


def check_settings() -> Reports:
    faults = [*_unknown_keys(), *_bad_values(), *_doubtful_patterns()]
    yield from faults or [ok("settings", f"[ol_ext] sets {', '.join(settings.changed()) or 'nothing'}.")]


def _unknown_keys() -> Reports:
    for section, key in sorted(options_given()):
        if section == settings.SECTION and key not in _KEYS:
            meant = ["[openlineage] " + key] if key in ("extractors", "transport") else get_close_matches(key, _KEYS, 1)
            fix = f"Did you mean {meant[0]}?" if meant else f"Remove it. The keys are {', '.join(_KEYS)}."
            yield fault("unknown-setting", f"[ol_ext] {key} is not a setting.", fix)
        elif section != settings.SECTION and _LIKE_OUR_SECTION.fullmatch(section):
            yield fault("unknown-setting", f"[{section}] {key} is never read.", "Name the section ol_ext.")


def _bad_values() -> Reports:
    for setting in settings.ALL:
        if cause := setting.fault():
            yield fault("bad-setting", cause, f"Give a value such as: {setting.example or setting.default}")


def _doubtful_patterns() -> Reports:
    for setting in settings.ALL:
        patterns = None if setting.fault() else setting()
        for pattern in patterns if isinstance(patterns, settings.Patterns) else ():
            if _NO_PATTERN.search(pattern):
                cause = f"[ol_ext] {setting.key} has the pattern {pattern!r}, which may match nothing."
                yield warning("doubtful-setting", cause, f"Give shell-style patterns, such as: {setting.example}")
