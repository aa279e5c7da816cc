"""The answer to a query, and the formats it can be written in."""

import io
import json
import re
import typing
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict, cast

from camayoc._base.errors import UsageError
from camayoc._model.terms import Literal, Term, text_of
from camayoc._model.vocabulary import PREFIXES, XSD

if TYPE_CHECKING:
    import pyoxigraph as ox

Row = tuple[Term | None, ...]

TABLE_FORMATS = ("json", "xml", "csv", "tsv")
GRAPH_FORMATS = ("turtle", "ntriples", "jsonld", "rdfxml")
_EXTENSIONS = {"turtle": "ttl", "ntriples": "nt", "rdfxml": "rdf"}
_TRIPLE = ("subject", "predicate", "object")
_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


QueryForm = typing.Literal["select", "ask", "graph"]

# As a call, since one member's name has a colon. The value of a triple term is an object.
SparqlTerm = TypedDict(
    "SparqlTerm",
    {
        "type": typing.Literal["uri", "literal", "bnode", "triple"],
        "value": Any,
        "datatype": NotRequired[str],
        "xml:lang": NotRequired[str],
        "its:dir": NotRequired[str],
    },
)


class SparqlHead(TypedDict):
    vars: NotRequired[list[str]]


class SparqlBindings(TypedDict):
    bindings: list[dict[str, SparqlTerm]]


class SparqlJson(TypedDict):
    """An ASK has `boolean`, and any other query has `results`."""

    head: SparqlHead
    results: NotRequired[SparqlBindings]
    boolean: NotRequired[bool]
    cut: NotRequired[bool]


class Results:
    """`form` is `select`, `ask` or `graph`. `cut` says that the row limit left some rows out.

    Every form can be read as a table: a graph has a row for each triple, and an ASK has one cell.
    """

    def __init__(self, form: str, lines: bytes, cut: bool) -> None:
        self.form = cast("QueryForm", form)
        self.cut = cut
        self._lines = lines  # SPARQL's TSV or, for a graph, N-Triples

    def __repr__(self) -> str:
        return f"<Results {self.form}: {len(self.rows)} rows{', cut' * self.cut}>"

    def __bool__(self) -> bool:
        """The answer of an ASK, or whether there is a row."""
        return self._lines == b"true" if self.form == "ask" else bool(self.rows)

    @cached_property
    def variables(self) -> list[str]:
        """The names of the columns."""
        if self.form == "select":
            return [name[1:] for name in self._lines.partition(b"\n")[0].decode().split()]
        return list(_TRIPLE) if self.form == "graph" else ["answer"]

    @cached_property
    def rows(self) -> list[Row]:
        """A term for each variable, or `None` where it is unbound."""
        if self.form == "ask":
            return [(Literal(self._lines.decode(), XSD + "boolean"),)]
        return rows_of(self._table())

    def as_json(self) -> SparqlJson:
        """Return SPARQL 1.1 results JSON, with `"cut": true` if it was cut."""
        import pyoxigraph as ox

        answer: SparqlJson = json.loads(self._table().serialize(format=ox.QueryResultsFormat.JSON))
        return {**answer, "cut": True} if self.cut else answer

    def serialize(self, format: str, *, for_spreadsheets: bool = True) -> str:
        """Return the answer as json, xml, csv or tsv, or a graph as turtle, ntriples, jsonld or rdfxml.

        Without `for_spreadsheets`, CSV is the standard's, whose cells a spreadsheet may run as formulas.
        Only JSON says `cut`. Raises `UsageError` if the format is unknown or cannot hold this answer.
        """
        name = format_named(format)
        if name in GRAPH_FORMATS and self.form != "graph":
            raise UsageError(
                f"{format} is for CONSTRUCT and DESCRIBE. For {self.form.upper()}, use json, xml, csv or tsv."
            )
        if name == "json":
            return json.dumps(self.as_json(), ensure_ascii=False) + "\n"
        if name == "csv" and for_spreadsheets:
            return self._as_csv()
        text = self._by_oxigraph(name)
        if name.endswith("xml"):
            if NOT_IN_XML.search(text):
                raise UsageError("The answer holds a control character that XML cannot. Use another format.")
            text = text.replace("\r", "&#13;")  # A parser would read a bare one as a line feed.
        return text if text.endswith("\n") or not text else text + "\n"

    def _by_oxigraph(self, name: str) -> str:
        import pyoxigraph as ox

        if name in TABLE_FORMATS:
            written = self._table().serialize(format=ox.QueryResultsFormat.from_extension(name))
        else:
            syntax = ox.RdfFormat.from_extension(_EXTENSIONS.get(name, name))
            triples = sorted(self._triples(), key=lambda triple: str(triple.subject))
            written = ox.serialize(triples, format=syntax, prefixes=PREFIXES)
        return str(written.decode())

    def _as_csv(self) -> str:
        import csv

        output = io.StringIO()
        csv.writer(output).writerows([self.variables, *(map(_csv_cell, row) for row in self.rows)])
        return output.getvalue()

    def _triples(self) -> "Iterable[ox.Quad]":
        import pyoxigraph as ox

        return ox.parse(self._lines, ox.RdfFormat.N_TRIPLES, lenient=True)

    def _table(self) -> Any:
        import pyoxigraph as ox

        lines = self._lines
        if self.form == "graph":
            heading = "\t".join(f"?{name}" for name in _TRIPLE).encode()
            rows = (b"\t".join(line[:-2].split(b" ", 2)) for line in lines.split(b"\n")[:-1])
            lines = b"\n".join([heading, *rows, b""])
        return ox.parse_query_results(lines, ox.QueryResultsFormat.TSV)


def format_named(format: str) -> str:
    """A format's name as it is listed, from any usual spelling such as `JSON-LD` or `ttl`."""
    name = re.sub(r"[-/]", "", format.lower())
    name = {extension: listed for listed, extension in _EXTENSIONS.items()}.get(name, name)
    if name not in TABLE_FORMATS + GRAPH_FORMATS:
        raise UsageError(f"Unknown format {format!r}. Use {', '.join(TABLE_FORMATS + GRAPH_FORMATS)}.")
    return name


def rows_of(solutions: Iterable[Iterable[Any]]) -> list[Row]:
    """Oxigraph's terms as ours. A triple term, which only a query can make, becomes its text."""
    import pyoxigraph as ox

    def term(node: object) -> Term | None:
        if isinstance(node, ox.NamedNode):
            return node.value
        if isinstance(node, ox.Literal):
            return Literal(node.value, node.datatype.value, node.language or "")
        if isinstance(node, ox.Triple):
            return Literal(f"<<( {node} )>>")
        return None if node is None else str(node)

    return [tuple(map(term, solution)) for solution in solutions]


def _csv_cell(term: Term | None) -> str:
    """An apostrophe keeps a spreadsheet from running the text as a formula."""
    text = "" if term is None else text_of(term)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
