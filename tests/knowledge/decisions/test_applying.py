import json

import pytest

from camayoc import Memory, UsageError
from camayoc._agents.context import Context
from camayoc._agents.tools import TOOLS
from camayoc._agents.workplace import Workplace
from camayoc._model.vocabulary import mint
from tests.git import git

DECLARED = {"provenance": "declared"}
INVOICE = "src/billing/invoice.py"


def adr(title, text, status="Accepted"):
    return f"# {title}\n\n## Status\n\n{status}\n\n## Decision\n\n{text}\n"


FILES = {
    "AGENTS.md": "# Rules\n\n- Always explain why in a commit message.\n",
    "src/billing/AGENTS.md": "# Money\n\n- Never round amounts with floats.\n",
    "web/AGENTS.md": "# Web\n\n- Always bundle scripts with esbuild.\n",
    "adr/0001-totals.md": adr("Totals are cached", f"We cache totals in\n{INVOICE}."),
    "adr/0002-ledger.md": adr("Double entry", "All of `src/billing/` keeps double entries."),
    "adr/0003-layout.md": adr("Layout", "Code is in `src/`, tax in src/billing/tax.py."),
    "adr/0004-old.md": adr("Totals in floats", f"See `{INVOICE}`.", "Superseded"),
    INVOICE: "",
    ".camayoc/camayoc.toml": '[follow]\nadr = ["/adr/"]\nrules = ["AGENTS.md"]\n',
}


@pytest.fixture
def repo(project, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    git("init")
    for name, text in FILES.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    with Memory.init() as memory:
        git("add", "-A")
        git("commit", "-m", "Start")
        yield memory


def refs(rows):
    return [row["ref"] for row in rows]


def test_the_most_particular_comes_first(repo):
    repo.decisions.decide("Type every function", path="*.py", **DECLARED)
    repo.decisions.decide("Freeze the invoice", path=INVOICE, **DECLARED)
    repo.decisions.decide("Lint all but billing", path=["!src/billing/**", "src/**"], **DECLARED)
    repo.decisions.decide("Meet on Mondays", **DECLARED)
    repo.decisions.decide("A guess", path="**", provenance="inferred")
    assert [(rule["applies"], rule["title"]) for rule in repo.decisions.rules(INVOICE)] == [
        ("paths", "Freeze the invoice"),
        ("paths", "Never round amounts with floats."),
        ("paths", "Type every function"),
        ("names", "Totals are cached"),
        ("names", "Double entry"),
        ("everywhere", "Always explain why in a commit message."),
    ]
    assert set(refs(repo.decisions.list(path=INVOICE))) == set(refs(repo.decisions.rules(INVOICE)))


def test_a_path_reads_the_same_however_it_is_given(repo, project, monkeypatch):
    expected = refs(repo.decisions.rules(INVOICE))
    (project.parent / "link").symlink_to(project)
    monkeypatch.chdir("src")
    for path in ("billing/invoice.py", r".\billing\invoice.py", project.parent / "link" / INVOICE):
        assert refs(repo.decisions.rules(path)) == expected
    assert refs(TOOLS["rules"].call(repo, {"paths": INVOICE})["rules"]) == expected
    assert refs(repo.decisions.rules("../web/new.js")) == ["web/AGENTS.md:3", "AGENTS.md:3"]
    for paths in (["../../other.py"], [r"C:\other.py"], [""], []):
        with pytest.raises(UsageError):
            repo.decisions.rules(*paths)


def test_a_folder_has_the_rules_of_what_is_in_it(repo):
    repo.decisions.decide("Type every function", path="*.py", **DECLARED)
    titles = {folder: {rule["title"] for rule in repo.decisions.rules(folder)} for folder in ("src", "web")}
    assert {"Type every function", "Never round amounts with floats."} <= titles["src"] - titles["web"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("[it](../../src/billing/tax_rates.py#L3)", True),
        ("billing/tax_rates.py:12", True),
        ("`tax_rates.py`", True),
        ("src/billing/**", True),
        ("old/src/billing/tax_rates.py", False),
        ("src/billing/tax_rates.pyi", False),
        ("src/billing/*.sql", False),
        ("src/billing-v2", False),
        ("test_tax_rates.py", False),
    ],
)
def test_only_a_whole_path_names_a_file(memory, text, names):
    memory.decisions.decide(f"Keep {text} small", **DECLARED)
    assert bool(memory.decisions.rules("src/billing/tax_rates.py")) == names


