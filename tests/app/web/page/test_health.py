from playwright.sync_api import expect


def test_the_page_opens_on_the_health_and_each_finding_leads_to_its_line(repository, tab):
    page, held = tab.page, []
    figures = page.locator(".tally strong")
    page.set_viewport_size({"width": 340, "height": 700})
    page.route("**/api/page/dropped", lambda route: held.append(route))
    page.goto(tab.server.url)
    expect(figures).to_have_text(["1", "1", "1", "2", "2", "…"])
    held[0].continue_()
    page.unroute_all()
    for title, text in {
        "Violations": "src/app.py:22print('<b>ready</b>')",
        "Broken references": "AGENTS.md:44- Always run `scripts/release.sh` to <b>ship</b>.",
        "Awaiting a ruling": "Workers poll every second",
        "Checks": "Forbids eval in **/*.py",
        "Followed": "1 ADR and 2 rules",
        "Dropped": "arrow was removed",
    }.items():
        expect(page.get_by_role("region", name=title)).to_contain_text(text)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    for link, title in {"AGENTS.md:4": "Always run", "Log with structlog": "Log with structlog"}.items():
        tab.follow(link)
        expect(page.locator("h1")).to_contain_text(title)
        page.go_back()
    tab.follow("src/app.py:2")
    tab.shows("Checks 2", "Decisions 1", "Rules 1", "Start-up order matters", "Rules for every file 1")
    page.get_by_label("Path").fill("notes/new.txt")
    tab.press("Show")
    tab.shows("is not among the project")
    expect(tab.main.locator("h2")).to_have_text(["Rules for every file 2"])

    page.goto(f"{tab.server.url}/#/?q=logging")
    expect(page.get_by_label("Proposal")).to_have_value("logging")
