"""The checks that the last commit puts in force. A hook asks on every edit, so this imports little."""

import json
import os
from contextlib import suppress
from pathlib import Path
from zlib import crc32

import camayoc
from camayoc._base import git
from camayoc._base.files import write_atomically
from camayoc._formats.checks import Check
from camayoc._store.location import INDEXES


def committed_checks(root: Path, store: Path) -> list[Check]:
    """A check that is malformed is left out. Outside git there are none."""
    return _committed(root, store)[0]


def committed_problems(root: Path, store: Path) -> list[str]:
    """Why each that was left out was."""
    return _committed(root, store)[1]


def _committed(root: Path, store: Path) -> tuple[list[Check], list[str]]:
    if not (mark := git.head_mark(root)):
        return [], []
    key = [camayoc.__version__, Check._fields, str(root), mark]
    folder = cache_folder(store)
    file = folder and folder / f"committed-{crc32(os.fsencode(root))}.json"
    with suppress(OSError, ValueError, TypeError):
        if file and not file.is_symlink():
            kept_key, kept, problems = json.loads(file.read_bytes())
            if kept_key == json.dumps(key):
                return [*map(Check.from_json, kept)], problems
    from camayoc._knowledge.checks import binding, versions

    version = versions.of_commit(root, versions.head(root))
    bound = binding.bind(version, store.name, binding.LocalCache(root, store))
    with suppress(OSError):
        if file:
            write_atomically(file, json.dumps([json.dumps(key), bound.checks, bound.problems]))
    return bound.checks, bound.problems


def cache_folder(store: Path) -> Path | None:
    """Nothing where git would see the files, or a link would lead them elsewhere."""
    folder = store / INDEXES / "checks"
    if any(
        each.is_symlink() for each in (store, folder.parent, folder, folder / "read", store / ".gitignore")
    ):
        return None
    with suppress(OSError):
        if f"/{INDEXES}/".encode() in (store / ".gitignore").read_bytes().splitlines():
            return folder
    return None
