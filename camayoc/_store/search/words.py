"""Text into terms, the same way for records, queries and passages.

A term is a stemmed word, a symbol such as an emoji, or two neighbouring characters of a script that is
written without spaces. Changing anything here calls for a new `tables.FORMAT`.
"""

import re
import sqlite3
import threading
import unicodedata
from functools import cache

# Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul, whose particles are joined to their nouns.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc"
    "\u3400-\u9fff\U00020000-\U0003ffff\uac00-\ud7a3"
)
# `\w` leaves out the vowel signs of Indic scripts.
_INDIC = "\u0900-\u0963\u0966-\u0dff"
_SYMBOLS = "\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff"
_WORD = re.compile(r"[a-z0-9]+(?:\+\+|#(?![a-z0-9]))?")
_ENDING = re.compile(r"(?<=\w)'(?:s|ll|re|ve|d|m)\b|(?<=n)'(?=t\b)")
# Accents, Hebrew and Arabic vowel points, soft hyphens and variation selectors.
_UNWRITTEN = "[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652\u00ad\ufe0e\ufe0f]"

# Not here, since they are names too: go, make, less, rest, next.
_STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are arent as at be because been before being both but by can
    cannot cant could did didnt do does doesnt dont each for from had has have he her here his how i if in
    instead into is isnt it its just let lets may me might more most must my no nor not now of on only onto or
    other our over please rather shall she should shouldnt so some such than that the their them then there
    these they think this those to too us use used uses using very via want was we were what when where
    whether which while who why will with wont would you your
    """.split()  # noqa: SIM905
)

_KEPT_STEMS = 2**16
_stems: dict[str, str] = {}
_stemming = threading.Lock()


def fold(text: str) -> str:
    """Text without the differences that a search ignores: case, accents, Unicode form and spacing."""
    if not text.isascii():
        apart = unicodedata.normalize("NFKD", text.encode(errors="replace").decode()).casefold()
        text = unicodedata.normalize("NFC", re.sub(_UNWRITTEN, "", apart)).replace("’", "'")
    return " ".join(text.lower().replace("\0", " ").split())


def terms(text: str) -> list[str]:
    """Every term of a text, in order."""
    return _stemmed(_words(text))


def keywords(text: str) -> list[str]:
    """The terms that say what a text is about."""
    return _stemmed([word for word in _words(text) if word not in _STOP_WORDS])


def is_latin(terms: list[str]) -> bool:
    """Whether most of these are in the only script that the model can read."""
    return 2 * sum(term.isascii() for term in terms) > len(terms)


def lacks_stop_words(text: str) -> bool:
    """Whether a text is long enough for English to show its small words, and hardly has them."""
    said = _words(text)
    return len(said) > 3 and sum(word in _STOP_WORDS for word in said) < 0.15 * len(said)


def is_prose(text: str) -> bool:
    """Whether a text is words that have a meaning, and not a key, a path or a number to be found as it is."""
    has_word = any(piece.strip(".,;:?!\"'").replace("-", "").isalpha() for piece in text.split())
    return has_word and is_latin(keywords(text))


def _words(text: str) -> list[str]:
    text = fold(text)
    if "'" in text:
        text = _ENDING.sub("", text)
    if text.isascii():
        return _WORD.findall(text)
    words: list[str] = []
    for run, word in _any_script().findall(text):
        words += [run[start : start + 2] for start in range(len(run) - 1)] or [run or word]
    return words


@cache
def _any_script() -> re.Pattern[str]:
    """Compiled on first use: its ranges take milliseconds."""
    word = rf"(?:[^\W_{_UNSPACED}]|[{_INDIC}])+(?:\+\+|#(?![a-z0-9]))?"
    return re.compile(f"([{_UNSPACED}]+)|({word}|[{_SYMBOLS}])")


def _stemmed(words: list[str]) -> list[str]:
    """The new ones go to SQLite together, since a visit costs far more than a word."""
    with _stemming:
        if len(_stems) > _KEPT_STEMS:
            _stems.clear()
        if new := [w for w in {*words} if w not in _stems and len(w) > 2 and w.isascii() and w.isalpha()]:
            porter = _porter()
            try:
                porter.execute("INSERT INTO word VALUES (?)", (" ".join(new),))
                _stems.update(
                    {new[at]: stem for at, stem in porter.execute("SELECT offset, term FROM stems")}
                )
            finally:
                porter.rollback()
        return [*map(_stems.get, words, words)]


@cache
def _porter() -> sqlite3.Connection:
    """SQLite's Porter stemmer, which can be reached only through a table."""
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    connection.execute("CREATE VIRTUAL TABLE word USING fts5(text, tokenize='porter ascii', content='')")
    connection.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(word, instance)")
    return connection
