import hashlib

import pytest

from camayoc._model.signing import is_signed
from camayoc._store.ledger import GENESIS, inspection


@pytest.fixture
def ledger(memory):
    return memory._store.ledger


@pytest.fixture
def check_chain():
    """Assert that a ledger is one signed chain, and holds whole exactly the records that the chain names."""

    def check(ledger):
        assert inspection.file_faults(ledger) == []
        previous, time, added, ended = GENESIS, "", {}, {}
        for transaction in ledger.transactions():
            assert transaction.tx == previous.tx + 1
            assert transaction.time >= time
            assert transaction.hash == transaction.compute_hash(ledger.store_id, previous.hash)
            assert is_signed(bytes.fromhex(transaction.hash), transaction.signature, transaction.signer)
            added |= dict.fromkeys(transaction.added_ids, transaction.tx)
            ended |= dict.fromkeys(transaction.ended, transaction.tx)
            previous, time = ledger.position(transaction.tx), transaction.time
        records, latest = list(ledger.all_records()), {}
        assert {r.id: (r.added, r.ended) for r in records} == {i: (added[i], ended.get(i)) for i in added}
        for record in records:
            assert record.id == hashlib.sha256(record.body.encode()).hexdigest()
            assert is_signed(bytes.fromhex(record.id), record.signature, record.signer)
            assert record.previous == latest.get(record.iri)
            latest[record.iri] = record.id
        assert {record.id for record in records if record.ended is None} == set(latest.values())

    return check
