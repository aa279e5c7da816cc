import pytest

from camayoc._formats.adr import read_folder


@pytest.fixture
def read(tmp_path):
    """Write files, given by name, and read their folder."""

    def read(files):
        for name, text in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_folder(tmp_path)

    return read


@pytest.fixture
def one(read):
    """Read a single record."""

    def one(text, name="0007-use-queues.md"):
        [adr] = read({name: text}).adrs
        return adr

    return one
