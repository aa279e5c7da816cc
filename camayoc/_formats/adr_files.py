"""Which files hold decision records, by name alone, and what a record in a log is called.

It stands apart from the readers, because every command asks, and few need a parser.
"""

import posixpath
import re

MARKDOWN = (".md", ".markdown", ".mdx", ".mdown")
RST = (".rst",)
ASCIIDOC = (".adoc", ".asciidoc")
SUFFIXES = (*MARKDOWN, *RST, *ASCIIDOC)

# For the same reason, these are compiled on first use.
_SIDECAR = r"(?i)(?:kep|adr|decision|meta|metadata)\.(?:ya?ml|json)"
_LOG = r"(?i)(?<![a-z])(?:decisions|decisions?[-_ ]?(?:log|records|register|journal)|adrs|adr[-_ ]log)$|^adr$"
_ENTRY = rf"(?is)(.*(?:{'|'.join(map(re.escape, SUFFIXES))}))#([\w-]+)"
_ID = r"(?im)^(?:id|adr|number|(?:adr|kep)[-_]?(?:id|number)) *[:=] *[\"']?([\w-]{1,60})[\"']? *$"
_OWN_FOLDER = r"(?i)(?:(?:[a-z]?adr|dr|kep|rfc)\W?)?(?!(?:19|20)\d\d(?:-\d\d)?$)\d+(?:[-_ ].*[^\W\d_].*)?"


def is_read(file: str) -> bool:
    return file.lower().endswith(SUFFIXES) or is_sidecar(file)


def is_sidecar(file: str) -> bool:
    """Whether a file, such as `kep.yaml`, would hold the fields of a front page beside it."""
    return re.fullmatch(_SIDECAR, posixpath.basename(file)) is not None


def is_front_page(file: str) -> bool:
    stem, suffix = posixpath.splitext(posixpath.basename(file).lower())
    return stem in ("readme", "index", "_index") and suffix in SUFFIXES


def front_pages_beside(file: str) -> list[str]:
    folder = posixpath.dirname(file)
    return [posixpath.join(folder, stem + suffix) for stem in ("README", "index") for suffix in SUFFIXES]


def has_numbered_folder(file: str) -> bool:
    """Whether it is like `0007-queues/README.md`. A year is no record's number."""
    return (
        is_front_page(file)
        and re.fullmatch(_OWN_FOLDER, posixpath.basename(posixpath.dirname(file))) is not None
    )


def is_named_as_a_log(name: str) -> bool:
    """`name` is a title, or a file's name without its suffix."""
    return re.search(_LOG, name[-40:]) is not None


def id_in(front_matter: str) -> str:
    """What a record calls itself there, if anything."""
    return str(["", *re.findall(_ID, front_matter)][-1])


def file_of(source: str) -> str:
    """A record's source is its file, or for an entry of a log, one such as `DECISIONS.md#adr-3`."""
    return entry[1] if "#" in source and (entry := re.fullmatch(_ENTRY, source)) else source
