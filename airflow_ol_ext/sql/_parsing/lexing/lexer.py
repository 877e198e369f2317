"""Text to tokens.

sqlglot's tokenizer gives up on a whole script at its first fault, hides the statements that it takes for commands,
and knows neither drivers' placeholders nor batch separators. This one never raises: a fault is a token.
"""

import re
from collections.abc import Callable

from airflow_ol_ext._time_limit import stop_if_late
from airflow_ol_ext.sql._parsing.lexing import tokens as kinds
from airflow_ol_ext.sql._parsing.lexing.lexemes import BLANK, lexemes, name_value, skip_literal_rows, string_value
from airflow_ol_ext.sql._parsing.lexing.tokens import FORMAT_FIELD, Token
from airflow_ol_ext.sql._parsing.syntax import Syntax

_MAX_UNCLOSED_QUOTES = 20  # Each costs a scan of the remaining text.
_MAX_TEMPLATE_LENGTH = 5_000
_CLOSING_MARKS = {"[": "]", "{": "}", "(": ")", "<": ">"}
_TEMPLATE_ENDS = {"{{": "}}", "{%": "%}", "{#": "#}"}

_VARIABLE_IN_NAME = re.compile(r"\$[({]|<%|\{\{")
_JINJA_DEFINITION = re.compile(r"\{%[-+]?\s*(macro|test|materialization|docs|set(?=[^=]*\Z))\b")
# '{{ var('day') }}' is one string once it is rendered. '{{ f(' || a || ') }}' is two.
_JINJA_CALL = r"""\{\{-?\s*[\w.]+[(\[](?:[^{}'"]|(?<!\w)(['"])[\w%][^{}'"]*\2)*\}\}"""
_STRING_WITH_JINJA = re.compile(rf"""(['"])(?:{_JINJA_CALL}|(?!\1)[^\\])*(?:\1|(?=\\)|\Z)""")
_SEND = re.compile(r"\\(?:[gG]|crosstabview|watch)")
_COMMENT_MARK = re.compile(r"/\*|\*/")
_END_OF_SEPARATOR = re.compile(r"[ \t]*;?[ \t]*(?:--[^\r\n]*)?(?=[\r\n]|\Z)")
_BEFORE_SLASH = re.compile(r"(?i)(?:\s*(?:PAUSE|PROMPT|SPOOL)\b[^\r\n]*(?![^\r\n])){1,9}(?=\s*/[ \t]*(?![^\r\n]))")
_NEXT_WORD = re.compile(r"(?:\s|--[^\r\n]*(?![^\r\n])|/\*(?:[^*]|\*(?!/))*\*/)*(\w+|\S|\Z)")
_NOTEBOOK_MARK = re.compile(r"-- (?:(?P<border>COMMAND -{10})|MAGIC\b(?:\s*%(?P<language>[a-z]+))?)")
_BATCH_COUNT = re.compile(r"(?:[ \t]+\d+)?")
_NEW_DELIMITER = re.compile(r"(?:[ \t]+|(?=;))(\S{1,16})")
_STAGE = re.compile(rf"""@(?:"[^"]*"|{kinds.JINJA}|[^\s,;()'"])+""")
_BEFORE_STAGE = (("FROM",), ("JOIN",), ("USING",), ("COPY", "INTO"), ("FILES", "INTO"), ("LOCATION", "="))
_INLINE_DATA = re.compile(r"[^;]{0,500};[ \t]*\r?\n")
_END_OF_INLINE_DATA = re.compile(r"^\\\.\r?$", re.MULTILINE)
_STATEMENT_IN_STRING = r"(?i);\s*(?:\n|(?:SELECT|INSERT|UPDATE|DELETE|MERGE|CREATE|DROP|WITH)\s)"

MAX_SCRIPT_TOKENS = 1_000_000
_TOKENS_BETWEEN_LOOKS = 10_000


def tokenize(text: str, syntax: Syntax, limit: int = MAX_SCRIPT_TOKENS) -> list[Token]:
    """Comments and hints are dropped. Past `limit` tokens, the rest of the text is one error."""
    return _Lexer(text, syntax, limit).run()


