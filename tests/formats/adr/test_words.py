import pytest

from camayoc._base.errors import UnreadableError
from camayoc._formats.adr import words


@pytest.mark.parametrize(
    ("heading", "role"),
    [
        ("2. The Final Decision (draft)", "decision"),
        ("Decision & Rationale", "decision"),
        ("DÉCISION", "decision"),
        ("De\u0301cision", "decision"),
        ("Entscheidung", "decision"),
        ("Decision / 決定", "decision"),
        ("Opções consideradas", "options"),
        ("状态", "status"),
        ("二、决策 Decision", "decision"),
        ("Pros and Cons of the Options", "consequences"),
        ("Decision trees", None),
        ("", None),
    ],
)
def test_a_heading_has_its_role(heading, role):
    assert words.role_of(heading) == role


def test_a_users_words_hold_only_inside_the_block():
    with words.extended({"headings": {"decision": ["Besluit"]}, "statuses": {"rejected": ["Done", "a.*"]}}):
        assert words.role_of("besluit") == "decision"
        assert [found.name for found in words.statuses_in("done, anything")] == ["rejected"]
    assert words.role_of("besluit") is None


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("[secret", "not valid TOML"),
        ("[secret]", "only the tables"),
        ("headings = []", "only the tables"),
        ("[statuses]\nsecret = ['x']", "only these keys: proposed, accepted"),
        ("[statuses]\nrejected = 'secret'", "statuses.rejected must list"),
        ("[statuses]\nrejected = ['12']", "statuses.rejected must list"),
    ],
)
def test_a_wrong_file_of_words_is_refused_without_being_quoted(text, error):
    with pytest.raises(UnreadableError, match=error) as raised:
        words.parse(text)
    assert "secret" not in raised.value.message
