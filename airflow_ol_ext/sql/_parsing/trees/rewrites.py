"""Syntax that sqlglot misreads or refuses, and what to give it instead. No rule may change the lineage."""

from airflow_ol_ext.sql._parsing.trees import expansions
from airflow_ol_ext.sql._parsing.trees.rewriting import Rewrite

_TABLE = "FROM|JOIN|UPDATE|USING <name>"
_TARGET = "INSERT [INTO|OVERWRITE] [TABLE] <name>"
_OPERAND = "<name>|)|<string>|<number>"
_OF_DELETE = "LOW_PRIORITY|QUICK|IGNORE"
_OF_WRITE = "LOW_PRIORITY|HIGH_PRIORITY|DELAYED|IGNORE"
_WITH_ONLY = "postgres redshift duckdb oracle common"
_AFTER_TABLE = """
    AS CROSS EXCEPT FULL GROUP HAVING INNER INTERSECT JOIN LATERAL LEFT LIMIT NATURAL ON ORDER QUALIFY RIGHT SELECT SET
    UNION USING VALUES WHERE WINDOW
"""
_TIME_UNIT = "YEAR|MONTH|DAY|HOUR|MINUTE|SECOND"
_TIME_UNITS = "DAYS|HOURS|MINUTES|SECONDS"

