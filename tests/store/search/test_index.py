import random
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from camayoc._base.errors import UnreachableError
from camayoc._store.search import Query, Ranking, SearchIndex

READER = """
import sys
from pathlib import Path
from camayoc._store.ledger import SqliteLedger
from camayoc._store.search import SearchIndex
index = SearchIndex(Path(sys.argv[1]), SqliteLedger(Path(sys.argv[2])))
for line in sys.stdin:
    print(index.search(line)["total"], flush=True)
"""


def overwrite_all_but_the_start(file):
    data = file.read_bytes()
    file.write_bytes(data[:8192] + b"\xff" * (len(data) - 8192))


def change_format(file):
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE position SET format = 'other'")
        db.execute("DELETE FROM records")


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.unlink(),
        lambda file: shutil.rmtree(file.parent),
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(b"not a database" * 100),
        lambda file: file.write_bytes(file.read_bytes()[:9000]),
        overwrite_all_but_the_start,
        change_format,
    ],
)
def test_a_damaged_index_is_rebuilt_under_a_live_handle(shelves, damage):
    shelves.put("it", chose="queue")
    assert shelves.names("queue") == ["it"]
    damage(shelves.folder / "search.sqlite")
    assert shelves.names("queue") == ["it"]


def test_a_folder_that_cannot_be_made_is_a_clear_error(shelves):
    shelves.folder.write_text("")
    with pytest.raises(UnreachableError, match="could not be rebuilt"):
        shelves.names("queue")


def test_purged_bytes_leave_every_file_while_another_process_is_attached(shelves):
    def held():
        return any(b"zanzibar" in file.read_bytes() for file in shelves.folder.iterdir())

    shelves.put("secret", chose="zanzibar")
    command = [sys.executable, "-c", READER, shelves.folder, shelves.ledger.file]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as other:
        print("zanzibar", file=other.stdin, flush=True)
        assert other.stdout.readline() == "1\n"
        assert held()
        shelves.purge("secret")
        shelves.index.catch_up()
        assert not held()
        assert other.communicate("zanzibar\n")[0] == "0\n"


def test_every_thread_reads_its_own_write(shelves):
    def write_and_find(number):
        shelves.put(number, chose=f"word{number}x")
        return shelves.names(f"word{number}x")

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(write_and_find, range(40))) == [[str(number)] for number in range(40)]


def test_catching_up_equals_rebuilding(shelves, tmp_path):
    def state(index):
        def scores(snapshot):
            corpora = (snapshot.decisions(Query("red green"), trusted=side) for side in (True, False))
            return [(c.size, {snapshot.record(k).id: s for k, s, _ in Ranking(c).hits()}) for c in corpora]

        return index.read(scores), index.search("red", limit=99), index.search(None, limit=99)

    chance = random.Random(3)
    for step in range(80):
        shelves.put(
            chance.randrange(10),
            chance.choice(["Decision", "Decision", "Note", "Tombstone", "Challenge"]),
            chance.choice(["declared", "inferred"]),
            supersedes=chance.choice([None, "1", "2"]),
            chose=" ".join(chance.choices(["red", "green", "blue", "部署"], k=3)),
        )
        if chance.random() < 0.3:
            assert state(shelves.index) == state(SearchIndex(tmp_path / str(step), shelves.ledger))
