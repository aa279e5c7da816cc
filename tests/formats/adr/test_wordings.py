"""The many ways to say one thing, and which of them leave room for doubt."""

import pytest

OPENING = "# Queues\n\n## Context\n\nJobs are lost.\n\n"


@pytest.fixture
def told(read):
    """A single record, and the warnings about it."""

    def told(text, name="0007-queues.md"):
        collection = read({name: text})
        return collection.adrs[0], " ".join(warning for _, warning in collection.warnings)

    return told


@pytest.mark.parametrize(
    "heading",
    [
        "Suggested solution",
        "Solution description (binding)",
        "Outline of the recommended approach",
        "Agreed direction",
        "Option selected",
        "Implementation proposal",
        "Decision details",
        "Decision / Solution",
        "Our approach",
    ],
)
def test_names_for_the_decision(told, heading):
    adr, warnings = told(f"{OPENING}## Assumptions\n\nFew jobs.\n\n## {heading}\n\nUse a queue.")
    assert (adr.chose, warnings) == ("Use a queue.", "")


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        (f"{OPENING}## Decision - a queue", "a queue"),
        (f"{OPENING}## Options\n\n- Cron\n- A queue (chosen)", "A queue (chosen)"),
        (f"{OPENING}## Decision\n\nA queue (option 2)", "A queue (option 2)"),
        ("# Q\n\n## Summary\n\nA queue.\n\n## Motivation\n\nLoss.\n\n## Detailed design\n\nBig.", "A queue."),
        ("# Queues\n\nA queue.\n\n## Why\n\nJobs are lost.", "A queue."),
    ],
)
def test_a_sure_reading_has_no_warning(told, text, choice):
    adr, warnings = told(text)
    assert (adr.chose, warnings) == (choice, "")


@pytest.mark.parametrize(
    "rest",
    [
        "",
        "## Design",
        "## Proposed solution 1\n\nCron.\n\n## Proposed solution 2\n\nA queue.",
        "## Options\n\n### Cron\n\n#### Design\n\nHourly.\n\n### A queue\n\nAt once.",
    ],
)
def test_an_open_question_has_a_warning(told, rest):
    assert "no Decision section" in told(OPENING + rest)[1]


def test_prose_that_commits_stands_in_before_other_prose(told):
    adr, warnings = told(f"{OPENING}## Reviewers\n\nAnn\n\n## Workers\n\nWe will run two.")
    assert adr.chose == "We will run two."
    assert "stands in" in warnings


def test_the_prose_of_a_log_entry_is_its_choice_unless_it_is_background(read):
    log = "# Decisions\n\n## ADR-1: Queues\n\nUse a queue.\n\n## ADR-2: Cron\n\nContext: It is late.\n"
    collection = read({"DECISIONS.md": log})
    assert collection.adrs[0].chose == "Use a queue."
    assert [path.name for path, _ in collection.warnings] == ["DECISIONS.md#adr-2"]


@pytest.mark.parametrize(
    "instruction",
    [
        "What is the change that we want?",
        "_Briefly describe the decision, in whole sentences._",
        "This section states the decision.",
        'Chosen option: "{name of option}", because {reason}',
    ],
)
def test_a_templates_instruction_is_no_choice(told, instruction):
    adr, warnings = told(f"{OPENING}## Decision\n\n{instruction}")
    assert adr.chose == "Queues"
    assert "not filled in" in warnings
    adr, warnings = told(f"{OPENING}## Decision\n\n{instruction}\n\nUse a queue.")
    assert (adr.chose, warnings) == ("Use a queue.", "")


@pytest.mark.parametrize(
    ("chosen", "over"),
    [
        ("Redis and Cron", ("Kafka", "Kafka with Redis")),
        ("Kafka with Redis", ("Cron", "Redis", "Kafka")),
        ("Kafka with Redis, and Cron", ("Redis", "Kafka")),
    ],
)
def test_options_chosen_together(one, chosen, over):
    listed = "## Options\n\n- Cron\n- Redis\n- Kafka\n- Kafka with Redis\n\n"
    assert one(f'{OPENING}{listed}## Decision\n\nChosen option: "{chosen}", because it works.').over == over


@pytest.mark.parametrize(
    ("said", "status"),
    [
        *((word, "proposed") for word in ("Spiked", "On hold", "provisional", "deferred", "Ann to approve")),
        *((word, "accepted") for word in ("Adopt", "Done", "implementable", "implemented")),
        *((word, "rejected") for word in ("Decline", "withdrawn", "Scrapped")),
        ("Rolled back", "deprecated"),
        ("replaced", "superseded"),
        ("Accepted (sunset 2040-01-01)", "accepted"),
        ("Proposed\n\nAdopt in May", "proposed"),
        ("{draft | accepted | superseded by ADR-0099", None),
    ],
)
def test_statuses(told, said, status):
    adr, warnings = told(f"# Queues\n\n## Status\n\n{said}\n\n## Decision\n\nX")
    assert (adr.status, warnings) == (status, "")


def test_deprecated_and_superseded_do_not_disagree(told):
    adr, warnings = told("---\nstatus: deprecated\n---\n# Q\n\nStatus: superseded\n\n## Decision\n\nX")
    assert (adr.status, warnings) == ("superseded", "")


@pytest.mark.parametrize("name", ["0000-keep-decision-records.md", "keep-decision-records.md"])
def test_a_record_about_records_is_no_log(told, name):
    assert told(f"{OPENING}## Decision\n\nKeep them.", name)[1] == ""


def test_a_title_in_the_front_matter_outweighs_a_first_section(one):
    adr = one("---\ntitle: Use queues\n---\n### Where it hurts\n\nJobs.\n\n### Solution\n\nA queue.")
    assert (adr.title, adr.chose) == ("Use queues", "A queue.")


def test_a_subject_that_most_titles_share_stays(read):
    titles = ["Billing - Queues", "Billing - Shards", "Billing - Locks"]
    assert [adr.title for adr in read({f"{n}-x.md": f"# {t}" for n, t in enumerate(titles)}).adrs] == titles
