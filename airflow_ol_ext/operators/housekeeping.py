"""The queries with which drivers, SQLAlchemy and pandas find their bearings. They touch none of a team's data."""

import re
from collections.abc import Iterator

from airflow_ol_ext.secrets.lexer import Token, syntax_for, tokens

_ONLY_LOOKS = frozenset({"show", "describe", "desc", "pragma", "analyze", "vacuum", "checkpoint", "exists"})
_CATALOG_FUNCTION = re.compile(r"(?:pragma_\w+|duckdb_\w+|fn_listextendedproperty|current_database)\(")
_SYSTEM_TABLE = re.compile(
    r"(?:.*\.)?(?:pg_catalog|information_schema|performance_schema|sys)\..*|(?:pg|sqlite|duckdb|svv|v\$)_?\w+\(?"
    r"|system\.(?:tables|columns|settings|databases|functions|projections|data_skipping_indices)"
    r"|system\.(?:metadata|runtime|jdbc)\.\w+|(?:main\.|temp\.)?sqlite_\w+|dual|stl_undone|all_users|user_db_links"
    r"|(?:all|user|dba)_(?:tables|views|mviews|objects|constraints|synonyms|sequences|indexes|\w+_(?:cols|columns|comments))"
    r"|(?:nls|product)_\w+_(?:parameters|version)|(?:unnest|generate_\w+|lateral)\(|" + _CATALOG_FUNCTION.pattern
)
_SESSION_FUNCTION = re.compile(
    r"current_\w+|version|database|db_name|schema_name|user_name|sys_context|serverproperty|timezone|now|cast|convert"
    r"|collation|last_insert_\w+|lastval|scope_identity|connection_id|varchar|nvarchar|char|varchar2|to_regtype|set"
    r"|currentdatabase|object_id|nextval"
)
_ENDS_LIST = frozenset({"where", "group", "order", "having", "limit", "union", "select", "except", "intersect", ";"})
_WRITES = frozenset({"insert", "update", "delete", "merge", "into", "create"})
# Each is spelt to its end, as T-SQL needs no semicolon before the next statement.
_SESSION_SETTING = re.compile(
    r"""(?ix)\s*(?:
        (?:ALTER\s+SESSION\s+)?SET\s+(?:NAMES|AUTOCOMMIT|ISOLATION_LEVEL|CLIENT_ENCODING)\b[^;]*
        |SET\s+(?:SESSION\s+)?(?:CHARACTERISTICS\s+AS\s+)?TRANSACTION\s+(?:ISOLATION\s+LEVEL\s+)?\w+(?:\s+\w+)?
        |SET\s+IDENTITY_INSERT\s+\S+\s+(?:ON|OFF)
        |(?:INSTALL|LOAD)\s+\w+  # One of DuckDB's extensions.
        |BEGIN\s+:\w+\s*:=\s*dbms_transaction\.local_transaction_id\([\w\s]*\);\s*END
    )[;\s]*"""
)


def is_housekeeping(sql: str, dialect: str | None) -> bool:
    """
    >>> is_housekeeping("SELECT relname FROM pg_catalog.pg_class c JOIN pg_namespace n ON true", "postgres")
    True
    >>> is_housekeeping("SELECT 1 FROM pg_class, orders", "postgres"), is_housekeeping("SELECT refresh()", "postgres")
    (False, False)
    """
    found = [token for token in tokens(sql, syntax_for(sql, dialect)) if token.kind != "comment"]
    words = [token.keyword for token in found]
    if not words or _SESSION_SETTING.fullmatch(sql):
        return True
    if ";" in words[:-1] or words[0] not in ("select", "with", "("):
        return ";" not in words[:-1] and words[0] in _ONLY_LOOKS
    if not _WRITES.isdisjoint(words):
        return False
    ctes = {found[at - 2].text.lower() for at in range(2, len(words)) if words[at - 1 : at + 1] == ["as", "("]}
    if tables := [name for name in _tables(found) if name not in ctes]:
        is_catalog = not tables[0].endswith("(") or _CATALOG_FUNCTION.fullmatch(tables[0])
        return bool(is_catalog) and all(map(_SYSTEM_TABLE.fullmatch, tables))
    calls = (found[at - 1] for at in range(1, len(words)) if words[at] == "(" and words[at - 1] != "select")
    return all(token.kind == "sign" or _SESSION_FUNCTION.fullmatch(token.text.lower()) for token in calls)


def _tables(found: list[Token]) -> Iterator[str]:
    """What stands in each FROM list, in lower case. A function's name ends with its parenthesis."""
    in_list = [False]  # One entry for each level of parentheses.
    name: str | None = None
    for token in [*found, Token("sign", ";", 0)]:
        word = token.keyword
        if name is not None and (word == "." or (token.kind != "sign" and (not name or name.endswith(".")))):
            name = None if word == "select" else name + token.text.lower()
            continue
        if name:
            yield name + "(" * (word == "(")
        is_nested_join = name == "" and word == "("
        name = "" if word in ("from", "join") or (word == "," and in_list[-1]) or is_nested_join else None
        if word == "(":
            in_list.append(False)
        elif word == ")" and len(in_list) > 1:
            in_list.pop()
        elif word == "from" or word in _ENDS_LIST:
            in_list[-1] = word == "from"
