"""A tracker's issues as drafts."""

import hashlib
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from camayoc._base import durations
from camayoc._base.errors import CamayocError, RefusedError
from camayoc._base.files import StrPath, read_text
from camayoc._base.settings import Settings
from camayoc._base.strict_json import parse_json
from camayoc._formats.beads import DEPENDENCIES, Issue, read_issues
from camayoc._knowledge.work.view import (
    ABOUT,
    CHILD_OF,
    DREAM_LANE,
    IDLE_LIMIT,
    LANE_OBSERVATION,
    OBSERVATION,
    OBSERVED_AT,
    OBSERVED_BLOCKED_ON,
    OBSERVED_CLOSED_AT,
    OBSERVED_STATUS,
    OBSERVED_VALUE,
    RELEASED,
    WAITS_FOR_ALL,
    WAITS_FOR_ANY,
    WORK_ITEM,
    WORK_KIND,
    Observation,
    Timeline,
    View,
    key_of,
)
from camayoc._model import canonical
from camayoc._model.change import Change, Operation
from camayoc._model.record import Description, Draft, Record, Tag, Values, literal
from camayoc._model.terms import Literal, Triple
from camayoc._model.vocabulary import CAM, EVIDENCE, IDENTIFIER, LABEL, URN, nfc
from camayoc._store.gate.precheck import screen
from camayoc._store.importing import Imported, Mirror, Remark, import_all
from camayoc._store.rulings import ruling
from camayoc._store.store import Store

# Which labels and types give an issue its work kind and idle limit: the settings under `[tracker]`.


class Kind(NamedTuple):
    name: str
    idle_limit: str
    labels: list[str]
    types: list[str]

    def fits(self, issue: Issue) -> bool:
        return not issue.labels.isdisjoint(self.labels) or issue.issue_type in self.types


# By their tables under `[tracker]`. The first that fits an issue wins.
_KINDS = {
    "directive": "Directive",
    "dream_cycle": "DreamCycle",
    "design": "Design",
    "plan": "Plan",
    "dream_lane": DREAM_LANE,
}
_CYCLE_TITLES = ("DREAM consolidate:", "DREAM propose:")


class Kinds:
    def __init__(self, settings: Settings) -> None:
        *self._of_issues, self.lane = (_kind(settings, table) for table in _KINDS)

    def of(self, issue: Issue) -> Kind | None:
        return next((kind for kind in self._of_issues if kind.fits(issue)), None)

    def moves_lane(self, issue: Issue) -> bool:
        kind = self.of(issue)
        is_cycle = kind is not None and kind.name == "DreamCycle"
        return is_cycle and self.lane.fits(issue) and issue.title.startswith(_CYCLE_TITLES)


def _kind(settings: Settings, table: str) -> Kind:
    limit = settings.get("tracker", table, "idle_limit").upper()
    if durations.age_nanoseconds(limit) is None:
        raise settings.invalid("tracker", table, "idle_limit", expected='a duration such as "P3D" or "PT12H"')

    def words(key: str) -> list[str]:
        listed = settings.get("tracker", table, key)
        if not all(isinstance(word, str) for word in listed):
            raise settings.invalid("tracker", table, key, expected="a list of text")
        return [nfc(word).strip().lower() for word in listed]

    return Kind(_KINDS[table], limit, words("labels"), words("types"))


# A tracker's issues as drafts. Each state goes in an Observation, so an old export rewinds nothing.

_OPERATION = Operation("import tracker")
_LANE = URN + "dream-lane"
_READING = URN + "tracker-observation-"
_NAMED = 10
_OBSERVED = ("id", "title", "status", "assignee", "updated_at", "closed_at")
_OUTRANKED = (
    "Another state of this issue has the same updated_at, and counts instead. "
    "If this one is newer, update the issue in the tracker and import again."
)


class _Line(NamedTuple):
    """One issue's drafts. `lane` is the lane and its Observation, if the issue is a dream cycle."""

    source: str
    item: Draft
    observation: Draft
    lane: list[Draft]


