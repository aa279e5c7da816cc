"""How a folder's ADRs are named and laid out, learnt from its template and its recent records."""

import datetime
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from camayoc._formats import markdown
from camayoc._formats.adr import dates, header, outline, titles
from camayoc._formats.adr.words import role_of

_T = TypeVar("_T", bound=Hashable)

_RECENT = 7
_NYGARD = "# NUMBER. TITLE\n\nDate: DATE\n\n## Status\n\n## Context\n\n## Decision\n\n## Consequences\n"
_FILLED = {"created": "date", "updated": "date", "authors": "deciders"} | {
    role: role for role in ("title", "status", "date", "deciders")
}
"""The fields that a new record can fill in, by what goes into them."""
_FIELD = re.compile(
    r"(?P<start>(?:[-*+|] +)?[*_]{0,2}(?P<key>[^\W_][\w -]{0,30}?)[*_]{0,2}(?::[*_]{0,2}| *\|| *=))"
    r".*?(?P<end> \|| {2}|\\|<br ?/?>)?"
)
_NUMBER_TO_COME = re.compile(r"(?i)[{<\[]*(?:(?:adr[-_ ])?number|\b(?:n{3,4}|x{3,4}|0{3,4})\b)[}>\]]*")
_ACCEPTED = re.compile(r"(?i)(?:[✅✔🟢]\ufe0f? ?)?\b(?:accepted|approved|agreed|adopted|decided)\b")
_DATE_FORMS = (
    *(
        gap.join(order)
        for gap in "-/."
        for order in (("%Y", "%m", "%d"), ("%d", "%m", "%Y"), ("%m", "%d", "%Y"))
    ),
    *(form.replace("%B", month) for month in ("%B", "%b") for form in ("%d %B %Y", "%B %d, %Y", "%d-%B-%Y")),
)


class Numbering(NamedTuple):
    """What stands around a record's number, and how many digits it is padded to."""

    before: str
    width: int
    after: str

    def of(self, number: int) -> str:
        return f"{self.before}{number:0{self.width}}{self.after}"


class Slot(NamedTuple):
    """A line of the header or front matter. Its value goes between `start` and `end`, if it has a `role`."""

    start: str
    role: str | None = None
    end: str = ""


class Layout(NamedTuple):
    """A file's `name` starts with a number, with a day in this strftime form, or with neither.

    `fence` encloses the front matter, if there is any. `title` is `None` if only that has the title.
    """

    name: Numbering | str
    gap: str
    ending: str
    fence: str
    front: list[Slot | Numbering]
    title: Numbering | str | None
    fields: list[Slot]
    level: int
    headings: list[str]
    accepted: str
    date: str
    bullet: str
    newline: str


class _Sample:
    """One template or record."""

    def __init__(self, path: Path, saved: str) -> None:
        self.number = titles.number_in_name(titles.name_of(path))
        self.newline = "\r\n" if "\r\n" in saved else "\n"
        self.text = markdown.normalised(saved)
        parsed = markdown.parse(self.text)
        self.front = parsed.front_matter
        self.fence = self.text.lstrip()[:3] if self.front else ""
        sections = [s for s in outline.read_sections(parsed.tree)[1:] if s.heading]
        self.parts = header.split(self.front, outline.read_sections(parsed.tree))
        below = sections[1:] if self.parts.heading else sections
        self.level = min((section.level for section in below), default=2)
        self.headings = [section.heading for section in below if section.level == self.level]

    @property
    def top(self) -> list[str]:
        """The lines between the front matter and the first section."""
        body = self.text.partition(self.front)[2] if self.front else self.text
        body = re.sub(r"(?s)<!--.*?-->", "", body)
        first = re.escape(self.headings[0]) if self.headings else "$^"
        return re.split(rf"(?m)^(?:#+ *)?\W*{first}\W*$|^##", body)[0].split("\n")


def recent(records: Iterable[Path]) -> list[Path]:
    """The few that show today's habits, the newest first."""

    def age(path: Path) -> tuple[int, str, str]:
        name = titles.name_of(path)
        return titles.number_in_name(name) or 0, dates.in_name(name) or "", name

    return sorted(records, key=age, reverse=True)[:_RECENT]


