"""What every view shares: Back, refreshing, the token, and a server that stops answering."""

from playwright.sync_api import expect


def test_back_returns_to_the_same_place_and_the_current_tab_refreshes(tab, memory):
    page, rows = tab.page, tab.page.locator("tbody tr")
    tag = 'cam:provenance "declared" ; cam:declaredBy "ryu"'
    memory.write("".join(f"<urn:item:{n}> a cam:WorkItem ; {tag} ." for n in range(210)))
    tab.open("sparql", query="SELECT ?item { ?item a cam:WorkItem }")
    tab.press("Show more")
    expect(rows).to_have_count(210)
    link = rows.nth(205).get_by_role("link")
    link.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    link.click()
    expect(page.locator("textarea")).to_have_count(0)
    assert page.evaluate("scrollY") == 0 < place
    page.go_back()
    expect(link).to_be_focused()
    assert (page.evaluate("scrollY"), rows.count()) == (place, 210)

    tab.follow("Facts")
    tab.shows("No facts yet")
    memory.facts.add("api.port", "8080", provenance="declared")
    tab.follow("Facts")
    tab.shows("api.port")


def test_the_editor_keeps_what_was_typed_and_never_answers_another_question(tab, memory):
    page, asked = tab.page, []
    page.on("request", lambda sent: sent.method == "POST" and asked.append(sent.url))
    editor, dataset = page.get_by_role("textbox", name="Query", exact=True), page.get_by_label("Dataset")
    before = f"tx:{memory.status()['tx']}"
    memory.decisions.decide("Redis for the queue", provenance="declared")
    decided = {"query": "ASK { ?d cam:chose ?choice }", "as_of": before}

    for params in (decided, {"name": "decided-on", "param.topic": "queue", "as_of": before}):
        tab.open("sparql", **params)
        tab.shows(f"Nothing was run. The memory as of {before} is the owner", "not the date on an ADR")
    tab.open("sparql", name="decided-upon")
    tab.shows("No such query")
    expect(editor).to_have_value("")
    assert asked == []

    editor.fill("ASK { # unfinished")
    tab.follow("Ask")
    page.get_by_label("Proposal").fill("Use Kafka")
    tab.follow("SPARQL")
    expect(editor).to_have_value("ASK { # unfinished")
    page.get_by_label("Stored query").select_option(next(q["name"] for q in memory.ask() if q["history"]))
    expect(dataset).to_have_value("history")
    page.get_by_label("Stored query").select_option("")
    expect(editor).to_have_value("ASK { # unfinished")
    expect(dataset).to_have_value("live")
    tab.follow("Ask")
    expect(page.get_by_label("Proposal")).to_have_value("Use Kafka")

    tab.become_owner()
    tab.open("sparql", **decided)
    expect(page.locator(".value")).to_have_text("No")


def test_a_revoked_token_and_a_frozen_server_are_said_plainly(tab, memory):
    page = tab.page
    tab.become_owner()
    tab.open("timeline")
    memory.tokens.revoke("mei")
    tab.follow("Facts")
    expect(page.locator("#notice")).to_contain_text("token was revoked")
    expect(page.locator("#who")).to_have_text("Give a token")
    tab.press("Try again")
    tab.shows("No facts yet")
    page.go_back()
    tab.shows("needs an owner")
    tab.expected("401")

    held = []
    page.clock.install()
    page.route("**/api/page/facts*", lambda route: held.append(route))
    with page.expect_request("**/api/page/facts*"):
        tab.follow("Facts")
    with page.expect_response("**/health"):
        page.clock.run_for(2_000)
    # That was only slow, so the page asks again.
    page.route("**/health", lambda route: held.append(route))
    with page.expect_request("**/health"):
        page.clock.run_for(2_000)
    page.clock.run_for(4_000)
    tab.shows("The server has stopped answering")
    page.unroute_all()
    tab.press("Try again")
    tab.shows("No facts yet")
