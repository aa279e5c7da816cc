"""What the hooks tell an agent. Stored text appears only as a JSON string on one line, beside its tag."""

import fcntl
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from camayoc._agents import hosts
from camayoc._agents.lines import attributed
from camayoc._agents.listener import Item, Listener, Notice
from camayoc._agents.quoting import DATA, TRIED, fitted, given_up, one_line, quoted
from camayoc._agents.workplace import Workplace
from camayoc._base import limits
from camayoc._base.errors import BusyError, CamayocError
from camayoc._memory import Memory
from camayoc._model.record import SHORT_ID
from camayoc._model.vocabulary import CAM, FACT, GROUND
from camayoc._store.checkout.overlay import Summary
from camayoc._store.location import INDEXES
from camayoc._store.status import Status
from camayoc._store.synced import SYNC_WAITS, sync_status

if TYPE_CHECKING:
    from camayoc._knowledge.facts.recall import Recalled

_SHOWN = 3
_SHOWN_FOR_FILES = 5
_REFUTED_SHOWN = 5
_MAY_APPLY = "Earlier decisions that may apply. If the request departs from one, tell the user:"
_UNSURE = "Facts that are wrong or unconfirmed. Check before relying on them:"
_STATES = {"refuted": "refuted", "conflicted": "its sources disagree"}
_HABIT = (
    "Before you choose a library, design or convention, ask Camayoc's `settled`. Record decisions as they "
    "are made with `decide`: declared if a person said it, observed if you read it, otherwise inferred."
)
_SUBAGENT_HABIT = (
    "Before you choose a library, design or convention, ask its `settled`, and follow what was decided. If "
    "a check denies an edit, mend the code or say so in your report: only a person may waive a check."
)


class Context:
    """One hook's texts. Each that a method yields replaces the one before."""

    def __init__(self, place: Workplace, agent: str) -> None:
        self._place, self._agent = place, agent
        self._may_be_behind = self._may_lack_vectors = False
        self._memory: Memory | None = None

    def at_session_start(self) -> Iterator[str | None]:
        """`None` takes back what was offered."""
        try:
            memory = self._open()
            # Files that are slow to read are no fault, so the hook is silent if its time ends here.
            yield ""
            try:
                followed = memory._store.view.overlay.summary
            finally:
                yield None
            status = memory.status()
        except CamayocError as error:
            yield f"camayoc: UNREACHABLE. Memory could not be read. {one_line(error.message)}"
            return
        self._may_be_behind = (status["records"] or 0) > limits.NONBLOCKING_RECORDS
        opening = [_state(status), *_followed(followed), _HABIT]
        yield fitted([*opening, "Refuted facts could not be listed. `camayoc conflicts` lists them."])
        listed = [*_refuted(memory), *_awaiting(memory, status["to_review"] or 0)]
        yield fitted([*opening, *([DATA, *listed] if listed else [])])
        if unenforced := _unenforced(self._place):
            yield fitted([*opening, DATA, *unenforced, *listed])

    def for_prompt(self, prompt: str, listener: Listener | None = None) -> Iterator[str]:
        """The last text counts as told if the caller asks for another. With no `listener`, all is news."""
        listener = listener or Listener(self._place, hosts.named("claude"), {})
        from camayoc._agents import news, prompts
        from camayoc._knowledge.references.serving import dropped_in

        if not (said := prompts.sentences(prompt)):
            return
        memory, notice = self._open(), Notice(listener)
        team = sync_status(memory._store)
        if team["waiting"] and notice.add("Sharing:", [[Item(f"sync {team['state']}", SYNC_WAITS)]], 1):
            yield notice.text
        dropped = dropped_in(memory._store, "\n".join(said), wait=False)
        if notice.add(TRIED, ([Item(f"dropped {each['name']}", given_up(each))] for each in dropped), _SHOWN):
            yield notice.text
        try:
            fresh = news.News(memory._store, listener)
            with memory._store.checkout.one_look():
                found = prompts.bearing_on(memory, said, fresh.is_known)
                self._may_lack_vectors = found.by_words
                notice.add(_MAY_APPLY, fresh.decisions(found.decisions), _SHOWN)
            notice.add("Notes and facts that may apply:", news.lessons(found.lessons), _SHOWN)
            yield notice.text
            named = memory.facts._mentioned(said, nonblocking=True) if _holds(memory, FACT) else []
            facts = [fact for fact in named if not fact["usable"]]
            facts.sort(key=lambda fact: fact["groundedness"]["state"] == "ungrounded")
            if notice.add(_UNSURE, ([Item(line, line)] for line in map(_claim, facts)), _SHOWN):
                yield notice.text
        except BusyError:
            self._may_be_behind = True
        notice.delivered()

    def for_subagent(self) -> Iterator[str]:
        """A subagent sees nothing of what the session was told. What awaits review is not its business."""
        memory = self._open()
        opening = [f"camayoc: this project keeps its decisions in Camayoc. {_SUBAGENT_HABIT}"]
        opening += _followed(memory._store.view.overlay.summary)
        yield fitted(opening)
        if refuted := _refuted(memory):
            yield fitted([*opening, DATA, *refuted])

    def add_for_files(self, notice: Notice, paths: Sequence[str], listener: Listener) -> None:
        """The decisions and lessons that are particular to these files, the closest first."""
        from camayoc._agents import news
        from camayoc._knowledge.lessons import lessons_for
        from camayoc._knowledge.paths import Asked

        memory, files = self._open(), [self._place.root / path for path in paths]
        fresh, named = news.News(memory._store, listener), quoted(", ".join(paths))
        rules = [rule for rule in memory.decisions._particular(files) if not fresh.is_known(rule)]
        # One that only mentions a file need not be about it.
        sure = [rule for rule in rules if rule["applies"] != "names"]
        unsure = [rule for rule in rules if rule["applies"] == "names"]
        room = _SHOWN_FOR_FILES
        room -= notice.add(f"Decisions that apply to {named}:", fresh.decisions(sure), room)
        notice.add(f"Decisions that name {named}, and may apply:", fresh.decisions(unsure), room)
        if more := sum(not notice.covers(rule["id"]) for rule in rules):
            notice.remark(f"- And {more:,} more, which `rules PATH` lists.")
        lessons = lessons_for(memory._store, Asked(memory._store.project, files))
        notice.add(f"Notes and facts for {named}:", news.lessons(lessons), _SHOWN)

    def catch_up(self) -> None:
        """Bring the search index and the history up to date, for next time. Call it once nobody waits."""
        if (memory := self._memory) is None:
            return
        os.nice(10)
        if self._may_be_behind:
            with suppress(CamayocError):
                memory.search(limit=1)
        # One process does this, however many hooks find it undone.
        with suppress(OSError), open(memory.path / INDEXES / "history.lock", "rb", opener=_making) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            memory._warm()
            if self._may_lack_vectors:
                from camayoc._store.search.embedding import load_embedder

                # Without this test, it would download the model.
                if load_embedder(download=False):
                    memory.embed()

    def _open(self) -> Memory:
        self._memory = self._memory or Memory(self._place.store, agent=self._agent, surface="hook")
        return self._memory


