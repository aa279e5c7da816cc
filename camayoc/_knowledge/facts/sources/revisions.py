"""Reading a file at a revision, with git or jj. Neither changes the repository."""

import json
import os
import time
from collections.abc import Callable

from camayoc._base.errors import NotFoundError, UnreadableError, UsageError
from camayoc._knowledge.facts.sources import bounds
from camayoc._knowledge.facts.sources.roots import Root
from camayoc._knowledge.facts.sources.source import Reading

_Ask = Callable[..., bytes]

_PROGRAMS = {
    "git": ("git", "--literal-pathspecs", "--no-replace-objects"),
    "jj": ("jj", "--ignore-working-copy", "--no-pager", "--color=never"),
}
# Inside a git hook these name the hook's repository, whatever folder git is run in.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


def vet(rev: str) -> str:
    """The revision, trimmed, if no program could take it for an option."""
    rev = rev.strip()
    if not rev or rev.startswith("-") or not rev.isprintable():
        raise UsageError(f"{rev!r} is not a revision. Give a commit, a tag or a branch.")
    return rev


def read_pin(root: Root, path: str, rev: str, seconds: float) -> Reading:
    vcs = root.vcs or ("jj" if (root.folder / ".jj").is_dir() else "git")
    env = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    env |= {"GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}
    deadline = time.monotonic() + seconds

    def ask(*arguments: str) -> bytes:
        return bounds.output([*_PROGRAMS[vcs], *arguments], root.folder, deadline - time.monotonic(), env)

    return (_from_jj if vcs == "jj" else _from_git)(ask, path, vet(rev))


def _from_git(ask: _Ask, path: str, rev: str) -> Reading:
    commit = _only(ask("rev-parse", "--revs-only", f"{rev}^{{commit}}"), rev)
    entry = ask("ls-tree", "-z", commit, "--", path).split(maxsplit=3)
    if not entry:
        raise NotFoundError(f"{path} does not exist at {rev}.")
    if not entry[0].startswith(b"100"):
        raise UnreadableError(f"{path} is not a regular file at {rev}.")
    return Reading.of(ask("cat-file", "blob", f"{commit}:./{path}"), commit)


def _from_jj(ask: _Ask, path: str, rev: str) -> Reading:
    commit = _only(ask("log", "--no-graph", "--limit=2", f"-r={rev}", "-T", r'commit_id ++ "\n"'), rev)
    fileset = f"file:{json.dumps(path, ensure_ascii=False)}"
    kind = ask("file", "list", "-r", commit, "-T", "file_type", "--", fileset)
    if not kind:
        raise NotFoundError(f"{path} does not exist at {rev}.")
    if kind != b"file":
        raise UnreadableError(f"{path} is not a regular file at {rev}.")
    return Reading.of(ask("file", "show", "-r", commit, "--", fileset), commit)


def _only(printed: bytes, rev: str) -> str:
    commits = printed.decode().split()
    if len(commits) != 1 or not commits[0].isalnum():
        raise NotFoundError(f"The revision {rev} does not name one commit.")
    return commits[0]
