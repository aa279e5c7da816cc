"""Text into vectors of meaning, with a small local model. Importing this module loads nothing heavy."""

import os
import re
import zlib
from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from camayoc._base.errors import CamayocError, UnreadableError
from camayoc._store.search.model import ModelFiles, find_model
from camayoc._store.search.words import lacks_stop_words

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Floats = NDArray[np.float32]

_MOST_TOKENS = 256
_FOREIGN_TOKENS_A_WORD = 1.6
_KEPT_READINGS = 8
_MOST_CHARACTERS = 16 * _MOST_TOKENS


class Reading(NamedTuple):
    """A text's unit vector, and a row for each of its words as it is used there."""

    vector: "Floats"
    words: list[str]
    word_vectors: "Floats"


class Embedder:
    """Safe to share between threads. Vectors can be compared only if `fingerprint` is the same."""

    def __init__(self, files: ModelFiles) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(files.tokenizer)
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(str(files.weights), options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._kept: deque[tuple[str, Reading]] = deque(maxlen=_KEPT_READINGS)
        self.width = len(self.read("").vector)
        with files.weights.open("rb") as weights:
            size = weights.seek(0, os.SEEK_END)
            weights.seek(size // 2)
            self.fingerprint = f"{size}-{zlib.crc32(weights.read(2**20)):x}"

    def embed(self, texts: Iterable[str]) -> "Floats":
        """A row of length 1 for each text, so that a dot product is a cosine. Long texts are cut."""
        import numpy as np

        rows = [_pooled(self._run(text)[1]) for text in texts]
        return np.array(rows, np.float32).reshape(-1, self.width)

    def read(self, text: str, *, keep: bool = False) -> Reading:
        """The last few that are read with `keep` can be recalled: a proposal is often recorded next."""
        import numpy as np

        tokens, states = self._run(text)
        pieces = [self._tokenizer.id_to_token(token) or "" for token in tokens]
        starts = [place for place, piece in enumerate(pieces) if not piece.startswith("##")]
        words = ["".join(pieces[a:b]).replace("##", "") for a, b in pairwise([*starts, len(pieces)])]
        # Markers such as [CLS] and [UNK] are not words.
        kept = [place for place, word in enumerate(words) if not word.startswith("[")]
        sums = np.add.reduceat(states, starts)
        reading = Reading(_pooled(states), [words[place] for place in kept], sums[kept])
        if keep:
            self._kept.append((" ".join(text.split()), reading))
        return reading

    def recall(self, text: str) -> Reading | None:
        return dict(self._kept.copy()).get(text)

    def rank(self, word: str) -> int | None:
        """A word's place in the vocabulary, which lists the common words of English first."""
        return self._tokenizer.token_to_id(word)

    def is_foreign(self, text: str) -> bool:
        """Whether a text seems not to be English. To the model, all of another language looks alike."""
        if not lacks_stop_words(text):
            return False
        letters = re.findall(r"[^\W\d_]+", text[:_MOST_CHARACTERS])
        return len(self._tokenizer.encode(" ".join(letters)).ids) - 2 > _FOREIGN_TOKENS_A_WORD * len(letters)

    def _run(self, text: str) -> tuple[list[int], "Floats"]:
        """The tokens and a row for each. One text at a time: an int8 model's output depends on its batch."""
        import numpy as np

        tokens = self._tokenizer.encode(text[:_MOST_CHARACTERS].encode(errors="replace").decode()).ids
        ids = np.array([tokens], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return tokens, self._session.run(None, {name: given[name] for name in self._inputs})[0][0]


def _pooled(states: "Floats") -> "Floats":
    total = states.sum(axis=0)
    unit: Floats = total / (total @ total) ** 0.5
    return unit


def load_embedder(*, download: bool = True) -> Embedder | None:
    """The model, loaded once for the process, or `None` if there is none to be had."""
    try:
        return require_embedder(download=download)
    except CamayocError:
        return None


def require_embedder(*, download: bool = True, retry: bool = False) -> Embedder:
    """As `load_embedder`, but the lack of a model is an error that says why. `retry` is `find_model`'s."""
    return _load(find_model(download=download, retry=retry))


@lru_cache(maxsize=1)
def _load(files: ModelFiles) -> Embedder:
    try:
        return Embedder(files)
    except Exception as error:  # Both libraries raise plain exceptions.
        raise UnreadableError(
            f"The model {files.weights} could not be loaded ({str(error).strip()}). "
            "Delete its folder and fetch it again."
        ) from error
