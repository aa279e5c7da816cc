"""A fact as ken saved it, in its present layout or the older one."""

from typing import Any, NamedTuple

from camayoc._base.errors import UnreadableError
from camayoc._formats.ken.folder import KenFolder, key_of
from camayoc._formats.ken.members import Members
from camayoc._model.vocabulary import nfc

_VOLATILITY = {"immutable": "never", "slow": "P90D", "days": "P3D", "hours": "PT6H"}
_DISTRUSTED = ("refuted", "conflicted", "doubted")


class SavedFact(NamedTuple):
    """ken's confidence and results are left behind: nothing in its store is signed."""

    key: str
    value: Any
    half_life: str
    hint: Members | None
    grounds: list[Members]
    warnings: list[str]


def read_fact(ken: KenFolder, name: str) -> SavedFact:
    fact = ken.fact(name)
    key = key_of(fact)
    if nfc(fact.text("id")) != key:
        raise UnreadableError(f"Its id is {fact.text('id')!r}, but its claim is about {key!r}.")
    grounds = fact.children("grounds") if "grounds" in fact.raw else []
    hint = fact.child("source_hint") if fact.raw.get("source_hint") is not None else None
    standing, warnings = fact, []
    if "source_hint" not in fact.raw and grounds:
        added = ken.ingested.get(key)
        if added is None:
            warnings.append(
                "Its first ground may have been only a hint: ops.jsonl does not show it being added."
            )
        elif _was_a_hint(grounds[0], added):
            hint, standing = grounds.pop(0), added
    half_life = _half_life(standing.child("schedule"), ken)
    if (state := _state(standing)) in _DISTRUSTED:
        warnings.append(f"In ken, {key} was {state}.")
    return SavedFact(key, _value(fact.child("value")), half_life, hint, grounds, warnings)


def _was_a_hint(ground: Members, added: Members) -> bool:
    """Older stores kept the hint as the first ground, where it stood from the moment of adding."""
    return any(_terms(first) == _terms(ground) for first in added.children("grounds")[:1])


def _terms(binding: Members) -> tuple[object, ...]:
    return (
        binding.raw.get("source"),
        binding.raw.get("locator"),
        binding.raw.get("predicate", {"pred": "exists"}),
    )


def _value(value: Members) -> Any:
    match value.text("kind"):
        case "scalar":
            return value.any("value")
        case "set":
            return [element.any("value") for element in value.children("elements")]
    raise value.invalid("kind")


def _half_life(schedule: Members, ken: KenFolder) -> str:
    if "half_life" in schedule.raw or "volatility" not in schedule.raw:
        return schedule.text("half_life")
    name = schedule.text("volatility")
    if half_life := ken.settings.get("volatility", name, default=_VOLATILITY.get(name, "")):
        return half_life
    raise schedule.invalid("volatility", f"{name!r}, which is not under [volatility] in ken.toml")


def _state(fact: Members) -> str:
    groundedness = fact.child("epistemics").child("groundedness")
    state = groundedness.text("state")
    return "doubted" if groundedness.raw.get("source") == {"via": "manual"} else state
