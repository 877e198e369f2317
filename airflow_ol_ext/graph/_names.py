"""How tables are shown, and how a name or a pattern that a person typed finds its columns."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import translate

from airflow_ol_ext.graph._model import Column, Job, Table

_SHOWN_CANDIDATES = 20
_BOUNDARY = re.compile(r"[./]")
_GLOB = re.compile(r"[*?]")
_QUOTES = re.compile(r'["`\[\]]')
DATE = re.compile(
    r"(?<!\d)(?:19|20)\d\d(?:[-_/]|/month=)?(?:0[1-9]|1[0-2])"
    r"(?:(?:[-_/]|/day=)?[0-3]\d(?:(?:[-_/Tt ]|/hour=)?[0-2]\d(?:[-_:]?[0-5]\d){0,2}(?:\.\d+)?(?:Z|\+00:?00)?)?)?(?!\d)"
)

Asked = str | Column | Job
"""A name as a person typed it, or what the page has found by one."""


class ColumnNameError(LookupError):
    """A name that fits no column, or more than one."""

    def __init__(self, problem: str, candidates: Sequence[str] = (), tables: Iterable[Table] = ()) -> None:
        self.tables = tuple(tables)
        self.problem = problem
        self.candidates = tuple(candidates)
        super().__init__("\n".join(self.lines()))

    def lines(self) -> list[str]:
        hidden = len(self.candidates) - _SHOWN_CANDIDATES
        shown = [f"  {candidate}" for candidate in self.candidates[:_SHOWN_CANDIDATES]]
        return [self.problem, *shown, *([f"  and {hidden:,} more"] if hidden > 0 else [])]


class UnknownNameError(ColumnNameError):
    """Its candidates come from all tables."""


def is_glob(text: str) -> bool:
    return bool(_GLOB.search(text))


def names_within(text: str) -> Iterator[str]:
    """Each end of a table's or a job's name that `Names.find` may take the text to hold."""
    for spelling in (text.strip(), _QUOTES.sub("", text.strip()), text.strip().removeprefix("job:")):
        for name in (spelling, *(table for table, _ in _splits(spelling))):
            yield from (name, name.removeprefix("/"))


def full_name(namespace: str, name: str) -> str:
    if namespace == "file":
        return f"file://{name}"
    return f"{namespace.removesuffix('/')}/{name.removeprefix('/')}"


def without_date(name: str) -> str:
    """
    >>> without_date("stg.orders_20260301"), without_date("/exports/2026/03/01/orders.csv")
    ('stg.orders_*', '/exports/*/orders.csv')
    """
    return DATE.sub("*", name)


class Patterns:
    """Globs on the end of a name, in any letter case: ``stg.orders_*`` or ``stg.orders_*.amount``."""

    def __init__(self, globs: Iterable[str]) -> None:
        folded = [glob.strip().casefold() for glob in ([globs] if isinstance(globs, str) else globs)]
        self._exact = set(folded)
        self._globs = re.compile("|".join(translate(glob) for glob in folded if _GLOB.search(glob)) or "(?!)")

    def has_table(self, table: Table) -> bool:
        return any(map(self.has_name, endings_of(table)))

    def has_column(self, column: Column) -> bool:
        endings = endings_of(column.table)
        return any(map(self.has_name, [*endings, *(f"{ending}.{column.name}" for ending in endings if column.name)]))

    def has_job(self, name: str, dag: str | None) -> bool:
        return self.has_name(name) or bool(dag and self.has_name(dag))

    def has_name(self, name: str) -> bool:
        return name.casefold() in self._exact or bool(self._globs.match(name.casefold()))


class Names:
    def __init__(self, tables: list[Table], jobs: list[Job]) -> None:
        self._tables = tables
        self._jobs = jobs
        self._by_last_part: dict[str, list[tuple[str, Table]]] = defaultdict(list)
        endings: dict[str, int] = defaultdict(int)
        for table in tables:
            names = [full_name(*name) for name in ((table.namespace, table.name), *table.aliases)]
            for name in names:
                self._by_last_part[_last_part(name)].append((name, table))
            for ending in {ending for name in names for ending in _endings(name)}:
                endings[ending] += 1
        for table in tables:
            is_enough = not table.is_file and endings.get(table.name) == 1
            table.label = table.name if is_enough else full_name(table.namespace, table.name)
            table.family = without_date(table.label)
        members = Counter(table.family for table in tables)
        for table in tables:
            table.family = table.family if members[table.family] > 1 else table.label

    def find(self, text: Asked, *, with_former: bool = False) -> list[Column]:
        """Return the column that ``table.column`` names, or all those of a table, a pattern or a job."""
        every = Table.every_column if with_former else Table.present_columns
        return list(
            dict.fromkeys(
                each for found in self._find(text) for each in (every(found.table) if found.name is None else [found])
            )
        )

    def whole_tables(self, text: Asked) -> list[Column]:
        """Of those that the text stands for as a whole, and that have columns besides."""
        return [found for found in self._find(text) if found.name is None and found.table.columns]

    def _find(self, text: Asked) -> list[Column]:
        if not isinstance(text, str):
            return _columns_of(text) if isinstance(text, Job) else [text]
        text = text.strip()
        for spelling in dict.fromkeys((text, _QUOTES.sub("", text))):
            for fold in (str, str.casefold):
                found = list(dict.fromkeys(self._matches(spelling, fold)))
                if len(found) == 1:
                    return found
                if found:
                    names = sorted(str(each) if each.name else f"{each}.*" for each in found)
                    raise ColumnNameError(f"{text} is ambiguous. It could be:", names)
        if job := self.job(text):
            return _columns_of(job)
        return self._matching(text) if _GLOB.search(text) else self._in_table_without_columns(text)

    def on_other_days(self, columns: list[Column]) -> list[Column]:
        """The columns of the same names in the other tables of their families."""
        names: dict[str, set[str | None]] = defaultdict(set)
        for column in (each for each in columns if each.table.family != each.table.label):
            names[column.table.family].add(column.name)
        asked = {column.table for column in columns}
        tables = (table for table in (self._tables if names else ()) if table.family in names and table not in asked)
        return [each for table in tables for each in table.every_column() if each.name in names[table.family]]

    def job(self, text: Asked) -> Job | None:
        """After ``job:``, the end of its name is enough, and no table is meant."""
        if not isinstance(text, str):
            return text if isinstance(text, Job) else None
        name = text.strip().removeprefix("job:")
        if name == text.strip() and any(self._matches(name, str.casefold)):
            return None
        found = [job for job in self._jobs if name in (job.name, f"{job.namespace}/{job.name}")]
        if not found and name != text.strip():
            found = [job for job in self._jobs if job.name.endswith(f".{name}")]
        if len(found) > 1:
            raise ColumnNameError(
                f"{text} is ambiguous. It could be:", [f"{job.namespace}/{job.name}" for job in found]
            )
        return next(iter(found), None)

    def _matching(self, glob: str) -> list[Column]:
        whole = Patterns([glob])
        found = [table.whole for table in self._tables if whole.has_table(table)]
        for table_glob, column_glob in () if found else _splits(glob):
            tables, names = Patterns([table_glob]), Patterns([column_glob])
            for table in filter(tables.has_table, self._tables):
                columns = table.every_column()
                found += [each for each in columns if each.name is None or names.has_name(each.name)]
        if not found:
            raise ColumnNameError(f"no table or column matches {glob}.")
        return found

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
        raise UnknownNameError(f"no table or column is named {text}." + (" Did you mean:" if similar else ""), similar)

    def _similar(self, text: str) -> list[str]:
        last = _last_part(text)
        same_column = [
            str(column) for table in self._tables for name, column in table.columns.items() if name.casefold() == last
        ]
        parts = _BOUNDARY.split(text.casefold())[-2:]
        close = [match for part in parts for match in difflib.get_close_matches(part, self._by_last_part, n=5)]
        tables = [table.label for match in close for _, table in self._by_last_part[match]]
        return _closest_first(text, list(dict.fromkeys(same_column + tables))) or [t.label for t in self._tables]


def _columns_of(job: Job) -> list[Column]:
    """Those that it writes, or else those that it reads."""
    written = [
        column
        for step in job.steps
        if step.target
        for column in (map(step.target.column, step.write.columns) if step.sets_only_some else [step.target.whole])
    ]
    found = written or [edge.source for step in job.steps for edge in step.edges if edge.source]
    if not found:
        raise ColumnNameError(f"the job {job.name} reports no tables.")
    return found


def endings_of(table: Table) -> list[str]:
    names = ((table.namespace, table.name), *table.aliases)
    return [ending for namespace, name in names for ending in (name, *_endings(full_name(namespace, name)))]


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
