"""What each dialect means by the same syntax. The resolver asks this table, and never a dialect's name."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple

from airflow_ol_ext.sql._case import ALWAYS_LOWER, EXACT, FOLDS_DOWN, FOLDS_UP, IGNORES_CASE, CaseRule

Clause = Literal["select", "on", "where", "group", "having", "qualify", "order"]


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_STANDARD_WORDS = words("DEFAULT CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER LOCALTIME LOCALTIMESTAMP")
_SESSION_WORDS = _STANDARD_WORDS | words("CURRENT_CATALOG CURRENT_ROLE CURRENT_SCHEMA SESSION_USER")
_ERROR_WORDS = words("SQLCODE SQLERRM SQLSTATE")


class Quirks(NamedTuple):
    """Each default is what most dialects do."""

    tables: CaseRule = IGNORES_CASE
    columns: CaseRule = IGNORES_CASE
    """Aliases and CTE names follow it too."""

    # Tables
    default_schema: str | None = None
    """What ``db..t`` leaves out, and where a bare name is unless the session says otherwise."""
    pg_catalog: frozenset[str] = frozenset()
    """The usual tables of that schema, which comes before any search path."""
    temporary_schemas: frozenset[str] = frozenset()
    temporary_tables_have_schemas: bool = False
    """A temporary ``t`` is also found as ``schema.t``."""
    dummy_tables: frozenset[str] = words("dual")
    """Lower-case names that stand for one row of nothing."""
    file_formats: frozenset[str] = frozenset()
    """``FROM parquet.`/path``` reads a file."""
    arrays_as_tables: Literal["never", "where plausible", "always"] = "never"
    """When ``FROM orders o, o.items i`` unnests, though ``o`` might be a schema."""
    recursion_needs_keyword: bool = False
    target_is_in_from: bool = False
    """``UPDATE t ... FROM t AS x`` names one table, and not a self-join."""
    joins_by_naming: bool = False
    """UPDATE and DELETE join any table that a column's qualifier names."""
    updatable_ctes: bool = False
    """``WITH c AS (...) DELETE FROM c`` changes the table behind ``c``."""
    updatable_views: bool = True
    """A change to a view reaches its table without a trigger."""
    created_columns_match_by_name: bool = False
    """In ``CREATE TABLE t (a int) SELECT b``, ``b`` is a second column."""
    inserts_skip_generated: bool = False
    """An INSERT without a column list passes over identity and computed columns."""
    pads_inserts: bool = False
    """An INSERT without a column list may give too few values."""
    overwrites_whole_tables: bool = False
    """OVERWRITE without a PARTITION clause leaves no old row, even in a partition that gets no new one."""
    sets_rows: bool = False
    """``SET ROW = r`` and ``VALUES r`` write a whole record."""
    rename_keeps_schema: bool = True
    """``ALTER TABLE s.a RENAME TO b`` makes ``s.b``."""

    # Routines
    overloads: bool = False
    """Several routines may share a name."""
    has_packages: bool = False
    names_in_variables: bool = False
    """As in ``FROM IDENTIFIER(:name)``."""
    routines_use_own_schema: bool = False
    """Short names in a routine or a view are sought in its schema, wherever its caller is."""

    # Names in expressions
    early_aliases_in: tuple[Clause, ...] = ()
    """Whether a select-list alias may be used by a later item, in ON, and in WHERE. The other clauses always may."""
    aliases_first_in: tuple[Clause, ...] = ("having", "order")
    """Where an alias beats a known column even inside an expression. As a bare ORDER BY key it always does."""
    aliases_beat_columns: bool = False
    keywords: frozenset[str] = _STANDARD_WORDS
    """Upper-case words that parse as columns, but are functions without parentheses."""
    pseudo_columns: frozenset[str] = frozenset()
    """What every table seems to have, and no schema lists."""
    dotted_fields: bool = False
    """``a.b`` may be field ``b`` of a column ``a`` that no schema shows."""
    whole_rows: Literal["never", "where certain", "where plausible", "always"] = "never"
    """When a table's bare alias stands for its row, as in ``TO_JSON(t)``, though it might name an unknown column."""
    methods: frozenset[str] | Literal["all"] = frozenset()
    """Upper-case functions that may be called on a column, as in ``doc.value('/a', 'int')``."""

    quotes_make_strings: bool = False
    """``"a"`` is a string if there is no such column."""
    is_guess: bool = False
    """No dialect is given or shown, so text that dialects read differently is in doubt."""
    dollar_columns: bool = False
    """``$1`` is the first column, and not a placeholder."""
    in_takes_table: bool = False
    """``a IN t`` reads a table."""
    scalar_min_max: bool = False
    """``MAX(a, b)`` compares two values of one row."""

    # Queries
    using_columns_first: bool = True
    """``*`` over a USING join starts with the shared columns. Otherwise they stay where the left side has them."""
    intersect_binds_tighter: bool = True
    lateral_without_keyword: bool = False
    """A subquery in FROM sees the entries before it."""
    column_patterns: bool = False
    """An expression around ``COLUMNS(...)`` is repeated for each column."""
    excepts_patterns: bool = False
    """A string in ``* EXCEPT (...)`` is a regular expression."""
    structs_by_position: bool = False
    """A struct that meets another, or a declared type, takes that one's names by position."""
    quoted_paths_lack_alias: bool = False
    """A dotted name in one pair of quotes does not answer to its last part."""
    generator_columns: Mapping[str, str] = MappingProxyType({})
    """The columns of table functions, where they differ from the usual ones."""
    unnest_spreads_structs: bool = False
    """The fields of an unnested struct are columns."""

    # Names of output columns
    unnamed_column: str = "_col_{position}"
    """``position`` counts all columns from 0; ``count`` only the unnamed ones."""
    repeated_column: str = "_col_{position}"
    """``count`` counts the earlier columns called ``name``."""
    values_column: str = "column{number}"
    """``position`` counts from 0, ``number`` from 1."""
    exploded_column: str | None = None
    """What ``SELECT EXPLODE(a)`` or ``SELECT UNNEST(a)`` is called."""
    pivot_column: str = "{value}_{aggregate}"
    pivot_names_lone_aggregate: bool = True
    """The alias of a PIVOT's only aggregate goes into its columns' names."""
    pivot_string: str = "{}"
    """The column that PIVOT makes for a string."""
    pivot_number: str = "{}"
    unpivot_values_first: bool = False
    """UNPIVOT's value columns come before its name column."""
    names_from_functions: bool = False
    """``SUM(a)`` is called ``sum``."""
    names_through_casts: bool = False
    """``CAST(a AS int)`` is called ``a``."""
    names_from_sources: bool = False
    """``SELECT AMOUNT`` is called ``Amount`` if the table spells it so."""


