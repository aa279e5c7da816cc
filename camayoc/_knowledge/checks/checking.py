"""`camayoc check`: which checks bind a change, and the report on it."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from camayoc._base import git, limits
from camayoc._base.errors import CamayocError, NotFoundError, UnreadableError, UsageError
from camayoc._base.files import StrPath, read_bytes
from camayoc._base.globs import Globs
from camayoc._formats import diffs
from camayoc._formats.adr_files import file_of
from camayoc._formats.checks import FILE, Check
from camayoc._knowledge.checks import changes, doubts, versions
from camayoc._knowledge.checks.binding import Bound, LocalCache, bind
from camayoc._knowledge.checks.changes import Change
from camayoc._knowledge.checks.judging import Findings, judge, reads, warning, wrong_examples
from camayoc._knowledge.checks.results import CheckReport, CheckWarning, RelatedDecision
from camayoc._store import location
from camayoc._store.backends import url_in_settings
from camayoc._store.identity import Identity
from camayoc._store.store import Store


def check(
    store: Store | StrPath | None,
    *,
    base: str | None = None,
    staged: bool = False,
    diff: StrPath | None = None,
    whole: bool = False,
    strict: bool = False,
    related: bool = True,
    suspected: bool = False,
    progress: doubts.Progress = None,
) -> CheckReport:
    """`store` is an open one, or names its folder as for `Memory`."""
    if sum((base is not None, staged, diff is not None, whole)) > 1:
        raise UsageError("Give only one of `base`, `staged`, `diff` and `all`.")
    if suspected and not whole:
        raise UsageError("Suspicions are listed only for the whole tree. Give `all` with `suspected`.")
    root, folder = (store.project, store.directory) if isinstance(store, Store) else find_project(store)
    cache, file = LocalCache(root, folder), f"{folder.name}/{FILE}"
    touched: list[RelatedDecision] = []
    if whole:
        tree = versions.of_working_tree(root)
        after = bind(tree, folder.name, cache)
        _refuse(after.problems)
        checks, found = after.checks, judge_tree(tree, after)
        doubted = doubts.of_tree(root, after, cache, progress)
    else:
        if diff is not None:
            patches = diffs.read_diff(read_bytes(diff), "The input" if diff == "-" else os.fspath(diff))
            change = changes.of_diff(root, patches, [file])
        else:
            commit = versions.head(root) if base is None else versions.merge_base(root, base)
            change = changes.since(root, commit, staged=staged)
        before = after = bind(change.before, folder.name, cache)
        moved = {each.old_path: each.path for each in change.files if each.old_path}
        if before.depends_on(change.after.differing):
            sources = {moved.get(each.source, each.source) for each in before.checks if not each.source_line}
            after = bind(change.after, folder.name, cache, sorted(sources))
        checks, found = _judge_change(change, before, after, moved, file)
        if diff is not None:
            found.warnings.extend(_strangers(change))
        elif base is None and found.violations and (other := versions.merging(root)):
            found = _also_new(found, judge(checks, changes.since(root, other, staged=staged).files))
        doubted = doubts.of_change(change, after, cache, progress)
        if related and change.files:
            touched = _related(store if isinstance(store, Store) else folder, change, before, after)
    if not checks and not any(each["kind"] == "lifted" for each in found.warnings):
        message = f"Nothing was checked: no check is in force. Write one in {file}, and add it to git."
        found.warnings.append(warning("no_checks", None, None, message))
    found.warnings.extend(doubted.warnings)
    is_doubtful = bool(doubted.broken) or any(each["kind"] == "dropped" for each in found.warnings)
    report: CheckReport = {
        "ok": not found.violations and not (strict and is_doubtful),
        "checks": len(checks),
        "violations": found.violations,
        "warnings": found.warnings,
        "broken": doubted.broken,
        "related": touched,
    }
    return {**report, "suspected": doubted.suspected} if suspected else report


def find_project(named: StrPath | None) -> tuple[Path, Path]:
    """The project's root and the store's folder, which the change may have deleted."""
    store, here = location.find(named), git.folders(Path.cwd())
    if named and not store.is_dir():
        raise NotFoundError(f"{store} does not exist. Name the folder that holds {FILE}.")
    is_chosen = named or os.environ.get("CAMAYOC_STORE")
    # A link in the folder's place must not choose which project is checked.
    root = location.project_of(store if is_chosen else store.parent / FILE)
    if here is None or (store.is_dir() and root.is_relative_to(here.root)):
        return root, store
    if is_chosen and (git.folders(root) or (store / FILE).exists()):
        return root, store
    return here.root, here.main_root / location.FOLDER


def _refuse(problems: Sequence[str]) -> None:
    if problems:
        raise UnreadableError("\n".join(problems[: limits.VIOLATIONS_SHOWN]))


def _judge_change(
    change: Change, before: Bound, after: Bound, moved: dict[str, str], file: str
) -> tuple[list[Check], Findings]:
    """The base's checks bind, unless the change retires their decision. So do those that it adds."""
    now = {_substance(each, each.source): each for each in after.checks}
    kept, notes, old = list[Check](), list[CheckWarning](), set[object]()
    for each in before.checks:
        source = moved.get(each.source, each.source)
        old.add(substance := _substance(each, source))
        if status := after.retired.get(source):
            message = f"Check {each.number} is lifted: this change leaves {each.decision} {status}."
            notes.append(warning("lifted", file_of(source), None, message))
            continue
        kept.append(now.get(substance, each))
        if substance not in now:
            message = f"{each.name} is removed or altered. As it was, it still binds this change."
            notes.append(warning("removed", file, None, message))
    added = [each for substance, each in now.items() if substance not in old]
    found, more = judge(kept, change.files), judge(added, change.files)
    if before.problems or not found.violations:
        _refuse(after.problems)
    # An altered check is applied twice, and says each thing once.
    places = {(each["source"], each["file"], each["line"]) for each in found.violations}
    found.violations.extend(v for v in more.violations if (v["source"], v["file"], v["line"]) not in places)
    said = {tuple(each.values()) for each in found.warnings}
    notes += [*found.warnings, *(each for each in more.warnings if tuple(each.values()) not in said)]
    notes += [warning("invalid", file, None, problem) for problem in after.problems]
    notes += [warning("invalid", file, None, f"Before this change: {each}") for each in before.problems]
    return [*kept, *added], Findings(found.violations, notes)


