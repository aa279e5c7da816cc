"""What is in force. This is the whole rule: it reads the current records, and no clock, operation or reason.

A `cam:supersedes` link counts if its record is trusted, is not rejected, may end the target as that is
now, and is in no cycle of such links. A forgotten subject passes on what supersedes it, so that a chain
holds when its middle is gone. A purged one leaves its links behind, so that erasing it revives nothing.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol, cast, get_args

from camayoc._model.authority import Rank, may_end
from camayoc._model.record import Description
from camayoc._model.vocabulary import CAM, DECISION, SUPERSEDES

DecisionStatus = Literal["proposed", "accepted", "rejected", "deprecated", "superseded"]

_STATUSES = get_args(DecisionStatus)


class Subject(NamedTuple):
    """As much of a subject as the rule reads. `heir` is what superseded a purged one, if anything did."""

    rank: Rank
    supersedes: Sequence[str]
    status: DecisionStatus | None = None
    state: Literal["live", "forgotten", "purged"] = "live"
    heir: str | None = None


class Subjects(Protocol):
    def get(self, iri: str) -> Subject | None: ...

    def naming(self, iri: str) -> Iterable[str]:
        """The subjects that say that they supersede this one."""


class Standing(NamedTuple):
    """`successors` are the live subjects that supersede it. One that is purged or unknown is left out."""

    status: DecisionStatus | None
    trusted: bool
    successors: tuple[str, ...] = ()

    @property
    def successor(self) -> str | None:
        return self.successors[0] if self.successors else None

    @property
    def retired(self) -> bool:
        """Superseded, deprecated or rejected: it claims nothing any more."""
        return self.status in ("superseded", "deprecated", "rejected")

    @property
    def in_force(self) -> bool:
        """Proposed decisions count, since some teams never move one on."""
        return self.trusted and not self.retired

    @property
    def lapsed(self) -> bool:
        """It once applied. A rejected decision never did, and its rejection stands."""
        return self.retired and self.status != "rejected"

    @property
    def settles(self) -> bool:
        """A rejected decision is not in force, and still answers the question."""
        return self.trusted and not self.lapsed


def is_decision(record: Description) -> bool:
    """A subclass of `cam:Decision` is told by its `cam:chose`, so that no record's rows depend on another."""
    classes = record.classes
    is_users_class = not all(name.startswith(CAM) for name in classes)
    return DECISION in classes or (is_users_class and bool(record.objects(CAM + "chose")))


def stated_status(record: Description) -> DecisionStatus | None:
    status = (record.text(CAM + "status") or "").strip().lower()
    return cast(DecisionStatus, status) if status in _STATUSES else None


def own_standing(record: Description) -> Standing:
    """That of a record which nothing supersedes."""
    return Standing(stated_status(record), record.trusted)


def claimed_links(record: Description) -> list[str]:
    """The subjects that a record could supersede. A lead or a rejected decision supersedes none."""
    links = record.links(SUPERSEDES)
    if not links or not record.trusted or stated_status(record) == "rejected":
        return []
    return [iri for iri in links if iri != record.iri]


class Standings:
    """The standing of any subject in one state. Each link is followed once, however many are asked for."""

    def __init__(self, subjects: Subjects) -> None:
        self._subjects = subjects
        self._known: dict[str, Standing] = {}
        self._cycles: dict[str, frozenset[str]] = {}
        self._ends: dict[str, str] = {}
        self._superseded: set[str] = set()

    def of(self, iri: str) -> Standing:
        if iri not in self._known:
            for group, above in self._groups_above(iri):
                self._settle(group, above)
        return self._known[iri]

    def cycle(self, iri: str) -> frozenset[str]:
        """The subjects that supersede each other in a ring with this one, and so do not."""
        self.of(iri)
        return self._cycles.get(iri, frozenset())

    def is_superseded(self, iri: str) -> bool:
        """By a link that counts, and not merely in its own words."""
        self.of(iri)
        return iri in self._superseded

    def counting_links(self, iri: str) -> list[str]:
        """The subjects that this one does supersede."""
        subject = self._subjects.get(iri)
        if subject is None or (subject.state == "forgotten" and not self.is_superseded(iri)):
            return []
        return [to for to in subject.supersedes if self._may(iri, to) and to not in self.cycle(iri)]

    def latest(self, iri: str) -> str:
        """The end of the chain of successors."""
        walked: dict[str, None] = {}
        while iri not in self._ends and iri not in walked:
            walked[iri] = None
            iri = self.of(iri).successor or iri
        end = self._ends.get(iri, iri)
        self._ends.update(dict.fromkeys(walked, end))
        return end

    def reached_from(self, changed: Iterable[str]) -> set[str]:
        """Every subject whose standing can differ once these have changed, or gained or lost a link."""
        reached, waiting = set(changed), [*changed]
        for iri in waiting:
            subject = self._subjects.get(iri)
            fresh = [to for to in (subject.supersedes if subject else ()) if to not in reached]
            reached.update(fresh)
            waiting += fresh
        return reached

    def _may(self, newer: str, older: str) -> bool:
        by, target = self._subjects.get(newer), self._subjects.get(older)
        return bool(by and target and older in by.supersedes and may_end(by.rank, target.rank))

    def _groups_above(self, start: str) -> Iterator[tuple[list[str], dict[str, list[str]]]]:
        """The rings and lone subjects from `start` upwards, newest first: Gabow's strong components."""
        above: dict[str, list[str]] = {}
        place: dict[str, int] = {}
        open_, bounds = list[str](), list[int]()

        def enter(iri: str) -> tuple[str, Iterator[str]]:
            place[iri] = len(open_)
            bounds.append(len(open_))
            open_.append(iri)
            above[iri] = [newer for newer in self._subjects.naming(iri) if self._may(newer, iri)]
            return iri, iter(above[iri])

        path = [enter(start)]
        while path:
            iri, rest = path[-1]
            if (newer := next((each for each in rest if each not in self._known), None)) is None:
                path.pop()
                if bounds[-1] == place[iri]:
                    group = open_[bounds.pop() :]
                    del open_[place[iri] :]
                    yield group, above
            elif newer in place:
                while bounds[-1] > place[newer]:
                    bounds.pop()
            else:
                path.append(enter(newer))

    def _settle(self, group: list[str], above: dict[str, list[str]]) -> None:
        ring = frozenset(group)
        for iri in group:
            subject = self._subjects.get(iri)
            status, trusted = (subject.status, subject.rank.trusted) if subject else (None, False)
            heirs = [heir for newer in above[iri] if newer not in ring for heir in self._heirs(newer)]
            if heirs:
                self._superseded.add(iri)
            if len(ring) > 1:
                self._cycles[iri] = ring
            successors = tuple(sorted(set(filter(None, heirs)), key=self._precedence))
            self._known[iri] = Standing("superseded" if heirs else status, trusted, successors)

    def _heirs(self, newer: str) -> list[str | None]:
        """Who takes over through this successor: live subjects, and `None` for one that is gone."""
        subject = self._subjects.get(newer)
        assert subject
        if subject.state == "live":
            return [newer]
        if subject.state == "forgotten":
            return [None, *self._known[newer].successors] if newer in self._superseded else []
        heir = self._subjects.get(subject.heir) if subject.heir else None
        return [subject.heir if heir and heir.state == "live" else None]

    def _precedence(self, iri: str) -> tuple[bool, str]:
        """The owner's successor comes first. The order of the rest is arbitrary, and alike on every store."""
        subject = self._subjects.get(iri)
        return not (subject and subject.rank.owner), iri
