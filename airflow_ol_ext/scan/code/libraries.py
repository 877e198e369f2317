"""What a call of a library does to data. One that is not known to do nothing is reported as unseen."""

import inspect
import io
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count, islice
from pathlib import Path, PurePath
from typing import Any

from airflow_ol_ext.capture import shell
from airflow_ol_ext.capture.endpoints import Endpoint, endpoint_of_hook
from airflow_ol_ext.capture.frames.connections import endpoint_at
from airflow_ol_ext.capture.journal import Journal
from airflow_ol_ext.capture.statements import with_file
from airflow_ol_ext.compat import dag_reading
from airflow_ol_ext.databases.platforms import entry_of
from airflow_ol_ext.lineage.steps import Access, File, RunSql, Sent, Step, Table, Unseen
from airflow_ol_ext.operators import registry
from airflow_ol_ext.operators.checks import checked
from airflow_ol_ext.operators.description import TaskLineage, steps_of
from airflow_ol_ext.scan import stand_ins
from airflow_ol_ext.scan.code.interpreter import MOST_TURNS, Interpreter
from airflow_ol_ext.scan.code.values import CONTAINERS, Method, as_plain, closure_of, is_plain, keeping_marks
from airflow_ol_ext.scan.sources import Position, text_of
from airflow_ol_ext.scan.stand_ins import MARK, TEXT, UNKNOWN, Unknown, is_marked
from airflow_ol_ext.scan.stubs import Stub

# Each is matched against a package's name and a function's, as "pandas.read_sql", or against the function's alone.
_RUNS_SQL = re.compile(
    r"run|execute(?:many|script)?|exec_driver_sql|get_(?:records|first|df|pandas_df)(?:_by_chunks)?|copy(?:_expert)?|scalars?"
)
_LEADS_ON = re.compile(
    r"get_(?:conn|cursor|sqlalchemy_engine|uri)|sqlalchemy_url|cursor|connect(?:ion)?|begin|raw_connection|transaction"
    r"|execution_options|replace|__enter__"
)
_ONLY_LOOKS = re.compile(
    r"fetch\w+|commit|close|dispose|set_\w+|mogrify|all|first|one\w*|keys|mappings|write\w*|read|test_connection|log"
    r"|get_(?:table_primary_key|autocommit)|description|rowcount|notices|statusmessage|__exit__"
)
_MAY_TOUCH_DATA = re.compile(
    rf"{_RUNS_SQL.pattern}|query|sql|insert_\w+|bulk_\w+|copy_\w+|(?:up|down)load\w*|load_\w+|to_(?:gbq|postgis)|write_\w+"
)
_PURE = re.compile(
    r"builtins\.(?:str|int|float|bool|len|list|tuple|set|frozenset|dict|sorted|reversed|enumerate|zip|range|min|max|sum"
    r"|any|all|repr|format|round|abs|divmod|chr|ord)|posixpath\.(?!expand)\w+|(?:textwrap|re|string|shlex)\.\w+"
    r"|json\.(?:loads?|dumps)|yaml\.(?:safe_|full_)?load|pathlib\.\w*Path|jinja2\.Template|collections\.OrderedDict"
    r"|(?:datetime|pendulum|dateutil)\.(?!now|today|utcnow|yesterday|tomorrow)\w+|urllib\.(?:quote|unquote|url[ps])\w*"
    r"|airflow\.(?:ds_add|ds_format)|airflow_ol_ext\.(?:Table|File|Query)|(?:posix|os)\.fspath"
)
_TAKES_WHAT_IT_NEEDS = re.compile(
    r"format\w*|render|\w*substitute|replace|get|dict|list|tuple|zip|enumerate|Table|File"
)
_CHANGES = re.compile(
    r"append|extend|insert|remove|pop\w*|clear|sort|reverse|update|setdefault|add|discard|__setitem__"
)
_HARMLESS = re.compile(
    r"(?:logging|structlog|loguru|math|cmath|time|datetime|pendulum|dateutil|pytz|zoneinfo|calendar|random|uuid|secrets"
    r"|hashlib|hmac|base64|binascii|json|csv|yaml|xml|html|bs4|lxml|re|string|textwrap|unicodedata|unidecode|decimal"
    r"|statistics|collections|itertools|functools|operator|copy|typing|dataclasses|enum|warnings|traceback|pprint|io|sys"
    r"|contextlib|tempfile|glob|fnmatch|pathlib|posixpath|genericpath|zipfile|gzip|tarfile|shutil|configparser|gc|ast"
    r"|inspect|concurrent|threading|numpy|scipy|sklearn|shapely|matplotlib|tqdm|requests\w*|httpx|urllib3?|http|email|smtplib"
    r"|slack\w*|jinja2|tenacity|sqlparse|holidays|pandas|csv|hashlib|struct|pickle|codecs|ssl|pydantic)\.\w+"
    r"|(?:os|posix)\.(?!system|popen|exec|spawn|posix_spawn)\w+|builtins\.(?!exec$|eval$|__import__)\w+"
    r"|airflow\.(?:send_email|Airflow\w+|Label|Metadata|Asset|Dataset|get|getboolean|getint|mask_secret|trigger_dag|skip\w*|utcnow)"
    r"|psycopg2?\.(?:Json\w*|register_\w+|AsIs|Binary)"
)
_HARMLESS_HOOK = re.compile(r"(?:Http|Slack\w*|Smtp|Pagerduty\w*|Opsgenie\w*|Telegram|Discord\w*|Sns|FS)Hook")
_ONLY_SCHEDULES = re.compile(r"dag|task_id|sla|execution_timeout|retr\w+|on_\w+_callback")
_STORES = {"S3Hook": "s3", "GCSHook": "gs"}
_DRIVERS = {"psycopg2": "postgres", "psycopg": "postgres", "pymysql": "mysql", "MySQLdb": "mysql", "sqlite3": "sqlite"}
_CLIENT_VARIABLES = """
    PGHOSTADDR PGPORT PGOPTIONS PGSERVICE PGPASSFILE PGSSLMODE MYSQL_TCP_PORT MYSQL_UNIX_PORT BIGQUERYRC
""".split()  # noqa: SIM905
"""A worker is taken not to set these, or no command's database would be known."""


