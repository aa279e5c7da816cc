"""The direct dependencies that a package manifest declares. Nothing in a manifest is ever run."""

import re
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import NamedTuple

from camayoc._base import limits
from camayoc._base.errors import UnreadableError

# What each reader returns: the package's own name, and each dependency as written, with its line.
Declared = tuple[str | None, Iterable[tuple[str, int]]]

# An ecosystem, which is also a module of this package, and the reader in it.
_BY_NAME = {
    "pyproject.toml": ("python", "pyproject"),
    "pipfile": ("python", "pipfile"),
    "setup.cfg": ("python", "setup_cfg"),
    "setup.py": ("python", "setup_py"),
    "package.json": ("npm", "package_json"),
    "pnpm-workspace.yaml": ("npm", "pnpm_workspace"),
    "go.mod": ("go", "go_mod"),
    "cargo.toml": ("cargo", "cargo_toml"),
    "pom.xml": ("maven", "pom"),
    "gemfile": ("ruby", "gems"),
    "gems.rb": ("ruby", "gems"),
}
_BY_ENDING = (
    ((".gradle", ".gradle.kts"), ("maven", "gradle")),
    ((".versions.toml",), ("maven", "version_catalog")),
    ((".gemspec", ".gemfile"), ("ruby", "gems")),
)


class Manifest(NamedTuple):
    ecosystem: str
    name: str | None
    dependencies: dict[str, int]  # Each normalised name, with the first line that declares it.


def is_manifest(path: str) -> bool:
    return reader_of(path) is not None


def read_manifest(path: str, text: str) -> Manifest:
    reader = reader_of(path)
    if reader is None:
        raise UnreadableError(f"{path} is not a kind of manifest that Camayoc reads.")
    ecosystem, function = reader
    read: Callable[[str], Declared] = getattr(import_module(f"{__name__}.{ecosystem}"), function)
    try:
        if len(text) > limits.MANIFEST_CHARACTERS:
            raise ValueError(f"it has more than {limits.MANIFEST_CHARACTERS:,} characters")
        if "\0" in text:
            raise ValueError("it is not UTF-8 text")
        name, declared = read(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
        in_order = sorted(declared, key=lambda dependency: dependency[1])
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error).rstrip(".")
        raise UnreadableError(f"The dependencies in {path} cannot be read: {cause}. Mend the file.") from None
    own = _normalised(ecosystem, name) if name else None
    dependencies: dict[str, int] = {}
    for written, line in in_order:
        if (dependency := _normalised(ecosystem, written)) and dependency != own:
            dependencies.setdefault(dependency, line)
    return Manifest(ecosystem, own, dependencies)


def is_called(ecosystem: str, dependency: str, wanted: str) -> bool:
    """Whether a name that a person wrote means this dependency."""
    dependency, wanted = (_normalised(ecosystem, name).lower() for name in (dependency, wanted))
    if ecosystem == "go":
        return f"/{dependency}".endswith(f"/{wanted}")
    if ecosystem == "cargo":
        return dependency.replace("_", "-") == wanted.replace("_", "-")
    if ecosystem == "maven":
        without_scala_version = re.sub(r"_(?:2\.\d\d|3|\$\{?[\w.]{1,80}\}?)$", "", dependency)
        return any(wanted in (name, name.partition(":")[2]) for name in (dependency, without_scala_version))
    return dependency == wanted


def reader_of(path: str) -> tuple[str, str] | None:
    folder, _, name = f"/{path.lower()}".rpartition("/")
    if "/node_modules/" in f"{folder}/":
        return None
    if name.endswith((".txt", ".in")):
        stem = name.rpartition(".")[0]
        named = stem.startswith("requirements") or stem.endswith("requirements")
        filed = folder.endswith("/requirements") and not stem.startswith(("readme", "license"))
        return ("python", "requirements") if (named or filed) and "constraints" not in stem else None
    return _BY_NAME.get(name) or next((reader for ends, reader in _BY_ENDING if name.endswith(ends)), None)


def _normalised(ecosystem: str, name: str) -> str:
    name = name.strip()
    if ecosystem == "python":
        return re.sub(r"[-_.]+", "-", name).lower()
    if ecosystem == "go":
        return re.sub(r"\.v\d+$" if name.startswith("gopkg.in/") else r"/v(?:[2-9]|[1-9]\d+)$", "", name)
    return name.lower()
