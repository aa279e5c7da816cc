"""What the prompt and edit hooks choose to tell, and that they tell it once."""

import json
import threading
from contextlib import chdir
from pathlib import Path

import pytest

from camayoc._agents import guarding, hosts, prompts
from camayoc._agents.context import Context
from camayoc._agents.hosts.instructions import Conversation
from camayoc._agents.listener import Listener
from camayoc._agents.sessions import Session
from camayoc._agents.workplace import Workplace
from camayoc._base import limits

DECLARED = {"provenance": "declared"}
QUEUE = "Let's put the job queue in Redis."
CENTS = "Count money in cents"
CHATTER = Path(__file__).with_name("chatter.txt").read_text(encoding="utf-8").splitlines()


@pytest.fixture(autouse=True)
def outside_claude(monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)


@pytest.fixture
def queue(memory):
    choice = "PostgreSQL for the job queue"
    return memory.decisions.decide(choice, over="Redis", why="One less server", **DECLARED)["iri"]


def offers(prompt, host="claude", **event):
    place = Workplace()
    return Context(place, host).for_prompt(prompt, Listener(place, hosts.named(host), event))


def prompted(prompt, host="claude", **event):
    return ["", *offers(prompt, host, **event)][-1]


def edited(path, **event):
    said = []
    event["tool_input"] = {"file_path": str(Path(path).absolute()), "content": ""}
    with chdir("."):  # The hook enters the file's folder.
        guarding.at_edit(hosts.named("claude"), event, None, "claude", lambda answer: not said.append(answer))
    return said[-1].text


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())


def test_a_decision_is_told_once_to_each_listener_until_compaction(queue):
    first = prompted(QUEUE, session_id="s")
    assert "may apply" in first
    assert first.endswith('"PostgreSQL for the job queue"; over "Redis"; why "One less server"')
    assert prompted(QUEUE, session_id="s") == ""
    assert prompted(QUEUE, session_id="s", agent_id="scout") == prompted(QUEUE, session_id="t") == first
    assert prompted(QUEUE) == prompted(QUEUE) == first
    Session(Workplace(), "s").start()
    assert prompted(QUEUE, session_id="s") == first


def test_a_resumed_conversation_is_not_told_again(queue, cli):
    assert prompted(QUEUE, session_id="s")
    cli("hook", "session-start", input=json.dumps({"session_id": "s", "source": "resume"}))
    assert prompted(QUEUE, session_id="s") == ""


def test_an_answer_that_came_too_late_does_not_count_as_told(queue):
    assert "PostgreSQL" in next(offers(QUEUE, session_id="s"))
    assert "PostgreSQL" in prompted(QUEUE, session_id="s")


def test_the_two_hooks_do_not_repeat_each_other(checked):
    assert "cents" in edited("src/billing/a.py", session_id="s")
    assert prompted(CENTS, session_id="s") == ""
    assert "cents" in prompted(CENTS, session_id="t")
    assert "cents" not in edited("src/billing/a.py", session_id="t")


@pytest.mark.parametrize(
    ("paths", "is_told"),
    [("src/**", False), ("src/", False), ("**/*.py", False), ("src/jobs/**", True), ("**/jobs/*.py", True)],
)
def test_a_ban_on_all_the_code_is_not_told_with_each_file(checked, memory, paths, is_told):
    file = Path(".camayoc/checks.toml")
    file.write_text(file.read_text().replace("src/**", paths))
    assert ("No Redis" in edited("src/jobs/push.py")) == is_told
    assert "No Redis" in [rule["title"] for rule in memory.decisions.rules("src/jobs/push.py")]


def test_an_agent_is_not_told_the_decision_that_it_has_just_written(checked):
    edited(adr := "docs/adr/0003-totals.md", session_id="s")
    write({adr: "# Round totals once\n\nStatus: accepted\n\n## Decision\n\nOnly `src/totals.py` rounds.\n"})
    assert edited("src/totals.py", session_id="s") == ""
    assert "Round totals once" in edited("src/totals.py", session_id="t")


def test_a_session_opens_by_saying_which_check_is_not_enforced(checked):
    def opening():
        return [*Context(Workplace(), "claude").at_session_start()][-1]

    assert "enforced" not in opening()
    Path("docs/adr/0002-migrations.md").unlink()
    checked()
    assert "Check 2" in opening().partition("enforced")[2]


def test_an_amendment_comes_with_its_decision_even_if_that_was_told(memory, queue):
    assert prompted(QUEUE, session_id="s")
    memory.decisions.decide("Thumbnails may go through SQS", amends=queue, **DECLARED)
    *_, older, newer = prompted(QUEUE).splitlines()
    assert ("AMENDED" in older, "SQS" in newer) == (True, True)
    assert prompted(QUEUE, session_id="s").splitlines()[2:] == [newer]


def test_a_long_rule_keeps_its_exception(memory):
    why = f"{'It has been so for years. ' * 25}The exception is thumbnails."
    memory.decisions.decide("PostgreSQL for the job queue", over="Redis", why=why, **DECLARED)
    assert prompted(QUEUE).endswith('The exception is thumbnails."')


