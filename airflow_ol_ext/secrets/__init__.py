"""Remove credentials from text. Standard library only, linear in the text's length, and never raises.

Only the secret itself is replaced: its quotes, its line breaks and every other character stay. If a rule should ever
fail, the whole text is withheld rather than passed on unchecked.

Most SQL has no word that could announce a secret, so the modules that take a closer look are imported on demand.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from airflow_ol_ext.secrets.names import may_name_a_secret
from airflow_ol_ext.secrets.shapes import shape_spans
from airflow_ol_ext.secrets.spans import MASK, Span, replace_spans

__all__ = ["MASK", "scrub_sql", "scrub_text", "scrub_url", "secrets_in_sql"]


def scrub_sql(text: str, *, mask_literals: bool = False, dialect: str | None = None) -> str:
    """Return SQL without its credentials, or without any literal. ``dialect`` is a name as sqlglot spells it.

    >>> scrub_sql("ALTER ROLE etl PASSWORD 'hunter2'")
    "ALTER ROLE etl PASSWORD '***'"
    >>> scrub_sql("SELECT city FROM t WHERE name = 'Ada' AND age > 36 GROUP BY 1", mask_literals=True)
    "SELECT city FROM t WHERE name = '***' AND age > 0 GROUP BY 1"
    """
    return _scrub(text, lambda: _in_sql(text, dialect, mask_literals))


def scrub_text(text: str) -> str:
    """Return an error message, stack trace or log line without its credentials, those in quoted SQL included.

    >>> scrub_text("can't reach host=db password=hunter2 port=5432")
    "can't reach host=db password=*** port=5432"
    """
    from airflow_ol_ext.secrets.patterns import echo_spans
    from airflow_ol_ext.secrets.scanning import prose_spans

    return _scrub(text, lambda: chain(shape_spans(text), echo_spans(text), prose_spans(text)))


def scrub_url(url: str) -> str:
    """Return a URL or connection string without its password, tokens and signatures.

    >>> scrub_url("https://etl:hunter2@example.com/a.csv?v=2&sig=c2ln")
    'https://etl:***@example.com/a.csv?v=2&sig=***'
    """
    from airflow_ol_ext.secrets.patterns import pair_spans

    return _scrub(url, lambda: chain(shape_spans(url), pair_spans(url)))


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
    if may_name_a_secret(text):
        from airflow_ol_ext.secrets.scanning import sql_spans

        yield from sql_spans(text, dialect)


def _scrub(text: str, find: Callable[[], Iterable[Span]]) -> str:
    try:
        return replace_spans(text, find())
    except Exception:
        return MASK
