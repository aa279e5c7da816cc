"""RDF terms and the one N-Triples spelling that records are signed in.

An IRI is a bare string and a blank node is a string that starts with `_:`. Triple stores and rdflib
rewrite literals, so nothing that is validated, hashed or exported may pass through either.
"""

import json
import re
from collections.abc import Iterable
from json.encoder import encode_basestring
from typing import NamedTuple

from camayoc._model.vocabulary import LANG_STRING, STRING


class Literal(NamedTuple):
    """A literal, as it was written."""

    text: str
    datatype: str = STRING
    language: str = ""


Term = str | Literal
Triple = tuple[str, str, Term]

_IRI = re.compile(r'[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20<>"{}|^`\\]*')
_decode_string = json.JSONDecoder().raw_decode


def is_iri(text: str) -> bool:
    return _IRI.fullmatch(text) is not None


def is_blank(term: Term) -> bool:
    return isinstance(term, str) and term.startswith("_:")


def text_of(term: Term) -> str:
    return term if isinstance(term, str) else term.text


def encode_term(term: Term) -> str:
    if isinstance(term, str):
        return term if term[:2] == "_:" else f"<{term}>"
    # Every escape that JSON makes is also one of N-Triples.
    quoted = encode_basestring(term.text)
    if term.language:
        return f"{quoted}@{term.language}"
    return quoted if term.datatype == STRING else f"{quoted}^^<{term.datatype}>"


def decode_term(text: str) -> Term:
    if text[0] != '"':
        return _decode_node(text)
    value, end = _decode_string(text)
    if end == len(text):
        return Literal(value)
    if text[end] == "@":
        return Literal(value, LANG_STRING, text[end + 1 :])
    return Literal(value, text[end + 3 : -1])


def encode(triples: Iterable[Triple]) -> str:
    """Sorted N-Triples without repeats."""
    return "".join(sorted({f"{encode_term(s)} <{p}> {encode_term(o)} .\n" for s, p, o in triples}))


def decode(ntriples: str) -> list[Triple]:
    """The inverse of `encode`. Users' N-Triples go through `syntax.parse` instead."""
    rows = (line[:-2].split(" ", 2) for line in ntriples.split("\n")[:-1])
    return [(_decode_node(s), p[1:-1], decode_term(o)) for s, p, o in rows]


def objects_in(ntriples: str, iri: str, predicate: str) -> list[Term]:
    """One subject's values for a property, in text that `encode` wrote."""
    _, *rests = f"\n{ntriples}".split(f"\n<{iri}> <{predicate}> ")
    return [decode_term(rest.partition("\n")[0][:-2]) for rest in rests]


def _decode_node(text: str) -> str:
    return text[1:-1] if text[0] == "<" else text
