"""PostgreSQL's client: where it connects, its variables and its backslash commands."""

import getpass
import posixpath
import re
from urllib.parse import unquote

from airflow_ol_ext.capture.endpoints import Endpoint
from airflow_ol_ext.capture.shell.calls import Call, Options, is_known, options_in
from airflow_ol_ext.capture.shell.files import OPAQUE, UNKNOWN, Stream
from airflow_ol_ext.capture.shell.logins import connector, settings_in
from airflow_ol_ext.capture.shell.sql_session import SqlSession
from airflow_ol_ext.secrets.lexer import Syntax, tokens

_LOGIN = "host|h port|p user|username|U dbname|d"
_OPTIONS = f"{_LOGIN} command|c file|f set|variable|v output|o log-file|L field-separator|F record-separator|R pset|P T"
_TOOL_OPTIONS = (
    f"{_LOGIN} file|f format|F table|t schema|n exclude-table|T exclude-schema|N jobs|j compress|Z E L S role"
)
_VARIABLES = {"dbname": "PGDATABASE"} | {
    key: f"PG{key.upper()}"
    for key in "host hostaddr port user password passfile options service sslmode sslcert sslkey sslrootcert".split()  # noqa: SIM905
}
_URI = re.compile(
    r"(?s)postgres(?:ql)?://(?:([^:@/]*)(?::([^@/]*))?@)?(\[.*?\]|[^:/?]*)(?::([^/?]*))?(?:/([^?]*))?(?:\?(.*))?"
)
_PAIR = re.compile(r"(\w+)\s*=\s*(?:'((?:\\.|[^'])*)'|(\S*))")
_VARIABLE = re.compile(r"""(?<!:):(['"]?)([A-Za-z_]\w*)\1""")
_ARGUMENT = re.compile(r"""(?:'(?:''|\\.|[^'])*'|"[^"]*"|`[^`]*`|\S)+""")
_COPY = re.compile(r"(?is)(\(.*\)|[^(]*?(?:\([^)]*\))?)\s*\b(FROM|TO)\s+(PROGRAM\s+)?('(?:''|[^'])*'|[^\s;]+)(.*)")
_FROM_STDIN = re.compile(r"(?is)\s*COPY\b[^;]*\bFROM\s+(STDIN)\b[^;]*;?\s*")
_HARMLESS = re.compile(
    r"[aCfHtTxzl]|d\w*\+?|q?echo|warn|pset|timing|encoding|conninfo|(?:un)?restrict|l\+|errverbose|p"
)


def psql(call: Call) -> Stream:
    options = options_in(call.arguments, _OPTIONS)
    if options.has("l", "list"):
        return OPAQUE
    client = _Client(call, _settings(call, options, options.operands), options)
    actions = [(name, value) for name, value in options.given if name in ("command", "file")] or [("file", "-")]
    for number, (name, value) in enumerate(actions, 1):
        if name == "file":
            client.script(call.file(value).text(), posixpath.dirname(value))
        else:
            client.command(value, is_last=number == len(actions))
    return client.session.close()


def other_tool(call: Call) -> Stream:
    options = options_in(call.arguments, _TOOL_OPTIONS)
    endpoint = _endpoint(call, _settings(call, options, options.operands[:1] if call.name != "pg_restore" else []))
    call.unseen(endpoint=endpoint and call.reaches(endpoint))
    if call.name == "pg_restore":
        call.plan.read(source for path in options.operands or ["-"] for source in call.file(path).sources)
    elif file := options.last("file"):
        call.plan.write(OPAQUE._replace(has_rows=call.name == "pg_dump"), call.path(file))
    return OPAQUE._replace(has_rows=call.name == "pg_dump" and not options.has("file"))


def _settings(call: Call, options: Options, operands: list[str]) -> dict[str, str]:
    """As libpq: a connection string beats the options, those a service's entry, and that the environment."""
    given = {key: value for key in ("host", "port", "user", "dbname") if (value := options.last(key))}
    given |= dict(zip([key for key in ("dbname", "user") if key not in given], operands, strict=False))
    if UNKNOWN in operands:
        return {"host": UNKNOWN}  # It may be any options.
    if "=" in given.get("dbname", "") or "://" in given.get("dbname", ""):
        given |= _connection_string(given.pop("dbname"))
    inherited = {key: value for key, name in _VARIABLES.items() if (value := call.state.inherited(name))}
    service = (inherited | given).get("service")
    entry: dict[str, str] = {}
    if service and (is_known(service) or "service" in given):
        text = call.settings(call.state.inherited("PGSERVICEFILE") or "~/.pg_service.conf")
        entry = settings_in(text, service) or {"host": UNKNOWN}
    return inherited | entry | given


