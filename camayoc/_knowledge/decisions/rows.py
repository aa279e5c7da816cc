"""A decision as the row that lists and answers show."""

from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Literal, TypedDict

from camayoc._formats.adr_files import file_of
from camayoc._knowledge.checks.results import BrokenReference
from camayoc._knowledge.paths import paths_of
from camayoc._model.change import Provenance, provenance_of
from camayoc._model.record import SHORT_ID, Record
from camayoc._model.standing import DecisionStatus, Standing
from camayoc._model.vocabulary import ADR, CAM, DECLARED_BY, LABEL, SOURCE
from camayoc._store.attribution import Writer, attribution, decided_on
from camayoc._store.checkout.naming import adr_number
from camayoc._store.checkout.overlay import LINE, UNCOMMITTED, Followed, Overlay, is_filed
from camayoc._store.checkout.view import View
from camayoc._store.ledger import Ledger
from camayoc._store.rulings import ruling
from camayoc._store.standing import Succession

Origin = Literal["adr", "rule", "recorded"]


class Decision(TypedDict):
    """`by` is who said it, and `writer` who recorded it. One from a file of declared decisions has none.

    `ref` is the name to say it by, such as ADR-13 or AGENTS.md:12. `paths` are the globs that it is limited
    to. `line` is where it starts in `source`, and `uncommitted` says that the last commit lacks that text.
    `broken` is what it names and the repository does not have. `amends` and `amended_by` hold IRIs: an
    amendment changes one point of a decision, and both are in force.
    """

    iri: str
    id: str
    title: str
    chose: str
    why: str | None
    over: list[str]
    about: list[str]
    status: DecisionStatus | None
    date: str | None
    source: str | None
    provenance: Provenance | None
    by: str | None
    superseded_by: str | None
    writer: Writer | None
    evidence: str | None
    evidence_absent: bool
    ref: str
    origin: Origin
    line: int | None
    paths: list[str]
    uncommitted: bool
    broken: list[BrokenReference]
    amends: list[str]
    amended_by: list[str]


def look_up(iri: str, view: View, project: Path) -> Decision | None:
    with view.reading():
        record = view.live(iri)
        return describe(record, Succession(view), project) if record else None


def describe(record: Record, succession: Succession, project: Path) -> Decision:
    standing = succession.standing(record)
    chose = "\n".join(record.texts(CAM + "chose"))
    source, attributed = record.text(SOURCE), attribution(record, project)
    line = int(record.text(LINE) or 1) if isinstance(record, Followed) else None
    return {
        "iri": record.iri,
        "id": record.id,
        "title": title_of(record),
        "chose": chose,
        "why": "\n".join(record.texts(CAM + "rationale")) or None,
        "over": record.texts(CAM + "over"),
        "about": record.texts(CAM + "about"),
        "status": standing.status,
        "date": decided_on(record, succession.ledger),
        "source": source and file_of(source),
        "provenance": provenance_of(record),
        "by": ", ".join(record.texts(DECLARED_BY) or record.texts(CAM + "decider")) or None,
        "superseded_by": standing.successor,
        "writer": attributed["writer"],
        "evidence": attributed["evidence"],
        "evidence_absent": attributed["evidence_absent"],
        "ref": _name(record.iri, source, line, succession.ledger) or record.id[:SHORT_ID],
        "origin": origin_of(record, succession.ledger),
        "line": line,
        "paths": paths_of(record),
        "uncommitted": line is not None and record.text(UNCOMMITTED) is not None,
        "broken": [],
        "amends": [older.iri for older in succession.amended(record)],
        "amended_by": [newer.iri for newer in succession.amendments(record)],
    }


def title_of(record: Record) -> str:
    return record.text(LABEL) or "\n".join(record.texts(CAM + "chose"))


def origin_of(record: Record, ledger: Ledger) -> Origin:
    if not isinstance(record, Followed) and (not is_filed(record.iri) or ruling(record, ledger)):
        return "recorded"
    return "adr" if record.iri.startswith(ADR) else "rule"


def _name(iri: str, source: str | None, line: int | None, ledger: Ledger) -> str | None:
    """What people call a followed record, unless that could mean another."""
    if not (source and line and isinstance(ledger, View)):
        return None
    if not iri.startswith(ADR):
        return f"{source}:{line}" if _starts(ledger.overlay)[source, b"%d" % line] == 1 else None
    number = adr_number(source)
    return f"ADR-{number}" if number is not None and _numbers(ledger.overlay)[number] == 1 else source


@lru_cache(maxsize=1)
def _numbers(overlay: Overlay) -> Counter[int | None]:
    return Counter(adr_number(row.source or "") for row in overlay.rows.values() if row.iri.startswith(ADR))


@lru_cache(maxsize=1)
def _starts(overlay: Overlay) -> Counter[tuple[str | None, bytes]]:
    """How many passages start on each line. Decoding every record for this would be slow."""
    before = f'<{LINE}> \\"'.encode()
    rules = (row for row in overlay.followed() if not row.iri.startswith(ADR))
    return Counter((row.source, overlay.body(row).partition(before)[2].partition(b"\\")[0]) for row in rules)


def standing_of(status: DecisionStatus | None, provenance: Provenance | None) -> Standing:
    """What a row says of its standing, to ask whether it is in force or settles."""
    return Standing(status, trusted=provenance != "inferred")
