import pytest


def dated(date):
    return f"# T\n\nDate: {date}\n\n## Decision\n\nX"


@pytest.mark.parametrize(
    "date",
    [
        *["2021-03-23", "2021/3/23", "20210323", "2021-03-23T10:00:00Z", "2021‑03‑23", "2021年3月23日"],
        *["Mar 23rd, 2021", "MARCH 23,2021", "23-March-2021", "Tuesday, 23rd of Mar. 2021", "2021 Mar 23"],
        *[
            "23-03-2021",
            "03/23/2021",
            "23.3.21",
            "23-Mar-21",
            "2021-03-23, revised 2021-08-01",
            "[2021-03-23]",
        ],
    ],
)
def test_spellings(one, date):
    assert one(dated(date)).date == "2021-03-23"


@pytest.mark.parametrize(
    "text",
    [
        "# T\n\n*23 March 2021*",
        "# T\n\n- Updated: 2022-01-01\n- Created: 2021-03-23",
        "# T\n\n## Decision\n\nX\n\n## Date\n\n2021-03-23",
        "# T\n\n## Status\n\nAccepted\n\nDate: 2021-03-23",
        "# T\n\n| Status | Decided |\n|-|-|\n| Date | 2021-03-23 |",
        "# T\n\n| Date | 2021-03-23 |\n|-|-|\n| Status | Draft |",
        "---\ndate: 2021-03-23\n---\n# T",
    ],
)
def test_places(one, text):
    assert one(text).date == "2021-03-23"


def test_the_header_comes_before_the_name(read):
    files = {"20200102-a.md": dated("2021-03-23"), "2020-01-03-b.md": dated("YYYY-MM-DD")}
    assert [adr.date for adr in read(files).adrs] == ["2020-01-03", "2021-03-23"]


def test_later_dates_are_not_the_records(one):
    text = "# T\n\n## Context\n\nDate: 2020-01-02\n\n## Reviews\n\n| Date | 2020-01-03 |\n|-|-|"
    assert one(text).date is None


@pytest.mark.parametrize(("other", "day"), [("27/02/2020", "2021-04-03"), ("02/27/2020", "2021-03-04")])
def test_the_folder_settles_the_order(read, other, day):
    collection = read({"1-a.md": dated("03/04/2021"), "2-b.md": dated(other)})
    assert (collection.adrs[0].date, collection.warnings) == (day, [])


def test_the_name_settles_the_order(one):
    assert one(dated("03/04/2021"), "2021-03-04-a.md").date == "2021-03-04"


@pytest.mark.parametrize("others", [[], ["27/02/2020", "02/27/2020"]])
def test_an_unsettled_order_is_reported(read, others):
    collection = read({f"{n}-a.md": dated(date) for n, date in enumerate(["03/04/2021", *others], 1)})
    [(path, warning)] = collection.warnings
    assert path.name == "1-a.md" and "2021-04-03 or 2021-03-04" in warning


@pytest.mark.parametrize("date", ["March 2021", "2021-02-30", "2021-03", "last spring"])
def test_no_day_is_made_up(read, date):
    collection = read({"1-a.md": dated(date)})
    assert collection.adrs[0].date is None
    assert date in collection.warnings[0][1]
