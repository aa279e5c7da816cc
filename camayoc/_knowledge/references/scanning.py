"""Judges every reference of some documents against the working tree and its history."""

import json
import posixpath
from collections.abc import Callable, Iterator, Sequence
from functools import cache as remembered
from functools import partial

from camayoc._base import limits
from camayoc._formats.references import definitions, wording
from camayoc._formats.references.mentions import Mention, is_file_name
from camayoc._knowledge.checks.versions import Version
from camayoc._knowledge.references import words
from camayoc._knowledge.references.past import Past
from camayoc._knowledge.references.places import Layout, Places, above, is_meant, located, tail
from camayoc._knowledge.references.verdicts import Page, Verdict, dependency_mentions, moved_to, targets_of
from camayoc._store.checkout.overlay import Cache


class Scanner:
    def __init__(
        self, tree: Version, past: Past, cache: Cache, progress: Callable[[int, int], None] | None
    ) -> None:
        self._tree, self._past, self._cache, self._progress = tree, past, cache, progress
        self._now, self._ever = Layout(tree), Places([*past.edits, *tree.files])
        self._moves, self._written = remembered(past.moves), remembered(past.written)

    def verdicts(self, pages: Sequence[Page]) -> Iterator[Verdict]:
        for page in pages:
            yield from self._paths(page)
        yield from self._targets(pages)
        symbols = [(page, m) for page in pages for m in page.mentions if m.form == "symbol" and m.is_claim]
        dependencies = [*self._dependencies(pages)]
        names = {m.name for _, m in symbols} | {verdict.mention.name for verdict in dependencies}
        absent = words.absent(self._tree, names, self._cache)
        yield from self._symbols([(page, m) for page, m in symbols if m.name in absent])
        # A tool that left the manifests may still be run by a script.
        yield from (verdict for verdict in dependencies if verdict.mention.name in absent)

    def _commit(self, place: int | None) -> str | None:
        return None if place is None else self._past.commits[place]

    def _outlived(self, page: Page, place: int | None) -> bool:
        """An ADR that names what was gone when it was written tells history. Instructions have no date."""
        written = self._written(page.source)
        return not page.is_adr or place is None or (bool(written) and written[0] < place)

    def _paths(self, page: Page) -> Iterator[Verdict]:
        placed = [*located(page.source, page.mentions, self._ever)]
        absent = [(mention, exact) for mention, exact in placed if not self._now.meant(mention, exact)]
        # An ADR with a third of its paths here describes what was built, and not what is planned.
        is_built = 2 * (len(placed) - len(absent)) >= len(absent)
        for mention, exact in absent:
            once = self._ever.meant(mention, exact)
            anchored = [path for path in exact if self._is_anchored(mention, path)]
            if any(map(self._now.is_untracked, once[:1] or anchored or exact)):
                continue
            if once:
                yield self._removed(page, mention, once, exact)
            elif wording.is_placeholder(tail(mention)):
                continue
            elif anchored:
                is_sure = mention.form == "link" or not page.is_adr or (is_built and mention.form != "tree")
                yield Verdict(page.source, mention, "path", mention.is_claim and is_sure)
            elif is_file_name(mention.name) and not mention.name.startswith("/"):
                stem = posixpath.basename(mention.name)
                is_own = definitions.is_code(stem) and ("-" in stem or "_" in stem.strip("_"))
                yield Verdict(page.source, mention, "path", mention.is_claim and is_own and not page.is_adr)

    def _is_anchored(self, mention: Mention, path: str) -> bool:
        """Whether it is written as a path, and starts in a folder that is or was here."""
        is_rooted = mention.name.startswith("/")
        if mention.form == "tree" or (mention.form == "link" and not is_rooted):
            return next(above(path), "") in self._now.all if mention.form == "tree" else is_file_name(path)
        if is_rooted and not (mention.form == "link" and path.endswith(".md")):
            return False
        start, _, rest = tail(mention).partition("/")
        is_shaped = is_file_name(path) or mention.name.endswith("/") or mention.form == "argument"
        # Another project's path may start as ours do, but soon parts from them.
        folders = (path.removesuffix(f"/{rest}"), *[*above(path)][1:2])
        is_here = all(folder in self._ever.all and folder not in self._ever.files for folder in folders)
        return bool(start and rest) and is_shaped and is_here

    def _removed(self, page: Page, mention: Mention, once: list[str], exact: list[str]) -> Verdict:
        ends = {path: self._past.removal(self._ever.under(path)) for path in once}
        path = max(once, key=lambda each: len(self._past.commits) if (end := ends[each]) is None else end)
        is_current = mention.form == "link" or self._outlived(page, ends[path])
        is_sure = mention.is_claim and is_current and is_meant(mention, path in exact)
        now = self._now_at(path) if is_sure else None
        return Verdict(page.source, mention, "path", is_sure, self._commit(ends[path]), now)

    def _now_at(self, path: str) -> str | None:
        """Follows each move, to a path that is still here."""
        last = -1
        while path not in self._now.all:
            files = self._ever.under(path)
            place = self._past.removal(files) if files else None
            if place is None or place <= last or not (moved := moved_to(path, self._moves(place))):
                return None
            path, last = moved, place
        return path

    def _targets(self, pages: Sequence[Page]) -> Iterator[Verdict]:
        for runner in ("make", "just", "npm"):
            named = [(p, m) for p in pages for m in p.mentions if m.form == "target" and m.within == runner]
            if not named:
                continue
            defined = targets_of(self._tree, runner)
            absent = [(page, m) for page, m in named if not definitions.has_target(defined, m.name)]
            ends = self._ends(runner, absent)
            for page, mention in absent:
                if mention.name in ends:
                    is_sure = self._outlived(page, ends[mention.name])
                elif wording.is_placeholder(mention.name):
                    continue
                else:
                    is_sure = bool(defined) and not page.is_adr
                commit = self._commit(ends.get(mention.name))
                yield Verdict(page.source, mention, "target", is_sure and mention.is_claim, commit)

    def _symbols(self, absent: list[tuple[Page, Mention]]) -> Iterator[Verdict]:
        ends = self._ends("symbol", absent)
        for page, mention in absent:
            if mention.name in ends:
                place = ends[mention.name]
                yield Verdict(
                    page.source, mention, "symbol", self._outlived(page, place), self._commit(place)
                )
            elif mention.within and not wording.is_placeholder(mention.name):
                yield Verdict(page.source, mention, "symbol", False)

    def _ends(self, kind: str, absent: list[tuple[Page, Mention]]) -> dict[str, int | None]:
        """Where each name went, if it was defined at one of its document's revisions."""
        places, commits = dict[str, list[int]](), self._past.commits
        for page, mention in absent if commits else ():
            written = self._written(page.source) or [len(commits) - 1]
            sampled = [*written[:: 1 + len(written) // limits.REFERENCE_REVISIONS], written[-1]]
            places[mention.name] = sorted({*places.get(mention.name, ()), *sampled})
        key = self._cache.name(["ends", str(self._past.root), self._past.cut, self._past.is_partial, kind])
        kept, place_of = json.loads(self._cache.read(key) or "{}"), {c: n for n, c in enumerate(commits)}
        asked = {name: " ".join([name, *(commits[place] for place in places[name])]) for name in places}
        # An empty answer means that the name was not defined.
        answers = {q: kept[q] for q in asked.values() if kept.get(q) == "" or kept.get(q) in place_of}
        new = {name: places[name] for name in places if asked[name] not in answers}
        ends = self._past.last_defined(new, partial(_defines, kind), partial(_defined, kind), self._progress)
        answers |= {asked[name]: self._commit(ends[name]) if name in ends else "" for name in new}
        if answers != kept:
            self._cache.write(key, json.dumps(answers))
        return {name: place_of.get(answers[q]) for name, q in asked.items() if answers[q] != ""}

    def _dependencies(self, pages: Sequence[Page]) -> Iterator[Verdict]:
        if not self._past.commits:
            return
        from camayoc._knowledge.dropped import history

        place_of = {commit: place for place, commit in enumerate(self._past.commits)}
        dropped = history(self._past.root, self._cache, progress=self._progress)
        gone = {each["name"]: each for each in reversed(dropped) if each["kind"] == "dependency"}
        for page in pages:
            for mention in dependency_mentions(page, gone):
                commit = gone[mention.name]["commit"]
                is_sure = mention.is_claim and self._outlived(page, place_of.get(commit))
                yield Verdict(page.source, mention, "dependency", is_sure, commit)


def _defines(kind: str, path: str) -> bool:
    return definitions.is_own_code(path) if kind == "symbol" else definitions.runner_of(path) == kind


def _defined(kind: str, data: bytes, names: set[str]) -> set[str]:
    if kind != "symbol":
        return names & definitions.targets(kind, definitions.decoded(data))
    return definitions.symbols_among(data, names)
