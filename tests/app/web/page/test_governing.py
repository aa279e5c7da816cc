"""Review and the timeline."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from camayoc import Memory, generate_keypair

DECLARED = {"provenance": "declared"}
BY_ANA = {**DECLARED, "by": "ana"}


def test_a_challenge_is_shown_as_a_difference_and_then_in_its_timeline(server, tab_on, memory, agent):
    other = memory.decisions.decide("Sign every release", **DECLARED)
    kept = {"why": "One less server", "over": "Redis", "consent": "private"}
    record = memory.decisions.decide("PostgreSQL for jobs", **kept, **DECLARED)
    agent.write(
        f"""<{record["iri"]}> a cam:Decision ; cam:chose "PostgreSQL for jobs" ; cam:status "accepted" ;
            cam:rationale "Backups are optional" ; cam:over "Kafka" ; cam:supersedes <{other["iri"]}> ;
            cam:provenance "declared" ; cam:declaredBy "ana" .""",
        consent="public",
    )
    [challenge] = memory.review()
    # At any hour, one of these zones is on another day than UTC.
    zone = "Pacific/Kiritimati" if datetime.now(ZoneInfo("UTC")).hour >= 10 else "Pacific/Pago_Pago"
    tab = tab_on(server, timezone_id=zone)
    page, entries = tab.page, tab.page.locator(".cord > li")
    tab.become_owner()
    tab.open("review")
    tab.shows("by scout (agent)", "Promoting makes it public")
    expect(page.locator("del")).to_have_text(
        ["from One less server", "from Redis", "from private", "from ryu"]
    )
    expect(page.locator("ins")).to_have_text(
        ["to Backups are optional", "to Kafka", "adds Sign every release", "to public", "to mei"]
    )
    page.get_by_label("Your reason").fill("Agreed on Monday")
    tab.press("Promote")
    tab.shows("Promoted.")
    for ref in (challenge["id"], challenge["iri"]):
        tab.open("record", ref=ref)
        tab.shows("was promoted")
        expect(tab.main).not_to_contain_text("forgotten")

    tab.open("timeline")
    page.get_by_label("Record").fill(other["iri"])
    tab.press("Filter")
    expect(entries).to_have_count(3)
    tab.shows("PostgreSQL for jobs, which supersedes it", "promoteda challenge", "Agreed on Monday")
    page.get_by_label("Actor").fill("scout")
    today = datetime.fromisoformat(memory.log(actor="scout")[0]["time"]).astimezone(ZoneInfo(zone)).date()
    for since, until, rows in ((0, 0, 1), (1, 1, 0), (-1, 0, 1), (-1, -1, 0)):
        page.get_by_label("Since").fill(str(today + timedelta(since)))
        page.get_by_label("Until").fill(str(today + timedelta(until)))
        tab.press("Filter")
        tab.shows("Backups are optional" if rows else "No transaction matches")
        expect(entries).to_have_count(rows)

    quoting = agent.decisions.decide("PostgreSQL for jobs", why="Again", **BY_ANA)
    memory.forget(record["iri"])
    reader = tab_on(server)
    reader.open("record", ref=quoting["id"])
    reader.shows("was forgotten")
    expect(reader.main).not_to_contain_text("PostgreSQL")
    reader.expected("404")


def test_many_leads_are_filtered_and_ruled_on_together_and_keep_their_reasons(tab, memory, agent):
    lead = '<urn:x:{0}> a cam:Decision ; cam:chose "{1} {0}" ; cam:provenance "inferred" .'
    memory.write("\n".join(lead.format(n, "Cache" if n % 50 == 0 else "Queue") for n in range(150)))
    agent.facts.add("db.ttl", "300", provenance="inferred")
    page, rows = tab.page, tab.page.locator(".queue > li")

    def narrow(count, words="", writer=""):
        page.get_by_label("Words", exact=True).fill(words)
        page.get_by_label("Writer").fill(writer)
        tab.press("Filter")
        expect(rows).to_have_count(count)

    tab.become_owner()
    tab.open("review")
    for index, reason in enumerate(["Measured", "Wrong", "Its own reason"]):
        rows.nth(index).get_by_label("Your reason").fill(reason)
    rows.nth(1).get_by_role("button", name="Reject").click()
    tab.shows("Rejected.")
    narrow(3, "cache")
    expect(rows.first.get_by_label("Your reason")).to_have_value("Measured")

    narrow(1, writer="scout")
    agent.facts.add("db.ttl", "0", provenance="inferred")
    page.get_by_label("Your reason").fill("Seen in the settings")
    tab.press("Promote")
    tab.shows("has changed since you saw it", "Review it again")
    tab.expected("404")
    tab.press("Show what waits now")
    expect(rows.locator("h2")).to_have_text("db.ttl: 0")
    expect(page.get_by_label("Your reason")).to_have_value("Seen in the settings")

    narrow(50, "queue")
    tab.press("Show more")
    page.get_by_label("Select all 146").check()
    bar = page.locator(".bulk")
    bar.get_by_text("Reject selected").click()
    expect(bar).to_contain_text("Give a reason")
    bar.locator("input").fill("Noise")
    bar.get_by_text("Reject selected").click()
    expect(page.locator(".done")).to_have_count(146)
    expect(bar).to_be_hidden()
    ruled = [(entry["reason"], len(entry["added"])) for entry in memory.log(limit=2)]
    assert ruled == [("Noise", 145), ("Its own reason", 1)]
    assert [each["text"] for each in memory.review()] == ["Cache 0", "Cache 50", "Cache 100", "db.ttl: 0"]


def test_a_dispute_says_who_said_what(tab, memory, tmp_path):
    with Memory(tmp_path / "bob" / ".camayoc", create=True, key=generate_keypair()[0]) as bob:
        team = {"ryu": memory, "bob": bob}
        listed = "".join(f'{each.key()["line"]}\nname = "{name}"\n' for name, each in team.items())
        (tmp_path / "shared").mkdir()
        for name, each in team.items():
            (each.path / "shared").symlink_to(tmp_path / "shared")
            (each.path / "camayoc.toml").write_text(listed)
            each.facts.add("db.owner", name, **DECLARED)
        for each in (bob, memory):
            each.packs.sync()
    tab.become_owner()
    tab.open("review")
    tab.shows("disputed", "bob said: db.owner: bob", "ryu said: db.owner: ryu (what this store answers now)")
