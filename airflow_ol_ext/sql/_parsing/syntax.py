"""How each dialect writes SQL. What the SQL then means is the resolver's business."""

from typing import Literal, NamedTuple


class Syntax(NamedTuple):
    name: str
    grammars: tuple[str, ...]
    """The sqlglot parsers to try, in order. A relative often knows a form that the dialect's own parser lacks."""

    name_quotes: str = '"'
    bracket_subscripts: bool = False
    """Whether ``a[i]`` is a subscript although ``[i]`` is a name."""
    string_quotes: str = "'"
    backslash_escapes: bool = False
    triple_quotes: bool = False
    dollar_quotes: bool = False
    chosen_quotes: bool = False
    """As in ``q'[it's]'``."""
    line_comments: tuple[str, ...] = ("--",)
    """Regular expressions."""
    nested_comments: bool = False
    executable_comments: bool = False
    """Whether the text of ``/*! ... */`` is SQL."""
    client_commands: str | None = None
    """A regular expression for a whole command that is meant for the database's shell, and need not lex as SQL."""

    client_words: frozenset[str] = frozenset()
    """What starts such a command only outside a block, where it may also end in a semicolon."""
    name_characters: str = "$"
    """Allowed in an unquoted name, beside letters, digits and underscores."""
    hash_names: bool = False
    """Whether a name may start with ``#``."""
    digit_names: bool = False
    """Whether a name may start with a digit."""
    path_names: bool = False
    """Whether a project's name may hold dashes, and one pair of quotes a whole dotted name."""
    stages: bool = False
    selects_positions: bool = False
    """Whether ``SELECT $1 FROM t`` reads a column."""
    file_tables: bool = False
    """Whether ``FROM 'orders.csv'`` reads a file."""
    substitution_marks: str = ""
    """What the shell's variables start with, as in ``&day``."""
    typed_placeholders: bool = False
    """As in ``{day:Date}``."""

    unsettled_functions: frozenset[str] = frozenset()
    """sqlglot would lose an argument of these, by taking it for a date part."""
    arrows: Literal["lambda", "json", "either"] = "lambda"
    """What ``f(a -> b)`` holds."""

    semicolons: Literal["required", "optional", "unknown"] = "required"
    declare_sections: Literal["never", "in routines", "always", "unknown"] = "never"
    """Where one DECLARE starts many declarations, up to BEGIN."""
    declarations_after_as: bool = False
    """Whether a routine declares its variables without DECLARE."""
    macros_hold_statements: bool = False
    bare_variables: bool = True
    """Whether a statement may name a variable without ``:`` or ``@``."""
    columns_hide_variables: bool = False
    called_subscripts: bool = False
    """Whether ``rows(i)`` is an element of a variable."""
    quoted_patterns: bool = False
    """Whether a quoted name in a select list may be a regular expression."""
    chains: bool = False
    """Whether ``->>`` joins statements."""
    functions_write: bool = False
    """Whether a function that a SELECT calls may change tables."""
    pure_functions: bool = False
    """Whether a function in another language is cut off from all tables."""
    schemas_drop_tables: bool = True
    """Whether DROP SCHEMA takes its tables along even without CASCADE."""
    databases_drop_tables: bool = True
    enters_new_schemas: bool = False
    """Whether CREATE SCHEMA and CREATE DATABASE are also a USE."""
    transactions_undo_path: bool = False
    select_into_tables: bool = False
    empty_select_lists: bool = False
    use_names: Literal["schema", "database"] = "schema"
    """What ``USE x`` chooses."""
    execute_runs: Literal["prepared statement", "procedure"] = "prepared statement"
    """What ``EXECUTE x`` runs."""