def learn(records: Mapping[Path, str], template: tuple[Path, str] | None) -> Layout:
    """The template says what a record holds. The records, newest first, say how its blanks are filled in."""
    samples = [_Sample(path, text) for path, text in records.items()]
    form = _Sample(*template) if template else None
    if not (form and form.headings):
        form = None if samples else _Sample(Path(), _NYGARD)
    model = form or max(samples, key=lambda one: sum(_outline(one) == _outline(s) for s in samples))
    examples = samples or [model]
    name, gap, ending = _naming([*records], template[0] if template else None)
    front = _commonest(sample.fence for sample in examples)
    return Layout(
        name=name,
        gap=gap,
        ending=ending,
        fence=model.fence or front,
        front=_front(model, samples),
        title=_commonest(map(_title, samples)) if samples else _title_to_come(model, name),
        fields=_fields(model),
        level=model.level if model.level < 6 else 2,
        headings=_required(form) if form else _usual(model, samples),
        accepted=_accepted(samples, form),
        date=_date_form([text for sample in samples for text in sample.parts.dates[:1]]),
        bullet=_commonest([*re.findall(r"(?m)^([-*]) ", model.text)] or ["-"]),
        newline=_commonest(sample.newline for sample in examples),
    )


def _commonest(values: Iterable[_T]) -> _T:
    """Of equals, the first."""
    return Counter(values).most_common(1)[0][0]


def _outline(sample: _Sample) -> tuple[object, ...]:
    return bool(sample.front), {field.role for field in sample.parts.fields} & {"status", "date"}


def _naming(records: Sequence[Path], template: Path | None) -> tuple[Numbering | str, str, str]:
    """What a file's name starts with, what joins its words, and what it ends with."""
    if not records:
        blank = re.match(r"(?i)(.*?)(0+|n{3,4}|x{3,4})([-_])", template.name if template else "")
        return Numbering(blank[1], len(blank[2]), blank[3]) if blank else Numbering("", 4, "-"), "-", ".md"
    names = [titles.name_of(path) for path in records]
    ending = _commonest(
        p.suffix if p.stem == n else f"/{p.name}" for p, n in zip(records, names, strict=True)
    )
    gap = _commonest([*re.findall(r"(?<=[^\W\d_])[-_ ](?=[^\W\d_])", "/".join(names))] or ["-"])
    return _commonest(map(_name_start, names)), gap, ending


def _name_start(name: str) -> Numbering | str:
    if (number := titles.number_in_name(name)) is not None:
        return _numbering(name, number, r"[-_ .]*") or ""
    day = re.match(r"\d{4}([-_.]?)\d\d\1\d\d([-_ ]*)", name)
    return f"%Y{day[1]}%m{day[1]}%d{day[2]}" if day else ""


def _numbering(text: str, number: int | None, after: str) -> Numbering | None:
    found = re.match(rf"(\D{{0,40}})(0*{number})(?!\d)({after})", text) if number is not None else None
    return found and Numbering(found[1], len(found[2]) if found[2][0] == "0" else 1, found[3])


def _title(sample: _Sample) -> Numbering | str | None:
    if not (heading := sample.parts.heading):
        return None if sample.parts.named("title") else ""
    number = titles.number_in_title(heading) if sample.number is None else sample.number
    found = _numbering(heading, number, r"[\]).:|\s–—-]+")
    is_id = found and titles.clean(heading, number, set()) != heading
    return found if is_id else ""


def _title_to_come(template: _Sample, name: Numbering | str) -> Numbering | str:
    heading = template.parts.heading or ""
    if not (blank := _NUMBER_TO_COME.search(heading)):
        return ""
    after = re.match(r"[).:|\s–—-]*", heading[blank.end() :])
    before = heading[: blank.start()].replace("[", "")
    width = name.width if isinstance(name, Numbering) and (before or blank[0] != "NUMBER") else 1
    return Numbering(before, width, (after and after[0]) or " ")


