"""Jinja's statements in SQL that was not rendered. Jinja itself says what each template may become."""

from itertools import product

import jinja2
import pytest

from airflow_ol_ext.sql import Lineage, analyze
from airflow_ol_ext.sql._parsing.lexing.tokens import UNRENDERED

SCHEMA = {"s": ["a", "b", "c", "k"], "u": ["d", "e", "k"], "t": ["w", "x", "y", "z"]}
TRACED = {
    "{%set n = 1 %} INSERT INTO t (x) SELECT a FROM s": "s.a>x",
    "{% macro m(a) %} DELETE FROM u; it's {% endmacro %} INSERT INTO t (x) SELECT a FROM s": "s.a>x",
    "INSERT INTO t (x) {% set q %} SELECT d FROM u {% endset %} SELECT a FROM s": "s.a>x",
    "{% raw %} INSERT INTO t (x) SELECT a FROM s {% endraw %}": "s.a>x",
    "INSERT INTO t (x) SELECT a FROM s WHERE k = '{{ day('first') }}'": "s.a>x s.k>",
    # One condition
    "INSERT INTO t (x) SELECT a FROM s {% if p %} WHERE b {% endif %}": "s.a>x s.b>",
    "INSERT INTO t (x) SELECT {% if p %}a{% elif q %}b{% else %}c{% endif %} FROM s": "s.a>x s.b>x s.c>x",
    "INSERT INTO t (x) SELECT {% if p %}a{% else %}d{% endif %} FROM {% if not p %}u{% else %}s{% endif %}": (
        "s.a>x u.d>x"
    ),
    "INSERT INTO t (x, y) SELECT {% if p %} abs( {% endif %} a {% if p %} ) {% endif %}, b FROM s": "s.a>x s.b>y",
    "INSERT INTO t (x {% if p %}, y {% endif %}) VALUES ({% if p %} 1, {% endif %} (SELECT a FROM s))": "s.a>x s.a>y",
    "{% if p %} WITH s AS (SELECT d AS a FROM u) {% endif %} INSERT INTO t (x) SELECT a FROM s": "s.a>x u.d>x",
    "INSERT INTO t (x) {% if p %} SELECT d FROM u UNION ALL {% endif %} SELECT a FROM s": "s.a>x u.d>x",
    # Lists, and filters beside another condition
    "INSERT INTO t SELECT a, {% if p %} b, {% else %} k, {% endif %} 1, c FROM s": "s.a>w s.c>z",
    "INSERT INTO t SELECT a, {% for n in ns %} b + {{ n }}, {% endfor %} c FROM s": "s.a>w s.c>z",
    "INSERT INTO t SELECT a {% for n in ns %}, b {% endfor %}, c FROM s": "s.a>w s.c>z",
    "INSERT INTO t SELECT a, c, {% for n in ns %} b {% if not loop.last %},{% endif %}{% endfor %} FROM s": (
        "s.a>w s.c>x"
    ),
    "INSERT INTO t SELECT a, {% if p %} 1, {% endif %} b, {% if not p %} 1, {% endif %} c FROM s"
    " UNION ALL SELECT d, {% if not p %} 1, {% endif %} e, {% if p %} 1, {% endif %} k FROM u": (
        "s.a>w s.c>z u.d>w u.k>z"
    ),
    "CREATE TABLE v AS SELECT a, {% if p %} 1 AS m, {% endif %} b, {% if not p %} 1 AS n, {% endif %} c FROM s"
    " UNION ALL SELECT d, {% if not p %} 1, {% endif %} e, {% if p %} 1, {% endif %} k FROM u": (
        "s.a>a s.b>b s.c>c u.d>a u.k>c"
    ),
    "UPDATE t SET x = y {% if p %}, w = z {% endif %}": "t.y>x",
    "INSERT INTO t (x) SELECT k FROM {% if p %} s {% else %} u {% endif %} {% if p == 1 %} WHERE b {% endif %}": (
        "s.k>x u.k>x"
    ),
    # Loops
    "INSERT INTO t (x) SELECT CASE {% for n in ns %} WHEN {{ n }} THEN a {% endfor %} END FROM s": "s.a>x",
    "INSERT INTO t (x, y) {% for n in ns %} SELECT a, b FROM s {% if not loop.last %} UNION ALL {% endif %}"
    " {% endfor %}": "s.a>x s.b>y",
    # Whole statements
    "{% for n in ns %} INSERT INTO t (x) SELECT a FROM s; {% endfor %}": "s.a>x",
    "{% if p %} CREATE TEMP TABLE v AS SELECT a FROM s; {% else %} CREATE TEMP TABLE v AS SELECT d AS a FROM u;"
    " {% endif %} INSERT INTO t (x) SELECT a FROM v": "s.a>x u.d>x",
    "CREATE TEMP TABLE v AS SELECT k FROM {% if p %} s {% else %} u {% endif %}; INSERT INTO t (x) SELECT k FROM v": (
        "s.k>x u.k>x"
    ),
}


