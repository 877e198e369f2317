"""A text as it would be on another logical date."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from airflow_ol_ext.graph._names import DATE

_MOMENT = re.compile(rf"{DATE.pattern}|(?<!\d)[12]\d{{9}}(?:\d{{3}})?(?!\d)")
_DAY, _LONGEST_IMPORT = 86_400, 600


def counterparts(old: str, new: str, old_day: datetime, new_day: datetime) -> dict[str, str]:
    """For each date in the old text, the one in the new text that stands as it did to the logical date.

    >>> days = datetime(2026, 3, 10), datetime(2026, 3, 11)
    >>> counterparts("t_20260310 '2026-03-03'", "t_20260311 '2026-02-09'", *days)
    {'20260310': '20260311'}
    """
    dates = dict.fromkeys(_MOMENT.findall(new))
    pairs = ((one, other) for one in dict.fromkeys(_MOMENT.findall(old)) for other in dates)
    return {one: other for one, other in pairs if one != other and _has_moved(one, other, old_day, new_day)}


def readings_of_clock(old: str, new: str, old_time: float, new_time: float) -> dict[str, str]:
    """For each time that a DAG file took from the clock as it was imported, the one in its place in the new text.

    >>> readings_of_clock("1970-01-02 10:00:07, 1999-01-01 06:00", "1970-01-02 10:00:31, 1999-01-01 06:05", 0, 0)
    {'1970-01-02 10:00:07': '1970-01-02 10:00:31'}
    """
    found = {}
    for one, other in zip(_MOMENT.findall(old), _MOMENT.findall(new), strict=False):
        with suppress(ValueError, OverflowError):
            was, now = (_time(each).replace(tzinfo=timezone.utc).timestamp() for each in (one, other))
            is_round = all(each % 60 in (0, 59) for each in (was, now))
            is_typed = is_round and (abs(was - old_time) > _DAY or not was % 900)
            if one != other and not is_typed and abs((now - new_time) - (was - old_time)) < _LONGEST_IMPORT:
                found[one] = other
    return found


def moved(old: str, new: str, dates: dict[str, str]) -> str:
    """A date that the new text has in the same place stays: it is a constant."""
    places = _MOMENT.findall(new)
    beside = iter(places if len(places) == len(_MOMENT.findall(old)) else ())
    return _MOMENT.sub(lambda found: found[0] if next(beside, "") == found[0] else dates.get(found[0], found[0]), old)


def _has_moved(old: str, new: str, old_day: datetime, new_day: datetime) -> bool:
    if re.sub(r"\d", "0", old) != re.sub(r"\d", "0", new):
        return False
    days = [day.astimezone(timezone.utc).replace(tzinfo=None) if day.tzinfo else day for day in (old_day, new_day)]
    with suppress(ValueError, OverflowError):
        return any(_time(new) - _time(old) == gap for gap in _gaps(*days)) or _by_months(_time(old), _time(new), *days)
    return False


def _time(text: str) -> datetime:
    digits = re.sub(r"\D", "", re.sub(r"\.\d+|\+.*", "", text))
    if not DATE.fullmatch(text):
        return datetime(1970, 1, 1) + timedelta(seconds=int(digits[:10]))
    return datetime.strptime(digits + "01000000"[len(digits) - 6 :], "%Y%m%d%H%M%S")


def _gaps(old: datetime, new: datetime) -> list[timedelta]:
    """Between the two, and between the starts of their hours, days and weeks."""
    hours = new.replace(minute=0, second=0, microsecond=0) - old.replace(minute=0, second=0, microsecond=0)
    days = new.date() - old.date()
    exact = new.replace(microsecond=0) - old.replace(microsecond=0)
    return [exact, hours, days, days - timedelta(new.weekday() - old.weekday())]


def _by_months(old: datetime, new: datetime, old_day: datetime, new_day: datetime) -> bool:
    """The first or the last day of a month, or the same day some months away."""

    def months(one: datetime, other: datetime) -> int:
        return 12 * (other.year - one.year) + other.month - one.month

    is_edge = any((old + each).day == (new + each).day == 1 for each in (timedelta(0), timedelta(1)))
    is_same_day = (old.day, new.day) == (old_day.day, new_day.day)
    return months(old, new) == months(old_day, new_day) and old.time() == new.time() and (is_edge or is_same_day)
