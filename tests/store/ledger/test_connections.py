import os
from contextlib import closing

import pytest

from camayoc._store.ledger.postgres import PostgresLedger

BACKEND = "SELECT pg_backend_pid()"


@pytest.fixture
def remote(postgres):
    with closing(PostgresLedger(postgres.url())) as ledger:
        yield ledger


@pytest.mark.parametrize("rows", [0, 1, 200, 401])
def test_a_finished_scan_leaves_no_cursor_on_the_server(remote, rows):
    with remote.reading():
        assert list(remote.scan(f"SELECT generate_series(1, {rows})")) == [(n + 1,) for n in range(rows)]
        assert not list(remote.select("SELECT name FROM pg_cursors WHERE name <> ''"))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_neither_uses_nor_closes_its_parents_connection(remote):
    parents = next(remote.select(BACKEND))
    if not (child := os.fork()):
        shared = True
        try:
            shared = next(remote.select(BACKEND)) == parents
            remote.close()
        finally:
            os._exit(shared)
    assert os.waitpid(child, 0)[1] == 0
    assert next(remote.select(BACKEND)) == parents
