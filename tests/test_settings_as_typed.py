import pytest

from airflow_ol_ext import settings
from airflow_ol_ext.doctor.own_settings import check_settings


@pytest.fixture
def read(monkeypatch):
    def read(key, text):
        monkeypatch.setenv(f"AIRFLOW__OL_EXT__{key.upper()}", text)
        return getattr(settings, key)()

    return read


@pytest.mark.parametrize(
    "text",
    [
        '"hr_*"; "pay"  # payroll',
        "'hr_*, pay'",
        '["hr_*", "pay"]',
        "('hr_*', 'pay',)",
        "[hr_*, pay]",
        "hr_* pay",
        "\u201chr_*\u201d, \u2018pay\u2019",
        "\nhr_*  # Ada's; secret\n# old_*\npay",
        "- hr_*\n- pay",
    ],
)
def test_a_list(read, text):
    assert read("exclude_dags", text) == ("hr_*", "pay")
    assert [finding.level for finding in check_settings()] == ["ok"]


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("exclude_dags", "[ab]_*_[cd]", ("[ab]_*_[cd]",)),
        ("exclude_dags", '""  # none yet', ()),
        ("exclude_dags", "[]", ()),
        ("drop_datasets", '"dbo.#tmp*", "my table"', ("dbo.#tmp*", "my table")),
        ("disabled_facets", "SQL, column_lineage", {"sql", "columnLineage"}),
        ("mask_literals", '"Yes" ; for now', True),
        ("look_up_catalog", "off", False),
        ("max_event_bytes", "2,000,000", 2_000_000),
        ("max_event_bytes", "1.5 MB", 1_500_000),
        ("max_event_bytes", "500_000 # Kafka", 500_000),
        ("deadline", "500ms", 0.5),
        ("dump_folder", '"/tmp/my dumps"', "/tmp/my dumps"),
    ],
)
def test_a_value(read, key, text, value):
    assert read(key, text) == value
    assert getattr(settings, key).fault() is None


@pytest.mark.parametrize("text", [r'"(a)_\d => \1"  # shards', r"'(a)_\d' => '\1'", r"(a)_\d => \1"])
def test_a_rule(read, text):
    assert [(rule.pattern.pattern, rule.replacement) for rule in read("rewrite_names", text)] == [(r"(a)_\d", r"\1")]


@pytest.mark.parametrize(
    ("key", "text", "value"), [("mask_literals", "ture", True), ("disabled_facets", "sql; shcema", {"sql"})]
)
def test_a_slip_lets_nothing_more_out(read, key, text, value):
    assert read(key, text) == value
    assert [finding.check for finding in check_settings()] == ["bad-setting"]


@pytest.mark.parametrize("text", ["hr_.*", "^hr_", "hr|pay", '"hr_*', "hr_* // payroll", "hr_*#payroll"])
def test_doctor_names_a_pattern_that_may_match_nothing(read, text):
    read("exclude_dags", text)
    assert [finding.check for finding in check_settings()] == ["doubtful-setting"]
