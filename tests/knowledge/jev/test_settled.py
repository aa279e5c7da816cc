import json
import re

import pytest

from camayoc import UnreadableError
from camayoc._base import limits

PROPOSAL = "Keep pending tasks in a key-value cache"


@pytest.fixture(autouse=True)
def chances(stub):
    """The stub's probability is the number in a decision's text, as in `p=0.8`, or 0."""

    def answer(state, question):
        written = re.search(r"p=([\d.]+)", question["instructions"])
        return {"type": "noul", "noul": float(written[1]) if written else 0}

    stub.answer = answer


def decide(memory, choice, provenance="declared", **more):
    return memory.decisions.decide(choice, provenance=provenance, **more)["iri"]


def ask(memory, **more):
    return memory.decisions.settled(PROPOSAL, method="jev", **more)


def turtle(iri, choice, status="accepted"):
    tag = 'cam:provenance "declared" ; cam:declaredBy "ryu"'
    return f'<{iri}> a cam:Decision ; cam:chose "{choice}" ; cam:status "{status}" ; {tag} .\n'


@pytest.mark.parametrize(
    ("chance", "verdict"), [(0.49, "nothing_found"), (0.5, "related"), (0.79, "related"), (0.8, "settled")]
)
def test_the_probability_gives_the_verdict_with_no_word_in_common(memory, chance, verdict):
    iri = decide(memory, f"PostgreSQL p={chance}")
    answer = ask(memory)
    assert (answer["verdict"], answer["method"], answer["model"]) == (verdict, "jev", "jev-1.13.0")
    local = memory.decisions.settled("PostgreSQL", method="lexical")
    assert answer.keys() >= local.keys()
    assert [(match["iri"], match.keys()) for match in answer["matches"]] == [
        (iri, local["matches"][0].keys())
    ]


def test_an_overruled_decision_leads_to_the_one_in_force(memory):
    old = decide(memory, "Redis p=0.9")
    new = decide(memory, "PostgreSQL", supersedes=old)
    answer = ask(memory)
    found = [(match["iri"], match["score"], match["via"], match["status"]) for match in answer["matches"]]
    assert (answer["verdict"], found) == (
        "settled",
        [(new, 0.9, old, "accepted"), (old, 0.9, None, "superseded")],
    )


@pytest.mark.parametrize(("status", "verdict"), [("rejected", "settled"), ("deprecated", "related")])
def test_a_status_counts_as_in_the_local_methods(memory, status, verdict):
    memory.write(turtle("urn:example:d", f"{PROPOSAL} p=0.9", status))
    for answer in (ask(memory), memory.decisions.settled(PROPOSAL, method="lexical")):
        assert (answer["verdict"], answer["matches"][0]["status"]) == (verdict, status)


def test_a_lead_settles_nothing(memory):
    decide(memory, "Redis p=0.99", "inferred")
    assert ask(memory)["verdict"] == "lead"
    trusted = decide(memory, "PostgreSQL p=0.85")
    assert ask(memory)["matches"][0]["iri"] == trusted


def test_a_private_decision_is_never_sent_even_as_a_successor_or_from_a_file(memory, stub, project):
    old = decide(memory, "Redis p=0.9")
    private = decide(memory, "SECRET cache for pending tasks", supersedes=old, consent="private")
    (project / "more.json").write_text(json.dumps([{"iri": private, "text": "SECRET"}]))
    answer = ask(memory, declared="more.json")
    assert (answer["sent"], answer["private"], answer["matches"][0]["iri"]) == (1, 1, private)
    assert "Private decisions were not sent" in answer["advice"]
    assert "SECRET" not in json.dumps(stub.requests)


def test_a_large_store_is_shortlisted_and_sent_50_at_a_time(memory, stub, usage_log, monkeypatch):
    monkeypatch.setattr(limits, "JEV_SHORTLIST", 60)
    fillers = [turtle(f"urn:example:{n}", f"Logo colour {n}") for n in range(80)]
    memory.write(
        "".join([*fillers[:70], turtle("urn:example:70x", "No cache for tasks p=0.9"), *fillers[70:]])
    )
    answer = ask(memory)
    assert [(each["state"], len(each["questions"])) for each in stub.requests] == [
        (PROPOSAL, 50),
        (PROPOSAL, 10),
    ]
    assert (answer["matches"][0]["iri"], answer["usage"]["input_tokens"]) == ("urn:example:70x", 80)
    assert "60 of 81 decisions, shortlisted" in answer["advice"]
    assert [entry["tool"] for entry in usage_log()] == ["settled"] * 2


def test_long_decisions_are_sent_fewer_at_a_time(memory, stub):
    memory.write("".join(turtle(f"urn:example:{n}", f"{n} {'決定' * 900}") for n in range(30)))
    ask(memory)
    assert [len(each["questions"]) for each in stub.requests] == [22, 8]


def test_a_missing_answer_is_an_error_and_not_a_miss(memory, stub):
    decide(memory, "Redis")
    decide(memory, "PostgreSQL")
    stub.answer = lambda _, asked: {"type": "noul", "noul": 0} if "Redis" in asked["instructions"] else None
    with pytest.raises(UnreadableError, match="no noul answer"):
        ask(memory)


def test_an_empty_store_costs_nothing(memory, stub):
    assert (ask(memory)["verdict"], stub.requests) == ("empty", [])


def test_the_command_judges_a_declared_file_without_a_store(cli):
    declared = json.dumps([{"iri": "urn:example:d", "text": "PostgreSQL p=0.9", "decided_by": "ryu"}])
    run = cli("settled", PROPOSAL, "--method", "jev", "--declared", "-", input=declared)
    assert (run.status, run.out[:8], "by ryu" in run.out, "method: jev" in run.out) == (
        0,
        "settled:",
        True,
        True,
    )
