"""A dialect's lexemes: the regular expression whose named groups find them, and what is inside their quotes."""

import re
import string
from functools import cache, lru_cache

from airflow_ol_ext.sql._parsing.lexing.tokens import FORMAT_FIELD, JINJA, SHELL_VARIABLE
from airflow_ol_ext.sql._parsing.syntax import Syntax

BLANK = r"[\s\ufeff\u200b]"

# Straight after an operand, `%s` is a remainder, `:x` a JSON path and `?` an operator.
_NO_OPERAND_BEFORE = r"""(?<![\w)\]'"`])"""
_PLACEHOLDERS = (
    r"%\(\w+\)[sdfbt]",
    rf"{_NO_OPERAND_BEFORE}%[sdfbt]\b",
    rf"{_NO_OPERAND_BEFORE}\?(?!&|\|(?!\|))\d*",
    rf"{_NO_OPERAND_BEFORE}(?<![:?]):(?:\w+|'\w+'|\"\w+\")",
    r"\$\w+",
)
_SUBSTITUTION = f"{SHELL_VARIABLE}|{JINJA}|{FORMAT_FIELD}"
_TEMPLATE = r"\{\{(?!\s*'\w*'\s*:)|\{%(?!s\b|\()|\{#"
_ODD_STAGE = r"|@(?=[~%\"&]|\{\{)"
_NUMBER = r"0[xX](?:[0-9a-fA-F]+|\b)|0[bB][01]+|\d+(?:_\d+)*(?:\.(?!\.)\d*)?(?:[eE][+-]?\d+)?(?:(?i:BD|[LSYDF])\b)?"


_OPENING_QUOTE = re.compile("['\"]")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


@lru_cache(maxsize=64)
def lexemes(syntax: Syntax, delimiter: str | None = None, long_variables: bool = False) -> re.Pattern[str]:
    """`delimiter` is what MySQL's DELIMITER has set. It ends a word even if it is made of a word's characters.

    `long_variables` adds ``t_<% day %>`` and ``shop-${env}.t``, which would slow down every word.
    """
    letter = _name_character(syntax.name_characters)
    if delimiter:
        letter = f"(?:(?!{re.escape(delimiter)}){letter})"
    kinds = {
        "delimiter": re.escape(delimiter) if delimiter else "",
        "long_variable": _long_variable(syntax) if long_variables else "",
        # Most tokens are these two, so they come first, and leave to later groups whatever may be more than it seems.
        "word": rf"[A-Za-z_]{letter}*(?:(?<!\$)(?=\()|(?!{letter}|['\"${{(&]))",
        "symbol": r"[(),.=*+<>]" if not syntax.executable_comments else r"[(),.=+<>]",
        "comment": _comment(syntax),
        "block_comment": r"/\*",
        "chosen_quote": r"(?i:n?q)'[^\s\w']" if syntax.chosen_quotes else "",
        "string": _string(syntax),
        "dollar_quote": r"\$(?:[^\W\d]\w*)?\$" if syntax.dollar_quotes else "",
        "quoted": _quoted_name(syntax),
        "unclosed": f"[{re.escape(syntax.string_quotes + syntax.name_quotes.replace('[', ''))}]",
        "variable": r"@\w+@(?=\.)|@@?[\w$#]+(?:(?<=global|ession)\.\w+)?" + (_ODD_STAGE if syntax.stages else ""),
        "parameter": _parameter(syntax),
        "template": _TEMPLATE,
        "number": _number(syntax),
        "rare_word": ("#{0,2}" if syntax.hash_names else "") + _name_character("") + rf"(?:(?!\$[({{]){letter})*",
        "percent": "%%",
        "rare_symbol": ".",
    }
    groups = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items() if pattern)
    return re.compile(f"{BLANK}*(?:{groups}|\\Z)", re.DOTALL)


def plain_string(quote: str, backslash_escapes: bool) -> str:
    if backslash_escapes:
        return rf"{quote}[^{quote}\\]*(?:(?:\\.|{quote}{quote})[^{quote}\\]*)*{quote}(?!{quote})"
    return f"{quote}[^{quote}]*(?:{quote}{quote}[^{quote}]*)*{quote}(?!{quote})"


def _name_character(allowed: str) -> str:
    punctuation = "".join(mark for mark in string.punctuation if mark not in f"_{allowed}")
    return rf"[^\s\x00-\x1f\ufeff\u200b{re.escape(punctuation)}]"


def _comment(syntax: Syntax) -> str:
    forms = [rf"{start}[^\r\n]*" for start in syntax.line_comments]
    if syntax.executable_comments:
        forms += [r"/\*M?!\d*", r"\*/(?!\*)"]
    return "|".join(forms)


