"""The routes that the web page reads. Each is one call on `Memory`."""

from typing import Annotated, Any, Literal

from pydantic import Field

from camayoc._app.web.api import route
from camayoc._memory import Memory

Group = Literal["in-force", "lapsed", "leads", "all"]
State = Literal["verified", "stale", "ungrounded", "refuted", "conflicted"]


def followed(memory: Memory) -> object:
    """The ADRs and instruction files that are followed."""
    return memory._health.followed()


def checks(memory: Memory) -> object:
    """The checks in force, each with its decision."""
    return memory._health.checks()


def violations(memory: Memory) -> object:
    """The lines of the working tree that violate a check."""
    return memory._health.violations()


def broken(memory: Memory) -> object:
    """What the followed files name and the repository does not have."""
    return memory._health.broken()


def dropped(memory: Memory) -> object:
    """The dependencies that were removed, and the changes that were reverted."""
    return memory._health.dropped()


def awaiting(memory: Memory, limit: Annotated[int, Field(ge=1)] = 100) -> object:
    """The oldest challenges, then leads, in brief."""
    return memory._awaiting(limit=limit)


def for_path(memory: Memory, path: str) -> object:
    """The rules, decisions, checks and lessons for a file or folder, named from the project's root."""
    return memory._health.for_path(path)


def settled(memory: Memory, proposal: str) -> object:
    """The verdict on a proposal, and the five nearest decisions in full."""
    return memory.decisions.settled(proposal, limit=5)


def decisions(
    memory: Memory, text: str = "", group: Group = "in-force", offset: int = 0, limit: int = 20
) -> object:
    """A page of decisions, newest first, with what each overruled and what overruled it."""
    return memory.decisions._browse(text, group=group, offset=offset, limit=limit)


def facts(memory: Memory, text: str | None = None, state: State | None = None, limit: int = 50) -> object:
    """The facts that hold a text, with their standing. Here a stale fact does not count as verified."""
    return memory.search(text, kind="fact", grounded="usable" if state == "verified" else state, limit=limit)


def curve(memory: Memory, ref: str) -> object:
    """A claim's confidence over time, with its checks."""
    return memory.facts._curve(ref)


def record(memory: Memory, ref: str) -> object:
    """A record, with its subject's history."""
    return memory.why(ref)


def document(memory: Memory, ref: str) -> object:
    """The whole text of an ADR, or null for any other record."""
    return memory._document(ref)


def neighbours(memory: Memory, ref: str) -> object:
    """The subjects one link away from a live record."""
    return memory._neighbours(ref)


def questions(memory: Memory) -> object:
    """The standing questions and their parameters."""
    return memory.ask()


def stored_query(memory: Memory, name: str) -> object:
    """The SPARQL that answers a standing question."""
    return {"sparql": memory._stored_query(name)}


def ask(
    memory: Memory, name: str, params: dict[str, Any], sparql: str | None = None, as_of: str | None = None
) -> object:
    """Run a question's stored query, or `sparql` with that question's parameters."""
    return memory.ask(name, params, as_of=as_of, sparql=sparql).as_json()


def review(
    memory: Memory,
    limit: int = 20,
    text: str | None = None,
    kind: Literal["lead", "challenge"] | None = None,
    writer: str | None = None,
) -> object:
    """The challenges, then the leads."""
    return memory.review(limit=limit, text=text, kind=kind, writer=writer)


def promote(memory: Memory, ref: str, reason: str, also: list[str] | None = None) -> object:
    """Vouch for a lead, or carry out a challenge, and `also` these; all or nothing."""
    return memory.promote(ref, *also or (), reason=reason)


def reject(memory: Memory, ref: str, reason: str, also: list[str] | None = None) -> object:
    """End a lead or a challenge, and `also` these; all or nothing."""
    return memory.reject(ref, *also or (), reason=reason)


def timeline(
    memory: Memory,
    actor: str | None = None,
    ref: str | None = None,
    since: str | None = None,
    until: str | None = None,
    before: int | None = None,
    limit: int = 50,
) -> object:
    """The transactions numbered below `before`, newest first."""
    return memory.log(actor=actor, ref=ref, since=since, until=until, before=before, limit=limit)


ROUTES = [
    route("GET", "/api/page/followed", "reader", followed),
    route("GET", "/api/page/checks", "reader", checks),
    route("GET", "/api/page/violations", "reader", violations),
    route("GET", "/api/page/broken", "reader", broken),
    route("GET", "/api/page/dropped", "reader", dropped),
    route("GET", "/api/page/awaiting", "reader", awaiting),
    route("GET", "/api/page/for-path", "reader", for_path),
    route("GET", "/api/page/settled", "reader", settled),
    route("GET", "/api/page/decisions", "reader", decisions),
    route("GET", "/api/page/facts", "reader", facts),
    route("GET", "/api/page/curve", "reader", curve),
    route("GET", "/api/page/record", "reader", record),
    route("GET", "/api/page/document", "reader", document),
    route("GET", "/api/page/neighbours", "reader", neighbours),
    route("GET", "/api/page/questions", "reader", questions),
    route("GET", "/api/page/stored-query", "reader", stored_query),
    route("POST", "/api/page/ask", "reader", ask),
    route("GET", "/api/page/review", "owner", review),
    route("POST", "/api/page/promote", "owner", promote),
    route("POST", "/api/page/reject", "owner", reject),
    route("GET", "/api/page/timeline", "owner", timeline),
]
