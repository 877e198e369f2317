import pytest

from airflow_ol_ext.sql._parsing import pack, parse, unpack
from airflow_ol_ext.sql._quirks import quirks_of
from airflow_ol_ext.sql._resolve import resolve
from airflow_ol_ext.sql._schema import MappingCatalog
from tests.sql.cases import FIXTURES, load
from tests.sql.parsing.expectations import load_cases


def every_case():
    for path in sorted(FIXTURES.glob("*.txt")):
        yield from ((case.sql, case.dialects[0], case.schema) for case in load(path))
    yield from ((case.sql, case.dialect, {}) for case in load_cases())


def test_an_unpacked_script_has_the_same_tables_and_lineage():
    unpacked = 0
    for sql, dialect, schema in every_case():
        script = parse(sql, dialect)
        if packed := pack(script):
            again, catalog = unpack(packed), MappingCatalog(schema, quirks_of(script.dialect).tables)
            assert (again.tables, resolve(again, catalog)) == (script.tables, resolve(script, catalog)), sql
            unpacked += 1
    assert unpacked > 500


@pytest.mark.parametrize("expression", ["(" * 100 + "a" + ")" * 100, "+".join("a" * 490)], ids=["nested", "long"])
def test_a_deep_tree_is_packed_whole_or_not_at_all(expression):
    script = parse(f"SELECT {expression} AS b FROM t", "postgres")
    packed = pack(script)
    assert resolve(unpack(packed) if packed else script).edges == resolve(script).edges != ()
