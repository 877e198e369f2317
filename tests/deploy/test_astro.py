"""The Astro project of the manual, on a real Airflow that is set up as Astro sets up a Deployment."""

import re
from types import SimpleNamespace

import pytest

from devstack.running import running_stack
from devstack.settings import settings_for_tests
from tests.support.backend import running_backend
from tests.support.dags import ROOT, run_dags
from tests.support.demo import edges_of
from tests.support.stack.event_files import saving_backend

PROJECT = ROOT / "docs/start/astro"
IMAGE_SETTINGS = dict(re.findall(r'^ENV (\w+)="(.*)"$', (PROJECT / "Dockerfile").read_text(), re.MULTILINE))
SECOND_BACKEND = dict(re.findall(r"^(OPENLINEAGE__\w+)=(.*)$", PROJECT.with_suffix(".md").read_text(), re.MULTILINE))


def deployment(astro):
    """Astro's own delivery, and the project on the path as it is in the image."""
    delivery = {"OPENLINEAGE__TRANSPORT__TYPE": "composite", "OPENLINEAGE_URL": astro.url, "OPENLINEAGE_API_KEY": "key"}
    return delivery | IMAGE_SETTINGS | {"PYTHONPATH": str(PROJECT)}


@pytest.fixture(scope="module")
def received(tmp_path_factory):
    home = tmp_path_factory.mktemp("astro")
    with saving_backend(home / "events.jsonl") as astro, running_backend() as catalog:
        second = SECOND_BACKEND | {"OPENLINEAGE__TRANSPORT__TRANSPORTS__CATALOG__URL": catalog.url}
        env = settings_for_tests() | deployment(astro) | second | {"AIRFLOW__OPENLINEAGE__TRANSPORT": None}
        with running_stack(home, PROJECT / "dags", env=env) as stack:
            states = stack.run().states
        return SimpleNamespace(states=states, astro=astro.accepted, catalog=catalog.accepted)


def test_the_image_sets_the_extractors_and_nothing_else():
    assert list(IMAGE_SETTINGS) == ["AIRFLOW__OPENLINEAGE__EXTRACTORS"]
    assert len(re.findall(r"^ENV", (PROJECT / "Dockerfile").read_text(), re.MULTILINE)) == 1


@pytest.mark.server
def test_both_backends_get_every_event(received):
    def identities(events):
        return sorted((event["run"]["runId"], event["eventType"]) for event in events)

    assert list(received.states.values()) == ["success"] * 3
    tasks = [event for event in received.astro if event["job"]["facets"]["jobType"]["jobType"] == "TASK"]
    assert sorted(event["eventType"] for event in tasks) == ["COMPLETE"] * 3 + ["START"] * 3
    assert identities(received.astro) == identities(received.catalog)


@pytest.mark.server
def test_the_built_in_extractor_and_the_projects_own_both_work(received):
    assert ("signups", "signups.id", "DIRECT", "AGGREGATION") in edges_of(received.astro, "count_by_country")
    assert edges_of(received.astro, "snapshot") == {
        ("country", "signups_by_country.country", "DIRECT", "IDENTITY"),
        ("signups", "signups_by_country.signups", "DIRECT", "IDENTITY"),
    }


@pytest.mark.server
def test_a_transport_in_airflows_settings_silences_astro(postgres):
    with running_backend() as astro:
        # run_dags sets AIRFLOW__OPENLINEAGE__TRANSPORT to collect the events.
        result = run_dags(PROJECT / "dags/signups.py", env=deployment(astro) | postgres.env("warehouse"))
    assert result.events
    assert astro.requests == []
