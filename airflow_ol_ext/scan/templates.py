"""A task's instances with their templates rendered. One text that cannot be rendered costs only itself."""

import copy
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial, wraps
from inspect import isfunction
from typing import Any, NamedTuple

import pendulum
from jinja2 import TemplateError, TemplateNotFound, Undefined

from airflow_ol_ext.compat import dag_reading
from airflow_ol_ext.compat.connections import connection_for
from airflow_ol_ext.compat.moved import moved_to_sdk
from airflow_ol_ext.compat.running_task import is_airflow_3
from airflow_ol_ext.lineage.steps import explain
from airflow_ol_ext.scan import stand_ins
from airflow_ol_ext.scan.dated_branches import DatedBranches
from airflow_ol_ext.scan.stand_ins import UNKNOWN, Unknown, is_marked

_OF_THE_RUN = """
    run_id map_index try_number task_instance_key_str inlet_events outlet_events triggering_asset_events reason
    triggering_dataset_events prev_data_interval_start_success prev_data_interval_end_success prev_start_date_success
    prev_end_date_success prev_execution_date_success prev_execution_date prev_ds prev_ds_nodash partition_key exception
""".split()  # noqa: SIM905
_NEVER_THE_SAME = frozenset({"now", "utcnow", "today", "time_ns", "uuid1", "uuid4", "random"})


