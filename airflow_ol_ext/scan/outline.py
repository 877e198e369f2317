"""What SQL's brackets and commas show, and lineage does not: routines' signatures, calls, and tables' constraints."""

import hashlib
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from airflow_ol_ext.secrets.lexer import syntax_for, tokens

_NOTE_OR_STRING = re.compile(r"(?s)--[^\n]*|/\*.*?\*/|('[^']*')")
_NAME = r"(?:(\w+)\.)?(\w+)"
_ROUTINE = re.compile(
    rf"\bcreate\s+(?:\w+\s+){{0,4}}?(?:function|procedure|proc|macro)\s+(?:if\s+not\s+exists\s+)?(?:[\w-]+\.)??{_NAME}\s*(?![\w.-])"
)
_DROPPED_ROUTINE = re.compile(
    rf"\bdrop\s+(?:function|procedure|proc)\s+(?:if\s+exists\s+)?(?:[\w-]+\.)??{_NAME}(?![\w.-])"
)
_OTHER_NAMES = r"(?:[\w.]+\s*,\s*)*"
_OBJECT = re.compile(
    r"\b(?:create|alter)\s+(?:or\s+replace\s+)?(?:sequence|type|domain|file\s+format)\s+"
    r"(?:if\s+(?:not\s+)?exists\s+)?[\w.-]*?(\w+)(?![\w.-])([^;]*)"
)
_CALL = re.compile(
    rf"\b(?:(call|exec|\w+\s+(?:function|procedure)|exists|into|table)\s+(?:[\w-]+\.)??)?{_NAME}\b(?!\.)\s*"
)
_CALLING = (None, "call", "exec", "execute")
_TABLE = re.compile(
    r"\b(?:(?:create|alter)\s+(?:\w+\s+){0,3}?table|create\s+unique\s+index\b[^;]*?\bon)\s+"
    r"(?:if\s+(?:not\s+)?exists\s+|only\s+)*[\w.-]*?(\w+)(?![\w.-])\s*([^;]*)"
)
_CONSTRAINT = re.compile(r"(?<!\. )\b(?:null|primary|unique|check|references|default|exclude|constraint)\b")
_REFERRED_TO = re.compile(r"\breferences (?:\w+ \. )*(\w+)")
_COMPARED = (
    r"create (?:(?!foreign|external)\w+ ){0,4}?(?:table|view|function|procedure|trigger|index|sequence)\b"
    r"|alter (?:table|view|materialized view) (?!.*\b(?:enable|disable|detach|inherit|options)\b)"
    r"|alter (?:sequence|.* owner to) |(?:comment|set|use|begin|commit|end|go|analyze|vacuum)\b"
)
_MAY_COME = re.compile(
    rf"{_COMPARED}|grant |create (?:type|domain|schema|extension|foreign|external) "
    r"|drop (?:materialized )?(?:table|view|function|procedure|trigger) "
)
_MAY_GO = re.compile(rf"{_COMPARED}|(?:drop|revoke|insert|update|delete|truncate|select) ")
_STRAY_COMMA = re.compile(r",(?=\s*(?:,|(?:from|where|(?:group|order)\s+by)\b))")
_REFUSE_STRAY_COMMAS = ("postgres", "mysql", "sqlite", "tsql", "oracle", "trino")


class Routine(NamedTuple):
    """Its definition, or a call of it."""

    schema: str
    name: str
    arguments: range
    """How many it may be given, or is."""

    def is_named_like(self, other: "Routine") -> bool:
        return self.name == other.name and (self.schema == other.schema or not (self.schema and other.schema))

    def fits(self, other: "Routine") -> bool:
        ranges = self.arguments, other.arguments
        return self.is_named_like(other) and max(each.start for each in ranges) < min(each.stop for each in ranges)


_ANY = range(1000)


def routines_in(sql: str) -> Iterator[Routine]:
    for found in _ROUTINE.finditer(text := _bare(sql)):
        given = _items(text, found.end())
        needed = [each for each in given or () if not re.search(r"\b(?:default|out)\b|=", each)]
        is_open = given is None or "variadic" in "".join(given)
        yield Routine(found[1] or "", found[2], _ANY if is_open else range(len(needed), len(given or ()) + 1))


def calls_in(sql: str, names: set[str]) -> Iterator[Routine]:
    """A trigger gives its function no arguments, whatever it lists."""
    for found in (each for each in _CALL.finditer(_bare(sql)) if each[3] in names):
        given, verb = _items(found.string, found.end()), found[1] and found[1].split()[0]
        if verb in _CALLING and (verb or given is not None):
            count = _ANY if given is None or verb == "execute" else range(len(given), len(given) + 1)
            yield Routine(found[2] or "", found[3], count)


