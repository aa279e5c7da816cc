"""Reading CDEvents from a file or a spool folder.

Whatever is in doubt is refused: an absent outcome is no success.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from camayoc._base import limits, times
from camayoc._base.errors import CamayocError, UnreadableError
from camayoc._base.files import StrPath, read_text
from camayoc._base.strict_json import parse_json
from camayoc._formats.cdevents.emitting import COUNTERS, PACKAGE_URL

_TYPE = re.compile(r"dev\.cdevents\.(\w+\.\w+)\.0\.\d+\.\d+(?:-[\w.]+)?", re.A)
_SPEC = re.compile(r"0\.[3-6](\.\d+)?(-[\w.]+)?", re.A)
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_OUTCOMES = {"success": "succeeded", "failure": "failed", "error": "failed"}


class Report(NamedTuple):
    """What became of a service in an environment."""

    service: str
    environment: str
    outcome: str
    artifact: str | None
    attempted_artifact: str | None = None


class Event(NamedTuple):
    source: str
    id: str
    type: str
    time: str
    report: Report


def read_event(value: object) -> Event:
    """Read a CloudEvent that holds a CDEvent, or a bare one. Raises `UnreadableError` with the reason."""
    outer = _Fields(value)
    wrapped = outer.get("context") is None
    body = _unwrap(outer) if wrapped else outer
    _check_spec(body)
    kind = body.text("context.type")
    if wrapped and outer.text("type") != kind:
        raise UnreadableError("The CloudEvent's type differs from its context.type. Make them the same.")
    named = _TYPE.fullmatch(kind)
    if not named or named[1].lower() not in _READERS:
        raise UnreadableError(f"The type {kind} is not version 0 of {', '.join(_READERS)}.")
    names = ("source", "id") if wrapped else ("context.source", "context.id")
    source, event_id = map(outer.text, names)
    return Event(source, event_id, kind, body.time("context.timestamp"), _READERS[named[1].lower()](body))


class _Fields:
    """A JSON value, read by dotted paths."""

    def __init__(self, value: object) -> None:
        self._value = value

    def get(self, path: str) -> object:
        value = self._value
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def text(self, path: str) -> str:
        value = self.get(path)
        if value is None:
            raise UnreadableError(f"{path} is missing.")
        if not isinstance(value, str) or not value.strip() or _NOT_TEXT.search(value.strip()):
            raise UnreadableError(f"{path} must be a string of one line that is not blank.")
        if len(value) > limits.EVENT_FIELD_CHARACTERS:
            raise UnreadableError(
                f"{path} is over the limit of {limits.EVENT_FIELD_CHARACTERS:,} characters."
            )
        return value.strip()

    def time(self, path: str) -> str:
        """The sender's text, except that a space for the T and an offset like +0100 are mended."""
        text = self.text(path)
        if not times.instant(mended := re.sub(r"([+-]\d\d)(\d\d)$", r"\1:\2", text.replace(" ", "T", 1))):
            raise UnreadableError(f"{path} is {text!r}. Give a real time, written like 2026-03-01T09:30:00Z.")
        return mended

    def artifact(self, path: str) -> str:
        if not PACKAGE_URL.fullmatch(text := self.text(path)):
            raise UnreadableError(f"{path} is not a package URL. Write it like pkg:oci/api@1.2.")
        return text

    def artifact_if(self, required: bool, path: str) -> str | None:
        return self.artifact(path) if required or self.get(path) is not None else None


def _unwrap(outer: _Fields) -> _Fields:
    data = outer.get("data")
    if data is None:
        raise UnreadableError("This is not a CDEvent: it has neither `context` nor, as a CloudEvent, `data`.")
    if outer.text("specversion") != "1.0":
        raise UnreadableError("The CloudEvent's specversion must be 1.0.")
    if outer.get("time") is not None:
        outer.time("time")
    return _Fields(parse_json(data, "Its data") if isinstance(data, str) else data)


def _check_spec(body: _Fields) -> None:
    renamed = body.get("context.version") is None
    version = body.text("context.specversion" if renamed else "context.version")
    if not _SPEC.fullmatch(version):
        raise UnreadableError(f"CDEvents {version} is not known. Send one from 0.3 to 0.6.")


def _deployed(body: _Fields) -> Report:
    environment = body.text("subject.content.environment.id")
    return Report(
        body.text("subject.id"), environment, "succeeded", body.artifact("subject.content.artifactId")
    )


def _rolled_back(body: _Fields) -> Report:
    verified = body.get("customData.rollbackVerified")
    if not isinstance(verified, bool | None):
        raise UnreadableError("customData.rollbackVerified must be true or false, without quotes.")
    failed = verified is False
    return _deployed(body)._replace(
        outcome="failed" if failed else "rolledback",
        attempted_artifact=body.artifact_if(failed, "customData.attemptedArtifactId"),
    )


