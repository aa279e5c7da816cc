"""Whether a text names something that was dropped. Many packages are called by a plain word."""

import re
from itertools import pairwise

from camayoc._knowledge.dropped import Dropped

_NAME = re.compile(r"@?\w[\w./:-]*+")
# What marks a word as a package: a command that installs it, a version, or a noun that says so.
_MARKED = re.compile(
    r"""\b(?:pip3?|pipx|uv|poetry|pdm|conda|npm|pnpm|yarn|bun|cargo|gem|bundle)\ (?:install|add|i)
      ((?:\ [\w@=.-]++){1,8})
    | \b([\w-]++)(?:[=>~]=|@\^?)\d
    | \b([\w-]++)\ (?:package|library|lib|crate|gem|dependency)\b
    | \b(?:package|library|crate|gem|dependency|depend\ on)\ ([\w-]++)""",
    re.X,
)
# A word that stands where a tool's name would: "use moment for dates", but not "use the path".
_CHOSEN = re.compile(
    r"""\b(?:use|using|adopt|add|install|reintroduce|bring\ back|with
    | (?:switch|migrate|move|back)(?:\ from\ [\w@/.-]++)?\ to)
    \ ([\w-]++)(?=\ (?:for|to|as|in|instead|again|back|because)\b|\ ?[.,;!?]|\s*+$)""",
    re.X,
)
# Everyday words and technologies that are also packages. The short ones need no listing.
_PLAIN = """absolute access active address agent archive arrow assert async atomic attrs
backend backoff backtrace base64 batch beautiful benchmark better binary black bleach blessed bottle boxes
browser buffer build builder bundle bytes cache cached canvas chalk channel channels check choices classes
click client clipboard clone cloud cluster codec codecs color colored colors command commander commands common
commons compare compile compose compress compression concurrently config configuration connect console
constants container context convert cookie cookies coverage crypto cryptography cursor daemon dashboard
database databases dataset datasets debug decimal decorator delay deploy deprecated diagrams directories
distributed document domain download driver editor either email encoding engine entities environment error
errors escape evaluate event events example examples execute expect express extend extension fabric factory
faker fetch files filter fixtures flatten format framework freeze function future futures gateway generator
globals graph handler hashes header headers helmet helper helpers history hooks human hypothesis ignore image
immutable index inflect inflection input insta install instant instructor interface interrogate inventory
invoke keyboard keyring language launch library limits listen loader locale logger logging lookup marked
markdown matches memory merge message messages method methods metrics middleware migrate migration model
models module modules moment monitor motion multiple native natural network notify number object openapi
options package packaging parallel parse parser parsing paste pattern pending persist pillow pipeline platform
plugin plugins pretty process progress promise prompt prompts protocol proxy publish query queue quote radon
random reader record redirect regex registry release remove render replace report request requests resolve
resource response responses result retry router runner runtime safety sample scheduler schedule schema script
search secrecy secret secrets security select semver serial serve server service session settings setup shell
should signal signature similar simple socket source spinner stack standard state static statistics status
storage store stream string strings style support system table tables tabulate template temporary tenacity
terminal testing thread timeout timer token tokens tools tower trace tracing transform transformers transport
twine types typing update upload utils validate validation validator validators value values version
warning watch watchdog webhook websocket wheel which window windows worker wrapper write
docker github kubernetes protobuf"""
_PLAIN_WORDS = frozenset(_PLAIN.split())
_SHORT = 4
_FILE_NAMES = _PLAIN_WORDS - {"chalk", "commander", "express", "marked", "moment"}
_FILLER = frozenset("the and for with from into that this use add fix feat chore when not".split())  # noqa: SIM905


class Mentions:
    def __init__(self, text: str) -> None:
        text = text.casefold().replace("_", "-").replace("`", "")
        names = [name.rstrip(".:/-") for name in _NAME.findall(text)]
        self._names = {*names, *map(" ".join, pairwise(names))}
        self._marked = {word for found in _MARKED.findall(text) for word in " ".join(found).split()}
        self._chosen = set(_CHOSEN.findall(text))
        self._words = _words(text)

    def has(self, dropped: Dropped) -> bool:
        if dropped["kind"] == "revert":
            return self._names_change(re.sub(r"^\w+(?:\([^)]*\))?!?: ", "", dropped["name"]).casefold())
        whole = dropped["name"].casefold().replace("_", "-")
        plain = re.sub(r"[/.]v\d+$", "", whole)
        # What follows a scope, as in `@babel/core`, means nothing alone.
        *owners, short = [plain] if plain.startswith("@") else re.split("[/:]", plain)
        if owners and _is_everyday(short):
            # Nobody calls `gorilla/handlers` just "handlers".
            owned = {f"{owners[-1]}{mark}{short}" for mark in " /-"}
            return short in self._marked or not self._names.isdisjoint({whole, plain, *owned})
        return any(map(self._names_package, {whole, plain, short}))

    def _names_change(self, subject: str) -> bool:
        """Most of its words, and the whole of each name, since `external-secrets` is not `external-dns`."""
        words = _words(subject)
        names = _words(" ".join(name for name in _NAME.findall(subject) if "-" in name))
        return names <= self._words and len(words & self._words) >= max(2, 0.75 * len(words))

    def _names_package(self, name: str) -> bool:
        if name not in self._names:
            return f"{name}.js" in self._names and len(name) > _SHORT and name not in _FILE_NAMES
        if name in self._marked or not name.isalpha():
            return True
        if _is_everyday(name) or len(name) <= _SHORT:
            return name in self._chosen
        return True


def _is_everyday(word: str) -> bool:
    return not _PLAIN_WORDS.isdisjoint({word, f"{word}s", word.removesuffix("s")})


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W\d_]\w{2,}", text) if word not in _FILLER}
