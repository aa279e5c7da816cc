"""Decision records and instruction files, as drafts for the gate."""

import os
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from camayoc._base.files import StrPath, read_text
from camayoc._formats.adr import Adr, read_folder
from camayoc._formats.rules import Rule, read_rules
from camayoc._knowledge.decisions.rows import SOURCE
from camayoc._model.change import Operation
from camayoc._model.record import Draft, Record, Tag, Values, literal
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import CAM, DECISION, LABEL, SUPERSEDES, TYPE, URN, XSD, mint, nfc
from camayoc._store.importing import Imported, Mirror, Remark, import_all
from camayoc._store.store import Store

_IMPORT_ADR = Operation("import adr")
_IMPORT_RULES = Operation("import rules")

_REWORDED = 0.7
"""How alike two wordings must be to count as one rule."""

_MOST_COMPARISONS = 20_000


def import_adr(store: Store, folder: StrPath, *, scope: str | None, consent: str | None) -> Imported:
    collection = read_folder(Path(folder))
    root, project = Path(folder).resolve(), store.project
    drafts = [
        (_source(adr.path, project), _adr_draft(adr, project, scope, consent)) for adr in collection.adrs
    ]
    present = {draft.iri for _, draft in drafts}
    unreadable = [project / _source(path, project) for path in collection.unreadable]

    def was_deleted(record: Record) -> bool:
        file = project / (record.text(SOURCE) or "")
        return file.is_relative_to(root) and not any(map(file.is_relative_to, unreadable))

    def mirror() -> Mirror:
        known = (r for r in store.ledger.linking_to(DECISION, TYPE) if r.iri.startswith(URN + "adr:"))
        return Mirror(drafts, [r for r in known if r.iri not in present and was_deleted(r)])

    def remarks(pairs: Iterable[tuple[Path, str]]) -> list[Remark]:
        return [{"source": _source(path, project), "reason": reason} for path, reason in pairs]

    skipped, warnings = remarks(collection.skipped), remarks(collection.warnings)
    return import_all(store, _IMPORT_ADR, mirror, skipped=skipped, warnings=warnings)


def import_rules(
    store: Store, files: Sequence[StrPath], *, scope: str | None, consent: str | None
) -> Imported:
    # A link such as CLAUDE.md -> AGENTS.md is the same file, and is read once.
    names = {"-" if file == "-" else _source(Path(file).resolve(), store.project): file for file in files}
    found = {source: read_rules(read_text(file)) for source, file in names.items()}

    def mirror() -> Mirror:
        earlier = [r for r in store.ledger.ever_of_class(DECISION) if r.iri.startswith(URN + "rule:")]
        drafts, gone = [], []
        for source, rules in found.items():
            known = {record.iri: record for record in earlier if record.text(SOURCE) == source}
            named = _name_rules(rules, source, list(known.values()))
            drafts += [
                (f"{source}:{r.line}", _rule_draft(iri, r, source, scope, consent))
                for iri, r in named.items()
            ]
            # What comes from standard input is a different document each time.
            gone += [r for iri, r in known.items() if iri not in named and r.ended is None and source != "-"]
        return Mirror(drafts, gone)

    empty: list[Remark] = [
        {"source": s, "reason": "It holds no rules."} for s, rules in found.items() if not rules
    ]
    return import_all(store, _IMPORT_RULES, mirror, skipped=empty)


def _source(path: Path, project: Path) -> str:
    """Relative inside the project, so that every clone gives a file the same identity."""
    absolute = path.parent.resolve() / path.name
    named = absolute.relative_to(project) if absolute.is_relative_to(project) else absolute
    return os.fsencode(named.as_posix()).decode(errors="backslashreplace")


def _adr_iri(path: Path, project: Path) -> str:
    return mint("adr", _source(path, project))


def _adr_draft(adr: Adr, project: Path, scope: str | None, consent: str | None) -> Draft:
    source = _source(adr.path, project)
    properties = {
        LABEL: Literal(adr.title),
        CAM + "chose": Literal(adr.chose),
        CAM + "rationale": literal(adr.rationale),
        CAM + "over": map(Literal, adr.over),
        CAM + "status": literal(adr.status),
        CAM + "statusText": literal(adr.status_text),
        CAM + "decidedOn": Literal(adr.date, XSD + "date") if adr.date else None,
        CAM + "decider": map(Literal, adr.deciders),
        CAM + "text": Literal(adr.text),
        SOURCE: Literal(source),
        SUPERSEDES: [_adr_iri(path, project) for path in adr.supersedes],
    }
    tag = Tag("observed", evidence=source)
    return Draft.of(_adr_iri(adr.path, project), DECISION, tag, properties, scope=scope, consent=consent)


def _rule_draft(iri: str, rule: Rule, source: str, scope: str | None, consent: str | None) -> Draft:
    # No line number: moving a rule must not change its record.
    properties: dict[str, Values] = {
        CAM + "chose": Literal(rule.text),
        CAM + "about": map(Literal, rule.headings),
        CAM + "status": Literal("accepted"),
        SOURCE: Literal(source),
    }
    return Draft.of(iri, DECISION, Tag("observed", evidence=source), properties, scope=scope, consent=consent)


def _name_rules(rules: Sequence[Rule], source: str, known: Sequence[Record]) -> dict[str, Rule]:
    """An IRI for each rule. One that was moved or reworded keeps its own, and with it any ruling on it."""
    waiting = {(nfc(rule.text), frozenset(rule.headings)): rule for rule in rules}
    named: dict[str, Rule] = {}
    for record in known:
        if rule := waiting.pop((_wording(record), frozenset(record.texts(CAM + "about"))), None):
            named[record.iri] = rule
    by_text = {text: (text, headings) for text, headings in waiting}
    for record in known:
        if record.iri not in named and (key := by_text.pop(_wording(record), None)):
            named[record.iri] = waiting.pop(key)

    fresh = list(waiting.values())
    vanished = [
        record for record in known if record.iri not in named and record.ended is None and source != "-"
    ]
    for record, rule in _rewordings(vanished, fresh):
        if record.iri not in named and rule in fresh:
            named[record.iri] = rule
            fresh.remove(rule)
    for rule in fresh:
        iri = mint("rule", source, rule.text)
        while iri in named:
            iri = mint("rule", iri)
        named[iri] = rule
    return dict(sorted(named.items(), key=lambda pair: pair[1].line))


def _rewordings(records: Sequence[Record], rules: Sequence[Rule]) -> Iterator[tuple[Record, Rule]]:
    """The pairs that are alike, most alike first. A file that was rewritten wholesale has none."""
    if len(records) * len(rules) > _MOST_COMPARISONS:
        return
    scored = [(_likeness(_wording(record), rule.text), record, rule) for record in records for rule in rules]
    for likeness, record, rule in sorted(scored, key=lambda entry: -entry[0]):
        if likeness >= _REWORDED:
            yield record, rule


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.lower().split()[:200], other.lower().split()[:200]).ratio()


def _wording(record: Record) -> str:
    return nfc(record.text(CAM + "chose") or "")
