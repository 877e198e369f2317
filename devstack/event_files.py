import json


def read_events(file):
    """The events so far, of a file that may be in the middle of a line."""
    *lines, _unfinished = file.read_bytes().split(b"\n")
    return [json.loads(line) for line in lines]
