"""Agents' handles for a process that outlives its store: one may appear, go or be restored at any time."""

import threading

from camayoc._base.errors import UnreachableError
from camayoc._base.files import StrPath
from camayoc._memory import Memory


class Handles:
    """Safe to share between threads. `store` is found as `Memory` finds it, and not before it is needed."""

    def __init__(self, store: StrPath | None, *, surface: str) -> None:
        self._store = store
        self._surface = surface
        self._open: dict[str, Memory] = {}
        self._lock = threading.Lock()

    def of(self, agent: str) -> Memory:
        """The agent's handle on the store that is there now. It is never the owner's."""
        with self._lock:
            # A handle that is dropped is not closed, since another thread may still be using it.
            memory = self._open.pop(agent, None)
            if memory is None or memory._retire_if_replaced():
                try:
                    memory = Memory(self._store, agent=agent or "agent", surface=self._surface)
                except OSError as error:
                    raise UnreachableError(f"The store cannot be found: {error.strerror}.") from None
            self._open[agent] = memory
            return memory

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1].close()
