"""Parsing a shell's text with tree-sitter, and expanding its words."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from airflow_ol_ext.capture.shell.files import UNKNOWN
from airflow_ol_ext.capture.shell.variables import State

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_MOST_HERE_DOCUMENTS = 100
_BREAK = "\1"
"""Where a word falls apart."""
_QUOTED = "\2"
"""Keeps a word that is empty."""
_HOLE = "\ue000"
"""The parser would stop at `UNKNOWN`."""
_PLAIN = re.compile(r"""[\w./-]+(?: (?:[\w ./=:,+@%-]|'[^'\0]*'|"[^"$`\\\0]*")*)?""")
_HERE_DOCUMENT = re.compile(rb"""<<(-?)[ \t]*((?:'[^']*'|"[^"]*"|[^\s;&|<>()'"])+)((?:\\\n|[^\n])*)\n?""")
_SUBSTITUTION_OR_QUOTE = re.compile(rb"""(?s)\$\((?:[^()]|\([^()]*\))*\)|\$\{[^}]*\}|`[^`]*`|\\.|\"""")
_COMPUTED = ("command_substitution", "process_substitution", "arithmetic_expansion")
_PARAMETER = r"\$\{(?:[^{}]|\{[^{}]*\})*\}|\$[A-Za-z_][A-Za-z0-9_]*|\$[\d@*#?$!(\[-]|`"
_SIMPLE_PARAMETER = re.compile(r"(?s)\$\{?(\w+|[@*])(?:(:?[-=?])(.*)\}|\})?")
_IN_QUOTES = re.compile(rf"""\\\n|\\([$`"\\])|({_PARAMETER})""")
_UNQUOTED = re.compile(
    rf"""(?sx) \\\n | \\(?P<escaped>.) | '(?P<single>[^']*)' | \$'(?P<c_like>(?:\\.|[^'\\])*)'
    | "(?P<double>(?:\\.|\$\{{[^}}]*\}}|[^"\\])*)" | (?P<parameter>{_PARAMETER}) | (?P<space>\s+)
    | (?<!\S)(?P<home>~)(?![^/\s]) | (?P<braces>\{{[^\s{{}}'"]*(?:,|\.\.)[^\s{{}}'"]*\}})"""
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}


def plain_words(text: str) -> list[str] | None:
    """Of a line that needs no parser."""
    return shlex.split(text) if len(text) < 1_000 and _PLAIN.fullmatch(text.strip()) else None


def parse(text: str) -> Node | None:
    """None if it is no valid script, or tree-sitter is missing, as in a task's virtualenv."""
    try:
        from tree_sitter import Parser

        parser = Parser(_language())
    except ImportError:
        return None
    source = text.replace(UNKNOWN, _HOLE).encode(errors="replace") + b"\n"
    for _ in range(_MOST_HERE_DOCUMENTS):
        root = parser.parse(source).root_node
        signs = (each for each in descendants(root) if each.type in ("<<", "<<-")) if b"<<" in source else ()
        sign = next((each for each in signs if getattr(each.parent, "type", "") != "binary_expression"), None)
        if not (found := sign and _HERE_DOCUMENT.match(source, sign.start_byte)):
            return None if root.has_error else root
        source = _with_here_string(source, found)
    return None


@cache
def _language() -> Language:
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Language(tree_sitter_bash.language())


def _with_here_string(source: bytes, found: re.Match[bytes]) -> bytes:
    """The grammar misreads here-documents that start with a backslash or an indented variable, or stand in a list."""
    strips_tabs, word, rest_of_line = found.groups()
    delimiter, after = re.sub(rb"""['"\\]""", b"", word), source[found.end() :]
    end = re.search(rb"(?m)^%s%s$" % (b"\t*" * len(strips_tabs), re.escape(delimiter)), after)
    body, after = (after[: end.start()], after[end.end() :]) if end else (after, b"")
    body = (re.sub(rb"(?m)^\t+", b"", body) if strips_tabs else body).removesuffix(b"\n")
    if word != delimiter:
        string = b"'%s'" % body.replace(b"'", b"'\\''")
    else:
        escapes = {b'"': b'\\"', b'\\"': b'\\\\\\"'}
        string = b'"%s"' % _SUBSTITUTION_OR_QUOTE.sub(lambda each: escapes.get(each[0], each[0]), body)
    return b"%s<<< %s%s\n%s" % (source[: found.start()], string, rest_of_line, after)


def descendants(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace").replace(_HOLE, UNKNOWN) if node else ""


def unescaped(text: str) -> str:
    """As in ``$'...'`` and ``printf``."""
    return re.sub(r"(?s)\\(.)", lambda found: _ESCAPES.get(found[1], UNKNOWN), text)


class Words:
    """The tree says where words and commands in them are. It drops escapes and misses variables, so the rest is ours.

    ``run`` is given each command whose output a word holds.
    """

    def __init__(self, state: State, run: Callable[[Node], object]) -> None:
        self._state = state
        self._run = run

    def split(self, nodes: Sequence[Node]) -> list[str]:
        gaps = ["", *(_gap(*pair) for pair in pairwise(nodes))]
        text = "".join(gap + self._source(node) for gap, node in zip(gaps, nodes, strict=False))
        return [word.replace(_QUOTED, "") for word in self._expanded(text, splits=True).split(_BREAK) if word]

    def whole(self, node: Node | None) -> str:
        text = self._source(node) if node else ""
        if node and node.type == "array":
            return UNKNOWN
        return self._expanded(text, splits=False).replace(_QUOTED, "").replace(_BREAK, " ")

    def _source(self, node: Node) -> str:
        source, done, parts = node.text or b"", 0, []
        for each in descendants(node):
            if each.type in _COMPUTED and each.start_byte - node.start_byte >= done:
                start = each.end_byte - len((each.text or b"").lstrip())  # It may begin with the spaces before it.
                parts += [source[done : start - node.start_byte], _HOLE.encode()]
                done = each.end_byte - node.start_byte
                if each.type != "arithmetic_expansion":
                    self._run(each)
        return b"".join([*parts, source[done:]]).decode(errors="replace").replace(_HOLE, UNKNOWN)

    def _expanded(self, text: str, *, splits: bool) -> str:
        def expand(found: re.Match[str]) -> str:
            kind, part = found.lastgroup, found[found.lastgroup or 0]
            if kind == "double":
                return _QUOTED * (part != "$@") + self._in_quotes(part)
            if kind in ("single", "escaped", "c_like"):
                return _QUOTED + (unescaped(part) if kind == "c_like" else part)
            if kind == "home":
                return self._state.get("HOME") or UNKNOWN
            value = self._value(part) if kind == "parameter" else part if kind else ""
            return value if not splits else UNKNOWN if kind == "braces" else re.sub(r"[ \t\n]+", _BREAK, value)

        return _UNQUOTED.sub(expand, text)

    def _in_quotes(self, text: str) -> str:
        return _IN_QUOTES.sub(lambda found: self._value(found[2]) if found[2] else found[1] or "", text)

    def _value(self, text: str) -> str:
        found = _SIMPLE_PARAMETER.fullmatch(text)
        if not found:
            return UNKNOWN
        name, operator, word = found.groups()
        if name in "@*":
            return UNKNOWN if operator else (_BREAK if name == "@" else " ").join(self._state.arguments[1:])
        value = self._state.get(name)
        if operator and operator[-1] != "?" and (value is None or (not value and ":" in operator)):
            # What quotes mean there depends on the quotes around it.
            is_plain = not re.search(r"['\\~]", word) and not ('"' in word and re.search(r"\s", word))
            value = self._in_quotes(word.replace('"', "")) if is_plain else UNKNOWN
            if "=" in operator:
                self._state.set(name, value)
        return UNKNOWN if value is None else value


def _gap(before: Node, after: Node) -> str:
    outer = after
    while outer.parent and outer.start_byte > before.end_byte:
        outer = outer.parent
    text = (outer.text or b"")[before.end_byte - outer.start_byte : after.start_byte - outer.start_byte]
    return text.decode() if re.fullmatch(rb"(?:\\?\s)*", text) else " "
