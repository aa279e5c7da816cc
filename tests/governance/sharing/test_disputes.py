"""What each store answers when teammates disagree, and after someone rules."""

import shutil
from pathlib import Path

import pytest

from camayoc import Memory, NotFoundError, generate_keypair

SAID = {"provenance": "declared"}


class Team:
    """Stores that read one folder of shared files. `ann.laptop` is a second store of `ann`."""

    def __init__(self, root):
        self.root, self.stores = root, {}
        self.keys = {name: generate_keypair()[0] for name in ("ann", "bob", "cat", "max")}
        (root / "shared").mkdir()
        self.listed = {}
        for name in self.keys:
            self.listed[name] = f'{self[name].key()["line"]}\nname = "{name}"\n'
        self.list("max", "maintainer = true")

    def __getitem__(self, name):
        if name not in self.stores:
            self.stores[name] = Memory(self.root / name / ".camayoc", create=True, key=self.keys[name[:3]])
            (self.stores[name].path / "shared").symlink_to(self.root / "shared")
            (self.stores[name].path / "camayoc.toml").write_text("".join(self.listed.values()))
        return self.stores[name]

    def list(self, name, line):
        self.listed[name] = "" if line is None else f"{self.listed[name]}{line}\n"
        for memory in self.stores.values():
            (memory.path / "camayoc.toml").write_text("".join(self.listed.values()))

    def agent(self, name):
        return Memory(self[name].path, key=self.keys[name[:3]], agent="claude")

    def sync(self):
        """Everyone syncs twice, which is enough for all to hear all."""
        states = [memory.packs.sync()["state"] for memory in [*self.stores.values()] * 2]
        assert len(set(states[len(self.stores) :])) == 1

    def ports(self, *names):
        return [port(self[name]) for name in names or ("ann", "bob", "cat")]

    def rule(self, name, verdict, text=""):
        [row] = [row for row in self[name].review() if text in row["text"]]
        return getattr(self[name], verdict)(row["iri"], reason="Ruled")

    def waiting(self, *names):
        return [[row["disputed"] for row in self[name].review()] for name in names or ("ann", "bob", "cat")]


def port(memory):
    try:
        return memory.facts.recall("db.port")["value"]
    except NotFoundError:
        return None


def in_force(memory):
    return sorted(row["chose"] for row in memory.decisions.list())


@pytest.fixture
def team(tmp_path):
    team = Team(tmp_path)
    yield team
    for memory in team.stores.values():
        memory.close()


@pytest.fixture
def dispute(team):
    team["ann"].facts.add("db.port", "a", **SAID)
    team["bob"].facts.add("db.port", "b", **SAID)
    team.sync()
    return team


def test_forgetting_ones_own_side_is_no_ruling_on_the_other(dispute):
    dispute["ann"].forget("db.port")
    assert dispute.waiting("ann") == [[]]
    dispute.sync()
    assert dispute.ports() == ["b", "b", "b"]
    assert "overrules" not in "".join(file.read_text() for file in (dispute.root / "shared").glob("*.*"))


def test_two_values_are_disputed_on_every_store_with_who_said_what(dispute, cli):
    assert dispute.ports("ann", "bob") == ["a", "b"]
    assert dispute.ports("cat") == dispute.ports("max")
    for name, private in (("ann", "b"), ("bob", "a"), ("cat", None)):
        [row] = dispute[name].review()
        assert (row["kind"], row["disputed"]) == ("challenge", True)
        assert {each["by"]: each["text"] for each in row["said"]} == {
            "ann": "db.port: a",
            "bob": "db.port: b",
        }
        assert dispute[name].status()["sync"]["private_rulings"] == (dispute.ports("cat") == [private])
    shown = cli("review", "--store", dispute["ann"].path).out
    assert "challenge (disputed)" in shown and "bob said: db.port: b" in shown


@pytest.mark.parametrize(("who", "verdict"), [("ann", "promote"), ("bob", "reject")])
def test_a_partys_ruling_travels(dispute, who, verdict):
    dispute.rule(who, verdict)
    dispute.sync()
    assert (dispute.ports("ann", "bob", "cat", "cat.late"), dispute.waiting()) == (
        ["b", "b", "b", None],
        [[]] * 3,
    )
    dispute.sync()
    assert dispute.ports("cat.late") == ["b"]


