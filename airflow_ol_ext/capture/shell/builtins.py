"""The commands that change the shell itself."""

import re
from collections.abc import Sequence

from airflow_ol_ext.capture.shell.files import UNKNOWN, absolute
from airflow_ol_ext.capture.shell.variables import State

_OPTIONS = {"e": "errexit", "a": "allexport"}
_WITHOUT_EFFECT = frozenset({":", "trap", "shopt", "umask", "ulimit", "wait", "break", "continue", "hash", "alias"})


def apply(state: State, words: Sequence[str]) -> bool:
    """False if it is none of them."""
    name, *arguments = words or [":"]
    operands = [each for each in arguments if not each.startswith("-")]
    if name in ("cd", "pushd", "popd"):
        home = state.get("HOME") if name == "cd" and not arguments else None
        state.folder = absolute(operands[0] if operands else home or UNKNOWN, state.folder).replace("*", UNKNOWN)
    elif name == "set":
        set_options(state, arguments)
    elif name in ("export", "declare", "typeset", "local", "readonly"):
        _declare(state, operands, exports=name == "export" or "-x" in arguments)
    elif name == "unset":
        for each in operands:
            state.unset(each)
    elif name in ("read", "mapfile", "readarray", "getopts", "let") or [name, *arguments[:1]] == ["printf", "-v"]:
        for each in re.findall(r"[A-Za-z_]\w*", " ".join(operands)):
            state.set(each, UNKNOWN)
    elif name == "shift":
        times = int(operands[0]) if operands and operands[0].isdigit() else 1
        is_sure = UNKNOWN not in (*operands, *state.arguments[1 : times + 1])
        state.arguments = [state.arguments[0], *(state.arguments[times + 1 :] if is_sure else [UNKNOWN])]
    elif name in ("exit", "return"):
        state.has_ended = True
        state.may_have_ended |= name == "return" or not re.fullmatch(r"[1-9]\d?", "".join(operands))
    else:
        return name in _WITHOUT_EFFECT
    return True


def set_options(state: State, words: Sequence[str]) -> None:
    rest = iter(words)
    for word in rest:
        if word == "--" or not word.startswith(("-", "+")):
            state.arguments = [state.arguments[0], *([] if word == "--" else [word]), *rest]
        elif not word.startswith("--"):
            names = {next(rest, "") if letter == "o" else _OPTIONS.get(letter, "") for letter in word[1:]}
            state.options = state.options | names if word[0] == "-" else state.options - names


def _declare(state: State, operands: Sequence[str], *, exports: bool) -> None:
    for name, equals, value in (each.partition("=") for each in operands):
        if UNKNOWN in name:
            state.forget_values()
        elif equals or (value := state.get(name) or ""):
            state.set(name, value, exports=exports)
        elif exports:
            state.exported.add(name)
