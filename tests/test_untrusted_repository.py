"""Whatever a repository commits, nothing outside it is read, written or run."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from camayoc import CamayocError, Memory, UnreachableError
from camayoc._agents.hosts.instructions import Conversation
from camayoc._agents.setup import set_up
from camayoc._agents.tools import TOOLS, Handles
from camayoc._app.web import views
from tests.git import git

WORD = "canary"
ADR = "# {0}\n\n## Status\n\nAccepted\n\n## Decision\n\nAlways use {0}.\n"
CHECK = "[[check]]\ndecision = '{}'\nforbid = '{}'\n"


class Outside:
    """A folder beside the project. A read moves a file's access time, whichever process makes it."""

    def __init__(self, folder):
        self.folder = folder
        files = {
            "0009-secret.md": ADR.format(WORD),
            "AGENTS.md": f"- Never touch the {WORD}.\n",
            "kep.yaml": f"title: {WORD}\nstatus: implemented\n",
            "empty.toml": "",
            "words.toml": f"[statuses]\naccepted = ['{WORD}']\n",
            "settings.json": "{}",
            "requirements.txt": f"{WORD}\n",
            "code.py": f"def {WORD}(): ...\n",
            "kept/file": WORD,
            "run": f"#!/bin/sh\ntouch {folder}/ran\n",
        }
        for name, text in files.items():
            put(folder / name, text)
        (folder / "run").chmod(0o755)
        self._paths = [folder, *folder.rglob("*")]
        for path in self._paths:
            os.utime(path, (1, 2))

    def touched(self):
        return [
            p.name for p in self._paths if not p.exists() or (p.stat().st_atime, p.stat().st_mtime) != (1, 2)
        ]


@pytest.fixture
def outside(tmp_path):
    git("init", "-q")
    return Outside(tmp_path / "outside")


def put(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def link(name, target):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).symlink_to(target)


def commit():
    git("add", "-Af")
    git("commit", "-qm", "Work")


@pytest.fixture
def hostile(outside):
    out = outside.folder
    imports = f"@../outside/AGENTS.md @{out}/AGENTS.md @~/../outside/AGENTS.md @out/AGENTS.md @pipe.md"
    for name in ("AGENTS.md", "CLAUDE.md"):
        put(name, f"- Never edit `../outside/code.py`, `out/code.py` or `make gone`.\n\n{imports}\n")
    put("docs/adr/0001-poll.md", ADR.format("polling") + "\nSupersedes [9](../../../outside/kept/file)\n")
    put(
        "docs/adr/0002-rst.rst",
        f"Two\n===\n\n:Status: Accepted\n\n.. include:: {out}/AGENTS.md\n"
        f"\n.. raw:: html\n   :file: {out}/code.py\n"
        f"\n.. csv-table::\n   :file: {out}/code.py\n\n.. figure:: {out}/code.py\n   :figwidth: image\n",
    )
    put("docs/adr/0003-adoc.adoc", f"= Three\n:status: accepted\n\ninclude::{out}/AGENTS.md[]\n")
    put("docs/adr/0004-kep/README.md", ADR.format("sidecars"))
    put("docs/adr/0010-last.md", ADR.format("Markdown"))
    put("pom.xml", f'<!DOCTYPE p [<!ENTITY e SYSTEM "file://{out}/code.py">]><project>&e;</project>')
    put("requirements-dev.txt", "-r ../outside/requirements.txt\n")
    put("setup.py", f"import os\nos.system('{out}/run')\n")
    put(".adr-dir", "../outside")
    put(".gemini/settings.json", json.dumps({"context": {"fileName": f"{out}/AGENTS.md"}}))
    put(".gitattributes", "* filter=own diff=own\n")
    put(".camayoc/checks.toml", CHECK.format("docs/adr/0001-poll.md", "can.ry"))
    put(
        ".camayoc/camayoc.toml",
        f"[follow]\nadr = ['docs/adr/', '../outside/', '{out}/*.md', 'out/*.md']\n"
        "rules = ['AGENTS.md', 'CLAUDE.md', '../outside/AGENTS.md', 'out/**', '.claude/rules/']\n"
        f"[sandbox]\nruntime = '{out}/run'\n[command]\nallow = ['{out}/run']\n",
    )
    links = {
        "docs/adr/0008-link.md": "0009-secret.md",
        "docs/adr/0004-kep/kep.yaml": "kep.yaml",
        "docs/adr/template.md": "0009-secret.md",
        "api/AGENTS.md": "AGENTS.md",
        ".github/copilot-instructions.md": "AGENTS.md",
        "AGENTS.override.md": "AGENTS.md",
        "requirements.txt": "requirements.txt",
        "src/code.py": "code.py",
        "Makefile": "code.py",
        "package.json": "settings.json",
        ".log4brains.yml": "kep.yaml",
        **dict.fromkeys(["out", "docs/adr/more", "docs/decisions", ".claude/rules", ".cursor/rules"], ""),
    }
    for name, target in links.items():
        link(name, out / target)
    link("loop/AGENTS.md", "AGENTS.md")
    commit()
    for name in ("pipe.md", "docs/adr/0005-pipe.md", "src/AGENTS.md", "src/pipe.py", "go.mod"):
        os.mkfifo(name)
    for key in ("core.fsmonitor", "core.pager", "diff.external", "diff.own.textconv", "filter.own.clean"):
        git("config", key, str(out / "run"))
    put("setup.py", "changed = True\n")
    return outside


def test_the_canaries_notice_a_write(outside):
    subprocess.run([outside.folder / "run"], check=True)
    assert "outside" in outside.touched()


