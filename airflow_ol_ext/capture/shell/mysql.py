"""The client of MySQL and MariaDB."""

import re

from airflow_ol_ext.capture.endpoints import Endpoint
from airflow_ol_ext.capture.shell.calls import Call, Options, is_known, options_in
from airflow_ol_ext.capture.shell.files import OPAQUE, UNKNOWN, Stream
from airflow_ol_ext.capture.shell.logins import connector, settings_in
from airflow_ol_ext.capture.shell.sql_session import SqlSession, split_at_commands

_LOGIN = "host|h port|P user|u socket|S protocol default-character-set connect-timeout login-path ssl-mode ssl-ca"
_VARIABLES = {"host": "MYSQL_HOST", "port": "MYSQL_TCP_PORT", "password": "MYSQL_PWD", "socket": "MYSQL_UNIX_PORT"}
_COMMAND = re.compile(r"(?im)(?:^|(?<=;))[ \t]*(source|use|system|connect|quit|exit|\\[.!urq])(?!\w)[ \t]*([^;\n]*);?")


def mysql(call: Call) -> Stream:
    options = options_in(call.arguments, f"{_LOGIN} database|D execute|e init-command tee delimiter", attached="p")
    session = SqlSession(call, _endpoint(call, options), stops_on_error=not options.has("f", "force"))
    for text in (*options.all("init-command"), *(options.all("execute") or [call.stdin.text()])):
        _run(session, text)
    return session.close()


def other_tool(call: Call) -> Stream:
    options = options_in(call.arguments, f"{_LOGIN} where|w result-file|r ignore-table", attached="p")
    endpoint = _endpoint(call, options._replace(operands=options.operands[:1]))
    call.unseen(endpoint=endpoint and call.reaches(endpoint))
    dump = OPAQUE._replace(has_rows=call.name.endswith("dump"))
    if dump.has_rows and (file := options.last("result-file")):
        call.plan.write(dump, call.path(file))
        return OPAQUE
    return dump


def _run(session: SqlSession, text: str) -> None:
    for sql, command in split_at_commands(re.sub(r"(?m)\\[Gg][ \t]*;?$", ";", text), _COMMAND, "mysql"):
        session.send(sql)
        name, argument = (command[1].lower(), command[2].strip()) if command else ("", "")
        if name in ("source", "\\."):
            _run(session, session.included(argument))
        elif name in ("use", "\\u"):  # It needs no semicolon.
            session.send(f"USE {argument}")
        elif name in ("system", "\\!"):
            session.call.unseen("which started another program")
        elif name in ("connect", "\\r"):
            session.lose_track()
        elif name:
            return


def _endpoint(call: Call, options: Options) -> Endpoint | None:
    only = options.last("defaults-file")
    files = [] if options.has("no-defaults") else [only] if only else [*options.all("defaults-extra-file"), "~/.my.cnf"]
    settings = {key: value for key, name in _VARIABLES.items() if (value := call.state.inherited(name))}
    for file in files:
        found = settings_in(call.settings(file), "client", "client-server", "client-mariadb", "mysql")
        is_missing = not file.startswith("~") and not call.settings(file)
        settings |= dict.fromkeys(("host", "port", "database"), UNKNOWN) if found is None or is_missing else found
    if options.has("login-path"):  # Its file is encrypted.
        settings |= dict.fromkeys(("host", "port", "password"), UNKNOWN)
    settings |= {"password" if name == "p" else name: value for name, value in options.given}
    settings |= dict(zip(["database"], options.operands, strict=False))
    host, port, database = settings.get("host") or "localhost", settings.get("port") or "3306", settings.get("database")
    socket = settings.get("socket") if host == "localhost" else None
    if not (is_known(host, database, socket, *options.operands) and port.isdigit()) or len(options.operands) > 1:
        return None
    login = {key: settings[key] for key in ("user", "password", "database") if key in settings}
    # We would not match its encryption, and so might send the password in the clear.
    can_log_in = is_known(*login.values()) and "user" in login and not any("ssl" in key for key in settings)
    place = {"host": host, "port": int(port), "connect_timeout": 5} | ({"unix_socket": socket} if socket else {})
    connect = connector("MySQLdb pymysql mysql.connector", login | place) if can_log_in else None
    extra = {"unix_socket": socket} if socket else {}
    return Endpoint("mysql.MYSQL", "mysql", host=host, port=int(port), schema=database, extra=extra, connect=connect)
