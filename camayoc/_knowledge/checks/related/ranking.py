"""How closely a change and each decision agree, and the best evidence for it.

A score is the likeness of their terms, plus what the strongest piece of evidence is worth.
"""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

from camayoc._base.globs import Globs
from camayoc._knowledge.checks.related.substance import Edit, is_prose
from camayoc._knowledge.checks.related.terms import CITATION, Terms, stems_of

_Vector = Mapping[str, float]

_ENOUGH = 0.3
_SHARE_OF_BEST = 0.4
"""A decision that scores less, against the best, is left out."""
_STRONG, _FAIR, _SLIGHT = 0.35, 0.2, 0.05
_TITLE_WEIGHT, _PATH_WEIGHT, _PROSE_WEIGHT = 3.0, 2.0, 0.3
_FEWEST_DECISIONS = 16
"""Rarity is counted as if fewer were filled up with decisions on other subjects."""
_MOST_HOLDERS = 3
"""What more decisions than this name is no evidence for any of them."""
_CODE = re.compile(r"```.*?```|`[^`\n]+`|^(?: {4}|\t)[^\n]+", re.S | re.M)
_ANY_PACKAGE = frozenset(("api", "cli", "client", "common", "core", "go", "sdk", "server", "types", "utils"))
_TEST = re.compile(r"(?<![a-z])(?:tests?|specs?|e2e|fixtures|testdata)(?![a-z])|Tests?\.")
_DEFINITION = re.compile(
    r"\b(?:class|def|func|function|fn|interface|struct|trait|enum|type|message) +(?:\([^()]*\) )?(\w+)"
    r"|^(?:[a-z]+ ){0,2} {0,4}(?:(?:private|public|static|final) )*(?:\w+ )?([A-Z][A-Z\d]*_\w+) *[:=]"
    r"|[(,] ?[\"'](/[\w/-]+)",
    re.M,
)
_SETTING = re.compile(r"^[^\w\n]*+([\w.-]+)[\"']? *[:=]", re.M)
_SETTINGS = (".toml", ".yaml", ".yml", ".json", ".ini", ".cfg", ".conf", ".properties", ".env", ".example")


class Subject:
    """A decision as it is compared. `number` is what code cites it by, and `paths` are its globs."""

    def __init__(self, title: str, text: str, number: int | None = None, paths: Sequence[str] = ()) -> None:
        self.number, self.globs = number, Globs(paths) if paths else None
        self.text, self.title, self.terms = text.lower(), Terms(title), Terms(text)
        self.code = Terms("\n".join(_CODE.findall(text)))
        self.words = _vector([(self.terms.words, 1), (self.title.words, _TITLE_WEIGHT)])
        self.pairs = _vector([(self.terms.pairs, 1), (self.title.pairs, _TITLE_WEIGHT)])
        self.names = dict.fromkeys(self.terms.names, 1.0)


class Touch(NamedTuple):
    """`place` is among the subjects. `deed` and `link` are what is said before and after its name."""

    score: float
    place: int
    deed: str
    link: str


class _Evidence(NamedTuple):
    worth: float
    deed: str
    link: str = " names"


class _File:
    def __init__(self, edit: Edit) -> None:
        self.edit, self.path = edit, edit.change.path
        self.is_test = bool(_TEST.search(self.path))
        self.weight = _PROSE_WEIGHT if is_prose(self.path) else 1.0
        self.added, self.removed = Terms("\n".join(edit.added)), Terms("\n".join(edit.removed))
        self.place = Terms(posixpath.splitext(self.path)[0])
        self.lines = "\n".join((*edit.added, *edit.removed))
        self.names = {**self.added.names, **self.removed.names}
        parts = (edit.change.old_path or self.path).lower().split("/")
        self.endings = ["/".join(parts[start:]) for start in range(max(len(parts) - 1, 1))]
        if len(stems_of(posixpath.splitext(posixpath.basename(self.path))[0])) > 1:
            self.endings.append(parts[-1])

    @cached_property
    def cited(self) -> set[int]:
        return set(map(int, CITATION.findall(self.lines)))

    @cached_property
    def defined(self) -> Mapping[str, str]:
        """The names that these lines define or set, and do not merely use."""
        if self.path.endswith(_SETTINGS):
            return Terms(" ".join(_SETTING.findall(self.lines))).names
        return Terms(" ".join(map("".join, _DEFINITION.findall(self.lines)))).names

    @cached_property
    def after(self) -> str | None:
        return "" if self.edit.change.kind == "deleted" else self.edit.change.after()

    @cached_property
    def before(self) -> str | None:
        return "" if self.edit.change.kind == "added" else self.edit.change.before()


