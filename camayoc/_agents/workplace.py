"""Where an agent is working: the store that a hook uses, and the worktree that its answers are about."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from camayoc._base import git
from camayoc._base.errors import CamayocError
from camayoc._store import location


class Workplace:
    """`folders` are what the host said, whatever that was. The last in the store's repository is entered."""

    def __init__(self, named: str | None = None, *folders: object) -> None:
        self._named, self._folders = named, folders

    @cached_property
    def store(self) -> Path:
        """The project's store comes before that of a folder to which the agent has moved."""
        folders = []
        for given in (os.environ.get("CLAUDE_PROJECT_DIR"), *self._folders):
            with suppress(OSError, ValueError):
                if isinstance(given, str) and given and Path(given).is_dir():
                    folders.append(Path(given).resolve())
        near = []
        for folder in () if self._named or os.environ.get("CAMAYOC_STORE") else folders:
            with suppress(OSError, ValueError):
                near.append(location.nearest(folder))
        store = next(filter(Path.is_dir, near), near[0]) if near else location.find(self._named)
        for folder in folders:
            with suppress(OSError, CamayocError):
                ours, theirs = git.folders(store.resolve().parent), git.folders(folder)
                if ours and theirs and ours.common_dir == theirs.common_dir:
                    os.chdir(folder)
        return store

    def has_store(self) -> bool:
        with suppress(OSError, CamayocError):
            location.refuse_links(self.store)
            return self.store.is_dir()
        return False

    @cached_property
    def root(self) -> Path:
        return location.project_of(self.store)
