"""Finds the tokens of SQL, or of a program or message that quotes some, that are secret.

A value is an expression, and all of its literals go. It is secret by its name (``PASSWORD 'x'``), by its place in a
call (``aes_decrypt(card, 'x')``), or because its statement sets up credentials and its name is not a harmless one.
"""

import re
from collections.abc import Iterator

from airflow_ol_ext.secrets.lexer import Syntax, Token
from airflow_ol_ext.secrets.names import (
    OBJECT_STORES,
    SECRET_ARGUMENTS,
    SETS_UP_CREDENTIALS,
    Secrecy,
    is_harmless,
    secrecy,
    words,
)

_NOTHING = Token("sign", "", 0)
_BRACKETS = {"(": ")", "[": "]", "{": "}", "case": "end"}
_ASSIGNMENTS = words("= := => : == <> !=")
_JOINS = words("|| + . ::")
_CHOICES = words("or if else ==")
_QUERIES = words("select insert update delete merge where when check partition")
_COMMANDS = words("create alter drop copy unload exec execute attach pragma grant declare let backup restore")
_CREDENTIAL_LISTS = words("credential credentials encryption headers extra_http_headers extra_credentials")
_OPTION_LISTS = (*_CREDENTIAL_LISTS, *words("options tblproperties properties files"))
_ACCOUNTS = frozenset(words("user login role"))
_NOT_A_PASSWORD = words("password values random null default old_password")
_AROUND_A_VALUE = words("= <> != > < like when")
_NAME_THEN_VALUE = (
    r"values|.*context|set|set_config|option|config|.*map|.*struct|.*object.*|.*header|setdefault|(?:get|put)(?:env)?"
)
_LOOK_UP = r".*(?:get|secret$|env|setting|read|load|open|fetch|file|json|extract|split|regexp|salt).*"
_WRAPPER = r"|str|bytes|secretstr|.*code|quote.*|concat|md5"
_STORE = rf"(?:{'|'.join(OBJECT_STORES)})(?:s3|azure|queue)?(?:cluster)?"
# A format, a compression, a structure or a cipher, which may stand where a key otherwise does.
_NOT_A_KEY = (
    r"(?is)(?:csv|tsv|tab|json|parquet|orc|avro|arrow|native|rowbinary|values|lineas|rawblob|protobuf|msgpack|custom)"
    r"[a-z]*|auto|one|npy|nosign|none|gzip|gz|zstd|brotli|xz|lz4|\S+\s+(?:u?int|string|float|date|nullable|array|bool"
    r"|decimal|lowcard|fixed|uuid|enum|map|tuple|json|ipv|text|varchar|bigint|double).*"
)
_CIPHER = r"(?i)aes[\w/:-]*|bf(?:-[\w/:-]*)?|\w+-algo=.*"
_DOTTED = re.compile(r"[\w@$]+(?:[.-][\w$]+)*")
_SETTING = (
    r"""\s+[`'"]?([\w.:${}-]+)[`'"]?(?:\s*=|\s+(?i:to)\s)\s*"""
    r"""(?![\s@:(]|\w{0,2}['"]|\$\w*\$|[^\W\d][\w.]*\(|(?i:case)\s)([^;\r\n]+)"""
)


class _Level:
    """What is known of a statement, or of the inside of a pair of brackets."""

    def __init__(self, function: str = "", in_query: bool = False, guarded: bool = False) -> None:
        self.function = function
        self.in_query = in_query
        self.guarded = guarded
        """Whether it sets up credentials."""
        self.in_secret = False
        """Whether it is part of a secret value."""
        self.secret_until = 0


