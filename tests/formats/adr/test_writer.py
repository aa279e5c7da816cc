import datetime
import random
from pathlib import Path

import pytest

from camayoc._formats.adr import body, layout, verbatim, writer
from camayoc._formats.adr.reading import parse

MADR = "---\nstatus: x\n---\n\n# {title}\n\n## Context\n\n## Considered Options\n\n## Decision Outcome\n"
RECORD = "# ADR-1: Poll\n\n- Status: agreed\n\n## Context\n\n## Decision\n\nPoll.\n"
PIECES = [
    *"Use é 日本語 🙂 ` `` ``` * _ # 1) [a](b) <b> <!-- --> | \\ &amp; ~~~ --- === +++ : > {x} TBD".split(),  # noqa: SIM905
    *("\n", "\n\n", " ", "    ", "\t", "\u2028", "- ", "1. ", "## Status", "Status: rejected", "because "),
    *("Chosen option: ", "superseded by 3", "Topics: `x`", "https://example.org/a_b"),
]


def written(form, chose="Use queues", why="", over=()):
    adr = writer.NewAdr(2, datetime.date(2024, 1, 2), None, chose, why, over, [], [], "ryu", [])
    return writer.render(adr, form)


@pytest.mark.parametrize("template", [None, (Path("template.md"), MADR)])
def test_any_text_reads_back_the_same(template):
    rng, form = random.Random(1), layout.learn({}, template)

    def text():
        return verbatim.tidy("".join(rng.choices(PIECES, k=rng.randint(1, 5)))) or "x"

    for _ in range(100):
        chose, why, option = text(), text(), " ".join(text().split())
        said = body.said(parse(written(form, chose, why, [option])), rejected=False)
        assert (said.chose, said.rationale, [*said.over]) == (chose, why, [option])


@pytest.mark.parametrize("records", [{}, {Path("001-poll.md"): RECORD}])
def test_an_empty_template_is_as_none(records):
    empty = (Path("template.md"), "")
    assert written(layout.learn(records, empty)) == written(layout.learn(records, None))
