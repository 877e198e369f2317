"""`coverage` for a terminal."""

from collections.abc import Iterator
from itertools import groupby

from airflow_ol_ext._terminal import counted
from airflow_ol_ext.graph._coverage import COLUMN, NO_DATA, TABLE, UNKNOWN, Coverage, TaskCoverage
from airflow_ol_ext.graph._rendering.lines import BOLD, DIM, GREEN, PLAIN, RED, YELLOW, Line, Node, tree
from airflow_ol_ext.graph._rendering.trail_text import blind_spot_lines

LEVEL_NAMES = {COLUMN: "by column", TABLE: "by table", UNKNOWN: "not known", NO_DATA: "no data"}
_STYLES = {COLUMN: GREEN, TABLE: YELLOW, UNKNOWN: RED}


def coverage_lines(coverage: Coverage) -> Iterator[Line]:
    for dag, own in coverage.by_dag().items():
        counts = ", ".join(f"{own.count(level):,} {name}" for level, name in LEVEL_NAMES.items() if own.count(level))
        yield [(dag or "(no DAG)", BOLD), (counts, DIM)]
        tasks = [task for task in own.tasks if task.level != NO_DATA]
        rows = zip(tasks, tree([Node(_cells(task)) for task in tasks]), strict=True)
        for (_, fix), alike in groupby(rows, key=lambda row: (row[0].level, row[0].fix)):
            lines = [line for _, line in alike]
            yield from lines
            if fix:
                which = "fix" if len(lines) == 1 else f"fix for these {len(lines):,}"
                yield [(" " * len(lines[0][0][0]), PLAIN), (f"{which}: {fix}", DIM)]
        yield []
    if coverage.blind_spots:
        yield from [*blind_spot_lines(coverage.blind_spots), []][1:]
    yield from ([(line, BOLD)] for line in summary(coverage))


def _cells(task: TaskCoverage) -> Line:
    name = task.job.name.removeprefix(f"{task.job.dag}.")
    return [(f"  {name}", PLAIN), (LEVEL_NAMES[task.level], _STYLES[task.level]), (task.message or "", PLAIN)]


def summary(coverage: Coverage) -> list[str]:
    total, idle = coverage.count(COLUMN, TABLE, UNKNOWN), coverage.count(NO_DATA)
    apart = [f"Not counted: {counted(idle, 'task')} with no data."] if idle else []
    if not total:
        return ["No task touches data.", *apart]
    # Rounded down, so that a share which misses a limit is never shown as the limit.
    shares = {level: f"{coverage.count(level):,} ({100 * coverage.count(level) // total}%)" for level in _STYLES}
    known = f"{shares[COLUMN]} known by column, {shares[TABLE]} by table, {shares[UNKNOWN]} not known"
    return [f"Of {counted(total, 'task')}: {known}.", *apart]
