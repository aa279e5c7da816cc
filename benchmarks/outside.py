"""Where tests and benchmarks find real data that is not in this repository. See docs/design/extending.md."""

import os
from pathlib import Path

# Read at import: each test clears the CAMAYOC_ variables and changes the working directory.
_FOLDER = Path(named).resolve() if (named := os.environ.get("CAMAYOC_DATA")) else None


def outside_data(name: str = "") -> Path | None:
    """The folder that CAMAYOC_DATA names, or this one within it. `None` if it is not there."""
    return _FOLDER / name if _FOLDER and (_FOLDER / name).is_dir() else None
