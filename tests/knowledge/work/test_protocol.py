import json
import random
from collections import defaultdict
from contextlib import suppress

import pytest

from camayoc import ForbiddenError, NotFoundError, UsageError

CAM = "https://camayoc.local/ontology/"
MARCH_1 = 1772323200
HOUR = 3600


def route(work, reader, entity, attribute, **values):
    change = {"entity": entity, "attribute": CAM + attribute, "graph": "ROOT", "op": "assert", **values}
    return work.memory.work.changes(reader, {"now": MARCH_1, "route": [change]})["items"]


def test_describing_and_empty_requests_need_no_store(cli):
    blocked, due = cli("blocked-by", "--describe").json, cli("review-due", "--describe").json
    assert (blocked["version"], blocked["graphs"], due["types"]) == (1, ["ROOT"], [])
    assert blocked["types"] == [CAM + "WorkItem", CAM + "Blocker"]
    assert (len(blocked["attributes"]), len(due["attributes"])) == (18, 10)
    assert due["attributes"] == sorted(due["attributes"])
    empty = cli("blocked-by", "--changes", input='{"now": 1, "items": []}')
    assert empty.json == {"version": 1, "scope": [], "records": [], "next_checks": {}}
    failed = cli("blocked-by", "--changes", input='{"now": 1, "items": ["a"]}')
    assert (failed.status, failed.out) == (1, "")


@pytest.mark.parametrize(
    "request_",
    [
        [],
        {"full": True},
        {"now": "1"},
        {"now": 1e30},
        {"now": 1, "version": 2},
        {"now": 1, "full": "yes"},
        {"now": 1, "items": "a"},
        {"now": 1, "items": [7]},
        {"now": 1, "route": ["a"]},
        {"now": 1, "route": [{"entity": "urn:x:a> <b", "attribute": CAM + "closedAt"}]},
    ],
)
def test_a_malformed_request_is_an_error(memory, request_):
    with pytest.raises(UsageError):
        memory.work.changes("blocked-by", request_)


def test_routing(work):
    work.load(work.issue("a", on=["b"]), work.issue("b", on=["c"]), work.issue("c"))
    work.write(
        "x:manual a cam:WorkItem ; cam:blockedOn <urn:camayoc:work:c>",
        'x:check a cam:Verification ; cam:falsifier "No" ; cam:verifies x:manual',
    )
    [(reading,)] = work.memory.query("SELECT ?o { ?o cam:about <urn:camayoc:work:c> }").rows
    assert route(work, "blocked-by", reading, "observedStatus") == ["b", "c", "urn:x:manual"]
    assert route(work, "blocked-by", "urn:camayoc:work:b", "closedAt") == ["a", "b"]
    assert route(work, "review-due", reading, "observedAt") == ["c"]
    assert route(work, "review-due", "urn:x:check", "verifiedAt") == ["urn:x:manual"]
    moved = route(work, "review-due", "urn:x:check", "verifies", old_value={"ref": "urn:camayoc:work:a"})
    assert moved == ["a", "urn:x:manual"]
    assert route(work, "review-due", "urn:x:manual", "maxAge") == ["urn:x:manual"]


def test_removing_the_last_dependency_drops_the_verdict(work, cli):
    work.load(work.issue("a", on=["b"]), work.issue("b"))
    position = work.memory.changes()["position"]
    work.load(work.issue("a", day=2))
    request = {**cli("log", "--changes", "--since", position).json, "now": MARCH_1}
    response = cli("blocked-by", "--changes", input=json.dumps(request)).json
    assert response == {"version": 1, "scope": ["a"], "records": [], "next_checks": {"a": None}}


def test_the_log_gives_trusted_changes_and_says_when_it_cannot(work, agent):
    work.write('x:a a cam:WorkItem ; cam:assignedTo "ana" ; cam:blockedOn x:b')
    start = work.memory.changes()
    work.write('x:a a cam:WorkItem ; cam:assignedTo "bo"')
    work.write("x:lead a cam:WorkItem", tag="inferred")
    found = work.memory.changes(since=start["position"])
    assert [(c["entity"], c["attribute"], c["op"], c["value"], c["old_value"]) for c in found["changes"]] == [
        ("urn:x:a", CAM + "assignedTo", "assert", "bo", "ana"),
        ("urn:x:a", CAM + "blockedOn", "retract", None, {"ref": "urn:x:b"}),
    ]
    assert start["complete"] and found["complete"]
    assert work.memory.changes(since=found["position"])["changes"] == []
    work.memory.purge("urn:x:a")
    assert not work.memory.changes(since=found["position"])["complete"]
    with pytest.raises(ForbiddenError):
        agent.changes()


