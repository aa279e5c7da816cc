"""What a change takes out of its own files. It is the quick test of whether a reference may have broken."""

from contextlib import suppress
from typing import NamedTuple

from camayoc._base.errors import UnreadableError
from camayoc._formats import manifests
from camayoc._formats.references import definitions
from camayoc._knowledge.checks.changes import Change


class Losses(NamedTuple):
    """What the changed files had and no longer have. Other files may still have it."""

    paths: set[str]
    targets: set[str]
    symbols: set[str]
    dependencies: set[str]

    def clues(self) -> set[str]:
        """A text that names a loss holds one of these, once it is folded too."""
        parts = {part.rpartition(".")[0] or part for path in self.paths for part in path.split("/")}
        packages = {name.rpartition(":")[2].rpartition("/")[2] for name in self.dependencies}
        return {*map(folded, parts | self.targets | self.symbols | packages)}


def folded(text: str) -> str:
    return text.lower().replace("_", "-")


def losses_of(change: Change) -> Losses:
    lost = Losses(set(), set(), set(), set())
    for file in change.files:
        old = file.old_path or file.path
        if file.kind in ("deleted", "renamed"):
            lost.paths.add(old)
        if file.unread or not file.removed:
            continue
        if definitions.is_own_code(old):
            kept = definitions.symbols("\n".join(text for _, text in file.added))
            lost.symbols.update(definitions.symbols("\n".join(file.removed)) - kept)
        if runner := definitions.runner_of(old):
            before, after = (definitions.targets(runner, side() or "") for side in (file.before, file.after))
            lost.targets.update(before - after)
        if manifests.is_manifest(old):
            with suppress(UnreadableError):
                lost.dependencies.update(_declared(old, file.before()) - _declared(old, file.after()))
    return lost


def _declared(path: str, text: str | None) -> set[str]:
    return {*manifests.read_manifest(path, text).dependencies} if text else set()
