"""The report that ends `bootstrap` in a repository: what is broken, what was dropped, and what to do next."""

import signal
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypedDict, TypeVar

from camayoc._agents.hosts import NAMES, signs
from camayoc._app.cli import history, output
from camayoc._base import git, limits
from camayoc._base.errors import CamayocError
from camayoc._knowledge.checks.results import BrokenReference
from camayoc._knowledge.dropped import Dropped, unjudged
from camayoc._knowledge.references import serving
from camayoc._memory import Memory

T = TypeVar("T")

_SHOWN = 3
_SUBJECT_CHARACTERS = 60


class Overview(TypedDict):
    """A list is `None` if it could not be had in time. `connect` is a command, unless an agent is set up."""

    broken: list[BrokenReference] | None
    dropped: list[Dropped] | None
    connect: str | None


class _OutOfTime(BaseException):
    """Like Ctrl-C, it passes every handler of errors, so no unfinished answer is kept as a whole one."""


def has_history(project: Path) -> bool:
    """An empty folder has none, even inside a repository."""
    with suppress(CamayocError):
        if git.folders(project):
            seconds, limit = limits.BOOTSTRAP_HISTORY_SECONDS, limits.DROPPED_GIT_BYTES
            return bool(git.run(project, "ls-tree", "HEAD", seconds=seconds, limit=limit).out)
    return False


def gather(memory: Memory) -> Overview:
    """What is read here is kept, so the first question and the hooks need not wait for it."""
    store, end = memory._store, time.monotonic() + limits.BOOTSTRAP_HISTORY_SECONDS
    with history.reading() as progress:

        def scan() -> list[BrokenReference] | None:
            if not store.view.overlay.summary.files:
                return []
            memory._warm(progress, dropped=False)
            return serving.all_broken(store) if serving.is_scanned(store) else None

        dropped = _before(end, lambda: memory.dropped(progress=progress))
        broken = _before(end, scan)
    command = f"camayoc bootstrap --agent {signs.likeliest(store.project)[0]} --with-hooks"
    return Overview(
        broken=broken, dropped=dropped, connect=None if signs.is_connected(store.project) else command
    )


def show(found: Overview, project: Path, *, follows: bool) -> None:
    if follows:
        _broken(found["broken"])
    elif (checkout := git.folders(project)) and checkout.root != project:
        output.say(
            f"  Only this folder was searched. For the whole repository, bootstrap in {checkout.root}."
        )
    _dropped(found["dropped"], unjudged(project))
    if found["connect"]:
        host, sign = signs.likeliest(project)
        others = [name for name in NAMES if name != host]
        seen = f"{sign} suggests {host}; " if sign else ""
        output.say(f"\nConnect an agent ({seen}the other hosts are {', '.join(others)}):")
        output.say(f"  {found['connect']}")
    else:
        output.say('\nAn agent is connected. Ask as it does:\n  camayoc settled "what you are about to do"')


def best_broken(broken: Sequence[BrokenReference]) -> list[BrokenReference]:
    """The surest first: git saw it move, or saw it go. Each is another reference, in another file if any."""
    proved = [each for each in broken if each["commit"]] or broken
    ranked = sorted(proved, key=lambda b: (not b["now"], b["kind"] == "symbol", b["source"].count("/")))
    distinct = _first_of_each(ranked, lambda each: each["reference"])
    spread = _first_of_each(distinct, lambda each: each["source"])[:_SHOWN]
    return [*spread, *(each for each in distinct[: 2 * _SHOWN] if each not in spread)][:_SHOWN]


def best_dropped(dropped: Sequence[Dropped]) -> list[Dropped]:
    """Replacements say the most, and reverts the least. Each is of another commit, the newest first."""
    ranked = sorted(dropped, key=lambda each: (not each["replaced_by"], each["kind"] == "revert"))
    return _first_of_each(ranked, lambda each: each["commit"])[:_SHOWN]


def _broken(broken: list[BrokenReference] | None) -> None:
    if broken is None:
        output.say("broken: not known yet. `camayoc check --all` reads on, with no time limit.")
    elif not broken:
        output.say("broken: no broken reference was found.")
    else:
        shown = best_broken(broken)
        rest = " (`camayoc check --all` lists them all)" * (len(shown) < len(broken))
        output.say(f"broken: {output.count(len(broken), 'reference')} to what is not there{rest}")
        for each in shown:
            output.say(f"  {output.one_line(history.placed(each))}")


def _dropped(dropped: list[Dropped] | None, unseen: str | None) -> None:
    if dropped is None:
        output.say("dropped: not known yet. `camayoc dropped` reads on, with no time limit.")
    elif not dropped:
        output.say(f"dropped: {unseen or 'no dependency was removed, and no change reverted.'}")
    else:
        shown, reverts = best_dropped(dropped), sum(each["kind"] == "revert" for each in dropped)
        removed = len(dropped) - reverts
        counts = [f"{removed:,} dependenc{'y' if removed == 1 else 'ies'}"] * bool(removed)
        counts += [output.count(reverts, "reverted change")] * bool(reverts)
        rest = " (`camayoc dropped` lists them all)" * (len(shown) < len(dropped))
        output.say(f"dropped: {' and '.join(counts)}{rest}")
        for line in filter(None, (*map(_gone, shown), unseen)):
            output.say(f"  {line}")


def _gone(found: Dropped) -> str:
    subject = output.one_line(found["subject"], _SUBJECT_CHARACTERS)
    if found["kind"] == "revert":
        what = f"reverted: {output.one_line(found['name'], _SUBJECT_CHARACTERS)}"
    elif found["replaced_by"]:
        what = f"{found['name']}, replaced by {found['replaced_by']}"
    else:
        what = f"{found['name']}: {subject}"
    return f"{found['date']}  {found['commit'][:7]}  {output.one_line(what)}"


def _first_of_each(rows: Iterable[T], key: Callable[[T], str]) -> list[T]:
    firsts = dict[str, T]()
    for row in rows:
        firsts.setdefault(key(row), row)
    return [*firsts.values()]


def _before(end: float, work: Callable[[], T]) -> T | None:
    """`None` if the work fails or is too late. An alarm stops it even in the middle of a wait for git."""

    def stop(*_: object) -> None:
        raise _OutOfTime

    with suppress(CamayocError, _OutOfTime):
        if threading.current_thread() is not threading.main_thread():  # Only that one gets signals.
            return work()
        if (seconds := end - time.monotonic()) > 0:
            handler = signal.signal(signal.SIGALRM, stop)
            timer = signal.setitimer(signal.ITIMER_REAL, seconds)
            try:
                return work()
            finally:
                signal.setitimer(signal.ITIMER_REAL, *timer)
                signal.signal(signal.SIGALRM, handler)
    return None
