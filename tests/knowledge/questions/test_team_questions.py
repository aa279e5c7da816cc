"""Teams' own questions: their states, their parameters, and what a bad file may not do."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from camayoc import NotFoundError, UnreadableError, UsageError
from camayoc._model.vocabulary import nfc

ECHO = """
[echo]
question = "What was I given?"
params.text = { type = "text", default = "" }
params.n = { type = "int", default = 3 }
params.day = { type = "date", default = 2026-03-01 }
params.at = { type = "time", default = "now" }
params.ref = { type = "iri", default = "cam:Fact" }
sparql = '''
SELECT (STR($text) AS ?a) ($n + 1 AS ?b) (DAY($day) AS ?c) (YEAR($at) AS ?d) (STR($ref) AS ?e) {}
'''
"""


@pytest.fixture
def add(memory):
    def add(name, content):
        (memory.path / "questions").mkdir(exist_ok=True)
        (memory.path / "questions" / name).write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )

    add("echo.toml", ECHO)
    return add


def echo(memory, params=None, **options):
    [row] = memory.ask("echo", params, **options).rows
    return [term.text for term in row]


def test_parameters_have_types_and_defaults(memory, add):
    assert echo(memory, as_of="2099-01-01") == ["", "4", "1", "2099", "https://camayoc.local/ontology/Fact"]
    fact = memory.facts.add("api.port", "80", provenance="declared")
    given = {"text": 7, "n": " -2", "day": "2026-03-09", "at": "2020-12-31T23:00:00-02:00", "ref": "api.port"}
    assert echo(memory, given) == ["7", "-1", "9", "2021", fact["iri"]]


@pytest.mark.parametrize(
    "params",
    [
        {"n": "1.5"},
        {"n": True},
        {"day": "01/02/2026"},
        {"at": "soon"},
        {"ref": "urn:a> } #"},
        {"text": "\udc80"},
    ],
)
def test_a_value_of_the_wrong_type_is_refused(memory, add, params):
    with pytest.raises(UsageError, match=f"parameter {next(iter(params))} must be"):
        memory.ask("echo", params)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(
    st.lists(st.sampled_from(["'", '"', "\\", "}", "#", "\n", "$n", "{{day ?x}}", "\\u0022", "é", " "])).map(
        "".join
    )
)
def test_text_stays_text(memory, add, text):
    assert echo(memory, {"text": text})[0] == nfc(text)


def test_states_are_computed_and_every_question_counts(memory, add, project):
    before = memory.competency()
    add("own.rq", "PREFIX ex: <urn:ex:> SELECT ?s { ?s a ex:Incident ; ex:free ?o } # cam:inAComment")
    add(
        "team.toml",
        """
        unwritten = { question = "a", needs = ["cam:chose"] }
        gap = { question = "b", needs = ["cam:chose", "urn:ex:Incident"] }
        missing = { question = "c", file = "absent.rq" }
        typo = { question = "d", sparql = "ASK { ?d cam:choose 'cam:inAString' }" }
        own = { question = "e", file = "own.rq" }
        """,
    )

    def states():
        return [(q["state"], *q["needs"]) for q in memory.competency()["questions"] if q["area"] == "team"]

    lacking = "<urn:ex:Incident>"
    assert states() == [
        ("UNWRITTEN",),
        ("GAP", lacking),
        ("MISSING",),
        ("UNGROUNDED", "cam:choose"),
        ("UNGROUNDED", lacking),
    ]
    after = memory.competency(coverage=True)
    assert (after["total"], after["stored"]) == (before["total"] + 5, before["stored"])
    assert after["areas"][-1] == {"area": "team", "stored": 0, "total": 5, "coverage": "Empty"}
    assert after["suite_watermark"] != before["suite_watermark"]
    with pytest.raises(NotFoundError, match="cam:choose"):
        memory.ask("typo")

    (project / "incidents.ttl").write_text("<urn:ex:Incident> a rdfs:Class .")
    memory.shapes.add("incidents.ttl")
    assert (states()[1], states()[4]) == (("UNWRITTEN",), ("STORED",))


def table(*lines):
    return "\n".join(["[bad]", 'question = "Why?"', *lines])


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("[bad", "not valid TOML"),
        ("a = " + "[" * 5000, "not valid TOML"),
        (b"\xff\xfe[", "not UTF-8"),
        (b"#" * 1_000_001, "larger than the limit"),
        ('question = "Why?"', "outside any question"),
        ('[Decided-On]\nquestion = "Mine"', "name is taken"),
        ("[bad]", "Give its words"),
        (table('sparq = "ASK {}"'), "not a key"),
        (table("also = [1]"), "list of texts"),
        (table('sparql = "SELECT {"'), "not valid SPARQL"),
        (table('sparql = "CLEAR ALL"'), "skip the gate"),
        (table('sparql = "ASK { SERVICE <urn:x> {} }"'), "Remove SERVICE"),
        (table(f'sparql = "ASK {"{" * 9000}"'), "nested"),
        (table('sparql = "ASK { ?s ?p $x }"'), "Declare it as params.x"),
        (table('sparql = "ASK {} # $x"', 'params.x.type = "text"'), "is not used"),
        (table('sparql = "SELECT (1 AS $x) {}"', 'params.x.type = "text"'), "sets one of its parameters"),
        (table('params.x.type = "float"'), "a type"),
        (table('params.x = { type = "int", default = "many" }'), "whole number"),
        (table('sparql = "ASK { {{nope ?x}} }"'), "no pattern"),
        (table('sparql = "ASK { {{decision ?x}} }"'), "{{decision ?decision ?choice}}"),
        (table('file = "../../secret.rq"'), "same folder"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_file_is_reported_and_harms_no_other(memory, add, content, reason):
    add("bad.toml", content)
    [problem] = memory.competency()["problems"]
    assert problem["source"] == ".camayoc/questions/bad.toml"
    assert reason in problem["reason"]
    assert [q["name"] for q in memory.ask() if q["area"] in ("bad", "echo")] == ["echo"]


def test_a_bad_question_says_why_and_its_neighbours_work(memory, add):
    add("team.toml", table('sparql = "SELECT {"', "[good]", 'question = "Yes?"', 'sparql = "ASK {}"'))
    add("stray.rq", "ASK {}")
    assert memory.ask("good")
    with pytest.raises(UnreadableError, match="not valid SPARQL"):
        memory.ask("bad")
    assert "No question has file" in memory.competency()["problems"][-1]["reason"]


def test_a_file_saved_on_windows_reads_alike(memory, add):
    add("other.TOML", "\ufeff" + ECHO.replace("[echo]", "[Other]").replace("\n", "\r\n"))
    assert memory.ask("other").rows == memory.ask("echo").rows


def test_the_command_line(memory, add, cli):
    memory.decisions.decide("a=b for the queue", provenance="declared")
    add("bad.toml", "[bad")
    listed = cli("ask")
    assert "[topic=TEXT]" in listed.out
    assert "bad.toml was left out" in listed.err
    [row] = cli("ask", "decided-on", "--param", "topic=a=b", "--json").json["results"]["bindings"]
    assert row["choice"]["value"] == "a=b for the queue"
    for arguments, status, words in [
        (["decided-by"], 2, "needs --param who=TEXT"),
        (["decided-on", "--param", "topc=x"], 2, "It takes topic"),
        (["decided-on", "--param", "topic"], 2, "KEY=VALUE"),
        (["decide-on"], 1, "Did you mean decided-on?"),
        (["lead-time"], 1, "cam:mergedAt"),
    ]:
        run = cli("ask", *arguments)
        assert (run.status, words in run.err) == (status, True), run.err
