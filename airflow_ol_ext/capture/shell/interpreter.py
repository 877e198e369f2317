"""Walks a script as a shell would run it, along every branch, and hands each program to its entry."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from airflow_ol_ext.capture.shell import builtins, programs, wrappers
from airflow_ol_ext.capture.shell.calls import Call, Plan, is_known, options_in
from airflow_ol_ext.capture.shell.files import OPAQUE, SILENT, UNKNOWN, Stream, absolute, joined
from airflow_ol_ext.capture.shell.syntax import Words, descendants, parse, plain_words, text_of
from airflow_ol_ext.capture.shell.variables import State

if TYPE_CHECKING:
    from tree_sitter import Node

_MOST_STARTS = 2_000
_MOST_DEPTH = 10
_MOST_ROUNDS = 50
_SHELLS = ("bash", "sh", "dash", "zsh", "ksh")
_BLOCKS = ("program", "compound_statement", "do_group")
_REDIRECTS = ("file_redirect", "herestring_redirect")
_STEADY = re.compile(r"(?:cd|export|set|source|\.|mkdir|echo)\s|\w+=\S*$")
_TESTS = re.compile(r"\[|\(\(|(?:test|grep|!)\s")
_FAILS = re.compile(r"(?s)(?:\{.*[;\n]\s*)?exit [1-9]\d?[;\s]*\}?")


class Position(NamedTuple):
    """Where a statement stands in the whole command."""

    stdin: Stream
    is_sure: bool = True
    """If the whole succeeds, it was reached, and this shell did not fail."""
    decides: bool = True
    """Its exit code is this shell's."""
    is_conditional: bool = False
    depth: int = 0

    def unchecked(self) -> Position:
        return self._replace(is_sure=False)

    def in_branch(self) -> Position:
        return self._replace(is_sure=False, is_conditional=True)


