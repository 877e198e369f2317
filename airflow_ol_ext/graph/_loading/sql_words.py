"""The little that the words of some SQL show, for events that say no more. The graph has no parser."""

import re
from functools import lru_cache

_WORD = re.compile(r"\w+")
_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/", re.DOTALL)
_DYNAMIC = frozenset({"call", "exec", "execute", "sp_executesql", "identifier", "prepare", "max_event_bytes"})
_BODY = re.compile(r"\b(?:select|values|using|where|set|like|clone)\b|\(")
_GIVING_ROWS = frozenset({"select", "values", "clone", "rename", "swap", "switch", "exchange", "location"})
_NO_COLUMN_LIST = re.compile(r"\binsert\s+(?:\w+\s+){0,2}[^\s(]+[\s(]+(?:select|values|with|table|partition)\b")
_PART_OF_A_TABLE = re.compile(r"\bpartition\s*\(|\breplace\s+where\b")
_KEEPING_AGGREGATE = re.compile(
    r"\b(?:\w*agg\w*|\w*(?:concat|collect|array|list|first|last|percentile|quantile)\w*|(?:arg_?)?(?:max|min)(?:_by)?"
    r"|any\w*|arbitrary|median|mode|histogram)\s*\("
)
_EMPTYING = re.compile(
    r"(?:\A|;)\s*(?:(create)(?:\s+or\s+replace)?\s+table\s+([\w.]+)\s*(?:\(|as\b)"
    r"|(?:truncate(?:\s+table)?|delete\s+from|drop\s+table(?:\s+if\s+exists)?)\s+([\w.]+)\s*(?=;|\Z))"
)
_UNSURE = frozenset({"begin", "rollback", "undrop", "use", "search_path", "temp", "temporary", "goto", "return"})
_STRINGS = re.compile(r"'[^']*'")
_LITERAL_OR_COMMENT = re.compile(rf"(?:\b[enx])?{_STRINGS.pattern}|{_COMMENT.pattern}", re.DOTALL)
_RETURNING = re.compile(r"\breturning\b")
_ROWS = re.compile(r"\bvalues\s*(?:\([^()]*\)[\s,]*)+")
_STRONGEST_FIRST = ("insert", "update", "delete", "truncate", "alter", "define", "drop")


@lru_cache(maxsize=64)
def words_in(sql: str) -> frozenset[str]:
    return frozenset(_WORD.findall(sql.casefold()))


def spelt_out(sql: str) -> str:
    """Its words, but for its values: captured SQL has those masked, and only the first row of a list."""
    statements = _LITERAL_OR_COMMENT.sub(" ", sql.casefold()).split(";")
    words = (word for statement in statements for word in _WORD.findall(_ROWS.sub(" values ", statement)))
    return " {} ".format(" ".join(word for word in words if not word[0].isdigit()))


def names_in(sql: str) -> frozenset[str] | None:
    """The words that the names of its tables are made of. None if it is dynamic, was cut, or is not there."""
    words = words_in(sql)
    return words if words and words.isdisjoint(_DYNAMIC) else None


def what_is_done(sql: str, table: str) -> str:
    """The most that the statements do to a table: a DELETE, or a daily CREATE TABLE IF NOT EXISTS, gives it nothing."""
    name = words_in(table.rpartition(".")[2])
    done = {verb for verb, target in _statements(sql) if name <= target}
    return next((verb for verb in _STRONGEST_FIRST if verb in done), "insert")


@lru_cache(maxsize=8)
def _statements(sql: str) -> list[tuple[str, frozenset[str]]]:
    found = []
    for statement in _COMMENT.sub(" ", sql.casefold()).split(";") if sql else ():
        head = _WORD.findall(_BODY.split(statement, maxsplit=1)[0]) or [""]
        verb = "define" if head[0] == "create" else head[0]
        if verb in _DYNAMIC:
            return []
        if verb not in _STRONGEST_FIRST or (verb in ("define", "alter") and words_in(statement) & _GIVING_ROWS):
            verb = "insert"
        found.append((verb, words_in(statement) if head[0] == "with" else frozenset(head)))
    return found


def how_it_is_emptied(sql: str, table: str, names: list[str]) -> str:
    """``create`` or ``empty``, where a plain statement surely leaves no earlier row in that one of the ``names``."""
    found = ""
    for is_created, written in _emptyings(sql):
        fitting = {name for name in names if f".{name.casefold()}".endswith(f".{written}")}
        if fitting == {table}:
            found = "create" if is_created else found or "empty"
    return found


@lru_cache(maxsize=8)
def _emptyings(sql: str) -> list[tuple[bool, str]]:
    if not words_in(sql).isdisjoint(_UNSURE):
        return []
    bare = _COMMENT.sub(" ", _STRINGS.sub("''", sql.casefold()))
    return [(bool(create), made or emptied) for create, made, emptied in _EMPTYING.findall(bare)]


def materializes(sql: str, view: str) -> bool:
    name = re.escape(view.rpartition(".")[2].casefold())
    return bool(re.search(rf"\bmaterialized\s+view\s+(?:if\s+not\s+exists\s+)?\S*\b{name}\b", sql.casefold()))


def returning(sql: str, table: str) -> frozenset[str]:
    """The words, and any ``*``, that follow RETURNING in the statements that write a table."""
    if "returning" not in words_in(sql):
        return frozenset()
    name = words_in(table.rpartition(".")[2])
    halves = (_RETURNING.split(each, maxsplit=1) for each in _LITERAL_OR_COMMENT.sub(" ", sql.casefold()).split(";"))
    lists = (each[1] for each in halves if each[1:] and name <= words_in(_BODY.split(each[0], maxsplit=1)[0]))
    return frozenset(re.findall(r"\w+|\*", " ".join(lists)))


def inserts_by_position(sql: str) -> bool:
    return bool(_NO_COLUMN_LIST.search(sql.casefold()))


def replaces_only_a_part(sql: str) -> bool:
    return bool(_PART_OF_A_TABLE.search(sql.casefold()))


def may_keep_values(sql: str) -> bool:
    return bool(_KEEPING_AGGREGATE.search(sql.casefold()))
