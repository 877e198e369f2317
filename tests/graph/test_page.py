"""The page, in a real browser. Every test also fails on a script error, a dialog or a request."""

from itertools import pairwise

import pytest

from airflow_ol_ext.graph import LineageGraph
from benchmarks.graph_events import write_events
from tests.graph import shop
from tests.graph.browsing import running_chromium
from tests.graph.making import dataset, event, graph_of

pytestmark = pytest.mark.server

SHOP = graph_of(*shop.EVENTS)


@pytest.fixture(scope="module")
def browser():
    with running_chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_context(offline=True, viewport={"width": 1900, "height": 1000}).new_page()


@pytest.fixture
def show(tab, tmp_path):
    path, surprises = tmp_path / "lineage.html", []
    listeners = {
        "pageerror": lambda error: surprises.append(error),
        "console": lambda message: surprises.append(message.text),
        "dialog": lambda dialog: (surprises.append(dialog.message), dialog.dismiss()),
        "request": lambda request: request.url.startswith(path.as_uri()) or surprises.append(request.url),
    }

    def show(graph=SHOP, link="", **options):
        graph.write_report(path, **options)
        tab.goto("about:blank")
        tab.goto(path.as_uri() + link)
        return tab

    for name, listener in listeners.items():
        tab.on(name, listener)
    yield show
    for name, listener in listeners.items():
        tab.remove_listener(name, listener)
    assert surprises == []


def row(page, name):
    return page.locator(f'.card button[title="{name}"], .card button[title^="{name}\\a "]')


def named(page, selector):
    return set(page.locator(selector).evaluate_all("all => all.map(each => each.title.split('\\n')[0])"))


def style(locator, name):
    return locator.first.evaluate("(node, name) => getComputedStyle(node)[name]", name)


def test_tables_go_left_to_right_and_do_not_overlap(show):
    page = show()
    boxes = {card.get_attribute("aria-label"): card.bounding_box() for card in page.locator(".card").all()}
    chain = [boxes[name] for name in ("raw_orders", "orders", "revenue", "tiers", "dashboard")]
    assert all(left["x"] + left["width"] < right["x"] for left, right in pairwise(chain))
    upper, lower = sorted((boxes["customers"], boxes["orders"]), key=lambda box: box["y"])
    assert upper["y"] + upper["height"] < lower["y"]


def test_a_click_lights_both_ways_and_fills_the_panel(show):
    page = show()
    row(page, "revenue.total").click()
    assert named(page, ".card .lit.direct") == {"orders.price", "raw_orders.cents", "tiers.total"}
    assert named(page, ".card .lit.indirect") >= {"orders.status", "tiers.tier"}
    assert named(page, ".card .lit.table-level") == {"scores", "dashboard"}
    assert "orders.note" not in named(page, ".card .lit")
    assert style(page.locator(".wire.lit.direct"), "strokeDasharray") == "none"
    assert style(page.locator(".wire.lit.indirect"), "strokeDasharray") != "none"
    panel = page.locator("#panel").inner_text()
    assert all(
        text in panel for text in ("shop.revenue", shop.REVENUE_SQL, "2026-03-01 10:00:00 UTC", "1,234", "Python")
    )


def test_the_page_and_the_commands_agree_on_every_column(show):
    cycle = event("back", "orders.note <- tiers.tier TRANSFORMATION", "orders.note <- orders.note IDENTITY")
    graph = graph_of(*({**each, "eventTime": cycle["eventTime"]} for each in shop.EVENTS), cycle)
    lit = show(graph).evaluate("""() => graph.columns.map(column => [
        fullName(column),
        new Lighting(column, new Set()).walks.map(walk =>
            walk.columns.flatMap(each => walk.flowsTo(each).map(flow => `${fullName(each)} ${flow.label}`))),
    ])""")
    assert len(lit) == 25
    for name, walks in lit:
        trails = graph.trace(name), graph.impact(name)
        expected = [{f"{hop.column} {hop.flow}" for hop in trail.hops if hop.column} for trail in trails]
        assert list(map(set, walks)) == expected, name


