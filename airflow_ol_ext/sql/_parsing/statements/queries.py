"""Queries, INSERT, UPDATE, DELETE and MERGE. sqlglot reads these, once what is not about tables is taken out."""

from sqlglot import exp

from airflow_ol_ext.sql._parsing.lexing.patterns import (
    Cursor,
    Tokens,
    filled,
    find,
    joined,
    match,
    split_at_commas,
    top_level,
)
from airflow_ol_ext.sql._parsing.lexing.tokens import PARAMETER, Token, Unreadable, added_tokens
from airflow_ol_ext.sql._parsing.script import Action, Assign, Call, Load
from airflow_ol_ext.sql._parsing.statements.calls import note_calls_for_effect, read_call
from airflow_ol_ext.sql._parsing.statements.clause import Clause
from airflow_ol_ext.sql._parsing.statements.expressions import name_of
from airflow_ol_ext.sql._parsing.statements.loads import export, read_insert_directory
from airflow_ol_ext.sql._parsing.statements.search_path import read_set_config
from airflow_ol_ext.sql._parsing.statements.variables import RUNS_TEXT, assign_row, read_execute, variable_names

_STATEMENTS = (
    exp.Query | exp.Values | exp.Pivot | exp.Insert | exp.MultitableInserts | exp.Update | exp.Delete | exp.Merge
)
_AFTER_OUTPUT = "INTO|FROM|WHERE|VALUES|SELECT|DEFAULT|OPTION|OUTPUT"
_WRITES = "INSERT|INS|UPDATE|UPD|DELETE|DEL|MERGE|REPLACE|UPSERT"

_AFTER_SELECT_LIST = ("WHERE|HAVING|LIMIT|QUALIFY|WINDOW", "GROUP|ORDER|SORT|CLUSTER|DISTRIBUTE BY", "LATERAL VIEW")


def read_query_or_write(clause: Clause) -> list[Action]:
    tokens = clause.tokens
    keys = {token.key for token in tokens}
    if "DIRECTORY" in keys and clause.has("INSERT OVERWRITE [LOCAL] DIRECTORY [<string>] USING"):
        return read_insert_directory(clause)
    if "OUTPUT" in keys and (output := _output_clause(clause)) is not None:
        return [_with_output(clause, output)]
    if "INTO" in keys and (into := _into_clause(tokens)) is not None:
        return _read_into(clause, into)
    if keys & {"EXEC", "EXECUTE"} and clause.at("INSERT") and clause.has("EXEC|EXECUTE <any>"):
        return _insert_from_procedure(clause)
    if clause.at("INSERT|INS|REPLACE") and keys & {"INFILE", "FORMAT"} and (load := _insert_from_client(clause)):
        return [load]
    if "REPLACE" in keys and clause.has("INSERT") and clause.has("REPLACE ON"):
        return [_insert_replacing(clause)]
    if clause.at("UPDATE ( SELECT"):
        return [_update_of_query(clause)]
    if "CURRENT" in keys and (at := find("WHERE CURRENT OF <any>", tokens)):
        cursor = clause.state.cursors.get(name_of(tokens[at + 3]), exp.Select(expressions=[exp.Null()]))
        changes = read_query_or_write(clause.over([*tokens[:at], *tokens[at + 4 :]]))
        for change in (each for each in changes if isinstance(each, exp.Update | exp.Delete)):
            change.set("where", exp.Where(this=exp.Exists(this=cursor.copy())))
        return changes
    trees = [_statement(clause, statement) for statement in _plain_statements(tokens, keys)]
    may_assign = clause.syntax.semicolons != "required" and any(token.text.startswith("@") for token in tokens)
    actions: list[Action] = [(_select_into_variables(tree) if may_assign else None) or tree for tree in trees]
    if "SET_CONFIG" in keys:
        actions += read_set_config(clause)
    if clause.syntax.functions_write:
        note_calls_for_effect(trees[0])
    return actions


