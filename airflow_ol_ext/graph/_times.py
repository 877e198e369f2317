"""Times and durations, as events and people write them."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from dateutil.parser import isoparse

_UNITS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_AMOUNT = re.compile(
    r"\s*(\d+(?:\.\d+)?)\s*(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?)"
)


def parse_time(text: str) -> datetime:
    """Read ISO 8601. A time without a zone is in UTC."""
    with suppress(ValueError):  # Twenty times as quick, but it knows few forms before Python 3.11.
        return aware(datetime.fromisoformat(text))
    # Java adds the zone's name, as in `+01:00[Europe/Paris]`, and people put a space before the zone.
    try:
        return aware(isoparse(re.sub(r"\[.*\]$| (?=[Z+-])", "", text.strip().upper().replace("UTC", "Z"))))
    except OverflowError as error:
        raise ValueError(error) from error


def aware(time: datetime) -> datetime:
    return time if time.tzinfo else time.replace(tzinfo=timezone.utc)


def from_seconds(seconds: float) -> datetime:
    return datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(seconds=seconds)


def iso(time: datetime | None) -> str | None:
    return time.isoformat() if time else None


def format_time(time: datetime) -> str:
    return f"{time.astimezone(timezone.utc):%Y-%m-%d %H:%M:%S} UTC"


def parse_duration(text: str) -> timedelta:
    """Read ``90m``, ``24h`` or ``1d 12h``."""
    amounts = _AMOUNT.findall(text.lower())
    if not amounts or _AMOUNT.sub("", text.lower()).strip():
        raise ValueError(f"not a duration: {text!r}")
    return timedelta(seconds=sum(float(number) * _UNITS[unit[0]] for number, unit in amounts))


def format_duration(duration: timedelta) -> str:
    """Give the two largest units: ``3d 4h``."""
    seconds = max(0, int(duration.total_seconds()))
    parts: list[str] = []
    for unit in "dhms":
        count, seconds = divmod(seconds, _UNITS[unit])
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return " ".join(parts[:2]).strip() or "0s"
