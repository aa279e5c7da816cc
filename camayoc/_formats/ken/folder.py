"""The files of a `.ken` folder, as they stood after its last complete write."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from camayoc._base import limits
from camayoc._base.errors import CamayocError, NotFoundError, UnreadableError
from camayoc._base.files import StrPath, read_text
from camayoc._base.settings import Settings
from camayoc._base.strict_json import compact, parse_json
from camayoc._formats.ken.members import Members
from camayoc._model.vocabulary import nfc

_SETTINGS = "ken.toml"


class KenFolder:
    def __init__(self, named: StrPath) -> None:
        """`named` is the folder, or the project that holds it."""
        given = Path(named).expanduser().resolve()
        found = [
            f for f in (given / ".ken", given) if (f / _SETTINGS).is_file() or (f / "ops.jsonl").is_file()
        ]
        if not found:
            raise NotFoundError(
                f"{named} is not a ken store. Name a .ken folder, or the project that holds one."
            )
        self.path = found[0]
        self.settings = Settings(self.path / _SETTINGS)
        self.interrupted = (self.path / "transaction.json").exists()
        self._before: dict[str, str | None] = {}
        self._log_before: int | str | None = None
        if self.interrupted:
            self._roll_back(self.path / "transaction.json")

    def fact_files(self) -> list[str]:
        """Their paths within the folder. Hidden files are editors' and half-written ones."""
        files = (file.relative_to(self.path).as_posix() for file in self._files_below(self.path / "facts"))
        names = {name for name in (*files, *self._before) if name.startswith("facts/") and "/." not in name}
        present = (name for name in names if self._before.get(name, "") is not None)
        return sorted(
            name for name in present if name.lower().endswith(".json") or (self.path / name).is_dir()
        )

    def fact(self, name: str) -> Members:
        file, text = self.path / name, self._before.get(name)
        if text is None:
            if not (file.is_file() and file.resolve().is_relative_to(self.path.resolve())):
                raise UnreadableError("It cannot be read, or is a link out of the ken store.")
            text = read_text(file, limits.KEN_FACT_BYTES)
        fact = Members(parse_json(text, "It"))
        if re.search("[\ud800-\udfff]", compact(fact.raw)):
            raise UnreadableError("It holds half of a surrogate pair, which is not text.")
        return fact

    @cached_property
    def ingested(self) -> dict[str, Members]:
        """Each fact as it was last added, by key. Only older stores need the log, which can be huge."""
        found: dict[str, Members] = {}
        for line in self._log():
            # A damaged line loses only its own snapshot.
            with suppress(CamayocError, UnicodeDecodeError):
                if b'"Ingest"' in line:
                    found.update(_snapshots(Members(parse_json(line.decode("utf-8-sig"), "It"))))
        return found

    def _files_below(self, folder: Path) -> Iterator[Path]:
        """A folder that cannot be listed stands for its files, so that its loss is reported."""
        try:
            entries = list(folder.iterdir()) if folder.exists() else []
        except OSError:
            yield folder
            return
        for entry in entries:
            if entry.is_dir() and not entry.is_symlink():
                yield from self._files_below(entry)
            else:
                yield entry

    def _log(self) -> Iterator[bytes]:
        file, before = self.path / "ops.jsonl", self._log_before
        if isinstance(before, str):
            yield from before.encode(errors="replace").splitlines()
        elif file.is_file():
            with file.open("rb") as stream:
                while (before is None or stream.tell() < before) and (
                    line := stream.readline(limits.FILE_BYTES)
                ):
                    yield line

    def _roll_back(self, file: Path) -> None:
        try:
            pending = Members(parse_json(read_text(file), "It"))
            self._before = {c.text("path"): c.optional("before") for c in pending.children("changes")}
            log = pending.child("log_before")
            self._log_before = log.get("Length", int) if "Length" in log.raw else log.text("Contents")
        except UnreadableError as error:
            raise UnreadableError(
                f"{file} records an interrupted write, but is damaged. {error} "
                "Move it away to import the facts as they stand."
            ) from None


def key_of(fact: Members) -> str:
    """Never from the file's name, in which older stores wrote `_` for most punctuation."""
    claim = fact.child("claim")
    return nfc(f"{claim.text('entity')}.{claim.text('relation')}")


def _snapshots(op: Members) -> Iterator[tuple[str, Members]]:
    """An op may also rewrite the fact's siblings."""
    if op.text("tag") == "Ingest":
        for change in op.children("changes"):
            if change.text("path").startswith("facts/") and (after := change.optional("after")):
                fact = Members(parse_json(after, "It"))
                if key_of(fact) == nfc(op.text("detail")):
                    yield key_of(fact), fact
