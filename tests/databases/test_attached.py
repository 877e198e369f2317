import pytest

from airflow_ol_ext.databases.attached import attached_by
from tests.support.events import event_at, names, unseen
from tests.support.shop import shop, sql_task  # noqa: F401


@pytest.mark.parametrize(
    ("sql", "alias", "name"),
    [
        ("ATTACH '/data/crm.duckdb'", "crm", ("duckdb:///data/crm.duckdb", "crm.main.t")),
        ("attach database '/data/crm.db' as S (type sqlite)", "s", ("sqlite:///data/crm.db", "main.t")),
        ("ATTACH 'sqlite:/data/crm.db' AS s", "s", ("sqlite:///data/crm.db", "main.t")),
        ("ATTACH 'host=DB dbname=crm password=x' AS pg (TYPE postgres)", "pg", ("postgres://db:5432", "crm.public.t")),
        ("ATTACH 'postgresql://u:p@db:6432/crm' AS pg", "pg", ("postgres://db:6432", "crm.public.t")),
        ("ATTACH 'host=db database=crm' AS my (READ_ONLY, TYPE mysql)", "my", ("mysql://db:3306", "crm.t")),
        ("ATTACH '' AS pg (TYPE postgres, SECRET one)", "pg", None),
        ("ATTACH 'md:crm' AS md", "md", None),
        ("ATTACH ? AS s", "s", None),
    ],
)
def test_a_table_has_the_name_that_its_own_connection_gives(sql, alias, name):
    [(found, database)] = attached_by([sql], "duckdb")
    assert (found, database and database.dataset_name(["t"])) == (alias, name)


def test_a_copy_into_an_attached_file(shop, tmp_path):  # noqa: F811
    event = event_at("start", sql_task(f"ATTACH '{tmp_path}/b.db' AS b; CREATE TABLE b.t AS SELECT name FROM customer"))
    assert [(each["namespace"], each["name"]) for each in event["outputs"]] == [(f"sqlite://{tmp_path}/b.db", "main.t")]
    assert (names(event["inputs"]), unseen(event)) == (["main.customer"], [])