class Statements:
    def __init__(self, text: str, tokens: list[Token], syntax: Syntax) -> None:
        self._text = text
        self._prose = syntax.prose
        self._tokens = list(_with_whole_names(text, tokens))
        self._keywords = [token.keyword for token in self._tokens]
        self._closers = _closers(self._keywords)
        self._values: dict[int, int] = {}
        """Where the secret values that lie ahead start and end."""
        self._levels = [_Level()]
        self._words: set[str] = set()
        """The statement's words so far, outside queries."""
        self._setting_end = 0
        self._object_at = 0
        """Up to here in the text, words say what is created: the SECRET of ``CREATE SECRET "s"`` names no value."""

    def secrets(self) -> Iterator[Token]:
        ends = [len(self._tokens)]
        for at, token in enumerate(self._tokens):
            if at == ends[-1]:
                del ends[-1], self._levels[-1]
                continue
            level, word = self._levels[-1], self._keywords[at]
            level.secret_until = max(level.secret_until, self._values.pop(at, 0))
            in_secret = level.in_secret or at < level.secret_until
            if at in self._closers:
                ends.append(self._closers[at])
                self._levels.append(self._open(at, level, in_secret))
            elif token.kind == "sign":
                if word == ";" and level.function != "openrowset":
                    level.in_query = level.guarded = False
                    self._words = set()
            elif self._is_secret(at, level, in_secret):
                yield token
            else:
                yield from self._note_word(at, level)
                if token.kind != "number" and not in_secret and token.start >= self._object_at:
                    self._note_name(at, level)

    def _token(self, at: int) -> Token:
        return self._tokens[at] if 0 <= at < len(self._tokens) else _NOTHING

    def _word(self, at: int) -> str:
        return self._keywords[at] if 0 <= at < len(self._keywords) else ""

    def _after(self, at: int) -> int:
        return self._closers.get(at, at) + 1

    def _is_secret(self, at: int, level: _Level, in_secret: bool) -> bool:
        token, before = self._tokens[at], self._word(at - 1)
        if self._is_account_password(at):
            return True
        if token.kind != "string" and (token.opener != '"' or level.in_query):
            return level.secret_until == at + 1 and in_secret and self._is_bare_secret(at, level)
        if in_secret:
            is_part = level.in_secret and (before in _AROUND_A_VALUE or not any(map(str.isalnum, token.text)))
            return not is_part and not ("crypt" in level.function and re.fullmatch(_CIPHER, token.text))
        if level.function == "openrowset":  # OPENROWSET('provider', 'server'; 'user'; 'password', ...)
            return before == ";" == self._word(at - 3)
        if self._word(at + 1) in ("as", "into") and token.kind == "string":
            return not self._prose and secrecy(self._token(at + 2).text) is Secrecy.ALWAYS
        return level.guarded and self._is_unknown_setting(at, level)

    def _is_unknown_setting(self, at: int, level: _Level) -> bool:
        token, before = self._tokens[at], self._word(at - 1)
        starts_item = before in ("(", "{", ",")
        if self._word(at + 1) in _ASSIGNMENTS or (starts_item and self._token(at + 1).kind == "string"):
            return False  # It is a setting's name.
        if token.kind == "name" and before not in _ASSIGNMENTS and (starts_item or len(self._levels) == 1):
            return False
        if is_harmless(self._name_before(at)) or before == "exists" or "://" in token.text:
            return False
        return any(map(str.isalnum, token.text))

    def _is_bare_secret(self, at: int, level: _Level) -> bool:
        """A word or number is a column or a variable, except in ``PASSWORD = x`` of a statement about credentials."""
        token, name = self._tokens[at], self._name_before(at)
        if self._prose or level.in_query or token.text[:1] in "@$" or token.keyword in _NOT_A_PASSWORD:
            return False
        if self._word(at - 1) != "=" and self._word(at + 1) not in (",", ")"):
            return False
        is_secret = secrecy(name) is Secrecy.ALWAYS or {"create", "secret"} <= self._words
        return is_secret and (level.guarded or bool(self._words & _ACCOUNTS))

    def _is_account_password(self, at: int) -> bool:
        """The forms of ``IDENTIFIED BY``, in which a password may also be a bare word or a number."""
        token, before = self._tokens[at], self._word(at - 1)
        if (
            before not in ("by", "as", "using", "values", "replace", "password", "=")
            or token.keyword in _NOT_A_PASSWORD
        ):
            return False
        if before == "by" and self._word(at - 2) == "identified":
            return not self._prose or token.kind == "string" or bool(self._words & _ACCOUNTS)
        if before == "=":
            return token.kind == "string" and not self._prose and {"set", "password", "for"} <= self._words
        if before in ("as", "using", "by"):
            # IDENTIFIED WITH plugin BY 'x'. In Oracle, IDENTIFIED BY x USING 'y' names a server.
            return bool(token.opener) and "identified" in self._words and self._word(at - 3) in ("with", "via", "or")
        return "identified" in self._keywords[max(0, at - 6) : at] and (token.kind == "string" or before == "replace")

    def _name_before(self, at: int) -> str:
        return self._token(at - 2 if self._word(at - 1) in _ASSIGNMENTS else at - 1).text[-200:]

    def _note_word(self, at: int, level: _Level) -> Iterator[Token]:
        token, word = self._tokens[at], self._keywords[at]
        if word in _QUERIES:
            level.in_query, level.guarded = True, False
        elif word in _COMMANDS and self._word(at - 1) not in (".", ",", "select"):
            level.in_query = level.guarded = False
        if word.endswith(("create", "alter", "login", "password")):
            start = token.start + word.rfind(".") + 1
            if statement := re.compile(SETS_UP_CREDENTIALS).match(self._text, start):
                level.guarded, self._object_at = True, statement.end()
        if not level.in_query:
            self._words.add(word)
            if word in ("set", "define") and not self._prose and not self._words & _ACCOUNTS:
                yield from self._unquoted_setting(token.end)

    def _unquoted_setting(self, start: int) -> Iterator[Token]:
        """Hive, Spark and SQL*Plus take the rest of the line as it stands."""
        setting = re.compile(_SETTING).match(self._text, start) if start >= self._setting_end else None
        if setting:
            self._setting_end = setting.end()
            if secrecy(setting[1]) is not Secrecy.NONE:
                yield Token("string", setting[2].rstrip(), setting.start(2))

    def _note_name(self, at: int, level: _Level) -> None:
        """If a secret's name stands here, mark its value."""
        token, sign = self._tokens[at], self._word(at + 1)
        name = token.text[-200:]
        if token.kind == "string" and sign in ("||", "+", ",") and _ends_before_a_secret(name):
            if sign != "," or level.function == "concat":
                self._values[at + 2] = self._after(at + 2)
            return
        kind = Secrecy.ALWAYS if token.keyword == "key" and self._words & {"pragma", "attach"} else secrecy(name)
        if kind is Secrecy.NONE or (token.kind == "string" and not _DOTTED.fullmatch(name)):
            return
        is_setting = name.startswith("@") or token.kind == "string" or (token.kind == "name" and "." in name)
        is_option = is_setting or not level.in_query or re.fullmatch(_STORE, level.function)
        if (start := self._start_of_value(at, level, kind)) and (
            kind is Secrecy.ALWAYS or is_option or self._word(start - 1) in ("=>", ":=")
        ):
            self._values[start] = self._end_of_value(start)

    def _start_of_value(self, at: int, level: _Level, kind: Secrecy) -> int | None:
        name, sign, following = self._tokens[at], self._word(at + 1), self._token(at + 1)
        if sign == "]" and self._word(at + 2) == "=" and self._prose:  # os.environ["PGPASSWORD"] = "x"
            return at + 3
        if sign == ",":  # set_config('password', 'x')
            is_pair = name.kind == "string" and re.fullmatch(_NAME_THEN_VALUE, level.function or self._word(at - 1))
            return at + 2 if is_pair and self._token(at + 2).kind == "string" else None
        if declared := self._end_of_type(at, level):
            return declared
        if sign in _ASSIGNMENTS:
            is_list = self._word(at + 2) == "(" and name.keyword in _CREDENTIAL_LISTS
            is_sentence = self._prose and sign == ":" and name.kind != "string"
            return None if is_list or is_sentence else at + 2
        if level.in_query and not self._prose:  # `SELECT password 'Password'` is an alias.
            return at + 2 if sign == "like" else None
        if (sign == "to" and "set" in self._words) or (sign == "as" and self._token(at + 2).kind == "string"):
            return at + 2
        if self._prose:  # "Unexpected token 'FROM'" is a sentence, and "TOKEN 'x'" a piece of SQL.
            is_sql = kind is Secrecy.ALWAYS or name.text.isupper() or name.text == "credentials" or level.guarded
            return at + 1 if is_sql and name.kind == "word" and following.kind == "string" else None
        # With no dialect given "x" may be a string; but in `CREATE TABLE t (password "char")` it is a type.
        takes_names = level.guarded or level.function in _OPTION_LISTS or not self._words & {"table", "drop", "type"}
        return at + 1 if following.kind == "string" or (following.kind != "sign" and takes_names) else None

    def _end_of_type(self, at: int, level: _Level) -> int | None:
        """Where the value starts in ``DECLARE @password NVARCHAR(50) = 'x'`` or Python's ``password: str = 'x'``."""
        signs: tuple[str, ...] = ("=",)
        if self._prose and self._text.startswith(": ", self._tokens[at].end):
            at += 1
        elif level.in_query or self._token(at + 1).kind != "word":
            return None
        else:
            is_variable = self._tokens[at].text[:1] == "@" or self._words & {"declare", "let"} or len(self._words) == 1
            signs = (":=", "default", "=") if is_variable else (":=", "default")
        for _ in range(6):
            at = self._after(at)
            if self._word(at) in signs:
                return at + 1
            if self._word(at) in (*_QUERIES, *_COMMANDS, ",", ";", ")", "") or self._word(at) in _ASSIGNMENTS:
                break
        return None

    def _end_of_value(self, at: int) -> int:
        while True:
            token, at = self._token(at), self._after(at)
            following = self._token(at)
            is_choice = self._word(at) in _CHOICES and "\n" not in self._text[self._token(at - 1).end : following.start]
            if self._word(at) in _JOINS or (self._prose and is_choice):
                at += 1
            elif not (
                (token.kind == "string" == following.kind and self._word(at + 1) not in _ASSIGNMENTS)
                or (token.kind == "word" and self._word(at) in ("(", "{"))
                or (following.kind == "string" and token.keyword == "binary")
            ):
                return at

    def _open(self, at: int, outer: _Level, in_secret: bool) -> _Level:
        name = self._name_before(at).lower()
        function = self._word(at - 1).rpartition(".")[2] if self._token(at - 1).kind == "word" else ""
        level = _Level(function, outer.in_query and function not in _OPTION_LISTS)
        is_attach = "attach" in self._words and "table" not in self._words
        is_list = name in _CREDENTIAL_LISTS or self._word(at - 2) in _CREDENTIAL_LISTS or is_attach
        level.guarded = (is_list and not self._prose) or (outer.guarded and not is_harmless(name))
        level.guarded &= not (in_secret and re.fullmatch(_LOOK_UP, function))
        is_subquery = self._word(at + 1) == "select" and self._word(at + 3) != ")"
        keeps_value = re.fullmatch(_WRAPPER, function) if self._prose else not re.fullmatch(_LOOK_UP, function)
        level.in_secret = in_secret and bool(keeps_value) and not is_subquery
        level.in_secret &= self._word(at) != "[" and function != "in"
        if self._word(at) == "(":
            self._note_arguments(at, function)
            self._note_columns(at)
        return level

    def _items(self, at: int) -> list[range]:
        """The items of the list that opens here."""
        items, start, end = [], at + 1, self._closers.get(at, at)
        at = start
        while at <= end:
            if at == end or self._keywords[at] == ",":
                items.append(range(start, at))
                start = at + 1
            at = self._after(at)
        return items

    def _note_arguments(self, at: int, function: str) -> None:
        is_store = re.fullmatch(_STORE, function)
        if not (is_store or function in SECRET_ARGUMENTS or function == "format"):
            return
        items = self._items(at)
        positions = SECRET_ARGUMENTS.get(function, ())
        if is_store:
            first = (4 if "azure" in function else 1) + function.endswith("cluster")
            positions = range(first, first + 3)
        elif function == "format" and _ends_before_a_secret(self._token(at + 1).text, anywhere=True):
            positions = range(1, len(items))
        elif "engine" in (self._word(at - 2), self._word(at - 3)):
            positions = (2,) if function == "redis" else (3,) if "database" in self._words else positions
        elif function.startswith("remote") and len(items) > 4 and "." not in self._token(items[1].start).text:
            # In remote(host, db, table, user, password) the fourth is the user; after `db.table` it is the password.
            positions = (4,) if self._token(items[4].start).kind == "string" else positions
        for position, item in enumerate(items):
            is_named = self._word(item.start + 1) in ("=", "=>") or self._word(item.start) in _OPTION_LISTS
            is_format = is_store and re.fullmatch(_NOT_A_KEY, self._token(item.start).text)
            if position in positions and not is_named and not is_format:
                self._values[item.start] = item.stop

    def _note_columns(self, at: int) -> None:
        """``(name, password) VALUES ('ada', 'x'), ...`` and ``SET (name, password) = ('ada', 'x')``."""
        row = self._after(at) + 1
        if self._word(row - 1) not in ("values", "=") or self._word(row) != "(":
            return
        names = [self._token(item.start).text for item in self._items(at)]
        kinds = (Secrecy.ALWAYS,) if self._levels[-1].in_query else (Secrecy.ALWAYS, Secrecy.AS_OPTION)
        positions = {position for position, name in enumerate(names) if secrecy(name) in kinds}
        while positions and self._word(row) == "(":
            self._values |= {item.start: item.stop for place, item in enumerate(self._items(row)) if place in positions}
            row = self._after(row) + 1 if self._word(self._after(row)) == "," else -1