def import_tracker(store: Store, file: StrPath, *, scope: str | None, consent: str | None) -> Imported:
    store.identity.require_owner(_OPERATION.name)
    name = "standard input" if file == "-" else os.path.relpath(Path(file).resolve(), store.project)
    drafter, rules = _Drafter(Kinds(store.settings), Tag("observed", name), scope, consent), store.gate.shapes
    by_item: dict[str, dict[str, _Line]] = {}
    skipped: list[Remark] = []
    warnings: list[Remark] = []
    text = read_text(file)
    for place, issue in read_issues(text):
        if isinstance(issue, CamayocError):
            skipped.append({"source": name + place, "reason": issue.message})
            continue
        line = drafter.line(name + place, issue)
        try:
            # Ahead of the gate, which would refuse the Observation and still admit its item.
            screen(Change(_OPERATION, [line.observation]), rules)
        except RefusedError as error:
            skipped.append({"source": line.source, "reason": f"Refused: {error.violations[0].message}"})
        else:
            by_item.setdefault(line.item.iri, {})[line.observation.iri] = line

    def mirror() -> Mirror:
        warnings.clear()
        stored = {iri: _readings(store, iri) for iri in by_item}
        is_old = any(_is_behind(lines, stored[iri]) for iri, lines in by_item.items())
        drafts: dict[str, tuple[str, Draft]] = {}
        gone: list[Record] = []
        for iri, lines in by_item.items():
            relinked = [] if is_old else _relinked(lines, stored[iri])
            gone += relinked
            for source, draft in _drafts(
                store, lines, [r for r in stored[iri] if r not in relinked], warnings
            ):
                drafts[draft.iri] = source, _as_first_read(store, draft)
        if not is_old and (file != "-" or len(by_item) > 1):
            # An issue on a line that was skipped has not left.
            unread = map(_item_iri, re.findall(r'"id"\s*:\s*"([^"]+)"', text) if skipped else ())
            warnings.extend(_departures(store, name, {*by_item, *unread}))
        return Mirror(drafts.values(), gone)

    return import_all(store, _OPERATION, mirror, skipped=skipped, warnings=warnings)


def _readings(store: Store, item: str) -> list[Record]:
    return [r for r in store.ledger.linking_to(item, ABOUT) if r.trusted and r.iri.startswith(_READING)]


def _newest(lines: dict[str, _Line]) -> Observation:
    return Timeline.of(line.observation for line in lines.values()).dated[-1]


def _is_behind(lines: dict[str, _Line], stored: list[Record]) -> bool:
    latest = Timeline.of(stored).latest
    return latest is not None and latest.at > _newest(lines).at


def _relinked(lines: dict[str, _Line], stored: list[Record]) -> list[Record]:
    """The readings that differ from the newest only in dependencies, which beads changes with no new time."""
    if not (others := [reading for reading in stored if reading.iri not in lines]):
        return []
    state, links = _state_and_links(_newest(lines).record)
    read = ((reading, *_state_and_links(reading)) for reading in others)
    return [reading for reading, its_state, its_links in read if its_state == state and its_links != links]


def _state_and_links(reading: Description) -> tuple[list[object], list[object]]:
    said = {}
    with suppress(CamayocError, TypeError, ValueError):
        said = dict(parse_json(reading.text(OBSERVED_VALUE) or "", "observedValue"))
    return [*map(said.get, _OBSERVED)], [*map(said.get, DEPENDENCIES)]


def _departures(store: Store, name: str, present: Collection[str]) -> Iterator[Remark]:
    """The open issues that the export lacks, of those that came from its file or have its ids' prefix."""
    prefixes = {iri.rpartition("-")[0] for iri in present if "-" in iri} if len(present) > 1 else set()

    def has_left(item: Record) -> bool:
        readings = _readings(store, item.iri)
        latest = Timeline.of(readings).latest
        is_ours = item.iri.rpartition("-")[0] in prefixes or any(r.text(EVIDENCE) == name for r in readings)
        return is_ours and latest is not None and latest.status not in RELEASED

    absent = sorted((item for item in View(store).of_class(WORK_ITEM) if item.iri not in present), key=key_of)
    if left := [*islice(filter(has_left, absent), _NAMED + 1)]:
        named = ", ".join(map(key_of, left[:_NAMED])) + " and more" * (len(left) > _NAMED)
        yield {
            "source": name,
            "reason": f"It no longer has {named}, still open here. "
            f"Forget each that was deleted or renamed, as in `camayoc forget {left[0].iri}`.",
        }


