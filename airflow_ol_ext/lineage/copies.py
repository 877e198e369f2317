"""What needs no SQL: a copy from one place to another, and the accesses and edges that a person wrote down."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple, get_args

from airflow_ol_ext.databases.names import DatasetName
from airflow_ol_ext.lineage import steps
from airflow_ol_ext.lineage.graph import Action, Edge, Node, Read, TaskGraph, Write
from airflow_ol_ext.lineage.steps import ColumnEdge, ColumnMatch, DescriptionError, DirectSubtype, FileHeader

CAPTURED = "captured"
"""The thread of all that a task was seen to do."""

_FILLING = ("insert", "create", "merge", "update")
_BORROWED_NAMES = "by position; the file's field is named after this column"


class Stored(NamedTuple):
    """A table or a file."""

    node: Node
    columns: Sequence[str] | None
    """Those that the task uses, in its order and the dataset's spelling. None where they are not known."""
    as_given: Sequence[str] | None = None
    """The same in the task's spelling, where it named them."""
    takes_fewer: bool = False
    """Whether a row with too few values fills the first columns."""

    @property
    def has_all_columns(self) -> bool:
        """Of those that the task uses, so that each one's position is known."""
        return self.columns is not None

    @property
    def is_headless_file(self) -> bool:
        return self.node.database is None and self.columns is None


class Result(NamedTuple):
    """The rows of a query, which are no dataset."""

    edges: Sequence[Edge]
    columns: Sequence[str]
    has_all_columns: bool


class _Pair(NamedTuple):
    target: str
    field: str