def _with_whole_names(text: str, tokens: list[Token]) -> Iterator[Token]:
    """Leave out comments, and make one word of ``fs.s3a.secret-key``."""
    end = 0
    for token in tokens:
        if token.kind == "comment" or (token.start < end and not token.opener):
            continue
        if (
            token.kind == "word"
            and text.startswith((".", "-"), token.end)
            and (name := _DOTTED.match(text, token.start))
        ):
            token, end = Token("word", name[0], token.start), name.end()
        yield token


def _closers(keywords: list[str]) -> dict[int, int]:
    """Where each bracket closes. One that never does, as in SQL that was cut short, runs to the end."""
    closers: dict[int, int] = {}
    opened: list[int] = []
    for at, word in enumerate(keywords):
        if word in _BRACKETS and not (word == "case" and keywords[at - 1] == "end"):
            opened.append(at)
        elif word in (")", "]", "}", "end"):
            while opened and word != "end" and keywords[opened[-1]] == "case":
                opened.pop()
            if opened and _BRACKETS[keywords[opened[-1]]] == word:
                closers[opened.pop()] = at
    return closers | {at: len(keywords) for at in opened if keywords[at] != "case"}


def _ends_before_a_secret(text: str, *, anywhere: bool = False) -> bool:
    """Whether a string is ``'host=h password='`` or ``'postgres://etl:'``, or has such a place for ``format``."""
    pattern = r"(?:://\w+:|(?<!\w)(\w+)(?:\s*=\s*|\s+)['\\]*)" + ("(?:%[sL]|\\{\\})" if anywhere else "$")
    return any(not name or secrecy(name) is not Secrecy.NONE for name in re.findall(pattern, text))
