"""Who a hook speaks to, a conversation or one of its subagents, and what it knows already."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from camayoc._agents.hosts.host import Event, Host
from camayoc._agents.hosts.instructions import Conversation, real
from camayoc._agents.quoting import DATA, fitted
from camayoc._agents.sessions import Session, mark
from camayoc._agents.workplace import Workplace


class Item(NamedTuple):
    """Something to tell once. `name` changes if what it says does."""

    name: str
    line: str


class Listener:
    """An event that names no conversation has nothing remembered, so it is told everything."""

    def __init__(self, place: Workplace, host: Host, event: Event) -> None:
        self._place, self._subagent = place, event.get("agent_id")
        self._name = host.session(event)
        # The transcript is the main conversation's.
        transcript = None if self._subagent else event.get("transcript_path")
        self._conversation = Conversation(host.name, host.folder(event), transcript)

    def was_told(self, name: str) -> bool:
        return mark(self._subagent, name) in self._told

    def tell(self, names: Iterable[str]) -> None:
        if self._name and (marks := [mark(self._subagent, name) for name in names]):
            Session(self._place, self._name).tell(marks)

    def has_loaded(self, file: str, line: int) -> bool:
        """Whether its host gave it this line of an instruction file."""
        return line <= self._loaded.get(real(self._place.root / file), 0)

    @cached_property
    def _told(self) -> set[str]:
        return Session(self._place, self._name).told() if self._name else set()

    @cached_property
    def _loaded(self) -> dict[Path, int]:
        return self._conversation.loaded(real(self._place.root))


class Notice:
    """One hook's text, which holds only what its listener has not been told."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._lines: list[str] = []
        self._items: list[Item] = []

    def add(self, heading: str, groups: Iterable[Sequence[Item]], most: int) -> int:
        """Add the first groups that hold news, and return how many. A group is one place."""
        places = [*islice(filter(None, map(self._news, groups)), most)]
        if news := [item for group in places for item in group]:
            self._items += news
            self._lines += [heading, *(item.line for item in news)]
        return len(places)

    def _news(self, group: Sequence[Item]) -> list[Item]:
        return [item for item in group if not self.covers(item.name)]

    def covers(self, name: str) -> bool:
        """Whether it is told now, or was before."""
        return self._listener.was_told(name) or any(item.name == name for item in self._items)

    def remark(self, line: str) -> None:
        self._lines.append(line)

    @property
    def text(self) -> str:
        return fitted([f"camayoc: {DATA}", *self._lines]) if self._lines else ""

    def delivered(self) -> None:
        """What was left out for length is still news."""
        text = self.text
        self._listener.tell(item.name for item in self._items if item.line in text)
