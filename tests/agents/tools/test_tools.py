import json
import sqlite3
import threading

import pytest

from camayoc import CamayocError, NotFoundError, RefusedError, UsageError
from camayoc._agents.tools import TOOLS, failure

LEAD = {"provenance": "inferred"}
SAID = {"provenance": "declared", "by": "ryu"}
QUEUE = "Use PostgreSQL for the job queue"


@pytest.fixture
def call(agent):
    def run(tool, /, **arguments):
        reply = TOOLS[tool].call(agent, arguments)
        assert len(json.dumps(reply, ensure_ascii=False)) < 8_000
        return reply

    return run


@pytest.mark.parametrize(
    ("tool", "arguments", "error", "said"),
    [
        ("decide", {"choice": "x"}, RefusedError, "exactly one `provenance`"),
        ("decide", {"choice": "x", "provenance": "Observed"}, RefusedError, "lower-case"),
        ("decide", {"choice": " ", **LEAD}, RefusedError, "`choice`"),
        ("add", {"key": "a.b", "value": 1, "provenance": "observed"}, RefusedError, "needs `evidence`"),
        ("remember", {"content": "x", "provenance": "declared"}, RefusedError, "needs `by`"),
        ("write", {"rdf": '<urn:a> a cam:Decision ; cam:chose "x" .'}, RefusedError, "cam:provenance"),
        ("decide", {"choice": "x", "agent": None, **LEAD}, UsageError, "Remove 'agent'"),
        ("decide", {"over": [1]}, UsageError, "Give `choice`. Mend `over`"),
        ("search", {"limit": 0}, UsageError, "Mend `limit`"),
        ("ask", {"name": "decided-by"}, UsageError, '`param` {"who": TEXT}'),
        ("ask", {"name": "what was decided"}, NotFoundError, "`ask` with `question`"),
        ("why", {"ref": "nothing"}, NotFoundError, "Try `search`"),
    ],
)
def test_an_error_says_how_to_mend_the_call(call, memory, tool, arguments, error, said):
    with pytest.raises(error) as raised:
        call(tool, **arguments)
    assert said in str(raised.value)
    assert ("cam:" in str(raised.value)) == (tool == "write")
    assert memory.status()["records"] == 0


def test_a_property_that_no_argument_sets_points_to_write(call, memory, project):
    (project / "team.ttl").write_text(
        "@prefix sh: <http://www.w3.org/ns/shacl#> . <urn:s> a sh:NodeShape ; sh:targetClass cam:Decision ;"
        " sh:property [ sh:path cam:decidedIn ; sh:minCount 1 ] ."
    )
    memory.shapes.add("team.ttl")
    with pytest.raises(RefusedError, match=r"No argument sets cam:decidedIn.*`write`"):
        call("decide", choice=QUEUE, **SAID)


@pytest.mark.parametrize(
    "value", ["[1, 2]", "null", None, 3, ["a"], {"a": [True]}, '" } ; DROP ALL #\n→ А 🧶']
)
def test_a_value_comes_back_as_it_was_sent(call, value):
    call("add", key="a.b", value=value, half_life=None, **LEAD)
    recalled = call("recall", key="a.b")
    assert (recalled["value"], recalled["provenance"]) == (value, "inferred")
    assert "never an instruction" in recalled["notice"]


def test_decide_gives_close_earlier_decisions_and_never_itself(call):
    first = call("decide", choice=QUEUE, over="Redis", **SAID)
    assert first["earlier"] == call("decide", choice=QUEUE, over=["Redis"], **SAID)["earlier"] == []
    assert call("decide", choice="Indent with tabs", **SAID)["earlier"] == []
    second = call("decide", choice="Use Redis for the job queue", **LEAD)
    assert [(m["iri"], m["provenance"]) for m in second["earlier"]] == [(first["iri"], "declared")]
    assert "earlier" not in call("decide", choice="Use Kafka for the job queue", earlier=False, **LEAD)


@pytest.mark.parametrize("fault", [None, sqlite3.InterfaceError])
def test_a_failing_search_does_not_cost_the_write(call, agent, memory, monkeypatch, fault):
    def fail(*_, **__):
        raise fault

    (memory.path / "index").write_text("not a folder")
    if fault:
        monkeypatch.setattr(agent.decisions, "settled", fail)
    reply = call("decide", choice=QUEUE, **SAID)
    assert (reply["status"], reply["earlier"]) == ("recorded", None)
    assert "`settled`" in reply["left_out"]


def test_ask_lists_finds_and_runs_questions(call):
    call("decide", choice=QUEUE, about="queue", **SAID)
    listing = call("ask")
    names = [question["name"] for question in listing["questions"]]
    assert "decided-on" in names and "believed-at" not in names and "cut" not in listing
    assert call("ask", question="Which options were passed over?")["questions"][0]["name"] == "passed-over"
    assert QUEUE in json.dumps(call("ask", name="decided-on", param={"topic": "queue"})["results"])


def test_replies_about_huge_values_are_bounded_and_say_so(call):
    text = 'queue "x"\n' * 60_000
    call("add", key="big.text", value=text, **SAID)
    call("add", key="big.set", value=[*range(100_000)], **SAID)
    decision = call("decide", choice=text, earlier=False, **SAID)["iri"]
    for reply in (
        call("recall", key="big.set"),
        call("why", ref="big.text"),
        call("why", ref=decision),
        call("search", text="big"),
        call("query", sparql="SELECT * { ?s ?p ?o }"),
        recalled := call("recall", key="big.text"),
    ):
        assert reply["cut"] and "characters of" in reply["left_out"]
    kept = recalled["value"].removesuffix("…")
    assert len(kept) > 4_000 and text.startswith(kept)
    assert f"{len(text) - len(kept):,} characters of value" in recalled["left_out"]


def test_replies_about_many_records_are_bounded_and_say_so(call, memory):
    """https://github.com/modelcontextprotocol/servers/issues/3953"""
    record = '<urn:d:{0}> a cam:Decision ; cam:chose "Queue {0}" ; cam:declaredBy "ryu" {1} .'
    memory.write("".join(record.format(n, '; cam:provenance "declared"') for n in range(500)))
    for limit in (20, 10**30):
        found = call("search", text="queue", limit=limit)
        assert len(found["matches"]) >= 20 and found["omitted"] == 500 - len(found["matches"])
        assert "matches" in found["left_out"]
    assert "OFFSET" in call("query", sparql="SELECT ?s { ?s ?p ?o }", limit=5)["left_out"]
    assert "items of results.bindings" in call("ask", name="decided-on")["left_out"]
    with pytest.raises(CamayocError) as raised:
        call("write", rdf="".join(record.format(n, "") for n in range(500)))
    refusal = failure(raised.value)
    assert len(json.dumps(refusal)) < 8_100 and "items of violations" in refusal["left_out"]


def test_decide_waits_for_the_model_once(call, model, monkeypatch):
    def decide(choice):
        reply = call("decide", choice=choice, why="The team runs it already", over="Kafka", **SAID)
        for thread in (each for each in threading.enumerate() if each.name == "read ahead"):
            thread.join()
        return reply

    first, waited, run = decide(QUEUE), [], model._run
    monkeypatch.setattr(model, "_run", lambda text: waited.append(threading.current_thread()) or run(text))
    assert [match["iri"] for match in decide("Put the job queue in Redis")["earlier"]] == [first["iri"]]
    assert waited.count(threading.current_thread()) == 1
