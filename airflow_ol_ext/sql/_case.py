"""How a database treats the letter case of a name."""

import string
from collections.abc import Callable
from typing import NamedTuple


class CaseRule(NamedTuple):
    """A name has a *spelling*, which the database stores and shows, and a *key*, by which it is compared.

    >>> FOLDS_UP.spell("Orders", quoted=False), FOLDS_UP.spell("Orders", quoted=True)
    ('ORDERS', 'Orders')
    >>> IGNORES_CASE.spell("Orders", quoted=False), IGNORES_CASE.key("Orders")
    ('Orders', 'orders')
    """

    unquoted: Callable[[str], str]
    quoted: Callable[[str], str]
    key: Callable[[str], str]
    """From a spelling to its key."""
    most_bytes: int | None = None

    def spell(self, text: str, quoted: bool) -> str:
        return self.cut(self.quoted(text) if quoted else self.unquoted(text))

    def cut(self, name: str) -> str:
        """To as much as the database keeps, between two characters."""
        if name.isascii() or not self.most_bytes:
            return name[: self.most_bytes]
        return name.encode(errors="replace")[: self.most_bytes].decode(errors="ignore")


_as_written = str
_TO_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def _lower_ascii(name: str) -> str:
    return name.lower() if name.isascii() else name.translate(_TO_LOWER)


FOLDS_DOWN = CaseRule(unquoted=_lower_ascii, quoted=_as_written, key=_as_written)
FOLDS_UP = CaseRule(unquoted=str.upper, quoted=_as_written, key=_as_written)
ALWAYS_LOWER = CaseRule(unquoted=str.lower, quoted=str.lower, key=str.lower)
IGNORES_CASE = CaseRule(unquoted=_as_written, quoted=_as_written, key=str.lower)
EXACT = CaseRule(unquoted=_as_written, quoted=_as_written, key=_as_written)
