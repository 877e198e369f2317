"""Which reader a statement needs, by its first words."""

from collections.abc import Callable

from airflow_ol_ext.sql._parsing.lexing.tokens import added_tokens
from airflow_ol_ext.sql._parsing.script import Action, Read, RowType, Unknown, name_parts
from airflow_ol_ext.sql._parsing.statements import (
    alter,
    calls,
    chains,
    create,
    flows,
    keys,
    loads,
    schemas,
    search_path,
    variables,
)
from airflow_ol_ext.sql._parsing.statements.clause import Clause
from airflow_ol_ext.sql._parsing.statements.dictionaries import read_dictionary
from airflow_ol_ext.sql._parsing.statements.objects import FUNCTIONS, LOCKING, PROCEDURES, RELATIONS, read_head
from airflow_ol_ext.sql._parsing.statements.policies import read_policy
from airflow_ol_ext.sql._parsing.statements.queries import read_query_or_write
from airflow_ol_ext.sql._parsing.statements.switches import read_drop, read_switch, read_synonym

Reader = Callable[[Clause], list[Action]]

_NO_DATA = """
    ABORT ADD ASSOCIATE ATTACH AUDIT AWAIT BACKUP BEGIN BREAK BT CANCEL CHANGE CHECKPOINT CHECKSUM CLEAR CLOSE CLUSTER
    COLLECT COMMIT COMPUTE CONVERT DBCC DEALLOCATE DENY DESC DESCRIBE DETACH DIAGNOSTIC DISABLE DISASSOCIATE DISCARD
    ENABLE END ET EXISTS FLUSH FORCE FSCK GENERATE GOTO HELP INSTALL INVALIDATE ITERATE KILL LIST LISTEN MOVE NOAUDIT
    NOTIFY NULL PRAGMA PREPARE PRINT PURGE QUIT RAISERROR REASSIGN RECONFIGURE RELEASE RELOAD REMOVE REORG RESIGNAL
    REVERT ROLLBACK SAVE SAVEPOINT SECURITY SETUSER SHOW SHUTDOWN SIGNAL START STARTUP STOP SUMMARIZE SYNC SYSTEM
    THROW UNCACHE UNINSTALL UNLISTEN UNLOCK UNSET WAITFOR XA
"""
_UPKEEP = "ANALYSE ANALYZE CHECK COMMENT GRANT MSCK OPTIMIZE REINDEX REPAIR REVOKE VACUUM"
# No statement of the lists above has these in it, so a semicolon must be missing.
_ANOTHER_STATEMENT = (
    "INSERT INTO|OVERWRITE",
    "INSERT <name> [(...)] SELECT|VALUES",
    "MERGE INTO",
    "UPDATE <name> SET",
    "DELETE FROM <name> WHERE|USING|<end>",
    "TRUNCATE|DROP TABLE <name> <end>",
    "CREATE [OR] [REPLACE] [TEMP|TEMPORARY] TABLE|VIEW <name> AS|(",
)
_BARE_CALL = ("<any> . <name> <end>|<number>|<string>", "<name> <parameter> =|,|<end>")


def read_statement(clause: Clause) -> list[Action]:
    if clause.syntax.chains and clause.context.grammar.has_arrows and clause.has(chains.LINK):
        return chains.read_chain(clause, read_statement)
    if clause.at("<name> : =") or (clause.context.in_routine and clause.at("<name> =")):
        return variables.read_assignments(clause)
    if clause.context.in_routine and _starts_with_name(clause) and (actions := _about_name(clause)) is not None:
        return actions
    if reader := _READERS.get(clause.key):
        return reader(clause)
    # The first statement of a T-SQL batch needs no EXEC.
    if clause.syntax.semicolons == "optional" and (clause.key.startswith(("SP_", "XP_")) or clause.at(*_BARE_CALL)):
        return calls.read_call(clause.over([*added_tokens("EXEC", clause.tokens[0]), *clause.tokens]))
    if clause.accept("{ [<parameter>] [=]") and clause.key == "CALL":  # ODBC's and JDBC's
        return calls.read_call(clause.over(clause.until("} <end>")))
    if clause.key in clause.syntax.client_words:
        return _nothing(clause)
    raise clause.error("this is not the start of a known statement")


def _starts_with_name(clause: Clause) -> bool:
    """Few words are reserved: in PL/SQL, ``refresh(1)`` and ``load.run`` are calls."""
    if clause.key not in _READERS or clause.tokens[0].text.lower() in clause.state.variables:
        return clause.at("<name>")
    return clause.syntax.called_subscripts and clause.key not in _OF_PL_SQL and clause.at("<any> (|.|<end>")


