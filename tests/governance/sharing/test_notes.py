import pytest

from camayoc import Memory, RefusedError, UsageError

SAID = {"provenance": "declared"}


def contents(memory, **filters):
    return [note["content"] for note in memory.notes.list(**filters)]


def test_filters_are_exact_and_notes_are_private_by_default(memory):
    memory.notes.remember("card", scope="payments", **SAID)
    with Memory(subject="user-1") as about_user:
        about_user.notes.remember(
            {"seat": "aisle"}, kind="preference", consent="public", provenance="inferred"
        )
    assert contents(memory) == ["card", {"seat": "aisle"}]
    assert contents(memory, scope="payments") == contents(memory, kind="fact") == ["card"]
    assert (
        contents(memory, min_consent="shareable") == contents(memory, subject="user-1") == [{"seat": "aisle"}]
    )
    with pytest.raises(UsageError):
        contents(memory, min_consent="open")


def test_repeating_is_unchanged_and_a_correction_ends_the_old_note(memory, agent):
    first = memory.notes.remember({"a": 1, "b": 2}, scope="s", **SAID)
    assert memory.notes.remember({"b": 2, "a": 1}, **SAID) == {**first, "status": "unchanged"}
    assert agent.notes.remember({"a": 1, "b": 2}, provenance="inferred")["status"] == "unchanged"
    assert (
        agent.notes.remember("mine", supersedes=first["id"], provenance="inferred")["status"] == "challenge"
    )
    statuses = [memory.notes.remember("two", supersedes=first["id"], **SAID)["status"] for _ in range(2)]
    assert (statuses, contents(memory, scope="s")) == (["recorded", "unchanged"], ["two"])
    with pytest.raises(RefusedError):
        memory.notes.remember("two")


def test_a_note_is_copied_and_can_be_remembered_again_after_forgetting(memory):
    content = {"seat": "aisle"}
    memory.forget(memory.notes.remember(content, **SAID)["id"])
    memory.notes.remember(content, **SAID)
    content["seat"] = "window"
    assert (contents(memory), memory.audit()["ok"]) == ([{"seat": "aisle"}], True)


@pytest.mark.parametrize("content", [float("nan"), 2**53, 1e20, {1: 2}, b"bytes", "\ud800"])
def test_what_cannot_be_signed_is_refused(memory, content):
    with pytest.raises(UsageError):
        memory.notes.remember(content, **SAID)


def test_the_command_takes_json_or_text_and_misreads_neither(memory, cli):
    for typed in ("1.10", "42", "[draft] later", '{"a": [1]}'):
        assert cli("remember", typed, "--provenance", "declared").status == 0
    assert cli("remember", '{"a": 1, "a": 2}', "--provenance", "declared").status == 1
    assert [note["content"] for note in cli("notes", "--json").json] == [
        "1.10",
        42,
        "[draft] later",
        {"a": [1]},
    ]


def test_a_note_written_as_rdf_cannot_pose_as_another_or_break_the_list(memory, agent):
    real = memory.notes.remember("Use the staging key", provenance="declared")
    [fingerprint] = memory.why(real["iri"])["properties"]["cam:fingerprint"]
    memory.forget(real["iri"])
    agent.write(f"""<urn:example:n> a cam:Note ; cam:content "Use the live key" ; cam:wraps "not JSON" ;
        cam:fingerprint <{fingerprint}> ; cam:provenance "declared" ; cam:declaredBy "ryu" .""")
    assert memory.notes.remember("Use the staging key", provenance="declared")["status"] == "recorded"
    listed = [(note["content"], note["wraps"]) for note in memory.notes.list()]
    assert listed == [("Use the live key", None), ("Use the staging key", None)]
