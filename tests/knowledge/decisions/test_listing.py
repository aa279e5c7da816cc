"""A first page is found without reading the rest, and is the start of the whole list."""

import random

import pytest

from camayoc._store.ledger import rows
from camayoc.types import Decision

DECLARED = {"provenance": "declared"}


@pytest.mark.parametrize("seed", range(3))
def test_pages_agree_with_the_whole_list(memory, seed):
    chance, iris = random.Random(seed), []
    for number in range(16):
        older = chance.choice(iris) if iris and chance.random() < 0.3 else None
        tag = "inferred" if not older and chance.random() < 0.2 else "declared"
        iris.append(memory.decisions.decide(f"Choice {number}", supersedes=older, provenance=tag)["iri"])
        if chance.random() < 0.4:
            memory.forget(gone := chance.choice(iris))
            memory.undo() if chance.random() < 0.7 else iris.remove(gone)
        every, in_force = memory.decisions.list(all=True), memory.decisions.list()
        for limit in (1, 3):
            assert memory.decisions.list(all=True, limit=limit) == every[:limit]
            assert memory.decisions.list(limit=limit) == in_force[:limit]
        for text in ("", "choice"):
            page = memory.decisions._browse(text, group="all")
            assert [
                {name: row[name] for name in Decision.__annotations__} for row in page["decisions"]
            ] == every[::-1]
            assert (page["counts"]["all"], page["counts"]["in-force"]) == (len(every), len(in_force))
        overruled = {older["iri"] for row in page["decisions"] for older in row["overrules"]}
        assert overruled == {row["iri"] for row in every if row["superseded_by"]}


def test_a_first_page_reads_only_its_own_records(memory, monkeypatch):
    said = 'a cam:Decision ; cam:chose "Tabs" ; cam:provenance "inferred" .'
    memory.write("\n".join(f"<urn:example:d{number}> {said}" for number in range(200)))
    memory.decisions._browse()
    read, to_record = [], rows.to_record
    monkeypatch.setattr(rows, "to_record", lambda row: read.append(row) or to_record(row))
    assert len(memory.decisions.list(all=True, limit=5)) == 5
    assert memory.decisions._browse(group="leads", limit=5)["counts"]["leads"] == 200
    assert len(read) < 30
