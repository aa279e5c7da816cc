"""Decisions and lessons as the items of a notice, without those that the agent knows."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from camayoc._agents.lines import Row, decision_line, lesson_line
from camayoc._agents.listener import Item, Listener
from camayoc._base import limits
from camayoc._knowledge.decisions.rows import look_up

if TYPE_CHECKING:
    from camayoc._knowledge.lessons import Lesson
    from camayoc._store.checkout.view import View
    from camayoc._store.store import Store


class News:
    """Rows as items for one listener."""

    def __init__(self, store: "Store", listener: Listener) -> None:
        self._store, self._listener = store, listener

    def is_known(self, row: Row) -> bool:
        """Whether the model has just written it, or the host has given it any file that has this rule."""
        if row["uncommitted"] and self._listener.was_told(row["source"]):
            return True
        if row["origin"] != "rule":
            return False
        followed = self._view.overlay.rows.get(row["iri"])
        places = followed.places if followed and followed.places else [(row["source"] or "", 1)]
        return any(self._listener.has_loaded(file, line) for file, line in places)

    def decisions(self, rows: Iterable[Row]) -> Iterator[list[Item]]:
        """Each decision with its amendments, without which it would mislead."""
        seen = set[str]()
        for row in rows:
            if group := [_item(each) for each in self._amended(row, seen)]:
                yield group

    def _amended(self, row: Row, seen: set[str]) -> Iterator[Row]:
        if row["iri"] in seen:
            return
        seen.add(row["iri"])
        # A match lacks the reason and the options.
        whole = row if "over" in row else {**(self._described(row["iri"]) or {}), **row}
        yield whole
        for amendment in filter(None, map(self._described, whole.get("amended_by", ()))):
            yield from self._amended(amendment, seen)

    def _described(self, iri: str) -> Row | None:
        return look_up(iri, self._view, self._store.project)

    @cached_property
    def _view(self) -> "View":
        return self._store.view


def lessons(rows: Iterable["Lesson"]) -> list[list[Item]]:
    distinct = {row["id"]: row for row in rows}
    return [[Item(name, lesson_line(row, limits.HOOK_RULE_CHARACTERS))] for name, row in distinct.items()]


def _item(row: Row) -> Item:
    """An ADR has a file to read on in. Of a rule, the end may be the exception."""
    room = limits.HOOK_ADR_CHARACTERS if row["origin"] == "adr" else limits.HOOK_RULE_CHARACTERS
    return Item(row["id"] or row["iri"], decision_line(row, room))
