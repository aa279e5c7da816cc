"""Making the overlay: for each subject the owner's ruling, else this checkout's file, else its copy."""

import hashlib
import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from camayoc._base.errors import LimitError
from camayoc._formats import adr_files
from camayoc._formats.adr_files import file_of
from camayoc._model import canonical
from camayoc._model.record import Draft, Record
from camayoc._model.standing import claimed_links
from camayoc._model.terms import Literal, Triple
from camayoc._model.vocabulary import ADR, DECISION, DESCRIPTION, EVIDENCE, PATH, SOURCE, XSD, nfc
from camayoc._store.checkout import tree
from camayoc._store.checkout.documents import Reader, Statement
from camayoc._store.checkout.following import Following
from camayoc._store.checkout.identity import Known, identify, known_as, without_ended
from camayoc._store.checkout.overlay import LINE, UNCOMMITTED, Cache, Overlay, Row, Summary, is_filed
from camayoc._store.checkout.sketches import sketch
from camayoc._store.ledger import Ledger, Shelf
from camayoc._store.rulings import COPY, arrived_by, ruling

Refusals = Callable[[Sequence[Draft]], Mapping[str, str]]
"""Why the gate would refuse each of these drafts that it would."""

_TAKEN = (
    "It is left out, as a new wording of what was forgotten, purged or corrected in Camayoc. "
    "If it is something else, word or name it differently."
)
_WRITER = {"name": "the repository", "role": "owner"}


