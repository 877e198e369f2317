"""A test that needs a missing service skips on a laptop, and fails in CI."""

import importlib
import os
import shutil
from unittest import SkipTest


def missing(what):
    if os.environ.get("CI"):
        raise RuntimeError(f"CI must provide {what}")
    raise SkipTest(f"needs {what}")


def need_module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        return missing(f"the Python module {name}")


def need_program(name, *folders):
    search = os.pathsep.join([os.environ.get("PATH", ""), *map(str, folders)])
    return shutil.which(name, path=search) or missing(f"the program {name}")
