import sqlite3
from contextlib import closing

import pytest


def note(name, text, tag='"declared" ; cam:declaredBy "ryu"'):
    return f'<urn:{name}> a cam:Note ; cam:content "{text}" ; cam:about <urn:db> ; cam:provenance {tag} .\n'


@pytest.fixture
def lived(memory, agent):
    """A store with a past: a correction, a promotion, a tombstone, a purge and a lead."""
    memory.write(note("a", "first of a") + note("b", "first of b"))  # tx:2
    memory.write(note("a", "second of a"))  # tx:3
    agent.write(note("guess", "a good guess", '"inferred"'))  # tx:4
    memory.promote("urn:guess", reason="I looked")  # tx:5
    memory.forget("urn:b", reason="It is obsolete")  # tx:6
    memory.write(note("secret", "the vault's combination"))  # tx:7
    memory.forget("urn:secret", reason="Never should have been here")  # tx:8
    memory.purge("urn:secret", reason="A leak")  # tx:9
    agent.write(note("lead", "a wild guess", '"inferred"'))  # tx:10
    return memory


@pytest.fixture
def sql():
    """Run statements directly on a ledger's file, as someone who tampers would. Gives the last one's rows."""

    def run(file, *statements):
        with closing(sqlite3.connect(file, isolation_level=None)) as connection:
            return [connection.execute(statement).fetchall() for statement in statements][-1]

    return run
