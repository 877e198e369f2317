"""Seeded and quick. Set OL_EXT_LONG_TESTS=1 for fifty times as many rounds."""

import random
import re

import pytest
import sqlglot
from sqlglot import exp

from airflow_ol_ext.sql import analyze
from airflow_ol_ext.sql._parsing.lexing.lexer import tokenize
from airflow_ol_ext.sql._parsing.parse import parse
from airflow_ol_ext.sql._parsing.syntax import COMMON, SYNTAXES
from airflow_ol_ext.sql._resolve import resolve
from tests.sql.parsing.expectations import load_cases, observed
from tests.sql.seeds import LONG

ROUNDS = 50 if LONG else 1
CASES = list(load_cases())
PIECES = [re.findall(r"\w+|\s+|.", case.sql) for case in CASES]
TROUBLE = [
    *"'\"`[](){};,.\\/#@$%?:&*-=<\n\r\x00\ufeff\ud800é",
    *[
        "$$",
        "--",
        "/*",
        "*/",
        "{{",
        "}}",
        "{%",
        "%s",
        "'''",
        "\nGO\n",
        "\n/\n",
        "\nDELIMITER //\n",
        "${x}",
        "1e",
        "q'[",
    ],
    *[f" {word} " for word in ("BEGIN", "END", "CASE", "AS", "INTO", "VALUES", "DECLARE", "IF", "FOR", "SELECT")],
]


def mutated(rng):
    index = rng.randrange(len(CASES))
    pieces = list(PIECES[index])
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(pieces))
        donor = rng.choice(PIECES)
        start = rng.randrange(len(donor))
        inserted = rng.choice([[], [rng.choice(TROUBLE)], donor[start : start + rng.randint(1, 9)]])
        pieces[at : at + rng.choice([0, 0, 1, 2, 5, len(pieces)])] = inserted
    return "".join(pieces), rng.choice([CASES[index].dialect, CASES[index].dialect, None, rng.choice(list(SYNTAXES))])


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_damaged_sql_is_reported_and_never_trips_us(seed):
    rng = random.Random(seed)
    for _ in range(300):
        sql, dialect = mutated(rng)
        script = parse(sql, dialect)
        assert [each.number for each in script.statements] == list(range(len(script.statements)))
        silent = [each.text for each in script.statements if not each.actions and not each.error]
        assert not [text for text in silent if re.match(r"(WITH|SELECT|INSERT|MERGE|FROM|COPY)\s", text)], dialect
        assert all(table.parts for table in script.tables)
        assert not [error for error in resolve(script).errors if "internal" in error.message], (sql, dialect)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_tokens_are_in_order_and_inside_the_text(seed):
    rng = random.Random(seed)
    for _ in range(3000):
        text = "".join(rng.choices([*TROUBLE, "a", " ", "1"], k=rng.randint(0, 25)))
        tokens = tokenize(text, rng.choice([COMMON, *SYNTAXES.values()]))
        offsets = [0, *(offset for token in tokens for offset in (token.start, token.end)), len(text)]
        assert offsets == sorted(offsets), text


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_what_is_in_strings_and_comments_never_splits_a_script(seed):
    rng = random.Random(seed)
    for _ in range(200):
        syntax = rng.choice(list(SYNTAXES.values()))
        statements = []
        for number in range(rng.randint(1, 4)):
            noise = "".join(rng.choices([*TROUBLE, "; DROP TABLE x;"], k=6))
            escaped = (
                noise.replace("\\", "\\\\").replace("'", "\\'")
                if syntax.backslash_escapes
                else noise.replace("'", "''")
            )
            block, line = re.sub(r"[*/]", "", noise), re.sub(r"[\r\n]", "", noise)
            statements.append(f"DELETE /* {block} */ FROM t{number} -- {line}\nWHERE a = ' {escaped}'")
        script = parse(";\n".join(statements), syntax.name)
        assert [(each.text, each.error) for each in script.statements] == [(text, None) for text in statements]


def test_line_ends_and_comments_change_nothing():
    for case in CASES:
        restyled = f"\ufeff/* a */\n{case.sql}\n-- b".replace("\n", "\r\n")
        assert observed(analyze(restyled, case.dialect), case) == case.expected, str(case)


@pytest.mark.parametrize("dialect", sorted(set(SYNTAXES) - {"athena"}))
def test_our_tokens_give_the_tree_that_sqlglots_own_do(dialect):
    """This fails if a release of sqlglot starts to rely on a token that we do not make."""
    sql = """
        WITH w AS (SELECT DISTINCT s.a, CAST(b AS DOUBLE PRECISION) b, -1.5e3 + .5 * c AS c, 'x' || d AS d FROM db.s)
        SELECT a, SUM(b) OVER (PARTITION BY a ORDER BY c DESC ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS total
        FROM w LEFT OUTER JOIN u ON w.a <> u.a AND w.b >= 1 AND w.c != 2 WHERE d NOT LIKE 'x%' AND a IS NOT NULL
        GROUP BY GROUPING SETS ((a, b), ()) UNION ALL SELECT 1, CASE WHEN e <= 0 THEN COUNT(*) END FROM v ORDER BY 1
    """
    (tree,) = parse(sql, dialect).statements[0].actions
    assert isinstance(tree, exp.Union)
    assert tree == sqlglot.parse_one(sql, dialect)
