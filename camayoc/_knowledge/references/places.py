"""Where a path in a document may point, and whether anything is there."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from camayoc._base.globs import Globs
from camayoc._formats.references.definitions import decoded, is_code
from camayoc._formats.references.mentions import Mention, is_file_name
from camayoc._knowledge.checks.versions import LINK, SUBMODULE, Version

_MADE = frozenset(
    (".git", ".venv", "build", "coverage", "dist", "node_modules", "out", "target", "tmp", "venv")
)


def above(path: str) -> Iterator[str]:
    """The folders that hold a path, nearest first. The last is the root, which is empty."""
    while path:
        yield (path := path.rpartition("/")[0])


def joined(folder: str, path: str) -> str | None:
    """None if it leaves the project."""
    whole = posixpath.normpath(posixpath.join(folder, path.lstrip("/")))
    return None if whole.split("/")[0] in ("..", "") else "" if whole == "." else whole


class Places:
    """Some files, and the folders that hold them."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files, self.all = {*files}, {""}
        self._named = defaultdict[str, list[str]](list)
        for file in sorted(self.files):
            for path in (file, *above(file)):
                if path in self.all:
                    break
                self.all.add(path)
                self._named[name := path.rpartition("/")[2]].append(path)
                if path == file and (stem := name.rpartition(".")[0]):
                    self._named[stem].append(path)

    def named(self, path: str) -> list[str]:
        return self._named.get(path.rpartition("/")[2], [])

    def ending_in(self, path: str) -> list[str]:
        """An import leaves out the file's ending, so that is allowed too."""
        tail = f"/{path}"
        return [
            each
            for each in self.named(path)
            if f"/{each}".endswith(tail) or ("/" in path and f"/{each}".rpartition(".")[0].endswith(tail))
        ]

    def under(self, path: str) -> list[str]:
        return [path] if path in self.files else [f for f in self.files if f.startswith(f"{path}/")]

    def meant(self, mention: Mention, exact: Sequence[str]) -> list[str]:
        """What is here of the `exact` paths, or else what the mention may be short for."""
        if found := [path for path in exact if path in self.all]:
            return found
        if mention.form == "link":
            # A site's generator serves a page without its ending, and from a root of its own.
            is_page = mention.name.startswith("/") or not is_file_name(mention.name)
            return self.ending_in(tail(mention)) or self.named(tail(mention)) if is_page else []
        found = [] if mention.form == "tree" else self.ending_in(tail(mention))
        return [path for path in found if path not in self.files or not mention.name.endswith("/")]


def tail(mention: Mention) -> str:
    return "/".join(part for part in mention.name.split("/") if part not in ("", ".", ".."))


class Layout(Places):
    """One version of a project, which also knows what it would not hold."""

    def __init__(self, tree: Version) -> None:
        super().__init__(tree.files)
        self._tree, self._ignores = tree, dict[str, Globs]()

    @cached_property
    def _opaque(self) -> set[str]:
        return {path for path, entry in self._tree.files.items() if entry.mode in (LINK, SUBMODULE)}

    def is_untracked(self, path: str) -> bool:
        """Whether git would not list it: it is ignored, built, or behind a link or a submodule."""
        if (_MADE - self.all) & {*path.split("/")} or self._opaque.intersection(above(path)):
            return True
        for folder in above(path):
            if (file := posixpath.join(folder, ".gitignore")) in self.files:
                if file not in self._ignores:
                    lines = (line.strip() for line in text_of(self._tree, file).split("\n"))
                    self._ignores[file] = Globs([line for line in lines if line and line[0] != "#"])
                inner = path[len(folder) :].lstrip("/")
                if self._ignores[file].matches(inner if is_file_name(inner) else f"{inner}/_"):
                    return True
        return False


def text_of(tree: Version, path: str) -> str:
    return decoded(tree.read([path])[path])


def located(source: str, mentions: Sequence[Mention], known: Places) -> Iterator[tuple[Mention, list[str]]]:
    """Each path that is mentioned, with the paths from the root that it may stand for, likeliest first."""
    homes, diagrams = [*above(source)], defaultdict[int, list[Mention]](list)
    for mention in mentions:
        if mention.form == "tree":
            diagrams[mention.diagram].append(mention)
        elif mention.form in ("span", "link", "argument"):
            inner = [joined(home, mention.within) for home in homes if mention.within]
            folders = [*(each for each in inner if each in known.all), *homes]
            if mention.form == "link" and joined(homes[0], mention.name) is None:
                continue
            paths = (joined(folder or "", mention.name) for folder in folders)
            if exact := [path for path in dict.fromkeys(paths) if path is not None]:
                yield mention, exact
    for entries in diagrams.values():
        yield from _rooted(entries, homes, known)


def _rooted(entries: list[Mention], homes: list[str], known: Places) -> Iterator[tuple[Mention, list[str]]]:
    """A diagram is of the folder that has most of its entries. Its top line may be the project's name."""
    votes = Counter[tuple[str, int]]()
    for entry in entries:
        for skip in (0, 1):
            if path := "/".join(tail(entry).split("/")[skip:]):
                for whole in known.ending_in(path):
                    folder = whole[: -len(path)].rstrip("/")
                    if whole.endswith(path) and (not skip or folder in homes):
                        votes[folder, skip] += 1
    if not votes:
        return
    folder, skip = max(votes, key=lambda way: (votes[way], way[0] in homes, -way[1]))
    if votes[folder, skip] >= max(2, len(entries) / 2):
        for entry in entries:
            if path := "/".join(tail(entry).split("/")[skip:]):
                whole = posixpath.join(folder, path)
                yield entry._replace(written=whole + "/" * entry.name.endswith("/")), [whole]


def is_meant(mention: Mention, is_exact: bool) -> bool:
    """Whether a mention is of the path that it matches. A route or a common name may match by chance."""
    name = tail(mention)
    if mention.name.startswith("/"):
        return is_exact and is_file_name(name)
    if is_exact or is_code(name):
        return True
    return "/" in name and (is_file_name(name) or mention.name.endswith("/"))
