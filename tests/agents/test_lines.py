import pytest
from hypothesis import given
from hypothesis import strategies as st

from camayoc._agents.lines import decision_line, lesson_line
from camayoc._formats.declared import Declared
from camayoc._knowledge.decisions.candidates import as_decision

QUEUE = "PostgreSQL for the job queue"
ADR = {"ref": "ADR-4", "origin": "adr", "source": "docs/adr/4.md", "provenance": "observed"}


def line(limit=400, **fields):
    row = as_decision(Declared("urn:x", QUEUE, None))
    return decision_line({**row, "ref": "0a1b", **fields}, limit)


def test_a_line_has_the_name_the_choice_the_options_the_reason_and_the_file():
    assert line(**ADR, title="Job queue", over=["Redis", "SQS"], why="One less service") == (
        f'- ADR-4 [observed] "Job queue"; chose "{QUEUE}"; over "Redis; SQS"; why "One less service"; '
        'in "docs/adr/4.md"'
    )


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"passage": f"**{QUEUE}**."},
        {"title": QUEUE, "chose": "PostgreSQL"},
        {"title": "Jobs", "chose": f"Chosen option: x, because {QUEUE}", "why": QUEUE},
    ],
)
def test_no_text_is_given_twice(fields):
    assert line(**fields).count("PostgreSQL") == 1


@pytest.mark.parametrize(
    ("fields", "mark"),
    [
        ({"provenance": "inferred"}, "an unreviewed lead"),
        ({"superseded_by": "urn:y"}, "SUPERSEDED"),
        ({"status": "rejected"}, "REJECTED"),
        ({"uncommitted": True}, "uncommitted"),
        ({"amended_by": ["urn:y"]}, "AMENDED"),
    ],
)
def test_what_weakens_a_decision_is_marked(fields, mark):
    assert mark in line(**fields)
    assert mark not in line()


def test_a_long_choice_leaves_room_for_the_options_and_the_file():
    shown = line(**ADR, title="Jobs", chose="word " * 900, over=["Redis"])
    assert shown.endswith('word" (cut); over "Redis"; in "docs/adr/4.md"')
    assert 350 < len(shown) <= 400


@pytest.mark.parametrize(
    ("passage", "is_shown"), [("Jobs were lost.", True), ("Jobs were lost. " * 20, False)]
)
def test_background_is_given_whole_or_not_at_all(passage, is_shown):
    assert ("lost" in line(**ADR, chose="word " * 99, part="context", passage=passage)) == is_shown


@given(st.lists(st.text(st.characters(exclude_characters="<"), max_size=600), min_size=4, max_size=4))
def test_any_texts_make_one_line_within_the_limit(texts):
    shown = line(**ADR, title=texts[0], chose=texts[1], why=texts[2], over=texts[3:])
    assert shown.isprintable()
    assert len(shown) <= 400


def test_a_lesson_has_its_writer_and_tag_and_a_lead_says_so():
    lesson = {"kind": "note", "text": "Run it twice", "key": None, "paths": [], "provenance": "inferred"}
    assert lesson_line({**lesson, "writer": {"name": "scout", "role": "agent"}}) == (
        '- note [inferred, an unreviewed lead] "Run it twice"; written by "scout" (agent)'
    )


@pytest.mark.parametrize("limit", range(200, 700, 50))
def test_a_reason_is_not_begun_again_after_the_choice_was_cut_in_it(limit):
    why = "Brokers lose jobs when they restart, and " + "so on and " * 30
    shown = line(limit, **ADR, title="Jobs", chose=f"PostgreSQL, because {why}", why=why)
    assert shown.count("Brokers lose jobs") == 1
