"""From the steps that a person wrote to steps that can be followed. A wrong value costs that value only."""

import numbers
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar, get_args

from airflow_ol_ext.databases.names import is_url
from airflow_ol_ext.lineage.steps import (
    ANYWHERE,
    COUNTS,
    OWN_DATASETS,
    Access,
    ColumnEdge,
    Copy,
    DescriptionError,
    DirectSubtype,
    Facet,
    File,
    FileHeader,
    IndirectSubtype,
    Lifecycle,
    Place,
    Problem,
    Query,
    RunSql,
    Scope,
    Step,
    explain,
    kind_of,
)

T = TypeVar("T")

MOST_STEPS = 10_000
"""Following a step is work that no deadline can stop."""

_MATCHES = ("position", "name", "table order")
_DATABASE_SCHEMES = frozenset(
    {"awsathena", "bigquery", "clickhouse", "databricks", "duckdb", "hive", "mariadb", "mssql", "mysql", "oracle"}
    | {"postgres", "postgresql", "presto", "redshift", "snowflake", "sqlite", "teradata", "trino"}
)


class _NoSqlError(DescriptionError):
    """The provider may still find some."""


def checked(steps: Sequence[Step]) -> list[Step]:
    """Each fault becomes a ``Problem``."""
    checker = _Checker()
    for step in steps[:MOST_STEPS]:
        hides = OWN_DATASETS if isinstance(step, ColumnEdge) else None if isinstance(step, Facet) else ANYWHERE
        checker.attempt(checker.take, step, hides=hides)
    if len(steps) > MOST_STEPS:
        checker.steps.append(Problem(f"the task made more than {MOST_STEPS:,} lineage calls; the rest are left out"))
    return checker.steps


class _Checker:
    def __init__(self) -> None:
        self.steps: list[Step] = []

    def attempt(self, check: Callable[..., T], *values: object, hides: Scope | None = ANYWHERE) -> T | None:
        try:
            return check(*values)
        except Exception as error:
            self.steps.append(Problem(explain(error), loses_datasets=isinstance(error, _NoSqlError), hides=hides))
            return None

    def take(self, step: Step) -> None:
        if isinstance(step, Access):
            self.steps.append(self._access(step))
        elif isinstance(step, Copy):
            self._add_copy(step)
        elif isinstance(step, ColumnEdge):
            self.steps.append(self._edge(step))
        elif isinstance(step, RunSql):
            self.steps.append(step._replace(sql=_texts(step.sql)))
        elif isinstance(step, Facet):
            self.steps.append(step._replace(facet=_facet(step.name, step.facet, step.of)))
        elif isinstance(step, Problem):
            self.steps.append(step._replace(message=str(step.message)))
        else:
            self.steps.append(step)

    def _access(self, step: Access) -> Access:
        place = self._place(step.place, "what is written" if step.writes else "what is read")
        rows, size, files = (self.attempt(_count, name, getattr(step, name), hides=None) for name in COUNTS)
        given = getattr(step.lifecycle, "value", step.lifecycle)
        lifecycle = (
            None if given is None else self.attempt(_one_of, "lifecycle", given, get_args(Lifecycle), hides=None)
        )
        facets = self.attempt(self._facets, step.facets, "output" if step.writes else "input", hides=None)
        if isinstance(place, Query) and not step.writes and (facets or (rows, size, files) != (None, None, None)):
            self.steps.append(Problem("a Query is no dataset, so it cannot have counts or facets", hides=None))
        return Access(place, step.writes, rows, size, files, lifecycle, facets, step.replaces)

    def _add_copy(self, step: Copy) -> None:
        source = self.attempt(self._place, step.source, "the source of a copy")
        destination = self.attempt(self._place, step.destination, "the destination of a copy")
        if source and destination:
            self.steps.append(Copy(source, destination, self.attempt(_column_match, step.columns, hides=OWN_DATASETS)))
        elif end := source or destination:
            self.steps.append(Access(end, writes=end is destination))

    def _edge(self, step: ColumnEdge) -> ColumnEdge:
        _one_of("an edge's subtype", step.subtype, get_args(DirectSubtype) + get_args(IndirectSubtype))
        is_direct = step.subtype in get_args(DirectSubtype)
        if not _is_name(step.field):
            raise DescriptionError("an edge's source must be (dataset, column name)")
        if not _is_name(step.column) and (is_direct or step.column is not None):
            raise DescriptionError(f"the target of the {step.subtype} edge from {step.field} needs a column name")
        if step.masking and not is_direct:
            raise DescriptionError(f"only a DIRECT edge can mask, and {step.subtype} is INDIRECT")
        source, target = self._place(step.source, "an edge's source"), self._place(step.target, "an edge's target")
        if isinstance(source, Query) or isinstance(target, Query):
            raise DescriptionError("an edge joins tables and files; for a Query, use copies(query, ..., columns=...)")
        return step._replace(source=source, target=target, masking=bool(step.masking))

    def _place(self, given: Any, role: str) -> Place:
        place = given if isinstance(given, Place) else File(_location(given, role))
        if isinstance(place, File) and (hasattr(place.location, "uri") or _is_path(place.location)):
            place = replace(place, location=_location(place.location, role))
        if isinstance(place, Query):
            return replace(place, sql=_texts(place.sql))
        if place.columns is None:
            return place
        if isinstance(place.columns, tuple) and all(map(_is_name, place.columns)):
            return place
        # With some of them left out, a copy by position would join the wrong ones.
        raise DescriptionError(f"the columns of {role} must be a list of names")

    def _facets(self, facets: object, side: str) -> dict[str, Any] | None:
        if facets is None:
            return None
        if not isinstance(facets, Mapping):
            raise DescriptionError(f"facets must be {{name: facet}}, and is {kind_of(facets)}")
        made = {name: self.attempt(_facet, name, facet, side, hides=None) for name, facet in facets.items()}
        return {name: facet for name, facet in made.items() if facet is not None}


