import json
import sys
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camayoc import Jev, NotFoundError, UnreadableError, UsageError
from camayoc._knowledge.jev.bench import Pair, measure

RUBRIC = {"instructions": "How urgent?", "levels": ["low", "medium", "high"]}
SCORES = {"a": 0.4, "b": 0.5, "c": 0.0, "d": 1.0}


def case(id, rubric=RUBRIC, **scores):
    labels = {name: {"score": score, "judge": "JUDGE", "source": "SOURCE"} for name, score in scores.items()}
    return {"id": id, "item": id, "rubric": rubric, "labels": labels, "remark": "REMARK"}


CASES = [
    case("a", reference=0, human=2),
    case("b", reference=1),
    case("c", reference=2),
    case("d", {"instructions": "How clear?", "levels": ["vague", "clear"]}, reference=1),
]


def save(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def saved(name="pilot.jsonl"):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def pilot(max_calls=4):
    return Jev().bench("set.jsonl", live=True, max_calls=max_calls, output="pilot.jsonl")


@pytest.fixture(autouse=True)
def dataset(stub):
    stub.answer = lambda item, _: {
        "type": "score",
        "score": SCORES[item],
        "confidence": 0.5 + SCORES[item] / 2,
    }
    save("set.jsonl", CASES)


def test_the_default_sends_nothing_and_no_label_is_in_a_request(stub):
    preview = Jev().bench("set.jsonl")
    requests = preview.pop("requests")
    assert (preview, stub.requests) == (
        {"slot": "ordinal", "status": "DRY RUN", "sent": False, "calls": 4},
        [],
    )
    pilot()
    assert stub.requests == [each["request"] for each in requests]
    assert not any(word in json.dumps(stub.requests) for word in ("JUDGE", "SOURCE", "REMARK", "labels"))


def test_measures_are_given_for_each_rubric_and_channel():
    report = pilot()
    urgent, urgent_by_human, clear, clear_by_human = report["groups"]
    expected = {"n": 3, "exact": 2 / 3, "within_one": 2 / 3, "mae": 2.9 / 3, "quadratic_weighted_kappa": 0}
    expected |= {"conf_agree": 0.725, "conf_agree_n": 2, "conf_miss": 0.5, "conf_miss_n": 1}
    assert {name: urgent[name] for name in expected} == pytest.approx(expected)
    assert [urgent_by_human[name] for name in ("n", "labelled", "missing_labels", "exact")] == [1, 1, 2, 0]
    assert (clear["exact"], clear["quadratic_weighted_kappa"]) == (1, None)
    assert [clear_by_human[name] for name in ("n", "exact", "within_one", "mae")] == [0, None, None, None]
    heading = {"status": "advisory", "trusted": False, "provenance": "inferred", "plane": "quarantine"}
    assert report.items() >= {**heading, "abstain_rate": None, "observed": 4, "input_tokens": 160}.items()


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1))
def test_kappa_equals_its_definition(bins):
    scores, labels = zip(*bins, strict=True)
    observed = sum((score - label) ** 2 for score, label in bins) / len(bins)
    expected = sum((score - label) ** 2 for score, label in product(scores, labels)) / len(bins) ** 2
    kappa = measure([Pair("id", score, label, None) for score, label in bins])["quadratic_weighted_kappa"]
    assert kappa == (pytest.approx(1 - observed / expected) if expected else None)


def test_a_replay_gives_the_pilots_report_with_no_sdk_or_key(monkeypatch):
    report = pilot()
    monkeypatch.setitem(sys.modules, "typesafe_sdk", None)
    monkeypatch.delenv("TYPESAFE_API_KEY")
    assert Jev().bench("set.jsonl", responses="pilot.jsonl") == report


def test_a_pilot_keeps_each_row_as_it_comes_and_stops_at_the_first_failure(stub, cli):
    on_disk, answer = [], stub.reply

    def reply(request):
        on_disk.append(len(saved()))
        return (529, b"busy") if request["state"] == "c" else answer(request)

    stub.reply = reply
    run = cli("jev", "bench", "set.jsonl", "--live", "--max-calls", 4, "--output", "pilot.jsonl", "--json")
    assert (run.status, run.json["observed"], run.json["unavailable"], on_disk) == (1, 2, 2, [0, 1, 2])
    common = ["id", "request", "request_sha256", "provenance", "plane", "status"]
    assert [list(row) for row in saved()] == [[*common, "result"], [*common, "result"], [*common, "error"]]
    assert (saved()[2]["status"], saved()[2]["error"]) == ("unavailable", "UnreachableError")
    replay = cli("jev", "bench", "set.jsonl", "--responses", "pilot.jsonl")
    assert (replay.status, "2 of 4 items" in replay.out, "kappa" in replay.out) == (1, True, True)


def test_a_pilot_that_cannot_finish_or_keep_its_rows_makes_no_call(stub, monkeypatch):
    with pytest.raises(UsageError, match="needs 4 calls"):
        pilot(max_calls=3)
    with pytest.raises(UsageError, match="--max-calls"):
        pilot(max_calls=None)
    with monkeypatch.context() as keyless, pytest.raises(NotFoundError):
        keyless.delenv("TYPESAFE_API_KEY")
        pilot()
    assert not Path("pilot.jsonl").exists()
    save("pilot.jsonl", ["earlier"])
    with pytest.raises(UsageError, match="exists"):
        pilot()
    assert (stub.requests, saved()) == ([], ["earlier"])


def test_a_replay_refuses_rows_that_are_not_this_sets():
    pilot()
    first = saved()[0]
    out_of_range = {**first["result"], "answer": {"type": "score", "score": 3}}
    for rows, said in [
        ([first, first], "line 2: The id 'a' is repeated"),
        ([{**first, "id": "z"}], "unknown"),
        ([{**first, "id": "b"}], "stale"),
        ([{**first, "result": None}], "`result`"),
        ([{**first, "result": out_of_range}], "from 0 to 2"),
    ]:
        with pytest.raises(UnreadableError, match=said):
            Jev().bench("set.jsonl", responses=save("rows.jsonl", rows))
    assert Jev().bench("set.jsonl", responses=save("rows.jsonl", []))["status"] == "NOT RUN"


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([], "no items"),
        ([CASES], "one JSON object"),
        ([case("a"), case("a")], "line 2.*repeated"),
        ([{"id": "a", "rubric": RUBRIC}], "`item`"),
        ([case("a", {**RUBRIC, "levels": ["x", "x"]})], "distinct"),
        ([case("a", reference=2.5)], "from 0 to 2"),
        ([case("a", reference=True)], "from 0 to 2"),
        ([case("a", reference=float("nan"))], "finite"),
        ([case("a", Human=1)], "`human`"),
        ([{"id": "a", "item": "a", "rubric": RUBRIC, "label": {}}], "`labels`"),
        ([{**case("a"), "labels": {"human": {"score": 1}}}], "`judge`"),
    ],
)
def test_a_bad_set_is_refused_with_its_cause(rows, said):
    with pytest.raises(UnreadableError, match=said):
        Jev().bench(save("set.jsonl", rows))


def test_a_set_saved_on_windows_is_the_same_set():
    report = pilot()
    lines = (json.dumps({**row, "remark": "a\u2028b"}, ensure_ascii=False, sort_keys=True) for row in CASES)
    Path("set.jsonl").write_bytes("\r\n\r\n".join(lines).encode("utf-8-sig"))
    assert Jev().bench("set.jsonl", responses="pilot.jsonl") == report