def _about_name(clause: Clause) -> list[Action] | None:
    """``p(1)``, ``rows(i).total := 1``, ``rows.extend`` or ``rows(i).save()``. None for anything else."""
    path = clause.over(clause.tokens)
    names = [path.skip()]
    while part := path.accept(". <any>", "(...)", "[ ... ] []]"):
        names += part[1:] if part[0].key == "." else ()
    is_variable = names[0].text.lower() in clause.state.variables
    if path.accept(": =") or (path.tokens[path.position - 1].key != ")" and path.accept("=")):
        return [variables.assign_element(path, names)]
    if not path.done or (clause.key in _READERS and not clause.syntax.called_subscripts):
        return None
    if is_variable and names[-1].key in ("EXTEND", "DELETE", "TRIM"):
        return []
    if clause.at("<name> [(...)] <end>"):
        return calls.read_call(clause)
    return [Unknown(names[-1].text, calls.PROCEDURE_CALL), *variables.read_subqueries(clause)]


def starts_statement(key: str) -> bool:
    return key in _READERS


def _nothing(clause: Clause) -> list[Action]:
    if clause.key not in ("DESC", "DESCRIBE", "PREPARE"):
        clause.skip()
        clause.until(*_ANOTHER_STATEMENT)
        if not clause.done:
            raise clause.error("expected the end of the statement")
    return []


def _upkeep(clause: Clause) -> list[Action]:
    return _nothing(clause.over(clause.tokens)) or keys.read_upkeep(clause)


def _definition(clause: Clause) -> list[Action]:
    """CREATE, ALTER and DROP."""
    verb = clause.key
    if clause.at(*search_path.SET_PATH):
        return search_path.read_search_path(clause)
    head = read_head(clause)
    if head is None:
        raise clause.over(clause.tokens[1:] or clause.tokens).error(f"this is not a known kind of {verb}")
    if head.kind in RELATIONS:
        reader = {"ALTER": alter.read_alter, "DROP": alter.read_drop}.get(verb, create.read_create)
        return reader(clause, head)
    if head.kind == "DICTIONARY" and "TEXT" not in head.modifiers and verb != "ALTER":
        return alter.read_drop(clause, head._replace(kind="TABLE")) if verb == "DROP" else read_dictionary(clause, head)
    if head.kind == "SYNONYM" and verb == "CREATE":
        return read_synonym(clause)
    if (verb, head.kind) == ("CREATE", "TYPE") and clause.at("<name> AS (...) <end>"):
        return [RowType(name_parts(clause.table()), clause.over(clause.rest()[1:]).column_list())]
    if verb == "DROP" and head.kind in PROCEDURES | FUNCTIONS:
        return read_drop(clause, head.kind)
    if head.kind == "POLICY" and clause.syntax.name == "postgres":
        return read_policy(clause, verb)
    if (verb, head.kind) == ("CREATE", "FLOW"):
        return flows.read_flow(clause)
    if unseen := schemas.read_container(clause.over(clause.tokens[clause.position :]), head):
        return unseen
    if head.kind == "SCHEMA" and clause.at("<name> TRANSFER"):
        return alter.read_transfer(clause)
    if head.kind == "MODEL" and (clause.seek("AS") or clause.seek("FROM")) and clause.starts_query():
        return [Read(clause.query(clause.accept("(...)") or clause.rest()))]
    named = keys.read_index(clause.over(clause.tokens)) if (verb, head.kind) == ("CREATE", "INDEX") else []
    return [] if clause.done or clause.at("<name> ADD|DROP") else _nothing(clause) or named


def _replace(clause: Clause) -> list[Action]:
    return _definition(clause) if clause.at("REPLACE [RECURSIVE] VIEW|TABLE <name>") else read_query_or_write(clause)


def _update_or_delete(clause: Clause) -> list[Action]:
    if clause.at("DELETE DATABASE|USER <name> [ALL] <end>") and not clause.has("WHERE"):  # Teradata
        return [Unknown(clause.tokens[2].text, "is emptied, and the script does not show its tables")]
    is_upkeep = clause.at("UPDATE STATISTICS <name>", "UPDATE EXTENSIONS <end>", "DELETE JAR|FILE|ARCHIVE <any> <any>")
    return [] if is_upkeep and not clause.has("SET|WHERE") else read_query_or_write(clause)


def _set(clause: Clause) -> list[Action]:
    if clause.at(*search_path.SET_PATH):
        return search_path.read_search_path(clause)
    if clause.at("SET <parameter> = <string> <end>") and clause.tokens[1].text.lower() in search_path.DEFAULT_DATASET:
        return search_path.read_default_dataset(clause)
    if clause.accept("SET STATEMENT ... FOR"):
        return _the_rest(clause)
    if clause.at("SET CATALOG <name>|<string> <end>", "SET SESSION DATABASE <name> <end>"):
        return search_path.read_use(clause)
    if clause.at("SET <parameter> = CURSOR"):
        return _open(clause)
    if clause.seek("SELECT"):
        raise clause.error("expected the end of the statement")
    return _nothing(clause.over(clause.tokens)) or variables.read_assignments(clause)


def _reset(clause: Clause) -> list[Action]:
    is_of_path = clause.at("RESET SEARCH_PATH|ALL <end>", "DISCARD ALL <end>")
    return search_path.read_search_path(clause) if is_of_path else _nothing(clause)


