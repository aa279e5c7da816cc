import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import pytest

from camayoc._base import limits
from camayoc._store.search import Document, Query, SearchIndex, embed_queue
from camayoc._store.search.embed_queue import read_embedded
from camayoc._store.search.hybrid import Proposal

SAYINGS = [
    "Timestamps are stored in UTC",
    "Billing goes through Stripe",
    "Uploads go to S3",
    "Jobs wait in a queue",
]


def ranked(index, model, text):
    proposal = Proposal(Query(text), model)

    def answer(snapshot):
        hits = (hit for ranking in proposal.rankings(snapshot, []) for hit in ranking.hits())
        return sorted((snapshot.record(hit.key).iri, round(hit.score, 4)) for hit in hits)

    return read_embedded(index, model, answer, nonblocking=False)


def run(shelves, statement):
    with closing(sqlite3.connect(shelves.folder / "search.sqlite")) as db, db:
        return db.execute(statement).fetchall()


def test_a_long_lived_handle_agrees_with_a_new_index(shelves, model, tmp_path):
    chance, purged = random.Random(5), set()
    for _ in range(16):
        name = chance.randrange(6) + 10 * len(purged)
        shelves.put(name, tag=chance.choice(["declared", "inferred"]), chose=chance.choice(SAYINGS))
        if chance.random() < 0.15:
            shelves.purge(name)
            purged.add(name)
        text = chance.choice(SAYINGS)
        shutil.rmtree(tmp_path / "new", ignore_errors=True)
        assert ranked(shelves.index, model, text) == ranked(
            SearchIndex(tmp_path / "new", shelves.ledger), model, text
        )
    assert purged


def test_a_handle_that_grows_a_decision_at_a_time_agrees_with_a_new_one(shelves, model):
    chance = random.Random(8)
    for name in range(40):
        shelves.put(name, chose=" and ".join(chance.sample(SAYINGS, 2)))
        text = chance.choice(SAYINGS)
        assert ranked(shelves.index, model, text) == ranked(
            SearchIndex(shelves.folder, shelves.ledger), model, text
        )


def test_a_correction_does_not_cost_a_rebuild(shelves, model):
    epochs = set()
    for chose in SAYINGS:
        shelves.put("it", chose=chose)
        shelves.put(chose.split()[0], chose=chose)
        assert "urn:x:it" in dict(ranked(shelves.index, model, chose))
        epochs.update(run(shelves, "SELECT epoch FROM model"))
    assert len(epochs) == 1


def test_a_purge_erases_its_vectors_and_the_rest_survive_it_and_a_correction(shelves, model):
    for name, chose in enumerate(SAYINGS):
        shelves.put(name, chose=chose)
    assert shelves.index.embed() == 4
    [(gist,)] = run(shelves, "SELECT gist FROM gists JOIN records USING (key) WHERE iri = 'urn:x:1'")
    shelves.put(0, chose="Timestamps are local")
    assert shelves.index.embed() == 1
    assert gist in (shelves.folder / "search.sqlite").read_bytes()
    shelves.purge(1)
    assert shelves.index.embed() == 0
    left = b"".join(file.read_bytes() for file in shelves.folder.iterdir())
    assert gist not in left and b"stripe" not in left
    assert run(shelves, "SELECT count(*) FROM gists") == [(3,)]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE model SET fingerprint = 'another'; UPDATE meanings SET weights = zeroblob(length(weights))",
        "UPDATE gists SET gist = x'0102'",
        "UPDATE meanings SET vectors = x''",
        "DELETE FROM meanings",
    ],
)
def test_vectors_that_are_foreign_or_damaged_are_made_again(shelves, model, damage):
    shelves.put("it", chose=SAYINGS[0])
    before = ranked(shelves.index, model, "time zones")
    for statement in damage.split(";"):
        run(shelves, statement)
    assert ranked(SearchIndex(shelves.folder, shelves.ledger), model, "time zones") == before != []


def test_every_thread_finds_its_own_write_by_meaning(shelves, model):
    def write_and_find(number):
        shelves.put(number, chose=f"Keep {number} queues")
        return f"urn:x:{number}" in dict(ranked(shelves.index, model, "queues"))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(write_and_find, range(32)))


def test_a_writer_that_never_pauses_does_not_starve_a_reader(shelves, model, monkeypatch):
    embed, names = embed_queue.embed_records, count()

    def embed_while_another_writes(*arguments):
        embed(*arguments)
        shelves.put(next(names), chose="Jobs wait in a queue")

    monkeypatch.setattr(embed_queue, "embed_records", embed_while_another_writes)
    shelves.put("first", chose="Keep two queues")
    assert set(dict(ranked(shelves.index, model, "queues"))) == {"urn:x:first", "urn:x:0"}


def test_search_lists_words_first_then_what_is_close(shelves, model):
    shelves.put("meant", chose="Timestamps are stored in UTC")
    shelves.put("said", of_class="Note", content="Ask the bakery which time zone the cake ships from")
    shelves.put("other", chose="Billing goes through Stripe")
    found = shelves.index.search("time zone")
    assert [(m["iri"], m.get("by_meaning")) for m in found["matches"]] == [
        ("urn:x:said", None),
        ("urn:x:meant", True),
    ]
    assert (found["total"], found["omitted"]) == (2, 0)
    assert shelves.names("time zone", limit=1) == shelves.names("time zone", of_class="note") == ["said"]
    assert shelves.names("xqzv blorf") == shelves.names("timestamps.utc.stored") == []
    shelves.put("meant", chose="Uploads go to S3")
    assert shelves.names("time zone") == ["said"]


def test_search_embeds_only_so_much_and_says_so(shelves, model, monkeypatch):
    monkeypatch.setattr(limits, "SEARCH_EMBEDS_RECORDS", 3)
    for name, chose in enumerate(SAYINGS):
        shelves.put(name, chose=chose)
    assert "by meaning: 1." in shelves.index.search("time zone")["note"]
    assert "note" not in shelves.index.search("time zone")


def test_chunks_hold_every_word_up_to_their_limit():
    words = [f"w{number}" for number in range(1_000)]
    assert " ".join(Document.of_text(" ".join(words)).chunks()).split() == words
    assert len(Document.of_text("word " * 100_000).chunks()) == limits.RECORD_CHUNKS


def test_a_word_that_is_rare_in_english_counts_for_more(model):
    proposal = Proposal(Query("People need webhooks"), model)
    shares = dict(zip(proposal.terms, proposal.unusual, strict=True))
    assert shares["webhook"] > 3 * shares["peopl"] > 0


def test_a_proposal_that_is_then_recorded_is_read_once(shelves, model, monkeypatch):
    text, read, run_model = "Invoices are numbered by year", [], model._run
    monkeypatch.setattr(model, "_run", lambda said: read.append(said) or run_model(said))
    ranked(shelves.index, model, text)
    shelves.put("it", chose=text)
    assert "urn:x:it" in dict(ranked(shelves.index, model, "How do we number a bill?"))
    assert read.count(text) == 1
