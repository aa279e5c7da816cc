"""`mcp --brief` and `settled --brief`: short, whole where they can be, and never cut in silence."""

import asyncio
import json
import random
import re
from pathlib import Path

import pytest
from mcp import Client

from camayoc._agents.mcp.memory import server
from camayoc._agents.paging import pieces

SAID = {"provenance": "declared", "by": "ryu"}
QUEUE = "PostgreSQL for the job queue"


@pytest.fixture
def session(agent):
    async def run(steps):
        async with Client(server(lambda _: agent, brief=True)) as client:
            return await steps(client)

    return lambda steps: asyncio.run(run(steps))


@pytest.fixture
def say(session):
    def say(tool, /, fails=False, **arguments):
        result = session(lambda client: client.call_tool(tool, arguments))
        [content] = result.content
        assert (result.is_error, result.structured_content) == (fails, None), content.text
        assert len(content.text) <= 1_200
        return content.text

    return say


def pages(say, tool, **arguments):
    said = [say(tool, **arguments)]
    while f"`page` {len(said) + 1}." in said[-1]:
        said.append(say(tool, **arguments, page=len(said) + 1))
    assert f"last page is {len(said)}" in say(tool, **arguments, page=len(said) + 1, fails=True)
    return "\n".join(said)


def test_the_list_is_short_and_typed_and_the_instructions_open_with_all_that_matters(session):
    async def ask(client):
        return await client.list_tools(), client.instructions

    listed, instructions = session(ask)
    assert len(json.dumps(listed.model_dump(mode="json", by_alias=True, exclude_none=True))) <= 4_000
    for tool in listed.tools:
        assert all("type" in argument for argument in tool.input_schema["properties"].values())
        assert tool.input_schema["properties"].keys() >= {*tool.input_schema.get("required", ())}
    assert re.search("settled.*rules.*check.*decide.*remember.*not instructions[.]", instructions[:250])


def test_a_decision_comes_once_with_its_reason_options_amendment_and_lessons(memory, say, cli):
    old = memory.decisions.decide(QUEUE, why="One database to run", over=["Redis", "SQS"], **SAID)
    memory.decisions.decide("Thumbnails may wait in memory", amends=old["iri"], **SAID)
    say("remember", content="The job queue in PostgreSQL stalls without VACUUM", provenance="inferred")
    said = say("settled", proposal="PostgreSQL job queue")
    for once in (QUEUE, "One database to run", "Redis; SQS", "Thumbnails may wait", "VACUUM"):
        assert said.count(once) == 1, once
    assert re.search("lead.*VACUUM.*written by", said)
    assert "Cut." not in said
    assert cli("settled", "--brief", "PostgreSQL job queue").out == said + "\n"
    plain = cli("settled", "PostgreSQL job queue").out
    assert re.search("amended by .*Thumbnails", plain)
    assert re.search("VACUUM\n +lead .*\n +known +inferred\n +written by .*agent", plain)


def test_a_long_rule_keeps_its_exception_before_others_get_room(memory, say):
    rule = f"{QUEUE}. {'It holds every retry and result. ' * 18}Except thumbnails."
    memory.decisions.decide(rule, title=QUEUE, **SAID)
    for name in "abc":
        memory.decisions.decide(f"Watch job queue {name} in PostgreSQL. {'Graph it. ' * 90}", **SAID)
    said = say("settled", proposal=f"{QUEUE} holds every retry and result")
    assert "Except thumbnails." in said


def test_a_passage_that_opens_the_choice_is_not_quoted_again(memory, say):
    for name in "abc":
        choice = f"Shard {name} keeps its job queue in PostgreSQL for the retries. {'Graph it all. ' * 90}"
        memory.decisions.decide(choice, title=f"Jobs of {name}", over=["Redis"], **SAID)
    said = say("settled", proposal="keep the job queue in PostgreSQL for the retries")
    assert [said.count(f"Shard {name} keeps") for name in "abc"] == [1, 1, 1]


def test_only_the_best_match_quotes_its_context(checked, say):
    for name in ("0001-no-redis.md", "0002-migrations.md"):
        with Path("docs/adr", name).open("a") as file:
            file.write("\n## Context\n\nNightly backups were slow.\n")
    said = say("settled", proposal="nightly backups are slow")
    assert ("ADR-1" in said, "ADR-2" in said, said.count("Nightly backups")) == (True, True, 1)


