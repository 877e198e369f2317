"""The shells of SQLite and DuckDB, which share their options and dot commands."""

import re

from airflow_ol_ext.capture.endpoints import Endpoint
from airflow_ol_ext.capture.shell.calls import Call, is_known, options_in
from airflow_ol_ext.capture.shell.files import Stream
from airflow_ol_ext.capture.shell.sql_session import SqlSession, split_at_commands
from airflow_ol_ext.lineage.steps import Access, Copy, Step, Table

_OPTIONS = "cmd init c|s f separator newline nullvalue vfs mmap maxsize storage-version"
_COMMAND = re.compile(r"(?m)^\.([a-z]\w*)(.*)")
_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|(\S+)""")
_HARMLESS = re.compile(
    r"mode|headers?|separator|timeout|timer|echo|bail|width|nullvalue|print|tables|schema|indexes|databases|changes"
    r"|stats|eqp|show|maxrows|maxwidth|dbinfo|log"
)


def client(call: Call) -> Stream:
    # One dash does for two.
    options = options_in([re.sub(r"^-(?=[a-z])", "--", word) for word in call.arguments], _OPTIONS)
    file, *texts = options.operands or [":memory:"]
    shell = _Shell(SqlSession(call, _endpoint(call, file)))
    for path in options.all("init"):
        shell.run(shell.session.included(path))
    scripts = [*options.all("c"), *map(shell.session.included, options.all("f")), *texts]
    for text in (*options.all("cmd"), *(scripts or [call.stdin.text()])):
        shell.run(text)
    return shell.session.close()


def _endpoint(call: Call, file: str) -> Endpoint | None:
    file = re.sub(r"^file:(?://)?|\?.*", "", file) if file.startswith(("file:", "md:", "motherduck:")) else file
    target = file or ":memory:" if re.match(r"$|:memory:|md:|motherduck:", file) else call.path(file)
    if not is_known(target):
        return None
    entry = ("duckdb.DUCKDB", "duckdb") if call.name == "duckdb" else ("sqlite.SQLITE", "sqlite")
    return Endpoint(*entry, host=target)


class _Shell:
    def __init__(self, session: SqlSession) -> None:
        self.session = session
        self._call = session.call
        self._is_once = self._has_quit = False

    def run(self, text: str) -> None:
        for sql, command in split_at_commands(text, _COMMAND, "sqlite"):
            if self._has_quit:
                return
            self.session.send(sql)
            if self._is_once and sql.strip():
                self.session.output, self._is_once = None, False
            if command:
                words = ["".join(word) for word in _WORD.findall(command[2])]
                self._command(command[1], options_in(words, "skip schema").operands)

    def _command(self, name: str, words: list[str]) -> None:
        session, call = self.session, self._call
        if name in ("shell", "system") or any(word.startswith("|") for word in words[:1] if name != "separator"):
            call.unseen("which started another program")
        elif name == "import" and len(words) == 2:
            self._import(*words)
        elif name == "read" and words:
            self.run(session.included(words[0]))
        elif name == "open":
            session.connect(_endpoint(call, "".join(words[:1])))
        elif name in ("output", "once"):
            session.output = call.path(words[0]) if words and words != ["stdout"] else None
            self._is_once = name == "once"
        elif name in ("quit", "exit"):
            self._has_quit = True
        elif name in ("dump", "backup", "save", "clone", "restore"):
            call.unseen("with a command on the whole database", session.endpoint)
            session.return_rows() if name == "dump" else None
        elif not _HARMLESS.fullmatch(name):
            session.lose_track()

    def _import(self, file: str, name: str) -> None:
        rows, endpoint = self._call.file(file), self.session.endpoint
        if not (endpoint and is_known(name)):
            self._call.plan.read(rows.sources)
            self._call.unseen("with a table that is only known as it runs", endpoint)
            return
        table = Table(endpoint, name)
        places = list(filter(None, map(self._call.plan.place, rows.sources)))
        copies: list[Step] = [Copy(place, table, "position" if rows.is_verbatim else None) for place in places]
        for step in copies or [Access(table, writes=True)]:
            self.session.add(step)
