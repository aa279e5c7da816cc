"""Finding a project's ADRs and instruction files, and saving where they are under `[follow]`."""

import json
import posixpath
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from camayoc._base import limits
from camayoc._base.errors import CamayocError, UnreachableError, UnreadableError, UsageError
from camayoc._base.files import read_bytes, read_text, write_atomically
from camayoc._base.globs import Globs, escape
from camayoc._formats import adr_files
from camayoc._formats.adr_files import file_of
from camayoc._model.vocabulary import ADR, mint
from camayoc._store import location
from camayoc._store.checkout import following, tree
from camayoc._store.checkout.following import Lists
from camayoc._store.status import FollowingStatus, following_status
from camayoc._store.store import Store

# These are saved whatever is found, so that a file that appears later needs no second look.
_GENERAL: Lists = {
    "adr": [
        "{adr,adrs,ADR,ADRs,decisions,decision-records,architecture-decisions,architecture-decision-records}/",
        "!{test,tests,*-tests,*_tests,__tests__,e2e,example,examples,samples,skills}/",
    ],
    "rules": [
        "{AGENTS,AGENTS.override,AGENT,CLAUDE,GEMINI}.md",
        ".{cursorrules,windsurfrules,clinerules}",
        "**/.{claude,cursor,windsurf,roo,continue}/rules/**/*.{md,mdc}",
        "**/.github/{copilot-instructions.md,instructions/**/*.instructions.md}",
        "/{.junie/guidelines.md,.kiro/steering/*.md}",
    ],
    "except": [
        "{vendor,vendored,_vendor,third_party,third-party,thirdparty,3rdparty,Pods,venv}/",
        "{template,templates,_templates,*-template,scaffold,scaffolds,scaffolding,skeleton}/",
        "*{{*/",
        "**/create-*/template*/",
        "{fixture,fixtures,__fixtures__,test-fixtures,testdata,test-data,test_data}/",
        "**/.*/{skills,commands,agents,prompts,workflows}/",
    ],
}
_COMMENT = "Globs, as in .gitignore. To stop following a file or folder, add it to `except`."
_NOT_THE_PROJECTS = ("SKILL.md", "cookiecutter.json", "copier.yml", "copier.yaml")
"""What is in a folder with one of these is a skill or a template."""

_SAMPLE = 8
_IN_DOCS = re.compile(r"docs?/.+|adrs?")
_ADR_FOLDER = re.compile(r"(?i)(?<![a-z])adrs?(?![a-z])|decisions|decision[-_ ]?(?:record|log)")
_NO_PLACE_FOR_ADRS = re.compile(r"(?i)(?:^|/)_?(?:assets|blog|posts|news)(?:/|$)")
_NUMBERED = re.compile(r"(?P<prefix>(?:[A-Za-z]{1,12}[-_ ]?){0,3}?)(?P<digits>[0-9]++)(?![A-Za-z])")
_ABOUT_THE_FOLDER = re.compile(r"(?i)_?(?:readme|index|agents|claude|gemini)\.\w+|.*template\.\w+")
# A line that could be a heading or a field, in any markup.
_LABEL = re.compile(r"(?m)^[-#=:*_|> \t]{0,12}([^:：|\n]{2,60})(?:[:：|]|$)")
_PARTS = {"decision": "decision", "status": "status", "context": "context"} | dict.fromkeys(
    ("consequences", "options"), "outcome"
)


class Discovered(FollowingStatus):
    """What is followed. `settings` is the file that says so, or `None` if the store is in no project."""

    adr_folders: list[str]
    rule_files: list[str]
    settings: str | None


def follow(store: Store) -> Discovered:
    settings = _look(store) if _is_in_a_project(store) else None
    overlay = store.view.overlay
    adrs = {file_of(row.source or "") for row in overlay.followed() if row.iri.startswith(ADR)}
    return {
        **following_status(overlay.summary),
        "adr_folders": sorted({folder_and_name(file)[0] or "." for file in adrs}),
        "rule_files": sorted(set(overlay.summary.files) - adrs, key=lambda file: (file.count("/"), file)),
        "settings": str(settings) if settings else None,
    }


def unfollowed_adrs(store: Store) -> tuple[list[str], str]:
    """Where none is followed yet: the ADRs that a look would find, and the folder for a first one."""
    if not _is_in_a_project(store):
        raise UsageError(f"The store {store.directory} is in no project, so there is no place for an ADR.")
    root = store.project
    files, folders = tree.listing(root)
    general = following.Following(
        {**_GENERAL, "except": [*_GENERAL["except"], *_skills_and_templates(files)]}
    )
    unwanted = Globs(glob[1:] for glob in _GENERAL["adr"] if glob.startswith("!"))
    with own_words(root):
        found = [*_adrs(root, files, lambda path: general.leaves_out(path) or unwanted.matches(path))]
    present = set(files)
    records = [file for _, members in found for file in members if file in present]
    named = _named_folder(root, ".adr-dir") if ".adr-dir" in present else None
    empty = (each for each in folders if _IN_DOCS.fullmatch(each) and general.adr_folder(f"{each}/0.md"))
    return records, named or next(
        empty, "doc/adr" if "doc" in folders and "docs" not in folders else "docs/adr"
    )


