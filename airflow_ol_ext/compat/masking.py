"""The provider's secret masking, which defines a class for each value that it looks at, and so is slow."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from airflow_ol_ext.compat import provider


def would_mask(texts: Iterable[str]) -> bool:
    """Whether any of the texts holds a secret that the provider knows. One look at them all is quick."""
    joined = "\n".join(texts)
    return bool(provider.listener().adapter._redacter.redact(joined) != joined)


def exempt(parts: Collection[Any], *attributes: str) -> None:
    """Have the masking pass over these attributes of some parts of a facet. They must hold no secret."""
    for part in parts:
        part._skip_redact = [*part.skip_redact, *attributes]
