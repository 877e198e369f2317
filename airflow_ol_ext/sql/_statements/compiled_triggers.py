"""What the trigger functions that come with PostgreSQL do, written in PL/pgSQL from a trigger's arguments."""

import re
from collections.abc import Callable

from airflow_ol_ext.sql._core.names import in_quotes

_CALL = r'(?is)\bEXECUTE\s+(?:FUNCTION|PROCEDURE)\s+(?:(?:\w+|"[^"]+")\.)?"?(\w+)"?\s*\((.*)\)[\s;]*\Z'
_ARGUMENT = r"'((?:[^']|'')*)'|\"([^\"]+)\"|([^\s,]+)"


def _sets(column: str, *sources: str) -> str:
    values = ", ".join(["''", *(f"NEW.{in_quotes(each)}" for each in sources)])
    return f"NEW.{in_quotes(column)} := concat({values});"


def _checks_key(*given: str) -> str:
    """Its own columns, the other table, and as many columns of that. It puts the last two into SQL as they are."""
    half = len(given) // 2
    pairs = zip(given[:half], given[half + 1 :], strict=True)
    return f"PERFORM 1 FROM {given[half]} WHERE {' AND '.join(f'{key} = NEW.{in_quotes(own)}' for own, key in pairs)};"


_BODIES: dict[str, Callable[..., str]] = {
    "tsvector_update_trigger": lambda column, configuration, *texts: _sets(column, *texts),
    "tsvector_update_trigger_column": _sets,
    "moddatetime": _sets,
    "insert_username": _sets,
    "autoinc": lambda *pairs: "".join(
        f"IF NEW.{in_quotes(each)} = 0 THEN {_sets(each)} END IF;" for each in pairs[::2]
    ),
    "lo_manage": lambda column: f"PERFORM OLD.{in_quotes(column)};",
    "check_primary_key": _checks_key,
    "suppress_redundant_updates_trigger": lambda: "",
    "triggered_change_notification": lambda *channel: "",
}


def with_body(trigger: str) -> str | None:
    """The statement with a block in place of its call. None for another function, or arguments that do not fit."""
    call = re.search(_CALL, trigger)
    if not (call and (body := _BODIES.get(call[1].lower()))):
        return None
    given = [text.replace("''", "'") or name or word.lower() for text, name, word in re.findall(_ARGUMENT, call[2])]
    try:
        return f"{trigger[: call.start()]}BEGIN {body(*given)} END"
    except (TypeError, ValueError, IndexError):
        return None