@dataclass(eq=False)
class Session:
    """A connection, a cursor, an engine or the result of a query. With no ``endpoint`` the database is not known."""

    endpoint: Endpoint | None
    number: int
    uncommitted: list[int] = field(default_factory=list)
    """The positions of its steps."""


class Libraries:
    python: Interpreter

    def __init__(self, operator: Any, context: dict[str, Any], run_parent: Callable[[], None]) -> None:
        self.steps: list[Step] = []
        self.senders: dict[str, Position] = {}
        """For each text, the call that sends it."""
        self._operator, self._context, self._run_parent = operator, context, run_parent
        self._journal = Journal(operator, frozenset(), frozenset())
        self._numbers = count(1)

    def unseen(self, message: str, endpoint: Endpoint | None = None, cause: Any = "code") -> Any:
        self._add(Unseen(message, cause, endpoint))
        return UNKNOWN

    def call(self, callee: Any, arguments: list[Any], options: dict[str, Any], has_more: bool) -> Any:
        if isinstance(callee, partial):  # The interpreter knows that it does nothing.
            return self._computed(callee, "", [], {})
        if isinstance(callee, Session):
            return callee
        if isinstance(callee, Method) and not isinstance(callee.receiver, type):
            return self._method(callee, arguments, options, has_more)
        if isinstance(callee, Method):
            module, name, callee = callee.receiver.__module__, callee.name, getattr(callee.receiver, callee.name)
        elif isinstance(callee, Stub):
            module, _, name = vars(callee)["_what"].rpartition(".")
        elif isinstance(callee, Unknown):
            return self.unseen("it calls a function that is only known as it runs")
        elif (owner := getattr(callee, "__self__", None)) is not None and not inspect.ismodule(owner):
            return self.call(Method(owner, callee.__name__, callee), arguments, options, has_more)
        else:
            module, name = str(getattr(callee, "__module__", "")), str(getattr(callee, "__name__", "an object"))
        return self._function(callee, module, name, [*arguments, *[UNKNOWN] * has_more], options)

    def run_command(self, command: Any, environment: Any = None, folder: Any = None) -> Any:
        def shown(text: object) -> str:
            return MARK.sub(shell.UNKNOWN, str(as_plain(text)))

        given = {name: shown(each) for name, each in environment.items()} if isinstance(environment, dict) else {}
        home = os.environ["AIRFLOW_HOME"]  # A file in it is read, and is unknown as a dataset.
        variables = dict.fromkeys(_CLIENT_VARIABLES, "") | dict.fromkeys(("HOME", "AIRFLOW_HOME"), home) | given
        words = list(map(shown, command)) if isinstance(command, list | tuple) else shown(command)
        plan = shell.follow(words, variables, folder and shown(folder), inherits_more=True)
        for step in plan.steps(None if self.python.branch else 0, self._numbers):
            if isinstance(step, RunSql) and step.sent:
                step = step._replace(sent=step.sent._replace(is_in_code=True))
            self._add(
                step._replace(message=step.message.replace("it ran", "it runs")) if isinstance(step, Unseen) else step
            )
        return UNKNOWN

    def _function(self, callee: Any, module: str, name: str, arguments: list[Any], options: dict[str, Any]) -> Any:
        package = module.partition(".")[0].lstrip("_")
        key, given = f"{package}.{name}", partial(_argument, arguments, options)
        match package, name:
            case "airflow", "get_current_context":
                return self._context
            case "airflow", "get_connection" if not dag_reading.has_connection(given(0, "conn_id")):
                return UNKNOWN
            case "airflow", _ if isinstance(callee, type) and registry.knows(callee):
                own = {"task_id": "inner"} | {k: v for k, v in options.items() if not _ONLY_SCHEDULES.fullmatch(k)}
                return self._computed(callee, "get", arguments, own, failed=Stub(f"{module}.{name}"))
            case _ if key == "airflow.get_connection" or getattr(callee, "__module__", "") == dag_reading.__name__:
                return self._computed(callee, "get", arguments, options)
            case "airflow", _ if name == "get_hook" or (isinstance(callee, type) and _is_hook(callee)):
                return self._computed(callee, "get", arguments, options, failed=Stub(f"{module}.{name}"))
            case (
                ("contextlib", "closing")
                | ("sqlalchemy", "text" | "Session" | "sessionmaker")
                | ("psycopg2" | "psycopg", "SQL")
            ):
                return given(0, "bind", "text")
            case "copy", _:
                return self._computed(callee, "get", arguments, options) if is_plain(arguments) else given(0)
            case "functools", "partial":
                return partial(given(0), *arguments[1:], **options) if callable(given(0)) else UNKNOWN
            case "psycopg2" | "psycopg", "Identifier" | "Literal" | "Placeholder":
                quote = '"' if name == "Identifier" else "'"
                return (
                    ".".join(quote + str(as_plain(each)).replace(quote, quote * 2) + quote for each in arguments)
                    or "%s"
                )
            case "psycopg2", "execute_values" | "execute_batch":
                sql = given(1, "sql")
                return self._sql(given(0, "cur"), _with_one_row(sql) if type(sql) is str else sql)
            case (
                "pandas" | "geopandas" | "polars",
                "read_sql" | "read_sql_query" | "read_sql_table" | "read_postgis" | "read_database",
            ):
                sql, session = given(0, "sql", "table_name", "query"), self._session(given(1, "con", "connection"))
                is_table = type(sql) is str and len(sql.split()) == 1
                self._sql(session, f"SELECT * FROM {_quoted(session, options.get('schema'), sql)}" if is_table else sql)
                return UNKNOWN
            case "pandas", _ if name.startswith("read_"):
                return (
                    self._file(given(0, "filepath_or_buffer", "path", "io"), writes=False)
                    if name != "read_gbq"
                    else self.unseen(f"it calls {key}")
                )
            case ("sqlalchemy", "create_engine") | (_, "connect") if package in ("sqlalchemy", *_DRIVERS):
                return self._session(_uri(_DRIVERS.get(package), given(0, "url", "dsn", "conninfo"), options))
            case ("subprocess", "run" | "call" | "check_call" | "check_output" | "Popen") | ("os" | "posix", "system"):
                return self.run_command(given(0, "args"), options.get("env"), options.get("cwd"))
            case ("os" | "posix", "listdir") | ("glob", "glob"):
                return _listed(partial(callee, given(0)), given(0))
            case "sqlalchemy", _ if callee is not None:  # What it builds is unknown when it is sent.
                return UNKNOWN
            case "io", "open":
                return _opened(given(0, "file"), given(1, "mode"))
            case "os", "getenv":
                return _variable(*arguments, *options.values())
            case "builtins", "getattr" if type(given(1)) is str:
                found = self.python.attribute(given(0), given(1))
                return (
                    arguments[2]
                    if isinstance(found, Stub) and arguments[2:] and not isinstance(given(0), str)
                    else found
                )
            case "builtins", "isinstance" if not isinstance(given(0), Unknown | Session):
                with suppress(TypeError):
                    return isinstance(*arguments)
        if _PURE.fullmatch(key) and not isinstance(callee, Stub) and not self._calls_back(arguments, options):
            return self._computed(callee, name, arguments, options)
        self._calls_back(arguments, options)
        if (
            _HARMLESS.fullmatch(key)
            or _HARMLESS_HOOK.search(f"{module}.{name}")
            or re.search(r"(?:Error|Exception|Warning)$", name)
        ):
            return UNKNOWN
        return self.unseen(f"it calls {module}.{name}".replace(" .", " ") + ", which a scan cannot follow")

    def _method(self, method: Method, arguments: list[Any], options: dict[str, Any], has_more: bool) -> Any:
        receiver, name, given = method.receiver, method.name, partial(_argument, arguments, options)
        if _is_hook(type(receiver)):
            return self._hook_method(method, arguments, options)
        if isinstance(receiver, Session) or type(receiver).__name__ == "Engine":
            return self._database_method(self._session(receiver), name, arguments, options)
        if receiver is self._operator:
            return self._operator_method(method, arguments, options)
        if name == "execute" and registry.knows(type(receiver)):
            return self._inner_operator(receiver)
        if type(receiver).__name__ == "Recording":
            return self.unseen("it records lineage as it runs", cause="value") if name != "touches_no_data" else None
        if receiver is os.environ:
            return _variable(*arguments, *options.values()) if name == "get" else UNKNOWN
        if isinstance(receiver, CONTAINERS):
            return self._container_method(receiver, name, arguments, options, has_more)
        if isinstance(receiver, Unknown) or type(receiver).__module__.startswith("pandas"):
            return self._unknown_method(name, arguments, options)
        if isinstance(receiver, str) and name in ("as_string", "bindparams"):
            return receiver
        if isinstance(receiver, PurePath) and name in ("open", "read_text"):
            return _opened(receiver, given(0, "mode")) if name == "open" else _text(receiver)
        if isinstance(receiver, Path) and not (hasattr(PurePath, name) or name in ("resolve", "absolute")):
            is_listing = name in ("glob", "rglob", "iterdir")
            return _listed(partial(getattr(receiver, name), *arguments), receiver) if is_listing else UNKNOWN
        if is_plain(receiver) or (type(receiver).__name__ == "Connection" and name in ("get_uri", "get_hook")):
            is_clock = name in ("now", "today", "utcnow") or has_more
            result = UNKNOWN if is_clock else self._computed(getattr(receiver, name), name, arguments, options)
            return keeping_marks(result, receiver) if name != "split" else result
        if method.owner is object:
            return None
        return self._function(None, (method.owner or type(receiver)).__module__, name, arguments, options)

    def _container_method(self, receiver: Any, name: str, arguments: list[Any], options: Any, has_more: bool) -> Any:
        """They only hold their items, so those may be anything."""
        is_lost = (
            has_more
            or self._calls_back([], options)
            or (name != "append" and isinstance(_argument(arguments, {}, 0), Unknown))
        )
        if _CHANGES.fullmatch(name):
            with self.python.maybe() if is_lost else nullcontext():
                is_lost = not self.python.may_change(receiver)
        with suppress(Exception):
            result = UNKNOWN if is_lost else getattr(receiver, name)(*arguments, **options)
            return list(result) if name in ("items", "keys", "values") and not is_lost else result
        return UNKNOWN

    def _unknown_method(self, name: str, arguments: list[Any], options: dict[str, Any]) -> Any:
        """The object is taken for data, such as a frame or a row, unless the name says otherwise."""
        given = partial(_argument, arguments, options)
        self._calls_back(arguments, options)
        if name == "to_sql":
            session = self._session(given(1, "con"))
            table = _quoted(session, options.get("schema"), given(0, "name"))
            return self._table(session, table, None, replaces=options.get("if_exists") == "replace")
        if re.fullmatch(r"to_(?:csv|parquet|json|excel|feather|orc|pickle)", name):
            return self._file(given(0, "path_or_buf", "path", "excel_writer"), writes=True)
        is_given_database = any(
            isinstance(each, Session) or _is_hook(type(each)) for each in (*arguments, *options.values())
        )
        if is_given_database or (_MAY_TOUCH_DATA.fullmatch(name) and name not in ("copy", "write_text", "write_bytes")):
            return self.unseen(f"it calls {name}() of an object that is only known as it runs")
        return UNKNOWN

    def _operator_method(self, method: Method, arguments: list[Any], options: dict[str, Any]) -> Any:
        if method.name in ("execute", "poke"):
            self._run_parent()
        elif method.name in ("get_db_hook", "_get_hook", "get_hook"):
            return self._computed(partial(method.function, method.receiver), "", [], {}, failed=Stub("its hook"))
        elif method.name == "defer":
            return self.unseen("it goes on in a trigger, which a scan cannot follow")
        elif getattr(method.owner, "__module__", "").startswith("airflow.providers."):
            return self.unseen(f"it calls its parent's {method.name}(), which a scan cannot follow")
        return UNKNOWN

    def _inner_operator(self, operator: Any) -> Any:
        """One that the task makes and executes itself."""
        described = TaskLineage()
        registry.describe(operator, described)
        steps = checked(steps_of(described))
        self.steps += [step._replace(is_placed=True) if isinstance(step, RunSql) else step for step in steps]
        return UNKNOWN if steps else self.unseen(f"only a run shows what its {operator.task_type} does")

    def _hook_method(self, method: Method, arguments: list[Any], options: dict[str, Any]) -> Any:
        hook, name = method.receiver, method.name
        kinds = [each.__name__ for each in type(hook).__mro__]
        if name in ("__init__", "get_connection"):
            return self._computed(
                partial(method.function, hook) if name[0] == "_" else hook.get_connection, "get", arguments, options
            )
        if entry_of(hook) or "DbApiHook" in kinds:
            return self._database_method(self._session(hook), name, arguments, options)
        if any(map(_HARMLESS_HOOK.fullmatch, kinds)):
            return UNKNOWN
        if scheme := next(filter(None, map(_STORES.get, kinds)), None):
            if re.fullmatch(r"(?:list|check|exists|head|create_bucket|get_(?:size|file_metadata))\w*", name):
                return UNKNOWN
            with suppress(Exception):
                named = inspect.signature(method.function).bind(hook, *arguments, **options).arguments
                bucket, key = named["bucket_name"] + "", named.get("key") or named["object_name"]
                if re.fullmatch(r"(?:load|upload|read|download)\w*", name):
                    return self._file(f"{scheme}://{bucket}/{key}", writes=name.startswith(("load", "upload")))
        return self.unseen(f"it calls {kinds[0]}.{name}, which a scan cannot follow")

    def _database_method(self, session: Session, name: str, arguments: list[Any], options: dict[str, Any]) -> Any:
        given = partial(_argument, arguments, options)
        self._calls_back([], options)
        if _RUNS_SQL.fullmatch(name):
            file = given(1, "filename") if name == "copy_expert" else None
            self._sql(session, given(0, "sql", "query", "statement", "operation"), file)
            return UNKNOWN if name.startswith(("get_", "run", "scalar")) else session
        if name in ("insert_rows", "bulk_load"):
            return self._table(session, given(0, "table"), given(2, "target_fields"))
        if name == "copy_from":
            return self._table(session, given(1, "table"), options.get("columns"))
        if name == "rollback" and not self.python.branch:
            for at in session.uncommitted:
                step: Any = self.steps[at]
                self.steps[at] = step._replace(sent=step.sent._replace(outcome="rolled back", times=0))
        if name in ("commit", "rollback"):
            session.uncommitted.clear() if name == "commit" or not self.python.branch else None
        elif name == "split":  # Of its URI.
            return [session, UNKNOWN]
        elif _LEADS_ON.fullmatch(name):
            return Session(session.endpoint, next(self._numbers)) if name == "connect" else session
        elif not _ONLY_LOOKS.fullmatch(name):
            self.unseen(f"it calls {name}() on its database, which a scan cannot follow", session.endpoint)
        return UNKNOWN

    def _session(self, given: Any) -> Session:
        if isinstance(given, Session):
            return given
        endpoint = None
        with suppress(Exception):
            if _is_hook(type(given)):
                endpoint = endpoint_of_hook(self._journal, given)
            elif type(given).__name__ == "Engine":
                return self._session(_uri(None, str(given.url), {}))
            elif isinstance(given, str):
                # A login that is not known changes no name.
                uri = re.sub(r"(?<=://)[^/]*@", "", given)
                endpoint = None if is_marked(uri) else endpoint_at(uri)
                endpoint = endpoint and self._journal.endpoints.setdefault(endpoint.key(), endpoint)
        return Session(endpoint, next(self._numbers))

    def _sql(self, given: Any, sql: Any, file: Any = None) -> Any:
        session, choices = self._session(given), getattr(sql, "options", None)
        if session.endpoint is None:
            return self.unseen("it sends SQL to a database that is only known as it runs", cause="value")
        for text in choices or (sql if isinstance(sql, list | tuple) else [sql]):
            if not isinstance(text, str) or isinstance(text, Unknown):
                self.unseen("some of its SQL is only known as it runs", session.endpoint, "value")
                continue
            is_sure = not (self.python.branch or choices)
            sent = Sent(session.number, "committed" if is_sure else "not known", int(is_sure), is_in_code=True)
            step = RunSql(session.endpoint, with_file(text, file) if type(file) is str else text, sent)
            if is_sure or step not in self.steps:
                session.uncommitted.append(len(self.steps))
                self._add(step)
        return UNKNOWN

    def _table(self, session: Session, name: Any, columns: Any, *, replaces: bool = False) -> Any:
        if session.endpoint is None:
            return self.unseen("it writes to a database that is only known as it runs", cause="value")
        known = tuple(columns) if isinstance(columns, list | tuple) and is_plain(columns) else None
        table = Table(session.endpoint, str(as_plain(name)), columns=known or None)
        self._add(Access(table, writes=True, replaces=replaces and not self.python.branch, is_captured=True))
        return UNKNOWN

    def _file(self, location: Any, *, writes: bool) -> Any:
        if isinstance(location, Unknown):
            return self.unseen("it uses a file whose name is only known as it runs", cause="value")
        if isinstance(location, str | PurePath) and not re.match("https?:", text := str(location)):
            whole = text if "://" in text else posixpath.join(f"/{TEXT}", text)
            self._add(Access(File(whole), writes=writes, is_captured=True))
        return UNKNOWN

    def _add(self, step: Step) -> None:
        if isinstance(step, RunSql) and self.python.position[0]:
            self.senders.setdefault(str(step.sql), self.python.position)
        self.steps += [step] if isinstance(step, RunSql) or step not in self.steps else []

    def _calls_back(self, arguments: list[Any], options: dict[str, Any]) -> bool:
        """A function that is handed to a library may be called, with anything."""
        given = (*arguments, *options.values())
        functions = [each for each in given if isinstance(each, Method | partial) or closure_of(each)]
        for function in functions:
            if not (isinstance(function, Method) and is_plain(function.receiver)):
                with self.python.maybe():
                    self.python.call(function, [], {}, has_more=True)
        return bool(functions)

    def _computed(self, function: Any, name: str, arguments: list[Any], options: Any, failed: Any = UNKNOWN) -> Any:
        """By really calling it, with stand-ins in place of all that is not plain data."""
        only_holds = name in ("dict", "list", "tuple", "zip", "enumerate", "reversed", "Table", "Query")
        if (only_holds and isinstance(_argument(arguments, {}, 0), Unknown)) or (
            name == "zip" and any(isinstance(each, Unknown) for each in arguments)
        ):
            return UNKNOWN
        is_held = only_holds and all(isinstance(each, (*CONTAINERS, int, str)) for each in arguments)
        arguments, options = (arguments, options) if is_held else (as_plain(arguments), as_plain(options))
        stand_ins.decisions.clear()
        try:
            result = function(*arguments, **options)
            if isinstance(result, range | Iterator) and not isinstance(result, io.StringIO):
                result = list(islice(result, MOST_TURNS + 1))
                result = UNKNOWN if len(result) > MOST_TURNS else result
        except Exception:
            return failed
        if stand_ins.decisions:
            return UNKNOWN
        return result if _TAKES_WHAT_IT_NEEDS.fullmatch(name) else keeping_marks(result, arguments, options)


