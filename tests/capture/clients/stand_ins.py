"""As much of the HTTP APIs of BigQuery, GCS and Azure's storage as their real clients need here."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

CONTENT = b"id,name\n1,Ada\n"
"""Of every object whose name has a dot, unless it has "missing" too. A job fails if it has "broken" anywhere."""
TABLES = {"people": "id name email", "copies": "id name email", "ids": "id"}
ERROR = {"reason": "invalidQuery", "message": "broken"}


def _schema(table):
    return {"fields": [{"name": name, "type": "STRING"} for name in TABLES[table].split()]}


def _error(code, message):
    return code, {"error": {"code": code, "message": message, "errors": [ERROR]}}


class Cloud:
    def __init__(self, url):
        self.url = url
        self.requests = []
        self._jobs = {}
        self._upload = None

    def answer(self, method, path, query, headers, body):
        self.requests.append((method, path))
        if path == "/resumed":
            return self._upload()
        if query.get("uploadType") in ("resumable", "multipart"):
            metadata = json.loads(re.search(rb"\{.*\}", body)[0]) if body else {}
            self._upload = lambda: self._start(metadata) if "bigquery" in path else self._object(query | metadata)
            return (
                self._upload()
                if query["uploadType"] == "multipart"
                else (200, b"", {"Location": f"{self.url}/resumed"})
            )
        if path.startswith("/bigquery"):
            return self._bigquery(method, path.split("/")[5:], json.loads(body or "{}"))
        if "missing" in path:
            return _error(404, "Not found")
        return self._gcs(path, query) if "/storage/v1" in path else self._azure(method, path, query, headers)

    def _start(self, job):
        self._jobs[job["jobReference"]["jobId"]] = job
        session = (
            {"sessionInfo": {"sessionId": "s1"}} if job["configuration"].get("query", {}).get("createSession") else {}
        )
        return 200, job | {"status": {"state": "RUNNING"}, "statistics": session}

    def _bigquery(self, method, parts, request):
        if parts == ["jobs"]:
            return _error(403, "denied") if "denied" in str(request) else self._start(request)
        if parts[0] == "jobs":
            job = self._jobs[parts[1]]
            return 200, job | {"status": {"state": "DONE"} | ({"errorResult": ERROR} if "broken" in str(job) else {})}
        if parts[0] == "queries":
            reference = {"projectId": "acme", "jobId": parts[1] if parts[1:] else "quick"}
            if request:
                self._start({"jobReference": reference, "configuration": {"query": request}})
            if "broken" in str(self._jobs[reference["jobId"]]):
                return _error(400, "broken")
            rows = {"schema": _schema("ids"), "rows": [{"f": [{"v": "1"}]}], "totalRows": "1"}
            return 200, {"jobComplete": True, "jobReference": reference, "numDmlAffectedRows": "7", **rows}
        if parts[3] not in TABLES:
            return _error(404, "Not found: Table")
        if parts[4:] == ["insertAll"]:
            return 200, {"insertErrors": [{"index": 0, "errors": [ERROR]}] if "broken" in str(request) else []}
        reference = {"projectId": "acme", "datasetId": parts[1], "tableId": parts[3]}
        return 200, {} if method == "DELETE" else {"tableReference": reference, "schema": _schema(parts[3])}

    def _object(self, given):
        return 200, {"kind": "storage#object", "bucket": "lake", "name": given["name"], "size": str(len(CONTENT))}

    def _gcs(self, path, query):
        if query.get("alt") == "media":
            return 200, CONTENT
        if "/o/" not in path:
            return 200, {"name": "lake", "kind": "storage#objects"}
        _, made = self._object({"name": path.rpartition("/o/")[2].removesuffix("/compose")})
        progress = {"done": True, "totalBytesRewritten": "1", "objectSize": "1", "resource": made}
        return 200, progress if "/rewriteTo/" in path else made

    def _azure(self, method, path, query, headers):
        size = len(CONTENT)
        about = {"x-ms-blob-type": "BlockBlob", "ETag": '"1"', "Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT"}
        if query.get("comp") == "list":
            return 200, b"<EnumerationResults><Blobs/></EnumerationResults>", {"Content-Type": "application/xml"}
        if method in ("GET", "HEAD"):
            return 206 if method == "GET" else 200, CONTENT, about | {"Content-Range": f"bytes 0-{size - 1}/{size}"}
        is_copy = "x-ms-copy-source" in headers and "x-ms-blob-type" not in headers
        code = 202 if is_copy or query.get("action") == "append" else 200 if method == "PATCH" else 201
        return code, b"", about


class _Handler(BaseHTTPRequestHandler):
    def _answer(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = self.command, unquote(url.path), dict(parse_qsl(url.query)), self.headers, body
        try:
            code, content, *headers = self.server.cloud.answer(*request)
        except Exception as error:  # Clients would try again for minutes after a connection that is dropped.
            code, content, *headers = _error(418, f"the stand-in raised {error!r}")
        if isinstance(content, dict):
            content, headers = json.dumps(content).encode(), [{"Content-Type": "application/json"}]
        self.send_response(code)
        for name, value in {"Content-Length": len(content), **(headers[0] if headers else {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _answer

    def log_message(self, *_):
        """Keeps the tests' output clean."""


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()
