"""Which part of a decision a proposal touches. That is where its words are, not whether it agrees."""

import re
from typing import Literal

from camayoc._knowledge.decisions.standing import Decision
from camayoc._store.search import Passage, Query
from camayoc._store.search.words import keywords

Part = Literal["chosen", "reason", "passed over", "context", "rejected", "overruled"]

_BY_STATUS: dict[str | None, Part] = {
    "rejected": "rejected",
    "superseded": "overruled",
    "deprecated": "overruled",
}
_OPTION_NAME = re.compile(r"[:(\n]|\s[-–—]\s|[.,;]\s")


def matched_part(decision: Decision, passage: Passage, query: Query) -> tuple[Part, Passage]:
    """The part, and its quotation: `passage`, unless that leaves out an option that the proposal names."""
    if part := _BY_STATUS.get(decision["status"]):
        return part, passage
    if option := _named_option(decision, set(query.terms)):
        is_quoted = _holds(f"{passage.heading} {passage.text}", _name(option))
        return "passed over", passage if is_quoted else Passage("Passed over", option)
    if passage.text in decision["over"] or passage.heading in decision["over"]:
        return "passed over", passage
    if _holds(decision["chose"], passage.text):
        return "chosen", passage
    return "reason" if _holds(decision["why"] or "", passage.text) else "context", passage


def _named_option(decision: Decision, proposed: set[str]) -> str | None:
    """An option is named by most of the words that tell it from the choice, unless the choice is too."""
    chosen = set(keywords(decision["title"]))
    if not decision["source"]:
        # An imported choice is a whole section, which often names the other options.
        chosen.update(keywords(decision["chose"]))
    if decision["over"] and not proposed.issuperset(keywords(decision["chose"])):
        for option in decision["over"]:
            own = set(keywords(_name(option))) - chosen
            if own and 2 * len(own & proposed) > len(own):
                return option
    return None


def _name(option: str) -> str:
    return _OPTION_NAME.split(option, maxsplit=1)[0]


def _holds(text: str, quotation: str) -> bool:
    """By words, since a quotation keeps the list marks and spacing that the record's fields lose."""
    wanted = " ".join(keywords(quotation))
    return quotation in text or (bool(wanted) and f" {wanted} " in f" {' '.join(keywords(text))} ")
