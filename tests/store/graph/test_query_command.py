import pytest
from rdflib import Literal, URIRef

from camayoc._model.vocabulary import CAM

CHOICES = "SELECT ?d ?choice { ?d cam:chose ?choice } ORDER BY ?d"


@pytest.fixture
def decided(memory, project):
    """Two decisions, a transaction each. Gives the number of the first."""
    numbers = []
    for name, choice in (("a", "PostgreSQL → 部署"), ("b", "=1+1")):
        file = project / f"{name}.ttl"
        tag = 'cam:provenance "declared" ; cam:declaredBy "ryu"'
        file.write_text(f'<urn:{name}> a cam:Decision ; cam:chose "{choice}" ; {tag} .', encoding="utf-8")
        numbers.append(memory.write_file(file)["tx"])
    return numbers[0]


def test_people_get_a_table(cli, decided):
    lines = cli("query", CHOICES).out.splitlines()
    assert lines == ["d      choice", "urn:a  PostgreSQL → 部署", "urn:b  =1+1"]
    assert cli("query", "ASK { ?d a cam:Fact }").out == "false\n"


def test_a_query_saved_on_windows_is_answered_as_of_a_transaction(cli, decided, project):
    (project / "q.rq").write_bytes(f"\ufeff# Choices\r\n{CHOICES}\r\n".encode())
    run = cli("query", "--file", "q.rq", "--as-of", f"tx:{decided}", "--json")
    assert [row["d"]["value"] for row in run.json["results"]["bindings"]] == ["urn:a"]
    assert (run.status, run.err) == (0, "")


def test_csv_keeps_a_formula_as_text(cli, decided):
    assert cli("query", "--file", "-", "--format", "CSV", input=CHOICES).out.splitlines()[2] == "urn:b,'=1+1"


def test_a_cut_answer_says_so(cli, decided):
    assert "cut at 1 row" in cli("query", CHOICES, "--limit", 1).out
    assert cli("query", CHOICES, "--limit", 1, "--json").json["cut"] is True
    run = cli("query", "CONSTRUCT WHERE { ?d cam:chose ?c }", "--limit", 1, "--format", "ntriples")
    assert len(run.out.splitlines()) == 1
    assert "cut at 1 row" in run.err


@pytest.mark.parametrize(
    ("arguments", "status", "kind"),
    [
        ([], 2, "usage"),
        (["ASK {}", "--format", "yaml"], 2, "usage"),
        (["SELECT {"], 1, "unreadable"),
        (["DROP ALL"], 3, "refused"),
        (["ASK {}", "--timeout", "0.000001"], 3, "limit"),
    ],
)
def test_failures_have_their_status(cli, memory, arguments, status, kind):
    run = cli("query", *arguments, "--json")
    assert (run.status, run.json["error"]) == (status, kind)


def test_memory_hands_out_an_rdflib_graph(memory, decided):
    assert memory.graph().value(URIRef("urn:b"), URIRef(CAM + "chose")) == Literal("=1+1")