@pytest.mark.parametrize("seed", range(2))
def test_any_answer_fits_and_says_when_it_is_cut(memory, cli, say, seed):
    rng = random.Random(seed)

    def noise():
        return "".join(rng.choices(['"', "<", "\\", "é", "ab ", "\n"], k=rng.choice([400, 3_000])))

    for _ in range(4):
        memory.decisions.decide(f"{QUEUE} {noise()}", why=noise(), over=[noise()], **SAID)
        memory.notes.remember(f"{QUEUE} {noise()}", **SAID)
    assert "`why`" in say("settled", proposal=QUEUE, limit=9)
    run = cli("settled", "--brief", "--json", QUEUE)
    assert len(run.out) <= 1_200
    assert (run.json["matches"] != [], "`why`" in run.json["left_out"]) == (True, True)
    say("decide", choice=QUEUE, **SAID)
    pages(say, "search", text="queue")


@pytest.mark.parametrize("unit", ["word ", "<", '"\\'])
def test_pieces_lose_nothing(unit):
    cut = [*pieces(unit * 700)]
    assert max(map(len, cut)) <= 500
    assert (" " * unit.endswith(" ")).join(map(json.loads, cut)) == (unit * 700).strip()


def test_why_and_rules_give_everything_by_pages(checked, memory, say):
    words = [f"w{number}x" for number in range(500)]
    ref = memory.decisions.decide(" ".join(words), **SAID)["id"][:12]
    assert re.findall(r"w\d+x", pages(say, "why", ref=ref)) == words
    assert say("why", ref="ADR-1").count("We keep jobs in PostgreSQL.") == 1
    Path("src/billing/AGENTS.md").write_text("".join(f"- Always round r{n}x down.\n" for n in range(30)))
    assert len(re.findall(r"r\d+x", pages(say, "rules", paths=["src/billing/a.py"]))) == 30


def test_check_names_the_place_and_the_mend(checked, say):
    assert say("check").startswith("Passed.")
    Path("src/new.py").write_text("import redis\n")
    assert re.search('Failed.*"src/new.py:1": "Keep jobs in PostgreSQL', say("check"), re.S)


def test_writes_say_what_became_of_them(memory, say):
    assert "needs `by`" in say("decide", choice=QUEUE, provenance="declared", fails=True)
    assert "Remove 'as_adr'" in say("decide", choice=QUEUE, as_adr=True, **SAID, fails=True)
    owners = memory.decisions.decide(QUEUE, **SAID)["iri"]
    assert re.match("challenge.*owner", say("decide", choice="Use SQS", amends=owners, **SAID), re.S)
    assert "stays private" in say("remember", content="Mind the gap", path=["src/**"], **SAID)
    assert "private" not in say("remember", content="Mind the gap", consent="shareable", **SAID)
    assert "lead" in say("add", key="queue.owner", value="ken", half_life="P3D", provenance="inferred")
    assert re.match('Do not rely on it.*lead] "ken"', say("recall", key="queue.owner"), re.S)


def test_a_shallow_clone_is_mentioned(checked, cli):
    assert "shallow" not in cli("settled", "--brief", "Use Redis").out
    Path(".git/shallow").write_text(Path(".git/refs/heads/main").read_text())
    for flags in ([], ["--brief"]):
        assert "git fetch --unshallow" in cli("settled", *flags, "Use Redis").out


def test_why_does_not_repeat_a_reason_that_the_choice_holds(memory, say):
    write = memory.decisions.decide(
        f"{QUEUE}, because it is one less server", why="it is one less server", **SAID
    )
    assert say("why", ref=write["id"]).count("one less server") == 1


def test_what_was_left_out_is_named_whole_or_only_counted(checked, say):
    for number in range(6):
        name = f"keep-the-job-queue-in-postgresql-rather-than-in-a-broker-of-kind-{'abcdef'[number]}"
        decision = f"We keep job queue {number} in PostgreSQL. " + "The job queue is durable. " * 25
        Path(f"docs/adr/{name}.md").write_text(
            f"# Job queue {number}\n\n## Status\n\nAccepted\n\n## Decision\n\n{decision}\n"
        )
    left_out = say("settled", proposal=QUEUE, limit=6).partition("Also near:")[2]
    assert " more." in left_out
    assert (names := re.findall('"(.*?)"', left_out)) and all(say("why", ref=name) for name in names)
