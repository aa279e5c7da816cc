"""Finding the TypeSafe key. No message quotes the key, or a variable that might hold it by mistake."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from camayoc._base.errors import CamayocError, NotFoundError, UnreadableError
from camayoc._base.files import read_text
from camayoc._store.identity import config_folder


def find_key() -> str:
    for place, text in _places():
        if key := text.strip():
            if not re.fullmatch(r"[!-~]+", key):
                raise UnreadableError(
                    f"The TypeSafe key in {place} is malformed: it has a space, a control character or "
                    "a character outside ASCII. Put the key there and nothing else."
                )
            return key
    raise NotFoundError(
        f"There is no TypeSafe key. Put it in {_default_file()} or in a readable file named by "
        "TYPESAFE_API_KEY_FILE, or set TYPESAFE_API_KEY. A dry run needs none."
    )


def _places() -> Iterator[tuple[str, str]]:
    yield "TYPESAFE_API_KEY", os.environ.get("TYPESAFE_API_KEY", "")
    if named := os.environ.get("TYPESAFE_API_KEY_FILE"):
        yield "the file named by TYPESAFE_API_KEY_FILE", _read(Path(named))
    yield str(_default_file()), _read(_default_file())


def _default_file() -> Path:
    return config_folder() / "typesafe_api_key"


def _read(file: Path) -> str:
    # RuntimeError is an unknown `~user`.
    with suppress(CamayocError, RuntimeError):
        return read_text(file.expanduser())
    return ""
