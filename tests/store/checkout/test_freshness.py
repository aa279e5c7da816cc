def test_one_large_write_is_not_gone_through_again_by_every_read(memory, monkeypatch):
    note = '<urn:x:{0}> a cam:Decision ; cam:chose "c{0}" ; cam:provenance "declared" ; cam:declaredBy "a" .'
    memory.write("\n".join(map(note.format, range(250))), format="turtle")
    memory.decisions.settled("queue", method="lexical")
    ledger, read = type(memory._store.ledger), []
    record = ledger.record
    monkeypatch.setattr(ledger, "record", lambda self, key: read.append(key) or record(self, key))
    assert memory.decisions.settled("queue", method="lexical")["searched"] == 250
    assert read == []
