"""Syntax that sqlglot misreads or refuses, and what to give it instead. No rule may change the lineage."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, first_keys, key_at, match, required_keys, step
from airflow_ol_ext.sql._parsing.lexing.tokens import NUMBER, PARAMETER, QUOTED, STRING, Token, added_tokens
from airflow_ol_ext.sql._parsing.syntax import Syntax

_TAKES_LAMBDA_FIRST = r"(ARRAY|MAP)[A-Z]+"
_TAKES_LAMBDA = r"\w*(TRANSFORM|FILTER|APPLY|REDUCE|AGGREGATE|MATCH|SORT|EXISTS|FORALL|ZIP_WITH)\w*"


class Rewrite(NamedTuple):
    old: str
    """A pattern. If it ends in ``...``, it runs up to `before` or the end of the parentheses."""
    new: str = ""
    """Words, among which ``{2}`` and ``{2:-1}`` stand for those of the tokens that matched, ``{name}`` for the first
    of them as a quoted name, and ``{after}`` for what `after` matched."""
    after: str = ""
    """A pattern for what must come first, and stays."""
    before: str = ""
    """A pattern for what must follow, and stays."""
    never_after: str = ""
    """Keys that rule a match out when they come straight before it."""
    never_before: str = ""
    only: str = ""
    """The dialects in which the rule is safe, if not all."""

    @property
    def needs(self) -> tuple[frozenset[str], ...]:
        """A statement must hold a key of each of these sets, which rules most statements out at a glance."""
        return required_keys(f"{self.old} {self.after} {self.before}" if not self.old.endswith(" ...") else self.old)

    def apply(self, tokens: Tokens) -> Tokens:
        """The same object if nothing matches."""
        rewritten: list[Token] = []
        copied = 0
        for position in self._positions(tokens):
            start = match(self.after, tokens, position) if position >= copied else None
            if (
                start is not None
                and key_at(tokens, start) in first_keys(self.old)
                and (end := self._end(tokens, start))
            ):
                rewritten += tokens[copied:start]
                rewritten += self._replacement(tokens[position:start], tokens[start:end])
                copied = end
        return [*rewritten, *tokens[copied:]] if copied and (rewritten or copied < len(tokens)) else tokens

    def _positions(self, tokens: Tokens) -> Iterable[int]:
        """Where a match may start."""
        lead = (self.after or self.old).split()[0]
        if "<name>" in lead:
            return range(len(tokens))
        keys = first_keys(lead)
        return [position for position, token in enumerate(tokens) if not position or token.key in keys]

    def _end(self, tokens: Tokens, start: int) -> int | None:
        end = match(self.old, tokens, start)
        if end is None or key_at(tokens, start - 1) in self.never_after.split():
            return None
        if not self.old.endswith(" ..."):
            fits = match(self.before, tokens, end) is not None and key_at(tokens, end) not in self.never_before.split()
            return end if fits else None
        while match("<end>", tokens, end) is None and not (self.before and match(self.before, tokens, end)):
            end = step(tokens, end)
        return end

    def _replacement(self, after: Tokens, matched: Tokens) -> Iterator[Token]:
        for word in self.new.split():
            if word == "{after}":
                yield from after
            elif word == "{name}":
                yield replace(matched[0], key=QUOTED)
            elif word.startswith("{"):
                first, colon, last = word.strip("{}").partition(":")
                yield from matched[int(first) : int(last) if last else None] if colon else [matched[int(first)]]
            else:
                yield from added_tokens(word, matched[0])


def rewrite(tokens: Tokens, rules: Iterable[Rewrite], syntax: Syntax) -> Tokens:
    """The same object if no rule applies."""
    keys = {token.key for token in tokens}
    for rule in rules:
        if keys.isdisjoint(first_keys(rule.old)) or (rule.only and syntax.name not in rule.only.split()):
            continue
        if not any(map(keys.isdisjoint, rule.needs)):
            tokens = rule.apply(tokens)
            keys.update(rule.new.split())
    return tokens


def with_plain_json_arrows(tokens: Tokens, syntax: Syntax) -> Tokens:
    """Where an argument starts by reaching into JSON, ``->`` becomes ``->>``, which has the same lineage.

    sqlglot would take the ``doc -> 'a'`` of ``COALESCE(doc -> 'a', b)`` for a lambda, and so lose the column.
    """
    if syntax.arrows == "lambda":
        return tokens
    plain: list[Token] = []
    calls = [""]
    for position, token in enumerate(tokens):
        plain.append(token)
        if token.key == "(":
            calls.append(key_at(tokens, position - 1))
        elif token.key == ")" and len(calls) > 1:
            calls.pop()
        elif token.key == ">" and _is_json_arrow(tokens, position, calls[-1], syntax):
            plain += added_tokens(">", token)
    return plain


def _is_json_arrow(tokens: Tokens, tip: int, function: str, syntax: Syntax) -> bool:
    before_name, following = key_at(tokens, tip - 3), key_at(tokens, tip + 1)
    if key_at(tokens, tip - 1) != "-" or following == ">" or before_name not in ("(", ",", "DISTINCT"):
        return False
    if syntax.arrows == "json":
        return True
    with_lambda_here = _TAKES_LAMBDA_FIRST if before_name == "(" else _TAKES_LAMBDA
    return following in (STRING, NUMBER, PARAMETER) and not re.fullmatch(with_lambda_here, function)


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

_TYPES = (
    "DATE|TIME|TIMESTAMP|DATETIME|DATETIME2|BIT|BYTEINT|TINYINT|SMALLINT|INT|INTEGER|BIGINT|DEC|DECIMAL|NUMERIC|FLOAT"
    "|MONEY|CHAR|NCHAR|VARCHAR|NVARCHAR|VARBINARY"
)
_TERADATA_ATTRIBUTES = "FORMAT|TITLE|NAMED|CASESPECIFIC|CS|UPPERCASE|UC|NOT"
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
    Rewrite("( NOLOCK )", "WITH {0:}", after="<name>", never_after="WITH", only="tsql"),
    Rewrite("@", "-", after="SELECT|,|(", before="<name>", only="postgres common"),
    Rewrite("ALL", before="<end>", only="teradata"),
    Rewrite("IDENTIFIER ( <parameter> )", "?", after="INTO|OVERWRITE|TABLE"),
    Rewrite("OPENROWSET ( BULK <string> ... ) WITH (...)", "READ_FILES ( {3} )"),
    Rewrite("OPENROWSET ( BULK <string> ... )", "READ_FILES ( {3} )"),
    Rewrite("CHECKSUM", "CHECKSUM_AGG", before="(", only="presto trino athena"),
    Rewrite(f"CONVERT|TRY_CONVERT ( {_TYPES} [(...)] ,", "CONVERTED (", only="common"),
    # Teradata's casts look like calls: day (FORMAT 'YYYYMM') (CHAR(6))
    Rewrite("( NAMED <name> )", "AS {2}", only="teradata"),
    Rewrite("( FORMAT|TITLE <string> ... )", ": : CHAR", only="teradata"),
    Rewrite("( [NOT] CASESPECIFIC|CS|UPPERCASE )", after=_OPERAND, never_after=_BEFORE_ARGUMENTS, only="teradata"),
    Rewrite(f"( {_TYPES} [(...)] )", ": : {1}", _OPERAND, never_after=_BEFORE_ARGUMENTS, only="teradata"),
    Rewrite(f"( {_TYPES} [(...)] , {_TERADATA_ATTRIBUTES} ... )", ": : {1}", _OPERAND, only="teradata"),
)
"""For what sqlglot would misread without a word."""

IF_REFUSED = (
    # Placeholders where only a literal is known
    Rewrite("IN <parameter>", "IN ( {1} )"),
    Rewrite("IDENTIFIER (...)", "?"),
    # Verbs and their options
    Rewrite("FROM", after="DELETE", before="<name> FROM"),
    Rewrite("BY POSITION"),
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
    Rewrite("WHERE CURRENT OF <name>"),
    Rewrite("ON CONFLICT [(...)] DO NOTHING"),
    Rewrite("DELETE WHERE ...", "WHEN MATCHED AND {2:} THEN DELETE", before="WHEN NOT MATCHED", never_after="THEN"),
    Rewrite("REMOVE DUPLICATES", "WHEN NOT MATCHED THEN INSERT ROW"),
    Rewrite("XMLNAMESPACES (...) [,]", after="WITH"),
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
    # Details of joins, types and table functions
    Rewrite("AS <name>", after="USING (...)", before="<end>|JOIN|LEFT|INNER|WHERE|GROUP|ORDER"),
    Rewrite(",|FROM|JOIN <name>", "{0} UNNEST ( {1:} )", before="[AS] <name> WITH OFFSET"),
    Rewrite("APPLY <name>", "APPLY ( {1:} )", after="*|)", before=",|FROM|APPLY"),
    Rewrite("{ OJ ... }", "( {2:-1} )"),
    Rewrite("{ D|T|TS <string> }", "{2}"),
    Rewrite("LEADING|TRAILING|BOTH FROM", after="TRIM ("),
    Rewrite("AT LOCAL"),
    Rewrite("CHARACTER SET <name>"),
    Rewrite("UESCAPE <string>"),
    Rewrite("DEFAULT <value> ON EMPTY|ERROR"),
    Rewrite("NULL|ERROR ON EMPTY|ERROR"),
    Rewrite("ASC|DESC", after="GROUP BY <name>"),
    Rewrite("RESET WHEN", ",", only="teradata"),
    # Operators. Which one it is does not matter, so long as both sides stay.
    Rewrite("USING <|>", before="<end>|,|LIMIT|OFFSET|FETCH|NULLS"),
    Rewrite("IS [NOT] [NFC|NFD|NFKC|NFKD] NORMALIZED|DOCUMENT", "IS NULL"),
    Rewrite("< =|# >", "+"),
    Rewrite("! <|>|!", "+"),
    Rewrite("<parameter>|? : :", ": :", after="<name>|)", only="databricks"),
    Rewrite("MEMBER|SUBMULTISET OF", "=", only="oracle"),
    Rewrite("LIKEC|LIKE2|LIKE4", "LIKE"),
    Rewrite("EMPTY", "NULL", after="IS [NOT]"),
    Rewrite("APPROXIMATE", before="COUNT|PERCENTILE_DISC"),
    Rewrite(f"{_TIME_UNIT} [(...)] TO {_TIME_UNIT} [(...)]", after=")|<string>"),
    Rewrite(f"{_TIME_UNIT} ( <number> )", after=")"),
)
"""For what sqlglot refuses. SQL that it accepts never meets these."""
