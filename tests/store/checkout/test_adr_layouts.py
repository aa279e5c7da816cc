"""Logs, sidecars, status folders and other markups, as a checkout follows them."""

import pytest

from camayoc import RefusedError

POLL = "## ADR-1: Poll\n\nStatus: {}\n\n### Decision\n\nPoll in `src/poll.py`.\n\n"
QUEUE = "## ADR-2: Queue\n\nStatus: Accepted\n\n### Decision\n\nQueue in `src/queue.py`.\n\n"
LOG = "# Decisions\n\n" + POLL.format("Superseded by ADR-2") + QUEUE
RST = "Queue\n=====\n\n:Status: Accepted\n\nContext\n-------\n\nSlow.\n\nDecision\n--------\n\nQueue.\n"
ASCIIDOC = "= Queue\n:status: accepted\n\n== Context\n\nSlow.\n\n== Decision\n\nQueue.\n"
PLAIN = "# Queue\n\n## Decision\n\nQueue.\n"


def iris(repository):
    return {row["title"]: row["iri"] for row in repository.memory.decisions.list(all=True)}


@pytest.mark.parametrize("is_imported", [False, True])
def test_an_entry_of_a_log_keeps_its_identity_and_goes_alone(repository, is_imported):
    repository.put("docs/DECISIONS.md", LOG)
    if is_imported:
        assert repository.memory.decisions.import_adr("docs")["recorded"] == 2
    [row] = repository.memory.decisions.list()
    assert (row["title"], row["source"], row["line"], row["ref"]) == (
        "Queue",
        "docs/DECISIONS.md",
        11,
        "ADR-2",
    )
    repository.put("docs/DECISIONS.md", "# Decisions\n\n" + QUEUE.replace("Queue", "Stream"))
    assert iris(repository) == {"Stream": row["iri"]}


def test_only_the_edited_entries_of_a_log_are_uncommitted(repository):
    def uncommitted(*entries):
        repository.put("docs/DECISIONS.md", "# Decisions\n\n" + "".join(entries))
        return [row["title"] for row in repository.memory.decisions.list(all=True) if row["uncommitted"]]

    poll, cache = POLL.format("Accepted"), QUEUE.replace("2: Queue", "3: Cache")
    uncommitted(poll, QUEUE)
    repository.commit()
    assert uncommitted(cache, poll, QUEUE) == ["Cache"]
    assert uncommitted(poll, QUEUE.replace("queue.py", "jobs.py")) == ["Queue"]
    assert uncommitted(POLL.format("Rejected"), QUEUE) == ["Poll"]


def test_a_sidecar_is_followed(repository):
    repository.put("docs/12-queue/README.md", PLAIN)
    repository.put("docs/12-queue/kep.yaml", "status: implemented\n")
    repository.commit()
    assert repository.in_force() == ["Queue"]
    repository.put("docs/12-queue/kep.yaml", "status: withdrawn\n")
    assert repository.memory.decisions.list() == []
    assert repository.memory.decisions.list(all=True)[0]["uncommitted"]


@pytest.mark.parametrize(
    ("file", "text"),
    [("design/0001-queue.rst", RST), ("design/0001-queue.adoc", ASCIIDOC), ("DECISIONS.md", LOG)],
    ids=["rst", "adoc", "log"],
)
def test_it_is_discovered_and_nothing_is_written_beside_it(repository, file, text):
    repository.put(file, text)
    repository.memory.follow()
    assert repository.in_force() == ["Queue"]
    with pytest.raises(RefusedError, match="cannot write one like them"):
        repository.memory.decisions.decide(
            "Use Redis", why="It is there", provenance="declared", by="ann", as_adr=True
        )
    assert repository.in_force() == ["Queue"]


def test_a_new_adr_goes_among_the_accepted_with_the_next_number(repository):
    for file in ("accepted/0001-a", "rejected/0002-b", "rejected/0003-c"):
        repository.put(f"docs/adr/{file}.md", PLAIN)
    written = repository.memory.decisions.decide(
        "Use Redis", why="It is there", provenance="declared", by="ann", as_adr=True
    )
    assert written["source"] == "docs/adr/accepted/0004-use-redis.md"


def test_check_counts_only_the_entries_in_force(repository):
    checks = (f'[[check]]\ndecision = "ADR-{n}"\nforbid = "word{n}"\n' for n in (1, 2))
    repository.put(".camayoc/checks.toml", "".join(checks))
    repository.put("docs/DECISIONS.md", LOG)
    for name in ("poll", "queue", "main"):
        repository.put(f"src/{name}.py", f"{name} = 1\n")
    repository.commit()
    repository.git("rm", "-q", "src/poll.py", "src/queue.py")
    repository.put("src/main.py", "word1 = word2\n")
    report = repository.memory.check()
    assert [(each["title"], each["source"]) for each in report["violations"]] == [
        ("Queue", "docs/DECISIONS.md")
    ]
    assert [each["reference"] for each in report["broken"]] == ["src/queue.py"]
    repository.commit()
    assert [each["reference"] for each in repository.memory.decisions.list()[0]["broken"]] == ["src/queue.py"]


def test_an_id_in_the_front_matter_names_a_record(repository):
    repository.put("docs/adr/queues.md", "---\r\nid: ADR-017\r\n---\r\n# Queues\r\n\r\n## Decision\r\n\r\nX")
    assert repository.memory.why("ADR-17")["iri"] == repository.memory.why("docs/adr/queues.md")["iri"]
