"""The Action's script: post the job's result to a Camayoc server. It needs only the standard library."""

import json
import os
import re
import sys
import time
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

# The runner fetches the whole repository along with the Action.
sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from camayoc import CamayocError, RefusedError, UnreachableError, UsageError
from camayoc._base import limits
from camayoc._formats.cdevents.emitting import Attempt, Event


class NoRedirects(HTTPRedirectHandler):
    """The token is for the address that was given, and no other."""

    def redirect_request(self, *_: object) -> None:
        return None


def main() -> int:
    try:
        say("", report())
    except CamayocError as error:
        strict = given("fail-on-error").lower() == "true"
        say("::error::" if strict else "::warning::", f"The deployment was not recorded. {error}")
        return int(strict)
    return 0


def report() -> str:
    status = required("status").lower()
    if status in ("cancelled", "skipped"):
        return f"The status is {status}, so there is no deployment to record."
    if status not in ("success", "failure"):
        raise UsageError(f"Make the input status success, failure, cancelled or skipped, not {status!r}.")
    event = event_for(failed=status == "failure")
    deliver(request_for(event))
    return f"Recorded a {status} of {event['subject']}."


def event_for(*, failed: bool) -> Event:
    repository = runner("REPOSITORY")
    attempt = Attempt(
        emitter="github-actions",
        source=f"{runner('SERVER_URL').rstrip('/')}/{repository}/actions",
        service=required("service"),
        environment=required("environment"),
        artifact=given("artifact") or f"pkg:github/{repository}@{runner('SHA')}",
        run_id=f"{runner('RUN_ID')}-{os.environ.get('GITHUB_RUN_ATTEMPT') or 1}",
    )
    return attempt.finished(
        failed=failed, job=runner("JOB"), instance=given("instance") or os.urandom(8).hex()
    )


def request_for(event: Event) -> Request:
    url, token = required("url").rstrip("/").removesuffix("/cdevents"), required("token")
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./~%-]*)?", url, re.A | re.I):
        raise UsageError("Make the input url like https://camayoc.example.com, with no user or query.")
    if not re.fullmatch(r"[!-~]+", token):
        raise UsageError("The input token holds a character that no token has. Set the secret again.")
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/cloudevents+json"}
    return Request(f"{url}/cdevents", json.dumps(event).encode(), headers)


def deliver(request: Request) -> None:
    """Sending an event twice records it once, so a server that is restarting gets another chance."""
    for pause in limits.EVENT_RETRY_SECONDS:
        try:
            return post(request)
        except UnreachableError:
            time.sleep(pause)
    return post(request)


def post(request: Request) -> None:
    try:
        build_opener(NoRedirects).open(request, timeout=limits.EVENT_POST_SECONDS).close()
    except HTTPError as answer:
        raise refusal(answer) from None
    except (OSError, HTTPException, ValueError) as error:
        raise UnreachableError(
            f"{request.full_url} did not answer: {getattr(error, 'reason', error)}."
        ) from None


def refusal(answer: HTTPError) -> CamayocError:
    if answer.code < 400:
        return RefusedError(f"The server redirects ({answer.code}). Give its final address as the input url.")
    try:
        reason = answer.read(limits.STDERR_BYTES).decode(errors="replace")
    except (OSError, HTTPException):
        reason = ""
    kind = UnreachableError if answer.code >= 500 or answer.code == 429 else RefusedError
    return kind(f"The server answered {answer.code}: {masked(reason)[: limits.EXCERPT_CHARACTERS]}")


def say(command: str, text: str) -> None:
    """Print one line, in which a runner finds no command but ours."""
    line = " ".join(masked(text).split()).replace("##[", "## [")
    print(
        command + (line.replace("%", "%25") if command else line).encode("ascii", "backslashreplace").decode()
    )


def masked(text: str) -> str:
    return text.replace(token, "***") if (token := given("token")) else text


def given(name: str) -> str:
    return os.environ.get("CAMAYOC_ACTION_" + name.upper().replace("-", "_"), "").strip()


def required(name: str) -> str:
    if not given(name):
        raise UsageError(f"The input {name} is empty. Set it under `with`.")
    return given(name)


def runner(name: str) -> str:
    if not (value := os.environ.get("GITHUB_" + name)):
        raise UsageError(f"GITHUB_{name} is not set. Run this in GitHub or Forgejo Actions.")
    return value


if __name__ == "__main__":
    sys.exit(main())
