"""The Action's step: runs `camayoc check` once, and gives its result as annotations, a summary and SARIF.

It uses private modules, since the Action installs the Camayoc that it comes with.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from camayoc._app.cli.reports import code_span, render, workflow_command

SHALLOW = "This clone is shallow. Give actions/checkout `fetch-depth: 0`, so that it has the change's base."


class NotCheckedError(Exception):
    pass


def main() -> int:
    try:
        return check()
    except (NotCheckedError, OSError) as error:
        print(workflow_command("error", str(error), title="Camayoc could not check"))
        summarise(f"## Camayoc\n\nThe check could not run: {code_span(str(error))}")
        return 1


def check() -> int:
    sarif = Path(given("sarif-file")).absolute() if given("sarif-file") else None
    os.chdir(given("working-directory") or ".")
    folder = git("rev-parse", "--show-prefix")
    if folder is None:
        raise NotCheckedError("This is not a git repository. Run actions/checkout first.")
    if switched_on("all") and given("base"):
        raise NotCheckedError("Give the input base or the input all, not both.")
    shallow = git("rev-parse", "--is-shallow-repository") == "true"
    base = None if switched_on("all") else given("base") or base_of_event(shallow)
    options = [f"--base={base}" if base else "--all", *(["--strict"] if switched_on("strict") else [])]
    # With -I, no file of the change can stand in for a module.
    command = [sys.executable, "-I", "-X", "utf8", "-m", "camayoc", "check", "--json", *options]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="surrogateescape")
    try:
        result = json.loads(done.stdout)
    except ValueError:
        raise NotCheckedError(f"camayoc ended with status {done.returncode}.\n{done.stderr}") from None
    if "error" in result:
        advice = f"{SHALLOW}\n" if shallow and base else ""
        raise NotCheckedError(advice + result["message"])
    print(f"Checked the change since {base!r}." if base else "Checked the whole tree.")
    print(render(result, "github", folder))
    summarise(render(result, "markdown", folder))
    if sarif:
        sarif.parent.mkdir(parents=True, exist_ok=True)
        sarif.write_text(render(result, "sarif", folder), encoding="utf-8")
    return done.returncode


def base_of_event(shallow: bool) -> str | None:
    """None for an event that has no change of its own."""
    name, ref = os.environ["GITHUB_EVENT_NAME"], os.environ.get("GITHUB_REF", "")
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    if "pull_request" in event:
        # Not base.sha, which can lag behind the branch that the checked-out commit merges.
        return f"refs/remotes/origin/{event['pull_request']['base']['ref']}"
    if name == "merge_group":
        return event["merge_group"]["base_sha"]
    if name != "push" or not ref.startswith("refs/heads/"):
        return None
    default = event["repository"]["default_branch"]
    if ref != f"refs/heads/{default}":
        # The whole branch, or a second push would pass with the first one's violation in it.
        return f"refs/remotes/origin/{default}"
    before = event["before"]
    if not before.strip("0"):
        return None
    # After a forced push even a whole clone lacks it.
    return before if shallow or git("cat-file", "-e", f"{before}^{{commit}}") is not None else None


def given(name: str) -> str:
    return os.environ.get(f"CAMAYOC_ACTION_{name.upper().replace('-', '_')}", "").strip()


def switched_on(name: str) -> bool:
    if given(name).lower() not in ("true", "false", ""):
        raise NotCheckedError(f"The input {name} is true or false, not {given(name)!r}.")
    return given(name).lower() == "true"


def git(*arguments: str) -> str | None:
    done = subprocess.run(["git", *arguments], capture_output=True)
    return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")


def summarise(markdown: str) -> None:
    with Path(os.environ["GITHUB_STEP_SUMMARY"]).open("a", encoding="utf-8") as summary:
        print(markdown, file=summary)


if __name__ == "__main__":
    sys.exit(main())
