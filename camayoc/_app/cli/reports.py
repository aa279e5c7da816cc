"""What `check` found, for CI: as GitHub's annotations, as Markdown and as SARIF."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from urllib.parse import quote

from camayoc._base import limits

if TYPE_CHECKING:
    from camayoc._knowledge.checks.results import CheckReport

Format = Literal["github", "sarif", "markdown"]

_CHECKS_FILE = ".camayoc/checks.toml"
_SARIF_DESCRIPTION_CHARACTERS = 1_000
# Controls, line separators, marks that reorder text, and the bytes of a file name that is not UTF-8.
_UNPRINTABLE = re.compile("[\0-\b\v\f\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class _Finding(NamedTuple):
    level: Literal["error", "warning", "note"]
    rule: str
    title: str
    help: str
    file: str | None
    line: int | None
    message: str
    identity: str  # What tells it from others of its rule in its file, wherever its line moves.


def render(result: "CheckReport", format: Format, folder: str = "") -> str:
    """`folder` is the project's path in its repository, ending in a slash, unless it is the root."""
    if format == "markdown":
        return "\n".join(_markdown(result, folder))
    findings = list(_findings(result))
    if format == "sarif":
        return json.dumps(_sarif(findings, folder), indent=2)
    return "\n".join([*(_annotation(finding, folder) for finding in findings), _verdict(result)])


def workflow_command(level: str, message: str, **properties: object) -> str:
    def escaped(text: str) -> str:
        return _printable(text).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    listed = ",".join(
        f"{name}={escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value
    )
    return f"::{level}{' ' if listed else ''}{listed}::{escaped(message)}"


def code_span(text: str) -> str:
    """Text as Markdown code, the one place where GitHub makes nothing of @names, #1, URLs or :emoji:."""
    text = _cut(_printable(" ".join(text.split())), limits.SUMMARY_TEXT_CHARACTERS)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"


def _findings(result: "CheckReport") -> Iterator[_Finding]:
    file: str | None
    kind: str
    for violation in result["violations"]:
        title, source = violation["title"] or violation["source"], violation["source"]
        remedy = f"See the decision in {source}."
        # A file holds many rules, which only their titles tell apart.
        rule = f"decision/{_uri(source)[-150:]}/{_digest(title)[:8]}"
        message = f"{violation['message']}\n{remedy}"
        file, line, text = violation["file"], violation["line"], violation["text"] or ""
        yield _Finding("error", rule, title, remedy, file, line, message, text.strip())
    for warning in result["warnings"]:
        kind, message = warning["kind"], warning["message"]
        title, remedy = f"Camayoc: {kind.replace('_', ' ')}", "A reviewer should know of this."
        file, line = warning["file"], warning["line"]
        yield _Finding("warning", f"warning/{kind}", title, remedy, file, line, message, message)
    for broken in result["broken"]:
        kind, reference = broken["kind"], broken["reference"]
        message = f"This names the {kind} {reference}, which the repository does not have."
        message += f" It went in {broken['commit'][:12]}." if broken["commit"] else ""
        message += f" It is now {broken['now']}." if broken["now"] else ""
        title, remedy = f"Broken reference to a {kind}", "Mend the reference, or supersede the decision."
        file, line = broken["source"], broken["line"]
        yield _Finding("warning", f"broken/{kind}", title, remedy, file, line, message, reference)
    for doubted in result.get("suspected", ()):
        kind, reference = doubted["kind"], doubted["reference"]
        message = f"This seems to name the {kind} {reference}, which was not found."
        title, remedy = f"Suspected reference to a {kind}", "See whether the document is still right."
        file, line = doubted["source"], doubted["line"]
        yield _Finding("note", f"suspected/{kind}", title, remedy, file, line, message, reference)
    for related in result["related"]:
        title, remedy = "Related decision", "See that the change keeps to the decision."
        message = f"This change touches the decision “{related['title']}”: {related['why']}"
        yield _Finding("note", "related", title, remedy, related["source"], None, message, related["iri"])


