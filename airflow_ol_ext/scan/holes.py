"""The stand-ins in a task's SQL and in its event. As a value one is harmless, and it never stays as a name."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from airflow_ol_ext.capture.shell.sql_session import statements_in
from airflow_ol_ext.databases.names import UNKNOWN_PART
from airflow_ol_ext.databases.snapshot import Database
from airflow_ol_ext.lineage.steps import Access, Copy, Query, RunSql, Step, Table, Unseen
from airflow_ol_ext.runtime.renaming import tidy_column_lineage
from airflow_ol_ext.runtime.trimming import add_unseen, datasets_of, steps_facet
from airflow_ol_ext.scan.stand_ins import CORE, MARK, TEXT, is_marked
from airflow_ol_ext.secrets.lexer import Token

_BEFORE_VALUE = frozenset({"=", "<", ">", "+", "-", "/", "like", "ilike", "between", "limit", "offset", "interval"})
_BEFORE_TABLE = frozenset({"from", "join", "into", "table", "update", "view", "exists", "truncate", "using", "schema"})
_BEFORE_CONDITION = frozenset({"where", "and", "or", "on", "having", "qualify"})
_NUMBER = re.compile(rf"\d*(?:{MARK.pattern})\d*", re.IGNORECASE)
_NONE = re.compile(r"None(?:(?<![A-Za-z]None)(?=[._]\w)|(?<=\w[._]None)\b)")
"""In a name, it is what a missing environment variable has left."""
_CHOOSES_SCHEMA = frozenset({"use", "search_path", "set_config"})
_MAY_CHANGE_ANYTHING = frozenset({"call", "exec", "execute", "do"})

_numbers = count()


def without_holes(steps: Sequence[Step], why: str) -> Iterator[Step]:
    """``steps`` have their databases. ``why`` is added to each message."""
    for step in steps:
        place = step.source if isinstance(step, Copy) else step.place if isinstance(step, Access) else step
        texts = tuple(_NONE.sub(TEXT, text) for text in place.sql) if isinstance(place, RunSql | Query) else ()
        if not (isinstance(place, RunSql | Query) and is_marked(texts)):
            yield step
            continue
        database = place.connection if isinstance(place.connection, Database) else None
        parts = [known_part(text, database and database.dialect) for text in texts]
        if not all(is_whole for _, is_whole in parts):
            yield Unseen(f"some of its SQL is only known as it runs{why}", "value", database)
        if not (texts := tuple(text for text, _ in parts if text.strip("; \t\n"))):
            yield from [Access(step.destination, writes=True)] if isinstance(step, Copy) else ()
        elif isinstance(place, RunSql):
            yield place._replace(sql=texts)
        else:
            yield step._replace(**{"source" if isinstance(step, Copy) else "place": replace(place, sql=texts)})  # type: ignore[arg-type]


def known_part(text: str, dialect: str | None) -> tuple[str, bool]:
    """The text, on the same lines, and whether no SQL had to be left out of it.

    A stand-in that may be any SQL costs its statement: as two columns, it would shift all the others.
    """
    pieces: list[str] = []
    done, is_whole = 0, True
    for statement in statements_in(text, dialect):
        end = statement[-1].end if statement[-1].keyword == ";" else len(text)
        holes = [(token, _filling(statement, at)) for at, token in enumerate(statement) if is_marked(token.text)]
        if holes and not _CHOOSES_SCHEMA.isdisjoint(token.keyword for token in statement):
            return "".join(pieces), False
        if any(filling is None for _, filling in holes):
            pieces.append("\n" * text.count("\n", done, end))
        else:
            for token, filling in holes:
                pieces += [text[done : token.start], filling or ""]
                done = token.end
            pieces.append(text[done:end])
        is_whole = is_whole and not any(filling in (None, "TRUE") for _, filling in holes)
        done = end
    return "".join(pieces), is_whole


def _filling(statement: list[Token], at: int) -> str | None:
    """Each unknown name differs from the others, so that no two are taken for one temporary table."""
    token, words = statement[at], [each.keyword for each in statement]
    before, after = words[at - 1] if at else "", "".join(words[at + 1 : at + 2])
    name = MARK.sub(lambda _: f"{CORE}{next(_numbers)}{CORE}", token.text)
    if token.kind == "string":
        is_code = token.opener.startswith("$") or before in ("immediate", "execute")
        return None if is_code and words[0] in _MAY_CHANGE_ANYTHING else name
    if token.kind == "name" or not _NUMBER.fullmatch(token.text) or "." in (before, after) or before in _BEFORE_TABLE:
        return name
    if before in _BEFORE_VALUE or words[max(at - 2, 0) : at] == ["in", "("] or "between" in words[max(at - 3, 0) : at]:
        return "0"
    if "values" in words[:at] and "select" not in words and before in ("(", ","):
        return "NULL"
    return "TRUE" if before in _BEFORE_CONDITION else name if before == "as" and after in (",", "from") else None


def names_in(steps: Sequence[Step]) -> Iterator[str]:
    """The texts in which the steps name tables."""
    for step in steps:
        for part in (step, *(getattr(step, name, None) for name in ("place", "source", "destination", "target"))):
            if isinstance(part, RunSql | Query):
                yield from part.sql
            elif isinstance(part, Table):
                yield str(part.name)
            elif text := getattr(getattr(part, "location", None), "text", None):
                yield str(text)


def with_placeholders(plain: dict[str, Any], home: str) -> dict[str, Any]:
    """A worker's home is not known either. A database file's relative path starts beside the DAG folder."""
    text = json.dumps(plain, ensure_ascii=False)
    if is_marked(text) or home in text:
        text = text.replace(f"://{home}", f"://{Path(home, 'dags').resolve().parent}")
        plain = json.loads(MARK.sub(UNKNOWN_PART, text.replace(home, f"/{UNKNOWN_PART}")))
    return plain


def without_stand_ins(given: dict[str, Any], home: str) -> dict[str, Any]:
    """The exit then leaves out each dataset with `UNKNOWN_PART` in its name."""
    if (event := with_placeholders(given, home)) is given:
        return event
    for dataset in datasets_of(event):
        if UNKNOWN_PART not in dataset["name"] and (known := _known_columns(dataset)) != dataset:
            dataset.update(known)
            tidy_column_lineage(dataset.get("facets", {}))
            steps_facet(dataset).pop("allColumns", None)
            for step in steps_facet(dataset).get("steps", ()):
                step["unknown"] = True
            add_unseen(event, "the name of a column is only known as it runs", scope="datasets", cause="value")
    return event


def _known_columns(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _known_columns(item) for key, item in value.items() if UNKNOWN_PART not in key}
    return (
        [_known_columns(item) for item in value if not _is_unknown_column(item)] if isinstance(value, list) else value
    )


def _is_unknown_column(item: Any) -> bool:
    if isinstance(item, dict):
        keys = ("field",) if "namespace" in item else ("name", "from", "to")
        return any(_is_unknown_column(item.get(key)) for key in keys)
    return isinstance(item, str) and UNKNOWN_PART in item
