"""Whether a data frame's labels, or a row's keys, may be reported as columns."""

import re
from collections.abc import Collection

MOST_COLUMNS = 1_000

_NAME = r"(?!.*\d{5})[^\W\d][\w ./()%#$€£&+?'-]{0,127}(?<! )"
_NO_NAME = r"(?:Unnamed: \d+)?"


def column_names(labels: Collection[object]) -> tuple[str, ...] | None:
    """None unless all look like names: a number, a date or an address shows that a row was taken for the header.

    >>> column_names(["id", "Unit price (€)"]), column_names(["Ada", "ada@example.com"]), column_names([0, 1])
    (('id', 'Unit price (€)'), None, None)
    """
    if len(labels) > MOST_COLUMNS or not all(isinstance(label, str) for label in labels):
        return None
    names = [str(label) for label in labels if not re.fullmatch(_NO_NAME, str(label))]
    return tuple(dict.fromkeys(names)) or None if all(re.fullmatch(_NAME, name) for name in names) else None