def test_a_filter_stops_the_paths_through_its_edges(show):
    page = show(column="revenue.total")
    before = named(page, ".card .lit")
    page.get_by_role("button", name="filter", exact=True).click()
    assert before - named(page, ".card .lit") == {"orders.status", "raw_orders.state"}
    page.get_by_role("button", name="filter", exact=True).click()
    assert named(page, ".card .lit") == before


def test_search_and_moving_by_keyboard_alone(show):
    page = show()
    page.keyboard.press("/")
    page.keyboard.type("tiers tot")
    page.keyboard.press("Enter")
    assert named(page, ".selected") == {"tiers.total"}
    for key in ("ArrowLeft", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    assert named(page, ".selected") == named(page, ":focus") == {"revenue.email"}
    page.keyboard.press("Escape")
    assert named(page, ".selected") == set()


def test_links_and_the_back_button(show):
    page = show()
    row(page, "orders.price").click()
    link = page.url[page.url.index("#") :]
    page.locator("#downstream .entry").first.click()
    assert named(page, ".selected") == {"revenue.total"}
    page.go_back()
    row(page, "orders.price").and_(page.locator(".selected")).wait_for()
    assert named(show(link=link), ".selected") == {"orders.price"}
    assert "not in these events" in show(link="#table=orders&column=%E0gone").locator("#notice").inner_text()


def test_dragging_pans_and_selects_nothing(show):
    page = show()
    box = row(page, "orders.price").bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 5)
    page.mouse.down()
    page.mouse.move(box["x"] + 105, box["y"] + 5, steps=3)
    page.mouse.up()
    assert row(page, "orders.price").bounding_box()["x"] == pytest.approx(box["x"] + 100, abs=1)
    assert named(page, ".selected") == set()


def test_the_theme_follows_the_system_and_can_be_switched(show, tab):
    tab.emulate_media(color_scheme="dark")
    page = show()
    assert style(page.locator("body"), "backgroundColor") == "rgb(23, 30, 43)"
    page.get_by_role("button", name="Light").click()
    assert style(page.locator("body"), "backgroundColor") == "rgb(255, 255, 255)"


def test_names_and_sql_stay_text(show):
    evil = "</script><img/src=x/onerror=alert(1)><!--{{data}}&amp;#__proto__"
    table = dataset(evil, evil, columns=[evil], tags={"tags": [{"key": evil, "value": evil}]})
    error = {"errors": [{"errorMessage": evil}]}
    graph = graph_of(event(evil, f"{evil}.{evil} <- a.x {evil}", writes=[table], sql=evil, extractionError=error))
    page = show(graph, title=evil)
    page.fill("#search", "onerror")
    page.locator("#results li", has_text="column").click()
    assert page.title() == page.inner_text("h2") == page.inner_text(".sql") == evil
    assert page.locator("img").count() == 0
    page.reload()
    assert page.inner_text("h2") == evil


def test_events_without_tables_say_so(show):
    page = show(graph_of(event("job")))
    for key in ("ArrowDown", "0", "Escape"):
        page.keyboard.press(key)
    assert page.inner_text("#notice") == "These events name no tables."


def test_a_large_graph_opens_on_a_neighbourhood(show, tmp_path):
    write_events(tmp_path / "events", tables=200, events=350)
    page = show(LineageGraph.load(tmp_path / "events"))
    assert (page.locator(".card").count(), page.inner_text("#totals")[:26]) == (12, "200 tables · 6,000 columns")
    clicked = page.locator(f"#{page.locator('.row').nth(22).get_attribute('id')}")
    before = clicked.bounding_box()
    clicked.click()
    assert clicked.bounding_box() == pytest.approx(before, abs=1)
    page.locator(".current .more").click()
    assert page.locator(".current .row").count() == 30
    page.get_by_role("button", name="Show more").click()
    assert page.locator(".card").count() == 24
