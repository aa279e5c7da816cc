"""Who changed what, and why: the transactions, or those that concern one subject."""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple, TypedDict, cast

from camayoc._base.errors import check_limit
from camayoc._governance.differences import Difference, differences
from camayoc._model.change import WriterRole
from camayoc._model.record import Record
from camayoc._model.vocabulary import AMENDS, BELIEF, BOUND_TO, CAM, CHALLENGE, PROV, SUPERSEDES, record_iri
from camayoc._store.attribution import Writer, commit_of, writer_of
from camayoc._store.gate.challenge import Proposal, sides
from camayoc._store.ledger import Ledger, Transaction
from camayoc._store.rulings import SYNCING, Outcome, outcome
from camayoc._store.standing import HEIR, gave_way_to
from camayoc._store.store import Store

_SUBJECTS_SHOWN = 5
_RATIONALE = CAM + "rationale"

Relation = Literal["supersedes", "amends", "no longer supersedes", "no longer amends"]


class LoggedSubject(TypedDict):
    """`change` is added, corrected, forgotten or purged. Nothing more is known of a purged one.

    `outcome` says that the change was a ruling on a lead or a challenge, that `sync` `closed` a challenge, or
    that a decision was `filed` as an ADR. `writer` and `commit` are those of the words, which for a challenge
    are the words that it proposes. The log of one `ref` also tells the record's `relation` to that subject,
    and either its own reason, as `why`, or what it corrected.
    """

    id: str
    iri: str | None
    text: str | None
    change: Literal["added", "corrected", "forgotten", "purged"]
    outcome: Outcome | Literal["filed"] | None
    writer: Writer | None
    commit: str | None
    relation: Relation | None
    why: str | None
    differences: list[Difference]


class LogEntry(TypedDict):
    """`added`, `ended` and `purged` are ids. `subjects` describes the first few records that were added.

    In the log of one `ref`, it has only those that concern that subject. `more` counts those left untold.

    `commit` is the git commit that the actor wrote them at. A transaction that only brings in records, such
    as `sync` or `undo`, has none: each subject has its own writer's.
    """

    tx: int
    time: str
    actor: str
    role: WriterRole
    surface: str
    operation: str
    reason: str | None
    commit: str | None
    added: list[str]
    ended: list[str]
    purged: list[str]
    subjects: list[LoggedSubject]
    more: int


class _Touch(NamedTuple):
    """A record that concerns the subject which was asked about."""

    record: Record
    relation: Relation | None = None


def log(
    store: Store,
    *,
    since: str | None,
    until: str | None,
    actor: str | None,
    ref: str | None,
    before: int | None,
    limit: int | None,
) -> list[LogEntry]:
    store.identity.require_owner("read the log")
    check_limit(limit)
    ledger = store.ledger
    with ledger.reading():
        after = 0 if since is None else store.tx_at(since)
        last = ledger.head().tx if until is None else store.tx_at(until)
        last = last if before is None else max(0, min(last, before - 1))
        touches = {} if ref is None else _by_transaction(_touching(store.resolve(ref), ledger))
        found = (
            ledger.transactions(after, last, newest_first=True)
            if ref is None
            else filter(None, (ledger.transaction(tx) for tx in touches if after < tx <= last))
        )
        chosen = (transaction for transaction in found if actor in (None, transaction.actor.name))
        shown = islice(chosen, limit and min(limit, sys.maxsize))
        return [_entry(transaction, touches.get(transaction.tx), ledger) for transaction in shown]


def _by_transaction(touches: Iterable[_Touch]) -> dict[int, dict[str, _Touch]]:
    """Newest first, and within a transaction by the record's id."""
    grouped: dict[int, dict[str, _Touch]] = {}
    for touch in sorted(touches, key=lambda each: -each.record.added):
        grouped.setdefault(touch.record.added, {}).setdefault(touch.record.id, touch)
    return grouped


def _touching(subject: Record, ledger: Ledger) -> Iterator[_Touch]:
    """The subject's versions, and those of whatever was tied to it. All are found by index."""
    if subject.purged:
        yield from map(_Touch, ledger.history_of(subject))
        return
    # A decision that was filed as an ADR lives on in it.
    earlier = (each.iri for each in ledger.ever_linking_to(subject.iri, HEIR) if gave_way_to(each))
    for iri in dict.fromkeys([subject.iri, *earlier]):
        versions = ledger.history(iri)
        yield from map(_Touch, versions)
        yield from _linking(iri, SUPERSEDES, ("supersedes", "no longer supersedes"), ledger)
        yield from _linking(iri, AMENDS, ("amends", "no longer amends"), ledger)
        for challenge in dict.fromkeys(_challenges(iri, versions, ledger)):
            yield from map(_Touch, ledger.history(challenge))
        yield from map(_Touch, ledger.ever_linking_to(iri, BOUND_TO))


