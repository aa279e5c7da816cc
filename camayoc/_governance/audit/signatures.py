"""Checking signatures on the other cores, ahead of the pass that asks about them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from camayoc._base import workers
from camayoc._base.errors import UnreachableError
from camayoc._model.signing import is_signed

Signed = tuple[bytes, bytes, bytes]
"""A digest, a signature and a public key."""

_SIZES = (32, 64, 32)
_BATCH = 5_000


class Signatures:
    """`coming` are those that will be asked about, in that order. Any other is checked on the spot."""

    def __init__(self, coming: Iterable[Signed]) -> None:
        self._screened = (
            each if passed else None
            for batch, passed in workers.screened(__name__, _batches(filter(_is_well_sized, coming)))
            for each in _split(batch)
        )

    def is_valid(self, *signed: bytes) -> bool:
        return _is_well_sized(signed) and (next(self._screened, None) == signed or is_signed(*signed))


def _is_well_sized(signed: tuple[bytes, ...]) -> bool:
    return (len(signed[0]), len(signed[1]), len(signed[2])) == _SIZES


def _batches(coming: Iterator[Signed]) -> Iterator[bytes]:
    # The pass itself reports a table that cannot be read, when it gets that far.
    with suppress(UnreachableError):
        while batch := b"".join(map(b"".join, islice(coming, _BATCH))):
            yield batch


def _split(batch: bytes) -> Iterator[Signed]:
    for at in range(0, len(batch), sum(_SIZES)):
        yield batch[at : at + 32], batch[at + 32 : at + 96], batch[at + 96 : at + 128]


if __name__ == "__main__":
    workers.screen(lambda batch: all(is_signed(*each) for each in _split(batch)))
