"""PostgreSQL's row-level policies."""

from sqlglot import exp

from airflow_ol_ext.sql._parsing.lexing.patterns import filled
from airflow_ol_ext.sql._parsing.script import Action, NamePart, Policy, Switch, name_parts
from airflow_ol_ext.sql._parsing.statements.clause import Clause


def read_policy(clause: Clause, verb: str) -> list[Action]:
    """From its name on. It is kept among its table's triggers, whose names it may share."""
    clause.accept("IF EXISTS")
    given = clause.identifier()
    name = f"{given.name if given.quoted else given.name.lower()} policy"
    clause.expect("ON")
    table = clause.table()
    if verb == "DROP":
        return [Switch("TRIGGER", (NamePart(name),), table)]
    clause.accept("AS <any>")
    command = clause.accept("FOR <any>")[1].key if clause.key == "FOR" else "ALL"

    def test(word: str) -> exp.Expr | None:
        rest = clause.over(clause.tokens[clause.position :])
        return clause.query(filled("SELECT ( {} )", clause.tokens[0], rest.group())) if rest.seek(word) else None

    return [Policy(name, table, command, test("USING"), test("WITH CHECK"))] if name_parts(table) else []
