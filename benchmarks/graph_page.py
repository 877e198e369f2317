"""How long the page of a large graph takes to open and to answer, as a saved file and from a store in SQLite.

python -m benchmarks.graph_page [--tables 10000]
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from airflow_ol_ext.graph import LineageGraph
from airflow_ol_ext.store import Store
from benchmarks.graph_events import _events, table_names
from devstack.servers import process
from tests.web.browsing import TAB, running_chromium, settled

PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def measure(browser, url, column, server_seconds):
    """CPU time of the page's main thread and of the server, which other work on the machine hardly changes."""
    page = browser.new_page(viewport=TAB)
    page.set_default_timeout(300_000)
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def clocks():
        metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
        return metrics["TaskDuration"], server_seconds()

    def timed(action):
        before = clocks()
        action()
        settled(page).evaluate(PAINTED)
        return [after - earlier for earlier, after in zip(before, clocks(), strict=True)]

    def search(text):
        page.fill("#search", text)
        page.locator("#result-0", has_text=text).wait_for()

    def search_everything():
        page.get_by_text("Only whole names").wait_for(state="detached")

    times = {"Opening": timed(lambda: page.goto(url)), "The first search": timed(lambda: search(column))}
    times["Until it finds parts of names too"] = timed(search_everything)
    page.keyboard.press("Enter")
    page.wait_for_selector(".selected")
    clicks = [timed(page.locator(".current .row").nth(row).click) for row in range(1, 6)]
    return times | {"A click, median": [statistics.median(each) for each in zip(*clicks, strict=True)]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=10_000)
    tables = parser.parse_args().tables
    layers, port = table_names(tables), process.free_port()
    runs = zip(range(2 * sum(map(len, layers[1:]))), _events(tables), strict=False)
    events, column = [event for number, event in runs if number % 2], f"{layers[4][0]}.order_id"
    with tempfile.TemporaryDirectory() as name, running_chromium() as browser:
        folder, graph = Path(name), LineageGraph.from_events(events)
        began = time.process_time()
        graph.write_report(folder / "page.html", column=layers[4][0])
        print(f"The file: {(folder / 'page.html').stat().st_size / 1e6:.0f} MB, {time.process_time() - began:.0f} s")
        saved = measure(browser, (folder / "page.html").as_uri(), column, lambda: 0)
        Store(folder / "store.db").add(events)
        command = [sys.executable, "-m", "airflow_ol_ext.cli", "serve", "--store", "store.db", "--port", str(port)]
        with process.serving(command, folder, lambda: process.accepts(port)):
            (server,) = (each for each in psutil.Process().children() if "serve" in each.cmdline())
            served = measure(browser, f"http://{process.HOST}:{port}/", column, lambda: sum(server.cpu_times()[:2]))
    print("| | Saved | Served: the page | Served: the server |\n|---|---|---|---|")
    for step in saved:
        print(f"| {step} | " + " | ".join(f"{each:.2f} s" for each in (saved[step][0], *served[step])) + " |")


if __name__ == "__main__":
    main()
