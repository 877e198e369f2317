"""The programs that a task starts through ``subprocess``, ``asyncio``, ``os.system`` and ``os.spawn*``."""

import os
from functools import partial
from types import ModuleType
from typing import Any

from airflow_ol_ext.capture import callers, journal, wrapping

_ATTRIBUTE = "_ol_ext_launch"


def wrap(module: ModuleType) -> None:
    if module.__name__ == "asyncio.base_subprocess":  # Its event loop reaps the child, and not Popen.
        wrapping.after(module.BaseSubprocessTransport, "_process_exited", _note_end_in_loop)
        return
    wrapping.replace(module.Popen, "__init__", _starting)
    wrapping.replace(module.Popen, "communicate", _communicating)
    wrapping.after(module.Popen, "wait", _note_end)
    wrapping.after(module.Popen, "poll", _note_end)
    wrapping.replace(os, "system", partial(_running, _prepare_system))
    for name in vars(os).keys() & {"spawnv", "spawnve", "spawnvp", "spawnvpe"}:  # The spawnl forms call these.
        wrapping.replace(os, name, partial(_running, _prepare_spawn))
    for name in vars(os).keys() & {"posix_spawn", "posix_spawnp"}:
        wrapping.replace(os, name, partial(_running, _prepare_posix_spawn))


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


def _running(prepare: Any, original: Any) -> Any:
    """``prepare`` gives the launch, and whether the call waits for its exit code."""

    def run(*arguments: Any, **options: Any) -> Any:
        launch, waits = (journal.current and wrapping.never_raising(prepare)(*arguments, **options)) or (None, False)
        if launch:
            launch.started()
        status = original(*arguments, **options)
        if launch and waits:
            launch.ended(status)
        return status

    return run


def _prepare_system(command: Any) -> tuple[Any, bool]:
    return _prepare([command], {"shell": True}), True


def _prepare_spawn(mode: int, file: Any, args: Any, env: Any = None) -> tuple[Any, bool]:
    return _prepare([args], {"executable": file, "env": env}), mode == os.P_WAIT


def _prepare_posix_spawn(file: Any, args: Any, env: Any, **_: object) -> tuple[Any, bool]:
    is_for_popen = any(callers.module_of(frame) == "subprocess" for frame in callers.frames())
    return None if is_for_popen else _prepare([args], {"executable": file, "env": env}), False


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
