"""Follows a stream of tokens, to know where in its statement the next one stands."""

from __future__ import annotations

from collections import deque

from airflow_ol_ext.secrets.lexer import Token
from airflow_ol_ext.secrets.names import Secrecy, secrecy

_NOTHING = Token("sign", "", 0)
_QUERY_WORDS = frozenset(("select", "insert", "update", "delete", "merge", "where", "when", "check", "partition"))
_COMMAND_WORDS = frozenset(("create", "alter", "copy", "unload", "exec", "execute", "attach", "pragma", "grant"))
_OPTION_LISTS = frozenset(("options", "credential", "encryption", "tblproperties", "headers"))
_LONGEST_NAME = 24


class Parentheses:
    """What is known of the innermost open parentheses, or of the statement outside any."""

    __slots__ = ("argument", "function", "in_query", "secret_columns", "url_argument")

    def __init__(self, function: str = "", in_query: bool = False) -> None:
        self.function = function
        self.in_query = in_query
        self.argument = 0
        self.url_argument: int | None = None
        """The position of the argument that is a URL."""
        self.secret_columns: frozenset[int] = frozenset()
        """The positions at which a column such as ``password`` is listed."""


class Context:
    def __init__(self) -> None:
        self._recent: deque[Token] = deque(maxlen=_LONGEST_NAME)
        self._start_statement()

    def _start_statement(self) -> None:
        self._open = [Parentheses()]
        self._just_closed = Parentheses()
        self._row_depth = 0
        self._secret_in_row: frozenset[int] = frozenset()
        self.words: set[str] = set()
        """The statement's words so far, outside queries."""

    @property
    def inside(self) -> Parentheses:
        return self._open[-1]

    @property
    def in_secret_column(self) -> bool:
        """In ``INSERT INTO users (name, password) VALUES ('ada', here)``."""
        return len(self._open) == self._row_depth and self.inside.argument in self._secret_in_row

    def back(self, steps: int) -> Token:
        return self._recent[-steps] if steps <= len(self._recent) else _NOTHING

    def name_ending_at(self, steps: int) -> str:
        """The name that ends so many tokens back, with all the parts of ``fs.s3a.secret-key``."""
        if self.back(steps).kind not in ("word", "name", "string"):
            return ""
        parts = [self.back(steps).text]
        while self.back(steps + 1).keyword in (".", "-") and self.back(steps + 1).end == self.back(steps).start:
            steps += 2
            parts.append(self.back(steps).text)
        return ".".join(part[-200:] for part in reversed(parts))

    def advance(self, token: Token) -> None:
        word = token.keyword
        if word == "(":
            function = self.back(1).keyword
            self._open.append(Parentheses(function, self.inside.in_query and function not in _OPTION_LISTS))
        elif word == ")" and len(self._open) > 1:
            self._just_closed = self._open.pop()
        elif word == ",":
            self.inside.argument += 1
        elif word == ";":
            self._start_statement()
        elif word == "values" and self.back(1).keyword == ")":
            self._row_depth, self._secret_in_row = len(self._open) + 1, self._just_closed.secret_columns
        elif token.kind in ("word", "name"):
            self._note_name(token)
        elif token.kind == "string" and "://" in token.text and self.inside.url_argument is None:
            self.inside.url_argument = self.inside.argument
        self._recent.append(token)

    def _note_name(self, token: Token) -> None:
        word, inside = token.keyword, self.inside
        if len(self._open) < self._row_depth:
            self._row_depth = 0
        if word in _QUERY_WORDS:
            inside.in_query = True
        elif word in _COMMAND_WORDS and self.back(1).keyword not in (".", ",", "select"):
            inside.in_query = False
        if not inside.in_query:
            self.words.add(word)
        elif len(self._open) > 1 and len(inside.secret_columns) < 20 and secrecy(token.text) is Secrecy.ALWAYS:
            inside.secret_columns |= {inside.argument}