def _string(syntax: Syntax) -> str:
    prefix = r"(?i:[nbx]|u&?|rb?|br|_[a-z][a-z0-9]+)?"
    forms = [
        "[eE]" + plain_string("'", backslash_escapes=True),
    ]
    for quote in syntax.string_quotes:
        if syntax.triple_quotes:
            forms.append(rf"{prefix}{quote * 3}(?:\\.|[^\\])*?{quote * 3}")
        elif syntax.backslash_escapes:
            forms.append(f"[rR]{quote}[^{quote}]*{quote}")
        forms.append(prefix + plain_string(quote, syntax.backslash_escapes))
    return "|".join(forms)


def _quoted_name(syntax: Syntax) -> str:
    forms = [plain_string(quote, backslash_escapes=False) for quote in syntax.name_quotes if quote != "["]
    if syntax.bracket_subscripts:
        forms.append(rf"{_NO_OPERAND_BEFORE}(?<!(?i:ARRAY) )(?<!(?i:UNNEST)\()\[[^\W\d][\w $#/%-]{{0,127}}\]")
    elif "[" in syntax.name_quotes:
        forms.append(r"\[(?:[^\]]|\]\]){0,256}\]")
    return "|".join(forms)


def _parameter(syntax: Syntax) -> str:
    variable = _SUBSTITUTION
    if syntax.substitution_marks:
        variable += rf"|[{syntax.substitution_marks}]{{1,2}}(?:\{{\w+\}}|[^\W\d]\w*\b|\d\b)"
    # `orders_${day}` is one unknown name, not the table `orders_`.
    forms = [rf"(?:\w{{0,128}}(?:{variable}))+\w*", *_PLACEHOLDERS]
    if syntax.typed_placeholders:
        forms.append(r"\{\w+: ?[A-Z][\w(), ]{0,100}\}")
    return "|".join(forms)


def _long_variable(syntax: Syntax) -> str:
    forms = [r"(?:\w{0,128}<% ?[\w.]{1,200} ?%>)+\w*"] if syntax.stages else []
    if syntax.path_names:
        forms.append(rf"(?!-)(?:[\w-]{{0,128}}(?:{_SUBSTITUTION})){{1,8}}[\w-]*(?=\.)")
    return "|".join(forms)


def _number(syntax: Syntax) -> str:
    if syntax.digit_names:
        return rf"(?:{_NUMBER})(?!\w)"
    # After a dot, `2024_q1` is a name in any dialect.
    return rf"(?<!\.)(?:{_NUMBER})|(?:{_NUMBER})(?!\w)"


def skip_literal_rows(text: str, position: int, syntax: Syntax) -> int:
    """Given the end of the word VALUES, the start of the first row that is not constant, or else of the last row.

    Rows of constants have no lineage, so they are stepped over without making tokens.
    """
    row = _row_and_comma(syntax.string_quotes, syntax.backslash_escapes)
    while match := row.match(text, position):
        position = match.end()
    return position


@cache
def _row_and_comma(quotes: str, backslash_escapes: bool) -> re.Pattern[str]:
    # No two of these can match the same text, which keeps a failed match linear.
    constant = "|".join(
        [
            r"[\s,.+?]|-(?!-)|\d+(?:e(?=[-+\d]))?(?!\d)",
            *(plain_string(quote, backslash_escapes) for quote in quotes),
            r"(?:NULL|TRUE|FALSE|DEFAULT|CURRENT_DATE|CURRENT_TIMESTAMP|SYSDATE)\b(?![('])",
            r"N(?=')|(?:DATE|TIME|TIMESTAMP)(?=\s*')",
            r"\bAS\s+[a-z]\w*\b(?:\([\d, ]*\)|(?!\())",
            r"::[a-z]\w*\b|%s\b|%\(\w+\)s|[:$]\w+\b(?!\$)",
        ]
    )
    call = rf"(?:[a-z_]\w*)?\((?:{constant})*\)"
    return re.compile(rf"\s*\((?:{constant}|{call})*\)\s*,(?=\s*\()", re.IGNORECASE | re.DOTALL)


def string_value(literal: str, syntax: Syntax) -> str:
    """The value of a literal in any of the forms ``'a'``, ``N'a'``, ``r"a"``."""
    if literal[0] == "'" and literal.count("'") == 2 and "\\" not in literal:  # As nearly all are
        return literal[1:-1]
    prefix = _OPENING_QUOTE.split(literal, maxsplit=1)[0].upper()
    quoted = literal[len(prefix) :]
    quote = quoted[0]
    is_triple = syntax.triple_quotes and len(quoted) >= 6 and quoted.startswith(quote * 3)
    body = quoted[3:-3] if is_triple else quoted[1:-1]
    if prefix in ("R", "RB", "BR"):
        return body
    if "\\" in body and (syntax.backslash_escapes or prefix == "E"):
        escape = rf"\\(.)|{quote}({quote})"
        return re.sub(escape, lambda match: match[2] or _ESCAPES.get(match[1], match[1]), body, flags=re.DOTALL)
    return body if is_triple else body.replace(quote * 2, quote)


def name_value(quoted: str) -> str:
    closing = quoted[-1]
    return quoted[1:-1].replace(closing * 2, closing)
