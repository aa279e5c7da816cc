from camayoc._store.checkout import building


def test_one_large_write_is_not_gone_through_again_by_every_read(memory, monkeypatch):
    note = '<urn:x:{0}> a cam:Decision ; cam:chose "c{0}" ; cam:provenance "declared" ; cam:declaredBy "a" .'
    memory.write("\n".join(map(note.format, range(250))), format="turtle")
    memory.decisions.settled("queue", method="lexical")
    ledger, read = type(memory._store.ledger), []
    record = ledger.record
    monkeypatch.setattr(ledger, "record", lambda self, key: read.append(key) or record(self, key))
    assert memory.decisions.settled("queue", method="lexical")["searched"] == 250
    assert read == []


def test_a_commit_seen_before_is_not_listed_again_unless_its_files_differ(repository, monkeypatch):
    def rules_on(branch):
        repository.git("checkout", "-q", branch)
        return [row["title"] for row in repository.memory.decisions.list()]

    repository.rules("Never use tabs.")
    repository.commit()
    repository.git("checkout", "-qb", "other")
    repository.rules("Always use tabs.")
    repository.commit()
    assert (rules_on("main"), rules_on("other")) == (["Never use tabs."], ["Always use tabs."])
    with monkeypatch.context() as patch:
        patch.delattr(building, "Builder")
        assert (rules_on("main"), rules_on("other")) == (["Never use tabs."], ["Always use tabs."])
    repository.rules("Never push to main.", file="CLAUDE.md")
    assert sorted(rules_on("main")) == ["Never push to main.", "Never use tabs."]


def test_one_look_holds_until_a_write_or_its_end(repository):
    memory, checkout = repository.memory, repository.memory._store.checkout
    repository.rules("Never use tabs.")
    with checkout.one_look():
        assert checkout.overlay().summary.rules == 1
        repository.rules("Never use tabs.", "Never push to main.")
        assert checkout.overlay().summary.rules == 1
        memory.decisions.decide("Use queues", provenance="declared")
        assert checkout.overlay().summary.rules == 2
        repository.rules("Never push to main.")
    assert checkout.overlay().summary.rules == 1
