"""What a Deno script prints. Its text is part of the source, and so is signed with the ground."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from camayoc._base.errors import RefusedError, UsageError
from camayoc._base.files import StrPath
from camayoc._knowledge.facts.sources.roots import from_project, main_project, real
from camayoc._knowledge.facts.sources.scripts import Rights, Script, script_hash, script_text
from camayoc._knowledge.facts.sources.source import Reading, Source

if TYPE_CHECKING:
    from camayoc._store.store import Store


class Generator(Script):
    kind = "generator"
    sees_claim = True
    path: str
    text: str
    read: tuple[str, ...]
    env: tuple[str, ...]

    def __init__(
        self, path: str, text: str, hash: str, net: Iterable[str], read: Iterable[str], env: Iterable[str]
    ) -> None:
        super().__init__(path=path, text=text, hash=hash, net=tuple(net), read=tuple(read), env=tuple(env))

    @property
    def label(self) -> str:
        return f"gen {self.name}@{self.hash[:6]}"

    @property
    def identity(self) -> str:
        return f"{self.kind} {self.path}"

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def fetch(self, store: "Store", claim: str) -> Reading:
        from camayoc._knowledge.facts.sources import sandbox

        rights = Rights.of(self.net, self.read, self.env)
        if script_hash(self.text, rights) != self.hash:
            raise RefusedError(f"{self.name} or its rights changed since it was bound. Bind it again.")
        # The script is imported, but should run as it does under `deno run`.
        text = "import.meta.main = true; " + sandbox.without_shebang(self.text)
        return sandbox.run(text, "", rights, {"VALUE": claim}, main_project(store), store)


def generator_source(file: StrPath, store: "Store") -> Source:
    """A copy of a script as it is now, with no rights. The file must exist."""
    path = from_project(real(Path(file)), store)
    text = script_text(Path(file))
    if not text.strip():
        raise UsageError(f"{file} is empty. A generator must print the text to check.")
    return _generator(path.as_posix(), text, Rights())


def with_rights(
    source: Source, *, net: Iterable[str] = (), read: Iterable[str] = (), env: Iterable[str] = ()
) -> Source:
    """The generator with these rights in place of its own. Paths to read start at the project."""
    if not isinstance(source, Generator):
        raise UsageError(f"{source.label} is not a generator. A handler's rights are in the settings.")
    return _generator(source.path, source.text, Rights.of(net, read, env))


def _generator(path: str, text: str, rights: Rights) -> Generator:
    return Generator(path, text, script_hash(text, rights), *rights)
