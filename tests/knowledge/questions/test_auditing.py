"""A record keeps its writer's commit, and an auditor's questions agree with the commands."""

import json
import os
import random
import subprocess
from contextlib import suppress

import pytest

from camayoc import CamayocError, Memory, NotFoundError
from camayoc._app.cli import main
from camayoc._model.record import Record
from tests.governance.sharing.test_disputes import team  # noqa: F401
from tests.knowledge.questions.test_in_force import wander
from tests.knowledge.questions.test_queries import cells

SAID = {"provenance": "declared"}


def git(folder, *arguments):
    return subprocess.check_output(["git", "-C", folder, *arguments], text=True).strip()


def commit(folder):
    git(folder, "init", "--quiet")
    git(folder, "commit", "--allow-empty", "-m", os.urandom(4).hex())
    return git(folder, "rev-parse", "HEAD")


def asked(memory, name, columns, **params):
    return [tuple(row[each] for each in columns.split()) for row in cells(memory.ask(name, params))]


def test_an_open_handle_signs_each_write_with_the_commit_of_that_moment(memory, agent, project):
    memory.facts.add("api.port", "1", **SAID)
    first = commit(project)
    assert memory.facts.add("api.port", "1", **SAID)["status"] == "unchanged"
    memory.undo(memory.facts.add("api.port", "2", **SAID)["tx"])
    agent.facts.add("api.host", "a", provenance="observed", evidence="a call")
    second = commit(project)
    memory.undo(memory.facts.add("api.host", "b", **SAID)["tx"])
    assert asked(memory, "who-wrote", "commit", record="api.port") == [("",), (first,), ("",)]
    assert asked(memory, "who-wrote", "writer role commit operation actor", record="api.host")[:2] == [
        ("scout", "agent", first, "undo", "ryu"),
        ("ryu", "owner", second, memory.log()[1]["operation"], "ryu"),
    ]
    assert asked(memory, "written", "says", commit=f" {second[:7].upper()} ") == [("api.host = b",)]
    assert [(entry["commit"], entry["subjects"][0]["commit"]) for entry in memory.log(limit=2)] == [
        (None, first),
        (second, second),
    ]
    live = memory.query("SELECT ?c { ?f cam:key ?k GRAPH plane:standing { ?f cam:writtenAtCommit ?c } }")
    assert cells(live) == [{"c": first}]
    assert memory.audit()["ok"]
    memory.purge("api.host", reason="Erased")
    with pytest.raises(NotFoundError, match="purged"):
        memory.ask("who-wrote", {"record": "api.host"})
    assert asked(memory, "written", "says", commit=second) == []


def test_a_worktree_has_its_own_commit(memory, project, tmp_path, monkeypatch):
    commit(project)
    git(project, "worktree", "add", "--quiet", str(tmp_path / "side"))
    own = commit(tmp_path / "side")
    monkeypatch.chdir(tmp_path / "side")
    with Memory() as there:
        there.facts.add("api.port", "1", **SAID)
    assert asked(memory, "who-wrote", "commit", record="api.port") == [(own,)]


@pytest.mark.parametrize("salt", ["", "0" * 32, f"{'0' * 32}@main", f"{'0' * 32}@{'a' * 40}\n"])
def test_only_a_hash_is_taken_for_a_commit(salt):
    assert Record("", json.dumps({"content": {"salt": salt}}), b"", b"").commit is None


def test_teammates_see_each_side_with_its_writers_commit(team):  # noqa: F811
    made = {name: commit(team[name].path.parent) for name in ("ann", "bob", "cat")}
    team["ann"].facts.add("db.port", "a", **SAID)
    team["ann"].facts.add("db.host", "h", **SAID)
    team["bob"].facts.add("db.port", "b", **SAID)
    commit(team["ann"].path.parent)
    team.sync()
    cat = team["cat"]
    assert asked(cat, "who-wrote", "commit operation", record="db.host") == [(made["ann"], "sync")]
    assert {entry["commit"] for entry in cat.log() if entry["operation"] == "sync"} == {None}
    for memory in (team["ann"], cat):
        [row] = memory.review()
        assert sorted(asked(memory, "disputed", "state by says commit challenge")) == sorted(
            ("disputed", each["by"], each["text"], made[each["by"]], row["iri"]) for each in row["said"]
        )
    then = cat.log()[0]["time"]
    team.rule("ann", "promote")
    team.sync()
    assert (len(cat.ask("disputed").rows), len(cat.ask("disputed", {"at": then}).rows)) == (0, 2)


@pytest.mark.parametrize("seed", range(2))
def test_the_questions_agree_with_the_commands(memory, agent, project, seed):
    rng, commits, waiting = random.Random(seed), {}, {}
    for step, _ in enumerate(wander(memory, agent, seed)):
        with suppress(CamayocError, IndexError):
            if step % 7 == 6:
                rng.choice([memory.promote, memory.reject])(
                    rng.choice(memory.review())["iri"], reason="Ruled"
                )
        if step % 10 == 0:
            commits[memory.status()["tx"]] = commit(project)
            memory.facts.add("api.step", str(step), **SAID)
        if step % 5 == 4:
            waiting[memory.log()[0]["time"]] = memory.review()
    assert any(waiting.values())
    for time, rows in waiting.items():
        listed = memory.decisions.list(as_of=time)
        assert sorted(
            asked(memory, "believed-at", "subject writer role", at=time, kind="decision")
        ) == sorted((row["iri"], row["writer"]["name"], row["writer"]["role"]) for row in listed)
        kept = (row for row in rows if memory.why(row["id"])["state"] != "purged")
        assert {*asked(memory, "disputed", "challenge by says", at=time)} >= {
            (row["iri"], row["writer"], each["text"]) for row in kept for each in row["proposes"]
        }
        assert {iri for (iri,) in asked(memory, "disputed", "challenge", at=time)} <= {r["iri"] for r in rows}
    everything = asked(memory, "written", "subject tx writer role atCommit")
    for subject in {row[0] for row in everything}:
        versions = [each["id"] for each in memory.why(subject)["history"] if each["state"] != "purged"]
        told = [memory.why(each) for each in versions]
        expected = [(str(t["tx"]), *t["writer"].values(), t["commit"] or "") for t in told]
        assert asked(memory, "who-wrote", "tx writer role commit", record=subject) == expected
        assert [row[1:] for row in everything if row[0] == subject] == expected
        for each in (each for each in told if each["operation"] != "undo"):
            assert each["commit"] == next((commits[tx] for tx in reversed(commits) if tx < each["tx"]), None)


def test_an_answer_about_the_past_says_that_it_leaves_out_followed_files(memory, project, capsys):
    def warns(*arguments):
        with suppress(SystemExit):
            main([*arguments])
        return "Followed files are left out" in capsys.readouterr().err

    past = [("decisions",), ("query", "ASK {}"), ("ask", "decided-on"), ("export", "--json")]
    assert not any(warns(*command, "--as-of", "tx:1") for command in past)
    (project / "AGENTS.md").write_text("- Never push to main.\n")
    (memory.path / "camayoc.toml").write_text('[follow]\nrules = ["AGENTS.md"]\n')
    assert all(warns(*command, "--as-of", "tx:1") for command in past)
    assert warns("ask", "believed-at", "-p", "at=now")
    assert not any(warns(*command) for command in past)
    assert not warns("decisions", "--as-of", "2999-01-01")
