"""Starting `serve` at login under launchd or systemd, with one launch agent for each store."""

import hashlib
import os
import plistlib
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from camayoc._base import limits
from camayoc._base.errors import UsageError
from camayoc._base.files import write_atomically
from camayoc._store.identity import shell_identity

Steps = list[list[str]]

_RESTART_SECONDS = 30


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


class Launchd:
    def __init__(self, name: str) -> None:
        self.name = f"local.camayoc.{name}"
        self.file = Path.home() / "Library" / "LaunchAgents" / f"{self.name}.plist"
        self._log = Path.home() / "Library" / "Logs" / f"{self.name}.log"
        self.read_log = ["tail", "-f", str(self._log)]
        domain = f"gui/{os.getuid()}"
        self.load: Steps = [["launchctl", "bootstrap", domain, str(self.file)]]
        self.unload: Steps = [["launchctl", "bootout", f"{domain}/{self.name}"]]

    def definition(self, command: Sequence[str], environment: Mapping[str, str]) -> str:
        job = {
            "Label": self.name,
            "ProgramArguments": list(command),
            "EnvironmentVariables": dict(environment),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": _RESTART_SECONDS,
            "StandardOutPath": str(self._log),
            "StandardErrorPath": str(self._log),
        }
        return plistlib.dumps(job).decode()


class Systemd:
    def __init__(self, name: str) -> None:
        self.name = f"camayoc-{name}.service"
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        self.file = config / "systemd" / "user" / self.name
        self.read_log = ["journalctl", "--user", "-f", "-u", self.name]
        control = ["systemctl", "--user"]
        self.load: Steps = [[*control, "daemon-reload"], [*control, "enable", "--now", self.name]]
        self.unload: Steps = [[*control, "disable", "--now", self.name]]

    def definition(self, command: Sequence[str], environment: Mapping[str, str]) -> str:
        # systemd expands `$` in arguments, but not in the program's path or in Environment.
        words = [command[0], *(argument.replace("$", "$$") for argument in command[1:])]
        lines = [
            "[Unit]",
            "Description=Camayoc",
            "",
            "[Service]",
            f"ExecStart={' '.join(map(_quoted, words))}",
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()),
            "Restart=on-failure",
            f"RestartSec={_RESTART_SECONDS}",
            # SIGTERM goes to the service alone, so that a check under way can finish.
            "KillMode=mixed",
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        return "\n".join(lines) + "\n"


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


def manager_for(name: str) -> Launchd | Systemd:
    if sys.platform not in ("darwin", "linux"):
        raise UsageError("Launch agents need macOS or Linux. Run `camayoc serve` under your service manager.")
    return Launchd(name) if sys.platform == "darwin" else Systemd(name)


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _manager(store: Path) -> Launchd | Systemd:
    shell_identity("service").require_owner("manage launch agents")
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
