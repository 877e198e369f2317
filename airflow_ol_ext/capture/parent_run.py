"""Hands a task's run to the program or container that it starts, so that their events name it as their parent."""

import json
import os
import re
from collections.abc import Callable, Iterable
from copy import copy
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any, TypeAlias

from airflow_ol_ext.capture import journal, wrapping

Run: TypeAlias = tuple[str, str, str]
"""A job's namespace and name, and its run's id."""
Variables: TypeAlias = Callable[[Iterable[object]], dict[str, str]]

_SET_BY_USER = re.compile(r"(?i)OPENLINEAGE(?:_CONTEXT|_{1,2}(?:ROOT_)?PARENT_|\.(?:context|parent|rootParent))")


def hand_over(operator: Any, runs: Callable[[], tuple[Run, Run]]) -> None:
    """``runs`` gives the task's and the root's. No field of the operator changes."""
    owners = {each.__name__: each for each in type(operator).__mro__ if each.__module__.startswith("airflow.")}
    variables = partial(_variables, runs)
    if "BashOperator" in owners:
        wrapping.replace(owners["BashOperator"], "get_env", _changing_result(partial(_for_bash, variables)))
    elif "KubernetesPodOperator" in owners:
        change = _changing_result(partial(_for_pod, variables))
        wrapping.replace(owners["KubernetesPodOperator"], "build_pod_request_obj", change)
    elif "DockerOperator" in owners:
        wrapping.when_imported("docker", partial(_wrap_docker, variables))


def _variables(runs: Callable[[], tuple[Run, Run]], users: Iterable[object]) -> dict[str, str]:
    """Nothing, if any of the user's own names or commands is about a parent: half of each would name no run."""
    if any(_SET_BY_USER.search(str(each)) for each in users):
        return {}
    parent, root = runs()
    variables = {}
    for prefix, run in (("PARENT", parent), ("ROOT_PARENT", root)):
        variables[f"OPENLINEAGE_{prefix}_ID"] = "/".join(run)
        names = (f"OPENLINEAGE__{prefix}_{part}" for part in ("JOB_NAMESPACE", "JOB_NAME", "RUN_ID"))
        variables |= dict(zip(names, run, strict=True))
    if "/" in "".join((*parent, *root)):
        # dbt splits the older variables at each slash. The newer one would beat those that a script sets itself.
        del variables["OPENLINEAGE_PARENT_ID"], variables["OPENLINEAGE_ROOT_PARENT_ID"]
        variables["OPENLINEAGE_CONTEXT"] = json.dumps({"parent": _as_json(parent) | {"root": _as_json(root)}})
    return variables


def _as_json(run: Run) -> dict[str, Any]:
    return {"run": {"runId": run[2]}, "job": {"namespace": run[0], "name": run[1]}}


def _changing_result(change: Callable[[Any, Any], Any]) -> Callable[[Any], Any]:
    def make(original: Any) -> Any:
        def call(self: Any, *arguments: Any, **options: Any) -> Any:
            result = original(self, *arguments, **options)
            return (journal.current and wrapping.never_raising(change)(self, result)) or result

        return call

    return make


def _for_bash(variables: Variables, operator: Any, environment: dict[str, str]) -> dict[str, str]:
    return {**environment, **variables([*environment, *os.environ, operator.bash_command])}


def _for_pod(variables: Variables, operator: Any, pod: Any) -> Any:
    container = copy(pod.spec.containers[0])
    if container.env_from:  # What it brings cannot be seen, and ours would beat it.
        return pod
    own = list(container.env or ())
    names = [each["name"] if isinstance(each, dict) else each.name for each in own]
    added = variables([*names, container.command, container.args])
    variable = import_module("kubernetes.client").V1EnvVar
    container.env = [*own, *(variable(name=name, value=value) for name, value in added.items())]
    pod.spec.containers = [container, *pod.spec.containers[1:]]
    return pod


def _wrap_docker(variables: Variables, docker: ModuleType) -> None:
    @wrapping.never_raising
    def with_parent(options: dict[str, Any]) -> dict[str, Any]:
        own = options.get("environment")
        if not isinstance(own, dict):
            return options
        return options | {"environment": own | variables([*own, options.get("command"), options.get("entrypoint")])}

    def make(original: Any) -> Any:
        def create_container(*arguments: Any, **options: Any) -> Any:
            return original(*arguments, **((journal.current and with_parent(options)) or options))

        return create_container

    wrapping.replace(docker.APIClient, "create_container", make)
