"""Adding to the ledger. Only the gate may import this, and it calls it inside `Ledger.writing`."""

from collections.abc import Sequence

from camayoc._model.record import Record
from camayoc._store.ledger import rows
from camayoc._store.ledger.chain import Position, Transaction
from camayoc._store.ledger.ledger import Ledger

_INSERT_TRANSACTION = f"INSERT INTO transactions VALUES ({', '.join('?' * 15)})"


def append(
    ledger: Ledger, transaction: Transaction, added: Sequence[Record], ended: Sequence[Record]
) -> None:
    ledger.execute(_INSERT_TRANSACTION, [rows.from_transaction(transaction)])
    ledger.expect(Position(transaction.tx, transaction.hash))
    if ended:
        _end(ledger, ended, transaction.tx)
    [(first,)] = ledger.select("SELECT coalesce(max(seq), 0) + 1 FROM records")
    numbered = list(enumerate(added, first))
    ledger.execute(
        "INSERT INTO records VALUES (?, ?, ?, ?, ?, NULL, ?, ?, ?)",
        (rows.from_record(seq, record, transaction.tx) for seq, record in numbered),
    )
    links = ((*link, seq) for seq, record in numbered for link in rows.links_of(record))
    ledger.execute("INSERT INTO links VALUES (?, ?, 0, ?)", links)
    if transaction.purged:
        _erase(ledger, transaction.purged)


def _erase(ledger: Ledger, digests: Sequence[str]) -> None:
    """Blank the records and reasons with these digests. `Ledger.scrub` then clears the files."""
    for record in filter(None, map(ledger.record, digests)):
        key = bytes.fromhex(record.id)
        ledger.execute(
            "DELETE FROM links WHERE target = ? AND predicate = ? AND ended = ?"
            " AND seq = (SELECT seq FROM records WHERE id = ?)",
            [] if record.purged else [(*link, record.ended or 0, key) for link in rows.links_of(record)],
        )
        ledger.execute("UPDATE records SET body = NULL WHERE id = ?", [(key,)])
    wanted = set(digests)
    reasoned = ledger.select("SELECT tx, reason_digest FROM transactions WHERE reason IS NOT NULL")
    numbers = [(tx,) for tx, digest in reasoned if digest in wanted]
    ledger.execute("UPDATE transactions SET reason = NULL, reason_salt = NULL WHERE tx = ?", numbers)


def _end(ledger: Ledger, records: Sequence[Record], tx: int) -> None:
    ledger.execute("UPDATE records SET ended = ? WHERE id = ?", ((tx, bytes.fromhex(r.id)) for r in records))
    ledger.execute(
        "UPDATE links SET ended = ? WHERE target = ? AND predicate = ? AND ended = 0"
        " AND seq = (SELECT seq FROM records WHERE id = ?)",
        ((tx, *link, bytes.fromhex(r.id)) for r in records if not r.purged for link in rows.links_of(r)),
    )