def _pipeline_finished(body: _Fields) -> Report:
    if body.get("customData.deploymentAttempt") is not True:
        raise UnreadableError("This run is not a deployment: customData.deploymentAttempt is not true.")
    said = body.text("subject.content.outcome")
    if not (outcome := _OUTCOMES.get(said.lower())):
        raise UnreadableError(f"The outcome is {said!r}. Only success, failure and error are recorded.")
    _check_recap(body, outcome)
    return Report(
        body.text("customData.service"),
        body.text("customData.environment"),
        outcome,
        body.artifact_if(outcome == "succeeded", "customData.servingArtifactId"),
        body.artifact("customData.attemptedArtifactId"),
    )


def _check_recap(body: _Fields, outcome: str) -> None:
    emitter = body.get("customData.emitter")
    if not isinstance(emitter, str) or not (counters := COUNTERS.get(emitter.strip().lower())):
        return
    recap = {}
    for name in counters.names:
        count = body.get(f"customData.recap.{name}")
        if isinstance(count, bool) or not isinstance(count, int | float) or count < 0 or count % 1:
            raise UnreadableError(f"customData.recap.{name} must be a count, 0 or more, without quotes.")
        recap[name] = int(count)
    if counters.failed(recap) != (outcome == "failed"):
        raise UnreadableError(f"The recap's {' and '.join(counters.faults)} contradict the outcome.")


_READERS = {
    "service.deployed": _deployed,
    "service.upgraded": _deployed,
    "service.rolledback": _rolled_back,
    "pipelinerun.finished": _pipeline_finished,
}


# Finding the events in a file or a spool folder. One that cannot be parsed harms no other.

_SUFFIXES = (".json", ".jsonl", ".ndjson")
_INDENTED = re.compile(r"\s*[{\[][ \t]*\n")
_NEXT_INDENTED = re.compile(r"(?<=\n[}\]])[ \t]*\n")


class Entry(NamedTuple):
    """A JSON value, or the `CamayocError` met in its stead. `place` says where in its `file` it stands."""

    file: str
    place: str
    value: object


def entries_at(path: StrPath, project: Path) -> Iterator[Entry]:
    """Raises if a single file holds no JSON at all. In a folder, such a file is one more faulty entry."""
    if path == "-" or not Path(path).is_dir():
        yield from _in_text(read_text(path), "standard input" if path == "-" else _name(Path(path), project))
        return
    try:
        # The spool's files are hidden while they are being written.
        files = sorted(file for file in Path(path).iterdir() if not file.name.startswith("."))
    except OSError as error:
        raise UnreadableError(f"{path} cannot be read: {error.strerror}.") from None
    for file in files:
        name = _name(file, project)
        try:
            if file.suffix.lower() not in _SUFFIXES or not file.is_file():
                raise UnreadableError(f"It is not a {', '.join(_SUFFIXES)} file. To read it, name it itself.")
            yield from _in_text(read_text(file), name)
        except CamayocError as error:
            yield Entry(name, "", error)


def entries_in(value: object, file: str, place: str = "") -> list[Entry]:
    if isinstance(value, list):
        return [Entry(file, f"{place} #{number}", each) for number, each in enumerate(value, 1)]
    return [Entry(file, place, value)]


def _in_text(text: str, file: str) -> list[Entry]:
    try:
        return entries_in(parse_json(text, file), file)
    except CamayocError:
        entries = list(_one_after_another(text, file))
        if entries and not any(isinstance(entry.value, dict) for entry in entries):
            raise
        return entries


def _one_after_another(text: str, file: str) -> Iterator[Entry]:
    """One value on each line, or indented ones as jq prints them."""
    text = re.sub(r"\r\n?", "\n", text)
    line = 1
    for piece in _NEXT_INDENTED.split(text) if _INDENTED.match(text) else text.split("\n"):
        # Files that were joined with cat keep their byte order marks.
        if value := piece.lstrip("\ufeff \t\n"):
            place = ":" + str(line + piece.count("\n", 0, len(piece) - len(value)))
            try:
                yield from entries_in(parse_json(value, "It"), file, place)
            except CamayocError as error:
                yield Entry(file, place, error)
        line += piece.count("\n") + 1


def _name(file: Path, project: Path) -> str:
    absolute = file.parent.resolve() / file.name
    shown = absolute.relative_to(project) if absolute.is_relative_to(project) else absolute
    return os.fsencode(shown).decode(errors="backslashreplace")
