"""A task's SQL as the event shows it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

import attrs
from openlineage.client.facet_v2 import sql_job

from airflow_ol_ext import settings
from airflow_ol_ext._producer import PRODUCER
from airflow_ol_ext.secrets import scrub_sql
from airflow_ol_ext.tasks.problems import DescriptionError

# sqlglot's compiled build holds the interpreter's lock while it splits text into tokens, so no deadline could stop it.
_LONGEST_SQL = 10_000_000
_CUT_MARK = "\n-- The rest is left out, to keep the event under [ol_ext] max_event_bytes."
_COMMENT = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)


def as_texts(sql: object) -> list[str]:
    texts = [sql] if isinstance(sql, str) else sql
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise DescriptionError(f"the SQL is {'None' if sql is None else 'not text or a list of texts'}")
    if not any(text.strip() for text in texts):
        raise DescriptionError("the SQL is empty")
    return [text for text in texts if text.strip()]


def check_size(texts: Iterable[str]) -> None:
    if (size := sum(map(len, texts))) > _LONGEST_SQL:
        raise DescriptionError(f"the SQL is not read: it has {size:,} characters, and the limit is {_LONGEST_SQL:,}")


def on_one_line(sql: str) -> str:
    """For comparing and searching: no comments, single spaces and no closing semicolon."""
    return " ".join(_COMMENT.sub(" ", sql).split()).rstrip("; ")


def shown(sql: str, dialect: str | None) -> str:
    return scrub_sql(sql, mask_literals=settings.mask_literals(), dialect=dialect)


def sql_facet(texts: Sequence[str], dialect: str | None, most_characters: int) -> Any:
    joined = ";\n".join(_without_terminator(text) for text in texts).rstrip()
    query = shown(joined[:most_characters], dialect)
    if len(joined) > most_characters:
        # The last word may be the start of a secret that is no longer recognisable.
        query = query[: max(query.rfind(" "), query.rfind("\n"), 0)] + _CUT_MARK
    has_dialect = "dialect" in attrs.fields_dict(sql_job.SQLJobFacet)  # Older clients have none.
    named: dict[str, Any] = {"dialect": dialect} if has_dialect else {}
    return sql_job.SQLJobFacet(query=query, producer=PRODUCER, **named)


def first_lines(texts: Sequence[str]) -> dict[str, int]:
    """The line of the ``sql`` facet on which each text starts."""
    lines, next_line = {}, 1
    for text in texts:
        lines[text] = next_line
        next_line += _without_terminator(text).count("\n") + 1
    return lines


def _without_terminator(text: str) -> str:
    text = text.rstrip("; \t\r\n")
    # A closing comment would swallow the semicolon that joins this text to the next.
    return text + "\n" if "--" in text.rpartition("\n")[2] else text
