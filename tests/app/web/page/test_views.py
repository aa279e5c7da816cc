import re

from playwright.sync_api import expect

MARKUP = """<img src=x onerror="window.ran=1"><script>window.ran=1</script></textarea><blink>&amp;"""
DECLARED = {"provenance": "declared"}


def test_a_walk_through_every_view(filled, tab):
    page = tab.page
    tab.open("ask")
    page.get_by_label("Proposal").fill("Use Redis for the job queue")
    tab.press("Ask")
    tab.shows("Decided before", "PostgreSQL for the job queue", "superseded")
    page.reload()
    tab.shows("Decided before")

    tab.follow("Decisions")
    tab.shows("One less service to run", "In force 1", "Leads 1")
    page.get_by_label("No longer in force").check()
    tab.shows("Superseded by PostgreSQL for the job queue")
    tab.follow("Redis for the job queue")
    tab.shows("No longer in force", "decide by ryu")
    expect(page.get_by_role("list", name="Chain")).to_contain_text("supersedes “Redis")
    expect(page.locator(".chain .strand")).to_have_count(1)
    page.go_back()
    expect(page.get_by_label("No longer in force")).to_be_checked()

    tab.follow("Facts")
    tab.shows("not usable")
    tab.follow("api.port")
    tab.shows("Do not rely on it", "port = 9090")
    expect(page.locator(".plot .mark")).to_have_text([re.compile("^confirmed"), re.compile("^refuted")])

    tab.become_owner()
    tab.follow("Review")
    tab.shows("Stands nowapi.port: 8080", "Proposed insteadapi.port: 7070", "Workers poll every second")
    tab.follow("Timeline")
    tab.shows("the belief in api.port (refuted)", "a challenge: api.port")
    tab.follow("scout")
    expect(page.locator(".cord > li")).to_have_count(2)


def test_stored_edited_and_own_queries(filled, tab):
    page, cells = tab.page, tab.page.locator("td:first-child")
    tab.open("sparql")
    page.get_by_label("Stored query").select_option("decided-on")
    page.get_by_label("$topic").fill("queue")
    page.keyboard.press("Control+Enter")
    expect(cells).to_have_text(["PostgreSQL for the job queue"])

    editor = page.get_by_role("textbox", name="Query", exact=True)
    editor.fill("SELECT (UCASE($topic) AS ?loud) {}")
    tab.press("Run")
    expect(cells).to_have_text(["QUEUE"])
    page.reload()
    expect(cells).to_have_text(["QUEUE"])

    tab.open("sparql", query="CONSTRUCT WHERE { ?fact cam:key ?key }")
    tab.shows('cam:key "api.port"')
    tab.open("sparql", query="SELECT nonsense")
    expect(page.get_by_role("alert")).to_be_visible()
    tab.expected("400")

    tab.open("sparql", query="ASK { ?tx a prov:Activity }", dataset="history")
    tab.shows("camayoc token add NAME --role owner")
    tab.become_owner()
    tab.open("sparql", query="ASK { ?tx a prov:Activity }", dataset="history")
    expect(page.locator(".value")).to_have_text("Yes")


def test_rejecting_and_promoting_by_keyboard_alone(filled, tab, memory):
    page, keyboard = tab.page, tab.page.keyboard
    tab.open("ask")
    tab.tab_to(page.get_by_role("link", name="Review"))
    keyboard.press("Enter")
    tab.shows("camayoc token add NAME --role owner")
    tab.tab_to(page.get_by_label("Token"))
    keyboard.insert_text(f" {tab.server.tokens['owner']} ")
    keyboard.press("Enter")
    tab.shows("Workers poll")

    for button, reason in (("Reject", "It is 9090"), ("Promote", "Read in worker.py")):
        tab.tab_to(page.get_by_label("Reason").first)
        keyboard.insert_text(reason)
        keyboard.press("Enter")  # It must rule on nothing.
        tab.tab_to(page.get_by_role("button", name=button).first)
        keyboard.press("Enter")
        tab.shows(reason)

    assert memory.review() == []
    ruled = [(entry["operation"], entry["actor"], entry["reason"]) for entry in memory.log(limit=2)]
    assert ruled == [("promote", "mei", "Read in worker.py"), ("reject", "mei", "It is 9090")]
    assert page.evaluate("[sessionStorage.length, localStorage.length, document.cookie]") == [1, 0, ""]


def test_a_lead_that_changed_since_it_was_shown_is_not_promoted(tab, memory, agent):
    agent.facts.add("cache.ttl", "300", provenance="inferred")
    tab.become_owner()
    tab.open("review")
    agent.facts.add("cache.ttl", "0", provenance="inferred")
    tab.page.get_by_label("Reason").fill("300 is right")
    tab.press("Promote")
    expect(tab.page.get_by_role("alert")).to_contain_text("has changed since you saw it")
    assert memory.facts.recall("cache.ttl")["provenance"] == "inferred"
    tab.expected("404")


