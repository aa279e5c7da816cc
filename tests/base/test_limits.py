"""The limits that no feature's own tests reach."""

import ast
import re
from pathlib import Path

import pytest

from camayoc import BusyError, LimitError, RefusedError
from camayoc._app.service import launch_agent
from camayoc._base import limits
from camayoc._knowledge.facts.sources.scripts import script_text
from camayoc._store.graph.pool import Pool


def test_no_limit_is_set_twice():
    body = ast.parse(Path(limits.__file__).read_text()).body
    names = [each.targets[0].id for each in body if isinstance(each, ast.Assign)]
    assert len(names) == len(set(names))


def test_a_file_past_the_limit_is_refused_unread(memory):
    with Path("large.ttl").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(LimitError, match="256,000,000"):
        memory.write_file("large.ttl")


def test_a_script_past_the_limit_is_refused(project):
    (project / "check.ts").write_text(" " * (limits.SCRIPT_BYTES + 1))
    with pytest.raises(LimitError, match="250,000"):
        script_text(project / "check.ts")


def test_a_refusal_shows_the_first_violations_and_counts_the_rest(memory):
    with pytest.raises(RefusedError, match="first 50 of 60") as refusal:
        memory.write("".join(f'<urn:d:{n}> a cam:Decision ; cam:chose "x" .' for n in range(60)))
    assert len(refusal.value.as_json()["violations"]) == 50


def test_a_query_that_gets_no_turn_is_busy(monkeypatch):
    monkeypatch.setattr(limits, "QUERIES_AT_ONCE", 0)
    with pytest.raises(BusyError, match="other queries"), Pool().worker(0.01):
        pass


def test_a_service_manager_that_hangs_is_given_up(monkeypatch):
    monkeypatch.setattr(limits, "SERVICE_MANAGER_SECONDS", 0.05)
    assert "did not finish" in launch_agent._attempt([["sleep", "5"]])


DOCUMENTED = {
    "A record": "RECORD_BYTES",
    "A file that you name": "FILE_BYTES",
    "Nesting": "NESTING_DEPTH",
    "A search": "QUERY_CHARACTERS QUESTION_CHARACTERS",
    "A query": "QUERY_SECONDS QUERY_ROWS",
    "Waiting": "LOCK_SECONDS",
    "A request": "REQUEST_BYTES REQUEST_BODY_SECONDS",
    "A source": "SOURCE_BYTES SOURCE_SECONDS",
    "Camayoc's settings": "SETTINGS_BYTES AGENT_SETTINGS_BYTES",
    "A followed file": "RECORD_BYTES",
    "Cells": "MARKDOWN_MISSING_CELLS",
    "reStructuredText": "RST_CHARACTERS",
    "Folders": "FOLLOWED_FOLDERS",
    "YAML aliases": "YAML_REPEATED_CHARACTERS",
    "A glob": "GLOB_CHARACTERS GLOB_ALTERNATIVES",
    "An instruction": "RULE_FILE_GLOBS GLOB_LIST_ALTERNATIVES",
    "The checks file": "CHECKS_FILE_BYTES CHECKS CHECKS_FILE_GLOBS",
    "A check's": "PATTERN_CHARACTERS PATTERN_INSTRUCTIONS",
    "A file that `check`": "CHECKED_FILE_BYTES",
    "All the files": "CHECKED_CHANGE_BYTES",
    "A package manifest": "MANIFEST_CHARACTERS",
    "A hook's input": "HOOK_INPUT_BYTES HOOK_INPUT_SECONDS",
    "A file that a hook": "HOOK_FILE_BYTES",
    "A hook's time": "HOOK_SECONDS HOOK_CHECK_SECONDS",
    "The history that `bootstrap`": "BOOTSTRAP_HISTORY_SECONDS",
    "A reply": "REPLY_CHARACTERS",
}


def test_the_manual_states_the_limits_as_they_are():
    page = (Path(__file__).parents[2] / "docs/reference/limits.md").read_text()
    rows = [line.split(" | ") for line in page.split("|---|\n")[1].splitlines() if line.startswith("|")]
    for (what, stated, _), (start, names) in zip(rows, DOCUMENTED.items(), strict=True):
        figures = re.findall(r"(\d(?:[\d,.]*\d)?)( [MG]B)?", stated)
        values = [float(n.replace(",", "")) * {"": 1, " MB": 1e6, " GB": 1e9}[unit] for n, unit in figures]
        assert what.startswith(f"| {start}")
        assert values == [getattr(limits, name) for name in names.split()], what