_LINE = r"[^\r\n]*"
_CONTINUED = r"(?:[^\r\n]*-[ \t]*\r?\n)*[^\r\n]*"
_SQL_PLUS = (
    rf"\.[ \t]*(?![^\r\n])|(?:HOST|\$|!)[ \t]+(?![(:= \t]){_CONTINUED}(?<!;)(?![^\r\n])"
    rf"|(?:@|(?:ORADEBUG|PROMPT|REM|REMARK)\b(?!\s*:=)){_LINE}"
    r"|(?:SPOOL|WHENEVER|DEFINE|UNDEFINE|VARIABLE|SHOW?|ROLL(?=;)|CONNECT|EXEC|SET|EXIT|QUIT)\b(?!\s*(?::=|WHEN\b))[^;\r\n]*"
    # These are also fair names in PL/SQL, where a semicolon ends the line.
    r"|(?:COL(?:UMN)?\s+\S+\s+(?:FOR(?:MAT)?|HEA(?:DING)?|NEW_V(?:ALUE)?|NOPRINT|CLEAR)|[TB]TITLE|DISCONNECT"
    rf"|BREAK\s+ON|COMPUTE\s+\w+|CLEAR\s+(?:COL|BRE|COMP|SCR|BUFF)\w*|ACC(?:EPT)?\s+\w+\s+\w+(?=\s))\b{_CONTINUED}"
    r"|(?:ACC(?:EPT)?|COL(?:UMN)?|CONN|DEF|UNDEF|DESC|DISC|HOST|PAUSE|PRINT|PRO|REP(?:HEADER|FOOTER)|TIMING|VAR"
    r"|START(?!\s+(?:WITH|TRANSACTION)))(?:[ \t]+(?![(: \t]|=(?!=))[^;\r\n]*)?(?![^\r\n])"
)

_WITH_UNIT_AS_VALUE = frozenset({"DATE_ADD", "DATE_BIN", "DATE_DIFF", "DATE_TRUNC", "TIME_BUCKET"})
_POSTGRES = Syntax(
    "postgres",
    grammars=("postgres", "duckdb"),
    dollar_quotes=True,
    nested_comments=True,
    client_commands=rf"\\{_LINE}",
    unsettled_functions=_WITH_UNIT_AS_VALUE,
    arrows="json",
    declare_sections="in routines",
    select_into_tables=True,
    empty_select_lists=True,
    functions_write=True,
    schemas_drop_tables=False,
    transactions_undo_path=True,
)
_HIVE = Syntax(
    "hive",
    grammars=("hive", "spark"),
    name_quotes="`",
    string_quotes="'\"",
    backslash_escapes=True,
    client_commands=r"(?:!|dfs\s|source\s|ADD\s+(?:JAR|FILE|ARCHIVE)|SET\s+\w+[.:][\w.:-]+\s*=)(?:(?!-- COMMAND)[^;])*"
    r"|%sql\b|%(?:py|python|scala|r|run|sh|fs|md|pip)\b(?s:.*?)(?=\n-- COMMAND -|\Z)",
    name_characters="",
    quoted_patterns=True,
    pure_functions=True,
    databases_drop_tables=False,
    schemas_drop_tables=False,
    digit_names=True,
)
_SPARK = _HIVE._replace(
    name="spark", grammars=("spark", "databricks"), nested_comments=True, dollar_quotes=True, substitution_marks="$"
)
_TRINO = Syntax(
    "trino",
    pure_functions=True,
    grammars=("trino", "presto"),
    unsettled_functions=_WITH_UNIT_AS_VALUE,
    schemas_drop_tables=False,
)

