import pytest

from camayoc._base.errors import UsageError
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
        assert [found.status for found in words.statuses_in("done, anything")] == ["rejected"]
    assert words.role_of("besluit") is None


@pytest.mark.parametrize(
    "table",
    [{"heading": {}}, {"headings": []}, {"statuses": {"gone": ["x"]}}, {"statuses": {"rejected": "weg"}}],
)
def test_a_wrong_table_of_words_is_refused(table):
    with pytest.raises(UsageError, match=r"adr\."), words.extended(table):
        pass
