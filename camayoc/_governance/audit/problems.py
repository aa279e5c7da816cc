"""What an audit finds wrong, and where."""

from typing import TypedDict

from camayoc._base import limits


class Problem(TypedDict):
    """`where` is for people. `tx`, `record` (an id) and `iri` give the same place, as far as it is known."""

    where: str
    problem: str
    tx: int | None
    record: str | None
    iri: str | None


class Problems:
    """Counts every problem and keeps the first of them, so that a ruined ledger cannot fill the memory."""

    def __init__(self) -> None:
        self.kept: list[Problem] = []
        self.count = 0

    def add(
        self,
        where: str,
        problem: str,
        *,
        tx: int | None = None,
        record: str | None = None,
        iri: str | None = None,
    ) -> None:
        self.count += 1
        if self.count <= limits.PROBLEMS_SHOWN:
            self.kept.append({"where": where, "problem": problem, "tx": tx, "record": record, "iri": iri})

    def in_transaction(self, tx: int, problem: str) -> None:
        self.add(f"tx:{tx}", problem, tx=tx)

    def in_record(self, record: str, tx: int | None, problem: str, iri: str | None = None) -> None:
        where = f"record {record}" + (f" <{iri}>" if iri else "") + (f" of tx:{tx}" if tx else "")
        self.add(where, problem, tx=tx, record=record, iri=iri)