class Builder:
    """Making one reads the followed files, and parses only new ones. `name` is that of the overlay to come.

    `subjects` are the ledger's from files. `state` names all else in the ledger that the overlay depends on.
    """

    def __init__(
        self,
        root: Path,
        following: Following,
        ledger: Ledger,
        cache: Cache,
        subjects: Sequence[str],
        state: object,
    ) -> None:
        self._root, self._following, self._ledger = root, following, ledger
        self._subjects = subjects
        self.reader = reader = Reader(root, cache)
        self.listing = tree.Listing([], [])
        self._known = [known for iri in subjects if (known := known_as(iri, ledger))]
        self._collections, files = self._choose()
        for file in (file for files in self._collections.values() for file in files):
            reader.load(file)
        if self._collections:
            reader.load_words()
        # A teammate's copy does not say whether its file was named, or has the scope of one that imports it.
        named = [file for file in files if self._following.covers(file) or file not in self._copied]
        self._scopes = reader.rule_files(named)
        self._scopes |= {
            file: scope
            for file, scope in reader.rule_files(sorted({*files} - {*self._scopes})).items()
            if file not in self._scopes
        }
        self._changed = tree.changed_since_commit(root, reader.contents)
        self._absent = self._absent_sources()
        contents = [(path, hashlib.sha256(data).hexdigest()) for path, data in reader.contents.items()]
        said = [self._collections, self._scopes, self._changed, reader.skipped, reader.warnings]
        self.name = cache.name([state, contents, said, sorted(self._absent)])

    def build(self, refusals: Refusals) -> str:
        reader, ledger = self.reader, self._ledger
        said = [adr for folder, files in self._collections.items() for adr in reader.adrs(folder, files)]
        said += reader.rules(self._scopes)
        iris, known = identify(said, self._known), set(self._subjects)
        if ledger.count(Shelf.TOMBSTONES):
            said, iris = self._without_ended(said, iris)
        rulings = {iri: ledger.current(iri) for iri in iris}
        ruled = {iri for iri, current in rulings.items() if ruling(current, ledger)}
        reader.warnings += self._taken_for_ruled(
            (each, iri) for each, iri in zip(said, iris, strict=True) if iri in ruled
        )
        adr_iris = {each.source: iri for each, iri in zip(said, iris, strict=True) if each.adr}
        protected = {source: iri for source, iri in adr_iris.items() if iri not in ruled}
        uncommitted = self._uncommitted(said)
        drafts = {
            iri: (each, each.as_draft(iri, (protected if place in uncommitted else adr_iris).get), place)
            for place, (each, iri) in enumerate(zip(said, iris, strict=True))
            if iri not in ruled
        }
        refused = refusals([draft for _, draft, _ in drafts.values()])
        rows, bodies = list[Row](), list[str]()
        for iri, (each, draft, place) in drafts.items():
            if iri in refused:
                reader.skipped.append((f"{each.source}:{each.line}", refused[iri]))
                reader.unreadable.update([each.source] if each.adr else [])
                continue
            copy = rulings[iri] if iri in known and ledger.live(iri) else None
            row, body = _followed(each, draft, copy, place in uncommitted, len(bodies))
            rows.append(row)
            bodies.append(body)
        held = [record for iri in self._subjects if is_filed(iri) and (record := ledger.live(iri))]
        followed = {row.iri for row in rows}
        rows += [_held(record) for record in held if record.iri not in followed and self._stands(record)]
        return Overlay.text(self._summary(rows, held), rows, bodies)

    def _without_ended(self, said: list[Statement], iris: list[str]) -> tuple[list[Statement], list[str]]:
        gone = {each.iri: each.sketch or each.text for each in self._known if not each.is_live}
        ended, kept = set(gone.values()), []
        for each, iri in zip(said, iris, strict=True):
            if left := each if each.adr or iri in gone else without_ended(each, ended, self._ledger):
                kept.append((left, iri))
        return [each for each, _ in kept], [iri for _, iri in kept]

    def _taken_for_ruled(self, ruled: Iterable[tuple[Statement, str]]) -> Iterator[tuple[str, str]]:
        """A likeness can be wrong, so what it hides is never hidden silently."""
        known = {each.iri: each for each in self._known}
        for said, iri in ruled:
            if (was := known.get(iri)) and (was.sketch or was.text) not in (
                nfc(said.text),
                sketch(said.text),
            ):
                yield f"{said.source}:{said.line}", _TAKEN

    def _choose(self) -> tuple[dict[str, list[str]], list[str]]:
        """The ADRs by folder, and the instruction files."""
        copies = [each for each in self._known if each.is_live and self._was_imported(each)]
        self._copied = {each.source for each in copies}
        self._with_imports = following = self._following.with_imported(
            (posixpath.dirname(each.source) for each in copies if each.is_adr),
            (each.source for each in copies if not each.is_adr),
        )
        try:
            if starts := following.starts:
                self.listing = tree.listing(self._root, starts)
        except LimitError as error:
            self.reader.skipped.append((".", error.message))
        collections, rules = defaultdict(list), []
        for file in self.listing.files:
            if (folder := following.adr_folder(file)) is not None and self._stays_inside(file):
                collections[folder].append(file)
            if following.has_rules(file):
                rules.append(file)
        named = [file for file in following.imported_files if os.path.lexists(self._root / file)]
        self.reader.missing.update(set(following.imported_files).difference(named))
        # A link is read once, as the file that it leads to. Of a rule's copies, the topmost comes first.
        real = {tree.inside(self._root, file) or "" for file in (*rules, *named) if self._stays_inside(file)}
        return dict(collections), sorted(real, key=lambda path: (path.count("/"), path))

    def _stays_inside(self, file: str) -> bool:
        if (self._root / file).is_symlink():
            self.reader.missing.add(file)
        if not (stays := bool(tree.inside(self._root, file))):
            self.reader.skipped.append((file, "It is a link that leads out of the repository."))
        return stays

    def _was_imported(self, subject: Known) -> bool:
        """From a file of this repository, and not from elsewhere or in another repository's pack."""
        is_here = subject.source != "-" and not subject.source.startswith(("/", "../"))
        return is_here and arrived_by(subject.current, self._ledger) not in ("pack import", COPY.name)

    def _absent_sources(self) -> set[str]:
        """The imported files that belong in this checkout, and are not in it. Elsewhere, copies stand in."""
        sources = {file_of(each.source) for each in self._known if each.is_live and self._was_imported(each)}
        gone = sorted(source for source in sources if not os.path.lexists(self._root / source))
        self.reader.missing.update(gone)
        absent = set(filter(self._following.covers, gone))
        return absent | tree.ever_committed(self._root, [source for source in gone if source not in absent])

    def _stands(self, record: Record) -> bool:
        """Whether the ledger's record is shown, though no file here gives it."""
        source = file_of(record.text(SOURCE) or "")
        operation = arrived_by(record, self._ledger)
        if ruling(record, self._ledger) or operation == "pack import":
            return True
        if operation == COPY.name or self._with_imports.leaves_out(source):
            return False
        if not self.reader.unreadable.isdisjoint((source, record.text(SOURCE))):
            return True
        return all(
            source not in each for each in (self._absent, self.reader.contents, self._following.brought_in)
        )

    def _uncommitted(self, said: Sequence[Statement]) -> set[int]:
        """An ADR is if its file has changed, and a rule or a log's entry if the last commit lacks it."""
        changed = {tree.spelt(path): (path, blob) for path, blob in self._changed.items()}
        logs = {each.files[0] for each in said if each.adr and each.files != each.sources}
        committed = {}
        for source, (path, blob) in changed.items():
            if blob and (source in logs or path in self._scopes):
                read = self.reader.entries if source in logs else self.reader.statements
                committed[source] = {each.wording for each in read(path, tree.blob(self._root, blob))}
        sidecars = filter(adr_files.is_sidecar, changed)
        touched = {*changed, *(page for file in sidecars for page in adr_files.front_pages_beside(file))}
        return {
            place
            for place, each in enumerate(said)
            if all(file in touched and each.wording not in committed.get(file, ()) for file in each.files)
        }

    def _summary(self, rows: Sequence[Row], held: Iterable[Record]) -> Summary:
        reader = self.reader
        decisions = [row for row in rows if row.place is not None and row.of_class == DECISION]
        adrs = [row.source or "" for row in decisions if row.iri.startswith(ADR)]
        failed = [
            (path, why)
            for path, why in reader.skipped
            if path in reader.unreadable or path not in reader.contents
        ]
        more = Counter(row.trusted for row in rows if row.of_class != DESCRIPTION)
        more.subtract(record.trusted for record in held)
        problems = [(tree.spelt(path), why) for path, why in (*failed, *reader.warnings)]
        files = sorted({*map(file_of, adrs), *map(tree.spelt, self._scopes)})
        return Summary(len(adrs), len(decisions) - len(adrs), files, problems, more[False], more[True])


