import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from camayoc._base.errors import CamayocError, RefusedError, UnreadableError, UsageError
from camayoc._knowledge.facts.sources import parse_source, source_from_json
from camayoc._knowledge.facts.sources.file import File

many = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
awkward = st.lists(st.sampled_from([*'a1L#?@:\\" /', "?q=", " @ ", "é"]), min_size=1, max_size=8).map("".join)


@pytest.mark.parametrize(
    ("text", "label", "locator"),
    [
        (" ./docs/../a.md ", "a.md", ""),
        ("project:a.md#release owner", "a.md", "#release owner"),
        ("store:notes.md#L4-9", "store:notes.md", "#L4-9"),
        ('a.md?q="ryu@example.com"', "a.md", '?q="ryu@example.com"'),
        ('a.md?q="issue #4"@v1', "a.md @ v1", '?q="issue #4"'),
        ("a.py#ts:(identifier) @name", "a.py", "#ts:(identifier) @name"),
        ("a.md#ask @ryu", "a.md", "#ask @ryu"),
        ("a.md@v1#owner", "a.md @ v1", "#owner"),
        ("a.md#L4@v1", "a.md @ v1", "#L4"),
        ("a.md @ origin/main@{1}", "a.md @ origin/main@{1}", ""),
        ("node_modules/@types/a.json", "node_modules/@types/a.json", ""),
        (r"C\#/a.md#x", r"C\#/a.md", "#x"),
    ],
)
def test_a_source_is_taken_apart(store, text, label, locator):
    source, found = parse_source(text, store)
    assert (source.label, found) == (label, locator)


def test_rev_overrides_the_text(source):
    assert source("a.md@v1", rev="v2").label == "a.md @ v2"


def test_a_file_with_an_at_sign_in_its_name_is_not_a_pin(source, project):
    (project / "icon@2x.svg").touch()
    assert source("icon@2x.svg").watched
    assert source("icon@2x.svg", rev="v1").name == "icon@2x.svg"


def test_spellings_of_one_file_are_one_source(source, project):
    assert {source(text) for text in ("a.md", "./a.md", "project:a.md", f"{project}/a.md")} == {
        source("a.md")
    }
    assert len({source(text).identity for text in ("a.md", "b.md", "store:a.md", "a.md@v1")}) == 4


@pytest.mark.parametrize("text", ["", "#owner", "store:", ".", "wiki:a.md", "ftp://x/a", "a\0", "a.md@--all"])
def test_nonsense_is_a_usage_error(source, text):
    with pytest.raises(UsageError):
        source(text)


@many
@given(path=awkward, rev=st.none() | awkward, root=st.sampled_from(["project", "store"]))
def test_every_file_round_trips(store, path, rev, root):
    file = File(root, "/".join(filter(None, path.split("/"))) or "a", rev and (rev.strip() or None))
    assert parse_source(f"{file.label}#owner", store) == (file, "#owner")
    assert source_from_json(json.loads(json.dumps(file.as_json()))) == file


@many
@given(text=st.text() | awkward | awkward.map("http://".__add__))
def test_any_text_parses_or_gets_a_clear_error(store, text):
    try:
        source, locator = parse_source(text, store)
    except CamayocError as error:
        assert isinstance(error, UsageError | RefusedError)
    else:
        assert parse_source(source.label + locator, store)[0] == source


def test_a_source_is_immutable_and_an_unknown_kind_is_unreadable(source):
    with pytest.raises(AttributeError):
        source("a.md").path = "b.md"
    with pytest.raises(UnreadableError):
        source_from_json({"kind": "telepathy"})
