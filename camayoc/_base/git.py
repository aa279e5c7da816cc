"""All that is known of git: where a checkout keeps its files, who the user is, and how to run it safely."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from camayoc._base import limits
from camayoc._base.errors import CamayocError, UnreadableError
from camayoc._base.files import read_text

if TYPE_CHECKING:
    from camayoc._base.processes import Finished

# Inside a git hook these name the hook's repository, whatever folder git is run in.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")
# An empty list of protocols also stops a lazy fetch in a git that is too old to know the first variable.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_TERMINAL_PROMPT": "0"}
_OPTIONS = ("--literal-pathspecs", "--no-replace-objects", "--no-pager", "--no-optional-locks")

# A repository's own configuration can name a program for each of these.
_NO_PROGRAMS = (
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
    "log.showSignature=false",
    "log.diffMerges=separate",
    *(f"gpg.{kind}.program={os.devnull}" for kind in ("openpgp", "x509", "ssh")),
)
# Git would enter a submodule, which has a configuration of its own.
_PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--submodule=short", "--ignore-submodules=dirty")
# The commands that may be run, with the options that each needs. Add one only if it can start no program.
_COMMANDS = {
    "cat-file": (),
    "config": (),
    "diff": _PLAIN_DIFF,
    "log": _PLAIN_DIFF,
    "ls-files": (),
    "ls-tree": (),
    "merge-base": (),
    "rev-parse": (),
}
_READ_WORKING_FILES = ("diff", "ls-files")


class Folders(NamedTuple):
    """A checkout's `root`, its own `git_dir`, and the `common_dir` that all its worktrees share."""

    root: Path
    git_dir: Path
    common_dir: Path

    @property
    def main_root(self) -> Path:
        """The main checkout's root. A bare repository's worktree is its own main checkout."""
        is_linked = self.common_dir != self.git_dir and self.common_dir.name == ".git"
        return self.common_dir.parent if is_linked else self.root


def folders(within: Path) -> Folders | None:
    """The folders of the checkout that holds this one, if any does. Git is not run."""
    # As text, since every write asks, and paths are slow to make.
    folder = os.fspath(within)
    while not os.path.exists(f"{folder or '.'}/.git"):  # noqa: PTH110
        if folder == (folder := os.path.dirname(folder)):  # noqa: PTH120
            return None
    root = Path(folder)
    own = common = root / ".git"
    if own.is_file():
        own = common = root / read_text(own).removeprefix("gitdir:").strip()
        if (own / "commondir").is_file():
            common = (own / read_text(own / "commondir").strip()).resolve()
    return Folders(root, own, common)


def worktrees(found: Folders) -> list[Path]:
    """The roots of a repository's linked worktrees that are still there. Git is not run."""
    roots = []
    for note in sorted(found.common_dir.glob("worktrees/*/gitdir")):
        with suppress(OSError, CamayocError):
            root = (note.parent / read_text(note).strip()).parent.resolve()
            if (there := folders(root)) and (there.root, there.common_dir) == (root, found.common_dir):
                roots.append(root)
    return roots


def exclude(folder: Path, patterns: Sequence[str]) -> None:
    """Have git ignore these patterns in a folder, on every branch and in every worktree, if possible."""
    with suppress(OSError, CamayocError):
        folder = folder.resolve()
        if (found := folders(folder)) is None or not (found.common_dir / "HEAD").exists():
            return
        place = "".join(f"/{_literal(name)}" for name in folder.relative_to(found.root).parts)
        file = found.common_dir / "info" / "exclude"
        text = file.read_bytes() if file.is_file() else b""
        wanted = (os.fsencode(f"{place}/{pattern}") for pattern in patterns)
        if missing := [line + b"\n" for line in wanted if line not in text.splitlines()]:
            file.parent.mkdir(exist_ok=True)
            with file.open("ab") as stream:
                stream.write(b"".join([b"\n" if text and not text.endswith(b"\n") else b"", *missing]))


def _literal(name: str) -> str:
    """A pattern cannot hold a line break, so there it matches any one character."""
    return re.sub(r"[\r\n]", "?", re.sub(r"[\\*?\[]", r"\\\g<0>", name))


