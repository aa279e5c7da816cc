import json
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from camayoc._agents.tools.replies import bounded
from camayoc._base import limits

texts = st.builds(lambda text, times: text * times, st.text(max_size=4), st.sampled_from([1, 50, 3_000]))
values = st.recursive(
    st.none() | st.integers() | texts,
    lambda inner: st.lists(inner).map(lambda items: items * 4) | st.dictionaries(texts, inner),
    max_leaves=8,
)


@given(values, values)
def test_any_reply_fits_and_is_whole_unless_it_says_otherwise(one, other):
    whole = {"status": "recorded", "value": one, "rows": other}
    reply = bounded(whole)
    assert len(json.dumps(reply, ensure_ascii=False)) < limits.REPLY_CHARACTERS
    assert reply == whole or (reply["cut"] and reply["left_out"])


def test_items_go_before_names_are_cut():
    rows = [{"iri": f"urn:x:{n:0100}", "text": "x" * 1_000} for n in range(100)]
    reply = bounded({"rows": rows})
    kept = len(reply["rows"])
    assert kept > 10 and [row["iri"] for row in reply["rows"]] == [row["iri"] for row in rows[:kept]]
    assert reply["left_out"].startswith(f"{100 - kept} items of rows")


def test_what_cannot_be_cut_to_fit_is_left_out_whole():
    with patch.object(limits, "REPLY_CHARACTERS", 200):
        assert bounded({str(n) * 50: 1 for n in range(30)})["left_out"].startswith("Everything")