_JSON_WALKERS = dict.fromkeys(("JSON_EACH", "JSON_TREE"), "key value type atom id parent fullkey path")

_PG_CATALOG = """
    attrdef attribute class constraint database depend description enum extension index indexes inherits locks
    matviews namespace partitioned_table proc rewrite roles sequence sequences settings stat_activity stat_all_tables
    stat_database stat_replication stat_user_indexes stat_user_tables stats tables timezone_names trigger type user
    views
"""

_POSTGRES = Quirks(
    pg_catalog=frozenset(f"pg_{name}" for name in _PG_CATALOG.split()),
    tables=FOLDS_DOWN._replace(most_bytes=63),
    columns=FOLDS_DOWN._replace(most_bytes=63),
    default_schema="public",
    temporary_schemas=words("pg_temp"),
    pads_inserts=True,
    dummy_tables=frozenset(),
    recursion_needs_keyword=True,
    aliases_first_in=(),
    keywords=_SESSION_WORDS | _ERROR_WORDS | words("USER SYSTEM_USER"),
    pseudo_columns=words("CTID XMIN XMAX CMIN CMAX TABLEOID"),
    whole_rows="where plausible",
    exploded_column="unnest",
    names_from_functions=True,
    overloads=True,
    names_through_casts=True,
)
_REDSHIFT = _POSTGRES._replace(
    tables=ALWAYS_LOWER._replace(most_bytes=127),
    columns=ALWAYS_LOWER._replace(most_bytes=127),
    arrays_as_tables="where plausible",
    inserts_skip_generated=True,
    early_aliases_in=("select", "where"),
    aliases_first_in=("having", "order"),
    keywords=_POSTGRES.keywords | words("SYSDATE CURRENT_USER_ID CURRENT_AWS_ACCOUNT CURRENT_NAMESPACE"),
    pseudo_columns=words("$PATH $SIZE"),
    dotted_fields=True,
    whole_rows="never",
)
_MYSQL = Quirks(
    tables=EXACT,
    temporary_tables_have_schemas=True,
    recursion_needs_keyword=True,
    rename_keeps_schema=False,
    aliases_first_in=("having",),
    keywords=_STANDARD_WORDS | words("UTC_DATE UTC_TIME UTC_TIMESTAMP"),
    pseudo_columns=words("_ROWID"),
    values_column="column_{position}",
    created_columns_match_by_name=True,
    routines_use_own_schema=True,
)
_SQLITE = Quirks(
    default_schema="main",
    temporary_schemas=words("temp"),
    dummy_tables=frozenset(),
    early_aliases_in=("on", "where"),
    aliases_first_in=("having",),
    pseudo_columns=words("ROWID _ROWID_ OID"),
    using_columns_first=False,
    intersect_binds_tighter=False,
    in_takes_table=True,
    scalar_min_max=True,
    updatable_views=False,
    quotes_make_strings=True,
    inserts_skip_generated=True,
    generator_columns={**_JSON_WALKERS, "GENERATE_SERIES": "value"},
    repeated_column="{name}:{count}",
    names_from_sources=True,
)
_DUCKDB = Quirks(
    default_schema="main",
    temporary_schemas=words("temp"),
    dummy_tables=frozenset(),
    recursion_needs_keyword=True,
    early_aliases_in=("select", "where"),
    aliases_first_in=("having",),
    keywords=_SESSION_WORDS,
    pseudo_columns=words("ROWID"),
    dotted_fields=True,
    whole_rows="where plausible",
    methods="all",
    lateral_without_keyword=True,
    column_patterns=True,
    inserts_skip_generated=True,
    generator_columns={**_JSON_WALKERS, "RANGE": "range"},
    using_columns_first=False,
    repeated_column="{name}_{count}",
    values_column="col{position}",
    names_from_sources=True,
)
_SNOWFLAKE = Quirks(
    tables=FOLDS_UP,
    columns=FOLDS_UP,
    default_schema="PUBLIC",
    overwrites_whole_tables=True,
    dollar_columns=True,
    names_in_variables=True,
    overloads=True,
    routines_use_own_schema=True,
    pivot_string="'{}'",
    generator_columns={"EXPLODE": "seq key path index value this"},
    temporary_tables_have_schemas=True,
    rename_keeps_schema=False,
    early_aliases_in=("select", "on", "where"),
    pseudo_columns=words("""
        METADATA$ACTION METADATA$ISUPDATE METADATA$ROW_ID METADATA$FILENAME METADATA$FILE_ROW_NUMBER
        METADATA$FILE_CONTENT_KEY METADATA$FILE_LAST_MODIFIED METADATA$START_SCAN_TIME SQLROWCOUNT
    """),
)
_BIGQUERY = Quirks(
    tables=EXACT,
    temporary_schemas=words("_session"),
    overwrites_whole_tables=True,
    dummy_tables=frozenset(),
    arrays_as_tables="always",
    recursion_needs_keyword=True,
    keywords=_STANDARD_WORDS | words("CURRENT_DATETIME"),
    pseudo_columns=words("_PARTITIONTIME _PARTITIONDATE _TABLE_SUFFIX _FILE_NAME"),
    dotted_fields=True,
    whole_rows="always",
    structs_by_position=True,
    quoted_paths_lack_alias=True,
    unnest_spreads_structs=True,
    unnamed_column="f{count}_",
    pivot_column="{aggregate}_{value}",
    pivot_number="_{}",
    unpivot_values_first=True,
)
_HIVE = Quirks(
    tables=ALWAYS_LOWER,
    columns=ALWAYS_LOWER,
    temporary_tables_have_schemas=True,
    dummy_tables=frozenset(),
    recursion_needs_keyword=True,
    rename_keeps_schema=False,
    pseudo_columns=words("INPUT__FILE__NAME BLOCK__OFFSET__INSIDE__FILE GROUPING__ID ROW__ID"),
    dotted_fields=True,
    unnamed_column="_c{position}",
    excepts_patterns=True,
    structs_by_position=True,
    exploded_column="col",
    values_column="col{number}",
)
_SPARK = _HIVE._replace(
    columns=IGNORES_CASE,
    temporary_schemas=words("global_temp"),
    temporary_tables_have_schemas=False,
    file_formats=words("avro binaryfile csv delta json orc parquet text xml"),
    rename_keeps_schema=True,
    early_aliases_in=("select",),
    pseudo_columns=words("GROUPING__ID _METADATA"),
    unnamed_column="_col_{position}",
    pivot_names_lone_aggregate=False,
    names_in_variables=True,
    names_through_casts=True,
)
_PRESTO = Quirks(
    tables=ALWAYS_LOWER,
    columns=ALWAYS_LOWER,
    dummy_tables=frozenset(),
    recursion_needs_keyword=True,
    aliases_first_in=("order",),
    keywords=_SESSION_WORDS | words("CURRENT_PATH"),
    pseudo_columns=words("$PATH $BUCKET $PARTITION $FILE_SIZE $FILE_MODIFIED_TIME"),
    dotted_fields=True,
    unnest_spreads_structs=True,
    unnamed_column="_col{position}",
    structs_by_position=True,
    values_column="_col{position}",
)
_TSQL = Quirks(
    default_schema="dbo",
    routines_use_own_schema=True,
    updatable_ctes=True,
    inserts_skip_generated=True,
    unpivot_values_first=True,
    generator_columns={"GENERATE_SERIES": "value"},
    dummy_tables=frozenset(),
    target_is_in_from=True,
    aliases_first_in=(),
    keywords=_STANDARD_WORDS | words("USER SESSION_USER SYSTEM_USER"),
    pseudo_columns=words("$ACTION $IDENTITY $ROWGUID"),
    methods=words("VALUE QUERY EXIST NODES TOSTRING GETLEVEL GETANCESTOR STASTEXT STDISTANCE STINTERSECTS STAREA"),
)
_ORACLE = Quirks(
    tables=FOLDS_UP,
    columns=FOLDS_UP,
    temporary_tables_have_schemas=True,
    dummy_tables=words("dual sys.dual"),
    sets_rows=True,
    has_packages=True,
    routines_use_own_schema=True,
    pivot_string="'{}'",
    keywords=_STANDARD_WORDS | _ERROR_WORDS | words("USER UID SYSDATE SYSTIMESTAMP DBTIMEZONE SESSIONTIMEZONE ROWNUM"),
    pseudo_columns=words("ROWID ORA_ROWSCN"),
    intersect_binds_tighter=False,
)
_TERADATA = Quirks(
    dummy_tables=frozenset(),
    recursion_needs_keyword=True,
    target_is_in_from=True,
    joins_by_naming=True,
    rename_keeps_schema=False,
    early_aliases_in=("select", "where"),
    aliases_first_in=("having",),
    keywords=_STANDARD_WORDS | words("USER DATE TIME SESSION DATABASE ACCOUNT ROLE PROFILE"),
)
_CLICKHOUSE = Quirks(
    tables=EXACT,
    columns=EXACT,
    dummy_tables=words("system.one"),
    recursion_needs_keyword=True,
    rename_keeps_schema=False,
    early_aliases_in=("select", "on", "where"),
    excepts_patterns=True,
    aliases_beat_columns=True,
    inserts_skip_generated=True,
    in_takes_table=True,
    pseudo_columns=words("_PART _PARTITION_ID _TABLE _SHARD_NUM _PATH _FILE"),
    dotted_fields=True,
    using_columns_first=False,
    values_column="c{number}",
)

