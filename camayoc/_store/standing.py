"""The ledger's records, as the rules of standing and authority read them."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping

from camayoc._model.authority import Rank, may_end
from camayoc._model.record import Description, Draft, Record, Tag, Values
from camayoc._model.stances import Bridge
from camayoc._model.standing import Standing, Standings, Subject, claimed_links, own_standing, stated_status
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import ADR, AMENDS, CAM, PROV, PURGED, SUPERSEDES, TOMBSTONE
from camayoc._store.checkout.overlay import is_filed
from camayoc._store.ledger import Ledger
from camayoc._store.rulings import SYNC_RULING

_ROLE = CAM + "role"
HEIR = PROV + "wasInvalidatedBy"


def rank_of(record: Record, ledger: Ledger) -> Rank:
    """A teammate's record keeps its writer when it is promoted, so there the transaction is the ruling."""
    if record.writer.role == "owner":
        return Rank(record.trusted, owner=True)
    while not record.restores and (earlier := ledger.restored_by(record)):
        record = earlier
    return Rank(record.trusted, owner=ledger.operation(record.added) in ("promote", SYNC_RULING.name))


class Succession(Standings):
    """The standings of a ledger's records, now or after a transaction. Use it for one state only."""

    def __init__(self, ledger: Ledger, as_of: int | None = None) -> None:
        self.ledger, self._as_of = ledger, as_of
        self._records = _Records(ledger, as_of)
        self._amendments: dict[str, list[Record]] = {}
        self._gave_way: dict[str, list[Record]] = {}
        super().__init__(self._records)

    def standing(self, record: Record) -> Standing:
        """That of a live record. Most are named by no link, and are neither looked into nor kept."""
        if not self.is_named(record.iri):
            return own_standing(record)
        self._records.current.setdefault(record.iri, record)
        return self.of(record.iri)

    def is_named(self, iri: str) -> bool:
        return bool(self._records.naming(iri))

    def live(self, iri: str | None) -> Record | None:
        record = self._records.record(iri) if iri else None
        return None if record is None or record.is_tombstone else record

    def successor(self, record: Record) -> Record | None:
        return self.live(self.standing(record).successor)

    def end_of_chain(self, record: Record) -> Record:
        return self.live(self.latest(record.iri)) or record if self.standing(record).successor else record

    def predecessors(self, record: Record) -> Iterator[Record]:
        """The live records that this one supersedes, be it through others that are gone."""
        stand_ins = self.ledger.keeping_link(record.iri, HEIR, self._as_of)
        waiting = [record.iri, *(each.iri for each in stand_ins if each.is_tombstone)]
        seen = set(waiting)
        for newer in waiting:
            for iri in (iri for iri in self.counting_links(newer) if iri not in seen):
                seen.add(iri)
                if (older := self.live(iri)) is None:
                    waiting.append(iri)
                elif record.iri in self.standing(older).successors:
                    yield older

    def amended(self, record: Record) -> list[Record]:
        """The live records of which this one changes a point."""
        links = (iri for name in self._names(record) for iri in name.links(AMENDS))
        olders = {older.iri: older for older in filter(None, map(self._now, links))}
        return [older for older in olders.values() if self._amends(record, older)]

    def amendments(self, record: Record) -> list[Record]:
        """The records that change a point of this one, oldest first."""
        if record.iri not in self._amendments:
            links = (self.ledger.keeping_link(name.iri, AMENDS, self._as_of) for name in self._names(record))
            newers = filter(None, (self._now(each.iri) for linking in links for each in linking))
            self._amendments[record.iri] = [*{newer.iri: newer for newer in newers}.values()]
        return [newer for newer in self._amendments[record.iri] if self._amends(newer, record)]

    def _names(self, record: Record) -> list[Record]:
        """A record, and the tombstones of the decisions that gave way to it."""
        if (iri := record.iri).startswith(ADR) and iri not in self._gave_way:
            self._gave_way[iri] = [*filter(gave_way_to, self.ledger.keeping_link(iri, HEIR, self._as_of))]
        return [record, *self._gave_way.get(iri, ())]

    def _now(self, iri: str) -> Record | None:
        return self.live(gave_way_to(self._records.record(iri)) or iri)

    def _amends(self, newer: Record, older: Record) -> bool:
        """An amendment counts while it is in force, and has the authority that superseding would take."""
        is_allowed = may_end(rank_of(newer, self.ledger), rank_of(older, self.ledger))
        return is_allowed and newer.iri != older.iri and self.standing(newer).in_force

    def tombstone(self, record: Record, tag: Tag) -> Draft:
        """What forgets a record. In the middle of a chain it keeps the links, so that the chain holds."""
        is_middle = record.links(SUPERSEDES) and self.is_superseded(record.iri)
        return _tombstone(record.iri, tag, self._links(record.iri) if is_middle else {})

    def remains(self, record: Record, tag: Tag, erased: Collection[str]) -> Draft | None:
        """What must outlast the purge of a subject's current record. It names no `erased` subject."""
        links = (
            [iri for iri in self.counting_links(record.iri) if iri not in erased]
            if claimed_links(record)
            else []
        )
        if not links:
            return None
        heir = self.of(record.iri).successor or record.text(HEIR)
        kept = {**self._links(record.iri), SUPERSEDES: links, HEIR: None if heir in erased else heir}
        return purge_tombstone(tag, kept)

    def _links(self, iri: str) -> dict[str, Values]:
        subject, links = self._records.get(iri), self.counting_links(iri)
        assert subject
        return (
            {SUPERSEDES: links, _ROLE: Literal("owner" if subject.rank.owner else "agent")} if links else {}
        )