def _statement(clause: Clause, tokens: Tokens) -> exp.Expr:
    tree = clause.tree(tokens)
    if not isinstance(tree, _STATEMENTS):
        raise Unreadable("the statement cannot be parsed", tokens[0])
    if isinstance(tree, exp.Select) and not tree.expressions and not clause.syntax.empty_select_lists:
        raise Unreadable("nothing is selected", tokens[0])
    if isinstance(tree, exp.Update) and not tree.expressions:
        raise Unreadable("UPDATE sets no column", tokens[-1])
    if isinstance(tree, exp.Insert) and not any(map(tree.args.get, ("expression", "source", "default"))):
        raise Unreadable("INSERT has no rows to insert", tokens[-1])
    listed = tree.this.expressions if isinstance(tree.this, exp.Schema) else ()
    if any(isinstance(column, exp.Dot) and not column.expression for column in listed):
        raise Unreadable("expected a column's name", tokens[0])
    if isinstance(tree, exp.MultitableInserts) and tokens[1].key == "OVERWRITE":  # sqlglot drops the word.
        for branch in tree.expressions:
            branch.this.set("overwrite", True)
    if isinstance(tree, exp.Merge | exp.Insert) and find("WITH SCHEMA EVOLUTION", tokens) is not None:
        tree.meta["adds_columns"] = True
    return tree


def _insert_replacing(clause: Clause) -> exp.Expr:
    """Databricks' ``INSERT INTO t AS a REPLACE ON a.k = s.k (SELECT ...) AS s``."""
    head = clause.until("REPLACE ON")
    at = clause.expect("REPLACE ON")[0]
    test = clause.until("SELECT|WITH|VALUES|TABLE", "(...) [AS] [<name>] <end>")
    rows = clause.accept("(...)")[1:-1] or clause.rest()
    insert = _statement(clause, [*head, *rows])
    insert.set("where", clause.query(filled("SELECT {}", at, test)).expressions[0])
    insert.set("rows_alias", clause.over(clause.tokens[-1:]).identifier() if clause.tokens[-1].is_name else None)
    insert.meta["sees_rows"] = True
    return insert


def _update_of_query(clause: Clause) -> exp.Expr:
    """Oracle's ``UPDATE (SELECT ...) v SET ...``."""
    verb = clause.skip()
    rows = clause.query(clause.group())
    update = _statement(clause, [verb, *added_tokens("T", verb), *clause.rest()])
    update.set("this", exp.Subquery(this=rows, alias=update.this.args.get("alias")))
    return update


def _output_clause(clause: Clause) -> int | None:
    if not clause.has(_WRITES):
        return None
    # The word is also a fair name for a column or a table.
    starts = (at for at in top_level(clause.tokens) if match("OUTPUT <name>|<string>|<number>|(", clause.tokens, at))
    return next((at for at in starts if _lists_changes(clause.over(clause.tokens[at + 1 :]))), None)


def _lists_changes(rest: Clause) -> bool:
    listed = rest.until(_AFTER_OUTPUT)
    names_rows = any(token.key in ("INSERTED", "DELETED") for token in listed)
    return bool(listed) and (names_rows or listed[0].key == PARAMETER)


def _with_output(clause: Clause, start: int) -> exp.Expr:
    """T-SQL's ``OUTPUT inserted.id INTO log (id)``, of which sqlglot knows only the plainest form."""
    before = clause.take_to(start)
    returning = exp.Returning(expressions=[])
    while clause.key == "OUTPUT":
        keyword = clause.skip()
        selected = clause.query([*added_tokens("SELECT", keyword), *clause.until(_AFTER_OUTPUT)])
        if clause.accept("INTO"):
            into = exp.Schema(this=clause.table(), expressions=list(clause.column_list()))
            returning.set("expressions", selected.expressions)
            returning.set("into", into)
        else:
            returning.set("shown", selected.expressions)
    tree = _statement(clause, [*before, *clause.rest()])
    tree.set("returning", returning)
    return tree


def _into_clause(tokens: Tokens) -> int | None:
    """The INTO that says where a result goes, as opposed to the one that follows INSERT."""
    into = find("INTO", tokens)
    while into and tokens[into - 1].key == ".":  # A field of that name.
        into = find("INTO", tokens, into + 1)
    if into is None or match("INTO NAME <name> VALUE|VALUES", tokens, into):  # DuckDB's UNPIVOT
        return None
    verb = 0 if tokens[0].key != "WITH" else find("SELECT|INSERT|UPDATE|DELETE|MERGE|REPLACE", tokens) or 0
    if not match(f"{_WRITES}|FROM|USING", tokens, verb):
        return into
    returning = find("RETURNING|RETURN", tokens, verb)
    return None if returning is None else find("INTO", tokens, returning)


