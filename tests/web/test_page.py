"""The saved page, in real browsers. In Chromium, every test also fails on a script error, a dialog or a request."""

import json
from itertools import pairwise, product
from urllib.parse import urlencode

import pytest

from airflow_ol_ext.cli.main import main
from airflow_ol_ext.graph import LineageGraph
from benchmarks.graph_events import write_events
from tests.graph import shop
from tests.graph.making import dataset, event, graph_of, save
from tests.graph.watched import inserts
from tests.web import firm
from tests.web.browsing import TAB, named, row, running_chromium, running_firefox, settled, text

pytestmark = pytest.mark.server

CREATES = {"step": 0, "does": "create", "clears": "rows"}
FIRM = graph_of(*firm.EVENTS)
# For each link, what the two tabs of the panel list under each heading, and what the canvas warns of.
READ_TRAILS = """async (links) => {
    const found = [];
    const texts = (node, selector) => [...node.querySelectorAll(selector)].map((each) => each.textContent);
    for (const link of links) for (const panel of ["upstream", "downstream"]) {
        app.state = readLink(`#${link}&panel=${panel}`);
        await app.show();
        const lists = [...document.querySelectorAll("#panel h4 + .list")].map((list) => [
            list.id.replace(/list (\\w+stream )?/, ""),
            texts(list, list.id.endsWith("spots") ? ".aside" : ".entry > span").sort(),
        ]);
        const complete = !byId("notice").textContent.includes(`Incomplete ${panel}`);
        found.push({ ...Object.fromEntries(lists.filter(([name]) => name !== "gaps")), complete });
    }
    return JSON.stringify(found);
}"""


@pytest.fixture(scope="module")
def tab():
    with running_chromium() as browser:
        yield browser.new_context(offline=True, viewport={"width": 1900, "height": 1000}).new_page()


@pytest.fixture
def show(tab, tmp_path):
    path, surprises = tmp_path / "lineage.html", []
    listeners = {
        "pageerror": lambda error: surprises.append(error),
        "console": lambda message: surprises.append(message.text),
        "dialog": lambda dialog: (surprises.append(dialog.message), dialog.dismiss()),
        "request": lambda request: request.url.startswith(path.as_uri()) or surprises.append(request.url),
    }

    def show(graph=FIRM, link="", html=None, **options):
        path.write_text(html, "utf-8") if html else graph.write_report(path, **options)
        tab.goto("about:blank")
        tab.goto(path.as_uri() + link)
        return settled(tab)

    for name, listener in listeners.items():
        tab.on(name, listener)
    yield show
    for name, listener in listeners.items():
        tab.remove_listener(name, listener)
    assert surprises == []


def style(locator, name):
    return locator.first.evaluate("(node, name) => getComputedStyle(node)[name]", name)


def as_the_commands_say(names):
    for name in names:
        for said in (FIRM.trace(name).to_dict(), FIRM.impact(name).to_dict()):
            lists = {
                kind.replace("_", "-"): {".".join(filter(None, [each["table"], each["column"]])) for each in said[kind]}
                for kind in ("direct", "indirect", "untyped", "table_level")
            }
            lists |= {key.replace("_", "-"): {each["job"] for each in said.get(key, ())} for key in JOB_LISTS}
            lists["spots"] = {spot["message"] for spot in said["blind_spots"]}
            yield {key: sorted(each - {""}) for key, each in lists.items() if each - {""}} | {
                "complete": said["complete"]
            }


JOB_LISTS = ("jobs", "will_fail", "may_fail")
SELECTIONS = {
    **{each["table"]: {"table": each["table"]} for each in FIRM.listing("tables").rows},
    **{"{table}.{column}".format(**each): each for each in FIRM.listing("columns").rows},
    **{
        f"job:{each['job']}": {"job": each["job"]}
        for each in FIRM.listing("jobs").rows
        if each["reads"] + each["writes"]
    },
}
LINKS = [urlencode(link) for link in SELECTIONS.values()]


def test_the_page_says_what_the_commands_say_of_every_table_column_and_job(show):
    expected = list(as_the_commands_say(SELECTIONS))
    assert json.loads(show().evaluate(READ_TRAILS, LINKS)) == expected
    assert {key for each in expected for key in each} >= {"spots", "untyped", "table-level", "may-fail"}
    assert expected[2 * list(SELECTIONS).index("out_b.x")]["direct"] == ["b.x", "work.x"]


