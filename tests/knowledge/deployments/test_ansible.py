import json
import subprocess
import sys
from pathlib import Path

import pytest

PLUGINS = Path(__file__).parents[3] / "integrations" / "ansible"

DEPLOY = """
- hosts: all
  gather_facts: false
  check_mode: true
  tasks: [debug: {msg: hush-output}]
- hosts: all:!onlooker
  gather_facts: false
  vars: {password: hush-variable}
  tasks:
    - fail: {msg: "{{ password }}"}
      when: inventory_hostname == "broken"
    - fail:
      ignore_errors: true
      when: inventory_hostname == "ignoring"
    - block: [{fail: {}, when: inventory_hostname == "rescued"}]
      rescue: [debug: {}]
    - raw: "true"
"""
FINE = "- {hosts: ignoring, gather_facts: false, tasks: [debug: {}]}"
# The first play reaches every host, so that each has counts that look like a success.
STOPPING = """
- {hosts: all, gather_facts: false, tasks: [debug: {}]}
- {hosts: whole, gather_facts: false, tasks: [{meta: end_play, when: false}, debug: {}]}
- {hosts: ended*, gather_facts: false, serial: 1, tasks: [meta: end_play, debug: {}]}
- hosts: left:whole
  gather_facts: false
  tasks: [{meta: end_host, when: inventory_hostname == "left"}, debug: {}]
- hosts: fatal*
  gather_facts: false
  any_errors_fatal: true
  tasks: [{fail: {}, when: inventory_hostname == "fatal1"}, debug: {}]
- {hosts: later, gather_facts: false, tasks: [debug: {}]}
"""
ROLLING = """
- {hosts: all, gather_facts: false, tasks: [debug: {}]}
- hosts: all
  gather_facts: false
  serial: [1, 2, 1]
  max_fail_percentage: 10
  tasks: [{fail: {}, when: inventory_hostname == "second"}, debug: {}]
"""
INTERRUPTED = """
- hosts: ignoring
  gather_facts: false
  tasks: [debug: {}, raw: "kill -INT $(cat pid); sleep 5", debug: {}]
"""


@pytest.fixture
def playbook(program, project, spool, monkeypatch):
    """Runs ansible-playbook. One host has a connection that fails without any network."""
    hosts = [f"{name} ansible_connection=local" for name in ("broken", "ignoring", "rescued", "onlooker")]
    (project / "hosts").write_text("\n".join([*hosts, f"gone ansible_ssh_executable={project}/no-route"]))
    (project / "no-route").write_text("#!/bin/sh\nexit 255\n")
    (project / "no-route").chmod(0o755)
    (project / "deploy.yml").write_text(DEPLOY)
    (project / "fine.yml").write_text(FINE)
    (project / "ansible.cfg").write_text(
        f"[defaults]\ncallback_plugins = {PLUGINS}\ncallbacks_enabled = cdevents"
    )
    monkeypatch.setenv("ANSIBLE_CONFIG", str(project / "ansible.cfg"))
    monkeypatch.setenv("LC_ALL", "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8")
    monkeypatch.delenv("CAMAYOC_CDEVENTS_ENVIRONMENT")
    command = ["sh", "-c", 'echo $$ >pid; exec "$@"', "sh", program("ansible-playbook"), "-i", "hosts"]
    return lambda *arguments: subprocess.run([*command, *arguments], input="", capture_output=True, text=True)


def test_each_host_ends_as_a_deployment(playbook, spool, memory, conforms):
    done = playbook("deploy.yml")
    assert done.returncode in (2, 4), done.stdout + done.stderr
    assert memory.deployments.import_cdevents("spool")["recorded"] == 4
    assert {d["environment"]: (d["outcome"], d["artifact"]) for d in memory.deployments.list()} == {
        "broken": ("failed", None),
        "gone": ("failed", None),
        "ignoring": ("succeeded", "pkg:oci/api@2"),
        "rescued": ("succeeded", "pkg:oci/api@2"),
    }
    data = {event["subject"]: event["data"]["customData"] for event in spool()}
    named = {"broken": "failures", "gone": "unreachable", "ignoring": "ignored", "rescued": "rescued"}
    assert [data[f"api@{host}"]["recap"][counter] for host, counter in named.items()] == [1] * 4
    assert len({each["runId"] for each in data.values()}) == 1
    assert "hush" not in json.dumps(spool())
    for event in spool():
        conforms(event)


@pytest.mark.parametrize(
    ("plays", "hosts", "outcomes"),
    [
        (STOPPING, "whole ended1 ended2 left fatal1 fatal2 later", {"whole": "success", "fatal1": "failure"}),
        (ROLLING, "first second beside last", {"first": "success", "second": "failure"}),
    ],
    ids=["stopping", "rolling"],
)
def test_a_host_that_was_stopped_early_is_no_success(playbook, project, spool, plays, hosts, outcomes):
    (project / "hosts").write_text("".join(f"{name} ansible_connection=local\n" for name in hosts.split()))
    (project / "deploy.yml").write_text(plays)
    done = playbook("deploy.yml")
    events = [event["data"] for event in spool()]
    found = {each["customData"]["environment"]: each["subject"]["content"]["outcome"] for each in events}
    assert found == outcomes
    stopped = ", ".join(sorted(set(hosts.split()) - outcomes.keys()))
    assert f"did not run to the end: {stopped}." in " ".join(done.stderr.split())


def test_a_playbook_that_is_never_reached_leaves_only_the_failure(playbook, spool):
    playbook("deploy.yml", "fine.yml", "--limit", "broken,ignoring")
    assert [event["subject"] for event in spool()] == ["api@broken"]


def test_an_interrupted_run_gives_no_event(playbook, project, spool):
    (project / "deploy.yml").write_text(INTERRUPTED)
    assert (playbook("deploy.yml").returncode, spool()) == (99, [])


def test_two_playbooks_are_one_deployment(playbook, spool):
    assert playbook("fine.yml", "fine.yml").returncode == 0
    assert [event["data"]["customData"]["recap"]["ok"] for event in spool()] == [2]


def test_check_mode_gives_no_event(playbook, spool):
    assert (playbook("fine.yml", "--check").returncode, spool()) == (0, [])


def test_a_spool_that_cannot_be_written_is_a_warning(playbook, project):
    (project / "spool").touch()
    done = playbook("fine.yml")
    assert done.returncode == 0 and "Camayoc wrote no event" in done.stderr
