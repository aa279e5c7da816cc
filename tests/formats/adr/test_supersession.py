import pytest

OLD, NEW = "0001-poll.md", "0002-queue.md"


def record(header="", body="", title="T", status="Accepted"):
    return f"# {title}\n\n{header}\n\n## Status\n\n{status}\n\n## Decision\n\nX\n\n{body}"


def links(collection):
    return {(adr.path.name, older.name) for adr in collection.adrs for older in adr.supersedes}


@pytest.mark.parametrize(
    "old",
    [
        record(status="Superseded by [Partly rejected queues](./0002-queue.md#decision)"),
        record(status="Accepted\n\nSuperceded by [2](0002-renamed.md)"),
        record(status="superseded by record 2"),
        record(status="Superseded (see ADR-0002)"),
        record(status="Superseded on 2021-03-04 by ADR 2, for speed"),
        record(status="Superseded by ADR 2 for performance reasons"),
        record(status="Superseded by:\n\n- [Queue](0002-queue.md)"),
        record(status="Superseded\n\n[Queue](0002-queue.md)"),
        record(status="Superseded by Use queues"),
        record(status="Superseded by ADR 2, which partly keeps it"),
        record(status="[Superseded by ADR 2](0002-queue.md)"),
        record(status="Deprecated in favour of 0002-queue"),
        record(status="Superseded by [Queue](https://example.com/repo/blob/main/0002-queue.md)"),
        record("| Replaced by: | 2 |\n|-|-|"),
        record("- Superseded by: [[0002-queue]]"),
        record(":::note\n\nThis ADR has been superseded by [ADR2](0002-queue.md) and is void.\n\n:::"),
        record(body="## Changelog\n\n* 2021 Sep 14: Superseded by ADR-002"),
        "---\nsuperseded_by: [0002]\n---\n" + record(),
    ],
)
def test_stated_on_the_old_record(read, old):
    collection = read({OLD: old, NEW: record(title="Use queues")})
    assert links(collection) == {(NEW, OLD)}
    assert [adr.status for adr in collection.adrs] == ["superseded", "accepted"]


@pytest.mark.parametrize(
    "new",
    [
        record(status="Agreed (replaces record 1)"),
        record(status="Accepted, supersedes [1. Poll](0001-poll.md) and amends ADR 3"),
        record(status="Accepted\n\nSupersedes [1. Poll](0001-poll.md)"),
        record("- Supersedes: ADR-1 (polling)"),
        record(body="This decision supersedes the earlier [ADR 1](0001-poll.md)."),
        record(body="## Links\n\n- Supersedes [Poll](0001-poll.md)"),
    ],
)
def test_stated_on_the_new_record(read, new):
    collection = read({OLD: record(), NEW: new, "0003-other.md": record()})
    assert links(collection) == {(NEW, OLD)}
    assert [adr.status for adr in collection.adrs] == ["superseded", "accepted", "accepted"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (record(status="Partly superseded by ADR 2"), record("Supersedes: ADR 1")),
        (record(status="Partly superseded"), record("Supersedes: ADR 1")),
        (record(status="Superseded by ADR 2 (in part)"), record()),
        (record(body="These ranges have been superseded by [ADR 2](0002-queue.md)."), record()),
        (record(body="The v1 client was superseded long ago. It was replaced by ADR 2."), record()),
        (record(body="```\nSuperseded by ADR 2\n```\n\n<!-- Superseded by ADR 2 -->"), record()),
        (
            record(status="Accepted\n\nAmended by [2](0002-queue.md)"),
            record(status="Accepted\n\nAmends ADR 1"),
        ),
        (record("Replaced by: none"), record("Supersedes: N/A")),
        (record("Superseded by: JIRA-2"), record("Supersedes: [ADR 1](https://example.com/other/1)")),
        (record("Superseded by: #2"), record("Replaces: 1 shell script")),
        (record("Superseded by: ADR 1"), record("Supersedes: RFC 1")),
        (record(), record(body="This ADR in part supersedes [1](0001-poll.md).")),
        (record(), record(body="This supersedes ADR-0001’s wording.")),
        (record(), record(body="This ADR does not replace ADR 1. ADR 9 supersedes ADR 1.")),
        (record(), record(status="Accepted (supersedes the token handling in 0001)")),
        (record(), record(status="Accepted (supersedes ADR 1, section 4)")),
        (record(), record("Supersedes: Parts of ADR 1")),
        (record(), record("Supersedes: ADR 1", status="Rejected")),
        (record(), record("Supersedes: ADR 1", status="Proposed")),
    ],
)
def test_the_old_record_stands(read, old, new):
    collection = read({OLD: old, NEW: new})
    assert links(collection) == set()
    assert collection.adrs[0].status == "accepted"


def test_a_team_that_leaves_everything_proposed(read):
    files = {OLD: record(status="Draft"), NEW: record("Supersedes: 1", status="Draft")}
    assert links(read(files)) == {(NEW, OLD)}


@pytest.mark.parametrize(
    "listed", ["ADR 1, ADR 2 and 3", "[1](1-a.md), [2](2-a.md) & [3](3-a.md)", "\n  - 1\n  - 2\n  - 3"]
)
def test_one_record_replaces_several(read, listed):
    files = {f"{n}-a.md": record() for n in (1, 2, 3)} | {"4-a.md": record(f"- Supersedes: {listed}")}
    assert links(read(files)) == {("4-a.md", f"{n}-a.md") for n in (1, 2, 3)}


def test_a_cycle_loses_the_link_that_runs_against_time(read):
    collection = read({f"{n}-a.md": record(f"Superseded by: {n % 3 + 1}") for n in (1, 2, 3)})
    assert links(collection) == {("2-a.md", "1-a.md"), ("3-a.md", "2-a.md")}
    assert "cycle" in collection.warnings[0][1]


def test_a_number_means_the_nearest_record(read, tmp_path):
    collection = read({"a/1-x.md": record(), "b/1-y.md": record(), "b/2-z.md": record("Supersedes: 1")})
    assert collection.adrs[2].supersedes == (tmp_path / "b/1-y.md",)


@pytest.mark.parametrize(("number", "doubt"), [(1, "could be 1-x.md or 1-y.md"), (9, "no other ADR")])
def test_a_number_that_names_no_one_record_is_reported(read, number, doubt):
    collection = read({"1-x.md": record(), "1-y.md": record(), "2-z.md": record(f"Supersedes: {number}")})
    assert links(collection) == set()
    assert doubt in collection.warnings[0][1]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Accepted", "Accepted. Supersedes ADR-0001 (retention period only)."),
        ("Accepted", "Accepted\n\nSupersedes [ADR-1](0001-poll.md) on the question of frequency."),
        ("Accepted", "Accepted\n\nSupersedes ADR-1 at night. The rest of it stands."),
        ("Accepted", "Accepted\n\nSupersedes point 3 of ADR-1"),
        ("Accepted", "Accepted (replaces the polling interval in [Poll](0001-poll.md))"),
        ("Superseded by ADR-2 (the interval only)", "Accepted"),
        ("Teilweise ersetzt durch ADR-2", "Angenommen"),
        ("Accepté", "Accepté. Remplace partiellement l’ADR-1"),
        ("承認", "承認（ADR-1 の一部を置き換える）"),
        ("部分被 ADR-2 取代", "已接受"),
    ],
)
def test_superseding_one_point_amends(read, old, new):
    first, second = read({OLD: record(status=old), NEW: record(status=new)}).adrs
    assert (first.status, second.status, second.supersedes, second.amends) == (
        "accepted",
        "accepted",
        (),
        (OLD,),
    )
