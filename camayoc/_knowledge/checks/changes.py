"""What changed. Git says which files, and their lines are compared here, so no attribute can hide one."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from camayoc._base import git, limits
from camayoc._base.errors import UnreadableError, UsageError
from camayoc._formats import diffs
from camayoc._formats.diffs import FileChange, Patch
from camayoc._knowledge.checks import versions
from camayoc._knowledge.checks.versions import FILE, LINK, SUBMODULE, Entry, Version, ask


class Change(NamedTuple):
    before: Version
    after: Version
    files: list[FileChange]


class _Side(NamedTuple):
    """`identity` is equal for files that are, and `unread` says why there is no text."""

    identity: object
    text: str | None
    unread: str | None = None


def since(root: Path, commit: str | None, *, staged: bool = False) -> Change:
    """From a commit to the working tree, or to the index."""
    old, new = _differing(root, commit, staged)
    wanted = [*old.items(), *new.items()]
    sides = [
        _side(entry, data) for (_, entry), data in zip(wanted, versions.contents(root, wanted), strict=True)
    ]
    before = versions.of_commit(root, commit)
    files = _compared(dict(zip(old, sides, strict=False)), dict(zip(new, sides[len(old) :], strict=True)))
    return Change(before, before.but({**dict.fromkeys(old), **new}), files)


def as_new(tree: Version, path: str) -> FileChange:
    return _change(path, None, None, _side(tree.files[path], tree.read([path])[path]))


def of_diff(root: Path, patches: Sequence[Patch], needed: Sequence[str]) -> Change:
    """The working tree may have the diff applied or not. It must fit those files that are `needed` whole."""
    tree, files = versions.of_working_tree(root), []
    old, new = dict[str, Entry | None](), dict[str, Entry | None]()
    for patch in filter(None, (_in_project(each, root) for each in patches)):
        path, source = patch.path or patch.old_path or "", None if patch.is_copy else patch.old_path
        if texts := _texts(patch, tree.but(new) if path in new else tree):
            before, after = texts[0] if source else None, texts[1] if patch.path else None
            files.append(diffs.between(path, before, after, source))
            if source:
                old.setdefault(source, None if before is None else Entry(FILE, data=before.encode()))
            old.setdefault(path, None)
            new |= {source or path: None, path: None if after is None else Entry(FILE, data=after.encode())}
            continue
        if path in needed or source in needed:
            raise UnreadableError(
                f"The diff does not fit {path}. Check out the commit that it was made from."
            )
        why = "The diff does not fit the file here." if patch.is_text else "The diff does not give its text."
        added, removed = ([*patch.signed(sign)] if patch.is_text else [] for sign in "+-")
        kept = Counter(text for _, text in removed)
        added = [(line, text) for line, text in added if kept.subtract([text]) or kept[text] < 0]
        shape = diffs.between(path, source and "", patch.path and "", source)
        gone = [text for _, text in removed]
        files.append(FileChange(path, shape.old_path, shape.kind, added, gone, _unknown, _unknown, why))
    return Change(tree.but(old), tree.but(new), files)


def _unknown() -> None:
    return None


def _differing(root: Path, commit: str | None, staged: bool) -> tuple[dict[str, Entry], dict[str, Entry]]:
    """The files that may differ, as they were and as they are."""
    old, new, index = dict[str, Entry](), dict[str, Entry](), git.index_in_use(root) if staged else None
    if commit:
        options = ("--raw", "-z", "--no-abbrev", "--no-renames", "--relative", *["--cached"] * staged)
        rows = ask(root, "diff", *options, commit, "--", index=index)
        for about, path in zip(rows[::2], rows[1::2], strict=True):
            old_mode, mode, old_blob, blob, status = about[1:].split()
            if status == "U" and staged:
                raise UsageError(f"{path} has a conflict. Resolve it, and stage the file.")
            if int(old_mode):
                old[path] = Entry(old_mode, old_blob)
            if int(mode):
                new[path] = Entry(mode, blob if blob.strip("0") else None)
    else:
        rows_ = (row.partition("\t") for row in ask(root, "ls-files", "-z", "--stage", index=index))
        new = {path: Entry(about[:6], about.split()[1] if staged else None) for about, _, path in rows_}
    if not staged:
        unhashed = [path for path, entry in new.items() if not entry.blob]
        others = ask(root, "ls-files", "-z", "--others", "--exclude-standard")
        new = {path: e for path, e in new.items() if e.blob} | versions.on_disk(root, [*unhashed, *others])
    return old, new


def _side(entry: Entry, data: bytes | str) -> _Side:
    if isinstance(data, str):
        return _Side(entry.blob or object(), None, data)
    if entry.mode in (LINK, SUBMODULE):
        return _Side((LINK, data), None, "It is a link.")
    text = diffs.text_of(data)
    return _Side(data, text, "It is binary." if text is None else None)


def _compared(old: Mapping[str, _Side], new: Mapping[str, _Side]) -> list[FileChange]:
    gone = {path: side for path, side in old.items() if path not in new}
    sources = _renames(gone, {path: side for path, side in new.items() if path not in old})
    files = [
        _change(path, sources.get(path), old.get(sources.get(path, path)), side)
        for path, side in new.items()
        if path not in old or old[path].identity != side.identity
    ]
    files += [_change(path, None, gone[path], None) for path in gone.keys() - sources.values()]
    return sorted(files, key=lambda change: change.path)


def _change(path: str, old_path: str | None, old: _Side | None, new: _Side | None) -> FileChange:
    before, after = (None if side is None else side.text or "" for side in (old, new))
    change = diffs.between(path, before, after, old_path)
    if old and old.unread:
        change = change._replace(before=_unknown)
    return change._replace(after=_unknown, removed=[], unread=new.unread) if new and new.unread else change


def _renames(gone: Mapping[str, _Side], come: Mapping[str, _Side]) -> dict[str, str]:
    """Where each new file came from: an equal one, else one that has half of its lines.

    Git would not see a file that was moved and not yet added.
    """
    if not gone or not come:
        return {}
    sources, equal = dict[str, str](), defaultdict[object, dict[str, None]](dict)
    for path, side in gone.items():
        equal[side.identity][path] = equal[side.identity, posixpath.basename(path)][path] = None
    for by_name in (True, False):
        for path, side in come.items():
            key = (side.identity, posixpath.basename(path)) if by_name else side.identity
            if path not in sources and equal[key]:
                sources[path] = source = next(iter(equal[key]))
                del equal[side.identity][source], equal[side.identity, posixpath.basename(source)][source]
    taken = set(sources.values())
    lines = {path: _distinct(side) for path, side in gone.items() if path not in taken}
    holders, pairs = defaultdict[str, list[str]](list), []
    for path, held in lines.items():
        for line in held:
            holders[line].append(path)
    for path in come.keys() - sources.keys():
        own = _distinct(come[path])
        votes = Counter(
            p for line in own if len(holders[line]) <= limits.RENAME_CANDIDATES for p in holders[line]
        )
        for source, _ in votes.most_common(3):
            pairs.append((len(own & lines[source]) / max(len(own), len(lines[source])), path, source))
    for likeness, path, source in sorted(pairs, reverse=True):
        if likeness >= 0.5 and path not in sources and source not in taken:
            sources[path] = source
            taken.add(source)
    return sources


def _distinct(side: _Side) -> set[str]:
    return {*map(str.strip, (side.text or "").split("\n"))} - {""}


def _in_project(patch: Patch, root: Path) -> Patch | None:
    """Git names files from the top of the repository, which may be above the project."""
    folders = git.folders(root)
    above = root.relative_to(folders.root).as_posix() if folders and patch.is_gits else "."
    paths = []
    for path in (patch.old_path, patch.path):
        path = path and posixpath.normpath(path.removeprefix(f"{root}/"))
        if path and (path.split("/")[0] in ("", ".", "..") or "\0" in path):
            raise UnreadableError(f"The diff names {path!r}, outside the project. Make it from the root.")
        inside = path if above == "." or not path else path.partition(f"{above}/")[2]
        paths.append(inside if above == "." or (path and path.startswith(f"{above}/")) else None)
    return patch._replace(old_path=paths[0], path=paths[1]) if any(paths) else None


def _texts(patch: Patch, tree: Version) -> tuple[str, str] | None:
    """The whole file before and after, if the diff fits it either way."""
    # Where both ways fit, the one that matches more lines is right.
    grows = len([*patch.signed("+")]) >= len([*patch.signed("-")])
    for backwards in (grows, not grows) if patch.is_text else ():
        here, other = (patch.path, patch.old_path) if backwards else (patch.old_path, patch.path)
        if here is None:
            text = ""
        elif other and here in tree.files:
            if (known := _side(tree.files[here], tree.read([here])[here]).text) is None:
                continue
            text = diffs.plain(known)
        else:
            continue
        if (made := patch.applied(text, backwards=backwards)) is not None:
            return (made, text) if backwards else (text, made)
    return None