def _linking(iri: str, link: str, relations: tuple[Relation, Relation], ledger: Ledger) -> Iterator[_Touch]:
    """The versions of other subjects that made or dropped the link, or that brought it out of quarantine."""
    for other in dict.fromkeys(each.iri for each in ledger.ever_linking_to(iri, link)):
        had = None
        for version in (each for each in ledger.history(other) if not each.purged):
            has = version.trusted if iri in version.links(link) else None
            if has != had:
                yield _Touch(version, relations[has is None])
            had = has


def _challenges(iri: str, versions: list[Record], ledger: Ledger) -> Iterator[str]:
    """Those that contested a subject, and those that it was promoted from."""
    yield from (each.iri for each in ledger.ever_linking_to(iri, CAM + "contests"))
    sources = (s for each in versions if not each.purged for s in each.links(PROV + "wasDerivedFrom"))
    for source in sources:
        named = re.fullmatch(record_iri("([0-9a-f]{64})"), source)
        if named and (held := ledger.record(named[1])) and not held.purged and CHALLENGE in held.classes:
            yield held.iri


def _entry(transaction: Transaction, touches: dict[str, _Touch] | None, ledger: Ledger) -> LogEntry:
    added = transaction.added_ids
    told = [*(touches or added)]
    return {
        "tx": transaction.tx,
        "time": ledger.clock_at(transaction),
        "actor": transaction.actor.name,
        "role": cast("WriterRole", transaction.actor.role),
        "surface": transaction.actor.surface,
        "operation": transaction.operation,
        "reason": transaction.reason,
        "commit": commit_of(transaction, ledger),
        "added": [*touches, *(each for each in added if each not in touches)] if touches else added,
        "ended": list(transaction.ended),
        "purged": list(transaction.purged),
        "subjects": [
            _in_full(touches[each], ledger) if touches else _subject(each, ledger)
            for each in told[:_SUBJECTS_SHOWN]
        ],
        "more": max(0, len(told) - _SUBJECTS_SHOWN),
    }


def _subject(record_id: str, ledger: Ledger) -> LoggedSubject:
    told: LoggedSubject = {
        "id": record_id,
        "iri": None,
        "text": None,
        "change": "purged",
        "outcome": None,
        "writer": None,
        "commit": None,
        "relation": None,
        "why": None,
        "differences": [],
    }
    record = ledger.record(record_id)
    if record is None or record.purged:
        return told
    before = ledger.live(record.iri, record.added - 1)
    described = before if record.is_tombstone else record
    ruled_on, source = record if record.is_tombstone else before, _source(record, ledger)
    ruling = outcome(ruled_on, ledger) if ruled_on else None
    return {
        **told,
        "iri": record.iri,
        "text": _text(described, ledger) if described else None,
        "change": "forgotten" if record.is_tombstone else "corrected" if before else "added",
        "outcome": "filed" if gave_way_to(record) else ruling,
        "writer": writer_of(source) if source else None,
        "commit": source.commit if source else None,
    }


def _source(record: Record, ledger: Ledger) -> Record | None:
    """`sync` signs challenges and tombstones in the name of whoever runs it, though they speak for others."""
    if CHALLENGE in record.classes:
        return next(sides(record, ledger)).source
    return None if record.is_tombstone and ledger.operation(record.added) in SYNCING else record


def _in_full(touch: _Touch, ledger: Ledger) -> LoggedSubject:
    record, told = touch.record, _subject(touch.record.id, ledger)
    told["relation"] = touch.relation
    if record.purged or record.is_tombstone or record.links(BOUND_TO):
        return told
    if CHALLENGE in record.classes:
        told["why"] = next((draft.text(_RATIONALE) for draft in Proposal.held_by(record).drafts), None)
    elif (before := ledger.live(record.iri, record.added - 1)) and not touch.relation:
        told["differences"] = differences(before.as_draft(), record.as_draft(), ledger)
    else:
        told["why"] = record.text(_RATIONALE)
    return told


def _text(record: Record, ledger: Ledger) -> str:
    """A belief has no headline, and a challenge's would pass for the write that it holds back."""
    if BELIEF in record.classes and (claim := ledger.live(record.text(BOUND_TO) or "", record.added)):
        return f"the belief in {claim.headline} ({record.text(CAM + 'groundedness')})"
    return f"a challenge: {record.headline}" if CHALLENGE in record.classes else record.headline
