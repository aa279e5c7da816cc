"""Whether a Blocker still holds: by its date, its query, or a program that the owner has allowed."""

import re
from collections.abc import Callable
from functools import cache
from itertools import zip_longest
from typing import Any, NamedTuple

from camayoc._base import limits, nanoseconds
from camayoc._base.errors import CamayocError, UnreachableError, UnreadableError
from camayoc._base.strict_json import parse_json
from camayoc._model.record import Record
from camayoc._model.vocabulary import CAM
from camayoc._store.store import Store

BLOCKER = CAM + "Blocker"

# No value can start with a hyphen, so none can become an option, and no host fits before the owner.
_REPOSITORY = r"(\w[\w.-]*/[\w.-]+)"
_PULL_REQUEST = re.compile(_REPOSITORY + r"#(\d+)", re.ASCII)
_BRANCH = re.compile(_REPOSITORY + r"@([^\x00- -][^\x00- ]*)", re.ASCII)
_TOOL = re.compile(r"([^\x00]+)")
_NUMBERS = r"\d{1,18}(?:\.\d{1,18})"
_MINIMUM = re.compile(f"({_NUMBERS}*)", re.ASCII)
_DATE = re.compile(r"(\d{4}-\d\d-\d\d)(?:Z|[+-]\d\d:\d\d)?", re.ASCII)
_QUERY = re.compile(r"(.+)", re.S)
_DATASET_WORD = re.compile(r"(grap)h|(fro)m", re.I)


class Finding(NamedTuple):
    """A target's state. `fact` is what resolved it. A `polled` one can change with no change to the store."""

    state: str
    why: str
    fact: object = None
    lapses: int | None = None
    polled: bool = False


def unknown(why: str) -> Finding:
    return Finding("unknown", why)


def _known(resolved: bool, why: str, fact: object) -> Finding:
    return Finding("resolved" if resolved else "unresolved", why, fact)


class Blockers:
    """Judges for one request, in which the same command or query runs once."""

    def __init__(self, store: Store, now: int) -> None:
        self._store = store
        self._now = now
        self._probe = cache(self._attempt)

    def judge(self, blocker: Record) -> Finding:
        kind = blocker.text(CAM + "blockerKind")
        if kind == "date" or (kind is None and blocker.objects(CAM + "resolvesOn")):
            return self._by_date(blocker)
        if kind == "human-action" or (kind is None and blocker.objects(CAM + "resolutionQuery")):
            return self._poll(self._asked, blocker, resolutionQuery=_QUERY)
        if kind == "pr-merged":
            return self._poll(self._merged, blocker, prRef=_PULL_REQUEST)
        if kind == "ci-green":
            return self._poll(self._green, blocker, repoRef=_BRANCH)
        if kind == "release-installed":
            return self._poll(self._installed, blocker, tool=_TOOL, minVersion=_MINIMUM)
        return unknown(f"{kind!r} is not a blocker kind." if kind else "It has no kind, date or query.")

    def _by_date(self, blocker: Record) -> Finding:
        found = _DATE.fullmatch(blocker.text(CAM + "resolvesOn") or "")
        if not found or (at := nanoseconds.instant(found[1])) is None:
            return unknown("Its resolvesOn is missing or is not a date.")
        if at <= self._now:
            return Finding("resolved", f"It lapsed on {found[1]}.", found[1])
        return Finding("unresolved", f"It lapses on {found[1]}.", lapses=at)

    def _poll(self, probe: Callable[..., Finding], blocker: Record, **forms: re.Pattern[str]) -> Finding:
        arguments: list[str] = []
        for name, form in forms.items():
            if not (found := form.fullmatch(blocker.text(CAM + name) or "")):
                return unknown(f"Its {name} is missing or malformed.")
            arguments += found.groups()
        return self._probe(probe, *arguments)

    def _attempt(self, probe: Callable[..., Finding], *arguments: str) -> Finding:
        try:
            finding = probe(*arguments)
        except CamayocError as error:
            finding = unknown(" ".join([error.message, *(v.message for v in error.violations)]))
        return finding._replace(polled=True)

    def _asked(self, query: str) -> Finding:
        results = self._store.graph.query(query)
        if results.form != "ask":
            return unknown("Its resolutionQuery is not an ASK.")
        if self._names_a_graph(query):
            return unknown("Its resolutionQuery uses GRAPH or FROM, and only trusted records may count.")
        return _known(bool(results), f"Its query is {str(bool(results)).lower()}.", query)

    def _names_a_graph(self, query: str) -> bool:
        """Misspelling the two words renames strings, IRIs and variables. Only a keyword cannot bear it."""
        renamed = _DATASET_WORD.sub(r"\1\2x", query)
        try:
            if renamed != query:
                self._store.graph.query(renamed)
        except UnreadableError:
            return True
        return False

    def _merged(self, repository: str, number: str) -> Finding:
        match self._gh("pr", "view", number, "--repo", repository, "--json", "state"):
            case {"state": "MERGED" | "OPEN" | "CLOSED" as state}:
                named = f"{repository}#{number}"
                return _known(state == "MERGED", f"{named} is {state.lower()}.", named)
        return unknown("gh did not give the pull request's state.")

    def _green(self, repository: str, branch: str) -> Finding:
        last = ("--branch", branch, "--status", "completed", "--limit", "1")
        match self._gh("run", "list", "--repo", repository, *last, "--json", "conclusion,databaseId"):
            case [{"conclusion": str(conclusion)} as run, *_] if conclusion:
                why = f"The last run on {repository}@{branch} ended in {conclusion}."
                return _known(conclusion == "success", why, [repository, str(run.get("databaseId"))])
        return unknown(f"gh gave no completed run on {repository}@{branch}.")

    def _installed(self, tool: str, minimum: str) -> Finding:
        printed = "\n".join(self._run(tool, "--version"))
        found = re.search(f"{_NUMBERS}+", printed, re.ASCII) or re.search(r"\b\d{1,18}\b", printed, re.ASCII)
        if not found:
            return unknown(f"{tool} --version printed no version.")
        pairs = zip_longest(found[0].split("."), minimum.split("."), fillvalue="0")
        enough = next((int(has) > int(needs) for has, needs in pairs if int(has) != int(needs)), True)
        return _known(enough, f"{tool} is {found[0]}, and {minimum} is needed.", [tool, found[0]])

    def _gh(self, *arguments: str) -> Any:
        return parse_json(self._run("gh", *arguments)[0], "What gh printed")

    def _run(self, *argv: str) -> tuple[str, str]:
        """The standard output and error of an allowed program that succeeded."""
        from camayoc._base import processes
        from camayoc._knowledge.facts.sources.command import command_source

        command_source(argv, self._store)  # Raises unless `[command] allow` lists it.
        done = processes.run(
            argv, seconds=limits.PROBE_SECONDS, limit=limits.SOURCE_BYTES, cwd=self._store.project
        )
        if done.status:
            said = done.err.strip().partition("\n")[0][: limits.EXCERPT_CHARACTERS]
            raise UnreachableError(f"{argv[0]} failed with status {done.status}. {said}".strip())
        return done.out.decode(errors="replace"), done.err
