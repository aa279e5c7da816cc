"""Reading a ken (jishuken) store: its files, and each fact as ken saved it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from camayoc._base import limits
from camayoc._base.errors import CamayocError, NotFoundError, UnreadableError
from camayoc._base.files import StrPath, read_text
from camayoc._base.settings import Keys, Settings
from camayoc._base.strict_json import compact, parse_json
from camayoc._model.vocabulary import nfc

# JSON that nothing has vouched for.

T = TypeVar("T")

_KINDS = {str: "text", int: "a whole number", list: "a list", dict: "an object"}


class Members:
    """A JSON object. Asking for a member that is missing, or of another type, raises an error naming it."""

    def __init__(self, value: object, path: str = "") -> None:
        if not isinstance(value, dict):
            raise UnreadableError(f"`{path}` is not an object." if path else "It is not a JSON object.")
        self.raw: dict[str, Any] = value
        self._prefix = f"{path}." if path else ""

    def get(self, name: str, kind: type[T]) -> T:
        value = self.raw.get(name)
        if type(value) is not kind:
            raise self.invalid(name, "missing" if value is None else f"not {_KINDS[kind]}")
        return value

    def any(self, name: str) -> Any:
        if name not in self.raw:
            raise self.invalid(name, "missing")
        return self.raw[name]

    def text(self, name: str) -> str:
        return self.get(name, str)

    def path(self, name: str) -> str:
        if "\0" in (path := self.text(name)) or not path:
            raise self.invalid(name, "not a path")
        return path

    def optional(self, name: str) -> str | None:
        return None if self.raw.get(name) is None else self.text(name)

    def texts(self, name: str) -> list[str]:
        values = self.get(name, list)
        if not all(isinstance(value, str) for value in values):
            raise self.invalid(name, "not a list of texts")
        return values

    def child(self, name: str) -> "Members":
        return Members(self.get(name, dict), self._prefix + name)

    def children(self, name: str) -> list["Members"]:
        return [Members(value, f"{self._prefix}{name}[{n}]") for n, value in enumerate(self.get(name, list))]

    def invalid(self, name: str, fault: str = "of no known kind") -> UnreadableError:
        return UnreadableError(f"`{self._prefix}{name}` is {fault}.")


# The files of a `.ken` folder, as they stood after its last complete write.

_SETTINGS = "ken.toml"
_KEYS: Keys = {
    "sources.*.repo": ("", "The root's folder."),
    "sources.*.vcs": ("git", "What reads its revisions."),
    "volatility.immutable": ("never", "A built-in half-life."),
    "volatility.slow": ("P90D", "A built-in half-life."),
    "volatility.days": ("P3D", "A built-in half-life."),
    "volatility.hours": ("PT6H", "A built-in half-life."),
    "volatility.*": ("", "A half-life that the user named."),
}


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
        self.settings = Settings(self.path / _SETTINGS, _KEYS)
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


# A fact as ken saved it, in its present layout or the older one.

_DISTRUSTED = ("refuted", "conflicted", "doubted")


class SavedFact(NamedTuple):
    """ken's confidence and results are left behind: nothing in its store is signed."""

    key: str
    value: Any
    half_life: str
    hint: Members | None
    grounds: list[Members]
    warnings: list[str]


def read_fact(ken: KenFolder, name: str) -> SavedFact:
    fact = ken.fact(name)
    key = key_of(fact)
    if nfc(fact.text("id")) != key:
        raise UnreadableError(f"Its id is {fact.text('id')!r}, but its claim is about {key!r}.")
    grounds = fact.children("grounds") if "grounds" in fact.raw else []
    hint = fact.child("source_hint") if fact.raw.get("source_hint") is not None else None
    standing, warnings = fact, []
    if "source_hint" not in fact.raw and grounds:
        added = ken.ingested.get(key)
        if added is None:
            warnings.append(
                "Its first ground may have been only a hint: ops.jsonl does not show it being added."
            )
        elif _was_a_hint(grounds[0], added):
            hint, standing = grounds.pop(0), added
    half_life = _half_life(standing.child("schedule"), ken)
    if (state := _state(standing)) in _DISTRUSTED:
        warnings.append(f"In ken, {key} was {state}.")
    return SavedFact(key, _value(fact.child("value")), half_life, hint, grounds, warnings)


def _was_a_hint(ground: Members, added: Members) -> bool:
    """Older stores kept the hint as the first ground, where it stood from the moment of adding."""
    return any(_terms(first) == _terms(ground) for first in added.children("grounds")[:1])


def _terms(binding: Members) -> tuple[object, ...]:
    return (
        binding.raw.get("source"),
        binding.raw.get("locator"),
        binding.raw.get("predicate", {"pred": "exists"}),
    )


def _value(value: Members) -> Any:
    match value.text("kind"):
        case "scalar":
            return value.any("value")
        case "set":
            return [element.any("value") for element in value.children("elements")]
    raise value.invalid("kind")


def _half_life(schedule: Members, ken: KenFolder) -> str:
    if "half_life" in schedule.raw or "volatility" not in schedule.raw:
        return schedule.text("half_life")
    name = schedule.text("volatility")
    if half_life := ken.settings.get("volatility", name):
        return str(half_life)
    raise schedule.invalid("volatility", f"{name!r}, which is not under [volatility] in ken.toml")


def _state(fact: Members) -> str:
    groundedness = fact.child("epistemics").child("groundedness")
    state = groundedness.text("state")
    return "doubted" if groundedness.raw.get("source") == {"via": "manual"} else state