class _Lexer:
    """Each method that takes a lexeme's start and end adds its tokens, and returns where to go on."""

    def __init__(self, text: str, syntax: Syntax, limit: int) -> None:
        self._text = text
        self._syntax = syntax
        self._limit = limit
        self._pattern = lexemes(syntax, long_variables=any(sign in text for sign in ("<%", "-$", "-{", "}-")))
        self._tokens: list[Token] = []
        self._unclosed_quotes = 0
        self._cell = ""
        """The language that a notebook's cell has named."""
        self._has_inline_data = "\n\\." in text

    def run(self) -> list[Token]:
        text, tokens, next_look = self._text, self._tokens, 0
        position = self._client_commands(0)
        while (match := self._pattern.match(text, position)) and (kind := match.lastgroup):
            start, position = match.span(kind)
            if len(tokens) >= next_look:
                if len(tokens) >= self._limit:
                    self._give_up(f"the script is longer than the limit of {MAX_SCRIPT_TOKENS:,} tokens", start)
                    break
                next_look = min(next_look + _TOKENS_BETWEEN_LOOKS, self._limit)
                stop_if_late()
            if kind in _BY_KIND:
                position = _BY_KIND[kind](self, start, position)
            elif (key := (lexeme := text[start:position]).upper()) in _BY_KEY:
                position = _BY_KEY[key](self, start, position)
            else:
                tokens.append(Token(key, lexeme, start, position))
        return tokens

    def _add(self, key: str, start: int, end: int, text: str | None = None) -> int:
        self._tokens.append(Token(key, self._text[start:end] if text is None else text, start, end))
        return end

    def _plain(self, start: int, end: int) -> int:
        return self._add(self._text[start:end].upper(), start, end)

    def _give_up(self, reason: str, start: int) -> int:
        return self._add(kinds.ERROR, start, len(self._text), reason)

    def _string(self, start: int, end: int) -> int:
        literal = self._text[start:end]
        if "{{" in literal and (whole := _STRING_WITH_JINJA.match(self._text, start)) and whole.end() > end:
            return self._add(kinds.PARAMETER, start, whole.end(), "{{ }}")
        return self._add(kinds.STRING, start, end, string_value(literal, self._syntax))

    def _quoted(self, start: int, end: int) -> int:
        name = name_value(self._text[start:end])
        has_variable = _VARIABLE_IN_NAME.search(name) or (self._text[start] == "`" and re.search(FORMAT_FIELD, name))
        return self._add(kinds.PARAMETER if has_variable else kinds.QUOTED, start, end, name)

    def _dollar_quote(self, start: int, end: int) -> int:
        return self._string_up_to(self._text[start:end], start, end)

    def _chosen_quote(self, start: int, end: int) -> int:
        mark = self._text[end - 1]
        return self._string_up_to(_CLOSING_MARKS.get(mark, mark) + "'", start, end)

    def _string_up_to(self, closing_quote: str, start: int, end: int) -> int:
        closing = self._text.find(closing_quote, end)
        if closing < 0:
            return self._give_up("a quote is never closed", start)
        return self._add(kinds.STRING, start, closing + len(closing_quote), self._text[end:closing])

    def _template(self, start: int, end: int) -> int:
        opening = self._text[start:end]
        closing = self._text.find(_TEMPLATE_ENDS[opening], end, end + _MAX_TEMPLATE_LENGTH)
        if closing < 0:
            return self._add(kinds.TEMPLATE, start, end)
        if definition := _JINJA_DEFINITION.match(self._text, start, closing):  # Its body need not lex as SQL.
            last = re.compile(rf"\{{%[-+]?\s*end{definition[1]}\s*[-+]?%\}}").search(self._text, closing)
            return self._add(kinds.TEMPLATE, start, last.end()) if last else self._give_up(kinds.UNRENDERED, start)
        return closing + 2 if opening == "{#" else self._add(kinds.TEMPLATE, start, closing + 2)

    def _block_comment(self, start: int, end: int) -> int:
        depth = 1
        for mark in _COMMENT_MARK.finditer(self._text, end) if self._syntax.nested_comments else ():
            depth += 1 if mark[0] == "/*" else -1
            if not depth:
                return mark.end()
        closing = -1 if self._syntax.nested_comments else self._text.find("*/", end)
        return closing + 2 if closing >= 0 else self._give_up("a comment is never closed", start)

    def _unclosed(self, start: int, end: int) -> int:
        """A stray quote pairs up with the next one, so the last is seldom at fault: blame one that ate a statement."""
        self._unclosed_quotes += 1
        if self._unclosed_quotes > _MAX_UNCLOSED_QUOTES:
            return self._give_up("a quote is never closed", start)
        quote = self._text[start]
        for index, token in enumerate(self._tokens):
            if token.key != kinds.ERROR and self._text[token.start] == quote and self._ate_a_statement(token):
                start = token.start
                del self._tokens[index:]
                break
        semicolon = self._text.find(";", start)
        return self._add(kinds.ERROR, start, len(self._text) if semicolon < 0 else semicolon, "a quote is never closed")

    def _ate_a_statement(self, token: Token) -> bool:
        ends_well = self._text[token.end : token.end + 1] in (" ", "\n", "\r", ";", ",", ")")
        return not ends_well and bool(re.search(_STATEMENT_IN_STRING, token.text))

    def _variable(self, start: int, end: int) -> int:
        may_be_stage = self._syntax.stages and any(self._follows(*keys) for keys in _BEFORE_STAGE)
        if may_be_stage and self._text[end - 1 : end + 1] != "@." and (stage := _STAGE.match(self._text, start)):
            has_tag = re.search(r"\{[{%]", re.sub(kinds.JINJA, "", stage[0]))
            return self._add(kinds.TEMPLATE if has_tag else kinds.STAGE, start, stage.end())
        return self._add(kinds.PARAMETER, start, end)

    def _follows(self, *keys: str) -> bool:
        return tuple(token.key for token in self._tokens[-len(keys) :]) == keys

    def _values(self, start: int, end: int) -> int:
        return skip_literal_rows(self._text, self._plain(start, end), self._syntax)

    def _stdin(self, start: int, end: int) -> int:
        """In a dump, the rows follow ``COPY t FROM stdin;`` up to a line that holds ``\\.``."""
        self._plain(start, end)
        head = _INLINE_DATA.match(self._text, end) if self._has_inline_data else None
        last = _END_OF_INLINE_DATA.search(self._text, head.end()) if head else None
        self._has_inline_data = self._has_inline_data and (head is None or last is not None)
        return self._client_commands(self._add(";", end, last.end(), ";")) if last else end

    def _semicolon(self, start: int, end: int) -> int:
        return self._client_commands(self._plain(start, end))

    def _backslash(self, start: int, end: int) -> int:
        """MySQL's ``\\G`` and psql's ``\\gset`` end a statement. psql's command takes the rest of the line."""
        send = _SEND.match(self._text, start)
        if not send or not re.match(self._syntax.client_commands or "$", send[0]):
            return self._plain(start, end)
        self._add(";", start, start, ";")
        return self._client_commands(start if self._syntax.dollar_quotes and send[0] != "\\G" else send.end())

    def _break(self, start: int, end: int) -> int:
        return self._client_commands(self._add(kinds.BREAK, start, end))

    def _go(self, start: int, end: int) -> int:
        count = _BATCH_COUNT.match(self._text, end)
        rest = _END_OF_SEPARATOR.match(self._text, count.end() if count else end)
        is_separator = self._syntax.semicolons != "required" and (self._starts_line(start) or self._follows(";"))
        return self._break(start, rest.end()) if rest and is_separator else self._plain(start, end)

    def _slash(self, start: int, end: int) -> int:
        """Alone on a line it ends a batch, unless a division goes on after it."""
        rest = _END_OF_SEPARATOR.match(self._text, end)
        if rest and self._starts_line(start):
            following = _NEXT_WORD.match(self._text, rest.end())
            if self._follows(";") or not following or self._starts_command(following):
                return self._break(start, rest.end())
        return self._plain(start, end)

    def _aside(self, start: int, end: int) -> int:
        """In SQL*Plus a blank line sets a statement aside, and commands may come before the slash that runs it."""
        is_after_blank = self._tokens and self._text.count("\n", self._tokens[-1].end, start) > 1
        aside = _BEFORE_SLASH.match(self._text, start) if self._syntax.client_words and is_after_blank else None
        return aside.end() if aside else self._plain(start, end)

    def _starts_command(self, word: re.Match[str]) -> bool:
        commands = self._syntax.client_commands if self._syntax.client_words else None  # SQL*Plus's
        is_for_client = commands and re.compile(commands, re.IGNORECASE).match(self._text, word.start(1))
        return bool(is_for_client) or word[1].upper() in _AFTER_SLASH

    def _comment(self, start: int, end: int) -> int:
        """A Databricks notebook is saved with its cells' borders, and cells in other languages, as comments."""
        mark = _NOTEBOOK_MARK.match(self._text, start, end)
        if mark is None:
            return end
        if mark["border"]:
            self._cell = ""
            return self._add(kinds.BREAK, start, end)
        if self._cell == "sql":
            return mark.end()
        if not self._cell and (language := mark["language"]):
            self._cell = language.lower()
            return mark.end() if self._cell == "sql" else self._add(kinds.CLIENT, start, end, f"%{language}")
        return end

    def _comment_or_border(self, start: int, end: int) -> int:
        count, position = len(self._tokens), self._comment(start, end)
        return self._client_commands(position) if len(self._tokens) > count else position

    def _delimiter(self, start: int, end: int) -> int:
        chosen = _NEW_DELIMITER.match(self._text, end)
        if not chosen or not self._starts_statement():
            return self._plain(start, end)
        self._pattern = lexemes(self._syntax, None if chosen[1] == ";" else chosen[1])
        return self._break(start, chosen.end())

    def _starts_line(self, start: int) -> bool:
        gap = self._text[self._tokens[-1].end : start] if self._tokens else "\n"
        return "\n" in gap or "\r" in gap

    def _starts_statement(self) -> bool:
        return not self._tokens or self._tokens[-1].key in (";", kinds.BREAK, kinds.CLIENT)

    def _client_commands(self, position: int) -> int:
        """Where a statement may start, take the commands that are for the shell: they are not SQL."""
        if not self._syntax.client_commands:
            return position
        command = re.compile(rf"{BLANK}*({self._syntax.client_commands})", re.IGNORECASE)
        while len(self._tokens) < self._limit:
            if found := command.match(self._text, position):
                position = self._add(kinds.CLIENT, *found.span(1))
            elif (following := self._pattern.match(self._text, position)) and following.lastgroup == "comment":
                position = self._comment(*following.span("comment"))
            elif following and following.lastgroup == "block_comment":
                position = self._block_comment(*following.span("block_comment"))
            else:
                break
        return position


