"""Whether a name still occurs in a project's source, in any case and with any joiners."""

import json
import string
from collections.abc import Iterator
from contextlib import suppress

from camayoc._base import limits
from camayoc._knowledge.checks.versions import LINK, SUBMODULE, Version
from camayoc._store.checkout.overlay import Cache

_KEPT = (string.ascii_letters + string.digits).encode()
_FOLDED = bytes(byte if byte in _KEPT or byte > 127 else 32 for byte in range(256)).lower()
# Prose may repeat a stale name, and a lock file holds what is no direct dependency.
_NOT_SOURCE = (
    *(".md", ".mdx", ".mdc", ".rst", ".adoc", "rules", ".lock", "-lock.json", "-lock.yaml", ".sum", ".map"),
    *(".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".zip", ".gz", ".jar", ".woff2", ".mp4", ".jsonl"),
)


def _word(name: str) -> bytes:
    """A package goes by the longest word of its last part."""
    return max(
        name.rpartition("/")[2].encode(errors="replace").translate(_FOLDED, b"_-").split()[::-1] or [b""],
        key=len,
    )


def absent(tree: Version, names: set[str], cache: Cache | None = None) -> set[str]:
    """With a `cache`, which is for the working tree, only the files that changed are read again."""
    if not names:
        return set()
    sources = [
        path
        for path, entry in tree.files.items()
        if entry.mode not in (LINK, SUBMODULE)
        and not path.lower().endswith(_NOT_SOURCE)
        and not path.startswith(".camayoc/")
    ]
    stamps = {path: _stamp(tree, path) if cache else "" for path in sources}
    key = cache.name(["words", str(tree.root)]) if cache else ""
    before, seen = json.loads((cache and cache.read(key)) or "[{}, {}]")
    same = {path for path in sources if before.get(path) == stamps[path]}
    # Each name has the file that holds it, or nothing if no file did.
    holders = {name: seen[name] for name in names if seen.get(name) in same}
    for paths, wanted in (
        ([path for path in sources if path not in same], names),
        (sorted(same), {name for name in names if seen.get(name) != ""}),
    ):
        sought = dict[bytes, list[str]]()
        for name in wanted - holders.keys():
            sought.setdefault(_word(name), []).append(name)
        for path, data in _read(tree, paths if sought else []):
            for word in sought.keys() & data.translate(_FOLDED, b"_-").split():
                holders |= dict.fromkeys(sought.pop(word), path)
            if not sought:
                break
    if cache and (now := dict.fromkeys(names, "") | holders, stamps) != (seen, before):
        cache.write(key, json.dumps([stamps, now]))
    return names - holders.keys()


def _stamp(tree: Version, path: str) -> str:
    with suppress(OSError):
        about = (tree.root / path).stat()
        return f"{about.st_ctime_ns} {about.st_size}"
    return ""


def _read(tree: Version, paths: list[str]) -> Iterator[tuple[str, bytes]]:
    for start in range(0, len(paths), limits.REFERENCE_BATCH_FILES):
        for path, data in tree.read(paths[start : start + limits.REFERENCE_BATCH_FILES]).items():
            if isinstance(data, bytes) and b"\0" not in data[:1024]:
                yield path, data
