"""Three people and their agents work in four clones, and share through real git merges.

SYNC_EXAMPLES=500 makes a long run of it.
"""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from camayoc import Memory, NotFoundError, RefusedError, generate_keypair
from camayoc._model.signing import to_base64

KEYS = {name: generate_keypair() for name in ("ann", "bob", "cat", "onlooker", "late")}
CLONES = ("ann", "ann.laptop", "bob", "cat")
FACTS = ("db.port", "db.host")

clones, picks = st.sampled_from(CLONES), st.integers(0, 5)
tags = st.sampled_from(["declared", "declared", "declared", "inferred"])
by_agent = st.sampled_from([False, False, True])


def git(folder, script):
    subprocess.run(script, shell=True, cwd=folder, check=True, capture_output=True)


def answers(memory):
    facts = {}
    for key in FACTS:
        with suppress(NotFoundError):
            fact = memory.facts.recall(key)
            facts[key] = (fact["value"], fact["provenance"], fact["writer"])
    decisions = sorted(
        (row["iri"], row["why"] or "", row["status"], row["superseded_by"] or "", row["writer"]["role"])
        for row in memory.decisions.list(all=True)
    )
    waiting = sorted((row["kind"], row["text"], row["disputed"]) for row in memory.review())
    return facts, decisions, waiting


