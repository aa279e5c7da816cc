"""The front door. Features are imported on first use, so that a command pays only for what it does."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, Self, overload

import camayoc
from camayoc._base.files import StrPath, read_text
from camayoc._store import location
from camayoc._store.identity import Identity, named_agent
from camayoc._store.status import Plane, Status, planes, status
from camayoc._store.store import Store

if TYPE_CHECKING:
    from camayoc._governance.review import Awaiting
    from camayoc._governance.tokens import TokenRole
    from camayoc._governance.why import Neighbours
    from camayoc._knowledge.decisions.whole import Whole
    from camayoc._knowledge.health import Health


class Memory:
    """A handle on a store: the owner's, or with `agent` (or CAMAYOC_AGENT) that agent's.

    `store` is the store's folder. By default it is CAMAYOC_STORE, else the nearest `.camayoc` upwards.
    With `create`, a missing store is made. `key` is a 32-byte Ed25519 seed to sign with instead of the
    user's own, `subject` is whom notes concern by default, and `surface` says in the log which program
    wrote. A handle may be shared between threads.

    Wherever a call takes `as_of`, it is a date, an instant or `tx:N` in the ledger's time: when a record was
    written there, and not an ADR's date. Followed files are not in the ledger, so the past leaves them out.

    The types of the results are in `camayoc.types`. These errors, each a `CamayocError`, are common to the
    calls here and on the parts, and are not repeated:

    - `UnreachableError`: the store is missing or does not answer, or a write finds that its ledger was
      replaced since the handle was opened. It is a `BusyError` if a lock was held.
    - `ForbiddenError`: an agent's handle made a call marked "Owner only", or read the past with `as_of`.
    - `NotFoundError`: a `ref` or a transaction names nothing. A `ref` is an IRI, a fact's key or an id.
    - `UsageError`: a `ref` is ambiguous, or an argument such as a time or a limit makes no sense.
    - `RefusedError`: the gate refused a write, and wrote nothing. Its `violations` say why.
    - `LimitError`: the input is too large. It is a `RateLimitError` if an agent wrote too often.
    """

    def __init__(
        self,
        store: StrPath | None = None,
        *,
        agent: str | None = None,
        create: bool = False,
        key: bytes | None = None,
        subject: str | None = None,
        surface: str = "python",
    ) -> None:
        identity = Identity(agent=agent or named_agent(), surface=surface, key=key)
        self._store = (Store.init if create else Store)(location.find(store), identity)
        self._subject = subject

    @classmethod
    def init(cls, store: StrPath | None = None, *, agent: str | None = None) -> Self:
        """Return a handle on a store, first making it or bringing its core shapes up to date."""
        return cls(store, agent=agent, create=True)

    def close(self) -> None:
        """Release the ledger, the indexes and the query workers. A `with` block does this as it ends."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def path(self) -> Path:
        """The store's folder."""
        return self._store.directory

    # Features with several commands

    @cached_property
    def decisions(self) -> camayoc.types.Decisions:
        """Decisions: record them, and find the one that settles a proposal."""
        from camayoc._knowledge.decisions.decisions import Decisions

        return Decisions(self._store)

    @cached_property
    def facts(self) -> camayoc.types.Facts:
        """Facts, their grounds, and whether they still hold."""
        from camayoc._knowledge.facts.facts import Facts

        return Facts(self._store)

    @cached_property
    def notes(self) -> camayoc.types.Notes:
        """Notes: whatever is neither a decision nor a fact."""
        from camayoc._knowledge.notes import Notes

        return Notes(self._store, self._subject)

    @cached_property
    def packs(self) -> camayoc.types.Packs:
        """Signed records, to and from other stores."""
        from camayoc._governance.sharing.packs import Packs

        return Packs(self._store)

    @cached_property
    def work(self) -> camayoc.types.Work:
        """Work items: what is blocked, and what is due for review."""
        from camayoc._knowledge.work.work import Work

        return Work(self._store)

    @cached_property
    def deployments(self) -> camayoc.types.Deployments:
        """Deployment events."""
        from camayoc._knowledge.deployments import Deployments

        return Deployments(self._store)

    @cached_property
    def shapes(self) -> camayoc.types.Shapes:
        """The sets of shapes that the gate enforces."""
        from camayoc._governance.shapes import Shapes

        return Shapes(self._store)

    @cached_property
    def tokens(self) -> camayoc.types.Tokens:
        """The server's tokens. Raises `ForbiddenError` on an agent's handle."""
        from camayoc._governance.tokens import Tokens

        return Tokens(self._store)

    # Setting up

    def follow(self) -> camayoc.types.Discovered:
        """Find the project's ADRs and instruction files, and save where they are under `[follow]`.

        Returns what is followed. An existing `[follow]` only gains ADR folders that are new. Nothing is
        looked for unless the store is a project's `.camayoc`, and a home folder is no project. Raises
        `UnreadableError` if the settings cannot be read or edited.
        """
        from camayoc._knowledge.decisions.discovery import follow

        return follow(self._store)

    def status(self) -> Status:
        """Return whether the gate is proven, the numbers of records and leads, and what is followed."""
        return status(self._store)

    def planes(self) -> list[Plane]:
        """Return each plane, with its tags and its number of records."""
        return planes(self._store)

    def prove(self) -> camayoc.types.Proof:
        """Send bad records for real, and return whether each was refused for its own rule.

        A gate that lets one in raises nothing, so read the `verdict`.
        """
        from camayoc._governance.proof.prove import prove

        return prove(self._store)

    @staticmethod
    def prove_server(url: str, *, token: str | None = None) -> camayoc.types.Proof:
        """As `prove`, over HTTP and with no store here. The token is by default CAMAYOC_TOKEN.

        Returns the proof. Raises `UnreachableError` if the URL or the token is malformed.
        """
        from camayoc._governance.proof.prove import prove_server

        return prove_server(url, token or os.environ.get("CAMAYOC_TOKEN"))

    def key(self, *, rotate: bool = False) -> camayoc.types.Key:
        """Return the public key that this handle signs with.

        `rotate` first replaces the user's key file, and is owner only.
        """
        from camayoc._governance.sharing.keys import describe_key

        return describe_key(self._store.identity, rotate=rotate)

    def embed(self, *, progress: camayoc.types.Progress | None = None, retry: bool = False) -> int:
        """Embed the records that wait for it now, and not at the next question. Returns their number.

        `progress` is told how many are done, of how many. `retry` tries a failed download again at once.
        """
        return self._store.search.embed(progress, retry=retry)

    # Checking a change

    @staticmethod
    def check(
        store: StrPath | None = None,
        *,
        base: str | None = None,
        staged: bool = False,
        diff: StrPath | None = None,
        all: bool = False,
        strict: bool = False,
        related: bool = True,
        suspected: bool = False,
        progress: camayoc.types.Progress | None = None,
    ) -> camayoc.types.CheckReport:
        """Return how a change fares against the checks in the store's `checks.toml`. No ledger is needed.

        The change is what is uncommitted, or one of: all since the merge base with `base`, what is `staged`,
        the unified diff in the file `diff`, or `all` the files. A violation raises nothing, so read `ok`.
        With `strict`, a broken reference or a dropped dependency also makes that false. Without `related`,
        the decisions that the change touches are not looked for. With `all`, `suspected` adds the
        references that may be broken. `progress` is told how much of the history is read. Raises
        `UnreadableError` for a bad checks file or diff, and `NotFoundError` for a base that this clone lacks.
        """
        from camayoc._knowledge.checks.checking import check

        return check(
            store,
            base=base,
            staged=staged,
            diff=diff,
            whole=all,
            strict=strict,
            related=related,
            suspected=suspected,
            progress=progress,
        )

    def _check(self, base: str | None) -> camayoc.types.CheckReport:
        """As `check`, with the indexes that this handle has open."""
        from camayoc._knowledge.checks.checking import check

        return check(self._store, base=base)

    def dropped(
        self, name: str | None = None, *, progress: camayoc.types.Progress | None = None
    ) -> list[camayoc.types.Dropped]:
        """Return the dependencies that git shows were removed, and the reverted changes, newest first.

        `name` keeps those with that in their name. `progress` is told how many commits are read, of how many.
        """
        from camayoc._knowledge.checks.binding import LocalCache
        from camayoc._knowledge.dropped import called, history

        root = self._store.project
        found = history(root, LocalCache(root, self.path), progress=progress)
        return found if name is None else called(name, found)

    # Asking

    def search(
        self,
        text: str | None = None,
        *,
        kind: str | None = None,
        entity: str | None = None,
        relation: str | None = None,
        grounded: str | None = None,
        due: bool = False,
        limit: int = 20,
    ) -> camayoc.types.Found:
        """Return the live records that hold this text, leads included.

        Any of `entity` to `due` keeps only facts. Raises `UsageError` if one is given with another `kind`,
        or `grounded` is not a state.
        """
        from camayoc._knowledge.facts.queries import Filters, search
        from camayoc._store.search.lookups import attributed

        found = search(self._store, text, kind, Filters(entity, relation, grounded, due), limit)
        return attributed(found, self._store.view, self._store.project)

    @overload
    def ask(
        self, name: None = None, params: Mapping[str, object] | None = None, *, as_of: str | None = None
    ) -> list[camayoc.types.ListedQuestion]: ...

    @overload
    def ask(
        self,
        name: str,
        params: Mapping[str, object] | None = None,
        *,
        as_of: str | None = None,
        sparql: str | None = None,
    ) -> camayoc.types.Results: ...

    def ask(
        self,
        name: str | None = None,
        params: Mapping[str, object] | None = None,
        *,
        as_of: str | None = None,
        sparql: str | None = None,
    ) -> camayoc.types.Results | list[camayoc.types.ListedQuestion]:
        """Return the rows of a question's stored query, or without a name the questions themselves.

        `sparql` is run in the stored query's place, with the same parameters. Raises `NotFoundError` if the
        question is unknown or has no query, `UsageError` for a missing or bad parameter, and what `query`
        raises. `as_of` is the ledger's time, not an ADR's date, and leaves out followed files.
        """
        from camayoc._knowledge.questions.asking import ask

        return ask(self._store, name, params or {}, as_of, sparql)

    @overload
    def competency(
        self,
        question: None = None,
        *,
        map: Literal[False] = False,
        coverage: bool = False,
        dry_run: bool = False,
    ) -> camayoc.types.Coverage: ...

    @overload
    def competency(
        self, question: str, *, map: Literal[False] = False, coverage: bool = False, dry_run: bool = False
    ) -> camayoc.types.MatchedQuestion: ...

    @overload
    def competency(
        self, question: str, *, map: Literal[True], coverage: bool = False, dry_run: bool = False
    ) -> camayoc.types.MappedQuestion: ...

    @overload
    def competency(
        self, question: str | None = None, *, map: bool = False, coverage: bool = False, dry_run: bool = False
    ) -> camayoc.types.Coverage | camayoc.types.MatchedQuestion | camayoc.types.MappedQuestion: ...

    def competency(
        self, question: str | None = None, *, map: bool = False, coverage: bool = False, dry_run: bool = False
    ) -> camayoc.types.Coverage | camayoc.types.MatchedQuestion | camayoc.types.MappedQuestion:
        """Return the stored query that a question matches, found locally or with `map` by Jev.

        Without a question, returns the suite's coverage. Raises `UsageError` if the options conflict, and
        with `map` what `Jev` raises.
        """
        from camayoc._knowledge.questions.competency import competency

        return competency(self._store, question, map=map, coverage=coverage, dry_run=dry_run)

    def why(self, ref: str) -> camayoc.types.Why:
        """Return who wrote a record, how it is known, and its subject's history."""
        from camayoc._governance.why import why

        return why(self._store, ref)

    def query(
        self,
        sparql: str,
        *,
        as_of: str | None = None,
        history: bool = False,
        bindings: Mapping[str, object] | None = None,
        seconds: float | None = None,
        rows: int | None = None,
        default_graphs: Sequence[str] = (),
        named_graphs: Sequence[str] = (),
    ) -> camayoc.types.Results:
        """Run a read-only SPARQL query, within limits on its time and rows, and return its results.

        `history` asks the PROV-O dataset instead of the live records. `bindings` gives variables their
        values: a string is an IRI, and an `rdflib.Literal`, number, boolean, date or time is a literal.
        `default_graphs` and `named_graphs` take the place of the query's FROM and FROM NAMED. Raises
        `UnreadableError` if the query cannot be parsed or run, and `LimitError` if it takes too long or its
        answer is too large. `history` is owner only. `as_of` is the ledger's time, not an ADR's date. Both
        leave out followed files.
        """
        if history:
            self._store.identity.require_owner("query the history")
        tx = (self._store.as_of if history else self._store.as_of_without_files)(as_of)
        return self._store.graph.query(
            sparql,
            as_of=tx,
            history=history,
            bindings=bindings,
            seconds=seconds,
            rows=rows,
            graphs=(default_graphs, named_graphs),
        )

    def graph(self) -> camayoc.types.Graph:
        """Return a snapshot as an `rdflib.Graph`. Changing it raises `RefusedError`."""
        return self._store.graph.rdflib_graph()

    # Writing RDF

    def write(
        self,
        rdf: str,
        *,
        format: str | None = None,
        dry_run: bool = False,
        scope: str | None = None,
        consent: str | None = None,
    ) -> camayoc.types.Written:
        """Write Turtle, N-Triples, JSON-LD or RDF/XML text, one record for each subject; all or nothing.

        Returns the counts. Raises `UnreadableError` if the text cannot be parsed, and `RefusedError` if it
        is empty or breaks a shape.
        """
        from camayoc._store.writing import write

        return write(self._store, rdf, format, dry_run=dry_run, scope=scope, consent=consent)

    def write_file(
        self,
        file: StrPath,
        *,
        format: str | None = None,
        dry_run: bool = False,
        scope: str | None = None,
        consent: str | None = None,
    ) -> camayoc.types.Written:
        """As `write`, from a file or from standard input (`-`).

        Returns the counts. Also raises `NotFoundError` if there is no such file.
        """
        from camayoc._formats.rdf import syntax_of

        format = format or syntax_of(os.fspath(file))
        return self.write(read_text(file), format=format, dry_run=dry_run, scope=scope, consent=consent)

    # Governing, which is the owner's alone

    def review(
        self,
        *,
        limit: int | None = None,
        text: str | None = None,
        kind: str | None = None,
        writer: str | None = None,
    ) -> list[camayoc.types.Pending]:
        """Return the challenges and leads, each beside the trusted record that it contests or resembles.

        `text` keeps those that have all its words, and `kind` is "lead" or "challenge". Owner only.
        """
        from camayoc._governance.review import review

        return review(self._store, limit, text=text, kind=kind, writer=writer)

    def promote(self, *refs: str, reason: str, as_adr: bool = False) -> camayoc.types.Promoted:
        """Vouch for leads, or carry out challenges; all or nothing.

        Returns what was written. Owner only. Raises `UsageError` without a ref or a reason, and
        `RefusedError` if one awaits no review, or what it contests has changed. `as_adr` then writes each
        decision as the repository's next ADR, and also takes one that is trusted already.
        """
        from camayoc._governance.review import promote, promote_as_adrs

        return (promote_as_adrs if as_adr else promote)(self._store, refs, reason)

    def reject(self, *refs: str, reason: str) -> camayoc.types.Ended:
        """End leads or challenges; all or nothing.

        Returns what was ended. Owner only. Raises `UsageError` without a ref or a reason, and
        `RefusedError` if one awaits no review.
        """
        from camayoc._governance.review import reject

        return reject(self._store, refs, reason)

    def forget(self, ref: str, *, reason: str | None = None) -> camayoc.types.Ended:
        """End a live record, and return what was ended. It stays in history.

        Owner only. Raises `UsageError` for a ground or a belief.
        """
        from camayoc._governance.corrections import forget

        return forget(self._store, ref, reason)

    def undo(self, tx: int | str | None = None) -> camayoc.types.Undone:
        """Write back what a transaction replaced; by default your own latest change that still stands.

        Returns what was restored and forgotten. Owner only. Raises `NotFoundError` if there is nothing to
        undo, and `RefusedError` if what it wrote was since changed or purged.
        """
        from camayoc._governance.corrections import undo

        return undo(self._store, tx)

    def purge(self, ref: str, *, reason: str | None = None, dry_run: bool = False) -> camayoc.types.Purged:
        """Erase a subject and all its history, for good. A dry run says what that would take.

        Returns what was erased, and what is out of reach. Owner only. Raises `UsageError` if the reason
        repeats the text to be erased.
        """
        from camayoc._governance.purge import purge

        return purge(self._store, ref, reason, dry_run=dry_run)

    # History

    def log(
        self,
        *,
        since: str | None = None,
        until: str | None = None,
        actor: str | None = None,
        ref: str | None = None,
        before: int | None = None,
        limit: int | None = None,
    ) -> list[camayoc.types.LogEntry]:
        """Return the transactions, newest first. `before` keeps those with a lower number, for paging.

        Owner only.
        """
        from camayoc._governance.log import log

        return log(self._store, since=since, until=until, actor=actor, ref=ref, before=before, limit=limit)

    def changes(self, *, since: str | None = None) -> camayoc.types.Changes:
        """Return the changes to the trusted records, oldest first, in the form that `work.changes` routes.

        Owner only.
        """
        from camayoc._governance.changes import changes

        return changes(self._store, since)

    # Auditing, for the owner alone

    def audit(self, *, checkpoint: StrPath | Mapping[str, Any] | None = None) -> camayoc.types.Audit:
        """Check the whole ledger, and that it still holds a checkpoint. Returns any damage, as `problems`.

        Owner only. Raises `NotFoundError` or `UnreadableError` if the checkpoint cannot be read.
        """
        from camayoc._governance.audit.audit import audit

        return audit(self._store, checkpoint)

    def checkpoint(self) -> camayoc.types.Checkpoint:
        """Return a signed note of the latest transaction, to keep away from the store. Owner only."""
        from camayoc._governance.audit.checkpoints import checkpoint

        return checkpoint(self._store)

    def export(
        self, format: str = "turtle", *, as_of: str | None = None, to: IO[bytes] | None = None
    ) -> camayoc.types.Exported:
        """Return the live records as RDF, with literals as written: in `text`, or streamed `to` a file.

        The file is binary. Owner only. Raises `UsageError` if the format is unknown or cannot hold a
        record. `as_of` is the ledger's time, not an ADR's date. Followed files are never exported.
        """
        from camayoc._governance.audit.exporting import export

        return export(self._store, format, as_of, to)

    def backup(self, file: StrPath) -> camayoc.types.Backup:
        """Copy one state of the ledger to a new file, or to standard output (`-`).

        Returns its size and latest transaction. Owner only. Raises `RefusedError` if the file exists, and
        `UnreachableError` if it cannot be written.
        """
        from camayoc._governance.audit.backups import backup

        return backup(self._store, file)

    @classmethod
    def restore(cls, file: StrPath, *, store: StrPath | None = None) -> Self:
        """Check a backup, make a store of it where there is none, and return a handle on that.

        Owner only. Raises `NotFoundError` or `UnreadableError` for the file, and `RefusedError` if it is
        damaged or a store is there.
        """
        from camayoc._governance.audit.backups import restore

        directory = location.find(store)
        restore(file, directory, Identity(agent=named_agent(), surface="python"))
        return cls(directory)

    # For Camayoc's own servers, hooks and page. These may change in any release.

    @classmethod
    def _of(cls, identity: Identity, store: StrPath | None, *, create: bool = False) -> Self:
        """A handle for whoever the caller has found to be there."""
        memory = object.__new__(cls)
        memory._store = (Store.init if create else Store)(location.find(store), identity)
        memory._subject = None
        return memory

    def _warm(self, progress: camayoc.types.Progress | None = None, *, dropped: bool = True) -> None:
        """Find the broken references, and what was dropped, so that no answer need wait for them."""
        from camayoc._knowledge.references.serving import warm

        warm(self._store, progress, dropped=dropped)

    def _leaves_out_files(self, as_of: str | None, *, ledger_only: bool) -> bool:
        return self._store.leaves_out_files(as_of, ledger_only=ledger_only)

    @property
    def _challenged(self) -> bool:
        """Whether any write of this handle was held as a challenge."""
        return self._store.gate.challenged

    def _retire_if_replaced(self) -> bool:
        """Whether the ledger that this handle opened was since removed or replaced. If so, open anew."""
        return self._store.retire_if_replaced()

    def _current(self) -> Self:
        """This handle, or one like it on the ledger that has taken the place of its own.

        The old one is not closed, since another thread may still be using it.
        """
        return self._of(self._store.identity, self.path) if self._retire_if_replaced() else self

    def _require_owner(self, action: str) -> None:
        """Raise `ForbiddenError` unless this is the owner's handle."""
        self._store.identity.require_owner(action)

    def _acting_as(self, name: str, role: TokenRole, *, surface: str = "http") -> Self:
        """A handle with another name and role, for a server. Only the owner's handle can make one.

        It shares this one's ledger, indexes and query workers, so close only this one.
        """
        other = object.__new__(type(self))
        other._store = self._store.shared_with(self._store.identity.lend(name, role, surface))
        other._subject = self._subject
        return other

    def _awaiting(self, *, limit: int = 3) -> list[Awaiting]:
        """The oldest challenges, then leads, in brief. Unlike `review`, it is open to agents."""
        from camayoc._governance.review import awaiting

        return awaiting(self._store, limit)

    @property
    def _health(self) -> Health:
        """How the repository stands with its memory now."""
        from camayoc._knowledge.health import Health

        return Health(self._store)

    def _neighbours(self, ref: str) -> Neighbours:
        """The subjects that a live record links to, and the live records that link to it."""
        from camayoc._governance.why import neighbours

        return neighbours(self._store, ref)

    def _document(self, ref: str) -> Whole | None:
        """The whole text of an ADR, as a tree of harmless elements."""
        from camayoc._governance.why import document

        return document(self._store, ref)

    def _stored_query(self, name: str) -> str:
        """The SPARQL that answers a question, with its patterns spelt out."""
        from camayoc._knowledge.questions.asking import stored_query

        return stored_query(self._store, name)