def test_filters_and_refs(repo, project):
    listed = repo.decisions.list
    assert refs(listed(status="superseded")) == ["ADR-4"]
    assert refs(listed(origin="adr", limit=2)) == ["ADR-1", "ADR-2"]
    assert refs(listed(about="MONEY")) == ["src/billing/AGENTS.md:3"]
    for bad in ({"status": "done"}, {"origin": "file"}, {"limit": 0}):
        with pytest.raises(UsageError):
            listed(**bad)
    (project / "adr/0001-twin.md").write_text(adr("A twin", "It has the same number."))
    assert [row["ref"] for row in listed() if row["uncommitted"]] == ["adr/0001-twin.md"]
    assert all(repo.why(row["ref"])["iri"] == row["iri"] for row in listed(all=True))


def test_what_the_owner_rewrote_is_recorded(repo):
    iri = repo.why("AGENTS.md:3")["iri"]
    repo.write(
        f'<{iri}> a cam:Decision; cam:chose "Be brief"; cam:provenance "declared"; cam:declaredBy "ryu" .'
    )
    assert [(r["title"], r["origin"], r["line"]) for r in repo.decisions.rules("x")] == [
        ("Be brief", "recorded", None)
    ]


def test_settled_gives_no_place_or_verdict_to_other_paths(repo):
    repo.decisions.decide("Scripts are short", **DECLARED)
    asked = "Bundle scripts with esbuild"
    there, elsewhere = (repo.decisions.settled(asked, path=path, limit=1) for path in ("web/a.js", INVOICE))
    assert (there["verdict"], refs(there["matches"])) == ("settled", ["web/AGENTS.md:3"])
    assert elsewhere["verdict"] != "settled"
    assert [match["title"] for match in elsewhere["matches"]] == ["Scripts are short"]


def test_paths_tell_records_apart_and_must_be_globs(memory):
    assert memory.decisions.decide("Tabs", **DECLARED)["iri"] == mint("decision", "Tabs", "", "")
    assert memory.decisions.decide("Tabs", path="a/", **DECLARED)["iri"] != mint("decision", "Tabs", "", "")
    first = memory.notes.remember("Slow", path="a/", **DECLARED)
    memory.notes.remember("Slow", path="b/", **DECLARED)
    memory.notes.remember("Very slow", supersedes=first["iri"], **DECLARED)
    assert {n["content"]: n["paths"] for n in memory.notes.list()} == {"Slow": ["b/"], "Very slow": ["a/"]}
    for bad in ("", "../a", r"src\a.py", "!a"):
        with pytest.raises(UsageError):
            memory.decisions.decide("Tabs", path=bad, **DECLARED)


def test_hooks_and_commands_answer_about_the_agents_worktree(repo, project, cli):
    side = project.parent / "side"
    git("worktree", "add", side)
    (side / "AGENTS.md").write_text("# Rules\n\n- Always sign release tags with minisign.\n")
    event = json.dumps({"prompt": "Sign the release tags with minisign", "cwd": str(side / "src")})
    env = {"CLAUDE_PROJECT_DIR": str(project)}
    said = cli("hook", "prompt", input=event, env=env).json["hookSpecificOutput"]["additionalContext"]
    assert '"AGENTS.md:3"' in said and "uncommitted" in said
    opening = cli("hook", "session-start", input=event, env=env).out
    assert "ADRs: 4; rules: 3; files: 7; files with problems: 0" in opening
    assert "AGENTS.md:3  [uncommitted] Always sign" in cli("rules", "x", cwd=side).out
    told = cli("why", "AGENTS.md:3", cwd=side).out
    assert "AGENTS.md:3 (uncommitted)" in told and "tx:0" not in told


def test_the_opening_hook_offers_silence_while_it_reads_files(repo, project):
    offers = Context(Workplace(None, str(project)), "claude").at_session_start()
    assert next(offers) == ""
    (project / "web/AGENTS.md").unlink()
    assert "rules: 2;" in [*offers][-1]
