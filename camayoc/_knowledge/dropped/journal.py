"""Reading the first-parent line. What each commit did is kept by its hash, so no commit is read twice."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache as remembered
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from camayoc._base import git, limits
from camayoc._base.errors import UnreadableError
from camayoc._knowledge.dropped import EDITION, Dropped, ecosystem_of, is_followed, reverts
from camayoc._knowledge.dropped.declared import Declared, Edit, Package, Removal
from camayoc._knowledge.dropped.parsing import Parser, is_compiled
from camayoc._knowledge.dropped.replacements import replacement
from camayoc._knowledge.dropped.reverts import Commit

if TYPE_CHECKING:
    from camayoc._store.checkout.overlay import Cache

_RAW = re.compile(rb"\n?:\d+ (\d+) \w+ (\w+) \w")
_TASK_ENDINGS = (
    "makefile",
    ".mk",
    "justfile",
    "taskfile.yml",
    ".pre-commit-config.yaml",
    ".gradle",
    ".gradle.kts",
)
_WORKFLOWS = ".github/workflows/"
_COORDINATES = re.compile(r"""["']([\w.-]++:[\w.-]+?)(?:_2\.\d\d|_3)?[:"']""")
_RUN = re.compile(
    r"(?:\b(?:uvx|tool run|pipx run|npx|bunx|dlx|go run|go install)|_BIN\) run|- id:)"
    r"(?: +-[\w-]+)* +[\"']?(@?\w[\w./-]*)"
)
_LOG = ("--no-color", "--no-notes", "--encoding=UTF-8", "--no-follow", "--no-renames")


class Step(TypedDict, total=False):
    """What a commit did. `said` has a checksum of each subject that it brought in.

    `unseen` has, for each manifest that did not parse, the removals that its text suggests.
    """

    edits: dict[str, Edit | None]
    removed: dict[str, Dropped]
    unseen: dict[str, dict[str, Dropped]]
    reverted: list[Dropped]
    said: list[int]


def read(root: Path, at: str, cache: "Cache", progress: Callable[[int, int], None] | None) -> list[Dropped]:
    head = _git(root, "rev-parse", "--verify", "--quiet", f"{at}^{{commit}}", fine=(0, 1)).decode().strip()
    if not head:
        return []
    line = _git(root, "log", *_LOG, "--first-parent", "--format=%H", head, "--").decode().split()[::-1]
    name = cache.name(["dropped steps", EDITION, str(root), git.cut_at(root)])
    steps: dict[str, Step] = json.loads(cache.read(name) or "{}")
    known = next((index for index, commit in enumerate(line) if commit not in steps), len(line))
    walk = _Walk(root, line)
    for commit in line[:known]:
        walk.replay(steps[commit])
    if known < len(line):
        try:
            for done, (commit, step) in enumerate(walk.read(known), 1):
                steps[commit] = step
                if progress:
                    progress(done, len(line) - known)
        finally:  # A run that is interrupted has not worked for nothing.
            cache.write(name, json.dumps(steps, separators=(",", ":")))
    place = {commit: index for index, commit in enumerate(line)}
    still_used = _still_used(root, head) if walk.removed else set()
    upgraded = {*_upgraded(root, head, walk.removed)}
    found = [
        each
        for package, each in walk.removed.items()
        if package[1] not in still_used and package not in upgraded
    ]
    return sorted([*found, *walk.reverted.values()], key=lambda each: (-place[each["commit"]], each["name"]))


class _Walk:
    """What is declared, and what is dropped, after each commit in turn."""

    def __init__(self, root: Path, line: Sequence[str]) -> None:
        self._root, self._line, self._on_line = root, line, set(line)
        self._declared, self._parser = Declared(), Parser()
        self._said: set[int] = set()
        self._unseen: dict[str, dict[str, Dropped]] = {}
        self._is_followed = remembered(lambda path: is_followed(os.fsdecode(path)))
        self.removed: dict[Package, Dropped] = {}
        self.reverted: dict[int, Dropped] = {}

    def replay(self, step: Step) -> None:
        self._note(step, self._declared.apply(step["edits"])[1] if "edits" in step else [])

    def read(self, start: int) -> Iterator[tuple[str, Step]]:
        size = limits.DROPPED_BATCH_COMMITS
        batches = [self._line[at : at + size] for at in range(start, len(self._line), size)]
        # Git reads the next batch while this one is parsed.
        with ThreadPoolExecutor(1) as pool:
            coming = pool.submit(self._manifests, batches[0])
            commits = _commits(self._root, self._line[-1], *(f"^{each}" for each in self._line[:start][-1:]))
            for index, batch in enumerate(batches, 1):
                files = coming.result()
                if index < len(batches):
                    coming = pool.submit(self._manifests, batches[index])
                self._parser.forget()
                for each in batch:
                    commit = commits.pop(each)
                    yield each, self._step(commit, _branch(commit, commits), files.get(each, {}))

    def _manifests(self, batch: Sequence[str]) -> dict[str, dict[str, bytes | None]]:
        """Each commit's changed manifests. A deleted one has no bytes, and one that git lacks is left out."""
        options = ("--no-walk=unsorted", "--stdin", "--first-parent", "-m", "--root", "--relative")
        raw = _git(
            self._root, "log", *_LOG, *options, "--raw", "--no-abbrev", "-z", "--format=%H", feed=batch
        )
        rows, changed, commit = iter(raw.split(b"\0")), list[tuple[str, str, str | None]](), ""
        for row in rows:
            if not (about := _RAW.match(row)):
                commit = row.decode().strip()
            elif self._is_followed(path := next(rows)):
                changed.append(
                    (commit, os.fsdecode(path), about[2].decode() if about[1][:2] == b"10" else None)
                )
        blobs, files = (
            _blobs(self._root, {blob for _, _, blob in changed if blob}),
            dict[str, dict[str, bytes | None]](),
        )
        for commit, name, blob in changed:
            if blob is None or blob in blobs:
                files.setdefault(commit, {})[name] = blobs.get(blob or "")
        return files

    def _step(self, commit: Commit, branch: Sequence[Commit], files: Mapping[str, bytes | None]) -> Step:
        step, edits, gained = Step(), dict[str, Edit | None](), list[Package]()
        for path, data in files.items():
            try:
                if data is None or is_compiled(path, data):
                    edits[path] = None
                elif edit := self._declared.edit(path, *self._parser.parse(path, data)):
                    edits[path] = edit
                if path in self._unseen:
                    step.setdefault("unseen", {})[path] = {}
            except UnreadableError:
                text = (data or b"").decode("latin-1").lower().replace("_", "-")
                step.setdefault("unseen", {})[path] = {
                    name: self._unseen.get(path, {}).get(name) or _row(commit, spelt, path, commit.title)
                    for name, spelt in self._declared.manifests.get(path, {}).items()
                    if name.rpartition(":")[2].lower() not in text
                }
        if edits:
            step["edits"] = edits
            lost, gained = self._declared.apply(edits)
            if lost:
                step["removed"] = dict(self._removals(commit, lost, gained, edits))
        if reverted := [*self._reverts(commit, branch)]:
            step["reverted"] = reverted
        subjects = map(reverts.undone, {commit.title, *(each.subject for each in branch)})
        step["said"] = [reverts.checksum(name) for name, is_undone in subjects if not is_undone]
        self._note(step, gained)
        return step

    def _note(self, step: Step, gained: Iterable[Package]) -> None:
        for package in gained:
            self.removed.pop(package, None)
        for key, each in step.get("removed", {}).items():
            ecosystem, _, name = key.partition(" ")
            self.removed[ecosystem, name] = each
        self._unseen = {path: rows for path, rows in (self._unseen | step.get("unseen", {})).items() if rows}
        for said in step.get("said", ()):
            self._said.add(said)
            self.reverted.pop(said, None)
        self.reverted |= {reverts.checksum(each["name"]): each for each in step.get("reverted", ())}

    def _removals(
        self,
        commit: Commit,
        lost: Sequence[Removal],
        gained: Sequence[Package],
        edits: Mapping[str, Edit | None],
    ) -> Iterator[tuple[str, Dropped]]:
        authors = _removers(self._root, commit, lost) if len(commit.parents) > 1 else {}
        for removal in lost:
            ecosystem, name = removal.package
            spelt = {
                each: spelling
                for path, declared in self._declared.manifests.items()
                if ecosystem_of(path) == ecosystem
                for each, spelling in declared.items()
                if (ecosystem, each) not in self._declared.own
            }
            author = authors.get(removal.name, commit)
            row = _row(commit, removal.name, removal.manifest, author.title)
            row = {**self._unseen.get(removal.manifest, {}).get(name, row)}
            words = "\n".join(dict.fromkeys([author.title, commit.title, author.body, commit.body]))
            row["replaced_by"] = replacement(
                removal.name,
                [each.name for each in lost if each.package[0] == ecosystem],
                [spelt[each] for kind, each in gained if kind == ecosystem],
                [*spelt.values()],
                words[: limits.COMMIT_MESSAGE_CHARACTERS],
            )
            yield f"{ecosystem} {name}", row

    def _reverts(self, commit: Commit, branch: Sequence[Commit]) -> Iterator[Dropped]:
        for subject, target in reverts.reverted(commit, branch, self._on_line, self._said):
            about = _commits(self._root, "--no-walk", target)[target].title if target else subject
            name, is_undone = reverts.undone(about)
            if name and not (target and is_undone) and self._touches_project(commit):
                yield _row(commit, name, None, subject)

    def _touches_project(self, commit: Commit) -> bool:
        """The project may be one folder of the repository."""
        if (self._root / ".git").exists():
            return True
        options = ("--no-walk", "--first-parent", "-m", "--relative", "--name-only", "--format=")
        return bool(_git(self._root, "log", *_LOG, *options, commit.id, "--").strip())


def _row(commit: Commit, name: str, manifest: str | None, subject: str) -> Dropped:
    return {
        "kind": "dependency" if manifest else "revert",
        "name": name,
        "manifest": manifest,
        "commit": commit.id,
        "date": commit.date,
        "subject": subject,
        "replaced_by": None,
    }


def _commits(root: Path, *revisions: str) -> dict[str, Commit]:
    raw = _git(root, "log", *_LOG, "-z", "--format=%H %P%n%cs%n%s%n%b", *revisions, "--")
    return {each.id: each for each in map(_commit, raw.decode(errors="replace").split("\0")[:-1])}


def _commit(text: str) -> Commit:
    hashes, date, subject, body = text.split("\n", 3)
    own, *parents = hashes.split()
    return Commit(own, parents, date, subject[: limits.COMMIT_SUBJECT_CHARACTERS], body)


def _branch(merge: Commit, unmerged: dict[str, Commit]) -> list[Commit]:
    """The commits that a merge brings in, which are taken out of `unmerged`."""
    waiting, found = merge.parents[1:], []
    while waiting:
        if commit := unmerged.pop(waiting.pop(), None):
            found.append(commit)
            waiting += commit.parents
    return found


def _removers(root: Path, merge: Commit, lost: Sequence[Removal]) -> dict[str, Commit]:
    """The commit of a merge's branch that last took each name out. A clone may lack what would tell."""
    paths = sorted({each.manifest for each in lost})[: limits.GIT_PATHS]
    options = ("--no-merges", "-p", "-U0", "--format=%x00%H %P%n%cs%n%s%n%b%x00")
    raw = _git(root, "log", *_LOG, *options, f"{merge.parents[0]}..{merge.id}", "--", *paths, fine=(0, 128))
    parts, found = raw.decode(errors="replace").split("\0")[1:], dict[str, Commit]()
    for about, patch in zip(parts[::2], parts[1::2], strict=False):
        lines = patch.lower().replace("_", "-").split("\n")
        taken, given = (
            {*re.findall(r"[\w@][\w./-]*", " ".join(line[1:] for line in lines if line[:1] == sign))}
            for sign in "-+"
        )
        for each in lost:
            if (
                word := each.name.rpartition(":")[2].lower().replace("_", "-")
            ) in taken and word not in given:
                found.setdefault(each.name, _commit(about))
    return found


def _still_used(root: Path, head: str) -> set[str]:
    """Tools that a task or a hook fetches and runs, and what Gradle names outside a list of dependencies."""
    rows = (row.partition("\t") for row in os.fsdecode(_git(root, "ls-tree", "-r", "-z", head)).split("\0"))
    blobs = _blobs(
        root,
        {
            about.split()[2]
            for about, _, path in rows
            if path.lower().endswith(_TASK_ENDINGS) or path.startswith(_WORKFLOWS)
        },
    )
    lines = (line.strip() for data in blobs.values() for line in data.decode("latin-1").split("\n"))
    text = "\n".join(line for line in lines if not line.startswith(("#", "//", "exclude")))
    names = {*_RUN.findall(text), *map(str.lower, _COORDINATES.findall(text))}
    return names | {re.sub(r"(?:/v\d+)?(?:/cmd/.*)?$", "", name) for name in names}


def _upgraded(root: Path, head: str, removed: Mapping[Package, Dropped]) -> Iterator[Package]:
    """Go modules that their manifest still requires in another major version, by way of some other module."""

    @remembered
    def words(manifest: str) -> list[str]:
        return b"".join(_blobs(root, {f"{head}:./{manifest}"}).values()).decode("latin-1").split()

    for (ecosystem, name), each in removed.items():
        if ecosystem == "go":
            major = re.compile(rf"{re.escape(name)}/v\d+")
            if {*filter(major.fullmatch, words(each["manifest"] or ""))} - {each["name"]}:
                yield ecosystem, name


def _blobs(root: Path, wanted: set[str]) -> dict[str, bytes]:
    """Without those that a partial clone lacks."""
    batch = _git(root, "cat-file", "--batch", "--buffer", feed=sorted(wanted)) if wanted else b""
    return dict(git.blobs_in(batch))


def _git(
    root: Path, command: str, *arguments: str, feed: Iterable[str] = (), fine: tuple[int, ...] = (0,)
) -> bytes:
    lines = "".join(f"{line}\n" for line in feed).encode()
    done = git.run(
        root,
        command,
        *arguments,
        seconds=limits.DROPPED_GIT_SECONDS,
        limit=limits.DROPPED_GIT_BYTES,
        feed=lines,
    )
    if done.status not in fine:
        raise UnreadableError(f"The history of {root} cannot be read: {done.err.strip()}")
    return done.out
