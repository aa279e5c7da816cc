"""Reading an agent's instruction file (CLAUDE.md, AGENTS.md, .cursorrules, ...)."""

from typing import NamedTuple

from camayoc._formats import markdown
from camayoc._formats.conflicts import find_conflicts, without_conflicts
from camayoc._formats.rules import scope
from camayoc._formats.rules.imports import find_imports
from camayoc._formats.rules.statements import Rule, read_statements

__all__ = ["Rule", "RuleFile", "read_rule_file"]


class RuleFile(NamedTuple):
    """What an instruction file says. Globs are from the repository's root, and none means everywhere."""

    rules: list[Rule]
    # The globs in its front matter.
    declared: tuple[str, ...]
    # Where its rules apply: the declared globs, or else the folder that it is for.
    paths: tuple[str, ...]
    # Each `@path` as written, without the `@`, and its line.
    imports: list[tuple[str, int]]
    problems: list[str]


def read_rule_file(text: str, path: str) -> RuleFile:
    """`path` is the file's POSIX path from the root, or is absolute or "-" for a file from elsewhere."""
    lines = markdown.normalised(text).split("\n")
    conflicts = find_conflicts(lines)
    text, problems = without_conflicts(lines, conflicts), [conflict.problem for conflict in conflicts]
    document = markdown.parse(text)
    try:
        scope.refuse_conflict(lines, conflicts)
        declared = scope.declared(text, document.front_matter, path)
    except scope.UnclearScopeError as error:
        # Without their scope the rules would apply everywhere, and so would those that they import.
        return RuleFile([], (), scope.implied(path), [], [*problems, str(error)])
    rules, imports = read_statements(document.tree), find_imports(document.tree)
    return RuleFile(rules, declared, declared or scope.implied(path), imports, problems)