def edges(lineage: Lineage) -> set[str]:
    return {f"{edge.source.name}.{edge.field}>{edge.column or ''}" for edge in lineage.edges}


@pytest.mark.parametrize(("template", "expected"), TRACED.items())
def test_every_edge_is_one_of_a_rendering_and_the_template_is_reported(template, expected):
    lineage = analyze(template, "postgres", SCHEMA)
    assert not lineage.errors
    assert edges(lineage) == set(expected.split())
    assert any(each.message == UNRENDERED and each.hides_tables for each in lineage.unresolved)
    texts = {jinja2.Template(template).render(p=p, q=q, ns=[1, 2], day=str) for p, q in product((0, 1), repeat=2)}
    assert edges(lineage) <= {edge for text in texts for edge in edges(analyze(text, "postgres", SCHEMA))}


@pytest.mark.parametrize(
    "template",
    [
        "INSERT INTO t SELECT {% if p %} a {% else %} d {% endif %} FROM {% if q %} s {% else %} u {% endif %}",
        "INSERT INTO t SELECT a FROM s{% if p %}_copy{% endif %}",
        "INSERT INTO t SELECT a FROM {% if p %} dev_ {%- endif -%} s",
        "INSERT INTO t SELECT a FROM s{% for n in ns %}_{{ n }}{% endfor %}",
        "INSERT INTO t VALUES ({% for n in ns %} 1, {% endfor %} (SELECT a FROM s))",
        "INSERT INTO t WITH {% for n in ns %} {{ n }} AS (SELECT 1), {% endfor %} v AS (SELECT 1) SELECT a FROM s",
        "INSERT INTO t SELECT {% if p %} abs( {% endif %} a FROM s",
        "INSERT INTO t SELECT a FROM s {% if p %} WHERE b",
        "INSERT INTO t SELECT a FROM s {% endif %}",
        "INSERT INTO t {% include 'ctes.sql' %} SELECT a FROM s",
        "{{ ctes() }} SELECT a FROM s",
        "{% if p %} SELECT 1",
    ],
)
def test_a_template_that_could_be_misread_is_an_error_and_costs_one_statement(template):
    lineage = analyze(f"{template}; TRUNCATE TABLE u", "postgres")
    assert [error.message for error in lineage.errors] == [UNRENDERED]
    assert (lineage.to_dict()["outputs"], lineage.inputs) == (["u"], ())


@pytest.mark.parametrize(
    "template", ["DELETE FROM t {% if p %} WHERE x {% endif %}", "{% if p %} TRUNCATE TABLE t; {% endif %}"]
)
def test_what_a_condition_guards_is_not_sure_to_clear_a_table(template):
    assert {output.clears for each in analyze(template, "postgres").statements for output in each.outputs} == {None}


def test_an_alias_inside_a_block_is_not_taken_for_a_column():
    template = "SELECT {% if p %} a AS n, {% else %} b n, {% endif %} count(*) FROM s GROUP BY n"
    assert {edge.field for edge in analyze(template, "postgres").edges} == {"a", "b"}


def test_blocks_that_nest_without_end_are_refused():
    assert analyze("{% if p %}" * 2_000 + "SELECT 1" + "{% endif %}" * 2_000, "postgres").errors


def test_strings_that_spell_a_template_stay_apart():
    lineage = analyze(
        "INSERT INTO t (x) SELECT concat('{{ f(', a, ') }}') || '{{ g(' || b || ') }}' FROM s", "postgres"
    )
    assert (edges(lineage), lineage.unresolved) == ({"s.a>x", "s.b>x"}, ())