def test_so_it_does_in_firefox(tmp_path):
    FIRM.write_report(tmp_path / "lineage.html", column="revenue.total")
    with running_firefox(tmp_path) as send:

        def run(script):
            return send("script.evaluate", expression=script, awaitPromise=True)["result"].get("value")

        send("browsingContext.setViewport", viewport=TAB)
        send("browsingContext.navigate", url=(tmp_path / "lineage.html").as_uri(), wait="complete")
        run("app.show()")
        g_left_enter = "g\ue012\ue006"
        keys = [{"type": kind, "value": key} for key in g_left_enter for kind in ("keyDown", "keyUp")]
        send("input.performActions", actions=[{"type": "key", "id": "keys", "actions": keys}])
        assert run("app.show().then(() => document.querySelector('.selected').title)") == "orders.price"
        assert run("byId('panel').getBoundingClientRect().bottom") == TAB["height"]
        assert json.loads(run(f"({READ_TRAILS})({json.dumps(LINKS)})")) == list(as_the_commands_say(SELECTIONS))


def test_a_click_lights_both_ways_and_fills_the_panel(show):
    page = show(graph_of(*shop.EVENTS))
    boxes = [page.locator(f'.card[aria-label="{name}"]').bounding_box() for name in ("orders", "revenue", "tiers")]
    assert all(left["x"] + left["width"] < right["x"] for left, right in pairwise(boxes))
    row(page, "revenue.total").click()
    assert named(page, ".card .lit.direct") == {"orders.price", "raw_orders.cents", "tiers.total"}
    assert named(page, ".card .lit.indirect") >= {"orders.status", "tiers.tier"}
    assert named(page, ".card .lit.table-level") == {"scores", "dashboard"}
    assert "orders.note" not in named(page, ".card .lit")
    assert style(page.locator(".wire.lit.direct"), "strokeDasharray") == "none"
    assert style(page.locator(".wire.lit.indirect"), "strokeDasharray") != "none"
    assert all(words in text(page, "#panel") for words in ("shop.revenue", shop.REVENUE_SQL, "1 will fail"))


def test_no_filter_hides_that_a_trail_is_incomplete_or_resets_the_panel(show):
    page = show(link="#table=revenue&column=total&panel=downstream")
    before = named(page, ".card .lit")
    page.get_by_role("button", name="filter", exact=True).click()
    assert before - named(page, ".card .lit") == {"orders.status", "raw_orders.state"}
    page.get_by_role("button", name="Table level", exact=True).click()
    for _ in ("as it is", "from its link"):
        assert not named(page, ".card .lit.table-level")
        assert "Incomplete downstream" in text(page, "#notice")
        assert "revenue, ml.score: a Python step" in text(page, "#downstream")
        page.reload()
    assert "1 task may use tables that are not shown" in text(show(link="#dag=payroll"), "#notice")


def test_a_task_has_its_own_tables_sql_and_runs(show):
    page = show(link="#table=sales&column=amount")
    assert "shop.prune" not in text(page, '[id="list writers"]')
    assert text(page, '[id="list others"]').split() == ["shop.prune", "delete"]
    page.click('[id="writer sales"]')
    assert text(page, "h2") == "regions"
    assert page.locator(".sql").all_text_contents() == ["FROM north", "FROM south"]
    assert page.locator("summary").all_inner_texts() == ["SQL of [0], of 2 instances", "SQL of [1], of 2 instances"]
    assert text(page, '[id="list Reads"]').split() == ["north", "south"]
    assert all(words in text(page, "#details") for words in ("ana", "by column", f"{firm.RUN} [1]"))
    assert "mark it with touches_no_data()" in text(show(column="payroll.export"), "#details")


def test_a_source_that_was_loaded_again_is_stale_on_the_graph(show):
    graph = graph_of(
        *shop.EVENTS, {**shop.EVENTS[0], **event("shop.load_orders", "orders.price <- a.x IDENTITY", at=20)}
    )
    page = show(graph, column="revenue.total")
    assert text(page, '[aria-label="orders"] time').startswith("stale")
    assert graph.freshness("revenue.total").stalest.reason in text(page, "#details")


def test_a_tagged_column_says_where_its_data_is(show):
    listed = text(show(column="customers.email"), '[id="list exposures"]').split()
    assert listed[:2] == ["revenue.email", "raw"]