def _also_new(found: Findings, since_other: Findings) -> Findings:
    """A merge answers only for what neither of its sides had."""
    places = {(each["source"], each["file"], each["line"]) for each in since_other.violations}
    return found._replace(
        violations=[v for v in found.violations if (v["source"], v["file"], v["line"]) in places]
    )


def _strangers(change: Change) -> Iterator[CheckWarning]:
    """Under a wrong path, a diff would slip past every check."""
    for each in change.files:
        if each.kind == "changed" and not os.path.lexists(change.after.root / each.path):
            yield warning(
                "unread",
                each.path,
                None,
                "There is no such file here. Make the diff from the project's root.",
            )


def _substance(check: Check, source: str) -> object:
    return source, check.quote, check.kind, check.terms, check.paths, check.excepted


def judge_tree(tree: versions.Version, bound: Bound) -> Findings:
    found = Findings([wrong for each in bound.checks for wrong in wrong_examples(each)], [])
    unread = defaultdict[str, list[CheckWarning]](list)
    for path in sorted(tree.files):
        if checks := [each for each in bound.checks if reads(each, path)]:
            violations, warnings = judge(checks, [changes.as_new(tree, path)])
            found.violations.extend(violations)
            for each in warnings:
                (unread[each["message"]] if each["kind"] == "unread" else found.warnings).append(each)
    for first, *rest in unread.values():
        more = f" So it is with {len(rest):,} more." if rest else ""
        found.warnings.append({**first, "message": first["message"] + more})
    found.warnings.extend(_idle(bound, [*tree.files]))
    return found


def _idle(bound: Bound, paths: Sequence[str]) -> Iterator[CheckWarning]:
    for each in bound.checks:
        for glob in (*each.paths, *each.excepted, *(each.terms if each.kind == "together" else ())):
            if not any(map(Globs([glob.removeprefix("!")]).matches, paths)):
                message = f"In check {each.number}, {glob} matches no file. Mend it if the files have moved."
                yield warning("no_match", each.file, each.line, message)
    for each in bound.lapsed:
        message = (
            f"Check {each.number} has lapsed: {each.decision} is {bound.retired[each.source]}. Remove it."
        )
        yield warning("lapsed", each.file, each.line, message)


def _related(store: Store | Path, change: Change, before: Bound, after: Bound) -> list[RelatedDecision]:
    """Only the checks decide a build, so no failure here is one."""
    try:
        from camayoc._knowledge.checks.related import related
        from camayoc._store.checkout.documents import Statement

        listed = map(Statement.from_json, (*after.adrs, *before.adrs))
        with ExitStack() as stack:
            opened = store if isinstance(store, Store) else _opened(store, stack)
            return related(opened, change.after.root, change.files, [*{a.source: a for a in listed}.values()])
    except Exception:
        import logging

        logging.getLogger(__name__).debug("The search for related decisions failed", exc_info=True)
        return []


def _opened(folder: Path, stack: ExitStack) -> Store | None:
    """Not a ledger that the settings name, since a stranger's change could name any host there."""
    try:
        if url_in_settings(folder):
            return None
        return stack.enter_context(closing(Store(folder, Identity(agent=None, surface="cli"))))
    except CamayocError:
        return None
