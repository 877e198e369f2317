"""Programs that only start another: ``env``, ``timeout`` and the like."""

import posixpath
import re

from airflow_ol_ext.capture.shell.calls import options_in
from airflow_ol_ext.capture.shell.files import UNKNOWN, absolute
from airflow_ol_ext.capture.shell.variables import State

_WRAPPERS = {
    "command": ("", 0),
    "env": ("unset|u chdir|C", 0),
    "exec": ("a", 0),
    "ionice": ("c n", 0),
    "nice": ("adjustment|n", 0),
    "nohup": ("", 0),
    "setsid": ("", 0),
    "stdbuf": ("i o e", 0),
    "sudo": ("user|u group|g", 0),
    "time": ("format|f output|o", 0),
    "timeout": ("signal|s kill-after|k", 1),
    "xargs": ("I max-args|n max-procs|P L delimiter|d arg-file|a", 0),
}
"""Each one's options with values, and how many operands come before the program."""
_FIND_RUNS = ("-exec", "-execdir", "-ok")


def unwrapped(words: list[str], state: State) -> tuple[list[str], State, bool]:
    """The program that really starts, what it inherits, and whether it may run any number of times."""
    repeats = False
    while words:
        name = posixpath.basename(words[0])
        if name == "find" and (starts := [at for at, word in enumerate(words) if word in _FIND_RUNS]):
            inner = words[starts[0] + 1 : -1] if len(starts) == 1 and "-execdir" not in words else [UNKNOWN]
            words, repeats = [word.replace("{}", UNKNOWN) for word in inner], True
            continue
        if name not in _WRAPPERS:
            break
        with_values, skipped = _WRAPPERS[name]
        options, state = options_in(words[1:], with_values, stops=True), state.copy()
        words = [] if name == "command" and options.has("v", "V") else options.operands[skipped:]
        if name == "env":
            if options.has("i", "ignore-environment"):
                state.values, state.exported, state.is_open = {}, set(), False
            for each in options.all("unset"):
                state.unset(each)
            state.folder = absolute(options.last("chdir") or ".", state.folder)
        elif name == "sudo" and not options.has("E"):
            state.forget_values()
        elif name == "xargs":
            mark, repeats = options.last("I") or ("{}" if options.has("i") else ""), True
            words = [word.replace(mark, UNKNOWN) for word in words] if mark else [*(words or ["echo"]), UNKNOWN]
        while words and (variable := re.fullmatch(r"(?s)(\w+)=(.*)", words[0])):
            state.set(variable[1], variable[2], exports=True)
            words = words[1:]
    return words, state, repeats
