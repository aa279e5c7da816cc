"""The namespaces, and the IRIs that Camayoc gives to what it makes."""

import hashlib
import unicodedata

CAM = "https://camayoc.local/ontology/"
PLANE = "https://camayoc.local/plane/"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
XSD = "http://www.w3.org/2001/XMLSchema#"
PROV = "http://www.w3.org/ns/prov#"
SH = "http://www.w3.org/ns/shacl#"
OWL = "http://www.w3.org/2002/07/owl#"
URN = "urn:camayoc:"
PURGED = URN + "purged:"
ADR = URN + "adr:"
"""The start of the IRI of a tombstone that keeps what must outlast a purge, and none of the text."""

PREFIXES = {"cam": CAM, "plane": PLANE, "rdf": RDF, "rdfs": RDFS, "xsd": XSD, "prov": PROV}
"""Predeclared in queries and in Turtle."""

TYPE = RDF + "type"
LABEL = RDFS + "label"
SUBCLASS_OF = RDFS + "subClassOf"
STRING = XSD + "string"
LANG_STRING = RDF + "langString"

PROVENANCE = CAM + "provenance"
EVIDENCE = CAM + "evidence"
DECLARED_BY = CAM + "declaredBy"
SUPERSEDES = CAM + "supersedes"
AMENDS = CAM + "amends"
BOUND_TO = CAM + "boundTo"
SOURCE = CAM + "source"
PATH = CAM + "path"
IDENTIFIER = CAM + "identifier"

DECISION = CAM + "Decision"
DESCRIPTION = CAM + "Description"
FACT = CAM + "Fact"
NOTE = CAM + "Note"
GROUND = CAM + "Ground"
BELIEF = CAM + "Belief"
CHALLENGE = CAM + "Challenge"
SHAPE_SET = CAM + "ShapeSet"
TOMBSTONE = CAM + "Tombstone"


def mint(kind: str, *parts: str) -> str:
    """An IRI that is a function of `parts` in NFC, so that saying a thing twice names it once."""
    text = "".join(f"{len(part)}:{part}" for part in map(nfc, parts))
    return f"{URN}{kind}:{hashlib.sha256(text.encode(errors='surrogatepass')).hexdigest()[:20]}"


def fact_iri(key: str) -> str:
    """The one IRI that a fact with this key may have."""
    from urllib.parse import quote

    return f"{URN}fact:{quote(nfc(key), safe='', errors='surrogatepass')}"


def record_iri(record_id: str) -> str:
    """One record, as distinct from its subject: its entity in the history."""
    return f"{URN}record:{record_id}"


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def shorten(iri: str) -> str:
    """The IRI as people type it: `cam:chose`, or in angle brackets."""
    for prefix, namespace in PREFIXES.items():
        if iri.startswith(namespace):
            return f"{prefix}:{iri.removeprefix(namespace)}"
    return f"<{iri}>"


def local_name(iri: str) -> str:
    return iri[max(map(iri.rfind, "#/:")) + 1 :]
