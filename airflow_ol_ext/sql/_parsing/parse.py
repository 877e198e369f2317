"""SQL text to a script."""

from __future__ import annotations

from collections.abc import Sequence

from airflow_ol_ext.sql._parsing.dialects import dialect_name, syntax_for
from airflow_ol_ext.sql._parsing.lexing.tokens import Source
from airflow_ol_ext.sql._parsing.limits import MAX_CHARACTERS
from airflow_ol_ext.sql._parsing.script import Script
from airflow_ol_ext.sql._parsing.scripts.transcript import Transcript
from airflow_ol_ext.sql._parsing.scripts.walker import Place, walk
from airflow_ol_ext.sql._parsing.statements.clause import Context, ScriptState
from airflow_ol_ext.sql._parsing.syntax import COMMON
from airflow_ol_ext.sql._parsing.trees.grammar import Grammar, quiet_sqlglot


def parse(sql: str | Sequence[str], dialect: str | None = None) -> Script:
    """Split SQL into statements, and read each. Several strings are one session, and none runs into the next.

    A statement that cannot be read has an error. An unknown dialect raises. Call it, and `resolve`, `with_room`.

    >>> script = parse("USE shop; SELEC 1; SELECT * FROM orders", "mariadb")
    >>> [statement.error for statement in script.statements]
    [None, "this is not the start of a known statement near 'SELEC'", None]
    >>> [str(table) for table in script.tables]
    ['shop.orders']
    """
    name = dialect_name(dialect)
    transcript, state = Transcript(), ScriptState()
    resembled: set[str] = set()
    with quiet_sqlglot():
        for position, text in enumerate([sql] if isinstance(sql, str) else sql):
            transcript.script = position
            if not isinstance(text, str):
                transcript.add_error(f"the SQL is not text, but {type(text).__name__}")
            elif len(text) > MAX_CHARACTERS:
                transcript.add_error(f"the script is longer than the limit of {MAX_CHARACTERS:,} characters")
            else:
                source, syntax = Source(text), syntax_for(name, text)
                if name is None and syntax.name != COMMON.name:
                    resembled.add(syntax.name)
                grammar = Grammar(source, syntax)
                walk(Context(source, syntax, grammar, state), transcript, Place())
    return Script(tuple(transcript.statements), name, resembled.pop() if len(resembled) == 1 else None)