def own_words(root: Path) -> AbstractContextManager[None]:
    """Within the block, the project's words for ADRs are known. A bad file is reported by `status`."""
    from camayoc._formats.adr import words

    with suppress(CamayocError):
        return words.extended(words.parse(_text(root, location.ADR_WORDS)))
    return words.extended({})


def _is_in_a_project(store: Store) -> bool:
    is_or_holds_home = Path.home().resolve().is_relative_to(store.project)
    return store.directory.resolve().name == location.FOLDER and not is_or_holds_home


def _look(store: Store) -> Path:
    """Save what is found, and return the file that it is saved in."""
    root, ledger = store.project, store.ledger
    own, main = (folder / location.SETTINGS for folder in (root / location.FOLDER, store.directory))
    file = own if own.is_file() else main
    files = tree.listing(root).files
    general = {**_GENERAL, "except": [*_GENERAL["except"], *_skills_and_templates(files)]}
    lists = following.configured([file, main]) or _keeping_imports(general, store)
    unwanted = [glob[1:] for glob in (*general["adr"], *lists["adr"]) if glob.startswith("!")]
    left_out = Globs([*general["except"], *lists["except"]]), Globs(unwanted)
    with own_words(root):
        found = dict(_adrs(root, files, lambda path: any(globs.matches(path) for globs in left_out)))
    # What an earlier look found, and the settings no longer have, was taken out by the user.
    memory = mint("discovered", str(store.directory.resolve()))
    earlier = json.loads(ledger.meta(memory) or "[]") if following.configured([file]) else []
    adr = [*lists["adr"]]
    for glob, members in found.items():
        if glob not in earlier and not all(map(Globs(adr).matches, members)):
            adr.append(glob)
    lists = {**lists, "adr": adr}
    _save(file, lists)
    following.remember_settings(ledger, store.directory, lists)
    if (seen := sorted({*earlier, *found})) != earlier:
        with ledger.writing():
            ledger.set_meta(memory, json.dumps(seen))
    return file


def _skills_and_templates(files: Sequence[str]) -> list[str]:
    """Globs for those that have instruction files or ADRs in them, and that no general glob leaves out."""
    marked = {folder for folder, name in map(posixpath.split, files) if name in _NOT_THE_PROJECTS} - {""}
    general = following.Following(_GENERAL)
    return sorted(
        {
            _glob(f"{folder}/")
            for file in files
            for folder in marked.intersection(_above(file))
            if general.covers(file)
        }
    )


def _keeping_imports(lists: Lists, store: Store) -> Lists:
    """What the user imported by name is wanted, wherever it is."""
    sources = {row.source for row in store.view.overlay.rows.values() if row.source}
    hidden = sorted(filter(Globs(lists["except"]).matches, sources))
    return {**lists, "except": [*lists["except"], *(f"!{_glob(source)}" for source in hidden)]}


def _adrs(
    root: Path, files: Sequence[str], is_left_out: Callable[[str], bool]
) -> Iterator[tuple[str, list[str]]]:
    """A glob for each collection of ADRs, with files that it must match. Outer folders come first."""
    folders, logs = defaultdict(list), []
    for file in files:
        if posixpath.basename(file) == ".adr-dir" and not is_left_out(file):
            if (named := _named_folder(root, file)) and not is_left_out(f"{named}/"):
                yield _glob(f"{named}/"), [f"{named}/0.md"]
        elif file.lower().endswith(adr_files.SUFFIXES) and not is_left_out(file):
            folder, name = folder_and_name(file)
            if _NO_PLACE_FOR_ADRS.search(folder):
                continue
            if adr_files.is_named_as_a_log(posixpath.splitext(name)[0]) and _is_log(root, file):
                logs.append(file)
            elif not _ABOUT_THE_FOLDER.fullmatch(name):
                folders[folder].append(file)
    for folder, members in sorted(folders.items()):
        if _ADR_FOLDER.search(posixpath.basename(folder)) and _are_adrs(root, members, is_named=True):
            yield _glob(f"{folder}/"), members
        else:
            yield from _among_others(root, folder, members)
    yield from ((_glob(file), [file]) for file in logs)


def _is_log(root: Path, file: str) -> bool:
    from camayoc._formats.adr import read_folder

    read = read_folder((root / file).parent, [root / file]).adrs if tree.inside(root, file) else []
    return any(adr.path != root / file for adr in read)


