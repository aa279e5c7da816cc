"""The decisions in order of date, counted by group, so that a page of them costs the same in any store."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import Literal

from camayoc._model.record import Record
from camayoc._model.vocabulary import SOURCE
from camayoc._store.attribution import decided_on
from camayoc._store.checkout.overlay import LINE, Followed
from camayoc._store.ledger import Ledger
from camayoc._store.search import words

Group = Literal["in-force", "lapsed", "leads", "all"]

_ORDER = "date DESC, added DESC, source DESC, line DESC, key DESC"
_GROUP = "CASE WHEN NOT trusted THEN 'leads' WHEN retired THEN 'lapsed' ELSE 'in-force' END"

SCHEMA = (
    # `line` is 0 unless it is followed.
    """CREATE TABLE listing (
        key INTEGER PRIMARY KEY, kind TEXT NOT NULL, date TEXT NOT NULL, added INTEGER NOT NULL,
        source TEXT NOT NULL, line INTEGER NOT NULL)""",
    "CREATE INDEX listing_in_order ON listing (date, added, source, line)",
    "CREATE INDEX listing_by_kind ON listing (kind, date, added, source, line)",
    "CREATE TABLE tallies (kind TEXT PRIMARY KEY, number INTEGER NOT NULL)",
    "INSERT INTO tallies VALUES ('in-force', 0), ('lapsed', 0), ('leads', 0)",
    """CREATE TRIGGER listed AFTER INSERT ON listing BEGIN
        UPDATE tallies SET number = number + 1 WHERE kind = new.kind; END""",
    """CREATE TRIGGER unlisted AFTER DELETE ON listing BEGIN
        UPDATE tallies SET number = number - 1 WHERE kind = old.kind; END""",
    """CREATE TRIGGER regrouped AFTER UPDATE OF kind ON listing BEGIN
        UPDATE tallies SET number = number + (kind = new.kind) - (kind = old.kind); END""",
    f"""CREATE TRIGGER restated AFTER UPDATE OF retired ON records BEGIN
        UPDATE listing SET kind = (SELECT {_GROUP} FROM records WHERE key = new.key) WHERE key = new.key;
        END""",
)


def add(db: sqlite3.Connection, key: int | None, record: Record, ledger: Ledger) -> None:
    line = int(record.text(LINE) or 1) if isinstance(record, Followed) else 0
    place = (decided_on(record, ledger) or "", ledger.original(record).added, record.text(SOURCE) or "", line)
    db.execute(
        f"INSERT INTO listing SELECT key, {_GROUP}, ?, ?, ?, ? FROM records WHERE key = ?", (*place, key)
    )


def tallies(db: sqlite3.Connection) -> dict[Group, int]:
    return dict(db.execute("SELECT kind, number FROM tallies"))


def page(db: sqlite3.Connection, group: Group, offset: int, limit: int) -> list[int]:
    """The keys of some decisions, newest first."""
    where = "" if group == "all" else "WHERE kind = :group"
    sql = f"SELECT key FROM listing {where} ORDER BY {_ORDER} LIMIT :limit OFFSET :offset"
    return [key for (key,) in db.execute(sql, {"group": group, "limit": limit, "offset": offset})]


def perhaps_holding(db: sqlite3.Connection, wanted: Sequence[str]) -> Iterator[tuple[int, Group]]:
    """Those with the longest of these words in any literal, and all followed ones, whose files say more."""
    found = "FROM listing WHERE line OR (SELECT instr(folded, ?) FROM records WHERE key = listing.key)"
    return db.execute(f"SELECT key, kind {found} ORDER BY {_ORDER}", (words.fold(max(wanted, key=len)),))
