import sys
import unicodedata

import pytest

from camayoc._base import limits
from camayoc._base.errors import UsageError
from camayoc._knowledge.facts.predicates import judge, syntax, validate

PAGE = """\
# Release

## Release Owner ##
```sh
# comment
```
ryu

Café
----
**open** <!-- shut --> ~~closed~~

## L2cache
[512](https://example.com/ken)

## 🚀 Q&A {#faq}
We serve:
* `de`
* fr

## Empty
<!-- to do -->

# Staging
## Owner
ken
# Production
## Owner
__init__.py
"""


@pytest.mark.parametrize(
    "saved", [PAGE, "\ufeff" + PAGE.replace("\n", "\r\n"), unicodedata.normalize("NFD", PAGE)], ids=range(3)
)
@pytest.mark.parametrize(
    ("locator", "predicate", "claim", "outcome"),
    [
        ("#Release Owner", "contains", "ryu", "confirmed"),
        ("#release-owner", "contains", "ryu", "confirmed"),
        ("#release%20owner", "contains", "ryu", "confirmed"),
        ("#release", "contains", "ryu", "confirmed"),
        ("#release", "contains", "ken", "refuted"),
        ("#release-owner", "contains", "Owner", "refuted"),
        ("#comment", "exists", "", "unlocated"),
        ("#café", "equals", "open", "confirmed"),
        ("#café", "contains", "shut", "refuted"),
        ("#café", "contains", "closed", "refuted"),
        ("#L2cache", "equals", 512, "confirmed"),
        ("#L2cache", "contains", "https://example.com/ken", "confirmed"),
        ("#-qa", "equals", ["fr", "de"], "confirmed"),
        ("#qa", "equals", ["fr", "de"], "confirmed"),
        ("#faq", "equals", ["fr"], "refuted"),
        ("#Empty", "exists", "", "refuted"),
        ("#Staging/Owner", "equals", "ken", "confirmed"),
        ("#owner-1", "equals", "__init__.py", "confirmed"),
        ("#L7", "equals", "ryu", "confirmed"),
        ("#L7-L9", "contains", "Café", "confirmed"),
        ("#L29-99", "equals", "__init__.py", "confirmed"),
        ("#L30", "exists", "", "unlocated"),
        ('?q="closed"', "exists", "", "unlocated"),
    ],
)
def test_a_page_reads_alike_however_it_was_saved(saved, locator, predicate, claim, outcome):
    result = judge(saved, locator, predicate, claim, name="Release.md")
    assert result.outcome == outcome
    assert result == judge(PAGE, locator, predicate, claim, name="Release.md")


def test_a_heading_that_is_missing_or_ambiguous_says_so():
    assert "“Release Owner”" in judge(PAGE, "#Maintainer", "exists", "").reason
    result = judge(PAGE, "#owner", "contains", "ken")
    assert result.outcome == "unlocated"
    assert "ambiguous: it matches at lines 25, 28" in result.reason
    assert judge("# C#\nryu", "#C++", "exists", "").outcome == "unlocated"


def test_an_edit_elsewhere_keeps_the_hash():
    edited = "---\ntitle: x\n---\n<!--\n# Café\n-->\n" + PAGE + "more"
    assert judge(edited, "#café", "exists", "") == judge(PAGE, "#café", "exists", "")


def test_a_quote_is_a_whole_token_and_shows_its_surroundings():
    result = judge("Mail ryu@example.com.", '?q="ryu@example.com"', "equals", "ryu@example.com")
    assert (result.outcome, result.excerpt) == ("confirmed", "Mail ryu@example.com.")
    assert judge('name = "a"', '?q="name = "a""', "contains", "a").outcome == "confirmed"
    assert judge("port = 54321", '?q="port = 5432"', "contains", 5432).outcome == "unlocated"


@pytest.mark.parametrize(
    "locator",
    [
        *("#", "#L0", "#L5-3", '?q=""', "owner", "#ts:", "#ts:(string)", "#ts:((string) @v"),
        *("#ts:cobol:(a) @v", "#ts:python:(nonsense) @v", '#ts:((string) @v (#equal? @v "a"))'),
    ],
)
def test_a_bad_locator_is_refused(locator):
    with pytest.raises(UsageError):
        validate(locator, "exists")
    assert judge("text", locator, "exists", "").outcome == "errored"


@pytest.mark.parametrize(
    ("name", "code", "node"),
    [
        ("a.py", "a = 80", "integer"),
        ("a.js", "a = 80", "number"),
        ("a.ts", "let a: number = 80", "number"),
        ("a.tsx", "a = <b c={80}/>", "number"),
        ("a.go", "package a\nconst a = 80", "int_literal"),
        ("a.rs", "const A: u8 = 80;", "integer_literal"),
        ("A.java", "class A { int a = 80; }", "decimal_integer_literal"),
        ("a.c", "int a = 80;", "number_literal"),
        ("a.cc", "auto a = 80;", "number_literal"),
        ("a.rb", "a = 80", "integer"),
        ("a.sh", "sleep 80", "number"),
    ],
)
def test_every_grammar_loads(name, code, node):
    assert judge(code, f"#ts:({node}) @v", "equals", 80, name=name).outcome == "confirmed"


def test_a_query_selects_values():
    code = '# OWNER = "ryu"\nOWNER = "kén"\nPORT = 80\nPORT_TLS = 443\n'
    query = "#ts:python:(assignment left: (_) @name ({}) right: (_) @right)".format
    assert judge(code, query('#eq? @name "OWNER"'), "equals", "ryu").offered == "kén"
    assert judge(code, query('#match? @name "^PORT"'), "equals", [443, 80]).outcome == "confirmed"
    assert judge(code, query('#not-match? @name "^PORT"'), "equals", "kén").outcome == "confirmed"
    assert judge(code, query('#eq? @name "HOST"'), "exists", "").outcome == "unlocated"
    assert judge(code, query('#match? @name "("'), "exists", "").outcome == "errored"
    assert judge("a" * 500 + "b = 1", query('#match? @name "^(a+)+$"'), "exists", "").outcome == "unlocated"
    assert "no language" in judge(code, "#ts:(string) @v", "exists", "", name="a.txt").reason


def test_a_slow_query_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "SYNTAX_QUERY_SECONDS", 0)
    assert "took more than" in judge("a = 1\n" * 500, "#ts:py:(integer) @v", "exists", "").reason


def test_a_missing_extra_is_an_error_and_not_a_bad_spec(monkeypatch):
    syntax._compile.cache_clear()
    monkeypatch.setitem(sys.modules, "tree_sitter", None)
    validate("#ts:python:(string) @v", "exists")
    result = judge("a = 1", "#ts:python:(string) @v", "exists", "")
    assert result.outcome == "errored"
    assert "camayoc[tree-sitter]" in result.reason
