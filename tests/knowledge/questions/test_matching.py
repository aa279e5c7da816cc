"""Finding a question from other words: on this machine, and by Jev against a stub on loopback."""

import tomllib
from pathlib import Path

import pytest

from camayoc import LimitError, UsageError
from camayoc._knowledge.questions.competency import competency, map_question
from camayoc._knowledge.questions.loading import load
from camayoc._knowledge.questions.matching import match
from tests.knowledge.jev.conftest import stub  # noqa: F401

WORDINGS, LOOSE, FRESH = (
    tomllib.loads((Path(__file__).parent / "fixtures" / name).read_text())
    for name in ("wordings.toml", "loose-wordings.toml", "fresh-wordings.toml")
)
KEPT_BACK = {name: texts[1::2] for name, texts in WORDINGS.items()}


def measure(wordings, folder, embedder):
    """`pytest -rP` shows the counts."""
    suite = load(folder)
    found = [(name, match(text, suite, embedder)) for name, texts in wordings.items() for text in texts]
    answerable = [(name, report) for name, report in found if name != "none"]
    counts = {
        "right": sum(report["competency_id"] == name for name, report in answerable),
        "wrong": sum(report["competency_id"] not in (name, None) for name, report in answerable),
        "shown": sum(name in [m["id"] for m in report["matches"]] for name, report in answerable),
        "outside": sum(report["outcome"] == "mapped" for name, report in found if name == "none"),
    }
    print(counts)
    return counts


@pytest.mark.parametrize(
    ("wordings", "right", "shown"), [(KEPT_BACK, 28, 32), (LOOSE, 52, 63), (FRESH, 52, 63)]
)
def test_paraphrases_are_mapped_by_meaning_and_other_questions_are_not(
    model, project, wordings, right, shown
):
    counts = measure(wordings, project, model)
    assert counts["right"] >= right
    assert counts["shown"] >= shown
    assert counts["wrong"] + counts["outside"] <= 6


@pytest.mark.parametrize(("wordings", "right", "shown"), [(KEPT_BACK, 26, 32), (FRESH, 40, 63)])
def test_by_words_alone_it_abstains_more_and_seldom_errs(project, wordings, right, shown):
    counts = measure(wordings, project, None)
    assert counts["right"] >= right
    assert counts["shown"] >= shown
    assert counts["wrong"] + counts["outside"] <= 4


def test_a_question_of_the_team_is_found_from_other_words(model, memory):
    (memory.path / "questions").mkdir()
    (memory.path / "questions" / "team.toml").write_text(
        '[unexplained]\nquestion = "Which decisions in force give no reason?"'
    )
    assert memory.competency("Which decisions have no reason given?")["competency_id"] == "unexplained"


def test_each_question_maps_to_itself(memory):
    for question in memory.ask():
        report = memory.competency(question["question"])
        assert (report["competency_id"], report["coverage"]) == (question["name"], "Full")
        assert report["gap"] == (question["state"] != "STORED")


def test_it_needs_no_store_and_says_how_it_matched(cli, project):
    run = cli("competency", "How often do we deploy?")
    assert "by words alone" in run.out
    assert "camayoc ask deployment-frequency" in run.out
    run = cli("competency", "What is the capital of France?", "--json")
    assert run.status == 0
    assert (run.json["outcome"], run.json["coverage"], run.json["stored_query"]) == (
        "abstained",
        "Empty",
        None,
    )
    assert not list(project.iterdir())


def test_with_the_model_it_matches_by_meaning(model, memory):
    report = memory.competency("What fraction of deploys fail?")
    assert (report["semantic"], report["stored_query"]["query"]) == (True, "failure-share")


def test_questions_that_make_no_sense_are_refused(memory):
    with pytest.raises(LimitError):
        memory.competency("why " * 1000)
    for arguments in (
        {"question": " "},
        {"map": True},
        {"question": "x", "coverage": True},
        {"dry_run": True},
    ):
        with pytest.raises(UsageError):
            memory.competency(**arguments)


@pytest.mark.parametrize(
    ("pick", "confidence", "outcome", "mapped", "candidate"),
    [
        ("decided-on", 0.75, "mapped", "decided-on", None),
        ("decided-on", 0.74, "human_reads", None, "decided-on"),
        ("none-of-these", 0.99, "abstained", None, None),
        ("none-of-these", 0.30, "abstained", None, None),
    ],
)
def test_jev_has_three_outcomes(stub, cli, pick, confidence, outcome, mapped, candidate):  # noqa: F811
    answer = {"type": "choice", "choice": pick, "confidence": confidence, "probabilities": {pick: 0.6}}
    stub.answer = lambda state, question: answer
    report = map_question("Why Postgres?")
    assert (report["outcome"], report["competency_id"], report["candidate"]) == (outcome, mapped, candidate)
    assert (report["stored_query"] or {}).get("query") == mapped
    assert (report["source_kind"], report["probability"]) == ("inferred", 0.6)
    [request] = stub.requests
    assert request["state"] == "Why Postgres?"
    assert len(request["questions"]["q"]["criteria"]) == report["suite_size"] + 1
    if confidence > 0.7:
        assert cli("competency", "Why Postgres?", "--map").out.startswith(outcome)


def test_a_dry_run_sends_nothing_and_offers_the_teams_questions(stub, memory):  # noqa: F811
    (memory.path / "questions").mkdir()
    (memory.path / "questions" / "team.toml").write_text('[on-call]\nquestion = "Who is on call?"\n')
    report = competency(memory.path, "Who has the pager?", map=True, dry_run=True)
    assert report["request"]["questions"]["q"]["criteria"]["on-call"] == "Who is on call?"
    assert (report["sent"], stub.requests) == (False, [])