_BY_DIALECT = {
    "postgres": _POSTGRES,
    **dict.fromkeys(("materialize", "risingwave"), _POSTGRES._replace(tables=FOLDS_DOWN, columns=FOLDS_DOWN)),
    **dict.fromkeys(("mysql", "doris", "starrocks", "singlestore"), _MYSQL),
    **dict.fromkeys(("spark", "spark2", "databricks"), _SPARK),
    **dict.fromkeys(("presto", "trino", "athena", "dune"), _PRESTO),
    **dict.fromkeys(("tsql", "fabric"), _TSQL),
    **dict.fromkeys(("oracle", "exasol"), _ORACLE),
    "redshift": _REDSHIFT,
    "sqlite": _SQLITE,
    "duckdb": _DUCKDB,
    "snowflake": _SNOWFLAKE,
    "bigquery": _BIGQUERY,
    "hive": _HIVE,
    "teradata": _TERADATA,
    "clickhouse": _CLICKHOUSE,
}
_NO_DIALECT = Quirks(
    temporary_schemas=words("pg_temp global_temp _session"),
    file_formats=_SPARK.file_formats,
    arrays_as_tables="where plausible",
    updatable_ctes=True,
    inserts_skip_generated=True,
    keywords=_STANDARD_WORDS | _ERROR_WORDS | words("SYSDATE SYSTIMESTAMP ROWNUM CURRENT_SCHEMA"),
    pseudo_columns=_BIGQUERY.pseudo_columns | _SNOWFLAKE.pseudo_columns | words("ROWID"),
    whole_rows="where certain",
    is_guess=True,
    has_packages=True,
    methods=_TSQL.methods,
)


def quirks_of(dialect: str | None) -> Quirks:
    return _BY_DIALECT.get(dialect or "", _NO_DIALECT)


_BORROWED = words("""
    default_schema target_is_in_from joins_by_naming inserts_skip_generated early_aliases_in keywords pseudo_columns
    dotted_fields whole_rows dollar_columns in_takes_table generator_columns unnest_spreads_structs
    arrays_as_tables created_columns_match_by_name exploded_column excepts_patterns structs_by_position sets_rows
    is_guess
""")


def quirks_resembling(dialect: str) -> Quirks:
    """With no dialect given, the one that the text shows says what its names refer to, but not how they are spelt."""
    shown = quirks_of(dialect)
    return _NO_DIALECT._replace(**{quirk: getattr(shown, quirk) for quirk in _BORROWED})
