"""Standing orders that keep a table filled: Databricks' flows, and the statement of a Snowflake dynamic table."""

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, filled, joined
from airflow_ol_ext.sql._parsing.script import Action
from airflow_ol_ext.sql._parsing.statements.clause import Clause
from airflow_ol_ext.sql._parsing.statements.queries import read_query_or_write
from airflow_ol_ext.sql._parsing.trees.rewriting import Rewrite

_CDC_CLAUSES = ("KEYS (", "IGNORE NULL", "APPLY AS", "SEQUENCE BY", "COLUMNS", "STORED AS", "TRACK HISTORY")


def read_flow(clause: Clause) -> list[Action]:
    """``CREATE FLOW f AS ...``, from its name on."""
    if not clause.seek("AS"):
        raise clause.error("expected AS")
    return read_flow_body(clause)


def read_flow_body(clause: Clause, table: Tokens = ()) -> list[Action]:
    """``INSERT INTO t BY NAME ...``, ``AUTO CDC INTO t ...`` or ``APPLY CHANGES INTO t ...``.

    Inside the definition of a `table`, they name none.
    """
    verb = clause.accept("INSERT") or clause.accept("AUTO CDC") or clause.expect("APPLY CHANGES")
    clause.accept("[ONCE] [INTO] [ONCE]")
    table = table or clause.expect("<name>", "a name")
    rows = clause.rest() if verb[0].key == "INSERT" else _changes(clause)
    return read_query_or_write(clause.over(filled("INSERT INTO {} {}", verb[0], table, rows)))


def _changes(clause: Clause) -> Tokens:
    """One row is kept for each key, in the order of the sequence, and some rows delete."""
    at = clause.expect("FROM")[0]
    source = clause.until("KEYS (")
    clause.expect("KEYS")
    keys = clause.group()
    parts: dict[str, list[Tokens]] = {"COLUMNS": [], "WHEN": [], "BY": [], "AS": [], "": []}
    while not clause.done:
        head = clause.accept("APPLY AS <any> WHEN", "SEQUENCE BY", "COLUMNS", "STORED AS") or [clause.skip()]
        parts.get(head[-1].key, parts[""]).append(clause.until(*_CDC_CLAUSES))
    columns = [each[1:-1] if clause.over(each).at("(...) <end>") else each for each in parts["COLUMNS"]]
    columns = columns or [filled("*", at)]
    sequence = joined(parts["BY"]) or filled("NULL", at)
    if any(token.text == "2" for each in parts["AS"] for token in each):  # SCD TYPE 2
        columns.append(filled("{} AS __START_AT , {} AS __END_AT", at, sequence, sequence))
    tests = joined(parts["WHEN"], "OR") or filled("TRUE", at)
    template = "BY NAME SELECT {} FROM {} GROUP BY {} HAVING {} ORDER BY {}"
    return filled(template, at, joined(columns), source, keys, tests, sequence)


def read_refresh_statement(statement: Clause, table: Tokens) -> list[Action]:
    """The INSERT or MERGE of ``REFRESH USING (...)``, in which SELF is the table."""
    statement.expect("INSERT|MERGE|WITH")
    tokens = Rewrite("SELF", lambda _: table[-1:], before=".", never_after=".").apply(statement.tokens)
    tokens = Rewrite("SELF", lambda _: table, after="INTO|FROM|JOIN").apply(tokens)
    return read_query_or_write(statement.over(tokens))
