"""Code and prose into the same terms, so that `SessionPool`, `session_pool` and "session pools" meet."""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise

from camayoc._store.search import words

_TOKEN = re.compile(r"/?\w+(?:[-./]\w+)*")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})")
_LONGEST = 200
"""A longer token is data, such as a key or an image."""


class Terms:
    """A text's stemmed `words`, its `pairs` of neighbouring words, and its `names` with how each is spelt.

    A name is an identifier of several words, a dotted setting, a route or a path.
    """

    def __init__(self, text: str) -> None:
        self.words: Counter[str] = Counter()
        self.pairs: Counter[str] = Counter()
        self.names: dict[str, str] = {}
        for line in text.splitlines():
            stems = [stem for token in tokens(line) for stem in _stems(token)]
            self.words.update(stems)
            self.pairs.update(map(" ".join, pairwise(stems)))
        for token in dict.fromkeys(tokens(text)):
            for key, spelling in _names(token):
                self.names.setdefault(key, spelling)


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


@lru_cache(maxsize=2**16)
def _stems(token: str) -> tuple[str, ...]:
    if len(token) > _LONGEST:
        return ()
    return tuple(
        stem for stem in words.keywords(_HUMP.sub(" ", token)) if len(stem) > 1 and not stem.isdigit()
    )


@lru_cache(maxsize=2**16)
def _names(token: str) -> tuple[tuple[str, str], ...]:
    if (token.isalpha() and token[1:].islower()) or len(token) > _LONGEST:
        return ()
    pieces = re.split(r"[./]", token)
    names = [(re.sub(r"[-_]", "", piece).lower(), piece) for piece in pieces if len(_stems(piece)) > 1]
    if len(pieces) > 1 and _stems(token):
        names.append((token.lower(), token))
    return tuple(names)
