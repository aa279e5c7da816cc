import hashlib
import json
import random
from datetime import datetime

import pytest

from camayoc import ForbiddenError, Memory, UnreadableError

NOW = int(datetime.fromisoformat("2026-09-01T00:00:00Z").timestamp())
LANE = "urn:camayoc:dream-lane"


def verdicts(memory):
    return [memory.work.changes(name, {"now": NOW, "full": True}) for name in ("blocked-by", "review-due")]


def counts(imported):
    return imported["recorded"], imported["unchanged"], len(imported["skipped"])


def test_the_real_export_imports_and_again_without_change(memory, shared_data, project):
    file = shared_data / "tracker" / "issues.jsonl"
    assert counts(memory.work.import_tracker(file)) == (128, 0, 0)
    head = memory.log(limit=1)
    (project / "copy.jsonl").write_bytes(file.read_bytes())
    for again in (file, "copy.jsonl"):
        assert counts(memory.work.import_tracker(again)) == (0, 128, 0)
    assert memory.log(limit=1) == head
    assert memory.work.blocked_by() == memory.work.review_due() == []
    assert len(memory.work.changes("blocked-by", {"now": NOW, "discover": True})["items"]) == 19
    assert len(memory.ask("ended-as", {"outcome": "closed"}).rows) == 64


def test_exports_in_any_order_give_the_same_verdicts(work, shared_data, tmp_path):
    chance = random.Random(8)
    rows = [json.loads(line) for line in (shared_data / "tracker" / "issues.jsonl").read_text().splitlines()]
    for row in list(rows):
        for at in chance.sample([row["updated_at"], "2026-08-20T00:00:00Z", "2026-08-20T02:00:00+02:00"], 2):
            status = chance.choice(["open", "open", "deferred", "closed"])
            labels = chance.choice([[], ["plan"], ["directive"]])
            rows.append({**row, "updated_at": at, "status": status, "labels": labels})
    work.load(*rows)
    expected = verdicts(work.memory)
    assert {record["verdict"] for record in expected[0]["records"]} == {"BLOCKED", "UNBLOCKED"}
    assert {record["verdict"] for record in expected[1]["records"]} == {"DUE", "NOT_DUE"}
    for number in range(3):
        chance.shuffle(rows)
        with Memory.init(tmp_path / f"store-{number}") as work.memory:
            for start in range(0, len(rows), 50):
                assert not work.load(*rows[start : start + 50])["skipped"]
            assert verdicts(work.memory) == expected


def test_an_observation_is_named_by_its_value(work):
    work.load(work.issue("a", on=["c", "b"], assignee="ana", issue_type="epic"))
    [(iri, value)] = work.memory.query("SELECT ?o ?v { ?o cam:observedValue ?v }").rows
    assert value.text == (
        '{"assignee":"ana","blocked_on":["b","c"],"closed_at":null,"id":"a","kind":"Plan",'
        '"status":"open","title":"Task a","updated_at":"2026-03-01T00:00:00Z"}'
    )
    assert iri.endswith(f":tracker-observation-a-{hashlib.sha256(value.text.encode()).hexdigest()[:16]}")