def _slots(lines: Iterable[str]) -> Iterator[Slot]:
    for found in filter(None, map(_FIELD.fullmatch, lines)):
        if role := _FILLED.get(role_of(found["key"]) or ""):
            yield Slot(f"{found['start']} ", role, found["end"] or "")


def _fields(model: _Sample) -> list[Slot]:
    lines = model.top
    slots = [*dict.fromkeys(slot for slot in _slots(lines) if slot.role != "title")]
    rule = next((n for n, line in enumerate(lines) if re.fullmatch(r"\|[-: ]+\|[-: ]+\| *", line)), 0)
    if not (rule and slots and all(slot.start.startswith("|") for slot in slots)):
        return [slot for slot in slots if not slot.start.startswith("|")]
    head = next(_slots([lines[rule - 1]]), None) or Slot(lines[rule - 1])
    return [head, Slot(lines[rule]), *(slot for slot in slots if slot != head)]


def _front(model: _Sample, samples: Sequence[_Sample]) -> list[Slot | Numbering]:
    """Keys that can be filled in, that hold the record's number, or that all the records agree on."""
    found: list[Slot | Numbering] = []
    fronted = [sample for sample in samples if sample.front]
    for line in fronted[0].front.split("\n") if fronted else ():
        is_constant = len(fronted) > 1 and all(line in sample.front.split("\n") for sample in fronted)
        if slot := next(_slots([line]), None):
            found.append(slot)
        elif is_constant and re.match(r"[\w-]+ *[:=] *[^\s|>]", line):
            found.append(Slot(line))
        elif line[:1].isalpha() and (numbering := _numbering(line, fronted[0].number, r"[\"']?$")):
            found.append(numbering)
    roles = {each.role for each in found if isinstance(each, Slot)}
    return [*found, *(slot for slot in _slots(model.front.split("\n")) if slot.role not in roles)]


def _required(template: _Sample) -> list[str]:
    """Its headings, less those that it calls optional and that a new record has nothing for."""

    def is_optional(heading: str) -> bool:
        words = re.escape(heading)
        marked = rf"(?im)^#+ *{words}.*optional|^<!--.*optional.*-->\s*#+ *{words}"
        return "optional" in heading.lower() or re.search(marked, template.text) is not None

    return [h for h in template.headings if role_of(h) in ("options", "rationale") or not is_optional(h)]


def _usual(model: _Sample, samples: Sequence[_Sample]) -> list[str]:
    """The headings that most records have, and so are not about one record's subject."""
    counts = Counter(heading for sample in samples for heading in {h.casefold() for h in sample.headings})

    def usual(sample: _Sample) -> list[str]:
        shared = (h for h in sample.headings if 2 * counts[h.casefold()] > len(samples))
        return [*dict.fromkeys(h for h in shared if len(samples) > 1 or role_of(h))]

    alike = (sample for sample in samples if _outline(sample) == _outline(model))
    return max(map(usual, alike), key=len)


def _accepted(samples: Sequence[_Sample], template: _Sample | None) -> str:
    stated = [field.text for sample in samples for field in sample.parts.named("status")[:1]]
    if words := [found[0] for text in stated if (found := _ACCEPTED.match(text))]:
        return _commonest(words)
    offered = template and re.search(r"(?i)[|,/] *(accepted)\b|\b(accepted) *[|,/]", template.text)
    if offered:
        return offered[1] or offered[2]
    word = re.sub(r"\W.*|\d", "", stated[0]) if stated else ""
    return "accepted" if word.islower() else "ACCEPTED" if word.isupper() else "Accepted"


def _date_form(written: Sequence[str]) -> str:
    days = [re.sub(r"(?<=\d)(?:st|nd|rd|th)", "", day.text) for day in map(dates.find, written) if day]

    def fits(form: str, day: str) -> bool:
        with suppress(ValueError):
            return bool(datetime.datetime.strptime(day, form))
        return False

    return max(_DATE_FORMS, key=lambda form: sum(fits(form, day) for day in days))
