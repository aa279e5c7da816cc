"""Which subject each statement of a file is.

An ADR's IRI follows from its path, and a rule's from its path and words, so every clone agrees on them.
But a subject that the ledger knows keeps its IRI when it is moved or reworded, and so keeps its rulings.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from camayoc._base import limits
from camayoc._model.record import Record
from camayoc._model.vocabulary import ADR, CAM, LABEL, SOURCE, mint, nfc
from camayoc._store.checkout.documents import Statement
from camayoc._store.checkout.naming import adr_number
from camayoc._store.checkout.sketches import LIKENESS, resemblance, sketch
from camayoc._store.ledger import Ledger

_REWORDED = 0.7
"""How alike two wordings must be to count as one rule."""
_REWRITTEN, _FEWEST_WORDS = 0.8, 40
"""The same for two ADRs. Short ones are mostly their template, and so all alike."""
_NEGATION = re.compile(r"\b(?:never|not|no|avoid)\b|n['’]t\b", re.I)
_STEP = re.compile(r"(?:^| )\d{1,3}[.)] ")


class Known(NamedTuple):
    """A subject of the ledger, as a file last had it. One that was purged has only a `sketch` of its text."""

    iri: str
    current: Record
    source: str
    text: str = ""
    title: str = ""
    headings: frozenset[str] = frozenset()
    sketch: str = ""

    @property
    def is_adr(self) -> bool:
        return self.iri.startswith(ADR)

    @property
    def is_live(self) -> bool:
        return not (self.current.purged or self.current.is_tombstone)


def known_as(iri: str, ledger: Ledger) -> Known | None:
    """`iri` is that of a subject from a file, or of the tombstone that a purge left of one."""
    history = [record for record in ledger.history(iri) if not record.purged]
    if history and (kept := history[-1].text(LIKENESS)):
        subject, source = history[-1].text(CAM + "about") or "", history[-1].text(SOURCE) or ""
        return Known(subject, history[-1], source, sketch=kept)
    copies = [record for record in history if record.provenance == "observed" and record.text(SOURCE)]
    if not copies or (current := ledger.current(iri)) is None:
        return None
    copy = copies[-1]
    text = nfc(copy.text(CAM + "text") or copy.text(CAM + "chose") or "")
    headings = frozenset(copy.texts(CAM + "about"))
    return Known(iri, current, copy.text(SOURCE) or "", text, copy.text(LABEL) or "", headings)


def natural_iri(said: Statement) -> str:
    return mint("adr", said.source) if said.adr else mint("rule", said.source, said.text)


def identify(said: Sequence[Statement], known: Iterable[Known]) -> list[str]:
    """An IRI for each statement. The surest matches are made first, and no subject is matched twice."""
    # Where the ledger has one rule twice, the version that the owner kept goes first.
    known = sorted(known, key=lambda each: not each.is_live)
    named: dict[int, str] = {}
    for is_adr, passes in ((True, _ADR_PASSES), (False, _RULE_PASSES)):
        waiting = {place: each for place, each in enumerate(said) if bool(each.adr) == is_adr}
        left = {each.iri: each for each in known if each.is_adr == is_adr}
        for pairs in passes:
            for subject, place in list(pairs([*left.values()], waiting)) if left and waiting else ():
                if subject.iri in left and place in waiting:
                    named[place] = left.pop(subject.iri).iri
                    del waiting[place]
    taken = set(named.values())
    for place, each in enumerate(said):
        if place not in named:
            iri = natural_iri(each)
            while iri in taken:
                iri = mint("adr" if each.adr else "rule", iri)
            named[place] = iri
            taken.add(iri)
    return [named[place] for place in range(len(said))]


def without_ended(said: Statement, ended: Collection[str], ledger: Ledger) -> Statement | None:
    """Less what the owner ended when it stood alone, before it became a step or gained a lead-in.

    `ended` has the texts of what was forgotten, and the sketches of what was purged.
    """

    def is_ended(text: str) -> bool:
        held = ledger.current(mint("rule", said.source, text))
        return nfc(text) in ended or sketch(text) in ended or bool(held and held.purged)

    lead, *steps = _STEP.split(said.text)
    if len(steps) < 2:
        return None if any(map(is_ended, said.text.split(": ", 1)[1:])) else said
    for step in (step for step in steps if is_ended(step) or is_ended(f"{lead} {step}")):
        said = said._replace(text=said.text.replace(step, "(left out)"))
    return said


_Pairs = Iterator[tuple[Known, int]]
_Pass = Callable[[list[Known], dict[int, Statement]], _Pairs]


def _equal(
    of_known: Callable[[Known], Hashable], of_said: Callable[[Statement], Iterable[Hashable]]
) -> _Pass:
    def pairs(known: list[Known], said: dict[int, Statement]) -> _Pairs:
        places: dict[Hashable, list[int]] = defaultdict(list)
        for place, each in reversed(said.items()):
            for key in of_said(each):
                places[key].append(place)
        return (
            (each, found.pop()) for each in known if (key := of_known(each)) and (found := places.get(key))
        )

    return pairs


def _alike(known: list[Known], said: dict[int, Statement]) -> _Pairs:
    """Most alike first. A file that is still there is searched alone, and one rewritten wholesale is not."""
    by_source: dict[str, list[int]] = defaultdict(list)
    for place, each in said.items():
        for source in each.sources:
            by_source[source].append(place)
    groups: dict[str | None, list[Known]] = defaultdict(list)
    for subject in known:
        groups[subject.source if subject.source in by_source else None].append(subject)
    scored = []
    for file, subjects in groups.items():
        places = [*said] if file is None else by_source[file]
        if len(subjects) * len(places) > limits.LIKENESS_COMPARISONS:
            subjects = [each for each in subjects if not each.is_live]
        if len(subjects) * len(places) <= limits.LIKENESS_COMPARISONS:
            scored += [(_likeness(each, said[place]), each, place) for each in subjects for place in places]
    return ((subject, place) for score, subject, place in sorted(scored, key=lambda s: -s[0]) if score)


def _likeness(subject: Known, said: Statement) -> float:
    """Zero unless it is enough."""
    from difflib import SequenceMatcher

    words = nfc(said.text).lower().split()
    if len(words) < _FEWEST_WORDS if said.adr else subject.text and _differ_in_kind(subject.text, said.text):
        return 0
    if subject.sketch:
        likeness = resemblance(subject.sketch, sketch(said.text))
    elif not said.adr and f" {subject.text} " in f" {nfc(said.text)} " and len(subject.text.split()) > 2:
        # It has gained a lead-in, or become a step of a list.
        likeness = max(_REWORDED, len(subject.text) / len(said.text))
    else:
        before = subject.text.lower().split()
        shared = 2 * len(set(before).intersection(words)) / (len(set(before)) + len(set(words)) or 1)
        likeness = SequenceMatcher(None, before[:200], words[:200]).ratio() if shared > _REWORDED / 2 else 0
    return likeness if likeness >= (_REWRITTEN if said.adr else _REWORDED) else 0


def _differ_in_kind(before: str, after: str) -> bool:
    """One is negated, or names other code, so that however alike they are it is another rule."""
    if f" {before} " in f" {nfc(after)} ":
        return False
    code = [set(re.findall(r"`[^`]*`", text)) for text in (before, after)]
    is_swapped = code[0] - code[1] and code[1] - code[0]
    return bool(is_swapped) or bool(_NEGATION.search(before)) != bool(_NEGATION.search(after))


def _name(source: str) -> str:
    return re.sub(r"^(?:adr)?[\W\d_]*", "", posixpath.basename(source).lower())


_ADR_PASSES: tuple[_Pass, ...] = (
    _equal(lambda k: k.source, lambda s: s.sources),
    _equal(lambda k: k.title and (k.title, k.text), lambda s: [(s.adr and s.adr["title"], nfc(s.text))]),
    _equal(lambda k: k.sketch, lambda s: [sketch(s.text)]),
    _equal(
        lambda k: k.title and (k.title, _name(k.source)),
        lambda s: [(s.adr and s.adr["title"], _name(s.source))],
    ),
    _equal(
        lambda k: k.title and (k.title, adr_number(k.source)),
        lambda s: [(s.adr and s.adr["title"], adr_number(s.source))],
    ),
    _alike,
)
_RULE_PASSES: tuple[_Pass, ...] = (
    _equal(
        lambda k: (k.source, k.text, k.headings),
        lambda s: [(source, nfc(s.text), frozenset(s.headings)) for source in s.sources],
    ),
    _equal(lambda k: (k.source, k.text), lambda s: [(source, nfc(s.text)) for source in s.sources]),
    _equal(lambda k: k.text, lambda s: [nfc(s.text)]),
    _equal(lambda k: k.iri, lambda s: [natural_iri(s)]),
    _alike,
)
