"""A decision's chain and its whole text."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camayoc._formats.rendering import render

DECLARED = {"provenance": "declared"}
LOGS = {
    "md": "# Decisions\n\n## ADR-1: Redis\n\nStatus: accepted\n\n```\n## first\n```\n\n"
    "Unlike [the next](#adr-2-kafka).\n\n## ADR-2: Kafka\n\nStatus: accepted\n\nsecond\n",
    "rst": "Decisions\n=========\n\nADR-1: Redis\n------------\n\nStatus: accepted\n\n::\n\n  first\n\n"
    "ADR-2: Kafka\n------------\n\nStatus: accepted\n\nsecond\n",
    "adoc": "= Decisions\n\n== ADR-1: Redis\n\nStatus: accepted\n\n----\nfirst\n----\n\n"
    "== ADR-2: Kafka\n\nStatus: accepted\n\nsecond\n",
}
ADR = "# 1. Redis\n\nStatus: accepted\n\n## Decision\n\nQueue there.\n\n```\nredis-cli\n```\n"


@pytest.mark.parametrize("suffix", LOGS)
def test_an_entry_of_a_log_is_shown_without_the_others(memory, project, suffix):
    (project / "adr").mkdir()
    (project / f"adr/decisions.{suffix}").write_text("\ufeff" + LOGS[suffix], newline="\r\n")
    memory.decisions.import_adr(project / "adr")
    first, second = (json.dumps(memory._document(f"ADR-{number}")) for number in (1, 2))
    assert "Redis" in first and "first" in first and "Kafka" not in first
    assert "Kafka" in second and "second" in second and "first" not in second
    assert (memory.why("ADR-2")["iri"] in first) == (suffix == "md")


def test_a_copy_from_elsewhere_is_shown_without_reading_its_file(memory, tmp_path_factory):
    (file := tmp_path_factory.mktemp("elsewhere") / "0001-redis.md").write_text(ADR)
    memory.decisions.import_adr(file.parent)
    whole = memory._document(memory.decisions.list()[0]["iri"])
    assert not whole["from_file"] and "Queue there." in str(whole) and "redis-cli" not in str(whole)
    assert memory.decisions._browse("redis-cli")["counts"]["all"] == 0


def test_a_record_that_names_a_file_does_not_get_it_read(memory, project):
    (project / "0001-redis.md").write_text(ADR)
    memory.write("""<urn:example:d> a cam:Decision ; cam:chose "Redis" ; cam:source "0001-redis.md" ;
        cam:text "Only prose" ; cam:provenance "declared" ; cam:declaredBy "ryu" .""")
    assert memory._document("urn:example:d") is None
    assert [memory.decisions._browse(word)["counts"]["all"] for word in ("prose", "redis-cli")] == [1, 0]


def test_a_long_chain_is_cut_and_keeps_its_end(memory):
    iris = [None]
    for number in range(16):
        iris.append(memory.decisions.decide(f"Choice {number}", supersedes=iris[-1], **DECLARED)["iri"])
    memory.forget(iris[2], reason="A slip")
    told = memory.why(iris[3])
    assert [step["iri"] for step in told["chain"]] == [iris[1], *iris[3:13], iris[-1]]
    assert told["chain_cut"] and told["chain"][1]["supersedes"] == [iris[1]]


PIECES = ["[a](", "![a](", "<", ">", ")", "javascript:", "data:", "//host", "https://host", "*", "> " * 60]
PIECES += ["*a " * 60, " a*" * 60, "\n", "- ", "`", "```", "|a|\n|-|\n", "<script>", "&#106;", "[a]: ", "[a]"]
TAGS = {*"a p ul ol li blockquote pre code em strong s hr br img table thead tbody tr th td".split()}  # noqa: SIM905


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_any_markdown_gives_a_shallow_tree_of_harmless_elements(pieces):
    waiting = [(node, 1) for node in render("".join(pieces), lambda _: None)]
    for node, depth in waiting:
        if not isinstance(node, str):
            assert depth <= 42 and node["tag"] in {*TAGS, "h1", "h2"}
            assert node.get("url", "https://").startswith("https://")
            waiting += [(child, depth + 1) for child in node["children"]]


def test_why_names_amendments_and_never_calls_a_superseded_decision_live(memory, cli):
    old = memory.decisions.decide("Redis", **DECLARED)["iri"]
    new = memory.decisions.decide("PostgreSQL", supersedes=old, **DECLARED)
    patch = memory.decisions.decide("Skip locked rows", amends=new["iri"], **DECLARED)
    said = cli("why", old).out
    assert said.splitlines()[1] == f"No longer in force. Superseded by {new['id'][:12]}: PostgreSQL"
    assert not {"live", "(live)", "accepted"} & {*said.split()}
    assert f"amended by {patch['id'][:12]}: Skip" in " ".join(cli("why", new["iri"]).out.split())
    assert memory.why(patch["iri"])["amends"] == [new["iri"]]
