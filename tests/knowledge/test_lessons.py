import tomllib
from pathlib import Path

import pytest

from camayoc._knowledge.facts.plain import plainly
from camayoc._knowledge.lessons import lessons_for
from camayoc._knowledge.paths import Asked
from camayoc._store.search.embedding import Embedder
from tests.knowledge.jev.conftest import stub  # noqa: F401

CSP = "Editor runtime styles vanish under CSP because Tauri injects a nonce."
SAID = {"provenance": "declared", "by": "ann"}


def texts(memory, proposal, **options):
    return [lesson["text"] for lesson in memory.decisions.settled(proposal, **options)["notes"]]


def for_file(memory, path):
    return lessons_for(memory._store, Asked(memory._store.project, [path]))


def grounded(memory, project, name="release.md"):
    (project / name).write_text("The owner is ryu.\n")
    memory.facts.add("release.owner", "ryu", **SAID)
    return memory.facts.ground("release.owner", source=name.replace("@", r"\@"), predicate="contains")


@pytest.mark.parametrize("impatient", [False, True])
def test_a_note_on_the_subject_comes_back_and_leaves_the_verdict_alone(memory, impatient):
    note = memory.notes.remember(CSP, **SAID)
    memory.notes.remember("The editor's tests need a display.", **SAID)
    answer = memory.decisions.settled("Editor styles vanish under CSP", impatient=impatient)
    assert answer["verdict"] == "empty"
    (lesson,) = answer["notes"]
    assert (lesson["iri"], lesson["kind"], lesson["text"], lesson["key"]) == (note["iri"], "note", CSP, None)
    assert (lesson["provenance"], lesson["writer"]["role"]) == ("declared", "owner")
    assert texts(memory, "Rename the editor package") == []


def test_a_new_note_is_found_by_meaning_and_the_proposal_is_embedded_once(memory, model, monkeypatch):
    note = "The database migration hangs if the worker is still running."
    memory.notes.remember(note, **SAID)
    proposal, seen, read = "Why is my schema migration stuck?", [], Embedder._run
    monkeypatch.setattr(Embedder, "_run", lambda self, text: seen.append(text) or read(self, text))
    assert texts(memory, proposal, impatient=True) == [note]
    assert seen.count(proposal) == 1
    assert texts(memory, proposal, method="lexical") == []
    assert texts(memory, "Change the colour of the login button") == []


@pytest.mark.parametrize(("method", "least", "most"), [("hybrid", 13, 1), ("lexical", 7, 2)])
def test_prompts_that_were_kept_back_bring_their_notes_and_few_others(memory, model, method, least, most):
    labelled = tomllib.loads((Path(__file__).parent / "fixtures" / "lessons.toml").read_text())
    for note in labelled["notes"]:
        memory.notes.remember(note["text"], **SAID)
    kept = labelled["notes"][1::2]
    found = sum(
        note["text"] in texts(memory, prompt, method=method) for note in kept for prompt in note["on"]
    )
    others = [*labelled["chatter"], *(prompt for note in kept for prompt in note["off"])]
    spoke = sum(bool(texts(memory, prompt, method=method)) for prompt in others)
    print(found, spoke)
    assert found >= least
    assert spoke <= most


def test_only_the_present_text_of_a_note_comes_back(memory):
    first = memory.notes.remember(CSP, **SAID)
    second = memory.notes.remember("Styles no longer vanish under CSP.", supersedes=first["iri"], **SAID)
    assert texts(memory, "styles vanish under CSP") == ["Styles no longer vanish under CSP."]
    memory.forget(second["iri"], reason="Mended")
    assert texts(memory, "styles vanish under CSP") == []


def test_leads_never_crowd_out_a_trusted_note(memory, agent):
    memory.notes.remember(CSP, **SAID)
    for number in range(40):
        agent.notes.remember(f"Styles vanish under CSP {number}", provenance="inferred")
    found = memory.decisions.settled("styles vanish under CSP")["notes"]
    assert [lesson["provenance"] for lesson in found] == ["declared", "inferred", "inferred"]


def test_a_note_for_other_paths_is_left_out(memory):
    memory.notes.remember(CSP, path="editor/**", **SAID)
    assert texts(memory, "styles vanish under CSP", path=["editor/a.ts"]) == [CSP]
    assert texts(memory, "styles vanish under CSP", path=["api/a.py"]) == []


def test_a_long_note_is_cut_to_the_passage_that_matters(memory):
    memory.notes.remember("Nothing of note happened on this day. " * 60 + CSP, **SAID)
    (text,) = texts(memory, "styles vanish under CSP")
    assert CSP in text
    assert len(text) < 500


def test_a_fact_comes_back_only_while_it_can_be_relied_on(memory, project):
    memory.facts.add("release.owner", "ryu", **SAID)
    assert texts(memory, "Ask the release owner") == []
    grounded(memory, project)
    assert texts(memory, "Ask the release owner") == ["release.owner = ryu"]
    (project / "release.md").write_text("The owner is kim.\n")
    assert texts(memory, "Ask the release owner") == []
    assert for_file(memory, "release.md") == []


def test_the_lessons_for_a_file_come_most_particular_first_and_leads_last(memory, agent, project):
    agent.notes.remember("A guess", path="a@b.md", provenance="inferred")
    for text, path in (("Exact", "/a@b.md"), ("Wide", "*.md"), ("Other", "src/**"), ("Nowhere", ())):
        memory.notes.remember(text, path=path, **SAID)
    grounded(memory, project, "a@b.md")
    found = for_file(memory, "a@b.md")
    assert [lesson["text"] for lesson in found] == ["Exact", "Wide", "release.owner = ryu", "A guess"]
    assert (found[2]["key"], found[2]["paths"]) == ("release.owner", ["a@b.md"])


def test_a_fact_is_told_in_plain_words(memory, project):
    memory.facts.add("release.owner", "ryu", **SAID)
    assert plainly(memory.facts.recall("release.owner")).startswith("Do not rely on it yet: nothing has")
    grounded(memory, project)
    assert plainly(memory.facts.recall("release.owner")).startswith(
        "You can rely on it: release.md confirmed"
    )
    (project / "release.md").write_text("The owner is kim.\n")
    assert plainly(memory.facts.recall("release.owner")).startswith("Do not rely on it: release.md refutes")


def test_the_commands_say_what_is_so_without_figures(memory, project, cli):
    grounded(memory, project)
    decision = memory.decisions.decide("We use uv", **SAID)["iri"]
    memory.facts.ground(decision, source="release.md", predicate="contains:uv")
    said = {command: cli(*command.split()).out for command in ("why release.owner", "conflicts", "stale")}
    assert "You can rely on it" in said["why release.owner"]
    assert "3 days" in said["why release.owner"]
    assert "Mend the code, or supersede" in said["conflicts"]
    assert "the code departs" in said["stale"]
    assert not any(word in text for text in said.values() for word in ("P3D", "confidence", "usable"))


def test_remember_says_that_a_note_stays_private(memory, cli):
    command = ("remember", CSP, "--provenance", "declared")
    assert "--consent shareable" in cli(*command).err
    memory.notes.remember(CSP, consent="shareable", provenance="declared")
    assert cli(*command).err == ""


def test_jev_is_sent_no_note(memory, stub):  # noqa: F811
    memory.decisions.decide("Styles go in files, for CSP", **SAID)
    memory.notes.remember(CSP, **SAID)
    assert texts(memory, "styles vanish under CSP", method="jev") == [CSP]
    assert stub.requests
    assert "nonce" not in str(stub.requests)
