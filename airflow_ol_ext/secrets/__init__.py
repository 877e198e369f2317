"""Remove credentials from text. Standard library only, linear in the text's length, and never raises.

Only the secret itself is replaced: its quotes, its line breaks and every other character stay. If a rule should ever
fail, the whole text is withheld rather than passed on unchecked.

Most text has no word that could announce a secret, so the modules that take a closer look are imported on demand.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from airflow_ol_ext.secrets.names import may_name_a_secret
from airflow_ol_ext.secrets.shapes import command_spans, echo_spans, shape_spans
from airflow_ol_ext.secrets.spans import MASK, Span, replace_spans

__all__ = ["MASK", "scrub_sql", "scrub_text", "scrub_url", "secrets_in_sql"]

_ONE_WORD = re.compile(r"[\w./+-]*(?::(?<=\d:)[\d:.+Z-]*|://[\w./#$-]*)?")
"""Most strings of an event are ids, names and times, which have no room for both a name and its value."""


def scrub_sql(text: str, *, mask_literals: bool = False, dialect: str | None = None) -> str:
    """Return SQL without its credentials, or without any literal. ``dialect`` is a name as sqlglot spells it.

    >>> scrub_sql("ALTER ROLE etl PASSWORD 'hunter2'")
    "ALTER ROLE etl PASSWORD '***'"
    >>> scrub_sql("SELECT city FROM t WHERE name = 'Ada' AND age > 36 GROUP BY 1", mask_literals=True)
    "SELECT city FROM t WHERE name = '***' AND age > 0 GROUP BY 1"
    """
    return _scrub(text, lambda: _in_sql(text, dialect, mask_literals))


def scrub_text(text: str) -> str:
    """Return a message, stack trace, program or command line without its credentials, those in quoted SQL included.

    >>> scrub_text("can't reach host=db password=hunter2 port=5432")
    "can't reach host=db password=*** port=5432"
    """
    return _scrub(text, lambda: _in_text(text))


def scrub_url(url: str) -> str:
    """Return a URL or connection string without its password, tokens and signatures.

    >>> scrub_url("https://etl:hunter2@example.com/a.csv?v=2&sig=c2ln")
    'https://etl:***@example.com/a.csv?v=2&sig=***'
    """
    return _scrub(url, lambda: _in_url(url))


def secrets_in_sql(text: str, *, dialect: str | None = None) -> set[str]:
    """Return what ``scrub_sql`` would remove, so that it can be sought where a database has echoed it."""
    try:
        return {text[span.start : span.end] for span in _in_sql(text, dialect)} - {MASK}
    except Exception:
        return set()


def _in_sql(text: str, dialect: str | None, mask_literals: bool = False) -> Iterator[Span]:
    if mask_literals:
        from airflow_ol_ext.secrets.literals import literal_spans

        yield from literal_spans(text, dialect)
    yield from shape_spans(text)
    yield from command_spans(text)
    if may_name_a_secret(text):
        from airflow_ol_ext.secrets.scanning import sql_spans

        yield from sql_spans(text, dialect)


def _in_text(text: str) -> Iterator[Span]:
    yield from shape_spans(text)
    if _ONE_WORD.fullmatch(text):
        return
    yield from echo_spans(text)
    yield from command_spans(text)
    if may_name_a_secret(text):
        from airflow_ol_ext.secrets.scanning import prose_spans

        yield from prose_spans(text)


def _in_url(url: str) -> Iterator[Span]:
    yield from shape_spans(url)
    if "=" in url and may_name_a_secret(url):
        from airflow_ol_ext.secrets.pairs import pair_spans

        yield from pair_spans(url, is_whole=True)


def _scrub(text: str, find: Callable[[], Iterable[Span]]) -> str:
    try:
        return replace_spans(text, find())
    except Exception:
        return MASK
