"""The tools that write. Docstrings and field descriptions here are what the agent is shown."""

import logging
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from camayoc._agents.tools.replies import Reply, quoted
from camayoc._base.errors import CamayocError
from camayoc._memory import Memory
from camayoc._model.record import CONSENTS

# The choices are shown but not checked here: a bad tag or consent is the gate's to refuse.
Provenance = Annotated[
    str | None,
    Field(
        description="How you know it. observed: you read it in a file, page or command's output; give "
        "`evidence`. declared: a person said it; give `by`. inferred: you concluded or chose it yourself, "
        "or are unsure. Never raise a tag to get a write accepted.",
        json_schema_extra={"enum": ["observed", "declared", "inferred"]},
    ),
]
Consent = Annotated[
    str | None, Field(description="How far it may travel.", json_schema_extra={"enum": [*CONSENTS]})
]
Evidence = Annotated[
    str | None, Field(description="For observed: the file, URL or command where you read it.")
]
By = Annotated[str | None, Field(description="For declared: the person who said it. Never yourself.")]
Scope = Annotated[str | None, Field(description="A topic, for choosing what to share.")]
Several = Annotated[list[str] | None, BeforeValidator(lambda given: [given] if type(given) is str else given)]

_HELD = (
    "Nothing changed: this would end or overrule a record that you may not, so it awaits the owner's review. "
    "Tell the user, and do not work around it."
)
_CLOSE = ("settled", "lead", "related")
_NEAR_THE_BEST = 0.5


def decide(
    memory: Memory,
    choice: Annotated[str, Field(description="What was chosen, as a sentence that stands alone.")],
    provenance: Provenance = None,
    evidence: Evidence = None,
    by: By = None,
    title: Annotated[str | None, Field(description="A short name for it.")] = None,
    why: Annotated[str | None, Field(description="The reason.")] = None,
    over: Annotated[Several, Field(description="The options passed over.")] = None,
    about: Annotated[Several, Field(description="Its topics. Reuse existing names exactly.")] = None,
    supersedes: Annotated[str | None, Field(description="The IRI or id of a decision it overrules.")] = None,
    scope: Scope = None,
    consent: Consent = None,
    earlier: Annotated[
        bool, Field(description="False skips the search, if you just asked `settled`.")
    ] = True,
) -> Reply:
    """Record a decision as it is made. A choice of your own is `inferred`, even if nobody objected.

    Judge the write by `status`: recorded, unchanged, or challenge (held for the owner, and not in force).
    `earlier` lists close earlier decisions. If one contradicts this one, tell the user.
    """
    # Asked first, since afterwards the decision would settle itself.
    close = _close_decisions(memory, f"{title or ''} {choice}".strip()) if earlier else None
    write = memory.decisions.decide(
        choice,
        provenance=provenance,
        evidence=evidence,
        by=by,
        title=title,
        why=why,
        over=over or (),
        about=about or (),
        supersedes=supersedes,
        scope=scope,
        consent=consent,
    )
    reply = _written(write)
    if close is not None:
        reply["earlier"] = [match for match in close if match["iri"] != write["iri"]]
    elif earlier:
        reply |= {"earlier": None, "left_out": "Earlier decisions could not be searched now. Ask `settled`."}
    return quoted(reply) if reply.get("earlier") else reply


def add(
    memory: Memory,
    key: Annotated[str, Field(description="An entity and a relation, such as release.owner.")],
    value: Annotated[Any, Field(description="Text, or any JSON value. An array is a set.")],
    provenance: Provenance = None,
    evidence: Evidence = None,
    by: By = None,
    half_life: Annotated[str | None, Field(description="How fast it ages: 12h, P3D, P1M or never.")] = None,
    ground: Annotated[str | None, Field(description="A hint of where to check it. It is never read.")] = None,
    confidence: Annotated[float | None, Field(description="How sure you are, from 0 to 1.")] = None,
    scope: Scope = None,
    consent: Consent = None,
) -> Reply:
    """Record or correct a fact that was costly to find. Do not add what you only recalled, or any secret.

    It is not usable until the owner binds a source that confirms it. Another value for the owner's fact,
    or for a grounded one, gets the status `challenge` and changes nothing until the owner reviews it.
    """
    write = memory.facts.add(
        key,
        value,
        provenance=provenance,
        evidence=evidence,
        by=by,
        half_life=half_life,
        ground=ground,
        confidence=confidence,
        scope=scope,
        consent=consent,
    )
    return _written(write)


def remember(
    memory: Memory,
    content: Annotated[Any, Field(description="Text, or any JSON value.")],
    provenance: Provenance = None,
    evidence: Evidence = None,
    by: By = None,
    kind: Annotated[str | None, Field(description="What sort of note, such as preference.")] = None,
    subject: Annotated[str | None, Field(description="Whom it is about.")] = None,
    supersedes: Annotated[str | None, Field(description="The IRI or id of a note that it corrects.")] = None,
    scope: Scope = None,
    consent: Consent = None,
) -> Reply:
    """Keep a note, such as a preference or a lesson, that is neither a decision nor a checkable fact.

    A note is private unless you give `consent`. Raise that only if the user says so. `search` finds it again.
    """
    write = memory.notes.remember(
        content,
        kind=kind,
        subject=subject,
        supersedes=supersedes,
        provenance=provenance,
        evidence=evidence,
        by=by,
        scope=scope,
        consent=consent,
    )
    return _written(write)


def write(
    memory: Memory,
    rdf: Annotated[str, Field(description="The RDF text itself, not a path.")],
    format: Annotated[str | None, Field(description="turtle, ntriples, jsonld or rdfxml.")] = None,
    dry_run: Annotated[bool, Field(description="Judge it, and write nothing.")] = False,
    scope: Scope = None,
    consent: Consent = None,
) -> Reply:
    """Write records of any class as RDF, all or nothing. Each subject replaces its earlier record whole.

    Each needs a class and one cam:provenance: "observed" with cam:evidence (where you read it), "declared"
    with cam:declaredBy (the person who said it), or "inferred" (you concluded it). Never raise a tag.
    Example: <urn:work:12> a cam:WorkItem ; rdfs:label "Move the queue" ; cam:provenance "inferred" .
    """
    return _written(memory.write(rdf, format=format, dry_run=dry_run, scope=scope, consent=consent))


def _written(result: Mapping[str, Any]) -> Reply:
    return {**result, "advice": _HELD} if result["status"] == "challenge" else {**result}


def _close_decisions(memory: Memory, proposal: str) -> Sequence[Mapping[str, Any]] | None:
    """`None` if they cannot be had at once. No failure here may cost the write."""
    try:
        answer = memory.decisions.settled(proposal, impatient=True)
    except (CamayocError, OSError):
        return None
    except Exception:
        logging.getLogger(__name__).exception("The search for earlier decisions failed")
        return None
    matches = answer["matches"] if answer["verdict"] in _CLOSE else []
    return [match for match in matches if match["score"] >= _NEAR_THE_BEST * matches[0]["score"]]
