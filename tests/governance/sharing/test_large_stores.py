"""What keeps sharing small in memory changes nothing that is shared."""

import json

from camayoc._governance.sharing.record_set import RecordSet
from camayoc._model.record import Record


def test_a_pack_in_pieces_is_the_same_text(memory):
    def both():
        whole = json.dumps(memory.packs.share(), ensure_ascii=False) + "\n"
        return whole, "".join(memory.packs._share_as_text(None, None, "shareable"))

    assert len(set(both())) == 1
    writes = [
        memory.decisions.decide(choice, provenance="declared") for choice in ("Tabs", "Spaces 🧶", "Both")
    ]
    memory.forget(writes[0]["iri"])
    whole, pieces = both()
    assert pieces == whole and len(json.loads(pieces)["records"]) == 3


def test_a_record_is_read_from_the_ledger_only_if_the_very_same_one_is_there(memory):
    ledger = memory._store.ledger
    held = ledger.record(memory.decisions.decide("Tabs", provenance="declared")["id"])
    copy = Record(held.id, held.body, held.signer, held.signature)
    resigned = Record(held.id, held.body, bytes(32), bytes(64))
    assert RecordSet(ledger, [copy])[held.id].added == held.added
    assert RecordSet(ledger, [resigned])[held.id] is resigned
    memory.purge(held.iri)
    assert RecordSet(ledger, [copy])[held.id] is copy
