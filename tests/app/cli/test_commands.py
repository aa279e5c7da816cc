import re

import pytest
from typer.core import TyperGroup

from camayoc._app.cli.app import command_for

TEXTS = [
    'say "no" \\ } ; DROP ALL #',
    "two\nlines",
    "retry OR NEAR(a b) status: done*",
    "C:\\repo\\new\\a.py",
    "→ А 🧶 今天讨论了部署方案",
    "[bold]not markup[/bold] :smile: %s {0} $HOME",
]


def commands(group, path=()):
    for name, command in group.commands.items():
        if isinstance(command, TyperGroup):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


COMMANDS = dict(commands(command_for(None)))


def test_bootstrap_prints_its_verdict_and_can_be_run_twice(cli):
    first, second = cli("bootstrap"), cli("bootstrap")
    assert (first.status, first) == (0, second)
    assert re.findall(r"^(?:ontology|shapes|gate: PROVEN — an untagged|camayoc:).*", first.out, re.M) == [
        "ontology: loaded (core.ttl)",
        "shapes: loaded (camayoc-core)",
        "gate: PROVEN — an untagged Decision refused, as it must be.",
        "camayoc: governed memory ready. Query first; record at the moment; tag honestly.",
    ]
    assert cli("status", "--json").json["state"] == "active"


def test_bootstrap_exits_1_if_the_store_cannot_be_made(cli, project):
    (project / "file").write_text("")
    assert cli("bootstrap", "--store", "file/store").status == 1


def test_a_missing_or_damaged_store_is_unreachable_and_never_empty(cli, project):
    missing = cli("status", "--json")
    (project / ".camayoc").mkdir()
    (project / ".camayoc" / "ledger.sqlite").write_text("not a database " * 100)
    for run in (missing, cli("--json", "status")):
        assert (run.status, run.json["state"], run.json["records"]) == (1, "unreachable", None)


@pytest.mark.parametrize(
    ("arguments", "status", "kind"),
    [
        (["why", "urn:example:nothing"], 1, "not_found"),
        (["write", "missing.ttl"], 1, "not_found"),
        (["decide"], 2, "usage"),
        (["nonsense"], 2, "usage"),
        (["decide", "x"], 3, "refused"),
        (["decide", "x", "--provenance", "Declared"], 3, "refused"),
    ],
)
def test_a_failure_is_one_json_value_with_its_exit_status(memory, cli, arguments, status, kind):
    run = cli(*arguments, "--json")
    assert (run.status, run.json["error"], run.err) == (status, kind, "")
    assert run.json.keys() == {"error", "message", "violations"}


def test_status_says_that_broken_settings_stop_agents(memory, cli):
    assert "TOML" not in cli("status").out
    (memory.path / "camayoc.toml").write_text("[agents")
    assert "camayoc.toml cannot be read as TOML" in cli("status").out
    write = cli("decide", "y", "--provenance", "inferred", env={"CAMAYOC_AGENT": "scout"})
    assert write.status and "not valid TOML" in write.err


def test_the_environment_opens_an_agents_handle(memory, cli):
    owners = memory.decisions.decide("x", provenance="declared")
    arguments = ("decide", "y", "--supersedes", owners["id"][:12], "--provenance", "declared", "--by", "ryu")
    assert cli(*arguments, "--json", env={"CAMAYOC_AGENT": "scout"}).json["status"] == "challenge"


def test_text_is_stored_found_and_printed_as_written_in_any_locale(memory, cli):
    """https://github.com/basicmachines-co/basic-memory/issues/29"""
    narrow = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "cp1252"}
    for text in TEXTS:
        iri = cli("decide", text, "--provenance", "declared", "--json", env=narrow).json["iri"]
        assert iri in [match["iri"] for match in memory.search(text)["matches"]]
        assert memory.decisions.settled(text)["matches"][0]["chose"] == text
    assert [found["chose"] for found in cli("decisions", "--json", env=narrow).json] == TEXTS
    listing = cli("decisions", env=narrow).out
    assert all(text.replace("\n", " ") in listing for text in TEXTS)


def test_stored_text_cannot_drive_the_terminal(memory, cli):
    write = memory.decisions.decide("\x1b[2Jgone", provenance="declared")
    assert "\\x1b[2Jgone" in cli("why", write["iri"]).out


def test_a_file_with_a_bom_and_crlf_or_standard_input_is_the_same_write(memory, cli, project):
    turtle = '<urn:example:d> a cam:Decision ;\n cam:chose "x" ;\n cam:provenance "inferred" .\n'
    (project / "A.TTL").write_bytes(b"\xef\xbb\xbf" + turtle.replace("\n", "\r\n").encode())
    assert cli("write", "A.TTL", "--json").json["recorded"] == 1
    assert cli("write", "-", "--json", input=turtle).json["unchanged"] == 1


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_an_example_and_the_common_options(name):
    assert f"camayoc {name}" in COMMANDS[name].help.partition("Example:")[2]
    assert {"--store", "--json"} <= {
        option for parameter in COMMANDS[name].params for option in parameter.opts
    }


def test_shell_completion(cli):
    asking = {"_CAMAYOC_COMPLETE": "complete_bash", "COMP_WORDS": "camayoc dec", "COMP_CWORD": "1"}
    assert cli(env=asking).out.split() == ["decide", "decisions"]


def test_a_refusal_names_the_flags_of_the_command_that_was_run(memory, cli):
    untagged = cli("decide", "Redis")
    assert all(flag in untagged.err for flag in ("--provenance", "--evidence", "--by"))
    unnamed = cli("remember", "x", "--provenance", "declared", "--json", env={"CAMAYOC_AGENT": "scout"})
    [violation] = unnamed.json["violations"]
    assert "needs --by" in violation["message"]
    assert violation["path"].endswith("declaredBy")
    assert "cam:provenance" in cli("write", "-", input='<urn:example:d> a cam:Decision ; cam:chose "x" .').err


@pytest.mark.parametrize(
    ("arguments", "env", "status"),
    [
        (["planes", "--store", "~no-such-user/memory"], {}, 1),
        (["key"], {"CAMAYOC_KEY_FILE": "~no-such-user/key"}, 1),
        (["decide", "x", "--provenance", "inferred"], {"CAMAYOC_AGENT": "\udcff"}, 2),
        (["log", "--limit", "9" * 30], {}, 0),
    ],
)
def test_odd_names_and_numbers_end_in_no_traceback(memory, cli, arguments, env, status):
    assert cli(*arguments, env=env).status == status
