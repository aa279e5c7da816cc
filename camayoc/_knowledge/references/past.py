"""What a repository had, from one pass over the main line of its history."""

import json
import os
import posixpath
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from camayoc._base import git, limits
from camayoc._base.errors import UnreadableError
from camayoc._store.checkout.overlay import Cache

# A commit's place in the history, and the blob that it gave a path. That is empty if it deleted the path.
Edit = tuple[int, str]


class Trail(NamedTuple):
    """A path that defined a name after the commit at this place."""

    path: str
    place: int


class Past:
    """`commits` are oldest first. Without a `head` there are none. `cut` is where a shallow clone ends."""

    def __init__(self, root: Path, head: str | None, cache: Cache) -> None:
        self.root, self.commits, self.edits = root, list[str](), dict[str, list[Edit]]()
        folders, self.cut = git.folders(root), git.cut_at(root)
        self.is_partial = bool(folders and any((folders.common_dir / "objects/pack").glob("*.promisor")))
        if head is None:
            return
        name = cache.name(["past", str(root), self.cut])
        if kept := cache.read(name):
            self.commits, self.edits = json.loads(kept)
        if self.commits[-1:] != [head]:
            if not self.commits or not self._extend(head):
                self.commits, self.edits = [], {}
                self._extend(head)
            cache.write(name, json.dumps([self.commits, self.edits]))

    def _extend(self, head: str) -> bool:
        """False if the commits that are known do not lead to this one."""
        span = [head, *(f"^{known}" for known in self.commits[-1:])]
        rows = self._log("--reverse", "--root", "--raw", "--no-abbrev", "--no-renames", *span)
        if self.commits and (not rows or rows[0].split()[1:2] != self.commits[-1:]):
            return False
        if rows is None:
            raise UnreadableError(f"The history of {self.root} cannot be read. Run `git fsck` there.")
        for row in (rest := iter(rows)):
            if (row := row.lstrip("\n")).startswith(":"):
                blob = "" if row.endswith("D") else row.split()[3]
                self.edits.setdefault(next(rest), []).append((len(self.commits) - 1, blob))
            elif row:
                self.commits.append(row.split()[0])
        return True

    def _log(self, *options: str) -> list[str] | None:
        shape = ("-z", "--first-parent", "--diff-merges=first-parent", "--relative", "--format=%H %P")
        done = self._git("log", *shape, "--no-color", *options, "--")
        return None if done is None else os.fsdecode(done).split("\0")[:-1]

    def _git(self, command: str, *options: str, feed: bytes = b"") -> bytes | None:
        seconds, limit = limits.REFERENCE_HISTORY_SECONDS, limits.CHECKED_CHANGE_BYTES
        done = git.run(self.root, command, *options, seconds=seconds, limit=limit, feed=feed)
        return None if done.status else done.out

    @cached_property
    def _changed(self) -> dict[int, list[str]]:
        changed = defaultdict(list)
        for path, edits in self.edits.items():
            for place, _ in edits:
                changed[place].append(path)
        return changed

    def blob_at(self, path: str, place: int) -> str:
        edits = self.edits.get(path, [])
        index = bisect_right(edits, place, key=lambda edit: edit[0])
        return edits[index - 1][1] if index else ""

    def removal(self, paths: Iterable[str]) -> int | None:
        """The place at which the last of these went. None if the last commit still has one."""
        last = [self.edits[path][-1] for path in paths]
        return None if any(blob for _, blob in last) else max(place for place, _ in last)

    def written(self, path: str) -> list[int]:
        """The places of a document's edits, under its earlier names too. An uncommitted one has none."""
        places = [place for place, _ in self.edits.get(path, ())]
        while places:
            first = places[0]
            gone = (old for old in self._changed[first] if not self.blob_at(old, first))
            if not (path := next((old for old in gone if self._is_move(old, path, first)), "")):
                break
            places = [place for place, _ in self.edits[path] if place < first] + places
        return places

    def _is_move(self, old: str, new: str, place: int) -> bool:
        is_equal = self.blob_at(old, place - 1) == self.blob_at(new, place)
        return is_equal or posixpath.basename(old) == posixpath.basename(new)

    def moves(self, place: int) -> dict[str, str]:
        """Git compares contents to tell. Where the clone lacks them, only an unchanged file is followed."""
        for likeness in ("-M", "-M100%"):
            rows = self._log(
                "-1", likeness, "--diff-filter=R", "--name-status", "--no-walk", self.commits[place]
            )
            if rows is not None:
                return dict(zip(rows[2::3], rows[3::3], strict=True))
        return {}

    def texts(self, blobs: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """A blob that this clone lacks is left out."""
        wanted = [blob for blob in dict.fromkeys(blobs) if blob]
        for start in range(0, len(wanted), limits.REFERENCE_BATCH_FILES):
            feed = "".join(f"{blob}\n" for blob in wanted[start : start + limits.REFERENCE_BATCH_FILES])
            batch = self._git("cat-file", "--batch", "--buffer", feed=feed.encode()) or b""
            for blob, data in git.blobs_in(batch):
                if len(data) <= limits.REFERENCE_SOURCE_BYTES:
                    yield blob, data

    def last_defined(
        self,
        places: Mapping[str, Sequence[int]],
        is_source: Callable[[str], bool],
        defined: Callable[[bytes, set[str]], set[str]],
        progress: Callable[[int, int], None] | None = None,
    ) -> dict[str, int | None]:
        """For each name that was defined at one of its `places`: where it went, or None if not in a commit.

        `defined` says which of some names a file defines.
        """
        names, known = {*places}, dict[str, set[str]]()

        def learn(blobs: Iterable[str], report: Callable[[int, int], None] | None = None) -> None:
            new = [blob for blob in dict.fromkeys(blobs) if blob not in known]
            known.update((blob, set()) for blob in new)
            for done, (blob, data) in enumerate(self.texts(new), 1):
                known[blob] = defined(data, names)
                if report and done % limits.REFERENCE_BATCH_FILES == 0:
                    report(done, len(new))

        sampled = sorted({place for each in places.values() for place in each})
        versions = dict[Trail, str]()
        for path in filter(is_source, self.edits if sampled else ()):
            for (start, blob), (end, _) in zip(
                edits := self.edits[path], [*edits[1:], (len(self.commits), "")], strict=True
            ):
                index = bisect_right(sampled, end - 1)
                if blob and index and sampled[index - 1] >= start:
                    versions[Trail(path, sampled[index - 1])] = blob
        learn(versions.values(), progress)
        trails = dict[str, Trail]()
        for trail in sorted(versions, key=lambda each: each.place):
            trails |= {name: trail for name in known[versions[trail]] if trail.place >= min(places[name])}
        ends = dict[str, int | None]()
        while trails:
            ends |= (lost := self._ends(trails, learn, known))
            # The commit that took a name out of one file may have put it in another.
            others = {
                name: [Trail(path, place) for path in self._changed[place] if is_source(path)]
                for name, place in lost.items()
                if place is not None
            }
            learn(self.blob_at(*trail) for each in others.values() for trail in each)
            trails = {n: t for n, each in others.items() for t in each if n in known[self.blob_at(*t)]}
        return ends

    def _ends(
        self,
        trails: Mapping[str, Trail],
        learn: Callable[[Iterable[str]], None],
        known: Mapping[str, set[str]],
    ) -> dict[str, int | None]:
        """Bisects each file's later versions for one without the name, all in step to spare processes."""
        later = {name: [e for e in self.edits[t.path] if e[0] > t.place] for name, t in trails.items()}
        ends = dict[str, int | None].fromkeys(trails)
        while later := {name: edits for name, edits in later.items() if edits}:
            learn(edits[len(edits) // 2][1] for edits in later.values())
            for name, edits in later.items():
                place, blob = edits[middle := len(edits) // 2]
                if name in known[blob]:
                    later[name] = edits[middle + 1 :]
                else:
                    later[name], ends[name] = edits[:middle], place
        return ends