class Declarations:
    """Makes actions of the copies, and of the reads and writes that a description only declares."""

    def __init__(self, described: Sequence[steps.Step], graph: TaskGraph) -> None:
        declared = (step for step in described if isinstance(step, steps.RunSql) and not step.sent)
        self.is_placed = {step.is_placed for step in declared} == {True}
        """Whether the SQL and the rest are in their real order."""
        self.lifecycles: dict[DatasetName, str] = {}
        self._steps = described
        self._graph = graph
        self._filled_by_sql: set[DatasetName] = set()
        self._copied: set[tuple[DatasetName, bool]] = set()
        self._undone: set[DatasetName] = set()
        self._accesses: list[tuple[steps.Moment, steps.Access, Stored]] = []

    def moments(self) -> Iterator[tuple[steps.Moment, steps.Step]]:
        """People list what is read and written in any order, so a run of those is one action."""
        start = 0
        for position, step in enumerate(self._steps):
            is_query = isinstance(step, steps.Access) and isinstance(step.place, steps.Query)
            stands_alone = is_query or is_captured(step) or isinstance(step, steps.RunSql | steps.Copy | steps.DbtModel)
            yield (position if stands_alone else start, 0), step
            start = position + 1 if stands_alone else start

    def action(self, moment: steps.Moment) -> Action:
        if is_captured(self._steps[moment[0]]):
            return self._graph.action(moment, CAPTURED)
        return self._graph.action(moment, "operator" if self.is_placed else moment[0])

    def accesses_at(self, moment: steps.Moment) -> Action:
        action = self.action(moment)
        action.repeats = not self.is_placed  # A recording adds a repeat to the first of its kind.
        return action

    def note_sql(self) -> None:
        """Call it when all the SQL is in the graph, and nothing else is."""
        writes = (each for action in self._graph.actions.values() for each in action.writes)
        self._filled_by_sql = {name for name, write in writes if write.does in _FILLING}

    def copy(self, moment: steps.Moment, step: steps.Copy, source: Stored | Result | None, destination: Stored) -> None:
        graph, action, scope = self._graph, self.action(moment), steps.Scope("step", moment)
        self._copied.add((destination.node.name, True))
        if source is None:
            action.insert(destination.node.name, (), unknown=True)
            return
        if isinstance(source, Stored):
            self._copied.add((source.node.name, False))
        action.reads = {name: read._replace(returned=()) for name, read in action.reads.items()}
        edges, known = destination.node.edges, len(destination.node.edges)
        with graph.reporting(hides=scope):
            if not copy(source, destination, step.columns, action):
                graph.cannot_follow(destination.node.name, scope)
        if step.outcome == "not known":
            edges[known:] = map(Edge.if_it_ran, edges[known:])
            _doubt(action, destination.node.name)
        # Some releases of an operator fetch the rows before its preoperator runs, and some after.
        earlier = (each for at, each in graph.actions.items() if at[0] < moment[0]) if self.is_placed else ()
        graph.is_unordered |= any(each.written() & action.reads.keys() for each in earlier)

    def undo(self, moment: steps.Moment, source: Stored | Result | None, destination: Stored) -> None:
        """No row arrived. The source is still named, as a change to it would break the task."""
        self._undone.add(name := destination.node.name)
        self._copied.add((name, True))
        self._graph.undone.setdefault(name, set()).update(destination.columns or () if destination.as_given else ())
        action = self.action(moment)
        if isinstance(source, Stored):
            action.read(source.node.name, Read(tuple(source.columns or ()) if source.as_given else (), idle=True))
        elif source:
            action.reads = {name: read._replace(returned=()) for name, read in action.reads.items()}

    def access(self, moment: steps.Moment, step: steps.Access, found: Stored) -> None:
        self._accesses.append((moment, step, found))
        if (step.lifecycle or step.replaces) and not _is_a_part(step.place, found.node):
            self.lifecycles[found.node.name] = step.lifecycle or "OVERWRITE"

    def finish(self) -> None:
        """Adds the accesses, but for those that only give the counts or the lifecycle of what another step does."""
        graph, only_maintained = self._graph, self._only_maintained()
        for moment, step, found in self._accesses:
            name, columns = found.node.name, tuple(found.columns or ()) if found.as_given else ()
            if step.is_captured:
                self._add_captured(self.action(moment), step, name, columns)
                continue
            if (name, step.writes) in self._copied and (step.writes or not columns):
                continue
            if not step.writes:
                self.accesses_at(moment).read(name, Read(named=columns, unknown=not columns, returned=columns))
            elif name in only_maintained:
                self.accesses_at(moment).writes.append((name, Write(str(step.lifecycle).lower())))
            elif step.lifecycle != "DROP" and not (name in self._filled_by_sql and (step.facets or step.lifecycle)):
                self.accesses_at(moment).insert(name, columns, unknown=not columns)
                if step.outcome == "not known":
                    _doubt(self.action(moment), name)
                if not found.node.edges and len(graph.inputs) > (name in graph.inputs):
                    graph.cannot_follow(name, steps.OWN_DATASETS)
        for name in self._undone.difference(*(action.written() for action in graph.actions.values())):
            del graph.outputs[name]
        self._settle_drops()
        self._leave_out_explained()

    def _add_captured(self, action: Action, step: steps.Access, name: DatasetName, columns: tuple[str, ...]) -> None:
        """Its values pass through Python, as those of a bare SELECT and of an INSERT of parameters do."""
        if step.writes:
            action.insert(name, columns, unknown=not columns)
        else:
            named, unnamed = ((), columns) if step.takes_all else (columns, ())
            action.read(name, Read(named, unnamed, unknown=not columns, returned=columns))

    def _settle_drops(self) -> None:
        """Of a table that SQL drops and a client fills, whichever came last says whether it is still there."""
        actions = sorted(self._graph.actions.items())
        last = {name: write.does for _, action in actions for name, write in action.writes}
        for name in {name for at, action in actions if is_captured(self._steps[at[0]]) for name, _ in action.writes}:
            node = self._graph.outputs[name]
            if "DROP" in (node.lifecycle, last[name].upper()):
                node.lifecycle = "DROP" if last[name] == "drop" else "OVERWRITE"

    def _leave_out_explained(self) -> None:
        """Where a description says what fills a table, the driver's INSERT of those values adds only doubt."""
        declared = [action for action in self._graph.actions.values() if action.thread != CAPTURED and action.reads]
        explained = {name for action in declared for name, _ in action.writes if self._graph.outputs[name].edges}
        for action in self._graph.actions.values() if explained else ():
            if action.thread == CAPTURED and not action.reads:
                action.writes = [each for each in action.writes if each[0] not in explained or each[1].does != "insert"]

    def _only_maintained(self) -> set[DatasetName]:
        """The datasets that are said to be truncated or altered, by a task that shows no sign of filling them."""
        maintained: set[DatasetName] = set()
        others: set[DatasetName] = set()
        for _, step, found in self._accesses:
            is_plain = step.lifecycle in ("TRUNCATE", "ALTER") and not (step.rows or found.as_given)
            (maintained if is_plain else others).add(found.node.name)
        return set() if self._graph.inputs else maintained - others


