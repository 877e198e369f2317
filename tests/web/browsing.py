"""Headless browsers. Neither can resolve a name, so neither calls out."""

import json
import os
from contextlib import contextmanager

from devstack.servers import process
from tests.support.needs import need_module, need_program

TAB = {"width": 1032, "height": 558}
CHROMIUM_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"),
    *("--no-proxy-server", f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {process.HOST}"),
]
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.startup.page": 0,
}


@contextmanager
def running_chromium():
    program = os.environ.get("OL_EXT_CHROMIUM") or need_program("chromium")
    with need_module("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def running_firefox(profile):
    """Yields a function that sends a command of WebDriver BiDi to its one tab. Playwright cannot drive it."""
    port, client = process.free_port(), need_module("websockets.sync.client")
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in FIREFOX_PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [need_program("firefox-esr"), "--headless", "--profile", profile, "--remote-debugging-port", str(port)]
    with (
        process.serving(command, profile, lambda: process.accepts(port), env=os.environ | {"HOME": str(profile)}),
        client.connect(f"ws://{process.HOST}:{port}/session", proxy=None, max_size=None) as socket,
    ):

        def send(method, **params):
            socket.send(json.dumps({"id": 1, "method": method, "params": params}))
            answer = json.loads(socket.recv(timeout=120))
            assert answer["type"] == "success", answer
            return answer["result"]

        send("session.new", capabilities={})
        tab = send("browsingContext.create", type="tab")["context"]  # In the first, the address bar has the focus.
        yield lambda method, **params: send(method, context=tab, target={"context": tab}, **params)


def settled(page):
    page.wait_for_selector("body:not([aria-busy]):has(#views button)", state="attached")
    return page


def row(page, name):
    return page.locator(f'.card button[title="{name}"], .card button[title^="{name}\\a "]')


def named(page, selector):
    script = "all => all.map(each => each.title.split('\\n')[0])"
    return set(settled(page).locator(selector).evaluate_all(script))


def text(page, selector):
    return settled(page).inner_text(selector)
