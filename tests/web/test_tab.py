"""The tab, in Chromium inside a real Airflow API server that is served under a prefix."""

import json
import re
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import pytest
import requests

from airflow_ol_ext._environment import prepare_home
from airflow_ol_ext.store import Store
from devstack.components import AIRFLOW
from devstack.servers import process
from devstack.settings import section
from tests.graph.making import graph_of
from tests.web import firm
from tests.web.browsing import TAB, named, row, running_chromium, settled, text

pytestmark = pytest.mark.server

FILES = Path(__file__).parent / "airflow_home"
USERS = ("boss", "ana", "guest")
PREPARE = f"""
import sys
from airflow.__main__ import main
for words in ("db migrate", "dags reserialize", "dags trigger shop --run-id {firm.RUN}"):
    sys.argv = ["airflow", *words.split()]
    main()
from airflow_ol_ext.plugin import OlExtPlugin
assert OlExtPlugin.external_views
assert sys.modules.keys().isdisjoint(["airflow_ol_ext.store", "airflow_ol_ext.graph"])
"""
WITHHELD = re.compile(r"payroll|hr_boss|confidential|0\.17|work\.(?:fill|drain|empty)|ml\.score|bi\.copy")


@pytest.fixture(scope="module")
def airflow(tmp_path_factory):
    home, port = tmp_path_factory.mktemp("airflow"), process.free_port()
    url, store = f"http://{process.HOST}:{port}/team/airflow", home / "lineage.db"
    Store(store).add(firm.EVENTS)
    (home / "passwords.json").write_text(json.dumps(dict.fromkeys(USERS, process.PASSWORD)))
    env = prepare_home(home) | section("ol_ext", store=store) | section("openlineage", namespace="jobs")
    env |= section("api", base_url=url) | section("api_auth", jwt_secret="0" * 64)
    env |= section(
        "core",
        dags_folder=FILES / "dags",
        auth_manager="dag_rights.AuthManager",
        simple_auth_manager_users=",".join(f"{name}:viewer" for name in USERS),
        simple_auth_manager_passwords_file=home / "passwords.json",
    )
    env["PYTHONPATH"] = f"{FILES}:{env.get('PYTHONPATH', '')}"
    process.prepare([sys.executable, "-c", PREPARE], home, env=env)
    command = [*AIRFLOW, "api-server", "--host", process.HOST, "--port", str(port), "--apps", "core"]
    with process.serving(command, home, lambda: requests.get(f"{url}/api/v2/version").raise_for_status(), env=env):
        logins = {name: {"username": name, "password": process.PASSWORD} for name in USERS}
        tokens = {
            name: requests.post(f"{url}/auth/token", json=each).json()["access_token"] for name, each in logins.items()
        }

        def get(user, path, **params):
            headers = {"Authorization": f"Bearer {tokens[user]}"} if user else {}
            return requests.get(f"{url}/ol-ext/{path}", params, headers=headers, timeout=120)

        yield SimpleNamespace(url=url, store=store, get=get)


@pytest.fixture(scope="module")
def window(airflow):
    """Ana's, who has logged in with Airflow's own form."""
    with running_chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 800})
        page.set_default_timeout(120_000)
        page.goto(f"{airflow.url}/auth/login")
        page.fill("[name=username]", "ana")
        page.fill("[name=password]", process.PASSWORD)
        page.keyboard.press("Enter")
        page.get_by_role("navigation").get_by_text("Lineage").or_(page.get_by_label("Lineage")).first.wait_for()
        yield page


def frame_of(window):
    return settled(window.wait_for_selector("iframe[title=Lineage]").content_frame())


def test_from_the_navigation_to_a_task_and_its_logs(window, airflow):
    window.get_by_label("Lineage").first.click()
    tab = frame_of(window)
    tab.fill("#search", "shop.summary")
    tab.press("#search", "Enter")
    tab.get_by_role("link", name="Logs").first.click()
    window.wait_for_url(f"{airflow.url}/dags/shop/runs/{quote(firm.RUN)}/tasks/summary?try_number=1")

    window.locator('a[href*="task-instance-lineage"]').click()
    tab = frame_of(window)
    assert (text(tab, "h2"), firm.RUN in tab.text_content("#scope")) == ("summary", True)
    assert "bonuses.total" in named(tab, ".card .lit")
    tab.get_by_role("link", name="Task", exact=True).click()
    window.locator('a[href$="/task-lineage"]').click()
    assert (text(frame_of(window), "h2"), frame_of(window).text_content("#scope")) == ("summary", "")


