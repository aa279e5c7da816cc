"""The decisions a page at a time, each with the titles of what it overruled and what overruled it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Literal, TypedDict, get_args

from camayoc._base.errors import UsageError
from camayoc._knowledge.decisions.rows import Decision, standing_of
from camayoc._model.vocabulary import nfc

Group = Literal["in-force", "lapsed", "leads", "all"]


class Named(TypedDict):
    iri: str
    title: str


class Related(Decision):
    overruled_by: Named | None
    overrules: list[Named]


class Browsed(TypedDict):
    """`counts` has the number of decisions that hold the text, for each group."""

    decisions: list[Related]
    counts: dict[Group, int]


def browse(
    decisions: Sequence[Decision],
    text: str,
    body: Callable[[str], str],
    group: Group,
    offset: int,
    limit: int,
) -> Browsed:
    """`body` gives all that the decision with an IRI says."""
    if group not in get_args(Group) or offset < 0 or limit < 1:
        groups = ", ".join(get_args(Group))
        raise UsageError(f"Give a group ({groups}), an offset of 0 or more, and a limit of 1 or more.")
    words = nfc(text).casefold().split()
    found = [decision for decision in reversed(decisions) if _holds(decision, words, body)]
    found.sort(key=lambda decision: decision["date"] or "", reverse=True)
    counts = Counter(map(_group, found))
    counts["all"] = len(found)
    chosen = [decision for decision in found if group in ("all", _group(decision))]
    return {
        "decisions": _related(chosen[offset : offset + limit], decisions),
        "counts": {name: counts[name] for name in get_args(Group)},
    }


def _group(decision: Decision) -> Group:
    return (
        "in-force"
        if standing_of(decision["status"], decision["provenance"]).in_force
        else "leads"
        if decision["provenance"] == "inferred"
        else "lapsed"
    )


def _holds(decision: Decision, words: Sequence[str], body: Callable[[str], str]) -> bool:
    parts = [
        decision["title"],
        decision["chose"],
        decision["why"] or "",
        *decision["over"],
        *decision["about"],
    ]
    folded = nfc("\n".join(parts)).casefold() if words else ""
    if missing := [word for word in words if word not in folded]:
        folded = nfc(body(decision["iri"])).casefold()
    return all(word in folded for word in missing)


def _related(shown: Sequence[Decision], decisions: Sequence[Decision]) -> list[Related]:
    named: dict[str | None, Named] = {d["iri"]: {"iri": d["iri"], "title": d["title"]} for d in decisions}
    overruled = defaultdict(list)
    for decision in decisions:
        overruled[decision["superseded_by"]].append(named[decision["iri"]])
    return [
        {**each, "overruled_by": named.get(each["superseded_by"]), "overrules": overruled[each["iri"]]}
        for each in shown
    ]