def _read_into(clause: Clause, into: int) -> list[Action]:
    before = clause.take_to(into)
    if match("BULK COLLECT", before, len(before) - 2):
        before = before[:-2]
    clause.skip()
    if clause.accept("OUTFILE|DUMPFILE <string>", "OUTFILE S3 <string>"):
        clause.position -= 1
        location = clause.location()
        clause.until("FROM|WHERE|UNION")
        return [export(clause.query([*before, *clause.rest()]), location)]
    is_returning = find("RETURNING|RETURN", before) is not None
    if not is_returning and _names_a_table(clause):
        return [_statement(clause, clause.tokens)]
    clause.accept("STRICT")
    names = variable_names(clause)
    tree = _statement(clause, [*before, *clause.rest()])
    if is_returning:
        return [tree, *_returned(tree, names)]
    return [assign_row(clause, names, tree)]


def _names_a_table(clause: Clause) -> bool:
    if not clause.syntax.select_into_tables or clause.done:
        return False
    first = clause.tokens[clause.position]
    is_variable = first.text.lower() in clause.state.variables or clause.at("STRICT <name>", "<name> ,")
    return not is_variable and not (first.key == PARAMETER and first.text[0] in "@:")


def _returned(write: exp.Expr, names: tuple[str, ...]) -> list[Action]:
    """``RETURNING id INTO v`` gives `v` a value of the table that was just written."""
    returning, target = write.args.get("returning"), write.this.find(exp.Table) if write.this else None
    if returning is None or target is None:
        return []
    returning.pop()
    rows = exp.Select(expressions=returning.expressions, from_=exp.From(this=target.copy()))
    return [Assign(names, rows, returned=True)]


def _select_into_variables(tree: exp.Expr) -> Assign | None:
    """T-SQL's ``SELECT @a = x, @b = y FROM t``."""
    if not isinstance(tree, exp.Select) or not tree.expressions:
        return None
    if not all(isinstance(item, exp.EQ) and isinstance(item.this, exp.Parameter) for item in tree.expressions):
        return None
    names = tuple(item.this.name for item in tree.expressions)
    tree.set("expressions", [item.expression for item in tree.expressions])
    return Assign(names, tree)


def _insert_from_procedure(clause: Clause) -> list[Action]:
    clause.accept("INSERT [INTO]")
    target, columns = clause.table(), clause.column_list()
    insert = exp.Insert(this=exp.Schema(this=target, expressions=list(columns)) if columns else target)
    clause.until("EXEC|EXECUTE")
    if word := clause.accept(*RUNS_TEXT) or (clause.at("<any> (") and clause.accept("<any>")):
        return [read_execute(clause, word[0].key, insert)]
    return [each._replace(into=insert) if isinstance(each, Call) else each for each in read_call(clause)]


def _insert_from_client(statement: Clause) -> Load | None:
    """ClickHouse's ``INSERT INTO t FORMAT CSV ...`` and ``INSERT INTO t FROM INFILE 'a.csv'``."""
    clause = statement.over(statement.tokens)
    if not clause.accept("INSERT INTO [TABLE]") or not clause.at(
        "<name> [(...)] FORMAT|SETTINGS", "<name> [(...)] FROM INFILE"
    ):
        return None
    if clause.has("SELECT"):
        return None
    target, columns = clause.table(), clause.column_list()
    return Load(target, (clause.location(),) if clause.accept("FROM INFILE") else (), columns)


def _plain_statements(tokens: Tokens, keys: set[str]) -> list[Tokens]:
    """One or more statements that together do what the given one does. `keys` are those of its tokens."""
    first = tokens[0].key
    if first in ("FROM", "WITH") and "INSERT" in keys:
        return _inserts_after_from(tokens)
    if first in ("UPDATE", "UPD"):
        return _update_else_insert(_set_before_from(tokens))
    if first in ("INSERT", "REPLACE") and "SET" in keys:
        return [_insert_with_values(tokens)]
    if first == "INSERT" and "*" in keys and (values := find("VALUES (...) <end>", tokens)):
        return (
            [[*tokens[:values], *filled("SELECT {}", tokens[values], tokens[values + 2 : -1])]]
            if find(". *", tokens, values + 2)
            else [tokens]
        )
    if first == "INSERT" and "." in keys:
        return [_with_bare_columns(tokens)]
    if first == "MERGE" and "JOIN" in keys:
        return [_with_source_in_parentheses(tokens)]
    if first == "DELETE" and "*" in keys:
        return [_plain_targets(tokens)]
    return [tokens]


