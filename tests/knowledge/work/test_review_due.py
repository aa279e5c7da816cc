import json

import pytest

MARCH_2 = 1772409600
DAY = 86_400
NOTE = 'x:doc a cam:Note ; cam:content "Runbook" ; '


def verify(work, name, at, tag="observed"):
    said = f'cam:falsifier "It fails" ; cam:verifies x:doc ; cam:verifiedAt "{at}"'
    work.write(f"x:{name} a cam:Verification ; {said}", tag=tag)


def judge(work, now):
    response = work.memory.work.changes("review-due", {"now": now, "items": ["urn:x:doc"]})
    [record] = response["records"]
    assert ("event_id" in record) == (record["verdict"] == "DUE")
    return record["verdict"], record["due_at"], response["next_checks"]["urn:x:doc"]


@pytest.mark.parametrize("when", ["2026-03-02", "2026-03-01T16:00-08:00", "2026-03-02T00:00:00.000000000Z"])
def test_review_after_is_an_instant(work, when):
    work.write(NOTE + f'cam:reviewAfter "{when}"')
    assert judge(work, MARCH_2 - 0.5) == ("NOT_DUE", "2026-03-02T00:00:00+00:00", MARCH_2)
    assert judge(work, MARCH_2) == ("DUE", "2026-03-02T00:00:00+00:00", None)


def test_max_age_counts_from_the_latest_trusted_verification(work):
    work.write(NOTE + 'cam:maxAge "P1W"')
    verify(work, "rumour", "2026-03-20T00:00:00Z", "inferred")
    assert judge(work, MARCH_2) == ("UNKNOWN", None, None)
    verify(work, "later", "2026-03-01T19:00:00-05:00")
    verify(work, "earlier", "2026-03-02T08:00:00+09:00")
    assert judge(work, MARCH_2) == ("NOT_DUE", "2026-03-09T00:00:00+00:00", MARCH_2 + 7 * DAY)
    verify(work, "local", "2026-03-03T00:00:00")
    assert judge(work, MARCH_2 + 9 * DAY)[0] == "UNKNOWN"


@pytest.mark.parametrize(
    ("status", "verdict"), [("open", "DUE"), ("closed", "NOT_DUE"), ("deferred", "NOT_DUE")]
)
def test_an_idle_limit_counts_from_the_latest_observation(work, status, verdict):
    work.load(work.issue("a", status, labels=["directive"], updated_at="2026-03-02T01:00:00.123456789+01:00"))
    assert work.due(MARCH_2 + 3 * DAY)["a"]["verdict"] == "NOT_DUE"
    record = work.due(MARCH_2 + 3 * DAY + 1)["a"]
    assert (record["verdict"], record["basis"][0].get("resolved")) == (verdict, verdict == "NOT_DUE" or None)


def test_one_passed_age_is_due_and_one_unknown_age_is_never_not_due(work):
    ages = 'cam:reviewAfter "2026-03-05" ; cam:maxAge "P1D" ; cam:idleLimit "P1D", "P999999999W"'
    work.write(NOTE + ages + ' ; cam:ownedBy "ana", "bo" ; cam:workKind "Plan", "Design"')
    work.observe("read", "doc", "2026-03-02T00:00:00Z")
    assert judge(work, MARCH_2) == ("UNKNOWN", "2026-03-03T00:00:00+00:00", MARCH_2 + DAY)
    first, later = (work.due(MARCH_2 + days * DAY)["urn:x:doc"] for days in (1, 9))
    assert (first["verdict"], first["owner"], len(first["basis"])) == ("DUE", "ana", 4)
    assert "work_kind" not in first
    assert first["event_id"] == later["event_id"]


def test_the_commands_answer_alike_in_every_time_zone(work, cli):
    work.write(
        NOTE + 'cam:reviewAfter "2026-03-02"',
        "x:item a cam:WorkItem ; cam:blockedOn x:date",
        'x:date a cam:Blocker ; cam:blockerEvidence "stated" ; cam:resolvesOn "2026-03-02"^^xsd:date',
    )
    request = json.dumps({"now": MARCH_2 - 1, "full": True})
    for zone in ("EAST-14", "WEST+12"):
        for reader, verdict in (("review-due", "NOT_DUE"), ("blocked-by", "BLOCKED")):
            response = cli(reader, "--changes", input=request, env={"TZ": zone}).json
            assert response["records"][0]["verdict"] == verdict
            assert list(response["next_checks"].values()) == [MARCH_2]


def test_due_only_and_leads(work):
    work.write(NOTE + 'cam:reviewAfter "2020-01-01"', 'x:later a cam:Service ; cam:reviewAfter "2999-01-01"')
    work.write('x:lead a cam:Service ; cam:reviewAfter "2020-01-01"', tag="inferred")
    assert [record["entity"] for record in work.memory.work.review_due()] == ["urn:x:doc", "urn:x:later"]
    assert [record["entity"] for record in work.memory.work.review_due(due_only=True)] == ["urn:x:doc"]
