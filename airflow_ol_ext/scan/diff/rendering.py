"""A diff as lines for a terminal, and as Markdown that fits a pull request's comment."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from airflow_ol_ext._terminal import counted
from airflow_ol_ext.graph._model import Table
from airflow_ol_ext.graph._rendering.lines import BLUE, BOLD, DIM, GREEN, MAGENTA, PLAIN, RED, YELLOW, Line, heading
from airflow_ol_ext.graph._rendering.mermaid import escaped
from airflow_ol_ext.graph._rendering.sheets import as_markdown
from airflow_ol_ext.scan.diff.findings import ADDED, BREAKING, CHANGED, EXPOSED, LOST, UNCHECKED, Diff, Finding

MARKER = "<!-- airflow-ol-ext diff -->"
"""The first line of the Markdown, by which a workflow finds its earlier comment."""

_MOST_BYTES = 65_000
"""GitHub takes 65,536 characters."""
_LONGEST_LINE = 600
_PUNCTUATION = re.compile(r"((?<= )\(|[),:]+(?= |$))")
_MOST_SPOTS, _MOST_FILES = 3, 20
_MOST_ARROWS = 25
_MOST_COLUMNS = 8
_SECTIONS = (
    ("Will fail", RED, (BREAKING,)),
    ("Values change", YELLOW, (CHANGED,)),
    ("Sensitive data newly arrives raw", MAGENTA, (EXPOSED,)),
    ("Only added", GREEN, (ADDED,)),
    ("Could not be checked", BLUE, (LOST, UNCHECKED)),
)
_STROKES = {BREAKING: "#d1242f", CHANGED: "#bf8700", LOST: "#0969da"}


def text_lines(diff: Diff) -> Iterator[Line]:
    lines: list[Line] = []
    for title, style, findings in sections_of(diff):
        lines += heading(title)
        for each in findings:
            lines.append([(f"  {each.job.name}", style), (_owners(each), DIM), (each.where, DIM)])
            lines += [[(f"    {each.message}", PLAIN)], *([(f"      {note}", DIM)] for note in notes_of(each))]
    for title, notes in remarks_of(diff):
        lines += [*heading(title), *([(f"  {note}", PLAIN)] for note in notes)]
    yield from [*lines, [], [(diff.summary(), BOLD)]][1:]


def markdown(diff: Diff) -> str:
    """Each list is cut as short as it takes to fit, and says so."""
    most = 200
    while len((text := "\n".join(_markdown_lines(diff, most))).encode()) > _MOST_BYTES and most:
        most = most * 2 // 3
    return text


def _markdown_lines(diff: Diff, most: int) -> Iterator[str]:
    yield from (MARKER, "### What this change does to the data", "", f"**{diff.summary()}**")
    for title, _, findings in sections_of(diff):
        yield from ("", f"#### {title}", "")
        for each in findings[:most]:
            about = ", ".join(filter(None, [_owners(each), each.where]))
            yield "- " + _line(f"{each.job.name} {each.message}" + (about and f" ({about})"))
            notes = list(notes_of(each))
            yield from (f"  - {_line(note)}" for note in notes[: most // 10])
            yield from _rest(len(notes) - most // 10, "  ")
        yield from _rest(len(findings) - most)
    for title, notes in remarks_of(diff):
        yield from ("", f"#### {title}", "", *(f"- {_line(note)}" for note in notes[: most // 5]))
        yield from _rest(len(notes) - most // 5)
    if most and (graph := list(_mermaid_lines(diff))):
        yield from ("", "```mermaid", "flowchart LR", *graph, "```")


def _line(text: str) -> str:
    short = text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}, and so on"
    return "".join(piece if at % 2 else as_markdown(piece) for at, piece in enumerate(_PUNCTUATION.split(short)))


def _rest(count: int, indent: str = "") -> list[str]:
    return [f"{indent}- and {count:,} more, which `--format json` lists"] if count > 0 else []


def sections_of(diff: Diff) -> Iterator[tuple[str, str, list[Finding]]]:
    sections = [*((title, style, diff.of(*kinds)) for title, style, kinds in _SECTIONS), ("Waived", DIM, diff.waived)]
    return (section for section in sections if section[2])


def remarks_of(diff: Diff) -> Iterator[tuple[str, list[str]]]:
    said = {each.job.name for each in diff.findings}
    remarks = {
        "Removed tasks that wrote nothing": [name for name in diff.tasks["removed"] if name not in said],
        "Blind spots that bear on the change": _spot_lines(diff),
        "Waivers that match nothing": [f"{waiver.name} ({waiver.reason})" for waiver in diff.stale_waivers],
    }
    return (remark for remark in remarks.items() if remark[1])


def _spot_lines(diff: Diff) -> list[str]:
    """A few of each cause: a firm may have hundreds of pods, any of which may read anything."""
    by_reason: dict[str, list[str]] = defaultdict(list)
    for spot in diff.blind_spots:
        by_reason[spot.reason].append(spot.message)
    lines = []
    for reason, messages in by_reason.items():
        shown = _MOST_FILES if reason == "unread_file" else _MOST_SPOTS
        lines += messages[:shown] + [f"and {len(messages) - shown:,} more of this kind"] * (len(messages) > shown)
    return lines


def _owners(finding: Finding) -> str:
    return f"owner {', '.join(finding.job.owners)}" if finding.job.owners else ""


def notes_of(finding: Finding) -> Iterator[str]:
    if finding.waiver:
        yield f"waived: {finding.waiver.reason}"
        return
    if finding.cause and finding.cause is not finding.job:
        yield f"because of the change to {finding.cause.name}"
    own = dict.fromkeys(column.table.label for column in finding.columns)
    yield from (f"may change {label}" for label in own if label not in finding.message and finding.kind != BREAKING)
    by_table: dict[tuple[Table, bool], list[str]] = defaultdict(list)
    for column, hop in finding.reached.items():
        by_table[column.table, hop.flow.table_level or finding.kind != CHANGED] += filter(None, [column.name])
    for (table, is_open), names in by_table.items():
        more = f" and {len(names) - _MOST_COLUMNS:,} more" if len(names) > _MOST_COLUMNS else ""
        columns = f" ({', '.join(names[:_MOST_COLUMNS])}{more})" if names else ""
        yield f"{'may reach' if is_open else 'reaches'} {table.label}{columns}"
    writing = {hop.edge.step.job for hop in finding.hops if hop.column}
    yield from (f"is read by {job.name}" for job in finding.readers if job not in writing)


def _mermaid_lines(diff: Diff) -> Iterator[str]:
    """Tables, from those that were changed to the tasks that fail and the tables downstream."""
    arrows: dict[tuple[str, str], None] = {}
    kinds: dict[str, str] = {}
    for each in diff.of(*_STROKES):
        tables = [column.table.label for column in each.columns[:1]]
        if each.kind == BREAKING:
            arrows |= dict.fromkeys((table, each.job.name) for table in tables)
            kinds[each.job.name] = BREAKING
        kinds |= {table: kinds.get(table, LOST if each.kind == LOST else CHANGED) for table in tables}
        pairs = ((hop.origin.table, hop.column.table) for hop in each.hops if hop.column)
        arrows |= dict.fromkeys((one.label, other.label) for one, other in pairs if one is not other)
    shown = list(islice(arrows, _MOST_ARROWS))
    ids = {name: f"n{number}" for number, name in enumerate(dict.fromkeys(name for pair in shown for name in pair))}
    for name, node in ids.items():
        label = escaped(name[-80:])
        yield f'  {node}(["{label} fails"])' if kinds.get(name) == BREAKING else f'  {node}["{label}"]'
    yield from (f"  {ids[one]} --> {ids[other]}" for one, other in shown)
    yield from (f"  style {ids[name]} stroke:{_STROKES[kinds[name]]},stroke-width:3px" for name in ids if name in kinds)
    if len(arrows) > len(shown):
        yield f'  more>"and {counted(len(arrows) - len(shown), "more arrow")}"]'
