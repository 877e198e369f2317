"""Numbers what a task does, folds the repeats, and tells whether the order can be trusted."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from airflow_ol_ext.databases.names import DatasetName
from airflow_ol_ext.lineage.graph import Action, TaskGraph, Write
from airflow_ol_ext.lineage.steps import Moment

_MOST_REPEATS = 50
_EMPTYING = ("OVERWRITE", "CREATE", "TRUNCATE")


def number_steps(graph: TaskGraph, lifecycles: Mapping[DatasetName, str]) -> None:
    """``lifecycles`` are those that a description gave, and not the SQL."""
    actions = dict(sorted(graph.actions.items()))
    graph.is_unordered |= _threads_cross(actions.values())
    graph.is_unordered |= _repeats_cross(reversed(actions.values()), lambda action: action.repeats)
    graph.is_unordered |= _repeats_cross(actions.values(), lambda action: action.may_be_earlier)
    for name, lifecycle in lifecycles.items():
        graph.is_unordered |= _apply_lifecycle(name, lifecycle, actions)
    likenesses = {moment: action.likeness() for moment, action in actions.items()}
    numbers = _folded_in_order(actions, likenesses)
    distinct = {likeness: number for number, likeness in enumerate(dict.fromkeys(likenesses.values()))}
    if len(set(numbers.values())) > len(distinct) + _MOST_REPEATS:
        numbers = {moment: distinct[likeness] for moment, likeness in likenesses.items()}
        graph.is_unordered = True
    graph.numbers = numbers
    for number, action in {numbers[moment]: action for moment, action in actions.items()}.items():
        _put_on_nodes(number, action, graph)


def _put_on_nodes(number: int, action: Action, graph: TaskGraph) -> None:
    for name, write in action.writes:
        graph.writes(name).write_steps.append((number, write))
    for name, read in action.reads.items():
        is_dropped = read.gone and name in graph.outputs
        if is_dropped:
            graph.outputs[name].write_steps.append((number, Write("drop", clears="rows")))
        graph.reads(name).read_steps.append((number, read._replace(gone=False) if is_dropped else read))


def _apply_lifecycle(name: DatasetName, lifecycle: str, actions: dict[Moment, Action]) -> bool:
    """Returns whether the task also reads the dataset, at a moment that may be on either side of its emptying."""
    places = [
        (moment, index)
        for moment, action in actions.items()
        for index, (written, _) in enumerate(action.writes)
        if written == name
    ]
    if lifecycle == "DROP":
        last = max(actions, default=(0, 0))[0] + 1, 0
        actions[last] = Action(None)
        actions[last].writes.append((name, Write("drop", clears="rows")))
    if lifecycle not in _EMPTYING or not places:
        return False
    first, index = places[0]
    write = actions[first].writes[index][1]
    does = "create" if (lifecycle, write.does) == ("CREATE", "insert") else write.does
    actions[first].writes[index] = name, write._replace(does=does, clears="rows")
    return any(name in action.reads for moment, action in actions.items() if moment > first)


def _threads_cross(actions: Iterable[Action]) -> bool:
    """Whether one thread writes what another reads, empties or alters."""
    writers: dict[DatasetName, set[object]] = defaultdict(set)
    minders: dict[DatasetName, set[object]] = defaultdict(set)
    for action in actions:
        for name in action.written():
            writers[name].add(action.thread)
        for name in action.minded():
            minders[name].add(action.thread)
    return any(name in writers and len(writers[name] | threads) > 1 for name, threads in minders.items())


def _repeats_cross(actions: Iterable[Action], is_loose: Callable[[Action], bool]) -> bool:
    """Whether it would matter if a loose action had also run on the other side of those that are listed before it."""
    written: set[DatasetName] = set()
    minded: set[DatasetName] = set()
    for action in actions:
        if is_loose(action) and (action.feeds_itself() or written & action.minded() or minded & action.written()):
            return True
        written |= action.written()
        minded |= action.minded()
    return False


def _folded_in_order(actions: Mapping[Moment, Action], likenesses: Mapping[Moment, object]) -> dict[Moment, int]:
    """A step gets the number of a like one, unless something between the two makes it matter that it came again."""
    set_aside = {read.since for action in actions.values() for read in action.reads.values()}
    numbers: dict[Moment, int] = {}
    latest: dict[object, int] = {}
    last_written: dict[DatasetName, int] = defaultdict(int)
    last_minded: dict[DatasetName, int] = defaultdict(int)
    count = 0
    for moment, action in actions.items():
        written, minded, like = action.written(), action.minded(), latest.get(likenesses[moment], -1)
        crossings = [0, *(last_written[name] for name in minded), *(last_minded[name] for name in written)]
        if like < max(crossings) or moment in set_aside or action.feeds_itself():
            like, count = count, count + 1
            last_written |= dict.fromkeys(written, like)
            last_minded |= dict.fromkeys(minded, like)
        numbers[moment] = latest[likenesses[moment]] = like
    return numbers
