"""Titles and numbers, without the boilerplate around them."""

import re
from pathlib import Path

from camayoc._formats.adr import words
from camayoc._formats.adr_files import has_numbered_folder

_KIND = (
    r"(?:(?:architectur(?:e|al)|any|design|technical) )?decisions? (?:record|log)|[a-z]?adr"
    r"|entscheidung|décision|decisión|decisão"
)
_EMOJI = r"[\u200d\u2300-\u2bff\ufe0f\U0001f000-\U0001faff]"
_MOST_PREFIXES = 8
_SEPARATOR = re.compile(r"\s*[:：]\s+|\s+[-–—|·]+\s+|\s*[—：]\s*")
_ID = re.compile(
    rf"(?:{_EMOJI}{{1,8}} ?)?"
    rf"[\[(]?(?P<kind>(?:\w+-){{0,2}}(?:{_KIND}|decision|record|[a-z]{{0,2}}dr)(?:-[a-z]+){{0,2}}"
    r"|[a-z]{1,8})?"
    r"[-‑_ :]{0,2}(?:#|no\. ?)?(?P<number>\d{1,8}|[xn]{3,4})[a-z]?(?![^\W_]|\.\d)"
    r"(?P<end>[\])]?[.:)：．]?)[-–—_:：|·、\s]*",
    re.IGNORECASE,
)
_OWN_KIND = re.compile(rf"(?:\w+-)*(?:{_KIND}|decision|record|[a-z]{{0,2}}dr)(?:-[a-z]+)*", re.IGNORECASE)
_LABEL = re.compile(
    rf"\[?(?:{_KIND}|(?:(?:architectur(?:e|al)|design|technical) )?decision|title|rfc|kep)(?: \(adr\))?\]?",
    re.IGNORECASE,
)
_DAY = re.compile(r"(?:19|20)\d\d([-_.]?)[01]\d\1[0-3]\d(?!\d)[-–—_:.\s]*")
_TAG = re.compile(
    r"[\[(（【]([^\[\]()（）【】]{2,60})[\])）】]:?|(?:^|(?<=[.:] ))([A-Z]{5,12}):| [-–—] (\w+)$"
)
_USUAL_TAG = re.compile(
    r"super[sc]eded|deprecated|rejected|accepted|proposed|draft|withdrawn|obsolete|wip|abandoned|declined"
    r"|abgelehnt|verworfen|veraltet|obsolet|rechazad|rejeitad",
    re.IGNORECASE,
)
_TEMPLATE = re.compile(
    rf"(?:(?:{_KIND})s?(?: \(adr\))? ?)?(?:template|title)?|\{{.*\}}|<[^<>]*>|\[[^\[\]]*\]|untitled|todo|tbd"
    r"|(?:short|your|decision|insert) title\b.*|title (?:of|goes|here)\b.*|\W*",
    re.IGNORECASE,
)


def name_of(path: Path) -> str:
    """The file's name, or its folder's where each record has a folder (`0007-queues/README.md`)."""
    return path.parent.name if has_numbered_folder(path.as_posix()) else path.stem


def number_in_name(name: str) -> int | None:
    found = re.match(r"(?:[^\W\d_]+[-_ ]?){0,4}?(\d{1,6})[a-z]?(?![^\W_])", name[:60], re.IGNORECASE)
    if not found or _DAY.match(name, found.start(1)):
        return None
    # In `use-http-2` the digit is part of the subject.
    is_number = not found.start(1) or len(found[1]) > 2 or re.search(r"(?i)dr|decision", found[0])
    return int(found[1]) if is_number else None


def number_in_title(heading: str) -> int | None:
    found = _ID.match(heading)
    return int(found["number"]) if found and found["number"].isdigit() and _is_id(found, None) else None


def status_tag(heading: str) -> str | None:
    """The status in a title such as `[Superseded] Use queues`."""
    found = _tag(heading)
    return (found[1] or found[2] or found[3]) if found else None


