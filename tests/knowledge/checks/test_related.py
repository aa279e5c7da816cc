import subprocess

import pytest

from camayoc import Memory
from camayoc._base import limits
from camayoc._formats.diffs import between
from camayoc._knowledge.checks.related import related
from camayoc._knowledge.checks.related.substance import edits
from camayoc._store.checkout.documents import Reader
from camayoc._store.checkout.overlay import Cache

POOL = "adr/0032-pooling.md"
ADRS = {
    POOL: ("Reuse upstream connections", "Handshakes are slow.\n\n```python\nclass SessionPool: ...\n```"),
    "adr/0002-json.md": ("Serialise with orjson", "We encode every response with orjson."),
    "adr/0003-retries.md": (
        "Retry three times",
        "`MAX_RETRIES` is three, and `/health/ready` never retries.",
    ),
    "adr/0004-money.md": ("Keep money in cents", "Amounts are integers. See `billing/ledger.py`."),
    "adr/0005-audit.md": ("Keep an audit trail", "Every login is appended to the audit trail."),
}
CODE = 'class SessionPool:\n    # Keeps the conections.\n    size = open_all("one", 2)\n'
PROJECT = '[project]\nname = "shop"\ndependencies = [\n  "flask>=2.0",\n{}]\n'


def write_adrs(root):
    (root / "adr").mkdir()
    for path, (title, text) in ADRS.items():
        (root / path).write_text(f"# {title}\n\n## Status\n\nAccepted\n\n## Decision\n\n{text}\n")


@pytest.fixture
def ask(project, tmp_path):
    write_adrs(project)
    adrs = Reader(project, Cache(tmp_path / "cache")).adrs("adr", [*ADRS])
    return lambda *changes: related(None, project, [between(*change) for change in changes], adrs)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (("net.py", CODE + "x = 1\n", "x = 1\n"), "Removes `SessionPool`, which ADR-32 names, from net.py"),
        (
            ("a.py", "MAX_RETRIES = 3\n", "MAX_RETRIES = 9\n"),
            "Changes `MAX_RETRIES`, which ADR-3 names, in a.py",
        ),
        (
            ("a.js", 'app.get("/health/ready", ok)\n', "\n"),
            "Removes `/health/ready`, which ADR-3 names, from a.js",
        ),
        (
            ("pyproject.toml", PROJECT.format('  "orjson",\n'), PROJECT.format("")),
            "Drops the dependency `orjson`, which ADR-2 names",
        ),
        (("src/billing/ledger.py", "x = 1\n", None), "Deletes src/billing/ledger.py, which ADR-4 names"),
        (("a.go", "x := 1 // ADR-0004\n", "x := 1.5\n"), "Changes lines in a.go that cite ADR-4"),
        (
            ("audit/trail.py", None, "def append(login):\n    trail.write(login)\n"),
            'Changes code about "audit trail", which ADR-5 discusses',
        ),
        (
            ("upstream/connections.py", None, "def upstream(connections):\n    return connections\n"),
            'Changes code about "upstream connections", which ADR-32 discusses',
        ),
    ],
)
def test_it_names_the_evidence(ask, change, why):
    assert [each["why"] for each in ask(change)] == [f"{why}, and does not change the ADR."]


@pytest.mark.parametrize(
    "change",
    [
        ("session_pool.py", CODE, CODE.replace("conections", "connections")),
        ("session_pool.py", CODE, CODE.replace("Keeps the conections", "One for each host")),
        (
            "session_pool.py",
            'SessionPool.fail("No conection left")\n',
            'SessionPool.fail("No connection left")\n',
        ),
        ("session_pool.py", "SessionPool(a, 'b')\n", 'SessionPool(\n    a,\n    "b",\n)\n'),
        ("session_pool.py", CODE, CODE.replace("\n", "\r\n")),
        ("pyproject.toml", PROJECT.format('  "orjson>=3.9",\n'), PROJECT.format('  "orjson>=3.10",\n')),
        ("Dockerfile", "RUN pip install orjson==3.9.1\n", "RUN pip install orjson==3.10.0\n"),
        ("uv.lock", 'name = "orjson"\n', ""),
        ("README.md", "", "Keep an audit trail of every login.\n"),
        ("ui/theme.css", "a { color: red }\n", "a { color: blue; margin: 0 }\n"),
    ],
)
def test_a_trivial_or_unrelated_change_gets_none(ask, change):
    assert ask(change) == []


@pytest.mark.parametrize(
    ("old", "new"), [("http", "https"), ("sync", "async"), ("0.5", "0.9"), ("a<b", "a>b")]
)
def test_a_small_change_of_meaning_is_no_typo(old, new):
    assert edits([between("a.py", f"run(mode={old})\n", f"run(mode={new})\n")])


def test_a_name_that_moves_is_not_said_to_be_removed(ask):
    (found,) = ask(("net.py", CODE, None), ("pool.py", None, CODE))
    assert found["why"].startswith("Changes `SessionPool`")


def test_an_adr_is_no_evidence_for_itself(ask, project):
    text = (project / POOL).read_text()
    assert ask((POOL, None, text), ("a.py", "x = 1\n", "x = 2\n")) == []


def test_an_adr_that_changes_too_is_read_as_it_was(ask, project):
    text = (project / POOL).read_text()
    (project / POOL).write_text(now := text.replace("SessionPool", "Other"))
    (found,) = ask((POOL, text, now), ("net.py", CODE, None))
    assert found["why"] == "Removes `SessionPool`, which ADR-32 names, from net.py."


def test_it_lists_at_most_three(ask):
    code = f"{CODE}MAX_RETRIES = 3\n# ADR-2, ADR-4, ADR-5\n"
    assert len(ask(("a.py", code, None))) == 3


def test_a_huge_change_is_sampled_and_its_small_files_are_read_whole():
    huge = between("data.py", None, "".join(f"value_{n} = {n}\n" for n in range(3 * limits.RELATED_LINES)))
    large, small = edits([huge, between("net.py", CODE, None)])
    assert len(large.added) <= limits.RELATED_LINES
    assert small.removed == CODE.splitlines()


def test_recorded_decisions_in_force_count_too(memory, project):
    old = memory.decisions.decide("`QUEUE_DEPTH` is two", provenance="declared")
    new = memory.decisions.decide("`QUEUE_DEPTH` is four", provenance="declared", supersedes=old["iri"])
    memory.decisions.decide("`QUEUE_DEPTH` may be eight", provenance="inferred")
    (found,) = related(memory._store, project, [between("net.py", "QUEUE_DEPTH = 4\n", "\n")], [])
    assert found["iri"] == new["iri"]
    assert found["why"].startswith("Removes `QUEUE_DEPTH`, which decision ")


def test_it_answers_the_same_once_the_decisions_are_cached(memory, project):
    write_adrs(project)
    (memory.path / "camayoc.toml").write_text('[follow]\nadr = ["/adr/"]\n')
    (project / "net.py").write_text(CODE)
    subprocess.run("git init -q && git add -A && git commit -qm Start", shell=True, check=True)
    (project / "net.py").write_text("x = 1\n")
    for _ in range(2):
        assert [each["source"] for each in Memory.check()["related"]] == [POOL]
