import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from camayoc import ForbiddenError, Memory, UnreadableError, UsageError
from camayoc._base import times
from camayoc._knowledge.facts import sources
from camayoc._knowledge.facts.belief import CheckHistory
from camayoc._knowledge.facts.scheduling import policy, ranking
from camayoc._knowledge.facts.scheduling.ranking import consequences
from camayoc._model.vocabulary import fact_iri

DAY = 86_400.0


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock on."""
    real, ahead = times.now, []
    monkeypatch.setattr(times, "now", lambda: real() + sum(ahead, timedelta()))
    return lambda **span: ahead.append(timedelta(**span))


@pytest.fixture
def budget(memory):
    def configure(**given):
        lines = "".join(f"{name} = {value}\n" for name, value in given.items())
        (memory.path / "camayoc.toml").write_text(f'[command]\nallow = ["cat"]\n[budget]\n{lines}')

    configure()
    return configure


@pytest.fixture
def bind(memory, project, budget):
    """Adds a fact that a file of the same name confirms, read directly or by a command."""

    def add(key, *ways, provenance="declared", **options):
        (project / key).write_text("yes")
        memory.facts.add(key, "yes", provenance=provenance, **options)
        for way in ways or ["source"]:
            memory.facts.ground(key, predicate="equals", **{way: key if way == "source" else f"cat {key}"})

    return add


def tick(memory, field="state"):
    before = memory.status()["tx"]
    checked = {claim["key"]: claim[field] for claim in memory.facts.tick()["checked"]}
    assert (memory.status()["tx"] > before) == bool(checked)
    return checked


def claims_of(size, **given):
    """Verified claims on commands, checked at time 1."""
    usual = dict.fromkeys(policy.Claims._fields[1:], 1.0) | dict.fromkeys(
        ("setbacks", "changes", "held"), 0.0
    )
    usual |= {"half_life": 3 * DAY, "polled": True, "verified": True, "refuted": False, "changed": False}
    columns = {name: np.broadcast_to(value, size).copy() for name, value in (usual | given).items()}
    return policy.Claims([str(number) for number in range(size)], **columns)


def test_an_empty_store_has_nothing_to_do(memory):
    assert (tick(memory), memory.facts.stale()) == ({}, [])


def test_fresh_facts_are_left_alone_even_by_the_audit(memory, bind, budget, wait):
    bind("a.file")
    bind("a.both", "source", "command")
    bind("a.constant", "command", half_life="never")
    memory.facts.add("a.loose", "yes", provenance="declared")
    budget(epsilon=1)
    wait(hours=4)
    assert tick(memory) == {}
    wait(hours=1)
    assert (tick(memory), tick(memory)) == ({"a.both": "verified"}, {})
    wait(days=4000)
    assert (set(tick(memory)), tick(memory)) == ({"a.both", "a.file"}, {})


def test_changed_files_are_taken_at_once_and_only_once(memory, project, bind, budget):
    budget(per_tick=1)
    for key in ("a.edited", "a.deleted", "a.padded", "a.same"):
        bind(key, half_life="never")
    (project / "a.edited").write_text("no!")
    (project / "a.padded").write_text("yes\n\n")
    (project / "a.deleted").unlink()
    assert tick(memory, "usable") == {"a.edited": False, "a.deleted": False, "a.padded": True}
    assert tick(memory) == {}
    (project / "a.deleted").write_text("yes")
    assert tick(memory, "reason") == {"a.deleted": "changed"}


def test_a_changed_file_runs_commands_only_within_the_budget(memory, project, bind, budget):
    budget(per_tick=1, audit_per_tick=0)
    for key in ("a.x", "a.y"):
        bind(key, "source", "command")
        (project / key).write_text("no")
    assert [len(tick(memory)) for _ in range(3)] == [1, 1, 0]


def test_a_file_is_read_once_however_many_facts_it_grounds(memory, project, monkeypatch):
    (project / "list").write_text("ada bob cy")
    for name in ("ada", "bob", "cy"):
        memory.facts.add(f"team.{name}", name, provenance="declared")
        memory.facts.ground(f"team.{name}", source="list", predicate="contains")
    read, real = [], sources.read
    monkeypatch.setattr(
        sources, "read", lambda source, *rest: read.append(source.label) or real(source, *rest)
    )
    assert (tick(memory), read) == ({}, ["list"])


def test_doubted_and_corrected_facts_are_due(memory, project, bind):
    bind("a.doubted", "command", half_life="never")
    bind("a.lead", "command", provenance="inferred")
    memory.facts.doubt("a.doubted", reason="hearsay")
    (project / "a.lead").write_text("no")
    memory.facts.add("a.lead", "no", provenance="inferred", keep_grounds=True)
    assert (tick(memory), tick(memory)) == ({"a.doubted": "verified", "a.lead": "verified"}, {})


def test_a_lead_keeps_its_own_half_life(memory, bind, wait):
    bind("a.lead", provenance="inferred", half_life="1h")
    bind("a.month", half_life="P1M")
    wait(hours=2)
    assert list(tick(memory)) == ["a.lead"]
    wait(days=31)
    assert len(tick(memory)) == 2


def test_a_decision_is_checked_until_it_is_overruled(memory, project):
    (project / "tool").write_text("uv")
    iri = memory.decisions.decide("We use uv", provenance="declared")["iri"]
    memory.facts.ground(iri, source="tool", predicate="equals:uv")
    (project / "tool").write_text("pip")
    assert tick(memory) == {iri: "refuted"}
    memory.decisions.decide("We use pdm", supersedes=iri, provenance="declared")
    (project / "tool").write_text("pdm")
    assert (tick(memory), memory.facts.stale()) == ({}, [])


@pytest.mark.parametrize("trouble", ["failing", "refuted"])
def test_trouble_backs_off(memory, project, bind, wait, trouble):
    bind("a.x", "command", half_life="4m")
    (project / "a.x").unlink() if trouble == "failing" else (project / "a.x").write_text("no")
    taken = []
    for minute in range(1, 18):
        wait(seconds=61)
        taken += [minute] * len(tick(memory))
    assert taken == [1, 2, 4, 8, 16]


def test_untrusted_grounds_are_not_read_and_take_no_place(memory, project, bind, budget, wait, monkeypatch):
    bind("theirs.file")
    bind("theirs.command", "command")
    monkeypatch.setenv("CAMAYOC_KEY_FILE", str(project.parent / "other.key"))
    with Memory(memory.path) as other:
        wait(days=9)
        shutil.copy(project / "theirs.file", project / "ours")
        other.facts.add("ours.x", "yes", provenance="declared")
        other.facts.ground("ours.x", command="cat ours", predicate="equals")
        budget(per_tick=1)
        (project / "theirs.file").write_text("no")
        wait(days=1)
        read, real = [], sources.read
        monkeypatch.setattr(sources, "read", lambda s, *rest: read.append(s.label) or real(s, *rest))
        assert (tick(other), tick(other), read) == ({"ours.x": "verified"}, {}, ["$ cat ours"])


def test_the_rate_of_change_is_learnt_across_corrections(memory, project, bind, wait):
    bind("a.busy", "command")
    bind("a.calm", "command")
    for value in ("one", "two", "three"):
        wait(days=1)
        (project / "a.busy").write_text(value)
        assert tick(memory) == {"a.busy": "refuted", "a.calm": "verified"}
        memory.facts.add("a.busy", value, provenance="declared", keep_grounds=True)
        assert tick(memory) == {"a.busy": "verified"}
    claims = ranking.load(memory._store, 0)
    assert (list(claims.changes), list(np.round(claims.held / DAY))) == ([3, 0], [3, 3])
    wait(hours=3)
    assert list(tick(memory)) == ["a.busy"]


def test_old_changes_fade():
    rhythm = CheckHistory(1.0, changes=20, held=2000, holding=True).after(101.0, "refuted", renewed=False)
    assert (rhythm.changes, rhythm.held, rhythm.setbacks) == pytest.approx((20, 2000, 1))


def test_the_audit_takes_due_facts_that_have_two_sources(memory, bind, budget, wait):
    bind("a.one", "command")
    for key in ("b.two", "c.two"):
        bind(key, "source", "command")
    wait(days=2)
    budget(per_tick=0, epsilon=0)
    assert tick(memory) == {}
    budget(per_tick=0, epsilon=1, audit_per_tick=1)
    assert [tick(memory, "reason") for _ in range(3)] == [{"b.two": "audit"}, {"c.two": "audit"}, {}]


def test_the_audit_chance_is_epsilon_by_centrality():
    claims, budget = claims_of(10_000, sources=2.0, consequence=2.25), policy.Budget(0, 10_000)
    drawn = policy.choose(claims, 9 * DAY, budget, lambda _: True)
    assert len(drawn) == pytest.approx(450, abs=60)
    assert drawn == policy.choose(claims, 9 * DAY, budget, lambda _: True)


def test_two_schedulers_check_each_fact_once(memory, bind, wait):
    keys = [f"a.n{number}" for number in range(6)]
    for key in keys:
        bind(key, "command")
    wait(days=2)

    def run(_):
        with Memory(memory.path) as handle:
            return [claim["key"] for claim in handle.facts.tick()["checked"]]

    with ThreadPoolExecutor(2) as pool:
        assert Counter(key for checked in pool.map(run, range(2)) for key in checked) == Counter(keys)


def test_a_fact_checked_since_the_ranking_is_skipped(memory, bind, wait, monkeypatch):
    bind("a.x", "command")
    wait(days=2)
    real = ranking.load
    monkeypatch.setattr(ranking, "load", lambda *given: (real(*given), memory.facts.verify("a.x"))[0])
    assert memory.facts.tick()["checked"] == []


def test_the_worked_example_of_centrality_and_priority(memory, project, bind):
    for key in ("e.a", "e.b", "e.c"):
        bind(key)
    (project / "other").write_text("no")
    memory.facts.ground("e.c", source="other", predicate="equals")
    memory.facts.add("e.d", "yes", provenance="declared")
    ranked = memory.facts.stale()
    assert [fact["centrality"] for fact in ranked] == [2.25] * 4
    assert (ranked[-1]["key"], ranked[-1]["next_check"]) == ("e.d", None)
    assert ranked[-1]["priority"] == pytest.approx(0.6 * 2.25 / 1e6)
    file = claims_of(1, confidence=0.9, consequence=2.25, polled=False)
    assert policy.priority(file, 1 + 3 * DAY) == pytest.approx([0.675])


def test_only_trusted_links_add_consequence(memory, bind):
    bind("a.cited")
    bind("b.rumoured")
    for name, key, tag in (("n", "a.cited", '"declared"'), ("m", "b.rumoured", '"inferred"')):
        note = f'<urn:x:{name}> a cam:Note ; cam:content "{name}" ; cam:about <{fact_iri(key)}>'
        memory.write(f'{note} ; cam:provenance {tag} ; cam:declaredBy "ryu" .')
    assert {f["key"]: f["centrality"] for f in memory.facts.stale()} == {"a.cited": 2.25, "b.rumoured": 1.5}


def test_dense_cycles_converge():
    iris = [fact_iri(f"e{number}.r") for number in range(12)]
    links = [(one, other) for one in iris for other in iris if one != other]
    assert consequences(dict.fromkeys(iris, "verified"), links) == pytest.approx([3.0] * 12, abs=1e-3)


@given(st.integers(0, 2**32), st.integers(1, 9))
def test_every_due_claim_is_checked_within_the_bound(seed, per_tick):
    """Even if all are due again at every tick, and their priorities differ a billionfold."""
    chance, size = np.random.default_rng(seed), 12
    claims = claims_of(size, half_life=1.0, cost=10 ** chance.uniform(-3, 6, size))
    bound, last = -(-size // -(-per_tick // 4)) + 1, np.zeros(size)
    for turn in range(1, 2 * bound + 2):
        chosen = list(policy.choose(claims, turn * 60.0, policy.Budget(per_tick, 0), lambda _: True))
        assert len(chosen) == per_tick
        claims.attempted[chosen], last[chosen] = turn * 60.0, turn
        assert turn - last.min() < bound


def test_agents_may_rank_but_not_tick(memory, agent, project, bind):
    bind("a.same")
    bind("b.edited")
    (project / "b.edited").write_text("no")
    before = memory.status()["tx"]
    assert [(f["key"], f["groundedness"]) for f in agent.facts.stale(1)] == [("b.edited", "refuted")]
    with pytest.raises(ForbiddenError):
        agent.facts.tick()
    with pytest.raises(UsageError):
        agent.facts.stale(0)
    assert memory.status()["tx"] == before


@pytest.mark.parametrize("given", [{"per_tick": -1}, {"epsilon": "nan"}, {"audit_per_tick": '"5"'}])
def test_a_bad_budget_is_named(memory, budget, given):
    budget(**given)
    with pytest.raises(UnreadableError, match=f"budget.{next(iter(given))}"):
        memory.facts.tick()


def test_the_commands(cli, project, bind):
    bind("a.x")
    (project / "a.x").write_text("no")
    assert "refuted" in cli("stale").out
    assert cli("tick").out.splitlines()[1].split()[:3] == ["a.x", "changed", "refuted"]
    assert cli("tick", "--json").json == {"checked": []}


def test_an_idle_tick_is_not_ranked_again_until_something_happens(memory, bind, project, wait, monkeypatch):
    load, ranked = ranking.load, []
    monkeypatch.setattr(ranking, "load", lambda *given: ranked.append(1) or load(*given))

    def settle():
        assert tick(memory) == {}
        ranked.clear()
        assert (tick(memory), ranked) == ({}, [])

    bind("a.b")
    settle()
    memory.facts.doubt("a.b", reason="old")
    assert tick(memory) == {"a.b": "verified"}
    settle()
    wait(days=4)
    assert tick(memory, "reason") == {"a.b": "due"}
    settle()
    (memory.path / "index" / "lull.json").write_text("[")
    settle()
    (project / "a.b").write_text("no")
    assert tick(memory) == {"a.b": "refuted"}