class Shell:
    def __init__(self, plan: Plan, state: State) -> None:
        self._plan = plan
        self._state = state

    def script(self, text: str, at: Position) -> Stream:
        at = at._replace(depth=at.depth + 1)
        if (words := plain_words(text)) and at.depth < _MOST_DEPTH:
            return self._command(words, {}, at)
        if text == UNKNOWN or at.depth >= _MOST_DEPTH or not (root := parse(text)):
            self._plan.unseen("it ran a shell script that could not be read")
            self._state.forget_values()
            return OPAQUE
        return self._run(root, at)

    def start(self, words: list[str], at: Position, variables: dict[str, str] | None = None) -> Stream:
        """A program, in a process of its own."""
        state = self._state.copy() if variables else self._state
        for name, value in (variables or {}).items():
            state.set(name, value, exports=True)
        words, state, may_differ = wrappers.unwrapped(words, state)
        if not words:
            return OPAQUE
        at = self._in_child(at.in_branch() if may_differ else at)
        name = posixpath.basename(words[0])
        call = Call(self._plan, name, words[1:], state, at.stdin, at.is_sure, at.is_conditional)
        if name in _SHELLS:
            return self._child_shell(call, at)
        if not programs.is_listed(name) and "/" in words[0] and self._plan.files.is_script(call.path(words[0])):
            text = call.file(words[0]).text()
            flags = re.match(r"#!\S*sh +(-[a-z]+)", text)
            call.arguments = [*(flags.groups() if flags else ()), *words]
            return self._child_shell(call, at)
        with self._doubting(at):
            return programs.follow(call)

    @contextmanager
    def _doubting(self, at: Position) -> Iterator[None]:
        count = len(self._plan.effects)
        yield
        if at.is_conditional or not at.is_sure:
            self._plan.doubt_since(count)

    def _child_shell(self, call: Call, at: Position) -> Stream:
        options = options_in(call.arguments, "o O rcfile", stops=True)
        operands = options.operands
        if options.has("version", "n"):
            return OPAQUE
        if options.has("c"):
            text, arguments = "".join(operands[:1]), operands[1:] or [call.name]
        elif operands and not options.has("s"):
            text, arguments = call.file(operands[0]).text(), operands
        else:
            text, arguments, at = at.stdin.text(), [call.name, *operands], at._replace(stdin=OPAQUE)
        state = call.state.for_child(arguments)
        builtins.set_options(state, call.arguments[: len(call.arguments) - len(operands)])
        return Shell(self._plan, state).script(text, at)

    def _in_child(self, at: Position) -> Position:
        is_checked = at.decides or "errexit" in self._state.options
        at = at.in_branch() if self._state.may_have_ended else at
        return at._replace(is_sure=at.is_sure and is_checked, decides=True)

    def _subshell(self) -> Shell:
        return Shell(self._plan, self._state.copy())

    def _words(self, at: Position) -> Words:
        return Words(self._state, lambda node: self._substitution(node, at))

    def _substitution(self, node: Node, at: Position) -> Stream:
        return self._subshell()._block(node.named_children, at.unchecked())

    def _run(self, node: Node, at: Position, redirects: Sequence[Node] = ()) -> Stream:
        kind, children = node.type, node.named_children
        self._plan.starts += 1
        if self._plan.starts > _MOST_STARTS:
            self._plan.unseen("it ran a shell script that is too long to follow")
            return OPAQUE
        # The grammar gives a whole list or pipeline the redirects of its last command.
        if kind == "redirected_statement" and (body := node.child_by_field_name("body")):
            return self._run(body, at, [*(each for each in children if each.type in _REDIRECTS), *redirects])
        if kind == "list":
            return self._list(node, at, redirects)
        if kind == "pipeline":
            return self._pipeline([each for each in children if each.type != "comment"], at, redirects)
        if kind == "negated_command":
            return self._run(children[0], at.unchecked(), redirects)
        redirects = [*(each for each in children if each.type in _REDIRECTS), *redirects]
        if kind != "command":
            return self._redirected(redirects, at, partial(self._compound, node))
        # It also takes the words after a redirect for further files.
        nodes = [each for each in children if each.type not in (*_REDIRECTS, "variable_assignment", "comment")]
        nodes += [word for each in redirects for word in each.children_by_field_name("destination")[1:]]
        words = self._words(at).split(nodes)
        variables = dict(self._assignment(each, at) for each in children if each.type == "variable_assignment")
        return self._redirected(redirects, at, partial(self._command, words, variables))

    def _redirected(self, redirects: Sequence[Node], at: Position, run: Callable[[Position], Stream]) -> Stream:
        target, appends = None, False
        for node in redirects:
            sign = re.match(r"\d*[<>&|]+", text_of(node))
            operator, word = sign[0] if sign else "", node.child_by_field_name("destination")
            if node.type == "herestring_redirect":
                at = at._replace(stdin=Stream.of(self._words(at).whole(node.named_children[-1]) + "\n"))
                continue
            if operator in ("<", "0<") and word and word.type == "process_substitution":
                at = at._replace(stdin=self._substitution(word, at))
                continue
            path = absolute(self._words(at).whole(word), self._state.folder)
            if operator in ("<", "0<"):
                at = at._replace(stdin=self._plan.files.stream(path))
            elif re.fullmatch(r"[1&]?>[>|]?", operator):
                target, appends = path, ">>" in operator
        output = run(at)
        if target is None:
            return output
        text = joined([self._plan.files.stream(target), output] if appends else [output]).text
        with self._doubting(self._in_child(at)):
            self._plan.write(output._replace(text=OPAQUE.text if at.is_conditional else text), target)
        return SILENT

    def _assignment(self, node: Node, at: Position) -> tuple[str, str]:
        name = text_of(node.child_by_field_name("name"))
        value = self._words(at).whole(node.child_by_field_name("value"))
        if "[" in name:
            return name.partition("[")[0], UNKNOWN
        return name, (self._state.get(name) or "") + value if node.children[1].type == "+=" else value

    def _command(self, words: list[str], variables: dict[str, str], at: Position) -> Stream:
        state, name = self._state, words[0] if words else ":"
        if name in state.functions:
            return self._function(state.functions[name], words, variables, at)
        if name in ("source", ".") and words[1:]:
            if posixpath.basename(words[1]) in ("activate", "conda.sh"):
                return SILENT
            return self._returning(partial(self.script, self._plan.files.text(absolute(words[1], state.folder)), at))
        if name == "eval":
            return self.script(" ".join(words[1:]) if is_known(*words) else UNKNOWN, at)
        if builtins.apply(state, words):
            return SILENT
        output = self.start(words, at, variables)
        if name == "exec" and words[1:]:
            builtins.apply(state, ["exit"])
        return output

    def _function(self, body: Node | None, words: list[str], variables: dict[str, str], at: Position) -> Stream:
        if body is None or at.depth >= _MOST_DEPTH:
            return self.script(UNKNOWN, at)
        before = self._state.copy()
        self._state.arguments = [before.arguments[0], *words[1:]]
        for name, value in variables.items():
            self._state.set(name, value, exports=True)
        output = self._returning(partial(self._run, body, at._replace(depth=at.depth + 1)))
        self._state.arguments = before.arguments
        own = (each for each in descendants(body) if each.type == "declaration_command")
        declared = " ".join(text for text in map(text_of, own) if not text.startswith("export"))
        for name in {*variables, *re.findall(r"\s(\w+)(?==|\s|$)", declared)}:
            self._state.set(name, before.values[name]) if name in before.values else self._state.unset(name)
        return output

    def _returning(self, run: Callable[[], Stream]) -> Stream:
        """``return`` ends only a function, or a file that is sourced."""
        output = run()
        self._state.has_ended = False
        return output

    def _block(self, nodes: Sequence[Node], at: Position) -> Stream:
        statements = [each for each in nodes if each.type != "comment"]
        outputs = []
        for node in statements:
            if self._state.has_ended:
                break
            if text_of(node.next_sibling) == "&":
                self._plan.may_go_on = True
                outputs.append(self._subshell()._run(node, at.unchecked()))
            else:
                outputs.append(self._run(node, at._replace(decides=at.decides and node is statements[-1])))
        return joined(outputs)

    def _list(self, node: Node, at: Position, redirects: Sequence[Node]) -> Stream:
        items = _items_of(node, redirects)
        signs = {sign for sign, _, _ in items[1:]}
        # `set -e` does not stop for a list, so only its own `|| exit 1` or its place at the end checks it.
        is_guarded = items[-1][0] == "||" and _FAILS.fullmatch(text_of(items[-1][1]))
        is_checked = all(sign != "||" for sign, _, _ in items[:-1]) if is_guarded else signs == {"&&"} and at.decides
        at = at._replace(is_sure=at.is_sure and is_checked, decides=True)
        outputs: list[Stream] = []
        skipped: list[State] = []
        for number, (sign, item, its_redirects) in enumerate(items):
            if sign == "||":
                at = at.in_branch()
                self._join(skipped)
            elif sign and _TESTS.match(text_of(items[number - 1][1])):
                at = at._replace(is_conditional=True)
            if sign == "||" or (sign and not _STEADY.match(text_of(items[number - 1][1]))):
                skipped.append(self._state.copy())
            output = self._run(item, at, its_redirects)
            outputs.append(output.changed() if skipped and output is not SILENT else output)
        self._join(skipped)
        return joined(outputs)

    def _join(self, others: list[State]) -> None:
        while others:
            self._state = self._state.or_else(others.pop())

    def _pipeline(self, nodes: Sequence[Node], at: Position, redirects: Sequence[Node]) -> Stream:
        at = self._in_child(at)
        earlier, stream = at if "pipefail" in self._state.options else at.unchecked(), at.stdin
        for node in nodes[:-1]:
            stream = self._subshell()._run(node, earlier._replace(stdin=stream))
        return self._subshell()._run(nodes[-1], at._replace(stdin=stream), redirects)

    def _compound(self, node: Node, at: Position) -> Stream:
        kind, children = node.type, node.named_children
        if kind == "subshell":
            return self._subshell()._block(children, self._in_child(at))
        if kind in _BLOCKS and not text_of(node).startswith("(("):
            return self._block(children, at)
        if kind == "if_statement":
            return self._branches(_branches_of(node), at)
        if kind == "case_statement":
            self._words(at).whole(node.child_by_field_name("value"))
            items = [each for each in children if each.type == "case_item"]
            return self._branches([([], _without(each, "value")) for each in items], at)
        if kind in ("for_statement", "while_statement", "c_style_for_statement"):
            return self._loop(node, at)
        if kind == "function_definition":
            self._state.functions[text_of(node.child_by_field_name("name"))] = node.child_by_field_name("body")
        elif kind in ("variable_assignment", "variable_assignments", "declaration_command", "unset_command"):
            self._declare(node, at)
        else:
            self._evaluate(node, at)
        return SILENT

    def _evaluate(self, node: Node, at: Position) -> None:
        """A test or a sum, which may hold commands and change variables."""
        self._words(at).whole(node)
        for name in re.findall(r"[A-Za-z_]\w*", text_of(node)) if text_of(node).startswith("((") else ():
            self._state.set(name, UNKNOWN)

    def _declare(self, node: Node, at: Position) -> None:
        keyword = text_of(node.children[0]) if node.type.endswith("command") else ""
        words = []
        for each in [node] if node.type == "variable_assignment" else node.named_children:
            if each.type == "variable_assignment":
                name, value = self._assignment(each, at)
                words += [f"{name}={value}"] if keyword else []
                self._state.set(name, value) if not keyword else None
            else:
                words += self._words(at).split([each])
        builtins.apply(self._state, [keyword or ":", *words])

    def _branches(self, branches: Sequence[tuple[Sequence[Node], Sequence[Node]]], at: Position) -> Stream:
        outputs, ends = [], []
        for number, (condition, body) in enumerate(branches):
            outputs.append(self._block(condition, at.in_branch() if number else at.unchecked()))
            branch = self._subshell()
            outputs.append(branch._block(body, at.in_branch()))
            ends.append(branch._state)
        self._join(ends)
        return SILENT if (output := joined(outputs)) is SILENT else output.changed()

    def _loop(self, node: Node, at: Position) -> Stream:
        body, name = node.children_by_field_name("body"), text_of(node.child_by_field_name("variable"))
        values = self._values_of(node, at) if name else [UNKNOWN]
        jumps = any(each.text in (b"break", b"continue") for each in descendants(node) if each.type == "command_name")
        if is_known(*values) and len(values) <= _MOST_ROUNDS and not jumps:
            outputs = []
            for number, value in enumerate(values, 1):
                self._state.set(name, value)
                outputs.append(self._block(body, at._replace(decides=at.decides and number == len(values))))
            return joined(outputs)
        header = text_of(node).partition("))")[0] if node.type == "c_style_for_statement" else name
        for each in re.findall(r"[A-Za-z_]\w*", header):
            self._state.set(each, UNKNOWN)
        condition = [each for each in node.children_by_field_name("condition") if each.is_named]
        rounds = [(condition if node.type == "while_statement" else [], body)]
        kept = len(self._plan.effects)
        self._branches(rounds, at)  # Only to learn which variables change from round to round.
        del self._plan.effects[kept:]
        output = self._branches(rounds, at)
        return output._replace(sources=(*output.sources, *at.stdin.sources)) if output is not SILENT else output

    def _values_of(self, loop: Node, at: Position) -> list[str]:
        nodes = loop.children_by_field_name("value")
        values = []
        for word in self._words(at).split(nodes) if nodes else self._state.arguments[1:]:
            names = self._plan.files.matching(absolute(word, self._state.folder)) if word.endswith("*.sql") else []
            values += [posixpath.join(posixpath.dirname(word), name) for name in names] or [word.replace("*", UNKNOWN)]
        return values