@pytest.mark.parametrize(
    "names",
    [
        {"orders.price": "orders.price", '"ORDERS"."price"': "orders.price", "orders price": "orders.price"},
        {
            "postgres://db:5432/orders.price": "orders.price",
            "orders.*": "orders",
            "*_backup.price": "old.orders_backup.price",
        },
        {"job:revenue": "shop.revenue", "jobs/shop.notify": "shop.notify", "shop.check": "shop.check"},
    ],
)
def test_search_puts_first_what_the_commands_would_take(show, names):
    page = show()
    for typed, first in names.items():
        page.fill("#search", typed)
        page.locator("#result-0").get_by_text(first, exact=True).wait_for(timeout=10_000)


def test_search_shows_long_names_whole(show, tab):
    names = [f"warehouse.{'very_long_' * 14}{end}" for end in ("eu", "us")]
    page = show(graph_of(*(event(name, f"{name}.amount <- a.x IDENTITY") for name in names)))
    page.fill("#search", "long amount")
    page.wait_for_selector("#result-1")
    assert page.locator("#results [role=option] span").all_inner_texts() == [f"{name}.amount" for name in names]
    overflows = (
        "all => all.filter(each => each.scrollWidth > each.clientWidth || each.scrollHeight > each.clientHeight)"
    )
    assert page.locator("#results, #results *").evaluate_all(overflows) == []


def test_a_search_finds_whole_names_while_the_others_are_being_read(show):
    page = show()
    page.evaluate("""async () => {
        const index = await source.index();
        source.named = async () => ({ ...index, tables: index.tables.filter((each) => each.name === "orders") });
        source.index = () => new Promise((resolve) => (window.arrive = () => resolve(index), window.late && arrive()));
    }""")
    page.fill("#search", "orders.price")
    page.get_by_text("Only whole names are found").wait_for()
    assert page.locator("#results [role=option] span").all_inner_texts() == ["orders.price"]
    page.evaluate("window.late = true, arrive()")
    page.locator("#results").get_by_text("archived_orders.price").wait_for()


def test_by_keyboard_alone(show):
    page = show()

    def press(*keys):
        for key in keys:
            settled(page).keyboard.press(key)
        return settled(page).evaluate("document.activeElement.id")

    press("/")
    page.keyboard.type("tiers tot")
    press("Enter")
    page.wait_for_selector("#heading:focus")
    press("g", "ArrowLeft", "ArrowUp", "Enter")
    assert named(page, ".selected") == named(page, ":focus") == {"revenue.email"}
    assert press("p", "Tab", "Tab", "Tab", "Enter") == "tab upstream"
    assert press("Tab", "Tab", "Enter") == "heading"
    assert named(page, ".selected") == {"customers.email"}
    press("Escape")
    assert named(page, ".selected") == set()


def test_links_and_the_back_button(show):
    page = show(column="orders.price")
    page.get_by_role("button", name="Downstream").first.click()
    page.locator('[id="list downstream direct"] .entry').first.click()
    assert named(page, ".selected") == {"revenue.total"}
    page.go_back()
    row(page, "orders.price").and_(page.locator(".selected")).wait_for()
    page = show(column="orders.price")
    row(page, "revenue.total").click()
    settled(page).go_back()
    row(page, "orders.price").and_(page.locator(".selected")).wait_for()
    assert "not in these events" in text(show(link="#table=orders&column=%E0gone"), ".fault")


def test_the_lists_have_every_table_and_job(show):
    page = show(link="#view=jobs&sort=-Job")
    jobs = sorted((each["job"] for each in FIRM.listing("jobs").rows), reverse=True)
    assert page.locator("#rows td:first-child button").all_inner_texts() == jobs
    page.get_by_role("button", name="Tables").click()
    settled(page).fill("#narrow", "unused out_")
    page.reload()
    assert settled(page).locator("#rows td:first-child button").all_inner_texts() == ["out_a", "out_b"]
    page.get_by_role("button", name="out_b").click()
    assert named(page, ".selected") == {"out_b"}