def _connection_string(text: str) -> dict[str, str]:
    if uri := _URI.fullmatch(text):
        parts = dict(zip(("user", "password", "host", "port", "dbname"), uri.groups(), strict=False))
        parts |= dict(pair.partition("=")[::2] for pair in (uri[6] or "").split("&"))
        return {
            key: unquote(value).strip("[]") if key == "host" else unquote(value)
            for key, value in parts.items()
            if value
        }
    if "://" in text.partition("=")[0]:
        return {"host": UNKNOWN}
    return {key: re.sub(r"\\(.)", r"\1", quoted or bare) for key, quoted, bare in _PAIR.findall(text)}


def _endpoint(call: Call, settings: dict[str, str]) -> Endpoint | None:
    """Every field is filled, or the task's own variables would stand in for the command's."""
    host, port = settings.get("host") or settings.get("hostaddr") or "localhost", settings.get("port") or "5432"
    user = settings.get("user") or getpass.getuser()
    database, options = settings.get("dbname") or user, settings.get("options") or " "
    # A password with a stray @ or / spills into the other parts.
    if not (is_known(host, database, options) and re.fullmatch(r"[\d,]+", port)) or "@" in host + database:
        return None
    passfile = f"{call.state.inherited('HOME') or ''}/.pgpass"
    login = {"host": "", "password": "", "options": "", "passfile": passfile} | settings
    login |= {"port": port, "user": user, "dbname": database}
    login.pop("service", None)
    connect = connector("psycopg psycopg2", login) if is_known(*login.values()) else None
    fields = {"host": host, "port": port, "schema": database, "login": user.replace(UNKNOWN, "")}
    return Endpoint("postgres.POSTGRES", "postgres", **fields, extra={"options": options}, connect=connect)  # type: ignore[arg-type]