def _with_one_row(sql: str) -> str:
    """In place of ``VALUES %s``. It is as wide as the list of columns that stands just before or after it."""

    def row(found: re.Match[str]) -> str:
        after = re.match(r"(?i)\s*\)\s*(?:AS\s+)?\w+\s*\(([^()]*)\)", sql[found.end() :])
        listed = after or re.search(r"(?i)\(([^()]*)\)\s*(?:AS\s*\(\s*)?\Z", sql[: found.start()])
        return f"{found[1]}({', '.join('%s' for _ in (listed[1] if listed else '').split(','))})"

    return re.sub(r"(?i)(VALUES\s*)%s", row, sql)


def _is_hook(kind: type) -> bool:
    return any(each.__name__ == "BaseHook" for each in kind.__mro__)


def _argument(arguments: list[Any], options: dict[str, Any], position: int, *names: str) -> Any:
    return arguments[position] if position < len(arguments) else next((options[n] for n in names if n in options), None)


def _quoted(session: Session, *parts: Any) -> str:
    """As SQLAlchemy does: only a name that is not in lower case."""
    quote = "`" if session.endpoint and session.endpoint.dialect in ("mysql", "bigquery") else '"'
    names = (str(as_plain(each)) for each in parts if each is not None)
    return ".".join(name if re.fullmatch(r"[a-z_][a-z\d_]*", name) else f"{quote}{name}{quote}" for name in names)


