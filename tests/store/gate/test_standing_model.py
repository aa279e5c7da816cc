"""An owner and two agents act at random, under a clock that jumps. Every surface must agree with a model.

`CAMAYOC_EXAMPLES=300 pytest tests/store/gate/test_standing_model.py` searches for longer.
"""

import itertools
import os
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from camayoc import Memory, NotFoundError, RefusedError
from camayoc._agents.prompts import bearing_on
from camayoc._base import times

EXAMPLES = int(os.environ.get("CAMAYOC_EXAMPLES", "4"))
WORDS = ["alpaca barley", "cobalt dynamo", "falcon garlic", "hazel indigo", "jasper kelvin"]
IRIS = {f"urn:example:{words.split()[0]}": words for words in WORDS}
RETIRED = ("superseded", "deprecated", "rejected")

subjects = st.sampled_from(sorted(IRIS))
writers = st.sampled_from(["owner", "scout", "scribe"])
picks = st.integers(0, 99)


@dataclass(frozen=True)
class Said:
    serial: int
    owner: bool
    trusted: bool
    links: tuple
    status: str = "accepted"
    gone: bool = False


@dataclass(frozen=True)
class Held:
    iri: str
    said: Said
    basis: tuple


class Model:
    """`state` has a `Said` for each subject, a `Held` for each challenge, and a number for each ground."""

    def __init__(self):
        self.state, self.erased, self.changes = {}, [], []

    def live(self, iri):
        said = self.state.get(iri)
        return said if isinstance(said, Said) and not said.gone else None

    def may(self, by, target):
        return (
            target
            and (target.links or not target.gone)
            and by.trusted >= target.trusted
            and by.owner >= target.owner
        )

    def links(self, iri):
        said = self.state.get(iri)
        claims = said and said.trusted and said.status != "rejected"
        return (
            {to for to in said.links if to != iri and self.may(said, self.state.get(to))} if claims else set()
        )

    def below(self, iri):
        found = self.links(iri)
        for _ in IRIS:
            found = found.union(*map(self.links, found))
        return found

    def named_below(self, iri):
        found = {iri}
        for _ in IRIS:
            named = filter(None, map(self.state.get, found))
            found = found.union(*(said.links for said in named if said.trusted and said.status != "rejected"))
        return found

    def counting(self, iri):
        counts = {to for to in self.links(iri) if iri not in self.below(to)}
        return counts if counts and (self.live(iri) or self.superseded(iri)) else set()

    def superseded(self, iri):
        above = (each for each in IRIS if iri in self.links(each) and each not in self.below(iri))
        target = self.state.get(iri)
        by_erased = any(
            iri in e.links and self.may(e, target) and target.serial < e.serial for e in self.erased
        )
        return by_erased or any(self.live(each) or self.superseded(each) for each in above)

    def statuses(self):
        live = filter(self.live, IRIS)
        return {iri: "superseded" if self.superseded(iri) else self.state[iri].status for iri in live}

    def in_force(self):
        return {
            iri
            for iri, status in self.statuses().items()
            if status not in RETIRED and self.state[iri].trusted
        }

    def contested(self, iri, said):
        ring = {each for each in self.below(iri) if iri in self.below(each)} if self.live(iri) else ()
        ring = ring if self.live(iri) else self.named_below(iri)
        live = (each for each in {iri, *said.links, *ring} if self.live(each))
        guarded = {each: self.state[each].owner or ("ground", each) in self.state for each in live}
        return [e for e, owner in guarded.items() if not self.may(said, replace(self.state[e], owner=owner))]

    def forgetting(self, iri, *, undoing=False):
        if iri not in IRIS:
            return {iri: None}
        links = self.counting(iri) if self.superseded(iri) else ()
        ghost = Said(0, self.state[iri].owner, True, tuple(links), gone=True)
        held = {key: each for key, each in self.state.items() if isinstance(each, Held) and each.iri == iri}
        ended = [key for key, each in held.items() if dict(each.basis)[iri] or not undoing]
        ended += [("ground", iri)] if ("ground", iri) in self.state else []
        return {iri: ghost, **dict.fromkeys(ended)}

    def apply(self, change, *, by_owner=True):
        if by_owner:
            self.changes.append({key: (self.state.get(key), new) for key, new in change.items()})
        self.state = {key: value for key, value in (self.state | change).items() if value is not None}

    def undoing(self):
        """What `undo` does, or `None` if it is refused."""

        def kept(value):
            return None if isinstance(value, Said) and value.gone else value

        last = self.changes[-1]
        if last is None or any(kept(self.state.get(key)) != kept(new) for key, (_, new) in last.items()):
            return None
        change = {}
        for key, (old, new) in last.items():
            ending = self.forgetting(key, undoing=True) if kept(new) and not kept(old) else {}
            change |= ending | ({key: old} if old else {})
        return change


