"""Follows a team's Python through its syntax tree. Where a condition is not known, it takes each branch."""

import ast
import builtins
import copy
import dataclasses
import inspect
import operator
import re
import sys
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from enum import Enum
from functools import cached_property, partial
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from itertools import count
from types import FunctionType, MethodType, ModuleType
from typing import Any

from airflow_ol_ext.capture import callers
from airflow_ol_ext.scan.code.values import (
    CONTAINERS,
    Closure,
    Function,
    Method,
    Scope,
    Super,
    as_plain,
    closure_of,
    either,
    is_plain,
    keeping_marks,
    truth,
)
from airflow_ol_ext.scan.sources import tree_of
from airflow_ol_ext.scan.stand_ins import TEXT, UNKNOWN, Unknown, is_marked
from airflow_ol_ext.scan.stubs import Stub
from airflow_ol_ext.scan.templates import Facts, Lookup

MOST_TURNS = 500
_MOST_NODES = 200_000
_IMPORTED = frozenset({*sys.stdlib_module_names, "airflow", "airflow_ol_ext", "pendulum", "jinja2", "dateutil", "yaml"})
"""Of any other library, only the names are needed."""
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mod: operator.mod,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.BitOr: operator.or_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda a, b: a in b,
    ast.NotIn: lambda a, b: a not in b,
    ast.Mult: lambda a, b: a * b if all(abs(each) < 10_000 for each in (a, b) if isinstance(each, int)) else UNKNOWN,
}
_MISSING = object()
_DAY = re.compile(r"20\d\d-?[01]\d-?[0-3]\d")

End = type[ast.stmt] | None
"""The kind of statement by which a block surely left."""


