import copy
import json
import re
import shlex
import shutil
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from camayoc import ForbiddenError, NotFoundError, UnreadableError

TOKEN = "ghp_" + "a1B2" * 9


def binding(source, predicate=None, **locator):
    predicate = predicate or {"pred": "contains", "literal": None}
    return {"source": source, "locator": locator or {"loc": "whole"}, "predicate": predicate}


def file(path="owner.txt", root="project", **more):
    return {"kind": "file", "root": root, "path": path, **more}


def command(*argv):
    return {"kind": "command", "argv": list(argv), "root": "project"}


def fact(key="api.owner", value="ryu", *grounds, **members):
    entity, _, relation = key.rpartition(".")
    return {
        "id": key,
        "claim": {"entity": entity, "relation": relation},
        "value": {"kind": "scalar", "value": value},
        "epistemics": {"confidence": 0.99, "groundedness": {"state": "verified"}},
        "schedule": {"half_life": "P14D"},
        "grounds": list(grounds),
        "source_hint": None,
        **members,
    }


class Ken:
    def __init__(self, project):
        self.path = project / ".ken"
        (self.path / "facts" / "x").mkdir(parents=True)
        (self.path / "ken.toml").write_text('[sources.wiki]\nrepo = "../wiki"\n')
        (project / "owner.txt").write_text("ryu\n")

    def save(self, saved, name="fact"):
        text = saved if isinstance(saved, str) else json.dumps(saved, indent=2)
        (self.path / "facts" / "x" / f"{name}.json").write_bytes(text.encode())


@pytest.fixture
def ken(project):
    return Ken(project)


def reasons(remarks):
    return " ".join(remark["reason"] for remark in remarks)


def grounds(memory, key="api.owner"):
    return [(ground["source"], ground["enabled"]) for ground in memory.facts.recall(key)["grounds"]]


def follow(warning, memory, cli):
    """Do just what a warning says."""
    advice, commands = warning["reason"].split(" To enable it: ")
    toml = memory.path / "camayoc.toml"
    if (table := re.search(r"under (\[.*?\])", advice)) and table[1] not in toml.read_text():
        toml.write_text("\n".join([toml.read_text(), table[1], *re.findall("`(.*?)`", advice), ""]))
    if allowed := re.search(r"Have (.*) in \[command\]", advice):
        toml.write_text(f"{toml.read_text()}\n[command]\nallow = [{allowed[1]}]\n")
    for line in commands.split(" && "):
        run = cli(*shlex.split(line)[1:])
        assert run.status == 0, run.err


def test_a_fact_is_unproven_until_checked_here(memory, ken, cli):
    hint = binding(file("Team.md", {"named": "wiki"}), loc="heading", heading="roles")
    ken.save(fact("api.owner", "ryu", binding(file()), binding(file("./owner.txt")), source_hint=hint))
    assert cli("import", "ken", ".ken", "--json").json["recorded"] == 2
    recalled = memory.facts.recall("api.owner")
    assert [recalled[name] for name in ("value", "half_life", "source_hint", "provenance")] == [
        *["ryu", "P14D", "wiki:Team.md#roles", "observed"]
    ]
    assert (recalled["usable"], recalled["confidence"], recalled["grounds"][0]["last"]) == (False, 0.4, None)
    memory.facts.tick()
    assert memory.facts.import_ken(".")["tx"] is None
    assert memory.facts.recall("api.owner")["usable"]


def test_a_command_never_runs_though_it_is_allowed(memory, ken, project):
    (memory.path / "camayoc.toml").write_text('command.allow = ["touch"]')
    ken.save(fact("api.owner", "ryu", binding(command("touch", "ran"))))
    memory.facts.import_ken(".")
    memory.facts.tick()
    assert grounds(memory) == [("$ touch ran", False)]
    assert not (project / "ran").exists()


