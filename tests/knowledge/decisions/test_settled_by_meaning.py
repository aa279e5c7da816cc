import json
import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import pytest

from camayoc import BusyError, NotFoundError
from camayoc._base import limits
from camayoc._base.files import locked
from camayoc._knowledge.decisions.settled import settled

QUEUE = "PostgreSQL for the job queue"
REWORDED = {
    "Timestamps are stored in UTC": "Save dates with the local time zone",
    "Card payments are handled by Stripe": "Integrate PayPal for checkout",
    "Passwords are hashed with Argon2id": "Encrypt login credentials",
}
ADR = """# Search with Lunr

## Context

Readers get lost among hundreds of pages.

## Considered Options

* Lunr
* Fuse.js

## Decision Outcome

Chosen option: "Lunr", because it stems words.
"""


def decide(memory, choice, provenance="declared", **more):
    return memory.decisions.decide(choice, provenance=provenance, **more)["iri"]


def first(memory, proposal, **options):
    return memory.decisions.settled(proposal, **options)["matches"][0]


def write_adr():
    Path("adr").mkdir()
    Path("adr/0001-search.md").write_text(ADR)


def test_a_decision_is_found_in_other_words(memory, model):
    for choice in REWORDED:
        decide(memory, choice)
    for choice, proposal in REWORDED.items():
        assert memory.decisions.settled(proposal, method="lexical")["matches"] == []
        assert first(memory, proposal)["chose"] == choice
        answer = memory.decisions.settled(choice)
        assert (answer["verdict"], answer["method"], "note" in answer) == ("settled", "hybrid", False)
    assert memory.decisions.settled("Bake a lemon cake")["verdict"] == "nothing_found"


def test_one_shared_word_does_not_settle_unless_another_is_near(memory, model):
    decide(memory, QUEUE)
    assert memory.decisions.settled("Use PostgreSQL for analytics")["verdict"] == "related"
    assert memory.decisions.settled("Put background jobs in Postgres")["verdict"] == "settled"


def test_a_declared_file_scores_as_the_store_does(memory, model):
    assert memory.decisions.settled("job queue")["verdict"] == "empty"
    Path("d.json").write_text(json.dumps([{"iri": f"urn:x:{n}", "text": t} for n, t in enumerate(REWORDED)]))
    proposal = "Encrypt login credentials"
    alone = settled(None, proposal, declared="d.json")["matches"][0]
    assert first(memory, proposal, declared="d.json") == alone
    for choice in REWORDED:
        decide(memory, choice)
    assert first(memory, proposal)["score"] == pytest.approx(alone["score"], abs=0.01)


def test_leads_and_near_copies_do_not_unsettle_a_decision(memory, model):
    decide(memory, QUEUE, "inferred", title="Queue")
    assert memory.decisions.settled(QUEUE)["verdict"] == "lead"
    decide(memory, QUEUE)
    score = first(memory, QUEUE)["score"]
    for number in range(8):
        decide(memory, f"{QUEUE} {number}", "inferred")
    assert first(memory, QUEUE)["score"] == score
    for number in range(30):
        decide(memory, QUEUE, about=str(number))
    answer = memory.decisions.settled(QUEUE, limit=31)
    scores = [match["score"] for match in answer["matches"]]
    assert (answer["verdict"], len(scores), scores) == ("settled", 31, sorted(scores, reverse=True))


def test_an_overruled_decision_leads_to_the_one_in_force(memory, model):
    old = decide(memory, QUEUE)
    new = decide(memory, "Move to SQS", supersedes=old)
    answer = memory.decisions.settled(QUEUE)
    found = [(match["iri"], match["via"], match["part"]) for match in answer["matches"]]
    assert (answer["verdict"], found) == ("settled", [(new, old, "chosen"), (old, None, "overruled")])


