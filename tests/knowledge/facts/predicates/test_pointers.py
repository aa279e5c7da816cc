import hashlib

import pytest

from camayoc._knowledge.facts.predicates import judge

DOCUMENTS = {
    "a.json": '{"app": {"v": 1.10, "on": "no", "day": "2024-01-02", "a:b/c": 80, "eu": ["de", "fr"]}}',
    "a.toml": '[app]\nv = 1.10\non = "no"\nday = 2024-01-02\n"a:b/c" = 80\neu = ["de", "fr"]\n',
    "a.yml": "x: &x {v: 1.10, on: 1}\napp:\n  <<: *x\n  on: no\n  day: 2024-01-02\n  a:b/c: 80\n"
    "  eu: [de, fr]\n",
}


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("name", DOCUMENTS)
def test_every_format_keeps_values_as_written(name, named):
    def check(predicate, claim):
        return judge(
            "\ufeff" + DOCUMENTS[name].replace("\n", "\r\n"), "", predicate, claim, name=name * named
        )

    assert check("ptr:/app/v:equals", "1.1").offered == "1.10"
    assert check("ptr:/app/on:equals", "no").span_hash == hashlib.sha256(b"no").hexdigest()
    assert check("ptr:/app/day:equals", "2024-01-02").outcome == "confirmed"
    assert check("ptr:/app/a:b~1c:equals", 81).offered == 80
    assert check("ptr:/app/a:b~1c", "").outcome == "confirmed"
    assert check("ptr:/app:ptr:/eu/1:equals:fr", "").outcome == "confirmed"
    assert check("ptr:/app/eu:equals", ["fr", "de"]).members == ["de", "fr"]
    for absent in ("/owner", "/app/eu/2", "/app/eu/01", "/app/eu/-", "/app/on/0"):
        assert check(f"ptr:{absent}", "").outcome == "refuted"


@pytest.mark.parametrize("name", ["", *DOCUMENTS])
@pytest.mark.parametrize(
    "text",
    ["", "<!DOCTYPE html>\n<p>owner: ryu</p>", "Service unavailable.", "404", '{"owner": "ry', "[" * 50_000],
    ids=lambda text: text[:10],
)
def test_what_is_not_a_document_is_unlocated(text, name):
    assert judge(text, "", "ptr:/owner:equals", "ryu", name=name).outcome == "unlocated"


@pytest.mark.parametrize("text", ["Error: try again later", "error: timeout", "# Not found", "Note: gone"])
def test_prose_that_happens_to_parse_is_unlocated(text):
    assert judge(text, "", "ptr:/owner", "").outcome == "unlocated"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", '{"a": 1, "a": 2}', "given twice"),
        ("a.yaml", "a: 1\na: 2", "given twice"),
        ("a.yaml", "a: 1\n---\na: 2", "2 YAML documents"),
        ("a.yaml", "a: &a [*a]", "refers to itself"),
        ("a.json", '{"a":' + "[" * 70 + "]" * 70 + "}", "64 deep"),
        ("a.toml", "b." * 70 + "b = 1", "64 deep"),
        (
            "a.yaml",
            "k0: &k0 [x]\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(40)),
            "aliases expand",
        ),
    ],
    ids=range(7),
)
def test_an_ambiguous_or_oversized_document_names_the_cause(name, text, cause):
    result = judge(text, "", "ptr:/a", "", name=name)
    assert result.outcome == "unlocated"
    assert cause in result.reason


@pytest.mark.parametrize(
    ("text", "locator", "name", "predicate"),
    [
        ("# Config\nLike so:\n```yaml\nowner: ryu\n```", "#config", "a.md", "ptr:/owner:equals"),
        ("---\nowner: ryu\n---\n# Title", "", "a.md", "ptr:/owner:equals"),
        ("owner: ken\n---\nowner: ryu\n", "", "a.yaml", "ptr:/1/owner:equals"),
        ('{"body": "{\\"owner\\": \\"ryu\\"}"}', "", "", "ptr:/body:ptr:/owner:equals"),
        ('{"a:equals": "ryu"}', "", "", "ptr:/a~2equals:equals"),
        ('{"cafe\\u0301": "ryu"}', "", "", "ptr:/café:equals"),
        ('{"owner": null}', "", "", "ptr:/owner"),
        ('"ryu"', "", "", "ptr::equals"),
        ('needs = ["ryu>=2"]', "", "", "ptr:/needs:contains"),
    ],
)
def test_pointers_reach_awkward_places(text, locator, name, predicate):
    assert judge(text, locator, predicate, "ryu", name=name).outcome == "confirmed"