class _Client:
    def __init__(self, call: Call, settings: dict[str, str], options: Options) -> None:
        self.session = SqlSession(call, _endpoint(call, settings))
        self._call = call
        self._settings = settings
        self._variables = dict(each.partition("=")[::2] for each in options.all("set"))
        self._open_ifs = 0
        self._has_quit = False
        self._send_output_to(options.last("output"))

    def command(self, text: str, *, is_last: bool) -> None:
        """One ``-c``: either a backslash command or SQL, in which no variable is replaced."""
        self.session.stops_on_error = is_last or self._stops_on_error()
        if found := re.match(r"(?s)\s*\\(\w+|\S)(.*)", text):
            self._backslash(found[1], found[2].strip(), "", "")
        elif copy := _FROM_STDIN.fullmatch(text):
            self._load(text[: copy.start(1)], self._call.stdin, text[copy.end(1) :])
        else:
            self.session.send(text)

    def script(self, text: str, folder: str) -> None:
        while text and not self._has_quit:
            self.session.stops_on_error = self._stops_on_error()
            done, last, text = self._up_to_command(text)
            self.session.send(done)
            line, _, rest = text.partition("\n")
            found = re.match(r"\\([A-Za-z_]\w*\+?|\S?)(.*)", line)
            if not found:
                self.session.send(last)
                text = _after_rows(rest)
                continue
            name, arguments = found[1], found[2]
            if name != "copy":  # Several may share a line.
                ends = (each.start() for each in _ARGUMENT.finditer(arguments) if each[0].startswith("\\"))
                end = next(ends, len(arguments))
                arguments, rest = arguments[:end], arguments[end:].removeprefix("\\\\") + "\n" + rest
            if name == "copy" and re.search(r"(?i)\bFROM\s+STDIN\b", arguments):
                self.session.send(f"COPY {arguments}")
                text = last + _after_rows(rest)
            else:
                text = self._backslash(name, arguments.strip(), last, folder) + rest

    def _stops_on_error(self) -> bool:
        return self._variables.get("ON_ERROR_STOP", "off").lower() in ("1", "on", "true", "yes", "")

    def _up_to_command(self, text: str) -> tuple[str, str, str]:
        """The finished statements, the one under way, and the text from a backslash or from a COPY's rows on."""
        if not ("\\" in text or _VARIABLE.search(text) or re.search(r"(?i)\bSTDIN\b", text)):
            return text, "", ""
        statements: list[str] = []
        current, done, words = "", 0, []
        for token in tokens(text, Syntax()):
            if token.start < done or token.kind == "comment":
                continue
            words.append(token.keyword)
            if token.keyword == "\\":
                return "".join(statements), current + text[done : token.start], text[token.start :]
            if token.keyword == ":" and (found := _VARIABLE.match(text, token.start)):
                is_slice = words.count("[") > words.count("]") and found[2] not in self._variables
                current += text[done : token.start] + (found[0] if is_slice else self._value(found))
                done = found.end()
            elif token.keyword == ";":
                current, done = current + text[done : token.end], token.end
                if words[0] == "copy" and "stdin" in words:
                    return "".join(statements), current, "\n" + text[done:].partition("\n")[2]
                statements.append(current)
                current, words = "", []
        return "".join([*statements, current, text[done:]]), "", ""

    def _value(self, found: re.Match[str]) -> str:
        quote = found[1]
        value = self._variables.get(found[2], UNKNOWN)
        return quote + value.replace(quote, quote * 2) + quote if quote else value

    def _backslash(self, name: str, line: str, last: str, folder: str) -> str:
        """``last`` is the statement under way. Returns it, unless the command has sent it."""
        session = self.session
        words = [self._argument(each) for each in _ARGUMENT.findall(line)]
        if name in ("g", "gx", "gset", "gexec", ";"):
            before = session.output
            self._send_output_to(words[0] if words and name in ("g", "gx") else before)
            session.send(last)
            session.output = before
            if name == "gexec":
                self._call.unseen("with SQL that is only known as it runs", session.endpoint)
            if name == "gset":
                self._variables |= {key: UNKNOWN for key in self._variables if key.lower() in last.lower()}
            return ""
        if name == "copy":
            self._copy(line)
        elif name in ("i", "include", "ir", "include_relative") and words:
            path = posixpath.join(folder, words[0]) if name in ("ir", "include_relative") else words[0]
            self.script(session.included(path), posixpath.dirname(path))
        elif name in ("set", "unset", "getenv", "prompt") and words:
            is_plain = name == "set" and not self._open_ifs
            self._variables[words[0]] = "".join(words[1:]) if is_plain else UNKNOWN
        elif name in ("c", "connect"):
            self._connect(words)
        elif name in ("o", "out"):
            self._send_output_to(words[0] if words else None)
        elif name in ("if", "elif", "else", "endif"):
            self._open_ifs += {"if": 1, "endif": -1}.get(name, 0)
            session.is_conditional |= name == "if"
        elif name in ("q", "quit"):
            self._has_quit = not self._open_ifs
        elif name == "!":
            self._call.unseen("which started another program")
        elif not _HARMLESS.fullmatch(name):
            session.lose_track()
        return last

    def _argument(self, word: str) -> str:
        if found := _VARIABLE.fullmatch(word):
            return self._value(found)
        if re.fullmatch(r"'(?:''|\\'|[^'\\])*'", word):
            return re.sub(r"['\\]'", "'", word[1:-1])
        return UNKNOWN if re.search(r"[`'\\]|:[A-Za-z_]", word) and "://" not in word else word

    def _connect(self, words: list[str]) -> None:
        given = zip(("dbname", "user", "host", "port"), (word.strip('"') for word in words), strict=False)
        self._settings = self._settings | {key: value for key, value in given if value != "-"}
        is_plain = not (self._open_ifs or re.search("=|://", " ".join(words)))
        if set(words[1:]) - {"-"}:
            self._settings["password"] = UNKNOWN  # psql keeps it only for the same user and server.
        self.session.connect(_endpoint(self._call, self._settings) if is_plain else None)

    def _send_output_to(self, path: str | None) -> None:
        if path and path.startswith("|"):
            self._call.unseen("which started another program")
        self.session.output = self._call.path(path) if path and not path.startswith("|") else None

    def _copy(self, line: str) -> None:
        found = _COPY.fullmatch(line)
        if not found:
            self.session.lose_track()
            return
        what, direction, program, file, options = found.groups()
        start, is_load = f"COPY {what} {direction.upper()} ", direction.upper() == "FROM"
        path = self._call.with_home(file[1:-1].replace("''", "'") if file.startswith("'") else file)
        if program:
            self._call.unseen("which started another program")
        if is_load:
            is_stdin = file.lower() in ("stdin", "pstdin")
            self._load(start, OPAQUE if program else self._call.file("-" if is_stdin else path), options)
        elif program or file.lower() in ("stdout", "pstdout") or not is_known(self._call.path(path)):
            self.session.send(f"{start}STDOUT{options}")
            if not (program or file.lower().endswith("stdout")):
                self._call.plan.copy([], self._call.path(path), has_more=True)
        else:
            self._call.plan.files.wrote(self._call.path(path), OPAQUE.text)
            self.session.send(start + _literal(self._call.path(path)) + options, is_bulk=True)

    def _load(self, start: str, rows: Stream, options: str) -> None:
        if rows.is_verbatim and is_known(*rows.sources) and "*" not in rows.sources[0]:
            self.session.send(start + _literal(rows.sources[0]) + options, is_bulk=True)
        else:
            self._call.plan.read(rows.sources)
            self.session.send(f"{start}STDIN{options}")


def _literal(location: str) -> str:
    """A bare path would be the server's."""
    return "'{}'".format((location if "://" in location else f"file://{location}").replace("'", "''"))


def _after_rows(text: str) -> str:
    end = re.search(r"(?m)^\\\.[ \t]*$", text)
    return text[end.end() :] if end else ""
