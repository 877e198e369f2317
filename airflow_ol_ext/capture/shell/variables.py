"""What a shell knows at one point of a script."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from airflow_ol_ext.capture.shell.files import UNKNOWN


@dataclass
class State:
    values: dict[str, str]
    exported: set[str]
    folder: str
    is_open: bool = False
    """A variable that is not listed may be set all the same."""
    arguments: list[str] = field(default_factory=lambda: [UNKNOWN])
    """From ``$0`` on."""
    options: set[str] = field(default_factory=set)
    functions: dict[str, Any] = field(default_factory=dict)
    has_ended: bool = False
    may_have_ended: bool = False
    """With success, so that the exit code says nothing of what comes later."""

    def get(self, name: str) -> str | None:
        """None if it is surely unset."""
        if name.isdigit():
            is_sure = UNKNOWN not in self.arguments[1:]
            return self.arguments[int(name)] if int(name) < len(self.arguments) else None if is_sure else UNKNOWN
        return self.folder if name == "PWD" else self.values.get(name, UNKNOWN if self.is_open else None)

    def inherited(self, name: str) -> str | None:
        """What a program that is started finds."""
        return self.values.get(name) if name in self.exported else UNKNOWN if self.is_open else None

    def set(self, name: str, value: str, *, exports: bool = False) -> None:
        self.values[name] = value
        if exports or "allexport" in self.options:
            self.exported.add(name)

    def unset(self, name: str) -> None:
        self.values.pop(name, None)
        self.exported.discard(name)

    def forget_values(self) -> None:
        """After code that cannot be read, which may have set anything."""
        self.values, self.exported, self.is_open = {}, set(), True

    def copy(self) -> State:
        return replace(
            self,
            values=dict(self.values),
            exported=set(self.exported),
            options=set(self.options),
            functions=dict(self.functions),
        )

    def for_child(self, arguments: list[str]) -> State:
        values = {name: value for name, value in self.values.items() if name in self.exported}
        return State(values, set(values), self.folder, self.is_open, arguments)

    def or_else(self, other: State) -> State:
        """What holds if it is not known which of two ways was taken."""
        if self.has_ended != other.has_ended:
            either = (other if self.has_ended else self).copy()
        else:
            either = self.copy()
            for name in self.values.keys() | other.values.keys():
                is_same = (self.get(name), self.inherited(name)) == (other.get(name), other.inherited(name))
                either.values[name] = self.values.get(name, UNKNOWN) if is_same else UNKNOWN
            either.exported |= other.exported
            either.options &= other.options
            either.functions = {
                name: body if other.functions.get(name, body) == body else None
                for name, body in (other.functions | self.functions).items()
            }
            either.is_open |= other.is_open
            either.folder = self.folder if self.folder == other.folder else UNKNOWN
            either.arguments = self.arguments if self.arguments == other.arguments else [UNKNOWN, UNKNOWN]
        either.may_have_ended = self.may_have_ended or other.may_have_ended
        return either
