"""Holding an agent to the committed checks: before each edit, and when it means to stop.

Nothing that the agent has written itself, be it a waiver, a check or a decision, lifts a check here.
"""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from camayoc._agents.edits import Edit
from camayoc._agents.hosts.host import Answer, Event, Host
from camayoc._agents.listener import Item, Listener, Notice
from camayoc._agents.quoting import DATA, TRIED, fitted, given_up, quoted
from camayoc._agents.sessions import Session, Turn, mark
from camayoc._agents.workplace import Workplace
from camayoc._base import limits
from camayoc._base.errors import CamayocError
from camayoc._base.files import read_bytes
from camayoc._formats import diffs
from camayoc._formats.checks import Check
from camayoc._formats.diffs import FileChange
from camayoc._knowledge.checks.committed import committed_checks
from camayoc._knowledge.checks.judging import judge, reads
from camayoc._knowledge.checks.results import CheckViolation

if TYPE_CHECKING:
    from camayoc._agents.context import Context

Offer = Callable[[Answer], bool]

_SHOWN = 5
_WAIVER = r"camayoc:\s*allow\s"
_NEW_WAIVER = "This adds a waiver, which only a person may do."
# A violation's message ends with what a person could do, which is not all open to an agent.
_OWNERS_ADVICE = r"\s*Mend the code, or [^.]*\.\Z"
_DENIED = "camayoc: this edit was not made, since it departs from a decision of this project."
_BLOCKED = "camayoc: the changed code departs from a decision of this project."
_ADVICE = (
    "The decision stands. Mend the code, or ask a person: only they may waive a check or supersede its "
    "decision, and that counts once they have committed it. Do not work around the check."
)
_UNSURE = "It is not known who made these uncommitted changes. Leave any that you did not make, and say so."


def at_edit(host: Host, event: Event, store: str | None, agent: str, offer: Offer) -> "Context | None":
    """Returns the context that it read, if any, which may have some catching up to do."""
    folder = host.folder(event)
    here = Path(folder if isinstance(folder, str) else "").absolute()
    if not (edits := host.edits(event)):
        return None
    # The file may be in another worktree than the agent's shell is.
    nearest = next(filter(Path.is_dir, (here / edits[0].path).resolve().parents))
    place = Workplace(store, str(here), str(nearest))
    if not place.has_store():
        return None
    changes = _changes(edits, here, place.root)
    if host.may_deny(event) and (found := _brought(changes, place)):
        offer(_refusal(_DENIED, found))
    elif host.may_inform(event) and offer(Answer("")):
        paths = [change.path for change in changes if change.kind != "deleted"]
        returning = _returning(changes, place, is_made=not host.may_deny(event))
        return _tell(paths, returning, place, Listener(place, host, event), agent, offer)
    return None


def begin_turn(place: Workplace, session: Session) -> None:
    """Note what is not the agent's doing. This also readies the checks for the first edit."""
    began = int(time.time())
    if not (checks := committed_checks(place.root, place.store)):
        session.save(Turn(began, None, False, []))
        return
    from camayoc._knowledge.checks import changes, versions

    commit = versions.head(place.root)
    found = _violations(checks, changes.since(place.root, commit).files)
    session.save(Turn(began, commit, True, [*map(_mark, found)]))


def at_stop(host: Host, event: Event, store: str | None, offer: Offer) -> None:
    place = Workplace(store, host.folder(event))
    if not place.has_store():
        return
    session = Session(place, host.session(event))
    begun = session.turn()
    if not (begun.has_checks if begun else committed_checks(place.root, place.store)):
        return
    from camayoc._knowledge.checks import binding, changes, versions

    root, head = place.root, versions.head(place.root)
    turn = begun or Turn(int(time.time()), head, True, [])
    change = changes.since(root, turn.commit)
    if turn.commit == head:
        found = _violations(committed_checks(root, place.store), change.files)
    else:
        checks = binding.bind(change.before, place.store.name, binding.LocalCache(root, place.store)).checks
        found = _violations(checks, change.files)
        # A merge, or a switch of branch, brings in what others committed earlier.
        for theirs in versions.built_on(root, turn.commit, turn.began) if found else ():
            new = Counter(map(_mark, _violations(checks, changes.since(root, theirs).files)))
            found = [each for each in found if _take(new, each)]
    known = Counter(turn.known)
    if news := [each for each in found if not _take(known, each)]:
        session.save(turn._replace(known=[*turn.known, *map(_mark, news)]))
        offer(_refusal(_BLOCKED if begun else f"{_BLOCKED} {_UNSURE}", news))


def _changes(edits: Iterable[Edit], here: Path, root: Path) -> list[FileChange]:
    """What the edits together would do to the project's files."""

    def named(file: Path) -> str | None:
        return file.relative_to(root).as_posix() if file.is_relative_to(root) else None

    before, after, sources = dict[Path, str | None](), dict[Path, str | None](), dict[Path, Path]()
    for edit in edits:
        # One file that cannot be read does not excuse the others.
        with suppress(CamayocError, OSError):
            file, target = ((here / path).resolve() for path in (edit.path, edit.moved_to or edit.path))
            before |= {each: _text(each) if named(each) else None for each in {file, target} - before.keys()}
            after[file], after[target] = None, edit.apply(after.get(file, before[file]))
            if target != file and before[target] is None and named(file) and named(target):
                sources[target] = sources.pop(file, file)
    moved = {source for source in sources.values() if after[source] is None}
    changes = []
    for file, text in after.items():
        source = sources[file] if sources.get(file) in moved else file
        if (path := named(file)) and file not in moved and (text, before[source]) != (None, None):
            changes.append(diffs.between(path, before[source], text, named(source)))
    return changes


