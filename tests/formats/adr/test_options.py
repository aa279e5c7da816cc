import pytest

NUMBERED = "1. Redis\n\n   It is quick.\n\n2. Kafka\n\n3. NATS"
LISTS = [
    NUMBERED,
    "### Option 1: Redis\n\n### Option 2: Kafka\n\n### Option 3: NATS",
    "- Option 1:\n  - Redis\n- Option 2:\n  - Kafka\n- Option 3:\n  - NATS",
    "| # | Name |\n|-|-|\n| 1 | Redis |\n| 2 | Kafka |\n| 3 | NATS |",
]


def record(options, decision):
    return f"# T\n\n## Considered Options\n\n{options}\n\n## Decision\n\n{decision}"


@pytest.mark.parametrize("options", LISTS)
@pytest.mark.parametrize("decision", ["Option 2.", "Chosen option (2), because option 1 forgets."])
def test_a_choice_by_number_is_named(one, options, decision):
    adr = one(record(options, decision))
    assert (adr.chose, adr.over) == (f"Kafka. {decision}", ("Redis", "NATS"))


@pytest.mark.parametrize(
    ("decision", "is_told"),
    [
        ("Option 1 lost jobs in the trial, so we take Option 2.", True),
        ("Redis needs too much memory.\n\nWe will run Kafka.", True),
        ("We chose Kafka over Redis.", True),
        ("We will not use option 1. We go with the second option.", True),
        ("Wir wählen Variante 2, weil Option 1 vergisst.", True),
        ("案2を採用する。", True),
        ("Option 1 is too slow.", False),
        ("Redis is too slow. We take the other.", False),
        ("We will replace Redis.", False),
        ("We could use Redis.", False),
        ("Chosen option: do not use Redis", False),
        ("案1は採用しない。", False),
    ],
)
def test_naming_an_option_is_not_choosing_it(one, decision, is_told):
    adr = one(record(NUMBERED, decision))
    assert adr.over == ("Redis", "NATS") * is_told
    assert adr.chose.removeprefix("Kafka. ") == decision


@pytest.mark.parametrize(
    "options", ["1. Redis", "We need:\n\n- Speed\n- Order\n\nWe saw:\n\n1. Redis\n2. Kafka"]
)
def test_a_number_that_names_no_option_is_reported(read, options):
    collection = read({"1-a.md": record(options, "Option 2.")})
    assert collection.adrs[0].chose == "Option 2."
    assert "Name the option" in collection.warnings[0][1]


@pytest.mark.parametrize(
    "body",
    [
        "## Solution 1\n\nRedis.\n\n## Solution 2{}\n\nKafka.",
        "## Decision\n\n### Option A\n\nRedis.\n\n### Option B{}\n\nKafka.",
        "## Option A\n\n### Decision\n\nRedis.\n\n## Option B{}\n\n### Decision\n\nKafka.",
    ],
)
def test_an_options_own_text_is_the_choice_only_if_it_is_marked(read, body):
    collection = read({"1-a.md": f"# T\n\n{body.format('')}", "2-b.md": f"# T\n\n{body.format(' (chosen)')}"})
    unmarked, marked = collection.adrs
    assert unmarked.chose == "T"
    assert "Kafka" in marked.chose
    assert "Redis" not in marked.chose
    assert [path.name for path, _ in collection.warnings] == ["1-a.md"]


def test_a_verdict_against_an_option_is_not_the_choice(one):
    text = (
        "### Option A\n\n### Option B\n\n## Decision\n\nRejected.\n\n### Option C\n\n## Decision\n\nThis one."
    )
    assert one(f"# T\n\n## Alternatives\n\n{text}").chose == "This one."


def test_what_was_preferred_earlier_is_not_the_choice(one):
    earlier = "We originally preferred Option 3."
    assert one(record(NUMBERED, f"{earlier} Now we utilize Option 2.")).over == ("Redis", "NATS")
    assert one(record(NUMBERED, earlier)).over == ()


def test_the_choice_is_found_among_alternatives_without_its_small_words(one):
    text = (
        "# T\n\n## Decision\n\nWe use Kafka and keep Avro.\n\n## Alternatives\n\n- Redis\n- Kafka with Avro"
    )
    assert one(text).over == ("Redis",)


@pytest.mark.parametrize(
    ("more", "over"),
    [("A timer runs the nightly jobs.", ()), ("No timer is needed.", ("Timers", "Queues + timers"))],
)
def test_a_combination_that_may_be_the_choice_is_not_called_rejected(one, more, over):
    assert one(record("- Queues\n- Timers\n- Queues + timers", f"We will use queues. {more}")).over == over