@pytest.mark.parametrize("method", ["lexical", "hybrid"])
def test_a_match_says_which_part_matched(memory, model, method):
    decide(memory, QUEUE, over="Redis", why="Operations has one less server to patch")
    memory.write(
        '<urn:x:no> a cam:Decision ; cam:chose "Deploy with Kubernetes" ; cam:status "rejected" ;'
        ' cam:provenance "declared" ; cam:declaredBy "ryu" .'
    )
    write_adr()
    memory.decisions.import_adr("adr")
    parts = {
        "Keep the job queue in PostgreSQL": "chosen",
        "PostgreSQL for the job queue, not Redis": "chosen",
        "Put the job queue in Redis": "passed over",
        "Operations should patch servers": "reason",
        "Deploy on Kubernetes": "rejected",
        "Search with Fuse.js": "passed over",
        "Lunr stems words": "chosen",
        "Readers get lost": "context",
    }
    assert {proposal: first(memory, proposal, method=method)["part"] for proposal in parts} == parts
    assert first(memory, "Put the job queue in Redis", method=method)["passage"] == "Redis"


def test_without_a_model_auto_says_why_and_hybrid_refuses(memory, cli):
    decide(memory, QUEUE)
    assert "Only words were compared. The model is turned off" in cli("settled", QUEUE).out
    assert "note" not in memory.decisions.settled(QUEUE, method="lexical")
    with pytest.raises(NotFoundError, match="turned off"):
        memory.decisions.settled(QUEUE, method="hybrid")


def test_what_the_model_cannot_read_is_compared_by_words(memory, model, monkeypatch):
    def note(proposal, **options):
        answer = memory.decisions.settled(proposal, **options)
        assert (answer["method"], answer["verdict"]) == ("lexical", "nothing_found")
        return answer["note"]

    decide(memory, "Логи храним тридцать дней")
    decide(memory, "Protokolle werden dreißig Tage aufbewahrt")
    assert "English" in note("Платежи принимаем картой")
    assert "English" in note("Zahlungen wickeln wir mit Karte ab")
    assert "keywords" in note(" ".join(f"w{n}" for n in range(limits.EMBEDDED_KEYWORDS + 1)))
    monkeypatch.setattr(limits, "EMBEDDED_DECLARED", 0)
    Path("d.json").write_text('[{"iri": "urn:x:d", "text": "Tabs"}]')
    assert "from a file" in note(QUEUE, declared="d.json")


def test_an_impatient_call_embeds_a_handful_at_a_time(memory, model):
    for number in range(limits.NONBLOCKING_CHUNKS + 1):
        decide(memory, f"{QUEUE} {number}")
    methods = [memory.decisions.settled(QUEUE, impatient=True)["method"] for _ in range(2)]
    assert methods == ["lexical", "hybrid"]


def test_an_impatient_call_neither_waits_nor_catches_up_far(memory, model, monkeypatch):
    monkeypatch.setattr(limits, "NONBLOCKING_RECORDS", 2)
    for _ in ("with no index", "with one that is behind"):
        for _ in range(3):
            decide(memory, QUEUE, about=str(len(memory.decisions.list())))
        with pytest.raises(BusyError, match="too far behind"):
            memory.decisions.settled(QUEUE, impatient=True)
        assert memory.decisions.settled(QUEUE)["verdict"] == "settled"
    with locked(memory.path / "index/search/search.lock"), pytest.raises(BusyError, match="for 0 s"):
        memory.decisions.settled(QUEUE, impatient=True)


def test_an_importer_embeds_with_a_bar_only_on_a_terminal(memory, model, cli):
    write_adr()
    assert cli("import", "adr", "adr").err == ""
    assert memory.embed() == 0
    Path("AGENTS.md").write_text("- Always run the tests before you commit.\n")
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "camayoc", "import", "rules", "AGENTS.md"]
    subprocess.run(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}, check=True)
    shown = b""
    while b"Indexing" not in shown and select.select([screen], [], [], 1)[0]:
        shown += os.read(screen, 2**16)
    os.close(screen)
    os.close(terminal)
    assert b"Indexing" in shown
    decide(memory, QUEUE)
    assert memory.embed() == 1
