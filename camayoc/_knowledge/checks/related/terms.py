"""Code and prose into the same terms, so that `SessionPool`, `session_pool` and "session pools" meet."""

import re
from collections import Counter
from functools import lru_cache
from itertools import chain, pairwise

from camayoc._store.search import words

HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})")
CITATION = re.compile(r"(?<![a-z])adr[-_ #/]{0,2}(\d{1,9})\b", re.I)

_TOKEN = re.compile(r"/?\w+(?:[-./]\w+)*")
_ADDRESS = re.compile(r"https?://[^\s)>\"']+")
_LONGEST = 200
"""A longer token is data, such as a key or an image."""
_SYNTAX = frozenset(
    """
    async await bool class const def elif else err false fn func import int mut nil none null package private
    pub public return self static str string struct true var void
    """.split()  # noqa: SIM905
)


class Terms:
    """A text's stemmed `words`, its `pairs` of neighbouring words, and its `names` with how each is spelt.

    A name is an identifier of several words, a dotted setting, a route or a path.
    """

    def __init__(self, text: str) -> None:
        self._lines = [_TOKEN.findall(line) for line in _ADDRESS.sub(" ", text).splitlines()]
        stems = [[*chain.from_iterable(map(stems_of, line))] for line in self._lines]
        self.words = Counter(chain.from_iterable(stems))
        self.pairs = Counter(map(" ".join, chain.from_iterable(map(pairwise, stems))))
        self.names: dict[str, str] = {}
        for token in dict.fromkeys(chain.from_iterable(self._lines)):
            for key, spelling in _names(token):
                self.names.setdefault(key, spelling)

    def spelling(self, stem: str) -> str | None:
        """The first word with this stem."""
        token = next((token for line in self._lines for token in line if stem in stems_of(token)), "")
        parts = re.split(r"[\W_]+", HUMP.sub(" ", token))
        return next((part for part in parts if stem in stems_of(part)), None)


@lru_cache(maxsize=2**16)
def stems_of(token: str) -> tuple[str, ...]:
    if len(token) > _LONGEST or token.lower() in _SYNTAX:
        return ()
    stems = words.keywords(HUMP.sub(" ", token))
    return tuple(stem for stem in stems if len(stem) > 1 and not stem.isdigit())


@lru_cache(maxsize=2**16)
def _names(token: str) -> tuple[tuple[str, str], ...]:
    if not stems_of(token) or (token.isalpha() and token[1:].islower()):
        return ()
    pieces = re.split(r"[./]", token)
    names = [(re.sub(r"[-_]", "", piece).lower(), piece) for piece in pieces if len(stems_of(piece)) > 1]
    if len(pieces) > 1:
        names.append((token.lower(), token))
    return tuple(names)
