"""What came of loading the plugins. An extractor that imports alone may still fail in the middle of that."""

from __future__ import annotations

import sys
from contextlib import suppress

from airflow_ol_ext.compat import provider
from airflow_ol_ext.doctor.extractors import BREAK_THE_CYCLE, is_circular
from airflow_ol_ext.doctor.findings import Reports, fault, ok

_NEEDED = {"OpenLineageProviderPlugin": "airflow.providers.openlineage", "airflow_ol_ext": "airflow_ol_ext"}


def check_plugins(loaded: set[str], errors: dict[str, str]) -> Reports:
    missing = [name for name in _NEEDED if name not in loaded]
    for name in missing:
        cause = next((text for source, text in errors.items() if _NEEDED[name] in source), "Airflow does not list it")
        if is_circular(cause):
            yield fault("circular-import", f"The plugin {name} does not load: {cause}", BREAK_THE_CYCLE)
        else:
            fix = "Correct any other fault first. If there is none, install the package again."
            yield fault("plugins", f"The plugin {name} does not load: {cause}", fix)
    if not missing and provider.is_enabled():
        yield from list(_skipped_extractors()) or [ok("plugins", "Both plugins load.")]


def _skipped_extractors() -> Reports:
    registered = provider.extractor_manager().extractors
    imported_by_plugins = set(sys.modules)  # A module whose import failed is not among them.
    with suppress(Exception):  # An extractor that is simply broken has a finding of its own.
        for extractor in provider.listed_extractors():
            is_registered = all(name in registered for name in extractor.get_operator_classnames())
            if not is_registered or extractor.__module__ not in imported_by_plugins:
                cause = (
                    f"{extractor.__module__}.{extractor.__name__} imports alone, but not while Airflow loads its "
                    "plugins, so the provider skips it. It imports something that is only half loaded by then."
                )
                yield fault("circular-import", cause, BREAK_THE_CYCLE)
