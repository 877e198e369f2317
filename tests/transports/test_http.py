import http.client
import logging
import ssl
import time
import traceback
from email.utils import formatdate
from types import SimpleNamespace

import pytest
import trustme

from airflow_ol_ext.events import InvalidEventError, to_dict
from airflow_ol_ext.transports import DeliveryError, HttpTransport, InsecureTlsWarning
from airflow_ol_ext.transports._http import transport as transport_module
from tests.events.samples import small_event, task_event
from tests.support.backend import closed_port, running_backend
from tests.transports.test_local import by_config, invalid_event

URL = "http://127.0.0.1"


def failure_of(transport):
    with pytest.raises(DeliveryError) as raised:
        transport.emit(small_event())
    return raised.value


@pytest.fixture
def pauses(monkeypatch):
    """Pauses are recorded, and move the transport's clock without taking time."""
    taken = []
    clock = SimpleNamespace(sleep=taken.append, time=time.time, monotonic=lambda: time.monotonic() + sum(taken))
    monkeypatch.setattr(transport_module, "time", clock)
    return taken


@pytest.mark.parametrize("gzip", [False, True])
def test_the_event_is_posted_as_json(backend, gzip):
    transport, event = HttpTransport(backend.url, api_key="k1\n", headers={"X-Team": "risk"}, gzip=gzip), task_event()
    assert transport.emit(event) is event
    [request] = backend.requests
    assert request.event == to_dict(event)
    expected = {"Authorization": "Bearer k1", "X-Team": "risk", "Content-Type": "application/json"}
    assert request.headers.items() >= expected.items()
    assert request.headers.get("Content-Encoding") == ("gzip" if gzip else None)
    assert transport.close() is True


@pytest.mark.parametrize(
    ("tail", "options", "path"),
    [
        ("", {}, "/api/v1/lineage"),
        ("/prefix//", {"endpoint": "/in"}, "/prefix/in"),
        ("/prefix/api/v1/lineage/", {}, "/prefix/api/v1/lineage"),
        ("/myapi/v1/lineage", {}, "/myapi/v1/lineage/api/v1/lineage"),
        ("/exact", {"endpoint": ""}, "/exact"),
        ("/in", {"endpoint": "in/"}, "/in/"),
        ("/in?a=1#top", {"endpoint": "in?b=2", "params": {"c": "x &y", "d": True}}, "/in?a=1&b=2&c=x+%26y&d=true"),
    ],
)
def test_joining_the_url(backend, tail, options, path):
    HttpTransport(backend.url + tail, **options).emit(small_event())
    assert backend.requests[0].path == path


@pytest.mark.parametrize("trouble", [429, 500, 502, 503, 504, "drop"])
def test_what_is_retried(backend, trouble):
    backend.script = [trouble] * 3
    HttpTransport(backend.url, time_limit=60).emit(small_event())
    assert (len(backend.requests), len(backend.accepted)) == (4, 1)
    backend.answer = trouble
    assert "after 2 attempts" in str(failure_of(HttpTransport(backend.url, max_retries=1, time_limit=60)))
    assert len(backend.requests) == 6


@pytest.mark.parametrize("status", [400, 401, 403, 404, 422, 501])
def test_what_is_not_retried(backend, status):
    backend.answer = (status, {"Retry-After": 0}, "because")
    error = failure_of(HttpTransport(backend.url))
    assert (error.status, len(backend.requests)) == (status, 1)
    assert str(error) == f"POST {backend.url}/api/v1/lineage failed: HTTP {status}: because"


def test_a_refused_connection_is_retried_with_growing_pauses(pauses):
    with closed_port() as url:
        error = failure_of(HttpTransport(url, max_retries=5, time_limit=60))
    assert error.status is None
    assert "refused" in str(error)
    assert len(pauses) == 5
    assert pauses == sorted(pauses)


def test_an_attempt_that_hangs_is_retried(backend):
    backend.script = ["hang"]
    HttpTransport(backend.url, timeout=0.5, time_limit=60, max_retries=9).emit(small_event())
    assert backend.accepted


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_not_delivery(backend, status):
    backend.script = [(status, {"Location": "/login?state=abc"}, "")]
    assert "a redirect to /login, which is not followed" in str(failure_of(HttpTransport(backend.url)))
    assert len(backend.requests) == 1


@pytest.mark.parametrize(("header", "least", "most"), [(20, 20, 20), ("date", 15, 30), ("soon", 0, 1), (-5, 0, 1)])
def test_retry_after_is_obeyed(backend, pauses, header, least, most):
    backend.script = [(429, {"Retry-After": formatdate(time.time() + 30) if header == "date" else header}, "")]
    HttpTransport(backend.url, time_limit=100).emit(small_event())
    assert least <= sum(pauses) <= most