def _tag(heading: str) -> re.Match[str] | None:
    """Most words for a status are also plain words of a title, so few count, and only when set apart."""
    for found in _TAG.finditer(heading[:300]):
        text = found[1] or found[2] or found[3]
        status = next(words.statuses_in(text), None)
        if not status or words.count(text[: status.start].removeprefix("已")):
            continue
        if re.fullmatch(r"\W*|済み?| by .*", text[status.end :]) and (
            _USUAL_TAG.match(text) or (found[1] and not text.isascii() and status.name != "accepted")
        ):
            return found
    return None


def shared_prefixes(headings: list[tuple[str, int | None]]) -> set[str]:
    """Leading words that name the project, which is known by their standing before some record's number."""
    cut = ((_SEPARATOR.split(heading, maxsplit=1), number) for heading, number in headings)
    return {parts[0].casefold() for parts, number in cut if parts[1:] and _is_boilerplate(parts[1], number)}


def clean(heading: str, number: int | None, prefixes: set[str]) -> str | None:
    """The title proper, or None if nothing but boilerplate or a template's placeholder is there."""
    tag = _tag(heading)
    title = " ".join((heading[: tag.start()] + " " + heading[tag.end() :] if tag else heading).split())
    numbered = False
    for _ in range(_MOST_PREFIXES):
        first, *rest = _SEPARATOR.split(title, maxsplit=1)
        is_project = first.casefold() in prefixes or any(_is_boilerplate(r, number) for r in rest)
        if (after := _after_id(title, number, strict=numbered)) is not None:
            title, numbered = after, True
        elif rest and (_LABEL.fullmatch(first) or (is_project and not numbered)):
            title = rest[0]
        else:
            break
    return None if _TEMPLATE.fullmatch(title) else title


def from_name(name: str) -> str:
    """A title made of a file's name."""
    number = number_in_name(name)
    rest = re.sub(r"^\D*\d+[a-z]?", "", name) if number is not None else _DAY.sub("", name, count=1)
    title = " ".join(re.split(r"[-_\s]+", rest)).strip(" .")
    return title[:1].upper() + title[1:] if title else name


def _is_boilerplate(rest: str, number: int | None) -> bool:
    """Whether text opens with an id or "Decision Record", so that what came before it is no title."""
    is_kind = re.fullmatch(rf"(?:{_KIND})(?: template)?", _SEPARATOR.split(rest)[0], re.IGNORECASE)
    return bool(is_kind or _after_id(rest, number, strict=True))


def _after_id(title: str, number: int | None, *, strict: bool) -> str | None:
    """What follows a leading id. With `strict`, a bare number is not one."""
    if not strict and (day := _DAY.match(title)):
        return title[day.end() :]
    found = _ID.match(title)
    if found and _is_id(found, number) and (found["kind"] or not strict):
        return title[found.end() :]
    return None


def _is_id(found: re.Match[str], number: int | None) -> bool:
    """Tells `DR-12` and `3.` from `UTF-8` and `3 replicas`."""
    digits = found["number"]
    if re.search(r"adr|decision", found["kind"] or "", re.IGNORECASE):
        return True
    if not digits.isdigit():
        return not found["kind"]
    if found[0][found.end("number") :][:1].isalpha() and not digits.startswith("0"):
        return False
    is_set_off = bool(found["end"] or re.search(r"\s[-–—|]|[:–—]", found[0][found.end("number") :]))
    if found["kind"] and _OWN_KIND.fullmatch(found["kind"]):
        return is_set_off or digits.startswith("0") or int(digits) == number or "-" in found[0]
    if found["kind"]:
        is_code = found["kind"].isupper() and found.end("kind") < found.start("number")
        return is_code and (digits.startswith("0") or (int(digits) == number and is_set_off))
    return is_set_off or digits.startswith("0") or (int(digits) == number and not found[0].endswith("-"))
