"""The SQL that one start of a database's client sends, without the parts that are only known as it runs."""

import re
from collections.abc import Iterator

from airflow_ol_ext.capture.endpoints import Endpoint
from airflow_ol_ext.capture.shell.calls import Call
from airflow_ol_ext.capture.shell.files import OPAQUE, UNKNOWN, Stream
from airflow_ol_ext.lineage.sql_text import counts_as_its_shape, shape_of, with_one_row
from airflow_ol_ext.lineage.steps import RunSql, Sent, Step
from airflow_ol_ext.lineage.transactions import control_in
from airflow_ol_ext.secrets.lexer import Token, syntax_for, tokens

MOST_INCLUDES = 100

_COMPARES = frozenset({"=", "==", "<", ">", "<>", "!=", "like", "ilike", "between", "limit", "offset", "interval"})
_ON_ROWS = frozenset({"select", "with", "insert", "update", "delete", "merge", "create", "copy"})
_CHANGES_NAMES = frozenset({"use", "search_path", "set_config", "temp", "temporary", "attach", "begin"})
_RETURNS_ROWS = re.compile(r"(?i)(?:\A|;)[\s?(]*(?:SELECT|WITH|TABLE|FROM)\b|\bTO\s+P?STDOUT\b")
_READS_FILE = re.compile(r"read_\w+|\w+_scan|st_read")
_NO_PATH = re.compile(r"[\w+]+:|:memory:|\w+=[^/\s]*(?:\s|$)")
"""A URL, or the connection string of an ATTACH."""
_HOLE = "_ol_ext_hole_"
"""It reads as a word, or as part of one."""


class SqlSession:
    """With no ``endpoint`` the database is not known, and nothing of the SQL counts."""

    def __init__(self, call: Call, endpoint: Endpoint | None, *, stops_on_error: bool = True) -> None:
        self.call = call
        self.stops_on_error = stops_on_error
        self.is_conditional = False
        self.output: str | None = None
        """The file that results go to, if they are not printed."""
        self.includes = 0
        self._prints_rows = False
        self._steps: list[Step] = []
        self.connect(endpoint)

    def connect(self, endpoint: Endpoint | None) -> None:
        self._flush()
        self.endpoint = endpoint and self.call.reaches(endpoint)
        self._number = next(self.call.plan.sessions)
        self._is_lost = False

    def send(self, text: str, *, is_bulk: bool = False) -> None:
        if not text.strip("; \t\n") or self._is_lost:
            return
        if self.endpoint is None:
            self.call.unseen("and its database is not known")
            return
        dialect = self.endpoint.dialect
        text = self._known_part(self._with_whole_paths(text, dialect), dialect).strip()
        if not text.strip("; \t\n"):
            return
        is_sure = self.call.is_sure and self.stops_on_error and not self.is_conditional
        sent = Sent(self._number, "committed" if is_sure else "not known", is_bulk=is_bulk)
        self._steps.append(RunSql(self.endpoint, with_one_row(text, dialect), sent))
        if _RETURNS_ROWS.search(shape_of(text, dialect)):
            self.return_rows()

    def add(self, step: Step) -> None:
        self._steps += [] if self._is_lost else [step]

    def return_rows(self) -> None:
        self._prints_rows |= self.output is None
        if self.output:
            self._flush()
            self.call.plan.write(OPAQUE._replace(has_rows=True), self.output)

    def lose_track(self) -> None:
        """What could not be read may have chosen another schema, so later names cannot be trusted."""
        self.call.unseen("with SQL that could not be read", self.endpoint)
        self._is_lost = True

    def included(self, path: str) -> str:
        self.includes += 1
        return self.call.file(path).text() if self.includes <= MOST_INCLUDES else UNKNOWN

    def close(self) -> Stream:
        self._flush()
        return OPAQUE._replace(has_rows=self._prints_rows)

    def _flush(self) -> None:
        steps, self._steps = self._steps, []
        runs = [step for step in steps if isinstance(step, RunSql) and step.sent]
        whole = "\n;\n".join(str(run.sql) for run in runs)
        if runs and re.search(r"(?i)\b(?:BEGIN|START|ROLLBACK|ABORT)\b", whole):
            dialect = getattr(runs[0].connection, "dialect", None)
            parts = shape_of(whole, dialect).replace("?", " ").split(";")
            controls = [control.does for part in parts if (control := control_in(part, dialect))]
            is_open = [does for does in controls if does in ("begin", "commit", "rollback")][-1:] == ["begin"]
            if is_open or {"rollback", "rollback to"}.intersection(controls):
                # A rollback is followed only within one text. The server ends what a client leaves open.
                is_sure = all(run.sent and run.sent.outcome == "committed" for run in runs)
                sent = Sent(self._number, "committed" if is_sure else "not known")
                one = RunSql(runs[0].connection, whole + "\n;\nROLLBACK" * is_open, sent)
                steps = [*(step for step in steps if not isinstance(step, RunSql)), one]
        self.call.plan.effects += steps

    def _with_whole_paths(self, text: str, dialect: str | None) -> str:
        """A client's relative path starts from the command's folder, which is not the task's."""
        if not (dialect == "duckdb" or (dialect == "mysql" and re.search(r"(?i)\bLOCAL\s+INFILE\b", text))):
            return text
        pieces, done = [], 0
        for statement in statements_in(text, dialect):
            for token in _paths_in(statement, dialect):
                if not _NO_PATH.match(token.text):
                    path = self.call.path(self.call.with_home(token.text.replace("''", "'")))
                    pieces += [text[done : token.start], "file://" * (dialect == "mysql") + path.replace("'", "''")]
                    done = token.end
        return "".join([*pieces, text[done:]])

    def _known_part(self, text: str, dialect: str | None) -> str:
        if UNKNOWN not in text:
            return text
        text, kept, done = text.replace(UNKNOWN, _HOLE), [], 0
        for statement in statements_in(text, dialect):
            end = statement[-1].end if statement[-1].keyword == ";" else len(text)
            own, done = text[done:end], end
            if _has_only_unknown_values(statement, shape_of(own, dialect)):
                kept.append(own.replace(_HOLE, "0"))
                continue
            words = [token.keyword for token in statement]
            if _HOLE in words[0] or words[0] == "set" or not _CHANGES_NAMES.isdisjoint(words):
                self.lose_track()
                break
            self.call.unseen("with SQL that is only known as it runs", self.endpoint)
        return "".join(kept)


