"""Broken references and what was dropped, for the answers about decisions.

A scan is kept until the checkout's state changes. A caller that may not `wait` gets only what is kept,
and none of whose files has changed. Both are warnings, so a failure to find them fails no answer.
"""

import json
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import camayoc
from camayoc._base import git, limits, links
from camayoc._base.errors import CamayocError
from camayoc._base.files import read_bytes
from camayoc._base.head import Head
from camayoc._formats.adr_files import file_of
from camayoc._knowledge.checks.results import BrokenReference
from camayoc._knowledge.decisions.rows import Decision, standing_of
from camayoc._model.vocabulary import ADR, CAM
from camayoc._store.checkout.overlay import Overlay, Row, is_filed
from camayoc._store.standing import Succession
from camayoc._store.store import Store

if TYPE_CHECKING:
    from camayoc._knowledge.decisions.candidates import Match
    from camayoc._knowledge.dropped import Dropped

Progress = Callable[[int, int], None] | None


class _Kept(NamedTuple):
    """`of` has the places in `broken` of each decision's own. The rest is what the scan depends on.

    `stamps` are of the files whose text counts, and `present` says which of the named paths were there.
    `texts` is a digest of the former, for when a switch of branch has written them again.
    """

    state: str
    broken: list[BrokenReference]
    of: dict[str, list[int]]
    stamps: dict[str, object]
    present: dict[str, bool]
    texts: str


def mark_broken(store: Store, rows: "Sequence[Decision | Match]", *, wait: bool = True) -> None:
    """Fill in `broken`. A retired decision has none, since it is expected to name what is gone."""
    followed = [row for row in rows if row["line"] and is_filed(row["iri"])]
    if followed and (kept := _scan(store, wait)):
        for row in followed:
            if row["iri"] in kept.of and standing_of(row["status"], row["provenance"]).in_force:
                row["broken"] = [kept.broken[place] for place in kept.of[row["iri"]]]


def all_broken(store: Store) -> list[BrokenReference]:
    """Those of the ADRs in force and of the instruction files."""
    if not (kept := _scan(store, wait=True)):
        return []
    view, retired = store.view, set[int]()
    with view.reading():
        succession = Succession(view)
        for iri, places in kept.of.items():
            if iri.startswith(ADR) and not ((adr := view.live(iri)) and succession.standing(adr).in_force):
                retired.update(places)
    return [each for place, each in enumerate(kept.broken) if place not in retired]


def is_scanned(store: Store) -> bool:
    """Whether finding none means that there are none."""
    return _scan(store, wait=True) is not None


def dropped_in(store: Store, text: str, *, wait: bool = True) -> "list[Dropped]":
    """What was dropped, and this text names."""
    if not git.folders(store.project):
        return []
    from camayoc._knowledge import dropped
    from camayoc._knowledge.checks.binding import LocalCache

    with suppress(CamayocError):
        read = dropped.history if wait else dropped.cached
        return dropped.named_in(text, read(store.project, LocalCache(store.project, store.directory)) or [])
    return []


def warm(store: Store, progress: Progress = None, *, dropped: bool = True) -> None:
    """Do now what the next answer would wait for, or go without."""
    if dropped and git.folders(store.project):
        from camayoc._knowledge.checks.binding import LocalCache
        from camayoc._knowledge.dropped import history

        with suppress(CamayocError):
            history(store.project, LocalCache(store.project, store.directory), progress=progress)
    _scan(store, True, progress)


def _scan(store: Store, wait: bool, progress: Progress = None) -> _Kept | None:
    if not (overlay := store.view.overlay).summary.files:
        return None
    root, cache = store.project, store.checkout.cache
    shallow = git.cut_at(root)
    state = cache.name([camayoc.__version__, overlay.name, git.head_mark(root), shallow])
    name = cache.name(["broken", _Kept._fields, str(root)])
    if text := cache.read(name):
        kept = _Kept(*json.loads(text))
        # Agents commit often, and a commit alone mends no reference.
        if _is_valid(kept, state if wait else kept.state, root):
            return kept
    if wait:
        with suppress(CamayocError):
            commit = cache.name([name, camayoc.__version__, overlay.name, Head(root).commit(), shallow])
            if not (found := _seen_before(cache.read(commit), state, root)):
                cache.write(commit, json.dumps(found := _scanned(store, overlay, state, progress)))
            cache.write(name, json.dumps(found))
            return found
    return None


def _seen_before(text: bytes, state: str, root: Path) -> _Kept | None:
    if not text:
        return None
    kept = _Kept(*json.loads(text))
    kept = kept._replace(state=state, stamps={path: _stamp(root / path) for path in kept.stamps})
    return kept if kept.texts == _digest(root, kept.stamps) and _is_valid(kept, state, root) else None


def _digest(root: Path, paths: Iterable[str]) -> str:
    return sha256(b"".join(sha256(_content(root, path)).digest() for path in paths)).hexdigest()


