"""What Airflow would hide in a log at this moment. The provider's own masker is a copy from when the process began."""

import re
import sys
from functools import lru_cache
from typing import Any

from airflow_ol_ext.compat import provider

# The first two are separate copies of one library, each with its own secrets.
_MODULES = (
    "airflow.sdk._shared.secrets_masker",
    "airflow._shared.secrets_masker",
    "airflow.sdk.execution_time.secrets_masker",
    "airflow.utils.log.secrets_masker",
)


def masked_values() -> set[str]:
    # The provider's copy still has those of Airflow's own configuration, which a task's masker may have forgotten.
    maskers = [provider.listener().adapter._redacter, *(masker for _, masker in _maskers())]
    return {_unescaped(pattern) for masker in maskers for pattern in list(masker.patterns)}


@lru_cache(maxsize=4096)
def _unescaped(pattern: str) -> str:
    return re.sub(r"\\(.)", r"\1", pattern, flags=re.DOTALL)


@lru_cache(maxsize=4096)
def is_sensitive(key: str) -> bool:
    owners = (masker if hasattr(masker, "should_hide_value_for_key") else module for module, masker in _maskers())
    return any(owner.should_hide_value_for_key(key) for owner in owners)


def _maskers() -> list[tuple[Any, Any]]:
    modules = filter(None, map(sys.modules.get, _MODULES))
    return [(module, module._secrets_masker()) for module in modules if "_secrets_masker" in vars(module)]