_TYPES = (
    "DATE|TIME|TIMESTAMP|DATETIME|DATETIME2|BIT|BYTEINT|TINYINT|SMALLINT|INT|INTEGER|BIGINT|DEC|DECIMAL|NUMERIC|FLOAT"
    "|MONEY|CHAR|NCHAR|VARCHAR|NVARCHAR|VARBINARY"
)
_ATTRIBUTES = "FORMAT|TITLE|NAMED|CASESPECIFIC|CS|UPPERCASE|UC|NOT"
_HINTS = (
    "NOLOCK|READUNCOMMITTED|READCOMMITTED|REPEATABLEREAD|SERIALIZABLE|READPAST|ROWLOCK|PAGLOCK|TABLOCK|TABLOCKX|UPDLOCK"
    "|XLOCK|HOLDLOCK|NOEXPAND"
)
_LOOKUPS = "|".join(
    [
        *(
            f"DICTGET{kind}{default}"
            for kind in ["", "STRING", "DATE", "DATETIME", "UUID", "IPV4", "IPV6", "FLOAT32", "FLOAT64"]
            + [f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
            for default in ("", "ORDEFAULT")
        ),
        "DICTGETORNULL|DICTGETALL|DICTGETHIERARCHY|DICTGETCHILDREN|DICTGETDESCENDANTS|DICTHAS|DICTISIN",
        "JOINGET|JOINGETORNULL",
    ]
)
_AFTER_VALUE = ",|AS|WHEN|THEN|ELSE|END|FROM|JOIN|WHERE|GROUP|HAVING|ORDER|LIMIT|UNION"
_STARTS_OPERAND = "SELECT|DISTINCT|WHERE|ON|BY|AND|OR|WHEN|THEN|ELSE|,|(|=|<|>|+|-|/"
_TAKES_OPERAND = """
    ALL AND ANY BETWEEN BOTH CASE DATE DISTINCT ELSE EXISTS FROM ILIKE IN INTERVAL INTO LEADING LIKE LIMIT NOT OR PRIOR
    SELECT TABLE THEN TIME TIMESTAMP TOP TRAILING VALUES WHEN
"""
_BEFORE_ARGUMENTS = "SELECT WHERE AND OR IN ON BY THEN ELSE VALUES MAX MIN TRIM TRUNC LAST_DAY TO_CHAR YEAR MONTH WEEK"

ALWAYS = (
    # Other spellings of the verbs
    Rewrite("REPLACE|UPSERT [LOW_PRIORITY|DELAYED] [INTO]", "INSERT INTO", after="<start>"),
    Rewrite("SEL", "SELECT", never_after=". AS", only="teradata"),
    Rewrite("INS [INTO]", "INSERT INTO", after="<start>"),
    Rewrite("INS", "INSERT", after="THEN", only="teradata"),
    Rewrite("INSERT (...)", "INSERT VALUES {1:}", after="THEN", before="<end>|WHEN"),
    Rewrite("UPD", "UPDATE", after="<start>|THEN", before="<name>", only="teradata"),
    Rewrite("UPD", "UPDATE", after="<start>"),
    Rewrite("DEL", "DELETE", after="<start>"),
    Rewrite("TABLE [ONLY]", "SELECT * FROM", after="<start>|UNION|EXCEPT|INTERSECT [ALL]", before="<name>"),
    Rewrite("TABLE", "SELECT * FROM", after="INTO <name> [(...)]", before="<name> <end>"),
    # sqlglot takes a column that is called list, with a subscript, for a constructor.
    Rewrite("LIST", "{0} + ARRAY", before="[", only="postgres redshift duckdb snowflake trino"),
    Rewrite("UNIQUE", "DISTINCT", after="SELECT", before="<name>"),
    Rewrite("UNIQUE", "DISTINCT", after="COUNT (", before="<name>"),
    Rewrite("VALUE", "VALUES", after=f"{_TARGET} [(...)]", before="("),
    Rewrite("( <number>|<string>|<parameter>", "VALUES {0:}", after=_TARGET, only="teradata"),
    # Words that would be taken for a table, an alias or a column
    Rewrite(f"{_OF_DELETE} [{_OF_DELETE}] [{_OF_DELETE}]", after="DELETE", before="<name>", only="mysql common"),
    Rewrite(
        f"{_OF_WRITE} [IGNORE]", after="INSERT|UPDATE", before="<name>", never_before="SET AS", only="mysql common"
    ),
    Rewrite("TOP (...) [PERCENT]", after="INSERT|UPDATE|DELETE|MERGE"),
    Rewrite("ONLY", after="FROM|JOIN|UPDATE|INTO|USING", before="<name>", never_before=_AFTER_TABLE, only=_WITH_ONLY),
    Rewrite("PARTITION|SUBPARTITION [FOR] (...)", after=_TABLE),
    Rewrite("PARTITION (...)", after=_TARGET, only="mysql oracle"),
    Rewrite("STREAM (...)", "{2:-1}", after="FROM|JOIN", only="spark databricks"),
    Rewrite("STREAM", after="FROM|JOIN", before="<name>", never_before=_AFTER_TABLE, only="databricks"),
    Rewrite("DATE|TIME|TIMESTAMP|DATETIME <parameter>", "{1}", never_after=". :"),
    Rewrite("UNKNOWN", "NULL", after="IS [NOT]"),
    Rewrite("LIMIT ALL|NULL", never_after="."),
    Rewrite("IDENTITY (...)", "NULL", after="SELECT|,", only="tsql common"),
    Rewrite("< %|@", "+", only="postgres common"),
    Rewrite("( + )"),
    Rewrite("EXTRACT", "EXTRACTVALUE", before="( <name> , <string>", only="oracle common"),
    Rewrite("<string> =", "{name} =", after="SELECT|DISTINCT|,", only="tsql"),
    Rewrite("<string> =", "{name} =", after="TOP <number>|(...) [PERCENT]", only="tsql"),
    Rewrite(f"( {_HINTS} ... )", after="<name>", never_after="WITH", within="FROM", only="tsql"),
    Rewrite("@", "-", after="SELECT|,|(", before="<name>", only="postgres common"),
    Rewrite("ALL", before="<end>", only="teradata"),
    Rewrite("IDENTIFIER ( <parameter> )", "?", after="INTO|OVERWRITE|TABLE"),
    Rewrite("(...)", "ARRAY $0", after="OPENROWSET ( BULK"),
    Rewrite("OPENROWSET ( BULK ARRAY (...) ... ) WITH (...)", "READ_FILES ( ARRAY $4 )"),
    Rewrite("OPENROWSET ( BULK ARRAY (...) ... )", "READ_FILES ( ARRAY $4 )"),
    Rewrite("OPENROWSET ( BULK <string> ... ) WITH (...)", "READ_FILES ( {3} )"),
    Rewrite("OPENROWSET ( BULK <string> ... )", "READ_FILES ( {3} )"),
    Rewrite("CHECKSUM", "CHECKSUM_AGG", before="(", only="presto trino athena"),
    Rewrite(f"CONVERT|TRY_CONVERT ( {_TYPES} [(...)] ,", "CONVERTED (", only="common"),
    Rewrite(
        "<parameter>",
        expansions.json_path,
        f"{_STARTS_OPERAND} <name>",
        never_after=_TAKES_OPERAND,
        only="databricks snowflake",
    ),
    Rewrite("<parameter> : = ...", "( {0:} )", before=_AFTER_VALUE, never_after="( , SELECT DISTINCT SET", nests=True),
    Rewrite("<parameter> (", "CALLED ( NOT {0} ,", after=_STARTS_OPERAND),  # Under NOT, a ${name} is reported.
    Rewrite("<quoted> <parameter>", expansions.linked_table, only="oracle"),
    Rewrite("( VALUES (...) ... )", "{1:-1}", after=_TARGET),
    Rewrite("OPENQUERY|OPENROWSET (...)", "?", after="<start> INSERT [INTO]", only="tsql common"),
    Rewrite("(...)", expansions.dotted_columns, after=_TARGET, only="clickhouse"),
    # Tables that a function names
    Rewrite(f"{_LOOKUPS} (...)", expansions.lookup, never_after=".", only="clickhouse common", nests=True),
    Rewrite("DICTIONARY ( <any> ... )", expansions.dictionary, after="FROM|JOIN", only="clickhouse common"),
    Rewrite("APPENDS|CHANGES ( TABLE <any> ... )", expansions.change_history, within="FROM", only="bigquery common"),
    Rewrite("SYSTEM . BUILTIN .", after="TABLE (", before="EXCLUDE_COLUMNS"),
    Rewrite("TABLE ( EXCLUDE_COLUMNS (...) )", expansions.excluded_columns),
    # Teradata's casts look like calls: day (FORMAT 'YYYYMM') (CHAR(6))
    Rewrite("( NAMED <name> , ... )", "( $4 ) ( NAMED $2 )", only="teradata"),
    Rewrite(f"( {_TYPES}|{_ATTRIBUTES} ... NAMED <name> ... )", expansions.named_last, only="teradata"),
    Rewrite("( NAMED <name> ) (...) [(...)]", "$4 $5 ( NAMED $2 )", only="teradata"),
    Rewrite(f"( FORMAT|TITLE <string> ... {_TYPES} ... )", ": : $4", only="teradata"),
    Rewrite("( FORMAT|TITLE <string> ... )", only="teradata"),
    Rewrite(f"( [NOT] CASESPECIFIC|CS|UPPERCASE , {_ATTRIBUTES} ... )", after=_OPERAND, only="teradata"),
    Rewrite("( [NOT] CASESPECIFIC|CS|UPPERCASE )", after=_OPERAND, never_after=_BEFORE_ARGUMENTS, only="teradata"),
    Rewrite(f"( {_TYPES} [(...)] )", ": : {1}", _OPERAND, never_after=_BEFORE_ARGUMENTS, only="teradata"),
    Rewrite(f"( {_TYPES} [(...)] , {_ATTRIBUTES} ... )", ": : {1}", _OPERAND, only="teradata"),
    Rewrite("( NAMED <name> )", "AS {2}", only="teradata"),
)
"""For what sqlglot would misread without a word."""

IF_REFUSED = (
    # Placeholders where only a literal is known
    Rewrite("IN <parameter>", "IN ( {1} )"),
    Rewrite("IDENTIFIER (...)", "?"),
    # Verbs and their options
    Rewrite("FROM", after="DELETE", before="<name> FROM"),
    Rewrite("BY POSITION"),
    Rewrite("WITH APPROXIMATE", after="TOP (...)"),
    Rewrite("TABLE <name>", "( SELECT * FROM {1:} )", after="(|,|>", before=",|)"),
    Rewrite(": =", "=", after="SET|, <name>", within="SET", only="mysql"),
    Rewrite("( <name> ... JOIN ... )", "{1:-1}", after="<start> UPDATE"),
    Rewrite("UNION", "UNION DISTINCT", before="SELECT|WITH|(", only="clickhouse"),
    Rewrite(
        "SQL_CALC_FOUND_ROWS|SQL_NO_CACHE|SQL_CACHE|HIGH_PRIORITY|STRAIGHT_JOIN", after="SELECT", before="DISTINCT"
    ),
    Rewrite("SEL", "SELECT", after="<start>|(|)|UNION|ALL|EXCEPT|INTERSECT|MINUS"),
    Rewrite("REPLACE INTO", "INSERT INTO", after=")"),
    Rewrite("OR ROLLBACK|ABORT|REPLACE|FAIL|IGNORE", after="UPDATE"),
    Rewrite("WITH SCHEMA EVOLUTION", after="MERGE|INSERT"),
    Rewrite("OVERRIDING SYSTEM|USER VALUE"),
    Rewrite("WITH (...)", after=_TARGET),
    Rewrite("PARTITION (...)", after=_TARGET, before="( <name> ,|)"),
    Rewrite("REPLACE USING (...)", after=_TARGET),
    Rewrite("ON CLUSTER <any>"),
    Rewrite("IN PARTITION ...", before="WHERE"),
    Rewrite("IF NOT EXISTS", after="PARTITION (...)"),
    Rewrite("+|-|*|/|%|& =", "= {after} {0}", after="<name>"),
    Rewrite("ON CONFLICT [(...)] DO NOTHING"),
    Rewrite("DELETE WHERE ...", "WHEN MATCHED AND {2:} THEN DELETE", before="WHEN NOT MATCHED", never_after="THEN"),
    Rewrite("REMOVE DUPLICATES", "WHEN NOT MATCHED THEN INSERT ROW"),
    Rewrite("XMLNAMESPACES (...) ,", after="WITH"),
    Rewrite("WITH XMLNAMESPACES (...)"),
    Rewrite("SESSION|FUNCTION ...", after="<start> WITH", before="SELECT|WITH"),
    Rewrite("WITH", after="<start>", before="SELECT|WITH"),
    Rewrite("USING EXTERNAL FUNCTION ...", after="<start>", before="SELECT|WITH|INSERT"),
    # Time travel and sampling
    Rewrite("FOR SYSTEM_TIME|SYSTEM_VERSION|TIMESTAMP|VERSION AS OF <value>"),
    Rewrite("FOR SYSTEM TIME AS OF <value>"),
    Rewrite("FOR SYSTEM_TIME ALL"),
    Rewrite("FOR SYSTEM_TIME FROM|BETWEEN <value> TO|AND <value>"),
    Rewrite("FOR SYSTEM_TIME CONTAINED IN (...)"),
    Rewrite("TIMESTAMP|VERSION|SYSTEM_TIME|SYSTEM_VERSION AS OF <value>"),
    Rewrite("AS OF SCN|TIMESTAMP <value>"),
    Rewrite("AS OF SYSTEM TIME <value>"),
    Rewrite("VERSIONS BETWEEN SCN|TIMESTAMP <value> AND <value>"),
    Rewrite("AT|BEFORE|CHANGES|END ( TIMESTAMP|OFFSET|STATEMENT|STREAM|VERSION|INFORMATION = > ... )"),
    Rewrite("CHANGES ( )", within="FROM"),
    Rewrite("SAMPLE|TABLESAMPLE [BLOCK|SYSTEM|BERNOULLI|ROW] (...) [SEED|REPEATABLE] [(...)]"),
    # Locks, hints, output formats, and what to do with faulty rows
    Rewrite("FOR READ|FETCH ONLY", before="<end>"),
    Rewrite("FOR [NO] [KEY] UPDATE|SHARE ..."),
    Rewrite("LOCK IN SHARE MODE"),
    Rewrite("FOR XML|JSON PATH|AUTO|RAW|EXPLICIT ..."),
    Rewrite("WITH TOTALS"),
    Rewrite("LIMIT <any> BY ... LIMIT <any>", "{0:-2}"),
    Rewrite("WITH READ ONLY", before="<end>"),
    Rewrite("WITH [CASCADED|LOCAL] CHECK OPTION"),
    Rewrite("WITH ( <name> = ... )", after="<name>"),
    Rewrite("OPTION (...)", before="<end>"),
    Rewrite("SETTINGS <name> = ...", before="SELECT|WITH|VALUES|UNION"),
    Rewrite("LOG|LOGGING [ALL] ERRORS ..."),
    Rewrite("SEARCH DEPTH|BREADTH FIRST BY ... SET <name>"),
    Rewrite("CYCLE <name> ... SET <name> ...", after=")", before="SELECT|INSERT|UPDATE|DELETE|,"),
    # Queries in other words
    Rewrite("SET <name> = ...", expansions.pipe_set, after="| >", before="| >"),
    Rewrite("DROP ...", "SELECT * EXCEPT ( {1:} )", after="| >", before="| >"),
    Rewrite("RENAME ...", expansions.pipe_rename, after="| >", before="| >"),
    Rewrite("WITH ( <name> AS ... , ... )", expansions.with_expression, nests=True),
    Rewrite("STRICT", after="EXCEPT|REPLACE", only="clickhouse"),
    Rewrite("EXCEPT <name>|<string>", "EXCEPT ( $1 )", after="COLUMNS (...)", never_before="( *", only="clickhouse"),
    Rewrite("COLUMNS ( <string> ) EXCEPT|REPLACE (", expansions.chosen_columns),
    # Details of joins, types and table functions
    Rewrite("PARTITION BY (...) ... ON", "$3 ON $2 IS NULL AND", within="FROM", only="oracle common"),
    Rewrite("[ <number>|<string> ]", within="FROM", only="redshift"),
    Rewrite(f"WITH ( {_HINTS} ... )", within="FROM"),
    Rewrite("<parameter>", expansions.json_path, after=")|]", only="databricks snowflake"),
    Rewrite("AS <name>", after="USING (...)", before="<end>|JOIN|LEFT|INNER|WHERE|GROUP|ORDER"),
    Rewrite(",|FROM|JOIN <name>", "{0} UNNEST ( {1:} )", before="[AS] <name> WITH OFFSET"),
    Rewrite("APPLY <name>", "APPLY ( {1:} )", after="*|)", before=",|FROM|APPLY"),
    Rewrite("{ OJ ... }", "( {2:-1} )"),
    Rewrite("{ D|T|TS <string> }", "{2}"),
    Rewrite(": :", after="FROM|JOIN", only="tsql"),
    Rewrite("-", before=",|)", only="oracle"),  # SQL*Plus's mark for a line that goes on
    Rewrite("(...)", after="CONVERT|TRY_CONVERT ( <name>", before=",", only="tsql"),
    Rewrite("FROM FIRST|LAST", after="NTH_VALUE (...)"),
    Rewrite("(...)", after="<name> (...)", before=",|)", only="oracle"),  # The second subscript of rows(i)(j)
    Rewrite("FETCH FIRST|NEXT <value> ROW|ROWS ONLY", "LIMIT $2"),
    Rewrite("AT LOCAL"),
    Rewrite("FOR", after="COLLATION", before="("),
    Rewrite("MATCH <name> AGAINST", "MATCH ( $1 ) AGAINST"),
    Rewrite("CHARACTER SET <name>"),
    Rewrite("UESCAPE <string>"),
    Rewrite("DEFAULT <value> ON EMPTY|ERROR"),
    Rewrite("NULL|ERROR ON EMPTY|ERROR"),
    Rewrite("EXISTS", before="PATH <string>"),
    Rewrite("OPENXML (...) WITH (...)", "OPENXML $1"),
    Rewrite("CHANGETABLE ( CHANGES|VERSION <name> ... )", "CHANGETABLE ( ( SELECT * FROM $3 ) )"),
    Rewrite("( DESCRIBE|DESC|SHOW <name> ... )", "( SELECT * FROM METADATA ( ) )", after="FROM|JOIN|AS"),
    Rewrite(f"WATERMARK ... DELAY OF INTERVAL <any> [{_TIME_UNIT}|{_TIME_UNITS}]", within="FROM"),
    Rewrite("WITH ( SKIPCHANGECOMMITS|CREDENTIAL|ENCRYPTION ... )", within="FROM"),
    Rewrite("NEXT|PREVIOUS VALUE FOR <name>", "NULL", only="mysql"),
    Rewrite("NEW", before="<name> (", after="SELECT|,|(", only="oracle"),
    Rewrite("RESET WHEN", ",", only="teradata"),
    # Operators. Which one it is does not matter, so long as both sides stay.
    Rewrite("USING <|>", before="<end>|,|LIMIT|OFFSET|FETCH|NULLS"),
    Rewrite("IS [NOT] [NFC|NFD|NFKC|NFKD] NORMALIZED|DOCUMENT", "IS NULL"),
    Rewrite("< =|# >", "+"),
    Rewrite("! <|>|!", "+"),
    Rewrite("<parameter>|? : :", ": :", after="<name>|)", only="databricks"),
    Rewrite("MEMBER|SUBMULTISET OF", "=", only="oracle"),
    Rewrite("MULTISET UNION|EXCEPT|INTERSECT [ALL|DISTINCT]", "+"),
    Rewrite("IS [NOT] OF [TYPE] (...)", "IS NULL"),
    Rewrite("<|>|!|^ =", "=", only="oracle"),  # It allows a space between the two.
    Rewrite("LIKEC|LIKE2|LIKE4", "LIKE"),
    Rewrite("EMPTY", "NULL", after="IS [NOT]"),
    Rewrite("APPROXIMATE", before="COUNT|PERCENTILE_DISC"),
    Rewrite(f"{_TIME_UNIT} [(...)] TO {_TIME_UNIT} [(...)]", after=")|<string>"),
    Rewrite(f"{_TIME_UNIT} ( <number> )", after=")"),
)
"""For what sqlglot refuses. SQL that it accepts never meets these."""
