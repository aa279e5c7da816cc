import json
import os
import signal
import subprocess
import sys

import pytest

from camayoc import UsageError
from camayoc._formats.cdevents import emitting
from camayoc._knowledge.terraform import run

CONFIGURATION = """
variable "command" { default = "echo hush-log" }
variable "copies" { default = 2 }
resource "terraform_data" "a" {
  count = var.copies
  input = "hush-input"
}
resource "terraform_data" "b" {
  triggers_replace = var.command
  depends_on       = [terraform_data.a]
  provisioner "local-exec" { command = var.command }
}
output "shown" { value = "hush-output" }
"""
APPLY = ["apply", "-json", "-auto-approve"]


def hook(kind, action="create"):
    return {"type": f"apply_{kind}", "hook": {"action": action}}


def diagnostic(severity):
    return {"type": "diagnostic", "diagnostic": {"severity": severity}}


START, DONE = hook("start"), hook("complete")
SUMMARY = {"type": "change_summary", "changes": {"operation": "apply", "add": 1}}


def counts(event):
    return {name: count for name, count in event["data"]["customData"]["recap"].items() if count}


@pytest.fixture
def terraform(program, project, monkeypatch):
    (project / "empty.tfrc").touch()
    monkeypatch.setenv("TF_CLI_CONFIG_FILE", str(project / "empty.tfrc"))
    monkeypatch.setenv("CHECKPOINT_DISABLE", "1")
    (project / "main.tf").write_text(CONFIGURATION)
    return program("tofu", "terraform")


@pytest.fixture
def replay(project):
    """Makes a program that prints some messages, and then runs a line of shell."""

    def make(messages, then="exit 0"):
        (project / "stream").write_text("".join(json.dumps(message) + "\n" for message in messages))
        (project / "replay").write_text(f"#!/bin/sh\ncat stream\n{then}\n")
        (project / "replay").chmod(0o755)
        return "./replay"

    return make


def test_real_applies_end_as_deployments(terraform, spool, cli, memory, conforms):
    done = cli("terraform", "--", terraform, *APPLY)
    assert (done.status, done.err) == (0, "")
    assert "Apply complete! Resources: 3 added" in done.out and "@message" not in done.out
    assert run([terraform, *APPLY], print) == {"status": 0, "file": None, "warnings": []}
    assert run([terraform, "plan", "-json", "-var=copies=3"], print)["file"] is None
    assert memory.deployments.terraform(terraform, *APPLY, "-var=copies=1")["file"]
    failed = cli("terraform", "--json", "--", terraform, *APPLY, "-var=command=echo hush-log; exit 3")
    assert failed.status == failed.json["status"] == 1 and "exit status 3" in failed.err

    assert list(map(counts, spool())) == [
        {"add": 3},
        {"remove": 1},
        {"add": 1, "remove": 1, "errors": 1, "exitNonzero": 1},
    ]
    assert "hush" not in json.dumps(spool())
    assert cli("import", "cdevents", "spool", "--json").json["recorded"] == 3
    assert [(d["outcome"], d["artifact"]) for d in memory.deployments.list()] == [
        ("failed", None),
        ("succeeded", "pkg:oci/api@2"),
        ("succeeded", "pkg:oci/api@2"),
    ]
    for event in spool():
        conforms(event)


@pytest.mark.parametrize(
    ("variables", "flags", "events"),
    [
        ({"TF_CLI_ARGS_apply": "-no-color '-json'"}, [], 1),
        ({"TF_CLI_ARGS": "--json=1", "TF_CLI_ARGS_apply": "-json=false"}, [], 1),
        ({"TF_CLI_ARGS_apply": "-json"}, ["-json=false"], 0),
        ({"TF_CLI_ARGS_plan": "-json"}, [], 0),
    ],
)
def test_flags_also_come_from_the_environment(terraform, spool, monkeypatch, capfd, variables, flags, events):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    applied = run([terraform, "-chdir=.", "apply", "-auto-approve", *flags], print)
    assert (applied["status"], len(spool()), len(applied["warnings"])) == (0, events, 1 - events)
    assert "@message" not in capfd.readouterr().out


@pytest.mark.parametrize(
    "destroy",
    [["destroy", *APPLY[1:]], [*APPLY, "-destroy"], ["apply", "-json", "saved"]],
    ids=["command", "flag", "plan"],
)
def test_a_real_destroy_does_not_read_as_serving(terraform, spool, memory, conforms, destroy):
    assert run([terraform, "apply", "-auto-approve"], print)["warnings"] == ["No event: add -json."]
    assert run([terraform, "plan", "-destroy", "-out=saved"], print)["status"] == 0
    assert run([terraform, *destroy], print)["status"] == 0
    [event] = spool()
    assert counts(event) == {"remove": 3} and "servingArtifactId" not in event["data"]["customData"]
    assert memory.deployments.import_cdevents("spool")["recorded"] == 0
    conforms(event)


