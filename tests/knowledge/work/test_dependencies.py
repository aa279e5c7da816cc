"""Each kind of dependency that beads has, and what an export no longer says."""

import json
import random

import pytest

from camayoc._model.vocabulary import URN

ANY = {"metadata": json.dumps({"gate": "any-children"})}


def link(kind, target, **more):
    return {"depends_on_id": target, "type": kind, **more}


def child(parent):
    return link("parent-child", parent)


def waiting(memory):
    rows = memory.ask("waiting-on-closed").as_json()["results"]["bindings"]
    return {(row["key"]["value"], row["waitsOn"]["value"]) for row in rows}


@pytest.fixture
def issue(work):
    return lambda name, *links, status="open", day=1: work.issue(name, status, day, dependencies=[*links])


@pytest.mark.parametrize(
    ("waits", "statuses", "verdict"),
    [
        (link("conditional-blocks", "p"), "open closed closed", "BLOCKED"),
        (link("blocks", "p"), "pinned open open", "UNBLOCKED"),
        (link("related", "p"), "open open open", None),
        (link("waits-for", "p"), "closed closed open", "BLOCKED"),
        (link("waits-for", "p"), "open closed pinned", "UNBLOCKED"),
        (link("waits-for", "p", **ANY), "open closed open", "UNBLOCKED"),
        (link("waits-for", "p", **ANY), "open pinned open", "BLOCKED"),
        (link("waits-for", "p", metadata={"also_blocks": True}), "open closed closed", "BLOCKED"),
        (link("waits-for", "elsewhere"), "open open open", "UNKNOWN"),
    ],
)
def test_each_type_blocks_as_in_beads(work, issue, waits, statuses, verdict):
    parent, *children = statuses.split()
    family = [issue(f"p.{n}", child("p"), status=status) for n, status in enumerate(children)]
    work.load(issue("a", waits), issue("pin", waits, status="pinned"), issue("p", status=parent), *family)
    assert work.blocked() == ({"a": verdict} if verdict else {})


def test_a_parent_passes_down_all_but_its_wait_for_its_own_family(work, issue):
    below = [issue("c", child("p")), issue("g", child("c")), issue("x")]
    work.load(issue("p", link("blocks", "g"), link("waits-for", "p")), *below)
    assert work.blocked() == {"p": "BLOCKED"}
    work.load(issue("p", link("blocks", "g"), link("blocks", "x"), day=2), *below)
    assert work.blocked() == dict.fromkeys("pcg", "BLOCKED")
    [[blocker]] = [record["blockers"] for record in work.memory.work.blocked_by("g")]
    assert (blocker["target"], "part of p" in blocker["why"]) == ("x", True)
    work.load(issue("c", child("p"), status="closed", day=2))
    assert work.blocked() == {"p": "BLOCKED"}


def test_a_circle_of_parents_is_gone_round_once(work, issue):
    work.load(issue("a", child("b")), issue("b", child("a"), link("blocks", "x")), issue("x"))
    assert work.blocked() == dict.fromkeys("ab", "BLOCKED")


def test_the_stored_question_passes_a_wait_down_through_open_items_only(work, issue):
    work.load(
        issue("p", link("blocks", "x"), link("blocks", "shut")),
        *(issue("open", child("p")), issue("below-open", child("open"))),
        *(issue("shut", child("p"), status="closed"), issue("below-shut", child("shut"))),
        issue("x", status="closed"),
    )
    assert waiting(work.memory) == {("p", "x"), ("p", "shut"), ("open", "x"), ("below-open", "x")}
    assert work.blocked() == dict.fromkeys(["p", "open", "below-open"], "UNBLOCKED")


@pytest.mark.parametrize("seed", range(2))
def test_a_watcher_and_the_stored_question_agree_with_a_full_evaluation(work, issue, seed):
    chance, names, memory = random.Random(seed), "abcdefg", work.memory
    watched, since, seen = {}, "tx:1", set()
    for day in range(1, 26):
        rows = []
        for name in names if day == 1 else chance.sample(names, 1):
            kinds = [("blocks", {}), ("waits-for", {}), ("waits-for", ANY)]
            links = [link(k, chance.choice(names), **more) for k, more in kinds if chance.random() < 0.25]
            links += [child(chance.choice(names[: names.index(name)]))] if name != "a" else []
            status = chance.choice(["open"] * 4 + ["closed", "closed", "pinned"])
            rows.append(issue(name, *links, status=status, day=day))
        work.load(*rows)
        told = memory.work.changes("blocked-by", {**memory.changes(since=since), "now": 1})
        since = f"tx:{memory.log(limit=1)[0]['tx']}"
        watched = {key: record for key, record in watched.items() if key not in told["scope"]}
        watched |= {record["item"]: record for record in told["records"]}
        full = {record["item"]: record for record in memory.work.blocked_by()}
        assert watched == full
        ended = {
            (key, b["target"]) for key in full for b in full[key]["blockers"] if b["state"] == "resolved"
        }
        assert day % 8 or waiting(memory) == ended
        seen |= {record["verdict"] for record in full.values()}
    assert seen == {"BLOCKED", "UNBLOCKED"}


def test_a_dependency_comes_and_goes_with_no_new_time(work, issue):
    others = [issue("b"), issue("p", link("blocks", "b"))]
    for links in ([link("blocks", "b")], [], [link("blocks", "b")], [child("p")], []):
        imported = work.load(issue("a", *links), *others)
        assert (imported["warnings"], imported["skipped"]) == ([], [])
        assert ("a" in work.blocked()) == bool(links)


def test_an_older_export_removes_no_dependency(work, issue):
    work.load(issue("a", link("blocks", "b")), issue("b", day=2))
    work.load(issue("a"), issue("b"))
    assert work.blocked() == {"a": "BLOCKED"}


def test_open_issues_that_left_the_export_are_named_until_they_are_forgotten(work, issue):
    stays = [issue("w-1"), issue("w-2")]
    work.load(*stays, issue("w-3"), issue("w-4", status="closed"), issue("w-5"))
    [warning] = work.load(*stays, '{"id": "w-5"}')["warnings"]
    assert "no longer has w-3, still open" in warning["reason"]
    assert f"camayoc forget {URN}work:w-3" in warning["reason"]
    work.memory.forget(URN + "work:w-3")
    assert work.load(*stays, issue("w-5"))["warnings"] == []
    work.file = work.file.with_name("other.jsonl")
    assert work.load(issue("x-1"), issue("x-2"))["warnings"] == []
    assert work.load(issue("w-1"), issue("x-1"), issue("x-2"))["warnings"]
