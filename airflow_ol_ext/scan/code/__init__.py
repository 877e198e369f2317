"""What a task's own Python and shell code would do to data. It is read, and none of it is run."""

import inspect
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

from airflow_ol_ext.lineage.steps import RunSql, Step, Unseen
from airflow_ol_ext.operators import registry
from airflow_ol_ext.scan.code.interpreter import Interpreter
from airflow_ol_ext.scan.code.libraries import Libraries
from airflow_ol_ext.scan.code.values import closure_of
from airflow_ol_ext.scan.stand_ins import UNKNOWN
from airflow_ol_ext.scan.templates import Instance

_METHODS = ("pre_execute", "execute", "post_execute")
_CALLBACKS = [f"on_{event}_callback" for event in ("execute", "success", "failure", "retry", "skipped")]


def read_task(instance: Instance, render: Callable[[Any], Any], parents_work: Callable[[], list[Step]]) -> list[Step]:
    """``parents_work`` is what the library's operator does, where that is neither a function nor a command."""
    operator, context = instance.operator, instance.context

    def run_parent() -> None:
        if registry.nearest(operator, ("BaseSensorOperator",)) and closure_of(type(operator).poke):
            python.call(python.attribute(operator, "poke"), [context], {})
        elif function := vars(operator).get("python_callable"):
            result = _call_function(python, function, operator, context)
            if registry.nearest(operator, ("BashOperator",)):
                libraries.run_command(render(result), operator.env, operator.cwd)
            elif registry.nearest(operator, ("_SQLDecoratedOperator",)):
                operator.sql = render(result)
            libraries.steps += parents_work() if not registry.nearest(operator, registry.PYTHON) else ()
        elif registry.nearest(operator, ("BashOperator",)):
            libraries.run_command(operator.bash_command, operator.env, operator.cwd)
        else:
            libraries.steps += parents_work()

    libraries = Libraries(operator, context, run_parent)
    python = libraries.python = Interpreter(libraries.call, libraries.unseen, keeps=operator)
    with python.reading():
        for name in _METHODS:
            if closure_of(method := getattr(type(operator), name)):
                python.call(method, [operator, context], {})
            elif name == "execute":
                run_parent()
            if closure_of(given := vars(operator).get(f"_{name}_hook")):
                python.call(given, [context], {})
    instance.senders.update(libraries.senders)
    return [*libraries.steps, *_of_callbacks(instance)]


def _of_callbacks(instance: Instance) -> Iterator[Unseen]:
    """No task's event has what they do, nor what a macro does. A DAG's own callbacks count for its last tasks."""
    operator = instance.operator
    owners = [operator] if operator.downstream_task_ids else [operator, operator.dag]
    templates = " ".join(instance.originals.values())
    macros = [
        (f"macro {name}", each) for name, each in (operator.dag.user_defined_macros or {}).items() if name in templates
    ]
    for name, given in (*((name, getattr(owner, name, None)) for owner, name in product(owners, _CALLBACKS)), *macros):
        for callback in given if isinstance(given, list | tuple) else [given]:
            if not closure_of(callback.func if isinstance(callback, partial) else callback):
                continue
            libraries = Libraries(operator, instance.context, lambda: None)
            python = libraries.python = Interpreter(libraries.call, libraries.unseen, keeps=operator)
            with python.reading():
                python.call(callback, [instance.context] * (name in _CALLBACKS), {}, has_more=name not in _CALLBACKS)
            steps = [each for each in libraries.steps if not isinstance(each, Unseen) or each.connection]
            instance.callbacks.extend([callback] if steps else [])
            for step in steps:
                database = step.connection if isinstance(step, RunSql | Unseen) else None
                yield Unseen(f"its {name} reads or writes data", "code", database)


def _call_function(python: Interpreter, function: Any, operator: Any, context: dict[str, Any]) -> Any:
    """As Airflow does, it gives the function those parts of the context that it asks for."""
    arguments, options = operator.op_args or (), operator.op_kwargs or {}
    if isinstance(arguments, str) or isinstance(options, str):
        return python.call(function, [], {}, has_more=True)
    given = context | {"templates_dict": getattr(operator, "templates_dict", None)}
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        return python.call(function, list(arguments), dict(options)) if function is not UNKNOWN else UNKNOWN
    if not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        given = {name: each for name, each in given.items() if name in parameters}
    taken = list(parameters)[: len(arguments)]
    return python.call(function, list(arguments), {k: v for k, v in given.items() if k not in taken} | dict(options))