def test_the_loser_is_told_and_an_undone_ruling_is_taken_back(dispute):
    dispute.rule("bob", "reject")
    dispute["bob"].packs.sync()
    assert "bob ruled against your record" in dispute["ann"].packs.sync()["warnings"][0]["reason"]
    dispute["bob"].undo()
    dispute.sync()
    assert (dispute.ports("ann", "bob"), dispute.waiting()) == (["a", "b"], [[True]] * 3)


def test_a_bystanders_ruling_stays_private_until_a_shared_one_arrives(dispute):
    [before] = dispute.ports("cat")
    dispute.rule("cat", "promote")
    dispute.sync()
    assert dispute.ports("cat") != dispute.ports("max") == [before]
    assert dispute["cat"].status()["sync"]["private_rulings"] == 1
    dispute.rule("max", "reject")
    dispute.sync()
    assert (dispute.ports(), dispute.waiting()) == ([before] * 3, [[]] * 3)
    assert dispute["cat"].status()["sync"]["private_rulings"] == 0


@pytest.mark.parametrize("verdict", ["promote", "reject"])
def test_opposite_rulings_leave_it_disputed_until_a_maintainer_rules(dispute, verdict):
    dispute.rule("ann", verdict)
    dispute.rule("bob", verdict)
    dispute.sync()
    assert sorted(dispute.ports("ann", "bob")) == ["a", "b"]
    assert dispute.waiting() == [[True]] * 3
    dispute.rule("max", "promote")
    dispute.sync()
    assert (dispute.ports(), dispute.waiting()) == (dispute.ports("max") * 3, [[]] * 3)


def test_giving_way_at_once_by_promoting_and_by_forgetting_loses_nothing(dispute):
    dispute.rule("ann", "promote")
    dispute["bob"].forget("db.port")
    dispute.sync()
    assert dispute.ports() == ["a"] * 3


def test_forgetting_the_winner_does_not_bring_the_loser_back(dispute):
    dispute.rule("ann", "promote")
    dispute.sync()
    dispute["bob"].forget("db.port")
    dispute.sync()
    assert dispute.ports() == [None] * 3
    assert "db.port" not in "".join(file.read_text() for file in dispute.root.glob("shared/*.jsonl"))


def test_agreeing_is_no_dispute_and_forgetting_ends_both_of_ones_own(team):
    for name in ("ann", "ann.laptop"):
        team[name].facts.add("db.port", "a", by=name, **SAID)
    team.sync()
    assert (team.ports(), team.waiting()) == (["a"] * 3, [[]] * 3)
    team["ann"].forget("db.port")
    team.sync()
    assert team.ports("ann", "ann.laptop", "bob") == [None] * 3


def test_writing_over_a_teammates_record_never_ends_it(team):
    team["ann"].facts.add("db.port", "a", **SAID)
    team.sync()
    for value in ("b", "bb"):
        team["bob"].facts.add("db.port", value, **SAID)
        team["ann"].facts.add("db.port", value.replace("b", "a"), **SAID)
        team.sync()
    team.rule("bob", "reject")
    team.sync()
    assert team.ports() == ["aa", "bb", "aa"]
    team["bob"].forget("db.port")
    team["max"].facts.add("db.host", "h", **SAID)
    team.sync()
    assert team.ports("ann", "cat") == ["aa", "aa"]
    team["max"].facts.add("db.port", "m", **SAID)
    team.sync()
    assert (team.ports(), team.waiting()) == (["m"] * 3, [[]] * 3)


@pytest.mark.parametrize(("verdict", "after"), [("promote", None), ("reject", "a")])
def test_forgetting_a_teammates_record_asks_its_author(team, verdict, after):
    team["ann"].facts.add("db.port", "a", **SAID)
    team.sync()
    team["bob"].forget("db.port")
    team.sync()
    assert (team.ports(), team.waiting()) == (["a", None, "a"], [[False], [], [False]])
    team.rule("ann", verdict)
    team.sync()
    assert (team.ports(), team.waiting()) == ([after] * 3, [[]] * 3)


