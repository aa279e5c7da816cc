"""The status that a record has from the folder that it is in, such as `rejected/`."""

from pathlib import Path

from camayoc._formats.adr import words
from camayoc._formats.adr.status import Status

_SPELLINGS = {"archive": "archived", "archives": "archived", "drafts": "draft"}
# Other words for a record that is alive, such as "review" and "rfc", are as likely to be a folder's topic.
_ALIVE = {"accepted", "approved", "adopted", "implemented", "active", "proposed", "draft", "pending"}
_ENDED = ("rejected", "deprecated", "superseded")


def status_of_folder(name: str) -> Status | None:
    word = name.lower().strip("0123456789_-. ")
    word = _SPELLINGS.get(word, word)
    found = next(words.statuses_in(word), None)
    if found and found.end - found.start == len(word) and (found.name in _ENDED or word in _ALIVE):
        return Status(found.name, word)
    return None


def settle(own: Status, path: Path, root: Path, doubts: list[str]) -> Status:
    """A file is often moved without being edited, so a folder that ends a record outweighs its text.

    An archive does not, since some teams put there what they have finished.
    """
    names = [root.name, *path.relative_to(root).parts[:-1]]
    placed = next(filter(None, map(status_of_folder, reversed(names))), None)
    if placed is None or own.value in (placed.value, *_ENDED):
        return own
    if own.value is None and not own.text:
        return placed
    taken = placed if placed.value in _ENDED and (placed.text != "archived" or not own.value) else own
    doubts.append(f'It says "{own.text}", but its folder says "{placed.text}"; "{taken.text}" was taken.')
    return taken
