"""The live records in the usual RDF syntaxes.

They go from the ledger's text through Oxigraph's parser to its serializer. Unlike its store, both leave
literals as written, and neither holds more than a record at a time.
"""

import io
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any, TypedDict

from camayoc._base.errors import UsageError
from camayoc._model import terms
from camayoc._model.record import Record
from camayoc._model.vocabulary import PREFIXES, RDF
from camayoc._store.graph.results import NOT_IN_XML
from camayoc._store.ledger import LIVE, Shelf
from camayoc._store.store import Store

_EXTENSIONS = {
    "turtle": "ttl",
    "ntriples": "nt",
    "nquads": "nq",
    "trig": "trig",
    "jsonld": "jsonld",
    "rdfxml": "rdf",
}
_OTHER_NAMES = {"ttl": "turtle", "nt": "ntriples", "nq": "nquads", "rdf": "rdfxml", "xml": "rdfxml"}
# JSON-LD could hold a named graph too, but then `write` would not take it back.
_WITH_LEADS = ("nquads", "trig")
# Matched backwards. An element's name is the end of the property's IRI, from a letter on.
_ENDS_IN_A_NAME = re.compile(r"[\d.-]*+\w")
_RDF_XML_SYNTAX = {
    RDF + name
    for name in ("RDF", "ID", "about", "parseType", "resource", "nodeID", "datatype", "Description", "li")
}


class Exported(TypedDict):
    """`text` is `None` if it went to a stream."""

    format: str
    records: int
    leads_omitted: int
    text: str | None


def export(store: Store, format: str, as_of: str | None, to: IO[bytes] | None) -> Exported:
    store.identity.require_owner("export the store")
    name, ledger = _named(format), store.ledger
    buffer, count = io.BytesIO(), 0

    def counted(records: Iterable[Record]) -> Iterator[Record]:
        nonlocal count
        for record in records:
            count += 1
            yield record

    with ledger.reading():
        tx = store.as_of(as_of)
        shelves = LIVE if name in _WITH_LEADS else [Shelf.TRUSTED]
        if name == "rdfxml":  # Before any output, so that a refusal leaves no half of a document.
            for record in ledger.shelved(shelves, tx):
                _check_fits_xml(record)
        _write(counted(ledger.shelved(shelves, tx)), name, buffer if to is None else to)
        omitted = 0 if name in _WITH_LEADS else sum(1 for _ in ledger.shelved([Shelf.QUARANTINE], tx))
    text = buffer.getvalue().decode() if to is None else None
    return {"format": name, "records": count, "leads_omitted": omitted, "text": text}


def _named(format: str) -> str:
    name = re.sub(r"[-/]", "", format.lower())
    name = _OTHER_NAMES.get(name, name)
    if name not in _EXTENSIONS:
        raise UsageError(f"Unknown format {format!r}. Use {', '.join(_EXTENSIONS)}.")
    return name


def _write(records: Iterable[Record], name: str, to: IO[bytes]) -> None:
    import pyoxigraph as ox

    from camayoc._store.graph.datasets import nquads

    if name in ("ntriples", "nquads"):
        to.writelines(nquads(record).encode() for record in records)
        return
    quads = (q for record in records for q in ox.parse(nquads(record), ox.RdfFormat.N_QUADS, lenient=True))
    stream: Any = _KeepingReturns(to) if name == "rdfxml" else to
    # In JSON-LD a prefix would also capture users' IRIs of that scheme, such as <plane:x>.
    ox.serialize(
        quads,
        stream,
        ox.RdfFormat.from_extension(_EXTENSIONS[name]),
        prefixes=None if name == "jsonld" else PREFIXES,
    )
    if name in ("jsonld", "rdfxml"):
        to.write(b"\n")


class _KeepingReturns:
    """An XML parser would read a bare carriage return as a line feed."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.flush = stream.flush

    def write(self, data: bytes) -> int:
        self._stream.write(data.replace(b"\r", b"&#13;"))
        return len(data)


def _check_fits_xml(record: Record) -> None:
    for _, predicate, value in record.triples:
        if NOT_IN_XML.search(terms.text_of(value)):
            fault = "a control character"
        elif predicate in _RDF_XML_SYNTAX or not _ENDS_IN_A_NAME.match(predicate[::-1]):
            fault = f"the property <{predicate}>"
        else:
            continue
        raise UsageError(f"<{record.iri}> has {fault}, which RDF/XML cannot hold. Use another format.")
