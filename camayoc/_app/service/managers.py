"""What launchd and systemd each need in order to keep a command running for one user."""

import os
import plistlib
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from camayoc._base.errors import UsageError

_RESTART_SECONDS = 30

Steps = list[list[str]]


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


def manager_for(name: str) -> Launchd | Systemd:
    if sys.platform not in ("darwin", "linux"):
        raise UsageError("Launch agents need macOS or Linux. Run `camayoc serve` under your service manager.")
    return Launchd(name) if sys.platform == "darwin" else Systemd(name)


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
