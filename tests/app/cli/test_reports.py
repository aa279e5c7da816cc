import json
import os
import re
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

import jsonschema
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from camayoc._app.cli.reports import render

PIECES = [*"`\n\r%,:*_|\\ a\x1b\udcff\u2028", "::error::", "%0A", "@team", "<img>", "[a](b)", "# ", "{0}"]
HOSTILE = "".join(PIECES)
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


def found(text="x", line=3, violations=1):
    """One finding of each kind, with `text` wherever text from a file can be."""
    violation = dict.fromkeys(["decision", "title", "source", "file", "text", "message"], text)
    broken = dict.fromkeys(["source", "reference", "commit", "now"], text)
    return {
        "ok": False,
        "checks": 2,
        "violations": [{**violation, "line": line}] * violations,
        "warnings": [{"kind": "no_checks", "file": None, "line": None, "message": text}],
        "broken": [{**broken, "line": line, "kind": "path"}],
        "related": [dict.fromkeys(["iri", "title", "source", "why"], text)],
    }


def sarif_run(result):
    [run] = json.loads(render(result, "sarif"))["runs"]
    return run


def test_annotations_give_each_finding_its_level_and_place():
    *lines, verdict = render(found("a,b:c%0A\nd"), "github", "app/").split("\n")
    name = "a%2Cb%3Ac%250A%0Ad"
    assert lines[0].startswith(f"::error file=app/{name},line=3,title={name}::a,b:c%250A%0Ad%0A")
    assert lines[1].startswith("::warning title=Camayoc%3A no checks::")
    assert [line.split()[0] for line in lines[2:]] == ["::warning", "::notice"]
    assert verdict == "Failed: 2 checks, 1 violation, 1 warning, 1 broken reference."


@given(TEXTS)
@example(HOSTILE)
def test_text_issues_no_workflow_command(text):
    *lines, _ = render(found(text), "github").encode().decode().splitlines()
    assert len(lines) == 4 and "\x1b" not in "".join(lines)
    file = re.fullmatch(r"::error file=([^,:]*),line=3,title=[^,:]*::.*", lines[0])[1]
    assert unquote(file) == text or not text.replace("\n", "").replace("\r", "").isprintable()


@given(TEXTS)
@example(HOSTILE)
def test_text_in_the_summary_is_only_ever_code(text):
    def outside_code(text):
        markdown = render(found(text), "markdown").encode().decode()
        return re.sub("<code>.*?</code>", "", MarkdownIt().enable("table").render(markdown))

    assert outside_code(text) == outside_code("x")


def test_a_summary_shows_each_kind_and_fits_githubs_limit():
    summary = render(found(), "markdown")
    assert "- `x:3` goes against `x`" in summary and summary.count("###") == 4
    summary = render(found("é" * 10_000, violations=1_000), "markdown")
    assert "And 900 more" in summary and len(summary.encode()) < 2**20


def test_sarif_is_valid():
    if "SARIF_SCHEMA" not in os.environ:
        pytest.skip("SARIF_SCHEMA does not name the schema in npm's @microsoft/jest-sarif")
    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_bytes())
    validator = jsonschema.Draft7Validator(schema, format_checker=jsonschema.FormatChecker())
    nothing = {"ok": True, "checks": 0, "violations": [], "warnings": [], "broken": [], "related": []}
    for result in (found(), found(HOSTILE, violations=2), found(line=None), found(line=0), nothing):
        validator.validate(json.loads(render(result, "sarif")))
    assert not validator.is_valid(json.loads(render(found(line=-1), "sarif")))


def test_sarif_keeps_odd_names_and_makes_no_link():
    result = sarif_run(found("a:b #?%é\udcff [a](b) {0}"))["results"][0]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert re.fullmatch(r"[\w%]+", uri, re.A)
    assert unquote_to_bytes(uri) == b"a:b #?%\xc3\xa9\xff [a](b) {0}"
    assert r"\[a\](b) {{0}}" in result["message"]["text"]


def test_rule_ids_and_fingerprints_outlast_a_move_and_tell_findings_apart():
    def marks(result):
        run = sarif_run(result)
        assert {row["ruleId"] for row in run["results"]} == {r["id"] for r in run["tool"]["driver"]["rules"]}
        return [(row["ruleId"], *row["partialFingerprints"].values()) for row in run["results"]]

    here = marks(found(violations=2))
    assert here == marks(found(line=40, violations=2)) and len(set(here)) == 5
    assert [rule for rule, _ in here[2:]] == ["warning/no_checks", "broken/path", "related"]
    other_rule = found()
    other_rule["violations"][0]["title"] = "y"
    assert marks(other_rule)[0][0] != here[0][0]
