"""The folder that a new ADR goes into, and the file that it becomes there."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from camayoc._base import limits
from camayoc._base.errors import CamayocError, RefusedError, UnreachableError
from camayoc._base.files import read_text
from camayoc._formats import adr_files
from camayoc._formats.adr import layout, placing, titles, writer
from camayoc._formats.adr.folder import is_template
from camayoc._knowledge.decisions import discovery
from camayoc._model.vocabulary import ADR
from camayoc._store.checkout import following, tree
from camayoc._store.store import Store


class AdrFolder:
    """It is the one that has an ADR among `near`, else the one that we are in, else the largest."""

    def __init__(self, store: Store, near: Collection[str]) -> None:
        self._store, self._root = store, store.project
        with discovery.own_words(self._root):
            self._survey(near)

    def _survey(self, near: Collection[str]) -> None:
        store = self._store
        followed = {row.source or "" for row in store.view.overlay.followed() if row.iri.startswith(ADR)}
        found, empty = (sorted(followed), "") if followed else discovery.unfollowed_adrs(store)
        found = [file for file in found if adr_files.file_of(file) == file] or found
        folders = {file: discovery.folder_and_name(file)[0] for file in found}
        sizes, here = Counter(folders.values()), tree.inside(self._root, Path.cwd())
        linked = {folders[file] for file in near if file in folders}
        home = max(sizes, key=lambda each: (each in linked, each == here, sizes[each]), default=empty)
        # Folders that are named for statuses are one collection, with one run of numbers.
        is_by_status = _status_of(home) is not None
        top = posixpath.dirname(home) if is_by_status else home
        self.path = self._for_accepted(top) if is_by_status else home
        if tree.inside(self._root, self.path) != self.path:
            raise RefusedError(f"{self.path} is a link, and no ADR is written through one. Make it a folder.")
        sorted_out = {each for each in sizes if posixpath.dirname(each) == top and _status_of(each)}
        self.records = [file for file in found if folders[file] == top or folders[file] in sorted_out]
        self._is_followed = bool(followed)
        self._files = tree.listing(self._root, [top], ask_git=False).files
        self._refuse_other_layouts()
        recent = self._read(
            layout.recent(Path(r) for r in self.records if r.lower().endswith(adr_files.MARKDOWN))
        )
        self._layout = layout.learn(recent, next(iter(self._read(self._templates()).items()), None))

    @property
    def next_number(self) -> int:
        """Above every number in use, by an archived or unreadable record too."""
        own = (file for file in self._files if file.lower().endswith(adr_files.SUFFIXES))
        names = (titles.name_of(Path(file)) for file in own if not is_template(Path(file)))
        start = self._layout.name.before.lower() if isinstance(self._layout.name, layout.Numbering) else ""
        numbered = (name for name in names if name.lower().startswith(start) or name[:1].isdigit())
        return max(filter(None, map(titles.number_in_name, numbered)), default=0) + 1

    def link_to(self, record: str) -> str:
        """From a new record, which may have a folder to itself."""
        return "../" * ("/" in self._layout.ending) + posixpath.relpath(record, self.path or ".")

    @contextmanager
    def adding(self, adr: writer.NewAdr) -> Iterator[str]:
        """Write the file, and give its path. If the block fails, the file and its new folders go again."""
        names = (posixpath.join(self.path, writer.file_name(adr, self._layout, n)) for n in count(1))
        source = next(names)
        while os.path.lexists(self._root / source) and not isinstance(self._layout.name, layout.Numbering):
            source = next(names)
        with discovery.own_words(self._root):
            file, text = self._root / source, writer.render(adr, self._layout)
        made = [folder for folder in file.parents if not os.path.lexists(folder)]
        try:
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
                with file.open("xb") as stream:
                    made.insert(0, file)
                    stream.write(text.encode())
            except OSError as error:
                raise UnreachableError(f"{source} cannot be written: {error.strerror}.") from None
            if not self._is_followed:
                following.remember_import(
                    self._store.ledger, self._store.directory, None, adr_folders=[self.path]
                )
            yield source
        except BaseException:
            for path in made:
                with suppress(OSError):
                    path.unlink() if path == file else path.rmdir()
            raise

    def _for_accepted(self, top: str) -> str:
        names = (name for name in sorted(tree.entries_of(self._root / top)) if _status_of(name) == "accepted")
        return posixpath.join(top, next(names, "")).rstrip("/")

    def _refuse_other_layouts(self) -> None:
        """Only what the newest record is like counts, since a team may have moved to Markdown."""
        for newest in map(Path.as_posix, layout.recent(map(Path, self.records))[:1]):
            file, folder = adr_files.file_of(newest), posixpath.dirname(newest)
            stem = Path(file).stem
            has_sidecar = any(adr_files.is_sidecar(f) and posixpath.dirname(f) == folder for f in self._files)
            if file != newest or (adr_files.is_named_as_a_log(stem) and titles.number_in_name(stem) is None):
                kind = "entries of one log"
            elif not file.lower().endswith(adr_files.MARKDOWN):
                kind = "not in Markdown"
            elif adr_files.is_front_page(file) and has_sidecar:
                kind = "folders with their fields in a second file"
            elif adr_files.is_front_page(file) and not re.search(r"\d[-_ ]\D", Path(folder).name):
                kind = "folders that are not named by number and title"
            else:
                return
            raise RefusedError(
                f"The ADRs here, such as {file}, are {kind}, and Camayoc cannot write one like them. "
                "Nothing was recorded. Write it by hand, or record the decision without `--as-adr`."
            )

    def _templates(self) -> list[Path]:
        """The plainest name first. One beside the folder must say that it is for ADRs."""
        above = posixpath.dirname(self.path)
        beside = [posixpath.join(above, name) for name in tree.entries_of(self._root / above)]
        files = [*self._files, *(file for file in beside if "adr" in posixpath.basename(file).lower())]
        files = [file for file in files if file.lower().endswith(adr_files.MARKDOWN)]
        return sorted(filter(is_template, map(Path, files)), key=lambda path: (len(path.name), path))

    def _read(self, files: list[Path]) -> dict[Path, str]:
        texts = {}
        for file in files:
            with suppress(CamayocError):
                if tree.inside(self._root, file) and (self._root / file).is_file():
                    texts[file] = read_text(self._root / file, limits.RECORD_BYTES)
        return texts


def _status_of(folder: str) -> str | None:
    status = placing.status_of_folder(posixpath.basename(folder))
    return status.value if status else None
