"""`competency`, which works with or without a store."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

from camayoc._base import limits
from camayoc._base.errors import LimitError, UsageError
from camayoc._base.files import StrPath
from camayoc._knowledge.questions.coverage import coverage as suite_coverage
from camayoc._knowledge.questions.loading import Suite, load
from camayoc._knowledge.questions.mapping import map_by_jev
from camayoc._knowledge.questions.matching import match
from camayoc._store import backends, location
from camayoc._store.identity import Identity
from camayoc._store.store import Store

Report = Mapping[str, Any]


def competency(
    store: Store | StrPath | None,
    question: str | None = None,
    *,
    map: bool = False,
    coverage: bool = False,
    dry_run: bool = False,
) -> Report:
    """Without a question, the coverage. With one, its match in the suite: local, or with `map` Jev's."""
    if dry_run and not map:
        raise UsageError("--dry-run shows what --map would send. Give both.")
    if question is None and not map:
        return suite_coverage(_suite(store))
    if coverage:
        raise UsageError("--coverage is of the whole suite. Give it no question, and no --map.")
    if map:
        return map_question(question or "", store, dry_run)
    from camayoc._store.search.embedding import load_embedder

    return match(_checked(question or ""), _suite(store), load_embedder())


def map_question(
    question: str, store: Store | StrPath | None = None, dry_run: bool = False
) -> dict[str, Any]:
    """Ask Jev which question of the suite this is: `outcome` is `mapped`, `human_reads` or `abstained`.

    `store` is by default the nearest. Where there is none, the suite is the shipped one.
    """
    return map_by_jev(_checked(question), _suite(store), dry_run=dry_run)


def _suite(store: Store | StrPath | None) -> Suite:
    if isinstance(store, Store):
        return load(store)
    folder = location.find(store)
    if not (folder / location.LEDGER).is_file() and not backends.ledger_url(folder):
        return load(folder)
    with closing(Store(folder, Identity(agent=None, surface="python"))) as opened:
        return load(opened)


def _checked(question: str) -> str:
    if len(question) > limits.QUESTION_CHARACTERS:
        raise LimitError(f"A question has at most {limits.QUESTION_CHARACTERS:,} characters. Shorten it.")
    if not question.strip():
        raise UsageError('Give a question, such as: camayoc competency "Why did we choose PostgreSQL?"')
    return " ".join(question.encode(errors="replace").decode().split())
