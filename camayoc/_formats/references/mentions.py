"""The paths, targets and symbols that a document names, line by line."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple
from urllib.parse import unquote

from camayoc._base import limits
from camayoc._formats.references import wording
from camayoc._formats.references.definitions import CODE_ENDINGS

Form = Literal["span", "link", "tree", "argument", "target", "symbol", "prose"]

_ENDINGS = frozenset(
    f"{CODE_ENDINGS} adoc bash cfg conf css csv env gradle graphql html ini j2 json jsonc jsonl just lock md "
    "mdc mdx mk mod pdf png properties rst scss sql svg tf toml tpl txt xml yaml yml".split()
)
_FENCE = re.compile(r"[ \t>]*+(`{3,}+|~{3,}+)[ \t]*+([\w+-]*+)([^`]*+)$")
_HEADING = re.compile(r"(#{1,6}+|={1,6}+) (.*)")
_LABEL = re.compile(r"\*\*([^*]++)\*\*:?$")
_ITEM = re.compile(r"(?:[-*+|]|\d{1,3}[.)]) ")
_INLINE = re.compile(r"`([^`]++)`|\]\(<?([^()\s<>]++)|^\[[^\]^]++\]: ++(\S++)$")
_PATH = re.compile(r"[\w.@+/-]++")
_BRANCH = re.compile(r"([ \t│|]*?)(?:[├└][─-]++|[|`+\\]--++) ?(\S++)(.*)")
_SYMBOL = re.compile(r"(\w++(?:(?:\.|::|#)\w++)*+)(\([^()]*+\))?")
_COMPOUND = re.compile(r"[a-z0-9][A-Z]|[A-Za-z0-9]_[A-Za-z]")
_TARGET = re.compile(r"[A-Za-z][\w:-]*+")
_SHELLS = frozenset(("", "bash", "console", "plaintext", "sh", "shell", "text", "tree", "txt", "zsh"))
_READERS = frozenset((".", "bash", "cat", "node", "pytest", "python", "python3", "sh", "source", "tsx"))
_VALUED = frozenset(("-C", "-f", "-j", "-F", "-w", "--filter", "--dir", "--prefix", "--cwd", "--workspace"))


class Mention(NamedTuple):
    """`name` is what to look for, and `written` is how the document has it.

    `within` is a target's runner, `()` for a symbol that is called, or the folder that a heading or a `cd`
    puts a path in. The entries of one diagram share its first line as `diagram`.
    `is_claim` is false for what is only suggested.
    """

    form: Form
    name: str
    written: str
    line: int
    is_claim: bool
    within: str = ""
    diagram: int = 0


def is_file_name(path: str) -> bool:
    stem, _, ending = path.rpartition("/")[2].rpartition(".")
    return bool(stem) and ending in _ENDINGS


def read_mentions(text: str, *, is_adr: bool) -> list[Mention]:
    """Each line of prose is a mention too, since a dependency is named without any marks."""
    reader = _Reader(is_adr)
    lines = [line[: limits.REFERENCE_LINE_CHARACTERS].rstrip() for line in text.split("\n")]
    return [
        mention
        for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1)
        for mention in reader.read(number, line, below)
    ]


class _Section(NamedTuple):
    level: int
    is_aside: bool
    folder: str


class _Reader:
    def __init__(self, is_adr: bool) -> None:
        self._is_adr, self._sections = is_adr, [_Section(0, False, "")]
        self._is_drawn, self._underlines = False, "=-~"
        self._fence = self._language = self._folder = self._lead = self._wrapped = self._remark = ""
        self._diagram, self._branches, self._in_comment = 0, list[tuple[int, str, bool]](), False

    def read(self, number: int, line: str, below: str) -> Iterator[Mention]:
        fence = _FENCE.match(line)
        if self._fence:
            if fence and fence[1].startswith(self._fence) and not fence[2]:
                self._fence = self._lead = ""
            elif not self._sections[-1].is_aside:
                yield from self._code(number, line)
        elif self._in_comment or line.lstrip().startswith("<!--"):
            self._in_comment = "-->" not in line
        elif fence:
            self._fence, self._language, self._diagram = fence[1], fence[2].lower(), number
            self._folder, self._branches, self._remark, self._wrapped = self._sections[-1].folder, [], "", ""
        else:
            self._enter(line := line.strip(), below)
            if line and not self._sections[-1].is_aside:
                yield from self._prose(number, line)
            is_item = _ITEM.match(line)
            if line and not is_item:
                self._lead = wording.without_names(line) if line.rstrip("*").endswith(":") else ""
            self._wrapped = "" if line.startswith(("#", "|")) else wording.without_names(line)

    def _enter(self, line: str, below: str) -> None:
        if heading := _HEADING.match(line):
            level, title = len(heading[1]), heading[2]
        elif line and len(below) > 2 and {*below} in ({"="}, {"-"}, {"~"}) and not _ITEM.match(line):
            level, title = self._underlines.index(below[0]) + 1, line
        elif 2 < len(line) <= len(below) and {*below} in ({"#"}, {"*"}) and not _ITEM.match(line):
            # Only reStructuredText underlines with these, and it puts them above the others.
            self._underlines = "#*=-~"
            level, title = self._underlines.index(below[0]) + 1, line
        elif label := _LABEL.match(line):
            level, title = 7, label[1]
        else:
            return
        # A title may well say "migration" or "options" of what it decides.
        is_title = level == 1 and len(title.split()) > 2
        while self._sections[-1].level >= level:
            self._sections.pop()
        above = self._sections[-1]
        is_aside = above.is_aside or (not is_title and wording.is_aside(title, in_adr=self._is_adr))
        folders = (word for word in re.split(r"[\s`()]", title) if "/" in word and _as_path(word))
        folder = next((each.rstrip("/") for each in folders if not is_file_name(each)), above.folder)
        self._sections.append(_Section(level, is_aside, folder))

    def _prose(self, number: int, line: str) -> Iterator[Mention]:
        is_item, folder = _ITEM.match(line), self._sections[-1].folder
        is_led_away = bool(is_item) and wording.is_hedged(self._lead)
        line = line.replace("``", "`")
        yield Mention("prose", line, line, number, not is_led_away)
        words = wording.without_names(line)
        for found in islice(_INLINE.finditer(line), limits.REFERENCES_IN_LINE):
            before = f"{'' if is_item else self._wrapped} {words[: found.start()]}"
            is_claim = not is_led_away and not wording.is_hedged(before, words[found.end() :])
            if not (span := found[1]):
                link = unquote(re.split(r"[#?]", found[2] or found[3])[0])
                if _PATH.fullmatch(link.replace(" ", "")) and len(link) <= limits.REFERENCE_CHARACTERS:
                    yield Mention("link", link, link, number, not wording.is_placeholder(link))
            elif re.match(r"[^\[\]]{0,40}+\]\(", line[found.end() :]):
                continue  # A link's text: its address says where the thing is.
            elif path := _as_path(span):
                yield Mention("span", path, path, number, is_claim, folder)
            elif symbol := _SYMBOL.fullmatch(span):
                for name in filter(_COMPOUND.search, re.findall(r"\w++", symbol[1])):
                    yield Mention("symbol", name, name, number, is_claim, "()" if symbol[2] else "")
            else:
                self._folder = folder
                yield from self._commands(number, span, is_claim)

    def _code(self, number: int, line: str) -> Iterator[Mention]:
        is_claim = not wording.is_hedged(self._lead)
        if entry := self._entry(number, line):
            depth, name, remark = entry
            while self._branches and self._branches[-1][0] >= depth:
                self._branches.pop()
            _, parent, is_claim = self._branches[-1] if self._branches else (0, "", is_claim)
            is_claim = is_claim and not wording.is_hedged("", remark)
            path = posixpath.join(parent, name)[: limits.REFERENCE_CHARACTERS + 1]
            self._branches.append((depth, path, is_claim))
            if _PATH.fullmatch(path) and "..." not in path and len(path) <= limits.REFERENCE_CHARACTERS:
                yield Mention("tree", path, path, number, is_claim, self._folder, self._diagram)
        elif self._language in _SHELLS:
            command, _, remark = f" {line}".partition(" #")
            if not command.strip():
                self._remark = remark
            is_example = "example" in f"{self._remark} {remark}".lower()
            yield from self._commands(number, command, is_claim and not is_example)

    def _entry(self, number: int, line: str) -> tuple[int, str, str] | None:
        """The depth, name and remark of a diagram's line, which is drawn with branches or only indented."""
        if branch := _BRANCH.match(line):
            self._is_drawn = True
            return len(branch[1]) + 1, branch[2], branch[3]
        name, _, remark = line.partition("#")
        is_listed = name.rstrip().endswith("/") or (is_file_name(name.strip()) and "./" not in name)
        if len(name.split()) != 1 or not is_listed or self._language not in _SHELLS:
            return None
        if self._is_drawn:
            self._diagram, self._is_drawn, self._branches = number, False, []
        return len(name) - len(name.lstrip()), name.strip(), remark

    def _commands(self, number: int, line: str, is_claim: bool) -> Iterator[Mention]:
        for command in re.split(r"&&|[|;]", line):
            words = [word for word in command.split() if "=" not in word and word not in ("$", "sudo")]
            if words[1:2] == ["run"] and words[0] in ("uv", "poetry"):
                words = words[2:]
            if not words:
                continue
            program, *rest = words
            given = [w for w, b in zip(rest, words, strict=False) if w[0] != "-" and b not in _VALUED]
            if self._folder.startswith(("/", "~", "$")):
                return  # A `cd` has left the project.
            if program in ("make", "just", "npm", "pnpm", "yarn", "bun"):
                yield from _targets(program, given, number, is_claim)
                continue
            named = program if program.startswith("./") else given[0] if given else ""
            if (program in _READERS or program in ("cd", named)) and (path := _as_path(named)):
                yield Mention("argument", path, path, number, is_claim, self._folder)
            if program == "cd":
                self._folder = posixpath.join(self._folder, named)[: limits.REFERENCE_CHARACTERS]


def _targets(program: str, given: list[str], number: int, is_claim: bool) -> Iterator[Mention]:
    runner = program if program in ("make", "just") else "npm"
    if runner == "npm" and given[:1] == ["run"]:
        program, given = f"{program} run", given[1:]
    elif runner == "npm" and (program == "npm" or not given or ":" not in given[0]):
        return  # It may be the tool's own command, or a package's program.
    if given[:1] in (["sure"], ["a"], ["the"], ["it"]):
        return
    for name in given if runner == "make" else given[:1]:
        if not _TARGET.fullmatch(name) or "::" in name:
            return
        yield Mention("target", name, f"{program} {name}", number, is_claim, runner)


def _as_path(written: str) -> str | None:
    """Without the line, the anchor or the symbol that may follow a file's name."""
    path = re.split(r"[:#]", written, maxsplit=1)[0].removeprefix("@./")
    if not _PATH.fullmatch(path) or "..." in path or "//" in written or not path.strip("./"):
        return None
    is_path = len(path) <= limits.REFERENCE_CHARACTERS and ("/" in path or is_file_name(path))
    return path if is_path else None
