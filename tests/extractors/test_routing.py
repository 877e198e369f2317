import subprocess
import sys
import textwrap

import pytest
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.openlineage.extractors.base import BaseExtractor
from airflow.providers.openlineage.extractors.bash import BashExtractor
from airflow.providers.standard.operators.bash import BashOperator

from airflow_ol_ext.extractors import AutoExtractor, LineageExtractor, SqlExtractor
from airflow_ol_ext.extractors._routing import choose_extractor
from tests.support.shop import sql_task


class Subclass(SQLExecuteQueryOperator):
    pass


class WithOwnMethods(SQLExecuteQueryOperator):
    def get_openlineage_facets_on_complete(self, task_instance):
        return None


class InheritsOwnMethods(WithOwnMethods):
    pass


class PlainExtractor(BaseExtractor):
    @classmethod
    def get_operator_classnames(cls):
        return ["SQLExecuteQueryOperator"]


class DescribingExtractor(LineageExtractor):
    operators = ("BaseSQLOperator",)


class ExtendedExtractor(SqlExtractor):
    pass


@pytest.mark.parametrize(
    ("operator_class", "listed", "chosen"),
    [
        (SQLExecuteQueryOperator, [AutoExtractor], AutoExtractor),
        (Subclass, [SqlExtractor], SqlExtractor),
        (Subclass, [], None),
        (WithOwnMethods, [AutoExtractor], None),
        (InheritsOwnMethods, [AutoExtractor], None),
        (SQLExecuteQueryOperator, [AutoExtractor, PlainExtractor], PlainExtractor),
        (SQLExecuteQueryOperator, [PlainExtractor, AutoExtractor], PlainExtractor),
        (Subclass, [PlainExtractor, AutoExtractor], AutoExtractor),
        (Subclass, [AutoExtractor, DescribingExtractor], DescribingExtractor),
        (Subclass, [AutoExtractor, ExtendedExtractor], ExtendedExtractor),
    ],
)
def test_precedence(operator_class, listed, chosen):
    assert choose_extractor(sql_task("SELECT 1", operator_class), listed) is chosen


def test_the_providers_own_extractors_stay():
    assert choose_extractor(BashOperator(task_id="step", bash_command="true"), [AutoExtractor]) is BashExtractor


@pytest.mark.parametrize(
    ("options", "selected"),
    [
        ({"include_dags": "sales_*"}, False),
        ({"include_dags": "sales_*; adhoc_*"}, True),
        ({"exclude_dags": "adhoc_*"}, False),
        ({"include_tasks": "st?p"}, True),
        ({"include_tasks": "st?p", "exclude_tasks": "adhoc_*.step"}, False),
        ({"include_connections": "warehouse"}, False),
        ({"include_connections": "warehouse, shop"}, True),
        ({"exclude_connections": "sh*"}, False),
    ],
)
def test_roll_out_patterns(options, selected, configure):
    configure(**options)
    task = sql_task("SELECT 1")
    assert choose_extractor(task, [AutoExtractor]) is (AutoExtractor if selected else None)
    assert choose_extractor(task, [AutoExtractor, PlainExtractor]) is PlainExtractor


def in_new_process(script, monkeypatch):
    monkeypatch.setenv("AIRFLOW__OPENLINEAGE__EXTRACTORS", "airflow_ol_ext.extractors.AutoExtractor")
    monkeypatch.setenv("AIRFLOW__OPENLINEAGE__TRANSPORT", '{"type": "console"}')
    monkeypatch.setenv("AIRFLOW__OPENLINEAGE__DISABLED", "false")
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_loading_the_plugins_registers_us_quietly_and_imports_neither_sqlglot_nor_an_operator(monkeypatch):
    script = """
        import sys
        from airflow.listeners.listener import get_listener_manager
        from airflow_ol_ext.compat.provider import extractor_manager
        get_listener_manager().hook.on_starting(component=None)
        assert extractor_manager().extractors["SQLExecuteQueryOperator"].__name__ == "AutoExtractor"
        unwanted = ("sqlglot", "airflow_ol_ext.runtime.extraction", "airflow.providers.common.sql.operators")
        assert not [name for name in sys.modules if name.startswith(unwanted)]
    """
    output = in_new_process(script, monkeypatch)
    assert output.count("extractors: AutoExtractor; [ol_ext] settings: defaults") == 1
    assert "Duplicate" not in output


def test_a_broken_installation_of_ours_leaves_openlineage_on(monkeypatch):
    script = """
        import sys

        class Broken:
            def find_spec(self, name, *_):
                if name == "airflow_ol_ext.extractors._base":
                    raise RuntimeError("a fault at import")

        sys.meta_path.insert(0, Broken())
        from airflow.listeners.listener import get_listener_manager
        print([type(listener).__name__ for listener in get_listener_manager().pm.get_plugins()])
    """
    assert "['OpenLineageListener']" in in_new_process(script, monkeypatch)
