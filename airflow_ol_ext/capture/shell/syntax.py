"""Parsing a shell's text with tree-sitter, and expanding its words."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from airflow_ol_ext.capture.shell.files import UNKNOWN
from airflow_ol_ext.capture.shell.variables import State

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_MOST_HERE_DOCUMENTS = 100
_BREAK = "\1"
"""Where a word falls apart."""
_HOLE = "\ue000"
"""The parser would stop at `UNKNOWN`."""
_PLAIN = re.compile(r"""[\w./-]+(?: (?:[\w ./=:,+@%-]|'[^'\0]*'|"[^"$`\\\0]*")*)?""")
_HERE_DOCUMENT = re.compile(rb"""<<(-?)[ \t]*((?:'[^']*'|"[^"]*"|[^\s;&|<>()'"])+)((?:\\\n|[^\n])*)\n?""")
_SUBSTITUTION_OR_QUOTE = re.compile(rb"""(?s)\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`|\\.|\"""")
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution", "arithmetic_expansion")
_PARAMETER = re.compile(r"(?s)\$\{?(\w+|[@*])(?:(:?[-=?+])(.*)\}|\})?")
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
    """``run`` is given each command whose output a word holds."""

    def __init__(self, state: State, run: Callable[[Node], object]) -> None:
        self._state = state
        self._run = run

    def split(self, nodes: Sequence[Node]) -> list[str]:
        whole, end = "", -1
        for node in nodes:
            whole += ("" if _continues(node, end) else _BREAK) + self._expanded(node)
            end = node.end_byte
        # Only quotes make an empty word.
        return [word.replace("\2", "") for word in whole.split(_BREAK) if word]

    def whole(self, node: Node | None) -> str:
        return self._expanded(node, splits=False).replace("\2", "").replace(_BREAK, " ") if node else ""

    def _expanded(self, node: Node, *, splits: bool = True, is_first: bool = True) -> str:
        kind, text = node.type, text_of(node)
        if kind in ("concatenation", "command_name"):
            parts = [self._expanded(each, splits=splits, is_first=not at) for at, each in enumerate(node.children)]
            has_braces = splits and any(each.type == "word" and each.text == b"{" for each in node.children)
            return UNKNOWN if has_braces and "," in text else "".join(parts)
        if kind == "raw_string":
            return "\2" + text[1:-1]
        if kind == "ansi_c_string":
            return "\2" + unescaped(text[2:-1])
        if kind == "string":
            return self._quoted(node) if text == '"$@"' else "\2" + self._quoted(node)
        if kind in ("word", "number", "variable_name") or not node.is_named:
            home = self._state.get("HOME") or UNKNOWN if is_first and re.match(r"~(?:/|$)", text) else ""
            return home + re.sub(r"(?s)\\\n|\\(.)", r"\1", text[1:] if home else text)
        value = self._value(node)
        return re.sub(r"[ \t\n]+", _BREAK, value) if splits else value

    def _quoted(self, node: Node) -> str:
        source, done, parts = node.text or b"", 1, []

        def literal(end: int) -> str:
            text = source[done:end].decode(errors="replace").replace(_HOLE, UNKNOWN)
            return re.sub(r'\\\n|\\([$`"\\])', r"\1", text)

        for child in node.children:
            if child.type in _EXPANSIONS:
                own = child.text or b""  # It may begin with the spaces before it.
                parts += [literal(child.end_byte - len(own.lstrip()) - node.start_byte), self._value(child)]
                done = child.end_byte - node.start_byte
        return "".join([*parts, literal(-1)])

    def _value(self, node: Node) -> str:
        if node.type in ("command_substitution", "process_substitution"):
            self._run(node)
            return UNKNOWN
        found = _PARAMETER.fullmatch(text_of(node).lstrip()) if node.type in _EXPANSIONS else None
        name, operator, word = found.groups() if found else ("", None, "")
        default = word if not re.search(r"""[$`"'\\~]""", word or "") else None
        if default is None or not found:
            values = [self.whole(each) for each in node.named_children[bool(found) :]]
            is_alone = len(values) == 1 and text_of(node.named_children[-1]) == word
            default = values[0] if is_alone else UNKNOWN
        if not found or operator in ("+", ":+"):
            return UNKNOWN
        if name in "@*":
            return UNKNOWN if operator else (_BREAK if name == "@" else " ").join(self._state.arguments[1:])
        value = self._state.get(name)
        if operator and operator[-1] in "-=" and (value is None or (not value and ":" in operator)):
            if "=" in operator:
                self._state.set(name, default)
            return default
        return UNKNOWN if value is None else value


def _continues(node: Node, end: int) -> bool:
    """The grammar ends a word at a backslash before a line's end, and the shell does not."""
    if node.start_byte - end not in (0, 2) or end < 0:
        return False
    outer = node
    while outer.parent and outer.start_byte > end:
        outer = outer.parent
    return (outer.text or b"")[end - outer.start_byte : node.start_byte - outer.start_byte] in (b"", b"\\\n")