class Restatement:
    """For an index, which files each record with the standing that it claims for itself.

    Pass it every version that comes or goes. It then gives the standings that links may have changed.
    """

    def __init__(self, ledger: Ledger, as_of: int | None = None, *, from_nothing: bool) -> None:
        self._succession = Succession(ledger, as_of)
        self._from_nothing = from_nothing
        self._touched: set[str] = set()

    def watch(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            self._touched.update(claimed_links(record))
            # In a new index, every link passes by here anyway.
            if not self._from_nothing and self._succession.is_named(record.iri):
                self._touched.add(record.iri)
            yield record

    def touch(self, iris: Iterable[str]) -> None:
        """These have lost a link, from a version that can no longer be read."""
        self._touched.update(iris)

    def standings(self, tombstones: Iterable[Record]) -> Iterator[tuple[Record, Standing]]:
        self._touched.update(iri for tombstone in tombstones for iri in claimed_links(tombstone))
        reached = sorted(self._succession.reached_from(self._touched))
        for record in filter(None, map(self._succession.live, reached)):
            yield record, self._succession.standing(record)


def repeated(tombstone: Description, tag: Tag) -> Draft:
    """An earlier tombstone, to be written again."""
    kept = (SUPERSEDES, AMENDS, HEIR, _ROLE)
    return _tombstone(tombstone.iri, tag, {each: tombstone.objects(each) for each in kept})


def giving_way(iri: str, adr: str, tag: Tag, links: Mapping[str, Values]) -> Draft:
    """What ends a decision that has become an ADR. It leads there, and keeps the links that a file cannot."""
    return _tombstone(iri, tag, {**links, HEIR: adr, _ROLE: Literal("owner")})


def gave_way_to(current: Record | None) -> str | None:
    """The ADR that a subject has become, if it has."""
    is_forwarding = current and not current.purged and current.is_tombstone
    return current.text(HEIR) if current and is_forwarding and not current.iri.startswith(PURGED) else None


def bridge_of(tombstone: Description) -> Bridge:
    links, amends = (tuple(sorted(tombstone.links(each))) for each in (SUPERSEDES, AMENDS))
    return Bridge(tombstone.iri, links, amends, tombstone.text(HEIR), tombstone.text(_ROLE) == "owner")


def bridging(bridge: Bridge, tag: Tag) -> Draft:
    """The tombstone that a teammate's store has."""
    role = Literal("owner" if bridge.owner else "agent") if bridge.holds else None
    kept: dict[str, Values] = {
        SUPERSEDES: bridge.links,
        AMENDS: bridge.amends,
        HEIR: bridge.heir,
        _ROLE: role,
    }
    return _tombstone(bridge.iri, tag, kept)


def purge_tombstone(tag: Tag, kept: dict[str, Values]) -> Draft:
    """One that a purge does not erase, since its IRI is not the subject's."""
    return _tombstone(PURGED + os.urandom(10).hex(), tag, kept)


def _tombstone(iri: str, tag: Tag, kept: dict[str, Values]) -> Draft:
    return Draft.of(iri, TOMBSTONE, tag, kept, consent="private", kind="tombstone")


class _Records:
    def __init__(self, ledger: Ledger, as_of: int | None) -> None:
        self._ledger, self._as_of = ledger, as_of
        self.current: dict[str, Record | None] = {}
        self._subjects: dict[str, Subject | None] = {}
        self._naming: dict[str, list[str]] = {}

    def record(self, iri: str) -> Record | None:
        if iri not in self.current:
            found = self._ledger.current(iri, self._as_of)
            self.current[iri] = None if found is None or found.purged else found
        return self.current[iri]

    def get(self, iri: str) -> Subject | None:
        if iri not in self._subjects:
            record = self.record(iri)
            self._subjects[iri] = self._subject(record) if record else None
        return self._subjects[iri]

    def naming(self, iri: str) -> list[str]:
        if iri not in self._naming:
            linking = {record.iri: record for record in self._ledger.superseding(iri, self._as_of)}
            self.current.update(linking)
            self._naming[iri] = [*linking]
        return self._naming[iri]

    def _subject(self, record: Record) -> Subject | None:
        links = claimed_links(record)
        if not record.is_tombstone:
            return Subject(rank_of(record, self._ledger), links, stated_status(record))
        rank = Rank(trusted=True, owner=record.text(_ROLE) == "owner")
        if record.iri.startswith(PURGED) or gave_way_to(record):
            links = [iri for iri in links if not self._is_newer(iri, record)]
            return Subject(rank, links, state="purged", heir=record.text(HEIR))
        return Subject(rank, links, state="forgotten") if links else None

    def _is_newer(self, iri: str, remains: Record) -> bool:
        """Nobody can take a purged link back, so it holds only for the version that it was left with."""
        target = self.record(iri)
        if target is None or target.is_tombstone or is_filed(iri):
            return False
        return self._ledger.original(target).added > remains.added
