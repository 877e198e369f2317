"""What compat/provider.py, stock.py, moved.py and metrics.py assume of the installed Airflow and provider."""

from types import SimpleNamespace

import pytest
from airflow.providers.openlineage import conf
from airflow.providers.openlineage.extractors.base import OperatorLineage
from airflow.providers.standard.operators.bash import BashOperator
from openlineage.client.event_v2 import Dataset

from airflow_ol_ext.compat import metrics, provider
from airflow_ol_ext.compat.moved import moved_to_sdk, read_option
from airflow_ol_ext.compat.provider_lineage import ProviderLineage
from airflow_ol_ext.compat.task_events import EventType, TaskEvent
from airflow_ol_ext.extractors import SqlExtractor


def named(name):
    return OperatorLineage(outputs=[Dataset("test://contract", name)])


class Silent(BashOperator):
    def __init__(self, **arguments):
        super().__init__(task_id="step", bash_command="true", **arguments)


class StartOnly(Silent):
    def get_openlineage_facets_on_start(self):
        return named("start")


class CompleteOnly(Silent):
    def get_openlineage_facets_on_complete(self, task_instance):
        return named("complete")


class EveryMethod(StartOnly, CompleteOnly):
    def get_openlineage_facets_on_failure(self, task_instance):
        return named("failure")


STATES = {EventType.START: "running", EventType.COMPLETE: "success", EventType.FAIL: "failed"}


@pytest.mark.parametrize("moment", STATES)
@pytest.mark.parametrize(
    "make", [Silent, StartOnly, CompleteOnly, EveryMethod, lambda: BashOperator(task_id="step", bash_command="true")]
)
def test_stock_answers_as_the_providers_manager_does(make, moment):
    operator, task_instance = make(), SimpleNamespace()
    manager = provider.extractor_manager()
    theirs = manager.extract_metadata(SimpleNamespace(run_id="run"), operator, STATES[moment], task_instance)
    ours = ProviderLineage(TaskEvent(operator, moment, task_instance)).lineage()

    assert ours.outputs == theirs.outputs
    assert (ours.run_facets.keys(), ours.job_facets.keys()) == (theirs.run_facets.keys(), theirs.job_facets.keys())


def test_inlets_and_outlets_are_converted_by_the_provider():
    declared = Dataset("test://contract", "declared")
    assert ProviderLineage(TaskEvent(Silent(outlets=[declared]), EventType.START)).inlets_and_outlets().outputs == [
        declared
    ]


def test_the_manager_follows_our_choice_of_extractor():
    manager = provider.extractor_manager()
    provider.set_extractor("StartOnly", SqlExtractor)
    assert manager.get_extractor_class(StartOnly()) is SqlExtractor
    provider.set_extractor("StartOnly", None)
    assert manager.get_extractor_class(StartOnly()) is manager.default_extractor


@pytest.fixture
def set_for_provider(monkeypatch):
    def forget():
        for function in vars(conf).values():
            getattr(function, "cache_clear", lambda: None)()

    def set_option(key, value):
        monkeypatch.setenv(f"AIRFLOW__OPENLINEAGE__{key.upper()}", value)
        forget()

    yield set_option
    monkeypatch.undo()
    forget()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("key", "value"), [("disabled_for_operators", f"{__name__}.Silent"), ("selective_enable", "true")]
)
def test_the_providers_switches_are_seen(key, value, set_for_provider):
    from airflow import DAG

    operator = Silent(dag=DAG("contract", schedule=None))
    assert provider.policy_for(operator) == (True, True)
    set_for_provider(key, value)
    assert not provider.policy_for(operator).extracts


def test_the_emission_policy_can_keep_us_from_the_hooks(set_for_provider):
    pytest.importorskip("airflow.providers.openlineage.utils.emission_policy")
    set_for_provider("emission_policy", '[{"scope": {}, "controls": {"hook_lineage": false}}]')
    assert provider.policy_for(Silent()) == (True, False)


def test_listed_extractors_leave_out_what_does_not_import(set_for_provider):
    set_for_provider("extractors", "airflow_ol_ext.extractors.SqlExtractor; no.such.Extractor")
    assert provider.listed_extractors() == [SqlExtractor]


def test_moved_names_are_found(monkeypatch):
    monkeypatch.setenv("AIRFLOW__OL_EXT__DEADLINE", "3")
    assert (read_option("ol_ext", "deadline"), read_option("ol_ext", "unheard_of")) == ("3", "")
    assert moved_to_sdk("plugins_manager", "AirflowPlugin").__name__ == "AirflowPlugin"


def test_the_metrics_client_takes_what_we_send(caplog):
    caplog.set_level("DEBUG", logger=metrics.log.name)
    metrics.count("fallback")
    metrics.time("extract", 0.25)
    assert "Could not send" not in caplog.text