def _among_others(root: Path, folder: str, files: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Files that are named alike are judged together, and their glob also fits the next of them."""
    series = defaultdict(list)
    for file in files:
        name = folder_and_name(file)[1]
        if numbered := _NUMBERED.match(name):
            ending = name[name.index("/") :] if "/" in name else posixpath.splitext(name)[1]
            series[numbered["prefix"], len(numbered["digits"]), ending].append(file)
    taken = {
        key: members
        for key, members in series.items()
        if _are_adrs(root, members, is_named=bool(_ADR_FOLDER.search(key[0])))
    }
    others = {(prefix, ending) for prefix, _, ending in series.keys() - taken.keys()}
    start = _glob(f"{folder}/")
    for (prefix, width, ending), members in taken.items():
        number = "[0-9]" * width + "[!0-9]" if (prefix, ending) in others else "[0-9]"
        yield f"{start}{prefix}{number}*{ending}", members
    if not series and len(files) > 1 and _are_adrs(root, files, is_named=False):
        yield f"{start}*{posixpath.splitext(files[0])[1]}", files


def _are_adrs(root: Path, files: Sequence[str], *, is_named: bool) -> bool:
    """Whether most of a sample read as ADRs. Less is asked of those whose names say that they are."""
    sample = files[:: -(-len(files) // _SAMPLE)]
    parts = [_parts(root, file) for file in sample]
    if is_named:
        return 2 * sum(map(bool, parts)) >= len(sample)
    clear = (
        ("decision" in each and len(each) > 2) or _has_a_stage_beside(root, file)
        for file, each in zip(sample, parts, strict=True)
    )
    return 2 * sum(clear) > len(sample)


def _has_a_stage_beside(root: Path, file: str) -> bool:
    """As a KEP has, in its `kep.yaml`. A proposal with no such file may be only a paper."""
    sidecar = posixpath.join(posixpath.dirname(file), "kep.yaml")
    return adr_files.is_front_page(file) and "status" in _parts(root, sidecar)


def _parts(root: Path, file: str) -> set[str]:
    """The parts of an ADR that a file has a heading or a field for."""
    from camayoc._formats.adr.words import role_of

    return {_PARTS[role] for role in map(role_of, {*_LABEL.findall(_text(root, file))}) if role in _PARTS}


def _named_folder(root: Path, file: str) -> str | None:
    """The folder that adr-tools was told to use. It need not exist yet."""
    named = _text(root, file).strip().replace("\\", "/")
    is_path = named and named.isprintable()
    return tree.inside(root, posixpath.join(posixpath.dirname(file), named)) if is_path else None


def _text(root: Path, file: str) -> str:
    with suppress(CamayocError):
        if tree.inside(root, file):
            return read_bytes(root / file, limits.RECORD_BYTES, regular=True).decode("utf-8-sig", "replace")
    return ""


def folder_and_name(file: str) -> tuple[str, str]:
    """A record may have a folder to itself, and then its name is like `0007-queues/README.md`."""
    folder, name = posixpath.split(file)
    above, own = posixpath.split(folder)
    return (above, f"{own}/{name}") if adr_files.has_numbered_folder(file) else (folder, name)


def _above(file: str) -> Iterable[str]:
    return (file[: slash.start()] for slash in re.finditer("/", file))


def _glob(path: str) -> str:
    """TOML cannot hold a name that is not UTF-8."""
    return re.sub("[\ud800-\udfff]+", "*", escape(path))


def _save(file: Path, lists: Lists) -> None:
    """Add what the file's `[follow]` lacks, and keep all else as the user wrote it."""
    saved = read_text(file) if file.exists() else ""
    text = saved.replace("\r\n", "\n")
    before = tomllib.loads(text)
    table = before.get("follow", {})
    if not (changes := {name: globs for name, globs in lists.items() if globs != table.get(name, [])}):
        return None
    edited = _with_globs(text, changes)
    with suppress(tomllib.TOMLDecodeError):
        # tomlkit misplaces keys in some layouts.
        if tomllib.loads(edited) == {**before, "follow": table | changes}:
            return _write(file, edited.replace("\n", "\r\n") if "\r\n" in saved else edited)
    raise UnreadableError(f"The layout of {file} cannot be kept. Write follow as a [table].")


def _with_globs(text: str, changes: Lists) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    if "follow" not in document:
        document = tomlkit.parse(f"{text.rstrip()}\n\n[follow]\n# {_COMMENT}\n".lstrip())
    table = document["follow"]
    for name, globs in changes.items():
        if name not in table:
            table[name] = tomlkit.array().multiline(True)
        table[name].extend(globs[len(table[name]) :])
    return tomlkit.dumps(document)


def _write(file: Path, text: str) -> None:
    try:
        write_atomically(file.resolve(), text, mode=file.stat().st_mode & 0o777 if file.exists() else 0o666)
    except OSError as error:
        raise UnreachableError(f"{file} cannot be written: {error.strerror}.") from None