class Interpreter:
    def __init__(self, library: Callable[..., Any], unseen: Callable[[str], Any], keeps: object) -> None:
        """``library`` is given each call that is not of a team's code. Changes to ``keeps`` are not undone."""
        self.branch = 0
        """Not 0 in code that may not run."""
        self.position = "", 1
        """The file and line of the call that is being made."""
        self._library, self._unseen, self._keeps = library, unseen, keeps
        self._branches, self._nodes = count(1), count()
        self._born: dict[int, tuple[object, int]] = {}
        self._spoilt: dict[int, object] = {}
        self._before: dict[int, tuple[Any, Any]] = {}
        self._modules: dict[str, Any] = {}
        self._stack: list[Function] = []
        self._dates_seen = 0
        self._dated_names: set[str] = set()
        """Those that hold a part of a date, such as its weekday."""

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._unseen(f"its code could not be read to the end ({type(error).__name__})")
        finally:
            for changed, before in self._before.values():
                changed.clear()
                (changed.extend if isinstance(changed, list) else changed.update)(before)

    @contextmanager
    def maybe(self) -> Iterator[None]:
        outer, self.branch = self.branch, next(self._branches)
        try:
            yield
        finally:
            self.branch = outer

    def made(self, value: Any) -> Any:
        self._born.setdefault(id(value), (value, self.branch))
        return value

    def may_change(self, container: Any) -> bool:
        """One that a branch changes is unknown from then on, unless it is the branch's own."""
        if self._born.get(id(container), (None, 0))[1] != self.branch:
            self._spoilt[id(container)] = container
            return False
        if id(container) not in self._born:
            self._before.setdefault(id(container), (container, copy.copy(container)))
        return True

    def call(self, callee: Any, arguments: list[Any], options: dict[str, Any], *, has_more: bool = False) -> Any:
        """With ``has_more``, further arguments are not known."""
        if isinstance(callee, partial):
            return self.call(callee.func, [*callee.args, *arguments], callee.keywords | options, has_more=has_more)
        if isinstance(callee, MethodType):
            callee = Method(callee.__self__, callee.__name__, callee.__func__)
        if isinstance(callee, Method) and (closure := closure_of(callee.function)):
            return self._enter(closure, [callee.receiver, *arguments], options, has_more, callee.owner)
        if closure := closure_of(callee):
            return self._enter(closure, arguments, options, has_more, None)
        if isinstance(callee, type) and _is_teams_class(callee):
            return self._instance(callee, arguments, options, has_more)
        if _is_teams_class(type(callee)):
            return self.call(self.attribute(callee, "__call__"), arguments, options, has_more=has_more)
        return self.made(self._library(callee, arguments, options, has_more))

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Stub):
            return Stub(f"{vars(owner)['_what']}.{name}")
        if isinstance(owner, ModuleType):
            found = vars(owner).get(name, _MISSING)
            with suppress(Exception):  # Libraries import some of their names on demand.
                found = getattr(owner, name) if found is _MISSING and owner.__name__ not in self._modules else found
            return self._module(f"{owner.__name__}.{name}") if found is _MISSING else found
        if isinstance(owner, Unknown) or type(owner).__module__.startswith(f"{__package__}.libraries"):
            return Method(owner, name)
        if name == "__name__" and isinstance(owner, FunctionType | type):
            return owner.__name__
        if isinstance(owner, Facts):
            return vars(owner).get(name, Method(UNKNOWN, name))
        receiver = owner.receiver if isinstance(owner, Super) else owner
        classes = (receiver if isinstance(receiver, type) else type(receiver)).__mro__
        if isinstance(owner, Super):
            classes = classes[classes.index(owner.owner) + 1 :]
        elif not isinstance(owner, type) and name in getattr(owner, "__dict__", ()):
            return vars(owner)[name]
        home = next((each for each in classes if name in vars(each)), None)
        found = vars(home)[name] if home else None
        if isinstance(found, staticmethod):
            return found.__func__
        if isinstance(found, classmethod):
            return Method(classes[0] if isinstance(receiver, type) else type(receiver), name, found.__func__, home)
        getter = found.fget if isinstance(found, property) else getattr(found, "func", None)
        if isinstance(found, property | cached_property) and closure_of(getter):
            return self.call(Method(receiver, name, getter, home), [], {})
        if isinstance(found, Closure | FunctionType) or (callable(found) and not isinstance(found, type | Unknown)):
            return found if isinstance(receiver, type) and closure_of(found) else Method(receiver, name, found, home)
        if home and not hasattr(type(found), "__get__"):
            return found
        if is_plain(receiver) or inspect.ismemberdescriptor(found) or name == "log" or _has_quiet_properties(receiver):
            with suppress(Exception):
                return getattr(receiver, name)
        return Stub(f"{classes[0].__module__}.{classes[0].__name__}.{name}")

    def items(self, value: Any) -> list[Any] | None:
        is_known = isinstance(value, CONTAINERS) or (isinstance(value, str) and not is_marked(value))
        if isinstance(value, type) and issubclass(value, Enum):
            return list(value)
        return list(value) if is_known and len(value) <= MOST_TURNS else None

    def _enter(self, closure: Closure, given: list[Any], options: dict[str, Any], has_more: bool, owner: Any) -> Any:
        node, parameters = closure.node, closure.node.args
        if (depth := self._stack.count(node)) > 1:
            return UNKNOWN
        if depth:  # One more turn, with unknown arguments, stands for all the rest.
            given, options, has_more = given[: bool(owner)], {}, True
        positional = [each.arg for each in (*parameters.posonlyargs, *parameters.args)]
        named = [*positional, *(each.arg for each in parameters.kwonlyargs)]
        own = dict.fromkeys(named, UNKNOWN) | ({} if has_more else dict(closure.defaults))
        own |= dict(zip(positional, given, strict=False)) | {name: options[name] for name in named if name in options}
        rest = tuple(given[len(positional) :]), self.made({k: v for k, v in options.items() if k not in named})
        for parameter, value in zip((parameters.vararg, parameters.kwarg), rest, strict=True):
            own |= {parameter.arg: UNKNOWN if has_more else value} if parameter else {}
        scope = Scope(ChainMap(own, *closure.names))
        scope.receiver = (owner or scope.names.get("__class__"), *given[:1])
        self._stack.append(node)
        try:
            if isinstance(node, ast.Lambda):
                return self._value(node.body, scope)
            scope.results += [] if self._block(node.body, scope) else [None]
        finally:
            self._stack.pop()
        if scope.yielded:
            return either(scope.yielded) if closure.is_context_manager else UNKNOWN
        return either(scope.results or [UNKNOWN])

    def _instance(self, kind: Any, arguments: list[Any], options: dict[str, Any], has_more: bool) -> Any:
        if issubclass(kind, Enum | tuple):
            return self._library(partial(kind, *arguments, **options), [], {}, has_more)
        if issubclass(kind, (BaseException, *CONTAINERS, str)):
            return UNKNOWN
        made = object.__new__(kind)
        self.made(getattr(made, "__dict__", None))
        if dataclasses.is_dataclass(kind):
            given = dict(zip((each.name for each in dataclasses.fields(kind)), arguments, strict=False)) | options
            for each in dataclasses.fields(kind):
                is_given = each.name in given or has_more or each.default is dataclasses.MISSING
                object.__setattr__(made, each.name, given.get(each.name, UNKNOWN) if is_given else each.default)
            if hasattr(kind, "__post_init__"):
                self.call(self.attribute(made, "__post_init__"), [], {})
        else:
            self.call(self.attribute(made, "__init__"), arguments, options, has_more=has_more)
        return made

    def _module(self, name: str) -> Any:
        """A team's module that is first imported in a task is read too: importing it may be the task's whole work."""
        if found := self._modules.get(name) or sys.modules.get(name):
            return found
        parent = self._module(name.rpartition(".")[0]) if "." in name else None
        if name.partition(".")[0] in _IMPORTED:
            with suppress(Exception):
                return import_module(name)
        paths = vars(parent).get("__path__", ()) if parent else sys.path
        spec = PathFinder.find_spec(name.rpartition(".")[2], list(paths))
        folders = spec and spec.submodule_search_locations
        file = spec and (spec.origin or next(iter(folders or ()), None))
        if not (file and callers.is_teams_file(name, file)):
            return Stub(name)
        module = self._modules[name] = ModuleType(name)
        package = name if folders else name.rpartition(".")[0]
        vars(module).update(__file__=file, __path__=list(folders or ()), __package__=package)
        self._block(tree_of(file).body, Scope(ChainMap(vars(module))))
        return module

    def _block(self, statements: Sequence[ast.stmt], scope: Scope) -> End:
        return next(filter(None, (self._statement(each, scope) for each in statements)), None)

    def _statement(self, node: ast.stmt, scope: Scope) -> End:
        value = partial(self._value, scope=scope)
        match node:
            case ast.Assign():
                seen, result = self._dates_seen, value(node.value)
                for target in node.targets:
                    self._assign(target, result, scope)
                    names = (each.id for each in ast.walk(target) if isinstance(each, ast.Name))
                    self._dated_names.update(
                        n for n in names if seen != self._dates_seen and _is_short(scope.names.get(n))
                    )
            case ast.AnnAssign(value=ast.expr() as given):
                self._assign(node.target, value(given), scope)
            case ast.AugAssign():
                old, more = value(node.target), value(node.value)
                if isinstance(old, list):
                    self.call(self.attribute(old, "extend"), [more], {})
                else:
                    self._assign(node.target, self._binary(node.op, old, more), scope)
            case ast.Return():
                scope.results.append(value(node.value) if node.value else None)
            case ast.If():
                if (is_true := self._truth(node.test, scope)) is None:
                    return self._one_of([node.body, node.orelse], scope)
                return self._block(node.body if is_true else node.orelse, scope)
            case ast.Match():
                value(node.subject)
                return self._one_of([*(case.body for case in node.cases), []], scope)
            case ast.For() | ast.AsyncFor():
                return self._loop(node, self.items(value(node.iter)), scope)
            case ast.While():
                test = ast.Expr(node.test)
                return self._loop(ast.For(ast.Name("_"), node.test, [test, *node.body], node.orelse), None, scope)
            case ast.With() | ast.AsyncWith():
                return self._with(node, scope)
            case ast.Import() | ast.ImportFrom():
                self._import(node, scope)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                scope.names[node.name] = self._definition(node, scope)
            case ast.Global() | ast.Nonlocal():
                self._share(node.names, scope)
            case _ if hasattr(node, "handlers"):
                return self._try(node, scope)
            case _:
                self._parts(node, scope)
        return type(node) if isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue) else None

    def _share(self, names: list[str], scope: Scope) -> None:
        """Other functions then see a value that may be this one's."""
        for name in names:
            outer: Any = next((each for each in scope.names.maps[1:] if name in each), scope.names.maps[-1])
            scope.names[name] = outer.get(name, UNKNOWN)
            self._before.setdefault(id(outer), (outer, dict(outer)))
            outer[name] = UNKNOWN

    def _one_of(self, blocks: Sequence[Sequence[ast.stmt]], scope: Scope) -> End:
        own, ends, outcomes = scope.names.maps[0], [], []
        before = dict(own)
        for block in blocks:
            with self.maybe():
                ends.append(self._block(block, scope))
            outcomes += [dict(own)] if ends[-1] not in (ast.Return, ast.Raise) else []
            own.clear()
            own.update(before)
        own.update(_merged(outcomes))
        if {ast.Break, ast.Continue}.intersection(ends):
            self.branch = next(self._branches)  # Until its loop ends.
        return None if None in ends else next((end for end in ends if end is not ast.Raise), ast.Raise)

    def _loop(self, node: ast.For | ast.AsyncFor, items: list[Any] | None, scope: Scope) -> End:
        """Of an unknown number of turns, the second stands for all the later ones."""
        own, outer, end = scope.names.maps[0], self.branch, None
        for item in [UNKNOWN, UNKNOWN] if items is None else items:
            before = dict(own)
            self.branch = next(self._branches) if items is None else self.branch
            self._assign(node.target, item, scope)
            end = self._block(node.body, scope)
            if self.branch != outer:
                own.update(_merged([before, dict(own)]))
                end = None
                if items is None and all(own[name] is each for name, each in before.items()):
                    break
            elif end not in (None, ast.Continue):
                break
        self.branch = outer
        return end if end in (ast.Return, ast.Raise) else None if end is ast.Break else self._block(node.orelse, scope)

    def _try(self, node: Any, scope: Scope) -> End:
        """The names keep what they have when nothing goes wrong, but for texts that a handler falls back to."""
        end = self._block([*node.body, *node.orelse], scope)
        for handler in node.handlers:
            names = scope.names.new_child({handler.name or "_": UNKNOWN})
            with self.maybe():
                ends = self._block(handler.body, Scope(names, receiver=scope.receiver))
            for name, other in names.maps[0].items() if ends is None else ():
                if type(other) is str and isinstance(scope.names.get(name), str):
                    scope.names[name] = either([scope.names[name], other])
            end = None if end is ast.Raise and ends is None else end
        return self._block(node.finalbody, scope) or end

    def _with(self, node: ast.With | ast.AsyncWith, scope: Scope) -> End:
        teams = []
        for item in node.items:
            entered = manager = self._value(item.context_expr, scope)
            if _is_teams_class(type(manager)) and hasattr(type(manager), "__enter__"):
                entered = self.call(self.attribute(manager, "__enter__"), [], {})
                teams.append(manager)
            if item.optional_vars:
                self._assign(item.optional_vars, entered, scope)
        end = self._block(node.body, scope)
        for manager in teams:
            self.call(self.attribute(manager, "__exit__"), [None] * 3, {})
        return end

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                module, top = self._module(alias.name), alias.name.partition(".")[0]
                scope.names[alias.asname or top] = module if alias.asname else self._module(top)
                continue
            module = self._module(resolve_name("." * node.level + (node.module or ""), scope.names.get("__package__")))
            for name in [each for each in vars(module) if each[0] != "_"] if alias.name == "*" else [alias.name]:
                scope.names[alias.asname or name] = self.attribute(module, name)

    def _definition(self, node: Function | ast.ClassDef, scope: Scope) -> Any:
        if isinstance(node, ast.ClassDef):
            body = Scope(scope.names.new_child({"__module__": "<read>"}))
            self._block(node.body, body)
            bases = [self._value(each, scope) for each in node.bases]
            is_simple = not node.decorator_list and all(type(each) is type for each in bases)
            return type(node.name, tuple(bases), dict(body.names.maps[0])) if is_simple else Stub(node.name)
        given = node.args
        defaults = zip((*given.posonlyargs, *given.args)[::-1], given.defaults[::-1], strict=False)
        pairs = (*defaults, *zip(given.kwonlyargs, given.kw_defaults, strict=True))
        made: Any = Closure(node, scope.names.maps, {at.arg: self._value(each, scope) for at, each in pairs if each})
        for decorator in (self._value(each, scope) for each in getattr(node, "decorator_list", [])[::-1]):
            if any(decorator is each for each in (staticmethod, classmethod, property, cached_property)):
                made = (property if decorator is cached_property else decorator)(made)
            elif closure_of(decorator):
                made = self.call(decorator, [made], {})
            elif decorator is contextmanager:
                made.is_context_manager = True
        return made

    def _assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        match target:
            case ast.Name():
                scope.names[target.id] = value
            case ast.Tuple() | ast.List():
                items = self.items(value) or []
                is_exact = len(items) == len(target.elts) and ast.Starred not in map(type, target.elts)
                for each, item in zip(target.elts, items if is_exact else [UNKNOWN] * len(target.elts), strict=True):
                    self._assign(getattr(each, "value", each) if type(each) is ast.Starred else each, item, scope)
            case ast.Subscript():
                owner, key = self._value(target.value, scope), self._value(target.slice, scope)
                if isinstance(owner, list | dict):
                    self.call(self.attribute(owner, "__setitem__"), [key, value], {})
            case ast.Attribute():
                owner = self._value(target.value, scope)
                if type(own := getattr(owner, "__dict__", None)) is dict and not isinstance(owner, Unknown):
                    if id(own) not in self._born and owner is not self._keeps:
                        self._before.setdefault(id(own), (own, dict(own)))
                    is_sure = self._born.get(id(own), (None, 0))[1] == self.branch
                    own[target.attr] = value if is_sure else either([own.get(target.attr), value])

    def _parts(self, node: ast.AST, scope: Scope) -> Any:
        """For their effects."""
        for part in ast.iter_child_nodes(node):
            if isinstance(part, ast.expr):
                self._value(part, scope)
        return UNKNOWN

    def _value(self, node: ast.expr, scope: Scope) -> Any:
        if next(self._nodes) > _MOST_NODES:
            raise TimeoutError
        found = self._expression(node, scope)
        is_date = isinstance(found, date) or (
            type(found) is str and _DAY.match(found) and type(node) is not ast.Constant
        )
        self._dates_seen += bool(is_date or (isinstance(node, ast.Name) and node.id in self._dated_names))
        is_only_named = isinstance(found, Method) and isinstance(found.receiver, Unknown)
        return UNKNOWN if id(found) in self._spoilt or is_only_named else found

    def _truth(self, test: ast.expr, scope: Scope) -> bool | None:
        """On another day, a number that comes from the date is another."""
        seen, found = self._dates_seen, self._value(test, scope)
        return None if seen != self._dates_seen and type(found) is int else truth(found)

    def _expression(self, node: ast.expr, scope: Scope) -> Any:
        value = partial(self._value, scope=scope)
        match node:
            case ast.Constant():
                return node.value
            case ast.Name():
                return scope.names.get(node.id, vars(builtins).get(node.id, UNKNOWN))
            case ast.Attribute():
                return self.attribute(value(node.value), node.attr)
            case ast.Call():
                seen, found = self._dates_seen, self._call(node, scope)
                return UNKNOWN if type(found) is bool and seen != self._dates_seen else found
            case ast.JoinedStr():
                return "".join([str.__str__(value(each)) for each in node.values])
            case ast.FormattedValue():
                convert: Any = {-1: lambda same: same, ord("s"): str}.get(node.conversion, repr)
                shown, spec = as_plain(value(node.value)), value(node.format_spec) if node.format_spec else ""
                return _attempt(lambda: TEXT if isinstance(shown, Unknown) else format(convert(shown), spec))
            case ast.BinOp():
                return self._binary(node.op, value(node.left), value(node.right))
            case ast.Compare(ops=[test], comparators=[right]):
                seen, found = self._dates_seen, _compared(test, value(node.left), value(right))
                return found if seen == self._dates_seen or isinstance(test, ast.Is | ast.IsNot) else UNKNOWN
            case ast.UnaryOp(op=ast.Not()):
                return UNKNOWN if (is_true := self._truth(node.operand, scope)) is None else not is_true
            case ast.UnaryOp(op=ast.USub()):
                return self._binary(ast.Sub(), 0, value(node.operand))
            case ast.BoolOp():
                return self._first_deciding(node.values, isinstance(node.op, ast.Or), scope)
            case ast.IfExp():
                if (is_true := self._truth(node.test, scope)) is not None:
                    return value(node.body if is_true else node.orelse)
                with self.maybe():
                    return either([value(node.body), value(node.orelse)])
            case ast.Subscript():
                return _item(value(node.value), value(node.slice))
            case ast.Slice():
                return slice(*(each and value(each) for each in (node.lower, node.upper, node.step)))
            case ast.List() | ast.Tuple() | ast.Set():
                items, has_more = self._spread(node.elts, scope)
                kind = {ast.List: list, ast.Tuple: tuple, ast.Set: set}[type(node)]
                return UNKNOWN if has_more else self.made(_attempt(lambda: kind(items)))
            case ast.Dict():
                pairs = [(key and value(key), value(each)) for key, each in zip(node.keys, node.values, strict=True)]
                parts = [{k: v} if key else v for key, (k, v) in zip(node.keys, pairs, strict=True) if _hashable(k)]
                is_known = len(parts) == len(pairs) and all(isinstance(each, dict) for each in parts)
                return self.made({k: v for each in parts for k, v in each.items()}) if is_known else UNKNOWN
            case ast.ListComp() | ast.GeneratorExp() | ast.SetComp() | ast.DictComp():
                return self._comprehension(node, scope)
            case ast.Lambda():
                return self._definition(node, scope)
            case ast.NamedExpr():
                self._assign(node.target, found := value(node.value), scope)
                return found
            case ast.Await():
                return value(node.value)
            case ast.Yield() | ast.YieldFrom():
                scope.yielded.append(value(node.value) if node.value else None)
                return UNKNOWN
        return self._parts(node, scope)

    def _binary(self, how: ast.operator, left: Any, right: Any) -> Any:
        if Unknown in (*type(left).__mro__, *type(right).__mro__) and not isinstance(left, str | type(None)):
            return left / TEXT if isinstance(how, ast.Div) and is_plain(left) and hasattr(left, "parts") else UNKNOWN
        if not (isinstance(left, CONTAINERS) and isinstance(right, CONTAINERS)):
            left, right = as_plain(left), as_plain(right)
        return self.made(_attempt(lambda: _OPERATORS[type(how)](left, right)))

    def _first_deciding(self, operands: list[ast.expr], stops_at: bool, scope: Scope) -> Any:
        first = self._value(operands[0], scope)
        if len(operands) == 1 or truth(first) is stops_at:
            return first
        if truth(first) is not None:
            return self._first_deciding(operands[1:], stops_at, scope)
        with self.maybe():
            rest = self._first_deciding(operands[1:], stops_at, scope)
        return rest if not is_plain(rest) or (not stops_at and truth(rest) is False) else UNKNOWN

    def _spread(self, nodes: Sequence[ast.expr], scope: Scope) -> tuple[list[Any], bool]:
        """The values up to the first ``*`` that is not known, and whether there is one."""
        parts = [
            self.items(self._value(each.value, scope)) if isinstance(each, ast.Starred) else [self._value(each, scope)]
            for each in nodes
        ]
        known = parts[: parts.index(None)] if None in parts else parts
        return [item for part in known for item in part or ()], len(known) < len(parts)

    def _call(self, node: ast.Call, scope: Scope) -> Any:
        callee = self._expression(node.func, scope)
        arguments, has_more = self._spread(node.args, scope)
        options: dict[str, Any] = {}
        for keyword in node.keywords:
            given = self._value(keyword.value, scope)
            options |= {keyword.arg: given} if keyword.arg else given if isinstance(given, dict) else {}
            has_more |= not (keyword.arg or isinstance(given, dict))
        self.position = str(scope.names.get("__file__")), getattr(node, "lineno", self.position[1])
        if isinstance(callee, Unknown) and not isinstance(callee, Stub):
            return self._unseen(f"it calls {ast.unparse(node.func)[:60]}, which is only known as it runs")
        if callee is super:
            return Super(*(arguments or scope.receiver))
        return self.call(callee, arguments, options, has_more=has_more)

    def _comprehension(self, node: Any, scope: Scope) -> Any:
        """It is read as the loops that it stands for."""
        kind = {ast.SetComp: set, ast.DictComp: dict}.get(type(node), list)
        found = self.made([])
        inner = Scope(scope.names.new_child({"<add>": self.attribute(found, "append")}), receiver=scope.receiver)
        item = ast.Tuple([node.key, node.value]) if kind is dict else node.elt
        body: ast.stmt = ast.Expr(ast.Call(ast.Name("<add>"), [item], []))
        for loop in reversed(node.generators):
            for test in reversed(loop.ifs):
                body = ast.If(test, [body], [])
            body = ast.For(loop.target, loop.iter, [body], [])
        self._statement(body, inner)
        return UNKNOWN if id(found) in self._spoilt else self.made(_attempt(lambda: kind(found)))


