import random
from contextlib import nullcontext
from datetime import UTC, datetime

import pytest

from camayoc import Memory
from camayoc._base import times
from camayoc._model.change import Change, Operation
from camayoc._model.vocabulary import CAM, DECISION, TYPE
from camayoc._store.ledger import GENESIS, Position, Shelf, rows

A, B, C = (f"urn:example:{name}" for name in "abc")
SEE, PART = "urn:example:see", "urn:example:part"


def write(memory, iri, choice, *, links=(), provenance="declared"):
    linked = "".join(f"; <{predicate}> <{target}> " for predicate, target in links)
    tag = f'cam:provenance "{provenance}" ; cam:declaredBy "ryu"'
    return memory.write(f'<{iri}> a cam:Decision ; cam:chose "{choice}" ; {tag} {linked}.')["tx"]


def forget(memory, iri):
    return memory._store.gate.admit(Change(Operation("forget"), forget=[iri])).tx


def chosen(records):
    return [record.text(CAM + "chose") for record in records]


def test_a_record_is_found_by_subject_id_and_prefix(memory, ledger):
    tx = write(memory, A, "one")
    record = ledger.live(A)
    assert (record.iri, record.added, record.ended) == (A, tx, None)
    assert ledger.record(record.id).body == record.body
    assert [found.id for found in ledger.starting_with(record.id[:11], 2)] == [record.id]
    assert ledger.transaction(tx).added_ids == [record.id]
    assert len(ledger.starting_with("", 1)) == 1


def test_what_is_absent_is_none(ledger):
    assert ledger.current(A) is ledger.record("0" * 64) is ledger.transaction(9) is ledger.position(9) is None
    assert ledger.history(A) == list(ledger.linking_to(A)) == []


def test_a_forgotten_subject_has_a_tombstone_and_a_past(memory, ledger):
    first, second, last = write(memory, A, "one"), write(memory, A, "two"), forget(memory, A)
    assert ledger.live(A) is None
    assert ledger.current(A).is_tombstone
    assert [(r.added, r.ended) for r in ledger.history(A)] == [(first, second), (second, last), (last, None)]
    assert chosen(ledger.ever_of_class(DECISION)) == ["one", "two"]
    assert ledger.live(A, first - 1) is None


def test_the_tag_chooses_the_shelf(memory, ledger):
    write(memory, A, "known")
    write(memory, B, "guessed", provenance="inferred")
    write(memory, C, "gone")
    forget(memory, C)
    assert chosen(ledger.shelved([Shelf.TRUSTED])) == ["known"]
    assert chosen(ledger.shelved([Shelf.QUARANTINE])) == ["guessed"]
    assert [ledger.count(shelf) for shelf in Shelf] == [1, 1, 1, 1]


def test_links_whose_keys_collide_are_told_apart(memory, ledger, monkeypatch):
    monkeypatch.setattr(rows, "link_key", lambda iri: 7)
    write(memory, A, "sees", links=[(SEE, C)])
    write(memory, B, "is part", links=[(PART, C)])
    assert chosen(ledger.linking_to(C, SEE)) == ["sees"]
    assert chosen(ledger.linking_to(C)) == ["sees", "is part"]
    assert chosen(ledger.linking_to(A)) == []


