"""Adding to the ledger. Only the gate may import this, and it calls it inside `Ledger.writing`."""

from collections.abc import Sequence

from camayoc._ledger import rows
from camayoc._ledger.chain import Transaction
from camayoc._ledger.ledger import Ledger
from camayoc._record import Record

_INSERT_TRANSACTION = f"INSERT INTO transactions VALUES ({', '.join('?' * 15)})"


def append(
    ledger: Ledger, transaction: Transaction, added: Sequence[Record], ended: Sequence[Record]
) -> None:
    ledger.execute(_INSERT_TRANSACTION, [rows.from_transaction(transaction)])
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


def _end(ledger: Ledger, records: Sequence[Record], tx: int) -> None:
    ledger.execute("UPDATE records SET ended = ? WHERE id = ?", ((tx, bytes.fromhex(r.id)) for r in records))
    ledger.execute(
        "UPDATE links SET ended = ? WHERE target = ? AND predicate = ? AND ended = 0"
        " AND seq = (SELECT seq FROM records WHERE id = ?)",
        ((tx, *link, bytes.fromhex(r.id)) for r in records if not r.purged for link in rows.links_of(r)),
    )
