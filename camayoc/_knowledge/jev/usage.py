"""The usage log: a line for each successful call, with its cost and nothing of what was asked."""

import json
import os
from contextlib import suppress
from pathlib import Path

from camayoc._base import times
from camayoc._knowledge.jev.replies import Reply


def log_usage(tool: str, reply: Reply) -> None:
    """A log that cannot be written is passed over, since the answer is already paid for."""
    agent = os.environ.get("SHANTY_AGENT") or os.environ.get("BEADS_ACTOR") or "unknown"
    entry = {"at": times.stamp(times.now()), "agent": agent, "tool": tool, "model": reply.model}
    with suppress(OSError, RuntimeError):
        file = _log_file()
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a", encoding="utf-8") as log:
            log.write(json.dumps({**entry, **reply.usage}) + "\n")


def _log_file() -> Path:
    import platformdirs

    if named := os.environ.get("JEV_USAGE_LOG"):
        return Path(named).expanduser()
    if root := os.environ.get("SHANTY_ROOT"):
        return Path(root).expanduser() / "jev-usage.jsonl"
    return platformdirs.user_state_path("camayoc") / "usage.jsonl"