def _is_valid(kept: _Kept, state: str, root: Path) -> bool:
    return (
        kept.state == state
        and all(_stamp(f"{root}/{path}") == stamp for path, stamp in kept.stamps.items())
        and all(os.path.lexists(f"{root}/{path}") == was for path, was in kept.present.items())
    )


def _stamp(file: Path | str) -> object:
    with suppress(OSError, ValueError):
        return [(about := os.stat(file)).st_ctime_ns, about.st_size]  # noqa: PTH116 (quicker)
    return None


def _scanned(store: Store, overlay: Overlay, state: str, progress: Progress) -> _Kept:
    """Retired ADRs are read too, since a ruling in the ledger can bring one back with no file changed."""
    from camayoc._formats.checks import FILE, read_dismissals
    from camayoc._formats.manifests import is_manifest
    from camayoc._formats.references.definitions import runner_of
    from camayoc._knowledge.checks import versions
    from camayoc._knowledge.checks.binding import LocalCache
    from camayoc._knowledge.references.dismissing import undismissed
    from camayoc._knowledge.references.finding import Document, find_broken

    root, rows, checks = store.project, [*overlay.followed()], f"{store.directory.name}/{FILE}"
    documents = {source: row.iri.startswith(ADR) for row in rows for source, _ in row.places}
    files = {*versions.of_working_tree(root).files}
    if git.folders(root):
        files.update(versions.of_commit(root, versions.head(root)).files)
    builds = sorted((p for p in files if is_manifest(p) or runner_of(p)), key=lambda p: (p.count("/"), p))
    # Taken before the scan, so that an edit made meanwhile is not thought to be read.
    stamps = {p: _stamp(root / p) for p in (checks, *documents, *builds[: limits.WATCHED_BUILD_FILES])}
    texts = _digest(root, stamps)
    present = {path: os.path.lexists(root / path) for path in _named(root, documents, files)}
    listed = [Document(*each) for each in sorted(documents.items())]
    found = find_broken(root, listed, LocalCache(root, store.directory), progress=progress).broken
    broken = undismissed(found, read_dismissals(_content(root, checks)))
    for each in (each for each in broken if each["kind"] == "path"):
        for folder in ("", posixpath.dirname(each["source"])):
            path = posixpath.normpath(posixpath.join(folder, each["reference"].lstrip("/")))
            present.setdefault(path, os.path.lexists(f"{root}/{path}"))
    return _Kept(state, broken, _shared_out(broken, overlay, rows), stamps, present, texts)


def _content(root: Path, path: str) -> bytes:
    with suppress(CamayocError, OSError):
        if links.inside(root, path):
            return read_bytes(root / path, limits.CHECKED_FILE_BYTES, regular=True)
    return b""


def _named(root: Path, documents: Iterable[str], files: set[str]) -> Iterator[str]:
    """The files and folders whose paths end as a word of a document does."""
    words = set[str]()
    for source in documents:
        for word in re.findall(r"[\w@./-]+", _content(root, source).decode(errors="replace")):
            if "/" in word or "." in word.rstrip("."):
                words.add(re.sub(r"^(?:\.{0,2}/)+", "", word.rstrip("./")))
    paths = {path[:end] for path in files for end, mark in enumerate(f"{path}/") if mark == "/"}
    holders = defaultdict[str, list[str]](list)
    for path in sorted(paths, key=len):
        parts = path.split("/")
        for ending in words.intersection("/".join(parts[start:]) for start in range(len(parts))):
            holders[ending].append(path)
    return (path for found in holders.values() for path in found[: limits.WATCHED_NAMESAKES])


def _shared_out(
    broken: Sequence[BrokenReference], overlay: Overlay, rows: Sequence[Row]
) -> dict[str, list[int]]:
    """An ADR has all those of its file, and a rule those in its own text."""
    from bisect import bisect_left, bisect_right

    passages, of = defaultdict[str, list[tuple[int, Row]]](list), defaultdict[str, list[int]](list)
    for row in rows:
        for source, line in row.places:
            passages[source].append((line, row))
    for listed in passages.values():
        listed.sort(key=lambda passage: passage[0])
    for place, each in enumerate(broken):
        listed, owners = passages[each["source"]], dict[str, Row]()
        for line in each["lines"]:
            start, end = (find(listed, line, key=lambda p: p[0]) for find in (bisect_left, bisect_right))
            # A passage that starts on an earlier line may run on to this one.
            near = [row for _, row in listed[max(start - 1, 0) : max(end, 1)]]
            holding = [row for row in near if _holds(overlay, row, each["reference"])]
            # The target of a link is not in a passage's text.
            owners |= {row.iri: row for row in holding or (near[-1:] if end - start == 1 else ())}
        for row in (row for row in owners.values() if file_of(row.source or "") == each["source"]):
            of[row.iri].append(place)
    return of


def _holds(overlay: Overlay, row: Row, reference: str) -> bool:
    if row.iri.startswith(ADR):
        return True
    text = overlay.record(row).text(CAM + "chose") or overlay.record(row).text(CAM + "text") or ""
    return bool(re.search(rf"(?<![\w/-]){re.escape(reference)}(?![\w-]|[./]\w)", text))
