"""`blocked-by`: whether each open item still waits on something."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from itertools import takewhile, zip_longest
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from camayoc._base import limits, times
from camayoc._base.errors import CamayocError, UnreachableError, UnreadableError
from camayoc._base.strict_json import parse_json
from camayoc._knowledge.work.view import (
    ABOUT,
    CHILD_OF,
    OBSERVATION,
    OBSERVED_BLOCKED_ON,
    OBSERVED_CLOSED_AT,
    OBSERVED_VALUE,
    RELEASED,
    WAITS_FOR_ALL,
    WAITS_FOR_ANY,
    WORK_ITEM,
    Changed,
    Judged,
    Pending,
    Reader,
    Timeline,
    digest,
    first,
    key_of,
)
from camayoc._model.record import Record
from camayoc._model.vocabulary import CAM
from camayoc._store.store import Store

# Whether a Blocker still holds: by its date, its query, or a program that the owner has allowed.

BLOCKER = CAM + "Blocker"

# No value can start with a hyphen, so none can become an option, and no host fits before the owner.
_REPOSITORY = r"(\w[\w.-]*/[\w.-]+)"
_PULL_REQUEST = re.compile(_REPOSITORY + r"#(\d+)", re.ASCII)
_BRANCH = re.compile(_REPOSITORY + r"@([^\x00- -][^\x00- ]*)", re.ASCII)
_TOOL = re.compile(r"([^\x00]+)")
_NUMBERS = r"\d{1,18}(?:\.\d{1,18})"
_MINIMUM = re.compile(f"({_NUMBERS}*)", re.ASCII)
_DATE = re.compile(r"(\d{4}-\d\d-\d\d)(?:Z|[+-]\d\d:\d\d)?", re.ASCII)
_QUERY = re.compile(r"(.+)", re.S)
_DATASET_WORD = re.compile(r"(grap)h|(fro)m", re.I)


BlockedVerdict = Literal["BLOCKED", "UNBLOCKED", "UNKNOWN"]
BlockerState = Literal["resolved", "unresolved", "unknown"]


class Finding(NamedTuple):
    """A target's state. `fact` is what resolved it. A `polled` one can change with no change to the store."""

    state: BlockerState
    why: str
    fact: object = None
    lapses: int | None = None
    polled: bool = False


def unknown(why: str) -> Finding:
    return Finding("unknown", why)


def _known(resolved: bool, why: str, fact: object) -> Finding:
    return Finding("resolved" if resolved else "unresolved", why, fact)


