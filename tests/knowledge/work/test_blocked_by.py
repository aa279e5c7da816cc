import pytest

from camayoc import NotFoundError, RefusedError
from camayoc._base import limits

MARCH_2 = 1772409600
WAITS = "x:item a cam:WorkItem ; cam:blockedOn x:target"


def judge(work, blocker, now=MARCH_2):
    """The state of a Blocker that an item waits on, why, and when to check again."""
    work.write(WAITS, f'x:target a cam:Blocker ; cam:blockerEvidence "stated" ; {blocker}')
    response = work.memory.work.changes("blocked-by", {"now": now, "items": ["urn:x:item"]})
    [target] = response["records"][0]["blockers"]
    return target["state"], target["why"], response["next_checks"]["urn:x:item"]


def test_the_three_verdicts(work):
    waits = {"a": ["open", "closed", "absent"], "b": ["closed", "gone"], "c": ["closed", "absent"], "d": []}
    targets = [
        work.issue("open"),
        work.issue("closed", "closed", on=["open"]),
        work.issue("gone", "tombstone"),
    ]
    work.load(*targets, *(work.issue(name, on=on, assignee="ana") for name, on in waits.items()))
    records = work.memory.work.blocked_by()
    assert work.blocked() == {"a": "BLOCKED", "b": "UNBLOCKED", "c": "UNKNOWN"}
    assert [("event_id" in r, r["assignee"]) for r in records] == [
        (False, "ana"),
        (True, "ana"),
        (False, "ana"),
    ]
    assert (
        work.memory.work.blocked_by("b") == work.memory.work.blocked_by("urn:camayoc:work:b") == [records[1]]
    )
    with pytest.raises(NotFoundError):
        work.memory.work.blocked_by("typo")


@pytest.mark.parametrize("second_closing", ["2026-03-05T00:00:00Z", "2026-03-02T00:00:00Z", None])
def test_an_event_repeats_until_the_target_is_closed_anew(work, second_closing):
    def event(*rows):
        work.load(*rows)
        return work.memory.work.blocked_by("a")[0].get("event_id")

    first = event(work.issue("a", on=["b"]), work.issue("b", "closed", 2))
    assert event(work.issue("b", "closed", 3, closed_at="2026-03-02T00:00:00Z"), work.issue("b")) == first
    assert event(work.issue("b", "open", 4, closed_at="2026-03-02T00:00:00Z")) is None
    assert event(work.issue("b", "closed", 5, closed_at=second_closing)) not in (first, None)


def test_closed_at_does_not_outlive_a_reopening(work):
    work.write(WAITS, "x:target a cam:WorkItem")
    assert work.blocked() == {"urn:x:item": "UNKNOWN"}
    work.write('x:target a cam:WorkItem ; cam:closedAt "2026-03-02T00:00:00Z"')
    work.observe("before", "target", "2026-03-02T08:00:00+09:00", "open")
    assert work.blocked() == {"urn:x:item": "UNBLOCKED"}
    work.observe("after", "target", "2026-03-01T23:00:00-02:00", "open")
    work.observe("comment", "target", "2026-03-09T00:00:00Z")
    assert work.blocked() == {"urn:x:item": "BLOCKED"}


def test_a_nanosecond_orders_observations(work):
    at = "2026-03-02T00:00:00.12345678{}Z".format
    work.load(
        work.issue("a", on=["b"]),
        work.issue("b", updated_at=at(1)),
        work.issue("b", "closed", updated_at=at(2)),
    )
    assert work.blocked() == {"a": "UNBLOCKED"}


@pytest.mark.parametrize(("stated", "silent"), [("a", "z"), ("z", "a")])
def test_a_tie_goes_to_the_observation_with_a_status(work, stated, silent):
    work.write(WAITS, "x:target a cam:WorkItem")
    work.observe(stated, "target", "2026-03-02T01:00:00+01:00", "closed")
    work.observe(silent, "target", "2026-03-02T00:00:00Z")
    assert work.blocked() == {"urn:x:item": "UNBLOCKED"}


def test_an_observation_with_no_readable_time_makes_the_target_unknown(work):
    work.write(WAITS, "x:target a cam:WorkItem")
    work.observe("closing", "target", "2026-03-02T00:00:00Z", "closed")
    work.observe("undated", "target", "last week", "open")
    assert work.blocked() == {"urn:x:item": "UNKNOWN"}


def test_a_lead_neither_blocks_nor_resolves(work):
    work.write(WAITS)
    work.write('x:lead a cam:WorkItem ; cam:identifier "lead" ; cam:blockedOn x:item', tag="inferred")
    for target in (
        'cam:WorkItem ; cam:closedAt "2026-03-01"',
        'cam:Blocker ; cam:blockerEvidence "stated" ; cam:resolvesOn "2999-01-01"^^xsd:date',
    ):
        work.write(f"x:target a {target}", tag="inferred")
        assert work.blocked() == {"urn:x:item": "UNKNOWN"}
    assert work.memory.work.blocked_by("lead") == []