@pytest.mark.parametrize(
    ("sample", "status", "expected"),
    [("ok", 0, [{"add": 1}]), ("fail", 1, [{"add": 1, "errors": 1, "exitNonzero": 1}]), ("syntax", 1, [])],
)
def test_recorded_streams(replay, spool, shared_data, sample, status, expected):
    lines = (shared_data / "terraform" / f"terraform-{sample}.jsonl").read_text().splitlines()
    assert run([replay(map(json.loads, lines), f"exit {status}"), *APPLY], print)["status"] == status
    assert list(map(counts, spool())) == expected


@pytest.mark.parametrize(
    ("messages", "then", "status", "expected"),
    [
        ([START, diagnostic("warning"), [], {"type": {}}, SUMMARY], "echo text", 0, ["success", {"add": 1}]),
        ([START, SUMMARY, diagnostic("error")], "", 0, ["failure", {"add": 1, "errors": 1}]),
        ([START, SUMMARY], "exit 5", 5, ["failure", {"add": 1, "exitNonzero": 1}]),
        (
            [hook("complete", "replace")],
            "kill $$",
            143,
            ["failure", {"add": 1, "remove": 1, "exitNonzero": 1}],
        ),
        ([hook("start", "read"), hook("errored", "read")], "exit 1", 1, []),
    ],
)
def test_the_stream_and_the_status_both_count(replay, spool, messages, then, status, expected):
    assert run([replay(messages, then), *APPLY], print)["status"] == status
    assert [x for e in spool() for x in (e["data"]["subject"]["content"]["outcome"], counts(e))] == expected


@pytest.mark.parametrize(
    ("messages", "settings", "warning"),
    [
        ([START, DONE], {}, "neither an error nor a final summary"),
        ([{"type": "version", "ui": "2.0"}, SUMMARY], {}, "version 2.0"),
        ([SUMMARY], {"SERVICE": ""}, "Set CAMAYOC_CDEVENTS_SERVICE."),
        ([SUMMARY], {"ARTIFACT": "api:2"}, "not a package URL"),
        ([SUMMARY], {"RUN_ID": "a b"}, "run id"),
        ([SUMMARY], {"SPOOL": "stream"}, "cannot be written"),
    ],
)
def test_no_event_is_a_warning_and_not_a_failure(replay, spool, monkeypatch, messages, settings, warning):
    for name, value in settings.items():
        monkeypatch.setenv(f"CAMAYOC_CDEVENTS_{name}", value)
    applied = run([replay(messages), *APPLY], print)
    assert (applied["status"], spool()) == (0, []) and warning in applied["warnings"][0]


def test_usage_and_a_missing_program(cli):
    assert cli("terraform", "--").status == 2
    missing = cli("terraform", "--", *APPLY, env={"PATH": ""})
    assert missing.status == 127 and "terraform cannot be started" in missing.err


def wrapper(program):
    command = [sys.executable, "-m", "camayoc", "terraform", "--", program, *APPLY]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, process_group=0)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_child_once_and_is_recorded(replay, spool, send):
    counts_them = "n=40; trap 'n=$((n+1))' TERM; sh -c 'echo ready; exec sleep 20'; sleep 0.2; exit $n"
    with wrapper(replay([START], counts_them)) as process:
        assert b"ready\n" in process.stdout
        send(process.pid, signal.SIGTERM)
        assert process.wait(30) == 41
    assert list(map(counts, spool())) == [{"exitNonzero": 1}]


def test_a_closed_pipe_does_not_stop_the_apply(replay, spool):
    with wrapper(replay([START, DONE, SUMMARY])) as process:
        process.stdout.close()
    assert (process.returncode, list(map(counts, spool()))) == (0, [{"add": 1}])


def test_the_spool_takes_the_same_event_again_and_refuses_another():
    event = emitting.Attempt("test", "/ci", "api", "production", "pkg:oci/api@2", "7").finished(failed=False)
    file = emitting.spool(event, "spool")
    assert emitting.spool(event, "spool") == file and ":" not in file.name
    with pytest.raises(UsageError, match="another event"):
        emitting.spool(event | {"subject": "other"}, "spool")
    assert [json.loads(each.read_text()) for each in file.parent.iterdir()] == [event]