class Blockers:
    """Judges for one request, in which the same command or query runs once."""

    def __init__(self, store: Store, now: int) -> None:
        self._store = store
        self._now = now
        self._probe = cache(self._attempt)

    def judge(self, blocker: Record) -> Finding:
        kind = blocker.text(CAM + "blockerKind")
        if kind == "date" or (kind is None and blocker.objects(CAM + "resolvesOn")):
            return self._by_date(blocker)
        if kind == "human-action" or (kind is None and blocker.objects(CAM + "resolutionQuery")):
            return self._poll(self._asked, blocker, resolutionQuery=_QUERY)
        if kind == "pr-merged":
            return self._poll(self._merged, blocker, prRef=_PULL_REQUEST)
        if kind == "ci-green":
            return self._poll(self._green, blocker, repoRef=_BRANCH)
        if kind == "release-installed":
            return self._poll(self._installed, blocker, tool=_TOOL, minVersion=_MINIMUM)
        return unknown(f"{kind!r} is not a blocker kind." if kind else "It has no kind, date or query.")

    def _by_date(self, blocker: Record) -> Finding:
        found = _DATE.fullmatch(blocker.text(CAM + "resolvesOn") or "")
        if not found or (at := times.nanoseconds(found[1])) is None:
            return unknown("Its resolvesOn is missing or is not a date.")
        if at <= self._now:
            return Finding("resolved", f"It lapsed on {found[1]}.", found[1])
        return Finding("unresolved", f"It lapses on {found[1]}.", lapses=at)

    def _poll(self, probe: Callable[..., Finding], blocker: Record, **forms: re.Pattern[str]) -> Finding:
        arguments: list[str] = []
        for name, form in forms.items():
            if not (found := form.fullmatch(blocker.text(CAM + name) or "")):
                return unknown(f"Its {name} is missing or malformed.")
            arguments += found.groups()
        return self._probe(probe, *arguments)

    def _attempt(self, probe: Callable[..., Finding], *arguments: str) -> Finding:
        try:
            finding = probe(*arguments)
        except CamayocError as error:
            finding = unknown(" ".join([error.message, *(v.message for v in error.violations)]))
        return finding._replace(polled=True)

    def _asked(self, query: str) -> Finding:
        results = self._store.graph.query(query)
        if results.form != "ask":
            return unknown("Its resolutionQuery is not an ASK.")
        if self._names_a_graph(query):
            return unknown("Its resolutionQuery uses GRAPH or FROM, and only trusted records may count.")
        return _known(bool(results), f"Its query is {str(bool(results)).lower()}.", query)

    def _names_a_graph(self, query: str) -> bool:
        """Misspelling the two words renames strings, IRIs and variables. Only a keyword cannot bear it."""
        renamed = _DATASET_WORD.sub(r"\1\2x", query)
        try:
            if renamed != query:
                self._store.graph.query(renamed)
        except UnreadableError:
            return True
        return False

    def _merged(self, repository: str, number: str) -> Finding:
        match self._gh("pr", "view", number, "--repo", repository, "--json", "state"):
            case {"state": "MERGED" | "OPEN" | "CLOSED" as state}:
                named = f"{repository}#{number}"
                return _known(state == "MERGED", f"{named} is {state.lower()}.", named)
        return unknown("gh did not give the pull request's state.")

    def _green(self, repository: str, branch: str) -> Finding:
        last = ("--branch", branch, "--status", "completed", "--limit", "1")
        match self._gh("run", "list", "--repo", repository, *last, "--json", "conclusion,databaseId"):
            case [{"conclusion": str(conclusion)} as run, *_] if conclusion:
                why = f"The last run on {repository}@{branch} ended in {conclusion}."
                return _known(conclusion == "success", why, [repository, str(run.get("databaseId"))])
        return unknown(f"gh gave no completed run on {repository}@{branch}.")

    def _installed(self, tool: str, minimum: str) -> Finding:
        printed = "\n".join(self._run(tool, "--version"))
        found = re.search(f"{_NUMBERS}+", printed, re.ASCII) or re.search(r"\b\d{1,18}\b", printed, re.ASCII)
        if not found:
            return unknown(f"{tool} --version printed no version.")
        pairs = zip_longest(found[0].split("."), minimum.split("."), fillvalue="0")
        enough = next((int(has) > int(needs) for has, needs in pairs if int(has) != int(needs)), True)
        return _known(enough, f"{tool} is {found[0]}, and {minimum} is needed.", [tool, found[0]])

    def _gh(self, *arguments: str) -> Any:
        return parse_json(self._run("gh", *arguments)[0], "What gh printed")

    def _run(self, *argv: str) -> tuple[str, str]:
        """The standard output and error of an allowed program that succeeded."""
        from camayoc._base import processes
        from camayoc._knowledge.facts.sources.command import command_source

        command_source(argv, self._store)  # Raises unless `[command] allow` lists it.
        done = processes.run(
            argv, seconds=limits.PROBE_SECONDS, limit=limits.SOURCE_BYTES, cwd=self._store.project
        )
        if done.status:
            said = done.err.strip().partition("\n")[0][: limits.EXCERPT_CHARACTERS]
            raise UnreachableError(f"{argv[0]} failed with status {done.status}. {said}".strip())
        return done.out.decode(errors="replace"), done.err


# `blocked-by`: whether each open item still waits on something.

_BLOCKED_ON = CAM + "blockedOn"
_GATES = (WAITS_FOR_ALL, WAITS_FOR_ANY)
_CLOSED_AT = CAM + "closedAt"
_POLL_SECONDS = 900


class Blocker(TypedDict):
    target: str
    state: BlockerState
    why: str


class Blocked(TypedDict):
    """`verdict` is BLOCKED, UNBLOCKED or UNKNOWN, and only UNBLOCKED has an `event_id`."""

    item: str
    verdict: BlockedVerdict
    event_id: NotRequired[str]
    evidence: str
    assignee: str | None
    blockers: list[Blocker]


class _Awaited(NamedTuple):
    """A target with its finding, or with the Blocker yet to be judged. `via` says why, if no link does."""

    key: str
    iri: str
    found: Finding | Record
    via: str = ""