_Handler = Callable[[_Lexer, int, int], int]

_AFTER_SLASH = frozenset(
    {"", "ALTER", "BEGIN", "CALL", "COMMIT", "CREATE", "DECLARE", "DELETE", "DROP", "EXEC", "EXIT", "GRANT", "INSERT"}
    | {"MERGE", "SELECT", "TRUNCATE", "UPDATE", "WITH", "COMMENT", "PROMPT", "QUIT", "REM", "RENAME", "REVOKE"}
    | {"ROLLBACK", "SET", "SHOW", "SPOOL", "WHENEVER", "EXECUTE", "@", "/"}
)
_BY_KIND: dict[str, _Handler] = {
    "delimiter": _Lexer._break,
    "comment": _Lexer._comment_or_border,
    "block_comment": _Lexer._block_comment,
    "template": _Lexer._template,
    "string": _Lexer._string,
    "dollar_quote": _Lexer._dollar_quote,
    "chosen_quote": _Lexer._chosen_quote,
    "quoted": _Lexer._quoted,
    "unclosed": _Lexer._unclosed,
    "variable": _Lexer._variable,
    "parameter": lambda lexer, start, end: lexer._add(kinds.PARAMETER, start, end),
    "long_variable": lambda lexer, start, end: lexer._add(kinds.PARAMETER, start, end),
    "number": lambda lexer, start, end: lexer._add(kinds.NUMBER, start, end),
    "percent": lambda lexer, start, end: lexer._add("%", start, end, "%"),
}
_BY_KEY: dict[str, _Handler] = {
    ";": _Lexer._semicolon,
    "/": _Lexer._slash,
    "\\": _Lexer._backslash,
    "DELIMITER": _Lexer._delimiter,
    "GO": _Lexer._go,
    **dict.fromkeys(("PAUSE", "PROMPT", "SPOOL"), _Lexer._aside),
    "STDIN": _Lexer._stdin,
    "VALUES": _Lexer._values,
}
