"""The paths in ``[openlineage] extractors``. The provider skips a bad one with one line of log, or with none."""

import inspect
import re
import sys
from collections import defaultdict
from collections.abc import Generator
from contextlib import suppress
from difflib import get_close_matches
from importlib import import_module
from typing import Any

from airflow.providers.openlineage import conf

from airflow_ol_ext.compat import provider
from airflow_ol_ext.doctor.findings import Attempt, Finding, Report, Reports, fault, ok, told, warning

AUTO = "airflow_ol_ext.extractors.AutoExtractor"
BREAK_THE_CYCLE = "Import operators and DAG modules inside the extractor's methods, and name operators by text."
_ENDS_ALL = "That stops the OpenLineage plugin from loading, so no task sends any event."
_PATH = re.compile(r"\w+(\.\w+)+")

_NEEDED = {"OpenLineageProviderPlugin": "airflow.providers.openlineage", "airflow_ol_ext": "airflow_ol_ext"}


def check_extractors() -> Reports:
    paths = sorted(conf.custom_extractors())
    claims: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        for operator in (yield from _check(path)):
            claims[operator].append(path)
    yield from _rivals(claims)
    if not any("airflow_ol_ext." in path for path in paths):
        cause = "[openlineage] extractors lists none of airflow-ol-ext's, so only mixins and your own add lineage."
        yield warning("not-listed", cause, f"Add {AUTO} to it.")


def is_circular(message: str) -> bool:
    return "circular import" in message or "partially initialized" in message


def _check(path: str) -> Generator[Report, None, list[str]]:
    """Returns the operators that a team's sound extractor claims. Ours give way to those, and agree with each other."""
    if not _PATH.fullmatch(path):
        yield _malformed(path)
        return []
    yield Attempt("extractor-import", f"Importing {path}", "Move what its module does on import into a function.")
    try:
        extractor = _import(path)
    except (Exception, SystemExit) as error:
        yield _import_fault(path, error)
        return []
    if mistake := _mistake(extractor):
        yield fault("not-an-extractor", f"{path} {mistake[0]}", mistake[1])
        return []
    if extractor.__module__.startswith("airflow_ol_ext."):
        yield ok("extractors", path)
        return []
    operators = sorted(set(extractor.get_operator_classnames()))
    yield ok("extractors", f"{path}, for {', '.join(operators)}")
    return operators


def _malformed(entry: str) -> Finding:
    paths = [found[0] for found in _PATH.finditer(entry)]
    if len(paths) > 1:
        joint = "commas" if "," in entry else "spaces or line breaks"
        cause = f"The extractors are joined by {joint}, so the provider takes them for one path and loads none."
        return fault("extractor-separator", cause, f"Join them with semicolons: {';'.join(paths)}")
    fix = f"Write it as {paths[0] if paths else 'package.module.Class'}, with nothing around it."
    return fault("extractor-import", f"{entry} is not a dotted path to a class.", fix)


def _import(path: str) -> Any:
    module_name, _, name = path.rpartition(".")
    module = import_module(module_name)
    try:
        return getattr(module, name)
    except AttributeError:
        close = get_close_matches(name, [*dir(module), *getattr(module, "__all__", ())], 1)
        raise ImportError(f"{module_name} has no {name}" + (f"; did you mean {close[0]}?" if close else "")) from None


def _import_fault(path: str, error: BaseException) -> Finding:
    cause = f"{path} cannot be imported: {told(error)}"
    if not isinstance(error, ImportError):
        cause += f". {_ENDS_ALL}"
    if is_circular(str(error)):
        return fault("circular-import", cause, BREAK_THE_CYCLE)
    if isinstance(error, ModuleNotFoundError) and path.startswith(f"{error.name}."):
        fix = "Check the spelling. Install the module, or put it in the plugins folder or on PYTHONPATH."
        return fault("extractor-import", cause, f"{fix} The DAGs folder will not do: extractors load before any DAG.")
    return fault("extractor-import", cause, "Correct the path, or the error in its module.")


def _mistake(extractor: Any) -> tuple[str, str] | None:
    """What is wrong with it, and the fix."""
    if not isinstance(extractor, type) or not hasattr(extractor, "get_operator_classnames"):
        fix = "List a subclass of LineageExtractor or BaseExtractor. An operator with a mixin needs no entry."
        return f"is not an extractor. {_ENDS_ALL}", fix
    name_them = "Name the operators' classes in `operators`, or in a list from the classmethod get_operator_classnames."
    try:
        given = extractor.get_operator_classnames()
        names = list(given)
    except Exception as error:
        return f"does not say which operators it is for: {told(error)}. {_ENDS_ALL}", name_them
    if isinstance(given, str) or not names:
        return "gives no list of operators, so it matches no task.", name_them
    if odd := [name for name in names if not (isinstance(name, str) and name.isidentifier())]:
        return f"is for {odd[0]!r}, which matches no task.", "Give the class's bare name as text, without its module."
    if inspect.isabstract(extractor):
        missing = ", ".join(sorted(vars(extractor)["__abstractmethods__"]))
        return "is abstract, so its tasks send no event.", f"Implement {missing}."
    return None


def _rivals(claims: dict[str, list[str]]) -> Reports:
    for operator, paths in claims.items():
        if len({_import(path) for path in paths}) > 1:
            cause = f"{' and '.join(paths)} are for one class, {operator}, and only one of them is used."
            yield fault("duplicate-extractor", cause, "Keep one, or merge them.")


def check_plugins(loaded: set[str], errors: dict[str, str]) -> Reports:
    """What came of loading the plugins. An extractor that imports alone may still fail in the middle of that."""
    missing = [name for name in _NEEDED if name not in loaded]
    for name in missing:
        cause = next((text for source, text in errors.items() if _NEEDED[name] in source), "Airflow does not list it")
        if is_circular(cause):
            yield fault("circular-import", f"The plugin {name} does not load: {cause}", BREAK_THE_CYCLE)
        else:
            fix = "Correct any other fault first. If there is none, install the package again."
            yield fault("plugins", f"The plugin {name} does not load: {cause}", fix)
    if not missing and provider.is_enabled():
        yield from list(_skipped_extractors()) or [ok("plugins", "Both plugins load.")]


def _skipped_extractors() -> Reports:
    registered = provider.extractor_manager().extractors
    imported_by_plugins = set(sys.modules)  # A module whose import failed is not among them.
    with suppress(Exception):  # An extractor that is simply broken has a finding of its own.
        for extractor in provider.listed_extractors():
            is_registered = all(name in registered for name in extractor.get_operator_classnames())
            if not is_registered or extractor.__module__ not in imported_by_plugins:
                cause = (
                    f"{extractor.__module__}.{extractor.__name__} imports alone, but not while Airflow loads its "
                    "plugins, so the provider skips it. It imports something that is only half loaded by then."
                )
                yield fault("circular-import", cause, BREAK_THE_CYCLE)
