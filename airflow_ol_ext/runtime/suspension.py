"""A task that defers, or is rescheduled, ends its process with no event. What it did there goes out as RUNNING.

An XCom could not carry it: Airflow clears those before each poke.
"""

from datetime import datetime, timezone
from typing import Any

from openlineage.client.event_v2 import Job, Run, RunEvent, RunState
from openlineage.client.facet_v2 import job_type_job

from airflow_ol_ext._producer import PRODUCER
from airflow_ol_ext._time_limit import within
from airflow_ol_ext.compat import provider
from airflow_ol_ext.runtime.entry import exit_of
from airflow_ol_ext.runtime.extraction import extract_so_far


def send_what_ran(task_instance: Any, operator: Any) -> None:
    lineage = extract_so_far(operator, exit_of(operator))
    if lineage is None:
        return
    namespace, name, run_id = provider.identity_of(task_instance)
    kind = job_type_job.JobTypeJobFacet(processingType="BATCH", integration="AIRFLOW", jobType="TASK")
    event = RunEvent(
        eventType=RunState.RUNNING,
        eventTime=datetime.now(timezone.utc).isoformat(),
        run=Run(runId=run_id, facets=lineage.run_facets),
        job=Job(namespace=namespace, name=name, facets=lineage.job_facets | {"jobType": kind}),
        inputs=lineage.inputs,
        outputs=lineage.outputs,
        producer=PRODUCER,
    )
    within(provider.execution_timeout(), lambda: provider.listener().adapter.emit(event))
