import random
import unicodedata

import pytest

from camayoc._base import limits
from camayoc._base.errors import LimitError, UsageError
from camayoc._model.vocabulary import FACT

AWKWARD = [
    *(r"C:\repo\a.py", "a/b", "don't", "x-y", "status: done", "retry OR", "🧶", "👩‍💻", '"', 'say "hi'),
    *(
        "NEAR(a b)",
        "title:*",
        "^",
        "100%",
        "_",
        "' } ; DROP ALL #",
        "one\ntwo",
        "C++",
        "Журнал",
        "हिन्दी",
        "→",
    ),
]


@pytest.mark.parametrize("text", AWKWARD)
def test_awkward_text_is_found_and_returned_as_written(shelves, text):
    """https://github.com/getzep/graphiti/issues/1144"""
    shelves.put("other", chose="Something else to retry")
    shelves.put("it", chose=f"Keep {text} here")
    assert [match["text"] for match in shelves.index.search(text)["matches"]] == [f"Keep {text} here"]


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("今天讨论了部署方案", "部署"),
        ("今天讨论了部署方案", "署"),
        ("今天讨论了部署方案", "方案 讨论"),
        ("Deploying the queues", "queue deployed"),
        ("PostgreSQL", "GRESQ"),
        ("Straße", "STRASSE"),
        ("Caf\u00e9s", "afe\u0301"),
        (unicodedata.normalize("NFD", "배포 방안"), "배포"),
        ("don’t", "don't"),
    ],
)
def test_other_spellings_are_found(shelves, stored, asked):
    """https://github.com/basicmachines-co/basic-memory/issues/1533"""
    shelves.put("it", chose=stored)
    assert [match["text"] for match in shelves.index.search(asked)["matches"]] == [stored]


def test_any_piece_of_any_text_finds_its_record(shelves):
    chance = random.Random(7)
    texts = ["".join(chance.choices("abİß \"'*:-()^部署🧶é\\%\n\0", k=12)) for _ in range(40)]
    for number, text in enumerate(texts):
        shelves.put(number, chose=text)
    for number, text in enumerate(texts):
        start = chance.randrange(10)
        assert str(number) in shelves.names(text[start : start + chance.randint(1, 6)], limit=40)


def test_a_match_outside_the_headline_is_quoted(shelves):
    shelves.put("it", chose="Kafka", rationale="We need replay")
    assert shelves.index.search("replay")["matches"][0]["passage"] == "We need replay"
    assert "passage" not in shelves.index.search("kafka")["matches"][0]


def test_words_come_before_substrings_and_trusted_before_leads(shelves):
    shelves.put("word", chose="Go for tools")
    shelves.put("lead", chose="Go", tag="inferred")
    shelves.put("substring", chose="A good algorithm")
    assert shelves.names("go") == ["word", "lead", "substring"]


def test_only_a_trusted_decision_overrules(shelves):
    shelves.put("old", chose="queue")
    shelves.put("new", chose="another sort of queue", supersedes="old")
    shelves.put("guess", chose="other", supersedes="new", tag="inferred")
    matches = shelves.index.search("queue")["matches"]
    assert [(m["iri"], m.get("status")) for m in matches] == [
        ("urn:x:new", None),
        ("urn:x:old", "superseded"),
    ]


def test_no_text_lists_the_newest_and_counts_the_rest(shelves):
    for name in "abc":
        shelves.put(name, chose="x")
    assert shelves.names(None, limit=2) == ["c", "b"]
    for text in (None, " ", "x"):
        found = shelves.index.search(text, limit=2)
        assert (found["total"], found["omitted"]) == (3, 1)


@pytest.mark.parametrize("of_class", [FACT, "fact", "Fact"])
def test_a_class_narrows_the_search(shelves, of_class):
    shelves.put("decision", chose="api")
    shelves.put("fact", "Fact", key="api.owner", value="ryu")
    for text in ("api", None):
        (match,) = shelves.index.search(text, of_class=of_class)["matches"]
        assert (match["kind"], match["text"]) == ("fact", "api.owner = ryu")


def test_bookkeeping_and_tags_are_not_searched(shelves):
    for name in ("Challenge", "Ground", "Belief", "Tombstone", "Note"):
        shelves.put(name, name, content="queue")
    assert shelves.names("queue") == ["Note"]
    assert shelves.names("red") == []


def test_senseless_arguments_are_refused(shelves):
    with pytest.raises(UsageError):
        shelves.index.search("x", limit=0)
    with pytest.raises(LimitError):
        shelves.index.search("x" * (limits.QUERY_CHARACTERS + 1))
    assert shelves.names("\udcff", of_class="\udcff", limit=10**30) == []
