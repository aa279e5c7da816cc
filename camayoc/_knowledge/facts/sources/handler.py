"""What a Deno module from the settings returns for a reference.

Its file and rights can change with a `git pull`, so it runs only while they have the hash that was bound.
"""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

from camayoc._base.errors import NotFoundError, RefusedError
from camayoc._knowledge.facts.sources.file import checked_revision
from camayoc._knowledge.facts.sources.roots import PROJECT, STORE
from camayoc._knowledge.facts.sources.scripts import Rights, Script, script_hash, script_text
from camayoc._knowledge.facts.sources.source import Reading, spell

if TYPE_CHECKING:
    from camayoc._store.store import Store

_CALL = """
if (typeof module.default?.fetch !== "function") throw new Error("A handler must export default { fetch }.");
const env = Object.fromEntries(%s.map((name) => [name, Deno.env.get(name)]));
const value = await module.default.fetch(Deno.env.get("CAMAYOC_REF"), env);
if (value === undefined) throw new Error("The handler returned nothing.");
let bytes = new TextEncoder().encode(typeof value === "string" ? value : JSON.stringify(value));
while (bytes.length) bytes = bytes.subarray(await Deno.stdout.write(bytes));
Deno.exit(0);
"""
# What a handler logs is no part of its answer.
_QUIET = "console.log = console.info = console.debug = console.error; "


class Handler(Script):
    kind = "handler"
    scheme: str
    reference: str
    rev: str | None

    def __init__(
        self, scheme: str, reference: str, hash: str, net: Iterable[str], rev: str | None = None
    ) -> None:
        super().__init__(scheme=scheme, reference=reference, hash=hash, net=tuple(net), rev=rev)

    @property
    def label(self) -> str:
        return spell(self.scheme, self.reference, self.rev)

    @property
    def name(self) -> str:
        return self.reference

    def require_runnable(self, store: "Store") -> None:
        self._as_bound(store)
        super().require_runnable(store)

    def fetch(self, store: "Store", claim: str) -> Reading:
        from camayoc._knowledge.facts.sources import sandbox

        text, rights = self._as_bound(store)
        given = {"REF": self.reference, "REV": self.rev or ""}
        text, call = _QUIET + sandbox.without_shebang(text), _CALL % json.dumps(rights.env)
        return sandbox.run(text, call, rights, given, store.directory, store)

    def _as_bound(self, store: "Store") -> tuple[str, Rights]:
        text, rights = _configured(self.scheme, store)
        if script_hash(text, rights) != self.hash:
            raise RefusedError(
                f"The handler {self.scheme!r} or its rights changed since it was bound. "
                "Review it, then bind the ground again."
            )
        return text, rights


def is_handler(scheme: str, store: "Store") -> bool:
    return scheme not in (PROJECT, STORE) and bool(store.settings.get("sources", scheme, "handler"))


def handler_source(scheme: str, reference: str, rev: str | None, store: "Store") -> Handler:
    text, rights = _configured(scheme, store)
    revision = None if rev is None else checked_revision(rev)
    return Handler(scheme, reference, script_hash(text, rights), rights.net, revision)


def _configured(scheme: str, store: "Store") -> tuple[str, Rights]:
    settings = store.settings
    file = settings.get("sources", scheme, "handler")
    if not file:
        raise NotFoundError(f"[sources.{scheme}] in {settings.file.name} no longer names a handler.")
    lists = (settings.get("sources", scheme, right) for right in Rights._fields)
    return script_text(store.directory / file), Rights.of(*lists)
