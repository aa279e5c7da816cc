"""Where an instruction file's rules apply: the globs in its front matter, or the folder that it is for."""

import re
from pathlib import PurePosixPath, PureWindowsPath

from camayoc._base import globs, limits
from camayoc._formats.conflicts import Conflict

_HOST_FOLDERS = {".claude", ".cursor", ".github", ".gemini", ".codex", ".windsurf", ".clinerules"}
_FOR_ITS_FOLDER = re.compile(
    r"(?:agents?|claude|gemini)(?:\.local|\.override)?\.md|\.(?:cursor|windsurf|cline)rules", re.IGNORECASE
)
_EVERYWHERE = {"*", "**", "**/*", "**/**", "/**", "./**", "./**/*"}
_KEY = re.compile(r"[ \t]*+[\"']?(paths|globs|applyTo|alwaysApply)[\"']?[ \t]*+[:=](.*)", re.IGNORECASE)
_ANY_KEY = re.compile(r"[\"']?[\w-]++[\"']?[ \t]*+[:=](?:\s|$)")
_QUOTED = re.compile(r"""\s*+(?:"((?:[^"\\]|\\.)*+)"|'([^']*+)')\s*+(?:,|$|(?=#))""")


class UnclearScopeError(ValueError):
    def __init__(self, line: int, fault: str) -> None:
        super().__init__(f"Line {line} {fault}. The file's rules are left out until you correct it.")


def implied(path: str) -> tuple[str, ...]:
    """The glob for the folder that a nested file is for."""
    folder = _folder(path)
    return tuple(globs.under(folder, "/**")) if folder else ()


def declared(text: str, front_matter: str, path: str) -> tuple[str, ...]:
    """The front matter's globs, from the root.

    No YAML parser is used, because the hosts accept what it refuses or misreads, such as `globs: *.ts`.
    """
    if not front_matter:
        _refuse_unread(text)
    first = text.count("\n", 0, text.find(front_matter)) + 1
    patterns: list[str] = []
    for key, line, values in _entries(front_matter, first):
        if key != "alwaysapply":
            patterns += _patterns(values, line, patterns)
        elif values[0].partition("#")[0].strip(" \t\"'").lower() == "true":
            return ()
    included = [pattern for pattern in patterns if not pattern.startswith("!")]
    if included == patterns and _EVERYWHERE.intersection(patterns):
        return ()
    patterns = patterns if included else ["**", *patterns] if patterns else []
    folder = _folder(path)
    return tuple(glob for pattern in patterns for glob in _from_root(folder, pattern))


def refuse_conflict(lines: list[str], conflicts: list[Conflict]) -> None:
    """Stop at a merge conflict in front matter that has a scope, on either side."""
    if not conflicts or not next(line for line in lines if line.strip()).startswith(("---", "<<<")):
        return
    rules = [number for number, line in enumerate(lines, 1) if line.rstrip() == "---"]
    end = rules[1] if len(rules) > 1 else 0
    if conflicts[0].first < end and any(map(_KEY.match, lines[:end])):
        raise UnclearScopeError(conflicts[0].first, "starts a merge conflict in the front matter")


def _from_root(folder: str, pattern: str) -> list[str]:
    # Authors of a nested file often write its globs from the root, so such a glob is read both ways.
    names_folder = folder and pattern.removeprefix("!").startswith(f"{folder}/")
    return globs.under(folder, pattern) + ([pattern] if names_folder else [])


def _folder(path: str) -> str:
    if path.startswith(("/", "../")) or PureWindowsPath(path).is_absolute():
        return ""
    *folders, name = PurePosixPath(path).parts or ("",)
    for depth, folder in enumerate(folders):
        # An AGENTS.md in `.github/workflows` is about that folder.
        is_about_it = folder == ".github" and _FOR_ITS_FOLDER.fullmatch(name)
        if folder.lower() in _HOST_FOLDERS and not is_about_it:
            return "/".join(folders[:depth])
    return "/".join(folders) if _FOR_ITS_FOLDER.fullmatch(name) else ""


def _refuse_unread(text: str) -> None:
    """Stop at a scope in what was meant as front matter, but is not closed or is malformed."""
    if not text.lstrip().startswith("---"):
        return
    start = text.index("---")
    opening = text[start:].partition("\n\n")[0].partition("\n---")[0]
    for line, row in enumerate(opening.split("\n"), text.count("\n", 0, start) + 1):
        if _KEY.match(row):
            raise UnclearScopeError(line, "is not in front matter of `key: value` lines between two `---`")


def _entries(front_matter: str, first: int) -> list[tuple[str, int, list[str]]]:
    """Each key that is about scope, with its line and the lines of its value."""
    entries: list[tuple[str, int, list[str]]] = []
    values: list[str] = []
    rows = front_matter.split("\n")
    margin = min((len(row) - len(row.lstrip()) for row in rows if row.strip()), default=0)
    for line, row in enumerate((row[margin:] for row in rows), first):
        if not row[:1].isspace() and (found := _KEY.match(row)):
            values = [found[2].strip()]
            entries.append((found[1].lower(), line, values))
        elif _ANY_KEY.match(row):
            values = []
        else:
            values.append(row.strip())
    return entries


def _patterns(values: list[str], line: int, earlier: list[str]) -> list[str]:
    """The globs in a value, which is a list in either of YAML's forms, or text with commas."""
    rows = [re.split(r"(?:^|\s)#(?:\s|$)|^#", value)[0].strip() for value in values]
    rows = [row for row in rows if row not in ("", "-", "|", ">", "|-", ">-", "null", "~")]
    if rows and rows[0].startswith("[") and rows[-1].endswith("]"):
        rows = [" ".join(rows)[1:-1]]
    patterns = [glob for row in rows for item in _items(row.removeprefix("- ")) for glob in _items(item)]
    if len(earlier) + len(patterns) > limits.RULE_FILE_GLOBS:
        raise UnclearScopeError(line, f"has more than {limits.RULE_FILE_GLOBS} globs")
    if patterns and globs.exceed(limits.GLOB_LIST_ALTERNATIVES, (*earlier, *patterns)):
        raise UnclearScopeError(line, f"has more than {limits.GLOB_LIST_ALTERNATIVES:,} choices in braces")
    patterns = [pattern.replace(", ", ",") for pattern in patterns]
    for pattern in patterns:
        is_garbled = pattern[0] in "\"'" or pattern[-1] in "\"':" or ": " in pattern or " *" in pattern
        if is_garbled or pattern.count("{") != pattern.count("}") or not globs.is_valid(pattern):
            raise UnclearScopeError(line, f"has {pattern[:80]!r}, which cannot be read as a glob")
    return patterns


def _items(text: str) -> list[str]:
    """Text parted at the commas outside quotes and braces."""
    items, start = [], 0
    while start < len(text) and not text.startswith("#", start):
        if quoted := _QUOTED.match(text, start):
            items.append(quoted[2] or (quoted[1] or "").replace("\\\\", "\\").strip())
            start = quoted.end()
            continue
        end, depth = start, 0
        while end < len(text) and (depth > 0 or text[end] != ","):
            depth += (text[end] == "{") - (text[end] == "}")
            end += 1
        items.append(text[start:end].strip())
        start = end + 1
    return [item for item in items if item]
