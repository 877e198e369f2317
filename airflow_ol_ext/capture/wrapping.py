"""Wrapping other packages' functions for the length of one task, so that no fault of ours reaches their callers."""

import logging
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial, wraps
from inspect import getattr_static, iscoroutinefunction
from types import CodeType, FunctionType, ModuleType
from typing import Any, ParamSpec, TypeVar

from airflow_ol_ext.capture import callers, journal

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger("airflow_ol_ext")

_INHERITED = object()
_replaced: list[tuple[Any, str, object, object]] = []
"""Each owner and name, with what was there and what we put."""


class UnknownVersionError(Exception):
    pass


def require_version(version: object, lowest: tuple[int, ...], highest_major: int) -> None:
    numbers = tuple(map(int, re.findall(r"\d+", str(version))[:3]))
    if not lowest <= numbers < (highest_major + 1,):
        raise UnknownVersionError(f"its version, {str(version).partition(' ')[0]}, is not known")


def never_raising(function: Callable[P, T]) -> Callable[P, T | None]:
    @wraps(function)
    def guarded(*arguments: P.args, **options: P.kwargs) -> T | None:
        try:
            return function(*arguments, **options)
        except Exception as error:
            note_fault(error)
            return None

    return guarded


def note_fault(error: Exception) -> None:
    """The event then admits that it may lack something. The error's own text may hold a secret."""
    if journal.current:
        journal.current.faults.add(type(error).__name__)
    _log_once(type(error).__name__)


@never_raising
def note_unseen(message: str, cause: Any = "driver", place: object = None) -> None:
    from airflow_ol_ext.lineage.steps import Unseen

    journal.note(Unseen(message, cause, place))


@cache
def _log_once(kind: str) -> None:
    log.warning("airflow-ol-ext could not record a call of this task (%s). The call itself is unharmed", kind)


def replace(owner: Any, name: str, make: Callable[[Any], Any], *, only_there: bool = False) -> None:
    """Put ``make(original)`` in the place of a class's method or a module's function."""
    found = getattr_static(owner, name)
    is_bound_oddly = isinstance(found, classmethod | staticmethod)
    original = found.__func__ if is_bound_oddly else found
    wrapper = wraps(original)(make(original))
    if not isinstance(owner, ModuleType):
        _put(owner, name, type(found)(wrapper) if is_bound_oddly else wrapper)
        return
    _put(owner, name, wrapper)
    # Pickle looks a function up in its home, and a DAG file's `from pandas import read_csv` has run already.
    home = sys.modules.get(getattr(original, "__module__", None) or "")
    for module in () if only_there else filter(None, [home, *callers.team_modules()]):
        for alias in [key for key, value in list(vars(module).items()) if value is original]:
            _put(module, alias, wrapper)


def after(owner: Any, name: str, note: Callable[..., object], *, only_there: bool = False) -> None:
    """Have ``note(result, *arguments, **options)`` called after each call that succeeds while a task is watched."""
    replace(owner, name, partial(reporting_to, note, None), only_there=only_there)


def reporting_to(note: Callable[..., object], failed: Callable[..., object] | None, original: Any) -> Any:
    """A wrapper that tells ``note`` of each result, or ``failed`` of each error, with the call's arguments."""

    def tell(listener: Any, outcome: object, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
        try:
            if listener and journal.current:
                listener(outcome, *arguments, **options)
        except Exception as error:
            note_fault(error)

    def call(*arguments: Any, **options: Any) -> Any:
        try:
            result = original(*arguments, **options)
        except Exception as error:
            tell(failed, error, arguments, options)
            raise
        tell(note, result, arguments, options)
        return result

    async def call_and_wait(*arguments: Any, **options: Any) -> Any:
        try:
            result = await original(*arguments, **options)
        except Exception as error:
            tell(failed, error, arguments, options)
            raise
        tell(note, result, arguments, options)
        return result

    return call_and_wait if iscoroutinefunction(original) else call


def replace_body(function: FunctionType, make: Callable[[Any], Any]) -> None:
    """Have a plain function itself run ``make(original)``, for references that were taken before the task began.

    A DAG file's ``partial(pd.read_csv, sep=";")`` is then watched, and can still be pickled. The two frames that this
    adds count as the library's, so that its warnings still point at the line that called it.
    """
    code = function.__code__
    original = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, function.__closure__)
    original.__kwdefaults__, original.__qualname__ = function.__kwdefaults__, function.__qualname__
    original.__annotations__, original.__dict__ = function.__annotations__, dict(vars(function))
    file, wrapper = f"{code.co_filename} (airflow-ol-ext)", make(original)
    wrapper.__code__ = wrapper.__code__.replace(co_filename=file)
    if "__wrapped__" not in vars(function):
        _put(function, "__wrapped__", original)
    _put(function, "__kwdefaults__", {**(function.__kwdefaults__ or {}), "_ol_ext_call": wrapper})
    _put(function, "__code__", _passing_on(len(code.co_freevars)).replace(co_filename=file, co_name=code.co_name))


@cache
def _passing_on(free: int) -> CodeType:
    """A function takes only code with as many free variables as it has."""
    names = "".join(f"_{number}, " for number in range(free))
    body = f"lambda *arguments, _ol_ext_call, **options: _ol_ext_call(*arguments, **options) if 1 else ({names})"
    code: CodeType = eval(f"lambda {names}: {body}")(*range(free)).__code__
    return code


def _own(owner: Any, name: str) -> object:
    return getattr(owner, name) if name in ("__code__", "__kwdefaults__") else vars(owner).get(name, _INHERITED)


def _put(owner: Any, name: str, value: object) -> None:
    before = _own(owner, name)
    setattr(owner, name, value)
    _replaced.append((owner, name, before, value))


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """A driver whose statements are seen, and not its commits, would be worse than one that is left alone."""
    kept = len(_replaced)
    try:
        yield
    except BaseException:
        _restore_from(kept)
        raise


def restore() -> None:
    _restore_from(0)
    _finder.waiting.clear()
    if _finder in sys.meta_path:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not _finder]  # Another thread may be in it.


def _restore_from(kept: int) -> None:
    """Ours stays where another wrapper has come on top. It then only passes calls on."""
    while len(_replaced) > kept:
        owner, name, before, ours = _replaced.pop()
        if _own(owner, name) is ours:
            delattr(owner, name) if before is _INHERITED else setattr(owner, name, before)


def when_imported(name: str, take: Callable[[ModuleType], None]) -> None:
    """Now, or as soon as the task has imported it."""
    if module := sys.modules.get(name):
        take(module)
        return
    _finder.waiting.setdefault(name, []).append(take)
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)


class _Finder:
    def __init__(self) -> None:
        self.waiting: dict[str, list[Callable[[ModuleType], None]]] = {}
        self._asking: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.waiting or name in self._asking:  # Another finder like this one asks all the others too.
            return None
        self._asking.add(name)
        try:
            finders = [each.find_spec for each in sys.meta_path if hasattr(each, "find_spec")]
            spec: Any = next(filter(None, (find(name, path, target) for find in finders)), None)
        finally:
            self._asking.discard(name)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader)
        return spec


class _Loader:
    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def exec_module(self, module: Any) -> None:
        name = module.__spec__.name
        if module.__spec__.loader is self:
            module.__spec__.loader = module.__loader__ = self._real
        self._real.exec_module(module)
        for take in _finder.waiting.pop(name, ()):
            never_raising(take)(sys.modules.get(name, module))


_finder = _Finder()
