"""One task's events, made by the real listeners as on a worker: each in a fork, masked and turned into JSON."""

import json
import os
import resource
import time
import uuid
from datetime import datetime, timezone

from openlineage.client.serde import Serde
from openlineage.client.transport import Config, Transport

from airflow_ol_ext._environment import AUTO_EXTRACTOR, prepare_home
from tests.support.forks import in_fork

SENT = []


class Encoding(Transport):
    """Does what any transport must, and sends nothing."""

    kind, config_class = "encoding", Config

    def __init__(self, config):
        pass

    def emit(self, event):
        SENT.append({"bytes": len(Serde.to_json(event)), "inputs": len(event.inputs), "outputs": len(event.outputs)})


def configure(home, connections):
    os.environ.update(
        prepare_home(home) | connections,
        AIRFLOW__OPENLINEAGE__TRANSPORT=json.dumps({"type": f"{__name__}.Encoding"}),
        AIRFLOW__OPENLINEAGE__EXTRACTORS=AUTO_EXTRACTOR,
        AIRFLOW__OPENLINEAGE__EXECUTION_TIMEOUT="120",  # A busy machine must not cut the work short.
        AIRFLOW__LOGGING__LOGGING_LEVEL="ERROR",
    )


def load_plugins():
    """As a task's process has before its task begins."""
    from airflow import plugins_manager
    from airflow.providers.openlineage.plugins.listener import get_openlineage_listener

    plugins_manager.get_plugin_info(attrs_to_dump=["source"])
    get_openlineage_listener()


def instance_of(operator):
    from airflow.sdk import DAG
    from airflow.sdk.api.datamodels._generated import DagRun, TIRunContext
    from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance

    now = datetime.now(timezone.utc)
    DAG("benchmark", schedule=None).add_task(operator)
    names = {"dag_id": "benchmark", "run_id": "run"}
    times = dict.fromkeys(("logical_date", "run_after", "start_date", "data_interval_start", "data_interval_end"), now)
    known = {**names, **times, "run_type": "manual", "conf": {}, "clear_number": 0, "consumed_asset_events": []}
    run = DagRun.model_construct(**dict.fromkeys(DagRun.model_fields) | known)
    return RuntimeTaskInstance.model_construct(
        **names,
        id=uuid.uuid4(),
        task_id=operator.task_id,
        task=operator,
        try_number=1,
        map_index=-1,
        start_date=now,
        _ti_context_from_server=TIRunContext.model_construct(dag_run=run, max_tries=0, variables=[], connections=[]),
    )


def run_task(operator, work, *, ours):
    """Call it in a fork. ``work`` is the task's own, and is not timed."""
    from airflow.providers.openlineage.plugins.listener import get_openlineage_listener

    from airflow_ol_ext.extractors._listener import CaptureListener, RoutingListener

    def in_its_fork(make_event, *_, **__):
        forks.append(in_fork(lambda: (make_event(), SENT, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)[1:]))

    listener, task_instance, forks = get_openlineage_listener(), instance_of(operator), []
    listener._execute = in_its_fork  # The provider's own way waits in steps of up to 40 ms.
    if not ours:
        manager = listener.extractor_manager
        manager.extractors = {
            name: each for name, each in manager.extractors.items() if "_ol_ext" not in each.__module__
        }
    routing, started = RoutingListener(), time.perf_counter()
    if ours:
        routing.on_task_instance_running(task_instance)
    listener.on_task_instance_running(None, task_instance)
    if ours:
        CaptureListener(routing).on_task_instance_running()
    until_the_run = time.perf_counter() - started
    work()
    started = time.perf_counter()
    if ours:
        routing.on_task_instance_success(task_instance)
    listener.on_task_instance_success(None, task_instance)
    events = [event for sent, _ in forks for event in sent]
    return {
        "seconds": until_the_run + time.perf_counter() - started,
        "megabytes": max(kilobytes for _, kilobytes in forks) / 1024,
        "events": len(events),
        "last": events[-1],
    }


def side_by_side(measure, cases):
    """Ours and stock take turns, each in a fresh process."""
    pairs = [[in_fork(lambda case=case, ours=ours: measure(case, ours)) for ours in (True, False)] for case in cases]
    return [ours for ours, _ in pairs], [stock for _, stock in pairs]
