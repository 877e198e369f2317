"""Snowflake's client."""

import re

from airflow_ol_ext.capture.endpoints import Endpoint
from airflow_ol_ext.capture.shell.calls import Call, Options, is_known, options_in
from airflow_ol_ext.capture.shell.files import UNKNOWN, Stream
from airflow_ol_ext.capture.shell.logins import connector, settings_in
from airflow_ol_ext.capture.shell.sql_session import SqlSession, split_at_commands

_LOGIN = {
    "accountname": "account",
    "username": "user",
    "dbname": "database",
    "schemaname": "schema",
    "rolename": "role",
    "warehousename": "warehouse",
    "password": "password",
    "region": "region",
    "host": "host",
    "port": "port",
}
_OPTIONS = (
    "accountname|a username|u dbname|d schemaname|s rolename|r warehousename|warehouse|w host|h port|p region "
    "connection|c query|q filename|f option|o variable|D config authenticator private-key-path token mfa-passcode|m"
)
_COMMAND = re.compile(r"(?m)^[ \t]*!(\w+)[ \t]*(.*?);?[ \t]*$")
_VARIABLE = re.compile(r"&(?:&|\{(\w+)\}|(\w+))")


def snowsql(call: Call) -> Stream:
    options = options_in(call.arguments, _OPTIONS)
    config = call.settings(options.last("config") or "~/.snowsql/config")
    switches = (settings_in(config, "options") or {}) | _pairs(options.all("option"))
    variables = (settings_in(config, "variables") or {}) | _pairs(options.all("variable"))
    session = SqlSession(call, _endpoint(call, options, config))
    texts = [*options.all("query"), *map(session.included, options.all("filename"))]
    for text in texts or [call.stdin.text()]:
        _run(session, text, switches, variables)
    return session.close()


def _pairs(words: list[str]) -> dict[str, str]:
    return {name.strip().lower(): value.strip() for name, _, value in (word.partition("=") for word in words)}


def _run(session: SqlSession, text: str, switches: dict[str, str], variables: dict[str, str]) -> None:
    def replaced(text: str) -> str:
        if switches.get("variable_substitution", "").lower() != "true":
            return text
        return _VARIABLE.sub(
            lambda at: "&" if at[0] == "&&" else variables.get((at[1] or at[2]).lower(), UNKNOWN), text
        )

    for sql, command in split_at_commands(text, _COMMAND, "snowflake"):
        session.stops_on_error = switches.get("exit_on_error", "").lower() == "true"
        session.output = session.call.path(switches["output_file"]) if switches.get("output_file") else None
        session.send(replaced(sql))
        name, argument = (command[1].lower(), replaced(command[2])) if command else ("print", "")
        if name in ("source", "load"):
            _run(session, session.included(argument), switches, variables)
        elif name in ("set", "define"):
            (switches if name == "set" else variables).update(_pairs([argument]))
        elif name == "spool":
            switches["output_file"] = "" if argument == "off" else argument
        elif name in ("exit", "quit"):
            return
        elif name == "system":
            session.call.unseen("which started another program")
        elif name != "print":
            session.lose_track()


def _endpoint(call: Call, options: Options, config: str) -> Endpoint | None:
    section = ".".join(["connections", *options.all("connection")[-1:]])
    stored = settings_in(config, section)
    if stored is None or options.operands or (options.has("connection") and not stored):
        return None
    names = {key: "SNOWSQL_" + ("PWD" if key == "password" else key.upper()) for key in _LOGIN.values()}
    login = {_LOGIN[key]: value for key, value in stored.items() if key in _LOGIN}
    login |= {key: value for key, name in names.items() if (value := call.state.inherited(name))}
    login |= {_LOGIN[key]: value for key, value in options.given if key in _LOGIN}
    place: dict[str, str] = {key: login[key] for key in ("account", "region", "database") if key in login}
    if "account" not in place or not is_known(*place.values(), login.get("schema")):
        return None
    is_plain = "password" in login and not (
        options.has("authenticator", "private-key-path") or "authenticator" in stored
    )
    connect = connector("snowflake.connector", dict(login)) if is_plain and is_known(*login.values()) else None
    return Endpoint("snowflake.SNOWFLAKE", "snowflake", schema=login.get("schema"), extra=place, connect=connect)