class Team(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root, self.stores, self.written = Path(tempfile.mkdtemp(dir=Path.cwd())), {}, 0
        self.pushes, self.pulled, self.pushed = 0, {}, {}
        # Whether a value is owed for each fact. It is `None` once someone may have meant it to go.
        self.owed = dict.fromkeys(FACTS, False)

    @initialize(has_maintainer=st.booleans())
    def start(self, has_maintainer):
        git(self.root, "git init -q --bare origin && git clone -q origin first")
        (self.root / "first/.camayoc").mkdir()
        (self.root / "first/.camayoc/camayoc.toml").write_text(
            "".join(
                f'[trust."{to_base64(key)}"]\nname = "{name}"\n'
                + "maintainer = true\n" * (has_maintainer and name == "cat")
                for name, (_, key) in KEYS.items()
            )
        )
        git(self.root / "first", "git add -A && git commit -qm Start && git push -qu origin HEAD")
        for name in (*CLONES, "onlooker"):
            self.join(name)

    def join(self, name):
        git(self.root, f"git clone -q origin {name}")
        self.stores[name] = Memory(self.root / name / ".camayoc", create=True, key=self.key(name))
        return self.stores[name]

    def key(self, clone):
        return KEYS[clone.partition(".")[0]][0]

    def write(self, clone, is_agent, action):
        self.written += 1
        agent = "claude" if is_agent else None
        with Memory(self.stores[clone].path, key=self.key(clone), agent=agent) as memory:
            return action(memory, {"by": clone})

    def decision(self, clone, pick):
        listed = self.stores[clone].decisions.list(all=True)
        return listed[pick % len(listed)] if listed else None

    @rule(clone=clones, key=st.sampled_from(FACTS), value=st.integers(1, 3), tag=tags, is_agent=by_agent)
    def add(self, clone, key, value, tag, is_agent):
        said = self.write(clone, is_agent, lambda m, by: m.facts.add(key, str(value), provenance=tag, **by))
        if said["status"] == "recorded" and self.owed[key] is False:
            self.owed[key] = True

    @rule(
        clone=clones, pick=picks, link=st.sampled_from([None, "supersedes", "supersedes"]), is_agent=by_agent
    )
    def decide(self, clone, pick, link, is_agent):
        older = self.decision(clone, pick)
        said = {"provenance": "declared", **({link: older["iri"]} if older and link else {})}
        self.write(clone, is_agent, lambda m, by: m.decisions.decide(f"choice {self.written}", **said, **by))

    @rule(clone=clones, why=st.sampled_from(["cheap", "fast"]), is_agent=by_agent)
    def decide_the_same(self, clone, why, is_agent):
        self.write(
            clone, is_agent, lambda m, by: m.decisions.decide("Redis", why=why, provenance="declared", **by)
        )

    @rule(clone=clones, pick=picks, is_fact=st.booleans())
    def forget(self, clone, pick, is_fact):
        ref = FACTS[pick % 2] if is_fact else (self.decision(clone, pick) or {}).get("iri", "none")
        with suppress(NotFoundError):
            self.stores[clone].forget(ref)
            self.owed[ref] = None

    @rule(clone=clones)
    def undo(self, clone):
        with suppress(NotFoundError, RefusedError):
            if self.stores[clone].undo()["operation"] not in ("promote", "reject", "decide"):
                self.owed = dict.fromkeys(FACTS)

    @rule(clone=clones, pick=picks, verdict=st.sampled_from(["promote", "reject"]), syncs=st.booleans())
    def rule_on(self, clone, pick, verdict, syncs):
        if syncs:
            self.exchange(clone)
        if waiting := self.stores[clone].review():
            row = waiting[pick % len(waiting)]
            with suppress(RefusedError):
                getattr(self.stores[clone], verdict)(row["iri"], reason="Ruled")
            if row["kind"] == "lead" and verdict == "reject":
                self.owed = dict.fromkeys(FACTS)

    @rule(clone=clones)
    def share(self, clone):
        self.exchange(clone)

    def exchange(self, clone):
        """Git is slow to start, so it is run only when it has something to do."""
        folder, commit = self.root / clone, "git add -A && git commit -qm Sync --allow-empty"
        if self.pulled.get(clone) != self.pushes:
            git(folder, f"{commit} && git pull -q --no-rebase --no-edit")
        synced = self.stores[clone].packs.sync()
        if synced["shared"] and (text := Path(synced["file"]).read_text()) != self.pushed.get(clone):
            git(folder, f"{commit} && git push -q")
            self.pushes, self.pushed[clone] = self.pushes + 1, text
        self.pulled[clone] = self.pushes
        assert synced["skipped"] == []
        return synced

    @rule(order=st.permutations([*CLONES, "onlooker"]))
    def all_exchange(self, order):
        for clone in order:
            self.exchange(clone)

    @rule(clone=clones)
    def sync_without_git(self, clone):
        self.stores[clone].packs.sync()

    def teardown(self):
        try:
            if self.stores:
                self.compare()
        finally:
            for memory in self.stores.values():
                memory.close()
            shutil.rmtree(self.root)

    def compare(self):
        for clone in CLONES * 2:
            self.exchange(clone)
        synced = {name: self.exchange(name) for name in self.stores}
        late = self.join("late")
        files = sorted(late.path.glob("shared/*.jsonl"), reverse=True)
        texts = [file.read_bytes() for file in files]
        for file in files:
            file.unlink()
        for file, text in zip(files, texts, strict=True):
            file.write_bytes(text)
            late.packs.sync()
        state, expected = late.packs.sync()["state"], answers(late)
        assert synced["onlooker"]["private_rulings"] == 0
        for name, last in synced.items():
            memory = self.stores[name]
            again = memory.packs.sync()
            assert (name, last["state"], again["state"], again["tx"]) == (name, state, state, None)
            assert memory.status()["sync"]["private_rulings"] == last["private_rulings"]
            if not last["private_rulings"]:
                facts, decisions, waiting = answers(memory)
                assert (name, facts, decisions) == (name, *expected[:2])
                # What its own agents asked of an owner is between the two of them.
                assert set(waiting) >= set(expected[2])
        assert answers(self.stores["onlooker"]) == expected
        assert all(key in expected[0] for key, is_owed in self.owed.items() if is_owed)
        assert self.stores["ann"].audit()["problems"] == []


def test_every_store_comes_to_one_state_and_loses_nothing():
    examples = int(os.environ.get("SYNC_EXAMPLES", "3"))
    chosen = settings(
        max_examples=examples,
        stateful_step_count=30,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    run_state_machine_as_test(Team, settings=chosen)