def _followed(
    said: Statement, draft: Draft, copy: Record | None, uncommitted: bool, place: int
) -> tuple[Row, str]:
    iri, same = draft.iri, copy if copy and _says_the_same(copy, draft) else None
    # One that stands for its copy cites what the copy does.
    evidence = said.files[0] if same or said.adr else f"{said.source}:{said.line}"
    placed: list[Triple] = [
        *(triple for triple in draft.triples if triple[1] != EVIDENCE),
        (iri, EVIDENCE, Literal(evidence)),
        (iri, LINE, Literal(str(said.line), XSD + "integer")),
        *([(iri, UNCOMMITTED, Literal("true", XSD + "boolean"))] if uncommitted else []),
    ]
    inherited = copy.members if copy else {}
    members = {
        "content": {"iri": iri, "triples": Draft(iri, placed).ntriples, "writer": _WRITER},
        "kind": draft.class_name.lower(),
        "scope": inherited.get("scope"),
        "consent": inherited.get("consent", "shareable"),
        "subject": None,
        "supersedes": None,
        "timestamp": inherited.get("timestamp", ""),
    }
    body, own_id = canonical.of_plain(members), hashlib.sha256(draft.ntriples.encode()).hexdigest()
    record_id, added = (same.id, same.added) if same else (own_id, 0)
    version = hashlib.sha256((record_id + body).encode()).hexdigest()[:16]
    said_of = (
        draft.classes[0],
        True,
        claimed_links(draft),
        said.source,
        [*zip(said.files, said.lines, strict=True)],
        list(said.paths),
    )
    return Row(iri, record_id, own_id, version, *said_of, added, place), body


def _says_the_same(copy: Record, draft: Draft) -> bool:
    """The first release kept no paths, and a file that it imported has not changed for that."""
    return set(copy.triples) in (
        set(draft.triples),
        {triple for triple in draft.triples if triple[1] != PATH},
    )


def _held(record: Record) -> Row:
    said = (
        min(record.classes),
        record.trusted,
        claimed_links(record),
        record.text(SOURCE),
        list[tuple[str, int]](),
        record.texts(PATH),
    )
    return Row(record.iri, record.id, record.id, record.id[:16], *said, record.added, None)
