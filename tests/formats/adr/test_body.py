import pytest


@pytest.mark.parametrize(
    "body",
    [
        "## Context\n\nSlow.\n\n## 2. The decision\n\nQueue it.\n\n## Consequences\n\nLag.",
        "## Summary\n\n### Issue\n\nSlow.\n\n### Decision\n\nQueue it.",
        "## What\n\nQueue it.\n\n## How\n\nWith care.",
        "## Decision\n\nTBD\n\n## Proposed solution\n\nQueue it.",
        "## Decision drivers\n\nSpeed.\n\n## Plan\n\nQueue it.",
        "## Decision: Queue it.",
        "**Context:** Slow.\n\n**Decision:** Queue it.\n\n**Consequences:** Lag.",
        "## Context\n\nSlow.\n\nDecision: Queue it.",
        "| Status | Agreed |\n|-|-|\n| Decision | Queue it. |",
        "- Status: accepted\n- Tags: jobs\n\nQueue it.",
    ],
)
def test_the_choice(one, body):
    assert one(f"# T\n\n{body}").chose == "Queue it."


def test_the_title_is_the_last_resort(one):
    assert one("# Use queues\n\n## Decision\n\n```\nqueue: on\n```").chose == "Use queues"


def test_many_decisions_in_one_file(one):
    adr = one("# T\n\n## Jobs\n\n### Decision\n\nQueue.\n\n## Logs\n\n### Decision\n\nShip.")
    assert adr.chose == "Queue.\n\nShip."


@pytest.mark.parametrize(
    ("options", "decision", "over"),
    [
        ("## Options\n\n### 1. Redis\n\n### 2. Kafka", "Option 2.", ("Redis",)),
        ("## Options\n\n- Redis\n- Kafka (chosen)", "As marked.", ("Redis",)),
        ("## Options\n\n- Redis\n- Kafka", "We will run Kafka.", ("Redis",)),
        ("## Options\n\n- Redis\n- Kafka", "Not Redis but Kafka.", ()),
        ("## Options\n\n- Redis\n- Kafka", "We will not run Redis.", ()),
        ("## Options\n\n- Redis\n- Kafka", "The second.", ()),
        ("## Alternatives\n\n| Name | Why not |\n|-|-|\n| Redis | Cost |", "Kafka beats Redis.", ("Redis",)),
    ],
)
def test_the_chosen_option_is_never_passed_over(one, options, decision, over):
    assert one(f"# T\n\n{options}\n\n## Decision\n\n{decision}").over == over


def test_text_stays_as_written(one):
    said = r"Keep List<String> in C:\new\jobs, with `<!-- x -->` 用队列 🎉"
    assert one(f"# T\n\n## Decision\n\n{said}").chose == said.replace("`", "")


@pytest.mark.parametrize(
    "text",
    [
        "# T\n\n- Tags: jobs, #ops, ADR",
        "---\ntags: [jobs, ops]\n---\n# T",
        "# T\n\n| Keywords | jobs; ops |\n|-|-|",
        "# T\n\n## Tags\n\n- jobs\n- ops",
    ],
)
def test_tags_are_topics(one, text):
    assert one(text).topics == ("jobs", "ops")


def test_prose_about_labels_stays_prose(one):
    adr = one("# T\n\n## Labels\n\nEvery issue gets one label for its area and one for its size.")
    assert adr.topics == ()
    assert "one label" in adr.text


@pytest.mark.parametrize("gap", [" ", "\n", "\n\n", "\n- "])
@pytest.mark.parametrize("against", ["and neglected", "and against", "and not"])
def test_a_y_statement(read, gap, against):
    parts = [
        "In the context of jobs,",
        "facing peaks,",
        "we decided for NATS",
        f"{against} Redis, SQS and Kafka,",
    ]
    collection = read({"1-a.md": "# T\n\n" + gap.join([*parts, "to achieve speed,", "accepting loss."])})
    [adr] = collection.adrs
    assert (adr.chose, adr.over) == ("We decided for NATS.", ("Redis", "SQS", "Kafka"))
    assert (adr.rationale, collection.warnings) == ("to achieve speed, accepting loss.", [])


def test_a_what_that_only_gives_the_subject_goes_on_with_the_how(one):
    adr = one("# T\n\n## What\n\nThis document covers lost jobs.\n\n## How\n\nQueue them.")
    assert adr.chose == "This document covers lost jobs.\n\nQueue them."


@pytest.mark.parametrize("verdict", ["## Decision\n\nApproved.", "## Decision\n\nRejected"])
def test_a_bare_verdict_is_not_the_choice(one, verdict):
    assert one(f"# T\n\n## Proposal\n\nQueue it.\n\n{verdict}").chose == "Queue it."


def test_every_labelled_decision_is_taken(one):
    text = "# T\n\n## Context\n\nJobs get lost.\n\n## Mail\n\nDecision: drop cron\n\nDecision: queue it"
    assert one(text).chose == "drop cron\n\nqueue it"


@pytest.mark.parametrize(
    ("decision", "is_open"),
    [
        ("TBD\n\nQueues look likely.", True),
        ("We are still weighing three options.", True),
        ("We have yet to decide on a broker.", True),
        ("Once the trial ends, we will meet and make a decision.", True),
        ("We will queue it. We need to decide on retries later.", False),
        ("We are evaluating rules lazily.", False),
    ],
)
def test_a_decision_that_is_put_off_is_reported(read, decision, is_open):
    warnings = read({"1-a.md": f"# T\n\n## Decision\n\n{decision}"}).warnings
    assert ["still open" in warning for _, warning in warnings] == [True] * is_open


def test_a_comment_in_a_heading_leaves_its_role(one):
    text = "= T\n\n== Decision\n\nQueue it.\n\n=== Consequences <!-- if any -->\n\nMail is late."
    assert one(text, "1-a.adoc").chose == "Queue it."