def _doubt(action: Action, name: DatasetName) -> None:
    action.writes = [
        (each, write._replace(conditional=True) if each == name else write) for each, write in action.writes
    ]


def is_captured(step: steps.Step) -> bool:
    return isinstance(step, steps.Access | steps.Copy) and step.is_captured


def _is_a_part(place: steps.Place, node: Node) -> bool:
    """One of BigQuery's partitions, or the files that match a pattern, are reported as the whole."""
    if isinstance(place, steps.Table):
        return "$" in place.name and "$" not in node.name.name
    return isinstance(place, steps.File) and "*" in str(place.location)


def copy(source: Stored | Result, destination: Stored, match: ColumnMatch | FileHeader | str, action: Action) -> bool:
    """Returns whether the edges are all that there are. ``action`` gets the copy's columns, even if this raises."""
    pairs: list[_Pair] = []
    is_whole = False
    try:
        if match is not None:
            _copy(source, destination, match, pairs)
            is_whole = bool(pairs) and _is_all(source, match)
    finally:
        targets = [pair.target for pair in pairs]
        listed = destination.columns or () if destination.as_given else ()
        action.insert(destination.node.name, [*targets, *listed], unknown=not (is_whole or listed))
        if isinstance(source, Stored):
            action.read(source.node.name, _read_by_copy(source, pairs, isinstance(match, Mapping), is_whole))
    return is_whole


def _is_all(source: Stored | Result, match: ColumnMatch | FileHeader | str) -> bool:
    if isinstance(match, FileHeader):
        return not match.ends_before
    return source.has_all_columns or match != "name"


def _read_by_copy(source: Stored, pairs: Sequence[_Pair], is_mapped: bool, is_whole: bool) -> Read:
    fields = tuple(dict.fromkeys(pair.field for pair in pairs))
    named = tuple(source.columns or ()) if source.as_given else fields if is_mapped else ()
    used = fields if is_mapped and is_whole else (*(source.columns or ()), *fields)
    unnamed = tuple(column for column in dict.fromkeys(used) if column not in named)
    return Read(named, unnamed, unknown=not (source.has_all_columns or (is_mapped and is_whole)))


def _copy(
    source: Stored | Result, destination: Stored, match: Mapping[str, str] | FileHeader | str, pairs: list[_Pair]
) -> None:
    """``pairs`` gets those that were joined."""
    if isinstance(match, FileHeader):
        match = _mapping_of(match, source.columns or ()) if source.has_all_columns else {}
    if match == "table order" and isinstance(source, Stored):
        source = _in_table_order(source)
    missing: list[str] = []
    note = ""
    if isinstance(match, Mapping):
        pairs += _mapped(source, destination, match, missing)
    elif isinstance(source, Stored) and source.is_headless_file:
        if match == "position":
            # The task's own spelling is the likelier one of whichever task wrote the file.
            columns = destination.columns or ()
            pairs += map(_Pair, columns, destination.as_given or columns)
            note = _BORROWED_NAMES
    elif match == "name" or destination.is_headless_file:
        pairs += _by_name(source.columns or (), destination.columns)
    else:
        pairs += _by_position(source, destination)
    _connect(source, destination, pairs, note)
    if missing:
        raise DescriptionError(f"the source of {destination.node.name.name} has no column {', '.join(missing)}")


