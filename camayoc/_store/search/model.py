"""Finding the embedding model's files: in the user's folder, in the Hugging Face cache, or by download."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from camayoc._base import limits
from camayoc._base.errors import NotFoundError, UnreachableError, silenced
from camayoc._base.files import expand_home

NAME = "Xenova/all-MiniLM-L6-v2"

# The thresholds of the search are tuned to these very weights.
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_SHA256 = {
    _WEIGHTS[0]: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    _TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
}
_RUNTIME = ("onnxruntime", "tokenizers")


class ModelFiles(NamedTuple):
    weights: Path
    tokenizer: Path


class WrongDigestError(Exception):
    """The hub sent other bytes than the revision has."""


def find_model(*, download: bool, retry: bool = False) -> ModelFiles:
    """The model's files, or an error that says why there are none.

    A download that failed is not tried again for an hour, unless `retry`.
    """
    if is_turned_off():
        raise NotFoundError("The model is turned off by CAMAYOC_MODEL=none.")
    if missing := next((package for package in _RUNTIME if not find_spec(package)), None):
        raise UnreachableError(
            f"The model needs {missing}, which is not installed: it has no wheel for some Pythons. "
            "To search by meaning, install Camayoc under Python 3.13."
        )
    if setting := os.environ.get("CAMAYOC_MODEL", "").strip():
        if files := _in_folder(Path(os.path.expanduser(setting))):  # noqa: PTH111 (that one can raise)
            return files
        raise NotFoundError(
            f"CAMAYOC_MODEL is {setting!r}, which is not a folder with {_TOKENIZER} and {_WEIGHTS[0]}. "
            f"Copy those from {NAME}, or unset it."
        )
    with suppress(OSError):
        return _cached(hub_cache())
    if not download:
        raise NotFoundError("The model is not downloaded yet. Run `camayoc bootstrap`.")
    return _download_unless_failing(retry)


def is_turned_off() -> bool:
    return os.environ.get("CAMAYOC_MODEL", "").strip().lower() == "none"


def hub_cache() -> Path:
    """Where huggingface_hub keeps its files. Importing it to ask would slow every command."""
    variables = os.environ
    home = variables.get("HF_HOME") or f"{variables.get('XDG_CACHE_HOME') or '~/.cache'}/huggingface"
    cache = variables.get("HF_HUB_CACHE") or variables.get("HUGGINGFACE_HUB_CACHE") or f"{home}/hub"
    return expand_home(os.path.expandvars(cache))


def _in_folder(folder: Path, names: tuple[str, ...] = _WEIGHTS) -> ModelFiles | None:
    with suppress(OSError):
        for name in names:
            files = ModelFiles(folder / name, folder / _TOKENIZER)
            if all(map(Path.is_file, files)):
                return files
    return None


@lru_cache(maxsize=1)
def _cached(cache: Path) -> ModelFiles:
    """Raises `OSError` if it is not there, so that only a find is remembered.

    Another revision will do, since earlier releases fetched whichever was the newest.
    """
    snapshots = cache / f"models--{NAME.replace('/', '--')}/snapshots"
    for snapshot in [snapshots / REVISION, *sorted(snapshots.iterdir())]:
        if files := _in_folder(snapshot, _WEIGHTS[:1]):
            return files
    raise FileNotFoundError(cache)


def _download_unless_failing(retry: bool) -> ModelFiles:
    from platformdirs import user_cache_path

    try:
        note = user_cache_path("camayoc") / "failed-download"
    except RuntimeError:  # The user has no home folder.
        note = hub_cache() / "camayoc-failed-download"
    with suppress(OSError):
        if not retry and 0 <= time.time() - note.stat().st_mtime < limits.MODEL_RETRY_SECONDS:
            raise _failure(note.read_text(encoding="ascii", errors="replace"))
    try:
        return _download()
    except Exception as error:  # The client's errors have no common base, and differ by version.
        # Only the class: the text can hold a proxy's password.
        cause = type(error).__name__
        with suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(cause, encoding="ascii", errors="replace")
        raise _failure(cause) from error


def _failure(cause: str) -> UnreachableError:
    return UnreachableError(
        f"The model {NAME} could not be downloaded ({cause}). "
        "Run `camayoc bootstrap` when online, or set CAMAYOC_MODEL to a folder that holds it."
    )


def _download() -> ModelFiles:
    """The files are public, so the user's token is never sent."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    wait = float(os.environ.get("HF_HUB_ETAG_TIMEOUT") or limits.MODEL_HUB_SECONDS)
    with _quiet_unless_watched():
        # With no network a download retries for many seconds, where this fails at once.
        get_hf_file_metadata(hf_hub_url(NAME, _TOKENIZER, revision=REVISION), token=False, timeout=wait)
        return ModelFiles(_download_file(_WEIGHTS[0]), _download_file(_TOKENIZER))


def _download_file(name: str) -> Path:
    import hashlib

    from huggingface_hub import hf_hub_download

    file = Path(hf_hub_download(NAME, name, revision=REVISION, token=False, cache_dir=hub_cache()))
    if hashlib.sha256(file.read_bytes()).hexdigest() != _SHA256[name]:
        # The cache holds a link and its target, and either would be used again.
        file.resolve().unlink()
        file.unlink(missing_ok=True)
        raise WrongDigestError(name)
    return file


@contextmanager
def _quiet_unless_watched() -> Iterator[None]:
    import logging

    from huggingface_hub.utils.tqdm import progress_bar_states

    with ExitStack() as undo:
        if not sys.stderr.isatty():
            undo.enter_context(silenced())
            logger = logging.getLogger("huggingface_hub")
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
            # The hub's own switches forget what the host program chose for each group of bars.
            undo.callback(progress_bar_states.update, dict(progress_bar_states))
            undo.callback(progress_bar_states.clear)
            progress_bar_states.clear()
            progress_bar_states["_global"] = False
        yield
