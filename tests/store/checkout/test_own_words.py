import pytest

from camayoc._base.errors import UnreadableError

WORDS = ".camayoc/adr-words.toml"


def statuses(repository):
    return [row["status"] for row in repository.memory.decisions.list(all=True)]


def test_followed_records_are_read_again_when_the_words_change(repository):
    repository.adr("0001-fax", "Fax the orders", status="Afgewezen")
    assert statuses(repository) == [None]
    for status in ("rejected", "proposed"):
        repository.put(WORDS, f'[statuses]\n{status} = ["afgewezen"]')
        assert statuses(repository) == [status]
    (repository.root / WORDS).unlink()
    assert statuses(repository) == [None]


def test_bad_words_stop_an_import_and_are_reported_of_followed_records(repository):
    repository.adr("0001-fax", "Fax the orders")
    repository.put(WORDS, "[statuses")
    with pytest.raises(UnreadableError, match=r"adr-words\.toml cannot be used\. It is not valid TOML"):
        repository.memory.decisions.import_adr("docs/adr")
    assert statuses(repository) == ["accepted"]
    assert "not valid TOML" in str(repository.memory.status())


def test_own_words_find_a_folder_and_shape_a_new_record(repository):
    repository.put(WORDS, '[headings]\ndecision = ["besluit"]\ncontext = ["aanleiding"]')
    record = "# 1. Fax\n\nStatus: accepted\n\n## Aanleiding\n\nPost.\n\n## Besluit\n\nFax.\n"
    repository.put("keuzes/0001-fax.md", record)
    written = repository.memory.decisions.decide(
        "Use Redis", why="It is there", provenance="declared", by="ann", as_adr=True
    )
    assert written["source"].startswith("keuzes/0002")
    assert "## Besluit\n\nUse Redis" in (repository.root / written["source"]).read_text()
