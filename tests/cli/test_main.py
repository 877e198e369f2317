import os
import subprocess
import sys


def test_a_name_does_not_crash_a_terminal_that_lacks_its_letters():
    command = [sys.executable, "-m", "airflow_ol_ext.cli", "sql", "-"]
    sql = "TRUNCATE TABLE größe".encode("cp1252")
    done = subprocess.run(command, input=sql, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True)
    assert (done.returncode, rb"gr\xf6\xdfe" in done.stdout) == (0, True), done.stderr