class BlockedBy(Reader[Blocked]):
    attributes = (
        "about blockedOn observes closedAt observedAt observedStatus observedValue observedBlockedOn "
        "blockerKind prRef tool minVersion repoRef resolvesOn resolutionQuery childOf waitsForAll waitsForAny"
    )
    types = "WorkItem Blocker"

    def __init__(self, store: Store, now: float) -> None:
        super().__init__(store, now)
        self._blockers = Blockers(store, self.instant)
        self._awaited = cache(self._read_target)
        self._dependants = cache(self._read_dependants)
        self._own_targets = cache(self._read_own_targets)
        self._children = cache(partial(self._linking, predicates=[CHILD_OF]))

    def discover(self) -> Iterable[Record]:
        items, linked = self.view.of_class(WORK_ITEM), set()
        for item in items:
            dated, undated = self.view.timeline(item)
            observations = [*(observation.record for observation in dated), *undated]
            if any(map(item.links, (_BLOCKED_ON, *_GATES))) or any(
                o.links(OBSERVED_BLOCKED_ON) for o in observations
            ):
                linked.add(item.iri)
        return (item for item in items if not linked.isdisjoint(_reach([item.iri], self._parents)))

    def route(self, entity: str, changed: Changed) -> set[str]:
        classes = self.classes(entity, changed)
        observed = self.view.is_a(classes, OBSERVATION) or any(
            a.startswith(CAM + "observed") for a in changed
        )
        touched = self._items(self.view.observers(entity) | changed.get(ABOUT, set())) if observed else set()
        if not observed or self.view.is_a(classes, WORK_ITEM) or self.view.is_a(classes, BLOCKER):
            touched.add(entity)
        # Moving an item moves all below it, and whatever an item waits on, those below it do too.
        family = {*_reach(touched, self._children)}
        parents = changed.get(CHILD_OF, set()).union(*map(self._parents, touched))
        waiting = (self._linking(iri, _GATES) for iri in family | parents)
        return {*_reach(family.union(*map(self._dependants, family), *waiting), self._children)}

    def prepare(self, subject: Record) -> Pending[Blocked] | None:
        if not self.view.is_a(subject.classes, WORK_ITEM):
            return None
        targets: dict[str, _Awaited] = {}
        for waiter in _reach([subject.iri], self._open_parents):
            for target in self._own_targets(waiter):
                if waiter == subject.iri:
                    targets.setdefault(target.iri, target)
                # A parent that waits on its own children must not keep them from starting.
                elif waiter not in _reach([target.iri], self._parents):
                    via = f"This item is part of {self.view.key(waiter)}, which waits on it. {target.via}"
                    targets.setdefault(target.iri, target._replace(via=via))
        if not targets or self._is_released(subject.iri):
            return None
        awaited = sorted(targets.values(), key=lambda target: (target.key, target.iri))
        return partial(self._judge, subject, _assignee(subject, self.view.timeline(subject)), awaited)

    def _read_own_targets(self, iri: str) -> list[_Awaited]:
        item = self.view.get(iri)
        assert item
        timeline = self.view.timeline(item)
        observations = [*timeline.undated, *(latest.record for latest in timeline.dated[-1:])]
        linked = [*item.links(_BLOCKED_ON), *(t for o in observations for t in o.links(OBSERVED_BLOCKED_ON))]
        gated = (t for gate in _GATES for parent in item.links(gate) for t in self._gated(iri, gate, parent))
        return [*map(self._awaited, linked), *gated]

    def _gated(self, waiter: str, gate: str, parent: str) -> list[_Awaited]:
        """The children of `parent` that hold the waiter up, or that let it go."""
        if not self._items([parent]):
            return [_Awaited(self.view.key(parent), parent, unknown("No trusted WorkItem has this name."))]
        children = self._children(parent).difference(_reach([waiter], self._parents))
        via = f"It is a child of {self.view.key(parent)}"
        if gate == WAITS_FOR_ANY:
            via += ", of which one must end"
            released = {*filter(self._is_released, children)}
            # Pinning a child takes it out of the wait, but is not the ending that is waited for.
            if any(not self._is_pinned(child) for child in released):
                children = released
        return [self._awaited(child)._replace(via=via + ". ") for child in children]

    def _is_released(self, iri: str) -> bool:
        found = self._awaited(iri).found
        return isinstance(found, Finding) and found.state == "resolved"

    def _is_pinned(self, iri: str) -> bool:
        latest = self.view.timeline(item).latest if (item := self.view.get(iri)) else None
        return latest is not None and latest.status == "pinned"

    def _parents(self, iri: str) -> list[str]:
        item = self.view.get(iri)
        return sorted(item.links(CHILD_OF)) if item else []

    def _open_parents(self, iri: str) -> list[str]:
        return [parent for parent in sorted(self._items(self._parents(iri))) if not self._is_released(parent)]

    def _linking(self, iri: str, predicates: Iterable[str]) -> set[str]:
        return {item.iri for each in predicates for item in self.view.linking_to(iri, each, WORK_ITEM)}

    def _judge(self, item: Record, assignee: str | None, awaited: list[_Awaited]) -> Judged[Blocked]:
        findings = [f if isinstance(f, Finding) else self._blockers.judge(f) for _, _, f, _ in awaited]
        pairs = list(zip(awaited, findings, strict=True))
        states = {finding.state for finding in findings}
        verdict: BlockedVerdict = (
            "BLOCKED" if "unresolved" in states else "UNKNOWN" if "unknown" in states else "UNBLOCKED"
        )
        record: Blocked = {
            "item": key_of(item),
            "verdict": verdict,
            "evidence": digest(item.iri, sorted((target.iri, found.state) for target, found in pairs)),
            "assignee": assignee,
            "blockers": [
                {"target": t.key, "state": found.state, "why": t.via + found.why} for t, found in pairs
            ],
        }
        if verdict == "UNBLOCKED":
            record["event_id"] = digest(item.iri, {target.iri: found.fact for target, found in pairs})
        checks: list[float] = [times.epoch(found.lapses) for found in findings if found.lapses is not None]
        checks += [self.now + _POLL_SECONDS for found in findings if found.polled]
        return Judged(record["item"], record, min(checks, default=None))

    def _read_target(self, iri: str) -> _Awaited:
        found: Finding | Record = unknown("No trusted WorkItem or Blocker has this name.")
        if target := self.view.get(iri):
            if self.view.is_a(target.classes, WORK_ITEM):
                found = _closure(target, self.view.timeline(target))
            elif self.view.is_a(target.classes, BLOCKER):
                found = target
        return _Awaited(self.view.key(iri), iri, found)

    def _read_dependants(self, iri: str) -> set[str]:
        linked = self._linking(iri, [_BLOCKED_ON])
        observations = self.view.linking_to(iri, OBSERVED_BLOCKED_ON, OBSERVATION)
        return linked.union(*(self._items(self.view.observers(each.iri)) for each in observations))

    def _items(self, iris: Iterable[str]) -> set[str]:
        return {r.iri for r in map(self.view.get, iris) if r and self.view.is_a(r.classes, WORK_ITEM)}


