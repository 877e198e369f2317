"""Checks events against the OpenLineage spec. Uses the standard library only, and no network."""

from airflow_ol_ext.protocol.validation.events import check_edges, check_event
from airflow_ol_ext.protocol.validation.shapes import Fault, Findings, InvalidEventError
from airflow_ol_ext.protocol.wire import NotJsonError, to_dict

__all__ = ["Fault", "InvalidEventError", "require_valid", "validate_event"]


def validate_event(event: object) -> list[Fault]:
    """Return the faults of a run, job or dataset event: errors, then warnings. An empty list means there are none.

    ``event`` is a model, or parsed JSON. JSON is judged as it stands, so that a null in it is a fault.

    >>> print(validate_event({"eventTime": "today"})[0])
    $.eventTime: "today" is not a time such as 2026-01-02T03:04:05.000Z, with its zone
    """
    return _faults(event, convert=not isinstance(event, dict))


def require_valid(event: object) -> list[Fault]:
    """Raise `InvalidEventError` unless what would be sent is valid. Return the warnings."""
    faults = _faults(event, convert=True)
    if errors := [fault for fault in faults if fault.severity == "error"]:
        raise InvalidEventError(errors)
    return faults


def _faults(event: object, convert: bool) -> list[Fault]:
    findings = Findings()
    try:
        plain = to_dict(event) if convert else event
        check_event(plain, findings)
        check_edges(plain, findings)
    except NotJsonError as error:
        findings.error(error.path, error.reason)
    except RecursionError:
        findings.error((), "is nested too deeply, or contains itself")
    return sorted(findings.faults, key=lambda fault: fault.severity)
