"""The ``[ol_ext]`` section. Airflow ignores a key that it does not know, without a word."""

from __future__ import annotations

import re
from difflib import get_close_matches

from airflow_ol_ext import settings
from airflow_ol_ext.compat.inspection import options_given
from airflow_ol_ext.doctor.findings import Reports, fault, ok

_KEYS = [setting.key for setting in settings.ALL]
_LIKE_OUR_SECTION = re.compile(r"(airflow[-_]?)?ol[-_]?ext")


def check_settings() -> Reports:
    faults = [*_unknown_keys(), *_bad_values()]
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