_DIALECTS = (
    _POSTGRES,
    _POSTGRES._replace(
        name="redshift",
        grammars=("redshift", "postgres", "snowflake"),
        backslash_escapes=True,
        hash_names=True,
        functions_write=False,
        pure_functions=True,
    ),
    Syntax(
        "mysql",
        grammars=("mysql", "postgres"),
        functions_write=True,
        name_quotes="`",
        string_quotes="'\"",
        backslash_escapes=True,
        line_comments=(r"--(?![\w(])", r"(?<![\w)])--", "#"),  # In `a--b`, the dashes are two minus signs.
        executable_comments=True,
        arrows="json",
        client_commands=r"(?:\\|(?:source|tee|charset)\s)[^;\r\n]*|(?:warnings|nowarning|notee)\b"
        r"|use[ \t]+(?:\w+|`[^`\n]+`)(?=[ \t]*\r?\n)",
        digit_names=True,
    ),
    Syntax(
        "sqlite", grammars=("sqlite", "postgres"), name_quotes='"`[', client_commands=rf"\.[a-z]{_LINE}", arrows="json"
    ),
    Syntax(
        "duckdb",
        grammars=("duckdb", "postgres"),
        schemas_drop_tables=False,
        dollar_quotes=True,
        nested_comments=True,
        client_commands=rf"\.[a-z]{_LINE}",
        file_tables=True,
        unsettled_functions=_WITH_UNIT_AS_VALUE,
        arrows="either",
    ),
    Syntax(
        "snowflake",
        grammars=("snowflake",),
        backslash_escapes=True,
        dollar_quotes=True,
        line_comments=("--", "(?<!:)//"),
        client_commands=rf"![a-z]{_LINE}|(?:PUT|GET|LIST|LS|REMOVE|RM)\s+'?(?:@|file:)[^;]*",
        stages=True,
        selects_positions=True,
        chains=True,
        pure_functions=True,
        enters_new_schemas=True,
        file_tables=True,
        substitution_marks="&",
        declare_sections="always",
        bare_variables=False,
        use_names="database",
    ),
    Syntax(
        "bigquery",
        grammars=("bigquery",),
        schemas_drop_tables=False,
        name_quotes="`",
        string_quotes="'\"",
        backslash_escapes=True,
        triple_quotes=True,
        line_comments=("--", "#"),
        path_names=True,
        pure_functions=True,
        columns_hide_variables=True,
    ),
    _HIVE,
    _SPARK,
    _SPARK._replace(name="databricks", grammars=("databricks",)),
    _TRINO,
    _TRINO._replace(name="presto", grammars=("presto", "trino")),
    _TRINO._replace(name="athena", grammars=("trino", "hive"), name_quotes='"`'),
    Syntax(
        "tsql",
        grammars=("tsql",),
        schemas_drop_tables=False,
        name_quotes='"[',
        nested_comments=True,
        client_commands=rf":[a-z]{_LINE}",
        name_characters="$#@",
        hash_names=True,
        semicolons="optional",
        bare_variables=False,
        select_into_tables=True,
        use_names="database",
        execute_runs="procedure",
    ),
    Syntax(
        "oracle",
        grammars=("oracle", "snowflake"),
        chosen_quotes=True,
        line_comments=("--", r"(?<![^\n])#(?i:PAUSE|PROMPT)\b"),  # After a #, SQL*Plus takes a command anywhere.
        client_commands=_SQL_PLUS,
        client_words=frozenset({"ACC", "ACCEPT", "COL", "COLUMN", "CONN", "DEF", "PAUSE", "TIMING", "UNDEF", "VAR"}),
        declarations_after_as=True,
        columns_hide_variables=True,
        called_subscripts=True,
        name_characters="$#@",
        substitution_marks="&",
        declare_sections="always",
        execute_runs="procedure",
    ),
    Syntax(
        "teradata",
        grammars=("teradata", "snowflake", "oracle"),
        client_commands=rf"\.[a-z]{_LINE}",
        name_characters="$#",
        macros_hold_statements=True,
        execute_runs="procedure",
    ),
    Syntax(
        "clickhouse",
        grammars=("clickhouse",),
        name_quotes='"`',
        backslash_escapes=True,
        dollar_quotes=True,
        line_comments=("--", "#[ !]", "//"),
        nested_comments=True,
        digit_names=True,
        file_tables=True,
        typed_placeholders=True,
    ),
)
SYNTAXES = {syntax.name: syntax for syntax in _DIALECTS}

_DATE_FUNCTIONS = _WITH_UNIT_AS_VALUE.union(
    {"DATEADD", "DATEDIFF", "DATE_SUB", "TIMESTAMPADD", "TIMESTAMPDIFF", "TIMESTAMP_DIFF"}
)
# At the start of a line or before prose. Elsewhere, `#` starts a temporary table's name or is an operator.
_HASH_COMMENTS = (r"(?<![^\n])#(?!\w|#\w)", r"(?<=\s)# (?=[A-Za-z']+ [A-Za-z])", "#standardSQL")
COMMON = Syntax(
    "common",
    grammars=("", "snowflake", "postgres", "mysql", "databricks", "bigquery", "tsql", "oracle", "trino", "teradata",
              "clickhouse", "duckdb"),
    name_quotes='"`[',
    bracket_subscripts=True,
    dollar_quotes=True,
    chosen_quotes=True,
    line_comments=("--", *_HASH_COMMENTS, r"(?<![^\s;])//"),
    client_commands=rf"(?:\\|\.[a-z]){_LINE}",
    hash_names=True,
    path_names=True,
    stages=True,
    file_tables=True,
    typed_placeholders=True,
    unsettled_functions=_DATE_FUNCTIONS,
    arrows="either",
    semicolons="unknown",
    chains=True,
    functions_write=True,
    transactions_undo_path=True,
    declare_sections="unknown",
    declarations_after_as=True,
    macros_hold_statements=True,
    select_into_tables=True,
)  # fmt: skip
"""With no dialect given: whatever any of them writes, where that is not ambiguous."""
