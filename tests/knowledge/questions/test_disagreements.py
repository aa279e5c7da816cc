PASSED, FORBIDS = "one names what the other passed over", "one forbids what the other requires"
DECIDED = [
    ("PostgreSQL for jobs", {"about": "queue", "over": ["Redis", "Go"]}),
    ("Redis for jobs", {}),
    ("Beanstalk for jobs", {"about": "queue"}),
    ("Redis for caching", {"about": "queue"}),
    ("Never use Redis.", {"about": "queue"}),
    ("Retry three times, with good logs", {"about": "queue"}),
    ("Use pnpm", {"over": ["Yarn"]}),
    ("We use yarn", {}),
    ("Always squash commits.", {}),
    ("Don't squash commits", {}),
    ("Ruff for Python", {}),
    ("Mypy for Python", {}),
]


def test_only_choices_that_cannot_both_hold_are_paired(memory):
    for choice, options in DECIDED:
        memory.decisions.decide(choice, provenance="declared", **options)

    def pairs(**params):
        rows = memory.ask("disagreements", params).rows
        return sorted((row[1].text, *sorted((row[2].text, row[3].text))) for row in rows)

    assert pairs() == [
        (FORBIDS, "Always squash commits.", "Don't squash commits"),
        (PASSED, "PostgreSQL for jobs", "Redis for jobs"),
        (PASSED, "Use pnpm", "We use yarn"),
        ("two choices for one purpose", "Beanstalk for jobs", "PostgreSQL for jobs"),
    ]
    assert pairs(topic="YARN") == [(PASSED, "Use pnpm", "We use yarn")]


def test_one_title_with_two_choices_is_paired_unless_one_amends_the_other(memory):
    def decide(choice, title, **options):
        return memory.decisions.decide(choice, title=title, provenance="declared", **options)["iri"]

    decide("Keep logs as text", "Log format")
    decide("Keep logs as JSON", "Log format")
    decide("Retry five times", "Retries", amends=decide("Retry three times, then alert", "Retries"))
    found = [(row[0].text, row[1].text) for row in memory.ask("disagreements").rows]
    assert found == [("log format", "same title, another choice")]
