import sys
import time
from pathlib import Path

import pytest

from camayoc import Jev, LimitError, NotFoundError, UnreachableError, UnreadableError, UsageError
from camayoc._base import limits

CALLS = {
    "noul": lambda **how: Jev().noul('Drop "users" → 今', "Risky?", "It loses data", **how),
    "choice": lambda **how: Jev().choice({"title": "Login"}, "Which team?", {"auth": "Accounts"}, **how),
    "score": lambda **how: Jev().score(["a", "b"], "How urgent?", ["low", "high"], **how),
}
ask = CALLS["noul"]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="these are Linux's folders")


@pytest.mark.parametrize(("kind", "extra"), [("noul", []), ("choice", ["chose_none"]), ("score", ["levels"])])
def test_a_call_sends_what_its_dry_run_shows_and_only_the_call_is_logged(stub, usage_log, kind, extra):
    dry = CALLS[kind](dry_run=True)
    assert (list(dry), dry["sent"]) == (["request", "sent", "note"], False)
    assert stub.requests == usage_log() == []
    result = CALLS[kind]()
    assert stub.requests == [dry["request"]] == [result["request"]]
    assert stub.calls == [("/v1/systemone", f"Bearer {stub.key}")]
    assert list(result) == ["answer", "request", "usage", "model", *extra]
    assert result["answer"] == stub.reply(dry["request"])["answers"]["q"]
    (entry,) = usage_log()
    assert entry.pop("at").endswith("Z")
    assert entry == {"agent": "unknown", "tool": f"jev_{kind}", "model": "jev-1.13.0", **result["usage"]}


def test_the_request_has_the_services_form():
    question = {"type": "noul", "instructions": "Risky?", "criteria": {"true": "yes", "false": "no"}}
    request = Jev().noul("x", "Risky?", "yes", "no", dry_run=True)["request"]
    assert request == {"state": "x", "model": "jev-latest", "questions": {"q": question}}


def options(count, none_text=None):
    criteria = {f"o{n}": "text" for n in range(count)}
    return Jev().choice("x", "?", criteria, none_text, dry_run=True)["request"]["questions"]["q"]["criteria"]


def test_the_none_option_is_added_reworded_or_removed_and_counts_towards_the_limit():
    assert options(1, "Neither") == {"o0": "text", "none-of-these": "Neither"}
    assert "none-of-these" in options(254)
    assert "none-of-these" not in options(255, "")
    with pytest.raises(LimitError, match="256 options"):
        options(255)


def test_chose_none_says_whether_the_none_option_won(stub):
    assert CALLS["choice"]()["chose_none"] is False
    stub.answer = lambda *_: {"type": "choice", "choice": "none-of-these"}
    assert CALLS["choice"]()["chose_none"] is True


