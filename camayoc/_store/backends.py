"""Choosing a store's ledger: PostgreSQL if a URL is set, else the SQLite file in its folder."""

import os
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from camayoc._base.errors import UnreachableError
from camayoc._base.files import read_text
from camayoc._store import location
from camayoc._store.ledger import Ledger, SqliteLedger

if TYPE_CHECKING:
    from camayoc._store.ledger.postgres import PostgresLedger


def open_ledger(directory: Path) -> Ledger:
    url, file = ledger_url(directory), directory / location.LEDGER
    # Not `Path.exists`, which raises if the folder is closed to us.
    if not os.path.exists(directory if url else file):  # noqa: PTH110
        raise UnreachableError(f"There is no store at {directory}. Run `camayoc bootstrap` to make one.")
    if not url:
        return SqliteLedger(file)
    ledger = _postgres(url)
    try:
        if not ledger.exists():
            raise UnreachableError(
                f"There is no ledger on {ledger.name}. Run `camayoc bootstrap` to make one."
            )
        ledger.refuse_newer_format(ledger.name)
    except UnreachableError:
        ledger.close()
        raise
    return ledger


def create_ledger(directory: Path) -> None:
    """Make an empty ledger. Where there is one already, this machine just joins it."""
    if url := ledger_url(directory):
        with closing(_postgres(url)) as ledger:
            ledger.create()
    else:
        SqliteLedger.create(directory / location.LEDGER)


def install_ledger(source: Ledger, directory: Path) -> None:
    """Make a copy of `source` the store's ledger. Raises `FileExistsError` if it has one."""
    from camayoc._store.ledger import copying

    if not (url := ledger_url(directory)):
        copying.install(source, directory / location.LEDGER)
        return
    with closing(_postgres(url)) as ledger:
        if not ledger.create(lambda target: copying.copy(source, target)):
            raise FileExistsError(ledger.name)


def ledger_url(directory: Path) -> str:
    if url := os.environ.get("CAMAYOC_LEDGER", "").strip():
        return url
    file = directory / location.SETTINGS
    # Every command comes through here, and most stores need not load a TOML parser for it.
    if not os.path.isfile(file) or "ledger" not in read_text(file):  # noqa: PTH113
        return ""
    from camayoc._base.settings import Settings

    return Settings(file).get("ledger", "url", default="").strip()


def _postgres(url: str) -> "PostgresLedger":
    try:
        from camayoc._store.ledger.postgres import PostgresLedger
    except ImportError:
        raise UnreachableError("A PostgreSQL ledger needs psycopg. Install camayoc[postgres].") from None
    return PostgresLedger(url)