def alternatives(sections):
    return f"# T\n\n## Decision\n\nJobs are queued.\n\n## Alternatives\n\n{sections}"


@pytest.mark.parametrize("mark", ["（采纳）", "（採択）", " (adopted)", " (adotada)"])
def test_an_alternative_marked_as_taken_is_not_passed_over(one, mark):
    assert one(alternatives(f"### Redis（不采纳）\n\n### Kafka{mark}")).over == ("Redis（不采纳）",)


@pytest.mark.parametrize(
    ("verdict", "over"),
    [("Accepted for audit events.", ("Redis",)), ("Accepted widely.", ("Redis", "Kafka"))],
)
def test_an_alternative_that_its_own_text_accepts_is_not_passed_over(one, verdict, over):
    assert one(alternatives(f"### Redis\n\nIt forgets.\n\n### Kafka\n\n{verdict}")).over == over


@pytest.mark.parametrize(
    ("headings", "over"),
    [
        (["4.1 Redis", "4.2 Kafka"], ("Redis", "Kafka")),
        (["4.1. Option A: Redis", "4.2. Option B: Kafka"], ("Redis", "Kafka")),
        (["3.9 only", "3.10 and later"], ("3.9 only", "3.10 and later")),
        (["Redis?", "How much can we spend?", "Where to run it"], ("Redis?",)),
    ],
)
def test_section_numbers_and_questions_are_not_options(one, headings, over):
    assert one(alternatives("\n\n".join(f"### {heading}" for heading in headings))).over == over


def test_a_quoted_number_is_named(one):
    decision = 'Chosen option: "Option 2", because it keeps order.'
    adr = one(record(NUMBERED, decision))
    assert (adr.chose, adr.over) == (f"Kafka. {decision}", ("Redis", "NATS"))


def test_a_name_does_not_end_at_an_abbreviation(one):
    adr = one(record("1. Cron\n2. A broker (e.g. Kafka). It keeps order.", "Option 2"))
    assert adr.chose == "A broker (e.g. Kafka). Option 2"


def test_a_pro_or_con_does_not_name_an_option(one):
    options = "### Option 1\n\n- Bad, because it forgets\n\n### Option 2\n\n- Good, because it lasts"
    adr = one(record(options, "Option 2."))
    assert (adr.chose, adr.over) == ("Option 2.", ("Option 1",))


@pytest.mark.parametrize(
    "decision", ["Option 2 with a longer timeout.", "Option 2 is signed off by the team."]
)
def test_a_remark_on_a_number_does_not_pass_for_its_name(read, decision):
    [(_, warning)] = read({"1-a.md": record(NUMBERED, decision)}).warnings
    assert "option's number" in warning


@pytest.mark.parametrize(
    ("text", "over"),
    [
        ("Cron was turned down because:\n\n- it drifts\n- it never retries", ()),
        ("A timer could:\n\n- wake each minute\n- scan the table", ()),
        ("Cron\n\nCons:\n\n- it drifts", ()),
        ("We tried cron, and met the following drawbacks:\n\n### Drift\n\n### No retries", ()),
        ("Cron fails for these reasons:\n\n### Option 1: Cron\n\n### Option 2: At", ("Cron", "At")),
        ("These options lost, for the following reasons:\n\n- Cron\n- At", ("Cron", "At")),
        ("We also looked at:\n\n- Cron\n- At", ("Cron", "At")),
    ],
)
def test_reasons_are_not_options(one, text, over):
    assert one(alternatives(text)).over == over


@pytest.mark.parametrize(
    "text",
    [
        "- Redis\n- Kafka (this decision)",
        "- Redis\n- Kafka: it keeps order. Selected.",
        "| Broker | Verdict |\n|-|-|\n| Redis | Not selected |\n| Kafka | Selected |",
        "### Redis\n\nVerdict: rejected\n\n### Kafka\n\nIt keeps order.\n\n**Verdict:** adopted",
    ],
)
def test_an_alternative_with_a_verdict_in_its_favour_is_not_passed_over(one, text):
    assert one(alternatives(text)).over == ("Redis",)


@pytest.mark.parametrize(
    ("decision", "over"),
    [
        ("Jobs go through Kafka.", ("Redis", "NATS")),
        ("We will use Kafka for jobs and NATS for alerts.", ("Redis",)),
        ("Jobs go through a table instead of Kafka.", ("Redis", "Kafka", "NATS")),
        ("Jobs do not go through Kafka.", ("Redis", "Kafka", "NATS")),
    ],
)
def test_an_alternative_that_the_decision_opens_with_is_not_passed_over(one, decision, over):
    assert one(f"# T\n\n## Decision\n\n{decision}\n\n## Alternatives\n\n{NUMBERED}").over == over