def _transaction(clause: Clause) -> list[Action]:
    search_path.follow_transaction(clause.over(clause.tokens))
    return _nothing(clause)


def _session(clause: Clause) -> list[Action]:
    """Teradata's short form of SET SESSION."""
    return search_path.read_use(clause) if clause.at("SS DATABASE") else _nothing(clause)


def _lock(clause: Clause) -> list[Action]:
    while clause.accept(*LOCKING):
        pass
    return (
        _the_rest(clause) if clause.position and starts_statement(clause.key) else _upkeep(clause.over(clause.tokens))
    )


def _explain(clause: Clause) -> list[Action]:
    """With ANALYZE, the statement really runs."""
    clause.skip()
    options = clause.over(clause.group() if clause.at("( <name>") and not clause.starts_query() else ())
    runs = clause.accept("ANALYZE|ANALYSE [VERBOSE]") or (
        options.has("ANALYZE") and not options.has("ANALYZE FALSE|OFF")
    )
    return _the_rest(clause) if runs and clause.at("INSERT|UPDATE|DELETE|MERGE|CREATE") else []


def _assert(clause: Clause) -> list[Action]:
    clause.skip()
    return variables.read_condition(clause.over(clause.until(",|AS")), None)


def _perform(clause: Clause) -> list[Action]:
    verb = clause.skip()
    query = clause.query([*added_tokens("SELECT", verb), *clause.rest()])
    calls.note_calls_for_effect(query)
    return [Read(query), *search_path.read_set_config(clause)]


def _open(clause: Clause) -> list[Action]:
    clause.skip()
    return variables.read_cursor(clause)


def _the_rest(clause: Clause) -> list[Action]:
    return read_statement(clause.over(clause.rest()))


_OF_PL_SQL = frozenset({"(", "COMMIT", "CONTINUE", "END", "EXIT", "NULL", "RAISE", "RETURN", "ROLLBACK", "SELECT"})
_QUERIES = ("(", "SELECT", "SEL", "WITH", "FROM", "VALUES", "TABLE", "PIVOT", "UNPIVOT", "USING")
_WITH_ROWS = (*_QUERIES, "INSERT", "INS", "UPSERT", "MERGE", "UPDATE", "UPD", "DELETE", "DEL")
_READERS: dict[str, Reader] = {
    **dict.fromkeys(_NO_DATA.split(), _nothing),
    **dict.fromkeys(_UPKEEP.split(), _upkeep),
    **dict.fromkeys(_WITH_ROWS, read_query_or_write),
    **dict.fromkeys(("ABORT", "BEGIN", "COMMIT", "END", "ROLLBACK", "SAVEPOINT", "START"), _transaction),
    **dict.fromkeys(("DISABLE", "ENABLE"), read_switch),
    **dict.fromkeys(
        ("CONTINUE", "EXIT", "RAISE"),
        lambda clause: _nothing(clause.over(clause.tokens)) or variables.read_aside(clause),
    ),
    "DISCARD": _reset,
    "SS": _session,
    "ALTER": _definition,
    "APPLY": flows.read_flow_body,
    "ASSERT": _assert,
    "ASYNC": lambda clause: read_statement(clause.over(clause.expect("ASYNC (...) <end>")[2:-1])),
    "BULK": loads.read_bulk_insert,
    "CACHE": create.read_cache,
    "CALL": calls.read_call,
    "COPY": loads.read_copy,
    "CREATE": _definition,
    "DATABASE": search_path.read_use,
    "DECLARE": variables.read_declaration,
    "DELETE": _update_or_delete,
    "DO": variables.read_subqueries,
    "DROP": _definition,
    "EXCHANGE": alter.read_exchange,
    "EXEC": calls.read_call,
    "EXECUTE": calls.read_call,
    "EXPLAIN": _explain,
    "EXPORT": loads.read_export,
    "FETCH": variables.read_fetch,
    "FLASHBACK": alter.read_restore,
    "GET": lambda clause: variables.read_diagnostics(clause) if clause.has("DIAGNOSTICS") else _nothing(clause),
    "IMPORT": loads.read_import,
    "LEAVE": variables.read_return,
    "LET": variables.read_declaration,
    "LOAD": loads.read_load,
    "LOCK": _lock,
    "LOCKING": _lock,
    "OPEN": _open,
    "PERFORM": _perform,
    "PIPE": variables.read_return,
    "REFRESH": create.read_refresh,
    "RENAME": alter.read_rename,
    "REPLACE": _replace,
    "RESET": _reset,
    "RESTORE": alter.read_restore,
    "RETURN": variables.read_return,
    "SET": _set,
    "TRUNCATE": alter.read_truncate,
    "UNDROP": alter.read_restore,
    "UNLOAD": loads.read_unload,
    "UPDATE": _update_or_delete,
    "USE": search_path.read_use,
}