def test_a_diff_is_drawn_in_colour(show, tmp_path, capsys):
    def load(*edges, columns):
        made = firm.ran("shop.load", *edges, at=1, writes=[inserts("orders", *columns)])
        made["outputs"][0]["facets"] |= dataset("orders", columns=columns)["facets"]
        made["outputs"][0]["outputFacets"]["olExtWrites"] = {
            "allColumns": True,
            "steps": [CREATES | {"columns": columns}],
        }
        return [
            made,
            firm.copy("shop.totals", "orders", "totals", "price", at=2),
            firm.copy("shop.mail", "orders", "mails", "email", at=2),
        ]

    old = load("orders.price <- raw.price IDENTITY", "orders.email <- raw.email IDENTITY", columns=["price", "email"])
    new = load("orders.price <- raw.price TRANSFORMATION", "orders.day <- raw.day IDENTITY", columns=["price", "day"])
    paths = [str(save(tmp_path / name, events)) for name, events in (("old", old), ("new", new))]
    assert main(["diff", *paths, "--format", "html"]) == 1
    page = show(html=capsys.readouterr().out)
    assert named(page, ".lit.removed:is(button)") == {"orders.email", "mails"}
    assert named(page, ".lit.changed:is(button)") == {"orders.price", "totals.price"}
    assert named(page, ".lit.added:is(button)") == {"orders.day"}
    assert len({style(page.locator(f".wire.{kind}"), "stroke") for kind in ("added", "changed", "removed")}) == 3
    assert "1 task will fail" in text(page, "#panel")
    page.locator("#panel .entry", has_text="shop.mail").click()
    assert text(page, "h2") == "mail"


def test_dragging_pans_and_selects_nothing(show):
    page = show(graph_of(*shop.EVENTS))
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
    page = show(graph, title=evil, column=evil + "." + evil)
    page.fill("#search", "onerror")
    page.locator("#results li", has_text="job").click()
    page.wait_for_selector(".facts")
    assert page.title() == text(page, "h2") == text(page, ".sql") == evil
    assert page.locator("img").count() == 0
    page.reload()
    assert text(page, "h2") == evil


def test_events_without_tables_say_so(show):
    page = show(graph_of(event("job")))
    for key in ("ArrowDown", "0", "Escape", "g"):
        page.keyboard.press(key)
    assert text(page, "#notice") == "These events name no tables."


def test_a_large_graph_opens_on_a_neighbourhood_and_says_which_trails_it_lacks(show, tmp_path):
    write_events(tmp_path / "events", tables=200, events=350)
    page = show(LineageGraph.load(tmp_path / "events"), column="core.orders_0", max_hops=60_000)
    assert page.locator(".card").count() == 24
    clicked = page.locator(".current .row").nth(2).get_attribute("title").split("\n")[0]
    before = row(page, clicked).bounding_box()
    row(page, clicked).click()
    assert row(settled(page), clicked).bounding_box() == pytest.approx(before, abs=1)
    assert "Incomplete" not in text(page, "#notice")
    page.locator(".current .more").click()
    assert settled(page).locator(".current .row").count() == 30
    page.get_by_role("button", name="Show more").click()
    assert settled(page).locator(".card").count() > 24
    page.goto(page.url.partition("#")[0] + "#table=dw.exports.orders_0&column=order_id")
    page.get_by_text("Incomplete upstream: not joined by time").wait_for()
    assert page.locator(".wire.lit").count() > 0


def test_a_trail_that_a_file_has_no_room_for_is_followed_along_its_edges_to_the_end(show, tmp_path):
    write_events(tmp_path / "events", tables=32, events=56)
    graph, names = LineageGraph.load(tmp_path / "events"), ("raw.orders_0", "core.orders_0", "exports.orders_0")
    page = show(graph, max_hops=-1)
    for table, column in product(names, ("order_id", "tax_amount")):
        page.evaluate("link => (app.state = readLink(link), app.show())", f"#table=dw.{table}&column={column}")
        found = page.evaluate(
            "app.answer.trails.map(each => distinct(each.hops.map(hop => nameOf(hop.table, hop.column) + hop.kind)))"
        )
        for places, ask in zip(found, (graph.trace, graph.impact), strict=True):
            hops = ask(f"{table}.{column}").hops
            assert set(places) == {f"{hop.column}{hop.flow.type.lower()}" for hop in hops if hop.column}
    exact = json.loads(show().evaluate(READ_TRAILS, LINKS))
    rough = json.loads(show(max_hops=-1).evaluate(READ_TRAILS, LINKS))
    assert not any(each["complete"] for each in rough)
    for one, other in zip(exact, rough, strict=True):
        assert set(one.get("direct", ())) <= set(other.get("direct", ()))
    assert rough[2 * list(SELECTIONS).index("out_b.x")]["direct"] == ["a.x", "b.x", "work.x"]
