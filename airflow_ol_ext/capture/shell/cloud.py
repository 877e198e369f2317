"""Copies to and from object stores: ``aws s3``, ``gsutil`` and ``gcloud storage``."""

import posixpath
import re

from airflow_ol_ext.capture.shell.calls import Call, options_in
from airflow_ol_ext.capture.shell.files import OPAQUE, SILENT, UNKNOWN, Stream

_AWS_OPTIONS = """
    profile region endpoint-url output query exclude include acl sse sse-c sse-c-key sse-kms-key-id storage-class grants
    content-type content-encoding cache-control content-disposition metadata metadata-directive expected-size expires
    source-region request-payer copy-props checksum-algorithm ca-bundle cli-read-timeout cli-connect-timeout page-size
"""
_GCLOUD_OPTIONS = """
    project billing-project account configuration impersonate-service-account verbosity format exclude|x content-type
    content-encoding cache-control storage-class|s gzip-local|z gzip-in-flight|j predefined-acl|a manifest-path|L
"""
_MOVES_NO_ROWS = re.compile(r"ls|du|stat|mb|rb|rm|presign|hash|acl|iam|setmeta|signurl|buckets|objects|version")
_AWS_QUIET = re.compile(r"(?:sts|configure|sso|ecr|ssm get-\S+|secretsmanager|sns)\b|\S+ (?:describe|list|head)-")
_GCLOUD_QUIET = re.compile(r"(?:auth|config|info|components|secrets)\b|.*\b(?:list|describe|get-credentials)\b")


def aws(call: Call) -> Stream:
    options = options_in(call.arguments, _AWS_OPTIONS)
    if options.has("dryrun") or _AWS_QUIET.match(" ".join(options.operands)):
        return OPAQUE
    if options.operands[:1] != ["s3"]:
        return call.unseen()
    return _storage(call, options.operands[1:], is_whole_folder=options.has("recursive"))


def gsutil(call: Call) -> Stream:
    action, *rest = options_in(call.arguments, "h o u i", stops=True).operands or ["version"]
    options = options_in(rest, "a j L s z x y")
    if action == "rsync" and options.has("n"):
        return OPAQUE
    return _storage(call, [action, *([UNKNOWN] if options.has("I") else []), *options.operands])


def gcloud(call: Call) -> Stream:
    options = options_in(call.arguments, _GCLOUD_OPTIONS)
    words = options.operands[options.operands[:1] in (["alpha"], ["beta"]) :]
    if words[:1] == ["storage"]:
        return OPAQUE if options.has("dry-run") else _storage(call, words[1:])
    return OPAQUE if _GCLOUD_QUIET.match(" ".join(words[:4])) else call.unseen()


def _storage(call: Call, words: list[str], *, is_whole_folder: bool = False) -> Stream:
    action, *paths = words or ["ls"]
    if _MOVES_NO_ROWS.fullmatch(action):
        return OPAQUE
    if action == "cat":
        return Stream(OPAQUE.text, tuple(paths), is_verbatim=len(paths) == 1)
    takes_one = call.name == "aws" or action == "rsync"
    if action not in ("cp", "mv", "sync", "rsync") or len(paths) < 2 or (takes_one and len(paths) > 2):
        return call.unseen()
    *sources, target = paths
    if target == "-":
        return Stream(OPAQUE.text, tuple(map(call.path, sources)), is_verbatim=len(sources) == 1)
    if sources == ["-"]:
        call.plan.copy(call.stdin.sources, target, has_more=call.stdin.has_rows or not call.stdin.sources)
    elif is_whole_folder or action.endswith("sync"):
        call.plan.copy([call.path(sources[0])], call.path(target))
    else:
        copy_into(call, sources, target)
    return SILENT


def copy_into(call: Call, sources: list[str], target: str) -> None:
    """As ``cp``: into a target that is a folder, or else to that name."""
    location = call.path(target)
    is_bucket = re.fullmatch(r"\w+://[^/]+", target)
    is_folder = is_bucket or target.endswith(("/", "/.")) or len(sources) > 1 or call.plan.files.is_folder(location)
    for source in sources:
        name = posixpath.basename(source.rstrip("/"))
        place = f"{location.rstrip('/')}/{name}" if (is_folder or "*" in name) and name != "." else location
        call.plan.files.wrote(place, (OPAQUE if call.is_conditional else call.file(source)).text)
        call.plan.copy([call.path(source)], place)
