import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.outside import outside_data
from camayoc._base import limits
from camayoc._base.errors import NotFoundError, UsageError
from camayoc._formats.adr import Adr, read_folder

ROOT = Path(__file__).parents[3]
FIXTURES = ROOT / "tests/fixtures/adr"
REAL = outside_data("adr")
RECORD = "# Use queues\n\n## Decision\n\nQueue it.\n"


def said(adrs):
    return [adr._replace(path=None, supersedes=None) for adr in adrs]


def test_three_templates():
    collection = read_folder(FIXTURES)
    nygard, madr, table = collection.adrs
    assert nygard == Adr(
        path=FIXTURES / "0001-poll-the-orders-table.md",
        title="Poll the orders table",
        status="superseded",
        status_text="Superseded by 2. Queue jobs in PostgreSQL",
        date="2021-03-04",
        chose="A cron job polls the orders table.",
        rationale=None,
        over=(),
        deciders=(),
        text="# Context\n\nOrders must reach the warehouse within a minute. See .\n\n"
        "# Decision\n\nA cron job polls the orders table.",
        supersedes=(),
    )
    assert (madr.status, madr.date, madr.supersedes) == ("accepted", "2022-05-17", (nygard.path,))
    assert madr.rationale == "a job then commits with its order."
    assert madr.over == ("Redis streams", "Kafka")
    assert madr.deciders == ("Platform team", "Warehouse team")
    assert "vacuuming" in madr.text and "vacuuming" not in madr.chose
    assert table[1:5] == ("Shard by region", "rejected", "❌ Rejected", "2023-03-03")
    assert (table.chose, table.rationale) == ("Give each region its own database.", "A cache is enough.")
    assert table.text.startswith("# Proposal")
    assert collection.warnings == []


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n\n" + text.replace("\n", "  \n").rstrip(),
        lambda text: text.replace(" ", "\xa0"),
    ],
)
def test_the_way_a_file_was_saved_does_not_matter(read, saved):
    adrs = read({path.name: saved(path.read_text("utf-8")) for path in FIXTURES.iterdir()}).adrs
    assert said(adrs) == said(read_folder(FIXTURES).adrs)


def test_what_is_not_a_record_is_skipped_with_a_reason(read, tmp_path):
    records = ["0002-use-an-issue-template.md", "0003-own/README.md", "sub/a b#c%.MD"]
    skipped = {
        "README.md": "README",
        "sub/index.md": "index",
        "0000-TEMPLATE.md": "template",
        "ACME-ADR-0000-template.md": "template",
        "adr-template-short.md": "template",
        "templates/short.md": "template",
        "0004-old.docx": "Markdown",
    }
    files = dict.fromkeys([*records, *skipped, ".git/0001-x.md"], RECORD)
    collection = read(files | {"guide.md": "# Guide\n\nRead on.", "0005-blank.md": "\n"})
    skipped |= {"guide.md": "not an ADR", "0005-blank.md": "empty"}
    assert [adr.path for adr in collection.adrs] == [tmp_path / name for name in records]
    assert [path for path, _ in collection.skipped] == sorted(tmp_path / name for name in skipped)
    assert all(skipped[path.relative_to(tmp_path).as_posix()] in why for path, why in collection.skipped)
    assert collection.unreadable == set()


def test_an_unreadable_file_harms_no_other(read, tmp_path):
    (tmp_path / "4-gone.md").symlink_to(tmp_path / "nowhere")
    collection = read({"1-a.md": RECORD, "2-b.md": b"# Caf\xe9", "3-c.md": "x" * (limits.RECORD_BYTES + 1)})
    assert [adr.path.name for adr in collection.adrs] == ["1-a.md"]
    assert {path.name for path in collection.unreadable} == {"2-b.md", "3-c.md", "4-gone.md"}
    assert "UTF-8" in dict(collection.skipped)[tmp_path / "2-b.md"]


def test_the_folder_must_be_one(tmp_path):
    with pytest.raises(NotFoundError):
        read_folder(tmp_path / "missing")
    with pytest.raises(UsageError):
        read_folder(FIXTURES / "README.md")


PIECES = st.sampled_from(
    [
        *[
            "# ",
            "## ",
            "\n",
            "\n\n",
            "- ",
            "  ",
            "> ",
            "|",
            "|---|---|",
            "---",
            "```",
            "<!--",
            "-->",
            "**",
            ":",
        ],
        *["Status", "Date", "Decision", "Options", "Title", "accepted", "Superseded by ", "Supersedes "],
        *["ADR 1", "2", "[x](1-a.md)", "[](2-b.md)", "3/4/2021", "~~", "İ", "ſep 3 2020", "<br>", "\x00"],
    ]
)
TEXTS = st.lists(PIECES, max_size=30).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck))
@given(first=TEXTS, second=TEXTS)
def test_any_text_is_read_or_skipped(read, first, second):
    collection = read({"1-a.md": first, "2-b.md": second})
    assert len(collection.adrs) + len(collection.skipped) == 2
    assert all(adr.title.strip() and adr.chose.strip() for adr in collection.adrs)
    assert sum(len(adr.supersedes) for adr in collection.adrs) <= 1


@pytest.mark.skipif(not REAL, reason="needs the public ADR collections in CAMAYOC_DATA")
def test_public_collections():
    corpora = ("govuk-aws", "moj-modplatform", "madr", "log4brains")
    adrs = {adr.path: adr for corpus in corpora for adr in read_folder(REAL / corpus).adrs}
    successors = {older: path.name for path, adr in adrs.items() for older in adr.supersedes}
    assert (len(adrs), len(successors)) == (119, 3)
    for row in map(json.loads, (REAL / "expected.jsonl").read_text("utf-8").splitlines()):
        adr = adrs[REAL / row["corpus"] / row["file"]]
        found = (adr.title, adr.status, adr.date, successors.get(adr.path))
        assert found == (row["title"], row["status"], row["date"], row["superseded_by"])
