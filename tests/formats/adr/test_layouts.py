import pytest


def record(status=None, title="Use queues"):
    return f"# {title}\n\n" + f"Status: {status}\n\n" * bool(status) + "## Decision\n\nQueue it.\n"


@pytest.mark.parametrize("folder", ["0001", "0002-2fa", "adr-3-queues", "2024-03-05-queues", "use-queues"])
def test_a_record_may_have_a_folder_to_itself(read, folder):
    found = read({f"{folder}/README.md": record("Rejected"), "README.md": record("Accepted")})
    assert [(adr.path.parent.name, adr.status) for adr in found.adrs] == [(folder, "rejected")]


@pytest.mark.parametrize("folder", ["2024", "storage", "NNNN-template"])
def test_the_readme_of_any_other_folder_is_no_record(read, folder):
    text = record("Accepted" if "template" in folder else None)
    assert read({f"{folder}/README.md": text}).adrs == []


def test_a_sidecar_gives_the_fields(read):
    found = read(
        {"12-q/README.md": record(), "12-q/kep.yaml": "status: withdrawn\ncreation-date: 2022-03-14"}
    )
    assert [(adr.status, adr.date) for adr in found.adrs] == [("rejected", "2022-03-14")]
    assert found.skipped == found.warnings == []


def test_an_empty_sidecar_is_reported(read):
    found = read({"12-q/README.md": record(), "12-q/kep.yaml": ""})
    assert [why for _, why in found.warnings] == ["Its kep.yaml gives no status."]


def test_a_record_whose_sidecar_cannot_be_read_is_not_put_in_force(read):
    found = read({"12-q/README.md": record(), "12-q/metadata.yaml": b"status: \xff"})
    assert (found.adrs, [path.name for path in found.unreadable]) == ([], ["README.md"])
    assert "metadata.yaml" in found.skipped[0][1]


@pytest.mark.parametrize(
    ("folder", "own", "status", "warns"),
    [
        ("rejected", None, "rejected", False),
        ("3_Rejected/storage", None, "rejected", False),
        ("archive", None, "deprecated", False),
        ("drafts", None, "proposed", False),
        ("archive", "Superseded", "superseded", False),
        ("rejected", "Accepted", "rejected", True),
        ("archive", "Accepted", "accepted", True),
        ("accepted", "Rejected", "rejected", False),
        ("review", None, None, False),
        ("rejected-payments", None, None, False),
    ],
)
def test_a_folder_may_give_the_status(read, folder, own, status, warns):
    found = read({f"{folder}/1-q.md": record(own)})
    assert (found.adrs[0].status, bool(found.warnings)) == (status, warns)


@pytest.mark.parametrize(("own", "named"), [('"0017"', '"0017"'), ("ADR-17", "17"), ("canary", "canary")])
def test_an_id_in_front_matter_names_a_record(read, own, named):
    old, new = (f"---\n{keys}\n---\n{record('Accepted')}" for keys in (f"id: {own}", f"supersedes: {named}"))
    assert [adr.status for adr in read({"a.md": old, "b.md": new}).adrs] == ["superseded", "accepted"]


@pytest.mark.parametrize(
    ("name", "text", "is_dated"),
    [
        ("DECISIONS.md", "# Decisions\n## ADR-001: Poll\nStatus: Rejected\n## ADR-002: Queue\nWe do.", False),
        ("notes.md", "# ADR-1: Poll\n## Status\nRejected\n# ADR-2: Queue\n## Decision\nWe do.", False),
        (
            "log.md",
            "# Decision log\n## Decision 1: Poll\nStatus: Rejected\n## Decision 2: Queue\nWe do.",
            False,
        ),
        ("adr.md", "# Ours\n## Jobs\n### D1. Poll\nStatus: Rejected\n### D2. Queue\nDecision: We do.", False),
        ("decisions.adoc", "= Log\n\n== 1. Poll\nStatus:: Rejected\n\n== 2. Queue\nDecision:: We do.", False),
        (
            "decisions.rst",
            "DR-1 Poll\n=========\n\n:Status: Rejected\n\nDR-2 Queue\n==========\n\nWe do.",
            False,
        ),
        (
            "decision-log.md",
            "# Log\n## YYYY-MM-DD: Title\nStatus: x\n## 2024-03-05: Poll\nStatus: Rejected\n"
            "## Queue (2024-03-06)\nWe do.",
            True,
        ),
    ],
)
def test_each_entry_of_a_log_is_a_record(read, name, text, is_dated):
    first, second = read({name: text}).adrs
    assert (first.title, first.status, second.title, second.chose) == ("Poll", "rejected", "Queue", "We do.")
    assert "Queue" in text.split("\n")[second.line - 1]
    expected = ["2024-03-05-poll", "queue-2024-03-06"] if is_dated else ["adr-1", "adr-2"]
    assert [first.path.name, second.path.name] == [f"{name}#{anchor}" for anchor in expected]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("0007-decisions.md", "# Jobs\n## ADR-1: A\nStatus: Accepted\n## ADR-2: B\nStatus: Rejected"),
        ("jobs.md", "# Jobs\nStatus: Accepted\n## Option 1\nStatus: Rejected\n## Option 2\nStatus: Accepted"),
        ("jobs.md", "# Jobs\n## Status\nAccepted\n## Decision 1: Poll\nSoon.\n## Decision 2: Queue\nLater."),
        ("adr.md", "# ADR-4: Jobs\n## Status\nAccepted\n## Decision\nQueue."),
        (
            "record-decisions.md",
            "# Record decisions\n## Status\nAccepted\n## Decision\nWe do.\n## 2024-03-05 news\nA.",
        ),
    ],
)
def test_one_record_with_many_parts_is_no_log(read, tmp_path, name, text):
    assert [adr.path for adr in read({name: text}).adrs] == [tmp_path / name]


def test_a_log_that_only_lists_other_files_is_an_index(read):
    listed = "# Decisions\n## ADR-1: Poll\nStatus: Accepted\n## ADR-2: Queue\nStatus: Accepted"
    found = read({"decisions.md": listed, "1-a.md": record(title="Poll"), "2-b.md": record(title="Queue")})
    assert [adr.path.name for adr in found.adrs] == ["1-a.md", "2-b.md"]


def test_a_repeated_number_in_a_log_loses_no_entry(read):
    found = read({"decisions.md": "# Decisions\n" + "## ADR-1: Poll\nStatus: Accepted\n" * 3})
    assert [adr.path.name.partition("#")[2] for adr in found.adrs] == ["adr-1", "poll", "poll_2"]
