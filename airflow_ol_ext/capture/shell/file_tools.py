"""Tools that move, pack or filter files. They keep a trail going from file to file, and give no columns."""

import posixpath
import re

from airflow_ol_ext.capture.shell.calls import Call, options_in
from airflow_ol_ext.capture.shell.cloud import copy_into
from airflow_ol_ext.capture.shell.files import OPAQUE, SILENT, UNKNOWN, Stream, is_device, joined

_FILTER_OPTIONS = {
    "awk": "F v program|f",
    "cut": "d|delimiter f|fields c b",
    "grep": "program|e|f A B C m",
    "head": "n|lines c",
    "iconv": "f t output|o",
    "jq": "program|f indent",
    "paste": "d",
    "sed": "program|e|f|expression",
    "sort": "k t S T output|o",
    "tail": "n|lines c",
    "uniq": "f s w",
}
_TAKE_A_PROGRAM = ("awk", "grep", "jq", "sed")
_SUFFIXES = {"gz": ".gz", "pi": ".gz", "bz": ".bz2", "xz": ".xz", "zs": ".zst"}
_CURL_OPTIONS = """
    output|o header|H request|X user|u data|d|data-raw|data-binary|data-urlencode|json form|F upload-file|T url A e b c
    max-time|m w x K D connect-timeout retry retry-delay retry-max-time cacert cert key output-dir user-agent proxy
"""
_WGET_OPTIONS = "output|output-document|O output-dir|directory-prefix|P o a t T U header user password post-data i"


def copy(call: Call) -> Stream:
    options = options_in(call.arguments, "target-directory|t suffix|S")
    paths = [*options.operands, *(f"{folder}/" for folder in options.all("target-directory"))]
    if len(paths) < 2:
        return call.unseen()
    if not any(map(is_device, paths)):
        copy_into(call, paths[:-1], paths[-1])
    return SILENT


def tee(call: Call) -> Stream:
    for path in (options := options_in(call.arguments)).operands:
        call.plan.write(call.stdin.changed() if options.given else call.stdin, call.path(path))
    return call.stdin


def text_filter(call: Call) -> Stream:
    name, words = {"egrep": "grep", "gawk": "awk"}.get(call.name, call.name), list(call.arguments)
    while pair := next((word for word in words if word in ("--arg", "--argjson")), None):  # jq's take two values.
        del words[words.index(pair) : words.index(pair) + 3]
    options = options_in(words, _FILTER_OPTIONS.get(name, ""), attached="i" if name == "sed" else "")
    paths = options.operands[name in _TAKE_A_PROGRAM and not options.has("program") :]
    paths = [] if name in ("tr", "envsubst") else [path for path in paths if not re.match(r"\w+=", path)]
    if name == "dos2unix" or (name == "sed" and options.has("i", "in-place")):
        for path in paths if name == "sed" else ():
            call.plan.files.wrote(call.path(path), OPAQUE.text)
        return SILENT if paths else call.stdin
    stream = joined(map(call.file, paths or ["-"]))
    if name.endswith("cat") and not options.given:
        return stream if name == "cat" else stream._replace(text=OPAQUE.text)
    if output := options.last("output"):
        call.plan.write(stream.changed(), call.path(output))
        return SILENT
    return stream.changed()


def compress(call: Call) -> Stream:
    options = options_in(call.arguments, "o S T p")
    suffix = _SUFFIXES[re.sub("^(.?)un", r"\1", call.name)[:2]]
    if options.has("t", "l", "test", "list"):
        return OPAQUE
    if options.has("c", "stdout") or options.operands in ([], ["-"]):
        return joined(map(call.file, options.operands or ["-"]))._replace(text=OPAQUE.text)
    unpacks = "un" in call.name or options.has("d", "decompress")
    for path in options.operands:
        other = (path.removesuffix(suffix) if path.endswith(suffix) else UNKNOWN) if unpacks else path + suffix
        call.plan.write(call.file(path).changed(), call.path(options.last("o") or other))
    return SILENT


def archive(call: Call) -> Stream:
    """What is unpacked is named for its folder."""
    words = call.arguments
    if call.name == "tar":
        dashed = [f"-{words[0].lstrip('-')}", *words[1:]] if words and not words[0].startswith("--") else words
        options = options_in(dashed, "file|f directory|C exclude T strip-components")
        file, members, packs = options.last("file") or "-", options.operands, options.has("c", "create", "r", "u")
    else:
        options = options_in(words, "directory|d x P" if call.name == "unzip" else "x P")
        (file, *members), packs = options.operands or [UNKNOWN], call.name == "zip"
    folder = options.last("directory") or "."
    if packs:
        stream = joined(call.file(posixpath.join(folder, each)) for each in members or [UNKNOWN]).changed()
        if file != "-":
            call.plan.write(stream, call.path(file))
        return stream if file == "-" else SILENT
    if options.has("t", "list", "l"):
        return OPAQUE
    if options.has("O", "to-stdout") if call.name == "tar" else options.has("p", "c"):
        return call.file(file).changed()
    call.plan.write(call.file(file).changed(), call.path(folder))
    return SILENT


def download(call: Call) -> Stream:
    """A request that sends no file and saves nothing is a notification, and says nothing."""
    is_curl = call.name == "curl"
    options = options_in(call.arguments, _CURL_OPTIONS if is_curl else _WGET_OPTIONS)
    urls = [url for url in (*options.operands, *options.all("url")) if "://" in url or UNKNOWN in url]
    sent = [found[1] for value in options.all("data", "form") if (found := re.match(r"(?:\w+=)?@([^;]+)", value))]
    if uploads := [*sent, *options.all("upload-file", "post-file", "i")]:
        call.plan.read(source for path in uploads for source in call.file(path).sources)
        return call.unseen("which sent a file")
    if options.has("spider") or (is_curl and options.has("I", "head")):
        return OPAQUE
    # A URL that is posted to often holds a token, and is no dataset.
    is_get = not options.has("data", "form", "post-data") and (options.last("request") or "GET") == "GET"
    stream = Stream(OPAQUE.text, tuple(re.sub(r"[?#].*", "", url) for url in urls) if is_get else ())
    output = options.last("output")
    if output is None and (not is_curl or options.has("O", "remote-name")):
        for url in stream.sources:
            name = posixpath.join(options.last("output-dir") or ".", posixpath.basename(url) or UNKNOWN)
            call.plan.write(Stream(OPAQUE.text, (url,)), call.path(name))
    elif output not in (None, "-"):
        call.plan.write(stream, call.path(output or ""))
    else:
        return stream
    return SILENT
