import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from camayoc._base.errors import RefusedError, UnreadableError, UsageError
from camayoc._knowledge.facts.sources import command_source, read, source_from_json


@pytest.fixture
def allow(configure):
    return lambda *entries: configure(f'[command]\nallow = {json.dumps(entries)}\n[sandbox]\ntimeout = "1s"')


def test_words_are_quoted_as_for_a_shell_but_never_expanded(store, allow):
    allow("echo")
    command = command_source("""echo 'a  b' $HOME "*" '|'""", store)
    assert read(command, store, "")[:2] == ("a  b $HOME * |\n", "computed")
    assert command == command_source(command.label.removeprefix("$ "), store)
    assert command == source_from_json(command.as_json())


@pytest.mark.parametrize(
    ("entry", "line", "allowed"),
    [
        ("cat", "cat a b", True),
        ("cat", "./cat a", False),
        ("git tag", "git  tag", True),
        ("git tag", "git tag -d v1", False),
        ("git show *", "git show v1", True),
        ("git show *", "git show v1 v2", False),
        ("git show *", "git push v1", False),
        ("cat 'a b'", "cat a b", False),
        ("*", "cat", False),
    ],
)
def test_an_entry_allows_a_program_or_one_command_line(store, allow, entry, line, allowed):
    allow(entry)
    if allowed:
        assert command_source(line, store).noisy
    else:
        with pytest.raises(RefusedError, match=r"\[command\] allow"):
            command_source(line, store)


def test_a_revoked_command_does_not_run(store, allow, failure, project):
    allow("touch")
    command = command_source("touch ran", store)
    allow()
    assert "not allowed" in failure(command)
    assert not (project / "ran").exists()


@pytest.mark.parametrize("line", ["", "echo 'a", "echo a | wc", "echo a > b"])
def test_nonsense_is_a_usage_error(store, allow, line):
    allow("echo")
    with pytest.raises(UsageError):
        command_source(line, store)


def test_a_malformed_entry_is_named(store, allow):
    allow("echo", 1)
    with pytest.raises(UnreadableError, match=r"command\.allow"):
        command_source("echo", store)


@pytest.mark.parametrize(
    ("line", "outcome", "reason"),
    [
        ("sh -c 'echo ryu; echo broken >&2; exit 3'", "errored", "status 3: broken"),
        ("sh -c 'kill $$'", "errored", "signal 15"),
        (r"printf '\377'", "errored", "not UTF-8"),
        ("./absent", "errored", "cannot start"),
        ("yes", "errored", "more than the limit"),
        ("sh -c 'echo ryu; sleep 60'", "inconclusive", "did not finish in 1 s"),
    ],
)
def test_a_command_that_fails_gives_no_text(store, allow, failure, line, outcome, reason):
    allow("sh", "printf", "./absent", "yes")
    assert reason in failure(command_source(line, store), outcome)


def test_reads_run_side_by_side(store, configure):
    configure('[command]\nallow = ["echo"]')
    commands = [command_source(["echo", str(n)], store) for n in range(24)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda command: int(read(command, store, "").text), commands)) == list(range(24))
