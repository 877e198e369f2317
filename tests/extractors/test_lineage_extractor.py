import sys
from unittest.mock import MagicMock

import pytest
from airflow.models import BaseOperator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.openlineage.extractors import BaseExtractor, OperatorLineage
from openlineage.client.event_v2 import Dataset

from airflow_ol_ext.extractors import LineageExtractor, Table
from tests.mixins.shop import ORDERS, TOTALS, Recorder, in_shop, only_error


class Vendor(BaseOperator):
    conn_id, source_table, target_table = "shop", "orders", "totals"

    def execute(self, context):
        self.created = ["s3://lake/a.csv"]


class VendorExtractor(LineageExtractor):
    operators = Vendor

    def describe(self, lineage):
        task = self.operator
        lineage.copies(Table(task.conn_id, task.source_table), Table(task.conn_id, task.target_table), columns="name")

    def describe_outcome(self, lineage, task_instance):
        for file in self.operator.created:
            lineage.writes(file)


def test_the_plain_test_with_a_mock_and_no_connection():
    operator = MagicMock()
    operator.source_table = "input_table"
    operator.target_table = "output_table"

    lineage = VendorExtractor(operator)._execute_extraction()

    assert issubclass(VendorExtractor, BaseExtractor)
    assert [dataset.name for dataset in lineage.inputs] == ["input_table"]
    assert [dataset.name for dataset in lineage.outputs] == ["output_table"]
    assert list(lineage.run_facets) == ["olExtTask"]


def test_a_mock_with_a_connection_id_that_is_not_defined():
    operator = MagicMock(conn_id="nowhere", source_table="a", target_table="b", created=[])
    (output,) = VendorExtractor(operator).extract_on_complete(MagicMock()).outputs
    assert (output.namespace, output.name) == ("mock://nowhere", "b")


def test_a_real_operator_gets_no_made_up_namespace():
    operator = Vendor(task_id="vendor")
    operator.conn_id = "nowhere"
    lineage = VendorExtractor(operator).extract()
    assert (lineage.inputs, lineage.outputs) == ([], [])
    assert "extractionError" in lineage.run_facets


def test_a_subclass_matches_and_its_outcome_adds_to_the_start():
    class Newer(Vendor):
        pass

    operator = Newer(task_id="newer")
    in_shop(operator, "start", extractor=VendorExtractor).assert_datasets(inputs=["orders"], outputs=["totals"])
    lineage = in_shop(operator, extractor=VendorExtractor, execute=True)
    lineage.assert_datasets(inputs=["orders"], outputs=["totals", "a.csv"])


@pytest.mark.parametrize("at", ["complete", "failure"])
def test_an_outcome_that_raises_leaves_what_the_start_knew(at):
    lineage = in_shop(Vendor(task_id="never_ran"), at, extractor=VendorExtractor, allow_errors=True)
    lineage.assert_edges("orders.id -> totals.id IDENTITY")
    assert only_error(lineage).startswith("describe_outcome (test_lineage_extractor.py, line ")


@pytest.mark.parametrize(
    ("operators", "names"),
    [
        ("Vendor", ["Vendor"]),
        (Vendor, ["Vendor"]),
        ([Vendor, "acme.operators.Other"], ["Vendor", "Other"]),
        (["Vendor", 7], ["Vendor"]),
        (None, []),
        (property(sys.exit), []),
        ((), []),
    ],
)
def test_nothing_in_operators_raises_while_the_provider_loads_it(operators, names, caplog):
    extractor = type("Listed", (LineageExtractor,), {"operators": operators})
    assert extractor.get_operator_classnames() == names
    assert ("Listed matches no task" in caplog.text) == (not names)


@pytest.mark.parametrize("at", ["start", "complete", "failure"])
def test_an_answer_built_by_hand_for_the_start_is_not_wiped_later(at):
    class Moved(LineageExtractor):
        operators = Vendor

        def _execute_extraction(self):
            return OperatorLineage(inputs=[Dataset("kafka://broker", "clicks")])

    assert in_shop(Vendor(task_id="vendor"), at, extractor=Moved).inputs == ["clicks"]


def test_a_name_does_not_match_by_being_part_of_another():
    class Longer(VendorExtractor):
        operators = "VendorOperator"

    with pytest.raises(AssertionError, match="Airflow would not use Longer for a Vendor"):
        in_shop(Vendor(task_id="vendor"), extractor=Longer)


def test_a_misspelt_method_is_reported():
    class Misspelt(LineageExtractor):
        operators = Vendor

        def descibe(self, lineage):
            lineage.reads(ORDERS)

    lineage = in_shop(Vendor(task_id="vendor"), extractor=Misspelt, allow_errors=True)
    assert only_error(lineage) == "Misspelt.descibe is ignored: did you mean describe?"


def test_it_adds_to_a_providers_operator():
    class Audit(LineageExtractor):
        operators = SQLExecuteQueryOperator

        def describe(self, lineage):
            lineage.writes("s3://lake/audit")

    operator = SQLExecuteQueryOperator(
        task_id="run", conn_id="shop", sql="INSERT INTO totals (id) SELECT id FROM orders"
    )
    lineage = in_shop(operator, extractor=Audit)
    lineage.assert_datasets(inputs=["orders"], outputs=["totals", "audit"])
    lineage.assert_edges("orders.id -> totals.id IDENTITY")


def test_it_adds_to_a_mixin_whose_recording_counts_once():
    class Extra(LineageExtractor):
        operators = Recorder

        def describe(self, lineage):
            lineage.reads(ORDERS)

    lineage = in_shop(Recorder(record=lambda lineage: lineage.writes(TOTALS, rows=2)), extractor=Extra, execute=True)
    lineage.assert_datasets(inputs=["orders"], outputs=["totals"])
    assert lineage.output_facets("totals")["outputStatistics"]["rowCount"] == 2
