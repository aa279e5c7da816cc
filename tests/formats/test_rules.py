import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camayoc._formats.rules import Rule, read_rule_file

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


def read_rules(text):
    return read_rule_file(text, "AGENTS.md").rules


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
        (
            "Never merge when coverage is below the gate.\n\n- Test",
            ["Never merge when coverage is below the gate.", "Test"],
        ),
        (
            "❌ Never\n\nPush.\n\nForce.\n\n✅ Always\n\nTest.",
            ["❌ Never: Push.", "❌ Never: Force.", "✅ Always: Test."],
        ),
        ("Never\npush on Friday.", ["Never push on Friday."]),
        (
            "Do not do any of these:\n\nPush.\n\nForce.\n\nAlways test.",
            ["Do not do any of these: Push.", "Do not do any of these: Force.", "Always test."],
        ),
        ("Never:\n\nPush.\n\n---\n\nTest.", ["Never: Push.", "Test."]),
        ("## Never\n\n- Push\n\n### Instead\n\n- Ask", ["Never: Push", "Ask"]),
        ("## In tests only\n\n- Mock time\n\n## Git\n\n- Rebase", ["In tests only: Mock time", "Rebase"]),
        ("## When releasing\n\n### Git\n\nTag it.", ["When releasing: Tag it."]),
        ("**Python:** 3.12 or later\n\n- Test", ["**Python:** 3.12 or later", "Test"]),
        ("## For AI agents\n\nTag it.", ["Tag it."]),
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


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (
            "To ship:\n\n1. Stop it.\n2. Copy:\n   - logs\n3. Start it.",
            ["To ship: 1. Stop it. 2. Copy: - logs 3. Start it."],
        ),
        ("1. Stop it.\n1. Run it:\n   ```\n   make\n   ```", ["1. Stop it. 2. Run it:\n```\nmake\n```"]),
        ("Import in this order:\n\n1. ours\n2. theirs", ["Import in this order: 1. ours 2. theirs"]),
        ("1. Use tabs.\n2. Never push.", ["Use tabs.", "Never push."]),
        ("# Rules\n\n1. Write tests.\n2. Pin versions.", ["Write tests.", "Pin versions."]),
        ("Never:\n\n1. Delete logs.\n2. Edit locks.", ["Never: Delete logs.", "Never: Edit locks."]),
    ],
)
def test_steps_stay_together_and_numbered_rules_do_not(text, rules):
    assert [rule.text for rule in read_rules(text)] == rules


@pytest.mark.parametrize(
    ("text", "is_rule"),
    [
        ("## Overview\n\nKite tracks parcels.", False),
        ("## Overview\n\nKite tracks parcels. Never log an address.", True),
        ("- `api/` - the service", False),
        ("- `api/` - request handlers", False),
        ("- `api/` - generated, do not edit", True),
        ("## Commands\n\n- `make test` - all the tests", True),
        ("```\nsrc/\n└── api/\n```", False),
        ("| Module | Holds |\n|-|-|\n| kite | Test helpers |", False),
        ("The queue holds each job until a worker takes it.", False),
        ("## Conventions\n\nThe clock is passed in.", True),
        ("## Layout\n\nNever:\n\n- `vendor/`", True),
        ("## Layout\n\nSymlink the hooks.", True),
        ("Indent with four spaces.", True),
        ("Commits are squashed.", True),
        ("## Architecture\n\n- PostgreSQL for jobs", True),
        ("Antes de cada entrega hay que pasar todas las pruebas y pedir una revisión a otra persona.", True),
    ],
)
def test_description_is_no_rule(text, is_rule):
    assert [rule.is_rule for rule in read_rules(text)] == [is_rule]


STARTS = st.sampled_from(["", "\n", "- ", "  - ", "1. ", "> ", "    ", "\n> - "])
ENDS = st.sampled_from(["", ".", ":", ",", "\n"])


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.tuples(STARTS, st.sampled_from(["Do", "do"]), ENDS), max_size=8))
def test_no_instruction_is_lost(lines):
    text = "\n".join(f"{start}{verb} w{n}{end}" for n, (start, verb, end) in enumerate(lines))
    rules = read_rules(text)
    assert all(any(f"w{n}" in rule.text for rule in rules) for n in range(len(lines)))
    assert all(1 <= rule.line <= text.count("\n") + 1 for rule in rules)
