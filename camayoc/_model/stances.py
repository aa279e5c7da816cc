"""What a person says of a shared record, other than by writing one, and who counts as one person."""

from collections.abc import Collection, Iterable, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

from camayoc._model.terms import is_iri
from camayoc._model.vocabulary import mint

ENDINGS = ("withdraws", "contests")
LAST_TURN = 2**31
_ID_CHARACTERS = 64

_TOPICS = {
    # Later in this table wins when two clones speak at once, so that a tie loses nothing.
    "withdraws": "ending",  # The version is ended, perhaps by the one `instead`.
    "contests": "ending",  # The same, where `instead` was written over another person's record.
    "keeps": "ending",  # The ending was undone.
    "overrules": "ruling",  # It lost to the one `instead`, in review.
    "retracts": "ruling",  # The ruling was undone.
    "accepts": "ruling",  # The version or link was promoted.
    "bridges": "bridge",  # A decision that is gone leaves its links behind.
}
_VERBS = [*_TOPICS]


class Trust(NamedTuple):
    """The person who holds each listed key, and the keys that may end anyone's record."""

    people: Mapping[bytes, str]
    maintainers: Collection[bytes] = ()


class Bridge(NamedTuple):
    """What a tombstone keeps: the `links` that hold a chain together, or the ADR that is its `heir`."""

    iri: str
    links: tuple[str, ...] = ()
    amends: tuple[str, ...] = ()
    heir: str | None = None
    owner: bool = False

    @property
    def holds(self) -> bool:
        return bool(self.links or self.amends or self.heir)


class Stance(NamedTuple):
    """`target` is a version's id, or that of a link or request. `owner` is false if an agent acted.

    Of one person's stances on a topic, the highest `turn` counts. A `final` ending was made in the
    knowledge that others had given way to its target.
    """

    signer: bytes
    verb: str
    target: str
    instead: str | None = None
    owner: bool = True
    turn: int = 0
    final: bool = False
    bridge: Bridge | None = None

    @classmethod
    def from_json(cls, signer: bytes, data: Mapping[str, Any]) -> "Stance":
        """Raises `ValueError` if it is not what `as_json` gives."""
        stance = cls(
            signer, **{"verb": "", "target": "", **{k: data[k] for k in cls._fields[1:] if k in data}}
        )
        match stance[1:]:
            case (str(verb), str(target), str() | None as instead, bool(), int(turn), bool(), bridge):
                is_turn = not isinstance(turn, bool) and 0 <= turn <= LAST_TURN
                if verb in _TOPICS and is_turn and max(len(target), len(instead or "")) <= _ID_CHARACTERS:
                    return stance._replace(bridge=_bridge(bridge))
        raise ValueError("it is no entry that Camayoc writes")

    def as_json(self) -> dict[str, Any]:
        """Without the signer, and without what goes without saying."""
        said = self._asdict().items()
        return {k: v for k, v in said if k != "signer" and v != self._field_defaults.get(k, ...)}

    @property
    def topic(self) -> tuple[str, str]:
        return _TOPICS[self.verb], self.target

    @property
    def precedence(self) -> tuple[object, ...]:
        return self.turn, self.owner, _VERBS.index(self.verb), repr(self.as_json()), self.signer


def latest(stances: Iterable[Stance], trust: Trust) -> list[Stance]:
    """Each person's last word on each topic, in an order that depends on nothing else."""
    in_turn = sorted(stances, key=attrgetter("precedence"))
    found = {(trust.people[each.signer], each.topic): each for each in in_turn}
    return [found[key] for key in sorted(found)]


def link_id(newer: str, older: str) -> str:
    """What an approval names. It is of the link, so that mending a typing error needs no second one."""
    return _digest("link", newer, older)


def request_id(ending: Stance) -> str:
    return _digest("request", ending.target, str(ending.turn))


def bridge_id(iri: str) -> str:
    return _digest("bridge", iri)


def _digest(*parts: str) -> str:
    return mint("stance", *parts).rpartition(":")[2]


def _bridge(data: object) -> Bridge | None:
    match data:
        case None:
            return None
        case [str(iri), [*links], [*amends], str() | None as heir, bool(owner)]:
            bridge = Bridge(iri, tuple(map(str, links)), tuple(map(str, amends)), heir, owner)
            if all(map(is_iri, (iri, *bridge.links, *bridge.amends, heir or iri))):
                return bridge
    raise ValueError("it does not name decisions by their IRIs")