def _uri(scheme: str | None, first: Any, options: dict[str, Any]) -> Any:
    """Of what a driver's ``connect`` or ``create_engine`` is given."""
    if scheme == "sqlite":
        return f"sqlite://{first}" if isinstance(first, str | PurePath) and str(first).startswith("/") else None
    if isinstance(first, Session) or (isinstance(first, str) and "://" in first):
        return re.sub("^sqlite:///", "sqlite://", first) if isinstance(first, str) else first
    given = as_plain(dict(re.findall(r"(\w+)=(\S+)", first) if isinstance(first, str) else ()) | options)
    database = given.get("dbname") or given.get("database") or given.get("db")
    port = f":{given['port']}" if given.get("port") else ""
    return f"{scheme}://{given['host']}{port}/{database}" if scheme and given.get("host") and database else None


def _variable(name: Any = None, default: Any = UNKNOWN, *_: Any) -> Any:
    """A worker may well have one that the scan lacks."""
    return os.environ.get(name, UNKNOWN if default is None else default) if type(name) is str else UNKNOWN


def _text(path: Any) -> Any:
    return (isinstance(path, str | PurePath) and not is_marked(str(path)) and text_of(str(path))) or UNKNOWN


def _listed(find: Callable[[], Any], folder: Any) -> Any:
    """Only what is beside the DAGs is the same on a worker."""
    with suppress(Exception):
        if Path(folder).resolve().is_relative_to(Path(os.environ["AIRFLOW__CORE__DAGS_FOLDER"]).parent):
            return sorted(find()) or UNKNOWN
    return UNKNOWN


def _opened(path: Any, mode: Any) -> Any:
    text = _text(path) if mode in (None, "r", "rt") else UNKNOWN
    return text if isinstance(text, Unknown) else io.StringIO(text)