@pytest.mark.parametrize(
    "ground",
    [
        binding(command("echo", "it's $HOME; ryu")),
        binding(file("a #1@b.md", {"named": "wiki"}), loc="quote", needle='is "ryu"@home'),
        binding(file(), {"pred": "matches", "regex": "^r.u"}),
    ],
)
def test_the_warning_says_exactly_how_to_enable_a_ground(memory, ken, project, cli, ground):
    (project / "wiki").mkdir()
    (project / "wiki" / "a #1@b.md").write_text('It is "ryu"@home.')
    ken.save(fact("-my api.owner", "ryu", ground))
    (warning,) = memory.facts.import_ken(".")["warnings"]
    [(label, enabled)] = grounds(memory, "-my api.owner")
    assert not enabled
    follow(warning, memory, cli)
    again = memory.facts.import_ken(".")
    assert (again["tx"], again["skipped"], again["warnings"]) == (None, [], [])
    assert grounds(memory, "-my api.owner") == [(label, True)]
    assert memory.facts.recall("-my api.owner")["usable"]


def test_a_root_is_known_by_its_folder_and_not_its_name(memory, project, tmp_path):
    (memory.path / "camayoc.toml").write_text('sources.wiki.repo = "../a"\nsources.docs.repo = "../app/wiki"')
    both = fact("api.owner", "ryu", binding(file()), binding(file(root={"named": "wiki"})))
    Ken(project / "app").save(both)
    Ken(tmp_path / "elsewhere").save({**both, "id": "b.c", "claim": {"entity": "b", "relation": "c"}})
    memory.facts.import_ken("app")
    memory.facts.import_ken(tmp_path / "elsewhere")
    assert grounds(memory) == [("app/owner.txt", True), ("docs:owner.txt", True)]
    assert grounds(memory, "b.c") == [("ken-project:owner.txt", False), ("ken-wiki:owner.txt", False)]


@pytest.mark.parametrize(
    "source",
    [
        file("../x"),
        file(".camayoc/ledger.sqlite"),
        file(rev="--help"),
        file(root={"named": "no"}),
        {"kind": "x"},
    ],
)
def test_a_bad_ground_is_left_out_and_its_fact_is_kept(memory, ken, source):
    ken.save(fact("api.owner", "ryu", binding(source), binding(file())))
    assert "Ground 1 is left out" in reasons(memory.facts.import_ken(".")["warnings"])
    assert grounds(memory) == [("owner.txt", True)]


@pytest.mark.parametrize(
    ("saved", "reason"),
    [
        ('{"id": ', "not valid JSON"),
        ("[]", "not a JSON object"),
        ("[" * 100, "nested deeper"),
        (fact("a.b", float("nan")), "finite"),
        (fact("a.b", id="a.c"), "its claim is about"),
        (fact("a.b", schedule={}), "`schedule.half_life` is missing"),
        (fact("a.b", schedule={"half_life": "soon"}), "not a duration"),
        (fact("a.b", TOKEN, binding(file())), "Refused"),
        (fact("a.b", "\ud800"), "not text"),
    ],
)
def test_a_bad_file_harms_no_other(memory, ken, saved, reason):
    ken.save(saved, "bad")
    ken.save("\ufeff" + json.dumps(fact(), indent=2).replace("\n", "\r\n"))
    imported = memory.facts.import_ken(".")
    (skipped,) = imported["skipped"]
    assert (imported["recorded"], skipped["source"]) == (1, ".ken/facts/x/bad.json")
    assert reason in skipped["reason"]


def test_two_files_with_one_key_are_both_skipped(memory, ken):
    for form in ("NFC", "NFD"):
        ken.save(fact(unicodedata.normalize(form, "café.rôle")), form)
    imported = memory.facts.import_ken(".")
    assert (imported["recorded"], len(imported["skipped"])) == (0, 2)


