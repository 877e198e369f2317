"""What kind of thing a CREATE, ALTER or DROP is about."""

from typing import NamedTuple

from airflow_ol_ext.sql._parsing.lexing.patterns import Cursor, by_first_key

_LOCK = "ACCESS|READ|WRITE|EXCLUSIVE|EXCL|SHARE|CHECKSUM|LOAD [COMMITTED] [MODE] [NOWAIT] [OVERRIDE]"
LOCKING = (f"LOCKING|LOCK ROW [FOR|IN] {_LOCK}", f"LOCKING|LOCK [TABLE|VIEW|DATABASE] <name> [FOR|IN] {_LOCK}")
"""Teradata's prefix to a query."""

RELATIONS = frozenset({"TABLE", "VIEW"})
PROCEDURES = frozenset({"PROCEDURE", "PROC", "PACKAGE", "MACRO"})
FUNCTIONS = frozenset({"FUNCTION", "TRIGGER", "RULE"})
SCHEDULED = frozenset({"TASK", "EVENT", "PIPE"})
"""Each holds a statement that runs at another time."""

_WITHOUT_ROWS = frozenset(
    """
    ACCOUNT AGENT AGGREGATE ALERT APPLICATION ASSEMBLY ASSIGNMENT AUDIT AUTHORIZATION BUDGET CAPACITY CAST CATALOG
    CERTIFICATE CLUSTER COLLATION COLLECTION CONFIGURATION CONNECTION CONNECTOR CONTACT CONTEXT CONVERSION CREDENTIAL
    DATABASE DATASET DATASHARE DEFAULT DICTIONARY DIMENSION DIRECTORY DISKGROUP DOMAIN EXPERIMENT EXTENSION FLOW
    FORMAT GATEWAY GROUP INDEX INSTANCE INTEGRATION KEY LANGUAGE LIBRARY LINK LISTING LOCATION LOGIN MAPPING METHOD
    MODEL MONITOR NAMESPACE NOTEBOOK OPERATOR OWNED POLICIES POLICY POOL PREPARE PRIVILEGES PROFILE PROJECT
    PUBLICATION QUEUE QUOTA RECIPIENT REPOSITORY RESERVATION ROLE ROUTINE SCHEMA SCHEME SECRET SEQUENCE SERVER SERVICE
    SESSION SHARE SOURCE STAGE STAT STATISTICS STATS STREAM STREAMLIT SUBSCRIPTION SYNONYM SYSTEM TABLESPACE TAG TYPE
    USER VARIABLE VOLUME WAREHOUSE WIDGET WRAPPER
    ARCHIVE BINDING CLASSIFIER CONTRACT CONTROLFILE EDITION ENDPOINT GOVERNOR JAVA LIST METASTORE OBJECT OUTLINE PARSER
    PFILE POINT PRIORITY PROVIDER ROOM ROUTE SEGMENT SPFILE STOPLIST TEMPLATE TRANSFORM
    """.split()  # noqa: SIM905
)
_KINDS = RELATIONS | PROCEDURES | FUNCTIONS | SCHEDULED | _WITHOUT_ROWS
_COMPOUND_KINDS = {
    "TABLE FUNCTION": "FUNCTION",
    "AGGREGATE FUNCTION": "FUNCTION",
    "EVENT TABLE": "TABLE",
    "EVENT TRIGGER|SESSION|NOTIFICATION": "SESSION",
    "TABLES": "TABLE",
    "MACRO TABLE": "FUNCTION",
    "MATERIALIZED VIEW LOG ON": "INDEX",
    "PARTITION FUNCTION": "SCHEME",
    "SEMANTIC VIEW": "MODEL",
    "SEARCH SERVICE": "MODEL",
    "SNOWFLAKE . <name>": "INSTANCE",
}
_COMPOUNDS = by_first_key(*_COMPOUND_KINDS)
_SETTINGS = by_first_key(
    "DEFINER = <any> [(...)] [<parameter>] [@] [<string>|<quoted>]",
    ". <any>",
    "ALGORITHM = <any>",
    "SQL SECURITY <any>",
)
_MAX_MODIFIERS = 10


class Head(NamedTuple):
    kind: str
    modifiers: frozenset[str]
    """All the words before the kind, the verb among them."""


def read_head(cursor: Cursor) -> Head | None:
    """Pass ``CREATE OR REPLACE SECURE VIEW``, or the like. None if no kind of object is named."""
    modifiers: set[str] = set()
    for _ in range(_MAX_MODIFIERS):
        if cursor.accept(*_SETTINGS.get(cursor.key, ())):
            continue
        kind = next((_COMPOUND_KINDS[each] for each in _COMPOUNDS.get(cursor.key, ()) if cursor.accept(each)), None)
        if kind or cursor.key in _KINDS:
            return Head(kind or cursor.skip().key, frozenset(modifiers))
        if cursor.done or cursor.key in ("AS", "SELECT", "INTO") or not cursor.tokens[cursor.position].is_word:
            break
        modifiers.add(cursor.skip().key)
    return None