def test_the_time_limit_caps_retry_after(backend, pauses):
    backend.answer = (503, {"Retry-After": 7200}, "")
    assert failure_of(HttpTransport(backend.url, max_retries=100, time_limit=60)).status == 503
    assert 30 < sum(pauses) < 60
    assert len(backend.requests) == 2


@pytest.mark.parametrize("trouble", ["hang", "trickle"])
def test_the_time_limit_ends_any_wait(backend, trouble):
    backend.answer = trouble
    assert "no answer" in str(failure_of(HttpTransport(backend.url, timeout=600, time_limit=0.2)))


def test_tls(tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with running_backend(context) as backend:
        error = failure_of(HttpTransport(backend.url, time_limit=60))
        assert "certificate verify failed" in str(error)
        assert "attempts" not in str(error)
        HttpTransport(backend.url, ca_bundle=tmp_path / "ca.pem").emit(small_event())
        with pytest.warns(InsecureTlsWarning) as caught:
            careless = HttpTransport(backend.url, verify_tls=False)
        assert caught[0].filename == __file__
        with pytest.warns(Warning, match="Unverified"):
            careless.emit(small_event())
    assert len(backend.accepted) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"api_key": "hunter2", "headers": {"AUTHORIZATION": "hunter2"}}, "conflicting authentication"),
        ({"api_key": "k", "url": "http://u:hunter2@127.0.0.1"}, "conflicting authentication"),
        ({"api_key": "hunter2\nX: y"}, "api_key"),
        ({"api_key": ""}, "api_key is empty"),
        ({"headers": {"X-Key": "hunter2\r\nX: y"}}, "header X-Key"),
        ({"headers": {"X-Key: hunter2": "a"}}, "header's name"),
        ({"headers": {"X-Key": ["hunter2"]}}, "must be text"),
        ({"url": "127.0.0.1:5000"}, "url must be like"),
        ({"url": "http://u:hunter2/"}, "url must be like"),
        ({"url": None}, "url must be like"),
        ({"endpoint": "http://127.0.0.1/in"}, "endpoint must be a path"),
        ({"timeout": 0}, "timeout must be a positive"),
        ({"max_retries": -1}, "max_retries must be a whole number"),
        ({"verify_tls": "no"}, "verify_tls must be true or false"),
        ({"ca_bundle": "no-such.pem"}, "ca_bundle does not exist"),
        ({"ca_bundle": ".", "verify_tls": False}, "one or the other"),
    ],
)
def test_bad_settings_are_named_without_their_secrets(arguments, message):
    with pytest.raises(ValueError, match=message) as raised:
        HttpTransport(**{"url": URL} | arguments)
    assert "hunter2" not in str(raised.value)
    assert raised.value.__context__ is None


def test_no_secret_shows_anywhere(backend, caplog, capsys, monkeypatch):
    monkeypatch.setattr(http.client.HTTPConnection, "debuglevel", 1)
    caplog.set_level(logging.DEBUG)
    backend.script = [(401, {}, "the key hunter2-key of hunter2-tenant is wrong"), "drop"]
    transport = HttpTransport(backend.url, api_key="hunter2-key", headers={"X-T": "hunter2-tenant"}, max_retries=0)
    errors = ["".join(traceback.format_exception(failure_of(transport))) for _ in range(2)]
    assert "the key *** of *** is wrong" in errors[0]
    assert "hunter2" not in "".join([*errors, repr(transport), str(transport), caplog.text, *capsys.readouterr()])


def test_netrc_does_not_replace_our_credentials(backend, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login other password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    HttpTransport(backend.url.replace("//", "//u:p%40@")).emit(small_event())
    assert backend.requests[0].headers["Authorization"] == "Basic dTpwQA=="


def test_from_python_an_invalid_event_is_not_sent(backend):
    with pytest.raises(InvalidEventError):
        HttpTransport(backend.url).emit(invalid_event())
    assert backend.requests == []


def test_a_config_written_for_the_stock_transport_works(backend):
    stock = {"auth": {"type": "api_key", "apiKey": 123}, "custom_headers": {"X-A": 1}, "compression": "gzip"}
    by_config("HttpTransport", url=backend.url, verify=True, timeout="9", **stock).emit(invalid_event())
    expected = {"Authorization": "Bearer 123", "X-A": "1", "Content-Encoding": "gzip"}
    assert backend.requests[0].headers.items() >= expected.items()