def _reach(starts: Iterable[str], step: Callable[[str], Iterable[str]]) -> list[str]:
    """The starts, and all that steps lead to from them, the nearest first. A cycle is gone round once."""
    found = list(starts)
    seen = set(found)
    for iri in found:
        found += (fresh := [each for each in step(iri) if each not in seen])
        seen.update(fresh)
    return found


def _closure(item: Record, timeline: Timeline) -> Finding:
    """Whether an item has ended, or is pinned."""
    if timeline.doubt:
        return unknown(timeline.doubt)
    status = timeline.latest.status if timeline.latest else None
    if status in RELEASED:
        return Finding("resolved", f"Its status is {status}.", _closing(item, timeline))
    if not (closings := item.texts(_CLOSED_AT)):
        if status is None:
            return unknown("It has neither closedAt nor an observed status.")
        return Finding("unresolved", f"Its status is {status}.")
    stated = next((each for each in reversed(timeline.dated) if each.status), None)
    if stated and stated.status not in RELEASED:
        if (closed := _closed_at(item)) is None:
            return unknown("Its closedAt is not a time with an offset, so it may have been reopened.")
        if stated.at > closed:
            return Finding("unresolved", f"It was reopened, and its status is {stated.status}.")
    return Finding("resolved", f"It was closed at {max(closings)}.", _closing(item, timeline))


def _closing(item: Record, timeline: Timeline) -> object:
    """What tells this closing from an earlier one, and is not moved by a later comment."""
    stated = [each for each in reversed(timeline.dated) if each.status]
    since = list(takewhile(lambda each: each.status in RELEASED, stated))
    told = (times.nanoseconds(each.record.text(OBSERVED_CLOSED_AT)) for each in since)
    candidates = (*told, _closed_at(item), *(each.at for each in since[-1:]))
    if (closed := next((at for at in candidates if at is not None), None)) is None:
        return item.texts(_CLOSED_AT)
    # A closing time can outlive a reopening.
    return [closed, *(each.at for each in stated[len(since) :][:1] if each.at > closed)]


def _closed_at(item: Record) -> int | None:
    return max((at for at in map(times.nanoseconds, item.texts(_CLOSED_AT)) if at is not None), default=None)


def _assignee(item: Record, timeline: Timeline) -> str | None:
    """As the tracker last had it, else as the item says."""
    value = timeline.latest.record.text(OBSERVED_VALUE) if timeline.latest else None
    with suppress(CamayocError):
        match parse_json(value or "null", "observedValue"):
            case {"assignee": str(assignee)} if assignee and assignee.isprintable():
                return assignee
    return first(item, CAM + "assignedTo")