def test_a_users_own_class_is_found_by_its_identifier(work, project):
    (project / "team.ttl").write_text("<urn:x:Bug> a rdfs:Class ; rdfs:subClassOf cam:WorkItem .")
    work.memory.shapes.add("team.ttl")
    work.write('x:item a x:Bug ; cam:identifier "BUG 7" ; cam:assignedTo "bo" ; cam:blockedOn x:target')
    work.write("x:target a x:Bug ; cam:observes x:reading")
    work.observe("reading", "elsewhere", "2026-03-02", "open")
    [record] = work.memory.work.blocked_by("BUG 7")
    assert (record["verdict"], record["assignee"]) == ("BLOCKED", "bo")
    assert work.memory.work.blocked_by() == [record]
    work.memory.purge("urn:x:item")
    assert work.memory.audit()["ok"]


@pytest.mark.parametrize("kind", ['cam:blockerKind "date" ; ', ""])
def test_a_date_lapses_at_midnight_utc(work, kind):
    blocker = kind + 'cam:resolvesOn "2026-03-02"^^xsd:date'
    assert judge(work, blocker, MARCH_2 - 1)[::2] == ("unresolved", MARCH_2)
    assert judge(work, blocker, MARCH_2)[::2] == ("resolved", None)


def test_a_query_resolves_only_if_it_is_a_true_ask_of_trusted_records(work):
    work.write('x:rumour a cam:Note ; cam:content "approved"', tag="inferred")
    for query, state in {
        "ASK { <urn:x:item> a ?graph FILTER(STR(?graph) != 'from') }": "resolved",
        "ASK { ?s cam:content 'approved' }": "unresolved",
        "ASK { GRAPH ?g { ?s cam:content 'approved' } }": "unknown",
        "ASK from plane:inferred { ?s cam:content 'approved' }": "unknown",
        "ASK { \\\\u0047RAPH ?g { ?s cam:content 'approved' } }": "unknown",
        "SELECT * { ?s ?p ?o }": "unknown",
        "ASK {": "unknown",
    }.items():
        blocker = f'cam:blockerKind "human-action" ; cam:resolutionQuery "{query}"'
        assert judge(work, blocker)[::2] == (state, MARCH_2 + 900), query
    assert judge(work, 'cam:resolutionQuery "ASK {}"')[0] == "resolved"
    assert judge(work, 'rdfs:label "Nothing to go by"')[::2] == ("unknown", None)


def test_a_query_runs_under_the_limit_on_time(work, monkeypatch):
    monkeypatch.setattr(limits, "QUERY_SECONDS", 0.3)
    join = " ".join(f"?s{n} ?p{n} ?o{n} ." for n in range(12))
    query = f"ASK {{ {{ SELECT (COUNT(*) AS ?n) {{ {join} }} }} }}"
    assert judge(work, f'cam:resolutionQuery "{query}"')[0] == "unknown"


MERGED = 'cam:blockerKind "pr-merged" ; cam:prRef "acme/shop#7"'
GREEN = 'cam:blockerKind "ci-green" ; cam:repoRef "acme/shop@release/2"'
INSTALLED = 'cam:blockerKind "release-installed" ; cam:tool "s3sync" ; cam:minVersion "1.10"'


@pytest.mark.parametrize(
    ("blocker", "script", "state"),
    [
        (MERGED, """echo '{"state": "MERGED"}'""", "resolved"),
        (MERGED, """echo '{"state": "CLOSED"}'""", "unresolved"),
        (MERGED, """echo '{"state": "MERGED"}'; exit 1""", "unknown"),
        (MERGED, "echo merged", "unknown"),
        (GREEN, """echo '[{"conclusion": "success", "databaseId": 1}]'""", "resolved"),
        (GREEN, """echo '[{"conclusion": "failure", "databaseId": 1}]'""", "unresolved"),
        (GREEN, "echo '[]'", "unknown"),
        (INSTALLED, "echo s3sync v1.10.0", "resolved"),
        (INSTALLED, "echo s3sync 2 >&2", "resolved"),
        (INSTALLED, "echo s3sync 1.9.99", "unresolved"),
        (INSTALLED, "echo s3sync dev", "unknown"),
    ],
)
def test_a_program_runs_only_once_it_is_allowed(work, program, blocker, script, state):
    calls = program("s3sync" if blocker == INSTALLED else "gh", script)
    found, why, _ = judge(work, blocker)
    assert (found, "[command] allow" in why, calls.exists()) == ("unknown", True, False)
    work.configure('[command]\nallow = ["gh", "s3sync --version"]')
    assert judge(work, blocker)[::2] == (state, MARCH_2 + 900)
    assert (
        calls.read_text().strip()
        == {
            MERGED: "pr view 7 --repo acme/shop --json state",
            GREEN: "run list --repo acme/shop --branch release/2 --status completed --limit 1 "
            "--json conclusion,databaseId",
            INSTALLED: "--version",
        }[blocker]
    )


def test_a_program_that_hangs_or_is_missing_is_unknown(work, program, monkeypatch):
    monkeypatch.setattr(limits, "PROBE_SECONDS", 0.2)
    work.configure('[command]\nallow = ["s3sync"]')
    assert judge(work, INSTALLED)[0] == "unknown"
    program("s3sync", "echo 2.0; sleep 20")
    assert judge(work, INSTALLED)[:2] == ("unknown", "s3sync did not finish in 0.2 s.")


@pytest.mark.parametrize("blocker", [MERGED.replace("acme", "--web"), GREEN.replace("release", "--help")])
def test_a_parameter_cannot_be_an_option(work, blocker):
    with pytest.raises(RefusedError):
        judge(work, blocker)