def _texts(sql: object) -> tuple[str, ...]:
    texts = [sql] if isinstance(sql, str) else sql
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise _NoSqlError(f"the SQL is {'None' if sql is None else 'not text or a list of texts'}")
    if not any(text.strip() for text in texts):
        raise _NoSqlError("the SQL is empty")
    return tuple(text for text in texts if text.strip())


def _location(given: Any, role: str) -> str:
    """Text that is short for a ``File`` must plainly be one: ``"orders"`` is more likely meant as a table."""
    if _is_path(given) and not hasattr(given, "uri"):
        return str(given)
    text = getattr(given, "uri", given)
    if not isinstance(text, str):
        raise DescriptionError(f"{role} is {kind_of(given)}: give a Table, a File, a URI or an Asset")
    is_file = is_url(text) or text.startswith(("/", "{"))  # A template is reported as one, later.
    if not is_file or text.partition("://")[0].lower() in _DATABASE_SCHEMES:
        raise DescriptionError(
            f"{role}, {text!r}, is not a file's URI or absolute path: for a table, give Table(connection, name)"
        )
    return text


def _is_path(given: object) -> bool:
    """An ``ObjectStoragePath`` is no ``PathLike`` unless it is local."""
    return isinstance(given, os.PathLike) or isinstance(getattr(given, "protocol", None), str)


def _count(name: str, count: object) -> int | None:
    if count is None or (name == "rows" and isinstance(count, int) and count == -1):
        return None  # A cursor's rowcount is -1 where it is not known.
    if isinstance(count, bool) or not isinstance(count, numbers.Integral):
        raise DescriptionError(f"{name} must be a whole number, and is {kind_of(count)}")
    if int(count) < 0:
        raise DescriptionError(f"{name} cannot be negative, and is {count}")
    return int(count)


def _column_match(match: Any) -> Any:
    if isinstance(match, Mapping) and all(map(_is_name, [*match, *match.values()])):
        return dict(match)
    if match is None or isinstance(match, FileHeader) or (isinstance(match, str) and match in _MATCHES):
        return match
    raise DescriptionError(f"columns must be 'position', 'name' or {{destination: source}}, and is {_shown(match)}")


def _one_of(what: str, value: object, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise DescriptionError(f"{what} must be one of {', '.join(choices)}, and is {_shown(value)}")
    return value


def _facet(name: object, facet: object, of: str) -> Any:
    from airflow_ol_ext.lineage.given_facets import checked_facet  # Most tasks have none, and need not load the rules.

    return checked_facet(name, facet, of)


def _is_name(name: object) -> bool:
    return isinstance(name, str) and bool(name.strip())


def _shown(value: object) -> str:
    return repr(value) if isinstance(value, str | dict) else kind_of(value)
