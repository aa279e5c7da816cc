SAID = {"provenance": "declared", "by": "ryu", "as_adr": True}


def test_topics_paths_and_amendments_are_read_from_the_file(memory):
    memory.decisions.decide("Use queues", about="jobs, mail", path="src/**", **SAID)
    second = memory.decisions.decide("Mail skips the queue", amends="ADR-1", **SAID)["iri"]

    rows = [(row["about"], row["paths"], row["amended_by"]) for row in memory.decisions.list()]
    assert rows == [(["jobs, mail"], ["src/**"], [second]), ([], [], [])]


def test_a_record_that_was_amended_by_hand_says_so(memory, project):
    memory.decisions.decide("Use queues", **SAID)
    (project / "docs/adr/0002-mail.md").write_text("# Mail\n\nAmends: ADR 1\n\n## Decision\n\nSend it now.\n")

    older, newer = sorted(memory.decisions.list(), key=lambda row: row["source"])
    assert (older["amended_by"], newer["amends"]) == ([newer["iri"]], [older["iri"]])