def test_a_lesson_comes_back_once_by_its_subject_or_its_path(agent):
    agent.notes.remember(
        "Editor styles vanish under CSP: add the nonce.", path="ui/**", provenance="inferred"
    )
    line = prompted("Why do editor styles vanish under CSP?", session_id="s").splitlines()[-1]
    assert line.startswith('- note [inferred, an unreviewed lead] "Editor styles')
    assert line.endswith("(agent)")
    assert edited("ui/a.css", session_id="s") == edited("api/a.py", session_id="t") == ""
    assert edited("ui/a.css", session_id="t").endswith(line)


def test_a_rule_is_told_only_to_a_host_that_has_not_loaded_it(checked):
    asked = "Write tests first, always"
    assert prompted(asked) == prompted(asked, "codex") == ""
    assert "tests first" in prompted(asked, "gemini")
    write({"CLAUDE.md": "Be kind.\n"})
    assert "tests first" in prompted(asked)


def test_a_nested_file_counts_as_loaded_from_its_reading_until_compaction(checked, project, tmp_path):
    read = {"attachment": {"type": "nested_memory", "path": str(project / "src/billing/AGENTS.md")}}
    transcript = tmp_path / "transcript.jsonl"
    transcript.write_text(json.dumps(read, separators=(",", ":")))
    event = {"transcript_path": str(transcript)}
    assert "cents" not in prompted(CENTS, **event) + edited("src/billing/a.py", **event)
    assert "cents" in edited("src/billing/a.py", agent_id="scout", **event)
    transcript.write_text(transcript.read_text() + '\n{"type":"system","subtype":"compact_boundary"}\n')
    assert "cents" in prompted(CENTS, **event)


@pytest.mark.parametrize(
    ("host", "loaded"),
    [
        ("claude", "CLAUDE.md docs/style.md .claude/rules/all.md"),
        ("codex", "AGENTS.md api/AGENTS.override.md"),
        ("gemini", "GEMINI.md"),
        ("copilot", "AGENTS.md CLAUDE.md GEMINI.md docs/style.md .claude/rules/all.md"),
        ("cursor", "AGENTS.md .cursor/rules/all.mdc"),
    ],
)
def test_each_host_loads_its_own_files(project, host, loaded):
    plain = "AGENTS.md GEMINI.md api/AGENTS.md api/AGENTS.override.md docs/no.md .claude/rules/all.md"
    write(dict.fromkeys(plain.split(), "- Be kind.\n"))
    write(
        {
            "CLAUDE.md": "See @docs/style.md, and not ` @docs/no.md`.\n",
            "docs/style.md": "@../CLAUDE.md\n",
            ".claude/rules/api.md": "\ufeff---\r\npaths: [api/**]\r\n---\r\n",
            ".cursor/rules/all.mdc": "---\r\nalwaysApply: true\r\n---\r\n",
            ".cursor/rules/api.mdc": "---\nalwaysApply: false\n---\n",
        }
    )
    root = project.resolve()
    files = Conversation(host, str(root / "api"), 7).loaded(root)
    assert {file.relative_to(root).as_posix() for file in files if file.exists()} == {*loaded.split()}


def test_codex_loads_only_the_start_of_a_long_file(project):
    write({"AGENTS.md": f"{'x' * 1_023}\n" * 40})
    assert [*Conversation("codex").loaded(project.resolve()).values()] == [32]


def test_a_prompt_in_other_words_finds_its_decision_and_chatter_none(model, memory, queue):
    memory.decisions.decide("Amazon issues our TLS certificates", why="They renew themselves", **DECLARED)
    memory.decisions.decide("Remove the search proxy", why="It is unused", **DECLARED)
    assert "Amazon" in prompted("I'll buy an SSL cert from a vendor and handle the renewal manually.")
    assert "PostgreSQL" in prompted("Let's switch to Redis.")
    assert [prompt for prompt in CHATTER if prompted(prompt)] == []


def test_the_projects_jargon_alone_finds_no_decision(model, memory):
    for choice in ("signs blocks", "prunes old blocks", "gossips blocks", "batches blocks", "syncs blocks"):
        memory.decisions.decide(f"The rollup sequencer node {choice}", title=choice, **DECLARED)
    memory.decisions.decide("The rollup sequencer node stores blocks", title="Storage", **DECLARED)
    assert prompted("Refactor the rollup sequencer node") == ""
    assert "prunes" in prompted("Stop the rollup sequencer node from pruning old blocks")


def test_a_few_words_find_the_decision_that_one_of_them_titles(model, memory):
    why = "It replaces the old CI server, and Jenkins was too costly to keep."
    memory.decisions.decide("Concourse runs our pipelines", title="Use Concourse CI", why=why, **DECLARED)
    assert "Use Concourse CI" in prompted("Replace Concourse with Jenkins")


def test_a_model_that_is_slow_to_load_is_not_waited_for(queue, monkeypatch):
    answered = threading.Event()
    monkeypatch.setattr(limits, "HOOK_MODEL_SECONDS", 0.01)
    monkeypatch.setattr(prompts, "load_embedder", lambda download: answered.wait())
    assert "PostgreSQL" in prompted(QUEUE)
    answered.set()
