"""Python's garbage collector."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

# Python 3.12 counts a few hundred of its immortal objects as frozen.
_PYTHONS_OWN_FROZEN = 1000

_task_process: int | None = None


def pause_collector_in_fork() -> None:
    """The provider's fork ends with its event, and each collection there would walk, and so copy, all of Airflow."""
    if _task_process not in (None, os.getpid()):
        gc.disable()


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many objects and no garbage: each collection that it set off would walk the heap in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def import_for_forks(*modules: str) -> None:
    """Call it before the task runs. The modules' objects count as old: as young ones, each fork would copy them."""
    global _task_process
    _task_process = os.getpid()
    if missing := [module for module in modules if module not in sys.modules]:
        with collector_paused():
            for module in missing:
                import_module(module)
            # Airflow's executors freeze the heap for their workers, and it must stay so.
            was_frozen = gc.get_freeze_count() > _PYTHONS_OWN_FROZEN
            gc.freeze()
            if not was_frozen:
                gc.unfreeze()
