"""A real browser, against a real server."""

import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DECLARED = {"provenance": "declared"}

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--host-resolver-rules=MAP memory.localhost 127.0.0.1"]
        )


class Tab:
    """`errors` has what the console reported, and any request for another site."""

    def __init__(self, page, server):
        self.page, self.server, self.errors = page, server, []
        self.main = page.locator("main")
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith(server.url) or self.errors.append(sent.url))

    def open(self, view, **params):
        """Follow a deep link, and wait for all that it loads."""
        self.page.evaluate("document.querySelector('h1')?.remove()")
        self.page.goto(f"{self.server.url}/#/{view}?{urlencode(params)}")
        expect(self.page.locator("h1")).to_be_visible()
        expect(self.page.locator("[aria-busy]")).to_have_count(0)

    def give(self, token):
        self.page.get_by_label("Token").fill(token)
        self.page.keyboard.press("Enter")

    def become_owner(self):
        self.open("token")
        self.give(self.server.tokens["owner"])
        expect(self.page.locator("#who")).to_have_text("mei · owner")

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.click()

    def shows(self, *texts):
        for text in texts:
            expect(self.main).to_contain_text(text)

    def tab_to(self, locator):
        for _ in range(30):
            self.page.keyboard.press("Tab")
            if locator.evaluate("element => element === document.activeElement"):
                assert locator.evaluate("element => getComputedStyle(element).outlineStyle") == "solid"
                return
        pytest.fail(f"Tab does not reach {locator}")

    def expected(self, status):
        """The browser logs each refusal, so a test that causes one accounts for it."""
        assert self.errors and all(status in error for error in self.errors), self.errors
        self.errors.clear()


@pytest.fixture
def tab_on(browser):
    """Opens a tab on a server, in a browser context with these options."""
    opened = []

    def open_tab(server, **options):
        opened.append(Tab(browser.new_context(**options).new_page(), server))
        return opened[-1]

    yield open_tab
    for each in opened:
        each.page.context.close()
    assert [error for each in opened for error in each.errors] == []


@pytest.fixture
def tab(server, tab_on):
    return tab_on(server)


@pytest.fixture
def filled(memory, agent, project):
    old = memory.decisions.decide("Redis for the job queue", **DECLARED)
    why = "One less service to run"
    memory.decisions.decide("PostgreSQL for the job queue", why=why, supersedes=old["iri"], **DECLARED)
    memory.facts.add("api.port", "8080", **DECLARED)
    (project / "api.toml").write_text("port = 8080")
    memory.facts.ground("api.port", source="api.toml", predicate="contains")
    (project / "api.toml").write_text("port = 9090")
    memory.facts.verify("api.port")
    agent.facts.add("api.port", "7070", provenance="inferred")
    agent.decisions.decide("Workers poll every second", provenance="inferred")
