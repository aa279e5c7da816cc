"""The programs that run coding agents: how each reports an event, takes an answer, and is set up."""

from importlib import import_module

from camayoc._agents.hosts.host import Host

NAMES = ("claude", "codex", "gemini", "copilot", "cursor")


def named(name: str) -> Host:
    """Only that host's module is imported."""
    host: Host = import_module(f"{__name__}.{name}").HOST
    return host
