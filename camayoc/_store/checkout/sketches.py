"""What a purge keeps of a rule's words: enough to know the rule when it is reworded, not enough to read."""

import hashlib
import re
from functools import lru_cache

from camayoc._model.vocabulary import CAM, nfc

LIKENESS = CAM + "likeness"

_HASHES, _BITS = 128, 2


@lru_cache(maxsize=4096)
def sketch(text: str) -> str:
    """Two bits from each of 128 MinHash values of its words (Li and König, "b-Bit Minwise Hashing")."""
    words = set(re.findall(r"\w+", nfc(text).lower())) or {text}
    rows = [memoryview(hashlib.shake_128(word.encode()).digest(4 * _HASHES)).cast("I") for word in words]
    return "".join(str(min(column) % 2**_BITS) for column in zip(*rows, strict=True))


def resemblance(one: str, other: str) -> float:
    """An estimate of the share of their words that two texts have in common."""
    chance = 2**-_BITS
    jaccard = max(
        0, (sum(a == b for a, b in zip(one, other, strict=False)) / _HASHES - chance) / (1 - chance)
    )
    return 2 * jaccard / (1 + jaccard)
