import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camayoc._formats.rules import Rule, read_rules

FILE = """---
globs: *.ts
alwaysApply: true
---
# Project

@docs/style.md
<!-- - Old rule -->

## Code

- Keep `__init__.py` empty, and
  logs in C:\\logs\\*.txt
- Use pnpm

# Git

Rebase before merging.
"""


@pytest.mark.parametrize("text", [FILE, "\ufeff" + FILE.replace("\n", "\r\n")])
def test_headings_and_lines(text):
    assert read_rules(text) == [
        Rule("Keep `__init__.py` empty, and logs in C:\\logs\\*.txt", ("Project", "Code"), 12),
        Rule("Use pnpm", ("Project", "Code"), 14),
        Rule("Rebase before merging.", ("Git",), 18),
    ]


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("Never:\n- push\n- force", ["Never: push", "Never: force"]),
        ("Never:\n- push\n* force", ["Never: push", "Never: force"]),
        ("Never:\npush\nforce", ["Never: push", "Never: force"]),
        ("Never:\n\nPush.\n\nAlways:\n\nTest.", ["Never: Push.", "Always: Test."]),
        ("Never:\n\nPush to main.\nForce a push.", ["Never: Push to main.", "Never: Force a push."]),
        ("Never:\n\nPush.\n\nForce.", ["Never: Push.", "Never: Force."]),
        ("Never:\n\n> push", ["Never: push"]),
        ("**Never**\n\n1. push", ["**Never**: push"]),
        ("Be kind. Do not:\n- shout", ["Be kind.", "Do not: shout"]),
        ("Do none of the following.\n\n- push", ["Do none of the following: push"]),
        ("Much is forbidden.\n\n- push", ["Much is forbidden.", "Much is forbidden: push"]),
        ("- Never:\n  - in CI:\n    - push\n- Test", ["Never: in CI: push", "Test"]),
        ("- Never:\n- push\n- Always:\n- test", ["Never: push", "Always: test"]),
        (
            "- Leave generated files alone.\n  - `dist/`",
            ["Leave generated files alone.", "Leave generated files alone: `dist/`"],
        ),
        ("## Don'ts\n\n### Git\n\n- Push\n\n## Style\n\n- Tabs", ["Don'ts: Push", "Tabs"]),
        ("## Do's and Don'ts\n\n- Test", ["Test"]),
        ("Do not shout.\n\n- Test", ["Do not shout.", "Test"]),
        ("We ship daily.\n\n- Test first", ["We ship daily.", "Test first"]),
    ],
)
def test_a_lead_in_stays_with_its_items(text, rules):
    assert [rule.text for rule in read_rules(text)] == rules


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("Test with:\n\n```sh\n# all\nmake test\n```", ["Test with:\n```sh\n# all\nmake test\n```"]),
        ("- Build:\n```\nmake\n```\n- Test", ["Build:\n```\nmake\n```", "Test"]),
        ("Write\n```\na\n```\nrather than\n```\nb\n```", ["Write\n```\na\n```\nrather than\n```\nb\n```"]),
        ("## Commands\n\n```\n<!-- x -->\n```", ["```\n<!-- x -->\n```"]),
        ("| Use | Don't use |\n|-|-|\n| `uv` | `pip` |\n| | |", ["Use: `uv`; Don't use: `pip`"]),
        ("Use tabs\nNo semicolons\nPrefer const.", ["Use tabs", "No semicolons", "Prefer const."]),
        ("use tabs\nno semicolons", ["use tabs", "no semicolons"]),
        ("Never commit\nsecrets.", ["Never commit secrets."]),
        ("Use pnpm.\nIt is faster.\nPin versions.", ["Use pnpm. It is faster.", "Pin versions."]),
        ("Store jobs in\nPostgreSQL.", ["Store jobs in PostgreSQL."]),
        ("<rules>\n• Use tabs\n• Test\n</rules>", ["Use tabs", "Test"]),
        ("> [!WARNING]\n> Never push.", ["Never push."]),
        ("- [ ] Run tests\n- @AGENTS.md\n- [Style](#style)\n-", ["Run tests"]),
        ("Read @docs/api.md first.", ["Read @docs/api.md first."]),
        ("## Always use pnpm\n\n## Notes", ["Always use pnpm"]),
        ("This file provides guidance to an agent when working with code in this repository.", []),
        ("", []),
    ],
)
def test_shapes(text, rules):
    assert [rule.text for rule in read_rules(text)] == rules


STARTS = st.sampled_from(["", "\n", "- ", "  - ", "1. ", "> ", "    ", "\n> - "])
ENDS = st.sampled_from(["", ".", ":", ",", "\n"])


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.tuples(STARTS, st.sampled_from(["Do", "do"]), ENDS), max_size=8))
def test_no_instruction_is_lost(lines):
    text = "\n".join(f"{start}{verb} w{n}{end}" for n, (start, verb, end) in enumerate(lines))
    rules = read_rules(text)
    assert all(any(f"w{n}" in rule.text for rule in rules) for n in range(len(lines)))
    assert all(1 <= rule.line <= text.count("\n") + 1 for rule in rules)