def routines_dropped_in(sql: str) -> Iterator[Routine]:
    """Whichever arguments they take."""
    return (Routine(found[1] or "", found[2], _ANY) for found in _DROPPED_ROUTINE.finditer(_bare(sql)))


def words_around(verb: str, name: str, sql: str) -> set[str]:
    """The options of each CREATE or DROP of a table or a view: the words before its name, and a CASCADE after it."""
    word = re.escape(name.rpartition(".")[2].casefold())
    pattern = rf"\b({verb}(?:\s+\w+){{0,5}}?\s+(?:table|view)(?:\s+(?:if|not|exists)\b)*)\s+{_OTHER_NAMES}"
    found = re.finditer(rf"{pattern}(?:[\w-]+\.)*{word}(?![\w.])(?:\s*,\s*[\w.]+)*(\s+cascade)?", _bare(sql))
    return {word for each in found for word in "".join(each.groups("")).split()}


def _table_parts(ddl: str) -> Iterator[tuple[str, str]]:
    """The last word of a table's name, with one of its columns or constraints, or else with the whole statement."""
    for found in _TABLE.finditer(_bare(ddl, with_strings=True)):
        is_index = "index" in found[0].split()[:3]
        for item in [f"unique {found[2]}"] if is_index else _items(found[2], 0) or [found[2]]:
            yield found[1], _evenly_spaced(item)


def constraints_in(ddl: str) -> Iterator[tuple[str, str]]:
    """Each key, check, default or NOT NULL column as a hash."""
    parts = (each for each in _table_parts(ddl) if _CONSTRAINT.search(each[1]) and not each[1].startswith("as "))
    return ((each, _hashed(part)) for table, part in parts for each in (table, *_REFERRED_TO.findall(part)))


def objects_in(ddl: str) -> Iterator[tuple[str, str]]:
    """Each sequence, type and file format, which SQL may name and lineage does not show, as a hash."""
    found = _OBJECT.finditer(_bare(ddl, with_strings=True))
    return ((each[1], _hashed(_evenly_spaced(each[2]))) for each in found)


def _evenly_spaced(text: str) -> str:
    return " ".join(re.findall(r"\w+|\S", text))


def _hashed(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:8]


def may_take_away(old: str, new: str) -> bool:
    """Whether an edit of DDL does more to tables than to add."""
    was, now = set(_table_parts(old)), set(_table_parts(new))
    return bool(was - now) or any(re.match(r"drop|rename|alter|modify|change", part) for _, part in now - was)


def has_uncompared_edit(old: str, new: str) -> bool:
    """Whether DDL gains or loses a statement that no event shows, as an UPDATE, a REVOKE or a DROP SCHEMA."""
    was, now = _statements(old), _statements(new)
    fresh = {table for table, _ in _table_parts(new)} - {table for table, _ in _table_parts(old)}
    made = {table for table in fresh if words_around("create", table, new)}
    added = (each for each in now - was if made.isdisjoint(re.findall(r"\w+", each)))
    return not (all(map(_MAY_COME.match, added)) and all(map(_MAY_GO.match, was - now)))


def _statements(ddl: str) -> set[str]:
    words = (token.text.casefold() for token in tokens(ddl, syntax_for(ddl, None)) if token.kind != "comment")
    return {" ".join(its) for is_end, its in groupby(words, key=";".__eq__) if not is_end}


def stray_commas(sql: str, dialect: str) -> Iterator[int]:
    """Their lines. The parser forgives them, as some databases do."""
    for found in _STRAY_COMMA.finditer(_bare(sql) if dialect in _REFUSE_STRAY_COMMAS else ""):
        yield found.string.count("\n", 0, found.start()) + 1


def _bare(sql: str, *, with_strings: bool = False) -> str:
    """On the same lines, in lower case, and without comments or the quotes of names."""

    def left_of(found: re.Match[str]) -> str:
        return found[0] if found[1] and with_strings else ("''" if found[1] else " ") + "\n" * found[0].count("\n")

    return re.sub(r'["`](?!(?:from|where)\b)', "", _NOTE_OR_STRING.sub(left_of, sql.casefold()))


def _items(text: str, start: int) -> list[str] | None:
    """Of the list that opens there, if one does."""
    items, depth = [], 0
    for found in re.compile(r"[][(),]").finditer(text, start) if text.startswith("(", start) else ():
        depth += (found[0] in "([") - (found[0] in ")]")
        if not depth or (depth == 1 and found[0] == ","):
            items.append(text[start + 1 : found.start()].strip())
            start = found.start()
        if not depth:
            return list(filter(None, items))
    return None
