"""Whether a value is a secret, judged by what stands before it."""

from __future__ import annotations

import re

from airflow_ol_ext.secrets.context import Context
from airflow_ol_ext.secrets.lexer import Syntax, Token
from airflow_ol_ext.secrets.names import OBJECT_STORE_FUNCTIONS, SECRET_ARGUMENTS, Secrecy, secrecy

_COMPARISONS = frozenset(("=", "==", "<>", "!=", ":="))
_NAMED_ARGUMENTS = frozenset(("=>", ":"))
_ACCOUNT_WORDS = frozenset(("user", "login", "role"))
_NOT_A_PASSWORD = frozenset(("password", "values", "random", "null", "default", "old_password"))
_CLICKHOUSE_FORMAT = re.compile(
    r"(?:csv|tsv|tab|json|parquet|orc|avro|arrow|native|rowbinary|values|lineas|rawblob|protobuf|msgpack|custom)[a-z]*"
    r"|auto|one|npy|nosign|none|gzip|gz|zstd|brotli|xz|lz4|.*\s.*",
    re.IGNORECASE | re.DOTALL,
)
_CIPHER = re.compile(r"aes[\w/:-]*|bf[\w/:-]*|\w+-algo=.*", re.IGNORECASE)


def is_secret(token: Token, context: Context, syntax: Syntax) -> bool:
    if _is_account_password(token, context, syntax):
        return True
    if token.kind == "string":
        return _is_named_secret(context, syntax) or _is_secret_argument(token, context) or context.in_secret_column
    if token.opener == '"' and not context.inside.in_query:
        # With no dialect given this may be a string; but in `CREATE TABLE t (password "char")` it is a type.
        is_value = context.back(1).kind == "sign" or context.inside.function == "options"
        return (is_value or bool(context.words & _ACCOUNT_WORDS)) and _is_named_secret(context, syntax)
    return False


def starts_secret_setting(context: Context) -> bool:
    """After ``SET fs.s3a.secret.key=``, where Hive and Spark take the rest of the line as it stands."""
    if context.back(1).keyword != "=" or context.inside.in_query or "set" not in context.words:
        return False
    name = context.name_ending_at(2)
    return "." in name and secrecy(name) is not Secrecy.NONE


def _is_account_password(token: Token, context: Context, syntax: Syntax) -> bool:
    """The forms in which a password may also be a bare word or a number."""
    previous = context.back(1).keyword
    if previous not in ("by", "as", "using", "values", "replace", "password", "=") or token.keyword in _NOT_A_PASSWORD:
        return False
    if previous == "by" and context.back(2).keyword == "identified":
        return not syntax.prose or token.kind == "string" or bool(context.words & _ACCOUNT_WORDS)
    if previous == "=":
        if context.inside.in_query or syntax.prose:
            return False
        if context.back(2).keyword == "password" and context.words & _ACCOUNT_WORDS:
            return not token.text.startswith(("@", "$")) or token.kind == "string"
        return token.kind == "string" and {"set", "password", "for"} <= context.words
    if previous in ("as", "using", "by"):
        # IDENTIFIED WITH plugin BY 'x'. In Oracle, IDENTIFIED BY x USING 'y' names a server.
        return bool(token.opener) and context.back(4).keyword == "identified" and context.back(3).keyword != "by"
    follows_identified = any(context.back(steps).keyword == "identified" for steps in range(3, 7))
    return follows_identified and (token.kind == "string" or previous == "replace")


def _is_named_secret(context: Context, syntax: Syntax) -> bool:
    """``PASSWORD 'x'``, ``CREDENTIALS AS 'x'``, ``password = 'x'``, ``'password' => 'x'``."""
    sign = context.back(1).keyword
    steps = 2 if sign in _COMPARISONS or sign in _NAMED_ARGUMENTS else 1
    if sign == "as" and context.back(2).keyword == "credentials":
        return not context.inside.in_query
    name = context.name_ending_at(steps)
    if name.lower() == "key" and context.words & {"pragma", "attach"}:
        return True
    kind = secrecy(name)
    if kind is Secrecy.NONE:
        return False
    if syntax.prose:
        # "Unexpected token 'FROM'" is a sentence, and "TOKEN 'x'" a piece of SQL.
        return kind is Secrecy.ALWAYS or name.isupper() or name == "credentials" or sign in ("=", "=>")
    if not context.inside.in_query or sign == "=>":
        return True
    # In a query, `SELECT password 'Password'` is an alias.
    return steps == 2 and (kind is Secrecy.ALWAYS or context.inside.function in OBJECT_STORE_FUNCTIONS)


def _is_secret_argument(token: Token, context: Context) -> bool:
    call = context.inside
    if context.back(1).keyword not in ("(", ","):
        return False
    if call.function in OBJECT_STORE_FUNCTIONS:
        follows_url = call.url_argument is not None and 0 < call.argument - call.url_argument <= 3
        return follows_url and not _CLICKHOUSE_FORMAT.fullmatch(token.text)
    if call.function in ("remote", "remotesecure") and call.argument == 3:
        # In remote(host, db, table, user, password) this is the user; only after `db.table` is it the password.
        return context.back(5).keyword == "." or "." in context.back(4).text
    if "engine" in context.words and "database" in context.words and call.function in ("mysql", "postgresql"):
        return call.argument == 3
    return call.argument in SECRET_ARGUMENTS.get(call.function, ()) and not _CIPHER.fullmatch(token.text)