class Consumer:
    """Keeps verdicts by following the log, and judges only what is routed or falls due."""

    def __init__(self, memory, reader):
        self.memory, self.reader = memory, reader
        self.position, self.verdicts, self.checks = None, {}, {}

    def ask(self, now, **request):
        response = self.memory.work.changes(self.reader, {"now": now, **request})
        by_key = defaultdict(list)
        for record in response.get("records", ()):
            by_key[record.get("item") or record["entity"]].append(record)
        return response, by_key

    def catch_up(self, now):
        log = self.memory.changes(since=self.position)
        routed = [key for change in log["changes"] for key in self.ask(now, route=[change])[0]["items"]]
        waiting = [key for key, at in self.checks.items() if at is not None and at <= now]
        response, by_key = self.ask(now, items=routed + waiting)
        self.verdicts = {k: v for k, v in self.verdicts.items() if k not in response["scope"]} | by_key
        self.checks |= response["next_checks"]
        self.position = log["position"]


def disturb(work, chance, hour):
    """One random change: in the tracker, by hand, as a lead, or taking something back."""
    tracked, manual = ["a", "b", "c", "d"], ["x:m", "x:n"]
    subjects = [*(f"<urn:camayoc:work:{name}>" for name in tracked), *manual]
    at = f"2026-03-{1 + hour // 24:02}T{hour % 24:02}:00:00{chance.choice(['Z', '+02:00'])}"
    status = chance.choice(["open", "closed", "closed", "deferred", "tombstone"])
    subject, target = chance.choice(subjects), chance.choice([*subjects, "x:date", "x:lead"])
    match chance.choice(["track"] * 5 + ["item"] * 3 + ["read", "verify", "date", "lead", "forget", "undo"]):
        case "track":
            on, labels = chance.sample(tracked, chance.randint(0, 2)), chance.choice([[], ["dream-cycle"]])
            work.load(work.issue(chance.choice(tracked), status, on=on, updated_at=at, labels=labels))
        case "item":
            optional = [
                f"cam:blockedOn {target}",
                f'cam:closedAt "{at}"',
                'cam:maxAge "PT9H"',
                "cam:observes x:o",
            ]
            optional += [f'cam:identifier "{chance.choice("amn")}"', 'cam:idleLimit "PT5H"']
            work.write(" ; ".join([f"{chance.choice(manual)} a cam:WorkItem", *chance.sample(optional, 3)]))
        case "read":
            said = f'cam:observedAt "{at}" ; cam:observedValue "v" ; cam:observedStatus "{status}"'
            work.write(
                f"x:o a cam:Observation ; cam:about {subject} ; {said} ; cam:observedBlockedOn {target}"
            )
        case "verify":
            said = f'cam:verifies {chance.choice(manual)} ; cam:verifiedAt "{at}"'
            work.write(f'x:v a cam:Verification ; cam:falsifier "f" ; {said}')
        case "date":
            lapses = f'cam:resolvesOn "2026-03-0{chance.randint(1, 6)}"^^xsd:date'
            work.write(f'x:date a cam:Blocker ; cam:blockerEvidence "stated" ; {lapses}')
        case "lead":
            before = work.memory.work.blocked_by()
            work.write(
                f'x:lead a cam:WorkItem ; cam:blockedOn {target} ; cam:closedAt "{at}"', tag="inferred"
            )
            assert work.memory.work.blocked_by() == before
        case "forget":
            with suppress(NotFoundError):
                work.memory.forget("urn:x:" + chance.choice(["m", "n", "o", "v", "date"]))
        case "undo":
            with suppress(NotFoundError):
                work.memory.undo()


@pytest.mark.parametrize("seed", range(2))
def test_incremental_verdicts_equal_a_full_evaluation(work, seed):
    chance, seen = random.Random(seed), set()
    consumers = [Consumer(work.memory, reader) for reader in ("blocked-by", "review-due")]
    for hour in range(100):
        disturb(work, chance, max(0, hour - chance.choice([0, 0, 1, 20])))
        for consumer in consumers if chance.random() < 0.7 else ():
            consumer.catch_up(MARCH_1 + hour * HOUR)
            full, by_key = consumer.ask(MARCH_1 + hour * HOUR, full=True)
            assert consumer.verdicts == by_key
            for record in full["records"]:
                seen.add(record["verdict"])
                states = {each["target"]: each["state"] for each in record.get("blockers", ())}
                assert states.get("urn:x:lead", "unknown") == "unknown"
                assert record["verdict"] != "UNBLOCKED" or set(states.values()) == {"resolved"}
    assert seen == {"BLOCKED", "UNBLOCKED", "UNKNOWN", "DUE", "NOT_DUE"}
