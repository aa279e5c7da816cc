"""What a team's shared records come to. This is the whole rule, and it reads no clock and no order.

Its input is a set of versions, a set of stances on them, and the trust list. Stores that hold the same
input get the same outcome, whatever they heard first, so `sync` only has to carry sets around.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from sys import intern
from typing import NamedTuple

from camayoc._model.authority import Rank, may_end
from camayoc._model.record import Record
from camayoc._model.signing import one_copy
from camayoc._model.stances import ENDINGS, Bridge, Stance, Trust, latest, link_id, request_id
from camayoc._model.standing import claimed_links
from camayoc._model.vocabulary import AMENDS, CAM, DECLARED_BY, EVIDENCE, PROV, PROVENANCE, nfc

_HOW_KNOWN = tuple(
    f"> <{each}> "
    for each in (
        *(PROVENANCE, EVIDENCE, DECLARED_BY, PROV + "wasDerivedFrom"),
        *(CAM + name for name in ("prior", "statedConfidence", "sourceHint")),
    )
)
# How far a head overreaches: it was written over another person's record, which is gone or which stands.
_OVER_AN_ENDED, _OVER_A_HEAD = 1, 2
# There is a version for each shared record, so what many have in common is held once.
_rank = cache(Rank)


class Version(NamedTuple):
    """As much of a record as the rule reads. Two that have one `gist` differ only in how they are known."""

    id: str
    iri: str
    signer: bytes
    store: str
    rank: Rank
    gist: bytes
    supersedes: Sequence[str] = ()
    amends: Sequence[str] = ()

    @classmethod
    def of(cls, record: Record) -> "Version":
        members, lines = record.members, nfc(record.ntriples).split("\n")
        said = [line for line in lines if not line[len(nfc(record.iri)) + 1 :].startswith(_HOW_KNOWN)]
        gist = repr([sorted(said), *(members[name] for name in ("scope", "consent", "kind", "subject"))])
        return cls(
            intern(record.id),
            record.iri,
            one_copy(record.signer),
            intern(str(members["agent"])),
            _rank(record.trusted, record.writer.role == "owner"),
            hashlib.sha256(gist.encode(errors="replace")).digest()[:16],
            tuple(claimed_links(record)),
            tuple(record.links(AMENDS)) if record.trusted else (),
        )


Side = Sequence[Version]
"""Versions of one subject that agree. The first speaks for them."""


class Challenge(NamedTuple):
    """What awaits a ruling: a `side` that is not live, or else a `request` that `replaces` be forgotten.

    Promoting it would end the sides in `replaces`, and supersede or amend those in `touches`.
    """

    side: Side
    replaces: Sequence[Side]
    touches: Sequence[Side] = ()
    disputed: bool = False
    request: Stance | None = None

    @property
    def ids(self) -> list[str]:
        """What a ruling on it names."""
        return [request_id(self.request)] if self.request else [version.id for version in self.side]


class Outcome(NamedTuple):
    """`live` and `bridges` are by subject. `accepted` are the ids that an owner has promoted."""

    live: Mapping[str, Side]
    challenges: Sequence[Challenge]
    accepted: set[str]
    bridges: Mapping[str, Bridge]


class Owners(NamedTuple):
    """The people who share one ledger. Their rulings hold there even where they do not bind the team."""

    people: Collection[str]
    store: str


class Merge:
    """`heads` are the versions that nobody has ended with authority, by id.

    `overruled` has the ruling against each head that lost one, and `void` are the rulings that cancel out.
    """

    def __init__(self, versions: Iterable[Version], stances: Iterable[Stance], trust: Trust) -> None:
        self.trust = trust
        self.stances = latest((each for each in stances if each.signer in trust.people), trust)
        self._on: dict[str, list[Stance]] = defaultdict(list)
        for stance in self.stances:
            self._on[stance.target].append(stance)
        listed = sorted(each for each in versions if each.signer in trust.people)
        self.heads = {each.id: each for each in listed if not self.is_ended(each)}
        self.subjects: dict[str, list[Version]] = defaultdict(list)
        for head in self.heads.values():
            self.subjects[head.iri].append(head)
        self._contesting = {each.instead for each in self.said("contests")}
        self._overreach = self._overreaching()
        rulings = [each for each in self.said("overrules") if self._binds(each)]
        self.void = self._contradicted(rulings)
        self.overruled = {each.target: each for each in rulings if each not in self.void}
        self._beaten_by: dict[str | None, list[Version]] = defaultdict(list)
        for loser, ruling in self.overruled.items():
            self._beaten_by[ruling.instead].append(self.heads[loser])
        self.accepted = {each.target for each in self.said("accepts") if self._lifts(each)}

    def outcome(self, owners: Owners | None = None) -> Outcome:
        """The team's, or that in the store of some `owners`."""
        return _Choice(self, owners).outcome()

    def is_ended(self, version: Version) -> bool:
        return any(self.has_authority(stance, version) for stance in self.about(version.id, *ENDINGS))

    def said(self, *verbs: str) -> Iterator[Stance]:
        return (stance for stance in self.stances if stance.verb in verbs)

    def about(self, target: str, *verbs: str) -> Iterator[Stance]:
        return (stance for stance in self._on.get(target, ()) if stance.verb in verbs)

    def is_by(self, signer: bytes, version: Version) -> bool:
        return self.trust.people[signer] == self.trust.people[version.signer]

    def _has_say(self, signer: bytes, version: Version) -> bool:
        return self.is_by(signer, version) or signer in self.trust.maintainers

    def has_authority(self, stance: Stance, version: Version) -> bool:
        """A lead is there to be ruled on, so any owner may end it."""
        if not stance.owner:
            return self._has_say(stance.signer, version) and not version.rank.owner
        return self._has_say(stance.signer, version) or not version.rank.trusted

    def requests(self) -> Iterator[tuple[Stance, Version]]:
        """The endings that lack authority, each with the head that it would end."""
        return ((each, self.heads[each.target]) for each in self.said(*ENDINGS) if each.target in self.heads)

    def _overreaching(self) -> dict[str, int]:
        """The heads that were written over another's record. They yield to those that were not."""
        found = {
            head.id: _OVER_AN_ENDED
            for stance in self.said("contests")
            if (head := self.heads.get(stance.instead or "")) and self.is_by(stance.signer, head)
            if stance.signer not in self.trust.maintainers
        }
        for stance, target in self.requests():
            rivals = (head for head in self.subjects[target.iri] if head is not target)
            found |= {head.id: _OVER_A_HEAD for head in rivals if self.is_by(stance.signer, head)}
        for stance in self.said("overrules"):
            if (given_up := self.heads.get(stance.target)) and self.has_authority(stance, given_up):
                found.pop(stance.instead or "", None)
        return found

    def _binds(self, ruling: Stance) -> bool:
        """Whether it comes from the loser's author, a maintainer, or the author of what the loser opposes."""
        if (loser := self.heads.get(ruling.target)) is None:
            return False
        winner, signer = self.heads.get(ruling.instead or ""), ruling.signer
        endings = list(self.about(ruling.instead or "", *ENDINGS))
        if self.is_by(signer, loser) and winner is None:
            # Each side can give way at once, one by promoting and one by forgetting.
            return any(each.instead or each.final for each in endings) or not ruling.instead
        if self.has_authority(ruling, loser):
            return True
        targets = (head for iri in (*loser.supersedes, *loser.amends) for head in self.subjects.get(iri, ()))
        if any(self.is_by(signer, head) for head in targets):
            return True
        if winner is None:
            person = self.trust.people[signer]
            has_ended_it = any(self.trust.people[each.signer] == person for each in endings)
            return has_ended_it and ruling.instead not in self._contesting
        agreeing = (head for head in self.subjects[winner.iri] if head.gist == winner.gist)
        return any(self.is_by(signer, head) and self._stands_up_to(head, loser) for head in agreeing)

    def _stands_up_to(self, head: Version, rival: Version) -> bool:
        """Whether they are rivals, and the author of `head` has as good a claim to settle it."""
        own, other = (self._overreach.get(each.id, 0) for each in (head, rival))
        if not may_end(head.rank, rival.rank) or (own and own >= other):
            return False
        if head.iri == rival.iri:
            return True
        return not set(head.supersedes).isdisjoint(rival.supersedes) and not self.unlicensed(head)

    def _contradicted(self, rulings: Sequence[Stance]) -> set[Stance]:
        """Rulings that go round in a circle cancel out, unless the maintainers' among them agree."""
        circling = self._circling(rulings)
        by_others = {each for each in circling if each.signer not in self.trust.maintainers}
        return by_others | self._circling([each for each in rulings if each not in by_others])

    def _circling(self, rulings: Sequence[Stance]) -> set[Stance]:
        steps = {
            each: (self.heads[each.target].gist, self.heads[each.instead].gist)
            for each in rulings
            if each.instead in self.heads
        }
        onward = defaultdict(set)
        for loser, winner in steps.values():
            onward[loser].add(winner)

        def leads_to(start: bytes, end: bytes) -> bool:
            reached = [start]
            for gist in reached:
                reached += onward[gist].difference(reached)
            return end in reached

        return {each for each, (loser, winner) in steps.items() if leads_to(winner, loser)}

    def _lifts(self, stance: Stance) -> bool:
        """Whether promoting gives a head the owner's rank, as it does if the promoter had the say."""
        if (head := self.heads.get(stance.target)) is None:
            return False
        links = (other for iri in (*head.supersedes, *head.amends) for other in self.subjects.get(iri, ()))
        return any(self._has_say(stance.signer, other) for other in (*links, *self._beaten_by[head.id]))

    def order(self, head: Version) -> tuple[bool, int, bool, str]:
        """The first is live: trusted before a lead, then the least overreach, then a person's."""
        is_owners = head.rank.owner or head.id in self.accepted
        return not head.rank.trusted, self._overreach.get(head.id, 0), not is_owners, head.id

    def unlicensed(self, head: Version) -> list[str]:
        """The subjects that it would supersede or amend, and may not."""
        links = dict.fromkeys((*head.supersedes, *head.amends))
        return [iri for iri in links if not self.may_link(head.signer, head.iri, iri)]

    def may_link(self, signer: bytes, newer: str, older: str) -> bool:
        """What no shared record stands for, such as a followed file, is anyone's to supersede."""
        authors = [head for head in self.subjects.get(older, ()) if head.rank.trusted]
        first = min(authors, key=self.order, default=None)
        willing = [signer, *(each.signer for each in self.about(link_id(newer, older), "accepts"))]
        return first is None or any(
            self._has_say(key, head) for head in authors if head.gist == first.gist for key in willing
        )