class Facts:
    """An object of the run, of which only some attributes are known."""

    def __init__(self, name: str, /, **known: object) -> None:
        vars(self).update(known, _name=name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("unsafe_callable", "alters_data", "jinja_pass_arg"):
            raise AttributeError(name)
        return Unknown("an XCom" if name == "xcom_pull" else f"{self._name}.{name}")


class Lookup:
    """``var.value``, ``conn`` or ``dag_run.conf``. A default counts, as it is what a scheduled run gets."""

    def __init__(self, find: Callable[..., object]) -> None:
        self._find = find

    def get(self, key: str, *default: object, **named: object) -> object:
        return self._find(key, *default, *named.values())

    def __getitem__(self, key: str) -> object:
        return self._find(key)

    def __contains__(self, key: str) -> bool:
        stand_ins.decisions.append("dag_run.conf")
        return False


class Instance(NamedTuple):
    operator: Any
    context: dict[str, Any]
    faults: list[str]
    """Why some text is unknown as a whole."""
    decisions: list[str]
    """The unknown values by which a template chose its text."""
    originals: dict[str, str]
    """Each rendered text's template."""
    senders: dict[str, tuple[str, int]]
    """For each text that its code sends, the file and line of the call."""
    callbacks: list[Any]
    """Those that touch data."""


class Renderer:
    """For one DAG."""

    def __init__(self, dag: Any, logical_date: datetime) -> None:
        self._dag = dag
        self._failed_calls: list[str] = []
        self._times = _times(dag, pendulum.instance(logical_date).in_timezone("UTC"))
        self._environment = environment = dag.get_template_env()
        environment.filters = {name: _keeping_marks(each) for name, each in environment.filters.items()}
        environment.tests = {name: _deciding(each) for name, each in environment.tests.items()}
        self._branches = DatedBranches(environment)
        environment.getattr = partial(self._call, environment.getattr)
        if call := getattr(environment, "call", None):
            environment.call = _keeping_marks(partial(self._call, call))
        else:  # One that renders native objects calls its macros directly.
            macros = {name: each for name, each in (dag.user_defined_macros or {}).items() if isfunction(each)}
            for name, macro in macros.items():
                environment.globals[name] = _keeping_marks(wraps(macro)(partial(self._call, macro)))

    def _call(self, call: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        """A macro or a property that fails, as one that asks the metadata database does, costs only its own value."""
        if any(getattr(each, "__name__", "") in _NEVER_THE_SAME for each in arguments[:2] if callable(each)):
            return Unknown("the clock, or chance")
        try:
            return call(*arguments, **options)
        except (TemplateError, RecursionError):
            raise
        except Exception as error:
            self._failed_calls.append(f"a macro failed with {type(error).__name__}")
            return Unknown("a macro that failed")

    def instances(self, task: Any) -> Iterator[Instance]:
        expansions = (each for _ in self._branches.each_way() for each in dag_reading.expansions(task, UNKNOWN))
        for operator, arguments in expansions:
            decisions = ["the date, in too many ways"] * self._branches.has_more
            instance = Instance(operator, self._context(operator), [], decisions, {}, {}, [])
            for name, value in list(vars(operator).items()):
                if dag_reading.is_xcom(value):
                    vars(operator)[name] = UNKNOWN
            self._render_fields(operator, partial(self.rendered, instance, arguments))
            yield instance

    def rendered(self, instance: Instance, arguments: dict[Any, object], value: Any) -> Any:
        render = partial(self.rendered, instance, arguments)
        if isinstance(value, str):
            return value if isinstance(value, Unknown) else self._text(instance, value)
        if type(value) in (list, tuple, set):
            return type(value)(map(render, value))
        if isinstance(value, dict):
            return {key: render(item) for key, item in value.items()}
        if dag_reading.is_xcom(value):
            return Unknown("an XCom")
        if key := dag_reading.group_argument(value):
            return arguments.get(key, UNKNOWN)
        if type(value).__name__ in ("DagParam", "LiteralValue"):
            return value.resolve(instance.context)
        if getattr(type(value), "template_fields", None):
            self._render_fields(value := copy.copy(value), render)
        return value

    def _render_fields(self, owner: Any, render: Callable[[Any], Any]) -> None:
        for name in owner.template_fields:
            value = getattr(owner, name, None)
            # A function that gives a field's value is the team's code, which a scan does not run.
            is_computed = callable(value) and not isinstance(value, Unknown | type)
            if (new := UNKNOWN if is_computed else render(value)) is not value:
                object.__setattr__(owner, name, new)

    def _text(self, instance: Instance, text: str) -> Any:
        operator = instance.operator
        if "{" not in text and not text.endswith(tuple(operator.template_ext)):
            return text
        stand_ins.decisions.clear()
        self._failed_calls = instance.faults
        try:
            rendered = operator.render_template(text, instance.context, self._environment)
        except Exception as error:
            instance.faults.append(
                f"there is no template {error.name}" if isinstance(error, TemplateNotFound) else explain(error)
            )
            return UNKNOWN
        instance.decisions.extend(stand_ins.decisions)
        if isinstance(rendered, str) and "{" in text:
            instance.originals[rendered] = text
        return UNKNOWN if isinstance(rendered, Undefined) else rendered

    def _context(self, operator: Any) -> dict[str, Any]:
        dag, times = self._dag, self._times
        conf = Lookup(lambda key, *default: default[0] if default else Unknown("dag_run.conf", is_likely=False))
        dag_run = Facts("dag_run", dag_id=dag.dag_id, conf=conf, **times)
        task_instance = Facts("ti", dag_id=dag.dag_id, task_id=operator.task_id, task=operator, dag_run=dag_run)
        params = {**dag.params.dump(), **operator.params.dump()} if dag.params or operator.params else {}
        return {
            **{name: Unknown(name) for name in _OF_THE_RUN},
            **times,
            "dag": dag,
            "task": operator,
            "dag_run": dag_run,
            "ti": task_instance,
            "task_instance": task_instance,
            "params": {
                name: Unknown(f"params.{name}", is_likely=False) if each is None else each
                for name, each in params.items()
            },
            "var": {"value": Lookup(_variable), "json": Lookup(partial(_variable, deserialize_json=True))},
            "conn": Lookup(_connection),
            "macros": dag_reading.macros(),
            "conf": moved_to_sdk("configuration", "conf"),
            "inlets": operator.inlets,
            "outlets": operator.outlets,
            "test_mode": False,
        }


def _times(dag: Any, time: Any) -> dict[str, Any]:
    end = dag_reading.interval_from(dag, time) or Unknown("the end of the data interval")
    found = {"logical_date": time, "data_interval_start": time, "data_interval_end": end, "ts": time.isoformat()}
    found |= {"ts_nodash": time.strftime("%Y%m%dT%H%M%S"), "ts_nodash_with_tz": time.strftime("%Y%m%dT%H%M%S%z")}
    days = {"": time}
    if not is_airflow_3():
        found |= {"execution_date": time, "next_execution_date": end}
        days |= {"yesterday_": time.subtract(days=1), "tomorrow_": time.add(days=1), "next_": end}
    for prefix, day in days.items():
        found |= {f"{prefix}ds": f"{day:%Y-%m-%d}", f"{prefix}ds_nodash": f"{day:%Y%m%d}"}
    return found


def _variable(key: str, *default: object, deserialize_json: bool = False) -> object:
    return dag_reading.variable(key, deserialize_json=deserialize_json, **dict(zip(["default"], default, strict=False)))


def _connection(conn_id: str, *_: object) -> object:
    return connection_for(conn_id) if dag_reading.has_connection(conn_id) else Unknown(f"the connection {conn_id}")


def _keeping_marks(function: Callable[..., Any]) -> Callable[..., Any]:
    """What a filter or a macro makes of a stand-in is unknown too, be it a length, a hash or a date."""

    @wraps(function)
    def keeping(*arguments: Any, **options: Any) -> Any:
        if not any(isinstance(each, str) and is_marked(each) for each in (*arguments, *options.values())):
            return function(*arguments, **options)
        try:
            result = UNKNOWN if arguments and isinstance(arguments[0], Unknown) else function(*arguments, **options)
        except Exception:
            return UNKNOWN
        return result if is_marked(result) else UNKNOWN

    return keeping


def _deciding(test: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(test)
    def deciding(*arguments: Any, **options: Any) -> Any:
        stand_ins.decisions.extend(vars(each)["_what"] for each in arguments if isinstance(each, Unknown))
        return test(*arguments, **options)

    return deciding
