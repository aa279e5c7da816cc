"""`memory.decisions`."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar, get_args

import camayoc
from camayoc._base.errors import UsageError, check_limit
from camayoc._base.files import StrPath
from camayoc._knowledge.decisions.rows import Decision, Origin, describe, origin_of
from camayoc._knowledge.paths import Asked, checked_globs
from camayoc._model.change import Change, Operation, Write
from camayoc._model.record import Draft, Record, literal
from camayoc._model.standing import DecisionStatus
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import AMENDS, CAM, DECISION, LABEL, PATH, SUPERSEDES, TYPE, mint, nfc
from camayoc._store.attribution import warned
from camayoc._store.checkout.overlay import Followed
from camayoc._store.checkout.view import View
from camayoc._store.standing import Succession
from camayoc._store.store import Store

if TYPE_CHECKING:
    from camayoc._knowledge.decisions.browsing import Browsed
    from camayoc._store.search.listing import Group

_DECIDE = Operation("decide", for_agents=True)
_Row = TypeVar("_Row", bound=Decision)


class Decisions:
    """Record decisions, and find the earlier one before making another.

    `Memory` lists the errors common to all calls.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    def decide(
        self,
        choice: str,
        *,
        provenance: str | None = None,
        evidence: str | None = None,
        by: str | None = None,
        title: str | None = None,
        why: str | None = None,
        over: str | Iterable[str] = (),
        about: str | Iterable[str] = (),
        path: str | Iterable[str] = (),
        supersedes: str | None = None,
        amends: str | None = None,
        scope: str | None = None,
        consent: str | None = None,
        as_adr: bool = False,
    ) -> Write:
        """Record a choice. The same choice, title, topics, paths and links again is the same decision.

        `path` limits it to globs from the project's root. `supersedes` ends an earlier decision, and `amends`
        changes one point of it and leaves the rest in force.
        Returns its IRI and `status`, which is `challenge` if the owner must rule on it. Raises
        `RefusedError` if it breaks a shape, as it does without `provenance`. Raises `NotFoundError` or
        `UsageError` if `supersedes` or `amends` names no live decision.

        `as_adr` writes it as the repository's next ADR, which is then the one record, and returns that
        file's `source`. It is for the owner only, and raises `RefusedError` for a lead or a private decision.
        """
        tag = self._store.tag(provenance, evidence, by)
        topics, options = _several(about), _several(over)
        paths = checked_globs(path, self._store.project)

        def plan() -> Change:
            older = self._decision(supersedes).iri if supersedes else None
            amended = self._amendable(amends, older) if amends else None
            properties = {
                CAM + "chose": Literal(choice),
                LABEL: literal(title),
                CAM + "rationale": literal(why),
                CAM + "over": map(Literal, options),
                CAM + "about": map(Literal, topics),
                CAM + "status": Literal("accepted"),
                PATH: map(Literal, paths),
                SUPERSEDES: older,
                AMENDS: amended,
            }
            limits = [*(f"\0{glob}" for glob in paths), *([f"\1{amended}"] if amended else [])]
            iri = mint("decision", choice, title or "", older or "", *sorted(set(topics)), *limits)
            return Change(_DECIDE, [Draft.of(iri, DECISION, tag, properties, scope=scope, consent=consent)])

        if as_adr:
            from camayoc._knowledge.decisions.filing import filing

            with filing(self._store) as files:
                return files.decide(plan())
        return warned(self._store.gate.admit(plan).writes[0], [tag], self._store)

    def settled(
        self,
        proposal: str,
        *,
        limit: int = 3,
        declared: StrPath | None = None,
        method: str = "auto",
        impatient: bool = False,
        path: StrPath | Iterable[StrPath] = (),
    ) -> "camayoc.types.Settled":
        """Return a verdict on a proposal, and the earlier decisions that bear on it, best first.

        With `path`, which is read as in `rules`, the decisions that are for other paths are left out.
        An `impatient` call, for hooks, never downloads, waits for a lock or does long work on the index. It
        compares words alone instead, and raises `BusyError` if even that would take long. It gives
        `broken` and `dropped` only if they were found earlier for this state of the checkout. Raises
        `UsageError` for a bad `method` or `limit`, and `LimitError` if the proposal is too long for the
        method.
        """
        from camayoc._knowledge.decisions.settled import settled

        with self._store.checkout.one_look():
            return settled(
                self._store,
                proposal,
                limit=limit,
                declared=declared,
                method=method,
                nonblocking=impatient,
                asked=self._asked(path),
            )

    def _read_ahead(self, write: Write) -> None:
        """For a process that will search again, and has the model loaded."""
        from camayoc._store.search.embed_queue import read_ahead

        if write["status"] == "recorded" and (record := self._store.ledger.record(write["id"] or "")):
            read_ahead(record)

    def rules(self, *paths: StrPath) -> "Sequence[camayoc.types.Rule]":
        """Return what is in force for these files or folders, the most particular first.

        A path need not exist. It is read from the current folder, or from the project's root if that folder
        is outside the project. Raises `UsageError` if there is none, or one is outside the project.
        """
        from camayoc._knowledge.decisions.applying import rules

        if not (asked := self._asked(paths)):
            raise UsageError("Name at least one file or folder.")
        with self._store.checkout.one_look():
            return self._marked(rules(self._store, asked))

    def _particular(self, paths: Sequence[StrPath]) -> "Sequence[camayoc.types.Rule]":
        """As `rules`, without those for every path. It is for hooks, so it waits for no scan."""
        from camayoc._knowledge.decisions.applying import rules

        with self._store.checkout.one_look():
            found = rules(self._store, Asked(self._store.project, paths), everywhere=False)
            return self._marked(found, wait=False)

    def _marked(self, rows: Sequence[_Row], *, wait: bool = True) -> Sequence[_Row]:
        from camayoc._knowledge.references.serving import mark_broken

        mark_broken(self._store, rows, wait=wait)
        return rows

    def _asked(self, path: StrPath | Iterable[StrPath]) -> Asked | None:
        paths = [path] if isinstance(path, str | os.PathLike) else [*path]
        return Asked(self._store.project, paths) if paths else None

    def _from_root(self, paths: Iterable[str]) -> Sequence[str]:
        """For a caller to whom this process's folder means nothing."""
        # Not pathlib, which drops a folder's last slash.
        return [p.strip() and os.path.join(self._store.project, p.replace("\\", "/")) for p in paths]  # noqa: PTH118

    def _browse(
        self, text: str = "", *, group: "Group" = "in-force", offset: int = 0, limit: int = 20
    ) -> "Browsed":
        """A page of the decisions that hold every word of `text`, newest first."""
        from camayoc._knowledge.decisions.browsing import browse

        browsed = browse(self._store, text, group, offset, limit)
        self._marked(browsed["decisions"])
        return browsed

    def import_adr(
        self, folder: StrPath, *, scope: str | None = None, consent: str | None = None
    ) -> "camayoc.types.Imported":
        """Mirror a folder of architecture decision records.

        Returns the counts, and what was `skipped`. Owner only. Raises `NotFoundError` or `UnreadableError`
        if the folder cannot be read.
        """
        from camayoc._knowledge.decisions.importing import import_adr

        return import_adr(self._store, folder, scope=scope, consent=consent)

    def import_rules(
        self, *files: StrPath, scope: str | None = None, consent: str | None = None
    ) -> "camayoc.types.Imported":
        """Mirror instruction files such as CLAUDE.md, one decision for each rule.

        Returns the counts, and what was `skipped`. Owner only. Raises `NotFoundError` or `UnreadableError`
        if a file cannot be read.
        """
        from camayoc._knowledge.decisions.importing import import_rules

        return import_rules(self._store, files, scope=scope, consent=consent)

    def _decision(self, ref: str) -> Record:
        record = self._store.resolve_live(ref)
        if not self._store.is_a(record, DECISION):
            raise UsageError(
                f"{ref!r} is a {record.class_name}, and only a decision can be superseded or amended."
            )
        return record

    def _amendable(self, ref: str, superseded: str | None) -> str:
        record = self._decision(ref)
        if record.iri == superseded:
            raise UsageError("A decision is either superseded whole or amended in part. Choose one.")
        if (standing := Succession(self._store.view).standing(record)).retired:
            advice = (
                f"Amend <{standing.successor}>, which replaced it."
                if standing.successor
                else "Decide afresh."
            )
            raise UsageError(f"{ref!r} is {standing.status}, so nothing is left of it to amend. {advice}")
        return record.iri

    def list(
        self,
        *,
        all: bool = False,
        as_of: str | None = None,
        path: StrPath | Iterable[StrPath] = (),
        about: str | None = None,
        status: str | None = None,
        origin: str | None = None,
        limit: int | None = None,
    ) -> Sequence[Decision]:
        """Return the decisions in force, oldest first. `all` adds the superseded, rejected and leads.

        `path` keeps those that `rules` would, and `about` those with that text in a topic, heading or title.
        `status` needs no `all`. Raises `UsageError` for a bad `path`, `status`, `origin` or `limit`.
        `as_of` is the ledger's time, not an ADR's date, and leaves out followed files.
        """
        from camayoc._knowledge.decisions.applying import Applying

        _check_choice("status", status, get_args(DecisionStatus))
        _check_choice("origin", origin, get_args(Origin))
        if limit is not None:
            check_limit(limit)
        applying = Applying(asked) if (asked := self._asked(path)) else None
        view, project, tx = self._store.view, self._store.project, self._store.as_of_without_files(as_of)
        succession = Succession(view, tx)

        def is_wanted(record: Record) -> bool:
            if (about and not _is_about(record, about)) or (applying and not applying.bearing(record)):
                return False
            if origin and origin != origin_of(record, view):
                return False
            standing = succession.standing(record)
            if status:
                return standing.status == status and (all or standing.trusted)
            return all or standing.in_force

        with view.reading():
            if limit is None or tx is not None:
                records = [*filter(is_wanted, self._store.instances(DECISION, tx, view))]
            else:
                records = _earliest(self._store.gate.shapes.subclasses(DECISION), is_wanted, limit, view)
            records.sort(key=lambda record: view.original(record).added)
            listed = [describe(record, succession, project) for record in records[:limit]]
        return self._marked(listed)