def _inserts_after_from(tokens: Tokens) -> list[Tokens]:
    """Hive's ``FROM s INSERT INTO t SELECT a INSERT INTO u SELECT b WHERE c``."""
    cursor = Cursor(tokens)
    ctes, source = cursor.until("FROM|INSERT"), cursor.until("INSERT")
    if not source or cursor.done:
        return [tokens]
    inserts: list[Tokens] = []
    while not cursor.done:
        branch = Cursor([cursor.skip(), *cursor.until("INSERT")])
        target = branch.until("SELECT")
        inserts.append([*ctes, *target, *branch.until(*_AFTER_SELECT_LIST), *source, *branch.rest()])
    return inserts


def _set_before_from(tokens: Tokens) -> Tokens:
    """Teradata's ``UPDATE t FROM s SET ...``."""
    cursor = Cursor(tokens)
    head, sources, assignments = cursor.until("FROM|SET"), cursor.until("SET"), cursor.until("WHERE")
    return [*head, *assignments, *sources, *cursor.rest()]


def _update_else_insert(tokens: Tokens) -> list[Tokens]:
    """Teradata's upsert."""
    otherwise = find("ELSE INSERT|INS", tokens)
    return [tokens] if otherwise is None else [tokens[:otherwise], tokens[otherwise + 1 :]]


def _insert_with_values(tokens: Tokens) -> Tokens:
    """MySQL's ``INSERT INTO t SET a = 1, b = 2``."""
    cursor = Cursor(tokens)
    head = cursor.until("SET|SELECT|VALUES|VALUE|WITH|ON")
    if not cursor.accept("SET"):
        return tokens
    assignments = [Cursor(item) for item in split_at_commas(cursor.until("ON DUPLICATE", "AS"))]
    columns = [assignment.expect("<name> =", "a column and its value")[-2:-1] for assignment in assignments]
    values = [assignment.rest() for assignment in assignments]
    return [
        *head,
        *_listed(columns, head[-1]),
        *added_tokens("VALUES", head[-1]),
        *_listed(values, head[-1]),
        *cursor.rest(),
    ]


def _with_bare_columns(tokens: Tokens) -> Tokens:
    """Oracle's ``INSERT INTO t x (x.a, x.b)``, and MySQL's ``INSERT INTO t (t.a)``."""
    cursor = Cursor(tokens)
    head = cursor.until("(|SELECT|SEL|VALUES|VALUE|WITH|PARTITION")
    columns = split_at_commas(cursor.group()) if cursor.at("(...) <any>") else []
    qualifiers = {column[-3].text.lower() for column in columns if len(column) > 2}
    if qualifiers != {head[-1].text.lower()} or not all(Cursor(column).at("<name> <end>") for column in columns):
        return tokens
    return [*head, *_listed([column[-1:] for column in columns], head[-1]), *cursor.rest()]


def _with_source_in_parentheses(tokens: Tokens) -> Tokens:
    """``MERGE INTO t USING a JOIN b ON ... ON ...``, where the last ON is the MERGE's own."""
    cursor = Cursor(tokens)
    head = [*cursor.until("USING"), *cursor.accept("USING")]
    source = cursor.until("WHEN [NOT] MATCHED")
    conditions = [position for position in top_level(source) if source[position].key == "ON"]
    if find("JOIN", source) is None or not conditions:
        return tokens
    return [*head, *_listed([source[: conditions[-1]]], head[-1]), *source[conditions[-1] :], *cursor.rest()]


def _listed(items: list[Tokens], at: Token) -> Tokens:
    return filled("( {} )", at, joined(items))


def _plain_targets(tokens: Tokens) -> Tokens:
    """MySQL's ``DELETE t.*, u.* FROM ...``."""
    cursor = Cursor(tokens)
    targets = [*cursor.until("WHERE|RETURNING|OUTPUT")]
    while (star := find(". *", targets)) is not None:
        del targets[star : star + 2]
    return [*targets, *cursor.rest()]
