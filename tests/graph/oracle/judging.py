"""The graph's answers, held against the database's."""

from typing import NamedTuple

from airflow_ol_ext.graph import ColumnNameError, LineageGraph
from tests.graph.oracle.model import History

RIGHT, MISS, OWNED_UP, FALSE_ALARM = "right", "miss", "miss with a blind spot", "false alarm"
ONLY_IN_JOBS, REMOVED_TASK, NEEDLESSLY_AFFECTED = "named, but not in will_fail", "removed task", "needlessly affected"
NEEDLESS_DOUBT = "unknown, but not there"
NOTHING_NAMED = {"jobs": [], "will_fail": [], "affected": False, "blind_spots": []}


class Finding(NamedTuple):
    history: History
    command: str
    verdict: str
    column: str
    detail: str

    def __str__(self):
        when = f"seed {self.history.seed}, after run {len(self.history.runs)}"
        return f"{when}: {self.command} {self.column}: {self.verdict}: {self.detail}"


def judge(outcome):
    graph = LineageGraph.from_events(outcome.events)
    marks, drops, fail_anyway = outcome.truth
    tasks = {task.name for task in outcome.history.runs[-1].tasks}
    cases = [
        *(("audit", source, _audit(graph, source, places)) for source, places in marks.items()),
        *(("trace", place, _trace(graph, place, source)) for source in marks for place in sorted(marks[source])),
        *(("impact", place, _impact(graph, place, drop, tasks, fail_anyway)) for place, drop in drops.items()),
    ]
    return [
        Finding(outcome.history, command, verdict, _text(place), detail)
        for command, place, verdicts in cases
        for verdict, detail in verdicts
    ]


def _audit(graph, source, places):
    answer = _ask(graph.audit, source)
    arrivals = [arrival for arrival in answer.arrivals if arrival.column] if answer else []
    raw = {_place(arrival.column) for arrival in arrivals if arrival.exposure == "raw"}
    named = raw | {_place(arrival.column) for arrival in arrivals if arrival.exposure == "unknown"}
    for place in sorted(places):
        found = place in named or (place[0], None) in named
        yield _verdict(found, answer and answer.blind_spots), f"its mark is in {_text(place)}"
    holding = {source, *places, *((table, None) for table, _ in places)}
    for place in sorted(raw - holding, key=_text):
        yield FALSE_ALARM, f"its mark is not in {_text(place)}"
    for place in sorted(named - raw - holding, key=_text):
        yield NEEDLESS_DOUBT, f"its mark is not in {_text(place)}"


def _trace(graph, place, source):
    answer = _ask(graph.trace, place)
    may_flow = [hop for hop in answer.table_level if hop.column and hop.flow.type != "INDIRECT"] if answer else []
    found = answer and source in {_place(hop.column) for hop in (*answer.direct, *may_flow)}
    yield _verdict(found, answer and not answer.to_dict()["complete"]), f"it holds the mark of {_text(source)}"


def _impact(graph, place, drop, tasks, fail_anyway):
    trail = _ask(graph.impact, place)
    answer = trail.to_dict() if trail else NOTHING_NAMED
    named, will_fail = _tasks(answer["jobs"]), _tasks(answer["will_fail"])
    for task in sorted(drop.failing):
        verdict = ONLY_IN_JOBS if task in named - will_fail else _verdict(task in named, answer["blind_spots"])
        yield verdict, f"{task} fails without it"
    for task in sorted(named - tasks):
        yield REMOVED_TASK, f"{task} is no longer in the DAG"
    if drop.undone:
        return
    for task in sorted(will_fail - drop.failing - fail_anyway):
        yield FALSE_ALARM, f"{task} does not fail without it"
    if answer["affected"] and not (drop.failing or drop.changes_values or will_fail & fail_anyway):
        yield NEEDLESSLY_AFFECTED, "no task fails without it, and no value changes"


def _ask(question, place):
    try:
        return question(_text(place))
    except ColumnNameError:
        return None


def _verdict(found, owned_up):
    return RIGHT if found else OWNED_UP if owned_up else MISS


def _tasks(jobs):
    return {job["job"].split(".")[1] for job in jobs}


def _place(column):
    return column.table.name.rpartition(".")[2], column.name


def _text(place):
    return f"{place[0]}.{place[1] or '*'}"
