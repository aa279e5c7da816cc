"""What was dropped, read from small real repositories."""

import json
import random
from pathlib import Path

import pytest

from camayoc._base import limits
from camayoc._formats import diffs
from camayoc._knowledge import dropped
from camayoc._knowledge.dropped.mentions import Mentions
from camayoc._store.checkout.overlay import Cache
from tests.git import git


def commit(message, files=None):
    for name, text in (files or {}).items():
        if text is None:
            Path(name).unlink()
        else:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text.encode())
    git("add", "--all")
    git("commit", "--allow-empty", "-m", message)
    return git("rev-parse", "HEAD")


def npm(*names, own="shop", version="1.0.0"):
    return json.dumps({"name": own, "dependencies": dict.fromkeys(names, version)}, indent=2)


def go(*lines):
    return "module example.com/shop\nrequire (\n" + "".join(f"\t{line}\n" for line in lines) + ")\n"


def row(name, manifest="package.json"):
    return {"kind": "dependency" if manifest else "revert", "name": name, "manifest": manifest}


@pytest.fixture
def cache(tmp_path):
    git("init", "-b", "main")
    return Cache(tmp_path / "cache")


@pytest.fixture
def names(project, cache):
    return lambda: [each["name"] for each in dropped.history(project, cache)]


def test_removals_come_newest_first_with_the_commits_words(project, cache, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2024-03-01T10:00:00Z")
    commit("Start", {"package.json": npm("moment", "left-pad", "react")})
    commit("Pad by hand", {"package.json": npm("moment", "react")})
    last = commit("Shrink the bundle", {"package.json": npm("dayjs", "react", "zod")})
    first, second = dropped.history(project, cache)
    assert first == row("moment") | {
        "commit": last,
        "date": "2024-03-01",
        "subject": "Shrink the bundle",
        "replaced_by": "dayjs",
    }
    assert (second["name"], second["replaced_by"]) == ("left-pad", None)


MANY = [f"part{number}" for number in range(limits.DROPPED_AT_ONCE)]
GRADLE = 'dependencies {\n implementation("org.a:b:1.0")\n}'
NO_REMOVAL = {
    "a bump": [{"package.json": npm("a")}, {"package.json": npm("a", version="2.0.0")}],
    "a Go major": [{"go.mod": go("a.io/b/v2 v2.0.0")}, {"go.mod": go("a.io/b/v3 v3.0.0")}],
    "a wrapped major": [{"go.mod": go("a.io/b/v2 v2.0.0")}, {"go.mod": go("a.io/b/v3 v3.0.0 // indirect")}],
    "indirect": [{"go.mod": go("a.io/b v1.0.0 // indirect")}, {"go.mod": go()}],
    "a move": [{"package.json": npm("a")}, {"package.json": npm(), "web/package.json": npm("a", own="web")}],
    "a sub-project": [{"web/package.json": npm("a", "b")}, {"web/package.json": None}],
    "its own": [{"package.json": npm("web"), "web/package.json": npm(own="web")}, {"package.json": npm()}],
    "back again": [{"package.json": npm("a")}, {"package.json": npm()}, {"package.json": npm("a")}],
    "a fixture": [{"test/fixtures/package.json": npm("a")}, {"test/fixtures/package.json": npm()}],
    "a template": [{"templates/app/package.json": npm("a")}, {"templates/app/package.json": npm()}],
    "broken": [{"package.json": npm("a")}, {"package.json": "{"}],
    "compiled": [{"requirements.txt": "a==1\n  # via -r base.txt\n"}, {"requirements.txt": "\n"}],
    "run by make": [
        {"requirements.txt": "ruff\n"},
        {"requirements.txt": "\n", "Makefile": "a:\n\tuvx ruff\n"},
    ],
    "out of sight": [{"package.json": npm(*MANY)}, {"package.json": npm()}],
    "a variable": [{"build.gradle": GRADLE}, {"build.gradle": 'def b = "org.a:b:1.0"'}],
    "inherited": [
        {"Cargo.toml": "[dependencies]\na = { optional = true, workspace = true }\nb.workspace = true"},
        {"Cargo.toml": "\n"},
    ],
}


@pytest.mark.parametrize("steps", NO_REMOVAL.values(), ids=NO_REMOVAL)
def test_what_is_no_removal(steps, names):
    for files in steps:
        commit("Change", files)
    assert names() == []


REMOVAL = {
    "a.io/b/v2": [{"go.mod": go("a.io/b/v2 v2.0.0")}, {"go.mod": go()}],
    "org.a:b": [{"build.gradle": GRADLE}, {"build.gradle": "\n"}],
    "sha2": [{"Cargo.toml": '[dependencies]\nsha2 = "1.0"'}, {"Cargo.toml": '[dependencies]\nsha3 = "1.0"'}],
    "real": [{"Cargo.toml": '[dependencies.x]\nversion = "1"\npackage = "real"'}, {"Cargo.toml": "\n"}],
    "six": [
        {"requirements.txt": "\ufeffSix\r\nflask\r\nrich\r\n"},
        {"requirements.txt": None, "pyproject.toml": '[project]\ndependencies = ["flask", "rich"]'},
    ],
    "toml": [
        {"pyproject.toml": "[project]\nreadme = '''\n[a]\nb = 1\n'''\ndependencies = ['toml']"},
        {"pyproject.toml": "[project]\n"},
    ],
}


@pytest.mark.parametrize("name", REMOVAL)
def test_what_is_a_removal(name, names):
    for files in REMOVAL[name]:
        commit("Change", files)
    assert names() == [name]


def test_a_removal_from_a_broken_manifest_counts_once_it_is_mended(project, cache, names):
    commit("Start", {"package.json": npm("react", "left-pad")})
    broken = commit("Pad by hand", {"package.json": npm("react") + ","})
    assert names() == []
    commit("Mend", {"package.json": npm("react")})
    assert [(each["name"], each["commit"]) for each in dropped.history(project, cache)] == [
        ("left-pad", broken)
    ]


@pytest.mark.parametrize(
    ("old", "new", "message", "expected"),
    [
        ("alpha", ["beta", "gamma"], "Replace alpha with gamma", "gamma"),
        ("alpha", ["beta", "gamma"], "Use beta instead of alpha", "beta"),
        ("alpha", [], "Migrate from alpha to react", "react"),
        ("alpha", ["beta"], "Add a page", None),
        ("alpha", ["beta"], "Replace the logo", None),
        ("@old/alpha", ["@new/alpha", "beta"], "Update", "@new/alpha"),
        ("ts-jest", ["vitest", "beta"], "Speed up the tests", "vitest"),
    ],
)
def test_a_replacement_needs_a_sign(old, new, message, expected, project, cache):
    commit("Start", {"package.json": npm("react", old)})
    commit(message, {"package.json": npm("react", *new)})
    assert dropped.history(project, cache)[0]["replaced_by"] == expected


def test_a_merge_speaks_with_the_words_of_its_branch(project, cache):
    commit("Start", {"package.json": npm("alpha")})
    git("switch", "-c", "work")
    commit("Try delta", {"package.json": npm("alpha", "delta")})
    git("revert", "--no-edit", "HEAD")
    commit("Replace alpha with beta", {"package.json": npm("beta", "gamma")})
    commit("Tidy", {"package.json": npm("beta", "gamma", version="1.1.0")})
    git("switch", "main")
    git("merge", "--no-ff", "work", "-m", "Merge pull request #1 from ryu/work")
    [found] = dropped.history(project, cache)
    assert found["commit"] == git("rev-parse", "HEAD")
    assert (found["subject"], found["replaced_by"]) == ("Replace alpha with beta", "beta")


def test_a_revert_is_listed_until_it_is_applied_again(names):
    commit("Start")
    commit("Cache the prices (#4)", {"prices": "cached"})
    git("revert", "--no-edit", "HEAD")
    assert names() == ["Cache the prices"]
    git("revert", "--no-edit", "HEAD")
    assert names() == []
    commit("fix: revert Cache the prices", {"prices": None})
    assert names() == ["Cache the prices"]
    commit("Cache the prices (#9)", {"prices": "cached"})
    assert names() == []


def test_a_revert_is_found_by_its_trailer_or_on_a_branch(names):
    first = commit("Cache the prices", {"prices": "cached"})
    commit("Retry for ever", {"retries": "many"})
    git("switch", "-c", "work")
    git("revert", "--no-edit", "HEAD")
    git("switch", "main")
    commit(f"Serve fresh prices\n\nThis reverts commit {first}.", {"prices": None})
    git("merge", "--no-ff", "work", "-m", "Merge the work")
    assert names() == ["Retry for ever", "Cache the prices"]


def test_only_new_commits_are_read_and_the_answer_is_that_of_a_fresh_run(
    project, cache, tmp_path, monkeypatch
):
    monkeypatch.setattr(limits, "DROPPED_BATCH_COMMITS", 3)
    chance, seen, made, ever = random.Random(1), set(), [commit("Start")], []
    last = {}
    for number in range(12):
        if number % 4 == 3:
            git("switch", "-C", f"branch{number % 8}", chance.choice(made))
        text = npm(*chance.sample(["one", "two", "three", "four"], 2)) + chance.choice(["", "", "", ","])
        made.append(commit(f"Change {number}", {chance.choice(["package.json", "a/package.json"]): text}))
        branch = git("branch", "--show-current")
        assert dropped.cached(project, cache) == last.get(branch)
        line, totals = set(git("rev-list", "HEAD").split()), set()
        found = dropped.history(project, cache, progress=lambda _, total, totals=totals: totals.add(total))
        assert totals == {len(line - seen)}
        assert (
            found == dropped.cached(project, cache) == dropped.history(project, Cache(tmp_path / str(number)))
        )
        seen |= line
        last[branch] = found
        ever += found
    assert ever


def test_a_project_in_a_folder_has_only_its_own_history(project, cache):
    commit("Start", {"package.json": npm("a"), "web/package.json": npm("b")})
    commit("Drop both", {"package.json": npm(), "web/package.json": npm()})
    commit('Revert "Something else"', {"other": "text"})
    found = dropped.history(project / "web", cache)
    assert [(each["name"], each["manifest"]) for each in found] == [("b", "package.json")]


def test_a_shallow_clone_is_read_again_once_it_is_whole(project, cache, tmp_path):
    commit("Start", {"package.json": npm("a")})
    commit("Drop", {"package.json": npm()})
    git("clone", "--depth=1", project.as_uri(), clone := tmp_path / "clone")
    assert dropped.history(clone, cache) == []
    assert "shallow" in dropped.unjudged(clone)
    git("-C", clone, "fetch", "--unshallow")
    assert len(dropped.history(clone, cache)) == 1
    assert dropped.unjudged(clone) is None


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("pydantic-settings", "Configure it with pydantic_settings.", True),
        ("pydantic", "Configure it with pydantic-settings", False),
        ("github.com/go-resty/resty/v2", "Call the API through Resty", True),
        ("github.com/docker/docker", "Build the docker image", False),
        ("github.com/gorilla/handlers", "Split the handlers by route", False),
        ("github.com/gorilla/handlers", "Add handlers for the new routes", False),
        ("github.com/gorilla/handlers", "Log requests with gorilla/handlers", True),
        ("github.com/gorilla/handlers", "Bring Gorilla handlers back", True),
        ("github.com/gorilla/handlers", "Import github.com/gorilla/handlers", True),
        ("github.com/gorilla/handlers", "Use the handlers package", True),
        ("workers", "Start fewer workers", False),
        ("@babel/core", "Move it to the core", False),
        ("moment", "Use moment for dates", True),
        ("moment", "Use Moment.js", True),
        ("moment", "Switch from dayjs to moment", True),
        ("moment", "It varies from moment to moment", False),
        ("moment", "Wait a moment", False),
        ("log", "Log the path of each request, and add log lines", False),
        ("path", "Use the path to find it", False),
        ("path", "Print `path` and stop", False),
        ("log", "cargo add log", True),
        ("log", "Use the `log` crate", True),
    ],
)
def test_a_plain_word_names_no_package(name, text, expected):
    assert bool(dropped.named_in(text, [row(name)])) == expected


