"""The programs that a task starts through ``subprocess``, ``asyncio`` and ``os.system``."""

import os
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import journal, wrapping

_ATTRIBUTE = "_ol_ext_launch"


def wrap(module: ModuleType) -> None:
    if module.__name__ == "asyncio.base_subprocess":  # Its event loop reaps the child, and not Popen.
        wrapping.after(module.BaseSubprocessTransport, "_process_exited", _note_end_in_loop)
        return
    wrapping.replace(module.Popen, "__init__", _starting)
    wrapping.replace(module.Popen, "communicate", _communicating)
    wrapping.after(module.Popen, "wait", _note_end)
    wrapping.after(module.Popen, "poll", _note_end)
    wrapping.replace(os, "system", _running)


def _starting(original: Any) -> Any:
    def start(self: Any, *arguments: Any, **options: Any) -> None:
        launch = journal.current and _prepare(arguments, options)
        original(self, *arguments, **options)
        if launch:
            vars(self)[_ATTRIBUTE] = launch
            launch.started()

    return start


def _communicating(original: Any) -> Any:
    def communicate(self: Any, *arguments: Any, **options: Any) -> Any:
        if launch := vars(self).get(_ATTRIBUTE):
            launch.was_given(arguments[0] if arguments else options.get("input"))
        return original(self, *arguments, **options)

    return communicate


def _running(original: Any) -> Any:
    def system(*arguments: Any, **options: Any) -> Any:
        launch = journal.current and _prepare([*arguments, *options.values()][:1], {"shell": True})
        if launch:
            launch.started()
        status = original(*arguments, **options)
        if launch:
            launch.ended(status)
        return status

    return system


@wrapping.never_raising
def _prepare(arguments: Any, options: dict[str, Any]) -> Any:
    from airflow_ol_ext.capture.launches import prepare

    notes = journal.watched()
    return notes and prepare(notes, arguments, options)


def _note_end(_: object, process: Any, *__: object, **___: object) -> None:
    if process.returncode is not None and (launch := vars(process).pop(_ATTRIBUTE, None)):
        launch.ended(process.returncode)


def _note_end_in_loop(_: object, transport: Any, exit_code: int) -> None:
    process = transport.get_extra_info("subprocess")
    if process and (launch := vars(process).pop(_ATTRIBUTE, None)):
        launch.ended(exit_code)