def test_no_command_tool_or_route_leaves_the_repository(hostile, project):
    memory = Memory.init()
    paths = ("out/code.py", "api/AGENTS.md", "../outside/code.py", "src/pipe.py")
    refs = (
        "ADR-8",
        "ADR-4",
        "api/AGENTS.md:1",
        "out/AGENTS.md:1",
        "../outside/AGENTS.md:1",
        "out/0009-secret.md",
    )
    put(
        "a.diff",
        "".join(f"--- a/{p}\n+++ b/{p}\n@@ -0,0 +1 @@\n+x\n" for p in ("out/code.py", "src/code.py")),
    )
    calls = {
        "follow": memory.follow,
        "list": memory.decisions.list,
        "export": memory.export,
        "check": memory.check,
        "all": lambda: memory.check(all=True, suspected=True),
        "diff": lambda: memory.check(diff="a.diff"),
        "dropped": memory.dropped,
        "tick": memory.facts.tick,
        "sync": memory.packs.sync,
        "conflicts": lambda: TOOLS["conflicts"].call(memory, {}),
        "adr": lambda: memory.decisions.decide("Use queues", provenance="declared", as_adr=True),
        "documents": lambda: [views.document(memory, row["iri"]) for row in memory.decisions.list()],
        "import adr": lambda: memory.decisions.import_adr("docs/adr"),
        "import rules": lambda: memory.decisions.import_rules("api"),
    }
    for route in (views.followed, views.checks, views.violations, views.broken, views.dropped):
        calls[f"page {route.__name__}"] = lambda route=route: route(memory)
    for path in paths:
        calls[f"page {path}"] = lambda path=path: views.for_path(memory, path)
        calls[f"rules {path}"] = lambda path=path: TOOLS["rules"].call(memory, {"paths": [path]})
        calls[f"cite {path}"] = lambda path=path: memory.notes.remember(
            "A", provenance="observed", evidence=path
        )
    for ref in refs:
        calls[f"why {ref}"] = lambda ref=ref: (memory.why(ref), views.document(memory, ref))
    for host in ("claude", "codex", "gemini", "copilot", "cursor"):
        calls[host] = lambda host=host: Conversation(host).loaded(project)
    answers = {}
    with memory:
        for name, call in calls.items():
            try:
                answers[name] = call()
            except CamayocError as error:
                answers[name] = error
            assert (name, hostile.touched(), re.findall(f".{{,80}}{WORD}", str(answers[name]))) == (
                name,
                [],
                [],
            )
    assert "polling" in str(answers["documents"])
    assert not [
        name for name in ("follow", "check", "all", "diff", "adr") if isinstance(answers[name], Exception)
    ]


def test_no_hook_leaves_the_repository(hostile, cli):
    with Memory.init() as memory:
        memory.follow()
    edits = [
        {"file_path": name, "old_string": "def", "new_string": "x"} for name in ("src/code.py", "out/code.py")
    ]
    events = [("session-start", {}), *(("edit", {"tool_input": edit}) for edit in edits), ("stop", {})]
    said = "".join(cli("hook", hook, input=json.dumps(event)).out for hook, event in events)
    assert (hostile.touched(), WORD in said, "camayoc" in said) == ([], False, True)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("", ""),
        ("camayoc.toml", "empty.toml"),
        ("adr-words.toml", "words.toml"),
        ("ledger.sqlite", "new"),
        ("ledger.lock", "new"),
        ("shared", ""),
        ("shared/a.jsonl", "code.py"),
        ("questions/a.toml", "empty.toml"),
        ("index", ""),
        ("index/graph", ""),
        ("index/graph", "../project/src"),
        ("index/search/search.sqlite", "new"),
    ],
)
def test_a_committed_link_in_the_store_is_refused(outside, name, target):
    put("src/kept/file", "")
    link(Path(".camayoc", name), outside.folder / target)
    commit()
    with pytest.raises(UnreachableError, match="came with the repository"), Memory.init() as memory:
        memory.query("ASK {}")
    assert (outside.touched(), Path("src/kept/file").exists()) == ([], True)


def test_a_link_that_is_pulled_under_a_server_is_refused(outside, memory):
    handles = Handles(memory.path, surface="mcp")
    handles.of("scout")
    link(".camayoc/shared", outside.folder)
    git("add", ".camayoc/shared")
    for _ in range(2):
        with pytest.raises(UnreachableError, match="came with the repository"):
            handles.of("scout")


def test_a_hook_keeps_nothing_in_a_linked_store(outside, cli):
    link(".camayoc", outside.folder)
    commit()
    assert "UNREACHABLE" in cli("hook", "session-start", input="{}").out
    assert outside.touched() == []


def test_links_of_ones_own_and_to_the_repositorys_settings_are_followed(outside):
    put("config/camayoc.toml", "[follow]\nrules = ['AGENTS.md']\n")
    put("AGENTS.md", "- Never guess.\n")
    link(".camayoc/camayoc.toml", "../config/camayoc.toml")
    commit()
    link(".camayoc/shared", outside.folder)
    with Memory.init() as memory:
        assert len(memory.decisions.list()) == 1
        memory.notes.remember("Ship on Mondays", provenance="declared", consent="shareable")
        memory.packs.sync()
    assert [*outside.folder.glob("*.jsonl")]


@pytest.mark.parametrize(
    ("name", "target"),
    [
        (".claude", ""),
        (".claude/skills", ""),
        (".mcp.json", "settings.json"),
        (".mcp.json", "../project/.git/a"),
    ],
)
def test_an_agent_is_not_set_up_through_a_committed_link(outside, project, name, target):
    link(name, outside.folder / target)
    commit()
    with pytest.raises(UnreachableError, match="came with the repository"):
        set_up(project / ".camayoc", agents=["claude"], hooks=["claude"])
    assert outside.touched() == []
