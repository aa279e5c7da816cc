import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[3]
FOLDER = ROOT / "integrations" / "actions"
ACTION = yaml.safe_load((FOLDER / "action.yml").read_text())
[STEP] = ACTION["runs"]["steps"]
TOKEN = "hush-hush-token"
RUNNER = {
    "GITHUB_ACTION_PATH": str(FOLDER),
    "GITHUB_SERVER_URL": "https://forge.example.com",
    "GITHUB_REPOSITORY": "acme/api",
    "GITHUB_SHA": "c0ffee",
    "GITHUB_RUN_ID": "812",
    "GITHUB_RUN_ATTEMPT": "1",
    "GITHUB_JOB": "deploy",
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.path, self.headers, body and json.loads(body)))
        status = self.server.answers.pop(0) if self.server.answers else 200
        if status:
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(f"Not liked\n::error::{self.headers['Authorization']}".encode())

    do_GET = do_POST


@pytest.fixture
def server():
    """Answers with each of `answers` and then with 200. For 0 it hangs up."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.answers = [], []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def action(server, tmp_path):
    """Runs the step as a runner would, with a Python that has only the standard library."""
    (tmp_path / "python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    (tmp_path / "python3").chmod(0o755)

    def run(runner=None, **given):
        inputs = {name: details.get("default") for name, details in ACTION["inputs"].items()}
        inputs |= {"url": f"http://127.0.0.1:{server.server_port}/", "token": TOKEN, "status": "success"}
        inputs |= {"service": "api", "environment": "production"}
        inputs |= {name.replace("_", "-"): value for name, value in given.items()}
        env = {k: inputs[re.fullmatch(r"\${{ inputs\.(\S+) }}", v)[1]] for k, v in STEP["env"].items()}
        env |= {**RUNNER, **(runner or {}), "PATH": f"{tmp_path}{os.pathsep}{os.defpath}"}
        done = subprocess.run(["bash", "-ec", STEP["run"]], env=env, input="", capture_output=True, text=True)
        assert not done.stderr and TOKEN not in done.stdout and done.stdout.count("\n") == 1
        return done

    return run


def test_a_job_ends_as_a_deployment(action, server, agent, conforms):
    odd = 'a"pi $(touch ran) `touch ran`'
    assert action().returncode == 0
    assert action(status="failure", service=odd, artifact="pkg:oci/api@3").returncode == 0
    (path, headers, good), (_, _, bad) = server.seen
    assert (path, headers["Authorization"]) == ("/cdevents", f"Bearer {TOKEN}")
    assert headers["Content-Type"] == "application/cloudevents+json"
    assert good["source"] == "https://forge.example.com/acme/api/actions"
    assert good["data"]["customData"]["runId"] == "812-1"
    agent.deployments.receive([good, bad])
    assert [(d["service"], d["outcome"], d["attempted_artifact"]) for d in agent.deployments.list()] == [
        (odd, "failed", "pkg:oci/api@3"),
        ("api", "succeeded", "pkg:github/acme/api@c0ffee"),
    ]
    assert "${{" not in STEP["run"] and not Path("ran").exists()
    conforms(good)
    conforms(bad)


def test_jobs_legs_and_reruns_have_their_own_ids(action, server):
    action(instance="eu")
    action(instance="us")
    action({"GITHUB_JOB": "other"}, instance="eu")
    action({"GITHUB_RUN_ATTEMPT": "2"}, instance="eu")
    action()
    action()
    action(instance="eu")
    ids = [event["id"] for _, _, event in server.seen]
    assert len(set(ids)) == 6 and ids[0] == ids[-1]


def test_a_retry_sends_the_same_event(action, server):
    server.answers += [0, 503]
    assert action(fail_on_error="true").returncode == 0
    first, second, third = (event for _, _, event in server.seen)
    assert first == second == third


@pytest.mark.parametrize(
    ("answer", "said"), [(422, "422: Not liked"), (302, "redirects"), (307, "redirects")]
)
def test_a_refusal_or_redirect_is_not_followed_and_warns_or_fails(action, server, answer, said):
    server.answers += [answer, answer]
    lenient, strict = action(), action(fail_on_error="True")
    assert (lenient.returncode, strict.returncode) == (0, 1)
    assert lenient.stdout.startswith("::warning::") and strict.stdout.startswith("::error::")
    assert said in lenient.stdout and [path for path, _, _ in server.seen] == ["/cdevents"] * 2


@pytest.mark.parametrize(
    ("inputs", "status", "said"),
    [
        ({"status": "cancelled"}, 0, "no deployment to record"),
        ({"status": ""}, 1, "status is empty"),
        ({"status": "green"}, 1, "not 'green'"),
        ({"token": ""}, 1, "token is empty"),
        ({"token": f"{TOKEN}\nmore"}, 1, "no token has"),
        ({"url": "no scheme"}, 1, "Make the input url"),
        ({"artifact": "api:3"}, 1, "not a package URL"),
    ],
)
def test_nothing_is_posted_for(action, server, inputs, status, said):
    done = action(fail_on_error="true", **inputs)
    assert (done.returncode, server.seen) == (status, []) and said in done.stdout


def test_actionlint_passes_the_action_its_step_and_the_manuals_workflow(program, project):
    shutil.copytree(FOLDER, project / "action")
    (project / ".git").mkdir()
    (workflows := project / ".github" / "workflows").mkdir(parents=True)
    [example] = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/guide/deployments.md").read_text(), re.S)
    example = re.sub(r"uses: .*", "uses: ./action", example)
    (workflows / "example.yml").write_text(example)
    # It reads an action's inputs but not its steps, so those are given to it as a workflow's.
    called = {"workflow_call": {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}}
    steps = {"on": called, "jobs": {"report": {"runs-on": "ubuntu-latest", "steps": [STEP]}}}
    (workflows / "steps.yml").write_text(yaml.safe_dump(steps))

    def lint():
        done = subprocess.run([program("actionlint")], capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    assert lint() == (0, "")
    (workflows / "example.yml").write_text(example.replace("service:", "servise:"))
    assert 'missing input "service"' in lint()[1]