class _Choice:
    """Which heads are live and which await a ruling, for the team or in one store."""

    def __init__(self, merge: Merge, owners: Owners | None) -> None:
        self._merge, self._owners = merge, owners or Owners((), "")
        own = [each for each in merge.stances if each.owner and self._is_own(each)]
        self._requests = [(each, head) for each, head in merge.requests() if self._is_open(each, head)]
        self._promoted = {each.target for each in own if each.verb == "accepts"}
        self._opposed = {each.target for each in own if each.verb in ("overrules", *ENDINGS)}
        self._dismissed = self._rejected(own) | self._forgotten()

    def _rejected(self, own: Sequence[Stance]) -> set[str]:
        """What the owner ruled against, unless they wrote it, or a ruling that binds the team is for it."""
        merge = self._merge
        against = {each.target for each in own if each.verb == "overrules" and each not in merge.void}
        written = {each for each in against & merge.heads.keys() if self._is_own(merge.heads[each])}
        return against - written - merge.accepted - {each.instead for each in merge.overruled.values()}

    def _forgotten(self) -> set[str]:
        """The teammates' heads that the owner forgot."""
        return {head.id for each, head in self._requests if each.owner and self._is_own(each)}

    def outcome(self) -> Outcome:
        merge = self._merge
        sides = {iri: found for iri, heads in merge.subjects.items() if (found := self._sides(heads))}
        first = {iri: found[0] for iri, found in sides.items()}
        rivals = self._rival_successors(first)
        live = {iri: side for iri, side in first.items() if not (self._unlicensed(side) or rivals.get(iri))}
        challenges = [
            self._challenge(side, live, rivals.get(iri))
            for iri, found in sides.items()
            for side in (found[1:] if iri in live else found)
        ]
        challenges += [
            Challenge((), [live[head.iri]], request=stance)
            for stance, head in self._requests
            if head.iri in live and head == live[head.iri][0]
            if not (self._is_own(stance) and stance.owner) and request_id(stance) not in self._dismissed
        ]
        waiting = [each for each in challenges if each.replaces or each.touches]
        return Outcome(live, waiting, merge.accepted | self._promoted, self._bridges(live))

    def _is_own(self, said: Stance | Version) -> bool:
        return self._merge.trust.people[said.signer] in self._owners.people

    def _is_open(self, request: Stance, head: Version) -> bool:
        """Whether it asks that a head be forgotten, offers nothing in its place, and was not turned down."""
        merge = self._merge
        offers = (each for each in merge.subjects[head.iri] if merge.is_by(request.signer, each))
        refusals = merge.about(request_id(request), "overrules")
        return not (
            request.instead
            or any(each.id not in merge.overruled for each in offers)
            or any(merge.has_authority(each, head) for each in refusals)
        )

    def _sides(self, heads: Sequence[Version]) -> list[Side]:
        """Those that are still in the running, best first."""
        sides = defaultdict(list)
        for head in sorted(heads, key=self._merge.order):
            if head.id not in self._merge.overruled and head.id not in self._dismissed:
                sides[head.gist].append(head)
        return sorted(sides.values(), key=self._preference)

    def _preference(self, side: Side) -> tuple[object, ...]:
        """An owner's store keeps what that owner promoted or wrote, until a ruling binds it."""
        own = [head for head in side if self._is_own(head) and head.rank == (True, True)]
        return (
            side[0].id in self._opposed,
            all(head.id not in self._promoted for head in side),
            all(head.store != self._owners.store for head in own),
            not own,
            self._merge.order(side[0]),
        )

    def _unlicensed(self, side: Side) -> list[str]:
        if any(self._is_own(head) and head.rank.owner for head in side):
            return []
        lacking = min((self._merge.unlicensed(head) for head in side), key=len)
        return [iri for iri in lacking if link_id(side[0].iri, iri) not in self._promoted]

    def _rival_successors(self, first: Mapping[str, Side]) -> dict[str, list[str]]:
        """For each successor of a decision that several stores superseded, the subjects that hold it back.

        One store may split a decision in two, so those that it wrote are no rivals.
        """
        people, claimants = self._merge.trust.people, defaultdict(list)
        for side in first.values():
            for older in side[0].supersedes:
                claimants[older].append(side)
        rivals: dict[str, list[str]] = {}
        for found in (found for found in claimants.values() if len(found) > 1):
            replaced = {iri for side in found for iri in side[0].supersedes}
            origins = defaultdict(list)
            for side in sorted(
                found, key=lambda each: (bool(self._unlicensed(each)), self._preference(each))
            ):
                if side[0].iri not in replaced:
                    origins[people[side[0].signer], side[0].store].append(side[0].iri)
            best, *others = [*origins.values()] or [[]]
            for iri in best if others else ():
                rivals.setdefault(iri, [])
            for iri in (iri for origin in others for iri in origin):
                rivals.setdefault(iri, []).extend(best)
        return rivals

    def _challenge(self, side: Side, live: Mapping[str, Side], rivals: Sequence[str] | None) -> Challenge:
        head = side[0]
        replaces = [live[iri] for iri in dict.fromkeys((head.iri, *(rivals or ()))) if iri in live]
        touches = [live[iri] for iri in self._unlicensed(side) if iri in live]
        is_tied = head.iri in live and head.rank == live[head.iri][0].rank
        return Challenge(side, replaces, touches, disputed=is_tied or rivals is not None)

    def _bridges(self, live: Mapping[str, Side]) -> dict[str, Bridge]:
        found = {}
        for stance in self._merge.said("bridges"):
            if (bridge := stance.bridge) and bridge.iri not in live:
                may_link = partial(self._merge.may_link, stance.signer, bridge.iri)
                links, amends = (tuple(filter(may_link, each)) for each in (bridge.links, bridge.amends))
                found[bridge.iri] = bridge._replace(links=links, amends=amends)
        return found
