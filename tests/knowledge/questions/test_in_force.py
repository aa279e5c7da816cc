"""The stored questions, the patterns and `why` agree with `decisions` on what is in force."""

import random
from contextlib import suppress

import pytest

from camayoc import CamayocError
from camayoc._model.vocabulary import CAM

NAMES = "abcde"


def wander(memory, agent, seed):
    """Links in any direction, by either writer, with subjects forgotten, restored and purged between."""
    rng = random.Random(seed)
    for _ in range(40):
        name, roll = rng.choice(NAMES), rng.random()
        links = "".join(
            f"; cam:supersedes <urn:x:{to}>" for to in rng.sample(NAMES, rng.choice([0, 1, 1, 2]))
        )
        status = rng.choice(["accepted"] * 5 + ["proposed", "rejected", "deprecated"])
        rdf = f"""@prefix cam: <{CAM}> . <urn:x:{name}> a cam:Decision ; cam:chose "{name}" ;
            cam:status "{status}" ; cam:provenance "observed" ; cam:evidence "a call" {links} ."""
        with suppress(CamayocError):
            if roll < 0.7:
                rng.choice([memory, memory, agent]).write(rdf)
            elif roll < 0.87:
                memory.forget(f"urn:x:{name}", reason="Gone")
            elif roll < 0.97:
                memory.undo()
            else:
                memory.purge(f"urn:x:{name}", reason="Erased")
        yield


def column(results, name):
    return sorted(row[name]["value"] for row in results.as_json()["results"]["bindings"])


def chosen(memory, as_of=None):
    return sorted(row["chose"] for row in memory.decisions.list(as_of=as_of))


@pytest.mark.parametrize("seed", range(3))
def test_the_history_agrees_with_the_list_at_every_time(memory, agent, seed):
    for step, _ in enumerate(wander(memory, agent, seed)):
        if step % 8 == 0:  # So that the index also catches up.
            assert column(memory.ask("believed-at", {"at": "now"}), "says") == chosen(memory)
    times = {entry["time"] for entry in memory.log(limit=100)}
    assert len(times) > 10
    for time in times:
        assert column(memory.ask("believed-at", {"at": time}), "says") == chosen(memory, time)


def test_the_patterns_and_why_agree_with_the_list(memory, agent):
    patterns = {
        "applies": "{{in-force ?d}}",
        "both": "{{in-force ?d}} FILTER({{rejected ?d}})",
        "overruled": "FILTER({{overruled ?d}})",
        "said": '{{standing ?d ?s}} FILTER(?s = "superseded")',
    }
    folder = memory.path / "questions"
    folder.mkdir(exist_ok=True)
    query = "SELECT ?c { {{decision ?d ?c}} %s }"
    (folder / "team.toml").write_text(
        "".join(f"[{n}]\nquestion = 'Which {n}?'\nsparql = '{query % p}'\n" for n, p in patterns.items())
    )

    def asked(name):
        return column(memory.ask(name), "c")

    for step, _ in enumerate(wander(memory, agent, 7)):
        if step % 5 == 4:
            rows = memory.decisions.list(all=True)
            superseded = sorted(row["chose"] for row in rows if row["status"] == "superseded")
            assert column(memory.ask("decided-on"), "choice") == asked("applies") == chosen(memory)
            assert asked("both") == []
            assert asked("overruled") == superseded
            assert asked("said") == superseded
            for row in rows:
                told = memory.why(row["iri"])
                assert (told["status"], told["superseded_by"]) == (row["status"], row["superseded_by"])
