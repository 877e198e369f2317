"""The jobs that a table's new shape bears on, though their lineage names no column that is gone."""

import re
from collections.abc import Iterator

from airflow_ol_ext.graph._loading.sql_words import words_in
from airflow_ol_ext.graph._model import NO_ACCESS, Access, Table
from airflow_ol_ext.lineage.sql_text import on_one_line
from airflow_ol_ext.scan.diff.edits import Edit
from airflow_ol_ext.scan.diff.findings import BREAKING, UNCHECKED, Finding
from airflow_ol_ext.scan.diff.side import MAKING, Version, family_of, folded


def by_name(edit: Edit, table: Table, name: str) -> Iterator[Finding]:
    """Its SQL still has the word, as in a policy, a record's field or a key of JSON, and no other table explains it."""
    new = edit.new
    if not words_in(name) <= new.words or name in _explained(new):
        return
    sql = re.sub(r"""["`\[\]]|'\w*'""", "", on_one_line(new.sql).casefold())
    has_name, is_alias = (re.search(rf"{before}{re.escape(name)}(?!\w)", sql) for before in (r"(?<!\w)", r"\bas "))
    if has_name and not is_alias and (family_of(table) in map(family_of, new.tables) or _is_spelt_in(sql, table)):
        named_before = folded(each for its in _accesses(edit.old, table) for each in its.named)
        column, is_sure = table.column(name), name in named_before and edit.has_same_sql
        message = f"names {column}, which is gone" if is_sure else f"has {name} in its SQL, and {column} is gone"
        yield Finding(BREAKING if is_sure else UNCHECKED, new.job, message, new.place_of(name), [column])


def by_whole_rows(version: Version, table: Table, lost: list[str], gained: list[str]) -> Iterator[Finding]:
    """What code does with the rows that it fetches or sends is not known. A query alone minds only a loss."""
    change = f"has lost {', '.join(lost)}" if lost else f"has gained {', '.join(gained)}" if gained else "is reordered"
    kept = folded(field.name for field in table.fields).difference(lost, gained)
    for step in version.steps:
        read, what = step.reads.get(table, NO_ACCESS), ""
        is_whole = read.unknown or (bool(read.columns) and folded((*read.columns, *read.named)) >= kept)
        if is_whole and step.target is None and (lost or version.code.is_python):
            what = "fetches whole rows of"
        elif read.unknown and step.write.does == "insert":
            what = "inserts whole rows of"
        elif step.target is table and step.write.unknown and step.write.does not in MAKING and version.code.is_python:
            what = "writes unknown columns of"
        if what:
            yield Finding(UNCHECKED, version.job, f"{what} {table.label}, which {change}", version.place_of(table.name))


def _is_spelt_in(sql: str, table: Table) -> bool:
    whole = f".{table.name.casefold()}"
    spellings = re.findall(rf"(?<![\w.])(?:\w+\.)*{re.escape(whole.rpartition('.')[2])}(?!\w)", sql)
    return any(whole.endswith(f".{each}") for each in spellings)


def _accesses(version: Version, table: Table | None = None) -> Iterator[Access]:
    for step in version.steps:
        yield from (read for its, read in step.reads.items() if table in (None, its))
        yield from [step.write] if table in (None, step.target) else ()


def _explained(version: Version) -> set[str]:
    renamed = (name for each in _accesses(version) for pair in each.renamed for name in pair)
    listed = (name for each in _accesses(version) for name in (*each.columns, *each.named, *each.dropped))
    return folded((*listed, *renamed))
