"""Starting `serve` at login, with one launch agent for each store."""

import hashlib
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from camayoc._app.service.managers import Launchd, Steps, Systemd, manager_for
from camayoc._base import limits
from camayoc._base.errors import UsageError
from camayoc._base.files import write_atomically
from camayoc._store.identity import Identity, named_agent


class Installed(TypedDict):
    """The file is written either way. If it is not `loaded`, `problem` says why and `load` how to retry."""

    name: str
    file: str
    loaded: bool
    problem: str | None
    load: str
    log: str


class Uninstalled(TypedDict):
    """`removed` is false if there was no file. `problem` says why the service could not be stopped."""

    name: str
    file: str
    removed: bool
    problem: str | None


def install(store: Path, options: Sequence[str] = ()) -> Installed:
    """Write and load the agent that runs `serve` with these options, in place of any earlier one."""
    manager = _manager(store)
    # -P: a module in the working directory must not stand in for ours.
    command = [sys.executable, "-P", "-m", "camayoc", "serve", "--store", str(store.resolve()), *options]
    environment = _environment()
    for text in (*command, *environment.values()):
        if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", text):
            raise UsageError(f"A launch agent cannot name {text!r}, which is not plain text. Rename it.")
    if manager.file.exists():
        _attempt(manager.unload)
    write_atomically(manager.file, manager.definition(command, environment), mode=0o644)
    problem = _attempt(manager.load)
    return {
        "name": manager.name,
        "file": str(manager.file),
        "loaded": problem is None,
        "problem": problem,
        "load": " && ".join(map(shlex.join, manager.load)),
        "log": shlex.join(manager.read_log),
    }


def uninstall(store: Path) -> Uninstalled:
    """Stop and remove the agent. The store itself may be gone."""
    manager = _manager(store)
    present = manager.file.exists()
    problem = _attempt(manager.unload) if present else None
    manager.file.unlink(missing_ok=True)
    return {"name": manager.name, "file": str(manager.file), "removed": present, "problem": problem}


def _manager(store: Path) -> Launchd | Systemd:
    Identity(agent=named_agent(), surface="service").require_owner("manage launch agents")
    store = store.resolve()
    project = re.findall("[a-z0-9]+", store.parent.name.lower()[:40])
    return manager_for("-".join([*project, hashlib.sha256(os.fsencode(store)).hexdigest()[:12]]))


def _environment() -> dict[str, str]:
    """What finds the same programs and signing key as this shell does. The rest may hold secrets."""
    kept = {name: value for name in ("PATH", "PYTHONPATH") if (value := os.environ.get(name))}
    for name in ("CAMAYOC_KEY_FILE", "XDG_CONFIG_HOME"):
        if path := os.environ.get(name):
            kept[name] = str(Path(path).expanduser().absolute())
    return kept


def _attempt(steps: Steps) -> str | None:
    """Run the steps until one fails, and say how it did."""
    for step in steps:
        try:
            done = subprocess.run(
                step,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=limits.SERVICE_MANAGER_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return f"`{shlex.join(step)}` did not finish."
        except OSError as error:
            return f"{step[0]} cannot be run: {error.strerror}."
        if done.returncode:
            said = (done.stderr or done.stdout).decode(errors="replace").strip()
            return f"`{shlex.join(step)}` failed: {said or f'exit status {done.returncode}'}"
    return None
