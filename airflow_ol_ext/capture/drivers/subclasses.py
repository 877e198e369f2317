"""For drivers written in C, whose methods cannot be replaced. A proxy would fail their own checks of type."""

from functools import cache
from typing import Any


@cache
def recording(wanted: Any, base: type, recorder: type) -> Any:
    """A subclass of ``wanted`` under its name. The recorder comes just before ``base``, so it sees what is really sent.

    A factory that is no class is handed back as it is.
    """
    if not (isinstance(wanted, type) and issubclass(wanted, base)) or issubclass(wanted, recorder):
        return wanted
    names = {"__module__": wanted.__module__, "__qualname__": wanted.__qualname__, "__doc__": wanted.__doc__}
    bases = (recorder,) if wanted is base else (wanted, recorder)
    make: Any = type(wanted)
    return make(wanted.__name__, bases, {**names, "__slots__": ()})