def _items_of(node: Node, redirects: Sequence[Node]) -> list[tuple[str, Node, Sequence[Node]]]:
    """Each command of ``a && b || c``, with the sign before it and its redirects."""
    items: list[tuple[str, Node, Sequence[Node]]] = []
    while True:
        body = node.child_by_field_name("body") if node.type == "redirected_statement" else None
        if body and body.type == "list":
            node, redirects = body, [each for each in node.named_children if each.type in _REDIRECTS]
        if node.type != "list":
            return [("", node, redirects), *reversed(items)]
        left, sign, right = (each for each in node.children if each.type != "comment")
        items.append((sign.type, right, redirects))
        node, redirects = left, ()


def _branches_of(node: Node) -> list[tuple[Sequence[Node], Sequence[Node]]]:
    """Each condition of an ``if``, with its statements."""
    clauses = [each for each in node.children if each.type in ("elif_clause", "else_clause")]
    branches: list[tuple[Sequence[Node], Sequence[Node]]] = []
    for clause in (node, *clauses):
        then = next((each.start_byte for each in clause.children if each.type == "then"), 0)
        own = [each for each in clause.named_children if each not in clauses]
        before = [each for each in own if each.start_byte < then]
        branches.append((before, own[len(before) :]))
    return branches


def _without(node: Node, field: str) -> list[Node]:
    return [each for each in node.named_children if each not in node.children_by_field_name(field)]
