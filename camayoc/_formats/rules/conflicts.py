"""Leaving out both sides of a merge conflict, since no one has yet chosen between them."""

import re

_MARKER = re.compile(r"(<{7,}+|>{7,}+)(?: |$)")
_EXAMPLE = re.compile(r"<+ (?:SEARCH|ORIGINAL)\b")


def without_conflicts(text: str) -> tuple[str, list[str]]:
    """The text with each conflict's lines blank, and a sentence about each conflict."""
    if "<" * 7 not in text:
        return text, []
    lines, problems = text.split("\n"), []
    start = depth = 0
    for number, line in enumerate(lines, 1):
        marker = _MARKER.match(line)
        if marker and line[0] == "<" and not _EXAMPLE.match(line):
            start, depth = start if depth else number, depth + 1
        if depth:
            lines[number - 1] = ""
        if marker and line[0] == ">" and depth:
            depth -= 1
            if not depth:
                problems.append(_problem(start, number))
    if depth:
        problems.append(_problem(start, len(lines) - text.endswith("\n")))
    return "\n".join(lines), problems


def _problem(start: int, end: int) -> str:
    return (
        f"Lines {start} to {end} are an unresolved merge conflict. Neither side applies until you resolve it."
    )
