import json
import subprocess
import sys
from pathlib import Path

import pytest

from camayoc import LimitError, NotFoundError, UnreadableError, UsageError
from camayoc._base import limits
from camayoc._knowledge.decisions.settled import settled

QUEUE = "PostgreSQL for the job queue"
SMALL_STORE = {
    QUEUE: "I think we should keep background jobs in a PostgreSQL queue",
    "Write command-line tools in Go": "Let's write the new tools in Go",
    "Uploads go to S3": "Store uploads in S3",
    "CI runs on GitHub Actions": "We'll run CI with GitHub Actions",
    "Timestamps are stored in UTC": "Store all timestamps as UTC",
    "部署方案采用蓝绿发布": "我们采用蓝绿发布",
    "Логи храним тридцать дней": "храним логи тридцать дней",
    "The engine is written in C++": "C++ for the engine",
    "Feature flags live in LaunchDarkly": "Use LaunchDarkly for feature flags",
    "Squash commits when merging": "Squash on merge",
}


def write(memory, *decisions):
    """Each is a name, a choice, a tag and more Turtle."""
    memory.write(
        "".join(
            f'<urn:x:{name}> a cam:Decision ; cam:chose "{chose}" ; cam:provenance "{tag}" ;'
            f' cam:declaredBy "ryu" ; {more} .\n'
            for name, chose, tag, more in decisions
        )
    )


def trusted(name, chose, *, over=None, status=None):
    more = [f"cam:supersedes <urn:x:{over}> ;"] * (over is not None) + [f'cam:status "{status}"'] * bool(
        status
    )
    return name, chose, "declared", " ".join(more)


def lead(name, chose, more=""):
    return name, chose, "inferred", more


def ask(memory, proposal=QUEUE, **options):
    answer = memory.decisions.settled(proposal, **options)
    return answer["verdict"], [match["iri"].removeprefix("urn:x:") for match in answer["matches"]]


def test_a_store_without_decisions_is_empty(memory):
    memory.write('<urn:x:n> a cam:Note ; cam:content "job queue" ; cam:provenance "inferred" .')
    assert ask(memory) == ("empty", [])


def test_bands_hold_from_one_decision_to_ten(memory):
    for size, chose in enumerate(SMALL_STORE, 1):
        write(memory, trusted(size, chose))
        for number, restated in enumerate(list(SMALL_STORE.values())[:size], 1):
            verdict, names = ask(memory, restated)
            assert (verdict, names[0]) == ("settled", str(number)), restated
        assert ask(memory, "Adopt Tailwind for styling the dashboard") == ("nothing_found", [])
        assert ask(memory, "Use PostgreSQL for analytics")[0] == "related"
        assert ask(memory, "Hire a designer and post the job on our careers page")[0] == "nothing_found"


def test_one_word_of_two_does_not_settle_even_in_a_title(memory):
    memory.decisions.decide(QUEUE, title="Job queue", provenance="declared")
    assert ask(memory, "Print queue")[0] == "related"


@pytest.mark.parametrize("name", ["Go", "S3", "CI", "C#", "R", "🧶", "部署", "Журнал"])
def test_short_and_foreign_names_are_searched(memory, name):
    write(memory, trusted("it", f"Use {name}"), trusted("other", "Use C"))
    assert ask(memory, f"Should we use {name}?") == ("settled", ["it"])


@pytest.mark.parametrize("proposal", ["", "  ", "?! --", "should we?"])
def test_a_proposal_with_no_words_is_not_a_clean_miss(memory, proposal):
    with pytest.raises(UsageError, match="nothing was checked"):
        memory.decisions.settled(proposal)


@pytest.mark.parametrize("options", [{"method": "x"}, {"limit": 0}])
def test_senseless_options_are_refused(memory, options):
    with pytest.raises(UsageError):
        memory.decisions.settled(QUEUE, **options)


def test_a_huge_proposal_is_refused(memory):
    with pytest.raises(LimitError):
        memory.decisions.settled("x" * (limits.QUERY_CHARACTERS + 1))


def test_an_option_passed_over_finds_its_decision_and_is_quoted(memory):
    memory.decisions.decide(QUEUE, over=["Redis streams"], provenance="declared")
    (match,) = memory.decisions.settled("Adopt Redis streams")["matches"]
    assert (match["section"], match["passage"], match["by"]) == ("Passed over", "Redis streams", "ryu")


def test_an_overruled_decision_leads_to_the_one_in_force(memory):
    write(
        memory, trusted("a", QUEUE), trusted("b", "A Redis queue", over="a"), trusted("c", "Kafka", over="b")
    )
    answer = memory.decisions.settled(QUEUE)
    assert answer["verdict"] == "settled"
    assert [(m["iri"], m["via"], m["status"], m["superseded_by"]) for m in answer["matches"]] == [
        ("urn:x:c", "urn:x:a", None, None),
        ("urn:x:a", None, "superseded", "urn:x:b"),
    ]


def test_a_hundred_overruled_matches_do_not_hide_the_live_one(memory):
    chain = [trusted(n, QUEUE, over=n - 1 if n else None) for n in range(100)]
    write(memory, *chain, trusted("live", f"Not {QUEUE} " + "but something else " * 40, over=99))
    assert ask(memory, limit=1) == ("settled", ["live"])
    assert len(ask(memory)[1]) == 2


def test_lapsed_decisions_with_no_successor_neither_settle_nor_hide_the_live_one(memory):
    write(memory, trusted("live", "The job queue is on PostgreSQL"))
    write(memory, *(trusted(n, f"{QUEUE} and mail", status="superseded") for n in range(100)))
    assert ask(memory, limit=1) == ("settled", ["live"])
    assert ask(memory, "mail")[0] == "related"


