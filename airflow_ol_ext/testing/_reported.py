"""One event's lineage, in a form that is easy to assert on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

At: TypeAlias = Literal["start", "complete", "failure"]

_EVENT_TYPES = {"start": "START", "complete": "COMPLETE", "failure": "FAIL"}
_ALL_ROWS = "*"


class Name(NamedTuple):
    namespace: str
    name: str

    @property
    def uri(self) -> str:
        namespace = "file://" if self.namespace == "file" else self.namespace
        return f"{namespace}/{self.name.removeprefix('/')}"


class Names:
    def __init__(self, names: Iterable[Name]) -> None:
        owners: dict[str, set[Name]] = defaultdict(set)
        for name in names:
            for spelling in _spellings(name):
                owners[spelling].add(name)
        self._by_spelling = {spelling: found.pop() for spelling, found in owners.items() if len(found) == 1}

    def find(self, text: str) -> Name | None:
        return self._by_spelling.get(text)

    def shown(self, name: Name) -> str:
        return name.name if self.find(name.name) else name.uri

    def as_shown(self, text: str) -> str:
        """Text that names no dataset, or several, stays as it is, and so shows up in the diff."""
        name = self.find(text)
        return self.shown(name) if name else text

    def column_as_shown(self, text: str) -> str:
        """``dataset.column``, where either may hold dots of its own."""
        for dot in reversed([index for index, character in enumerate(text) if character == "."]):
            if name := self.find(text[:dot]):
                return self.shown(name) + text[dot:]
        return text


def _spellings(name: Name) -> Iterator[str]:
    yield from (name.uri, name.name)
    is_file = "/" in name.name or name.namespace.startswith(("file", "s3:", "gs:", "wasbs:"))
    separator = "/" if is_file else "."
    parts = name.name.split(separator)
    yield from (separator.join(parts[start:]) for start in range(1, len(parts)))


class LineageError(AssertionError):
    """The lineage has an ``extractionError``. In production it would be logged, and the task would go on."""


def event_type_at(at: str) -> str:
    if at not in _EVENT_TYPES:
        raise ValueError(f'at must be "start", "complete" or "failure", and is {at!r}')
    return _EVENT_TYPES[at]


class _Edge(NamedTuple):
    target: Name
    column: str
    source: Name
    field: str
    role: str


class ReportedLineage:
    """The lineage in a run event, which is given as parsed JSON.

    A dataset goes by its name, by the last dotted parts of it, or by ``namespace/name``: any that no other shares.
    """

    def __init__(self, event: Mapping[str, Any]) -> None:
        self.event = event
        self._inputs = {_name(dataset): dataset for dataset in event.get("inputs") or ()}
        self._outputs = {_name(dataset): dataset for dataset in event.get("outputs") or ()}
        self._edges = sorted({edge for dataset in self._outputs.values() for edge in _edges_of(dataset)})
        self._names = Names([*self._inputs, *self._outputs, *(edge.source for edge in self._edges)])

    @property
    def inputs(self) -> list[str]:
        return sorted(map(self._names.shown, self._inputs))

    @property
    def outputs(self) -> list[str]:
        return sorted(map(self._names.shown, self._outputs))

    @property
    def edges(self) -> list[str]:
        """``"orders.price -> totals.total AGGREGATION"``, then `` masked`` if it is.

        One that shapes all the rows, as ``"orders.status -> totals.* FILTER"``, is listed without its copies.
        """
        return [self._line(edge) for edge in self._edges]

    @property
    def run_facets(self) -> dict[str, Any]:
        return dict(self.event.get("run", {}).get("facets") or {})

    @property
    def job_facets(self) -> dict[str, Any]:
        return dict(self.event.get("job", {}).get("facets") or {})

    @property
    def errors(self) -> list[str]:
        return [error["errorMessage"] for error in self.run_facets.get("extractionError", {}).get("errors", ())]

    def input_facets(self, dataset: str) -> dict[str, Any]:
        """An input's ``facets`` and ``inputFacets`` together."""
        found = self._dataset(dataset, self._inputs, "inputs")
        return {**(found.get("facets") or {}), **(found.get("inputFacets") or {})}

    def output_facets(self, dataset: str) -> dict[str, Any]:
        """An output's ``facets`` and ``outputFacets`` together."""
        found = self._dataset(dataset, self._outputs, "outputs")
        return {**(found.get("facets") or {}), **(found.get("outputFacets") or {})}

    def assert_no_errors(self) -> None:
        __tracebackhide__ = True
        if self.errors:
            raise LineageError("\n  ".join(["the lineage is incomplete:", *self.errors]))

    def assert_datasets(self, *, inputs: Iterable[str] = (), outputs: Iterable[str] = ()) -> None:
        """These and no others, in any order."""
        __tracebackhide__ = True
        sides = {"input": (inputs, self._inputs), "output": (outputs, self._outputs)}
        expected, reported = [], []
        for side, (texts, datasets) in sides.items():
            expected += [f"{side} {self._names.as_shown(text)}" for text in _as_list(texts)]
            reported += [f"{side} {self._names.shown(name)}" for name in datasets]
        _assert_same("datasets", expected, reported)

    def assert_edges(self, *edges: str) -> None:
        """These and no others, in any order. Each is written as in ``edges``; one text may hold many, one a line."""
        __tracebackhide__ = True
        lines = [line.strip() for text in edges for line in text.splitlines() if line.strip()]
        _assert_same("edges", [self._as_listed(line) for line in lines], self.edges)

    def __repr__(self) -> str:
        return f"ReportedLineage(inputs={self.inputs}, outputs={self.outputs}, {len(self._edges)} edges)"

    def _dataset(self, text: str, datasets: Mapping[Name, Any], side: str) -> Any:
        name = self._names.find(text)
        if name is None or name not in datasets:
            raise LookupError(f"{text} is not one of the {side}: {sorted(map(self._names.shown, datasets))}")
        return datasets[name]

    def _line(self, edge: _Edge) -> str:
        shown = self._names.shown
        return f"{shown(edge.source)}.{edge.field} -> {shown(edge.target)}.{edge.column} {edge.role}"

    def _as_listed(self, line: str) -> str:
        source, arrow, rest = line.partition("->")
        if not arrow:
            raise ValueError(f'write an edge as "orders.price -> totals.total AGGREGATION", not as {line!r}')
        target, *role = rest.strip().rsplit(None, 2 if rest.endswith(" masked") else 1) or [""]
        return " ".join([self._names.column_as_shown(source.strip()), "->", self._names.column_as_shown(target), *role])


