"""The strings that an expression may give, for dynamic SQL and for the arguments that it is built from."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import count, islice, product

from sqlglot import exp

from airflow_ol_ext.sql._core.names import in_quotes
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.variables import HOLE, UNKNOWN_TEXT, Held
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._expressions.functions import function_name

Texts = tuple[str, ...]

_MOST = 32
_LONGEST = 1_000_000
_SLOT = r"%(?:(\d+)\$)?([sILdtT%])"


def texts_of(node: exp.Expr, scope: Scope) -> Texts:
    """What is not known is a hole, which keeps its lineage under a name of its own."""
    known = _known(node, scope)
    if known and len(known) <= _MOST and max(map(len, known)) <= _LONGEST:
        return known
    name = f"_hole{id(node)}"
    with scope.only_naming():
        scope.context.session.variables[name] = (Held((), value_of(node, scope)),)
    return (HOLE + name + HOLE,)


def without_names(texts: Texts) -> frozenset[str]:
    """To compare them, whichever expressions their holes stand for."""
    return frozenset(re.sub(rf"{HOLE}\w*{HOLE}", HOLE, text) for text in texts)


def _known(node: exp.Expr, scope: Scope) -> Texts | None:
    if isinstance(node, exp.Literal | exp.National | exp.RawString):
        return (node.name,)
    if isinstance(node, exp.Parameter):
        texts = _held_by(node.name.lower(), scope)
        return None if texts == UNKNOWN_TEXT else texts
    if isinstance(node, exp.Paren | exp.Cast | exp.Trim):
        return texts_of(node.this, scope)
    if isinstance(node, exp.Kwarg | exp.PropertyEQ | exp.Convert):
        return texts_of(node.expression, scope)
    if isinstance(node, exp.Bracket) and isinstance(node.this, exp.Parameter):
        index = node.sql("postgres").rpartition("[")[2]  # Some releases of sqlglot count it from 0 in the tree.
        return _held_by(f"{node.this.name}[{index}", scope)
    if isinstance(node, exp.Coalesce) and _is_one_constant(node.this, scope):
        return texts_of(node.this, scope)
    if (choices := _choices(node)) is not None:
        return _distinct(text for each in choices if type(each) is not exp.Null for text in texts_of(each, scope))
    function = _OPERATORS.get(type(node)) or _FUNCTIONS.get(function_name(node))
    if function is None:
        return None
    operands = node.flatten() if type(node) in _OPERATORS else node.iter_expressions()
    results = [function(*each) for each in islice(product(*[texts_of(each, scope) for each in operands]), _MOST + 1)]
    return None if None in results else _distinct(map(str, results))


def _held_by(name: str, scope: Scope) -> Texts:
    context = scope.context
    return _distinct(text for each in context.held(context.session.variable(name)[0]) for text in each.texts)


def _is_one_constant(node: exp.Expr, scope: Scope) -> bool:
    if not isinstance(node, exp.Parameter):
        return isinstance(node, exp.Literal)
    held = scope.context.held(scope.context.session.variable(node.name.lower())[0])
    texts = [text for each in held for text in each.texts]
    return len(texts) == 1 and HOLE not in texts[0] and not held[0].value.origins


def _choices(node: exp.Expr) -> Sequence[exp.Expr] | None:
    if isinstance(node, exp.Case):
        return [*node.args["ifs"], node.args.get("default") or exp.Null()]
    if isinstance(node, exp.If):
        return [node.args["true"], node.args.get("false") or exp.Null()]
    if isinstance(node, exp.Coalesce):
        return list(node.iter_expressions())
    if isinstance(node, exp.Explode) and isinstance(node.this, exp.Array):
        return node.this.expressions
    if isinstance(node, exp.Explode) and isinstance(node.this, exp.Parameter):
        return [node.this]
    return node.expressions if isinstance(node, exp.Array) and node.parent_select else None


def _distinct(texts: Iterable[str]) -> Texts:
    return tuple(dict.fromkeys(texts))


def _concatenated(*texts: str) -> str | None:
    return "".join(texts)


def _added(*texts: str) -> str | None:
    """T-SQL's plus joins strings, and adds numbers."""
    pieces = [text.isdigit() for text in without_names(texts) - {HOLE}]
    return None if pieces and all(pieces) else "".join(texts)


def _as_string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _as_name(text: str) -> str:
    return text if re.fullmatch(r"[a-z_][a-z\d_]*", text) else in_quotes(text)


def _formatted(template: str, *arguments: str) -> str | None:
    positions = count()

    def filled(slot: re.Match[str]) -> str:
        if slot[2] == "%":
            return "%"
        position = int(slot[1]) - 1 if slot[1] else next(positions)
        text = arguments[position] if position < len(arguments) else HOLE * 2
        return {"I": _as_name, "L": _as_string, "T": _as_string}.get(slot[2], str)(text)

    return re.sub(_SLOT, filled, template)


def _replaced(text: str, old: str = HOLE, new: str = "", *more: str) -> str | None:
    return None if HOLE in old or not old else text.replace(old, new)


def _recased(change: Callable[[str], str]) -> Callable[..., str | None]:
    return lambda text, *more: None if HOLE in text else change(text)


_OPERATORS: dict[type, Callable[..., str | None]] = {exp.DPipe: _concatenated, exp.Add: _added}
_FUNCTIONS: dict[str, Callable[..., str | None]] = {
    "CONCAT": _concatenated,
    "CONCAT_WS": lambda separator, *texts: separator.join(texts),
    **dict.fromkeys(("FORMAT", "FORMATMESSAGE"), _formatted),
    "REPLACE": _replaced,
    "LOWER": _recased(str.lower),
    "UPPER": _recased(str.upper),
    **dict.fromkeys(
        ("CHR", "CHAR", "NCHAR"), lambda code, *more: chr(int(code)) if code.isdigit() and 0 < int(code) < 128 else None
    ),
    **dict.fromkeys(("QUOTE_IDENT", "ENQUOTE_NAME"), lambda text, *more: _as_name(text)),
    **dict.fromkeys(
        ("QUOTE_LITERAL", "QUOTE_NULLABLE", "QUOTE", "ENQUOTE_LITERAL"), lambda text, *more: _as_string(text)
    ),
    "QUOTENAME": lambda text, mark="[", *more: _as_string(text) if mark == "'" else f"[{text.replace(']', ']]')}]",
}
