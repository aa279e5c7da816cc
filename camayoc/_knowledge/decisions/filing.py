"""Filing a decision as an ADR: the file becomes the one record, and the ledger's gives way to it.

The decision passes the gate first, like any other. All of it happens in one hold of the write lock, so a
failure leaves the ledger as it was, and two writers never take the same number.
"""

import datetime
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from camayoc._base.errors import RefusedError, UsageError
from camayoc._formats.adr.verbatim import tidy
from camayoc._formats.adr.writer import Mention, NewAdr
from camayoc._knowledge.decisions.adr_folder import AdrFolder
from camayoc._knowledge.paths import paths_of
from camayoc._model.change import Change, Operation, Write
from camayoc._model.record import Description, Draft, Record
from camayoc._model.vocabulary import (
    ADR,
    AMENDS,
    BOUND_TO,
    CAM,
    DECISION,
    DECLARED_BY,
    LABEL,
    SOURCE,
    SUPERSEDES,
    nfc,
)
from camayoc._store.checkout.overlay import Followed, Row, is_filed
from camayoc._store.standing import Succession, giving_way
from camayoc._store.store import Store

_FILE = Operation("file as adr", makes=("Tombstone",))
_VERBS = {SUPERSEDES: "Supersedes", AMENDS: "Amends"}


class _Said(NamedTuple):
    """What a file must give back. The fields are named as a message names them."""

    choice: str
    reason: str
    options: frozenset[str]
    topics: frozenset[str]
    paths: frozenset[str]

    @classmethod
    def by(cls, *records: Description) -> "_Said":
        """The first record that gives a reason or paths has the say on them."""

        def lines(predicate: str) -> frozenset[str]:
            texts = (nfc(" ".join(text.split())) for r in records for text in r.texts(CAM + predicate))
            return frozenset(filter(None, texts))

        def prose(predicate: str) -> str:
            return next(filter(None, (nfc(tidy("\n".join(r.texts(CAM + predicate)))) for r in records)), "")

        paths = next(filter(None, (record.texts(CAM + "path") for record in records)), [])
        return cls(prose("chose"), prose("rationale"), lines("over"), lines("about"), frozenset(paths))


@contextmanager
def filing(store: Store) -> Iterator["Filing"]:
    """If the block fails, neither the ledger nor the checkout keeps anything of it."""
    store.identity.require_owner("write an ADR")
    with ExitStack() as files, store.ledger.writing():
        yield Filing(store, files)


