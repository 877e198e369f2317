"""How tables are shown, and how a name that a person typed finds its columns."""

import difflib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from airflow_ol_ext.graph._model import Column, Table

_SHOWN_CANDIDATES = 20
_FILE_STORES = ("s3", "s3a", "gs", "abfs", "abfss", "wasbs", "hdfs", "dbfs", "sftp", "ftp", "file")
_BOUNDARY = re.compile(r"[./]")
_QUOTES = re.compile(r'["`\[\]]')


class ColumnNameError(LookupError):
    """A name that fits no column, or more than one."""

    def __init__(self, problem: str, candidates: Sequence[str] = ()) -> None:
        self.problem = problem
        self.candidates = tuple(candidates)
        super().__init__("\n".join(self.lines()))

    def lines(self) -> list[str]:
        hidden = len(self.candidates) - _SHOWN_CANDIDATES
        shown = [f"  {candidate}" for candidate in self.candidates[:_SHOWN_CANDIDATES]]
        return [self.problem, *shown, *([f"  and {hidden:,} more"] if hidden > 0 else [])]


def full_name(namespace: str, name: str) -> str:
    if namespace == "file":
        return f"file://{name}"
    return f"{namespace.removesuffix('/')}/{name.removeprefix('/')}"


class Names:
    def __init__(self, tables: list[Table]) -> None:
        self._tables = tables
        self._by_last_part: dict[str, list[tuple[str, Table]]] = defaultdict(list)
        endings: dict[str, int] = defaultdict(int)
        for table in tables:
            names = [full_name(*name) for name in ((table.namespace, table.name), *table.aliases)]
            for name in names:
                self._by_last_part[_last_part(name)].append((name, table))
            for ending in {ending for name in names for ending in _endings(name)}:
                endings[ending] += 1
        for table in tables:
            is_file = table.namespace.partition(":")[0] in _FILE_STORES
            is_enough = not is_file and endings.get(table.name) == 1
            table.label = table.name if is_enough else full_name(table.namespace, table.name)

    def find(self, text: str) -> list[Column]:
        """Return the column that ``table.column`` names, or all those of ``table`` (or ``table.*``)."""
        text = text.strip()
        for spelling in dict.fromkeys((text, _QUOTES.sub("", text))):
            for fold in (str, str.casefold):
                found = list(dict.fromkeys(self._matches(spelling, fold)))
                if len(found) == 1:
                    return [found[0]] if found[0].name is not None else found[0].table.every_column()
                if found:
                    names = sorted(str(each) if each.name else f"{each}.*" for each in found)
                    raise ColumnNameError(f"{text} is ambiguous. It could be:", names)
        return self._in_table_without_columns(text)

    def _matches(self, text: str, fold: Callable[[str], str]) -> Iterator[Column]:
        yield from (table.whole for table in self._tables_named(text.removesuffix(".*"), fold))
        for table_name, column_name in _splits(text):
            for table in self._tables_named(table_name, fold):
                yield from (column for name, column in table.columns.items() if fold(name) == fold(column_name))

    def _tables_named(self, text: str, fold: Callable[[str], str]) -> list[Table]:
        near = [(fold(name), table) for name, table in self._by_last_part.get(_last_part(text), [])]
        exact = [table for name, table in near if name == fold(text)]
        return exact or [table for name, table in near if fold(text).removeprefix("/") in _endings(name)]

    def _in_table_without_columns(self, text: str) -> list[Column]:
        """Events may name a table and none of its columns. Any column of it then has the table's own answer."""
        tables = list({table: None for name, _ in _splits(text) for table in self._tables_named(name, str.casefold)})
        if len(tables) == 1 and not tables[0].columns:
            return [tables[0].whole]
        if tables:
            columns = [str(column) for table in tables for column in table.every_column()]
            raise ColumnNameError(f"there is no column {text}. These are known:", _closest_first(text, columns))
        similar = self._similar(text)
        raise ColumnNameError(f"no table or column is named {text}." + (" Did you mean:" if similar else ""), similar)

    def _similar(self, text: str) -> list[str]:
        last = _last_part(text)
        same_column = [
            str(column) for table in self._tables for name, column in table.columns.items() if name.casefold() == last
        ]
        parts = _BOUNDARY.split(text.casefold())[-2:]
        close = [match for part in parts for match in difflib.get_close_matches(part, self._by_last_part, n=5)]
        tables = [table.label for match in close for _, table in self._by_last_part[match]]
        return _closest_first(text, list(dict.fromkeys(same_column + tables))) or [t.label for t in self._tables]


def _splits(text: str) -> Iterator[tuple[str, str]]:
    """Each way to read ``table.column``: a struct's field has a dot in its column name."""
    return ((text[:at], text[at + 1 :]) for at, character in enumerate(text) if character == ".")


def _endings(name: str) -> list[str]:
    return [name, *(name[boundary.end() :] for boundary in _BOUNDARY.finditer(name))]


def _last_part(name: str) -> str:
    return _BOUNDARY.split(name.rstrip("/"))[-1].casefold()


def _closest_first(text: str, names: list[str]) -> list[str]:
    def likeness(name: str) -> float:
        return difflib.SequenceMatcher(None, text.casefold(), name[-len(text) :].casefold()).ratio()

    return sorted(names, key=likeness, reverse=True)