def test_forgetting_and_undoing_does_not_make_a_record_ones_own(team):
    team["ann"].facts.add("db.port", "a", **SAID)
    team.sync()
    team["bob"].forget("db.port")
    team.sync()
    team["bob"].undo()
    team.sync()
    assert (team.ports(), team.waiting()) == (["a"] * 3, [[]] * 3)
    [record] = (each for each in team["bob"].packs.share()["records"] if not each["revoked"])
    assert record["signature"]["public_key"] == team["ann"].key()["public_key"]
    team["ann"].forget("db.port")
    team.sync()
    assert team.ports() == [None] * 3


def test_rejecting_a_guess_does_not_bar_the_subject_and_any_owner_may_promote_one(team):
    with team.agent("bob") as agent:
        agent.facts.add("db.port", "guess", provenance="inferred")
        agent.facts.add("db.host", "guess", provenance="inferred")
    team["bob"].reject("db.port", reason="Wrong")
    team["ann"].facts.add("db.port", "a", **SAID)
    team.sync()
    team["cat"].promote("db.host", reason="Right")
    team.sync()
    assert (team.ports(), team.waiting()) == (["a"] * 3, [[]] * 3)
    assert team["bob"].facts.recall("db.host")["provenance"] == "declared"


def test_an_agent_in_a_second_clone_is_still_an_agent_and_is_named(team):
    team["ann"].facts.add("db.port", "a", **SAID)
    with team.agent("ann.laptop") as agent:
        agent.facts.add("db.port", "agent's", by="ann", **SAID)
    team.sync()
    assert (team.ports("ann", "ann.laptop", "bob"), team.waiting()) == (["a"] * 3, [[False]] * 3)
    team.rule("ann", "promote")
    team.sync()
    assert team["bob"].why("db.port")["writer"] == {"name": "claude", "role": "agent"}
    for query, history in (
        ("GRAPH plane:standing { ?s cam:writtenByAgent ?name }", False),
        ("?e prov:specializationOf <urn:camayoc:fact:db.port> ; prov:wasAttributedTo/rdfs:label ?name", True),
    ):
        rows = (
            team["bob"].query(f"SELECT ?name {{ {query} }}", history=history).as_json()["results"]["bindings"]
        )
        assert "claude" in [row["name"]["value"] for row in rows]
    with team.agent("bob") as agent:
        assert agent.facts.add("db.port", "another", by="bob", **SAID)["status"] == "challenge"


def test_taking_a_teammates_value_leaves_a_private_fact_private(team):
    team["bob"].facts.add("db.port", "secret", consent="private", **SAID)
    team["ann"].facts.add("db.port", "a", **SAID)
    team.sync()
    team.rule("bob", "promote")
    team["bob"].facts.add("db.port", "xyzzyplugh", **SAID)
    team.sync()
    assert "xyzzyplugh" not in "".join(file.read_text() for file in team.root.glob("shared/*.jsonl"))
    assert team.waiting("ann") == [[]]


def test_review_and_promote_announce_a_wider_consent(memory, agent):
    memory.facts.add("db.port", "secret", consent="private", **SAID)
    agent.facts.add("db.port", "secret", consent="public", by="ryu", **SAID)
    [row] = memory.review()
    assert row["widens"] == "public"
    assert "is now public" in memory.promote(row["iri"], reason="Fine")["warnings"][0]


def test_two_successors_are_disputed_until_the_author_picks_one(team):
    old = team["ann"].decisions.decide("old", **SAID)["iri"]
    team.sync()
    for name in ("bob", "cat"):
        team[name].decisions.decide(name, supersedes=old, **SAID)
    team.sync()
    assert [in_force(team[name]) for name in ("ann", "bob", "cat")] == [["old"], ["bob"], ["cat"]]
    assert team.waiting() == [[True, True], [True], [True]]
    team.rule("ann", "promote", "bob")
    team.sync()
    team.rule("ann", "reject", "cat")
    team["bob"].decisions.decide("bob", why="A reason that came later", supersedes=old, **SAID)
    team.sync()
    assert ([in_force(memory) for memory in team.stores.values()], team.waiting()) == (
        [["bob"]] * 4,
        [[]] * 3,
    )


