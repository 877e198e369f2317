"""The routines that a script can call, and the parsed form of whatever a catalog keeps as SQL."""

from collections.abc import Iterable

from airflow_ol_ext.sql._catalog import Catalog, Definition
from airflow_ol_ext.sql._parsing.parse import parse, parse_dynamic
from airflow_ol_ext.sql._parsing.script import Define, NamePart, SearchPath, Statement, TableReference, references_of
from airflow_ol_ext.sql._parsing.scripts.bodies import Body, body_of
from airflow_ol_ext.sql._parsing.trees.built_ins import borrowable
from airflow_ol_ext.sql._quirks import Quirks

Parts = tuple[NamePart, ...]


class Library:
    def __init__(self, dialect: str | None, catalog: Catalog | None, quirks: Quirks) -> None:
        self.dialect = dialect
        self.own: dict[str, list[tuple[Define, SearchPath]]] = {}
        """Those that the script has defined, by their lower-case names."""
        self.wanted: dict[TableReference, None] = {}
        """The names in what was parsed here, which the catalog may not have been asked about."""
        self._catalog = catalog
        self._quirks = quirks
        self._parsed: dict[object, tuple[Statement, ...]] = {}
        self._bodies: dict[tuple[int, SearchPath], Body] = {}

    def add(self, define: Define, path: SearchPath) -> None:
        def stays(other: Define, its_path: SearchPath) -> bool:
            types = [[each.type for each in routine.parameters] for routine in (define, other)]
            is_same = self._full(define.name, path) == self._full(other.name, its_path)
            return not is_same or (self._quirks.overloads and types[0] != types[1])

        others = self.own.get(name := define.name[-1].text.lower(), ())
        self.own[name] = [*(each for each in others if stays(*each)), (define, path)]

    def drop(self, name: Parts, path: SearchPath) -> None:
        """Which of several overloads is meant is not worked out, so they all stay."""
        if len(alike := self.defined(name, path)) == 1:
            self.own[name[-1].text.lower()].remove(alike[0])

    def defined(self, name: Parts, path: SearchPath) -> list[tuple[Define, SearchPath]]:
        """The connection's own schema may be any, so a name also fits with fewer parts or more, if no other does."""
        named = [(self._full(each[0].name, each[1]), each) for each in self.own.get(name[-1].text.lower(), ())]
        for wanted in (self._full(each, SearchPath()) for each in path.candidates(name)) if named else ():
            if found := [each for full, each in named if full == wanted]:
                return found
        return [each for _, each in named if _end_alike(self._keys(each[0].name), self._keys(name))]

    def _keys(self, name: Parts) -> tuple[str, ...]:
        case = self._quirks.columns  # Where only tables' names keep their case, as in MySQL, routines' do not.
        return tuple(case.key(case.spell(*part)) for part in name)

    def _full(self, name: Parts, path: SearchPath) -> tuple[str, ...]:
        *place, own = self._keys(path.candidates(name)[0])
        return *(part for part in place if part not in ("", self._quirks.default_schema)), own

    def catalogued(self, name: Parts, path: SearchPath) -> list[Definition]:
        spell, catalog = self._quirks.tables.spell, self._catalog
        names = (tuple(spell(*part) for part in each) for each in path.candidates(name))
        found = list(next(filter(None, map(catalog.find_routines, names)), ())) if catalog else []
        return [each for each in found if each.parts[-1] == spell(*name[-1])] or found

    def _functions(self) -> frozenset[str]:
        names, catalog = borrowable(self.dialect), self._catalog
        return names.intersection(self.own).union(catalog.routine_names & names if catalog else ())

    def statements(self, definition: Definition) -> tuple[Statement, ...]:
        if definition not in self._parsed:
            self._parsed[definition] = parse(definition.sql, self.dialect, self._functions()).statements
        return self._parsed[definition]

    def define(self, definition: Definition) -> Define | None:
        actions = (action for statement in self.statements(definition) for action in statement.actions)
        return next((action for action in actions if isinstance(action, Define)), None)

    def body(self, define: Define, path: SearchPath) -> Body:
        if (id(define), path) not in self._bodies:
            self._bodies[id(define), path] = body_of(define, path)
            self.want(self._bodies[id(define), path].statements)
        return self._bodies[id(define), path]

    def dynamic(self, text: str, path: SearchPath, *, binds_by_position: bool = False) -> tuple[Statement, ...]:
        """Kept, like all that is parsed here, since actions are told apart by their ``id``."""
        if (key := (text, path, binds_by_position)) not in self._parsed:
            self._parsed[key] = parse_dynamic(text, self.dialect, path, binds_by_position, self._functions())
            self.want(self._parsed[key])
        return self._parsed[key]

    def want(self, statements: Iterable[Statement]) -> None:
        self.wanted |= dict.fromkeys(references_of(statements, self.dialect))

    def want_name(self, name: Parts, path: SearchPath, *, is_routine: bool = False) -> None:
        self.wanted |= {TableReference(parts, is_routine): None for parts in path.candidates(name)}


def path_inside(definition: Definition, caller: SearchPath) -> SearchPath:
    if not definition.schemas:
        return caller
    has_database = len(definition.parts) - (definition.kind == "trigger") > 2
    database = NamePart(definition.parts[0], quoted=True) if has_database else None
    return SearchPath(database, tuple(NamePart(schema, quoted=True) for schema in definition.schemas))


def _end_alike(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return all(ours == theirs for ours, theirs in zip(one[::-1], other[::-1], strict=False))
