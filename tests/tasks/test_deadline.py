import contextvars
import sys
import threading

import pytest

from airflow_ol_ext.tasks.deadline import Deadline, DeadlineError


def test_work_sees_the_callers_context_and_its_answer_comes_back():
    variable = contextvars.ContextVar("variable")
    variable.set("seen")
    assert Deadline(60).wait_for("Reading", variable.get) == "seen"


def test_an_error_comes_back_as_it_is():
    with pytest.raises(ZeroDivisionError):
        Deadline(60).compute("Dividing", lambda: 1 / 0)


def test_an_exit_becomes_an_ordinary_error():
    with pytest.raises(RuntimeError, match="SystemExit"):
        Deadline(60).wait_for("Leaving", sys.exit)


def test_a_late_wait_is_left_to_finish_and_counts_as_a_miss_of_the_whole():
    release, finished = threading.Event(), threading.Event()
    whole = Deadline(60)
    with pytest.raises(DeadlineError, match="The catalog did not finish"):
        whole.within(0.05).wait_for("The catalog", lambda: (release.wait(), finished.set()))
    assert whole.was_missed
    release.set()
    assert finished.wait(60)


def test_a_late_computation_is_stopped_even_if_it_catches_every_exception():
    stopped = threading.Event()

    def spin():
        try:
            while True:
                try:
                    sum(range(100))
                except Exception:
                    continue
        finally:
            stopped.set()

    with pytest.raises(DeadlineError):
        Deadline(0.5).compute("Spinning", spin)
    assert stopped.wait(60)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_late_computation_is_stopped_even_if_a_finalizer_was_running():
    stopped = threading.Event()

    def spin(*_):
        while True:
            sum(range(100))

    def work():
        try:
            type("SlowToGo", (), {"__del__": spin})()
            spin()
        finally:
            stopped.set()

    with pytest.raises(DeadlineError):
        Deadline(0.5).compute("Spinning", work)
    assert stopped.wait(60)


def test_nothing_is_started_after_the_deadline():
    started = []
    with pytest.raises(DeadlineError):
        Deadline(0).wait_for("Starting", lambda: started.append(True))
    assert not started
