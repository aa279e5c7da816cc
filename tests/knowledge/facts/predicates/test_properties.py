import json
import random
from contextlib import suppress

import yaml
from hypothesis import given
from hypothesis import strategies as st

from camayoc._base.errors import UsageError
from camayoc._knowledge.facts.predicates import counterexamples, judge, validate

WORDS = st.text("abcé字 -.:/~019", min_size=1, max_size=8).filter(str.strip)
SCALARS = WORDS | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.booleans() | st.none()
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
PIECES = [
    *"#[]{}\"'`*_-:,.=|>&!~/\\ \t\n\n\r\0\ufeff\ud800\u0301\u2028字a1",
    *("# a\n", "a: ", "a = ", "- ", "```", "---\n", "<!--", "-->", "~~", "<<: ", "&a ", "*a", "not ", "ryu"),
    *("1e999999999999999999999", "nan", "null", '{"a":', '"\\ud800"', "2024-01-02", "? ", "(string) @v"),
]
LOCATORS = ["", "", "", "#a", "#L1-2", '?q="a"', "#ts:py:(_) @v"]
PREDICATES = [
    "exists",
    "equals",
    "contains",
    "matches:a",
    "num:>:0",
    "ptr:/a:equals",
    "ptr::contains",
    "ptr:/0",
]


def test_any_input_is_judged_and_any_offer_is_confirmed():
    rng = random.Random(1)

    def noise(most):
        return "".join(rng.choices(PIECES, k=rng.randint(0, most)))

    outcomes = set()
    for _ in range(8000):
        text, name = rng.choice(["", "# a\n", "a: ", "a = "]) + noise(rng.choice([2, 14])), rng.choice(PIECES)
        name = rng.choice([name, "a.md", "a.json", "a.toml", "a.yaml"])
        locator = rng.choice(LOCATORS) + noise(3) * (rng.random() < 0.1)
        predicate = rng.choice(PREDICATES) + noise(3) * (rng.random() < 0.1)
        claim = rng.choice([noise(3), 1, 0.5, None, True, [noise(2), 1], {noise(1): [noise(1)]}])
        with suppress(UsageError):
            validate(locator, predicate)
        result = judge(text, locator, predicate, claim, name=name)
        outcomes.add(result.outcome)
        json.dumps(result, ensure_ascii=False, allow_nan=False).encode()
        assert len(result.excerpt) <= 300
        assert bool(result.reason) == (result.outcome != "confirmed")
        if result.offered is not None:
            assert judge(text, locator, predicate, result.offered, name=name).outcome == "confirmed"
    assert len(outcomes) == 4


@given(WORDS, VALUES)
def test_a_pointer_confirms_what_was_written_and_no_wrong_value(key, value):
    predicate = f"ptr:/{key.replace('~', '~0').replace('/', '~1')}:equals"
    text = json.dumps({key: value})
    assert judge(text, "", predicate, value).outcome == "confirmed"
    for wrong in counterexamples(value):
        assert value is None or type(wrong) is type(value)
        assert judge(text, "", predicate, wrong).outcome == "refuted"


@given(st.dictionaries(WORDS, st.lists(WORDS, min_size=1), min_size=1), st.booleans())
def test_yaml_and_json_agree(document, flow):
    text = yaml.safe_dump(document, default_flow_style=flow)
    assert judge(text, "", "ptr::equals", document, name="a.yaml").outcome == "confirmed"


@given(WORDS | st.integers(-999, 999) | st.lists(st.sampled_from(["de", "fr", "it"]), min_size=1))
def test_contains_finds_a_value_and_no_wrong_one(value):
    text = f"It is ({' '.join(value) if isinstance(value, list) else value}) today"
    assert judge(text, "", "contains", value).outcome == "confirmed"
    assert {judge(text, "", "contains", wrong).outcome for wrong in counterexamples(value)} == {"refuted"}