def test_a_dag_s_tab_fits_follows_the_theme_and_keeps_its_state_in_airflow_s_address(window, airflow):
    window.goto(f"{airflow.url}/dags/shop/plugin/dag-lineage")
    tab = frame_of(window)
    assert tab.evaluate("({width: innerWidth, height: innerHeight})") == pytest.approx(TAB, abs=40)
    assert tab.evaluate("document.documentElement.scrollHeight <= innerHeight")
    row(tab, "revenue.total").click()
    settled(tab).get_by_role("button", name="filter", exact=True).click()
    window.evaluate("localStorage.setItem('theme', 'dark')")
    window.reload()
    tab = frame_of(window)
    assert named(tab, ".selected") == {"revenue.total"}
    assert tab.get_by_role("button", name="filter", exact=True).get_attribute("aria-pressed") == "false"
    assert tab.get_attribute("html", "data-theme") == "dark"
    window.evaluate("dispatchEvent(new StorageEvent('storage', {key: 'theme', newValue: 'light'}))")
    tab.wait_for_selector("html[data-theme=light]")


def test_a_run_shows_only_what_it_did(airflow):
    def answer(**question):
        return airflow.get("boss", "api/page/answer", **question).json()

    assert set(answer(dag="shop", run="daily_1")["answer"]["tables"]) == {
        "raw_orders",
        "orders",
        "customers",
        "revenue",
        "tiers",
    }
    instance = answer(job="shop.regions", run=firm.RUN, map=1)
    assert instance["jobs"][0]["queries"] == [["FROM south", [1]]]
    assert "north" not in instance["answer"]["trails"][0]["hops"]["words"]
    assert "did not use orders" in answer(table="orders", run=firm.RUN)["answer"]["notes"][0]


def test_every_route_needs_a_login_and_a_dag(airflow):
    for path in ("", "api/page/index", "api/page/answer", "api/v1/coverage"):
        assert [airflow.get(user, path).status_code for user in (None, "guest", "boss")] == [401, 403, 200]
    assert airflow.get("ana", "api/v1/trace", column="costs.total").status_code == 403


def test_nothing_of_another_s_dag_is_in_any_answer(airflow):
    graph = graph_of(*firm.EVENTS)
    questions = [{}, {"dag": "shop"}, {"dag": "shop", "run": firm.RUN}]
    questions += [{"table": each["table"]} for each in graph.listing("tables").rows]
    questions += [{"job": each["job"]} for each in graph.listing("jobs", "shop").rows]
    questions += [{"table": "customers", "column": "email"}, {"table": "bonuses", "run": firm.RUN}]

    def words_for(user):
        answers = [
            airflow.get(user, "api/page/index"),
            *(airflow.get(user, "api/page/answer", **each) for each in questions),
        ]
        assert all(each.ok for each in answers)
        return set(WITHHELD.findall("".join(each.text for each in answers)))

    assert (len(words_for("boss")), words_for("ana")) == (9, set())
    for kind, there, absent in (("job", "payroll.pay", "nowhere.pay"), ("dag", "payroll", "nowhere")):
        refusals = [
            airflow.get("ana", "api/page/answer", **{kind: name}).text.replace(name, "") for name in (there, absent)
        ]
        assert refusals[0] == refusals[1]


def test_a_trail_through_another_s_dag_is_not_complete(airflow):
    boss, ana = (
        airflow.get(user, "api/page/answer", table="costs", column="total").json()["answer"]["trails"][0]
        for user in ("boss", "ana")
    )
    assert (boss["complete"], ana["complete"]) == (True, False)
    assert ana["blind_spots"] == ["This trail passes 1 job that you may not see."]
    assert len(ana["hops"]["rows"]) == len(boss["hops"]["rows"])


def test_a_store_that_hangs_holds_up_nothing_of_airflow_s(airflow):
    with closing(sqlite3.connect(airflow.store)) as lock, ThreadPoolExecutor(50) as threads:
        lock.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;")
        waiting = [threads.submit(airflow.get, "boss", "api/page/answer", table="north") for _ in range(50)]
        for _ in range(10):  # Its shared threads number 40.
            assert requests.get(f"{airflow.url}/api/v2/monitor/health", timeout=25).ok
        assert not any(each.done() for each in waiting)
        lock.close()
    assert all(each.result().ok for each in waiting)


def test_a_store_that_is_down_costs_a_message(window, airflow):
    window.goto(f"{airflow.url}/dags/shop/runs/{quote(firm.RUN)}/plugin/dag-run-lineage")
    tab, whole = frame_of(window), airflow.store.read_bytes()
    assert "regions" in text(tab, "#panel")
    airflow.store.write_bytes(b"no database" * 1000)
    tab.locator("#panel .entry", has_text="regions").click()
    assert "Lineage cannot be shown now: cannot use the store" in text(tab, ".fault")
    airflow.store.write_bytes(whole)
    tab.get_by_role("button", name="Try again").click()
    assert text(tab, "h2") == "regions"
