"""What Bash, Docker and Kubernetes tasks hand on. Docker's client is a stand-in, and no pod is sent anywhere."""

import json
from contextlib import contextmanager
from unittest.mock import MagicMock

import pytest

from airflow_ol_ext.capture.parent_run import hand_over
from tests.capture.running import watching
from tests.support.needs import need_module

PARENT = "OPENLINEAGE_PARENT_ID"


@contextmanager
def handing_over(task, namespace="prod"):
    with watching(task):
        hand_over(task, lambda: ((namespace, "dag.task", "1"), (namespace, "dag", "2")))
        yield


def bash_environment(namespace="prod", **options):
    from airflow.providers.standard.operators.bash import BashOperator

    task = BashOperator(**{"task_id": "task", "bash_command": "true"} | options)
    with handing_over(task, namespace):
        environment = task.get_env({})
    assert "OPENLINEAGE__PARENT_RUN_ID" not in task.get_env({})
    return {name: value for name, value in environment.items() if not name.startswith("AIRFLOW_CTX")}


def test_bash_inherits_nothing_else():
    assert bash_environment(env={"A": "b"}) == {
        "A": "b",
        PARENT: "prod/dag.task/1",
        "OPENLINEAGE_ROOT_PARENT_ID": "prod/dag/2",
        "OPENLINEAGE__PARENT_JOB_NAMESPACE": "prod",
        "OPENLINEAGE__PARENT_JOB_NAME": "dag.task",
        "OPENLINEAGE__PARENT_RUN_ID": "1",
        "OPENLINEAGE__ROOT_PARENT_JOB_NAMESPACE": "prod",
        "OPENLINEAGE__ROOT_PARENT_JOB_NAME": "dag",
        "OPENLINEAGE__ROOT_PARENT_RUN_ID": "2",
    }


def test_a_users_own_parent_is_left_alone(monkeypatch):
    assert bash_environment(env={PARENT: "mine"}) == {PARENT: "mine"}
    assert bash_environment(env={}, bash_command="spark-submit --conf spark.openlineage.parentRunId=1") == {}
    monkeypatch.setenv("OPENLINEAGE_CONTEXT", "{}")
    assert PARENT not in bash_environment()


def test_a_namespace_with_a_slash_goes_as_json():
    environment = bash_environment("airflow://prod")
    assert PARENT not in environment
    parent = json.loads(environment["OPENLINEAGE_CONTEXT"])["parent"]
    assert (parent["job"]["namespace"], parent["root"]["run"]) == ("airflow://prod", {"runId": "2"})


@pytest.mark.server
@pytest.mark.parametrize(("env_file", "expected"), [("A=b", "prod/dag.task/1"), (f"{PARENT}=mine", "mine")])
def test_docker(env_file, expected, monkeypatch):
    docker = need_module("docker")
    operator = need_module("airflow.providers.docker.operators.docker").DockerOperator
    task = operator(task_id="task", image="job", env_file=env_file, mount_tmp_dir=False)
    client = MagicMock(**{"wait.return_value": {"StatusCode": 0}})
    client.create_container = lambda **options: docker.APIClient.create_container(client, **options)
    monkeypatch.setattr(docker.APIClient, "create_container", create := MagicMock(return_value={"Id": "1"}))
    task.hook = MagicMock(api_client=client)
    with handing_over(task):
        task._run_image()
    assert (create.call_args.kwargs["environment"][PARENT], task.environment) == (expected, {})


@pytest.mark.server
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"env_vars": {"A": "b"}}, ["prod/dag.task/1"]),
        ({"env_vars": {PARENT: "mine"}}, ["mine"]),
        ({"configmaps": ["settings"]}, []),
    ],
)
def test_kubernetes(options, expected):
    operator = need_module("airflow.providers.cncf.kubernetes.operators.pod").KubernetesPodOperator
    task = operator(task_id="task", image="job", namespace="jobs", **options)
    task.hook = MagicMock(is_in_cluster=False)
    with handing_over(task):
        [container] = task.build_pod_request_obj().spec.containers
    assert [each.value for each in container.env or () if each.name == PARENT] == expected
    assert len(task.env_vars) == len(options.get("env_vars", ()))