def test_a_revert_is_named_by_most_of_its_words():
    reverted = [row("feat: cache the prices in Redis", None)]
    assert dropped.named_in("Let us cache prices with Redis", reverted) == reverted
    assert dropped.named_in("Show the prices", reverted) == []


def test_a_change_brings_one_back_only_in_its_own_ecosystem():
    gone = [row("redis"), row("a.io/b/v2", "go.mod")]
    changes = [
        diffs.between("package.json", npm("react"), npm("react", "redis"), None),
        diffs.between("go.mod", go(), go("a.io/b/v3 v3.0.0"), None),
        diffs.between("requirements.txt", "", "redis\n", None),
        diffs.between("web/package.json", npm("redis"), npm("redis", version="2.0.0"), None),
        diffs.between("fixtures/package.json", None, npm("redis"), None),
    ]
    assert dropped.brought_back(changes, gone) == [(changes[0], 5, gone[0]), (changes[1], 3, gone[1])]
    assert dropped.may_bring_back(changes)
    assert not dropped.may_bring_back(changes[-1:])


@pytest.mark.parametrize("has_ledger", [True, False])
def test_the_command_prints_a_line_each(has_ledger, cache, cli):
    commit("Start", {"package.json": npm("moment", "left-pad")})
    last = commit("Drop [bold]them\x1b[2J", {"package.json": npm("dayjs")})
    if has_ledger:
        cli("init")
    assert len(cli("dropped")[1].splitlines()) == 2
    [line] = cli("dropped", "MOMENT")[1].splitlines()
    assert line.endswith(f"{last[:7]}  moment, replaced by dayjs: Drop [bold]them\\x1b[2J")
    assert [each["name"] for each in json.loads(cli("dropped", "left_pad", "--json")[1])] == ["left-pad"]
    assert Path(".camayoc").exists() == has_ledger


def test_the_command_says_when_there_is_no_history(cli):
    status, out, err = cli("dropped", "--json")
    assert (status, out.strip()) == (0, "[]")
    assert "not in a git repository" in err
    git("init")
    assert "no commits" in cli("dropped")[2]


def test_a_reverted_change_is_not_named_by_one_to_another_package():
    reverted = {"kind": "revert", "name": "Update Helm release external-dns"}
    assert Mentions("Update the Helm release of external DNS").has(reverted)
    assert not Mentions("Update Helm release external-secrets").has(reverted)