def _making(file: str, flags: int) -> int:
    Path(file).parent.mkdir(exist_ok=True)
    return os.open(file, flags | os.O_CREAT | os.O_NOFOLLOW, 0o666)


def _followed(summary: Summary) -> list[str]:
    troubled = len({re.sub(r":\d+$", "", file) for file, _ in summary.problems})
    if not (summary.files or troubled):
        return []
    line = (
        f"Followed in this checkout: ADRs: {summary.adrs:,}; rules: {summary.rules:,}; "
        f"files: {len(summary.files):,}; files with problems: {troubled:,}"
    )
    return [
        line + " (see `camayoc status`)" * bool(troubled) + ". `rules PATH` lists what applies to a file."
    ]


def _unenforced(place: Workplace) -> list[str]:
    """The edit hook passes over a malformed check, and an agent may never run `check`."""
    if not (place.store / "checks.toml").exists():
        return []
    from camayoc._knowledge.checks.committed import committed_problems

    if not (problems := committed_problems(place.root, place.store)):
        return []
    heading = "These faults keep checks from being enforced, and fail `camayoc check`. Tell the user:"
    return [heading, *(f"- {quoted(problem, 300)}" for problem in problems[:_SHOWN])]


def _state(status: Status) -> str:
    return (
        f"camayoc: {status['state'].upper()}. {status['message']} Store: {one_line(status['store'])}; "
        f"records: {status['records']:,}; to review: {status['to_review']:,}."
    )


def _holds(memory: Memory, *classes: str) -> bool:
    """Many stores have no facts, and the code for them is slow to import."""
    with memory._store.ledger.reading():
        return any(any(memory._store.instances(each)) for each in classes)


def _refuted(memory: Memory) -> list[str]:
    if not _holds(memory, GROUND, CAM + "Belief"):
        return []
    refuted = memory.facts._refuted(limit=_REFUTED_SHOWN)
    when = "" if refuted["current"] else " when last checked"
    lines = []
    if facts := [claim for claim in refuted["claims"] if claim["key"]]:
        lines += [f"Refuted by a source{when}. Do not rely on:", *map(_claim, facts)]
    # Otherwise breaking a rule would switch it off.
    if decisions := [claim for claim in refuted["claims"] if not claim["key"]]:
        heading = f"The code departed from these decisions{when}. That overrules none. Tell the user:"
        lines += [heading, *map(_claim, decisions)]
    return lines + ["- There are more: see `conflicts`."] * refuted["more"]


def _awaiting(memory: Memory, count: int) -> list[str]:
    if not count:
        return []
    lines = [
        f"- [inferred, {found['kind']}] {quoted(found['text'])}"
        f"; written by {quoted(found['writer'], 60)} (ref {found['id'][:SHORT_ID]})"
        for found in memory._awaiting(limit=_SHOWN)
    ]
    more = [f"- And {count - len(lines):,} more."] * (count > len(lines))
    return ["Awaiting the owner's `camayoc review`, and settling nothing until then:", *lines, *more]


def _claim(claim: "Recalled") -> str:
    value = (
        claim["value"] if isinstance(claim["value"], str) else json.dumps(claim["value"], ensure_ascii=False)
    )
    named = f"{quoted(claim['key'])} =" if claim["key"] else "the decision"
    state = _STATES.get(claim["groundedness"]["state"], "unconfirmed") if claim["key"] else "drifted"
    advice = quoted(claim["advice"] or "")
    return f"- [{claim['provenance']}, {state}] {named} {quoted(value)}; advice {advice}{attributed(claim)}"
