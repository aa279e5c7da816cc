"""pySHACL on every core. Other processes pass the batches that conform, and the caller judges the rest."""

from collections.abc import Iterator

from camayoc._base import workers
from camayoc._store.shacl import engines


def doubtful(shapes: str, batches: Iterator[str]) -> Iterator[str]:
    """The batches that are not known to conform. A worker that fails for any reason passes none."""
    for batch, passed in workers.screened(__name__, (f"{shapes}\0{data}".encode() for data in batches)):
        if not passed:
            yield batch.decode()[len(shapes) + 1 :]


def _conforms(batch: bytes) -> bool:
    shapes, data = batch.decode().split("\0")
    return not engines.reference(shapes)(data)


if __name__ == "__main__":
    workers.screen(_conforms)
