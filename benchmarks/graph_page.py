"""How long the page of a large graph takes to open, and to paint after a click.

python -m benchmarks.graph_page [--tables 2000]
"""

from __future__ import annotations

import argparse
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from airflow_ol_ext.graph import LineageGraph
from benchmarks.graph_events import table_names, write_events
from tests.web.browsing import running_chromium

PAINTED = "await new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
OPENED = f"async () => {{ {PAINTED}; return performance.now(); }}"
CLICK = f"""async (row) => {{
    const start = performance.now();
    document.querySelectorAll(".current .row")[row].click();
    {PAINTED};
    return [performance.now() - start, app.lighting.walks.reduce((sum, walk) => sum + walk.columns.length, 0)];
}}"""


def cpu_clock(page: Any) -> Callable[[], float]:
    """Milliseconds that the page's main thread has run, which other work on the machine hardly changes."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def read() -> float:
        metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
        return 1000 * float(metrics["TaskDuration"])

    return read


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=2_000)
    tables = parser.parse_args().tables
    with tempfile.TemporaryDirectory() as folder, running_chromium() as browser:
        events, path = Path(folder) / "events.jsonl", Path(folder) / "lineage.html"
        write_events(events, tables=tables, events=2 * tables)
        LineageGraph.load(events).write_report(path)
        page = browser.new_page(viewport={"width": 1600, "height": 900})
        cpu = cpu_clock(page)
        page.goto(path.as_uri())
        opened = page.evaluate(OPENED)
        print(f"{page.inner_text('#totals')}; {path.stat().st_size / 1e6:.1f} MB")
        print(f"opens in {opened:.0f} ms ({cpu():.0f} ms of CPU)")
        clicks = []
        for layer in table_names(tables):
            page.fill("#search", layer[0])
            page.keyboard.press("Enter")
            for row in range(5):
                page.evaluate(OPENED)
                before = cpu()
                clicks.append((*page.evaluate(CLICK, row), cpu() - before))
    times, lit, cpu_times = zip(*clicks, strict=True)
    print(f"{len(clicks)} clicks, which light up to {max(lit):,} columns")
    for name, each in (("until painted", times), ("CPU", cpu_times)):
        print(f"{name}: median {statistics.median(each):.0f} ms, slowest {max(each):.0f} ms")


if __name__ == "__main__":
    main()