@pytest.mark.parametrize(
    ("kind", "arguments", "said"),
    [
        ("noul", (" ", "?"), "state"),
        ("noul", (3, "?"), "state"),
        ("noul", ({"x": float("nan")}, "?"), "not JSON"),
        ("noul", ("\udcff", "?"), "not JSON"),
        ("noul", ("x", ""), "instructions"),
        ("choice", ("x", "?", {}), "criteria"),
        ("choice", ("x", "?", ["a"]), "criteria"),
        ("choice", ("x", "?", {"a": 1}), "Option 'a'"),
        ("choice", ("x", "?", {"none-of-these": "mine"}), "reserved"),
        ("score", ("x", "?", ["one"]), "2 to 10"),
        ("score", ("x", "?", "ab"), "2 to 10"),
        ("score", ("x", "?", list("abcdefghijk")), "2 to 10"),
        ("score", ("x", "?", ["a", "a"]), "distinct"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_sent(stub, kind, arguments, said):
    with pytest.raises(UsageError, match=said):
        getattr(Jev(), kind)(*arguments)
    assert stub.requests == []


def test_a_huge_request_is_refused():
    with pytest.raises(LimitError, match="Shorten"):
        Jev().noul("word " * 40_000, "?")


def test_a_request_of_too_many_tokens_is_over_a_limit_too(stub):
    stub.reply = lambda request: (400, {"detail": {"error_type": "max_tokens_exceeded"}})
    with pytest.raises(LimitError, match="more tokens"):
        Jev().noul("9f" * 40_000, "?")


@pytest.mark.parametrize(
    ("kind", "answer", "said"),
    [
        ("noul", None, "no noul answer"),
        ("noul", {"type": "score", "score": 1}, "no noul answer"),
        ("noul", {"type": "noul", "noul": float("nan")}, "finite"),
        ("noul", {"type": "noul", "noul": True}, "finite"),
        ("noul", {"type": "noul", "noul": 1.5}, "from 0 to 1"),
        ("choice", {"type": "choice", "choice": "billing"}, "unknown"),
        ("choice", {"type": "choice", "choice": "auth", "confidence": float("nan")}, "confidence"),
        ("choice", {"type": "choice", "choice": "auth", "probabilities": {"auth": -1}}, "probability"),
        ("score", {"type": "score", "score": 2}, "from 0 to 1"),
    ],
)
def test_an_answer_that_does_not_fit_is_an_error_and_is_not_logged(stub, usage_log, kind, answer, said):
    stub.answer = lambda *_: answer
    with pytest.raises(UnreadableError, match=said):
        CALLS[kind]()
    assert usage_log() == []


@pytest.mark.parametrize(
    ("reply", "error", "said"),
    [
        (None, UnreachableError, "unavailable"),
        ((401, {"error": "bad key"}), UnreachableError, "401 bad key. Check the TypeSafe key"),
        ((429, {}), UnreachableError, "429"),
        ((529, b"busy"), UnreachableError, "529 busy"),
        ((422, {"detail": [{"loc": ["body", "state"], "msg": "too long"}]}), UsageError, "state: too long"),
        (b"<html>", UnreadableError, "cannot be used"),
        ({"model": "m", "answers": {}, "usage": {}}, UnreadableError, "no noul answer"),
    ],
)
def test_a_failure_is_readable_and_never_retried(stub, reply, error, said):
    stub.reply = lambda _: reply
    with pytest.raises(error, match=said):
        ask()
    assert len(stub.requests) == 1


def test_a_slow_service_times_out(stub, monkeypatch):
    monkeypatch.setattr(limits, "JEV_SECONDS", 0.05)
    stub.reply = lambda _: time.sleep(0.3)
    with pytest.raises(UnreachableError, match="timed out"):
        ask()


@pytest.mark.parametrize("padding", [0, 180])
def test_a_key_that_the_service_echoes_is_masked_even_if_cut_short(stub, padding):
    stub.reply = lambda _: (401, {"seen": f"{' ' * padding}{stub.key}"})
    with pytest.raises(UnreachableError) as raised:
        ask()
    assert stub.key[:7] not in str(raised.value)


@on_linux
def test_the_key_is_the_first_that_is_not_empty(stub, project, monkeypatch):
    default, named = Path.home() / ".config/camayoc/typesafe_api_key", project / "key"
    default.parent.mkdir(parents=True)
    default.write_text("default\n")
    named.write_bytes(b"\xef\xbb\xbf named\r\n")
    monkeypatch.setenv("TYPESAFE_API_KEY_FILE", str(named))
    ask()
    monkeypatch.setenv("TYPESAFE_API_KEY", " ")
    ask()
    named.write_text("\n")
    ask()
    named.unlink()
    ask()
    assert [header.split()[1] for _, header in stub.calls] == [stub.key, "named", "default", "default"]
    default.unlink()
    with pytest.raises(NotFoundError, match=str(default)):
        ask()


@pytest.mark.parametrize("key", ["secret one", "secret\none", "secreté"])
def test_a_malformed_key_is_named_by_its_place_and_never_quoted(stub, monkeypatch, key):
    monkeypatch.setenv("TYPESAFE_API_KEY", key)
    with pytest.raises(UnreadableError, match="TYPESAFE_API_KEY is malformed") as raised:
        ask()
    assert "secret" not in str(raised.value)
    assert stub.requests == []


def test_only_a_live_call_needs_the_sdk_or_a_key(monkeypatch):
    monkeypatch.setitem(sys.modules, "typesafe_sdk", None)
    monkeypatch.delenv("TYPESAFE_API_KEY")
    assert ask(dry_run=True)["sent"] is False
    with pytest.raises(UnreachableError, match=r"camayoc\[jev\]"):
        ask()


@on_linux
def test_the_usage_log_and_its_agent_follow_the_environment(project, monkeypatch):
    ask()
    monkeypatch.setenv("SHANTY_ROOT", str(project / "shanty"))
    monkeypatch.setenv("BEADS_ACTOR", "beads")
    ask()
    monkeypatch.setenv("JEV_USAGE_LOG", str(project / "own.jsonl"))
    monkeypatch.setenv("SHANTY_AGENT", "shanty")
    ask()
    logs = {str(file.relative_to(project.parent)): file for file in project.parent.rglob("*.jsonl")}
    assert {name: file.read_text().split('"')[7] for name, file in logs.items()} == {
        "home/.local/state/camayoc/usage.jsonl": "unknown",
        "project/shanty/jev-usage.jsonl": "beads",
        "project/own.jsonl": "shanty",
    }


def test_a_log_that_cannot_be_written_neither_fails_nor_repeats_the_call(stub, project, monkeypatch):
    monkeypatch.setenv("JEV_USAGE_LOG", str(project))
    assert (ask()["answer"]["noul"], len(stub.requests)) == (0.9, 1)


def test_the_commands_print_the_tools_results_without_a_store(cli):
    asked = ("--state", "x", "--instructions", "?")
    choice = cli("jev", "choice", *asked, "--criteria", '{"a": "A"}', "--none-text", "", "--json")
    assert choice.json == Jev().choice("x", "?", {"a": "A"}, "")
    noul = cli("jev", "noul", *asked, "--true", "y", "--false", "n", "--dry-run", "--json")
    assert noul.json == Jev().noul("x", "?", "y", "n", dry_run=True)
    assert "0.75  0  low" in cli("jev", "score", *asked, "--levels", '["low", "high"]').out
    bad = cli("jev", "score", *asked, "--levels", "low,high", "--json")
    assert (bad.status, bad.json["message"][:26]) == (2, "--levels is not valid JSON")
