"""The suite: the shipped questions, a team's own, and the state of each."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict, get_args

from camayoc._base import limits, toml
from camayoc._base.errors import CamayocError, UnreadableError
from camayoc._base.files import read_text
from camayoc._knowledge.questions.question import Question, read_question
from camayoc._model.vocabulary import shorten
from camayoc._store.shacl.shape_set import ShapeSet
from camayoc._store.store import Store

FOLDER = "questions"
QuestionState = Literal["STORED", "UNWRITTEN", "GAP", "MISSING", "UNGROUNDED"]
STATES: tuple[QuestionState, ...] = get_args(QuestionState)

_AREAS = ("decisions", "work", "trust", "checks", "stalls", "delivery")


class QuestionProblem(TypedDict):
    """A file, or with `name` one question in it, that was left out of the suite."""

    source: str
    name: str | None
    reason: str


class StoredQuery(TypedDict):
    """`query` is the name to `ask`, if it can be run. `reason` says why not."""

    state: QuestionState
    query: str | None
    reason: str | None


class Suite(NamedTuple):
    questions: dict[str, Question]
    problems: list[QuestionProblem]
    declared: frozenset[str]

    @property
    def watermark(self) -> str:
        """Changes whenever a question is added, removed or reworded."""
        lines = sorted("\0".join([q.name, q.text, *q.also]) for q in self.questions.values())
        return "sha256:" + hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]

    def needs(self, question: Question) -> list[str]:
        """The terms that it lacks."""
        return [shorten(term) for term in question.terms if term not in self.declared]

    def stored_query(self, question: Question) -> StoredQuery:
        needs = ", ".join(self.needs(question))
        state: QuestionState
        if question.absent_file:
            state, reason = "MISSING", f"Its query's file, {question.absent_file}, is absent."
        elif question.sparql is None and needs:
            state, reason = "GAP", f"The vocabulary lacks {needs}."
        elif question.sparql is None:
            state, reason = "UNWRITTEN", "No query has been written for it."
        elif needs:
            state, reason = "UNGROUNDED", f"Its query uses {needs}, which no shape set declares."
        else:
            return {"state": "STORED", "query": question.name, "reason": None}
        return {"state": state, "query": None, "reason": reason}


def load(store: Store | Path) -> Suite:
    """The suite of a store, or of a store's folder that has no ledger. Teams' files are read afresh."""
    shipped = _shipped()
    if isinstance(store, Path):
        folder, declared = store, shipped.declared
    else:
        folder, declared = store.directory, shipped.declared | _declared(store.gate.shapes.added)
    suite = Suite(dict(shipped.questions), [], declared)
    _add_folder(suite, folder / FOLDER)
    return suite


@cache
def _shipped() -> Suite:
    suite = Suite({}, [], _declared([ShapeSet.shipped()]))
    for area in _AREAS:
        file = Path(__file__).parent / "suite" / f"{area}.toml"
        for name, table in _tables(file).items():
            suite.questions[name] = read_question(name, table, file, f"camayoc:{file.name}")
    return suite


def _declared(sets: Iterable[ShapeSet]) -> frozenset[str]:
    return frozenset(t for shapes in sets for triple in shapes.triples for t in triple if isinstance(t, str))


def _add_folder(suite: Suite, folder: Path) -> None:
    try:
        files = sorted(file for file in folder.iterdir() if file.name[0] != ".")
    except FileNotFoundError:
        return
    except OSError as error:
        suite.problems.append({"source": str(folder), "name": None, "reason": f"{error.strerror}."})
        return
    named = [name for file in files if file.suffix.lower() == ".toml" for name in _add_file(suite, file)]
    for file in files:
        if file.is_dir():
            _report(suite, file, None, "Folders are not read. Move its files up beside it.")
        elif file.suffix.lower() in (".rq", ".sparql") and file.name not in named:
            _report(suite, file, None, f'No question has file = "{file.name}". Add one to a .toml file.')


def _add_file(suite: Suite, file: Path) -> list[object]:
    """Add the good questions and report the rest. Gives the query files that it names."""
    try:
        tables = _tables(file)
    except CamayocError as error:
        _report(suite, file, None, str(error))
        return []
    for name, table in tables.items():
        try:
            if taken := suite.questions.get(name.lower()):
                raise UnreadableError(f"That name is taken, in {taken.source}. Choose another.")
            suite.questions[name.lower()] = read_question(name, table, file, _source(file))
        except CamayocError as error:
            _report(suite, file, name, str(error))
    return [table.get("file") for table in tables.values() if isinstance(table, dict)]


def _tables(file: Path) -> dict[str, Any]:
    try:
        return toml.loads(read_text(file, limits.QUESTION_FILE_BYTES))
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"It is not valid TOML: {error}.") from None


def _report(suite: Suite, file: Path, name: str | None, reason: str) -> None:
    suite.problems.append({"source": _source(file), "name": name, "reason": reason})


def _source(file: Path) -> str:
    return "/".join(file.parts[-3:])