class Filing:
    def __init__(self, store: Store, files: ExitStack) -> None:
        self._store, self._files = store, files

    def decide(self, change: Change) -> Write:
        """Record a new decision and file it."""
        store, (draft,) = self._store, change.drafts
        store.gate.admit(change, dry_run=True)
        if not draft.trusted:
            raise RefusedError(
                "An ADR is trusted, so a lead is not written as one. Record it, and when it is confirmed, "
                "run `camayoc promote REF --as-adr`."
            )
        earlier = self._alike(draft)
        if draft.consent in (None, "private"):
            _refuse_private([draft, *map(Record.as_draft, earlier)])
        recorded = [record for record in earlier if not is_filed(record.iri)]
        if earlier and not recorded:
            return self._unchanged(earlier[0], draft)
        store.gate.admit(change)
        return self._file([store.resolve(f"<{draft.iri}>"), *earlier])

    def promote(self, record: Record, reason: str) -> Write:
        """File a trusted decision that the ledger has."""
        if not self._store.is_a(record, DECISION):
            raise UsageError(f"<{record.iri}> is a {record.class_name}, and only a decision becomes an ADR.")
        if isinstance(record, Followed) and _is_adr(record):
            return self._unchanged(record, record)
        if is_filed(record.iri):
            raise UsageError(f"This decision is from {record.text(SOURCE)}, which stays its record.")
        if (status := Succession(self._store.view).standing(record).status) not in ("accepted", None):
            raise RefusedError(f"This decision is {status}, and only an accepted one is written as an ADR.")
        records = [record, *self._alike(record)]
        _refuse_private([*map(Record.as_draft, records)])
        return self._file(records, reason)

    def _alike(self, decision: Description) -> list[Record]:
        """The ADRs and recorded decisions in force that make the same choice, unless for other paths."""
        view, said, found = self._store.view, _Said.by(decision), []
        succession, paths = Succession(view), said.paths
        overruled = {*decision.links(SUPERSEDES), *decision.links(AMENDS)}
        for record in [*self._store.instances(DECISION, view=view)]:
            is_other = is_filed(record.iri) and not (isinstance(record, Followed) and _is_adr(record))
            if is_other or record.iri in overruled or (other := _Said.by(record)).choice != said.choice:
                continue
            is_elsewhere = paths and other.paths and other.paths != paths
            if not is_elsewhere and succession.standing(record).in_force:
                found.append(record)
                paths = paths or other.paths
        return found

    def _unchanged(self, adr: Record, decision: Description) -> Write:
        succession = Succession(self._store.view)
        linked = {iri for iri in decision.links(SUPERSEDES) if succession.of(iri).successor != adr.iri}
        linked |= {*decision.links(AMENDS)} - {older.iri for older in succession.amended(adr)}
        if adr is not decision and (linked or _Said.by(decision, adr) != _Said.by(adr)):
            raise _differs(adr)
        source = adr.text(SOURCE) or ""
        return {"id": adr.id, "iri": adr.iri, "tx": None, "status": "unchanged", "source": source}

    def _file(self, alike: Sequence[Record], reason: str | None = None) -> Write:
        store, succession = self._store, Succession(self._store.view)
        records = [record for record in alike if not is_filed(record.iri)]
        subjects = [*dict.fromkeys(record.iri for record in records)]
        if any(any(store.ledger.linking_to(iri, BOUND_TO)) for iri in subjects):
            raise RefusedError("This decision has a ground, which would end with it. `unground` it first.")
        # An earlier version of the same subject no longer counts, and its links were the same.
        current = [*filter(None, map(succession.live, subjects))]
        superseded = (succession.live(iri) for each in subjects for iri in succession.counting_links(each))
        links = {
            SUPERSEDES: {older.iri: older for older in superseded if older},
            AMENDS: {older.iri: older for record in current for older in succession.amended(record)},
        }
        if adr := next((record for record in alike if is_filed(record.iri)), None):
            if _Said.by(*records, adr) != _Said.by(adr):
                raise _differs(adr)
        else:
            adr = self._write(records, [(link, old) for link in links for old in links[link].values()])
        # A file can link only to its own folder, so the ledger keeps the other links for it.
        kept = {link: sorted({*links[link]} - {*adr.links(link)}) for link in links}
        store.gate.copy_followed(adr.iri)
        tag = store.tag("declared", None, None)
        tombstones = [giving_way(iri, adr.iri, tag, kept) for iri in subjects]
        tx = store.gate.admit(Change(_FILE, tombstones, reason=reason)).tx
        adr = store.resolve(f"<{adr.iri}>")
        write: Write = {"id": adr.id, "iri": adr.iri, "tx": tx, "status": "recorded"}
        write["source"] = adr.text(SOURCE) or ""
        if any(record.members["scope"] for record in records):
            write["warnings"] = ["An ADR has no scope, so everyone who has the repository can read it."]
        return write

    def _write(self, records: Sequence[Record], links: Sequence[tuple[str, Record]]) -> Record:
        said = _Said.by(*records)
        folder = AdrFolder(self._store, [older.text(SOURCE) or "" for _, older in links])
        first = min((self._store.ledger.original(record) for record in records), key=lambda r: r.added)
        new = NewAdr(
            number=folder.next_number,
            day=datetime.date.fromisoformat((first.text(CAM + "decidedOn") or first.time)[:10]),
            title=next(filter(None, (record.text(LABEL) for record in records)), None),
            chose=said.choice,
            why=said.reason,
            over=sorted(said.options),
            topics=sorted(said.topics),
            paths=next(filter(None, map(paths_of, records)), []),
            deciders=", ".join(first.texts(DECLARED_BY)) or self._store.identity.actor.name,
            mentions=[_mention(_VERBS[link], older, folder) for link, older in links],
        )
        source = self._files.enter_context(folder.adding(new))
        return self._read_back(source, said, {(link, older.iri) for link, older in links})

    def _read_back(self, source: str, said: _Said, links: set[tuple[str, str]]) -> Record:
        view = self._store.view
        row = next((r for r in view.overlay.followed() if r.source == source and _is_adr(r)), None)
        if row is None:
            problems = (why for path, why in view.overlay.summary.problems if path.startswith(source))
            cause = next(problems, "See that git and [follow] do not leave it out, or give another title.")
            raise RefusedError(f"{source} would not be followed, so nothing was written. {cause}")
        adr = view.overlay.record(row)
        differing = [name for name, a, b in zip(said._fields, said, _Said.by(adr), strict=True) if a != b]
        differing += ["status"] * (adr.text(CAM + "status") != "accepted")
        differing += ["links"] * any((link, iri) not in links for link in _VERBS for iri in adr.links(link))
        if differing:
            raise RefusedError(
                f"{source} would not read back with the same {' and '.join(differing)}, so nothing was "
                "written. Reword the decision, or write the file by hand."
            )
        return adr


def _is_adr(subject: Record | Row) -> bool:
    return subject.iri.startswith(ADR)


def _differs(adr: Record) -> UsageError:
    return UsageError(f"{adr.text(SOURCE)} already makes this choice, in other terms. Edit that file.")


def _refuse_private(decisions: Sequence[Draft]) -> None:
    if any(decision.consent == "private" for decision in decisions):
        raise RefusedError(
            "This decision is private, and an ADR is for everyone who has the repository. To publish it, "
            "repeat it with `camayoc decide --consent shareable --as-adr`."
        )


def _mention(verb: str, older: Record, folder: AdrFolder) -> Mention:
    source = older.text(SOURCE)
    if source and source in folder.records:
        return Mention(verb, older.headline, folder.link_to(source))
    if older.members["consent"] == "private":
        return Mention(verb, "a private decision")
    return Mention(
        verb, f'a decision {f"in {source}" if source else "recorded in Camayoc"}, "{older.headline}"'
    )
