"""From a call to DuckDB to the statement that it amounts to."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

from airflow_ol_ext.capture import journal, wrapping
from airflow_ol_ext.capture.drivers.dbapi import quoted
from airflow_ol_ext.capture.drivers.duckdb import texts
from airflow_ol_ext.capture.drivers.duckdb.links import Link, Plan, default, link_of, links, plans
from airflow_ol_ext.capture.drivers.duckdb.texts import NotFollowedError

_TAKE_SQL = ("execute", "executemany", "sql", "query", "from_query")
_RUN_NOTHING = ("explain", "close")
_FETCH_NOW = ("map", "materialize", "execute")
_ALL_FRAMES = "python_scan_all_frames"
_DROPS_VIEW = re.compile(r'(?i)\s*DROP\s+VIEW\s+(?:IF\s+EXISTS\s+)?"?(\w+)"?[;\s]*')


class Call(NamedTuple):
    module: ModuleType
    name: str
    arguments: tuple[Any, ...]
    options: dict[str, Any]
    variables: dict[str, Any]
    """Those of the caller that DuckDB took for tables."""
    has_looked: bool
    """It met a name that is no table's."""
    result: Any
    error: BaseException | None

    def given(self, position: int, *names: str) -> Any:
        if position < len(self.arguments):
            return self.arguments[position]
        return next((self.options[name] for name in names if name in self.options), None)

    def without_first(self) -> "Call":
        return self._replace(arguments=self.arguments[1:])

    def gives_relation(self) -> bool:
        return isinstance(self.result, self.module.DuckDBPyRelation)


class _Settings:
    scans_all_frames = False

    def steps(self) -> tuple[()]:
        return ()


def _notice_settings(given: object) -> None:
    if _ALL_FRAMES in str(given).lower():
        journal.entry(__name__, _Settings).scans_all_frames = True


def of_module(call: Call) -> None:
    module = call.module
    if call.name in ("connect", "default_connection", "set_default_connection"):
        if call.error is None:
            _connected(call)
        return
    connection = call.options.get("connection")
    if connection is None:
        connection = module.default_connection() if callable(module.default_connection) else module.default_connection
        default.recognise(connection)
    if hasattr(module.DuckDBPyConnection, call.name) or call.name == "arrow":
        of_connection(call._replace(arguments=(connection, *call.arguments)))
    elif call.error is None:
        link, data = link_of(connection), call.given(0, "df")
        _following(link, partial(_of_data, call.without_first(), link, data))


def _connected(call: Call) -> None:
    given = call.given(0, "database", "connection")
    if call.name == "set_default_connection":
        default.link = link_of(given)
    elif call.name == "default_connection" or given == ":default:":
        default.recognise(call.result)
    else:
        _notice_settings(call.given(2, "config"))
        links[call.result] = Link(given, partial(call.module.connect, *call.arguments, **call.options))


def of_connection(call: Call) -> None:
    connection, call = call.given(0), call.without_first()
    if call.name in ("close", "__exit__"):
        if (link := links.get(connection)) and link.session:
            link.session.rolled_back()
        if link is default.link:
            default.link = None
    elif call.error is None:
        link = link_of(connection)
        _following(link, partial(_succeeded, call, link, connection))
    elif link := links.get(connection):
        text = call.given(0, "query") if call.name in _TAKE_SQL else "COMMIT" if call.name == "commit" else ""
        sent = ""
        with suppress(Exception):  # The arguments may be what is wrong.
            sent = _statement(call, link, text).strip()
        link.failed(sent, call.error, in_part=call.name == "executemany" or not isinstance(call.error, Exception))


def of_relation(call: Call) -> None:
    relation, call = call.given(0), call.without_first()
    plan = plans.get(relation) if relation is not None else None
    if plan is None or plan.link.notes is not journal.current:
        if call.error is None:
            wrapping.note_unseen("it used a relation of DuckDB's that was not seen to be made")
    elif call.error is None:
        _following(plan.link, partial(_of_plan, call, plan, relation))
    elif isinstance(call.error, call.module.Error):
        plan.link.failed("", call.error, in_part=False)


