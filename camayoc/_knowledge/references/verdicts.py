"""What a whole scan and the check of one change share: a document as read, and what is found in it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from camayoc._formats.references import definitions, wording
from camayoc._formats.references.mentions import Mention
from camayoc._knowledge.checks.results import BrokenReference
from camayoc._knowledge.checks.versions import Version

_WORD = re.compile(r"@?\w++(?:[./:-]\w++)*+")


class Page(NamedTuple):
    source: str
    is_adr: bool
    mentions: list[Mention]


class Verdict(NamedTuple):
    """A mention of something that is not there. One that is not sure is only suspected."""

    source: str
    mention: Mention
    kind: Literal["path", "symbol", "target", "dependency"]
    is_sure: bool
    commit: str | None = None
    now: str | None = None


def gathered(verdicts: Iterable[Verdict]) -> tuple[list[BrokenReference], list[BrokenReference]]:
    """The broken and the suspected, once for each file and reference. A sure mention outweighs the rest."""
    groups = dict[tuple[str, str], list[Verdict]]()
    for verdict in sorted(verdicts, key=lambda each: (each.source, each.mention.line)):
        name = verdict.mention.written.removeprefix("./").rstrip("/")
        groups.setdefault((verdict.source, name), []).append(verdict)
    broken, suspected = list[BrokenReference](), list[BrokenReference]()
    for group in groups.values():
        first = next((each for each in group if each.is_sure), group[0])
        lines = sorted({each.mention.line for each in group})
        (broken if first.is_sure else suspected).append(
            BrokenReference(
                source=first.source,
                line=lines[0],
                lines=lines,
                reference=first.mention.written,
                kind=first.kind,
                commit=first.commit,
                now=first.now,
            )
        )
    return broken, suspected


def moved_to(path: str, moves: Mapping[str, str]) -> str | None:
    """A folder went where most of its moved files did."""
    if path in moves:
        return moves[path]
    inside = {old[len(path) :]: new for old, new in moves.items() if old.startswith(f"{path}/")}
    votes = Counter(new.removesuffix(rest) for rest, new in inside.items() if new.endswith(rest))
    return next((folder for folder, count in votes.items() if 2 * count > len(inside)), None)


def targets_of(tree: Version, runner: str) -> set[str]:
    """Of all the project's build files, since a reader may be in any folder."""
    files = tree.read(path for path in tree.files if definitions.runner_of(path) == runner)
    return {
        name for data in files.values() for name in definitions.targets(runner, definitions.decoded(data))
    }


def dependency_mentions(page: Page, names: Iterable[str]) -> Iterator[Mention]:
    """A name that could be a plain word counts only as code, or as what something "uses"."""
    spellings = {
        spelling.lower().replace("_", "-"): name
        for name in names
        for spelling in (name, name.rpartition(":")[2], name.removeprefix("github.com/"))
    }
    for prose in page.mentions if spellings else ():
        if prose.form != "prose":
            continue
        plain = wording.without_names(line := prose.name)
        for word in _WORD.finditer(line):
            if name := spellings.get(word[0].lower().replace("_", "-")):
                before, after = line[: word.start()], line[word.end() :]
                is_code = before.endswith("`") and after.startswith("`")
                is_used = before.lower().rstrip("*[ ").endswith(("use", "uses", "using"))
                if is_code or is_used or not word[0].isalpha():
                    is_claim = prose.is_claim and not wording.is_hedged(
                        plain[: word.start()], plain[word.end() :]
                    )
                    yield Mention("prose", name, word[0], prose.line, is_claim)
