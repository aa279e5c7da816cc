"""What `check` warns of without any check: broken references, and dropped dependencies that come back."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from camayoc._base import git
from camayoc._base.errors import CamayocError
from camayoc._knowledge import dropped
from camayoc._knowledge.checks import versions
from camayoc._knowledge.checks.binding import Bound
from camayoc._knowledge.checks.changes import Change
from camayoc._knowledge.checks.judging import warning
from camayoc._knowledge.checks.results import BrokenReference, CheckWarning
from camayoc._knowledge.references.dismissing import is_dismissed, undismissed
from camayoc._knowledge.references.finding import Document, broken_by, find_broken
from camayoc._store.checkout.overlay import Cache

Progress = Callable[[int, int], None] | None


class Doubts(NamedTuple):
    broken: list[BrokenReference]
    suspected: list[BrokenReference]
    warnings: list[CheckWarning]


def of_tree(root: Path, bound: Bound, cache: Cache, progress: Progress) -> Doubts:
    if not (bound.documents or any(bound.follow.values())):
        why = "No file is followed, so no reference was judged. Run `camayoc bootstrap`."
        return Doubts([], [], [_unjudged(why)])
    try:
        scan = find_broken(root, [Document.of(*each) for each in bound.documents], cache, progress=progress)
    except CamayocError as error:
        return Doubts([], [], [_unjudged(f"References could not be judged. {error.message}")])
    broken, suspected = (undismissed(each, bound.dismissed) for each in (scan.broken, scan.suspected))
    return Doubts(broken, suspected, [*map(_unjudged, scan.unjudged)])


def of_change(change: Change, after: Bound, cache: Cache, progress: Progress) -> Doubts:
    found, documents = Doubts([], [], []), [Document.of(*each) for each in after.documents]
    try:
        broken = broken_by(change.after.root, documents, change, cache)
        found.broken.extend(undismissed(broken, after.dismissed))
    except CamayocError as error:
        found.warnings.append(_unjudged(f"References could not be judged. {error.message}"))
    try:
        found.warnings.extend(_brought_back(change, after, cache, progress))
    except CamayocError as error:
        found.warnings.append(_unjudged(f"What was dropped could not be read. {error.message}"))
    return found


def _brought_back(change: Change, after: Bound, cache: Cache, progress: Progress) -> Iterator[CheckWarning]:
    if not dropped.may_bring_back(change.files):
        return
    root = change.after.root
    if (base := change.before.key) and base != versions.head(root):
        # At HEAD, what the branch brought back is dropped no longer.
        earlier = dropped.history(root, cache, at=base, progress=progress)
    else:
        earlier = dropped.history(root, cache, progress=progress)
    for file, line, each in dropped.brought_back(change.files, earlier):
        if not is_dismissed(file.path, each["name"], after.dismissed):
            instead = f", for {each['replaced_by']}" if each["replaced_by"] else ""
            when = f"on {each['date'][:10]}{instead}, in {each['commit'][:12]}"
            message = f"This brings back {each['name']}, which was removed {when}: {each['subject']}"
            yield warning("dropped", file.path, line, message)
    if git.cut_at(root) and (why := dropped.unjudged(root)):
        yield _unjudged(why)


def _unjudged(message: str) -> CheckWarning:
    return warning("unjudged", None, None, message)
