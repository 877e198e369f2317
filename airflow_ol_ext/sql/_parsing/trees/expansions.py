"""Forms that sqlglot lacks, put as ordinary SQL with the same lineage. Each function takes what its rule matched."""

import re
from dataclasses import replace

from airflow_ol_ext.sql._parsing.lexing.patterns import Cursor, Tokens, filled, joined, split_at_commas
from airflow_ol_ext.sql._parsing.lexing.tokens import PARAMETER, QUOTED, STRING, Token

_NAME_IN_STRING = r"`([^`]+)`|([^.`]+)"


def named_table(argument: Tokens) -> Tokens:
    """The table that an argument names, bare or in a string. A placeholder if that takes running it."""
    first = argument[0]
    if len(argument) == 1 and first.key == STRING and first.text.strip(".`"):
        names = [quoted or bare for quoted, bare in re.findall(_NAME_IN_STRING, first.text)]
        return joined([[Token(QUOTED, name, first.start + 1, first.end)] for name in names], ".")
    return argument if Cursor(argument).at("<name> <end>") else [replace(first, key=PARAMETER, text="?")]


def dictionary(call: Tokens) -> Tokens:
    """ClickHouse's ``FROM dictionary('d')``."""
    return named_table(call[2:-1])


def lookup(call: Tokens) -> Tokens:
    """ClickHouse's ``dictGet('d', 'a', key)`` is ``dictGet((SELECT a FROM d), key)``."""
    table, *rest = split_at_commas(call[2:-1])
    if Cursor(table).at("( SELECT") or not rest:
        return call
    columns: Tokens = filled("NULL", call[0])
    if re.match(r"(DICT|JOIN)GET(?!HIERARCHY|CHILDREN|DESCENDANTS)", call[0].key):
        columns = _named_columns(rest.pop(0))
    value = filled("( SELECT {} FROM {} )", call[0], columns, named_table(table))
    return filled("{} ( {} )", call[0], call[:1], joined([value, *rest]))


def _named_columns(argument: Tokens) -> Tokens:
    if any(token.key not in (STRING, "(", ")", ",", "TUPLE") for token in argument):
        return filled("IDENTIFIER ( {} )", argument[0], argument)
    return joined([[replace(token, key=QUOTED)] for token in argument if token.key == STRING])


def all_but(pattern: Token, regex: str) -> Tokens:
    """The start of a ``* EXCEPT (...)`` that keeps only the columns which match from their first letter."""
    return filled("* EXCEPT ( {}", pattern, [replace(pattern, key=STRING, text=f"^(?!{regex})")])


def chosen_columns(matched: Tokens) -> Tokens:
    """ClickHouse's ``COLUMNS('a') EXCEPT (`` and ``COLUMNS('a') REPLACE (``."""
    star = all_but(matched[2], f".*(?:{matched[2].text})")
    return filled("{} ," if matched[4].key == "EXCEPT" else "{} ) REPLACE (", matched[0], star)


def dotted_columns(columns: Tokens) -> Tokens:
    """The ``n.a`` in ClickHouse's list of columns is one name."""
    items = split_at_commas(columns[1:-1])
    if not all(Cursor(item).at("<name> <end>") for item in items) or all(len(item) == 1 for item in items):
        return columns
    names = [[replace(item[0], key=QUOTED, text="".join(token.text for token in item))] for item in items]
    return filled("( {} )", columns[0], joined(names))


def pipe_set(operator: Tokens) -> Tokens:
    """``|> SET a = 1`` is ``|> SELECT * REPLACE (1 AS a)``."""
    items = [filled("{} AS {}", item[0], item[2:], item[:1]) for item in split_at_commas(operator[1:])]
    return filled("SELECT * REPLACE ( {} )", operator[0], joined(items))


def pipe_rename(operator: Tokens) -> Tokens:
    """``|> RENAME a [AS] b``."""
    items = [filled("{} AS {}", item[0], item[:1], item[-1:]) for item in split_at_commas(operator[1:])]
    return filled("SELECT * RENAME ( {} )", operator[0], joined(items))


def with_expression(call: Tokens) -> Tokens:
    """BigQuery's ``WITH(a AS x, a + 1)`` is ``(SELECT a + 1 FROM (SELECT x AS a))``."""
    *variables, result = split_at_commas(call[2:-1])
    heads = [filled("( SELECT * , {} AS {} FROM", item[0], item[2:], item[:1]) for item in reversed(variables)]
    inner = [token for head in heads for token in head]
    return filled("( SELECT {} FROM {} ( SELECT NULL )" + " )" * (len(heads) + 1), call[0], result, inner)


def change_history(call: Tokens) -> Tokens:
    """BigQuery's ``APPENDS(TABLE t, start, end)`` has the columns of ``t``, and some of its own."""
    table, *bounds = split_at_commas(call[3:-1])
    own = "NULL AS _CHANGE_TYPE , NULL AS _CHANGE_TIMESTAMP" + " , NULL AS _CHANGE_IS_FOR_UPDATE" * (
        call[0].key == "CHANGES"
    )
    return filled(f"( SELECT * , {own} FROM {{}} WHERE BOUNDS ( {{}} ) )", call[0], table, joined(bounds))


def excluded_columns(call: Tokens) -> Tokens:
    """Trino's ``TABLE(exclude_columns(input => TABLE(t), columns => DESCRIPTOR(a)))``."""
    table, columns = Cursor(call[4:-2]), Cursor(call[4:-2])
    if not (table.seek("TABLE") and table.at("(...)") and columns.seek("DESCRIPTOR") and columns.at("(...)")):
        return call
    return filled("( SELECT * EXCEPT ( {} ) FROM ( {} ) )", call[0], columns.group(), table.group())


def named_last(phrases: Tokens) -> Tokens:
    """Teradata's ``(TITLE 'A', NAMED b)`` is ``(TITLE 'A') (NAMED b)``."""
    items = split_at_commas(phrases[1:-1])
    names, others = ([item for item in items if (item[0].key == "NAMED") is wanted] for wanted in (True, False))
    return filled("( {} ) ( {} )", phrases[0], joined(others), names[0]) if names else phrases


def json_path(parameter: Tokens) -> Tokens:
    """The ``:a`` of ``doc :a`` is no placeholder."""
    (token,) = parameter
    if not re.fullmatch(r":[^\W\d]\w*", token.text):
        return parameter
    return filled(": {}", token, [replace(token, key=QUOTED, text=token.text[1:], start=token.start + 1)])


def linked_table(pair: Tokens) -> Tokens:
    """Oracle's ``"T"@link`` is one name, as ``t@link`` is."""
    name, link = pair
    is_link = link.text.startswith("@") and link.start == name.end
    return [replace(name, text=name.text + link.text.upper(), end=link.end)] if is_link else pair