def _drafts(
    store: Store, lines: dict[str, _Line], stored: list[Record], warnings: list[Remark]
) -> Iterator[tuple[str, Draft]]:
    """The drafts of one item. Its own record follows its latest state, whenever that was imported."""
    newest = _newest(lines)
    source, item, _, _ = lines[newest.record.iri]
    current, live = store.ledger.current(item.iri), store.ledger.live(item.iri)
    if live is None and ruling(current, store.ledger):
        yield source, item  # It is reported as forgotten or purged, and nothing more is said of it.
        return
    latest = Timeline.of(stored).latest
    if latest and live and live.trusted and latest.rank > newest.rank:
        item = item.with_triples(live.triples)
        if latest.at == newest.at:
            warnings.append({"source": source, "reason": _OUTRANKED})
    yield source, item
    for line in lines.values():
        yield from ((line.source, draft) for draft in (line.observation, *line.lane))


def _as_first_read(store: Store, draft: Draft) -> Draft:
    """The same content from another copy of the export is no change."""

    def content(description: Description) -> set[Triple]:
        return {triple for triple in description.triples if triple[1] != EVIDENCE}

    live = store.ledger.live(draft.iri)
    return draft.with_triples(live.triples) if live and content(live) == content(draft) else draft


class _Drafter(NamedTuple):
    kinds: Kinds
    tag: Tag
    scope: str | None
    consent: str | None

    def line(self, source: str, issue: Issue) -> _Line:
        kind = self.kinds.of(issue)
        said = {IDENTIFIER: Literal(issue.id), CAM + "createdAt": Literal(issue.created_at), **_ages(kind)}
        # On the item, as its kind is, so that a query can follow a path of parents.
        family = {
            CHILD_OF: issue.child_of,
            WAITS_FOR_ALL: issue.waits_for_all,
            WAITS_FOR_ANY: issue.waits_for_any,
        }
        said |= {predicate: map(_item_iri, names) for predicate, names in family.items()}
        item = self._draft(_item_iri(issue.id), WORK_ITEM, said)
        lane = self._lane(issue) if self.kinds.moves_lane(issue) else []
        return _Line(source, item, self._observation(issue, kind), lane)

    def _observation(self, issue: Issue, kind: Kind | None) -> Draft:
        state = {field: getattr(issue, field) for field in _OBSERVED}
        optional = {field: getattr(issue, field) for field in DEPENDENCIES} | {"kind": kind and kind.name}
        value = canonical.of_plain(state | {field: each for field, each in optional.items() if each})
        said: dict[str, Values] = {
            ABOUT: _item_iri(issue.id),
            OBSERVED_AT: Literal(issue.updated_at or issue.created_at),
            OBSERVED_VALUE: Literal(value),
            OBSERVED_STATUS: literal(issue.status),
            OBSERVED_CLOSED_AT: literal(issue.closed_at),
            OBSERVED_BLOCKED_ON: map(_item_iri, issue.blocked_on),
        }
        digest = hashlib.sha256(value.encode()).hexdigest()[:16]
        return self._draft(f"{_READING}{quote(issue.id, safe='')}-{digest}", OBSERVATION, said)

    def _lane(self, cycle: Issue) -> list[Draft]:
        said: dict[str, Values] = {
            ABOUT: [_LANE, _item_iri(cycle.id)],
            OBSERVED_AT: Literal(cycle.created_at),
            OBSERVED_VALUE: Literal(canonical.of_plain({"id": cycle.id, "created_at": cycle.created_at})),
            OBSERVED_STATUS: Literal("open"),
        }
        return [
            self._draft(_LANE, CAM + "Service", {LABEL: Literal("Dream lane"), **_ages(self.kinds.lane)}),
            self._draft(f"{URN}{LANE_OBSERVATION}{quote(cycle.id, safe='')}", OBSERVATION, said),
        ]

    def _draft(self, iri: str, of_class: str, said: dict[str, Values]) -> Draft:
        return Draft.of(iri, of_class, self.tag, said, scope=self.scope, consent=self.consent)


def _item_iri(identifier: str) -> str:
    return f"{URN}work:{quote(identifier, safe='')}"


def _ages(kind: Kind | None) -> dict[str, Values]:
    return {WORK_KIND: Literal(kind.name), IDLE_LIMIT: Literal(kind.idle_limit)} if kind else {}
