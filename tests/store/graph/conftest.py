import pytest

from camayoc._base import times
from camayoc._formats import rdf
from camayoc._model.record import Draft, Record, Writer
from camayoc._model.signing import Signer, new_seed
from camayoc._store.graph import GraphIndex
from camayoc._store.ledger import Actor, SqliteLedger, Transaction
from camayoc._store.ledger.appending import append


class Bench:
    """A real ledger and its index, with no gate between, so that tests can write anything."""

    def __init__(self, root):
        SqliteLedger.create(root / "ledger.sqlite")
        self.ledger = SqliteLedger(root / "ledger.sqlite")
        self.directory = root / "graph"
        self.axioms = ""
        self.index = self.attach()
        self._signer = Signer(new_seed())

    def attach(self):
        return GraphIndex(self.directory, self.ledger, lambda: self.axioms)

    def write(self, name, turtle, *, provenance="declared", of_class="cam:Note", purged=()):
        """Replace the record of `<urn:name>`. Gives the transaction's number."""
        iri, time, ledger = f"urn:{name}", times.stamp(times.now()), self.ledger
        triples = rdf.parse(f'<{iri}> a {of_class} ; cam:provenance "{provenance}" ; {turtle} .', "turtle")
        with ledger.writing():
            old = ledger.current(iri)
            record = Record.sign(
                Draft(iri, triples),
                signer=self._signer,
                writer=Writer("ryu", "owner"),
                agent=ledger.store_id,
                time=time,
                previous=old and old.id,
            )
            transaction = Transaction.sign(
                store_id=ledger.store_id,
                after=ledger.head(),
                time=time,
                actor=Actor("ryu", "owner", "library"),
                operation="write",
                reason=None,
                added=[record],
                ended=[old.id] if old else [],
                purged=purged,
                signer=self._signer,
            )
            append(ledger, transaction, [record], [old] if old else [])
            ledger.execute(
                "UPDATE records SET body = NULL WHERE id = ?", [(bytes.fromhex(i),) for i in purged]
            )
        return transaction.tx

    def column(self, sparql, **options):
        """The first column of an answer, as sorted text."""
        return sorted(getattr(row[0], "text", row[0]) for row in self.index.query(sparql, **options).rows)

    def labels(self, **options):
        return self.column("SELECT ?label { ?s rdfs:label ?label }", **options)

    def files(self):
        return [file for file in self.directory.rglob("*") if file.is_file()]


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path)
    yield bench
    bench.index.close()


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Three trusted notes and a lead, for tests that only read."""
    bench = Bench(tmp_path_factory.mktemp("library"))
    bench.write("a", 'rdfs:label "alpha" ; cam:about <urn:db>')
    bench.write("b", 'rdfs:label "beta" ; cam:about <urn:db>')
    bench.write("c", 'rdfs:label "gamma" ; cam:about <urn:ui>')
    bench.write("d", 'rdfs:label "guess" ; cam:about <urn:db>', provenance="inferred")
    yield bench
    bench.index.close()