def _attempt(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except Exception:
        return UNKNOWN


def _is_short(value: Any) -> bool:
    return isinstance(value, int | str) and len(str(value)) <= len("Wednesday")


def _hashable(key: Any) -> bool:
    return is_plain(key) and not is_marked(key) and not isinstance(key, list | dict | set)


def _item(owner: Any, key: Any) -> Any:
    if isinstance(key, Unknown) or is_marked(key) or not is_plain(key):
        return UNKNOWN
    if isinstance(owner, str):
        return UNKNOWN if is_marked(owner) else _attempt(lambda: owner[key])
    is_readable = isinstance(owner, (*CONTAINERS, Lookup)) or type(owner).__name__ in (
        "_Environ",
        "_Environment",
        "Match",
        "_PathParents",
    )
    return _attempt(lambda: owner[key]) if is_readable else owner if isinstance(owner, Stub) else UNKNOWN


def _compared(test: ast.cmpop, left: Any, right: Any) -> Any:
    if isinstance(left, Unknown) or isinstance(right, Unknown | Lookup):
        return UNKNOWN
    if isinstance(test, ast.Is | ast.IsNot):
        return _OPERATORS[type(test)](left, right)
    is_among_keys = isinstance(right, dict) and isinstance(test, ast.In | ast.NotIn)
    left, right = as_plain(left), as_plain(list(right) if is_among_keys else right)
    return keeping_marks(_attempt(lambda: _OPERATORS[type(test)](left, right)), left, right)


def _merged(outcomes: list[dict[str, Any]]) -> dict[str, Any]:
    names = dict.fromkeys(name for each in outcomes for name in each)
    return {name: either([each[name] for each in outcomes if name in each]) for name in names}


def _is_teams_class(kind: type) -> bool:
    module = sys.modules.get(kind.__module__)
    file = getattr(module, "__file__", None)
    return kind.__module__ == "<read>" or (isinstance(file, str) and callers.is_teams_file(kind.__module__, file))


def _has_quiet_properties(value: object) -> bool:
    """Those of any other library's object may log in somewhere."""
    return any(each.__name__ in ("Connection", "DAG", "BaseOperator", "ParseResult") for each in type(value).__mro__)
