import pytest

from camayoc._model.record import Draft, Record, Tag, Writer
from camayoc._model.signing import Signer
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import CAM
from camayoc._store.ledger import Actor, SqliteLedger, Transaction
from camayoc._store.ledger.appending import append
from camayoc._store.search import SearchIndex

TIME = "2026-01-01T00:00:00Z"


class Shelves:
    """A real ledger and its index, written to below the gate so that any class or purge can be staged."""

    def __init__(self, folder):
        SqliteLedger.create(folder / "ledger.sqlite")
        self.ledger = SqliteLedger(folder / "ledger.sqlite")
        self.folder = folder / "index"
        self.index = SearchIndex(self.folder, self.ledger)
        self._signer = Signer(bytes(32))

    def put(self, name, of_class="Decision", tag="declared", supersedes=None, **texts):
        properties = {CAM + key: Literal(text) for key, text in texts.items()}
        properties[CAM + "supersedes"] = supersedes and f"urn:x:{supersedes}"
        draft = Draft.of(f"urn:x:{name}", CAM + of_class, Tag(tag), properties)
        old = self.ledger.current(draft.iri)
        writer = Writer("ryu", "owner")
        new = Record.sign(
            draft, signer=self._signer, writer=writer, agent="", time=TIME, previous=old and old.id
        )
        self._append([new], [old] if old else [])

    def purge(self, name):
        old = self.ledger.current(f"urn:x:{name}")
        self._append([], [old], [old.id])

    def names(self, text, **options):
        return [
            match["iri"].removeprefix("urn:x:") for match in self.index.search(text, **options)["matches"]
        ]

    def _append(self, added, ended, purged=()):
        with self.ledger.writing():
            transaction = Transaction.sign(
                store_id=self.ledger.store_id,
                after=self.ledger.head(),
                time=TIME,
                actor=Actor("ryu", "owner", "library"),
                operation="write",
                reason=None,
                added=added,
                ended=[record.id for record in ended],
                purged=purged,
                signer=self._signer,
            )
            append(self.ledger, transaction, added, ended)


@pytest.fixture
def shelves(tmp_path):
    shelves = Shelves(tmp_path)
    yield shelves
    shelves.ledger.close()