def touches(edits: Sequence[Edit], subjects: Sequence[Subject]) -> list[Touch]:
    """Best first."""
    comparison = _Comparison([*map(_File, edits)], subjects)
    scored = enumerate(comparison.likenesses())
    found = [
        Touch(likeness + evidence.worth, place, evidence.deed, evidence.link)
        for place, likeness in scored
        if (evidence := max(comparison.evidence(subjects[place]), key=lambda e: e.worth, default=None))
    ]
    least = max(_ENOUGH, _SHARE_OF_BEST * max((touch.score for touch in found), default=0))
    return sorted((touch for touch in found if touch.score >= least), key=lambda touch: -touch.score)


class _Comparison:
    def __init__(self, files: Sequence[_File], subjects: Sequence[Subject]) -> None:
        self._subjects = subjects
        self._code = [file for file in files if not is_prose(file.path)]
        self._added = {name for file in self._code for name in file.added.names}
        self._removed = {name for file in self._code for name in file.removed.names}
        weighed = [
            (terms, file.weight * weight)
            for file in files
            for terms, weight in ((file.added, 1), (file.removed, 1), (file.place, _PATH_WEIGHT))
        ]
        self._words = _vector((terms.words, weight) for terms, weight in weighed)
        self._pairs = _vector((terms.pairs, weight) for terms, weight in weighed)
        named = _vector((dict.fromkeys((*file.names, *file.endings), 1), file.weight) for file in files)
        self._names = {name: math.sqrt(weight) for name, weight in named.items()}
        self._holders = Counter(name for subject in subjects for name in subject.names)
        self._word_holders = Counter(word for subject in subjects for word in subject.words)

    def likenesses(self) -> list[float]:
        each = zip(
            _cosines(self._words, [subject.words for subject in self._subjects]),
            _cosines(self._pairs, [subject.pairs for subject in self._subjects]),
            _cosines(self._names, [subject.names for subject in self._subjects]),
            _cosines(self._words, [subject.title.words for subject in self._subjects]),
            strict=True,
        )
        return [words + 2 * pairs + names + title / 2 for words, pairs, names, title in each]

    def evidence(self, subject: Subject) -> Iterator[_Evidence]:
        for file in self._code:
            yield from self._of_dependencies(file, subject)
            for evidence in (*self._of_names(file, subject), *self._of_path(file, subject)):
                yield evidence._replace(worth=evidence.worth / 2) if file.is_test else evidence
        yield from self._of_words(subject)

    def _of_dependencies(self, file: _File, subject: Subject) -> Iterator[_Evidence]:
        for dependency, is_gained in file.edit.dependencies.items():
            parts = re.split(r"[/:]", re.sub(r"^@|/v\d+$", "", dependency.lower()))
            name = next((part for part in reversed(parts) if part not in _ANY_PACKAGE), parts[0])
            stems = stems_of(name)
            if not (stems and all(stem in subject.words for stem in stems) and name in subject.text):
                continue
            is_rare = min(self._word_holders[stem] for stem in stems) <= _MOST_HOLDERS
            if is_rare or all(stem in subject.title.words for stem in stems):
                deed = f"{'Adds' if is_gained else 'Drops'} the dependency `{dependency}`, which"
                is_marked = all(stem in subject.title.words or stem in subject.code.words for stem in stems)
                yield _Evidence(_STRONG + _SLIGHT if is_marked else _FAIR, deed)

    def _of_names(self, file: _File, subject: Subject) -> Iterator[_Evidence]:
        for name in sorted(file.names.keys() & subject.names.keys()):
            spelling, is_defined = file.names[name], name in file.defined
            # Prose has words such as "long-term" and "GitHub", which name nothing in the code.
            is_code = name in subject.code.names or "_" in subject.terms.names[name]
            is_code |= is_defined and spelling.isalnum() and spelling == subject.terms.names[name]
            if not is_code or self._holders[name] > _MOST_HOLDERS:
                continue
            if name not in self._added and file.after is not None and spelling not in file.after:
                verb, where, worth = (
                    ("Removes", "from", _STRONG) if is_defined else ("Stops using", "in", _SLIGHT)
                )
            elif name not in self._removed and file.before is not None and spelling not in file.before:
                verb, where, worth = ("Adds", "to", _FAIR) if is_defined else ("Uses", "in", 0)
            else:
                verb, where, worth = (
                    ("Changes", "in", _FAIR) if is_defined else ("Changes code with", "in", 0)
                )
            # Among equals, the name that the decision says most about is the one to show.
            stress = min((subject.words.get(stem, 0) for stem in stems_of(spelling)), default=0) / 1000
            yield _Evidence(worth + stress, f"{verb} `{spelling}`, which", f" names, {where} {file.path}")

    def _of_path(self, file: _File, subject: Subject) -> Iterator[_Evidence]:
        change = file.edit.change
        verb = {"added": "Adds", "changed": "Changes", "deleted": "Deletes", "renamed": "Moves"}[change.kind]
        deed = f"{verb} {change.old_path or file.path}, which"
        if subject.number in file.cited:
            yield _Evidence(_STRONG, f"Changes lines in {file.path} that cite", "")
        if any(end in subject.names and self._holders[end] <= _MOST_HOLDERS for end in file.endings):
            yield _Evidence(_SLIGHT if change.kind == "changed" else _STRONG, deed)
        if subject.globs and subject.globs.matches(change.old_path or file.path):
            yield _Evidence(_FAIR, deed, " applies to")

    def _of_words(self, subject: Subject) -> Iterator[_Evidence]:
        """The last resort: words of its title, or two that stand together in both."""

        def weight(stems: str) -> float:
            return sum(self._words[s] * subject.words[s] / self._word_holders[s] for s in stems.split())

        shared = (subject.pairs.keys() & self._pairs.keys()) | (
            subject.title.words.keys() & self._words.keys()
        )
        for stems in sorted(sorted(shared), key=weight, reverse=True)[:1]:
            spelt = (subject.title.spelling(s) or subject.terms.spelling(s) or s for s in stems.split())
            # A pair's stems are kept in alphabetical order, which may not be the decision's.
            phrase = max(map(" ".join, permutations(map(str.lower, spelt))), key=subject.text.count)
            yield _Evidence(0, f'Changes code about "{phrase}", which', " discusses")


def _vector(counted: Iterable[tuple[Mapping[str, int], float]]) -> _Vector:
    vector: dict[str, float] = {}
    for counts, weight in counted:
        for term, count in counts.items():
            vector[term] = vector.get(term, 0) + weight * (1 + math.log(count))
    return vector


def _cosines(change: _Vector, decisions: Sequence[_Vector]) -> Iterator[float]:
    """With each term weighed by its rarity among the decisions."""
    holders = Counter(term for decision in decisions for term in decision)
    size = max(len(decisions), _FEWEST_DECISIONS)
    rarity = [math.log((size + 1) / (count + 0.5)) for count in range(size + 1)]
    length = math.hypot(*(weight * rarity[holders.get(term, 1)] for term, weight in change.items()))
    for decision in decisions:
        shared = math.fsum(
            change[term] * decision[term] * rarity[holders[term]] ** 2
            for term in change.keys() & decision.keys()
        )
        own = math.hypot(*(weight * rarity[holders[term]] for term, weight in decision.items()))
        yield shared and shared / (length * own)