def statements_in(text: str, dialect: str | None) -> Iterator[list[Token]]:
    statement: list[Token] = []
    for token in tokens(text, syntax_for(text, dialect)):
        statement += [token] if token.kind != "comment" else []
        if token.keyword == ";":
            yield statement
            statement = []
    yield from [statement] if statement else []


def _has_only_unknown_values(statement: list[Token], shape: str) -> bool:
    """Whether no hole can be the name of a table, a column or a file."""
    for at, token in enumerate(statement):
        if _HOLE in token.text:
            is_compared = statement[at - 1].keyword in _COMPARES and statement[0].keyword in _ON_ROWS
            if token.kind == "string":
                is_value = is_compared or counts_as_its_shape(shape)
            else:
                is_qualifier = any(each.keyword in (".", "(") for each in statement[at + 1 : at + 2])
                is_value = is_compared and token.keyword == _HOLE and not is_qualifier
            if not is_value:
                return False
    return True


def _paths_in(statement: list[Token], dialect: str | None) -> Iterator[Token]:
    before = ("infile",) if dialect == "mysql" else ("from", "to", "join", "attach", "database", "exists")
    in_call = in_list = False
    words = [token.keyword for token in statement]
    if words[0] == "set" or (dialect == "mysql" and "local" not in words):
        return
    for at, token in enumerate(statement[1:], 1):
        if token.kind == "string" and (in_call or in_list or words[at - 1] in before):
            yield token
        in_list = (in_list and token.keyword != "]") or (in_call and token.keyword == "[")
        in_call = token.keyword == "(" and bool(_READS_FILE.fullmatch(words[at - 1]))


def split_at_commands(text: str, command: re.Pattern[str], dialect: str) -> Iterator[tuple[str, re.Match[str] | None]]:
    """Each stretch of SQL, with the client's own command after it. Those count only between statements."""
    done = 0
    for found in command.finditer(text):
        sql = text[done : found.start()]
        seen = list(tokens(sql, syntax_for(sql, dialect)))
        is_in_comment = bool(seen) and seen[-1].opener == "/*" and seen[-1].end == len(sql)
        if [token.keyword for token in seen if token.kind != "comment"][-1:] in ([], [";"]) and not is_in_comment:
            yield sql, found
            done = found.end()
    yield text[done:], None
