"""Our tokens in the terms of one sqlglot parser."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from sqlglot import Dialect, Tokenizer, TokenType
from sqlglot.tokenizer_core import Token as SqlglotToken

from airflow_ol_ext.sql._parsing.lexing import tokens as kinds
from airflow_ol_ext.sql._parsing.lexing.patterns import Tokens, key_at
from airflow_ol_ext.sql._parsing.lexing.tokens import Token

PLAIN = "<plain>"
"""The key of a word that is to be read as a name, even if it is a keyword."""

_KINDS = {kinds.STRING: TokenType.STRING, kinds.STAGE: TokenType.STRING, kinds.QUOTED: TokenType.IDENTIFIER}
# Whole statements, templates, comments and stages have been dealt with by the time that sqlglot sees any tokens.
_NOT_OURS = {"COMMAND", "BLOCK_START", "BLOCK_END", "HINT", "STAGE_PATH", "URI_START", "HEREDOC_STRING", "UNKNOWN"}
_DECIMAL = re.compile(r"\d+\.?\d*(?:[eE][+-]?\d+)?")
_SUBSTITUTION = re.compile(r"\$[({]|[&<]|\{(?!\w+:)|\w@$")
_PARAMETER_NAME = re.compile(r"%\((\w+)\)|[@:$]([^\W\d][\w$#.]*)$")


class _Phrase(NamedTuple):
    """Several of our tokens that are one of sqlglot's: ``GROUP BY``, ``->>``."""

    keys: tuple[str, ...]
    text: str
    type: TokenType


class Vocabulary:
    def __init__(self, dialect: Dialect) -> None:
        tokenizer = dialect.tokenizer_class
        known = {**Tokenizer.SINGLE_TOKENS, **tokenizer.SINGLE_TOKENS, **tokenizer.KEYWORDS}
        self._types = dict(_KINDS)
        self._phrases: dict[str, list[_Phrase]] = defaultdict(list)
        for text in sorted(known, key=len, reverse=True):
            keys = tuple(re.findall(r"\w+|\S", text))
            if known[text].name in _NOT_OURS:
                continue
            if len(keys) == 1:
                self._types[text] = known[text]
            else:
                self._phrases[keys[0]].append(_Phrase(keys, text, known[text]))
        self._needs_care = {kinds.NUMBER, kinds.PARAMETER, ".", *self._phrases}

    def translate(self, tokens: Tokens) -> list[SqlglotToken]:
        """A token's column is set to its position in `tokens`, so that a parse error can be traced back."""
        type_of, needs_care, name = self._types.get, self._needs_care, TokenType.VAR
        translated: list[SqlglotToken] = []
        resume = 0
        for position, token in enumerate(tokens):
            if position < resume:
                continue
            if token.key in needs_care:
                resume = self._translate_with_care(tokens, position, translated)
            else:
                translated.append(
                    SqlglotToken(type_of(token.key, name), token.text, 1, position, token.start, token.end - 1)
                )
        return translated

    def _translate_with_care(self, tokens: Tokens, position: int, translated: list[SqlglotToken]) -> int:
        """Returns the position of the next token that is still to be translated."""
        token, count = tokens[position], 1
        if token.key == kinds.NUMBER:
            translated.append(_token(TokenType.NUMBER, _decimal(token.text), tokens, position))
        elif token.key == kinds.PARAMETER and (name := parameter_name(token)):
            translated.append(_token(TokenType.PARAMETER, "$", tokens, position))
            translated.append(_token(TokenType.VAR, name, tokens, position))
        elif token.key == kinds.PARAMETER:
            translated.append(_token(TokenType.PLACEHOLDER, "?", tokens, position))
        elif token.key == "." and position + 1 < len(tokens) and tokens[position + 1].is_word:
            count = 2  # After a dot, no word is a keyword.
            translated.append(_token(TokenType.DOT, ".", tokens, position))
            translated.append(_token(TokenType.VAR, tokens[position + 1].text, tokens, position + 1))
        elif phrase := self._phrase_at(tokens, position):
            count = len(phrase.keys)
            translated.append(_token(phrase.type, phrase.text, tokens, position))
            translated[-1].end = tokens[position + count - 1].end - 1
        else:
            translated.append(_token(self._types.get(token.key, TokenType.VAR), token.text, tokens, position))
        return position + count

    def _phrase_at(self, tokens: Tokens, position: int) -> _Phrase | None:
        following = key_at(tokens, position + 1)
        for phrase in self._phrases.get(tokens[position].key, ()):
            if phrase.keys[1] == following and _spells(tokens[position : position + len(phrase.keys)], phrase):
                return phrase
        return None


def _spells(span: Tokens, phrase: _Phrase) -> bool:
    is_joined = " " in phrase.text or span[-1].end - span[0].start <= len(phrase.text)
    return is_joined and tuple(token.key for token in span) == phrase.keys


def _token(token_type: TokenType, text: str, tokens: Tokens, position: int) -> SqlglotToken:
    return SqlglotToken(token_type, text, 1, position, tokens[position].start, tokens[position].end - 1)


@cache
def vocabulary(grammar: str) -> Vocabulary:
    return Vocabulary(Dialect.get_or_raise(grammar))


def parameter_name(token: Token) -> str | None:
    """The name in ``@day``, ``:day``, ``$day`` or ``%(day)s``, in lower case."""
    if _SUBSTITUTION.search(token.text):
        return kinds.SUBSTITUTED
    found = _PARAMETER_NAME.match(token.text)
    return (found[1] or found[2]).lower() if found else None


def _decimal(number: str) -> str:
    """sqlglot does arithmetic on some numbers, so it must not meet ``10L``, ``1_000`` or ``0xFF``."""
    if number.isdigit():
        return number
    found = _DECIMAL.match(number.replace("_", ""))
    return found[0] if found else "0"
