from camayoc._store.ledger import rows


def test_a_much_linked_subject_reads_only_the_links_that_are_shown(memory, monkeypatch):
    lead = 'a cam:WorkItem ; cam:provenance "inferred"'
    linked = (f"<urn:example:w{n}> {lead} ; cam:about <urn:example:hub> ." for n in range(300))
    memory.write("\n".join([f"<urn:example:hub> {lead} ; cam:about <urn:example:w0> .", *linked]))
    read, to_record = [], rows.to_record
    monkeypatch.setattr(rows, "to_record", lambda row: read.append(row) or to_record(row))
    told = memory.why("urn:example:hub")
    assert (len(told["linked_from"]), told["links_cut"]) == (20, True)
    assert 20 < len(read) < 40
    assert memory.why("urn:example:w0")["links_cut"] is False
    assert memory.forget("urn:example:hub")["status"] == "recorded"
