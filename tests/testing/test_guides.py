"""Every Python snippet of the two guides is run, and the API page names all that is public."""

import inspect
import os
import re
import subprocess
import sys
from importlib import import_module
from importlib.metadata import version
from unittest.mock import MagicMock

import pytest

from airflow_ol_ext.mixins import TaskLineage
from airflow_ol_ext.testing import lineage_of, run_dag  # noqa: F401
from tests.mixins.shop import CONNECTIONS, SCHEMAS
from tests.support.dags import EXAMPLES, ROOT


def snippets_of(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "guides" / page).read_text(), re.DOTALL))


def load(page, folder):
    """From a file, because Airflow reads the source of a ``@task`` function."""
    file = folder / "guide.py"
    file.write_text(snippets_of(page))
    names = {"__name__": "guide"}
    exec(compile(file.read_text(), file, "exec"), names)
    return names


@pytest.fixture(scope="module")
def guide(tmp_path_factory):
    return load("own-operators.md", tmp_path_factory.mktemp("guide"))


def in_warehouse(operator, **options):
    fakes = {"connections": {"warehouse": CONNECTIONS["shop"]}, "schemas": {"warehouse": SCHEMAS["shop"]}}
    return lineage_of(operator, **fakes, **options)


SQL = {"conn_id": "warehouse", "sql": "INSERT INTO totals (id) SELECT id FROM orders"}
REPORT = "orders.price -> {0}.csv.revenue AGGREGATION\norders.status -> {0}.csv.* FILTER\n"
OPERATORS = {
    "RunSqlOperator": (SQL, "orders.id -> totals.id IDENTITY"),
    "AuditedSqlOperator": (SQL, "orders.id -> totals.id IDENTITY"),
    "ArchiveOperator": ({}, "orders.id -> old_orders.id IDENTITY\norders.status -> old_orders.* FILTER"),
    "LoadOrdersOperator": ({"key": "a"}, "a.order_id -> orders.id IDENTITY\na.amount -> orders.price IDENTITY"),
    "ReportOperator": ({}, REPORT.format("open") + REPORT.format("closed")),
}


@pytest.mark.parametrize("name", re.findall(r"class (\w+Operator)\(", snippets_of("own-operators.md")))
def test_an_operator_of_the_guide(guide, name):
    arguments, edges = OPERATORS[name]
    in_warehouse(guide[name](task_id="task", **arguments), execute=name == "ReportOperator").assert_edges(edges)


def test_the_function_and_the_extractor_of_the_guide(guide):
    in_warehouse(guide["export_ids"](), execute=True).assert_edges("orders.id -> ids.csv.order_id IDENTITY")
    operator = MagicMock(conn_id="warehouse", source="orders", created_tables=["part"])
    in_warehouse(operator, extractor=guide["SplitExtractor"]).assert_datasets(inputs=["orders"], outputs=["part"])


@pytest.mark.parametrize("name", re.findall(r"def (test_\w+)\(", snippets_of("testing.md")))
def test_a_test_of_the_testing_guide(name, request, tmp_path, monkeypatch):
    (tmp_path / EXAMPLES.name).symlink_to(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLES)
    test = load("testing.md", tmp_path)[name]
    if "assert_snapshot" in test.__code__.co_names:
        with monkeypatch.context() as updating:
            updating.setenv("OL_EXT_UPDATE_SNAPSHOTS", "1")
            test()
    test(*map(request.getfixturevalue, inspect.signature(test).parameters))


def test_the_api_page_names_all_that_is_public():
    page = (ROOT / "docs" / "reference" / "python-api.md").read_text()
    packages = [import_module(f"airflow_ol_ext.{name}") for name in ("mixins", "extractors", "testing")]
    names = [name for package in packages for name in package.__all__]
    names += [name for name in vars(TaskLineage) if not name.startswith("_")]
    names += inspect.signature(lineage_of).parameters
    assert [name for name in names if f"`{name}" not in page] == []


LOAD = """if True:
    import runpy, sys, warnings
    import airflow
    for file in sys.argv[1:]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                runpy.run_path(file)
            except ModuleNotFoundError as error:
                assert error.name.startswith("airflow.providers."), error
        for warning in caught:
            if warning.filename == file:
                print("WARNED", file, warning.message)
"""


def test_no_snippet_or_example_raises_a_warning(tmp_path):
    for page in ("own-operators.md", "testing.md"):
        (tmp_path / f"{page}.py").write_text(snippets_of(page))
    astro = ROOT / "docs/start/astro"
    files = [*tmp_path.glob("*.py"), *EXAMPLES.rglob("*.py")]
    if tuple(map(int, version("apache-airflow").split(".")[:2])) >= (3, 1):
        files += astro.rglob("*.py")
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (EXAMPLES, astro)))}
    done = subprocess.run([sys.executable, "-c", LOAD, *files], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.findall("WARNED.*", done.stdout) == []
