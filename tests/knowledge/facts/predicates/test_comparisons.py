import hashlib

import pytest

from camayoc._knowledge.facts.predicates import judge


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("The owner is ryu.", "ryu"),
        ("ryuji and (@ryu)", "ryu"),
        ("localhost:80", 80),
        ("\x1b[32mryu\x1b[0m", "ryu"),
        ("port=80,host=a", "80"),
        ("Released as v1.2.3.", "1.2.3"),
        ("ratio 0.50", 0.5),
        ("up to 10,000 rows", 10000),
        ("负责人是张伟。", "张伟"),
        ("负责人是ryu，端口80", "ryu"),
        ("端口是80号", 80),
        ("owned by Ryu\n  Hoshi", "Ryu Hoshi"),
        ("Cafe\u0301", "Café"),
        ("Café", "Cafe\u0301"),
        ("We write C++.", "C++"),
        ("debug = True", True),
        ("not only ryu but ken", "ryu"),
        ("Do not page ryu at night", "ryu"),
        ("It was not ryu then. It is ryu now.", "ryu"),
        ("ryu, not ken", "ryu"),
        ("debug: no\nryu", "ryu"),
        ("Port 80 is not configurable", 80),
        ('{"note": "owner:\\nryu"}', "ryu"),
        ('[{"a": 1, "b": 2}]', {"a": 1.0}),
    ],
)
def test_contains_confirms_a_whole_token(text, claim):
    result = judge(text, "", "contains", claim)
    assert (result.outcome, result.reason) == ("confirmed", "")


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("ryuji", "ryu"),
        ("ryu_bot", "ryu"),
        ("8080", 80),
        ("8080", "80"),
        ("1.2.3", 1.2),
        ("1.2.3", "2.3"),
        ("1.25", "1.2"),
        ("-80", 80),
        ("1.5", 5),
        ("10,000", 10),
        ("1,500", 500),
        ("Mary-Jane", "Mary"),
        ("Mary-Jane", "Jane"),
        ("api.example.com", "example.com"),
        ("https://example.com/api/v2", "https://example.com/api"),
        ("C++ and C#", "C"),
        ("prod.env", ".env"),
        ("端口8080号", 80),
        ("三十天", "三"),
        ("リュウジ", "リュウ"),
        ("रामायण", "राम"),
    ],
)
def test_contains_refutes_part_of_a_token(text, claim):
    result = judge(text, "", "contains", claim)
    assert result.outcome == "refuted"
    assert "only inside" in result.reason


@pytest.mark.parametrize(
    "text",
    [
        "no longer ryu",
        "Not ryu.",
        "It isn't owned by **ryu**",
        "no longer\nryu",
        "ken instead of ryu",
        "neither ken nor ryu",
        "not ken or ryu",
        "ryu is no longer the owner",
        "ryu is not the owner",
        "负责人不再是ryu",
    ],
)
@pytest.mark.parametrize("locator", ["", '?q="ryu"'])
def test_a_negated_claim_is_refuted(text, locator):
    result = judge(text, locator, "contains", "ryu")
    assert (result.outcome, result.offered) == ("refuted", None)
    assert "negated" in result.reason


@pytest.mark.parametrize("claim", ["", " \n", [], [""], {}])
@pytest.mark.parametrize("predicate", ["contains", "equals", "contains:"])
@pytest.mark.parametrize("text", ["", "anything"])
def test_an_empty_claim_is_never_confirmed(text, predicate, claim):
    assert judge(text, "", predicate, claim).outcome == "refuted"


@pytest.mark.parametrize(
    ("text", "predicate", "claim", "holds"),
    [
        ("\ufeff ryu\r\n", "equals", "ryu", True),
        ("Ryu", "equals", "ryu", False),
        ("a:b", "equals:a:b", "other", True),
        ("5432.0\n", "equals", 5432, True),
        ("1.10", "equals", "1.1", False),
        ("1", "equals", True, False),
        ('[{"v": 1.10}]', "equals", [{"v": 1.1}], True),
        ('[{"v": 1.10}]', "equals", [{"v": "1.1"}], False),
        ("[]", "equals", [], True),
        ("9007199254740993", "equals", 9007199254740992, False),
        ('{"b": [2, 1], "a": null}', "equals", {"a": None, "b": [1, 2]}, True),
        (" \n", "exists", "x", False),
        ("v12", r"matches:^v\d+$", "x", True),
        ("v12\n", r"matches:^v\d+$", "x", False),
        ("a" * 5000 + "!", "matches:^(a+)+$", "x", False),
        *((text, "num:gt:0", "x", True) for text in ["1e3", "+5", ".5", " 5.\n", "inf"]),
        *((text, "num:>:0", "x", False) for text in ["0", "NaN", "1_000", "1,000", "0x10", "5%", "٥"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_predicates(text, predicate, claim, holds):
    result = judge(text, "", predicate, claim)
    assert result.outcome == ("confirmed" if holds else "refuted")
    assert bool(result.reason) != holds


@pytest.mark.parametrize("text", ['[ "fr",\n "de" ]', "fr\r\n\r\nde\r\n", "- fr\n- de\n- fr", "fr, de"])
def test_sets_are_compared_as_sets(text):
    assert judge(text, "", "equals", ["de", "fr"]).outcome == "confirmed"
    assert judge(text, "", "contains", ["de"]).outcome == "confirmed"
    assert judge(text, "", "contains", ["de", "it"]).reason == "Missing from the source: “it”."
    result = judge(text, "", "equals", ["de", "it"])
    assert result.reason == "Missing from the source: “it”. Extra in the source: “fr”."
    assert set(result.offered) == {"de", "fr"}
    assert result.members == (["fr", "de"] if text.startswith("[") else None)


def test_a_member_must_be_whole_and_not_negated():
    assert judge('["New York"]', "", "contains", ["York"]).outcome == "refuted"
    assert judge("de but not fr", "", "contains", ["de", "fr"]).reason == "Only negated: “not fr”."


@pytest.mark.parametrize(
    ("text", "predicate", "claim", "offered"),
    [
        ("ken\n", "equals", "ryu", "ken"),
        ("Owner: Ken Masters", "contains", "ryu", "Ken Masters"),
        ("port = 6432", "contains", 5432, 6432),
        ("6432", "equals", "5432", "6432"),
        ("80\n443", "equals", [80], [80, 443]),
        ("ports 81 and 82", "contains", 80, None),
        ("Ask whoever is on call.", "contains", "ryu", None),
        ("ken", "equals:ryu", "ryu", None),
        ("", "equals", "ryu", None),
    ],
)
def test_a_refutation_offers_the_one_value_that_stands_out(text, predicate, claim, offered):
    assert judge(text, "", predicate, claim).offered == offered


def test_the_excerpt_is_around_the_match_and_the_hash_covers_the_span():
    text = "word " * 500 + "ryu" + " word" * 500
    result = judge(text, "", "contains", "ryu")
    assert "ryu" in result.excerpt and len(result.excerpt) <= 300
    assert result.span_hash == hashlib.sha256(text.encode()).hexdigest()