def head_mark(within: Path) -> list[object]:
    """What changes whenever the checkout moves to another commit. Git is not run."""
    if (found := folders(within)) is None:
        return []
    mark: list[object] = []
    with suppress(OSError, ValueError):
        mark.append(head := os.fsdecode((found.git_dir / "HEAD").read_bytes()).strip())
        branch = head.removeprefix("ref: ") if head.startswith("ref: refs/") else "HEAD"
        for file in (branch, "packed-refs", "reftable/tables.list"):
            for folder in {found.git_dir: None, found.common_dir: None}:
                with suppress(OSError):
                    mark.append([(stat := (folder / file).stat()).st_ctime_ns, stat.st_ino])
    return mark


def index_mark(within: Path) -> tuple[int, int] | None:
    """What changes whenever git tracks other files. Git is not run."""
    with suppress(OSError, CamayocError):
        if found := folders(within):
            return (stat := (found.git_dir / "index").stat()).st_ctime_ns, stat.st_ino
    return None


def head_commit(within: Path) -> str:
    """Its hash, or "" before the first commit and outside a repository."""
    if folders(within) is None:
        return ""
    asked = run(within, "rev-parse", "--verify", "--quiet", "HEAD^{commit}", seconds=limits.GIT_SECONDS)
    return asked.out.decode().strip()


def cut_at(within: Path) -> list[str]:
    """The commits at which a shallow clone ends. Git is not run."""
    with suppress(OSError):
        if found := folders(within):
            return (found.common_dir / "shallow").read_text("latin-1").split()
    return []


def blobs_in(batch: bytes) -> Iterator[tuple[str, bytes]]:
    """Each hash and its bytes, from what `cat-file --batch` printed. One that git lacks is left out."""
    at = 0
    while at < len(batch):
        end = batch.index(b"\n", at) + 1
        blob, *_, size = batch[at:end].decode().split()
        at = end
        if size.isdigit():
            yield blob, batch[at : at + int(size)]
            at += int(size) + 1


def index_in_use(within: Path) -> Path | None:
    """The index that git names to a hook of this checkout. `git commit -a` makes a temporary one."""
    named, here, there = os.environ.get("GIT_INDEX_FILE"), folders(Path.cwd()), folders(within)
    return here.root / named if named and here and here == there else None


def user_name() -> str | None:
    """The name that git would commit under here, if it is installed and has one."""
    try:
        asked = run(Path(), "config", "user.name", seconds=limits.GIT_USER_SECONDS)
    except CamayocError:
        return None
    return asked.out.decode(errors="replace").strip() or None


def run(
    folder: Path,
    command: str,
    *arguments: str,
    seconds: float,
    limit: int = limits.FILE_BYTES,
    feed: bytes = b"",
    index: Path | None = None,
) -> "Finished":
    """Run git in a repository that may be hostile. It starts no program that the repository names.

    The arguments are trusted: pass no user's text where it could be an option, and do not ask for
    `--textconv`, `--filters` or `--ext-diff`. `index` stands in for the repository's own. It returns and
    raises as `processes.run` does.
    """
    from camayoc._base import processes

    deadline = time.monotonic() + seconds
    own = (command, *_COMMANDS[command], *arguments)
    overrides = (*_NO_PROGRAMS, *(_no_filters(folder, seconds) if command in _READ_WORKING_FILES else ()))
    argv = ["git", *_OPTIONS, *(word for each in overrides for word in ("-c", each)), *own]
    env = environment() | ({"GIT_INDEX_FILE": str(index)} if index else {})
    return processes.run(
        argv, seconds=deadline - time.monotonic(), limit=limit, cwd=folder, env=env, feed=feed
    )


def environment() -> dict[str, str]:
    """For git, or a program that is built on it."""
    return {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES} | _OFFLINE


def _no_filters(folder: Path, seconds: float) -> list[str]:
    """Git passes a working file through its filter, and has no switch to turn them all off."""
    listed = run(folder, "config", "--null", "--name-only", "--get-regexp", r"^filter\.", seconds=seconds)
    names = {key.rpartition(".")[0] for key in os.fsdecode(listed.out).split("\0") if key}
    # Status 1 means that there are none. `-c` would end a name at its `=`, and leave that filter on.
    if listed.status not in (0, 1) or any("=" in name for name in names):
        raise UnreadableError(
            f"The git filters of {folder} cannot be turned off. Check its git configuration."
        )
    return [f"{name}.{key}=" for name in sorted(names) for key in ("clean", "smudge", "process", "required")]
