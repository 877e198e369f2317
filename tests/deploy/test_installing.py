"""Each way to install the package, followed by its main job outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from importlib.metadata import version

import pytest

from devstack.event_files import read_events
from tests.support.dags import EXAMPLES, ROOT
from tests.support.demo import DOCUMENTED_EDGES, edges_of
from tests.support.needs import need_module, need_program

pytestmark = pytest.mark.server

PINS = ROOT / "requirements/pins"


def call(*command, cwd=None, env=None):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def uv(*arguments):
    need_module("uv")
    return call(sys.executable, "-m", "uv", *arguments)


def new_environment(folder, *requirements):
    uv("venv", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder, *requirements)
    return folder / "bin"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of the files that git knows or would add, as they are now."""
    git, folder = need_program("git"), tmp_path_factory.mktemp("repository")
    for name in call(git, "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    call(git, "init", cwd=folder)
    call(git, "add", ".", cwd=folder)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    call(git, *author, "commit", "-m", "All", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def sources(repository, tmp_path_factory):
    built = tmp_path_factory.mktemp("dist")
    uv("build", "--out-dir", built, repository)
    return {
        "wheel": next(built.glob("*.whl")),
        "sdist": next(built.glob("*.tar.gz")),
        "git": f"git+{repository.as_uri()}",
    }


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Empty at first. The sources take turns in it, which spares compiling Airflow's modules three times."""
    folder = tmp_path_factory.mktemp("environment")
    uv("venv", "--python", sys.executable, folder)
    return folder


PACKAGE_FILES = """
from importlib.metadata import files
own = [each for each in files("airflow-ol-ext") if each.parts[0] == "airflow_ol_ext" and each.suffix != ".pyc"]
print(*sorted(map(str, own)))
"""


def package_files(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return sorted(name for name in archive.namelist() if name.startswith("airflow_ol_ext/"))


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_the_main_job_runs_outside_the_checkout(source, sources, environment, tmp_path):
    uv("pip", "uninstall", "--python", environment, "airflow-ol-ext")
    wanted = [sources[source], "apache-airflow-providers-sqlite", "--constraint", PINS / "dev.txt"]
    uv("pip", "install", "--python", environment, *wanted)
    shutil.copy(EXAMPLES / "customer_revenue.py", tmp_path)
    env = os.environ | {
        "AIRFLOW_CONN_WAREHOUSE": json.dumps({"conn_type": "sqlite", "host": str(tmp_path / "shop.db")}),
        "AIRFLOW_HOME": str(tmp_path / "home"),
        "PYTHONPATH": "",
    }

    def installed(program, *arguments):
        return call(environment / "bin" / program, *arguments, cwd=tmp_path, env=env)

    assert installed("python", "-c", "import airflow_ol_ext as m; print(m.__file__)").startswith(str(environment))
    if source != "wheel":  # Each is built into a wheel on its way in.
        assert installed("python", "-c", PACKAGE_FILES).split() == package_files(sources["wheel"])
        assert "coverage" in installed("airflow-ol-ext", "--help")
        return
    installed("airflow-ol-ext", "run", "customer_revenue.py", "--events", "events.jsonl")
    assert edges_of(read_events(tmp_path / "events.jsonl"), "build_revenue") == DOCUMENTED_EDGES
    installed("airflow-ol-ext", "report", "--events", "events.jsonl", "-o", "lineage.html")
    assert "total_revenue" in (tmp_path / "lineage.html").read_text()
    assert '"airflow-ol-ext"' in installed("airflow", "providers", "list", "--output", "json")
    assert "airflow_ol_ext" in installed("airflow", "plugins", "--output", "json")


@pytest.mark.parametrize("pins", ["dev", "airflow2", "oldest"])
def test_installing_into_an_existing_airflow_changes_no_version(pins, sources, tmp_path):
    existing = ["apache-airflow", "apache-airflow-providers-openlineage", "pip", "--constraint", PINS / f"{pins}.txt"]
    pip = [new_environment(tmp_path / "environment", *existing) / "python", "-m", "pip"]
    before = set(call(*pip, "freeze").splitlines())

    call(*pip, "install", "--no-compile", sources["wheel"])

    after = set(call(*pip, "freeze").splitlines())
    assert before <= after
    added = {line.replace("==", " ").replace("_", "-").split()[0] for line in after - before}
    assert added == {
        "airflow-ol-ext",
        "sqlglot",
        "tree-sitter",
        "tree-sitter-bash",
    }


def test_the_wheel_holds_the_whole_package_and_its_licence(sources, repository):
    names = set(zipfile.ZipFile(sources["wheel"]).namelist())
    package = {str(file.relative_to(repository)) for file in repository.glob("airflow_ol_ext/**/*") if file.is_file()}
    metadata = f"airflow_ol_ext-{version('airflow-ol-ext')}.dist-info/"
    assert {name for name in names if not name.startswith(metadata)} == package
    assert {"airflow_ol_ext/py.typed", f"{metadata}licenses/LICENSE"} <= names


def test_the_sdist_can_run_its_own_tests(sources):
    with tarfile.open(sources["sdist"]) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    assert {"Makefile", "LICENSE", "requirements/install", "tests/conftest.py"} <= names