def add_edge(step: ColumnEdge, source: Node, target: Node, action: Action) -> None:
    field = _known_column(source, step.field)
    column = step.column
    if column is not None:
        # The catalog may still hold the table that the task is about to replace or alter.
        column = target.spelling_of(column) if target.lifecycle else _known_column(target, column)
    edge_type = "DIRECT" if step.subtype in get_args(DirectSubtype) else "INDIRECT"
    source.add_column(field)
    # Nothing says which aggregate it is.
    keeps_values = step.subtype == "AGGREGATION" and not step.masking
    target.add_edges([Edge(column, source.name, field, edge_type, step.subtype, step.masking, "", None, keeps_values)])
    action.read(source.name, Read(named=(field,)))
    action.insert(target.name, [column] if column else [])


def _known_column(node: Node, name: str) -> str:
    column = node.spelling_of(name)
    struct = node.spelling_of(name.partition(".")[0])
    if node.has_all_columns and column not in node.columns and struct not in node.columns:
        raise DescriptionError(f"an edge names the column {name}, which {node.name.name} does not have")
    return column


def _mapping_of(header: FileHeader, results: Sequence[str]) -> dict[str, str]:
    fields = list(takewhile(lambda name: name not in header.ends_before, header.columns or results))
    return dict(zip(header.names or fields, fields, strict=True))


def _in_table_order(source: Stored) -> Stored:
    if len(source.columns or ()) > 1 and not source.node.has_all_columns:
        raise DescriptionError(f"the copy has no column edges, as the order of {source.node.name.name}'s is not known")
    return source._replace(columns=source.columns and sorted(source.columns, key=list(source.node.columns).index))


def _mapped(source: Stored | Result, destination: Stored, match: Mapping[str, str], missing: list[str]) -> list[_Pair]:
    whole = source if isinstance(source, Result) else source.node
    known = list(whole.columns) if whole.has_all_columns else None
    fields = {field: _find(field, known or source.columns or ()) for field in match.values()}
    missing += [field for field, found in fields.items() if known and not found]
    return [
        _Pair(destination.node.spelling_of(target), fields[field] or field)
        for target, field in match.items()
        if field not in missing
    ]


def _by_name(fields: Sequence[str], targets: Sequence[str] | None) -> list[_Pair]:
    found = ((_find(field, targets) if targets else field, field) for field in fields)
    return [_Pair(target, field) for target, field in found if target]


def _by_position(source: Stored | Result, destination: Stored) -> list[_Pair]:
    fields, targets = source.columns or (), destination.columns
    no_edges = f"the copy to {destination.node.name.name} goes by position and has no column edges"
    if not source.has_all_columns:
        raise DescriptionError(f"{no_edges}, as not all of its source's columns are known")
    if not targets:
        raise DescriptionError(f"{no_edges}, as the columns there are not known")
    if len(fields) > len(targets) or (len(fields) < len(targets) and not destination.takes_fewer):
        raise DescriptionError(f"{no_edges}, as it has {len(fields)} values for {len(targets)} columns")
    return list(map(_Pair, targets, fields))


def _connect(source: Stored | Result, destination: Stored, pairs: Sequence[_Pair], note: str) -> None:
    for pair in pairs:  # A constant has no edge, and is a column all the same.
        destination.node.add_column(pair.target)
    if isinstance(source, Result):
        destination.node.add_edges(_carried(source.edges, pairs) if pairs else ())
        return
    for target, field in pairs:
        source.node.add_column(field)
        destination.node.add_edges([Edge(target, source.node.name, field, note=note)])


def _carried(edges: Sequence[Edge], pairs: Sequence[_Pair]) -> Iterator[Edge]:
    """A query's own typed edges, pointed at the columns that its results land in."""
    targets: dict[str, list[str]] = {}
    for target, field in pairs:
        targets.setdefault(field, []).append(target)
    written = tuple(pair.target for pair in pairs)
    for edge in edges:
        if edge.column is None:
            yield edge._replace(shapes=written if edge.shapes is None else edge.shapes)
        else:
            yield from (edge._replace(column=target) for target in targets.get(edge.column, ()))


def _find(name: str, columns: Sequence[str]) -> str | None:
    """The column of that name, or else the only one that differs from it in letter case alone."""
    if name in columns:
        return name
    alike = [column for column in columns if column.lower() == name.lower()]
    return alike[0] if len(alike) == 1 else None
