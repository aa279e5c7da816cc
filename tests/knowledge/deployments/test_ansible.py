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
    command = [program("ansible-playbook"), "-i", "hosts"]
    return lambda *arguments: subprocess.run([*command, *arguments], input="", capture_output=True, text=True)


def test_each_host_ends_as_a_deployment(playbook, spool, memory, conforms):
    done = playbook("deploy.yml", "fine.yml")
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


def test_two_playbooks_are_one_deployment(playbook, spool):
    assert playbook("fine.yml", "fine.yml").returncode == 0
    assert [event["data"]["customData"]["recap"]["ok"] for event in spool()] == [2]


def test_check_mode_gives_no_event(playbook, spool):
    assert (playbook("fine.yml", "--check").returncode, spool()) == (0, [])


def test_a_spool_that_cannot_be_written_is_a_warning(playbook, project):
    (project / "spool").touch()
    done = playbook("fine.yml")
    assert done.returncode == 0 and "Camayoc wrote no event" in done.stderr
