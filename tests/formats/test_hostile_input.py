"""What fuzzing found, each reader past its limit, and a short run of the fuzzer itself."""

import os
import re
from itertools import islice

import pytest

from camayoc import LimitError, UnreadableError
from camayoc._agents import hosts
from camayoc._agents.edits import Replacement, replacing
from camayoc._base import limits, toml
from camayoc._base.settings import Settings
from camayoc._formats.adr import reading, words
from camayoc._formats.checks import read_checks
from camayoc._formats.manifests import read_manifest
from camayoc._formats.rules import read_rule_file
from camayoc._governance.sharing.shared_file import SharedFile
from scripts import fuzz

CHECK = "[[check]]\ndecision = 'a.md'\nforbid = '{}'\n"
BRACES = [f"*{n}*" + "{a,b}" * 8 for n in range(40)]


@pytest.mark.parametrize("name", fuzz.TARGETS)
def test_a_reader_survives_damaged_input(name, tmp_path):
    assert not [*filter(None, islice(fuzz.trials(fuzz.TARGETS[name], 0, tmp_path, pumps=False), 15))]


def test_the_fuzzer_reports_a_crash(tmp_path):
    target = fuzz.TARGETS["head"]._replace(read=lambda text, _: {}[text])
    assert next(fuzz.trials(target, 0, tmp_path)).what == "KeyError"


@pytest.mark.parametrize("form", ["{} = 1", "[{}]", "x = {{ {} = 1 }}"])
@pytest.mark.parametrize("part", ["a", '"a\\".#"', " 'a' "])
def test_a_toml_key_is_read_up_to_its_limit(form, part):
    assert toml.loads(form.format(".".join([part] * limits.NESTING_DEPTH)))
    with pytest.raises(ValueError, match="64 deep"):
        toml.loads(form.format(".".join([part] * (limits.NESTING_DEPTH + 1))))


def test_dots_in_toml_text_are_no_key():
    dots = "a." * 99
    assert toml.loads(f"# {dots}\na = '{dots}'\nb = '''\n{dots}'''") == {"a": dots, "b": dots}


def test_every_toml_file_has_that_limit(tmp_path):
    (file := tmp_path / "deep.toml").write_text(text := "a." * 99 + "a = 1")
    assert "64 deep" in read_checks(text.encode(), "It")[1][0]
    for read in (lambda: words.parse(text), lambda: Settings(file)):
        with pytest.raises(UnreadableError, match="not valid TOML"):
            read()


def test_settings_that_are_a_pipe_are_not_waited_for(project):
    (project / ".claude").mkdir()
    os.mkfifo(pipe := project / ".claude/settings.json")
    assert not hosts.named("claude").is_set_up("edit", {})
    with pytest.raises(UnreadableError, match="not a regular file"):
        Settings(pipe)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("#" * (limits.CHECKS_FILE_BYTES + 1), "larger than"),
        (CHECK.format("a") * (limits.CHECKS + 1), "2,000 checks"),
        (CHECK.format("a") + f"paths = {BRACES}", "10,000 globs"),
        (CHECK.format("a" * (limits.PATTERN_CHARACTERS + 1)), "10,000 characters"),
        (CHECK.format(r"\pL{30}"), "too large"),
    ],
    ids=range(5),
)
def test_a_checks_file_past_a_limit_says_so(text, problem):
    checks, [said] = read_checks(text.encode(), "It")
    assert (checks, problem in said) == ([], True)


@pytest.mark.parametrize("keys", ["paths: a\n" * 257, f"paths: {BRACES}\n"], ids=["keys", "braces"])
def test_the_limit_on_globs_is_for_the_whole_instruction_file(keys):
    read = read_rule_file(f"---\n{keys}---\n- Never guess.\n", "AGENTS.md")
    assert (read.rules, "more than" in read.problems[0]) == ([], True)


@pytest.mark.parametrize(
    ("yaml", "cause"),
    [
        ("a: " + "[" * 65 + "]" * 65, "too deeply"),
        (f"a: &a {'x' * 999}\nb: [{'*a,' * 101}]", "repeat too much"),
    ],
    ids=["brackets", "aliases"],
)
def test_costly_yaml_is_not_valid(yaml, cause):
    parts = reading.parse(f"---\nstatus: accepted\n{yaml}\n---\n# A\n")
    assert (parts.named("status")[0].text, "not valid YAML" in parts.warnings[0]) == ("accepted", True)
    with pytest.raises(UnreadableError, match=cause):
        read_manifest("pnpm-workspace.yaml", yaml)


def test_a_modest_alias_is_read():
    assert reading.parse("---\na: &a accepted\nstatus: *a\n---\n# A\n").named("status")[0].text == "accepted"


def test_a_long_gap_in_front_matter_is_passed_over_once():
    parts = reading.parse(f"---\nstatus : accepted\n}}\nkey{' ' * 100_000}!\n---\n# A\n")
    assert parts.named("status")[0].text == "accepted"


@pytest.mark.parametrize("piece", ["={", "a'", "--"])
def test_a_long_word_of_punctuation_is_refused_in_rst(piece):
    with pytest.raises(LimitError, match=re.escape("Split it.")):
        reading.parse(f"A\n=\n\nWe do.{piece * 20_000}\n", ".rst")


def test_replacements_cannot_multiply_a_file_without_end():
    with pytest.raises(LimitError):
        replacing("a", *[Replacement("o", "o" * 1_000, everywhere=True)] * 3).apply("o")


def test_tables_cannot_be_padded_without_end():
    def table(size):
        return "|a" * size + "|\n" + "|-" * size + "|\n" + "a |\n" * size

    assert reading.parse(f"# A\n\n{table(20)}").heading == "A"
    with pytest.raises(LimitError, match="missing cells"):
        reading.parse(table(120))


def test_only_the_first_faults_of_a_shared_file_are_kept(tmp_path):
    (file := tmp_path / "a.jsonl").write_text("x\n" * 2 * limits.PROBLEMS_SHOWN)
    assert sum("Line" in fault for fault in SharedFile(file).faults) == limits.PROBLEMS_SHOWN