def test_markup_stays_text_in_every_view_and_fits_a_phone(tab, memory, agent, project):
    said = {"why": MARKUP, "over": MARKUP, "about": MARKUP, "by": MARKUP, **DECLARED}
    old = memory.decisions.decide(f"old {MARKUP}", **said)
    new = memory.decisions.decide(f"new {MARKUP}", supersedes=old["iri"], **said)
    fact = memory.facts.add(f"{MARKUP}.key", MARKUP, ground=MARKUP, **DECLARED)
    (project / "page.html").write_text(MARKUP)
    memory.facts.ground(fact["iri"], source="page.html", predicate="equals")
    memory.facts.doubt(fact["iri"], reason=MARKUP)
    agent.facts.add(f"{MARKUP}.key", f"other {MARKUP}", provenance="inferred")
    agent.decisions.decide(f"lead {MARKUP}", provenance="inferred")
    memory.write(f"""<javascript:window.ran=1> a cam:WorkItem ; cam:about <{new["iri"]}> ;
        cam:provenance "declared" ; cam:declaredBy "ryu" .""")
    tab.page.set_viewport_size({"width": 360, "height": 700})
    tab.become_owner()

    for view, params in [
        ("ask", {"q": MARKUP}),
        ("decisions", {"group": "all", "text": MARKUP}),
        ("facts", {}),
        ("fact", {"ref": fact["iri"]}),
        ("record", {"ref": new["iri"]}),
        ("review", {}),
        ("timeline", {}),
        ("sparql", {"query": f"SELECT ?s ?o {{ ?s ?p ?o FILTER(isLiteral(?o)) }} # {MARKUP}"}),
    ]:
        tab.open(view, **params)
        tab.shows(MARKUP)
        assert tab.main.locator("img, script, blink, [onerror], a:not([href^='#/'])").count() == 0, view
        assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), view
    assert tab.page.evaluate("window.ran") is None


def test_ended_forgotten_and_purged_records_say_so(tab, memory):
    first = memory.facts.add("api.port", "8080", **DECLARED)
    memory.facts.add("api.port", "9090", **DECLARED)
    tab.become_owner()
    tab.open("record", ref=first["id"])
    tab.shows("This version ended", "8080")
    memory.forget("api.port", reason="The service is gone")
    tab.follow("See the latest")
    tab.shows("A forgotten record", "The service is gone")
    memory.purge("api.port")
    tab.open("record", ref=first["id"])
    tab.shows("This record was erased")
    tab.open("timeline")
    tab.shows(f"{len(memory.log(limit=1)[0]['purged'])} erased")
    expect(tab.main).not_to_contain_text("api.port")


def test_long_lists_come_in_pages(tab, memory):
    for number in range(55):
        memory.decisions.decide(f"Choice {number}", **DECLARED)
    tab.become_owner()
    tab.open("decisions", page=2)
    tab.follow("Older →")
    expect(tab.main.locator("h3")).to_have_text([f"Choice {number}" for number in range(14, -1, -1)])
    tab.open("timeline")
    tab.follow("Older →")
    expect(tab.main.get_by_text("Choice")).to_have_text([f"Choice {number}" for number in range(4, -1, -1)])


def test_empty_missing_and_unreachable_are_told_apart(tab):
    tab.open("health")
    tab.shows("Nothing was checked", "No file is followed", "camayoc decide", "not in a git repository")
    for view, says in {"ask": "No decisions yet", "facts": "No facts yet", "toString": "No such"}.items():
        tab.open(view)
        tab.shows(says)
    tab.open("record", ref="urn:example:absent")
    tab.shows("No subject, fact or record")
    tab.expected("404")

    tab.page.context.set_offline(True)
    tab.follow("Decisions")
    tab.shows("The server did not answer")
    tab.expected("ERR_INTERNET_DISCONNECTED")
    tab.page.context.set_offline(False)
    tab.press("Try again")
    tab.shows("No decisions yet")


def test_a_server_that_needs_a_token_asks_for_one_and_notices_revoking(serve, tab_on, memory):
    tab = tab_on(serve("anonymous = false"))
    tab.open("facts")
    tab.give("wrong")
    expect(tab.page.get_by_role("alert")).to_be_visible()
    assert tab.page.evaluate("sessionStorage.length") == 0
    tab.give(tab.server.tokens["reader"])
    tab.shows("No facts yet")
    memory.tokens.revoke("auditor")
    tab.page.reload()
    tab.shows("This memory needs a token")
    tab.expected("401")


def test_a_followed_rule_shows_its_place_and_no_transaction(memory, project, tab):
    (project / "AGENTS.md").write_text("# Rules\n\n- Always sign release tags.\n")
    with (memory.path / "camayoc.toml").open("a") as settings:
        settings.write('\n[follow]\nrules = ["AGENTS.md"]\n')
    tab.open("decisions")
    tab.shows("AGENTS.md:3")
    tab.follow("Always sign release tags.")
    tab.shows("AGENTS.md:3", "Read from the file")
    expect(tab.main).not_to_contain_text("tx:0")
