"""The records that mean much the same as a text, for `search`."""

import numpy as np

from camayoc._store.search.embedding import Embedder
from camayoc._store.search.snapshot import Snapshot
from camayoc._store.search.vectors import Shelf

_CLOSE, _CLOSE_TO_ONE_WORD = 0.5, 0.6
"""The least cosine. It is high because a search, unlike `settled`, has no verdict to hedge with."""
_SHORT_LIST = 50


def nearby(snapshot: Snapshot, embedder: Embedder, text: str) -> list[int]:
    """The keys of the records with a chunk that is close to `text`, closest first."""
    (vector,) = embedder.embed([text])
    close, least = [], _CLOSE if len(text.split()) > 1 else _CLOSE_TO_ONE_WORD
    for shelf in Shelf:
        gists = snapshot.gists(shelf, embedder.width)
        for key in gists.keys[np.argsort(-gists.cosines(vector))[:_SHORT_LIST]].tolist():
            if (cosine := float((snapshot.meaning(key).chunks @ vector).max())) >= least:
                close.append((cosine, key))
    return [key for _, key in sorted(close, reverse=True)]
