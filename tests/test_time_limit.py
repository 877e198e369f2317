import contextvars
import sys
import threading

import pytest

from airflow_ol_ext._time_limit import OutOfTimeError, seconds_left, stop_if_late, within
from airflow_ol_ext.sql import analyze


def test_work_sees_the_callers_context_and_its_answer_comes_back():
    variable = contextvars.ContextVar("variable")
    variable.set("seen")
    assert within(60, variable.get) == "seen"


def test_an_error_comes_back_as_it_is():
    with pytest.raises(ZeroDivisionError):
        within(60, lambda: 1 / 0)


def test_an_exit_becomes_an_ordinary_error():
    with pytest.raises(RuntimeError, match="SystemExit"):
        within(60, sys.exit)


def test_only_the_work_has_the_limit():
    assert 0 < within(60, seconds_left) <= 60
    assert (seconds_left(), within(None, seconds_left)) == (None, None)


def test_a_late_wait_is_left_to_finish():
    release, finished = threading.Event(), threading.Event()
    with pytest.raises(OutOfTimeError):
        within(0.05, lambda: (release.wait(), finished.set()))
    release.set()
    assert finished.wait(60)


def spin():
    while True:
        try:
            stop_if_late()
        except Exception:
            continue


@pytest.mark.parametrize(
    "work",
    [
        spin,
        lambda: analyze("SELECT a FROM t JOIN u ON t.k = u.k;" * 50_000),
        lambda: analyze("SELECT " + "a + " * 190_000 + "1"),
    ],
    ids=["catches-all", "many-statements", "one-statement"],
)
def test_late_work_stops_by_itself(work):
    ended, finished = threading.Event(), []

    def watched():
        try:
            finished.append(work())
        finally:
            ended.set()

    with pytest.raises(OutOfTimeError):
        within(0.2, watched)
    assert ended.wait(60)
    assert not finished
