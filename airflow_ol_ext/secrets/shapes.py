"""Secrets that no name announces: tokens and keys, the parts of a URL, programs' short options, and errors' echoes.

Each pattern comes with a word that the text must contain, which is far quicker to seek, and is compiled on first use.
"""

import re
from collections.abc import Iterator

from airflow_ol_ext.secrets.names import Secrecy, is_value, secrecy
from airflow_ol_ext.secrets.spans import Span

# No match includes a quote, so none can break SQL.
_SHAPES = {
    **dict.fromkeys(("AKIA", "ASIA"), r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    **dict.fromkeys(("ghp_", "gho_", "ghs_", "github_pat_"), r"\b((?:gh[pos]|github_pat)_\w{30,})"),
    "eyJ": r"(?<![\w.-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    "PRIVATE KEY": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----((?:[\w+/=\s]|\\+[nr])+)",
    "earer ": r"\b[Bb]earer (?=[A-Za-z]{0,15}[\d._~+/=-]\w|[A-Za-z]{16})([\w.~+/=-]{8,})",
    "dapi": r"\b(dapi[0-9a-f]{32})",
    "xox": r"\b(xox[abps]-[\w-]{20,})",
    "hooks.slack": r"hooks\.slack\.com/\w+/([\w/]{20,})",
    "AIza": r"\b(AIza[\w-]{35})",
    "ya29.": r"\b(ya29\.[\w.-]{20,})",
    "jdbc:oracle": r"jdbc:oracle:\w{1,8}:\w{1,128}/([^'\"@:\n]{1,128})@",
}
# Where a driver or a database repeats bound values, or SQL that it has cut so that the keyword before a secret is gone.
_ECHOES = {
    "[parameters: ": r"\[parameters: ([^\n]*[^\n\]])",
    "LINE ": r"(?m)^LINE \d+: \.\.\.([^\n']*'[^\n]*)",
    'near "': r"near \"E?'((?:[^\n']|'')+)",
    "unexpected ''": r"unexpected ''([^\n']+)",
    "to use near ": r"to use near \\?'([^\n']*'(?! at line)[^\n]*)",
}

NEXT_ARGUMENT = r"""(?:[ \t]+(?:\\\n\s*)?|['"],\s*(?=[fr]?['"]))"""
"""What parts two arguments, in a shell or in a Python list."""
ARGUMENT = (
    r"""(?:[fr]?(?P<quote>\\?["']|'')(?=[^\s,)\]'"]))?"""
    r"""(?P<value>(?(quote)(?:(?!(?P=quote)).)+|(?:[^\s'"\\]|(?<=\w)'(?=\w))+))"""
)
_OPTION = r"""(?<![^\s'"])"""
# Programs, and what stands before the password among their arguments.
_COMMANDS = {
    "mysql mariadb 7z": rf"{_OPTION}-p",
    "sshpass": rf"(?<=sshpass){NEXT_ARGUMENT}['\"]?-p{NEXT_ARGUMENT}?",
    "mongo beeline login": rf"{_OPTION}-p{NEXT_ARGUMENT}",
    "sqlcmd bcp isql zip unzip mosquitto": rf"{_OPTION}-P{NEXT_ARGUMENT}?",
    "redis-cli": rf"{_OPTION}-a{NEXT_ARGUMENT}",
    "ldap vsql": rf"{_OPTION}-w{NEXT_ARGUMENT}",
    "openssl": rf"{_OPTION}(?:-[kK]{NEXT_ARGUMENT}|pass:)",
}
# The same, where a user's name and a sign come first: `curl -u user:password`.
_LOGINS = {
    "curl": (rf"{_OPTION}(?:-[a-zA-Z]{{0,5}}[uU]|--(?:proxy-)?user=?){NEXT_ARGUMENT}?", ":"),
    "lftp": (rf"{_OPTION}-u{NEXT_ARGUMENT}", ","),
    "smbclient": (rf"{_OPTION}-U{NEXT_ARGUMENT}?", "%"),
    "sqlplus sqlldr expdp impdp rman": (r"(?<!\S)(?:userid=)?(?=['\"]?\w+/[^\s/]+(?:[@\s'\"]|$))", "/"),
    "CONNECT connect": (r"(?<=(?i:connect))[ \t]+(?=\w+/[^\s/]+@)", "/"),
    "LOGON logon": (r"(?<=\.(?i:logon))[ \t]+", ","),
}
_PROGRAMS = {
    program: rule
    for programs, rule in (*((names, (before, "")) for names, before in _COMMANDS.items()), *_LOGINS.items())
    for program in programs.split()
}
_REST_OF_COMMAND = r"[\w.-]*(?=[\s'\"])(?:[\\,]\r?\n|(?!\s[|&]|;\s).)*"

_AFTER_SCHEME = r"://((?:(?!://|\*/)[^\s'\"`])*)"
# People leave spaces and quotes in a password unescaped too.
_LOOSE_PASSWORD = r"[^\s/:'\"]*:(?!\d{1,5}\b|[{$<%])((?:(?!://)[^\n'\"@]|'{1,2}(?=\w)){1,100})@[\w\[]"
_PORT = r"\d{1,5}(?:[/?;,]|$)"
_PARAMETER = r"(?:\?|&(?:amp;)?)([\w.-]+)="
# An `&` ends a value only where another parameter begins.
_WORD = r"(?:(?!\$\$|\*/|&(?:amp;)?[\w.-]+=|[:,;]\s)[^\s'\"`\\])+"
_WORDS = rf"{_WORD}(?: (?![-&|>]){_WORD}){{0,8}}"
_SECRET_IN_URL = r"(?i)(?:.*-)?(?:sig|signature)|key"
_SHORTEST_TOKEN_AS_USER = 20
_SHORTEST_SHAPE = 15


def shape_spans(text: str) -> Iterator[Span]:
    if len(text) >= _SHORTEST_SHAPE:
        yield from _matches(_SHAPES, text)
    if "@" in text and "://" in text:
        for url in re.finditer(_AFTER_SCHEME, text):
            yield from _user_spans(text, *url.span(1))
    if "=" in text and ("?" in text or "&" in text):
        yield from _parameter_spans(text)


def echo_spans(text: str) -> Iterator[Span]:
    return _matches(_ECHOES, text)


def command_spans(text: str) -> Iterator[Span]:
    for program in filter(text.__contains__, _PROGRAMS):
        before, sign = _PROGRAMS[program]
        for command in re.finditer(rf"{program}(?<![a-z]{program}){_REST_OF_COMMAND}", text):
            for argument in re.compile(before + ARGUMENT).finditer(text, *command.span()):
                password = argument["value"].partition(sign)[2] if sign else argument["value"]
                start = argument.end() - len(password)
                password = (password.rpartition("@")[0] if sign == "/" else "") or password.rstrip(";")
                if is_value(password):
                    yield Span(start, start + len(password))


def _matches(patterns: dict[str, str], text: str) -> Iterator[Span]:
    for word in filter(text.__contains__, patterns):
        yield from (Span(*match.span(1)) for match in re.finditer(patterns[word], text))


def _user_spans(text: str, start: int, end: int) -> Iterator[Span]:
    """The password of ``user:password@host``, in which people leave ``/`` and ``@`` unescaped."""
    first_at = text.find("@", start, end)
    if first_at < 0:
        if password := re.compile(_LOOSE_PASSWORD).match(text, start):
            yield Span(*password.span(1))
        return
    end_of_host = re.compile(r"[/?;]|$").search(text, first_at, end)
    last_at = text.rfind("@", first_at, end_of_host.start() if end_of_host else end)
    user, colon, rest = text[start:last_at].partition(":")
    if any(character in user for character in "/?;["):
        return
    if colon and not (re.match(_PORT, rest) and not rest.isdigit()) and not re.fullmatch(r"\$?\{[^:]*\}", rest):
        yield Span(start + len(user) + 1, last_at)
    elif not colon and len(user) >= _SHORTEST_TOKEN_AS_USER and text.endswith(("http://", "https://"), 0, start):
        yield Span(start, last_at)


def _parameter_spans(text: str) -> Iterator[Span]:
    """Sought apart from their URL, whose path may hold a space."""
    position = 0
    while parameter := re.compile(_PARAMETER).search(text, position):
        start = position = parameter.end()
        if secrecy(parameter[1]) is Secrecy.NONE and not re.fullmatch(_SECRET_IN_URL, parameter[1]):
            continue
        value = re.compile(_WORDS).match(text, start)
        words = value[0] if value else ""
        if " " in words and not _url_reaches(text, start, start + len(words)):
            words = words.partition(" ")[0]
        position += len(words)
        if is_value(words):
            yield Span(start, start + len(re.sub(r"#[a-z]+$", "", words).rstrip(",;)]>&")))


def _url_reaches(text: str, inside: int, end: int) -> bool:
    """Whether a URL goes on over spaces: to another parameter, or to the end of the quote or text that it opens."""
    opening = re.search(r"(^|['\"])(?:[\w:+]{1,40}://|\?)[^'\"\n]*\Z", text[max(0, inside - 500) : inside])
    return text.startswith("&", end) or bool(opening and opening[1] == text[end : end + 1])
