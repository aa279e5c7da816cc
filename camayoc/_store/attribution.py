"""Who wrote a record and on what evidence, as every answer shows it."""

import os
import re
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, TypeVar, cast

from camayoc._model.change import WriterRole
from camayoc._model.record import Record, Tag
from camayoc._model.vocabulary import CAM, EVIDENCE, SOURCE
from camayoc._store.rulings import SYNCING

if TYPE_CHECKING:
    from camayoc._store.ledger import Ledger, Transaction
    from camayoc._store.store import Store

Result = TypeVar("Result", bound=Mapping[str, object])

_PLACE = r"(?::\d+(?:[-:,]\d+)*|::\S+|#\S*)?"
# Compiled on first use, since few answers need them.
_CITED = rf"((?:[A-Za-z]:[\\/])?[\w.@+/\\-]+){_PLACE}"
_HOST = r"(?i)www\.|[\w.-]+\.(?:com|org|net|io|dev|ai|co|app|edu|gov)/"
_EXTENSION = r"[^/]\.[A-Za-z][A-Za-z0-9]{0,9}$"
# With no folder, `billing.engine` and `example.com` look like files too, so only these endings count.
_BARE_FILE = (
    r"(?i)(?!(?:node|next|nuxt|vue|react|express|three|d3)\.js$).+\.(?:md|mdx|rst|adoc|txt|toml|ya?ml|jsonc?"
    r"|ini|cfg|conf|lock|xml|csv|ttl|sql|tf|proto|gradle|mod|html|css|sh|pyi?|[cm]?[jt]sx?|go|rs|java|kt|rb"
    r"|php|cs|swift|[ch](?:pp)?)|Makefile|Dockerfile"
)
_LONGEST_PATH = 1_000
_MOST_WARNINGS = 10
_KEEP_THE_WRITER = ("undo", "sign again", "pack import", *SYNCING)


class Writer(TypedDict):
    name: str
    role: WriterRole


class Attribution(TypedDict):
    """`evidence_absent` says that an agent's `observed` cites a file of the project that is not there."""

    writer: Writer
    evidence: str | None
    evidence_absent: bool


def writer_of(record: Record) -> Writer:
    return {"name": record.writer.name, "role": cast("WriterRole", record.writer.role)}


def commit_of(transaction: "Transaction", ledger: "Ledger") -> str | None:
    """The commit that a transaction was made at, if it signed a record in its actor's own name."""
    if transaction.operation in _KEEP_THE_WRITER:
        return None
    kept = (record for record in map(ledger.record, transaction.added_ids) if record and not record.purged)
    own = (r for r in kept if r.signer == transaction.signer and r.members["agent"] == ledger.store_id)
    return next((record.commit for record in own if not record.restores), None)


def attribution(record: Record, project: Path) -> Attribution:
    """That of a record which is not purged. `project` is resolved, as `Store.project` is."""
    cited = record.texts(EVIDENCE)
    is_checked = record.writer.role == "agent" and record.provenance == "observed"
    missing = next((text for text in cited if is_checked and cites_missing_file(text, project)), None)
    return {
        "writer": writer_of(record),
        "evidence": missing or next(iter(cited), None),
        "evidence_absent": missing is not None,
    }


def decided_on(record: Record, ledger: "Ledger") -> str | None:
    """The day of importing says nothing of when a file's decision was made."""
    stated = record.text(CAM + "decidedOn")
    return stated or (None if record.text(SOURCE) else ledger.original(record).time[:10])


def warned(result: Result, tags: Iterable[Tag], store: "Store") -> Result:
    """The result of a write, with `warnings` if readers will see that its evidence is missing."""
    if store.identity.agent is None:
        return result
    cited = dict.fromkeys(tag.evidence for tag in tags if tag.provenance == "observed")
    project = store.project
    warnings = [
        f"The evidence {text.strip()} does not exist in the project, and readers are told so. "
        "Cite the file by its path from the project's root, or tag the record inferred."
        for text in cited
        if text and cites_missing_file(text, project)
    ]
    return cast("Result", {**result, "warnings": warnings[:_MOST_WARNINGS]}) if warnings else result


def cites_missing_file(evidence: str, project: Path) -> bool:
    """Only evidence that is one path and nothing else is judged, so a URL, command or sentence never is."""
    text = evidence.strip().strip("`").replace(f"{project}{os.sep}", "./", 1)
    cited = re.fullmatch(_CITED, text) if len(text) <= _LONGEST_PATH else None
    if not cited:
        return False
    path = cited[1].replace("\\", "/")
    is_file = re.search(_EXTENSION, path) if "/" in path else re.fullmatch(_BARE_FILE, path)
    if not is_file or re.match(_HOST, path) or path.startswith("/") or ":" in path:
        return False
    return _is_absent(path.split("/"), project)


def _is_absent(names: list[str], project: Path) -> bool:
    """A name at a time, since following a link or `..` blindly would tell an agent what exists outside."""
    walked: list[str] = []
    for name in names:
        if name == "..":
            if not walked:
                return False
            walked.pop()
        elif name not in ("", "."):
            walked.append(name)
            try:
                if stat.S_ISLNK(project.joinpath(*walked).lstat().st_mode):
                    return False
            except OSError as error:
                return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
