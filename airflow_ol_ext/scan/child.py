"""The child's side of a scan. It reads its request from standard input, and answers in lines of JSON."""

import json
import logging
import os
import pickle
import sys
import warnings
from contextlib import suppress
from typing import TextIO

from airflow_ol_ext._garbage import collector_paused
from airflow_ol_ext.scan.folder import Request
from airflow_ol_ext.scan.options import ScanError


def main(request: Request, answers: TextIO) -> None:
    def say(kind: str, content: object) -> None:
        print(json.dumps([kind, content]), file=answers, flush=True)

    os.environ.update(request.secrets)
    logging.disable()
    warnings.simplefilter("ignore")
    try:
        with collector_paused():
            from airflow_ol_ext.capture.offline import refuse_connections

            refuse_connections()
            from airflow_ol_ext.scan.survey import Survey

            sys.dont_write_bytecode = True  # From here on the team's code is imported.
            sys.path += [str(request.folder), str(request.home / "plugins"), str(request.home)]
            survey = Survey(request, lambda file: say("file", file))
        for event in survey.events():
            say("event", event)
        say("end", {"failed": sorted(survey.failed.items()), "warnings": survey.warnings, "sources": survey.sources()})
    except ScanError as error:
        say("error", str(error))
    except Exception as error:
        say("error", f"the scan failed with {type(error).__name__}: {error}")


if __name__ == "__main__":
    with suppress(ValueError):
        sys.path.remove(os.getcwd())  # noqa: PTH109 - `python -m` put it first, where a team's folder could hide a package
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a DAG file prints is no answer.
    main(pickle.load(sys.stdin.buffer), channel)
    os._exit(0)  # A thread that a DAG file started must not keep the process.