def test_rulings_made_here_stand(memory, ken):
    for name in "abcd":
        ken.save(fact(f"{name}.owner", "ryu", binding(file())), name)
    memory.facts.import_ken(".")
    memory.facts.add("a.owner", "guile", provenance="declared")
    memory.forget("b.owner")
    memory.facts.unground("c.owner")
    memory.facts.ground("d.owner", source="owner.txt", predicate="equals")
    ken.save(fact("a.owner", "ryu", binding(file("new.txt"))), "a")
    ken.save(fact("d.owner", "sakura"), "d")
    again = memory.facts.import_ken(".")
    assert (again["tx"], len(again["skipped"])) == (None, 3)


def test_a_value_that_changed_in_ken_is_unproven_again(memory, ken):
    for value in ("ryu", "guile"):
        ken.save(fact("api.owner", value, binding(file())))
        memory.facts.import_ken(".")
        recalled = memory.facts.recall("api.owner")
        assert (recalled["value"], recalled["groundedness"]["state"]) == (value, "ungrounded")
        assert memory.facts.tick()["checked"]


def ingest(saved):
    change = {"path": "facts/x/fact.json", "before": None, "after": json.dumps(saved)}
    return json.dumps({"tag": "Ingest", "detail": saved["id"], "changes": [change]}) + "\n"


def older(*bindings, volatility="slow"):
    saved = fact("api.owner", "ryu", *bindings, schedule={"volatility": volatility})
    del saved["source_hint"]
    return saved


@pytest.mark.parametrize(("added", "hint"), [([binding(file("HINT"))], "HINT"), ([], None)])
def test_the_older_layout_kept_its_hint_among_the_grounds(memory, ken, added, hint):
    (ken.path / "ken.toml").write_text('[volatility]\nslow = "30d"')
    (ken.path / "ops.jsonl").write_text(ingest(older(binding(file()))) + '"Ingest\n' + ingest(older(*added)))
    ken.save(older({**binding(file("HINT")), "last": {"outcome": "confirmed"}}, binding(file())))
    memory.facts.import_ken(".")
    recalled = memory.facts.recall("api.owner")
    assert (recalled["source_hint"], recalled["half_life"]) == (hint, "P30D")
    assert len(recalled["grounds"]) == (1 if hint else 2)


def test_what_ken_distrusted_or_its_log_lost_gets_a_warning(memory, ken):
    ken.save({**older(binding(file())), "epistemics": {"groundedness": {"state": "refuted"}}})
    said = reasons(memory.facts.import_ken(".")["warnings"])
    assert "may have been only a hint" in said
    assert "api.owner was refuted" in said


@pytest.mark.parametrize("form", ["Length", "Contents"])
def test_an_interrupted_write_is_rolled_back(memory, ken, form):
    before = older(binding(file("HINT")))
    log = ingest(before)
    (ken.path / "ops.jsonl").write_text(log + ingest(older()))
    ken.save('{"half', "fact")
    ken.save(fact("new.fact"), "new")
    changes = [
        {"path": "facts/x/fact.json", "before": json.dumps(before)},
        {"path": "facts/x/new.json", "before": None},
        {"path": "facts/x/removed.json", "before": json.dumps(fact("removed.fact"))},
    ]
    pending = {"changes": changes, "log_before": {form: len(log) if form == "Length" else log}}
    (ken.path / "transaction.json").write_text(json.dumps(pending))
    imported = memory.facts.import_ken(".")
    assert (imported["recorded"], imported["skipped"]) == (2, [])
    assert memory.facts.recall("api.owner")["source_hint"] == "HINT"


def test_what_cannot_be_imported_is_an_error(memory, agent, ken):
    with pytest.raises(ForbiddenError):
        agent.facts.import_ken(".")
    with pytest.raises(NotFoundError, match="not a ken store"):
        memory.facts.import_ken(".ken/facts")
    (ken.path / "transaction.json").write_text("{")
    with pytest.raises(UnreadableError, match="Move it away"):
        memory.facts.import_ken(".")


def places(value):
    for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, name
        if isinstance(inner, dict | list):
            yield from places(inner)