def test_a_changed_issue_has_one_kind_and_an_old_export_rewinds_nothing(work):
    old = work.issue("a", labels=["plan"])
    work.load(old)
    assert counts(work.load(work.issue("a", day=2, labels=["directive"], title="Renamed"))) == (2, 0, 0)
    assert counts(work.load(old)) == (0, 2, 0)
    record = work.due(NOW)["a"]
    assert (record["work_kind"], [each["value"] for each in record["basis"]]) == ("Directive", ["P3D"])


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"id": "b", "title"', "not valid JSON"),
        ("<<<<<<< HEAD", "not valid JSON"),
        ("[" * 100, "nested deeper"),
        ("7", "not an issue"),
        ({"_type": "memory"}, "_type"),
        ({"title": None}, "no title"),
        ({"title": "\ud800"}, "Unicode"),
        ({"title": "x" * 1_000_001}, "limit"),
        ({"title": "postgres://app:Xk29fLq81zPw@db.example.com/app"}, "secret"),
        ({"updated_at": "2026-03-01T09:00:00"}, "offset"),
        ({"created_at": "2026-02-30T09:00:00Z"}, "created_at"),
        ({"labels": "plan"}, "labels"),
        ({"dependencies": "a"}, "seem unblocked"),
        ({"dependencies": [{"depends_on_id": "a"}]}, "seem unblocked"),
        ({"dependencies": [{"issue_id": "c", "depends_on_id": "a", "type": "blocks"}]}, "seem unblocked"),
        ({"dependencies": None, "dependency_count": 1}, "seem unblocked"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_line_is_reported_by_number_and_the_rest_are_kept(work, bad, cause):
    imported = work.load(
        work.issue("a"), "", bad if isinstance(bad, str) else work.issue("b") | bad, work.issue("c")
    )
    [skipped] = imported["skipped"]
    assert (imported["recorded"], skipped["source"]) == (4, "issues.jsonl:3")
    assert cause in skipped["reason"]


def test_other_spellings_are_the_same_issues(work):
    rows = [work.issue("a", "in_progress", on=["b"], title="One\u2028two"), work.issue("b", labels=["plan"])]
    work.load(*rows)
    shown = {**rows[0], "dependencies": [{"id": "b", "title": "Task b", "dependency_type": "blocks"}]}
    typed = {**rows[0], "status": "In Progress", "updated_at": "2026-03-01 00:00:00z"}
    for text in (
        "\ufeff" + "\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows),
        json.dumps([shown, rows[1]], indent=2),
        json.dumps([typed]) + "\n" + json.dumps({key.upper(): value for key, value in rows[1].items()}),
    ):
        work.file.write_bytes(text.encode())
        assert counts(work.memory.work.import_tracker(work.file)) == (0, 4, 0)


def test_an_open_parent_does_not_block(work):
    work.load(work.issue("a", dependencies=[{"depends_on_id": "b", "type": "parent-child"}]), work.issue("b"))
    assert work.blocked() == {}


def test_a_state_that_loses_a_tie_is_warned_of(work):
    work.load(work.issue("a", on=["b"]), work.issue("b"))
    [warning] = work.load(work.issue("a", "closed"), work.issue("b"))["warnings"]
    assert "same updated_at" in warning["reason"]
    assert work.blocked() == {"a": "BLOCKED"}


def test_the_first_kind_that_fits_wins_and_kinds_are_settings(work):
    rows = [
        work.issue("a", labels=["plan", "Directive"]),
        work.issue("b", labels=["design", "dream-cycle"]),
        work.issue("c", labels=["plan"], issue_type="design"),
        work.issue("d", issue_type="epic"),
        work.issue("e", labels=["rfc"]),
    ]

    def kinds():
        work.load(*rows)
        return [f"{key} {r['work_kind']} {r['basis'][0]['value']}" for key, r in work.due(NOW).items()]

    assert kinds() == ["a Directive P3D", "b DreamCycle PT12H", "c Design P7D", "d Plan P7D"]
    work.configure('[tracker.design]\nlabels = ["RFC"]\nidle_limit = "P2W"')
    assert kinds()[2:] == ["c Design P2W", "d Plan P7D", "e Design P2W"]
    work.configure('[tracker.plan]\nidle_limit = "P1M"')
    with pytest.raises(UnreadableError, match=r"tracker\.plan\.idle_limit"):
        kinds()


def test_only_the_newest_creation_moves_the_dream_lane(work):
    def cycle(name, created, **fields):
        dream = {"labels": ["dream-cycle", "dream"], "title": "DREAM propose: x"}
        return work.issue(name, created_at=f"2026-03-{created:02}T00:00:00Z", **dream | fields)

    work.load(cycle("no-label", 9, labels=["dream-cycle"]), cycle("no-title", 9, title="Dream"))
    assert LANE not in work.due(NOW)
    work.load(cycle("second", 2, status="closed", day=2), work.issue("waits", on=["second"]))
    lane = work.due(NOW)[LANE]
    assert (lane["work_kind"], lane["due_at"]) == ("DreamLane", "2026-03-02T12:00:00+00:00")
    # The lane's Observation is open and as recent, but it is not the cycle's own.
    assert (work.blocked(), work.due(NOW)["second"]["verdict"]) == ({"waits": "UNBLOCKED"}, "NOT_DUE")
    work.load(cycle("first", 1, day=20), cycle("second", 2, status="closed", day=21))
    assert work.due(NOW)[LANE] == lane


def test_what_the_owner_forgot_stays_forgotten(work):
    work.load(work.issue("a"))
    work.memory.forget("urn:camayoc:work:a")
    imported = work.load(work.issue("a", day=2))
    assert counts(imported) == (0, 0, 1)
    assert "forgotten" in imported["skipped"][0]["reason"]


def test_an_agent_may_not_import(work, agent):
    work.load(work.issue("a"))
    with pytest.raises(ForbiddenError):
        agent.work.import_tracker(work.file)


def test_the_stored_queries_agree_with_blocked_by_on_ties(work):
    names = [f"w-{number}" for number in range(8)]
    work.load(*(work.issue(name, status) for name in names for status in ("open", "closed")))
    work.load(work.issue("done", "closed"), *(work.issue(name, on=["done"]) for name in names))
    assert work.blocked() == dict.fromkeys(names, "UNBLOCKED")
    assert [row[0].text for row in work.memory.ask("waiting-on-closed").rows] == names