class Store(RuleBasedStateMachine):
    def __init__(self, folder, monkeypatch):
        super().__init__()
        folder.mkdir()
        self.source = folder / "pyproject.toml"
        self.owner = Memory.init(folder / ".camayoc")
        self.handles = {
            "owner": self.owner,
            **{n: Memory(self.owner.path, agent=n) for n in ("scout", "scribe")},
        }
        self.model, self.serials, self.offset = Model(), itertools.count(1), timedelta()
        monkeypatch.setattr(times, "now", lambda: datetime.now(UTC) + self.offset)

    def teardown(self):
        for handle in self.handles.values():
            handle.close()

    def pick(self, number, keys):
        keys = sorted(keys)
        return keys[number % len(keys)]

    def live(self):
        return [*filter(self.model.live, IRIS)]

    def waiting(self):
        state = self.model.state
        leads = [iri for iri in self.live() if not state[iri].trusted]
        return leads + [key for key, value in state.items() if isinstance(value, Held)]

    @initialize(chain=st.lists(writers, min_size=2, max_size=4))
    def begin_with_a_chain(self, chain):
        iris = sorted(IRIS)
        for place, writer in enumerate(chain):
            self.write(writer, iris[place], iris[place - 1 : place] if place else [])

    @rule(writer=writers, iri=subjects, tag=st.sampled_from(["declared", "declared", "inferred"]))
    def decide(self, writer, iri, tag):
        self.write(writer, iri, [], tag)

    @rule(writer=writers, iri=subjects, links=st.lists(subjects, min_size=1, max_size=2, unique=True))
    def supersede(self, writer, iri, links):
        self.write(writer, iri, [to for to in links if to != iri])

    @precondition(live)
    @rule(writer=writers, number=picks, status=st.sampled_from(["accepted"] * 3 + ["rejected", "deprecated"]))
    def rewrite(self, writer, number, status):
        iri = self.pick(number, self.live())
        self.write(writer, iri, self.model.state[iri].links, status=status)

    def write(self, writer, iri, links, tag="declared", status="accepted"):
        model, is_owner = self.model, writer == "owner"
        said = Said(next(self.serials), is_owner, tag != "inferred", tuple(links), status)
        turtle = f"""<{iri}> a cam:Decision ; cam:chose "{IRIS[iri]}" ; cam:rationale "r{said.serial}" ;
            cam:provenance "{tag}" ; cam:declaredBy "ryu" ; cam:status "{status}" """
        turtle += "".join(f"; cam:supersedes <{to}> " for to in links) + "."
        old = model.live(iri)
        had = old.links if old and old.trusted and old.status != "rejected" else ()
        if not is_owner and said.trusted and any(to not in had and not model.live(to) for to in links):
            with pytest.raises(RefusedError, match="not a live record"):
                self.handles[writer].write(turtle)
            return
        owners = {
            each for each in model.in_force() if model.state[each].owner or ("ground", each) in model.state
        }
        written, contested = self.handles[writer].write(turtle), model.contested(iri, said)
        assert written["status"] == ("challenge" if contested else "recorded")
        if contested:
            basis = tuple((each, model.live(each)) for each in {iri, *contested})
            self.model.apply({written["challenge"]: Held(iri, said, basis)}, by_owner=is_owner)
        else:
            self.model.apply({iri: said}, by_owner=is_owner)
        assert is_owner or owners <= {each["iri"] for each in self.owner.decisions.list()}

    @precondition(waiting)
    @rule(number=picks)
    def promote(self, number):
        ref = self.pick(number, self.waiting())
        held = self.model.state[ref]
        if isinstance(held, Held) and any(self.model.live(iri) != then for iri, then in held.basis):
            with pytest.raises(RefusedError, match="changed since"):
                self.owner.promote(ref, reason="Agreed")
            return
        self.owner.promote(ref, reason="Agreed")
        iri, said = (held.iri, held.said) if isinstance(held, Held) else (ref, held)
        self.model.apply({ref: None, iri: replace(said, serial=next(self.serials), owner=True, trusted=True)})

    @precondition(waiting)
    @rule(number=picks)
    def reject(self, number):
        ref = self.pick(number, self.waiting())
        self.owner.reject(ref, reason="No")
        self.model.apply(self.model.forgetting(ref))

    @precondition(live)
    @rule(number=picks)
    def forget(self, number):
        iri = self.pick(number, self.live())
        self.owner.forget(iri)
        self.model.apply(self.model.forgetting(iri))

    @precondition(lambda self: self.model.in_force())
    @rule(number=picks)
    def ground(self, number):
        iri = self.pick(number, self.model.in_force())
        if ("ground", iri) not in self.model.state:
            self.source.write_text("[tool.uv]\n")
            self.owner.facts.ground(iri, source=str(self.source), predicate="ptr:/tool/uv", independent=True)
            self.source.write_text("[tool.poetry]\n")
            self.model.apply({("ground", iri): next(self.serials)})

    @rule()
    def undo(self):
        model = self.model
        if not model.changes or (change := model.undoing()) is None:
            with pytest.raises(RefusedError if model.changes else NotFoundError):
                self.owner.undo()
            return
        self.owner.undo()
        model.changes.pop()
        self.model.apply(change, by_owner=False)

    @precondition(live)
    @rule(number=picks, act=st.sampled_from(["forget", "rewrite", "promote"]))
    def change_and_undo(self, number, act):
        before, changes = self.answers(), len(self.model.changes)
        if act == "rewrite":
            self.rewrite("owner", number, "accepted")
        elif act == "forget" or self.waiting():
            getattr(self, act)(number)
        if len(self.model.changes) > changes:
            self.undo()
            assert self.answers() == before

    @precondition(live)
    @rule(number=picks)
    def purge(self, number):
        model, iri = self.model, self.pick(number, self.live())
        ring, before = iri in model.below(iri), model.statuses()
        self.owner.purge(iri)
        model.erased = [replace(each, links=tuple(set(each.links) - {iri})) for each in model.erased]
        model.erased.append(
            replace(model.state[iri], serial=next(self.serials), links=tuple(model.counting(iri)))
        )
        held = (
            key for key, each in model.state.items() if isinstance(each, Held) and iri in dict(each.basis)
        )
        self.model.apply(dict.fromkeys([iri, ("ground", iri), *held]), by_owner=False)
        model.changes.append(None)
        assert ring or model.statuses() == {each: status for each, status in before.items() if each != iri}

    @rule(days=st.sampled_from([-400, 0, 400]))
    def set_the_clock(self, days):
        self.offset = timedelta(days)

    def answers(self):
        rows = [{**row, "id": None, "ref": None} for row in self.owner.decisions.list(all=True)]
        return rows, sorted((each["iri"], each["writer"], each["stale"]) for each in self.owner.review())

    @invariant()
    def every_surface_agrees(self):
        memory, model = self.owner, self.model
        statuses, in_force = model.statuses(), model.in_force()
        trusted = {iri for iri in statuses if model.state[iri].trusted}
        assert {row["iri"]: row["status"] for row in memory.decisions.list(all=True)} == statuses
        assert {row["iri"] for row in memory.decisions.list()} == in_force
        assert {row["iri"] for row in memory.decisions._browse()["decisions"]} == in_force
        assert {row["iri"] for row in memory.review()} == set(self.waiting())
        assert {m["iri"]: m["status"] for m in memory.search(kind="decision")["matches"]} == statuses

        def column(results):
            return {row["decision"]["value"] for row in results.as_json()["results"]["bindings"]}

        pattern = "SELECT ?decision { GRAPH plane:standing { ?decision cam:inForce true } }"
        assert column(memory.query(pattern)) == column(memory.ask("decided-on")) == in_force
        for iri, status in statuses.items():
            matches = memory.decisions.settled(IRIS[iri], limit=5)["matches"]
            assert next(match["status"] for match in matches if match["iri"] == iri) == status
            told = iri in {
                match["iri"] for match in bearing_on(memory, [IRIS[iri]], lambda _: False).decisions
            }
            assert told == (iri in in_force or (iri in trusted and status == "rejected"))
        claimed = {
            iri
            for iri, status in statuses.items()
            if ("ground", iri) in model.state and status not in RETIRED
        }
        assert {claim["iri"] for claim in memory.facts.verify_all()} == claimed
        assert {claim["iri"] for claim in memory.facts.conflicts()["drifted"]} == claimed


def test_every_surface_agrees_with_the_model_after_each_step(backend, request, tmp_path, monkeypatch):
    folders = (tmp_path / f"run{number}" for number in itertools.count())

    def fresh():
        if backend == "postgres":
            monkeypatch.setenv("CAMAYOC_LEDGER", request.getfixturevalue("postgres").emptied_database())
        return Store(next(folders), monkeypatch)

    # Shrinking would replay whole stores for minutes. The steps of a failure are printed as they were.
    run_state_machine_as_test(
        fresh,
        settings=settings(
            max_examples=EXAMPLES // 2 if backend == "postgres" else EXAMPLES,
            stateful_step_count=25,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
