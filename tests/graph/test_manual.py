"""The examples of the guide, on the events of `shop.py` and `watched.py`."""

import re
import shlex
from pathlib import Path

import pytest

from airflow_ol_ext.cli.main import main
from tests.graph import shop, watched
from tests.graph.making import save

GUIDE = (Path(__file__).parents[2] / "docs/guides/exploring.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def _events(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "events.jsonl", shop.EVENTS)
    save(tmp_path / "tasks.jsonl", watched.EVENTS)


@pytest.mark.parametrize("command", ["trace", "impact", "freshness", "audit", "list", "coverage"])
def test_a_command_prints_what_the_guide_shows(capsys, command):
    words, shown = re.search(rf"```console\n\$ airflow-ol-ext ({command} .*?)\n(.*?)```", GUIDE, re.DOTALL).groups()
    main(shlex.split(words))
    assert capsys.readouterr().out == shown


def test_the_python_example(tmp_path):
    exec(re.search(r"```python\n(from .*?)```", GUIDE, re.DOTALL)[1], {})
    assert (tmp_path / "lineage.html").exists()
