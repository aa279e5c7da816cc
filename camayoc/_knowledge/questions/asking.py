"""`ask`: running a stored query."""

from collections.abc import Mapping
from datetime import datetime
from difflib import get_close_matches
from typing import Literal, TypedDict, cast

from camayoc._base import times
from camayoc._base.errors import NotFoundError, UnreadableError, UsageError
from camayoc._knowledge.questions.loading import QuestionState, Suite, load
from camayoc._knowledge.questions.question import Parameter, Question, Value
from camayoc._store.graph import Results
from camayoc._store.store import Store

ParameterType = Literal["iri", "text", "int", "date", "time"]


class QuestionParameter(TypedDict):
    name: str
    type: ParameterType
    description: str
    default: str | None
    choices: list[str]
    required: bool


class ListedQuestion(TypedDict):
    """A question. With `history`, it is the owner's alone."""

    name: str
    area: str
    question: str
    state: QuestionState
    history: bool
    params: list[QuestionParameter]


def listed(question: Question, suite: Suite) -> ListedQuestion:
    return {
        "name": question.name,
        "area": question.area,
        "question": question.text,
        "state": suite.stored_query(question)["state"],
        "history": question.history,
        "params": [
            {
                "name": parameter.name,
                "type": cast("ParameterType", parameter.type),
                "description": parameter.description,
                "default": parameter.default,
                "choices": [*parameter.choices],
                "required": parameter.default is None,
            }
            for parameter in question.parameters
        ],
    }


def ask(
    store: Store, name: str | None, params: Mapping[str, object], as_of: str | None, sparql: str | None = None
) -> Results | list[ListedQuestion]:
    suite = load(store)
    if name is None:
        if params:
            raise UsageError("Name the question that the parameters are for. `camayoc ask` lists them.")
        return [listed(question, suite) for question in suite.questions.values()]
    question = _named(name, suite)
    stored = _sparql(question, suite)
    if question.history:
        store.identity.require_owner("ask about the history")
    tx = store.as_of(as_of) if question.history else store.as_of_without_files(as_of)
    bindings = _bindings(question, params, _present(store, as_of), store)
    return store.graph.query(sparql or stored, as_of=tx, history=question.history, bindings=bindings)


def stored_query(store: Store, name: str) -> str:
    suite = load(store)
    return _sparql(_named(name, suite), suite)


def _sparql(question: Question, suite: Suite) -> str:
    if (reason := suite.stored_query(question)["reason"]) or question.sparql is None:
        raise NotFoundError(f"{question.name} cannot be answered yet. {reason}")
    return question.sparql


def _named(name: str, suite: Suite) -> Question:
    name = name.strip().lower()
    if question := suite.questions.get(name):
        return question
    for problem in suite.problems:
        if (problem["name"] or "").lower() == name:
            raise UnreadableError(f"{name}, in {problem['source']}, was not loaded. {problem['reason']}")
    if " " in name:
        advice = ["For a question in your own words, `camayoc competency QUESTION` finds the name."]
    else:
        advice = [f"Did you mean {close}?" for close in get_close_matches(name[:100], suite.questions, 1)]
    advice += [f"{p['source']} was not loaded: {p['reason']}" for p in suite.problems if not p["name"]]
    raise NotFoundError(" ".join([f"No question is named {name!r}.", *advice, "`camayoc ask` lists them."]))


def _present(store: Store, as_of: str | None) -> datetime:
    """What `now` and `today` mean."""
    if as_of is None:
        return times.now()
    if not as_of.strip().lower().startswith("tx:"):
        return times.parse(as_of)
    with store.ledger.reading():
        transaction = next(store.ledger.transactions(max(store.tx_at(as_of) - 1, 0)))
        return times.parse(store.ledger.clock_at(transaction))


def _bindings(
    question: Question, params: Mapping[str, object], now: datetime, store: Store
) -> dict[str, Value]:
    def find(ref: str) -> str | None:
        try:
            record = store.resolve(ref)
        except NotFoundError:
            return None
        if record.purged:
            raise NotFoundError(
                f"{ref!r} was purged, so nothing is known of it but what `camayoc log` shows."
            )
        return record.iri

    names = [parameter.name for parameter in question.parameters]
    if unknown := [name for name in params if name not in names]:
        takes = ", ".join(names) or "none"
        raise UsageError(f"{question.name} has no parameter {unknown[0]!r}. It takes {takes}.")
    given = {p: p.default if params.get(p.name) is None else params[p.name] for p in question.parameters}
    if missing := [parameter for parameter, value in given.items() if value is None]:
        raise UsageError(f"{question.name} needs {' and '.join(map(_wanted, missing))}.")
    return {parameter.name: parameter.value(value, now, find) for parameter, value in given.items()}


def _wanted(parameter: Parameter) -> str:
    hint = parameter.description or ", ".join(parameter.choices)
    return f"--param {parameter.name}={parameter.type.upper()}" + (f" ({hint})" if hint else "")