def test_decisions_that_supersede_each_other_both_settle(memory):
    write(memory, trusted("a", QUEUE, over="b"), trusted("b", QUEUE, over="a"))
    verdict, names = ask(memory)
    assert (verdict, sorted(names)) == ("settled", ["a", "b"])


def test_a_lead_never_settles_or_overrules(memory):
    write(memory, lead("guess", QUEUE))
    assert ask(memory) == ("lead", ["guess"])
    write(memory, trusted("ruling", QUEUE), lead("rival", "Kafka", "cam:supersedes <urn:x:ruling>"))
    assert ask(memory) == ("settled", ["ruling", "guess"])


def test_a_lead_does_not_settle_through_its_successor(memory):
    write(memory, lead("guess", QUEUE), trusted("ruling", "Kafka", over="guess"))
    assert ask(memory) == ("related", ["ruling", "guess"])


def test_leads_change_neither_the_place_nor_the_score_of_a_trusted_match(memory):
    write(memory, trusted("ruling", QUEUE), trusted("near", "Reports read from PostgreSQL"))
    before = memory.decisions.settled("Redis for the job queue", limit=1)["matches"]
    write(memory, *(lead(n, "Redis for the job queue, and PostgreSQL backups") for n in range(50)))
    assert memory.decisions.settled("Redis for the job queue", limit=1)["matches"] == before
    verdict, names = ask(memory, "PostgreSQL backups")
    assert (verdict, sorted(names[1:])) == ("lead", ["near", "ruling"])


def test_the_command_shows_a_rejected_decision_as_rejected(memory, cli):
    write(memory, trusted("no", QUEUE, status="rejected"))
    assert "REJECTED" in cli("settled", QUEUE).out
    assert cli("settled", QUEUE, "--json").json["matches"][0]["status"] == "rejected"
    assert cli("settled", "???").status == 2


def test_the_search_command_prints_text_as_written(memory, cli):
    text = '[bold]C:\\repo\\a.py[/bold] "OR" 今天讨论了部署方案 🧶'
    memory.decisions.decide(text, provenance="inferred")
    assert cli("search", "部署").out.splitlines()[1].split(None, 3)[1:] == [
        "decision",
        "lead",
        f"{text}  ryu (owner)",
    ]
    assert cli("search", "--kind", "fact", "--json").json == {"matches": [], "total": 0, "omitted": 0}


@pytest.fixture
def declared(project):
    file = project / "declared.json"
    file.write_text(json.dumps([{"iri": "urn:x:outside", "text": QUEUE}]))
    return file


def test_declared_decisions_join_the_stores(memory, declared):
    write(memory, trusted("inside", "A queue for mail"))
    assert ask(memory, declared=declared) == ("settled", ["outside", "inside"])


def test_the_store_knows_that_a_declared_decision_was_overruled(memory, declared):
    write(memory, trusted("outside", "As in the file"), trusted("new", "Kafka", over="outside"))
    assert ask(memory, declared=declared) == ("settled", ["new", "outside"])


def test_declared_needs_no_store_unless_one_is_named(cli, declared, project):
    (match,) = cli("settled", QUEUE, "--declared", declared, "--json").json["matches"]
    assert (match["chose"], match["by"], match["provenance"]) == (QUEUE, "unknown", "declared")
    assert list(project.iterdir()) == [declared]
    assert cli("settled", QUEUE, "--declared", declared, "--store", "missing").status == 1


def test_a_declared_file_may_be_saved_in_other_ways(declared):
    declared.write_bytes(b'\xef\xbb\xbf[\r\n{"IRI": "d1", "Text": "queue", "decidedBy": "ryu", "n": 1}\r\n]')
    assert settled(None, "queue", declared=declared)["matches"][0]["by"] == "ryu"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not JSON"),
        ('{"iri": "a", "text": "b"}', "JSON array"),
        ('["queue"]', "Entry 1 .* not an object"),
        ('[{"iri": "a"}]', 'no "text"'),
        ('[{"text": "b"}]', 'no "iri"'),
        ('[{"iri": "a", "text": 3}]', "not text"),
        ('[{"iri": "a", "text": "\\ud800"}]', "not text"),
        ('[{"iri": "a", "text": "b", "text": "c"}]', "twice"),
        ('[{"iri": "a", "text": "b"}, {"iri": "a", "text": "c"}]', "Entry 2 .* repeats"),
    ],
)
def test_a_bad_declared_file_says_what_is_wrong(declared, content, cause):
    declared.write_text(content)
    with pytest.raises(UnreadableError, match=cause):
        settled(None, QUEUE, declared=declared)


def test_a_missing_or_deep_declared_file_is_refused(declared):
    with pytest.raises(NotFoundError):
        settled(None, QUEUE, declared="missing.json")
    declared.write_text("[" * 100_000)
    with pytest.raises(LimitError):
        settled(None, QUEUE, declared=declared)


def test_real_adrs_reach_the_baselines(shared_data, model):
    script = Path(__file__).parents[3] / "benchmarks" / "retrieval.py"
    command = [sys.executable, script, shared_data / "adr", "--only", "adrs"]
    done = subprocess.run(command, capture_output=True, text=True)
    rows = [line.split()[2:6] for line in done.stdout.splitlines() if "--method" in line]
    measured = {method: [float(figure) for figure in figures] for method, *figures in rows}
    for method, least in {"lexical": (0.73, 0.84, 0.8), "hybrid": (0.81, 0.91, 0.81)}.items():
        assert all(got >= low for got, low in zip(measured[method], least, strict=True)), done.stdout
    assert "novel proposals are settled" not in done.stdout
