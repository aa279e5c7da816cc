"""Running a script in Deno with its rights and nothing more.

Deno lets the module that it starts import any local file, JSON included, without the right to read it. So it
starts a launcher of ours, which imports the script by a computed URL; Deno checks all that such a module
imports. The text that runs is the text that was hashed, as no file is read twice.
"""

import base64
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from camayoc._base.errors import LimitError, NotFoundError, RefusedError
from camayoc._knowledge.facts.sources import source
from camayoc._knowledge.facts.sources.roots import closed_paths, in_checkout, real
from camayoc._knowledge.facts.sources.scripts import Rights
from camayoc._knowledge.facts.sources.source import ReadFailure, Reading

if TYPE_CHECKING:
    from camayoc._base.settings import Settings
    from camayoc._store.store import Store

# What a script's `read` right opens. Deno judges a path by its spelling, then follows the links in it.

_LONGEST_LIST = 100_000
"""Linux allows 128 KB in one argument."""


def granted(paths: Iterable[str], base: Path, store: "Store") -> list[Path]:
    """A path in the project stays in it, even if a pull has since put a link in its place."""
    found, project = [], store.project
    for path in paths:
        spelt = in_checkout(Path(os.path.normpath(real(base) / Path(path).expanduser())), store)
        target = real(spelt)
        if spelt.is_relative_to(project) and not target.is_relative_to(project):
            raise RefusedError(f"{path} is a link that leaves the project. Grant {target} if you mean it.")
        found.append(target)
    return found


def escapes(opened: Sequence[Path], closed: Sequence[Path]) -> list[Path]:
    """The links under `opened` that lead out of it, to something `closed`, or on to another link."""
    links = [link for folder in opened for link in _links_under(str(folder))]
    above = {parent for path in (*links, *closed) for parent in path.parents}

    def is_harmless(link: Path) -> bool:
        target = Path(os.path.realpath(link))
        within = any(map(target.is_relative_to, opened)) and not any(map(target.is_relative_to, closed))
        return within and target not in above and link.exists()

    found = [link for link in links if not is_harmless(link)]
    if sum(len(os.fsencode(link)) + 1 for link in found) > _LONGEST_LIST:
        raise LimitError(f"The script's folders hold {len(found):,} links that lead on. Grant smaller ones.")
    return found


def _links_under(folder: str) -> Iterator[Path]:
    waiting = [folder]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if entry.is_symlink():
                    yield Path(entry.path)
                elif entry.is_dir():
                    waiting.append(entry.path)


# Running a script in Deno with its rights and nothing more.

_FLAGS = ("--quiet", "--no-prompt", "--no-config", "--no-lock", "--no-remote", "--no-npm", "--no-code-cache")
_FIXED = {"NO_COLOR": "1", "DENO_NO_UPDATE_CHECK": "1", "DENO_NO_PACKAGE_JSON": "1"}
# Deno needs these to reach a host. A script cannot read them without the right.
_NETWORK = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "DENO_CERT", "DENO_TLS_CA_STORE", "SSL_CERT_FILE")
# Users cannot pass flags to Deno, so its advice would mislead them.
_NOISE = r"error: Uncaught (\(in promise\) )?|, run again with the --allow-\w+ flag"

# Variables are set from inside, as the system limits the size of those that a program starts with.
_LAUNCHER = """
for (const [name, value] of Object.entries(%s)) Deno.env.set(name, value);
const url = "data:application/typescript;base64," + %s;
const module = await import(url);
"""


def without_shebang(text: str) -> str:
    return re.sub(r"\A#!.*", "", text)


def run(
    text: str, then: str, rights: Rights, given: Mapping[str, str], base: Path, store: "Store"
) -> Reading:
    """Import `text` as `module`, run the code in `then`, and take what is printed.

    Each of `given` is a variable, as both `KEN_NAME` and `CAMAYOC_NAME`. Paths to read start at `base`, in
    the main checkout, and those in the repository are opened in this worktree.
    """
    settings = store.settings
    variables = {f"{prefix}_{name}": value for name, value in given.items() for prefix in ("KEN", "CAMAYOC")}
    launcher = _LAUNCHER % (json.dumps(variables), json.dumps(base64.b64encode(text.encode()).decode()))
    opened, closed = granted(rights.read, base, store), closed_paths(store)
    flags = [
        *_flag("--allow-net", rights.net),
        *_flag("--allow-read", opened),
        *_flag("--deny-read", (*closed, *escapes(opened, closed))),
        *_flag("--allow-env", (*rights.env, *variables)),
    ]
    env = {
        name: value for name, value in os.environ.items() if name in rights.env or name.upper() in _NETWORK
    }
    # A cache of its own, so that a script keeps nothing (in `localStorage`, say) from one run to the next.
    with tempfile.TemporaryDirectory(prefix="camayoc-") as scratch:
        file = Path(scratch, "launcher.js")
        file.write_text(launcher + then, encoding="utf-8")
        argv = [find_deno(settings, store.project), "run", *_FLAGS, *flags, str(file)]
        env |= {**_FIXED, "DENO_DIR": scratch}
        try:
            return Reading.of(source.output(argv, store.project, source.timeout(settings), env))
        except ReadFailure as failure:
            raise ReadFailure(re.sub(_NOISE, "", failure.reason), failure.outcome) from None


def _flag(name: str, entries: Iterable[object]) -> list[str]:
    """No flag for no entries. A comma in a folder's name is doubled, or Deno would split there."""
    joined = ",".join(str(entry).replace(",", ",,") for entry in entries)
    return [f"{name}={joined}"] if joined else []


def find_deno(settings: "Settings", project: Path) -> str:
    runtime: str = settings.get("sandbox", "runtime")
    path, projects = Path(runtime), (project, real(settings.file.parent).parent)
    if runtime == "deno":
        with suppress(ImportError, FileNotFoundError):
            from deno import find_deno_bin  # type: ignore[import-untyped]

            return str(find_deno_bin())
    # The settings come with the repository, which must not choose a program of its own as the sandbox.
    elif not (path.is_absolute() and path.name == "deno") or any(map(real(path).is_relative_to, projects)):
        raise settings.invalid("sandbox", "runtime", expected='"deno", or its full path outside the project')
    if found := shutil.which(runtime):
        return found
    raise NotFoundError("Scripts need Deno. Install camayoc[deno], or put deno on the PATH.")
