"""What one change takes away that documents still name. It needs no history."""

from collections.abc import Iterator, Sequence

from camayoc._formats.references import definitions
from camayoc._knowledge.checks.changes import Change
from camayoc._knowledge.references import words
from camayoc._knowledge.references.losses import Losses
from camayoc._knowledge.references.places import Layout, Places, is_meant, located
from camayoc._knowledge.references.verdicts import Page, Verdict, dependency_mentions, moved_to, targets_of


def verdicts(pages: Sequence[Page], change: Change, lost: Losses) -> Iterator[Verdict]:
    if lost.paths:
        yield from _paths(pages, change)
    defined, named = dict[str, set[str]](), list[Verdict]()
    for page in pages:
        for mention in page.mentions:
            if mention.form == "target" and mention.name in lost.targets:
                if (runner := mention.within) not in defined:
                    defined[runner] = targets_of(change.after, runner)
                if not definitions.has_target(defined[runner], mention.name):
                    yield Verdict(page.source, mention, "target", mention.is_claim)
            elif mention.form == "symbol" and mention.name in lost.symbols:
                named.append(Verdict(page.source, mention, "symbol", mention.is_claim))
        for mention in dependency_mentions(page, lost.dependencies):
            named.append(Verdict(page.source, mention, "dependency", mention.is_claim))
    absent = words.absent(change.after, {verdict.mention.name for verdict in named if verdict.is_sure})
    yield from (verdict for verdict in named if verdict.mention.name in absent)


def _paths(pages: Sequence[Page], change: Change) -> Iterator[Verdict]:
    before, after = Places(change.before.files), Layout(change.after)
    moves = {file.old_path: file.path for file in change.files if file.old_path}
    for page in pages:
        for mention, exact in located(page.source, page.mentions, before):
            if after.meant(mention, exact):
                continue
            if (once := before.meant(mention, exact)) and not after.is_untracked(once[0]):
                is_sure = mention.is_claim and is_meant(mention, once[0] in exact)
                yield Verdict(page.source, mention, "path", is_sure, None, moved_to(once[0], moves))
