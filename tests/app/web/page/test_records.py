from playwright.sync_api import expect

from camayoc._base.strict_json import parse_json

DECLARED = {"provenance": "declared"}
PHONE = {"viewport": {"width": 360, "height": 700}}
FITS = "document.documentElement.scrollWidth <= innerWidth"

QUEUE = """# 1. Queue in Redis

Status: Accepted

## Decision

Jobs go in Redis. See [the next](0002-postgres.md), [the manual]({site}/manual) and [notes](../notes.txt).

- lists
  1. nested

```sh
redis-cli --latency-history {wide}
```

| Option | Cost |
|---|---|
| Redis | low |

[run](javascript:window.ran=1) [data](data:text/html,x) ![a diagram]({site}/pixel.png)
Text <img src=x onerror="window.ran=1"><script>window.ran=1</script>
"""


def test_an_adr_opens_whole_and_says_what_became_of_it(memory, project, server, tab_on):
    (folder := project / "adr").mkdir()
    later = "# {}\n\n## Status\n\n{}\n\n## Decision\n\nSo be it.\n".format
    for name, text in {
        "0001-redis": QUEUE.format(site=server.url, wide="--wide " * 30),
        "0002-postgres": later("2. Queue in PostgreSQL", "Accepted\n\nSupersedes [1](0001-redis.md)"),
        "0003-locks": later("3. Skip locked rows", "Accepted\n\nAmends [2](0002-postgres.md)"),
        "0004-kafka": later("4. Queue in Kafka", "Rejected"),
    }.items():
        (folder / f"{name}.md").write_text(text)
    with (memory.path / "camayoc.toml").open("a") as settings:
        settings.write('\n[follow]\nadr = ["adr"]\n')
    tab = tab_on(server, **PHONE)
    page, text, banner = tab.page, tab.page.locator(".document"), tab.page.get_by_role("note")

    tab.open("decisions", group="all", text="latency-history")
    expect(tab.main.locator("h3")).to_have_text(["Queue in Redis"])
    assert page.evaluate(FITS)
    tab.follow("Queue in Redis")
    expect(banner).to_contain_text("No longer in forceSuperseded by ADR-2: Queue in PostgreSQL")
    assert not {"accepted", "live"} & {*page.locator("main :is(.badge, dd)").all_text_contents()}
    tab.shows("adr/0001-redis.md")
    expect(text.locator("pre")).to_contain_text("redis-cli --latency-history")
    expect(text.locator("ul ol li")).to_have_text("nested")
    expect(text.locator("td")).to_have_text(["Redis", "low"])
    expect(text.locator("a")).to_have_text(["the next", "the manual"])
    expect(text).to_contain_text("Image not loaded: a diagram")
    assert text.locator("img, script").count() == 0 and page.evaluate("window.ran") is None
    expect(page.locator(".chain li")).to_contain_text(["ADR-1", "supersedes ADR-1", "amends ADR-2"])
    expect(page.locator(".chain .strand")).to_have_count(2)
    assert page.evaluate(FITS)

    tab.follow("the next")
    tab.shows("Amended in part by ADR-3: Skip locked rows")
    expect(banner).to_have_count(0)
    tab.open("record", ref="ADR-4")
    expect(banner).to_contain_text("It was rejected")


def test_facts_keep_their_digits_and_match_their_filter(memory, project, tab):
    digits = {"card.number": "12345678901234567891", "circle.pi": "3.14159265358979323846"}
    for key, number in digits.items():
        memory.facts.add(key, parse_json(number, key), **DECLARED)
    for name in ("fresh", "lost", "wrong"):
        memory.facts.add(f"{name}.port", "8080", **DECLARED)
        (project / name).write_text("8080")
        memory.facts.ground(f"{name}.port", source=name, predicate="contains")
    (project / "lost").unlink()
    (project / "wrong").write_text("9090")

    tab.open("facts")
    tab.shows(*digits.values())
    for state, keys in {
        "Verified": ["fresh.port"],
        "Stale": ["lost.port"],
        "Refuted": ["wrong.port"],
        "Ungrounded": [*digits],
    }.items():
        tab.page.get_by_label(state).check()
        expect(tab.main.locator("a.key")).to_have_text(keys)
        expect(tab.main.locator("td .badge")).to_have_text([state.lower()] * len(keys))
    tab.follow("card.number")
    expect(tab.main.locator(".value")).to_have_text(digits["card.number"])