@pytest.mark.parametrize("ending", ["forget", "purge"])
def test_a_chain_holds_for_a_late_joiner_when_its_middle_is_gone(team, ending):
    iris = [None]
    for choice in ("first", "middle", "last"):
        iris.append(team["ann"].decisions.decide(choice, supersedes=iris[-1], **SAID)["iri"])
    team.sync()
    getattr(team["ann"], ending)(iris[2])
    late = team["cat.late"]
    team.sync()
    assert in_force(team["ann"]) == in_force(team["bob"]) == in_force(late) == ["last"]


def test_revoking_a_key_ends_its_records_and_merely_leaving_it_out_is_counted(team):
    team["ann"].facts.add("db.port", "a", **SAID)
    team.sync()
    listed = team.listed["ann"]
    team.list("ann", None)
    assert (team["bob"].packs.sync()["private_rulings"], port(team["bob"])) == (1, "a")
    team.listed["ann"] = listed
    team.list("ann", "revoked = true")
    assert (team["bob"].packs.sync()["private_rulings"], port(team["bob"])) == (0, None)


def test_a_copied_folder_and_its_original_lose_nothing_of_each_other(team):
    team["ann"].decisions.decide("before", **SAID)
    team.sync()
    team.stores.pop("ann").close()
    shutil.copytree(team.root / "ann", team.root / "ann.copy", symlinks=True)
    for name in ("ann", "ann.copy"):
        team.stores[name] = Memory(team.root / name / ".camayoc", key=team.keys["ann"])
        team[name].decisions.decide(name, **SAID)
    team.sync()
    assert {tuple(in_force(memory)) for memory in team.stores.values()} == {("ann", "ann.copy", "before")}
    assert len({Path(team[name].packs.sync()["file"]).name for name in ("ann", "ann.copy")}) == 1


def answering(memory):
    return sorted({each["text"] for row in memory.review() for each in row["said"] if each["live"]})


def test_a_side_is_not_called_the_answer_once_a_ruling_displaces_it(dispute):
    dispute["cat"].facts.add("db.port", "c", **SAID)
    dispute.sync()
    assert answering(dispute["ann"]) == ["db.port: a"]
    dispute.rule("ann", "promote", "db.port: b")
    assert answering(dispute["ann"]) == []


def test_a_superseded_decision_is_not_called_the_answer(team):
    older = team["ann"].decisions.decide("PostgreSQL", **SAID)["iri"]
    team.sync()
    team["bob"].decisions.decide("Kafka", supersedes=older, **SAID)
    team["cat"].decisions.decide("SQS", supersedes=older, **SAID)
    team.sync()
    assert [answering(team[name]) for name in ("ann", "bob")] == [["PostgreSQL"], ["Kafka"]]


def test_the_log_names_the_teammate_and_not_only_whoever_synced(dispute, cli):
    dispute.agent("bob").facts.add("db.host", "h", provenance="declared", by="bob")
    dispute.rule("bob", "promote")
    dispute.sync()

    def told(key):
        subjects = (each for entry in dispute["ann"].log(ref=key) for each in entry["subjects"])
        return [(each["outcome"] or each["change"], (each["writer"] or {}).get("name")) for each in subjects]

    bob = dispute["bob"].log()[-1]["actor"]
    assert told("db.port")[:2] == [("closed", None), ("added", bob)]
    assert told("db.host") == [("added", "claude")]
    assert "db.host (written by the agent claude)" in cli("log", "--store", dispute["ann"].path).out


def test_a_fact_says_that_it_is_disputed_until_a_sync_closes_the_challenge(dispute):
    cat = dispute["cat"]
    [challenge] = cat.review()
    assert "Teammates disagree" in cat.facts.recall("db.port")["advice"]
    dispute.rule("bob", "promote")
    dispute.sync()
    assert "Teammates disagree" not in cat.facts.recall("db.port")["advice"]
    assert {cat.why(ref)["outcome"] for ref in (challenge["id"], challenge["iri"])} == {"closed"}


def test_promoting_a_teammates_value_is_among_the_promotions(dispute, cli):
    dispute.rule("ann", "promote")
    shown = cli("ask", "promotions", "--store", dispute["ann"].path).out
    assert [line.split()[1] for line in shown.splitlines() if "Ruled" in line] == ["urn:camayoc:fact:db.port"]
