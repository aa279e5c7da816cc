"""Pure values: terms, drafts, signed records and their envelope. Nothing here touches a store."""

from camayoc._record.description import Description
from camayoc._record.draft import CONSENTS, NO_VALUE, Draft, Tag
from camayoc._record.record import Record, Writer
from camayoc._record.terms import Literal, Term, Triple

__all__ = [
    "CONSENTS",
    "NO_VALUE",
    "Description",
    "Draft",
    "Literal",
    "Record",
    "Tag",
    "Term",
    "Triple",
    "Writer",
]