def _following(link: Link, note: Callable[[], None]) -> None:
    try:
        note()
    except NotFollowedError as error:
        wrapping.note_unseen(str(error), place=link.endpoint)


def _succeeded(call: Call, link: Link, connection: Any) -> None:
    name = call.name
    if name in _TAKE_SQL:
        _sent(call, link, connection)
    elif call.gives_relation():
        _made(call, Plan(link, {}, {}))
    elif name in ("begin", "commit", "rollback"):
        link.ran(name.upper())
    elif name in ("cursor", "duplicate"):
        links[call.result] = Link(link.target, None, beside=link)
    elif name == "register":
        link.registered[call.given(0, "view_name").lower()] = _query_for(call.given(1, "python_object"))
    elif name == "unregister":
        link.registered.pop(call.given(0, "view_name").lower(), None)
    elif name == "append":
        data, table = call.given(1, "df"), texts.table_name(call.given(0, "table_name"))
        way = " BY NAME" if call.options.get("by_name") else ""
        link.ran(f"INSERT INTO {table}{way} {texts.values_of(texts.columns_of(data))}", len(data))
    elif name.endswith("appender"):
        raise NotFollowedError("it used one of DuckDB's appenders")


def _sent(call: Call, link: Link, connection: Any) -> None:
    query = call.given(0, "query")
    text = getattr(query, "query", query)  # It may have been parsed already.
    _notice_settings(text[:200])
    if (drop := _DROPS_VIEW.fullmatch(text)) and drop[1].lower() in link.registered:
        del link.registered[drop[1].lower()]
        return
    if not call.gives_relation():
        rows = getattr(connection, "rowcount", None) if call.name == "execute" else None
        link.ran(_statement(call, link, text), rows)
        return
    has_run = call.result.type == "MATERIALIZED_RELATION"
    plans[call.result] = Plan(link, {}, {}, "")
    if has_run or ";" in text.strip().rstrip(";"):
        link.ran(text := _statement(call, link, text))
    if has_run:
        is_query = re.match(r"(?i)[\s(]*(?:SELECT|FROM)\b[^;]*\Z", text)
        plans[call.result] = Plan(link, {}, {}, text if is_query else texts.values_of(call.result.columns))
    else:
        _made(call, Plan(link, {}, {}))
        if (own := call.result.sql_query()) != (filled := texts.with_files(own, call.options.get("params"))):
            plans[call.result].sources[own] = filled


def _statement(call: Call, link: Link, text: str) -> str:
    if call.name != "executemany":
        text = texts.with_files(
            text, call.given(1, "parameters") if call.name == "execute" else call.options.get("params")
        )
    return texts.with_queries(text, link.registered | _names(call), list(call.variables))


def _names(call: Call) -> dict[str, str | None]:
    if call.has_looked and journal.entry(__name__, _Settings).scans_all_frames:
        raise NotFollowedError(f"it set DuckDB's {_ALL_FRAMES}, so tables cannot be told from Python objects")
    return {name.lower(): _query_for(value) for name, value in call.variables.items()}


def _query_for(data: Any) -> str | None:
    """None if it is not known. That matters only once it is used."""
    with suppress(NotFollowedError):
        if type(data).__name__ != "DuckDBPyRelation":
            return texts.values_of(texts.columns_of(data))
        if plan := plans.get(data):
            return plan.sql(data)
    return None


def _made(call: Call, plan: Plan, query: str | None = None) -> None:
    """Gives a new relation its plan. ``query`` stands for the object that it was made of, if it has other columns."""
    relation, names, sources = call.result, _names(call), dict(plan.sources)
    for value in call.variables.values():
        if type(value) is type(relation) and (inner := plans.get(value)):
            sources |= inner.sources
    plans[relation] = Plan(plan.link, plan.names | names, sources)
    if call.name == "table" and call.module.__version__ < "2" and relation.type == "MATERIALIZED_RELATION":
        plans[relation] = plan._replace(text=f"SELECT * FROM {texts.table_name(call.given(0, 'table_name'))}")
        return
    for found in texts.OBJECT.finditer(relation.sql_query()):
        if (source := found["source"]) not in sources:
            name = (found["name"] or "").lower()
            sources[source] = names[name] if name in names else query or texts.values_of(relation.columns)


