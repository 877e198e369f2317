"""Calls that are given as text, so that a test lists them one a line."""

import gzip
import io
import pickle
import warnings
from inspect import signature


def evaluated(call, **names):
    return lambda: eval(call, {"io": io, "gzip": gzip, **names})


def observed(calls, **names):
    """All that a caller can tell of each call."""
    for call in calls:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                outcome = repr(evaluated(call, pickle=pickle, signature=signature, **names)())
            except Exception as error:
                outcome = type(error), str(error)
        yield call, outcome, [(each.category, str(each.message), each.filename, each.lineno) for each in caught]
