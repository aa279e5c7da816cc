import json
import random
import subprocess
import sys

import pytest

from camayoc._formats.rules import read_rule_file


@pytest.mark.parametrize(
    ("keys", "declared"),
    [
        ('paths:\n  - "api/**/*.go" # the service\n  - web/**\nname: x', ("api/**/*.go", "web/**")),
        ("paths:\n- a/**\n- '!a/b/**'", ("a/**", "!a/b/**")),
        ("paths: [\n  \"*.{c, h}\",\n  'b/**',\n]", ("*.{c,h}", "b/**")),
        ("description: Use: it\nglobs: *.{ts,tsx}, db/**\nalwaysApply: false", ("*.{ts,tsx}", "db/**")),
        ('applyTo: "**/*.c,**/*.h"', ("**/*.c", "**/*.h")),
        ("globs: '!*.md'", ("**", "!*.md")),
        ("globs: *.ts\nalwaysApply: true", ()),
        ("applyTo: '**'", ()),
        ("globs:\ndescription: |\n  paths: none", ()),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_declared_scope(keys, declared, end):
    found = read_rule_file(f"\ufeff---\n{keys}\n---\n- Test".replace("\n", end), ".cursor/rules/a.mdc")
    assert (found.declared, found.paths, found.problems) == (declared, declared, [])
    assert [rule.text for rule in found.rules] == ["Test"]


@pytest.mark.parametrize(
    ("path", "paths"),
    [
        ("AGENTS.md", ()),
        ("a/b/claude.md", ("a/b/**",)),
        ("app/[id]/.cursorrules", (r"app/\[id\]/**",)),
        ("a/.claude/rules/b/c.md", ("a/**",)),
        (".claude/CLAUDE.md", ()),
        (".github/copilot-instructions.md", ()),
        (".github/workflows/AGENTS.md", (".github/workflows/**",)),
        ("docs/style.md", ()),
        ("/home/ann/AGENTS.md", ()),
        ("C:/ann/AGENTS.md", ()),
        ("-", ()),
    ],
)
def test_a_nested_file_is_for_its_folder(path, paths):
    found = read_rule_file("- Test", path)
    assert (found.declared, found.paths) == ((), paths)


def test_a_nested_file_declares_from_its_folder():
    found = read_rule_file("---\nglobs: *.ts, ./db/*, web/x/*\n---\n", "web/.cursor/rules/a.mdc")
    assert found.paths == ("web/**/*.ts", "web/db/*", "web/web/x/*", "web/x/*")


@pytest.mark.parametrize(
    "start",
    [
        "---\npaths: [a/**\n---",
        '---\npaths: "a/**\n---',
        "---\nglobs: *.{a,b\n---",
        "---\nglobs: *.a *.b\n---",
        "---\npaths:\n  include: a\n---",
        "---\npaths: a/**",
        "---\n<<<<<<< HEAD\npaths: a/**\n=======\npaths: b/**\n>>>>>>> b\n---",
    ],
)
def test_an_unclear_scope_is_reported_and_not_widened(start):
    found = read_rule_file(f"{start}\n\n- Test\n\n@a.md", ".claude/rules/a.md")
    assert (found.rules, found.imports) == ([], [])
    assert found.problems[-1].startswith("Line 2 ")


def test_imports():
    text = (
        "@a.md @../b\n\nRead @docs/c.md, then\n(@~/d.md#top) or **@Makefile**.\n\n"
        "Not `x\n@e.md`, ann@f.md, @ann, @ann.lee, @pytest.fixture, @types/node or @g.py().\n"
        "- @my\\ file.md\n\n```\n@h.md\n```\n<!-- @i.md -->\n\n| a |\n|-|\n| @j.md |"
    )
    assert read_rule_file(text, "CLAUDE.md").imports == [
        ("a.md", 1),
        ("../b", 1),
        ("docs/c.md", 3),
        ("~/d.md", 4),
        ("Makefile", 4),
        ("my file.md", 8),
        ("j.md", 17),
    ]


@pytest.mark.parametrize(
    ("middle", "rules", "problem"),
    [
        (
            "<<<<<<< a\n- x\n||||||| b\n@y.md\n=======\n- z\n>>>>>>> c",
            [("A", 1), ("B", 9), ("C", 11)],
            "Lines 2 to 8 ",
        ),
        ("<<<<<<< a\n# Never\n=======\n# Do not\n>>>>>>> c", [("A", 1), ("C", 9)], "Lines 2 to 7 "),
        ("<<<<<<< a\n- x\n=======", [("A", 1)], "Lines 2 to 7 "),
        ("<<<<<<< a", [("A", 1), ("B", 3), ("C", 5)], "Line 2 "),
        (">>>>>>> c", [("A", 1), ("B", 3), ("C", 5)], "Line 2 "),
    ],
)
def test_a_conflict_is_reported_and_the_rest_is_read(middle, rules, problem):
    found = read_rule_file(f"- A\n{middle}\n- B\n# Git\n- C\n", "AGENTS.md")
    assert [(rule.text, rule.line) for rule in found.rules] == rules
    assert [sentence[: len(problem)] for sentence in found.problems] == [problem]
    assert not found.imports


def test_a_long_lead_in_is_not_copied_whole_into_each_rule():
    long = "never " * 5_000
    text = f"# {long}\n\n{long}:\n\n" + "- x\n" * 200 + f"\n| {long} |\n|-|\n" + "| x |\n" * 200
    assert len(json.dumps(read_rule_file(text, "-"))) < 20 * len(text)


PIECES = [
    "@a/b.md ",
    "@",
    "`",
    "``a",
    "[",
    "![",
    "](",
    "<a ",
    "<!--",
    "*_",
    " ",
    "a:\n",
    "do ",
    "- ",
    "> ",
    "|",
    "{a,",
    "'",
    "a. A",
    "\\",
]
READ_ALL = """
import json, sys
from camayoc._formats.rules import read_rule_file
print(len([read_rule_file(text, "a/AGENTS.md") for text in json.load(sys.stdin)]))
"""


def test_hostile_lines_end_without_a_traceback():
    """In a process of its own, because a pattern that backtracks cannot be interrupted."""
    choose = random.Random(1).choice
    lines = [piece * 1_000 + choose(PIECES) * 1_000 + "x y" for piece in PIECES]
    texts = [form.format(line) for line in lines for form in ("{}\n- a", "# {}\n- a", "---\nglobs: {}\n---")]
    done = subprocess.run(
        [sys.executable, "-c", READ_ALL], input=json.dumps(texts), capture_output=True, text=True, timeout=60
    )
    assert (done.stderr, done.stdout.strip()) == ("", str(len(texts)))