def _verdict(result: "CheckReport") -> str:
    def counted(number: int, noun: str) -> str:
        return f"{number:,} {noun}{'' if number == 1 else 's'}"

    counts = [counted(result["checks"], "check"), counted(len(result["violations"]), "violation")]
    counts += [counted(len(result["warnings"]), "warning")] if result["warnings"] else []
    counts += [counted(len(result["broken"]), "broken reference")] if result["broken"] else []
    return f"{'Passed' if result['ok'] else 'Failed'}: {', '.join(counts)}."


def _annotation(finding: _Finding, folder: str) -> str:
    level = "notice" if finding.level == "note" else finding.level
    place = {"file": folder + finding.file, "line": finding.line} if finding.file else {}
    return workflow_command(level, finding.message, **place, title=finding.title)


def _markdown(result: "CheckReport", folder: str) -> Iterator[str]:
    def place(file: str | None, line: int | None = None) -> str:
        return code_span(f"{folder}{file}:{line}" if line else f"{folder}{file}") if file else ""

    def item(head: str, *details: tuple[str, str | None]) -> str:
        return "\n".join([f"- {head}", *(f"  - {name}: {code_span(text)}" for name, text in details if text)])

    violations = [
        item(
            f"{place(row['file'], row['line'])} goes against {place(row['source'])}",
            *(("Decision", row["title"]), ("Found", row["text"]), ("Advice", row["message"])),
        )
        for row in result["violations"]
    ]
    warnings = [
        item(f"{place(row['file'], row['line'])} {code_span(row['message'])}".strip())
        for row in result["warnings"]
    ]
    broken, suspected = (
        [
            item(
                f"{place(row['source'], row['line'])} names {code_span(row['reference'])}",
                *(("Removed in", row["commit"]), ("Now", row["now"])),
            )
            for row in rows
        ]
        for rows in (result["broken"], result.get("suspected", []))
    )
    related = [
        item(f"{code_span(row['title'] or '')} {place(row['source'])}".strip(), ("Why", row["why"]))
        for row in result["related"]
    ]
    yield f"## Camayoc\n\n{_verdict(result)}"
    for heading, items in (
        ("Violations", violations),
        ("Warnings", warnings),
        ("Broken references", broken),
        ("Suspected references", suspected),
        ("Related decisions", related),
    ):
        if items:
            yield f"\n### {heading}\n"
            yield from items[: limits.SUMMARY_ROWS]
        if len(items) > limits.SUMMARY_ROWS:
            yield f"- And {len(items) - limits.SUMMARY_ROWS:,} more, which `camayoc check` lists."


def _sarif(findings: list[_Finding], folder: str) -> dict[str, Any]:
    rules: dict[str, dict[str, Any]] = {}
    results = []
    seen: Counter[str] = Counter()
    for finding in findings:
        title = _cut(_printable(finding.title), _SARIF_DESCRIPTION_CHARACTERS)
        remedy = _cut(_sarif_text(finding.help), _SARIF_DESCRIPTION_CHARACTERS)
        rules[finding.rule] = {
            "id": finding.rule,
            "shortDescription": {"text": title},
            "fullDescription": {"text": remedy},
            "help": {"text": remedy},
            "defaultConfiguration": {"level": finding.level},
        }
        # Code scanning refuses a result with no place.
        uri = _uri(folder + (finding.file or _CHECKS_FILE))
        place = {"artifactLocation": {"uri": uri}, "region": {"startLine": finding.line or 1}}
        fingerprint = _digest(finding.rule, uri, finding.identity)
        seen[fingerprint] += 1
        results.append(
            {
                "ruleId": finding.rule,
                "level": finding.level,
                "message": {"text": _sarif_text(finding.message)},
                "locations": [{"physicalLocation": place}],
                "partialFingerprints": {"primaryLocationLineHash": f"{fingerprint}:{seen[fingerprint]}"},
            }
        )
    run = {"tool": {"driver": {"name": "Camayoc", "rules": list(rules.values())}}, "results": results}
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _sarif_text(text: str) -> str:
    """In a SARIF message, square brackets make a link and braces a placeholder."""
    return re.sub(r"[\\\[\]]", r"\\\g<0>", _printable(text)).replace("{", "{{").replace("}", "}}")


def _uri(path: str) -> str:
    return quote(path, errors="surrogateescape")


def _digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
