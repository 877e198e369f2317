"""The names that sqlglot takes for built-in functions, though a user's function may have them."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from sqlglot import Dialect

# A user who defines one of these adds it for a type of their own, so a call still means the built-in one.
_STANDARD = r"""(?x) abs|avg|count|sum|min|max|mode|every|corr|(?:covar|var|stddev|regr|percentile|bool|bit)(?:_\w+)?
    |variance|any_value|(?:array|string|json|json_object|jsonb_object)_agg|(?:dense_|percent_)?rank|row_number|ntile
    |cume_dist|lag|lead|(?:first|last|nth)_value|grouping|case|cast|convert|coalesce|nullif|greatest|least|exists|and|or
    |like|filter|insert|collate|array(?:_(?:append|cat|length|position|prepend|remove|to_string))?|unnest|cardinality
    |generate_series|string_to_array|ceil(?:ing)?|floor|round|trunc|mod|div|pow(?:er)?|sqrt|exp|ln|log10|sign|random
    |lower|upper|initcap|(?:char_|character_)?length|[blr]?trim|[lr]pad|left|right|concat(?:_ws)?|format|replace|repeat
    |reverse|substr(?:ing)?|position|strpos|overlay|translate|split_part|starts_with|regexp_(?:replace|like)|ascii|chr
    |char|md5|encode|decode|to_(?:char|date|number|timestamp)|date(?:_(?:trunc|part|bin))?|time(?:stamp)?|extract|now
    |current_\w+|make_\w+|gen_random_uuid|json_extract_path(?:_text)?"""
_DEFINES = r"(?i)\b(?:FUNCTION|MACRO)\s+(?:IF\s+NOT\s+EXISTS\s+)?(?:[^\s.(]{1,130}\.){0,2}[\"`]?(\w+)"
_ASKED = ("postgres", "duckdb")
"""Their catalogs say which routines there are at no further cost."""


@cache
def borrowable(dialect: str | None) -> frozenset[str]:
    """In lower case. T-SQL calls a user's function only with its schema."""
    known = map(str.lower, (Dialect.get(dialect or "") or Dialect).parser_class.FUNCTIONS if dialect != "tsql" else ())
    return frozenset(name for name in known if not re.fullmatch(_STANDARD, name))


def borrowed_in(texts: Iterable[object], dialect: str | None) -> frozenset[str]:
    """Those that these scripts define."""
    lowered = (text.lower() for text in texts if isinstance(text, str))
    names = [name for text in lowered if "function" in text or "macro" in text for name in re.findall(_DEFINES, text)]
    return borrowable(dialect).intersection(names) if names else frozenset()


def to_ask_about(text: str, dialect: str | None) -> Iterator[str]:
    called = re.findall(r"\b(\w+)\s*\(", text) if dialect in _ASKED else ()
    return (name for name in called if name.lower() in borrowable(dialect))
