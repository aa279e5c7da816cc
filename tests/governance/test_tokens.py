import pytest

from camayoc import ForbiddenError, NotFoundError, RefusedError, UsageError

WORK = '<urn:work:1> a cam:WorkItem ; cam:provenance "inferred" .'


def test_a_token_is_found_until_it_is_revoked(memory):
    secret = memory.tokens.add("ci", role="Agent")["token"]
    memory.tokens.add("Zoë Ng")
    assert [(t["name"], t["role"]) for t in memory.tokens.list()] == [("ci", "agent"), ("Zoë Ng", "reader")]
    assert memory.tokens._find(secret)["name"] == "ci"
    assert memory.tokens._find(secret[:-1]) is None
    memory.tokens.revoke("CI")
    assert memory.tokens._find(secret) is None
    with pytest.raises(NotFoundError):
        memory.tokens.revoke("ci")


def test_the_secret_is_kept_nowhere_and_cannot_be_recorded(memory):
    secret = memory.tokens.add("ci")["token"]
    with pytest.raises(RefusedError, match="Camayoc token"):
        memory.notes.remember(f"Use {secret}", provenance="declared")
    assert secret not in str(memory.tokens.list())
    assert not any(secret.encode() in file.read_bytes() for file in memory.path.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("name", "role"), [("", "agent"), ("a\nb", "agent"), ("x" * 65, "agent"), ("CI", "agent"), ("x", "admin")]
)
def test_a_bad_or_taken_name_and_an_unknown_role_are_refused(memory, name, role):
    memory.tokens.add("ci")
    with pytest.raises(UsageError):
        memory.tokens.add(name, role=role)
    assert len(memory.tokens.list()) == 1


def test_an_agent_can_neither_manage_tokens_nor_act_as_another(agent, cli):
    with pytest.raises(ForbiddenError):
        agent._acting_as("mei", "owner")
    for command in ("token add x --role owner", "token list", "token revoke x", "serve --port 0 --no-checks"):
        assert cli(*command.split(), env={"CAMAYOC_AGENT": "scout"}).status == 3


def test_a_lent_handle_takes_no_role_from_the_environment(memory, monkeypatch):
    monkeypatch.setenv("CAMAYOC_AGENT", "stray")
    owner = memory._acting_as("mei", "owner")
    owner.write(WORK)
    assert (owner.log()[0]["actor"], owner.log()[0]["role"]) == ("mei", "owner")
    assert owner._store.graph is memory._store.graph
    assert owner._store.search is memory._store.search


def test_a_readers_handle_cannot_write_or_read_the_past(memory):
    memory.write(WORK)
    reader = memory._acting_as("auditor", "reader")
    assert reader.query("ASK { GRAPH ?g { <urn:work:1> ?p ?o } }", as_of="tx:2")
    for attempt in (
        lambda: reader.write(WORK.replace(":1", ":2")),
        lambda: reader.write(WORK, dry_run=True),
        lambda: reader.query("ASK {}", history=True),
        lambda: reader.query("ASK {}", as_of="tx:1"),
        reader.log,
    ):
        with pytest.raises(ForbiddenError):
            attempt()


def test_the_commands(memory, cli):
    printed = cli("token", "add", "ci", "--role", "agent").out.strip()
    assert memory.tokens._find(printed)["role"] == "agent"
    assert memory.tokens._find(cli("token", "add", "wiki", "--json").json["token"])["role"] == "reader"
    assert cli("token", "revoke", "ci").status == 0
    assert [token["name"] for token in cli("token", "list", "--json").json] == ["wiki"]
