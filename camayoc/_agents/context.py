"""What the hooks tell an agent. Stored text appears only as a JSON string on one line, beside its tag."""

import fcntl
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from camayoc._agents.quoting import DATA, QUOTED_CHARACTERS, TRIED, fitted, given_up, one_line, quoted
from camayoc._agents.workplace import Workplace
from camayoc._base import limits
from camayoc._base.errors import BusyError, CamayocError
from camayoc._memory import Memory
from camayoc._model.record import SHORT_ID
from camayoc._store.checkout.overlay import Summary
from camayoc._store.location import INDEXES
from camayoc._store.status import Status

if TYPE_CHECKING:
    from camayoc._knowledge.decisions.applying import Rule
    from camayoc._knowledge.decisions.candidates import Match
    from camayoc._knowledge.facts.recall import Recalled

_SHOWN = 3
_REFUTED_SHOWN = 5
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
        self._may_be_behind = False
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

    def for_prompt(self, prompt: str) -> Iterator[str]:
        from camayoc._agents.prompts import decisions_on, sentences
        from camayoc._knowledge.references.serving import dropped_in

        if not (said := sentences(prompt)):
            return
        memory, lines = self._open(), [f"camayoc: this prompt may touch what is below. {DATA}"]
        if dropped := dropped_in(memory._store, "\n".join(said), wait=False):
            lines += _listed(TRIED, [*map(given_up, dropped)], "`settled`")
            yield fitted(lines)
        try:
            if decisions := decisions_on(memory, said):
                heading = "Decided earlier. Follow it, or tell the user that the request departs from it:"
                lines += _listed(heading, [*map(_decision, decisions)], "`settled`")
                yield fitted(lines)
            if facts := [f for f in memory.facts._mentioned(said, nonblocking=True) if not f["usable"]]:
                facts.sort(key=lambda fact: fact["groundedness"]["state"] == "ungrounded")
                lines += _listed("Not usable. Check before relying on it:", [*map(_claim, facts)], "`search`")
                yield fitted(lines)
        except BusyError:
            self._may_be_behind = True

    def for_subagent(self) -> Iterator[str]:
        """A subagent sees nothing of what the session was told. What awaits review is not its business."""
        memory = self._open()
        opening = [f"camayoc: this project keeps its decisions in Camayoc. {_SUBAGENT_HABIT}"]
        opening += _followed(memory._store.view.overlay.summary)
        yield fitted(opening)
        if refuted := _refuted(memory):
            yield fitted([*opening, DATA, *refuted])

    def rules(self, paths: Sequence[Path]) -> dict[str, str]:
        """A line for each decision that is particular to these files, by IRI, the closest first."""
        return {rule["iri"]: _rule(rule) for rule in self._open().decisions._particular(paths)}

    def catch_up(self) -> None:
        """Bring the search index and the history up to date, for next time. Call it once nobody waits."""
        if (memory := self._memory) is None:
            return
        os.nice(10)
        if self._may_be_behind:
            with suppress(CamayocError):
                memory.search(limit=1)
        # One process reads the history, however many hooks find that it is unread.
        with suppress(OSError), open(memory.path / INDEXES / "history.lock", "rb", opener=_making) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            memory._warm()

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


def _state(status: Status) -> str:
    return (
        f"camayoc: {status['state'].upper()}. {status['message']} Store: {one_line(status['store'])}; "
        f"records: {status['records']:,}; to review: {status['to_review']:,}."
    )


def _refuted(memory: Memory) -> list[str]:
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


def _listed(heading: str, lines: Sequence[str], tool: str) -> list[str]:
    return [heading, *lines[:_SHOWN], *[f"- There are more: see {tool}."] * (len(lines) > _SHOWN)]


def _decision(match: "Match") -> str:
    status = {"rejected": ", REJECTED", "proposed": ", only proposed"}.get(match["status"] or "", "")
    status += ", uncommitted" * match["uncommitted"]
    by = f" by {quoted(match['by'], 60)}" if match["by"] else ""
    parts = {
        "chose": None if match["chose"] == match["title"] else match["chose"],
        "passage": None if match["passage"] in match["chose"][:QUOTED_CHARACTERS] else match["passage"],
        "under": match["section"],
        "only for": ", ".join(match["paths"]),
        "source": f"{match['source']}:{match['line']}" if match["line"] else match["source"],
        "DRIFTED": match["drift"],
    }
    details = "".join(f"; {name} {quoted(text)}" for name, text in parts.items() if text)
    details += _attributed(match) + _broken(match)
    ref = (match["id"] or "")[:SHORT_ID]
    return f"- [{match['provenance']}{by}{status}] {quoted(match['title'])}{details} (ref {ref})"


def _rule(rule: "Rule") -> str:
    said = rule["title"] if rule["origin"] == "adr" else rule["chose"]
    chose = f"; chose {quoted(rule['chose'])}" if rule["chose"] not in ("", said) else ""
    source = f"; source {quoted(rule['source'])}" if rule["source"] and rule["origin"] != "rule" else ""
    tag = f"{rule['provenance']}{', uncommitted' * rule['uncommitted']}"
    return f"- [{tag}] {quoted(said)}{chose}{source}{_broken(rule)} (ref {quoted(rule['ref'])})"


def _broken(row: "Match | Rule") -> str:
    named = [
        quoted(each["reference"], 80) + (f" (now {quoted(each['now'], 80)})" if each["now"] else "")
        for each in row["broken"][:_SHOWN]
    ]
    more = f" and {len(row['broken']) - _SHOWN:,} more" * (len(row["broken"]) > _SHOWN)
    return f"; WARNING: it stands, but the repository lacks {', '.join(named)}{more}" if named else ""


def _attributed(row: Mapping[str, Any]) -> str:
    writer, evidence = row.get("writer"), row.get("evidence")
    said = f"; written by {quoted(writer['name'], 60)} ({one_line(writer['role'])})" if writer else ""
    if evidence and evidence not in (row.get("source"), f"{row.get('source')}:{row.get('line')}"):
        said += f"; evidence {quoted(evidence, 120)}" + ", which DOES NOT EXIST" * row["evidence_absent"]
    elif row.get("evidence_absent"):
        said += "; that source DOES NOT EXIST"
    return said


def _claim(claim: "Recalled") -> str:
    value = (
        claim["value"] if isinstance(claim["value"], str) else json.dumps(claim["value"], ensure_ascii=False)
    )
    named = f"{quoted(claim['key'])} =" if claim["key"] else "the decision"
    state = claim["groundedness"]["state"] if claim["key"] else "drifted"
    advice = quoted(claim["advice"] or "")
    return f"- [{claim['provenance']}, {state}] {named} {quoted(value)}; advice {advice}{_attributed(claim)}"