def _name(dataset: Mapping[str, Any]) -> Name:
    return Name(dataset["namespace"], dataset["name"])


def _edges_of(output: Mapping[str, Any]) -> Iterator[_Edge]:
    facet = (output.get("facets") or {}).get("columnLineage") or {}
    whole = set(_edges_into(output, _ALL_ROWS, facet.get("dataset") or ()))
    yield from whole
    for column, entry in (facet.get("fields") or {}).items():
        edges = _edges_into(output, column, entry["inputFields"])
        yield from (edge for edge in edges if edge._replace(column=_ALL_ROWS) not in whole)


def _edges_into(output: Mapping[str, Any], column: str, fields: Sequence[Mapping[str, Any]]) -> Iterator[_Edge]:
    for field in fields:
        for step in field.get("transformations") or [{}]:  # The provider's own edges have no type.
            role = (step.get("subtype") or step.get("type") or "UNTYPED") + (" masked" if step.get("masking") else "")
            yield _Edge(_name(output), column, _name(field), field["field"], role)


def _as_list(texts: Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _assert_same(what: str, expected: list[str], reported: list[str]) -> None:
    __tracebackhide__ = True
    if set(expected) != set(reported):
        marks = dict.fromkeys(expected, "-") | {line: " " if line in expected else "+" for line in reported}
        diff = [f"{marks[line]} {line}" for line in sorted(marks)]
        raise AssertionError(
            "\n".join([f"the {what} differ (- expected but missing, + reported but not expected):", *diff])
        )
