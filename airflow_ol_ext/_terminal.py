"""Text for a terminal, which must show what users wrote and not obey it."""

import re
from collections.abc import Iterator, Sequence

# Control characters, line separators, the marks that reorder text, and surrogates, which cannot be encoded.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    r"""Return one line that a terminal shows and does not obey.

    >>> print(printable("orders\x1b[2J\n"))
    orders\x1b[2J\n
    """
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def printable_lines(text: str) -> list[str]:
    """Like `printable`, for text of several lines, such as SQL."""
    return [printable(line.expandtabs(4)) for line in re.split(r"\r\n|\r|\n", text)]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def aligned(rows: Sequence[tuple[str, ...]], indent: str = "") -> Iterator[str]:
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        yield indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
