from difflib import unified_diff

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camayoc._agents.edits import Replacement, replacing
from camayoc._agents.patches import read_patch

TEXT = "class A:\n    x = 1\nclass B:\n    x = 1\n"
LINES = st.lists(st.text("ab @+-", max_size=3), min_size=1, max_size=12, unique=True)


def patched(before, hunks):
    [edit] = read_patch(f"*** Begin Patch\n*** Update File: a b.py\n{hunks}\n*** End Patch")
    assert edit.path == "a b.py"
    return edit.apply(before)


@pytest.mark.parametrize(
    ("hunks", "after"),
    [
        ("-    x = 1\n+    y", "class A:\n    y\nclass B:\n    x = 1\n"),
        ("@@ class B:\r\n-    x = 1\r\n+    y", "class A:\n    x = 1\nclass B:\n    y\n"),
        ("@@\n-    x = 1\n*** End of File", "class A:\n    x = 1\nclass B:\n"),
        ("@@\n x = 1\n+y\n@@\n x = 1\n+z", "class A:\n    x = 1\ny\nclass B:\n    x = 1\nz\n"),
        ("@@\n+y", f"{TEXT}y\n"),
        ("@@\n nowhere\n+y", f"{TEXT}y\n"),
    ],
)
def test_a_hunk_is_placed_by_its_anchor_and_context(hunks, after):
    assert patched(TEXT, hunks) == after


@given(LINES, LINES)
def test_a_diff_without_its_numbers_gives_the_same_text(before, after):
    diff = [*unified_diff(before, after, lineterm="")][2:]
    hunks = "\n".join("@@" if line.startswith("@@") else line for line in diff)
    assert patched("\n".join([*before, ""]), f"{hunks}\n@@") == "\n".join([*after, ""])


def test_a_replacement_that_only_the_host_can_place_still_shows_its_new_lines():
    assert replacing("a", Replacement('"x"', "y")).apply("a “x”\n") == "a y\n"
    assert replacing("a", Replacement("a\n\tb", "a\nc")).apply("a\n  b\n") == "a\n  b\nc\n"
