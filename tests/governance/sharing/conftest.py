import pytest

from camayoc import Memory, generate_keypair


@pytest.fixture
def person(tmp_path):
    """Make a store with a key of its own."""
    opened = []

    def make(name, store=None):
        memory = Memory(store or tmp_path / name / ".camayoc", create=True, key=generate_keypair()[0])
        memory.public_key = memory.key()["public_key"]
        opened.append(memory)
        return memory

    yield make
    for memory in opened:
        memory.close()