def _of_data(call: Call, link: Link, data: Any) -> None:
    """``duckdb.filter(df, ...)`` is short for ``duckdb.from_df(df).filter(...)``."""
    query = texts.values_of(texts.columns_of(data))
    if call.name == "write_csv":
        link.ran(f"COPY ({query}) TO {texts.literal(call.given(0, 'filename'))}")
    elif call.gives_relation():
        names = {call.given(0, "virtual_table_name").lower(): query} if call.name == "query_df" else {}
        _made(call, Plan(link, dict(names), {}), query)
    elif call.name == "query_df":
        _ran_over(call, link, query)


def _ran_over(call: Call, link: Link, query: str | None) -> None:
    names = link.registered | _names(call) | {call.given(0, "virtual_table_name").lower(): query}
    link.ran(texts.with_queries(call.given(1, "sql_query"), names))


def _of_plan(call: Call, plan: Plan, relation: Any) -> None:
    """A relation runs when it is written or fetched. Until then it only gives other relations."""
    name, link, is_derived = call.name, plan.link, call.gives_relation() or call.name == "group_by"
    if is_derived and call.result is not relation:
        _derived(call, plan, relation)
    plan = plan._replace(names=plan.names | _names(call))
    if name in _WRITES:
        link.ran(_WRITES[name](call, plan.sql(relation)))
    elif name == "query" and (not is_derived or call.result.type == "MATERIALIZED_RELATION"):
        _ran_over(call, link, _query_for(relation))
    elif (name in _FETCH_NOW or not is_derived) and name not in _RUN_NOTHING and plan.text is None:
        link.ran(plan.sql(relation))


def _derived(call: Call, plan: Plan, relation: Any) -> None:
    others = [each for each in (*call.arguments, *call.options.values()) if type(each) is type(relation)]
    own = plans[call.result] = _joined([plan, *(plans.get(each) or Plan(plan.link, {}, {}, "") for each in others)])
    if call.name == "query":
        own.names[call.given(0, "virtual_table_name").lower()] = _query_for(relation)
    if own.text is None and (call.variables or call.name in _FETCH_NOW):
        _made(call, own, _query_for(relation) if call.name == "materialize" else None)


def _joined(parents: list[Plan]) -> Plan:
    names = {name: query for parent in parents for name, query in parent.names.items()}
    sources = {source: query for parent in parents for source, query in parent.sources.items()}
    return Plan(parents[0].link, names, sources, None if all(parent.text is None for parent in parents) else "")


def _table_in(sql: str) -> str:
    return sql.partition(" FROM ")[2].partition(" AS ")[0]


def _update(call: Call, sql: str) -> str:
    def text(value: object) -> str:
        return str(value) if isinstance(value, str | call.module.Expression) else "?"

    changes = ", ".join(f"{quoted(column)} = {text(value)}" for column, value in call.given(0, "set").items())
    condition = call.options.get("condition")
    return f"UPDATE {_table_in(sql)} SET {changes}" + ("" if condition is None else f" WHERE {text(condition)}")


def _insert(call: Call, sql: str) -> str:
    row = call.given(0, "values")
    return (
        f"INSERT INTO {_table_in(sql)} VALUES ({', '.join('?' * len(row) if isinstance(row, list | tuple) else '?')})"
    )


def _into(form: str, call: Call, sql: str) -> str:
    return f"{form.format(texts.table_name(call.given(0, 'table_name', 'view_name')))} {sql}"


def _copy(call: Call, sql: str) -> str:
    return f"COPY ({sql}\n) TO {texts.literal(call.given(0, 'file_name'))}"


_WRITES: dict[str, Callable[[Call, str], str]] = {
    **dict.fromkeys(("create", "to_table"), partial(_into, "CREATE TABLE {} AS")),
    **dict.fromkeys(("create_view", "to_view"), partial(_into, "CREATE OR REPLACE VIEW {} AS")),
    **dict.fromkeys(("write_csv", "to_csv", "write_parquet", "to_parquet"), _copy),
    "insert_into": partial(_into, "INSERT INTO {}"),
    "insert": _insert,
    "update": _update,
}
