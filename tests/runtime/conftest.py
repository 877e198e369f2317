import json

import pytest
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import Job, Run, RunEvent, RunState
from openlineage.client.facet_v2 import job_type_job
from openlineage.client.serde import Serde

from airflow_ol_ext.compat import masking, provider
from airflow_ol_ext.events import new_event_time, new_run_id
from airflow_ol_ext.runtime import entry
from airflow_ol_ext.transports import AccumulatingTransport
from tests.support.shop import configure, shop, sql_task  # noqa: F401


@pytest.fixture
def send(monkeypatch):
    adapter, transport = provider.listener().adapter, AccumulatingTransport(validate=False)
    monkeypatch.setattr(adapter, "_client", OpenLineageClient(transport=transport))
    entry.send_through_exit(sql_task("SELECT 1"))

    def sent(lineage, job_type="TASK", **run_facets):
        kind = {"jobType": job_type_job.JobTypeJobFacet("BATCH", "AIRFLOW", job_type)}
        run, job = Run(new_run_id(), lineage.run_facets | run_facets), Job("prod", "a.b", lineage.job_facets | kind)
        datasets = {"inputs": lineage.inputs, "outputs": lineage.outputs}
        adapter.emit(RunEvent(eventType=RunState.START, eventTime=new_event_time(), run=run, job=job, **datasets))
        return json.loads(Serde.to_json(transport.events.pop()))

    yield sent
    entry.send_through_exit(None)


@pytest.fixture
def mask(monkeypatch):
    return lambda *values: monkeypatch.setattr(masking, "masked_values", lambda: set(values))