@pytest.mark.parametrize("seed", range(3))
def test_every_past_state_reads_as_a_plain_model_of_it(memory, ledger, check_chain, seed):
    chance, live, states = random.Random(seed), {}, {1: {}}
    for step in range(40):
        iri = chance.choice([A, B, C])
        live.pop(iri, None)
        if ledger.live(iri) and chance.random() < 0.3:
            tx = forget(memory, iri)
        else:
            links = chance.sample([(p, target) for p in (SEE, PART) for target in (A, B, C)], 2)
            tx = write(memory, iri, step, links=links)
            live[iri] = (str(step), links)
        states[tx] = dict(live)

    for tx, state in [*states.items(), (None, live)]:
        assert chosen(ledger.shelved(as_of=tx)) == [choice for choice, _ in state.values()]
        assert chosen(ledger.linking_to(DECISION, TYPE, tx)) == [choice for choice, _ in state.values()]
        for iri in (A, B, C):
            assert chosen(filter(None, [ledger.live(iri, tx)])) == [*state.get(iri, ())[:1]]
            seeing = [choice for choice, links in state.values() if (SEE, iri) in links]
            assert chosen(ledger.linking_to(iri, SEE, tx)) == seeing
    for tx, state in states.items():
        delta = ledger.delta(ledger.position(tx))
        then, now = ({choice for choice, _ in each.values()} for each in (state, live))
        assert delta.head == ledger.head()
        assert (set(chosen(delta.removed)), set(chosen(delta.added))) == (then - now, now - then)
    check_chain(ledger)


def test_a_delta_from_genesis_is_the_live_records(memory, ledger):
    write(memory, A, "one")
    write(memory, A, "two")
    delta = ledger.delta(GENESIS)
    assert (chosen(delta.removed), chosen(delta.added)) == ([], ["two"])


def test_there_is_no_delta_from_the_future_or_another_branch(memory, ledger, monkeypatch):
    monkeypatch.delenv("CAMAYOC_LEDGER", raising=False)
    write(memory, A, "one")
    head = ledger.head()
    with Memory.init("other") as other:
        write(other, A, "one")
        assert ledger.delta(other._store.ledger.head()) is None
    assert ledger.delta(Position(head.tx + 1, head.hash)) is None


def test_times_never_decrease_and_name_transactions(memory, ledger, monkeypatch):
    for year in (2101, 2103, 2102, 2105):
        monkeypatch.setattr(times, "now", lambda year=year: datetime(year, 1, 1, tzinfo=UTC))
        write(memory, A, year)
    assert [t.time[:4] for t in ledger.transactions(1, newest_first=True)] == ["2105", "2103", "2103", "2101"]
    moments = [times.stamp(datetime(year, 1, 1, tzinfo=UTC)) for year in (1999, 2100, 2101, 2102, 2103, 2200)]
    assert [ledger.tx_at(time) for time in moments] == [0, 1, 2, 4, 4, 5]


def test_the_hash_covers_every_field_but_the_text_that_a_purge_erases(memory, ledger):
    transaction, before = ledger.transaction(write(memory, A, "one")), ledger.position(1).hash
    edits = {"tx": 9, "time": "", "operation": "", "reason_digest": "0", "signer": b"", "added": []}
    edits |= {"ended": ["0"], "purged": ["0"]}
    edited = [transaction._replace(**{name: value}) for name, value in edits.items()]
    actor = transaction.actor
    edited += [transaction._replace(actor=actor._replace(**{name: ""})) for name in actor._fields]
    assert transaction.hash not in {each.compute_hash(ledger.store_id, before) for each in edited}
    assert transaction.hash != transaction.compute_hash("another store", before)
    assert transaction.hash != transaction.compute_hash(ledger.store_id, GENESIS.hash)
    assert transaction.hash == transaction._replace(reason="any").compute_hash(ledger.store_id, before)


def test_an_error_while_writing_rolls_everything_back(memory, ledger, check_chain):
    with pytest.raises(ZeroDivisionError), ledger.writing():
        write(memory, A, "one")
        raise ZeroDivisionError
    assert ledger.current(A) is None
    assert write(memory, A, "two") == 2
    check_chain(ledger)


@pytest.mark.parametrize("in_transaction", [False, True])
def test_a_half_read_scan_hides_no_later_write_and_blocks_none(memory, ledger, in_transaction):
    for name in "abcd":
        write(memory, f"urn:example:{name}", "one")
    with ledger.reading() if in_transaction else nullcontext():
        abandoned = ledger.shelved()
        next(abandoned)
    with Memory() as other:
        tx = write(other, A, "two")
    assert (ledger.head().tx, write(memory, A, "three")) == (tx, tx + 1)