def _earliest(
    classes: Sequence[str], is_wanted: Callable[[Record], bool], limit: int, view: View
) -> list[Record]:
    """Some of the wanted records, in the order of `Store.instances`, with the `limit` oldest among them.

    The ledger gives them by age, but for those that were brought back, which are as old as their originals.
    """
    found: dict[str, Record] = {}
    for place, of_class in enumerate(classes):
        in_place, earlier = 0, set(classes[:place])
        for record in view.linking_to(of_class, TYPE):
            if earlier.isdisjoint(record.classes) and is_wanted(record):
                found[record.iri] = record
                in_place += not isinstance(record, Followed) and view.original(record) is record
            if in_place == limit:
                for each in filter(None, (view.live(r.iri) for r in view.rewritten(of_class, record.added))):
                    if earlier.isdisjoint(each.classes) and of_class in each.classes and is_wanted(each):
                        found.setdefault(each.iri, each)
                break
    return [*found.values()]


def _check_choice(name: str, given: str | None, choices: Sequence[str]) -> None:
    if given is not None and given not in choices:
        raise UsageError(f"Unknown {name} {given!r}. Use {', '.join(choices[:-1])} or {choices[-1]}.")


def _is_about(record: Record, topic: str) -> bool:
    said = "\n".join([*record.texts(CAM + "about"), *record.texts(LABEL)])
    return nfc(topic).strip().casefold() in nfc(said).casefold()


def _several(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else [*texts]
