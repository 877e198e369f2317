"""Secrets as ``name=value`` or ``--name value``: in connection strings, JSON, YAML, headers, programs and commands."""

import re
from collections.abc import Iterator

from airflow_ol_ext.secrets.names import Secrecy, could_be_secret, is_value, secrecy
from airflow_ol_ext.secrets.shapes import ARGUMENT, NEXT_ARGUMENT
from airflow_ol_ext.secrets.spans import Span

_NAME = re.compile(
    r"""(?<![\w./-])(?P<name>[\w.-]+)(?P<quote>\\*["']\]?)?(?P<sign>[ \t]*(?:=>|=(?!=)|:(?![=:]))[ \t]*)"""
)
# An `&` or a `;` is part of a bare value, unless it ends the word or another setting follows.
_VALUE = re.compile(
    r"""(?:(?:Basic|Bearer|Token|token)[ ])?
    (?: \\+"(?P<escaped>[^"\\\n]*)
      | [bfrNE]?'(?P<single>(?:[^'\\\n]|\\.|'')*)'
      | [bfr]?"(?P<double>(?:[^"\\\n]|\\.)*)"
      | \{(?P<braced>(?:[^{}'"\n]|\}\})*)\}
      | (?P<bare>(?:[^\s;'"]|;(?![\w ]{1,40}=|[\s'"]|$))*) )""",
    re.VERBOSE,
)
_MORE_WORDS = r"(?: +(?!&&|[|>-])(?:[^\s=;'\"]|;(?![\w ]{1,40}=|[\s'\"]|$))+){1,8}"
_BEFORE_NAME = r"(?:(?<![\w-])--?|(?:\\set|:setvar|configure set|variables set) +)"
_NAMED_ARGUMENT = rf"{_BEFORE_NAME}(?P<name>\w[\w.-]*){NEXT_ARGUMENT}(?![-=<>|&]){ARGUMENT}"
_END_OF_LINE = re.compile(r"[ \t]*(?:[\r\n'\"]|$)")


def pair_spans(text: str, *, is_whole: bool = False) -> Iterator[Span]:
    """``is_whole`` says that the text is one value, such as a connection string, with no sentence around it."""
    position = 0
    while pair := _NAME.search(text, position):
        position = pair.end()
        name = pair["name"]
        kind = Secrecy.AS_OPTION if name == "sig" else secrecy(name)
        if kind is Secrecy.NONE or _is_in_url(text, pair):
            continue
        # In prose, "unexpected token: FROM" is no setting.
        is_setting = "=" in pair["sign"] or pair["quote"] or _is_header(name) or _starts_line(text, pair.start())
        value = _VALUE.match(text, position)
        if value and value.lastgroup and (kind is Secrecy.ALWAYS or is_setting):
            position, found = value.end(), value[value.lastgroup]
            if value.lastgroup != "bare":
                if could_be_secret(found) if value.lastgroup == "single" else is_value(found):
                    yield Span(*value.span(value.lastgroup))
            else:
                yield from _bare_value(text, pair, *value.span("bare"), is_whole)


def argument_spans(text: str) -> Iterator[Span]:
    """``--password x``, and ``set password x`` as psql, sqlcmd and ``aws configure`` have it."""
    position = 0
    while ("-" in text or "set" in text) and (argument := re.compile(_NAMED_ARGUMENT).search(text, position)):
        position, value = argument.end("name"), argument["value"].rstrip(";")
        if secrecy(argument["name"]) is not Secrecy.NONE and is_value(value):
            position = argument.start("value") + len(value)
            yield Span(argument.start("value"), position)


def _bare_value(text: str, pair: re.Match[str], start: int, end: int, is_whole: bool) -> Iterator[Span]:
    word = text[start:end].rstrip(",)]}\\&")
    if not (is_value(word) and is_value(text[start:end])) or (pair["name"] == "PWD" and word[0] == "/"):
        return
    end_of_word = start + len(word)
    if pair["sign"] == "=":
        yield Span(start, _end_of_setting(text, pair, end, is_whole) or end_of_word)
    elif _starts_line(text, pair.start()) and (rest := re.compile(rf"{_MORE_WORDS}(?=\r?\n|$)").match(text, end)):
        yield Span(start, rest.end())  # A line of YAML or of an INI file.
    elif "=" in pair["sign"] or not word.isalpha() or start > pair.end() or _END_OF_LINE.match(text, end):
        yield Span(start, end_of_word)  # Not the start of a sentence, as in "password: as the user typed it".


def _end_of_setting(text: str, pair: re.Match[str], end: int, is_whole: bool) -> int | None:
    """Among other settings a password may hold spaces, and runs up to the next of them."""
    before = text[max(0, pair.start() - 200) : pair.start()]
    endings = [r";[\w ]{1,40}="]
    if before.endswith(";"):
        endings.append(r";|['\"](?!\w)|$")
    elif pair["name"].islower() and re.search(r"=\S* +$", before):
        endings.append(r" [a-z_]+=|$" if is_whole else r" [a-z_]+=")
    rest = re.compile(rf"{_MORE_WORDS}(?={'|'.join(endings)})").match(text, end)
    return rest.end() if rest else None


def _is_in_url(text: str, pair: re.Match[str]) -> bool:
    """A URL's parameters have rules of their own."""
    return text.endswith(("?", "&", "&amp;"), 0, pair.start()) and pair["sign"] == "=" and not pair["quote"]


def _is_header(name: str) -> bool:
    return name.lower().endswith(("authorization", "-token", "-key", "-secret"))


def _starts_line(text: str, position: int) -> bool:
    before = text[max(0, position - 40) : position].rstrip(" \t")
    return before.endswith("\n") or (not before and "\n" in text[position : position + 200])