SCRIPT = {"src_path": "a.ts", "scheme": "kb", "caps": {"net": ["example.com"], "read": [], "env": []}}
WHOLE = fact(
    "api.owner",
    "ryu",
    binding(file(root={"named": "wiki"}, rev="v1"), loc="linerange", start=1, end=2),
    binding(command("cat", "x"), {"pred": "jsonpointer", "pointer": "/a", "then": {"pred": "exists"}}),
    binding({"kind": "generator", **SCRIPT}, {"pred": "numeric", "op": "ge", "value": 1.0}),
    binding({"kind": "handler", "handler": {**SCRIPT}, "reference": "r"}, loc="heading", heading="h"),
    binding(file(), loc="treesitter", lang="python", query="(string) @s"),
    source_hint=binding(file()),
)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data(), st.sampled_from([None, True, -1, 1e300, "", "\0", "\ud800", "~x", "x" * 300, [], [1], {}]))
def test_any_damage_is_reported_and_never_raised(memory, ken, data, damage):
    saved = copy.deepcopy(WHOLE)
    spots = list(places(saved))
    holder, name = spots[data.draw(st.integers(0, len(spots) - 1))]
    holder[name] = damage
    ken.save(saved)
    imported = memory.facts.import_ken(".")
    assert imported["recorded"] + imported["unchanged"] + len(imported["skipped"]) > 0
    for match in memory.search(kind="Fact")["matches"]:
        assert not memory.facts.recall(match["iri"])["usable"]


def test_the_sample_store(memory, project, shared_data, cli):
    pytest.importorskip("deno")
    shutil.copytree(shared_data / "ken-store", project, dirs_exist_ok=True, copy_function=shutil.copyfile)
    imported = memory.facts.import_ken(project)
    assert (imported["recorded"], imported["skipped"]) == (14, [])
    expected = json.loads((project / "expected-recall.json").read_text())
    for key, was in expected["recall"].items():
        now = memory.facts.recall(key)
        same = ("value", "half_life", "source_hint")
        assert [now[name] for name in same] == [was[name] for name in same]
        assert (len(now["grounds"]), now["usable"]) == (len(was["grounds"]), False)
    for warning in imported["warnings"]:
        if "To enable it" in warning["reason"]:
            follow(warning, memory, cli)
    assert [len(grounds(memory, key)) for key in expected["recall"]] == [
        sum(enabled for _, enabled in grounds(memory, key)) for key in expected["recall"]
    ]
    assert memory.facts.recall("release.owner")["groundedness"]["state"] == "conflicted"
    assert memory.facts.import_ken(project)["tx"] is None


def test_facts_are_tried_together_and_a_refused_one_takes_only_its_own_grounds(memory, ken, monkeypatch):
    gate, dry_runs = memory._store.gate, []
    admit = gate.admit
    monkeypatch.setattr(gate, "admit", lambda change, **how: dry_runs.extend(how) or admit(change, **how))
    values = ["postgres://app:hunter2secret@db.test/app", *"abcdefgh"]
    for number, value in enumerate(values):
        ken.save(fact(f"api.v{number}", value, binding(file())), str(number))
    imported = memory.facts.import_ken(ken.path)
    assert (imported["recorded"], len(imported["skipped"])) == (16, 1)
    assert 0 < len(dry_runs) < len(values)


def test_an_agents_shell_neither_grounds_the_owners_fact_nor_vouches(memory, agent, ken, cli):
    marked, seen = {"OPENCODE": "1"}, {"provenance": "observed", "evidence": "owner.txt"}
    memory.facts.add("db.owner", "ryu", **seen)
    ken.save(fact("api.owner", "ryu", binding(file())))
    ken.save(fact("db.owner", "ryu", binding(file())), "other")
    assert cli("import", "ken", ".ken", "--json", env=marked).json["recorded"] == 2
    assert grounds(memory, "db.owner") == []
    assert cli("verify", "api.owner", "--json", env=marked).json["outcome"] == "confirmed"
    assert agent.facts.add("api.owner", "ana", **seen)["status"] == "recorded"
