"""A gate behind HTTP. Anything may be answering, so a reply counts only for what it shows."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests

from camayoc._base import limits
from camayoc._base.errors import CamayocError, RefusedError, UnreachableError, Violation
from camayoc._base.strict_json import parse_json
from camayoc._formats import rdf
from camayoc._governance.proof.target import REASON
from camayoc._model import terms
from camayoc._model.record import Draft
from camayoc._store.ledger import Ledger
from camayoc._store.shacl.active_shapes import ActiveShapes
from camayoc._store.shacl.shape_set import ShapeSet

_MESSAGE_CHARACTERS = 300


class _Reply(NamedTuple):
    """`json` is empty unless the body is a JSON object."""

    status: int
    json: dict[str, Any]

    def failure(self) -> UnreachableError:
        message = str(self.json.get("message", "That is not an answer of Camayoc's."))
        return UnreachableError(f"The server answered {self.status}. {message[:_MESSAGE_CHARACTERS]}")


class Remote:
    """If the server's shapes cannot be read, `doubt` says why, and `active` are the shipped ones.

    Those are still worth sending: they can show a gate to be broken, though not to be sound.
    """

    def __init__(self, url: str, token: str | None, session: requests.Session) -> None:
        self.name = _base(url)
        self.ledger: Ledger | None = None
        self.doubt: CamayocError | None = None
        self._session = session
        self._silent: dict[str, UnreachableError] = {}
        if token := (token or "").strip():
            session.auth = _Bearer(token)
        try:
            self.active = self._read_shapes()
        except CamayocError as error:
            self.active, self.doubt = ActiveShapes([ShapeSet.shipped()]), error

    def admit(self, drafts: Sequence[Draft], *, dry_run: bool = False) -> None:
        reply = self._send(
            "POST",
            "/records",
            params={"consent": "private"} | ({"dry_run": "true"} if dry_run else {}),
            data="".join(draft.ntriples for draft in drafts).encode(),
            headers={"Content-Type": "application/n-triples"},
        )
        if reply.status == 422 and (violations := _violations(reply.json)):
            raise RefusedError(str(reply.json.get("message"))[:_MESSAGE_CHARACTERS], violations)
        # Any success admits a probe, whatever its words. A valid example needs the gate's own yes.
        if reply.status // 100 != 2 or (dry_run and reply.json.get("dry_run") is not True):
            raise reply.failure()

    def holds(self, iri: str) -> bool:
        reply = self._send("POST", "/api/why", json={"ref": f"<{iri}>"})
        if reply.status == 200 and reply.json.get("iri") == iri:
            return reply.json.get("state") != "forgotten"
        if reply.status == 404 and reply.json.get("error") == "not_found":
            return False
        raise reply.failure()

    def forget(self, iris: Sequence[str]) -> None:
        for iri in iris:
            reply = self._send("POST", "/api/forget", json={"ref": f"<{iri}>", "reason": REASON})
            if reply.status != 200 or self.holds(iri):
                raise reply.failure()

    def _read_shapes(self) -> ActiveShapes:
        reply = self._send("GET", "/api/shapes")
        sets = reply.json
        if reply.status != 200 or not sets or not all(map(_is_definition, sets.values())):
            raise reply.failure()
        return ActiveShapes(ShapeSet(name, text) for name, text in sets.items())

    def _send(self, method: str, path: str, **options: Any) -> _Reply:
        """A route that failed to answer is not tried again: a write may have landed, and waits add up."""
        if path in self._silent:
            raise self._silent[path]
        url, seconds = self.name + path, limits.SERVER_PROOF_SECONDS
        try:
            with self._session.request(
                method, url, timeout=seconds, allow_redirects=False, stream=True, **options
            ) as response:
                return _Reply(response.status_code, _json(response, time.monotonic() + seconds))
        except requests.RequestException as error:
            how = f"did not answer in {seconds:g} s" if isinstance(error, requests.Timeout) else _cause(error)
            self._silent[path] = UnreachableError(f"{self.name} {how}.")
            raise self._silent[path] from None


class _Bearer(requests.auth.AuthBase):
    """As a plain header, the token would give way to an entry in .netrc."""

    def __init__(self, token: str) -> None:
        if not re.fullmatch(r"[!-~]+", token):
            raise UnreachableError("This is not a token. Give what `camayoc token add` printed.")
        self._token = token

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _base(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        plain = not (parts.query or parts.fragment or "@" in parts.netloc)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and plain:
            return parts.geturl().rstrip("/")
    raise UnreachableError("Give the server as a plain URL, such as http://127.0.0.1:3030.")


def _cause(error: BaseException) -> str:
    while (earlier := error.__cause__ or error.__context__) is not None:
        error = earlier
    return f"could not be reached: {getattr(error, 'strerror', None) or error}"


def _json(response: requests.Response, deadline: float) -> dict[str, Any]:
    body = bytearray()
    for chunk in response.iter_content(65_536):
        body += chunk
        if len(body) > limits.REQUEST_BYTES or time.monotonic() > deadline:
            return {}
    with suppress(CamayocError):
        if isinstance(value := parse_json(body.decode(errors="replace"), "The reply"), dict):
            return value
    return {}


def _violations(reply: dict[str, Any]) -> list[Violation]:
    with suppress(KeyError, TypeError):
        found = [Violation(*(each[name] for name in Violation._fields)) for each in reply["violations"]]
        if all(isinstance(part, str | None) for each in found for part in each):
            return found
    return []


def _is_definition(text: object) -> bool:
    with suppress(CamayocError, ValueError, IndexError):
        if isinstance(text, str) and list(rdf.parse(text, "ntriples")):
            return terms.encode(terms.decode(text)) == text
    return False