def _text(file: Path) -> str | None:
    if not file.exists():
        return None
    return diffs.plain(diffs.text_of(read_bytes(file, limits.HOOK_FILE_BYTES, regular=True)) or "")


def _brought(changes: Sequence[FileChange], place: Workplace) -> list[CheckViolation]:
    """What an edit violates, both against the files as they are and against the last commit.

    Only the commit can say whether a waiver counts, or a file is frozen yet. Most edits need not ask git.
    """
    if not changes or not (checks := committed_checks(place.root, place.store)):
        return []
    if not (suspected := _violations(checks, [*map(_without_waivers, changes)], partial=True)):
        return []
    from camayoc._knowledge.checks import versions

    version, whole = versions.of_commit(place.root, versions.head(place.root)), []
    for change in changes:
        source = change.old_path or change.path
        data = version.read([source])[source] if source in version.files else None
        before = None if data is None else (isinstance(data, bytes) and diffs.text_of(data)) or ""
        if (before, change.after()) != (None, None):
            changed = diffs.between(change.path, before, change.after(), None if data is None else source)
            whole += [changed] * (changed.kind != "changed" or changed.before() != changed.after())
    confirmed = Counter(map(_mark, _violations(checks, whole, partial=True)))
    return [each for each in suspected if _take(confirmed, each)]


def _without_waivers(change: FileChange) -> FileChange:
    return change._replace(before=lambda: (text := change.before()) and re.sub(_WAIVER, "", text))


def _violations(
    checks: Sequence[Check], changes: Sequence[FileChange], *, partial: bool = False
) -> list[CheckViolation]:
    """A new waiver is one too, even before it has a line to waive."""
    found = judge(checks, changes, new_waivers=False, partial=partial).violations
    for change in changes:
        if not any(re.search(_WAIVER, text) for _, text in change.added):
            continue
        for check in {check.decision: check for check in checks if reads(check, change.path)}.values():
            # Under a check that forbids waivers, those that name its decision waive themselves.
            probe = [check._replace(kind="forbid", terms=(_WAIVER,), message=_NEW_WAIVER)]
            named = {warning["line"] for warning in judge(probe, [change]).warnings}
            new = judge(probe, [change], new_waivers=False).violations
            found += [each for each in new if each["line"] in named]
    return found


def _mark(violation: CheckViolation) -> str:
    """Without the line's number, which an edit above it changes."""
    return mark(violation["decision"], violation["file"], violation["text"], violation["message"])


def _take(marks: Counter[str], violation: CheckViolation) -> bool:
    marks[key := _mark(violation)] -= 1
    return marks[key] >= 0


def _refusal(opening: str, violations: Sequence[CheckViolation]) -> Answer:
    lines = []
    for each in violations[:_SHOWN]:
        parts = {
            "line": each["text"],
            "decision": each["title"],
            "source": each["source"],
            "message": re.sub(_OWNERS_ADVICE, "", each["message"]),
        }
        where = f"{each['file']}:{each['line']}" if each["line"] else each["file"]
        lines.append(f"- {quoted(where)}" + "".join(f"; {k} {quoted(v)}" for k, v in parts.items() if v))
    if (more := len(violations) - _SHOWN) > 0:
        lines.append(f"- And {more:,} more.")
    return Answer(fitted([f"{opening} {_ADVICE} {DATA}", *lines]), refuses=True)


def _returning(changes: Sequence[FileChange], place: Workplace, is_made: bool) -> list[Item]:
    """A line for each dropped dependency that the edit brings back, as far as the history is read."""
    from camayoc._knowledge import dropped

    if not (manifests := [change for change in changes if dropped.is_followed(change.path)]):
        return []
    from camayoc._knowledge.checks.binding import LocalCache

    if is_made:
        # What the file held is lost, but the last commit declares nothing that is dropped.
        manifests = [
            diffs.between(each.path, None, _text(place.root / each.path) or "") for each in manifests
        ]
    earlier = dropped.cached(place.root, LocalCache(place.root, place.store)) or []
    back = dropped.brought_back(manifests, earlier)
    return [*{Item(f"dropped {each['name']}", given_up(each)): None for *_, each in back}]


def _tell(
    paths: Sequence[str], returning: Sequence[Item], place: Workplace, to: Listener, agent: str, offer: Offer
) -> "Context | None":
    """A file is looked up once for each listener."""
    notice, context = Notice(to), None
    notice.add(TRIED, ([item] for item in returning), _SHOWN)
    if paths := [path for path in paths if not to.was_told(path)]:
        from camayoc._agents.context import Context

        with suppress(CamayocError):
            (context := Context(place, agent)).add_for_files(notice, paths, to)
    if not notice.text or offer(Answer(notice.text)):
        notice.delivered()
        to.tell(paths)
    return context
